//! The class `Array`: its attributes, its methods, and its conversions.

use std::ops::Deref;
use std::sync::{Mutex, MutexGuard, PoisonError};

use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::sync::MutexExt;
use pyo3::types::{PyDict, PyTuple};

use crate::callback::current_closure;
use crate::custom::calls_python;
use crate::data::python;
use crate::gil::Workload;
use crate::prelude::*;
use crate::sizes::reported;

/// An n-dimensional array: a value, or a lazy result that depends on an `argument`.
///
/// Assignment and the in-place operators change this object alone: no array is a view of another.
#[pyclass(name = "Array", module = "onnxarray", frozen, weakref, mapping)]
pub(crate) struct Handle {
    array: Mutex<ox::Array>,
    /// Held from reading `array` to replacing it. Readers do not wait for it.
    changing: Mutex<()>,
    /// The branch or loop body that it was made in.
    closure: u64,
}

impl Handle {
    fn lock(&self) -> MutexGuard<'_, ox::Array> {
        self.array.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// What it holds now. Work is done on this copy, so only a write in place holds the lock long.
    pub(crate) fn array(&self) -> Array {
        Array(self.lock().clone())
    }

    /// Replaces what it holds by a function of that.
    pub(crate) fn change(&self, function: impl FnOnce(Array) -> PyResult<Array>) -> PyResult<()> {
        let _turn = self.turn()?;
        let changed = function(self.array())?;
        let _dropped_after_the_lock = std::mem::replace(&mut *self.lock(), changed.0);
        Ok(())
    }

    /// Lets the library write into what it holds, which is in place if nothing shares that.
    ///
    /// Readers wait meanwhile and keep the GIL, so where Python's code may run, a copy is written.
    pub(crate) fn write(
        &self,
        operands: &[&dyn Workload],
        may_call_python: bool,
        write: impl Send + FnOnce(&mut ox::Array) -> ox::Result<()>,
    ) -> PyResult<()> {
        let turn = self.turn()?;
        // Dropping a trace may drop a derivative that is written in Python.
        if !(may_call_python || self.is_lazy() || calls_python(&self.dtype().0)) {
            return crate::gil::run(operands, || write(&mut self.lock()));
        }
        drop(turn);
        self.change(|Array(mut x)| compute(operands, || write(&mut x).map(|()| x)))
    }

    /// Threads take turns to change it, so no change is lost.
    fn turn(&self) -> PyResult<MutexGuard<'_, ()>> {
        // A branch or a body is called once however often it runs.
        if self.closure < current_closure() {
            return Err(PyTypeError::new_err(
                "a branch or a loop's body cannot change an array that was made outside of it; \
                 change a copy, `x.copy()`, and return that",
            ));
        }
        // It waits without the GIL, which the thread whose turn it is may need.
        let turn = Python::attach(|py| self.changing.lock_py_attached(py));
        Ok(turn.unwrap_or_else(PoisonError::into_inner))
    }
}

impl Workload for Handle {
    fn items(&self) -> Option<usize> {
        self.array().items()
    }
}

/// An array as a parameter or a result.
#[derive(Clone)]
pub(crate) struct Array(pub(crate) ox::Array);

impl Array {
    /// Several arrays as the library takes them.
    pub(crate) fn all(arrays: &[Self]) -> Vec<ox::Array> {
        arrays.iter().map(|array| array.0.clone()).collect()
    }
}

impl Deref for Array {
    type Target = ox::Array;

    fn deref(&self) -> &ox::Array {
        &self.0
    }
}

impl FromPyObject<'_, '_> for Array {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        object.extract::<Operand>()?.into_array()
    }
}

impl<'py> IntoPyObject<'py> for Array {
    type Target = Handle;
    type Output = Bound<'py, Handle>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        let (array, changing) = (Mutex::new(self.0), Mutex::new(()));
        Bound::new(py, Handle { array, changing, closure: current_closure() })
    }
}

#[pymethods]
impl Handle {
    /// Makes NumPy leave `ndarray + Array` to this class.
    #[classattr]
    fn __array_priority__() -> f64 {
        100.0
    }

