//! The common functions as methods, so that calls chain.

use super::{Accumulate, Axes, Reduce, Spread};
use crate::array::{Array, DType, Operand, Sizes};
use crate::error::Result;

macro_rules! methods {
    ($($name:ident($($parameter:ident: $kind:ty),*): ($($example:tt)*) => $shown:literal;)+) => {
        impl Array {$(
            #[doc = concat!("[`", stringify!($name), "`](crate::", stringify!($name), "()) as a method.")]
            ///
            /// ```
            /// # use onnxarray::{self as ox, *};
            /// let x = asarray([[0.0, 4.0]])?;
            #[doc = concat!("let y = x.", stringify!($name), "(", stringify!($($example)*), ")?;")]
            #[doc = concat!("assert_eq!(format!(\"{y:.1}\"), ", stringify!($shown), ");")]
            /// # Ok::<(), ox::Error>(())
            /// ```
            pub fn $name(&self, $($parameter: $kind),*) -> Result<Self> { super::$name(self, $($parameter),*) }
        )+}
    };
}

methods! {
    abs(): () => "[[0.0, 4.0]]";
    all(axes: impl Into<Reduce>): (..) => "false";
    any(axes: impl Into<Reduce>): (..) => "true";
    argmax(axis: impl Into<Reduce>): (1) => "[1]";
    argmin(axis: impl Into<Reduce>): (1) => "[0]";
    astype(dtype: DType): (DType::INT8) => "[[0, 4]]";
    ceil(): () => "[[0.0, 4.0]]";
    cos(): () => "[[1.0, -0.7]]";
    equal(other: impl Into<Operand>): (4) => "[[false, true]]";
    exp(): () => "[[1.0, 54.6]]";
    expand_dims(axes: impl Into<Axes>): (0) => "[[[0.0, 4.0]]]";
    expm1(): () => "[[0.0, 53.6]]";
    floor(): () => "[[0.0, 4.0]]";
    greater(other: impl Into<Operand>): (0) => "[[false, true]]";
    greater_equal(other: impl Into<Operand>): (0) => "[[true, true]]";
    isfinite(): () => "[[true, true]]";
    isinf(): () => "[[false, false]]";
    isnan(): () => "[[false, false]]";
    less(other: impl Into<Operand>): (4) => "[[true, false]]";
    less_equal(other: impl Into<Operand>): (4) => "[[true, true]]";
    log(): () => "[[-inf, 1.4]]";
    log10(): () => "[[-inf, 0.6]]";
    log1p(): () => "[[0.0, 1.6]]";
    log2(): () => "[[-inf, 2.0]]";
    matmul(other: &Array): (&x.matrix_transpose()?) => "[[16.0]]";
    matrix_transpose(): () => "[[0.0],\n [4.0]]";
    max(axes: impl Into<Reduce>): (1) => "[4.0]";
    mean(axes: impl Into<Reduce>): (..) => "2.0";
    min(axes: impl Into<Reduce>): (1) => "[0.0]";
    not_equal(other: impl Into<Operand>): (4) => "[[true, false]]";
    permute_dims(axes: impl Into<Axes>): ([1, 0]) => "[[0.0],\n [4.0]]";
    pow(exponent: impl Into<Operand>): (2) => "[[0.0, 16.0]]";
    prod(options: impl Into<Accumulate>): (..) => "0.0";
    reciprocal(): () => "[[inf, 0.2]]";
    reshape(shape: impl Into<Sizes>): ([-1]) => "[0.0, 4.0]";
    round(): () => "[[0.0, 4.0]]";
    sign(): () => "[[0.0, 1.0]]";
    sin(): () => "[[0.0, -0.8]]";
    sqrt(): () => "[[0.0, 2.0]]";
    square(): () => "[[0.0, 16.0]]";
    squeeze(axes: impl Into<Axes>): (0) => "[0.0, 4.0]";
    std(options: impl Into<Spread>): (..) => "2.0";
    sum(options: impl Into<Accumulate>): (1) => "[4.0]";
    tan(): () => "[[0.0, 1.2]]";
    tanh(): () => "[[0.0, 1.0]]";
    trunc(): () => "[[0.0, 4.0]]";
    var(options: impl Into<Spread>): (..) => "4.0";
}
