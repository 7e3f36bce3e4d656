//! Faults that are not a matter of names.

use std::collections::HashSet;

use super::{Flat, Weight, identity, operator};
use crate::error::{Result, ensure, error};
use crate::proto::items::count_items;
use crate::proto::traversal::PostOrder;
use crate::proto::{ModelProto, NodeProto, Version};

pub(super) fn schema_is_known(model: &ModelProto) -> Result<()> {
    let (version, known) = (model.ir_version(), Version::IrVersion as i64);
    ensure!(
        version <= known,
        Model,
        "IR version {version} is newer than {known}, so a rewrite could drop parts of the model"
    );
    Ok(())
}

pub(super) fn weight(weight: Weight) -> Result<()> {
    weight.parts().try_for_each(|part| part.checked_layout().map(drop))?;
    let count = count_items(weight.dims());
    count.map(drop).map_err(|error| error.context(format_args!("tensor {:?}", weight.name())))
}

pub(super) fn node(node: &NodeProto) -> Result<()> {
    ensure!(!node.op_type().is_empty(), Model, "it has no operator");
    let mut names = HashSet::new();
    for attribute in &node.attribute {
        let name = attribute.name();
        ensure!(names.insert(name), Model, "it has the attribute {name:?} twice");
        Weight::in_attribute(attribute).try_for_each(weight)?;
    }
    Ok(())
}

/// Checks that functions are distinct and that none calls itself, however indirectly.
pub(super) fn functions(flat: &Flat) -> Result<()> {
    let functions = &flat.functions;
    if let Some(pair) = functions.windows(2).find(|pair| identity(pair[0].0) == identity(pair[1].0))
    {
        return Err(error!(Model, "the function {:?} is defined twice", pair[0].0.name()));
    }
    let mut callees = vec![Vec::new(); functions.len()];
    for vertex in &flat.vertices {
        // A function's scopes follow its own, up to that of the next function.
        let caller = functions.partition_point(|&(_, scope)| scope <= vertex.scope).checked_sub(1);
        if let (Some(caller), Some(node)) = (caller, vertex.node()) {
            let callee = functions.binary_search_by_key(&operator(node), |entry| identity(entry.0));
            callees[caller].extend(callee);
        }
    }
    let mut walk = PostOrder::default();
    for root in 0..functions.len() {
        walk.visit(root, |caller| callees[caller].iter().copied()).map_err(|index| {
            error!(Model, "the function {:?} calls itself in a cycle", functions[index].0.name())
        })?;
    }
    Ok(())
}
