//! Small readers and makers of protobuf messages.

use prost::Message;
use xxhash_rust::xxh3::Xxh3Default;

use crate::error::Result;
use crate::proto::attribute_proto::AttributeType;
use crate::proto::tensor_proto::DataType;
use crate::proto::{
    AttributeProto, GraphProto, NodeProto, OperatorSetIdProto, TensorProto, TypeProto,
    ValueInfoProto, tensor_shape_proto::dimension, type_proto,
};
use crate::tensor::Tensor;

/// An attribute that has its name and type, and no value yet.
pub(crate) fn attribute(name: &str, kind: AttributeType) -> AttributeProto {
    AttributeProto { name: Some(name.into()), r#type: Some(kind.into()), ..Default::default() }
}

pub(crate) fn opset(domain: &str, version: i64) -> OperatorSetIdProto {
    OperatorSetIdProto { domain: Some(domain.into()), version: Some(version) }
}

/// An input or output of no stated type.
pub(crate) fn port(name: impl Into<String>) -> ValueInfoProto {
    ValueInfoProto { name: Some(name.into()), ..Default::default() }
}

pub(super) fn plain_node(operator: &str, inputs: &[&str], output: &str) -> NodeProto {
    NodeProto {
        op_type: Some(operator.into()),
        input: inputs.iter().map(|&name| name.into()).collect(),
        output: vec![output.into()],
        ..Default::default()
    }
}

pub(super) fn int(name: &str, number: i64) -> AttributeProto {
    AttributeProto { i: Some(number), ..attribute(name, AttributeType::Int) }
}

pub(super) fn cast(input: &str, to: DataType, output: &str) -> NodeProto {
    NodeProto { attribute: vec![int("to", to as i64)], ..plain_node("Cast", &[input], output) }
}

/// A node, and those of its subgraphs at any depth.
pub(super) fn nested(node: &NodeProto) -> Vec<&NodeProto> {
    let (mut nodes, mut next) = (vec![node], 0);
    while let Some(&node) = nodes.get(next) {
        let graphs = node.attribute.iter().flat_map(|own| own.g.iter().chain(&own.graphs));
        nodes.extend(graphs.flat_map(|graph| &graph.node));
        next += 1;
    }
    nodes
}

pub(crate) fn subgraphs_mut(node: &mut NodeProto) -> impl Iterator<Item = &mut GraphProto> {
    node.attribute.iter_mut().flat_map(|own| own.g.iter_mut().chain(&mut own.graphs))
}

/// The value of a Constant node, unless it is sparse.
pub(super) fn constant_of(node: &NodeProto) -> Result<Option<TensorProto>> {
    let ("", "Constant", [value]) = (node.domain(), node.op_type(), &node.attribute[..]) else {
        return Ok(None);
    };
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    let tensor = match value.name() {
        "value" => return Ok(value.t.clone()),
        "value_int" => Tensor::scalar(value.i()),
        "value_ints" => Tensor::vector(value.ints.clone()),
        "value_float" => Tensor::scalar(value.f()),
        "value_floats" => Tensor::vector(value.floats.clone()),
        "value_string" => Tensor::scalar(text(value.s())),
        "value_strings" => Tensor::vector(value.strings.iter().map(|item| text(item)).collect()),
        _ => return Ok(None),
    };
    tensor.to_proto(String::new()).map(Some)
}

/// A hash of a tensor's type, shape and items, which does not copy raw data.
pub(super) fn digest(tensor: &TensorProto) -> u128 {
    let mut hasher = Xxh3Default::new();
    hasher.update(&TensorProto { name: None, raw_data: None, ..tensor.clone() }.encode_to_vec());
    hasher.update(tensor.raw_data());
    hasher.digest128()
}

/// Makes named sizes anonymous: in another model, the same name may stand for another size.
pub(super) fn forget_names(kind: &mut TypeProto) {
    let (shape, inner) = match &mut kind.value {
        Some(type_proto::Value::TensorType(tensor)) => (tensor.shape.as_mut(), None),
        Some(type_proto::Value::SparseTensorType(tensor)) => (tensor.shape.as_mut(), None),
        Some(type_proto::Value::SequenceType(of)) => (None, of.elem_type.as_deref_mut()),
        Some(type_proto::Value::OptionalType(of)) => (None, of.elem_type.as_deref_mut()),
        Some(type_proto::Value::MapType(of)) => (None, of.value_type.as_deref_mut()),
        _ => (None, None),
    };
    for dim in shape.into_iter().flat_map(|shape| &mut shape.dim) {
        dim.value.take_if(|value| matches!(value, dimension::Value::DimParam(_)));
    }
    inner.into_iter().for_each(forget_names);
}
