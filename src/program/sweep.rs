//! One pass over a finished program.

use super::builder::Builder;
use super::graph::{Node, Producer, Program, ValueId};
use super::wire::{Wire, Wires};

impl Program {
    /// Shows `rule` the first output of each node in turn, and replaces the node's outputs with
    /// what it returns, if anything. The nodes that it adds are not shown.
    pub(crate) fn sweep(
        mut self,
        mut rule: impl for<'b> FnMut(Wire<'b>) -> Option<Wires<'b>>,
    ) -> Self {
        let mut replacements = Replacements(self.ids().collect());
        let room = Vec::with_capacity(self.nodes.len() + 8);
        let nodes = std::mem::replace(&mut self.nodes, room);
        let (inputs, mut results) = (self.main().parameters.clone(), self.main().results.clone());
        let builder = Builder::new(self);
        for input in inputs {
            builder.wire(input).offer_sizes();
        }
        for node in nodes.into_iter().filter(|node| !node.outputs.is_empty()) {
            builder.region.set(node.region);
            builder.site.borrow_mut().clone_from(&node.site);
            let (outputs, first) = (node.outputs(), ValueId(node.outputs.start));
            let position = builder.program.borrow_mut().keep(node, &replacements);
            let Some(wires) = rule(builder.wire(first)) else { continue };
            for (old, new) in outputs.zip(wires) {
                let dims = builder.wire(old).try_dims();
                replacements.0[old.index()] = dims.map_or(new, |dims| new.described(&dims)).id;
            }
            builder.program.borrow_mut().nodes[position].outputs = 0..0;
        }
        replacements.apply(&mut results);
        builder.finish(results)
    }

    /// Appends a node that has its outputs already, and returns its position.
    fn keep(&mut self, mut node: Node, replacements: &Replacements) -> usize {
        let position = self.nodes.len();
        replacements.apply(&mut node.inputs);
        node.bodies().for_each(|body| replacements.apply(&mut self.regions[body.index()].results));
        node.outputs().for_each(|id| self.values[id.index()].producer = Producer::Node(position));
        self.nodes.push(node);
        position
    }
}

/// What stands for each value that there was before a sweep.
struct Replacements(Vec<ValueId>);

impl Replacements {
    fn apply(&self, ids: &mut [ValueId]) {
        ids.iter_mut().for_each(|id| *id = self.0[id.index()]);
    }
}
