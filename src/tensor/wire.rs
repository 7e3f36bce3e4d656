//! Tensors to and from ONNX's `TensorProto`.

use bytemuck::Pod;
use bytes::Bytes;

use super::{Tensor, allocate};
use crate::element::{ElementType, Primitive, with_type};
use crate::error::{Result, error};
use crate::proto::TensorProto;
use crate::proto::items::Items;
use crate::proto::tensor_proto::DataType;
use crate::shape::Extents;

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
        } else if self.has_nibbles() {
            let byte = |pair: &[i8]| pair.iter().rfold(0, |high, &own| high << 4 | own as u8 & 0xf);
            proto.data_type = Some(DataType::Int4.into());
            proto.raw_data = Some(dense.items().chunks(2).map(byte).collect());
        } else {
            proto.raw_data = Some(to_raw(dense));
        }
        Ok(proto)
    }

    /// Decodes a tensor whose items are in the message. It allocates only for items that are there.
    pub(crate) fn from_proto(proto: &TensorProto) -> Result<Self> {
        decode(&Items::new(proto)?)
            .map_err(|error| error.context(format_args!("tensor {:?}", proto.name())))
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

fn decode(items: &Items) -> Result<Tensor> {
    let element = ElementType::from_code(items.format.data_type.into())
        .ok_or_else(|| error!(Model, "the type {} is not supported", items.format.name))?;
    let shape: Extents = items.dims.iter().map(|&size| size as usize).collect();
    with_type!(element, T;
        integer => from_raw::<T>(&shape, &items.raw),
        float => from_raw::<T>(&shape, &items.raw),
        bool => from_raw::<u8>(&shape, &items.raw)?.map(|&byte: &u8| byte != 0),
        text => {
            let texts = items.text.iter().cloned().map(String::from_utf8).collect::<Result<_, _>>();
            Ok(Tensor::new(&shape, texts.map_err(|cause| error!(Model, "it holds {cause}"))?))
        },
    )
}

fn from_raw<T: Primitive + Pod>(shape: &[usize], raw: &[u8]) -> Result<Tensor> {
    let (width, mut items) = (size_of::<T>(), allocate(shape)?);
    items.extend(raw.chunks_exact(width).map(bytemuck::pod_read_unaligned::<T>));
    swap_if_big_endian(bytemuck::cast_slice_mut(&mut items), width);
    Ok(Tensor::new(shape, items))
}

#[cfg(test)]
mod tests {
    use half::f16;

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
        let signed = TensorProto { int32_data: vec![-0x4200], ..empty(DataType::Float16, &[]) };
        assert_eq!(read(signed).items::<f16>(), [f16::from_f32(-1.5)]);
        let wide = TensorProto { uint64_data: vec![1 << 31], ..empty(DataType::Uint32, &[1]) };
        assert_eq!(read(wide).items::<u32>(), [1 << 31]);
        let text = TensorProto { string_data: vec!["é\0".into()], ..empty(DataType::String, &[]) };
        assert_eq!(read(text).items::<String>(), ["é\0"]);
    }

    #[test]
    fn malformed_tensors_name_their_fault() {
        let byte = || empty(DataType::Uint8, &[]);
        for (proto, cause) in [
            (empty(DataType::Float, &[1 << 40]), "needs 1099511627776 entries, but it has 0"),
            (empty(DataType::Float, &[1 << 62, 1 << 62, 0]), "exceeds the limit"),
            (empty(DataType::Float, &[-1]), "[-1] has a negative size"),
            (empty(DataType::Float8e5m2, &[0]), "float8e5m2 is not supported"),
            (
                TensorProto { raw_data: Some(vec![0; 3].into()), ..byte() },
                "needs 1 bytes, but it has 3",
            ),
            (TensorProto { int32_data: vec![256], ..byte() }, "256 does not fit uint8"),
            (TensorProto { data_location: Some(1), ..byte() }, "is not loaded"),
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
