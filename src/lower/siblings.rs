//! Turns the same steps on each column, stacked again, into those steps on the matrix.
//!
//! A *lane* is one of the stacked arrays. Lanes whose expressions have the same form are computed
//! together, with the lanes on a new last axis. Broadcasting aligns last axes, so every step keeps
//! its meaning whatever the ranks of its operands.

use std::hash::{Hash, Hasher};

use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::Xxh3Default;

use super::wire::Wire;
use super::{ValueId, primitive};
use crate::graph::{Op, Var};
use crate::shape::{Dim, Shape};
use crate::tensor::Tensor;

/// Fewer lanes than this save no nodes.
const FEWEST_LANES: usize = 3;
/// How far back from the stack steps are merged, which also bounds the recursion.
const MOST_STEPS: usize = 32;

/// The lowered form of `var`, if it stacks arrays on the last axis and merging them pays.
pub(super) fn merge<'a, 'b>(var: &'a Var, wire_of: &dyn Fn(&Var) -> Wire<'b>) -> Option<Wire<'b>> {
    let last = var.shape().len().checked_sub(1).filter(|&axis| *var.op() == Op::Concat { axis })?;
    let lane = |part: &'a Var| {
        (matches!(part.op(), Op::Unsqueeze(axes) if axes[..] == [last]) && wire_of(part).is_local())
            .then(|| &part.node().inputs[0])
    };
    let lanes = var.node().inputs.iter().map(lane).collect::<Option<Vec<_>>>()?;
    if lanes.len() < FEWEST_LANES || !share_a_shape(&lanes) || var.shape().count() == Some(0) {
        return None;
    }

    let mut merger =
        Merger { wire_of, forms: FxHashMap::default(), merged: FxHashMap::default(), saving: 0 };
    let mut groups = IndexMap::<u64, Vec<usize>>::new();
    for (position, lane) in lanes.iter().enumerate() {
        groups.entry(merger.form(lane, MOST_STEPS)).or_default().push(position);
    }
    let block = |positions: &Vec<usize>| {
        let members: Vec<_> = positions.iter().map(|&position| lanes[position]).collect();
        let merged = merger
            .merge(&members, MOST_STEPS)
            .filter(|block| block.dims().last().is_some_and(|dim| dim.is(members.len())));
        merged.or_else(|| merger.stacked(&members))
    };
    let blocks = groups.values().map(block).collect::<Option<Vec<_>>>()?;
    // The plain way also has an Unsqueeze for each lane.
    (merger.saving + lanes.len() as isize > FEWEST_LANES as isize)
        .then(|| in_order(&blocks, &groups.into_values().collect::<Vec<_>>(), var.shape()))
}

fn share_a_shape(lanes: &[&Var]) -> bool {
    lanes.iter().all(|lane| lane.shape() == lanes[0].shape())
        && !lanes[0].shape().contains(&Dim::Anonymous)
}

fn with_lanes(shape: &[Dim], count: usize) -> Shape {
    shape.iter().cloned().chain([Dim::Known(count)]).collect()
}

/// Puts the lanes of `blocks`, which belong at `positions`, in the order of the stack.
fn in_order<'b>(blocks: &[Wire<'b>], positions: &[Vec<usize>], shape: &Shape) -> Wire<'b> {
    let (last, builder, order) = (shape.len() - 1, blocks[0].builder, positions.concat());
    if order.is_sorted() {
        return Wire::concat(blocks, last);
    }
    let take_turns = positions
        .iter()
        .enumerate()
        .all(|(turn, own)| own.iter().copied().eq((turn..order.len()).step_by(positions.len())));
    if take_turns && order.len().is_multiple_of(positions.len()) {
        let turns = Wire::concat(
            &blocks.iter().map(|block| block.unsqueeze(&[last + 1])).collect::<Vec<_>>(),
            last + 1,
        );
        let sizes = std::iter::repeat_n(0, last).chain([order.len() as i64]);
        return turns.node("Reshape").with([builder.numbers(sizes)]).emit();
    }
    let mut sources = vec![0; order.len()];
    (0..).zip(order).for_each(|(source, position)| sources[position] = source);
    Wire::concat(blocks, last).node("Gather").with([builder.numbers(sources)]).axis(last).emit()
}

struct Merger<'a, 'b> {
    wire_of: &'a dyn Fn(&Var) -> Wire<'b>,
    forms: FxHashMap<(usize, usize), u64>,
    merged: FxHashMap<Vec<ValueId>, Option<Wire<'b>>>,
    /// The steps that merging has saved so far, less the nodes that it has added.
    saving: isize,
}

