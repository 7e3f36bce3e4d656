//! Indexing, assignment and iteration.

use onnxarray::{ErrorKind, Index};
use pyo3::exceptions::{PyIndexError, PyTypeError, PyValueError};
use pyo3::intern;
use pyo3::types::{PyEllipsis, PyIterator, PyList, PySlice, PyTuple};

use crate::array::Handle;
use crate::data::python;
use crate::gil::Workload;
use crate::prelude::*;

/// What stands between the square brackets.
struct Key {
    entries: Vec<Index>,
    /// The number of items in its index arrays, as a [`Workload`] counts them.
    items: Option<usize>,
    calls_python: bool,
}

impl FromPyObject<'_, '_> for Key {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let mut key = Self { entries: Vec::new(), items: Some(1), calls_python: false };
        match object.cast::<PyTuple>() {
            Ok(entries) => entries.iter().try_for_each(|entry| key.push(&entry))?,
            Err(_) => key.push(&object)?,
        }
        Ok(key)
    }
}

impl Key {
    fn push(&mut self, entry: &Bound<'_, PyAny>) -> PyResult<()> {
        let entry = if entry.is_none() {
            Index::NewAxis
        } else if entry.is_instance_of::<PySlice>() {
            self.slice(entry)?
        } else if entry.is(PyEllipsis::get(entry.py())) {
            Index::Ellipsis
        } else {
            let positions = positions(entry)?;
            self.items = self.items.zip(positions.items()).map(|(a, b)| a.max(b));
            Index::At(self.operand(&positions))
        };
        self.entries.push(entry);
        Ok(())
    }

    fn operand(&mut self, positions: &Operand) -> ox::Operand {
        self.calls_python |= positions.calls_python();
        positions.clamped()
    }

    fn slice(&mut self, slice: &Bound<'_, PyAny>) -> PyResult<Index> {
        let py = slice.py();
        let mut bound = |name| -> PyResult<_> {
            let bound = slice.getattr(name)?;
            (!bound.is_none()).then(|| Ok(self.operand(&positions(&bound)?))).transpose()
        };
        let step = slice.getattr(intern!(py, "step"))?;
        let step = match step.extract::<Option<i64>>() {
            Ok(step) => step.unwrap_or(1),
            // Any step beyond int64 takes the first item alone.
            Err(_) if step.is_instance_of::<pyo3::types::PyInt>() => {
                if step.lt(0)? {
                    -i64::MAX
                } else {
                    i64::MAX
                }
            }
            Err(error) => return Err(error),
        };
        Ok(Index::Slice {
            start: bound(intern!(py, "start"))?,
            stop: bound(intern!(py, "stop"))?,
            step,
        })
    }
}

impl Workload for Key {
    fn items(&self) -> Option<usize> {
        self.items
    }
}

fn positions(entry: &Bound<'_, PyAny>) -> PyResult<Operand> {
    if entry.is_instance_of::<PyList>() || entry.is_instance_of::<PyTuple>() {
        let dtype = entry.is_empty()?.then_some(DType(ox::DType::INT64));
        return python(entry.py(), "_convert", "create")?.call1((entry, dtype))?.extract();
    }
    entry.extract().or_else(|_| {
        let position = entry.extract::<i64>().map_err(|_| {
            PyIndexError::new_err(format!(
                "an index is an integer, a slice, `...`, None or an array, not {}",
                entry.get_type()
            ))
        })?;
        Ok(Operand::Scalar(position.into()))
    })
}

/// Python's name for every fault of a key is `IndexError`.
fn blame_key(error: ox::Error) -> ox::Error {
    match error.kind() {
        ErrorKind::DType | ErrorKind::Overflow => {
            ox::Error::new(ErrorKind::Index, error.to_string())
        }
        _ => error,
    }
}

#[pymethods]
impl Handle {
    fn __getitem__(&self, key: &Bound<'_, PyAny>) -> PyResult<Array> {
        let (x, mut key) = (self.array(), key.extract::<Key>()?);
        let entries = std::mem::take(&mut key.entries);
        compute(&[&x, &key], || x.get(entries).map_err(blame_key))
    }

    fn __setitem__(&self, key: &Bound<'_, PyAny>, value: &Bound<'_, PyAny>) -> PyResult<()> {
        let (dtype, key) = (self.array().dtype(), key.extract::<Key>()?);
        let value: Operand =
            if value.is_instance_of::<PyList>() || value.is_instance_of::<PyTuple>() {
                python(value.py(), "_convert", "create")?.call1((value, DType(dtype)))?.extract()?
            } else {
                value.extract()?
            };
        let may_call_python = key.calls_python || value.calls_python();
        self.write(&[self, &key, &value], may_call_python, |x| {
            x.set(key.entries.clone(), value.beside(Some(x.dtype()))?)
        })
    }

    fn __len__(&self, py: Python<'_>) -> PyResult<usize> {
        let x = self.array();
        if x.ndim() == 0 {
            return Err(PyTypeError::new_err("an array of rank 0 has no length"));
        }
        crate::sizes::reported(py, &x, 0)?.extract::<Option<usize>>()?.ok_or_else(|| {
            PyValueError::new_err(format!(
                "the length of an array of shape {} is unknown while tracing; use `dynamic_shape`",
                x.shape()
            ))
        })
    }

    fn __iter__<'py>(slf: &Bound<'py, Self>) -> PyResult<Bound<'py, PyIterator>> {
        let builtins = slf.py().import("builtins")?;
        let length = slf.get().__len__(slf.py()).or_else(|error| {
            let class = python(slf.py(), "_protocols", "NotIterableError")?;
            Err(PyErr::from_value(class.call1((error.value(slf.py()).to_string(),))?))
        })?;
        let positions = builtins.call_method1("range", (length,))?;
        builtins.call_method1("map", (slf.getattr("__getitem__")?, positions))?.try_iter()
    }
}
