//! Matrix products.

use super::wire::Wire;
use crate::element::ElementType::{F64, I32, I64};
use crate::shape::{Dim, Shape};

pub(super) fn matmul<'b>(a: Wire<'b>, b: Wire<'b>, result: &Shape) -> Wire<'b> {
    let element = a.element();
    // Products wrap alike in any type that is at least as wide.
    let carrier = if !element.is_integer() {
        element
    } else if element.width() <= 4 {
        I32
    } else {
        I64
    };
    let (mut a, mut b) = (a.cast(carrier), b.cast(carrier));

    // Up to 1.26, a vector beside an empty operand fails or leaves the result unwritten.
    let may_be_empty = a.dims().may_be_empty() || b.dims().may_be_empty();
    let (is_row, is_column) =
        (may_be_empty && a.dims().len() == 1, may_be_empty && b.dims().len() == 1);
    let rank = result.len() + usize::from(is_row) + usize::from(is_column);
    let mut added = Vec::new();
    if is_row {
        a = a.unsqueeze(&[0]).described(&[Dim::Known(1), a.dims()[0].clone()].into());
        added.push(rank - 2);
    }
    if is_column {
        b = b.unsqueeze(&[1]).described(&[b.dims()[0].clone(), Dim::Known(1)].into());
        added.push(rank - 1);
    }
    // A plain matrix on the right multiplies all rows at once, and is never broadcast.
    let (a, b) = (stretched(a, b), if b.dims().len() > 2 { stretched(b, a) } else { b });
    let [a, b] = [a, b].map(|x| unfusable(x, has_terms(a, b)));
    a.node("MatMul").with([b]).emit().squeeze(&added).cast(element)
}

/// Whether the inner size cannot be 0, at which a fused product on 1.22 leaves items unwritten.
pub(super) fn has_terms(a: Wire<'_>, b: Wire<'_>) -> bool {
    let is_filled = |x: Wire<'_>, from_end: usize| {
        x.shape().is_some_and(|shape| !shape[shape.len().saturating_sub(from_end)].may_be_zero())
    };
    is_filled(a, 1) || is_filled(b, 2)
}

/// 1.22 cannot broadcast a batch axis of size 1 to size 0, so that is done beforehand.
fn stretched<'b>(x: Wire<'b>, other: Wire<'b>) -> Wire<'b> {
    let (own, others) = (x.dims(), other.dims());
    let batch = |dims: &Shape| dims.len().saturating_sub(2);
    let own_batch = own[..batch(&own)].iter().rev().chain(std::iter::repeat(&Dim::Known(1)));
    let is_at_risk = |(other, own): (&Dim, &Dim)| {
        other.may_be_zero() && !own.is_surely(other) && own.known().is_none_or(|size| size == 1)
    };
    if !others[..batch(&others)].iter().rev().zip(own_batch).any(is_at_risk) {
        return x;
    }
    let wanted: Shape =
        others[..batch(&others)].iter().cloned().chain([Dim::Known(1), Dim::Known(1)]).collect();
    let unknown = std::iter::repeat_n(Dim::Anonymous, batch(&own).max(batch(&others)));
    x.emptied_like(&wanted)
        .expand(Wire::concat(&[other.sizes(0..batch(&others)), x.builder.numbers([1, 1])], 0))
        .described(&unknown.chain(own[batch(&own)..].iter().cloned()).collect())
}

/// Keeps the optimizer from moving a factor past the product, which changes what overflows, and
/// from fusing a float64 Transpose, for which 1.22 has no kernel.
fn unfusable(x: Wire<'_>, has_terms: bool) -> Wire<'_> {
    let is_scaled = ["Mul", "Div"]
        .into_iter()
        .filter_map(|operator| x.made_by::<2>(operator))
        .flatten()
        .any(Wire::may_be_lone_constant);
    let is_transposed = x.made_by("Cast").map_or(x, |[source]| source).comes_from("Transpose");
    let fuses_wrongly = x.element() == F64 || (x.element().is_float() && !has_terms);
    if (is_scaled && (fuses_wrongly || !x.builder.is_fast())) || (is_transposed && fuses_wrongly) {
        x.barrier()
    } else {
        x
    }
}
