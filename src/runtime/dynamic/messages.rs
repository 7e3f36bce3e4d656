//! Values and types of any model, to and from ONNX's messages. Unlike arrays, they are copied.

use std::{ptr, slice};

use ort::sys::{
    ONNXType, OrtAllocator, OrtStatusPtr, OrtTensorTypeAndShapeInfo, OrtTypeInfo, OrtValue,
};

use super::api::{Api, Owned, call, check, get, text};
use super::library::Runtime;
use super::values::{layout, read_string, write_text};
use crate::error::{Result, ensure, error};
use crate::proto::format::{Class, Format};
use crate::proto::items::{Items, count_items};
use crate::proto::tensor_proto::DataType;
use crate::proto::tensor_shape_proto::{Dimension, dimension};
use crate::proto::type_proto::{self, Value as Type};
use crate::proto::value::Value;
use crate::proto::whole::reserve;
use crate::proto::{TensorProto, TensorShapeProto, TypeProto};

// Kinds are read as integers, because a later runtime may have some that the C enum does not.
const TENSOR: i32 = ONNXType::ONNX_TYPE_TENSOR as i32;
const SEQUENCE: i32 = ONNXType::ONNX_TYPE_SEQUENCE as i32;
const MAP: i32 = ONNXType::ONNX_TYPE_MAP as i32;
const OPTIONAL: i32 = ONNXType::ONNX_TYPE_OPTIONAL as i32;

/// `CreateTensorAsOrtValue`, with the element type as an integer for the same reason.
type CreateTensor = unsafe extern "system" fn(
    *mut OrtAllocator,
    *const i64,
    usize,
    i32,
    *mut *mut OrtValue,
) -> OrtStatusPtr;

/// The types whose codes differ, with their codes in the C API.
const RENUMBERED: [(DataType, i32); 3] =
    [(DataType::Uint2, 24), (DataType::Int2, 25), (DataType::Float8e8m0, 26)];

fn to_c_code(element: DataType) -> i32 {
    RENUMBERED.iter().find(|entry| entry.0 == element).map_or(element as i32, |entry| entry.1)
}

fn from_c_code(code: i32) -> i32 {
    RENUMBERED.iter().find(|entry| entry.1 == code).map_or(code, |entry| entry.0 as i32)
}

/// Checks that the runtime is known to lay a type out as `raw_data` does.
fn check_layout(format: &Format) -> Result<()> {
    let is_same = format.bits != 6 && cfg!(target_endian = "little");
    ensure!(is_same, DType, "{} cannot be exchanged with ONNX Runtime", format.name);
    Ok(())
}

pub(super) fn write(runtime: &Runtime, value: &Value) -> Result<Owned<OrtValue>> {
    let (parts, kind): (Result<Vec<_>>, _) = match value.present() {
        Some(Value::Tensor(tensor)) => return write_tensor(runtime, tensor),
        Some(Value::Sequence(items)) if !items.is_empty() => {
            (items.iter().map(|item| write(runtime, item)).collect(), ONNXType::ONNX_TYPE_SEQUENCE)
        }
        Some(Value::Map(entries)) => {
            crate::proto::value::map_entries(entries)?;
            (
                entries.iter().map(|part| write_tensor(runtime, part)).collect(),
                ONNXType::ONNX_TYPE_MAP,
            )
        }
        _ => return Err(error!(Runtime, "ONNX Runtime cannot take an empty value inside another")),
    };
    let (api, parts) = (runtime.api, parts?);
    let pointers: Vec<_> = parts.iter().map(|part| part.pointer().cast_const()).collect();
    // SAFETY: the parts are live, and the new value copies or shares what it needs of them.
    unsafe {
        let value = get!(api.CreateValue(pointers.as_ptr(), pointers.len(), kind))?;
        Ok(Owned::new(value, api.ReleaseValue))
    }
}

fn write_tensor(runtime: &Runtime, tensor: &TensorProto) -> Result<Owned<OrtValue>> {
    let (api, items, mut value) = (runtime.api, Items::new(tensor)?, ptr::null_mut());
    check_layout(items.format)?;
    let (dims, code) = (items.dims, to_c_code(items.format.data_type));
    // SAFETY: a C enum is passed as an integer. The new tensor has room for the checked items.
    unsafe {
        let create =
            std::mem::transmute::<*const (), CreateTensor>(api.CreateTensorAsOrtValue as _);
        check(api, create(runtime.allocator, dims.as_ptr(), dims.len(), code, &mut value))?;
        let value = Owned::new(value, api.ReleaseValue);
        if !items.raw.is_empty() {
            let memory = get!(api.GetTensorMutableData(value.pointer()))?;
            ptr::copy_nonoverlapping(items.raw.as_ptr(), memory.cast(), items.raw.len());
        }
        write_text(api, &value, items.text)?;
        Ok(value)
    }
}

