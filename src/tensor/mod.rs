//! Immutable data in host memory, and the loops that the native operations are made of.

mod cast;
mod elementwise;
mod lookup;
mod memory;
mod movement;
mod quantized;
mod rows;
mod text;
mod watch;
mod wire;
mod write;

use std::any::Any;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, OnceLock};

use xxhash_rust::xxh3::{Xxh3Default, xxh3_128};

pub(crate) use self::memory::{Copies, allocate, copy_texts};
use self::quantized::Encoding;
pub(crate) use self::quantized::Quantized;
pub(crate) use self::watch::View;
pub(crate) use self::write::Places;
use crate::element::{ElementType, Primitive, with_type};
use crate::shape::Extents;

/// A tensor that is cheap to clone, and never changes while it is shared. Tensors are equal when
/// their bits and encodings are.
#[derive(Clone)]
pub(crate) struct Tensor(Arc<Layout>);

#[derive(Clone)]
struct Layout {
    element: ElementType,
    shape: Extents,
    /// The shape of the items in `buffer`. Each size is that of `shape`, or 1 where the axis
    /// repeats one item, which keeps fills and broadcasts compact. An empty tensor repeats nothing.
    stored: Extents,
    /// A `Buffer<T>` in row-major order, where `T` is the Rust type of `element`, or a `Watch`.
    buffer: Arc<dyn Any + Send + Sync>,
    /// A tensor that is computed from this one does not inherit it.
    encoding: Option<Encoding>,
    digest: OnceLock<u128>,
}

enum Buffer<T> {
    One(T),
    Owned(Vec<T>),
    Borrowed(Box<dyn AsRef<[T]> + Send + Sync>),
}

impl Tensor {
    /// Wraps items in row-major order.
    pub(crate) fn new<T: Primitive>(shape: &[usize], items: Vec<T>) -> Self {
        debug_assert_eq!(items.len(), shape.iter().product::<usize>());
        Self::from_buffer(T::ELEMENT, shape, shape, Arc::new(Buffer::Owned(items)))
    }

    /// Wraps memory that something else owns, such as an output of the runtime.
    #[cfg_attr(not(any(feature = "runtime", feature = "safetensors")), expect(dead_code))]
    pub(crate) fn from_owner<T: Primitive>(
        shape: &[usize],
        owner: impl AsRef<[T]> + Send + Sync + 'static,
    ) -> Self {
        Self::from_buffer(
            T::ELEMENT,
            shape,
            shape,
            Arc::new(Buffer::<T>::Borrowed(Box::new(owner))),
        )
    }

    pub(crate) fn scalar<T: Primitive>(item: T) -> Self {
        Self::from_buffer(T::ELEMENT, &[], &[], Arc::new(Buffer::One(item)))
    }

    pub(crate) fn vector<T: Primitive>(items: Vec<T>) -> Self {
        Self::new(&[items.len()], items)
    }

    /// A tensor of a shape that has no items.
    pub(crate) fn empty(element: ElementType, shape: &[usize]) -> Self {
        with_type!(element, T => Self::new::<T>(shape, Vec::new()))
    }

    fn from_buffer(
        element: ElementType,
        shape: &[usize],
        stored: &[usize],
        buffer: Arc<dyn Any + Send + Sync>,
    ) -> Self {
        let (shape, stored) = (Extents::from_slice(shape), Extents::from_slice(stored));
        Self(Arc::new(Layout {
            element,
            shape,
            stored,
            buffer,
            encoding: None,
            digest: OnceLock::new(),
        }))
    }

    /// The same buffer under another layout.
    fn view(&self, shape: &[usize], stored: &[usize]) -> Self {
        Self::from_buffer(self.element(), shape, stored, self.0.buffer.clone())
    }

    pub(crate) fn element(&self) -> ElementType {
        self.0.element
    }

    pub(crate) fn shape(&self) -> &[usize] {
        &self.0.shape
    }

    pub(crate) fn count(&self) -> usize {
        self.shape().iter().product()
    }

    /// Whether an axis repeats one stored item.
    pub(crate) fn is_compact(&self) -> bool {
        self.0.shape != self.0.stored
    }

    /// The type and the shapes, which is all but the items and their encoding.
    pub(crate) fn outline(&self) -> impl Hash {
        (self.element(), self.shape(), &self.0.stored[..])
    }

    /// The stored items alone, which broadcast to this tensor.
    pub(crate) fn stored(&self) -> Self {
        if self.is_compact() { self.view(&self.0.stored, &self.0.stored) } else { self.clone() }
    }

    /// The stored items. Call [`dense`](Self::dense) first to get all of them.
    pub(crate) fn items<T: Primitive>(&self) -> &[T] {
        let Some(buffer) = self.0.buffer.downcast_ref() else {
            return self.watch().expect("the caller matches the element type").read().items();
        };
        match buffer {
            Buffer::One(item) => std::slice::from_ref(item),
            Buffer::Owned(items) => items,
            Buffer::Borrowed(owner) => (**owner).as_ref(),
        }
    }

    /// The memory of the stored items, unless they are text.
    pub(crate) fn memory(&self) -> Option<&[u8]> {
        Some(with_type!(self.element(), T;
            integer => bytemuck::cast_slice(self.items::<T>()),
            float => bytemuck::cast_slice(self.items::<T>()),
            bool => bytemuck::cast_slice(self.items::<bool>()),
            text => return None,
        ))
    }

    /// A hash of the type, layout and bits. It is computed once and is the same in every process.
    pub(crate) fn digest(&self) -> u128 {
        *self.0.digest.get_or_init(|| {
            let mut hasher = Xxh3Default::new();
            hasher.update(&[self.element() as u8]);
            for &size in [self.shape().len()].iter().chain(self.shape()).chain(&self.0.stored) {
                hasher.update(&(size as u64).to_le_bytes());
            }
            hasher.update(&self.0.encoding.as_ref().map_or_else(Vec::new, Encoding::to_bytes));
            match self.memory() {
                Some(memory) => hasher.update(memory),
                None => {
                    for text in self.items::<String>() {
                        hasher.update(&xxh3_128(text.as_bytes()).to_le_bytes());
                    }
                }
            }
            hasher.digest128()
        })
    }
}

impl PartialEq for Tensor {
    fn eq(&self, other: &Self) -> bool {
        let (a, b) = (&*self.0, &*other.0);
        (a.element, &a.shape, &a.stored, &a.encoding)
            == (b.element, &b.shape, &b.stored, &b.encoding)
            && (Arc::ptr_eq(&a.buffer, &b.buffer)
                || match self.memory() {
                    Some(memory) => Some(memory) == other.memory(),
                    None => self.items::<String>() == other.items::<String>(),
                })
    }
}

impl Eq for Tensor {}

impl Hash for Tensor {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.digest().hash(state);
    }
}
