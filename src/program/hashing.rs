//! Hashes each value's expression, the same in every process, and merges equal ones.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::graph::{Attribute, Node, Producer, Program, RegionId, ValueId};

impl Program {
    /// The hash of each value. Labels and sizes are no part of it, nor is data that is fed.
    pub(crate) fn hashes(&self) -> Vec<u128> {
        let mut hashes = vec![0; self.values.len()];
        for region in &self.regions {
            for (position, &id) in region.parameters.iter().enumerate() {
                let mut hasher = StableHasher::default();
                match &self[id].producer {
                    // An input of the model is known by its name alone: adding one renames nothing.
                    Producer::Parameter(name) if region.depth == 0 => {
                        hasher.text("input").text(name)
                    }
                    Producer::Constant(fed) => {
                        hasher.text("fed").number(position).number(fed.shape().len())
                    }
                    _ => hasher.text("parameter").number(position).number(region.depth as usize),
                };
                hashes[id.index()] = hasher.number(self[id].element as usize).finish();
            }
        }
        for (id, hash) in self.ids().zip(&mut hashes).filter(|(_, hash)| **hash == 0) {
            *hash = self.constant(id).map_or(0, |tensor| tensor.digest());
        }
        for node in &self.nodes {
            let own = self.node_hash(node, &hashes);
            for (slot, id) in node.outputs().enumerate() {
                let later = || StableHasher::default().hash(own).number(slot).finish();
                hashes[id.index()] = if slot == 0 { own } else { later() };
            }
        }
        hashes
    }

    /// A hash of the main graph's parameters and results, and so of all that it computes.
    pub(crate) fn hash(&self) -> u128 {
        StableHasher::default().region(self, RegionId::MAIN, &self.hashes()).finish()
    }

    /// Makes the users of equal values in a region take the first of them.
    pub(crate) fn merge_equal(&mut self, hashes: &[u128]) {
        let mut first = FxHashMap::with_capacity_and_hasher(hashes.len(), Default::default());
        let mut twins: Vec<_> = self.ids().collect();
        let constants = self.ids().filter(|&id| self.constant(id).is_some());
        let computed =
            self.nodes.iter().flat_map(|node| node.outputs().map(|id| (node.region, id)));
        for (region, id) in constants.map(|id| (RegionId::MAIN, id)).chain(computed) {
            twins[id.index()] = *first.entry((region, hashes[id.index()])).or_insert(id);
        }
        let inputs = self.nodes.iter_mut().flat_map(|node| &mut node.inputs);
        let results = self.regions.iter_mut().flat_map(|region| &mut region.results);
        inputs.chain(results).for_each(|id| *id = twins[id.index()]);
    }

    fn node_hash(&self, node: &Node, hashes: &[u128]) -> u128 {
        let mut hasher = StableHasher::default();
        hasher.text(node.operator).number(self[node.region].depth as usize);
        hasher.values(&node.inputs, hashes);
        for (name, attribute) in &node.attributes {
            hasher.text(name);
            match attribute {
                Attribute::Float(number) => hasher.number(number.to_bits() as usize),
                Attribute::Int(number) => hasher.integers(&[*number]),
                Attribute::Ints(numbers) => hasher.integers(numbers),
                Attribute::Text(text) => hasher.text(text),
                Attribute::Name(name) => hasher.text(name),
                Attribute::Graph(region) => hasher.region(self, *region, hashes),
                Attribute::Fragment(fragment) => hasher.hash(fragment.digest),
            };
        }
        hasher.finish()
    }
}

/// Hashes parts in an encoding that is unambiguous and the same on every platform.
#[derive(Default)]
struct StableHasher(SmallVec<[u8; 128]>);

impl StableHasher {
    fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        self.0.extend_from_slice(bytes);
        self
    }

    fn number(&mut self, number: usize) -> &mut Self {
        self.bytes(&(number as u64).to_le_bytes())
    }

    fn integers(&mut self, integers: &[i64]) -> &mut Self {
        integers.iter().fold(self.number(integers.len()), |own, n| own.bytes(&n.to_le_bytes()))
    }

    fn text(&mut self, text: &str) -> &mut Self {
        self.number(text.len()).bytes(text.as_bytes())
    }

    fn hash(&mut self, hash: u128) -> &mut Self {
        self.bytes(&hash.to_le_bytes())
    }

    fn values(&mut self, ids: &[ValueId], hashes: &[u128]) -> &mut Self {
        ids.iter().fold(self.number(ids.len()), |own, id| own.hash(hashes[id.index()]))
    }

    fn region(&mut self, program: &Program, id: RegionId, hashes: &[u128]) -> &mut Self {
        self.values(&program[id].parameters, hashes).values(&program[id].results, hashes)
    }

    fn finish(&self) -> u128 {
        xxhash_rust::xxh3::xxh3_128(&self.0)
    }
}
