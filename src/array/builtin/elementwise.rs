//! The elementwise functions on primitive dtypes. Beyond the standard's dtypes they follow NumPy.

use crate::array::promotion::common_element;
use crate::array::{Array, Elementwise as F, Operand};
use crate::element::ElementType::{self, Bool, F16, F64, U64};
use crate::error::{Result, ensure, error};
use crate::graph::{Binary, Op, Unary};

/// The types that a function accepts.
#[derive(Clone, Copy)]
enum Domain {
    Any,
    Booleans,
    Bits,
    Integers,
    Numbers,
    /// An integer becomes the narrowest float that holds it.
    Floats,
    /// An integer becomes float64.
    Quotients,
}

use Domain::*;

impl Domain {
    /// The type in which the function computes on an `element`.
    fn admit(self, element: ElementType) -> Result<ElementType> {
        let (is_admitted, wanted) = match self {
            Any => (true, ""),
            Booleans => (element == Bool, "booleans"),
            Bits => (element == Bool || element.is_integer(), "integers or booleans"),
            Integers => (element.is_integer(), "integers"),
            Numbers | Floats | Quotients => (element.is_number(), "numbers"),
        };
        ensure!(is_admitted, DType, "it takes {wanted}, not {element}; convert with astype");
        Ok(match self {
            Floats if element.is_float() => element,
            Floats => common_element(element, F16).unwrap_or(F64),
            Quotients if element.is_integer() => F64,
            _ => element,
        })
    }
}

pub(super) fn unary(function: F, x: &Array) -> Result<Array> {
    let element = x.primitive()?.element();
    let number = || Numbers.admit(element).map(|_| x.clone());
    let (domain, op) = match function {
        F::Conj | F::Positive | F::Real => return number(),
        F::Ceil | F::Floor | F::Round | F::Trunc if !element.is_float() => return number(),
        F::Imag => return number()?.filled(&0.into(), &x.dtype),
        F::Square => return number()?.combine(Binary::Multiply, x),
        F::IsFinite | F::IsInf | F::IsNan if element == Bool || element.is_integer() => {
            return x.filled(&(function == F::IsFinite).into(), &crate::array::DType::BOOL);
        }
        _ => of_one(function).expect("it takes one operand"),
    };
    Array::record(Op::Unary(op), &[&x.cast_to(domain.admit(element)?)?])
}

/// What a function of one operand takes, and its primitive if it has one.
fn of_one(function: F) -> Option<(Domain, Unary)> {
    Some(match function {
        F::Abs => (Numbers, Unary::Abs),
        F::Acos => (Floats, Unary::Acos),
        F::Acosh => (Floats, Unary::Acosh),
        F::Asin => (Floats, Unary::Asin),
        F::Asinh => (Floats, Unary::Asinh),
        F::Atan => (Floats, Unary::Atan),
        F::Atanh => (Floats, Unary::Atanh),
        F::BitwiseInvert => (Bits, Unary::Not),
        F::Ceil => (Floats, Unary::Ceil),
        F::Cos => (Floats, Unary::Cos),
        F::Cosh => (Floats, Unary::Cosh),
        F::Exp => (Floats, Unary::Exp),
        F::Expm1 => (Floats, Unary::Expm1),
        F::Floor => (Floats, Unary::Floor),
        F::IsFinite => (Floats, Unary::IsFinite),
        F::IsInf => (Floats, Unary::IsInf),
        F::IsNan => (Floats, Unary::IsNan),
        F::Log => (Floats, Unary::Log),
        F::Log10 => (Floats, Unary::Log10),
        F::Log1p => (Floats, Unary::Log1p),
        F::Log2 => (Floats, Unary::Log2),
        F::LogicalNot => (Booleans, Unary::Not),
        F::Negative => (Numbers, Unary::Negative),
        F::Reciprocal => (Quotients, Unary::Reciprocal),
        F::Round => (Floats, Unary::Round),
        F::Sign => (Numbers, Unary::Sign),
        F::SignBit => (Floats, Unary::SignBit),
        F::Sin => (Floats, Unary::Sin),
        F::Sinh => (Floats, Unary::Sinh),
        F::Sqrt => (Floats, Unary::Sqrt),
        F::Tan => (Floats, Unary::Tan),
        F::Tanh => (Floats, Unary::Tanh),
        F::Trunc => (Floats, Unary::Trunc),
        _ => return None,
    })
}

