//! Walks strided operands row by row.
//!
//! The walk knows offsets only, so each kernel instantiates no more than its innermost loop.

use smallvec::{SmallVec, smallvec};

pub(super) type Strides = SmallVec<[isize; 4]>;

/// The strides of row-major items seen at a rank, with 0 on the axes that broadcast.
pub(super) fn strides(stored: &[usize], rank: usize) -> Strides {
    let mut strides: Strides = smallvec![0; rank];
    let mut step = 1;
    for (stride, &size) in strides.iter_mut().rev().zip(stored.iter().rev()) {
        *stride = if size == 1 { 0 } else { step };
        step *= size as isize;
    }
    strides
}

/// Yields, for each row of a shape, the offset of its first item in each of `N` operands.
#[derive(Clone)]
pub(super) struct Rows<const N: usize> {
    /// The number of items in a row.
    pub(super) length: usize,
    /// Each operand's stride along a row.
    pub(super) steps: [isize; N],
    outer: SmallVec<[Axis<N>; 4]>,
    next: Option<[isize; N]>,
}

#[derive(Clone)]
struct Axis<const N: usize> {
    size: usize,
    position: usize,
    strides: [isize; N],
}

impl<const N: usize> Rows<N> {
    pub(super) fn single(length: usize, steps: [isize; N]) -> Self {
        Self { length, steps, outer: SmallVec::new(), next: Some([0; N]) }
    }

    /// Merges the axes that every operand crosses evenly, to make rows as long as they can be.
    pub(super) fn new(shape: &[usize], strides: [&[isize]; N]) -> Self {
        let mut outer = SmallVec::<[Axis<N>; 4]>::new();
        for (axis, &size) in shape.iter().enumerate().filter(|&(_, &size)| size != 1) {
            let strides = strides.map(|strides| strides[axis]);
            match outer.last_mut() {
                Some(last) if last.strides == strides.map(|stride| stride * size as isize) => {
                    (last.size, last.strides) = (last.size * size, strides);
                }
                _ => outer.push(Axis { size, position: 0, strides }),
            }
        }
        let (length, steps) = outer.pop().map_or((1, [0; N]), |row| (row.size, row.strides));
        Self { length, steps, outer, next: (!shape.contains(&0)).then_some([0; N]) }
    }
}

impl<const N: usize> Iterator for Rows<N> {
    type Item = [isize; N];

    fn next(&mut self) -> Option<[isize; N]> {
        let current = self.next.take()?;
        let mut offsets = current;
        for axis in self.outer.iter_mut().rev() {
            let previous = axis.position as isize;
            axis.position = (axis.position + 1) % axis.size;
            for (offset, stride) in offsets.iter_mut().zip(axis.strides) {
                *offset += (axis.position as isize - previous) * stride;
            }
            if axis.position > 0 {
                self.next = Some(offsets);
                break;
            }
        }
        Some(current)
    }
}
