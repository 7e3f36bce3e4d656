//! Raw operators, which pass through as one node that no recipe looks into.

use crate::error::Result;
use crate::graph::Raw;
use crate::program::{Attribute, Builder, Node, PendingNode, RAW, Wire, Wires};

pub(super) fn lower<'b>(builder: &'b Builder, raw: &Raw, inputs: &[Wire<'b>]) -> Result<Wires<'b>> {
    let fragment = raw.fragment.upgraded(builder.target.opset)?;
    let fragment = fragment.unwrap_or_else(|| raw.fragment.clone());
    let node = PendingNode::new(RAW, builder).with(inputs.iter().copied());
    let mut node = node.int("opset", raw.fragment.imports.opset());
    if fragment.is_random {
        // Two draws are never the same node.
        let is_draw = |node: &&Node| node.fragment().is_some_and(|own| own.is_random);
        let earlier = builder.program().nodes.iter().filter(is_draw).count();
        node = node.int("draw", earlier as i64);
    }
    let elements = raw.outputs.iter().map(|(element, _)| *element);
    let codes = elements.clone().map(|element| element.code().into()).collect();
    let node = node.attribute("elements", Attribute::Ints(codes));
    let node = node.attribute("fragment", Attribute::Fragment(fragment));
    Ok(node.outputs(elements.map(|element| (element, None))).emit_all())
}
