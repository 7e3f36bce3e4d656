//! Which outputs a transform has to mark, given the inputs that it has marked. A loop needs to know
//! before its body is recorded.

use std::convert::Infallible;

use crate::graph::{Control, Course, Function, Node, Op};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Flow {
    /// The mark is that of having a tangent.
    Tangents,
    /// The mark is that of differing by row.
    Rows,
}

impl Flow {
    /// The marks of a node's outputs.
    pub(super) fn of_node(self, node: &Node, given: &[bool]) -> Vec<bool> {
        let (is_rows, any) = (self == Self::Rows, given.contains(&true));
        match &node.op {
            Op::Control(control) => self.of_control(control, given),
            Op::Derived(rule) => vec![any; rule.results],
            Op::Raw(raw) => {
                raw.outputs.iter().map(|(own, _)| any && (is_rows || own.is_float())).collect()
            }
            Op::StopGradient => vec![any && is_rows],
            op => vec![any && !op.measures() && (is_rows || node.ty.element.is_float())],
        }
    }

    pub(super) fn of_control(self, control: &Control, given: &[bool]) -> Vec<bool> {
        let ((operands, captures), count) = (control.split(given), control.outputs.len());
        if !given.contains(&true) {
            return vec![false; count];
        }
        let body = |side: usize, own: &[bool]| {
            self.of_function(&control.bodies[side], &[own, captures[side]].concat())
        };
        let (states, is_while) = match control.course {
            Course::Branch if operands[0] => return vec![true; count],
            Course::Branch => return either(&body(0, &[]), &body(1, &[])),
            Course::Call(_) | Course::Composite(_) => return body(0, operands),
            Course::While => (count, true),
            Course::Scan { states, .. } => (states, false),
        };
        let (mut state, items) = (operands[..states].to_vec(), &operands[states..]);
        loop {
            let next = body(0, &[&state[..], if is_while { &[] } else { items }].concat());
            if is_while && (items[0] || next[states]) {
                return vec![true; count];
            }
            let wider = either(&state, &next);
            if wider == state {
                return [&state, &next[states..count]].concat();
            }
            state = wider;
        }
    }

    pub(super) fn of_function(self, function: &Function, given: &[bool]) -> Vec<bool> {
        let marks = |node: &Node, own: &[bool]| Ok::<_, Infallible>(self.of_node(node, own));
        let Ok(results) = function.interpret(given, marks);
        let results = results.into_iter().zip(function.results());
        let can_have = |id| self == Self::Rows || function[id].ty.element.is_float();
        results.map(|(is_marked, &id)| is_marked && can_have(id)).collect()
    }
}

fn either(a: &[bool], b: &[bool]) -> Vec<bool> {
    a.iter().zip(b).map(|(a, b)| a | b).collect()
}
