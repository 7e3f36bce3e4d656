//! The computations that depend on a dtype, and how each finds the dtype that knows it.

use super::custom::by_precedence;
use super::derivative::skipping_missing;
use super::{Array, Operand, builtin, call, promote_all};
use crate::error::{Result, ensure, error};
use crate::shape::resolve_axes;

/// A computation that a dtype may define. All functions are made of these and of data movement.
///
/// Axes are in range, not negative, and ascending.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the fields are the standard's arguments")]
pub enum Operation {
    /// A function of one operand, or of two that broadcast.
    Elementwise(Elementwise),
    /// `(condition, if_true, if_false)`. A dtype is asked only if it is the condition's.
    Where,
    /// A reduction, with the standard's default dtype for its result.
    Reduce { kind: Reduction, axes: Vec<usize>, keepdims: bool },
    /// The first position of the greatest item, as int64.
    ArgMax { axis: usize, keepdims: bool },
    /// The first position of the least item, as int64.
    ArgMin { axis: usize, keepdims: bool },
    /// The running sum.
    CumulativeSum { axis: usize },
    /// The running product.
    CumulativeProd { axis: usize },
    /// The stable order of the items, as int64. Sorting, searching and sets are built on it.
    ArgSort { axis: usize, descending: bool },
    /// The matrix product of two operands.
    MatMul,
}

/// The standard's reductions.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each is the function of its name")]
pub enum Reduction {
    All,
    Any,
    Max,
    Mean,
    Min,
    Prod,
    Sum,
    Var { correction: f64 },
}

macro_rules! elementwise {
    (unary: $($unary:ident $unary_name:ident),+; binary: $($binary:ident $binary_name:ident),+;) => {
        /// The standard's elementwise functions.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Elementwise {
            $(#[doc = concat!("[`", stringify!($unary_name), "`](crate::", stringify!($unary_name), "())")] $unary,)+
            $(#[doc = concat!("[`", stringify!($binary_name), "`](crate::", stringify!($binary_name), "())")] $binary,)+
        }

        impl Elementwise {
            fn name(self) -> &'static str {
                match self {
                    $(Self::$unary => stringify!($unary_name),)+
                    $(Self::$binary => stringify!($binary_name),)+
                }
            }

            fn is_binary(self) -> bool { matches!(self, $(Self::$binary)|+) }
        }
    };
}

elementwise! {
    unary: Abs abs, Acos acos, Acosh acosh, Asin asin, Asinh asinh, Atan atan, Atanh atanh,
        BitwiseInvert bitwise_invert, Ceil ceil, Conj conj, Cos cos, Cosh cosh, Exp exp,
        Expm1 expm1, Floor floor, Imag imag, IsFinite isfinite, IsInf isinf, IsNan isnan, Log log,
        Log10 log10, Log1p log1p, Log2 log2, LogicalNot logical_not, Negative negative,
        Positive positive, Real real, Reciprocal reciprocal, Round round, Sign sign,
        SignBit signbit, Sin sin, Sinh sinh, Sqrt sqrt, Square square, Tan tan, Tanh tanh,
        Trunc trunc;
    binary: Add add, Atan2 atan2, BitwiseAnd bitwise_and, BitwiseLeftShift bitwise_left_shift,
        BitwiseOr bitwise_or, BitwiseRightShift bitwise_right_shift, BitwiseXor bitwise_xor,
        CopySign copysign, Divide divide, Equal equal, FloorDivide floor_divide, Greater greater,
        GreaterEqual greater_equal, Hypot hypot, Less less, LessEqual less_equal,
        LogAddExp logaddexp, LogicalAnd logical_and, LogicalOr logical_or, LogicalXor logical_xor,
        Maximum maximum, Minimum minimum, Multiply multiply, NextAfter nextafter,
        NotEqual not_equal, Pow pow, Remainder remainder, Subtract subtract;
}

impl Elementwise {
    /// Applies a binary function to arrays or weak scalars.
    pub(crate) fn of_two(self, x: &Operand, y: &Operand) -> Result<Array> {
        call(self.name(), &[x, y], || {
            Operation::Elementwise(self).dispatch(&Operand::resolve_pair(x, y)?)
        })
    }
}

