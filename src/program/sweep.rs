//! One pass over a finished program.

use super::builder::Builder;
use super::graph::{Producer, Program, ValueId};
use super::wire::{Wire, Wires};

impl Program {
    /// Shows `rule` the first output of each node in turn, and replaces the node's outputs with
    /// what it returns, if anything. The nodes that it adds are not shown.
    pub(crate) fn sweep(
        mut self,
        mut rule: impl for<'b> FnMut(Wire<'b>) -> Option<Wires<'b>>,
    ) -> Self {
        let (mut new, room): (Vec<_>, _) =
            (self.ids().collect(), Vec::with_capacity(self.nodes.len() + 8));
        let nodes = std::mem::replace(&mut self.nodes, room);
        let (inputs, region_count) = (self.main().parameters.clone(), self.regions.len());
        let builder = Builder::new(self);
        for input in inputs {
            builder.wire(input).offer_sizes();
        }
        let renew = |ids: &mut [ValueId], new: &[ValueId]| {
            ids.iter_mut().for_each(|id| *id = new[id.index()])
        };
        for mut node in nodes {
            renew(&mut node.inputs, &new);
            builder.region.set(node.region);
            builder.site.borrow_mut().clone_from(&node.site);
            let (outputs, first) = (node.outputs(), ValueId(node.outputs.start));
            {
                let program = &mut *builder.program.borrow_mut();
                for body in node.bodies().filter(|body| body.index() < region_count) {
                    renew(&mut program.regions[body.index()].results, &new);
                }
                for output in node.outputs() {
                    program.values[output.index()].producer = Producer::Node(program.nodes.len());
                }
                program.nodes.push(node);
            }
            for (old, replacement) in outputs.zip(rule(builder.wire(first)).unwrap_or_default()) {
                let dims = builder.wire(old).try_dims();
                new[old.index()] = dims.map_or(replacement, |dims| replacement.described(&dims)).id;
            }
        }
        let mut results = builder.program().main().results.clone();
        renew(&mut results, &new);
        builder.finish(results)
    }
}
