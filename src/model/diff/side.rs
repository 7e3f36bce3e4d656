//! What the search for corresponding vertices knows about each of the two models.

use std::collections::HashMap;

use crate::error::Result;
use crate::model::label::{Label, StableHash, labels};
use crate::model::rank::{canonical_order, operands, with_inputs};
use crate::proto::flat::{Flat, Id};

/// How many steps upstream a vertex's surroundings reach.
pub(super) const LOOKAHEAD: usize = 6;

pub(in crate::model) struct Side<'a> {
    pub(in crate::model) flat: &'a Flat<'a>,
    pub(super) labels: Vec<Label>,
    /// The vertices in canonical order.
    pub(super) order: Vec<Id>,
    /// For each number of steps up to the lookahead, a hash of each vertex and that far upstream.
    pub(super) near: Vec<Vec<u64>>,
    /// A hash of each vertex with all that is upstream of it.
    pub(super) deep: Vec<u64>,
    /// How many inputs each vertex feeds.
    pub(super) uses: Vec<usize>,
    /// The vertex that has a `deep` or a widest `near` hash, or `None` if several have.
    owners: HashMap<u64, Option<Id>>,
}

impl<'a> Side<'a> {
    pub(in crate::model) fn new(flat: &'a Flat<'a>) -> Result<Self> {
        let labels = labels(flat)?;
        let (order, count) = (canonical_order(flat, &labels), labels.len());
        let widen = |hashes: &[u64]| -> Vec<u64> {
            (0..count)
                .map(|id| with_inputs(StableHash(labels[id].content), flat, id, hashes).0)
                .collect()
        };
        let mut near = vec![labels.iter().map(|label| label.content).collect::<Vec<_>>()];
        (0..LOOKAHEAD).for_each(|steps| near.push(widen(&near[steps])));

        let (mut deep, mut uses) = (vec![0; count], vec![0; count]);
        let mut owners = HashMap::with_capacity(2 * count);
        for &id in &flat.order {
            let upstream = with_inputs(StableHash::default(), flat, id, &deep);
            let in_bodies = operands(flat, id).skip(flat.vertices[id].sources().count());
            deep[id] = upstream.with(labels[id].content).with_all(in_bodies.map(|id| deep[id])).0;
            flat.vertices[id].sources().for_each(|source| uses[source] += 1);
            for hash in [deep[id], near[LOOKAHEAD][id]] {
                owners.entry(hash).and_modify(|owner| *owner = None).or_insert(Some(id));
            }
        }
        Ok(Self { flat, labels, order, near, deep, uses, owners })
    }

    /// The vertices of `other` that share a hash with `id`, and with no third vertex.
    pub(super) fn twins(&self, id: Id, other: &Self) -> impl Iterator<Item = Id> {
        let twin = |hash| self.owners[&hash].and(*other.owners.get(&hash)?);
        [twin(self.deep[id]), twin(self.near[LOOKAHEAD][id])].into_iter().flatten()
    }
}
