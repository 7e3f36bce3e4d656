//! What tract cannot run, and no other operators stand in for.

use super::{kernels, scans};
use crate::element::ElementType::{BF16, Utf8};
use crate::error::{Error, Result, ensure, error};
use crate::graph::StandardOperator;
use crate::program::{Node, Producer, Program, ValueId};

pub(super) fn check(program: &Program) -> Result<()> {
    let live = program.live_values();
    for node in program.nodes.iter().filter(|node| node.outputs().any(|id| live[id.index()])) {
        if let Some(lack) = lack(program, node) {
            return Err(refusal(node, &lack));
        }
    }
    for &port in program.main().parameters.iter().chain(&program.main().results) {
        let name = match &program[port].producer {
            Producer::Parameter(name) => format!("input {name:?}"),
            _ => "an output".into(),
        };
        ensure!(program[port].element != BF16, Build, "tract has no bfloat16, which {name} is");
    }
    Ok(())
}

/// The error that names the user's function behind a node.
pub(super) fn refusal(node: &Node, lack: &str) -> Error {
    let function = Some(node.site.function).filter(|own| !own.is_empty()).unwrap_or("the model");
    let label = node.site.label.as_ref().map(|label| format!(" under the label {label:?}"));
    error!(Build, "tract cannot run {function}{}: it has no {lack}", label.unwrap_or_default())
}

fn lack(program: &Program, node: &Node) -> Option<String> {
    let values = || node.inputs.iter().copied().chain(node.outputs());
    let has = |element| values().any(|id| program[id].element == element);
    let has_nibbles = || values().any(|id| program.constant(id).is_some_and(|x| x.has_nibbles()));
    let is_sized =
        |id: ValueId| program[id].dims.as_ref().is_some_and(|dims| dims.count().is_some());
    if has(BF16) {
        return Some("bfloat16".into());
    }
    if let Some(fragment) = node.fragment() {
        // The author of a custom operator may have registered it.
        let mut standard = fragment
            .nested_nodes()
            .filter(|own| StandardOperator::find(own.domain(), own.op_type()).is_some());
        let unread = standard.find(|own| !kernels::reads(own.op_type()))?;
        return Some(format!("operator {}", unread.op_type()));
    }
    match node.operator {
        "Cast" if has(Utf8) => Some("conversion of text that agrees with NumPy's".into()),
        "Pad" if has(Utf8) => Some("Pad for text".into()),
        "Conv" | "ConvTranspose" if !is_sized(node.inputs[1]) => {
            Some("convolution with filters of symbolic size".into())
        }
        _ if scans::is_nested(program, node) => Some("scan within a scan".into()),
        _ if has_nibbles() => Some("weights of 4 bits".into()),
        operator => (!kernels::reads(operator)).then(|| format!("operator {operator}")),
    }
}
