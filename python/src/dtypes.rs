//! The nullable and time dtypes, and the functions of `onnxarray.extensions`.

use ox::extensions as helpers;

use crate::array::Handle;
use crate::dtype::{DTypeObject, objects};
use crate::prelude::*;

macro_rules! time_dtypes {
    ($($(#[$doc:meta])+ $class:ident = $function:ident;)+) => {$(
        $(#[$doc])+
        #[pyclass(module = "onnxarray", frozen, extends = DTypeObject)]
        struct $class(ox::TimeUnit);

        #[pymethods]
        impl $class {
            #[new]
            fn new<'py>(py: Python<'py>, unit: &str) -> PyResult<Bound<'py, Self>> {
                let dtype = ox::DType::$function(unit.parse().or_raise()?);
                Ok(DType(dtype).into_pyobject(py)?.into_any().cast_into()?)
            }

            /// `"s"`, `"ms"`, `"us"` or `"ns"`.
            #[getter]
            fn unit(&self) -> String { self.0.to_string() }
        }

        impl $class {
            /// Makes the one object of each dtype an instance of this class.
            fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
                for unit in ["s", "ms", "us", "ns"] {
                    let unit = unit.parse().or_raise()?;
                    let dtype = ox::DType::$function(unit);
                    let parts = PyClassInitializer::from(DTypeObject(dtype.clone())).add_subclass(Self(unit));
                    let object = Bound::new(module.py(), parts)?.into_super().unbind();
                    objects().insert(dtype, object);
                }
                module.add_class::<Self>()
            }
        }
    )+};
}

time_dtypes! {
    /// NumPy's `datetime64` with a unit of `"s"`, `"ms"`, `"us"` or `"ns"`.
    DateTime64DType = datetime64;
    /// NumPy's `timedelta64` with a unit of `"s"`, `"ms"`, `"us"` or `"ns"`.
    TimeDelta64DType = timedelta64;
}

/// The dtype whose items are those of `dtype`, or null. A nullable dtype is its own.
#[pyfunction]
#[pyo3(signature = (dtype, /))]
fn to_nullable_dtype(dtype: DType) -> DType {
    DType(dtype.0.nullable())
}

/// The dtype of the items that are not null.
#[pyfunction]
#[pyo3(signature = (dtype, /))]
fn to_non_nullable_dtype(dtype: DType) -> DType {
    DType(dtype.0.non_nullable())
}

#[pyfunction]
fn with_nulls(x: Array, null: Array) -> PyResult<Array> {
    compute(&[&x, &null], || helpers::make_nullable(&x, &null))
}

/// The items with `value` for each null, in the common dtype of the two without nulls.
#[pyfunction]
#[pyo3(signature = (x, /, value))]
fn fill_null(x: Array, value: Operand) -> PyResult<Array> {
    compute(&[&x, &value], || helpers::fill_null(&x, value.beside(Some(x.dtype().non_nullable()))?))
}

/// Where the items are null, or `None` if the dtype is not nullable.
#[pyfunction]
#[pyo3(signature = (x, /))]
fn get_mask(x: Array) -> Option<Array> {
    helpers::get_mask(&x).map(Array)
}

/// The values of a nullable array, the int64 counts of times, and any other array as it is.
///
/// The value under a null is unspecified; `fill_null` sets it.
#[pyfunction]
#[pyo3(signature = (x, /))]
fn get_data(x: Array) -> Array {
    Array(helpers::get_data(&x))
}

#[pyfunction]
fn look_up(x: Array, keys: Array, values: Array, default: Operand) -> PyResult<Array> {
    compute(&[&x, &keys], || {
        helpers::static_map(&x, &keys, &values, default.beside(Some(values.dtype()))?)
    })
}

/// Replaces the items at `indices` of the flattened array, as `numpy.put` does.
#[pyfunction]
#[pyo3(signature = (a, indices, updates, /))]
fn put(a: &Handle, indices: Array, updates: Array) -> PyResult<()> {
    a.change(|before| {
        compute(&[&before, &indices, &updates], || {
            let mut after = before.0.clone();
            helpers::put(&mut after, &indices, &updates).map(|()| after)
        })
    })
}

/// The year, month and day of dates, as int64. A null gives nulls, and NaT the least int64.
#[pyfunction]
fn datetime_to_year_month_day(arr: Array) -> PyResult<Tuple<Array>> {
    compute(&[&arr], || {
        helpers::datetime_to_year_month_day(&arr).map(|parts| Vec::from(<[_; 3]>::from(parts)))
    })
}

mod functions {
    use super::*;

    exports!(
        to_nullable_dtype,
        to_non_nullable_dtype,
        with_nulls,
        fill_null,
        get_mask,
        get_data,
        look_up,
        put,
        datetime_to_year_month_day,
    );
}

pub(crate) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    DateTime64DType::register(module)?;
    TimeDelta64DType::register(module)?;
    functions::register(module)
}