    /// The type of the items.
    #[getter]
    fn dtype(&self) -> DType {
        DType(self.lock().dtype())
    }

    /// The sizes, with `None` for each that is unknown while tracing.
    #[getter]
    fn shape<'py>(&self, py: Python<'py>) -> PyResult<Tuple<Bound<'py, PyAny>>> {
        let x = self.array();
        (0..x.ndim()).map(|axis| reported(py, &x, axis)).collect::<PyResult<_>>().map(Tuple)
    }

    /// The number of axes.
    #[getter]
    fn ndim(&self) -> usize {
        self.lock().ndim()
    }

    /// The number of items, or `None` if it is unknown while tracing.
    #[getter]
    fn size<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        if let Some(size) = self.array().size() {
            return size.into_bound_py_any(py).map(Some);
        }
        let sizes = self.shape(py)?.0;
        if sizes.iter().any(|size| size.is_none()) {
            return Ok(None);
        }
        sizes[1..].iter().try_fold(sizes[0].clone(), |product, size| product.mul(size)).map(Some)
    }

    /// The sizes as an int64 vector, which every function takes in place of a shape.
    #[getter]
    fn dynamic_shape(&self) -> Array {
        Array(self.array().dynamic_shape())
    }

    /// The number of items as an int64 scalar.
    #[getter]
    fn dynamic_size(&self) -> Array {
        Array(self.array().dynamic_size())
    }

    /// The same array with sizes that are fixed or named; `None` leaves one as it is.
    ///
    /// `x[x > 0].with_shape(("kept",))` names a mask's count, also in the model's outputs. What
    /// cannot be proved is checked when the model runs. Raises `ValueError` if a known size differs.
    fn with_shape(&self, shape: Vec<crate::graph::Dim>) -> PyResult<Array> {
        let shape: ox::Shape = shape.into_iter().map(|size| size.0).collect();
        self.array().with_shape(shape).map(Array).or_raise()
    }

    /// Whether it has no value, because it depends on an `argument` or on `lazy()`.
    #[getter]
    fn is_lazy(&self) -> bool {
        self.lock().is_lazy()
    }

    /// The only device.
    #[getter]
    fn device<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        python(py, "_inspection", "CPU")
    }

    /// The transpose of a matrix.
    #[getter(T)]
    fn transpose(&self) -> PyResult<Array> {
        match self.ndim() {
            2 => self.matrix_transpose(),
            rank => Err(PyValueError::new_err(format!(
                "T takes a matrix, not an array of rank {rank}; use mT or permute_dims"
            ))),
        }
    }

    /// The array with its last two axes swapped.
    #[getter(mT)]
    fn matrix_transpose(&self) -> PyResult<Array> {
        crate::linear_algebra::matrix_transpose(self.array())
    }

    /// The same array, with later operations on it kept in the graph even if it is a value.
    fn lazy(&self) -> Array {
        Array(self.array().lazy())
    }

    /// An array with the same items, which assignment to this one leaves alone.
    ///
    /// `order` is NumPy's, and makes no difference.
    #[pyo3(signature = (order=None))]
    fn copy(&self, order: Option<&str>) -> Array {
        let _ = order;
        self.array()
    }

    /// The items converted to a dtype.
    #[pyo3(signature = (dtype, *, copy=true))]
    fn astype<'py>(slf: Bound<'py, Self>, dtype: DType, copy: bool) -> PyResult<Bound<'py, Self>> {
        crate::data_types::astype(slf.into_any(), dtype, copy, None)
    }

    /// The array itself, since there is one device.
    #[pyo3(signature = (device, /, *, stream=None))]
    fn to_device<'py>(
        slf: Bound<'py, Self>,
        device: Device,
        stream: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, Self>> {
        let Device = device;
        stream.map_or(Ok(slf), |_| Err(PyValueError::new_err("the device has no streams")))
    }

    /// A copy of the value in NumPy. Raises `ValueError` if the array is lazy.
    fn unwrap_numpy<'py>(slf: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        python(slf.py(), "_convert", "to_numpy")?.call1((slf,))
    }

    /// A copy of the value in NumPy, or `None` if the array is lazy.
    fn to_numpy<'py>(slf: &Bound<'py, Self>) -> PyResult<Option<Bound<'py, PyAny>>> {
        (!slf.get().is_lazy()).then(|| Self::unwrap_numpy(slf)).transpose()
    }

    /// The fields by name, or the array itself if its dtype is one that ONNX has.
    fn disassemble<'py>(slf: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        protocol(slf, "disassemble")
    }

    #[pyo3(signature = (*, api_version=None))]
    fn __array_namespace__<'py>(
        &self,
        py: Python<'py>,
        api_version: Option<&str>,
    ) -> PyResult<Bound<'py, PyAny>> {
        python(py, "_inspection", "namespace")?.call1((api_version,))
    }

    #[pyo3(signature = (dtype=None, copy=None))]
    fn __array__<'py>(
        slf: &Bound<'py, Self>,
        dtype: Option<Bound<'py, PyAny>>,
        copy: Option<bool>,
    ) -> PyResult<Bound<'py, PyAny>> {
        python(slf.py(), "_protocols", "array")?.call1((slf, dtype, copy))
    }

    #[pyo3(
        signature = (**options),
        text_signature = "($self, /, *, stream=None, max_version=None, dl_device=None, copy=None)"
    )]
    fn __dlpack__<'py>(
        slf: &Bound<'py, Self>,
        options: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        python(slf.py(), "_protocols", "dlpack")?.call((slf,), options)
    }

    fn __dlpack_device__<'py>(slf: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        protocol(slf, "dlpack_device")
    }

    fn __copy__(&self) -> Array {
        self.array()
    }

    fn __deepcopy__(&self, _memo: &Bound<'_, PyAny>) -> Array {
        self.array()
    }

    fn __reduce__<'py>(slf: &Bound<'py, Self>) -> PyResult<Bound<'py, PyTuple>> {
        Ok(protocol(slf, "reduce")?.cast_into()?)
    }

    fn __repr__<'py>(slf: &Bound<'py, Self>) -> PyResult<String> {
        let x = slf.get().array();
        if x.is_lazy() {
            return Ok(format!("array(lazy, shape={}, dtype={})", x.shape(), x.dtype()));
        }
        protocol(slf, "show")?.extract()
    }

    fn __format__<'py>(slf: &Bound<'py, Self>, spec: &str) -> PyResult<Bound<'py, PyAny>> {
        python(slf.py(), "_protocols", "formatted")?.call1((slf, spec))
    }

    fn __bool__(slf: &Bound<'_, Self>) -> PyResult<bool> {
        let x = slf.get().array();
        if x.is_lazy() {
            return Err(PyValueError::new_err(format!(
                "the array {} {} is lazy and has no value, so Python cannot branch on it; choose \
                 items with `where(condition, a, b)`, or a branch with `cond`",
                x.dtype(),
                x.shape()
            )));
        }
        protocol(slf, "item")?.is_truthy()
    }

    fn __int__<'py>(slf: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        item_as(slf, "int")
    }

    fn __float__<'py>(slf: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        item_as(slf, "float")
    }

    fn __complex__<'py>(slf: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        item_as(slf, "complex")
    }

    fn __index__<'py>(slf: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        let x = slf.get().array();
        if x.ndim() != 0 || !ox::isdtype(&x.dtype(), ox::Kind::Integral) {
            let (dtype, shape) = (x.dtype(), x.shape());
            return Err(PyTypeError::new_err(format!(
                "an index is an integer of rank 0, not {dtype} {shape}"
            )));
        }
        protocol(slf, "item")
    }
}

/// Calls a function of `onnxarray/_protocols.py`.
fn protocol<'py>(x: &Bound<'py, Handle>, name: &str) -> PyResult<Bound<'py, PyAny>> {
    python(x.py(), "_protocols", name)?.call1((x,))
}

fn item_as<'py>(x: &Bound<'py, Handle>, builtin: &str) -> PyResult<Bound<'py, PyAny>> {
    x.py().import("builtins")?.getattr(builtin)?.call1((protocol(x, "item")?,))
}

exports!(; Handle);