impl<'b> Merger<'_, 'b> {
    /// Whether it treats each lane by itself, and is computed in the region being built.
    fn is_step(&self, var: &Var, depth: usize) -> bool {
        let is_lanewise = matches!(
            var.op(),
            Op::Unary(_) | Op::Binary(_) | Op::Select | Op::Cast(_) | Op::Reduce { .. }
        );
        is_lanewise && depth > 0 && (self.wire_of)(var).is_local()
    }

    /// A hash of an expression's steps, without its constants and sources. It only groups lanes.
    fn form(&mut self, var: &Var, depth: usize) -> u64 {
        if let Some(&form) = self.forms.get(&(var.id(), depth)) {
            return form;
        }
        let mut hasher = Xxh3Default::new();
        (var.element(), var.shape()).hash(&mut hasher);
        if self.is_step(var, depth) {
            var.op().hash(&mut hasher);
            var.node()
                .inputs
                .iter()
                .for_each(|input| self.form(input, depth - 1).hash(&mut hasher));
        }
        *self.forms.entry((var.id(), depth)).or_insert(hasher.finish())
    }

    /// Lanes of one form as one value. Its last axis has size 1 if they are all the same.
    fn merge(&mut self, lanes: &[&Var], depth: usize) -> Option<Wire<'b>> {
        let wires: Vec<_> = lanes.iter().map(|lane| (self.wire_of)(lane)).collect();
        let key: Vec<_> = wires.iter().map(|wire| wire.id).collect();
        if let Some(&merged) = self.merged.get(&key) {
            return merged;
        }
        let (first, shape) = (lanes[0], lanes[0].shape());
        let merged = if wires.iter().all(|&wire| wire == wires[0]) {
            Some(if shape.is_empty() {
                wires[0]
            } else {
                wires[0].unsqueeze(&[shape.len()]).described(&with_lanes(shape, 1))
            })
        } else if self.is_step(first, depth) {
            self.step(lanes, depth)
        } else {
            constants(&wires).or_else(|| self.columns(lanes)).or_else(|| self.stacked(lanes))
        };
        self.merged.insert(key, merged);
        merged
    }

    fn step(&mut self, lanes: &[&Var], depth: usize) -> Option<Wire<'b>> {
        let first = lanes[0];
        let operand = |position| {
            self.merge(
                &lanes.iter().map(|lane| &lane.node().inputs[position]).collect::<Vec<_>>(),
                depth - 1,
            )
        };
        let operands = (0..first.node().inputs.len()).map(operand).collect::<Option<_>>()?;
        self.saving += lanes.len() as isize - 1;
        Some(primitive::lower(
            first.op(),
            first.element(),
            &with_lanes(first.shape(), lanes.len()),
            operands,
        ))
    }

    /// Lanes that are taken from the last axis of one array, as that array or a part of it.
    fn columns(&mut self, lanes: &[&Var]) -> Option<Wire<'b>> {
        let are_local = lanes.iter().all(|lane| (self.wire_of)(lane).is_local());
        let (source, axis) = (
            (self.wire_of)(lanes[0].node().inputs.first().filter(|_| are_local)?),
            lanes[0].shape().len(),
        );
        let dims = source.shape().filter(|dims| dims.len() == axis + 1)?;
        let position = |lane: &&Var| match (lane.op(), &lane.node().inputs[..]) {
            (Op::Take { axis: own }, [x, index]) if *own == axis && (self.wire_of)(x) == source => {
                Some(index.tensor()?.integer()? as i64)
            }
            _ => None,
        };
        let positions = lanes.iter().map(position).collect::<Option<Vec<_>>>()?;
        let (start, count) = (positions[0], positions.len() as i64);
        let is_run = start >= 0
            && positions.iter().copied().eq(start..start + count)
            && dims[axis].known().is_some();
        self.saving += lanes.len() as isize - 1;
        let block = match is_run {
            true if dims[axis].is(lanes.len()) => source,
            true => source.slice(&[(axis, start, start + count, 1)]),
            false => source.take(source.builder.numbers(positions), axis),
        };
        Some(block.described(&with_lanes(lanes[0].shape(), lanes.len())))
    }

    fn stacked(&mut self, lanes: &[&Var]) -> Option<Wire<'b>> {
        let shape = lanes[0].shape();
        let parts = share_a_shape(lanes).then(|| {
            lanes
                .iter()
                .map(|lane| (self.wire_of)(lane).unsqueeze(&[shape.len()]))
                .collect::<Vec<_>>()
        })?;
        self.saving -= lanes.len() as isize + 1;
        Some(Wire::concat(&parts, shape.len()).described(&with_lanes(shape, lanes.len())))
    }
}

/// Scalar constants as one vector.
fn constants<'b>(wires: &[Wire<'b>]) -> Option<Wire<'b>> {
    let item = |wire: &Wire<'_>| {
        wire.tensor().filter(|tensor| tensor.shape().is_empty())?.reshape(&[1]).ok()
    };
    let items = wires.iter().map(item).collect::<Option<Vec<_>>>()?;
    Some(
        wires[0]
            .builder
            .constant(Tensor::concat(&items.iter().collect::<Vec<_>>(), 0, &[items.len()]).ok()?),
    )
}
