//! Loops over broadcast operands. They visit stored items only, so compact tensors stay compact.

use super::memory::ensure_room_for_text;
use super::rows::{Rows, strides};
use super::{Copies, Tensor, allocate};
use crate::element::{ElementType, Primitive, with_type};
use crate::error::Result;
use crate::shape::Extents;

impl Tensor {
    pub(crate) fn map<T: Primitive, R: Primitive>(&self, f: impl Fn(&T) -> R) -> Result<Self> {
        let mut result = allocate(&self.0.stored)?;
        result.extend(self.items().iter().map(f));
        Ok(Self::new(&self.0.stored, result).broadcast_to(self.shape()))
    }

    /// Combines two tensors that broadcast to `shape`. Text that `f` makes is no longer than its
    /// operands together.
    pub(crate) fn zip<T: Primitive, R: Primitive>(
        &self,
        other: &Self,
        shape: &[usize],
        f: impl Fn(&T, &T) -> R,
    ) -> Result<Self> {
        let (stored, rows) = walk([self, other], shape);
        let (length, steps) = (rows.length, rows.steps);
        let mut result = allocate(&stored)?;
        if R::ELEMENT == ElementType::Utf8 {
            let [left, right] = [self, other].map(|x| x.text_footprint(stored.iter().product()));
            // Appending to a string may double its capacity.
            ensure_room_for_text(left.saturating_mul(2).saturating_add(right))?;
        }
        let (left, right) = (self.items::<T>(), other.items::<T>());
        for [i, j] in rows {
            let (left, right) = (&left[i as usize..], &right[j as usize..]);
            match steps {
                [_, 0] => result.extend(left[..length].iter().map(|a| f(a, &right[0]))),
                [0, _] => result.extend(right[..length].iter().map(|b| f(&left[0], b))),
                _ => result.extend(left[..length].iter().zip(right).map(|(a, b)| f(a, b))),
            }
        }
        Ok(Self::new(&stored, result).broadcast_to(shape))
    }

    /// Takes items of `yes` where this tensor is true and of `no` elsewhere.
    pub(crate) fn select(&self, yes: &Self, no: &Self, shape: &[usize]) -> Result<Self> {
        with_type!(yes.element(), T => self.select_items::<T>(yes, no, shape))
    }

    fn select_items<T: Primitive>(&self, yes: &Self, no: &Self, shape: &[usize]) -> Result<Self> {
        let (stored, rows) = walk([self, yes, no], shape);
        let (length, steps) = (rows.length as isize, rows.steps);
        let mut result = Copies::new(&stored)?;
        let (condition, yes, no) = (self.items::<bool>(), yes.items::<T>(), no.items::<T>());
        for starts in rows {
            result.extend((0..length).map(|position| {
                let at = |operand: usize| (starts[operand] + position * steps[operand]) as usize;
                if condition[at(0)] { &yes[at(1)] } else { &no[at(2)] }
            }));
        }
        Ok(Self::new(&stored, result.finish()?).broadcast_to(shape))
    }
}

/// The shape that a result of `shape` has to store, and the operands' rows within it.
fn walk<const N: usize>(operands: [&Tensor; N], shape: &[usize]) -> (Extents, Rows<N>) {
    // Most operands are whole or scalars, which make one row.
    let is_whole = |operand: &Tensor| operand.0.stored[..] == *shape;
    if !shape.contains(&0)
        && operands.iter().any(|operand| is_whole(operand))
        && operands.iter().all(|operand| operand.shape().is_empty() || is_whole(operand))
    {
        let steps = std::array::from_fn(|i| isize::from(!operands[i].shape().is_empty()));
        return (Extents::from_slice(shape), Rows::single(shape.iter().product(), steps));
    }
    let strides = operands.map(|operand| strides(&operand.0.stored, shape.len()));
    let varies =
        |axis: usize| shape.contains(&0) || strides.iter().any(|strides| strides[axis] != 0);
    let stored: Extents =
        (0..shape.len()).map(|axis| if varies(axis) { shape[axis] } else { 1 }).collect();
    let rows = Rows::new(&stored, strides.each_ref().map(|strides| &strides[..]));
    (stored, rows)
}
