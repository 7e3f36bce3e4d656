//! Operations that move items and never look at them. Callers have checked shapes and axes.

use std::iter::repeat_n;

use super::rows::{Rows, strides};
use super::{Copies, Tensor, allocate};
use crate::element::{Primitive, with_type};
use crate::error::{Result, error};
use crate::shape::Extents;

impl Tensor {
    /// Repeats items along new and unit axes, without storing the copies.
    pub(crate) fn broadcast_to(self, shape: &[usize]) -> Self {
        if shape == self.shape() {
            return self;
        }
        if shape.contains(&0) {
            return Self::empty(self.element(), shape);
        }
        let new_axes = repeat_n(1, shape.len() - self.shape().len());
        self.view(shape, &new_axes.chain(self.0.stored.iter().copied()).collect::<Extents>())
    }

    /// The same tensor with every item stored.
    pub(crate) fn dense(&self) -> Result<Self> {
        if !self.is_compact() {
            return Ok(self.clone());
        }
        self.copy(self.shape(), 0, &self.strides())
    }

    pub(crate) fn reshape(&self, shape: &[usize]) -> Result<Self> {
        if shape == self.shape() && self.0.encoding.is_none() {
            return Ok(self.clone());
        }
        let is_long = |size: &&usize| **size != 1;
        if self.0.stored.iter().all(|&size| size == 1) {
            return Ok(self.view(&[], &[]).broadcast_to(shape));
        }
        if !shape.iter().filter(is_long).eq(self.shape().iter().filter(is_long)) {
            return Ok(self.dense()?.view(shape, shape));
        }
        // Only unit axes come and go, so the others repeat as they did.
        let mut stored = Extents::from_slice(shape);
        let long = self.shape().iter().zip(&self.0.stored).filter(|(size, _)| is_long(size));
        for (new, (_, old)) in stored.iter_mut().filter(|size| **size != 1).zip(long) {
            *new = *old;
        }
        Ok(self.view(shape, &stored))
    }

    pub(crate) fn transpose(&self, axes: &[usize]) -> Result<Self> {
        let permuted = |sizes: &[usize]| axes.iter().map(|&axis| sizes[axis]).collect::<Extents>();
        let strides = self.strides();
        let strides: Vec<_> = axes.iter().map(|&axis| strides[axis]).collect();
        let stored = self.copy(&permuted(&self.0.stored), 0, &strides)?;
        let moved = stored.broadcast_to(&permuted(self.shape()));
        Ok(if axes == [1, 0] { moved.with_transposed_codes(self) } else { moved })
    }

    /// The items of `shape` found on each axis from a first position by a step.
    pub(crate) fn slice(&self, walks: &[(usize, i64)], shape: &[usize]) -> Result<Self> {
        if shape.contains(&0) {
            return Ok(Self::empty(self.element(), shape));
        }
        let (mut offset, mut strides, mut stored) = (0, self.strides(), Extents::from_slice(shape));
        for ((stride, size), &(first, step)) in strides.iter_mut().zip(&mut stored).zip(walks) {
            offset += first as isize * *stride;
            *size = if *stride == 0 { 1 } else { *size };
            // A step that is never taken may be too large to multiply.
            *stride *= if *size == 1 { 0 } else { step as isize };
        }
        Ok(self.copy(&stored, offset, &strides)?.broadcast_to(shape))
    }

    pub(crate) fn concat(parts: &[&Self], axis: usize, shape: &[usize]) -> Result<Self> {
        let parts = parts.iter().map(|part| part.dense()).collect::<Result<Vec<_>>>()?;
        let rows = if shape.contains(&0) { 0 } else { shape[..axis].iter().product() };
        with_type!(parts[0].element(), T => {
            let mut result = Copies::<T>::new(shape)?;
            for row in 0..rows {
                for part in &parts {
                    let length = part.count() / rows;
                    result.extend_from_slice(&part.items()[row * length..][..length]);
                }
            }
            Ok(Self::new(shape, result.finish()?))
        })
    }

    /// The slices at int64 `indices` along an axis. Negative indices count from the end.
    pub(crate) fn take(&self, indices: &Self, axis: usize, shape: &[usize]) -> Result<Self> {
        let (size, indices) = (self.shape()[axis], indices.dense()?);
        let mut positions = allocate(indices.shape())?;
        for &index in indices.items::<i64>() {
            positions.push(Self::position(index, axis, size)?);
        }
        if shape.contains(&0) {
            return Ok(Self::empty(self.element(), shape));
        }
        if self.0.stored.iter().all(|&size| size == 1) {
            return self.reshape(shape);
        }
        let (source, length) = (self.dense()?, self.shape()[axis + 1..].iter().product::<usize>());
        with_type!(self.element(), T => {
            let mut result = Copies::<T>::new(shape)?;
            for block in source.items::<T>().chunks(size * length) {
                for position in &positions {
                    result.extend_from_slice(&block[position * length..][..length]);
                }
            }
            Ok(Self::new(shape, result.finish()?))
        })
    }

    /// Resolves an index that may count from the end of an axis.
    pub(crate) fn position(index: i64, axis: usize, size: usize) -> Result<usize> {
        let position = if index < 0 { index + size as i64 } else { index };
        usize::try_from(position).ok().filter(|&position| position < size).ok_or_else(|| {
            error!(Index, "index {index} is out of range for axis {axis} of size {size}")
        })
    }

    pub(super) fn strides(&self) -> super::rows::Strides {
        strides(&self.0.stored, self.shape().len())
    }

    /// Copies the items that a strided walk from `offset` meets.
    pub(super) fn copy(&self, shape: &[usize], offset: isize, strides: &[isize]) -> Result<Self> {
        fn copy<T: Primitive>(
            items: &[T],
            shape: &[usize],
            offset: isize,
            rows: Rows<1>,
        ) -> Result<Tensor> {
            let (length, [step]) = (rows.length, rows.steps);
            let mut result = Copies::new(shape)?;
            for [start] in rows {
                let start = start + offset;
                match step {
                    1 => result.extend_from_slice(&items[start as usize..][..length]),
                    _ => result
                        .extend((0..length as isize).map(|i| &items[(start + i * step) as usize])),
                }
            }
            Ok(Tensor::new(shape, result.finish()?))
        }
        with_type!(self.element(), T => copy::<T>(self.items(), shape, offset, Rows::new(shape, [strides])))
    }
}
