//! Computes lanes of one form as one tensor.

use rustc_hash::FxHashMap;

use super::forms::is_step;
use super::pieces;
use crate::graph::{Binary, Function, Id, Op};
use crate::shape::Extents;

/// How far back steps are merged, which also bounds the recursion.
const MOST_STEPS: usize = 48;

/// How often lanes may have been merged before, on average. Lanes that use each other's steps come
/// together in ever new orders, of which there may be exponentially many.
const MOST_VISITS: usize = 8;

/// How often each node has been merged as a lane, for any join.
#[derive(Default)]
pub(super) struct Visits(FxHashMap<Id, usize>);

impl Visits {
    /// Counts a visit of each lane, and tells whether it may go ahead.
    fn admit(&mut self, lanes: &[Id]) -> bool {
        let earlier: usize = lanes.iter().filter_map(|lane| self.0.get(lane)).sum();
        lanes.iter().for_each(|&lane| *self.0.entry(lane).or_default() += 1);
        earlier < MOST_VISITS * lanes.len()
    }
}

/// Merges the lanes of one join.
pub(super) struct Batcher<'a> {
    visits: &'a mut Visits,
    done: FxHashMap<(Vec<Id>, usize), Option<Id>>,
    depth: usize,
}

impl<'a> Batcher<'a> {
    pub(super) fn new(visits: &'a mut Visits) -> Self {
        Self { visits, done: FxHashMap::default(), depth: 0 }
    }

    /// Some lanes along a new `axis`, unless merging them would only stack them.
    pub(super) fn block(&mut self, f: &mut Function, lanes: &[Id], axis: usize) -> Option<Id> {
        let block = if are_one(lanes) { None } else { self.merged(f, lanes, axis) };
        block.filter(|&block| f.dims(block)[axis].is(lanes.len()))
    }

    /// The lanes along a new `axis`, which has size 1 if they are all the same.
    fn batched(&mut self, f: &mut Function, lanes: &[Id], axis: usize) -> Option<Id> {
        if are_one(lanes) {
            return stacked(f, &lanes[..1], axis);
        }
        let key = (lanes.to_vec(), axis);
        if let Some(&done) = self.done.get(&key) {
            return done;
        }
        let batched = self.merged(f, lanes, axis).or_else(|| stacked(f, lanes, axis));
        self.done.insert(key, batched);
        batched
    }

    fn merged(&mut self, f: &mut Function, lanes: &[Id], axis: usize) -> Option<Id> {
        let first = lanes[0];
        if !is_step(f, first) {
            return pieces::selected(f, lanes, axis);
        }
        // Forms are hashes, so they only suggest this.
        let is_alike = |&lane: &Id| f[lane].op == f[first].op && f.dims(lane) == f.dims(first);
        if self.depth == MOST_STEPS || !lanes.iter().all(is_alike) || !self.visits.admit(lanes) {
            return None;
        }
        self.depth += 1;
        let step = match f[first].op {
            Op::MatMul => self.matrix_product(f, lanes, axis),
            ref op if op.is_elementwise() => self.broadcasting(f, lanes, axis),
            _ => self.along_axes(f, lanes, axis),
        };
        self.depth -= 1;
        step
    }

    /// The lanes of a product are one more axis of its batch.
    fn matrix_product(&mut self, f: &mut Function, lanes: &[Id], axis: usize) -> Option<Id> {
        let batch_axis = axis.min(f.rank(lanes[0]) - 2);
        let product = self.broadcasting(f, lanes, batch_axis)?;
        f.with_axis_moved(product, batch_axis, axis)
    }

    /// A step whose operands broadcast against each other, so that their last axes align.
    fn broadcasting(&mut self, f: &mut Function, lanes: &[Id], axis: usize) -> Option<Id> {
        let first = lanes[0];
        let mut inputs = f[first].inputs.clone();
        for (position, input) in inputs.iter_mut().enumerate() {
            let own = operands(f, lanes, position);
            let missing = f.rank(first) - f.rank(*input);
            let broadcasts_to_lanes = axis <= missing || f.rank(*input) == 0;
            if !(are_one(&own) && broadcasts_to_lanes) {
                let batched = self.batched(f, &own, axis.saturating_sub(missing))?;
                let units = (1..=missing.saturating_sub(axis)).collect();
                *input = f.build(Op::Unsqueeze(units), &[batched])?;
            }
        }
        f.adopt_site(first);
        // The bounds of Clip are scalars.
        if f[first].op == Op::Clip && inputs[1..].iter().any(|&bound| f.rank(bound) > 0) {
            let raised = f.apply(Op::Binary(Binary::Maximum), &inputs[..2])?;
            return f.apply(Op::Binary(Binary::Minimum), &[raised, inputs[2]]);
        }
        f.apply(f[first].op.clone(), &inputs)
    }

    /// A step that names axes of its one operand.
    fn along_axes(&mut self, f: &mut Function, lanes: &[Id], axis: usize) -> Option<Id> {
        let (op, operand_axis) = around_lanes(f[lanes[0]].op.clone(), axis)?;
        let operand = self.batched(f, &operands(f, lanes, 0), operand_axis)?;
        f.adopt_site(lanes[0]);
        f.build(op, &[operand])
    }
}

/// A primitive whose result has the lanes along `axis`, and the axis of its operand that has them.
fn around_lanes(op: Op, axis: usize) -> Option<(Op, usize)> {
    let past = |own: usize, lanes: usize| own + usize::from(own >= lanes);
    let all_past =
        |axes: &[usize], lanes| -> Extents { axes.iter().map(|&own| past(own, lanes)).collect() };
    let before_removing =
        |gone: &[usize]| gone.iter().fold(axis, |at, &own| at + usize::from(own < at));
    Some(match op {
        Op::Reduce { kind, axes, keepdims } => {
            let at = if keepdims { axis } else { before_removing(&axes) };
            (Op::Reduce { kind, axes: all_past(&axes, at), keepdims }, at)
        }
        Op::Squeeze(axes) => {
            let at = before_removing(&axes);
            (Op::Squeeze(all_past(&axes, at)), at)
        }
        Op::Unsqueeze(axes) => {
            let at = axis - axes.iter().filter(|&&own| own < axis).count();
            (Op::Unsqueeze(all_past(&axes, axis)), at)
        }
        Op::Softmax { axis: own, log } => (Op::Softmax { axis: past(own, axis), log }, axis),
        Op::CumulativeSum { axis: own } => (Op::CumulativeSum { axis: past(own, axis) }, axis),
        Op::Transpose(order) => {
            let mut order = all_past(&order, axis);
            order.insert(axis, axis);
            (Op::Transpose(order), axis)
        }
        _ => return None,
    })
}

fn are_one(lanes: &[Id]) -> bool {
    lanes.iter().all(|&lane| lane == lanes[0])
}

fn operands(f: &Function, lanes: &[Id], position: usize) -> Vec<Id> {
    lanes.iter().map(|&lane| f[lane].inputs[position]).collect()
}

fn stacked(f: &mut Function, lanes: &[Id], axis: usize) -> Option<Id> {
    // Weights that are needed elsewhere too would be stored twice.
    if lanes.iter().any(|&lane| f[lane].ty.tensor().is_some() && !f.is_spare_constant(lane)) {
        return None;
    }
    let part = |&lane| f.apply(Op::Unsqueeze([axis][..].into()), &[lane]);
    let parts = lanes.iter().map(part).collect::<Option<Vec<_>>>()?;
    f.apply(Op::Concat { axis }, &parts)
}