pub(super) fn read(runtime: &Runtime, value: &Owned<OrtValue>) -> Result<Value> {
    let (api, pointer, mut kind) = (runtime.api, value.pointer(), 0_i32);
    // SAFETY: the value is live, indices are checked by the runtime, and each part is a new value.
    unsafe {
        if pointer.is_null() || get!(api.HasValue(pointer))? == 0 {
            return Ok(Value::Optional(None));
        }
        call!(api.GetValueType(pointer, (&raw mut kind).cast()))?;
        let part = |index: usize| {
            let part = get!(api.GetValue(pointer, index as i32, runtime.allocator));
            part.map(|part| Owned::new(part, api.ReleaseValue))
        };
        match kind {
            TENSOR => read_tensor(api, value).map(Value::from),
            SEQUENCE => {
                let items = (0..get!(api.GetValueCount(pointer))?)
                    .map(|index| read(runtime, &part(index)?));
                items.collect::<Result<_>>().map(Value::Sequence)
            }
            MAP => Ok(Value::Map(Box::new([
                read_tensor(api, &part(0)?)?,
                read_tensor(api, &part(1)?)?,
            ]))),
            _ => Err(error!(DType, "sparse and opaque values are not supported")),
        }
    }
}

fn read_tensor(api: Api, value: &Owned<OrtValue>) -> Result<TensorProto> {
    // SAFETY: the value is a live tensor, and the description is a new object.
    let (code, dims) = unsafe {
        let info = get!(api.GetTensorTypeAndShape(value.pointer()))?;
        layout(api, Owned::new(info, api.ReleaseTensorTypeAndShapeInfo).pointer())?
    };
    let (format, count) = (Format::of(from_c_code(code))?, count_items(&dims)?);
    check_layout(format)?;
    let length = format.byte_len(count);
    let mut raw = reserve(length)?;
    if length > 0 {
        // SAFETY: a tensor of this type and shape has that many bytes.
        raw.extend_from_slice(unsafe {
            let memory = get!(api.GetTensorMutableData(value.pointer()))?;
            slice::from_raw_parts(memory.cast::<u8>(), length as usize)
        });
    }
    let texts = if format.class == Class::Text { 0..count } else { 0..0 };
    let string_data = texts.map(|index| read_string(api, value, index)).collect::<Result<_>>()?;
    Ok(TensorProto { string_data, ..format.tensor(&dims, raw) })
}

/// A type as the runtime describes it, which gives a tensor of unknown rank no axes.
pub(super) fn read_type(api: Api, info: &Owned<OrtTypeInfo>) -> Result<TypeProto> {
    let (info, mut kind, mut key) = (info.pointer(), 0_i32, 0_i32);
    // SAFETY: each cast is for the description's own kind and borrows from it. Each inner
    // description is a new object.
    let value = unsafe {
        call!(api.GetOnnxTypeFromTypeInfo(info, (&raw mut kind).cast()))?;
        let inner = |inner| {
            read_type(api, &Owned::new(inner, api.ReleaseTypeInfo))
                .map(|known| Some(Box::new(known)))
        };
        match kind {
            TENSOR => Some(read_tensor_type(api, get!(api.CastTypeInfoToTensorInfo(info))?)?),
            SEQUENCE => {
                let list = get!(api.CastTypeInfoToSequenceTypeInfo(info))?;
                let elem_type = inner(get!(api.GetSequenceElementType(list))?)?;
                Some(Type::SequenceType(Box::new(type_proto::Sequence { elem_type })))
            }
            OPTIONAL => {
                let optional = get!(api.CastTypeInfoToOptionalTypeInfo(info))?;
                let elem_type = inner(get!(api.GetOptionalContainedTypeInfo(optional))?)?;
                Some(Type::OptionalType(Box::new(type_proto::Optional { elem_type })))
            }
            MAP => {
                let map = get!(api.CastTypeInfoToMapTypeInfo(info))?;
                call!(api.GetMapKeyType(map, (&raw mut key).cast()))?;
                let value_type = inner(get!(api.GetMapValueType(map))?)?;
                Some(Type::MapType(Box::new(type_proto::Map { key_type: Some(key), value_type })))
            }
            _ => None,
        }
    };
    Ok(TypeProto { value, denotation: None })
}

/// # Safety
/// `info` is live.
unsafe fn read_tensor_type(api: Api, info: *const OrtTensorTypeAndShapeInfo) -> Result<Type> {
    // SAFETY: the caller's promise. There is a name for each axis, which `info` owns.
    let (code, dims, names) = unsafe {
        let (code, dims) = layout(api, info)?;
        let mut names = vec![c"".as_ptr(); dims.len()];
        call!(api.GetSymbolicDimensions(info, names.as_mut_ptr(), names.len()))?;
        (code, dims, names.into_iter().map(|name| text(name)).collect::<Vec<_>>())
    };
    let dim = dims.into_iter().zip(names).map(|(size, name)| {
        let named = (!name.is_empty()).then_some(dimension::Value::DimParam(name));
        let value = if size >= 0 { Some(dimension::Value::DimValue(size)) } else { named };
        Dimension { value, denotation: None }
    });
    let shape = Some(TensorShapeProto { dim: dim.collect() }).filter(|shape| !shape.dim.is_empty());
    Ok(Type::TensorType(type_proto::Tensor { elem_type: Some(from_c_code(code)), shape }))
}
