//! Computes lanes of one form as one tensor.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::forms::is_step;
use crate::graph::{AxisSlice, Binary, Function, Id, Op};
use crate::shape::Extents;
use crate::tensor::Tensor;

/// How far back steps are merged, which also bounds the recursion.
const MOST_STEPS: usize = 48;

#[derive(Default)]
pub(super) struct Batcher {
    done: FxHashMap<(Vec<Id>, usize), Option<Id>>,
    depth: usize,
}

impl Batcher {
    /// Some lanes along a new `axis`, unless merging them would only stack them.
    pub(super) fn block(&mut self, f: &mut Function, lanes: &[Id], axis: usize) -> Option<Id> {
        let is_shared = lanes.iter().all(|&lane| lane == lanes[0]);
        let block = if is_shared { None } else { self.merged(f, lanes, axis) };
        block.filter(|&block| f.dims(block)[axis].is(lanes.len()))
    }

    /// The lanes along a new `axis`, which has size 1 if they are all the same.
    fn batched(&mut self, f: &mut Function, lanes: &[Id], axis: usize) -> Option<Id> {
        let key = (lanes.to_vec(), axis);
        if let Some(&done) = self.done.get(&key) {
            return done;
        }
        let lanes = if lanes.iter().all(|&lane| lane == lanes[0]) { &lanes[..1] } else { lanes };
        let merged = (lanes.len() > 1).then(|| self.merged(f, lanes, axis)).flatten();
        let batched = merged.or_else(|| stacked(f, lanes, axis));
        self.done.insert(key, batched);
        batched
    }

    fn merged(&mut self, f: &mut Function, lanes: &[Id], axis: usize) -> Option<Id> {
        let first = lanes[0];
        if !is_step(f, first) || self.depth == MOST_STEPS {
            return pieces(f, lanes, axis);
        }
        // Forms are hashes, so they only suggest this.
        let is_alike = |&lane: &Id| f[lane].op == f[first].op && f.dims(lane) == f.dims(first);
        lanes.iter().all(is_alike).then_some(())?;
        self.depth += 1;
        let step = self.step(f, lanes, axis);
        self.depth -= 1;
        step
    }

    fn step(&mut self, f: &mut Function, lanes: &[Id], axis: usize) -> Option<Id> {
        let (op, rank) = (f[lanes[0]].op.clone(), f.rank(lanes[0]));
        let shifted = |axes: &[usize], lane_axis: usize| -> Extents {
            axes.iter().map(|&own| own + usize::from(own >= lane_axis)).collect()
        };
        // The operand's axis that becomes `axis` once the others are gone.
        let before_removing =
            |gone: &[usize]| gone.iter().fold(axis, |at, &own| at + usize::from(own < at));
        let (op, operand_axis) = match op {
            Op::MatMul => {
                let batch_axis = axis.min(rank - 2);
                let product = self.broadcasting(f, lanes, batch_axis)?;
                return f.with_axis_moved(product, batch_axis, axis);
            }
            Op::Reduce { kind, axes, keepdims } => {
                let at = if keepdims { axis } else { before_removing(&axes) };
                (Op::Reduce { kind, axes: shifted(&axes, at), keepdims }, at)
            }
            Op::Squeeze(axes) => {
                (Op::Squeeze(shifted(&axes, before_removing(&axes))), before_removing(&axes))
            }
            Op::Unsqueeze(axes) => (
                Op::Unsqueeze(shifted(&axes, axis)),
                axis - axes.iter().filter(|&&own| own < axis).count(),
            ),
            Op::Softmax { axis: own, log } => {
                (Op::Softmax { axis: shifted(&[own], axis)[0], log }, axis)
            }
            Op::CumulativeSum { axis: own } => {
                (Op::CumulativeSum { axis: shifted(&[own], axis)[0] }, axis)
            }
            Op::Transpose(order) => {
                let mut order = shifted(&order, axis);
                order.insert(axis, axis);
                (Op::Transpose(order), axis)
            }
            _ => return self.broadcasting(f, lanes, axis),
        };
        let operand = self.batched(f, &operands(f, lanes, 0), operand_axis)?;
        f.adopt_site(lanes[0]);
        f.build(op, &[operand])
    }

