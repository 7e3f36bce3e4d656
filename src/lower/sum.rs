//! Sums of floats. ONNX leaves the order of a sum's terms open, so a long one may drift.

use super::indexing::reshape;
use crate::element::ElementType::{F32, F64};
use crate::program::{Over, Wire};
use crate::shape::{Dims, Size};

/// The most floats that are added one after the other, as NumPy does before it goes pairwise.
pub(super) const SHORT_SUM: usize = 128;

/// The most items in a block across rows: as many as NumPy puts in one accumulator.
const BLOCK: usize = 16;

/// The same within a row, which runtimes deal out to several accumulators.
const ROW_BLOCK: usize = 64;

/// The most zeros that are added to fill the blocks of an axis that may turn out short.
const MOST_PADDING: usize = 1 << 16;

/// A sum whose error does not grow with its length. It may be wider than `x`.
pub(crate) fn float_sum<'b>(x: Wire<'b>, over: Over<'_>) -> Wire<'b> {
    let rank = x.dims().len();
    if x.builder.is_fast() || is_short(x, over) {
        return plain_sum(x, over);
    }
    if x.element() == F32 {
        return plain_sum(x.cast(F64), over);
    }
    if rank > 1 && over.axes.len() == rank {
        let length = x.dims().count().map_or_else(Size::fresh, Size::of);
        let line = x.reshape(x.builder.numbers([-1])).described(&[length].into());
        let sum = float_sum(line, Over { axes: &[0], keepdims: false });
        return if over.keepdims { sum.unsqueeze(over.axes) } else { sum };
    }
    // Blocks take the one pass over all items, and leave few for the seven of a split sum.
    let axes = over.axes.iter().copied().filter(|&axis| suits_blocks(&x.dims(), axis));
    let longest = axes.max_by_key(|&axis| x.dims()[axis].known().unwrap_or(usize::MAX));
    let terms = longest.map_or(x, |axis| block_sums(x, axis));
    if is_short(terms, over) { plain_sum(terms, over) } else { split_sum(terms, over) }
}

fn is_short(x: Wire<'_>, over: Over<'_>) -> bool {
    over.known_count(&x.dims()).is_some_and(|count| count <= SHORT_SUM)
}

/// A sum that starts from its first item would make a negative zero of negative zeros.
fn plain_sum<'b>(x: Wire<'b>, over: Over<'_>) -> Wire<'b> {
    over.apply("ReduceSum", x) + 0.0
}

/// Adding and removing a number above every partial sum rounds the items to a grid on which they
/// add up exactly. The other sum takes what that leaves, and what is too large to round.
fn split_sum<'b>(x: Wire<'b>, over: Over<'_>) -> Wire<'b> {
    let bounded = x.clamp(-1e290, 1e290);
    let ceiling = Over { keepdims: true, ..over }.apply("ReduceL1", bounded) * 4.0;
    let high = (bounded + ceiling) - ceiling;
    over.apply("ReduceSum", high) + over.apply("ReduceSum", x - high)
}

fn longest_block(dims: &Dims, axis: usize) -> usize {
    if axis + 1 == dims.len() { ROW_BLOCK } else { BLOCK }
}

/// A symbolic axis needs known ones beside it: those bound its padding, and let Reshape infer it.
fn suits_blocks(dims: &Dims, axis: usize) -> bool {
    let most_lines = MOST_PADDING / longest_block(dims, axis);
    match dims[axis].known() {
        Some(length) => length >= BLOCK,
        None => dims.with(axis, 1).count().is_some_and(|lines| (1..=most_lines).contains(&lines)),
    }
}

/// `x` with the sums of blocks in place of the items along an axis.
fn block_sums(x: Wire<'_>, axis: usize) -> Wire<'_> {
    let (dims, length) = (x.dims(), x.dims()[axis].known());
    let longest = longest_block(&dims, axis);
    // A block that divides the length spares the copy that padding makes.
    let divisor = length.and_then(|length| (longest / 4..=longest).rfind(|own| length % own == 0));
    let block = divisor.unwrap_or(longest);
    let filled = if divisor.is_some() { x } else { padded(x, axis, block) };
    let count = length.map_or_else(Size::fresh, |length| Size::of(length.div_ceil(block)));

    // A block's items are neighbours in a row, and else far apart: both make for long loops.
    let is_in_row = axis + 1 == dims.len();
    let halves = if is_in_row { [count, Size::of(block)] } else { [Size::of(block), count] };
    let grouped = dims.spliced(axis..axis + 1, halves);
    let sizes = match length {
        Some(_) => {
            let own = x.builder.numbers(grouped[axis..axis + 2].iter().filter_map(Size::number));
            let joined = || [x.sizes(0..axis), own, x.sizes(axis + 1..dims.len())];
            x.builder.shared_vector(&grouped).unwrap_or_else(|| Wire::concat(&joined(), 0))
        }
        None => x.builder.numbers(grouped.iter().map(|size| size.number().unwrap_or(-1))),
    };
    let blocks = reshape(filled, sizes, &grouped).described(&grouped);
    Over { axes: &[axis + usize::from(is_in_row)], keepdims: false }.apply("ReduceSum", blocks)
}

/// `x` with zeros along an axis, up to the next multiple of `block` above its size.
fn padded(x: Wire<'_>, axis: usize, block: usize) -> Wire<'_> {
    let (builder, dims, zero) = (x.builder, x.dims(), x.like(0.0));
    let filled = match dims[axis].known() {
        Some(length) => x.pad(builder.numbers([0, (block - length % block) as i64]), zero, &[axis]),
        // A Pad by computed amounts takes a node less, but fewer runtimes can tell its size.
        None => {
            let whole = dims.with(axis, Size::of(block));
            let whole = builder.numbers(whole.iter().filter_map(Size::number));
            let moduli = (0..dims.len()).map(|own| if own == axis { block as i64 } else { 1 });
            let lacking = whole - x.sizes(axis..axis + 1).zip("Mod", builder.numbers(moduli));
            let zeros = zero.expand(lacking).described(&dims.with(axis, Size::fresh()));
            Wire::concat(&[x, zeros], axis)
        }
    };
    filled.described(&dims.with(axis, Size::fresh()))
}
