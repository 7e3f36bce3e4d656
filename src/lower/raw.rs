//! Raw operators, which pass through as one node that no recipe looks into.

use super::Attribute;
use super::builder::{Builder, Draft};
use super::wire::Wire;
use crate::error::Result;
use crate::graph::Raw;

/// The operator of such a node. No recipe or fact matches it, since ONNX has none of this name.
pub(super) const RAW: &str = "<raw>";

pub(super) fn lower<'b>(
    builder: &'b Builder,
    raw: &Raw,
    inputs: &[Wire<'b>],
) -> Result<Vec<Wire<'b>>> {
    let fragment = raw.fragment.upgraded(builder.target.opset)?;
    let fragment = fragment.unwrap_or_else(|| raw.fragment.clone());
    let mut node = Draft::bare(RAW, builder).with(inputs.iter().copied());
    if fragment.is_random {
        // Two draws are never the same node.
        let is_draw = |node: &&super::Node| node.fragment().is_some_and(|own| own.is_random);
        let earlier = builder.program().nodes.iter().filter(is_draw).count();
        node = node.int("draw", earlier as i64);
    }
    let codes = raw.elements.iter().map(|element| element.code().into()).collect();
    node = node.attribute("elements", Attribute::Ints(codes));
    let outputs: Vec<_> = raw.elements.iter().map(|&element| (element, None)).collect();
    Ok(node.attribute("fragment", Attribute::Fragment(fragment)).emit_all(&outputs).into_vec())
}

impl Wire<'_> {
    /// Whether the runtime's optimizer will find an `operator` behind it, raw or not. A guard
    /// against one of its rewrites asks this; a simplification asks [`made_by`](Self::made_by).
    pub(super) fn comes_from(self, operator: &str) -> bool {
        let is_raw = || {
            let program = self.builder.program();
            let node = program.producer(self.id)?;
            let (fragment, slot) = (node.fragment()?, node.outputs().position(|id| id == self.id)?);
            let last =
                fragment.nodes.iter().rfind(|own| own.output.contains(&fragment.outputs[slot]))?;
            Some(last.op_type() == operator)
        };
        self.is(operator) || is_raw() == Some(true)
    }
}
