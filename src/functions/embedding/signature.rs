//! Checks a standard operator's attributes against those that ONNX defines for it.

use crate::error::{Result, ensure, error};
use crate::graph::OPSETS;
use crate::proto::NodeProto;

/// A line for each operator, from `scripts/list_attributes.py`. An attribute is its name, its type
/// and, if it was removed, the last opset that has it, with colons between.
const ATTRIBUTES: &str = include_str!("attributes.txt");

/// `version` is the one that the operator is written for, if that is stated.
pub(super) fn check_attributes(node: &NodeProto, version: Option<u32>) -> Result<()> {
    let is_standard = matches!(node.domain(), "" | "ai.onnx.ml");
    let mut lines = ATTRIBUTES.lines().map(|line| line.split_once(' ').unwrap_or((line, "")));
    let Some((_, entries)) = lines.find(|(name, _)| is_standard && *name == node.op_type()) else {
        return Ok(());
    };
    let defined: Vec<Vec<_>> =
        entries.split_whitespace().map(|entry| entry.split(':').collect()).collect();
    let removed_after = |entry: &[&str]| {
        let last: u32 = entry.get(2)?.parse().ok()?;
        (last < version.unwrap_or(*OPSETS.start())).then_some(last)
    };
    // ONNX leaves names that start with two underscores to its users.
    for attribute in node.attribute.iter().filter(|own| !own.name().starts_with("__")) {
        let (name, kind) = (attribute.name(), attribute.r#type().as_str_name());
        let entry = defined.iter().find(|entry| entry[0] == name).ok_or_else(|| {
            let current = defined.iter().filter(|entry| removed_after(entry).is_none());
            let names = Vec::from_iter(current.map(|entry| entry[0])).join(", ");
            let names = if names.is_empty() { "none" } else { &names };
            error!(Value, "there is no attribute {name:?}; it has {names}")
        })?;
        if let Some(last) = removed_after(entry) {
            return Err(error!(
                Value,
                "attribute {name:?} was removed after opset {last}; state that version, or use the later form"
            ));
        }
        ensure!(kind == entry[1], Value, "attribute {name:?} has type {}, not {kind}", entry[1]);
    }
    Ok(())
}
