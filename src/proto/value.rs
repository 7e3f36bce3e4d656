//! What a model takes and gives, and the messages that store it.

use bytes::Bytes;
use prost::Message;

use super::file::{encode, explain};
use super::format::{Class, Format};
use super::items::{Items, Scalar, pack};
use super::sequence_proto::DataType as Kind;
use super::tensor_proto::DataType;
use super::type_proto::Value as Type;
use super::{MapProto, OptionalProto, SequenceProto, TensorProto, TypeProto};
use crate::error::{Result, ensure, error};

/// An input or output of any model.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// A dense tensor of any element type. Its own name does not count.
    Tensor(Box<TensorProto>),
    /// A list of values.
    Sequence(Vec<Value>),
    /// A dictionary, as a vector of keys and an equally long vector of values.
    Map(Box<[TensorProto; 2]>),
    /// A value that may be absent.
    Optional(Option<Box<Value>>),
}

impl From<TensorProto> for Value {
    fn from(tensor: TensorProto) -> Self {
        Self::Tensor(Box::new(tensor))
    }
}

impl Value {
    /// Decodes a value and its name. The messages do not say which of them they are, so without
    /// a declared type it is the first that accounts for all of the bytes.
    pub(crate) fn decode(bytes: &Bytes, declared: Option<&TypeProto>) -> Result<(String, Self)> {
        match declared.and_then(|declared| declared.value.as_ref()) {
            Some(Type::SequenceType(_)) => read::<SequenceProto>(bytes, false),
            Some(Type::MapType(_)) => read::<MapProto>(bytes, false),
            // Some writers store what an optional holds, without the optional.
            Some(Type::OptionalType(inner)) => read::<OptionalProto>(bytes, true).or_else(|_| {
                let (name, value) = Self::decode(bytes, inner.elem_type.as_deref())?;
                Ok((name, Self::Optional(Some(Box::new(value)))))
            }),
            Some(_) => read::<TensorProto>(bytes, false),
            None => read::<TensorProto>(bytes, false).or_else(|as_tensor| {
                read::<SequenceProto>(bytes, true)
                    .or_else(|_| read::<MapProto>(bytes, true))
                    .or_else(|_| read::<OptionalProto>(bytes, true))
                    .map_err(|_| as_tensor)
            }),
        }
    }

    pub(crate) fn encode(&self, name: &str) -> Result<Vec<u8>> {
        let name = Some(name.to_owned());
        match self {
            Self::Tensor(tensor) => encode(&TensorProto { name, ..(**tensor).clone() }),
            Self::Sequence(items) => encode(&SequenceProto { name, ..to_sequence(items)? }),
            Self::Map(entries) => encode(&MapProto { name, ..to_map(entries)? }),
            Self::Optional(item) => {
                encode(&OptionalProto { name, ..to_optional(item.as_deref())? })
            }
        }
    }

    pub(crate) fn tensors_mut(&mut self) -> Vec<&mut TensorProto> {
        match self {
            Self::Tensor(tensor) => vec![tensor],
            Self::Sequence(items) => items.iter_mut().flat_map(Self::tensors_mut).collect(),
            Self::Map(entries) => entries.iter_mut().collect(),
            Self::Optional(item) => item.iter_mut().flat_map(|item| item.tensors_mut()).collect(),
        }
    }

    fn kind(&self) -> Kind {
        match self {
            Self::Tensor(_) => Kind::Tensor,
            Self::Sequence(_) => Kind::Sequence,
            Self::Map(_) => Kind::Map,
            Self::Optional(_) => Kind::Optional,
        }
    }

    /// What is inside any optionals, unless that is absent.
    pub(crate) fn present(&self) -> Option<&Self> {
        match self {
            Self::Optional(item) => item.as_ref()?.present(),
            _ => Some(self),
        }
    }
}

/// A message that stores a value.
trait Stored: Message + Default {
    const NOUN: &str;
    fn take_name(&mut self) -> Option<String>;
    fn into_value(self) -> Result<Value>;
}

/// Reads one message. With `exactly`, it must have no field that this kind of message lacks.
fn read<M: Stored>(bytes: &Bytes, exactly: bool) -> Result<(String, Value)> {
    let refuse =
        |cause: &str| error!(Model, "not an ONNX {}, or a truncated one: {cause}", M::NOUN);
    if bytes.is_empty() {
        return Err(refuse("it is empty"));
    }
    let mut message =
        M::decode(bytes.clone()).map_err(|cause| refuse(&explain(&cause)).caused_by(cause))?;
    ensure!(!exactly || message.encoded_len() == bytes.len(), Model, "it has foreign fields");
    let name = message.take_name().unwrap_or_default();
    Ok((name, message.into_value().map_err(|cause| refuse(&cause.to_string()))?))
}

impl Stored for TensorProto {
    const NOUN: &str = "tensor";

    fn take_name(&mut self) -> Option<String> {
        self.name.clone()
    }

    fn into_value(self) -> Result<Value> {
        ensure!(self.data_type.is_some(), Model, "it has no element type");
        self.checked_layout()?;
        Ok(self.into())
    }
}

impl Stored for SequenceProto {
    const NOUN: &str = "sequence";

    fn take_name(&mut self) -> Option<String> {
        self.name.take()
    }

    fn into_value(self) -> Result<Value> {
        ensure!(self.elem_type.is_some_and(Kind::is_valid), Model, "it has no kind of item");
        ensure!(self.sparse_tensor_values.is_empty(), Model, "sparse values are not supported");
        let kind = self.elem_type();
        let items = (self.tensor_values.into_iter().map(Stored::into_value))
            .chain(self.sequence_values.into_iter().map(Stored::into_value))
            .chain(self.map_values.into_iter().map(Stored::into_value))
            .chain(self.optional_values.into_iter().map(Stored::into_value));
        let items: Vec<_> = items.collect::<Result<_>>()?;
        let is_uniform = items.iter().all(|item| item.kind() as i32 == kind);
        ensure!(is_uniform, Model, "its items are not of the kind that it states");
        Ok(Value::Sequence(items))
    }
}

