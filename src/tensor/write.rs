//! Writing into a tensor that nothing else can see.

use std::sync::{Arc, OnceLock};

use super::memory::ensure_room_for_text;
use super::rows::Rows;
use super::{Buffer, Tensor};
use crate::element::{Primitive, with_type};
use crate::error::Result;

/// Items of a dense tensor: a strided block at each of some offsets.
pub(crate) struct Places<'a> {
    pub(crate) offsets: &'a [isize],
    pub(crate) shape: &'a [usize],
    pub(crate) strides: &'a [isize],
}

impl Tensor {
    /// Does all that can fail before a [`write`](Self::write) of dense `updates`, and changes no
    /// item. It copies the items unless they are dense, and this handle alone owns them.
    pub(crate) fn prepare_write(&mut self, updates: &Self) -> Result<()> {
        if with_type!(self.element(), T => self.items_mut::<T>().is_none()) {
            *self = self.copy(self.shape(), 0, &self.strides())?;
        }
        ensure_room_for_text(updates.text_footprint(updates.count()))
    }

    /// Writes dense `updates` to as many places, in order.
    pub(crate) fn write(&mut self, places: &Places<'_>, updates: &Self) {
        fn write<T: Primitive>(tensor: &mut Tensor, places: &Places<'_>, updates: &[T]) {
            let items = tensor.items_mut::<T>().expect("the write is prepared");
            let rows = Rows::new(places.shape, [places.strides]);
            let (length, [step]) = (rows.length, rows.steps);
            let block = |&offset: &isize| rows.clone().map(move |[start]| offset + start);
            for (start, row) in places.offsets.iter().flat_map(block).zip(updates.chunks(length)) {
                match step {
                    1 => items[start as usize..][..length].clone_from_slice(row),
                    _ => (0..).zip(row).for_each(|(i, update)| {
                        items[(start + i * step) as usize].clone_from(update);
                    }),
                }
            }
        }
        with_type!(self.element(), T => write::<T>(self, places, updates.items()));
    }

    /// The items, if they may be changed. What was derived from them is then forgotten.
    fn items_mut<T: Primitive>(&mut self) -> Option<&mut [T]> {
        let layout = Arc::get_mut(&mut self.0).filter(|layout| layout.shape == layout.stored)?;
        let Buffer::Owned(items) = Arc::get_mut(&mut layout.buffer)?.downcast_mut()? else {
            return None;
        };
        (layout.encoding, layout.digest) = (None, OnceLock::new());
        Some(items)
    }
}
