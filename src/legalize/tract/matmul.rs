//! Matrix products, which tract has for floats with items and with equal batch axes.

use super::reductions::sum;
use crate::program::{Over, Wire};
use crate::shape::Size;

pub(super) fn substitute(y: Wire<'_>) -> Option<Wire<'_>> {
    let [a, b] = y.made_by("MatMul")?;
    let (a_dims, b_dims) = (a.try_dims()?, b.try_dims()?);
    let is_empty = a_dims.is_surely_empty() || b_dims.is_surely_empty();
    if is_empty || !a.element().is_float() || a_dims.len() + b_dims.len() == 2 {
        return Some(sum_of_products(a, b));
    }
    let mut operands = with_equal_batches(y, [a, b]).unwrap_or([a, b]);
    let inner = operands.iter().zip([1, 2]).map(|(x, back)| x.dims().len().saturating_sub(back));
    let inner: Vec<_> = inner.collect();
    if operands.iter().zip(&inner).all(|(x, &axis)| x.dims()[axis].may_be_zero()) {
        operands = [0, 1].map(|side| operands[side].with_spare(&[inner[side]]));
    }
    Some(y.again(operands).emit())
}

fn sum_of_products<'b>(a: Wire<'b>, b: Wire<'b>) -> Wire<'b> {
    let (terms, from_end) = match (a.dims().len(), b.dims().len()) {
        (_, 1) => (a * b, 1),
        (1, _) => (a.unsqueeze(&[1]) * b, 2),
        (left, right) => (a.unsqueeze(&[left]) * b.unsqueeze(&[right - 2]), 2),
    };
    sum(terms, Over { axes: &[terms.dims().len() - from_end], keepdims: false })
}

/// It broadcasts a batch axis only if that is known to have size 1.
fn with_equal_batches<'b>(y: Wire<'b>, [a, b]: [Wire<'b>; 2]) -> Option<[Wire<'b>; 2]> {
    let (a_dims, b_dims) = (a.dims(), b.dims());
    let mut pairs = a_dims.iter().rev().zip(b_dims.iter().rev()).skip(2);
    pairs.any(|(own, other)| own != other && !own.is(1) && !other.is(1)).then_some(())?;
    let result = y.try_dims()?;
    let batch = &result[..result.len() - 2];
    let stretched = |x: Wire<'b>, other: Wire<'b>| {
        let (own, count) = (x.dims(), other.dims().len() - 2);
        let sizes = Wire::concat(&[other.read_sizes(0..count), x.builder.numbers([1, 1])], 0);
        let dims: Vec<&Size> = batch.iter().chain(&own[own.len() - 2..]).collect();
        x.expand(sizes).described(&dims.into_iter().collect())
    };
    Some([stretched(a, b), stretched(b, a)])
}
