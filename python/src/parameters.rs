//! Axes, sizes, devices and tuples, as Python writes them.

use pyo3::exceptions::PyValueError;
use pyo3::types::{PyInt, PyList, PyTuple};

use crate::data::python;
use crate::gil::Workload;
use crate::prelude::*;

/// Reads a tuple or a list, or one item by itself.
pub(crate) fn one_or_many<'py, T>(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Vec<T>>
where
    T: FromPyObjectOwned<'py>,
{
    if object.is_instance_of::<PyTuple>() || object.is_instance_of::<PyList>() {
        object.extract()
    } else {
        Ok(vec![object.extract().map_err(Into::into)?])
    }
}

/// `None`, an axis, or several.
pub(crate) struct Axes(pub(crate) ox::Axes);

impl Axes {
    pub(crate) fn all() -> Self {
        Self((..).into())
    }

    pub(crate) fn one(axis: isize) -> Self {
        Self(axis.into())
    }

    /// A parameter whose default is `None`.
    pub(crate) fn or_all(axes: Option<Self>) -> ox::Axes {
        axes.unwrap_or_else(Self::all).0
    }

    pub(crate) fn reduce(axes: Option<Self>, keepdims: bool) -> ox::Reduce {
        ox::Reduce::over(Self::or_all(axes)).keepdims(keepdims)
    }
}

impl FromPyObject<'_, '_> for Axes {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        Ok(if object.is_none() { Self::all() } else { Self(one_or_many::<isize>(object)?.into()) })
    }
}

/// A size or several, each an `int` or an integer array, or one vector of them.
pub(crate) struct Sizes(Vec<Operand>);

impl Sizes {
    pub(crate) fn get(&self) -> ox::Sizes {
        self.0.iter().map(Operand::clamped).collect::<Vec<_>>().into()
    }
}

impl FromPyObject<'_, '_> for Sizes {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let unknown = || {
            PyValueError::new_err(
                "a size is None, as it is unknown while tracing; use `dynamic_shape`, not `shape`",
            )
        };
        let sizes = one_or_many::<Option<Operand>>(object)?.into_iter();
        sizes.map(|size| size.ok_or_else(unknown)).collect::<PyResult<_>>().map(Self)
    }
}

impl Workload for Sizes {
    fn items(&self) -> Option<usize> {
        self.0.items()
    }
}

/// The only device. Reading it is the check.
pub(crate) struct Device;

impl FromPyObject<'_, '_> for Device {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        python(object.py(), "_inspection", "check_device")?.call1((object,)).map(|_| Self)
    }
}

/// A result that Python sees as a tuple.
pub(crate) struct Tuple<T>(pub(crate) Vec<T>);

impl<'py, T: IntoPyObject<'py>> IntoPyObject<'py> for Tuple<T> {
    type Target = PyTuple;
    type Output = Bound<'py, PyTuple>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        PyTuple::new(py, self.0)
    }
}

/// The meaning of a parameter that is one of a few words.
pub(crate) fn choice<T: Copy>(name: &str, word: &str, choices: &[(&str, T)]) -> PyResult<T> {
    choices.iter().find(|(choice, _)| *choice == word).map(|&(_, meaning)| meaning).ok_or_else(
        || {
            let words: Vec<_> = choices.iter().map(|(choice, _)| format!("{choice:?}")).collect();
            PyValueError::new_err(format!("{name} is {}, not {word:?}", words.join(" or ")))
        },
    )
}

/// The number of a diagonal, which may be any `int`. All those beyond every matrix act alike.
pub(crate) fn diagonal_number(object: &Bound<'_, PyAny>) -> PyResult<i64> {
    const BEYOND: i64 = 1 << 62;
    match object.extract::<i64>() {
        Ok(number) => Ok(number.clamp(-BEYOND, BEYOND)),
        Err(_) if object.is_instance_of::<PyInt>() => {
            Ok(if object.lt(0)? { -BEYOND } else { BEYOND })
        }
        Err(error) => Err(error),
    }
}
