//! Python's slice arithmetic.

use crate::shape::Dim;

/// `start:stop:step` on one axis, with Python's meaning. The step is not zero.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct AxisSlice {
    pub(crate) axis: usize,
    pub(crate) start: Option<i64>,
    pub(crate) stop: Option<i64>,
    pub(crate) step: i64,
}

impl AxisSlice {
    /// The first position and the number of items that it selects on an axis of `size`.
    pub(crate) fn resolve(&self, size: usize) -> (usize, usize) {
        let (size, step) = (size as i128, i128::from(self.step));
        let (low, high) = if step > 0 { (0, size) } else { (-1, size - 1) };
        let clamp =
            |bound: i64| (i128::from(bound) + if bound < 0 { size } else { 0 }).clamp(low, high);
        let (from, to) = if step > 0 { (low, high) } else { (high, low) };
        let (start, stop) = (self.start.map_or(from, clamp), self.stop.map_or(to, clamp));
        let count = (stop - start + step - step.signum()) / step;
        if count > 0 { (start as usize, count as usize) } else { (0, 0) }
    }

    /// The size of the result on an axis of size `dim`.
    pub(crate) fn size(&self, dim: &Dim) -> Dim {
        match (dim, self.start, self.stop, self.step) {
            (Dim::Known(size), ..) => Dim::Known(self.resolve(*size).1),
            (_, None | Some(0), None, 1) | (_, None | Some(-1), None, -1) => dim.clone(),
            (_, _, Some(0), 1..) => Dim::Known(0),
            _ => Dim::Anonymous,
        }
    }

    /// Whether it selects every item in order.
    pub(crate) fn is_whole(&self, dim: &Dim) -> bool {
        match dim {
            Dim::Known(size) => self.resolve(*size) == (0, *size),
            _ => matches!((self.start, self.stop, self.step), (None | Some(0), None, 1)),
        }
    }
}
