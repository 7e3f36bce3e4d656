//! Tensors to and from ONNX's `TensorProto`.

use std::fmt::Display;

use bytemuck::Pod;
use bytes::Bytes;
use half::f16;

use super::{Tensor, allocate};
use crate::element::{ElementType, Primitive, with_type};
use crate::error::{Result, ensure, error};
use crate::proto::TensorProto;
use crate::proto::tensor_proto::{DataLocation, DataType};
use crate::shape::{Extents, Shape};

impl Tensor {
    /// Encodes every item: text as `string_data`, and all else as `raw_data`.
    pub(crate) fn to_proto(&self, name: String) -> Result<TensorProto> {
        let dense = self.dense()?;
        let mut proto = TensorProto {
            name: Some(name),
            data_type: Some(self.element().code()),
            dims: self.shape().iter().map(|&size| size as i64).collect(),
            ..Default::default()
        };
        if self.element() == ElementType::Utf8 {
            let texts = super::copy_texts(dense.items().iter().map(String::as_str))?;
            proto.string_data = texts.into_iter().map(Vec::from).collect();
        } else {
            proto.raw_data = Some(to_raw(dense));
        }
        Ok(proto)
    }

    /// Decodes a tensor whose items are in the message. It allocates only for items that are there.
    pub(crate) fn from_proto(proto: &TensorProto) -> Result<Self> {
        decode(proto).map_err(|error| error.context(format_args!("tensor {:?}", proto.name())))
    }
}

/// Lends a tensor's memory to a message, so that a model does not hold its weights a second time.
struct Memory(Tensor);

impl AsRef<[u8]> for Memory {
    fn as_ref(&self) -> &[u8] {
        self.0.memory().unwrap_or_default()
    }
}

fn to_raw(dense: Tensor) -> Bytes {
    let (width, memory) = (dense.element().width(), Memory(dense));
    if cfg!(target_endian = "little") {
        return Bytes::from_owner(memory);
    }
    let mut bytes = memory.as_ref().to_vec();
    swap_if_big_endian(&mut bytes, width);
    bytes.into()
}

fn swap_if_big_endian(bytes: &mut [u8], width: usize) {
    if cfg!(target_endian = "big") {
        bytes.chunks_exact_mut(width).for_each(<[u8]>::reverse);
    }
}

fn decode(proto: &TensorProto) -> Result<Tensor> {
    ensure!(proto.data_location() == DataLocation::Default, Model, "its items are in another file");
    ensure!(proto.segment.is_none(), Model, "it is only a segment of a tensor");
    let code = proto.data_type();
    let element = ElementType::from_code(code).ok_or_else(|| match DataType::try_from(code) {
        Ok(known) => error!(Model, "the type {} is not supported", known.as_str_name()),
        Err(_) => error!(Model, "{code} is not the code of a type"),
    })?;
    let shape: Extents = (proto.dims.iter().map(|&size| usize::try_from(size)))
        .collect::<Result<_, _>>()
        .map_err(|_| error!(Model, "{:?} is not a shape", proto.dims))?;
    Shape::of_extents(&shape).check_size(element.width())?;

    let Some(raw) = &proto.raw_data else {
        return from_typed_field(proto, element, &shape);
    };
    with_type!(element, T;
        integer => from_raw::<T>(&shape, raw),
        float => from_raw::<T>(&shape, raw),
        bool => convert(&shape, raw, |&byte| Ok(byte != 0)),
        text => Err(error!(Model, "text cannot be stored as raw data")),
    )
}

fn from_raw<T: Primitive + Pod>(shape: &[usize], raw: &[u8]) -> Result<Tensor> {
    let width = size_of::<T>();
    check_count(shape, width, raw.len(), "bytes")?;
    let mut items = allocate(shape)?;
    items.extend(raw.chunks_exact(width).map(bytemuck::pod_read_unaligned::<T>));
    swap_if_big_endian(bytemuck::cast_slice_mut(&mut items), width);
    Ok(Tensor::new(shape, items))
}

fn from_typed_field(proto: &TensorProto, element: ElementType, shape: &[usize]) -> Result<Tensor> {
    let small = &proto.int32_data;
    match element {
        ElementType::Bool => convert(shape, small, |&item| Ok(item != 0)),
        ElementType::I8 => convert(shape, small, narrow::<_, i8>),
        ElementType::U8 => convert(shape, small, narrow::<_, u8>),
        ElementType::I16 => convert(shape, small, narrow::<_, i16>),
        ElementType::U16 => convert(shape, small, narrow::<_, u16>),
        ElementType::I32 => convert(shape, small, |&item| Ok(item)),
        ElementType::I64 => convert(shape, &proto.int64_data, |&item| Ok(item)),
        ElementType::U32 => convert(shape, &proto.uint64_data, narrow::<_, u32>),
        ElementType::U64 => convert(shape, &proto.uint64_data, |&item| Ok(item)),
        ElementType::F16 => convert(shape, small, |bits| narrow(bits).map(f16::from_bits)),
        ElementType::F32 => convert(shape, &proto.float_data, |&item| Ok(item)),
        ElementType::F64 => convert(shape, &proto.double_data, |&item| Ok(item)),
        ElementType::Utf8 => convert(shape, &proto.string_data, |text| {
            String::from_utf8(text.clone()).map_err(|cause| error!(Model, "it holds {cause}"))
        }),
    }
}

