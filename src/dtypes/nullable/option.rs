//! `Option`s as the items of nullable arrays.

use super::{join, split};
use crate::{Array, DType, Element, IntoArray, Result, asarray, concat, logical_not, take, zeros};

impl<T: Element> Element for Option<T> {
    fn dtype() -> DType {
        T::dtype().nullable()
    }

    fn pack(items: Vec<Self>) -> Result<Array> {
        let null: Vec<_> = items.iter().map(Option::is_none).collect();
        // A zero goes first, and lies under each null.
        let positions = null.iter().scan(0_i64, |present, &is_null| {
            *present += i64::from(!is_null);
            Some(if is_null { 0 } else { *present })
        });
        let positions = asarray(positions.collect::<Vec<_>>())?;
        let present = T::pack(items.into_iter().flatten().collect())?;
        let pool = concat(&[zeros([1], present.dtype())?, present], 0)?;
        join(&take(&pool, &positions, 0)?, &asarray(null)?)
    }

    /// An array that is not nullable gives `Some` of each item.
    fn unpack(array: &Array) -> Result<Vec<Self>> {
        let (values, Some(null)) = split(array) else {
            return Ok(T::unpack(array)?.into_iter().map(Some).collect());
        };
        let flags = null.to_vec::<bool>()?;
        let mut present = T::unpack(&values.get(logical_not(&null)?)?)?.into_iter();
        Ok(flags.into_iter().map(|is_null| if is_null { None } else { present.next() }).collect())
    }
}

impl<const N: usize> IntoArray for [Option<&str>; N] {
    fn into_array(self) -> Result<Array> {
        self.map(|item| item.map(str::to_owned)).into_array()
    }
}
