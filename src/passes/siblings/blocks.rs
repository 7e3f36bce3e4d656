//! Joins merged lanes so that each has the place that it had.

use crate::graph::{Function, Id, Op};
use crate::tensor::Tensor;

/// Parts that are wider than this on average are not worth an index for each position.
const WIDEST_INDEXED: usize = 16;

/// Lanes of one form, as one tensor whose axis of lanes comes just before the joined axis.
pub(super) struct Block {
    pub(super) lanes: Id,
    /// Where each lane stands among the parts of the join.
    pub(super) places: Vec<usize>,
}

/// `widths` has the size along `axis` of the part at each place.
pub(super) fn joined(
    f: &mut Function,
    blocks: &[Block],
    widths: &[usize],
    axis: usize,
) -> Option<Id> {
    if take_turns(blocks, widths.len()) {
        let lanes: Vec<_> = blocks.iter().map(|block| block.lanes).collect();
        let rounds = f.apply(Op::Concat { axis: axis + 1 }, &lanes)?;
        return side_by_side(f, rounds, axis);
    }
    let parts = blocks.iter().map(|block| side_by_side(f, block.lanes, axis));
    let parts = parts.collect::<Option<Vec<_>>>()?;
    let joined = f.apply(Op::Concat { axis }, &parts)?;
    let places: Vec<_> = blocks.iter().flat_map(|block| &block.places).copied().collect();
    if places.is_sorted() {
        return Some(joined);
    }
    if widths.iter().sum::<usize>() > WIDEST_INDEXED * widths.len() {
        return None;
    }
    let positions = f.constant(Tensor::vector(positions_in_order(&places, widths)));
    f.apply(Op::Take { axis }, &[joined, positions])
}

/// Whether `count` places are several rounds, each with one lane of every block.
fn take_turns(blocks: &[Block], count: usize) -> bool {
    let has_turn = |(turn, block): (usize, &Block)| {
        block.places.iter().copied().eq((turn..count).step_by(blocks.len()))
    };
    let has_rounds = blocks.len() < count && count.is_multiple_of(blocks.len());
    has_rounds && blocks.iter().enumerate().all(has_turn)
}

/// Makes one axis of that of the lanes and the joined one.
fn side_by_side(f: &mut Function, lanes: Id, axis: usize) -> Option<Id> {
    let width = f.dims(lanes)[axis].known()? * f.dims(lanes)[axis + 1].known()?;
    f.with_axes(lanes, axis..axis + 2, &[width])
}

/// The positions to take from parts that stand in the order of `places`, to sort them by place.
fn positions_in_order(places: &[usize], widths: &[usize]) -> Vec<i64> {
    let (mut runs, mut offset) = (vec![0..0; widths.len()], 0);
    for &place in places {
        runs[place] = offset..offset + widths[place] as i64;
        offset = runs[place].end;
    }
    runs.into_iter().flatten().collect()
}