fn convert<S, T: Primitive>(
    shape: &[usize],
    stored: &[S],
    to_item: impl Fn(&S) -> Result<T>,
) -> Result<Tensor> {
    check_count(shape, 1, stored.len(), "items")?;
    let mut items = allocate(shape)?;
    for item in stored {
        items.push(to_item(item)?);
    }
    Ok(Tensor::new(shape, items))
}

fn narrow<S: Copy + Display, T: Primitive + TryFrom<S>>(&item: &S) -> Result<T> {
    T::try_from(item).map_err(|_| error!(Model, "the item {item} does not fit {}", T::ELEMENT))
}

/// Checks that a field has `per_item` entries for each item of a shape whose size is in range.
fn check_count(shape: &[usize], per_item: usize, found: usize, unit: &str) -> Result<()> {
    let needed = shape.iter().product::<usize>() * per_item;
    let shape = Shape::of_extents(shape);
    ensure!(found == needed, Model, "the shape {shape} needs {needed} {unit}, but it has {found}");
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn empty(data_type: DataType, dims: &[i64]) -> TensorProto {
        TensorProto { data_type: Some(data_type as i32), dims: dims.into(), ..Default::default() }
    }

    #[test]
    fn raw_data_is_little_endian() {
        let proto = Tensor::new(&[2, 1], vec![0x0102_i16, -2]).to_proto("x".into()).unwrap();
        assert_eq!((proto.name(), proto.data_type(), &*proto.dims), ("x", 5, &[2, 1][..]));
        assert_eq!(proto.raw_data(), [2, 1, 0xfe, 0xff]);
        assert_eq!(Tensor::from_proto(&proto).unwrap().items::<i16>(), [0x0102, -2]);
    }

    #[test]
    fn every_type_survives_with_and_without_items() {
        for element in ElementType::ALL {
            for (shape, count) in [(&[][..], 1), (&[2, 3], 6), (&[4, 0], 0)] {
                let tensor =
                    with_type!(element, T => Tensor::new(shape, vec![T::default(); count]));
                let proto = tensor.to_proto(String::new()).unwrap();
                let back = Tensor::from_proto(&proto).unwrap();
                assert_eq!((back.element(), back.shape()), (element, shape));
                assert_eq!(back.to_proto(String::new()).unwrap(), proto);
            }
        }
    }

    #[test]
    fn typed_fields_are_read() {
        let read = |proto| Tensor::from_proto(&proto).unwrap();
        let half = TensorProto { int32_data: vec![0x3e00], ..empty(DataType::Float16, &[]) };
        assert_eq!(read(half).items::<f16>(), [f16::from_f32(1.5)]);
        let wide = TensorProto { uint64_data: vec![1 << 31], ..empty(DataType::Uint32, &[1]) };
        assert_eq!(read(wide).items::<u32>(), [1 << 31]);
        let text = TensorProto { string_data: vec!["é\0".into()], ..empty(DataType::String, &[]) };
        assert_eq!(read(text).items::<String>(), ["é\0"]);
    }

    #[test]
    fn malformed_tensors_name_their_fault() {
        let byte = || empty(DataType::Uint8, &[]);
        for (proto, cause) in [
            (empty(DataType::Float, &[1 << 40]), "needs 1099511627776 items, but it has 0"),
            (empty(DataType::Float, &[1 << 62, 1 << 62, 0]), "overflows"),
            (empty(DataType::Float, &[-1]), "[-1] is not a shape"),
            (empty(DataType::Bfloat16, &[0]), "BFLOAT16 is not supported"),
            (
                TensorProto { raw_data: Some(vec![0; 3].into()), ..byte() },
                "needs 1 bytes, but it has 3",
            ),
            (TensorProto { int32_data: vec![256], ..byte() }, "256 does not fit uint8"),
            (TensorProto { data_location: Some(1), ..byte() }, "another file"),
            (
                TensorProto { string_data: vec![vec![0xff]], ..empty(DataType::String, &[]) },
                "utf-8",
            ),
        ] {
            let error = Tensor::from_proto(&proto).err().expect(cause).to_string();
            assert!(error.contains(cause), "{error}");
        }
    }
}
