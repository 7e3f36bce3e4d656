//! The kernel table: the element types on which every supported ONNX Runtime runs an operator.
//!
//! It describes the CPU provider from 1.22 to 1.32. Float16 is left out of all arithmetic, because
//! the runtime computes it in float32 and then skips the rounding between steps.

use crate::element::ElementType::{self, *};

/// Whether an operator has a correct kernel. One that is not listed has all that lowering asks for.
pub(super) fn has(operator: &str, element: ElementType) -> bool {
    let elements: &[ElementType] = match operator {
        "Tan" | "Asin" | "Acos" | "Atan" | "Sinh" | "Cosh" | "Asinh" | "Acosh" | "Atanh"
        | "Cos" => &[F32],
        "Neg" => &[I8, I16, I32, I64, F32, F64],
        // 1.22 compares the halves of an int64 wrongly in these.
        "Min" | "Max" | "Clip" => &[I32, U32, U64, F32, F64],
        "ReduceMin" | "ReduceMax" => &[I8, U8, I32, F32, F64],
        "Sign" => return element != I64,
        "Pad" => return !matches!(element, I16 | U16),
        "ArgMin" | "ArgMax" => &[I8, U8, I32, I64, F32, F64],
        "Where" => &[U8, I32, I64, F32, F64, Utf8],
        "TopK" | "CumSum" | "CumProd" | "MatMul" => &[I32, I64, F32, F64],
        "Less" | "LessOrEqual" | "Greater" | "GreaterOrEqual" => return element != Bool,
        _ => return true,
    };
    elements.contains(&element)
}

/// The narrowest type with a kernel that holds every value of `element`.
///
/// Where none does, it is int64, through which uint64 passes with its bits unchanged. That is exact
/// for moving items and for wrapping arithmetic; operators that order items flip the top bit first.
pub(super) fn carrier(operator: &str, element: ElementType) -> ElementType {
    if has(operator, element) {
        return element;
    }
    ElementType::ALL
        .into_iter()
        .find(|&wider| wider.holds(element) && has(operator, wider))
        .unwrap_or(I64)
}

/// The first opset that defines an operator on an element type, or 0 for any before 18.
pub(super) fn first_opset(operator: &str, element: ElementType) -> u32 {
    match (operator, element) {
        ("Equal", Utf8) => 19,
        ("StringConcat", _) => 20,
        ("BitCast" | "CumProd", _) => 26,
        _ => 0,
    }
}

impl super::Target {
    pub(super) fn defines(self, operator: &str, element: ElementType) -> bool {
        first_opset(operator, element) <= self.opset
    }
}
