//! Any dtype of the library as a Python object.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use pyo3::IntoPyObjectExt;
use pyo3::types::{PyDict, PyTuple};

use crate::data::python;
use crate::prelude::*;

/// The type of an array's items.
#[pyclass(name = "DType", module = "onnxarray", frozen, subclass)]
pub(crate) struct DTypeObject(pub(crate) ox::DType);

#[pymethods]
impl DTypeObject {
    /// The dtype of each field by name. A dtype that ONNX has itself has none.
    #[getter]
    fn fields<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let fields = self.0.fields().into_iter().map(|(name, dtype)| (name, DType(dtype)));
        pyo3::types::IntoPyDict::into_py_dict(fields, py)
    }

    /// The NumPy dtype of its values.
    fn unwrap_numpy<'py>(slf: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        python(slf.py(), "_convert", "to_numpy_dtype")?.call1((slf,))
    }

    /// NumPy's attributes. They are looked for last, so a user's dtype may have its own.
    fn __getattr__<'py>(slf: &Bound<'py, Self>, name: &str) -> PyResult<Bound<'py, PyAny>> {
        python(slf.py(), "_protocols", "dtype_attribute")?.call1((slf, name))
    }

    /// As with NumPy's dtypes, it equals all that a `dtype` parameter reads as it.
    fn __eq__(&self, py: Python<'_>, other: &Bound<'_, PyAny>) -> PyResult<Py<PyAny>> {
        if let Ok(other) = other.extract::<DType>() {
            (self.0 == other.0).into_py_any(py)
        } else {
            Ok(py.NotImplemented())
        }
    }

    fn __hash__(&self) -> u64 {
        BuildHasherDefault::<DefaultHasher>::default().hash_one(&self.0)
    }

    fn __repr__(&self) -> String {
        self.0.to_string()
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        if self.0.is_nullable() {
            let inner = DType(self.0.non_nullable());
            return (python(py, "_nullable", "to_nullable_dtype")?, (inner,)).into_pyobject(py);
        }
        (python(py, "_convert", "dtype_named")?, (self.0.to_string(),)).into_pyobject(py)
    }
}

/// A dtype as a parameter or a result.
#[derive(Clone)]
pub(crate) struct DType(pub(crate) ox::DType);

impl DType {
    /// An optional parameter as the library takes it.
    pub(crate) fn optional(dtype: Option<Self>) -> Option<ox::DType> {
        dtype.map(|dtype| dtype.0)
    }
}

impl FromPyObject<'_, '_> for DType {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        if let Ok(dtype) = object.cast::<DTypeObject>() {
            return Ok(Self(dtype.get().0.clone()));
        }
        let dtype = python(object.py(), "_convert", "to_dtype")?.call1((object,))?;
        Ok(Self(dtype.cast::<DTypeObject>()?.get().0.clone()))
    }
}

/// The one object of each dtype, so that `is` compares dtypes as `==` does.
pub(crate) fn objects() -> MutexGuard<'static, HashMap<ox::DType, Py<DTypeObject>>> {
    static OBJECTS: LazyLock<Mutex<HashMap<ox::DType, Py<DTypeObject>>>> =
        LazyLock::new(Mutex::default);
    OBJECTS.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<'py> IntoPyObject<'py> for DType {
    type Target = DTypeObject;
    type Output = Bound<'py, DTypeObject>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        if let Some(object) = objects().get(&self.0) {
            return Ok(object.bind(py).clone());
        }
        // Allocating can run Python code, so it happens outside the lock.
        let object = Py::new(py, DTypeObject(self.0.clone()))?;
        Ok(objects().entry(self.0).or_insert(object).bind(py).clone())
    }
}

pub(crate) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    use ox::DType as D;
    module.add_class::<DTypeObject>()?;
    let signed = [D::INT8, D::INT16, D::INT32, D::INT64];
    let unsigned = [D::UINT8, D::UINT16, D::UINT32, D::UINT64];
    let others = [D::BOOL, D::FLOAT16, D::BFLOAT16, D::FLOAT32, D::FLOAT64, D::UTF8];
    let mut dtypes = signed.into_iter().chain(unsigned).chain(others);
    dtypes.try_for_each(|dtype| module.add(dtype.to_string(), DType(dtype)))
}
