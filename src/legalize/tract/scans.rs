//! Scan, whose results tract gets wrong in several ways.

use rustc_hash::FxHashMap;

use crate::program::{Attribute, Node, Program, RegionId, Wire, Wires, branch};

/// After no steps it leaves the states unset, in type and shape too. So a Where would not do.
pub(super) fn keep_initial_states(y: Wire<'_>) -> Option<Wires<'_>> {
    (y.operator() == "Scan").then_some(())?;
    let inputs = y.inputs();
    let (initial, sequences) = inputs.split_at(inputs.len() - y.int("num_scan_inputs") as usize);
    sequences[0].try_dims().is_none_or(|dims| dims[0].may_be_zero()).then_some(())?;
    let has_steps = sequences[0].read_size(0).squeeze(&[0]).greater(0.0);
    let mut results = y.again(inputs.clone()).emit_all();
    for (last, &first) in results.iter_mut().zip(initial) {
        *last = branch(has_steps, first.element(), || *last, || first);
    }
    Some(results)
}

/// It adds an axis to each item that is to be stacked, and does so for the item's other users too.
/// So a copy is stacked.
pub(super) fn stack_copies(program: Program) -> Program {
    let bodies = Vec::from_iter(program.nodes.iter().filter_map(scanned));
    let stacked = bodies.iter().flat_map(|&(body, states)| &program[body].results[states..]);
    let mut copies: FxHashMap<_, _> = stacked.map(|&id| (id, id)).collect();
    let mut program = program.sweep(|y| {
        let outputs = y.builder.program().producer(y.id)?.outputs();
        for id in outputs {
            copies.entry(id).and_modify(|copy| *copy = y.builder.wire(id).map("Identity").id);
        }
        None
    });
    for (body, states) in bodies {
        program.regions[body.index()].results[states..].iter_mut().for_each(|id| *id = copies[id]);
    }
    program
}

/// Where two stacks are of one item, the second's copy would be such a user.
pub(super) fn share_stacks(y: Wire<'_>) -> Option<Wires<'_>> {
    let program = y.builder.program();
    let node = program.producer(y.id)?;
    let (body, states) = scanned(node)?;
    let (items, inputs) = (program[body].results[states..].to_vec(), y.inputs());
    drop(program);
    let mut results = y.again(inputs).emit_all();
    for (position, item) in items.iter().enumerate() {
        results[states + position] = results[states + items.iter().position(|own| own == item)?];
    }
    Some(results)
}

/// It sets the states once in a run, so an inner Scan would go on from where it last ended.
pub(super) fn is_nested(program: &Program, node: &Node) -> bool {
    scanned(node).is_some()
        && program.nodes.iter().filter_map(scanned).any(|(body, _)| body == node.region)
}

/// The body of a Scan, and the number of its states.
fn scanned(node: &Node) -> Option<(RegionId, usize)> {
    let &Attribute::Int(sequences) = node.attribute("num_scan_inputs")? else { return None };
    node.outputs().next()?;
    Some((node.bodies().next()?, node.inputs.len() - sequences as usize))
}
