//! Reading and writing single items at int64 indices, which callers have checked.

use super::{Copies, Tensor, allocate};
use crate::element::with_type;
use crate::error::Result;

impl Tensor {
    /// The items at `indices` along an axis, which match this tensor on the other axes.
    pub(crate) fn take_along(&self, indices: &Self, axis: usize) -> Result<Self> {
        self.reshape(&[self.count()])?.take(
            &self.flat_positions(indices, axis)?,
            0,
            indices.shape(),
        )
    }

    /// This tensor with `updates` at `indices` along an axis. The last update of an item wins.
    pub(crate) fn put_along(&self, indices: &Self, updates: &Self, axis: usize) -> Result<Self> {
        let (positions, source, updates) =
            (self.flat_positions(indices, axis)?, self.dense()?, updates.dense()?);
        with_type!(self.element(), T => {
            let mut result = Copies::<T>::new(self.shape())?;
            result.extend_from_slice(source.items());
            for (&position, update) in positions.items::<i64>().iter().zip(updates.items::<T>()) {
                result.replace(position as usize, update);
            }
            Ok(Self::new(self.shape(), result.finish()?))
        })
    }

    /// The coordinates of the true items, in a `shape` of one row for each axis.
    pub(crate) fn coordinates(&self, shape: &[usize]) -> Result<Self> {
        let (mask, mut result) = (self.dense()?, allocate(shape)?);
        for (axis, &size) in self.shape().iter().enumerate() {
            let inner: usize = self.shape()[axis + 1..].iter().product();
            let places = mask.items::<bool>().iter().enumerate().filter(|(_, item)| **item);
            result.extend(places.map(|(place, _)| (place / inner % size) as i64));
        }
        Ok(Self::new(shape, result))
    }

    fn flat_positions(&self, indices: &Self, axis: usize) -> Result<Self> {
        let (size, count) = (self.shape()[axis], indices.shape()[axis]);
        let inner: usize = self.shape()[axis + 1..].iter().product();
        let mut positions = allocate(indices.shape())?;
        for (place, &index) in indices.dense()?.items::<i64>().iter().enumerate() {
            let outer = place / inner / count;
            positions.push(
                ((outer * size + Self::position(index, axis, size)?) * inner + place % inner)
                    as i64,
            );
        }
        Ok(Self::new(indices.shape(), positions))
    }
}
