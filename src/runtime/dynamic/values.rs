//! Tensors into and out of the runtime. Numbers are shared, and only text is copied.

use std::marker::PhantomData;
use std::ops::Range;
use std::{ptr, slice};

use ort::sys::{ONNXTensorElementDataType, OrtTensorTypeAndShapeInfo, OrtValue};
use smallvec::{SmallVec, smallvec};

use super::api::{Api, Owned, call, get};
use super::library::Runtime;
use crate::element::{ElementType, Primitive, with_type};
use crate::error::{Result, ensure, error};
use crate::proto::tensor_proto::DataType;
use crate::runtime::Feed;
use crate::shape::Extents;
use crate::tensor::{Tensor, allocate};

type Dims = SmallVec<[i64; 6]>;

/// Items that are lent to the runtime, which never writes to an input.
pub(super) struct Input<'a> {
    value: Owned<OrtValue>,
    memory: Range<*const u8>,
    /// What keeps the memory alive, unless that is borrowed.
    owner: Option<Tensor>,
    borrow: PhantomData<&'a [u8]>,
}

impl<'a> Input<'a> {
    pub(super) fn new(runtime: &Runtime, feed: &Feed<'a>) -> Result<Self> {
        match feed {
            Feed::Tensor(tensor) => Self::of_tensor(runtime, tensor),
            Feed::Lent { element, shape, memory } => {
                Self::of_memory(runtime, *element, shape, memory)
            }
        }
    }

    pub(super) fn of_tensor(runtime: &Runtime, tensor: &Tensor) -> Result<Self> {
        let (api, tensor) = (runtime.api, tensor.dense()?);
        let (element, shape) = (tensor.element(), tensor.shape());
        let Input { value, memory, .. } = match tensor.memory() {
            Some(memory) => Input::of_memory(runtime, element, shape, memory)?,
            None => {
                let dims = c_dims(shape);
                // SAFETY: the sizes are live, and the value is a new object.
                let value = unsafe {
                    let (sizes, text) = (dims.as_ptr(), c_element(element));
                    let value = get!(api.CreateTensorAsOrtValue(
                        runtime.allocator,
                        sizes,
                        dims.len(),
                        text
                    ));
                    Owned::new(value?, api.ReleaseValue)
                };
                write_text(api, &value, tensor.items::<String>())?;
                Input { value, memory: ptr::null()..ptr::null(), owner: None, borrow: PhantomData }
            }
        };
        Ok(Self { value, memory, owner: Some(tensor), borrow: PhantomData })
    }

    fn of_memory(
        runtime: &Runtime,
        element: ElementType,
        shape: &[usize],
        memory: &'a [u8],
    ) -> Result<Self> {
        let (api, dims) = (runtime.api, c_dims(shape));
        // SAFETY: the runtime checks that the memory holds the shape's items, and it outlives `self`.
        let value = unsafe {
            let value = get!(api.CreateTensorWithDataAsOrtValue(
                runtime.host_memory,
                memory.as_ptr().cast_mut().cast(),
                memory.len(),
                dims.as_ptr(),
                dims.len(),
                c_element(element),
            ));
            Owned::new(value?, api.ReleaseValue)
        };
        Ok(Self { value, memory: memory.as_ptr_range(), owner: None, borrow: PhantomData })
    }

    pub(super) fn pointer(&self) -> *const OrtValue {
        self.value.pointer()
    }
}

fn c_dims(shape: &[usize]) -> Dims {
    shape.iter().map(|&size| size as i64).collect()
}

fn c_element(element: ElementType) -> ONNXTensorElementDataType {
    // SAFETY: both enums number their types as ONNX does, and the C one has all of them.
    unsafe { std::mem::transmute(element.code()) }
}

/// Fills each item by its length, since `FillStringTensor` stops at a NUL.
pub(super) fn write_text(
    api: Api,
    value: &Owned<OrtValue>,
    items: &[impl AsRef<[u8]>],
) -> Result<()> {
    for (index, item) in
        items.iter().map(AsRef::as_ref).enumerate().filter(|(_, item)| !item.is_empty())
    {
        // SAFETY: the runtime checks the index, and returns a buffer of the length asked for.
        unsafe {
            let buffer =
                get!(api.GetResizedStringTensorElementBuffer(value.pointer(), index, item.len()))?;
            ptr::copy_nonoverlapping(item.as_ptr(), buffer.cast(), item.len());
        }
    }
    Ok(())
}

/// Takes over an output of the run that had these inputs.
pub(super) fn output(api: Api, value: Owned<OrtValue>, inputs: &[Input]) -> Result<Tensor> {
    let (element, shape) = describe(api, &value)?;
    if shape.contains(&0) {
        return Ok(Tensor::empty(element, &shape));
    }
    with_type!(element, T;
        integer => Ok(Tensor::from_owner(&shape, Output::<T>::new(api, value, &shape, inputs)?)),
        float => Ok(Tensor::from_owner(&shape, Output::<T>::new(api, value, &shape, inputs)?)),
        bool => booleans(&shape, Output::new(api, value, &shape, inputs)?),
        text => read_text(api, &value, &shape),
    )
}

