//! Tensors that tell whether anything has read their items.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::Tensor;
use crate::shape::Extents;

/// What stands in place of a buffer. All items are reached by [`Tensor::items`], which asks this.
pub(super) struct Watch {
    original: Tensor,
    position: usize,
    was_read: AtomicBool,
}

impl Watch {
    pub(super) fn read(&self) -> &Tensor {
        self.was_read.store(true, Ordering::Relaxed);
        &self.original
    }
}

/// The items of one of several tensors, in a layout of its own.
pub(crate) struct View {
    position: usize,
    shape: Extents,
    stored: Extents,
}

impl View {
    /// The same view of other tensors, which have the layouts of the watched ones.
    pub(crate) fn of(&self, tensors: &[&Tensor]) -> Tensor {
        let tensor = tensors[self.position];
        let is_same = (&self.shape, &self.stored) == (&tensor.0.shape, &tensor.0.stored);
        if is_same { tensor.clone() } else { tensor.view(&self.shape, &self.stored) }
    }
}

impl Tensor {
    /// The same items, as the watched tensor at a position among several. It has no encoding.
    pub(crate) fn watched(&self, position: usize) -> Self {
        let watch = Watch { original: self.clone(), position, was_read: false.into() };
        Self::from_buffer(self.element(), self.shape(), &self.0.stored, Arc::new(watch))
    }

    /// Whether it is watched, and its items have been read through it or a view of it.
    pub(crate) fn was_read(&self) -> bool {
        self.watch().is_some_and(|watch| watch.was_read.load(Ordering::Relaxed))
    }

    /// The same items, to be read unnoticed. The watcher has to account for what the caller learns.
    pub(crate) fn unwatched(&self) -> Self {
        let original = |watch: &Watch| watch.original.view(self.shape(), &self.0.stored);
        self.watch().map_or_else(|| self.clone(), original)
    }

    /// How it shows the items of a watched tensor, if it does.
    pub(crate) fn as_view(&self) -> Option<View> {
        let (shape, stored) = (self.0.shape.clone(), self.0.stored.clone());
        Some(View { position: self.watch()?.position, shape, stored })
    }

    pub(super) fn watch(&self) -> Option<&Watch> {
        self.0.buffer.downcast_ref()
    }
}
