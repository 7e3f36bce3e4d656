//! Functions beyond the standard, for nulls, dates and tables.

use super::nullable::{join, split};
use super::time::year_month_day;
use crate::array::{Array, DType, Operand, call};
use crate::error::{Result, ensure};
use crate::functions::{astype, result_type, r#where};

/// The items of `x` in its nullable dtype, with nulls where `null` is true and where `x` has them.
///
/// Fails if `null` is not boolean, or does not broadcast to the shape of `x`.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let x = extensions::make_nullable(&asarray([1, 2])?, &asarray([false, true])?)?;
/// assert_eq!(x.to_vec::<Option<i32>>()?, [Some(1), None]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn make_nullable(x: &Array, null: &Array) -> Result<Array> {
    call("make_nullable", &[x, null], || {
        ensure!(null.dtype() == DType::BOOL, DType, "the mask is {}, not bool", null.dtype());
        // The Expand is only a check; joining broadcasts.
        null.stretched_to(&x.dynamic_shape())?;
        join(x, null)
    })
}

/// The items of `x` with `value` for each null, in the common dtype of the two without nulls.
///
/// Fails if `value` is nullable, or they do not broadcast or have no common dtype.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let x = extensions::fill_null(&asarray([Some("a"), None])?, "?")?;
/// assert_eq!(x.to_vec::<String>()?, ["a", "?"]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn fill_null(x: &Array, value: impl Into<Operand>) -> Result<Array> {
    let value = value.into();
    call("fill_null", &[x, &value], || {
        ensure!(
            !value.dtype().is_nullable(),
            Value,
            "the value is nullable itself; use fill_null on it first"
        );
        let dtype = result_type(&[x.dtype().non_nullable()], std::slice::from_ref(&value))?;
        match split(&x.cast_present(&dtype)?) {
            (values, Some(null)) => r#where(&null, &value, values),
            (values, None) => astype(&values, dtype),
        }
    })
}

/// Where the items are null, or `None` if the dtype is not nullable.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let mask = extensions::get_mask(&asarray([Some(1), None])?).unwrap();
/// assert_eq!(mask.to_vec::<bool>()?, [false, true]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn get_mask(x: &Array) -> Option<Array> {
    split(x).1
}

/// The values of a nullable array, the int64 counts of times, and any other array as it is.
///
/// The value under a null is unspecified; [`fill_null`] sets it.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(extensions::get_data(&asarray([Some(1)])?).to_vec::<i32>()?, [1]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn get_data(x: &Array) -> Array {
    if x.dtype().time_unit().is_some() { x.fields().remove(0) } else { split(x).0 }
}

/// Replaces the items at `indices` of the flattened array, as NumPy's `put` does: the updates
/// repeat if they are too few, and the last for an item wins. A null index writes nothing.
///
/// Fails if the updates have another dtype, or an index is out of range; `x` is then as it was.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let mut x = asarray([[1, 2], [3, 4]])?;
/// extensions::put(&mut x, &asarray([0, -1])?, &asarray(9)?)?;
/// assert_eq!(x.to_vec::<i32>()?, [9, 2, 3, 9]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn put(x: &mut Array, indices: &Array, updates: &Array) -> Result<()> {
    *x = call("put", &[&*x, indices, updates], || {
        ensure!(
            x.dtype() == updates.dtype(),
            DType,
            "the updates have another dtype than the array"
        );
        let (indices, mut updates) = (indices.flattened()?, updates.flattened()?);
        if updates.size() == Some(0) {
            return Ok(x.clone());
        }
        if updates.dims()[0] != indices.dims()[0] {
            updates = updates.gather(&(indices.positions(0)? % updates.dynamic_size()), 0)?;
        }
        x.put(&indices, &updates)
    })?;
    Ok(())
}

/// The year, month and day of dates, as int64, in the Gregorian calendar extended to all years.
///
/// Months and days count from 1. A null gives nulls, and NaT the least int64. Fails on other dtypes.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let date = asarray("1900-03-01T12:00")?.astype(DType::datetime64(TimeUnit::Second))?;
/// let (year, month, day) = extensions::datetime_to_year_month_day(&date)?;
/// assert_eq!([year.item::<i64>()?, month.item()?, day.item()?], [1900, 3, 1]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn datetime_to_year_month_day(dates: &Array) -> Result<(Array, Array, Array)> {
    call("datetime_to_year_month_day", &[dates], || {
        let (values, null) = split(dates);
        let parts = year_month_day(&values)?;
        let Some(null) = null else { return Ok(parts) };
        let [year, month, day] = parts.map(|part| join(&part, &null));
        Ok([year?, month?, day?])
    })
    .map(Into::into)
}

/// For each item, the value whose key equals it, or else `default`, by one hash table in the model.
///
/// A NaN key matches NaN, a null gives a null, and the last of equal keys wins. Fails unless `keys`
/// and `values` are vectors of one length, of which `keys` is a value that compares with `x`.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let (keys, values) = (asarray(["red", "green"])?, asarray([0.5, 2.0])?);
/// let y = extensions::static_map(&asarray(["green", "blue"])?, &keys, &values, -1)?;
/// assert_eq!(y.to_vec::<f64>()?, [2.0, -1.0]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn static_map(
    x: &Array,
    keys: &Array,
    values: &Array,
    default: impl Into<Operand>,
) -> Result<Array> {
    let default = default.into();
    call("static_map", &[x, keys, values, &default], || {
        ensure!(
            keys.ndim() == 1 && keys.shape() == values.shape(),
            Shape,
            "the keys and the values are not vectors of one length"
        );
        ensure!(!keys.dtype().is_nullable(), DType, "a key cannot be null; use fill_null");
        let dtype = result_type(&[values.dtype()], std::slice::from_ref(&default))?;
        let default = default.to_dtype(&dtype)?;
        ensure!(default.ndim() == 0, Shape, "the default is not a scalar");
        let (items, null) = split(&x.cast_present(&key_dtype(x, keys)?)?);
        let mapped = items.look_up(keys, &values.cast(&dtype)?, &default)?;
        null.map_or(Ok(mapped.clone()), |null| join(&mapped, &null))
    })
}

/// The dtype in which items meet keys. Converting to it first keeps what is under a null harmless.
fn key_dtype(x: &Array, keys: &Array) -> Result<DType> {
    let own = x.dtype().non_nullable();
    if own.fields().is_empty() && keys.dtype().fields().is_empty() {
        return Ok(own);
    }
    result_type(&[own, keys.dtype()], &[])
}
