//! One encoding for each attribute and constant, whichever of the equivalent ones a writer chose.

use crate::error::Result;
use crate::proto::attribute_proto::AttributeType;
use crate::proto::flat::{Weight, domain};
use crate::proto::items::normalized;
use crate::proto::{AttributeProto, OperatorSetIdProto, SparseTensorProto, TensorProto};

/// Writers differ in whether they store an empty text or leave it out.
pub(super) fn text(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| text.into())
}

/// The type that an attribute states, or else that of the field that it fills.
pub(super) fn attribute_type(attribute: &AttributeProto) -> AttributeType {
    use AttributeType::*;
    let filled = [
        (attribute.r#type() != Undefined, attribute.r#type()),
        (attribute.f.is_some(), Float),
        (attribute.i.is_some(), Int),
        (attribute.s.is_some(), String),
        (attribute.t.is_some(), Tensor),
        (attribute.g.is_some(), Graph),
        (!attribute.floats.is_empty(), Floats),
        (!attribute.ints.is_empty(), Ints),
        (!attribute.strings.is_empty(), Strings),
        (!attribute.tensors.is_empty(), Tensors),
        (!attribute.graphs.is_empty(), Graphs),
    ];
    filled.into_iter().find_map(|(is_filled, kind)| is_filled.then_some(kind)).unwrap_or(Undefined)
}

pub(super) fn tensor(tensor: &TensorProto, name: Option<String>) -> Result<TensorProto> {
    Ok(TensorProto { name, doc_string: text(tensor.doc_string()), ..normalized(tensor)? })
}

pub(super) fn sparse(
    sparse: &SparseTensorProto,
    name: Option<String>,
) -> Result<SparseTensorProto> {
    Ok(SparseTensorProto {
        values: sparse.values.as_ref().map(|values| tensor(values, name)).transpose()?,
        indices: sparse.indices.as_ref().map(|indices| tensor(indices, None)).transpose()?,
        dims: sparse.dims.clone(),
    })
}

/// An attribute with its type stated, its tensors unnamed, and an empty graph for each that it has.
pub(super) fn attribute(attribute: &AttributeProto) -> Result<AttributeProto> {
    let kind = attribute_type(attribute);
    // A writer may leave a zero out, or store one in a field that does not count.
    let holds = |wanted| kind == wanted && attribute.ref_attr_name().is_empty();
    let (float, integer, bytes) = (attribute.f(), attribute.i(), attribute.s());
    Ok(AttributeProto {
        name: Some(attribute.name().into()),
        ref_attr_name: text(attribute.ref_attr_name()),
        doc_string: text(attribute.doc_string()),
        r#type: if kind == AttributeType::Undefined { attribute.r#type } else { Some(kind as i32) },
        f: (holds(AttributeType::Float) || float.to_bits() != 0).then_some(float),
        i: (holds(AttributeType::Int) || integer != 0).then_some(integer),
        s: (holds(AttributeType::String) || !bytes.is_empty()).then(|| bytes.into()),
        t: attribute.t.as_ref().map(|item| tensor(item, None)).transpose()?,
        g: attribute.g.as_ref().map(|_| Default::default()),
        sparse_tensor: attribute
            .sparse_tensor
            .as_ref()
            .map(|item| sparse(item, None))
            .transpose()?,
        tp: attribute.tp.clone(),
        floats: attribute.floats.clone(),
        ints: attribute.ints.clone(),
        strings: attribute.strings.clone(),
        tensors: attribute.tensors.iter().map(|item| tensor(item, None)).collect::<Result<_>>()?,
        graphs: vec![Default::default(); attribute.graphs.len()],
        sparse_tensors: (attribute.sparse_tensors.iter().map(|item| sparse(item, None)))
            .collect::<Result<_>>()?,
        type_protos: attribute.type_protos.clone(),
    })
}

/// Normal attributes in the order of their names.
pub(super) fn attributes(attributes: &[AttributeProto]) -> Result<Vec<AttributeProto>> {
    let mut normal = attributes.iter().map(attribute).collect::<Result<Vec<_>>>()?;
    normal.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(normal)
}

/// The bytes of a normal attribute that decide what a node computes, apart from its tensors.
pub(super) fn plain_bytes(normal: &AttributeProto) -> Vec<u8> {
    let (t, tensors, sparse_tensor, sparse_tensors, doc_string) = Default::default();
    let plain =
        AttributeProto { t, tensors, sparse_tensor, sparse_tensors, doc_string, ..normal.clone() };
    prost::Message::encode_to_vec(&plain)
}

/// The value of a `Constant` node that holds a tensor.
pub(super) fn constant(node: &crate::proto::NodeProto) -> Option<Weight<'_>> {
    let is_constant = crate::proto::flat::operator(node) == ("", "Constant", "");
    node.attribute.iter().flat_map(Weight::in_attribute).next().filter(|_| is_constant)
}

/// Imports in the order of their domains. Of two versions for one domain, the later stays later.
pub(super) fn opsets(imports: &[OperatorSetIdProto]) -> Vec<OperatorSetIdProto> {
    let normal = |import: &OperatorSetIdProto| OperatorSetIdProto {
        domain: Some(domain(import.domain()).into()),
        version: import.version,
    };
    let mut imports: Vec<_> = imports.iter().map(normal).collect();
    imports.sort_by(|a, b| a.domain.cmp(&b.domain));
    imports.dedup();
    imports
}
