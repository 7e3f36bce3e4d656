//! The items of a `TensorProto` of any type, whichever field holds them.

use bytes::Bytes;

use super::TensorProto;
use super::format::{Class, Format};
use super::tensor_proto::{DataLocation, DataType};
use crate::error::{Result, ensure, error};

/// The most axes that a tensor may declare, as in NumPy.
pub(crate) const MAX_RANK: usize = 64;
/// The most items that a tensor may declare.
const MAX_ITEMS: u64 = 1 << 40;

/// The number of items in a declared shape, which has to be within the limits.
pub(crate) fn count_items(dims: &[i64]) -> Result<usize> {
    let rank = dims.len();
    ensure!(rank <= MAX_RANK, Model, "{rank} axes exceed the limit of {MAX_RANK}");
    ensure!(dims.iter().all(|&size| size >= 0), Model, "the shape {dims:?} has a negative size");
    // Zeros are left out, so that no partial product of an accepted shape overflows.
    let bound = dims.iter().fold(1_u64, |count, &size| count.saturating_mul(size.max(1) as u64));
    match usize::try_from(bound) {
        Ok(count) if bound <= MAX_ITEMS => Ok(if dims.contains(&0) { 0 } else { count }),
        _ => Err(error!(Model, "the shape {dims:?} exceeds the limit of 2^40 items")),
    }
}

impl TensorProto {
    pub(crate) fn is_external(&self) -> bool {
        self.data_location() == DataLocation::External
    }

    /// The type and the number of items, checked against the data that is in the message.
    pub(crate) fn checked_layout(&self) -> Result<(&'static Format, usize)> {
        self.layout().map_err(|error| error.context(format_args!("tensor {:?}", self.name())))
    }

    fn layout(&self) -> Result<(&'static Format, usize)> {
        let (format, count) = (Format::of(self.data_type())?, count_items(&self.dims)?);
        ensure!(self.segment.is_none(), Model, "it is only a segment of a tensor");
        let (raw, typed) = (self.raw_data().len(), self.typed_len());
        if self.is_external() {
            ensure!(format.class != Class::Text, Model, "text cannot be stored in another file");
            return Ok((format, count));
        }
        let (found, needed, unit) = if raw > 0 {
            ensure!(format.class != Class::Text, Model, "text cannot be stored as raw data");
            ensure!(typed == 0, Model, "it has both raw and typed data");
            (raw, format.byte_len(count), "bytes")
        } else {
            let (found, needed) = self.typed_entries(format, count);
            ensure!(found == typed, Model, "its data is in the wrong field for {}", format.name);
            (found, needed as u64, "entries")
        };
        let (name, dims) = (format.name, &self.dims);
        ensure!(
            found as u64 == needed,
            Model,
            "{name}{dims:?} needs {needed} {unit}, but it has {found}"
        );
        self.check_narrow_entries(format)?;
        Ok((format, count))
    }

    fn typed_len(&self) -> usize {
        let floats = self.float_data.len() + self.double_data.len();
        let integers = self.int32_data.len() + self.int64_data.len() + self.uint64_data.len();
        floats + integers + self.string_data.len()
    }

    /// The entries that the format's typed field has, and those that it needs.
    fn typed_entries(&self, format: &Format, count: usize) -> (usize, usize) {
        match format.data_type {
            DataType::String => (self.string_data.len(), count),
            DataType::Float => (self.float_data.len(), count),
            DataType::Complex64 => (self.float_data.len(), 2 * count),
            DataType::Double => (self.double_data.len(), count),
            DataType::Complex128 => (self.double_data.len(), 2 * count),
            DataType::Int64 => (self.int64_data.len(), count),
            DataType::Uint32 | DataType::Uint64 => (self.uint64_data.len(), count),
            _ => (self.int32_data.len(), count.div_ceil(entry_bits(format) / format.bits)),
        }
    }

    /// Checks that entries which are wider than their items hold nothing beyond them.
    fn check_narrow_entries(&self, format: &Format) -> Result<()> {
        let patterns = 1_i128 << entry_bits(format).clamp(1, 64);
        let range = match format.class {
            Class::Signed if format.bits >= 8 => -patterns / 2..patterns / 2,
            Class::Unsigned if format.bits >= 8 => 0..patterns,
            // Writers disagree on whether a bit pattern is widened with its sign.
            _ => -patterns / 2..patterns,
        };
        let signed = self.int32_data.iter().map(|&entry| i128::from(entry));
        let mut entries = signed.chain(self.uint64_data.iter().map(|&entry| entry.into()));
        match entries.find(|entry| !range.contains(entry)) {
            Some(entry) => Err(error!(Model, "the entry {entry} does not fit {}", format.name)),
            None => Ok(()),
        }
    }
}

/// The bits of data in one entry of an integer field: items of 2 and 4 bits share a byte.
fn entry_bits(format: &Format) -> usize {
    if matches!(format.bits, 2 | 4) { 8 } else { format.bits }
}

/// Packs bit patterns of one width, the first into the lowest bits.
pub(crate) fn pack(bits: usize, patterns: impl Iterator<Item = u64>) -> Vec<u8> {
    let mut bytes = Vec::with_capacity((patterns.size_hint().0 * bits).div_ceil(8));
    let (mut pending, mut pending_bits) = (0_u128, 0);
    for pattern in patterns {
        pending |= u128::from(pattern & (u64::MAX >> (64 - bits))) << pending_bits;
        pending_bits += bits;
        let whole = pending_bits / 8;
        bytes.extend_from_slice(&pending.to_le_bytes()[..whole]);
        (pending, pending_bits) = (pending >> (8 * whole), pending_bits % 8);
    }
    bytes.extend((pending_bits > 0).then_some(pending as u8));
    bytes
}

