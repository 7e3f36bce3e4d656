//! The kernel table: the element types on which an operator runs, and runs right.

use crate::element::ElementType::{self, *};
use crate::legalize::widening;

/// Whether an operator has a correct kernel. One that is not listed has all that lowering asks for.
pub(super) fn has(operator: &str, element: ElementType) -> bool {
    let elements: &[ElementType] = match operator {
        "Tan" | "Asin" | "Acos" | "Atan" | "Sinh" | "Cosh" | "Asinh" | "Acosh" | "Atanh"
        | "Erf" => &[F32],
        // In float64, 1.22 has no Cos, and Sin is poor near its zeros.
        "Sin" | "Cos" => &[F32],
        // In float64, a norm takes its epsilon and its statistics as float32, and a Relu before a
        // Clip keeps the model from loading.
        "LayerNormalization" | "Relu" => &[F32],
        // 1.22 compares the halves of an int64 wrongly in these.
        "Min" | "Max" | "Clip" => &[I32, U32, U64, F32, F64],
        "ReduceMin" | "ReduceMax" => &[I8, U8, I32, F32, F64],
        "Sign" => return element != I64,
        // 1.32 computes integers as floats in these.
        "ReduceSum" | "ReduceProd" => &[F32, F64],
        // Float16 would be widened by the runtime itself, which then skips the rounding before.
        "Pad" => return !matches!(element, I16 | U16 | F16 | BF16 | Utf8),
        "Tile" => return !element.is_half(),
        "Expand" | "Size" | "NonZero" => return element != BF16,
        "ArgMin" | "ArgMax" => &[I8, U8, I32, I64, F32, F64],
        "Trilu" => &[Bool, I64, F32, F64],
        "Where" => &[U8, I32, I64, F32, F64, Utf8],
        "TopK" | "CumSum" | "CumProd" | "MatMul" => &[I32, I64, F32, F64],
        _ => return true,
    };
    elements.contains(&element)
}

/// The narrowest type with a kernel that holds every value of `element`.
pub(super) fn carrier(operator: &str, element: ElementType) -> Option<ElementType> {
    widening::carrier(&has, operator, element)
}
