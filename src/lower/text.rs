//! Text, which ONNX orders only in Unique, and converts in no fixed format.

use crate::element::ElementType::{self, Bool, F64, I64, Utf8};
use crate::program::Wire;
use crate::tensor::Tensor;

fn text<'b>(beside: Wire<'b>, text: &str) -> Wire<'b> {
    beside.builder.literal(Tensor::scalar(text.to_owned()))
}

fn flat(x: Wire<'_>) -> Wire<'_> {
    if x.dims().len() == 1 { x } else { x.reshape(x.builder.numbers([-1])) }
}

/// A vector of numbers in the shape of `original`.
fn shaped_like<'b>(numbers: Wire<'b>, original: Wire<'b>) -> Wire<'b> {
    let dims = original.dims();
    let is_flat = dims.len() == 1;
    if is_flat { numbers } else { numbers.reshape(original.sizes(0..dims.len())) }.described(&dims)
}

/// The position of each item of a vector among the distinct ones, in the order of code points.
fn flat_ranks(x: Wire<'_>) -> Wire<'_> {
    x.node("Unique").outputs([(Utf8, None), (I64, None), (I64, None)]).emit_all()[2]
}

/// Numbers that are ordered as the items are.
pub(super) fn ranks(x: Wire<'_>) -> Wire<'_> {
    shaped_like(flat_ranks(flat(x)), x)
}

/// Numbers that are ordered as the items of both wires are.
pub(super) fn joint_ranks<'b>(x: Wire<'b>, y: Wire<'b>) -> [Wire<'b>; 2] {
    // With the one of known size first, the two part at a constant position.
    if x.dims().count().is_none() && y.dims().count().is_some() {
        let [other, own] = joint_ranks(y, x);
        return [own, other];
    }
    let first = flat(x).described(&[x.dims().total()].into());
    let ranks = flat_ranks(Wire::concat(&[first, flat(y)], 0));
    let bound = |position: i64| x.builder.literal(Tensor::vector(vec![position]));
    let (start, middle, end) = (bound(0), first.sizes(0..1), bound(i64::MAX));
    [(x, [start, middle]), (y, [middle, end])]
        .map(|(original, bounds)| shaped_like(ranks.node("Slice").with(bounds).emit(), original))
}

pub(super) fn parse(x: Wire<'_>, to: ElementType) -> Wire<'_> {
    match to {
        Bool => !x.equal(text(x, "")),
        _ if to.is_half() => x.cast(F64).cast(to),
        _ => x.cast(to),
    }
}

/// Writes booleans, whole floats and those that are not finite as NumPy does.
pub(super) fn write(x: Wire<'_>) -> Wire<'_> {
    if x.element() == Bool {
        return x.select(text(x, "True"), text(x, "False"));
    }
    if !x.element().is_float() {
        return x.cast(Utf8);
    }
    let x = x.cast(F64);
    let (magnitude, sign) = (x.abs(), x.sign_bit().select(text(x, "-"), text(x, "")));
    // From 1e16 on, NumPy writes an exponent.
    let is_whole = x.map("Floor").equal(x) & magnitude.less(1e16);
    let finite =
        is_whole.select(sign + magnitude.cast(I64).cast(Utf8) + text(x, ".0"), x.cast(Utf8));
    if x.builder.is_fast() {
        return finite;
    }
    x.test("IsNaN").select(text(x, "nan"), x.test("IsInf").select(sign + text(x, "inf"), finite))
}
