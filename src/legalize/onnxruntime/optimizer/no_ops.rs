//! The nodes that the optimizer removes as if they changed nothing.

use super::appearance::Appearances;
use crate::element::ElementType::F64;
use crate::program::Wire;

/// Another form of `y` on `operands`, if it would be removed. It compares constants as float32.
pub(super) fn unremovable<'b>(
    seen: &Appearances,
    y: Wire<'b>,
    operands: &[Wire<'b>],
) -> Option<Wire<'b>> {
    let (&[a, b], operator) = (operands, y.operator()) else { return None };
    let (is_float, is_wide) = (y.element().is_float(), y.element() == F64);
    let is_empty = y.try_dims().is_some_and(|dims| dims.is_surely_empty());
    let passes_for = |position: usize, number| seen.passes_for(y.inputs()[position], number);
    Some(match operator {
        "Expand" if is_empty => y.again([emptied(a, y)?, b]).emit(),
        // 1.22 drops arithmetic with an empty constant, or crashes on it.
        "Add" | "Sub" | "Mul" | "Div" if is_empty => a.equal(b).cast(y.element()),
        "Add" if is_float && (passes_for(0, 0.0) || passes_for(1, 0.0)) => a.zip("Sum", b),
        "Sub" if is_float && passes_for(1, 0.0) => a.zip("Sum", -b),
        "Mul" | "Div" if is_wide && passes_for(1, 1.0) => scaled(operator, a, b),
        "Mul" if is_wide && passes_for(0, 1.0) => scaled(operator, b, a),
        _ => return None,
    })
}

/// `x` cut to size 0 on the axes that are empty in `result`, since an Expand to 0 is dropped.
fn emptied<'b>(x: Wire<'b>, result: Wire<'b>) -> Option<Wire<'b>> {
    let (dims, wanted) = (x.try_dims()?, result.dims());
    let aligned = (0..dims.len()).rev().zip(wanted.iter().rev());
    let cuts = aligned.filter(|&(axis, size)| size.is(0) && !dims[axis].is(0));
    Some(x.slice(&cuts.map(|(axis, _)| (axis, 0, 0, 1)).collect::<Vec<_>>()))
}

/// A Mul or Div by a factor that may pass for 1, as one by its negation.
fn scaled<'b>(operator: &'static str, x: Wire<'b>, factor: Wire<'b>) -> Wire<'b> {
    if factor.tensor().is_some() {
        return -x.zip(operator, -factor);
    }
    // Only the optimizer will know the factor, so neither sign of it is safe.
    let opposite_sign = factor.sign_bit().choose(1.0, x.like(-1.0));
    x.zip(operator, -factor.abs()).zip("Mul", opposite_sign)
}
