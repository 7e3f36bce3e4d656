//! Dtypes that are written in Python. `onnxarray/_custom.py` has the class that users derive from.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::OnceLock;

use pyo3::call::PyCallArgs;
use pyo3::exceptions::{PyRecursionError, PyTypeError};
use pyo3::types::{PyDict, PyTuple};

use crate::array::Handle;
use crate::dtype::{DTypeObject, objects};
use crate::error::carry;
use crate::prelude::*;

/// What `__init__` declares. Comparing dtypes reads it, and so runs no Python code.
struct Declared {
    object: Py<PyAny>,
    name: String,
    fields: Vec<(String, ox::DType)>,
    schema: ox::DTypeSchema,
    precedence: i32,
}

/// It is empty between `__new__` and `__init__`.
#[derive(Default)]
struct Definition(OnceLock<Declared>);

/// Whether the library may run Python's code when it works on a dtype.
pub(crate) fn calls_python(dtype: &ox::DType) -> bool {
    dtype.downcast_ref::<Definition>().is_some()
        || dtype.fields().iter().any(|(_, field)| calls_python(field))
}

/// How deeply dtypes may ask each other. Python's own limit would come after the stack's end.
const MAX_DEPTH: usize = 32;

thread_local! {
    static DEPTH: Cell<usize> = const { Cell::new(0) };
}

impl Definition {
    /// Calls a method of the Python object, which declines with `None` or `NotImplemented`.
    fn ask<'py>(
        &self,
        py: Python<'py>,
        method: &str,
        arguments: impl PyCallArgs<'py>,
    ) -> PyResult<Option<Bound<'py, PyAny>>> {
        let Some(declared) = self.0.get() else { return Ok(None) };
        if DEPTH.get() >= MAX_DEPTH {
            let name = &declared.name;
            return Err(PyRecursionError::new_err(format!("{method} of {name} calls itself")));
        }
        DEPTH.set(DEPTH.get() + 1);
        let answer = declared.object.bind(py).call_method1(method, arguments);
        DEPTH.set(DEPTH.get() - 1);
        Ok(Some(answer?).filter(|answer| !answer.is_none() && !answer.is(py.NotImplemented())))
    }

    fn ask_for_array(
        &self,
        method: &str,
        arguments: impl for<'py> PyCallArgs<'py>,
    ) -> ox::Result<Option<ox::Array>> {
        Python::attach(|py| {
            let array = |answer: Bound<'_, PyAny>| Ok(answer.cast::<Handle>()?.get().array().0);
            let answer = self.ask(py, method, arguments);
            answer
                .and_then(|answer| answer.map(array).transpose())
                .map_err(|error| carry(py, error))
        })
    }

    /// The library cannot fail on these questions, so an exception goes to `sys.unraisablehook`.
    fn ask_for_dtype(
        &self,
        method: &str,
        arguments: impl for<'py> PyCallArgs<'py>,
    ) -> Option<ox::DType> {
        Python::attach(|py| {
            let answer = self.ask(py, method, arguments);
            let dtype = answer.and_then(|answer| answer.map(|dtype| dtype.extract()).transpose());
            DType::optional(dtype.map_err(|error| error.write_unraisable(py, None)).ok()?)
        })
    }
}

impl ox::CustomDType for Definition {
    fn name(&self) -> String {
        self.0.get().map_or("a dtype that never called super().__init__", |own| &own.name).into()
    }

    fn fields(&self) -> Vec<(String, ox::DType)> {
        self.0.get().map_or_else(Vec::new, |own| own.fields.clone())
    }

    fn schema(&self) -> ox::DTypeSchema {
        self.0.get().map_or_else(|| ox::DTypeSchema::new("", ""), |own| own.schema.clone())
    }

    fn precedence(&self) -> i32 {
        self.0.get().map_or(0, |own| own.precedence)
    }

    fn promote(&self, other: &ox::DType) -> Option<ox::DType> {
        self.ask_for_dtype("promote", (DType(other.clone()),))
    }

    fn scalar_dtype(&self, array: &ox::DType, scalar: &ox::DType) -> Option<ox::DType> {
        self.ask_for_dtype("scalar_dtype", (DType(array.clone()), DType(scalar.clone())))
    }

    fn cast(&self, x: &ox::Array, to: &ox::DType) -> ox::Result<Option<ox::Array>> {
        self.ask_for_array("cast", (Array(x.clone()), DType(to.clone())))
    }

