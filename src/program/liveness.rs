//! Finds what the results need.

use super::graph::Program;

impl Program {
    /// For each value, whether it is needed or is written anyway by a node that is.
    pub(crate) fn live_values(&self) -> Vec<bool> {
        let mut live = vec![false; self.values.len()];
        self.main().results.iter().for_each(|result| live[result.index()] = true);
        // A node comes after its operands and after the nodes of its subgraphs, so one pass is enough.
        for node in self.nodes.iter().rev().filter(|node| !node.outputs.is_empty()) {
            if let Some(fragment) = node.fragment() {
                let wanted: Vec<_> = node.outputs().map(|output| live[output.index()]).collect();
                let (_, used) = fragment.needs(|slot| wanted[slot]);
                for (input, name) in node.inputs.iter().zip(&fragment.inputs) {
                    live[input.index()] |= used.contains(name.as_str());
                }
            } else if node.outputs().any(|output| live[output.index()]) {
                let bodies = node
                    .bodies()
                    .flat_map(|body| self[body].parameters.iter().chain(&self[body].results));
                for value in node.inputs.iter().chain(bodies).copied().chain(node.outputs()) {
                    live[value.index()] = true;
                }
            }
        }
        live
    }
}
