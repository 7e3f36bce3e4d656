//! Which steps are linear, as those of a rule have to be in its tangents.

use crate::graph::{Binary, Control, Course, Function, Node, Op, Reduction, Unary};
use crate::transforms::flow::Flow;

/// Whether a primitive with a float result is linear in the operands that are marked.
pub(super) fn is_linear(op: &Op, given: &[bool]) -> bool {
    match op {
        Op::Unary(Unary::Negative) | Op::Binary(Binary::Add | Binary::Subtract) => true,
        Op::Binary(Binary::Multiply) | Op::MatMul => !(given[0] && given[1]),
        Op::Binary(Binary::Divide) => !given[1],
        Op::Reduce { kind, .. } => matches!(kind, Reduction::Sum | Reduction::Mean),
        Op::Unary(_) | Op::Binary(_) | Op::Softmax { .. } | Op::CumulativeProd { .. } => false,
        _ => true,
    }
}

/// Whether each step is linear in what comes from the parameters that are marked.
pub(super) fn is_linear_throughout(function: &Function, given: &[bool]) -> bool {
    let step = |node: &Node, given: &[bool]| {
        let marks = Flow::Tangents.of_node(node, given);
        let holds = match &node.op {
            _ if !given.contains(&true) => true,
            Op::Control(control) => has_linear_bodies(control, given, &marks),
            op if op.measures() || *op == Op::StopGradient => true,
            // A comparison or an order of tangents would steer the steps after it.
            op => marks.contains(&true) && is_linear(op, given),
        };
        holds.then_some(marks).ok_or(())
    };
    function.interpret(given, step).is_ok()
}

fn has_linear_bodies(control: &Control, given: &[bool], outputs: &[bool]) -> bool {
    let (operands, captures) = control.split(given);
    let own = match control.course {
        Course::Branch => Vec::new(),
        Course::Call(_) | Course::Composite(_) => operands.to_vec(),
        Course::While => outputs.to_vec(),
        Course::Scan { states, .. } => [&outputs[..states], &operands[states..]].concat(),
    };
    let mut bodies = control.bodies.iter().zip(captures);
    bodies.all(|(body, captures)| is_linear_throughout(body, &[&own, captures].concat()))
}
