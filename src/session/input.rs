//! The data that a run takes, owned or borrowed.

use std::any::TypeId;
use std::{fmt, slice};

use ndarray::{ArrayBase, ArrayView, Data, Dimension, aview1};

use crate::array::{Array, Element, IntoArray};
use crate::element::{ElementType, with_type};
use crate::error::Result;
use crate::graph::Var;
use crate::interface::Interface;
use crate::runtime::Feed;
use crate::shape::Extents;
use crate::tensor::{Tensor, allocate};

/// An input of [`Session::run_with`](super::Session::run_with): an array, a slice as a vector, or an
/// `ndarray` or a view of one.
///
/// The runtime reads numbers and booleans in row-major order where they are. Any other data is
/// copied first, and so is data for a nullable input, unless it is given tensor by tensor.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let (x, k) = (argument(shape!["N", 2], DType::INT32)?, argument([2], DType::INT32)?);
/// let session = Session::new(&build([("x", &x), ("k", &k)], [("y", &(&x * &k))])?)?;
///
/// let items = [1, 2, 3, 4];
/// let rows = ndarray::ArrayView2::from_shape((2, 2), &items).unwrap();
/// let inputs = [("x", Input::from(rows)), ("k", Input::from(&[10, 100]))];
/// let outputs = session.run_with(inputs, &RunOptions::default())?;
/// assert_eq!(outputs.view::<i32>("y")?[[1, 1]], 400);
/// # Ok::<(), ox::Error>(())
/// ```
pub struct Input<'a>(Source<'a>);

enum Source<'a> {
    Array(&'a Array),
    /// The memory of valid items, in row-major order.
    Memory(ElementType, Extents, &'a [u8]),
    Owned(Result<Array>),
}

impl<'a> Input<'a> {
    /// Puts its tensors in their places among the model's inputs.
    pub(super) fn place(
        self,
        interface: &Interface,
        placed: &mut [Option<Feed<'a>>],
        name: &str,
    ) -> Result<()> {
        let copy = match self.0 {
            Source::Array(array) => return interface.place_array(placed, name, array, feed),
            Source::Memory(element, shape, memory) => match interface.inputs.get_index_of(name) {
                Some(position) => {
                    let lent = Feed::Lent { element, shape, memory };
                    return interface.place_tensor(placed, position, lent);
                }
                None => copy(element, &shape, memory),
            },
            Source::Owned(copy) => copy,
        };
        let copy = copy.map_err(|error| error.context(format_args!("input {name:?}")))?;
        interface.place_array(placed, name, &copy, feed)
    }
}

fn feed<'a>(var: &Var) -> Result<Feed<'a>> {
    let computed = || Ok(Array::of_var(var.clone()).tensors()?.remove(0));
    var.tensor().cloned().map_or_else(computed, Ok).map(Feed::Tensor)
}

fn copy(element: ElementType, shape: &[usize], memory: &[u8]) -> Result<Array> {
    fn owned<T: Copy>(shape: &[usize], items: &[T]) -> Result<Vec<T>> {
        allocate(shape).map(|mut copy: Vec<T>| {
            copy.extend_from_slice(items);
            copy
        })
    }
    Ok(Array::constant(with_type!(element, T;
        integer => Tensor::new(shape, owned::<T>(shape, bytemuck::cast_slice(memory))?),
        float => Tensor::new(shape, owned::<T>(shape, bytemuck::cast_slice(memory))?),
        bool => Tensor::new(shape, owned::<bool>(shape, bytemuck::checked::cast_slice(memory))?),
        text => unreachable!("text is never lent"),
    )))
}

/// The element type whose tensors store `T`s. A user's `T` may claim a dtype and be laid out otherwise.
pub(super) fn stored_as<T: Element + 'static>() -> Option<ElementType> {
    let is_same =
        |element: &_| with_type!(*element, Own => TypeId::of::<Own>() == TypeId::of::<T>());
    T::dtype().element().filter(is_same)
}

impl<'a, T: Element + 'static, D: Dimension> From<ArrayView<'a, T, D>> for Input<'a> {
    fn from(view: ArrayView<'a, T, D>) -> Self {
        Self(match (stored_as::<T>(), view.to_slice()) {
            (Some(element), Some(items)) if element != ElementType::Utf8 => {
                // SAFETY: `T` is a number or `bool`, so all of its bytes are initialized.
                let memory =
                    unsafe { slice::from_raw_parts(items.as_ptr().cast(), size_of_val(items)) };
                Source::Memory(element, Extents::from_slice(view.shape()), memory)
            }
            _ => Source::Owned(view.into_array()),
        })
    }
}

impl<'a, T: Element + 'static, S: Data<Elem = T>, D: Dimension> From<&'a ArrayBase<S, D>>
    for Input<'a>
{
    fn from(array: &'a ArrayBase<S, D>) -> Self {
        array.view().into()
    }
}

impl<'a, T: Element + 'static> From<&'a [T]> for Input<'a> {
    fn from(items: &'a [T]) -> Self {
        aview1(items).into()
    }
}

impl<'a, T: Element + 'static, const N: usize> From<&'a [T; N]> for Input<'a> {
    fn from(items: &'a [T; N]) -> Self {
        aview1(items).into()
    }
}

impl<'a, T: Element + 'static> From<&'a Vec<T>> for Input<'a> {
    fn from(items: &'a Vec<T>) -> Self {
        aview1(items).into()
    }
}

impl<'a> From<&'a Array> for Input<'a> {
    fn from(array: &'a Array) -> Self {
        Self(Source::Array(array))
    }
}

impl From<Array> for Input<'_> {
    fn from(array: Array) -> Self {
        Self(Source::Owned(Ok(array)))
    }
}

impl fmt::Debug for Input<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Input").finish_non_exhaustive()
    }
}
