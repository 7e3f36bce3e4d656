//! Common dtypes: the standard's, and NumPy's between kinds.

use super::custom::by_precedence;
use super::{Array, DType};
use crate::element::ElementType::{self, F64};
use crate::error::{Result, error};

/// The narrowest type that holds both, or float64 for numbers that none holds.
pub(super) fn common_element(a: ElementType, b: ElementType) -> Option<ElementType> {
    if a == b {
        return Some(a);
    }
    let holder = ElementType::ALL.into_iter().find(|common| common.holds(a) && common.holds(b));
    holder.or((a.is_number() && b.is_number()).then_some(F64))
}

pub(crate) fn common_dtype(a: &DType, b: &DType) -> Result<DType> {
    let common = match (a.element(), b.element()) {
        (Some(a), Some(b)) => common_element(a, b).map(DType::primitive),
        _ if a == b => Some(a.clone()),
        _ => {
            let precedence =
                |dtype: &DType| dtype.custom().map(|definition| definition.precedence());
            let order =
                if precedence(a) >= precedence(b) { [(a, b), (b, a)] } else { [(b, a), (a, b)] };
            order.into_iter().find_map(|(own, other)| own.custom()?.promote(other))
        }
    };
    common.ok_or_else(|| error!(DType, "{a} and {b} have no common dtype; convert one with astype"))
}

/// The dtype of a weak scalar beside an array: the array's, unless the scalar is of a higher kind.
pub(super) fn scalar_dtype(array: &DType, scalar: &DType) -> DType {
    let (Some(strong), Some(weak)) = (array.element(), scalar.element()) else {
        let answer = by_precedence([array, scalar])
            .into_iter()
            .find_map(|definition| definition.scalar_dtype(array, scalar));
        return answer.unwrap_or_else(|| scalar.clone());
    };
    let yields =
        (strong.is_float() && weak.is_number()) || (strong.is_integer() && weak.is_integer());
    if yields { array } else { scalar }.clone()
}

impl DType {
    /// The dtype that a weak scalar takes beside an array of this one. `scalar` is the dtype that
    /// it has by itself. A dtype that wraps others asks them with this.
    ///
    /// ```
    /// # use onnxarray::*;
    /// assert_eq!(DType::UINT8.for_scalar(&DType::INT64), DType::UINT8);
    /// assert_eq!(DType::UINT8.for_scalar(&DType::FLOAT64), DType::FLOAT64);
    /// ```
    #[must_use]
    pub fn for_scalar(&self, scalar: &Self) -> Self {
        scalar_dtype(self, scalar)
    }
}

/// Casts arrays, at least one, to their common dtype.
pub(crate) fn promote_all(arrays: &[Array]) -> Result<Vec<Array>> {
    let common = arrays[1..]
        .iter()
        .try_fold(arrays[0].dtype(), |common, array| common_dtype(&common, &array.dtype))?;
    arrays.iter().map(|array| array.cast(&common)).collect()
}