/// One item of a tensor.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Scalar<'a> {
    Bool(bool),
    Integer(i128),
    Float(f64),
    Complex(f64, f64),
    Text(&'a [u8]),
}

/// A checked tensor in one representation. Two are equal when their types, shapes and bits are.
#[derive(PartialEq)]
pub(crate) struct Items<'a> {
    pub(crate) format: &'static Format,
    pub(crate) dims: &'a [i64],
    pub(crate) count: usize,
    /// The items as `raw_data` stores them, unless they are text.
    pub(crate) raw: Bytes,
    pub(crate) text: &'a [Vec<u8>],
}

impl<'a> Items<'a> {
    pub(crate) fn new(tensor: &'a TensorProto) -> Result<Self> {
        let (format, count) = tensor.checked_layout()?;
        let name = tensor.name();
        ensure!(!tensor.is_external(), Model, "tensor {name:?}: its external data is not loaded");
        let raw = match &tensor.raw_data {
            Some(raw) if !raw.is_empty() => raw.clone(),
            _ => pack_typed_field(tensor, format).into(),
        };
        Ok(Self { format, dims: &tensor.dims, count, raw, text: &tensor.string_data })
    }

    /// The bit pattern at a position, in units of `bits`.
    fn pattern(&self, position: usize, bits: usize) -> u64 {
        let (start, end) = (position * bits, (position + 1) * bits);
        let bytes = &self.raw[start / 8..end.div_ceil(8)];
        let word = bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
        (word >> (start % 8)) & (u64::MAX >> (64 - bits))
    }

    pub(crate) fn get(&self, position: usize) -> Scalar<'a> {
        let bits = self.format.bits;
        let float = |position, bits| self.format.float(self.pattern(position, bits));
        match self.format.class {
            Class::Text => Scalar::Text(&self.text[position]),
            Class::Bool => Scalar::Bool(self.raw[position] != 0),
            Class::Unsigned => Scalar::Integer(self.pattern(position, bits).into()),
            Class::Signed => {
                let raised = (self.pattern(position, bits) << (64 - bits)) as i64;
                Scalar::Integer((raised >> (64 - bits)).into())
            }
            Class::Float | Class::Minifloat(..) => Scalar::Float(float(position, bits)),
            Class::Complex => {
                Scalar::Complex(float(2 * position, bits / 2), float(2 * position + 1, bits / 2))
            }
        }
    }

    /// An item as text, with no more digits than identify it.
    pub(crate) fn show(&self, position: usize) -> String {
        let double = matches!(self.format.data_type, DataType::Double | DataType::Complex128);
        let float = |x: f64| if double { format!("{x:?}") } else { format!("{:?}", x as f32) };
        match self.get(position) {
            Scalar::Bool(item) => item.to_string(),
            Scalar::Integer(item) => item.to_string(),
            Scalar::Float(item) => float(item),
            Scalar::Complex(real, imaginary) => {
                let sign = if imaginary.is_sign_negative() { '-' } else { '+' };
                format!("{}{sign}{}j", float(real), float(imaginary.abs()))
            }
            Scalar::Text(text) => format!("{:?}", String::from_utf8_lossy(text)),
        }
    }

    /// The coordinates of a row-major position.
    pub(crate) fn index(&self, mut position: usize) -> Vec<usize> {
        let mut index = vec![0; self.dims.len()];
        for (coordinate, &size) in index.iter_mut().zip(self.dims).rev() {
            (position, *coordinate) = (position / size as usize, position % size as usize);
        }
        index
    }

    /// The items as an unnamed tensor, in `raw_data` unless they are text.
    pub(crate) fn to_proto(&self) -> TensorProto {
        let tensor = self.format.tensor(self.dims, self.raw.clone());
        TensorProto { string_data: self.text.to_vec(), ..tensor }
    }
}

impl Format {
    /// An unnamed tensor with raw data. For text, the caller fills in `string_data`.
    pub(crate) fn tensor(&self, dims: &[i64], raw: impl Into<Bytes>) -> TensorProto {
        TensorProto {
            dims: dims.to_vec(),
            data_type: Some(self.data_type as i32),
            raw_data: (self.class != Class::Text).then(|| raw.into()),
            ..Default::default()
        }
    }
}

/// Converts the typed field of a checked tensor, where at most one has entries.
fn pack_typed_field(tensor: &TensorProto, format: &Format) -> Vec<u8> {
    let bits = match format.class {
        Class::Text => return Vec::new(),
        Class::Complex => format.bits / 2,
        _ => entry_bits(format),
    };
    let patterns = (tensor.float_data.iter().map(|entry| entry.to_bits().into()))
        .chain(tensor.double_data.iter().map(|entry| entry.to_bits()))
        .chain(tensor.int32_data.iter().map(|&entry| entry as u64))
        .chain(tensor.int64_data.iter().map(|&entry| entry as u64))
        .chain(tensor.uint64_data.iter().copied());
    pack(bits, patterns)
}

/// A tensor with its name and notes, and with its items in their one normal representation.
pub(crate) fn normalized(tensor: &TensorProto) -> Result<TensorProto> {
    Ok(TensorProto {
        name: tensor.name.clone(),
        doc_string: tensor.doc_string.clone(),
        metadata_props: tensor.metadata_props.clone(),
        ..Items::new(tensor)?.to_proto()
    })
}
