//! The primitives. Each has the standard's semantics, whatever ONNX makes of it later.

use std::ops::Deref;
use std::sync::Arc;

use super::{AxisSlice, Control, Raw, Rule};
use crate::element::ElementType;
use crate::shape::{Extents, Shape};
use crate::tensor::Tensor;

/// What a node computes. Axes are resolved, indices and sizes are int64, and operands that meet
/// have one element type.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    /// A model's input, with a description of where it was made.
    Argument {
        origin: Box<str>,
    },
    Constant(Tensor),
    /// A constant whose consumers stay in the graph.
    Held(Tensor),
    /// What a function takes: a loop's state or item, or a tensor from outside a body.
    Parameter,
    /// A branch, a loop or a call. The node stands for its first output.
    Control(Shared<Control>),
    /// ONNX operators that are passed on as they are. The node stands for its first output.
    Raw(Shared<Raw>),
    /// `(node)`: a later output of a node that has several.
    Output(usize),
    /// Its operand, which is not to be looked at before the body around it runs.
    Deferred,
    /// Its operand, without a derivative.
    StopGradient,
    /// `(results…, operands…)`: the results, with a derivative. The node stands for the first.
    Derived(Shared<Rule>),
    /// Its operand, which has to have the known and named sizes of this shape.
    Claim(Shape),
    Unary(Unary),
    Binary(Binary),
    /// `(condition, if_true, if_false)`.
    Select,
    /// `(x, low, high)`, with scalar bounds that are numbers and ascend.
    Clip,
    Cast(ElementType),
    /// Reduces ascending `axes`.
    Reduce {
        kind: Reduction,
        axes: Extents,
        keepdims: bool,
    },
    /// `(x, mask)`: `Reduce` of the slices that a vector selects along `axis`, one of `axes`.
    ReduceSelected {
        kind: Reduction,
        axes: Extents,
        keepdims: bool,
        axis: usize,
    },
    /// The first position of an extreme, or of a NaN.
    ArgReduce {
        kind: Extreme,
        axis: usize,
        keepdims: bool,
    },
    CumulativeSum {
        axis: usize,
    },
    CumulativeProd {
        axis: usize,
    },
    /// Stable, with NaN greater than every number.
    ArgSort {
        axis: usize,
        descending: bool,
    },
    /// `(x, count)`: the first positions of `ArgSort`, as many as a one-item vector says.
    TopK {
        axis: usize,
        descending: bool,
    },
    /// `exp(x)` over its sum along an axis, or the logarithm of that.
    Softmax {
        axis: usize,
        log: bool,
    },
    /// The forward Fourier transform, unscaled. The last axis holds the real and the imaginary
    /// part, and the operand may lack the second.
    Dft {
        axis: usize,
    },
    /// `(x, gain)` or `(x, gain, bias)`, along the last axis. It holds the bits of a float32.
    LayerNorm {
        epsilon: u32,
    },
    MatMul,
    /// `(a, b, bias)`: the product of two matrices, plus a bias that broadcasts to it.
    Gemm,
    /// The sizes of axes `start..end`, as a vector.
    Shape {
        start: usize,
        end: usize,
    },
    /// The number of items, as a scalar.
    Size,
    /// `0..count` for a scalar `count`; empty if that is negative.
    Iota,
    /// `(x, sizes)`, where one size may be -1.
    Reshape,
    /// `(x, sizes)`, which broadcast against each other.
    Broadcast,
    Transpose(Extents),
    Squeeze(Extents),
    /// Inserts unit axes at ascending positions of the result.
    Unsqueeze(Extents),
    Concat {
        axis: usize,
    },
    /// `(x, repeats)`, with one count for each axis.
    Tile,
    /// `(x, amounts, fill)`: the amounts before each of these axes, then those after each.
    Pad(Extents),
    /// Each matrix with zeros below a diagonal if `upper`, and else above it.
    Triangle {
        diagonal: i64,
        upper: bool,
    },
    /// Slices distinct axes.
    Slice(Vec<AxisSlice>),
    /// `(x, start, stop)` with one-item vectors as bounds, and a positive step.
    SliceBetween {
        axis: usize,
        step: i64,
    },
    /// `(x, indices)`: the indices' axes replace `axis`.
    Take {
        axis: usize,
    },
    /// `(x, indices)`, of one shape apart from `axis`.
    TakeAlong {
        axis: usize,
    },
    /// `(x, points)`: the last axis of `points` holds coordinates on the leading axes of `x`.
    TakePoints,
    /// `(x, indices, updates)`. Updates of one item add up, or else the last wins.
    PutAlong {
        axis: usize,
        add: bool,
    },
    /// `(x, mask)` with a vector as the mask.
    Compress {
        axis: usize,
    },
    /// The coordinates of the true items, one row for each axis.
    NonZero,
}

impl Op {
    /// Whether each item of the result comes from the same item of the broadcast operands.
    pub(crate) fn is_elementwise(&self) -> bool {
        matches!(self, Self::Unary(_) | Self::Binary(_) | Self::Select | Self::Clip | Self::Cast(_))
    }

    /// Whether it changes the shape and keeps the order of the items.
    pub(crate) fn regroups(&self) -> bool {
        matches!(self, Self::Reshape | Self::Squeeze(_) | Self::Unsqueeze(_))
    }

    /// Whether it reads its operand's sizes and none of its items.
    pub(crate) fn measures(&self) -> bool {
        matches!(self, Self::Shape { .. } | Self::Size)
    }
}

/// A large part of a primitive.
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct Shared<T>(Arc<T>);

impl<T> Shared<T> {
    pub(crate) fn new(part: T) -> Self {
        Self(Arc::new(part))
    }
}

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> Deref for Shared<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Unary {
    Abs,
    Acos,
    Acosh,
    Asin,
    Asinh,
    Atan,
    Atanh,
    Ceil,
    Cos,
    Cosh,
    Erf,
    Exp,
    Expm1,
    Floor,
    IsFinite,
    IsInf,
    IsNan,
    Log,
    Log10,
    Log1p,
    Log2,
    Negative,
    /// Logical on booleans, bitwise on integers.
    Not,
    Reciprocal,
    Round,
    Sigmoid,
    Sign,
    SignBit,
    Sin,
    Sinh,
    Sqrt,
    Tan,
    Tanh,
    Trunc,
}

impl Unary {
    pub(crate) fn is_predicate(self) -> bool {
        matches!(self, Self::IsFinite | Self::IsInf | Self::IsNan | Self::SignBit)
    }
}

/// `And`, `Or` and `Xor` are logical on booleans and bitwise on integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Binary {
    Add,
    And,
    Atan2,
    CopySign,
    Divide,
    Equal,
    FloorDivide,
    Greater,
    GreaterEqual,
    Hypot,
    Less,
    LessEqual,
    LogAddExp,
    Maximum,
    Minimum,
    Multiply,
    NextAfter,
    NotEqual,
    Or,
    Pow,
    Remainder,
    ShiftLeft,
    ShiftRight,
    Subtract,
    Xor,
}

impl Binary {
    pub(crate) fn is_comparison(self) -> bool {
        use Binary::*;
        matches!(self, Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Extreme {
    Max,
    Min,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Reduction {
    Sum,
    Prod,
    Mean,
    Extreme(Extreme),
    Any,
    All,
}
