//! The standard's elementwise functions.

use crate::operand::combine;
use crate::prelude::*;

macro_rules! elementwise {
    (unary: $($unary:ident)+; binary: $($binary:ident)+;) => {
        $(
            #[doc = concat!("The standard's `", stringify!($unary), "` of each item.")]
            #[pyfunction]
            #[pyo3(signature = (x, /))]
            pub(crate) fn $unary(x: Array) -> PyResult<Array> {
                compute(&[&x], || ox::$unary(&x))
            }
        )+
        $(
            #[doc = concat!("The standard's `", stringify!($binary), "` of each pair of items.")]
            #[pyfunction]
            #[pyo3(signature = (x1, x2, /))]
            fn $binary(x1: Operand, x2: Operand) -> PyResult<Array> {
                combine(ox::$binary, &x1, &x2)
            }
        )+
        exports!(clip, $($unary,)+ $($binary,)+);
    };
}

elementwise! {
    unary: abs acos acosh asin asinh atan atanh bitwise_invert ceil conj cos cosh exp expm1 floor
        imag isfinite isinf isnan log log10 log1p log2 logical_not negative positive real
        reciprocal round sign signbit sin sinh sqrt square tan tanh trunc;
    binary: add atan2 bitwise_and bitwise_left_shift bitwise_or bitwise_right_shift bitwise_xor
        copysign divide equal floor_divide greater greater_equal hypot less less_equal logaddexp
        logical_and logical_or logical_xor maximum minimum multiply nextafter not_equal pow
        remainder subtract;
}

/// Each item, moved into the range from `min` to `max`.
#[pyfunction]
#[pyo3(signature = (x, /, min=None, max=None))]
fn clip(x: Array, min: Option<Operand>, max: Option<Operand>) -> PyResult<Array> {
    let limit = |limit: Operand| limit.beside(Some(x.dtype())).unwrap_or_else(|_| limit.clamped());
    compute(&[&x], || ox::clip(&x, min.map(limit), max.map(limit)))
}