    fn apply(
        &self,
        operation: &ox::Operation,
        operands: &[ox::Array],
    ) -> ox::Result<Option<ox::Array>> {
        let operands = Tuple(operands.iter().cloned().map(Array).collect());
        self.ask_for_array("apply", (Operation(operation.clone()), operands))
    }

    fn fmt_item(&self, item: &ox::Array, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Python::attach(|py| {
            let answer = self.ask(py, "format_item", (Array(item.clone()),));
            match answer {
                Ok(text) => write!(f, "{}", text.map(|text| text.to_string()).unwrap_or_default()),
                Err(error) => write!(f, "<{error}>"),
            }
        })
    }
}

/// The native part of `CustomDType`.
#[pyclass(module = "onnxarray", frozen, subclass, extends = DTypeObject)]
struct Base;

#[pymethods]
impl Base {
    #[new]
    #[pyo3(signature = (*_arguments, **_keywords))]
    fn new(
        _arguments: &Bound<'_, PyTuple>,
        _keywords: Option<&Bound<'_, PyDict>>,
    ) -> PyClassInitializer<Self> {
        PyClassInitializer::from(DTypeObject(ox::DType::new(Definition::default())))
            .add_subclass(Self)
    }
}

#[pyfunction]
fn declare(
    object: Bound<'_, Base>,
    name: String,
    fields: Vec<(String, DType)>,
    schema: (String, String, BTreeMap<String, String>),
    precedence: i32,
) -> PyResult<()> {
    let (object, (author, type_name, meta)) = (object.into_super(), schema);
    let dtype = object.get().0.clone();
    if fields.is_empty() || fields.iter().any(|(_, field)| is_undeclared(&field.0)) {
        return Err(PyTypeError::new_err(format!("{name} needs fields, of finished dtypes")));
    }
    let mut schema = ox::DTypeSchema::new(author, type_name);
    schema.meta = meta;
    let fields = fields.into_iter().map(|(name, field)| (name, field.0)).collect();
    let declared =
        Declared { object: object.clone().into_any().unbind(), name, fields, schema, precedence };
    let definition = dtype.downcast_ref::<Definition>().expect("`Base` has a definition");
    definition.0.set(declared).map_err(|_| PyTypeError::new_err("a dtype cannot change"))?;
    // The latest of equal dtypes stands for all, so that a class can be defined again.
    let _dropped_after_the_lock = objects().insert(dtype, object.unbind());
    Ok(())
}

fn is_undeclared(dtype: &ox::DType) -> bool {
    dtype.non_nullable().downcast_ref::<Definition>().is_some_and(|own| own.0.get().is_none())
}

/// A computation that a dtype is asked for. Calling it applies it to arrays of any dtype.
#[pyclass(module = "onnxarray", frozen)]
struct Operation(ox::Operation);

#[pymethods]
impl Operation {
    /// The name of the standard's function, such as `"add"`, `"sum"` or `"argsort"`.
    #[getter]
    fn name(&self) -> &'static str {
        self.0.name()
    }

    /// The axes that it works along, ascending and not negative.
    #[getter]
    fn axes(&self) -> Tuple<usize> {
        use ox::Operation::*;
        Tuple(match self.0 {
            Reduce { ref axes, .. } => axes.clone(),
            ArgMax { axis, .. }
            | ArgMin { axis, .. }
            | CumulativeSum { axis }
            | CumulativeProd { axis }
            | ArgSort { axis, .. } => vec![axis],
            _ => Vec::new(),
        })
    }

    /// Whether a reduction keeps its axes, with size 1.
    #[getter]
    fn keepdims(&self) -> bool {
        use ox::Operation::*;
        matches!(
            self.0,
            Reduce { keepdims: true, .. }
                | ArgMax { keepdims: true, .. }
                | ArgMin { keepdims: true, .. }
        )
    }

    #[pyo3(signature = (*operands))]
    fn __call__(&self, operands: Vec<Array>) -> PyResult<Array> {
        compute(&[&operands], || self.0.apply(&Array::all(&operands)))
    }

    fn __repr__(&self) -> String {
        format!("{:?}", self.0)
    }
}

/// The items of a value, each as its dtype writes it.
#[pyfunction]
fn show_items(x: Array) -> String {
    x.to_string()
}

exports!(declare, show_items; Base, Operation);
