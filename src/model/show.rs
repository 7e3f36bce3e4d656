//! Parts of a model as text that is safe to print.

use std::fmt::Display;

use crate::proto::flat::{Weight, operator};
use crate::proto::format::Format;
use crate::proto::items::Items;
pub(super) use crate::proto::name::Name;
use crate::proto::tensor_shape_proto::dimension;
use crate::proto::type_proto::Value as Type;
use crate::proto::{AttributeProto, NodeProto, TensorShapeProto, TypeProto};

/// How many entries of a list are shown before an ellipsis.
const PREVIEW: usize = 8;

pub(super) fn join(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

pub(super) fn preview(items: impl ExactSizeIterator<Item = impl Display>) -> String {
    let count = items.len();
    let rest = if count > PREVIEW { format!(", … {count} in all") } else { String::new() };
    format!("[{}{rest}]", join(items.take(PREVIEW)))
}

/// A count with its noun, such as `1 node` or `2 nodes`.
pub(super) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub(super) fn byte_size(bytes: u64) -> String {
    let units = [("GiB", 30), ("MiB", 20), ("KiB", 10)];
    match units.into_iter().find(|(_, shift)| bytes >> shift > 0) {
        Some((unit, shift)) => format!("{:.1} {unit}", bytes as f64 / f64::from(1 << shift)),
        None => format!("{bytes} B"),
    }
}

/// An operator's name, after its domain unless that is the standard one.
pub(super) fn operator_name(node: &NodeProto) -> String {
    let (domain, name, overload) = operator(node);
    let dot = if domain.is_empty() { "" } else { "." };
    let colon = if overload.is_empty() { "" } else { ":" };
    format!("{domain}{dot}{name}{colon}{overload}")
}

pub(super) fn element(code: i32) -> &'static str {
    Format::of(code).map_or("?", |format| format.name)
}

/// A type such as `float32[N, 3]`. A question mark stands for whatever is unknown.
pub(super) fn value_type(declared: Option<&TypeProto>) -> String {
    match declared.and_then(|declared| declared.value.as_ref()) {
        None => "?".into(),
        Some(Type::TensorType(tensor)) => tensor_type(tensor.elem_type(), tensor.shape.as_ref()),
        Some(Type::SparseTensorType(sparse)) => {
            format!("sparse {}", tensor_type(sparse.elem_type(), sparse.shape.as_ref()))
        }
        Some(Type::SequenceType(list)) => {
            format!("sequence<{}>", value_type(list.elem_type.as_deref()))
        }
        Some(Type::OptionalType(inner)) => {
            format!("optional<{}>", value_type(inner.elem_type.as_deref()))
        }
        Some(Type::MapType(map)) => {
            format!("map<{}, {}>", element(map.key_type()), value_type(map.value_type.as_deref()))
        }
        Some(Type::OpaqueType(opaque)) => {
            format!("opaque<{}, {}>", Name(opaque.domain()), Name(opaque.name()))
        }
    }
}

fn tensor_type(code: i32, shape: Option<&TensorShapeProto>) -> String {
    let Some(shape) = shape else { return format!("{}[...]", element(code)) };
    let sizes = shape.dim.iter().map(|dim| match &dim.value {
        Some(dimension::Value::DimValue(size)) => size.to_string(),
        Some(dimension::Value::DimParam(name)) if !name.is_empty() => Name(name).to_string(),
        _ => "?".into(),
    });
    format!("{}[{}]", element(code), join(sizes))
}

pub(super) fn weight_type(weight: Weight) -> String {
    let sparse = if matches!(weight, Weight::Sparse(_)) { "sparse " } else { "" };
    format!("{sparse}{}{:?}", element(weight.data_type()), weight.dims())
}

/// A constant's type, and its items if they are few.
pub(super) fn weight(weight: Weight) -> String {
    if let Weight::Dense(tensor) = weight
        && tensor.checked_layout().is_ok_and(|(_, count)| (1..=PREVIEW).contains(&count))
        && let Ok(items) = Items::new(tensor)
    {
        let listed = join((0..items.count).map(|position| items.show(position)));
        return format!("{} {{{listed}}}", weight_type(weight));
    }
    weight_type(weight)
}

/// An attribute's value. It goes by the fields, since the first models do not state a type.
pub(super) fn attribute_value(attribute: &AttributeProto) -> String {
    use crate::proto::attribute_proto::AttributeType as A;
    let text = |bytes: &[u8]| format!("{:?}", String::from_utf8_lossy(bytes));
    if !attribute.ref_attr_name().is_empty() {
        return format!("@{}", Name(attribute.ref_attr_name()));
    }
    match super::normal::attribute_type(attribute) {
        A::Undefined => "?".into(),
        A::Float => format!("{:?}", attribute.f()),
        A::Int => attribute.i().to_string(),
        A::String => text(attribute.s()),
        A::Floats => preview(attribute.floats.iter().map(|item| format!("{item:?}"))),
        A::Ints => preview(attribute.ints.iter()),
        A::Strings => preview(attribute.strings.iter().map(|item| text(item))),
        A::Tensor | A::SparseTensor => join(Weight::in_attribute(attribute).map(weight)),
        A::Tensors | A::SparseTensors => {
            preview(Weight::in_attribute(attribute).collect::<Vec<_>>().into_iter().map(weight))
        }
        A::TypeProto => value_type(attribute.tp.as_ref()),
        A::TypeProtos => preview(attribute.type_protos.iter().map(|item| value_type(Some(item)))),
        A::Graph => "a graph".into(),
        A::Graphs => counted(attribute.graphs.len(), "graph"),
    }
}

/// A node's attributes as `name = value`, except those that hold graphs.
pub(super) fn settings(node: &NodeProto) -> impl Iterator<Item = String> {
    let plain = node.attribute.iter().filter(|item| item.g.is_none() && item.graphs.is_empty());
    plain.map(|item| format!("{} = {}", Name(item.name()), attribute_value(item)))
}
