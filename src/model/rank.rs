//! An order of a model's vertices that depends only on the graph.
//!
//! Inputs of nodes and outputs of graphs are ordered, so a depth-first walk from the outputs orders
//! all that they depend on, exactly and in linear time. Ordering the dead rest is the graph
//! isomorphism problem. It is sorted by hashes of its surroundings, so two dead parts that look
//! alike from everywhere but are not interchangeable can keep the order that the file gave them.

use super::label::{Label, StableHash};
use crate::proto::flat::{Flat, Id, MAIN};
use crate::proto::traversal::PostOrder;

/// How often the hashes of dead vertices travel down and up the graph.
const ROUNDS: usize = 3;

pub(super) fn canonical_order(flat: &Flat, labels: &[Label]) -> Vec<Id> {
    let mut walk = PostOrder::default();
    for root in [MAIN].into_iter().chain(flat.functions.iter().map(|&(_, scope)| scope)) {
        terminals(flat, root).for_each(|id| walk.descend(id, |id| operands(flat, id)));
    }
    if walk.order.len() < flat.vertices.len() {
        append_dead(flat, labels, &mut walk);
    }
    walk.order
}

fn terminals<'a>(flat: &'a Flat, scope: usize) -> impl Iterator<Item = Id> + 'a {
    flat.scopes[scope].inputs.iter().chain(&flat.scopes[scope].outputs).copied()
}

/// What a vertex's results depend on: its inputs, and the ends of its bodies.
pub(super) fn operands<'a>(flat: &'a Flat, id: Id) -> impl Iterator<Item = Id> + 'a {
    let vertex = &flat.vertices[id];
    vertex.sources().chain(vertex.bodies.iter().flat_map(|&body| terminals(flat, body)))
}

fn append_dead(flat: &Flat, labels: &[Label], walk: &mut PostOrder) {
    let mut dead: Vec<Id> = flat.order.iter().copied().filter(|&id| !walk.has_listed(id)).collect();
    let colors = colors(flat, labels, &walk.order, &dead);
    dead.sort_by_key(|&id| colors[id]);

    // What a listed vertex leads on to: its readers, and the members of its bodies.
    let mut followers = vec![Vec::new(); flat.vertices.len()];
    for &id in &dead {
        let vertex = &flat.vertices[id];
        let owner = flat.scopes[vertex.scope].owner.map(|owner| owner.vertex);
        for (position, leader) in vertex.sources().chain(owner).enumerate() {
            followers[leader].push((colors[id], position, id));
        }
    }
    // Each connected part is finished before the next starts, so that equal parts do not mix.
    for &first in &dead {
        let mut next = walk.order.len();
        walk.descend(first, |id| operands(flat, id));
        while let Some(&listed) = walk.order.get(next) {
            followers[listed].sort_unstable();
            followers[listed]
                .iter()
                .for_each(|&(.., id)| walk.descend(id, |id| operands(flat, id)));
            next += 1;
        }
    }
}

/// A hash for each vertex: of its rank if it is live, and else of all that it is connected to.
fn colors(flat: &Flat, labels: &[Label], live: &[Id], dead: &[Id]) -> Vec<u64> {
    let mut colors: Vec<u64> = labels.iter().map(|label| label.content).collect();
    live.iter().enumerate().for_each(|(rank, &id)| colors[id] = rank as u64);
    // Sums combine what has no order: the members of a scope, and the readers of a vertex.
    let add = |sum: &mut u64, digest: StableHash| *sum = sum.wrapping_add(digest.0);
    for _ in 0..ROUNDS {
        let mut contents = vec![0; flat.scopes.len()];
        for &id in dead {
            let vertex = &flat.vertices[id];
            let digest = with_inputs(StableHash(colors[id]), flat, id, &colors)
                .with_all(vertex.bodies.iter().map(|&body| contents[body]));
            colors[id] = digest.0;
            add(&mut contents[vertex.scope], digest);
        }
        let mut readers = vec![0; colors.len()];
        for &id in dead.iter().rev() {
            let scope = flat.vertices[id].scope;
            let place = match flat.scopes[scope].owner {
                Some(owner) => (StableHash(colors[owner.vertex])
                    .with_bytes(owner.attribute.as_bytes()))
                .with(owner.index as u64),
                None => StableHash(flat.functions.partition_point(|entry| entry.1 <= scope) as u64),
            };
            colors[id] = place.with(colors[id]).with(readers[id]).0;
            for (position, operand) in operands(flat, id).enumerate() {
                add(&mut readers[operand], StableHash(colors[id]).with(position as u64));
            }
        }
    }
    colors
}

/// Adds a vertex's inputs to a hash, given a hash for each vertex.
pub(super) fn with_inputs(digest: StableHash, flat: &Flat, id: Id, hashes: &[u64]) -> StableHash {
    flat.vertices[id].inputs.iter().fold(digest, |digest, input| match input {
        Some(outlet) => digest.with(hashes[outlet.vertex]).with(outlet.slot as u64),
        None => digest.with(u64::MAX),
    })
}
