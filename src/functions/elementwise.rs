//! Functions of each item, and of each pair of items of two operands that broadcast.

use super::{iinfo, isdtype};
use crate::array::{Array, DType, Elementwise, Kind, Operand, Operation, OptionalOperand, call};
use crate::error::Result;

macro_rules! unary {
    ($($(#[$doc:meta])+ $name:ident, $variant:ident: $x:expr => $item:ty: $y:expr;)+) => {$(
        $(#[$doc])+
        ///
        /// Fails on a dtype for which that has no meaning.
        ///
        /// ```
        /// # use onnxarray::{self as ox, *};
        #[doc = concat!("let y = ", stringify!($name), "(&asarray(", stringify!($x), ")?)?;")]
        #[doc = concat!("assert_eq!(y.to_vec::<", stringify!($item), ">()?, ", stringify!($y), ");")]
        /// # Ok::<(), ox::Error>(())
        /// ```
        pub fn $name(x: &Array) -> Result<Array> {
            let operation = Operation::Elementwise(Elementwise::$variant);
            call(operation.name(), &[x], || operation.dispatch(std::slice::from_ref(x)))
        }
    )+};
}

macro_rules! binary {
    ($($(#[$doc:meta])+ $name:ident, $variant:ident: $x:expr, $y:expr => $item:ty: $z:expr;)+) => {$(
        $(#[$doc])+
        ///
        /// Fails if the shapes do not broadcast, a scalar does not fit, or the dtypes do not suit it.
        ///
        /// ```
        /// # use onnxarray::{self as ox, *};
        #[doc = concat!("let z = ", stringify!($name), "(asarray(", stringify!($x), ")?, ", stringify!($y), ")?;")]
        #[doc = concat!("assert_eq!(z.to_vec::<", stringify!($item), ">()?, ", stringify!($z), ");")]
        /// # Ok::<(), ox::Error>(())
        /// ```
        pub fn $name(x: impl Into<Operand>, y: impl Into<Operand>) -> Result<Array> {
            Elementwise::$variant.of_two(&x.into(), &y.into())
        }
    )+};
}

unary! {
    /// The magnitude. The least signed integer wraps to itself.
    abs, Abs: [-2, 3] => i32: [2, 3];
    /// The inverse cosine, from 0 to π.
    acos, Acos: [1.0] => f64: [0.0];
    /// The inverse hyperbolic cosine.
    acosh, Acosh: [1.0] => f64: [0.0];
    /// The inverse sine, from -π/2 to π/2.
    asin, Asin: [1.0] => f64: [std::f64::consts::FRAC_PI_2];
    /// The inverse hyperbolic sine.
    asinh, Asinh: [1e-30] => f64: [1e-30];
    /// The inverse tangent, from -π/2 to π/2.
    atan, Atan: [f64::INFINITY] => f64: [std::f64::consts::FRAC_PI_2];
    /// The inverse hyperbolic tangent.
    atanh, Atanh: [1.0] => f64: [f64::INFINITY];
    /// Every bit flipped.
    bitwise_invert, BitwiseInvert: [0_u8, 15] => u8: [255, 240];
    /// The least whole number that is not below the item.
    ceil, Ceil: [-1.5, 1.5] => f64: [-1.0, 2.0];
    /// The complex conjugate. A real number is its own.
    conj, Conj: [1.5] => f64: [1.5];
    /// The cosine of an angle in radians.
    cos, Cos: [0.0] => f64: [1.0];
    /// The hyperbolic cosine.
    cosh, Cosh: [0.0] => f64: [1.0];
    /// e to the power of the item.
    exp, Exp: [0.0, f64::NEG_INFINITY] => f64: [1.0, 0.0];
    /// `exp(x) - 1`, accurate near zero.
    expm1, Expm1: [1e-30] => f64: [1e-30];
    /// The greatest whole number that is not above the item.
    floor, Floor: [-1.5, 1.5] => f64: [-2.0, 1.0];
    /// The imaginary part, which is 0 for a real number.
    imag, Imag: [1.5] => f64: [0.0];
    /// Whether the item is neither infinite nor NaN.
    isfinite, IsFinite: [1.0, f64::NAN] => bool: [true, false];
    /// Whether the item is infinite.
    isinf, IsInf: [1.0, f64::NEG_INFINITY] => bool: [false, true];
    /// Whether the item is NaN.
    isnan, IsNan: [1.0, f64::NAN] => bool: [false, true];
    /// The natural logarithm.
    log, Log: [1.0, 0.0] => f64: [0.0, f64::NEG_INFINITY];
    /// The logarithm to base 10, exact on its powers.
    log10, Log10: [1000.0] => f64: [3.0];
    /// `log(1 + x)`, accurate near zero.
    log1p, Log1p: [1e-30] => f64: [1e-30];
    /// The logarithm to base 2, exact on its powers.
    log2, Log2: [0.125] => f64: [-3.0];
    /// The opposite of a boolean.
    logical_not, LogicalNot: [true, false] => bool: [false, true];
    /// The item with the other sign. Integers wrap.
    negative, Negative: [1, -2] => i32: [-1, 2];
    /// The number itself.
    positive, Positive: [1, -2] => i32: [1, -2];
    /// The real part.
    real, Real: [1.5] => f64: [1.5];
    /// `1 / x`.
    reciprocal, Reciprocal: [4.0] => f64: [0.25];
    /// The nearest whole number, and the even one of two.
    round, Round: [0.5, 1.5] => f64: [0.0, 2.0];
    /// -1, 0 or 1 by the item's sign, and NaN for NaN.
    sign, Sign: [-5, 0, 5] => i32: [-1, 0, 1];
    /// Whether the sign bit is set. A model sees that of a NaN from opset 26 on.
    signbit, SignBit: [-0.0, 0.0] => bool: [true, false];
    /// The sine of an angle in radians.
    sin, Sin: [0.0] => f64: [0.0];
    /// The hyperbolic sine.
    sinh, Sinh: [1e-30] => f64: [1e-30];
    /// The square root.
    sqrt, Sqrt: [9.0] => f64: [3.0];
    /// `x * x`.
    square, Square: [-3] => i32: [9];
    /// The tangent of an angle in radians.
    tan, Tan: [0.0] => f64: [0.0];
    /// The hyperbolic tangent.
    tanh, Tanh: [0.0] => f64: [0.0];
    /// The item without its fraction.
    trunc, Trunc: [-1.5, 1.5] => f64: [-1.0, 1.0];
}

binary! {
    /// `x + y`. Integers wrap, text is joined, and two booleans give their `or`.
    add, Add: [1, 2], 10 => i32: [11, 12];
    /// The angle, from -π to π, of the point that is `x` above the origin and `y` to its right.
    atan2, Atan2: [0.0], -1.0 => f64: [std::f64::consts::PI];
    /// The bits that both have.
    bitwise_and, BitwiseAnd: [6], 3 => i32: [2];
    /// `x << y`. A count beyond the width gives 0.
    bitwise_left_shift, BitwiseLeftShift: [3], 2 => i32: [12];
    /// The bits that either has.
    bitwise_or, BitwiseOr: [6], 3 => i32: [7];
    /// `x >> y`, keeping the sign. A count beyond the width gives 0 or -1.
    bitwise_right_shift, BitwiseRightShift: [-7], 1 => i32: [-4];
    /// The bits that exactly one has.
    bitwise_xor, BitwiseXor: [6], 3 => i32: [5];
    /// The magnitude of `x` with the sign of `y`.
    copysign, CopySign: [2.0], -0.0 => f64: [-2.0];
    /// `x / y`. Integers give float64.
    divide, Divide: [1, 2], 4 => f64: [0.25, 0.5];
    /// `x == y`.
    equal, Equal: [1, 2], 2 => bool: [false, true];
    /// `x / y` rounded down. An integer divided by zero gives 0.
    floor_divide, FloorDivide: [7, -7], 2 => i32: [3, -4];
    /// `x > y`.
    greater, Greater: [1, 2], 1 => bool: [false, true];
    /// `x >= y`.
    greater_equal, GreaterEqual: [1, 2], 2 => bool: [false, true];
    /// `sqrt(x² + y²)`, without needless overflow.
    hypot, Hypot: [3.0], 4.0 => f64: [5.0];
    /// `x < y`.
    less, Less: [1, 2], 2 => bool: [true, false];
    /// `x <= y`.
    less_equal, LessEqual: [1, 2], 1 => bool: [true, false];
    /// `log(exp(x) + exp(y))`, without needless overflow.
    logaddexp, LogAddExp: [1000.0], 0.0 => f64: [1000.0];
    /// Whether both are true.
    logical_and, LogicalAnd: [true, false], true => bool: [true, false];
    /// Whether either is true.
    logical_or, LogicalOr: [true, false], false => bool: [true, false];
    /// Whether exactly one is true.
    logical_xor, LogicalXor: [true, false], true => bool: [false, true];
    /// The greater, or NaN if either is.
    maximum, Maximum: [-1, 1], 0 => i32: [0, 1];
    /// The lesser, or NaN if either is.
    minimum, Minimum: [-1, 1], 0 => i32: [-1, 0];
    /// `x * y`. Integers wrap, and two booleans give their `and`.
    multiply, Multiply: [1, 2], 3 => i32: [3, 6];
    /// The float next to `x` in the direction of `y`.
    nextafter, NextAfter: [1.0], 2.0 => f64: [1.0 + f64::EPSILON];
    /// `x != y`.
    not_equal, NotEqual: [1, 2], 2 => bool: [true, false];
    /// `x` to the power of `y`. Integers are exact and wrap. A negative integer exponent is an error
    /// if it is known while tracing, and else gives the power truncated toward zero.
    pow, Pow: [3_i64], 39 => i64: [4052555153018976267];
    /// What `floor_divide` leaves, with the sign of `y`. An integer divided by zero leaves 0.
    remainder, Remainder: [7, -7], 3 => i32: [1, 2];
    /// `x - y`. Integers wrap.
    subtract, Subtract: [1, 2], 3 => i32: [-2, -1];
}

/// The items limited to the range from `min` to `max`. NaN in any gives NaN.
///
/// They keep their dtype, unless a limit is of a higher kind, as a float is beside integers.
///
/// Fails as [`maximum`] does.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// assert_eq!(clip(&asarray([-5, 0, 5])?, -1, 1)?.to_vec::<i32>()?, [-1, 0, 1]);
/// assert_eq!(clip(&asarray([-5, 0, 5])?, None, 1)?.to_vec::<i32>()?, [-5, 0, 1]);
/// assert_eq!(clip(&asarray([0, 1, 5])?, 0.5, 2.5)?.to_vec::<f64>()?, [0.5, 1.0, 2.5]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn clip(
    x: &Array,
    min: impl Into<OptionalOperand>,
    max: impl Into<OptionalOperand>,
) -> Result<Array> {
    call("clip", &[x], || {
        // A limit that no item can pass does nothing, even if the dtype cannot hold it.
        let range = iinfo(&x.present_dtype()).ok();
        let min = min.into().0.filter(|min| {
            range.as_ref().zip(min.integer()).is_none_or(|(range, min)| min > range.min)
        });
        let max = max.into().0.filter(|max| {
            range.as_ref().zip(max.integer()).is_none_or(|(range, max)| max < range.max)
        });
        let [min, max] = [min, max].map(|limit| limit.map(|limit| with_sign_of(x, limit)));
        let raised = min.map_or_else(|| Ok(x.clone()), |min| maximum(x, min?))?;
        let clipped = max.map_or_else(|| Ok(raised.clone()), |max| minimum(&raised, max?))?;
        let (own, common) = (x.present_dtype(), clipped.present_dtype());
        let share = |kind| isdtype(&own, kind) && isdtype(&common, kind);
        let is_same_kind = share(Kind::Integral) || share(Kind::RealFloating);
        if is_same_kind { clipped.cast_present(&own) } else { Ok(clipped) }
    })
}

/// Brings a limit into the dtype of `x` where one is signed and the other uint64, since their common
/// dtype is a float.
fn with_sign_of(x: &Array, limit: Operand) -> Result<Operand> {
    let Some(array) = limit.array() else { return Ok(limit) };
    let (own, theirs) = (x.present_dtype(), array.present_dtype());
    let within = if own == DType::UINT64 && isdtype(&theirs, Kind::SignedInteger) {
        maximum(array, 0)?
    } else if theirs == DType::UINT64 && isdtype(&own, Kind::SignedInteger) {
        minimum(array, iinfo(&own)?.max)?
    } else {
        return Ok(limit);
    };
    within.cast_present(&own).map(Operand::from)
}
