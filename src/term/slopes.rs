//! The derivatives of the functions of one number, which hold for real and for complex ones.

use std::f64::consts::{FRAC_2_SQRT_PI, LN_2, LN_10};

use super::Term;
use crate::functions::{cos, cosh, exp, sin, sinh, sqrt};
use crate::graph::Unary;

impl Term {
    /// This tangent of `x` as that of `y`, which is `function` of it. It is `None` for a function
    /// that is flat between its steps.
    pub(crate) fn through(&self, function: Unary, x: &Self, y: &Self) -> Option<Self> {
        let t = self;
        Some(match function {
            Unary::Abs => x.less(0.0).select(-t, t),
            Unary::Acos => -t / ((1.0 - x) * (x + 1.0)).whole(sqrt),
            Unary::Acosh => t / ((x - 1.0).whole(sqrt) * (x + 1.0).whole(sqrt)),
            Unary::Asin => t / ((1.0 - x) * (x + 1.0)).whole(sqrt),
            Unary::Asinh => t / (x * x + 1.0).whole(sqrt),
            Unary::Atan => t / (x * x + 1.0),
            Unary::Atanh => t / ((1.0 - x) * (x + 1.0)),
            Unary::Cos => -t * x.whole(sin),
            Unary::Cosh => t * x.whole(sinh),
            Unary::Erf => t * ((-(x * x)).whole(exp) * FRAC_2_SQRT_PI),
            Unary::Exp => t * y,
            Unary::Expm1 => t * x.whole(exp),
            Unary::Log => t / x,
            Unary::Log10 => t / (x * LN_10),
            Unary::Log1p => t / (x + 1.0),
            Unary::Log2 => t / (x * LN_2),
            Unary::Negative => -t,
            Unary::Reciprocal => -t * (y * y),
            Unary::Sigmoid => t * (y * (1.0 - y)),
            Unary::Sin => t * x.whole(cos),
            Unary::Sinh => t * x.whole(cosh),
            Unary::Sqrt => t / (y * 2.0),
            Unary::Tan => t * (y * y + 1.0),
            Unary::Tanh => t * (1.0 - y * y),
            Unary::Ceil | Unary::Floor | Unary::Round | Unary::Trunc | Unary::Sign => return None,
            Unary::IsFinite | Unary::IsInf | Unary::IsNan | Unary::SignBit | Unary::Not => {
                return None;
            }
        })
    }
}
