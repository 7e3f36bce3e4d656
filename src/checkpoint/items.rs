//! Arrays to and from the format's types and bytes.

use std::marker::PhantomData;

use bytemuck::Pod;
use bytes::Bytes;
use safetensors::tensor::{Dtype, TensorInfo};

use crate::array::{Array, DType};
use crate::dtypes::complex;
use crate::element::ElementType::{self, *};
use crate::element::{Primitive, with_type};
use crate::error::{Result, error};
use crate::functions::stack;
use crate::proto::TensorProto;
use crate::shape::Extents;
use crate::tensor::Tensor;

/// The types whose bytes are the same in safetensors and in ONNX.
#[rustfmt::skip]
const SHARED: [(Dtype, ElementType); 13] = [
    (Dtype::BOOL, Bool),
    (Dtype::I8, I8), (Dtype::I16, I16), (Dtype::I32, I32), (Dtype::I64, I64),
    (Dtype::U8, U8), (Dtype::U16, U16), (Dtype::U32, U32), (Dtype::U64, U64),
    (Dtype::F16, F16), (Dtype::BF16, BF16), (Dtype::F32, F32), (Dtype::F64, F64),
];

/// Bytes that are aligned and ordered as this machine's numbers are.
struct Shared<T>(Bytes, PhantomData<T>);

impl<T: Primitive + Pod> Shared<T> {
    /// A tensor on the same memory, if the bytes allow one.
    fn tensor(dims: &[i64], bytes: Bytes) -> Option<Tensor> {
        let fits =
            cfg!(target_endian = "little") && bytemuck::try_cast_slice::<_, T>(&bytes).is_ok();
        let shape: Extents = dims.iter().map(|&size| size as usize).collect();
        fits.then(|| Tensor::from_owner(&shape, Self(bytes, PhantomData)))
    }
}

impl<T: Pod> AsRef<[T]> for Shared<T> {
    fn as_ref(&self) -> &[T] {
        bytemuck::cast_slice(&self.0)
    }
}

/// The array that some of a file's bytes hold, or `None` if there is no dtype for it.
pub(super) fn decode(name: &str, stored: &TensorInfo, bytes: Bytes) -> Result<Option<Array>> {
    let array = |element: ElementType, bytes: Bytes, inner: &[usize]| {
        let proto = TensorProto {
            name: Some(name.into()),
            data_type: Some(element.code()),
            dims: stored.shape.iter().chain(inner).map(|&size| size as i64).collect(),
            raw_data: Some(bytes),
            ..Default::default()
        };
        proto.checked_layout()?;
        let bytes = proto.raw_data.clone().unwrap_or_default();
        let shared = with_type!(element, T;
            integer => Shared::<T>::tensor(&proto.dims, bytes),
            float => Shared::<T>::tensor(&proto.dims, bytes),
            // A file may hold bytes that are neither 0 nor 1.
            bool => None,
            text => None,
        );
        shared.map_or_else(|| Tensor::from_proto(&proto), Ok).map(Array::constant)
    };
    Ok(Some(match stored.dtype {
        Dtype::C64 => {
            let pairs = array(F32, bytes, &[2])?;
            complex(pairs.get(crate::idx![..., 0])?, pairs.get(crate::idx![..., 1])?)?
        }
        dtype => match SHARED.iter().find(|(shared, _)| *shared == dtype) {
            Some(&(_, element)) => array(element, bytes, &[])?,
            None => return Ok(None),
        },
    }))
}

pub(super) fn encode(array: &Array) -> Result<(Dtype, Bytes)> {
    let dtype = array.dtype();
    let (code, items) = match SHARED.iter().find(|(_, shared)| dtype.element() == Some(*shared)) {
        Some(&(code, _)) => (code, array.clone()),
        None if dtype == DType::COMPLEX64 => (Dtype::C64, stack(&array.fields(), -1)?),
        None => return Err(error!(DType, "safetensors cannot hold {dtype}")),
    };
    Ok((code, items.tensors()?[0].to_proto(String::new())?.raw_data.unwrap_or_default()))
}
