//! The values of raw operators' attributes.

use crate::array::{Array, DType};
use crate::error::{Result, error};
use crate::graph::attribute;
use crate::proto::attribute_proto::AttributeType;
use crate::proto::{AttributeProto, GraphProto, TensorProto};

/// The value of an attribute of an [`Operator`](super::Operator).
///
/// It converts from an integer, a float or a text, and from a list of one of those; from a `bool`
/// or a [`DType`], as the integer that ONNX uses; from an [`Array`] that is a value; and from a
/// [`TensorProto`], a [`GraphProto`] that uses nothing outside it, or any [`AttributeProto`].
/// ONNX stores floats with 32 bits, and does not take an integer for a float.
#[derive(Clone, Debug)]
pub struct Attribute(Result<AttributeProto>);

impl Attribute {
    pub(super) fn named(&self, name: &str) -> Result<AttributeProto> {
        let named = |value| AttributeProto { name: Some(name.into()), ..value };
        self.0.clone().map(named).map_err(|error| error.context(format_args!("attribute {name:?}")))
    }
}

/// Implements the conversions from one item and from lists, given the fields that hold them.
macro_rules! items {
    ($($item:ty: $kind:ident $field:ident, $kinds:ident $fields:ident, $convert:expr;)+) => {$(
        impl From<$item> for Attribute {
            fn from(item: $item) -> Self {
                AttributeProto { $field: Some($convert(item)), ..attribute("", AttributeType::$kind) }.into()
            }
        }

        impl From<Vec<$item>> for Attribute {
            fn from(items: Vec<$item>) -> Self {
                let $fields = items.into_iter().map($convert).collect();
                AttributeProto { $fields, ..attribute("", AttributeType::$kinds) }.into()
            }
        }

        impl From<&[$item]> for Attribute {
            fn from(items: &[$item]) -> Self { items.to_vec().into() }
        }

        impl<const N: usize> From<[$item; N]> for Attribute {
            fn from(items: [$item; N]) -> Self { Vec::from(items).into() }
        }
    )+};
}

items! {
    bool: Int i, Ints ints, i64::from;
    i32: Int i, Ints ints, i64::from;
    i64: Int i, Ints ints, i64::from;
    isize: Int i, Ints ints, |item: isize| item as i64;
    usize: Int i, Ints ints, |item: usize| i64::try_from(item).unwrap_or(i64::MAX);
    f32: Float f, Floats floats, f32::from;
    f64: Float f, Floats floats, |item: f64| item as f32;
    &str: String s, Strings strings, Vec::from;
    String: String s, Strings strings, Vec::from;
    TensorProto: Tensor t, Tensors tensors, TensorProto::from;
    GraphProto: Graph g, Graphs graphs, GraphProto::from;
}

impl From<AttributeProto> for Attribute {
    fn from(value: AttributeProto) -> Self {
        Self(Ok(value))
    }
}

impl From<DType> for Attribute {
    fn from(dtype: DType) -> Self {
        match dtype.element() {
            Some(element) => element.code().into(),
            None => Self(Err(error!(DType, "dtype {dtype} is no type of an ONNX tensor"))),
        }
    }
}

impl From<&Array> for Attribute {
    fn from(array: &Array) -> Self {
        let tensor = array.primitive().and_then(|_| array.tensors()?[0].to_proto(String::new()));
        tensor.map_or_else(|error| Self(Err(error)), Self::from)
    }
}