impl Stored for OptionalProto {
    const NOUN: &str = "optional";

    fn take_name(&mut self) -> Option<String> {
        self.name.take()
    }

    fn into_value(self) -> Result<Value> {
        ensure!(self.elem_type.is_some_and(Kind::is_valid), Model, "it has no kind of item");
        ensure!(self.sparse_tensor_value.is_none(), Model, "sparse values are not supported");
        let kind = self.elem_type();
        let item = (self.tensor_value.map(Stored::into_value))
            .or(self.sequence_value.map(Stored::into_value))
            .or(self.map_value.map(Stored::into_value))
            .or(self.optional_value.map(|inner| inner.into_value()));
        let item = item.transpose()?;
        let is_stated = item.iter().all(|item| item.kind() as i32 == kind);
        ensure!(is_stated, Model, "its item is not of the kind that it states");
        Ok(Value::Optional(item.map(Box::new)))
    }
}

impl Stored for MapProto {
    const NOUN: &str = "map";

    fn take_name(&mut self) -> Option<String> {
        self.name.take()
    }

    fn into_value(self) -> Result<Value> {
        let format = Format::of(self.key_type())?;
        let keys = match format.class {
            Class::Text => vector(format, self.string_keys.len(), Vec::new(), self.string_keys),
            Class::Signed | Class::Unsigned => {
                let raw = pack(format.bits, self.keys.iter().map(|&key| key as u64));
                vector(format, self.keys.len(), raw, Vec::new())
            }
            _ => return Err(error!(Model, "its keys cannot be {}", format.name)),
        };
        let scalars = self.values.map(|values| values.tensor_values).unwrap_or_default();
        ensure!(keys.dims == [scalars.len() as i64], Model, "it lacks a tensor for each key");
        let format =
            Format::of(scalars.first().map_or(DataType::Float as i32, TensorProto::data_type))?;
        let (mut raw, mut text) = (Vec::new(), Vec::new());
        for scalar in &scalars {
            let items = Items::new(scalar)?;
            let fits = (items.format, items.count, format.bits % 8) == (format, 1, 0);
            ensure!(fits, Model, "its values are not single items of one ordinary type");
            raw.extend_from_slice(&items.raw);
            text.extend_from_slice(items.text);
        }
        Ok(Value::Map(Box::new([keys, vector(format, scalars.len(), raw, text)])))
    }
}

fn vector(format: &Format, count: usize, raw: Vec<u8>, string_data: Vec<Vec<u8>>) -> TensorProto {
    TensorProto { string_data, ..format.tensor(&[count as i64], raw) }
}

/// The keys and the values of a map, which are equally many.
pub(crate) fn map_entries([keys, values]: &[TensorProto; 2]) -> Result<[Items<'_>; 2]> {
    let (keys, values) = (Items::new(keys)?, Items::new(values)?);
    let (first, second) = (keys.count, values.count);
    ensure!(first == second, Value, "a map has {first} keys but {second} values");
    Ok([keys, values])
}

fn to_sequence(items: &[Value]) -> Result<SequenceProto> {
    let kind = items.first().map_or(Kind::Tensor, Value::kind);
    let mut sequence = SequenceProto { elem_type: Some(kind as i32), ..Default::default() };
    for item in items {
        ensure!(item.kind() == kind, Value, "a sequence mixes kinds of value");
        match item {
            Value::Tensor(tensor) => sequence.tensor_values.push((**tensor).clone()),
            Value::Sequence(items) => sequence.sequence_values.push(to_sequence(items)?),
            Value::Map(entries) => sequence.map_values.push(to_map(entries)?),
            Value::Optional(item) => sequence.optional_values.push(to_optional(item.as_deref())?),
        }
    }
    Ok(sequence)
}

fn to_optional(item: Option<&Value>) -> Result<OptionalProto> {
    let mut one = to_sequence(item.map_or(&[], std::slice::from_ref))?;
    Ok(OptionalProto {
        elem_type: if item.is_some() { one.elem_type } else { Some(Kind::Undefined as i32) },
        tensor_value: one.tensor_values.pop(),
        sequence_value: one.sequence_values.pop(),
        map_value: one.map_values.pop(),
        optional_value: one.optional_values.pop().map(Box::new),
        ..Default::default()
    })
}

fn to_map(entries: &[TensorProto; 2]) -> Result<MapProto> {
    let [keys, values] = map_entries(entries)?;
    let mut map = MapProto { key_type: Some(keys.format.data_type as i32), ..Default::default() };
    let (mut scalars, width) = (Vec::new(), values.format.bits / 8);
    ensure!(values.format.bits % 8 == 0, Value, "a map cannot hold {}", values.format.name);
    for position in 0..keys.count {
        match keys.get(position) {
            Scalar::Integer(key) => map.keys.push(key as i64),
            Scalar::Text(key) => map.string_keys.push(key.into()),
            _ => return Err(error!(Value, "the keys of a map cannot be {}", keys.format.name)),
        }
        let scalar =
            values.format.tensor(&[], values.raw.slice(position * width..(position + 1) * width));
        let string_data = values.text.get(position).cloned().into_iter().collect();
        scalars.push(TensorProto { string_data, ..scalar }.into());
    }
    Ok(MapProto { values: Some(to_sequence(&scalars)?), ..map })
}
