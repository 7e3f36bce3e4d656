//! Finds what the results need.

use crate::lower::Program;

/// For each value, whether it or another output of its node is needed.
pub(super) fn live_values(program: &Program) -> Vec<bool> {
    let mut live = vec![false; program.values.len()];
    program.main().results.iter().for_each(|result| live[result.index()] = true);
    // A node comes after its operands and after the nodes of its subgraphs, so one pass is enough.
    for node in program.nodes.iter().rev() {
        if node.outputs().any(|output| live[output.index()]) {
            let bodies = node
                .bodies()
                .flat_map(|body| program[body].parameters.iter().chain(&program[body].results));
            for value in node.inputs.iter().chain(bodies).copied().chain(node.outputs()) {
                live[value.index()] = true;
            }
        }
    }
    live
}