fn describe(api: Api, value: &Owned<OrtValue>) -> Result<(ElementType, Extents)> {
    let value = value.pointer();
    // SAFETY: the value is live, and its description is a new object.
    let (code, dims) = unsafe {
        let is_tensor = !value.is_null() && get!(api.IsTensor(value))? != 0;
        ensure!(is_tensor, DType, "it is not a tensor, and no array holds a sequence or a map");
        let info = get!(api.GetTensorTypeAndShape(value))?;
        layout(api, Owned::new(info, api.ReleaseTensorTypeAndShapeInfo).pointer())?
    };
    let element = ElementType::from_code(code).ok_or_else(|| {
        let name = DataType::try_from(code).map_or("unknown", |known| known.as_str_name());
        error!(DType, "its type, {name}, is not supported")
    })?;
    Ok((element, dims.iter().map(|&size| size as usize).collect()))
}

/// The code of a tensor's element type, and its sizes.
///
/// # Safety
/// `info` is live.
pub(super) unsafe fn layout(
    api: Api,
    info: *const OrtTensorTypeAndShapeInfo,
) -> Result<(i32, Dims)> {
    let mut code = 0_i32;
    // SAFETY: `dims` has room for the rank. The type is read as an integer, because a later runtime
    // may have types that the C enum does not.
    unsafe {
        call!(api.GetTensorElementType(info, (&raw mut code).cast()))?;
        let mut dims: Dims = smallvec![0; get!(api.GetDimensionsCount(info))?];
        call!(api.GetDimensions(info, dims.as_mut_ptr(), dims.len()))?;
        Ok((code, dims))
    }
}

/// The items of an output, in the runtime's memory.
///
/// They outlive the session: a value shares ownership of its allocator, and the runtime copies an
/// initializer that is an output.
struct Output<T> {
    items: *const [T],
    _value: Owned<OrtValue>,
    /// An output that is also an input has the input's memory, or a copy if that is borrowed.
    _lender: Option<Tensor>,
}

// SAFETY: nothing writes to the items, and any thread may release a value.
unsafe impl<T: Sync> Send for Output<T> {}
// SAFETY: as for `Send`.
unsafe impl<T: Sync> Sync for Output<T> {}

impl<T: Primitive + bytemuck::Pod> Output<T> {
    /// `value` is a tensor of this shape, whose items are as wide as `T`.
    fn new(api: Api, value: Owned<OrtValue>, shape: &[usize], inputs: &[Input]) -> Result<Self> {
        // SAFETY: the value is a live tensor.
        let first = unsafe { get!(api.GetTensorMutableData(value.pointer()))? }.cast::<T>();
        ensure!(!first.is_null() && first.is_aligned(), Runtime, "its memory cannot be read");
        let items = ptr::slice_from_raw_parts(first, shape.iter().product());
        let mut output = Self { items, _value: value, _lender: None };
        match inputs.iter().find(|input| input.memory.contains(&first.cast_const().cast())) {
            Some(Input { owner: None, .. }) => {
                let mut copy = allocate(shape)?;
                copy.extend_from_slice(output.as_ref());
                let copy = Tensor::vector(copy);
                (output.items, output._lender) = (copy.items::<T>(), Some(copy.clone()));
            }
            lender => output._lender = lender.and_then(|input| input.owner.clone()),
        }
        Ok(output)
    }
}

impl<T> AsRef<[T]> for Output<T> {
    fn as_ref(&self) -> &[T] {
        // SAFETY: `self` keeps the items alive, and `new` takes only types that any bits are valid for.
        unsafe { &*self.items }
    }
}

/// Bytes that are all 0 or 1.
struct Booleans(Output<u8>);

impl AsRef<[bool]> for Booleans {
    fn as_ref(&self) -> &[bool] {
        let bytes = self.0.as_ref();
        // SAFETY: each byte is a valid `bool`.
        unsafe { slice::from_raw_parts(bytes.as_ptr().cast(), bytes.len()) }
    }
}

/// A model's constants can hold any byte as a boolean, and the runtime passes it through.
fn booleans(shape: &[usize], bytes: Output<u8>) -> Result<Tensor> {
    if bytes.as_ref().iter().fold(0, |bits, byte| bits | byte) <= 1 {
        return Ok(Tensor::from_owner(shape, Booleans(bytes)));
    }
    Tensor::from_owner(shape, bytes).map(|&byte: &u8| byte != 0)
}

fn read_text(api: Api, value: &Owned<OrtValue>, shape: &[usize]) -> Result<Tensor> {
    let mut items = allocate(shape)?;
    for index in 0..shape.iter().product() {
        let bytes = read_string(api, value, index)?;
        items.push(String::from_utf8(bytes).map_err(|cause| error!(Value, "it holds {cause}"))?);
    }
    Ok(Tensor::new(shape, items))
}

pub(super) fn read_string(api: Api, value: &Owned<OrtValue>, index: usize) -> Result<Vec<u8>> {
    let value = value.pointer();
    // SAFETY: the runtime checks the index, and fills the buffer, which has the item's length.
    unsafe {
        let length = get!(api.GetStringTensorElementLength(value, index))?;
        let mut bytes = allocate::<u8>(&[length])?;
        call!(api.GetStringTensorElement(value, length, index, bytes.as_mut_ptr().cast()))?;
        bytes.set_len(length);
        Ok(bytes)
    }
}