impl F {
    pub(crate) fn unary_primitive(self) -> Option<Unary> {
        of_one(self).map(|(_, primitive)| primitive)
    }
}

pub(super) fn binary(function: F, x: &Array, y: &Array) -> Result<Array> {
    let (left, right) = (x.primitive()?.element(), y.primitive()?.element());
    let (domain, op) = match function {
        F::Add if (left, right) == (Bool, Bool) => (Booleans, Binary::Or),
        F::Multiply if (left, right) == (Bool, Bool) => (Booleans, Binary::And),
        F::Add => (Any, Binary::Add),
        F::Atan2 => (Floats, Binary::Atan2),
        F::BitwiseAnd => (Bits, Binary::And),
        F::BitwiseLeftShift => (Integers, Binary::ShiftLeft),
        F::BitwiseOr => (Bits, Binary::Or),
        F::BitwiseRightShift => (Integers, Binary::ShiftRight),
        F::BitwiseXor => (Bits, Binary::Xor),
        F::CopySign => (Floats, Binary::CopySign),
        F::Divide => (Quotients, Binary::Divide),
        F::Equal => (Any, Binary::Equal),
        F::FloorDivide => (Numbers, Binary::FloorDivide),
        F::Greater => (Any, Binary::Greater),
        F::GreaterEqual => (Any, Binary::GreaterEqual),
        F::Hypot => (Floats, Binary::Hypot),
        F::Less => (Any, Binary::Less),
        F::LessEqual => (Any, Binary::LessEqual),
        F::LogAddExp => (Floats, Binary::LogAddExp),
        F::LogicalAnd => (Booleans, Binary::And),
        F::LogicalOr => (Booleans, Binary::Or),
        F::LogicalXor => (Booleans, Binary::Xor),
        F::Maximum => (Any, Binary::Maximum),
        F::Minimum => (Any, Binary::Minimum),
        F::Multiply => (Numbers, Binary::Multiply),
        F::NextAfter => (Floats, Binary::NextAfter),
        F::NotEqual => (Any, Binary::NotEqual),
        F::Pow => (Numbers, Binary::Pow),
        F::Remainder => (Numbers, Binary::Remainder),
        F::Subtract => (Numbers, Binary::Subtract),
        _ => unreachable!("{function:?} takes one operand"),
    };
    let common = common_element(left, right).ok_or_else(|| {
        error!(DType, "{left} and {right} have no common dtype; convert one with astype")
    })?;
    if op.is_comparison() && common.is_float() && left.is_integer() && right.is_integer() {
        return compare_across_signs(op, x, y);
    }
    let element = domain.admit(common)?;
    if op == Binary::Pow && element.is_integer() {
        let is_natural = y
            .primitive()?
            .tensor()
            .is_none_or(|exponents| exponents.all(&|exponent| exponent >= 0.0));
        ensure!(
            is_natural,
            Value,
            "an integer has no negative powers; convert it to a float first"
        );
    }
    if [left, right] == [element; 2] {
        return Array::record(Op::Binary(op), &[x, y]);
    }
    Array::record(Op::Binary(op), &[&x.cast_to(element)?, &y.cast_to(element)?])
}

/// Compares uint64 with a signed type, whose common type, float64, would round them.
fn compare_across_signs(op: Binary, x: &Array, y: &Array) -> Result<Array> {
    let is_left_signed = x.primitive()?.element().is_signed();
    let (signed, [low, high]) = if is_left_signed { (x, [0, 1]) } else { (y, [1, 0]) };
    let if_negative = Operand::from(low).alone()?.combine(op, high)?;
    let otherwise = x.cast_to(U64)?.combine(op, y)?;
    Array::record(Op::Select, &[&signed.combine(Binary::Less, 0)?, &if_negative, &otherwise])
}

impl Array {
    /// Applies a binary primitive, with `other` converted to this array's primitive dtype.
    pub(crate) fn combine(&self, op: Binary, other: impl Into<Operand>) -> Result<Self> {
        Self::record(Op::Binary(op), &[self, &other.into().to_dtype(&self.dtype)?])
    }
}