    /// A step whose operands broadcast against each other, so that their last axes align.
    fn broadcasting(&mut self, f: &mut Function, lanes: &[Id], axis: usize) -> Option<Id> {
        let (op, rank, count) =
            (f[lanes[0]].op.clone(), f.rank(lanes[0]), f[lanes[0]].inputs.len());
        let aligned = |position| {
            let own = operands(f, lanes, position);
            let missing = rank - f.rank(own[0]);
            if own.iter().all(|&lane| lane == own[0]) && (axis <= missing || missing == rank) {
                return Some(own[0]);
            }
            let batched = self.batched(f, &own, axis.saturating_sub(missing))?;
            f.build(Op::Unsqueeze((1..=missing.saturating_sub(axis)).collect()), &[batched])
        };
        let inputs = (0..count).map(aligned).collect::<Option<SmallVec<[_; 3]>>>()?;
        f.adopt_site(lanes[0]);
        // The bounds of Clip are scalars.
        if op == Op::Clip && inputs[1..].iter().any(|&bound| f.rank(bound) > 0) {
            let raised = f.apply(Op::Binary(Binary::Maximum), &inputs[..2])?;
            return f.apply(Op::Binary(Binary::Minimum), &[raised, inputs[2]]);
        }
        f.apply(op, &inputs)
    }
}

fn operands(f: &Function, lanes: &[Id], position: usize) -> Vec<Id> {
    lanes.iter().map(|&lane| f[lane].inputs[position]).collect()
}

fn stacked(f: &mut Function, lanes: &[Id], axis: usize) -> Option<Id> {
    // Weights that are needed elsewhere too would be stored twice.
    let is_stored_twice = |&lane: &Id| f[lane].ty.tensor().is_some() && !f.is_spare_constant(lane);
    (!lanes.iter().any(is_stored_twice)).then_some(())?;
    let part = |&lane| f.apply(Op::Unsqueeze([axis][..].into()), &[lane]);
    let parts = lanes.iter().map(part).collect::<Option<Vec<_>>>()?;
    f.apply(Op::Concat { axis }, &parts)
}

/// Lanes that are taken or sliced from one tensor along one axis, as one selection from it.
fn pieces(f: &mut Function, lanes: &[Id], axis: usize) -> Option<Id> {
    let source = *f[lanes[0]].inputs.first()?;
    lanes.iter().all(|&lane| f[lane].inputs.first() == Some(&source)).then_some(())?;
    let (source, along, indices) = match f[lanes[0]].op.clone() {
        Op::Take { axis: along } => {
            let position = |&lane: &Id| {
                (f[lane].op == Op::Take { axis: along }).then(|| f.position(f[lane].inputs[1]))?
            };
            (source, along, Tensor::vector(lanes.iter().map(position).collect::<Option<Vec<_>>>()?))
        }
        Op::Slice(first) => {
            let Op::Slice(last) = &f[*lanes.last()?].op else { return None };
            let along = first.iter().find(|slice| !last.contains(slice))?.axis;
            let common: Vec<_> = first.into_iter().filter(|slice| slice.axis != along).collect();
            let size = f.dims(source)[along].known()?;
            let runs = lanes.iter().map(|&lane| positions(&f[lane].op, &common, along, size));
            let runs = runs.collect::<Option<Vec<_>>>()?;
            let shape = [lanes.len(), runs[0].len()];
            let items = runs.iter().all(|run| run.len() == shape[1]).then(|| runs.concat())?;
            (f.build(Op::Slice(common), &[source])?, along, Tensor::new(&shape, items))
        }
        _ => return None,
    };
    f.adopt_site(lanes[0]);
    let indices = f.constant(indices);
    let taken = f.build(Op::Take { axis: along }, &[source, indices])?;
    f.with_axis_moved(taken, along, axis)
}

/// The positions that a slice selects on one axis, if it is `common` on the others.
fn positions(op: &Op, common: &[AxisSlice], along: usize, size: usize) -> Option<Vec<i64>> {
    let Op::Slice(slices) = op else { return None };
    slices.iter().filter(|slice| slice.axis != along).eq(common).then_some(())?;
    let slice = slices.iter().find(|slice| slice.axis == along)?;
    let (first, count) = slice.resolve(size);
    Some((0..count as i64).map(|step| first as i64 + step * slice.step).collect())
}