impl Operation {
    /// The name of the standard's function.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// assert_eq!(Operation::Elementwise(Elementwise::FloorDivide).name(), "floor_divide");
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn name(&self) -> &'static str {
        match self {
            Self::Elementwise(function) => function.name(),
            Self::Where => "where",
            Self::Reduce { kind, .. } => match kind {
                Reduction::All => "all",
                Reduction::Any => "any",
                Reduction::Max => "max",
                Reduction::Mean => "mean",
                Reduction::Min => "min",
                Reduction::Prod => "prod",
                Reduction::Sum => "sum",
                Reduction::Var { .. } => "var",
            },
            Self::ArgMax { .. } => "argmax",
            Self::ArgMin { .. } => "argmin",
            Self::CumulativeSum { .. } => "cumulative_sum",
            Self::CumulativeProd { .. } => "cumulative_prod",
            Self::ArgSort { .. } => "argsort",
            Self::MatMul => "matmul",
        }
    }

    /// Applies it to arrays of any dtype, which is how a dtype passes it on to its fields.
    ///
    /// Fails as the function does, or if the operands or axes do not suit the operation.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// let total = Operation::Elementwise(Elementwise::Add).apply(&[asarray(1)?, asarray(2)?])?;
    /// assert_eq!(total.item::<i32>()?, 3);
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn apply(&self, operands: &[Array]) -> Result<Array> {
        call(self.name(), &[&operands], || {
            let (count, axes) = match self {
                Self::Elementwise(function) => (1 + usize::from(function.is_binary()), &[][..]),
                Self::MatMul => (2, &[][..]),
                Self::Where => (3, &[][..]),
                Self::Reduce { axes, .. } => (1, &axes[..]),
                Self::ArgMax { axis, .. }
                | Self::ArgMin { axis, .. }
                | Self::CumulativeSum { axis }
                | Self::CumulativeProd { axis }
                | Self::ArgSort { axis, .. } => (1, std::slice::from_ref(axis)),
            };
            ensure!(operands.len() == count, Value, "it takes {count} operands");
            let axes: Vec<_> =
                axes.iter().map(|&axis| isize::try_from(axis).unwrap_or(isize::MAX)).collect();
            ensure!(
                resolve_axes(&axes, operands[0].ndim())?.is_sorted(),
                Axis,
                "axes {axes:?} do not ascend"
            );
            self.dispatch(operands)
        })
    }

    /// Checks an order that a dtype gave, since other functions index with it.
    fn check_positions(&self, x: &Array, order: &Array) -> Result<()> {
        let fits = || {
            order.dtype == super::DType::INT64
                && order.ndim() == x.ndim()
                && order.shape().iter().zip(x.shape().iter()).all(|(a, b)| a.unify(b).is_some())
        };
        ensure!(
            !matches!(self, Self::ArgSort { .. }) || fits(),
            DType,
            "the argsort of {} gave {} {}, not int64 of the same shape",
            x.dtype,
            order.dtype,
            order.shape()
        );
        Ok(())
    }

    /// Applies it to operands that are known to suit it in number and rank.
    pub(crate) fn dispatch(&self, operands: &[Array]) -> Result<Array> {
        let deciding = if matches!(self, Self::Where) { &operands[..1] } else { operands };
        if deciding.iter().all(|operand| operand.dtype.element().is_some()) {
            return builtin::apply(self, operands);
        }
        for definition in by_precedence(deciding.iter().map(|operand| &operand.dtype)) {
            let apply = |operands: &[Array]| definition.apply(self, operands);
            let result = match self {
                Self::Elementwise(_) => skipping_missing(operands, apply),
                _ => apply(operands),
            };
            if let Some(result) = result? {
                self.check_positions(&operands[0], &result)?;
                return Ok(result);
            }
        }
        if deciding.iter().all(|operand| operand.dtype == operands[0].dtype) {
            return Err(error!(
                DType,
                "dtype {} does not define {}",
                operands[0].dtype,
                self.name()
            ));
        }
        self.dispatch(&promote_all(operands)?)
    }
}
