//! Arrays and Python's scalars as operands.

use onnxarray::Kind;
use pyo3::exceptions::PyOverflowError;
use pyo3::types::{PyBool, PyFloat, PyInt, PyList, PyTuple};

use crate::array::Handle;
use crate::data::python;
use crate::gil::Workload;
use crate::prelude::*;

/// An array or a weakly typed scalar, as a parameter.
pub(crate) enum Operand {
    Array(Array),
    Scalar(ox::Operand),
    /// A scalar of a kind that Rust has no number for, as an array of rank 0.
    Weak(Array),
    /// An `int` beyond 128 bits, as the nearest float. What it means depends on what it meets.
    Huge(f64),
}

impl FromPyObject<'_, '_> for Operand {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        if let Some(operand) = Self::of_exact_type(object)? {
            return Ok(operand);
        }
        let (converted, is_weak): (Bound<'_, PyAny>, bool) =
            python(object.py(), "_convert", "to_operand")?.call1((object,))?.extract()?;
        Ok(match converted.extract()? {
            Self::Array(scalar) if is_weak => Self::Weak(scalar),
            operand => operand,
        })
    }
}

impl Operand {
    /// Reads the common types without running Python code. Their subclasses, such as NumPy's
    /// `float64`, have rules of their own.
    fn of_exact_type(object: Borrowed<'_, '_, PyAny>) -> PyResult<Option<Self>> {
        Ok(Some(if object.is_exact_instance_of::<Handle>() {
            Self::Array(object.cast::<Handle>()?.get().array())
        } else if object.is_exact_instance_of::<PyFloat>() {
            Self::Scalar(object.extract::<f64>()?.into())
        } else if object.is_exact_instance_of::<PyInt>() {
            Self::of_int(object)?
        } else if object.is_exact_instance_of::<PyBool>() {
            Self::Scalar(object.is_truthy()?.into())
        } else {
            return Ok(None);
        }))
    }

    fn of_int(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        if let Ok(integer) = object.extract::<i64>().map(i128::from).or_else(|_| object.extract()) {
            return Ok(Self::Scalar(integer.into()));
        }
        let beyond_floats = if object.lt(0)? { f64::NEG_INFINITY } else { f64::INFINITY };
        Ok(Self::Huge(object.extract().unwrap_or(beyond_floats)))
    }

    pub(crate) fn dtype(&self) -> Option<ox::DType> {
        if let Self::Array(array) = self { Some(array.dtype()) } else { None }
    }

    /// Whether the library may run Python's code when it works on it.
    pub(crate) fn calls_python(&self) -> bool {
        matches!(self, Self::Array(x) | Self::Weak(x) if crate::custom::calls_python(&x.dtype()))
    }

    /// The operand for use beside an array of `dtype`, or as an item of one.
    pub(crate) fn beside(&self, dtype: Option<ox::DType>) -> ox::Result<ox::Operand> {
        let &Self::Huge(float) = self else { return Ok(self.clamped()) };
        let dtype = dtype.unwrap_or(ox::DType::INT64);
        let kinds = [Kind::RealFloating, Kind::ComplexFloating];
        if float.is_finite()
            && kinds.into_iter().any(|kind| ox::isdtype(&dtype.non_nullable(), kind))
        {
            return Ok(float.into());
        }
        let message = format!("an int of more than 128 bits does not fit {dtype}");
        Err(ox::Error::new(ox::ErrorKind::Overflow, message))
    }

    /// Two operands, each for use beside the other.
    pub(crate) fn pair(x: &Self, y: &Self) -> ox::Result<(ox::Operand, ox::Operand)> {
        Ok((x.beside(y.dtype())?, y.beside(x.dtype())?))
    }

    /// The operand as a bound or a position, where all huge integers of one sign act alike.
    pub(crate) fn clamped(&self) -> ox::Operand {
        match self {
            Self::Array(array) => (&array.0).into(),
            Self::Scalar(scalar) => scalar.clone(),
            Self::Weak(scalar) => ox::Operand::weak(scalar.0.clone()),
            Self::Huge(float) => (*float as i128).into(),
        }
    }

    /// An array, with a scalar in the dtype that it has by itself.
    pub(crate) fn into_array(self) -> PyResult<Array> {
        match self {
            Self::Array(array) => Ok(array),
            Self::Huge(_) => Err(PyOverflowError::new_err("the int does not fit int64")),
            scalar => ox::full((), scalar.clamped(), None).map(Array).or_raise(),
        }
    }
}

impl Workload for Operand {
    fn items(&self) -> Option<usize> {
        if let Self::Array(array) = self { array.items() } else { Some(1) }
    }
}

/// An operand that may also be a list or a tuple, as NumPy's edges, weights and coefficients often are.
pub(crate) struct Data(pub(crate) Operand);

impl FromPyObject<'_, '_> for Data {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        if object.is_instance_of::<PyList>() || object.is_instance_of::<PyTuple>() {
            return python(object.py(), "_creation", "asarray")?
                .call1((object,))?
                .extract()
                .map(Self);
        }
        object.extract().map(Self)
    }
}

impl Data {
    pub(crate) fn optional(data: Option<Self>) -> PyResult<Option<ox::Array>> {
        data.map(|data| Ok(data.0.into_array()?.0)).transpose()
    }
}

/// Calls a function of two operands.
pub(crate) fn combine(
    function: fn(ox::Operand, ox::Operand) -> ox::Result<ox::Array>,
    x: &Operand,
    y: &Operand,
) -> PyResult<Array> {
    compute(&[x, y], || Operand::pair(x, y).and_then(|(x, y)| function(x, y)))
}
