//! Moves the bodies of calls and branches into the graph around them.
//!
//! tract does not read a model's functions. It runs an If only where it can tell all sizes
//! beforehand, and plans the branch anew in each run. So where neither branch can fail, both run.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::program::{Attribute, CALL, Hint, Node, OPERAND, Program, RAW, RegionId, Wire, Wires};

pub(super) fn flatten(mut program: Program) -> Program {
    let (mut fallible, mut dissolved) = (FxHashSet::default(), FxHashSet::default());
    for node in &program.nodes {
        let has_fallible_body = node.bodies().any(|body| fallible.contains(&body));
        if has_fallible_body || may_fail(&program, node) {
            fallible.insert(node.region);
        }
        let is_choice = || node.operator == "If" && !has_fallible_body && are_alike(&program, node);
        if node.operator == CALL || is_choice() {
            dissolved.extend(node.bodies());
        }
    }
    // A node comes after those of its bodies.
    let mut hosts = FxHashMap::<RegionId, RegionId>::default();
    for node in program.nodes.iter_mut().rev() {
        node.region = hosts.get(&node.region).copied().unwrap_or(node.region);
        let bodies = node.bodies().filter(|body| dissolved.contains(body));
        hosts.extend(bodies.map(|body| (body, node.region)));
    }
    program.sweep(|y| {
        let results = |name| match y.attribute(name)? {
            Attribute::Graph(body) if dissolved.contains(&body) => {
                let program = y.builder.program();
                Some(
                    program[body]
                        .results
                        .iter()
                        .map(|&id| y.builder.wire(id))
                        .collect::<Wires<'_>>(),
                )
            }
            _ => None,
        };
        match y.operator() {
            OPERAND => Some(y.inputs()),
            CALL => results("body"),
            "If" => {
                let pairs = results("then_branch")?.into_iter().zip(results("else_branch")?);
                Some(pairs.map(|(yes, no)| scalar(y.inputs()[0]).select(yes, no)).collect())
            }
            _ => None,
        }
    })
}

/// If takes a condition of any rank.
fn scalar(condition: Wire<'_>) -> Wire<'_> {
    condition.squeeze(&Vec::from_iter(0..condition.try_dims().map_or(0, |dims| dims.len())))
}

/// Whether a node can fail on operands that the branch around it was meant to rule out.
fn may_fail(program: &Program, node: &Node) -> bool {
    let is_made_by = |position: usize, operators: &[&str]| {
        program.producer(node.inputs[position]).is_some_and(|own| operators.contains(&own.operator))
    };
    match node.operator {
        "GatherElements" => !is_made_by(1, &["TopK", "ArgMax", "ArgMin"]),
        "Div" | "Mod" => program[node.inputs[0]].element.is_integer(),
        RAW | "Gather" | "GatherND" | "ScatterElements" | "Compress" | "Reshape" | "Expand"
        | "Squeeze" | "Concat" | "Range" | "Tile" | "Pad" | "MatMul" | "Gemm" | "Scan" | "Loop" => {
            true
        }
        _ => matches!(node.hint, Some(Hint::Deferred | Hint::Composite)),
    }
}

/// Whether both branches give the same sizes. Those of a recipe do, and may not say so.
pub(super) fn are_alike(program: &Program, node: &Node) -> bool {
    let results: Vec<_> = node.bodies().map(|body| &program[body].results).collect();
    results[0].iter().zip(results[1]).all(|(&yes, &no)| {
        program[yes].dims.as_ref().zip(program[no].dims.as_ref()).is_none_or(|(yes, no)| yes == no)
    })
}
