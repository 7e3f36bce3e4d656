//! Values for serde. A tensor is its type, its shape and a flat list of its items.

use serde::ser::{Error, Serialize, SerializeMap, Serializer};

use super::NamedValue;
use crate::proto::TensorProto;
use crate::proto::items::{Items, Scalar};
use crate::proto::value::Value;

impl Serialize for NamedValue {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_map(None)?;
        fields.serialize_entry("name", &self.name)?;
        add_value(&mut fields, &self.value)?;
        fields.end()
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_map(None)?;
        add_value(&mut fields, self)?;
        fields.end()
    }
}

fn add_value<M: SerializeMap>(fields: &mut M, value: &Value) -> Result<(), M::Error> {
    match value.present() {
        Some(Value::Tensor(tensor)) => {
            fields.serialize_entry("type", crate::model::show::element(tensor.data_type()))?;
            fields.serialize_entry("shape", &tensor.dims)?;
            fields.serialize_entry("items", &List(tensor))
        }
        Some(Value::Sequence(items)) => {
            fields.serialize_entry("type", "sequence")?;
            fields.serialize_entry("items", items)
        }
        Some(Value::Map(entries)) => {
            fields.serialize_entry("type", "map")?;
            fields.serialize_entry("keys", &List(&entries[0]))?;
            fields.serialize_entry("values", &List(&entries[1]))
        }
        _ => fields.serialize_entry("type", "absent"),
    }
}

struct List<'a>(&'a TensorProto);

impl Serialize for List<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let items = Items::new(self.0).map_err(S::Error::custom)?;
        serializer.collect_seq((0..items.count).map(|position| Entry(items.get(position))))
    }
}

struct Entry<'a>(Scalar<'a>);

impl Serialize for Entry<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Scalar::Bool(item) => item.serialize(serializer),
            Scalar::Integer(item) => item.serialize(serializer),
            Scalar::Float(item) if item.is_finite() => item.serialize(serializer),
            // JSON has no such numbers.
            Scalar::Float(item) => serializer.collect_str(&item),
            Scalar::Complex(real, imaginary) => {
                [real, imaginary].map(|part| Entry(Scalar::Float(part))).serialize(serializer)
            }
            Scalar::Text(text) => String::from_utf8_lossy(text).serialize(serializer),
        }
    }
}
