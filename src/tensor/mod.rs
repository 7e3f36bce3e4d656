//! Immutable data in host memory, and the exact operations that need no runtime.

mod wire;

use std::any::Any;
use std::sync::Arc;

use crate::element::{ElementType, Primitive};
use crate::error::{Result, error};
use crate::shape::{Extents, Shape};

#[derive(Clone)]
pub(crate) struct Tensor {
    element: ElementType,
    shape: Extents,
    buffer: Arc<dyn Any + Send + Sync>,
}

impl Tensor {
    /// Wraps items in row-major order.
    pub(crate) fn new<T: Primitive>(shape: &[usize], items: Vec<T>) -> Self {
        Self::from_owner(shape, items)
    }
    /// Wraps memory that something else owns, such as an output of the runtime.
    pub(crate) fn from_owner<T: Primitive>(
        shape: &[usize],
        owner: impl AsRef<[T]> + Send + Sync + 'static,
    ) -> Self {
        let owner: Box<dyn AsRef<[T]> + Send + Sync> = Box::new(owner);
        Self { element: T::ELEMENT, shape: shape.into(), buffer: Arc::new(owner) }
    }
    pub(crate) fn element(&self) -> ElementType {
        self.element
    }
    pub(crate) fn shape(&self) -> &[usize] {
        &self.shape
    }
    /// The same tensor with every item stored.
    pub(crate) fn dense(&self) -> Result<Self> {
        Ok(self.clone())
    }
    /// The stored items.
    pub(crate) fn items<T: Primitive>(&self) -> &[T] {
        let owner: &Box<dyn AsRef<[T]> + Send + Sync> =
            self.buffer.downcast_ref().expect("the caller matched the element type");
        (**owner).as_ref()
    }
}

/// An empty vector with room for a shape's items, or an error where `Vec` would abort.
pub(crate) fn allocate<T>(shape: &[usize]) -> Result<Vec<T>> {
    let mut items = Vec::new();
    let count = shape.iter().try_fold(1, |count: usize, &size| count.checked_mul(size));
    match count.map(|count| items.try_reserve_exact(count)) {
        Some(Ok(())) => Ok(items),
        _ => Err(error!(Memory, "cannot allocate an array of shape {}", Shape::of_extents(shape))),
    }
}
