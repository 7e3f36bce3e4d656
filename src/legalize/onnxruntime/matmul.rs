//! Matrix products whose operands may be empty.

use crate::program::Wire;
use crate::shape::{Dims, Size};

pub(super) fn product_of_any_sizes(y: Wire<'_>) -> Option<Wire<'_>> {
    let [mut a, mut b] = y.made_by("MatMul")?;
    if !a.dims().may_be_empty() && !b.dims().may_be_empty() {
        return None;
    }
    // Up to 1.26, a vector beside an empty operand fails or leaves the result unwritten.
    let (is_row, is_column) = (a.dims().len() == 1, b.dims().len() == 1);
    let rank = y.dims().len() + usize::from(is_row) + usize::from(is_column);
    let mut added = Vec::new();
    if is_row {
        a = a.unsqueeze(&[0]);
        added.push(rank - 2);
    }
    if is_column {
        b = b.unsqueeze(&[1]);
        added.push(rank - 1);
    }
    // A plain matrix on the right multiplies all rows at once, and is never broadcast.
    let lacks_terms = !has_terms(a, b);
    let (left, right) = (
        stretched(a, b, lacks_terms),
        (b.dims().len() > 2).then(|| stretched(b, a, false)).flatten(),
    );
    (!added.is_empty() || left.is_some() || right.is_some()).then(|| {
        let operands = [left.unwrap_or(a), right.unwrap_or(b)];
        y.again(operands).shaped(Some(y.dims().with_unit_axes(&added))).emit().squeeze(&added)
    })
}

/// Whether the inner size cannot be 0.
pub(super) fn has_terms(a: Wire<'_>, b: Wire<'_>) -> bool {
    let is_filled = |x: Wire<'_>, from_end: usize| {
        x.try_dims().is_some_and(|dims| !dims[dims.len().saturating_sub(from_end)].may_be_zero())
    };
    is_filled(a, 1) || is_filled(b, 2)
}

pub(super) fn batch(dims: &Dims) -> &[Size] {
    &dims[..dims.len().saturating_sub(2)]
}

/// `x` with the batch axes of `other`, if need be. 1.22 cannot broadcast one of size 1 to size 0,
/// and where the product `lacks_terms`, it does not broadcast the left operand at all.
fn stretched<'b>(x: Wire<'b>, other: Wire<'b>, lacks_terms: bool) -> Option<Wire<'b>> {
    let (own, others) = (x.dims(), other.dims());
    let own_batch = batch(&own).iter().rev().chain(std::iter::repeat(&Size::ONE));
    let is_at_risk = |(other, own): (&Size, &Size)| {
        (lacks_terms || other.may_be_zero())
            && !own.covers(other)
            && own.known().is_none_or(|size| size == 1)
    };
    let lacks_axes = lacks_terms && own.len() < others.len();
    (lacks_axes || batch(&others).iter().rev().zip(own_batch).any(is_at_risk)).then_some(())?;
    let count = batch(&others).len();
    let wanted = others.spliced(count..others.len(), [Size::ONE, Size::ONE]);
    let sizes = x
        .builder
        .shared_vector(&wanted)
        .unwrap_or_else(|| Wire::concat(&[other.sizes(0..count), x.builder.numbers([1, 1])], 0));
    Some(x.expand(sizes).described(&own.broadcast(&wanted).ok()?.resolved(|_| Size::fresh())))
}
