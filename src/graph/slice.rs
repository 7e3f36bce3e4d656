//! Python's slice arithmetic.

use std::ops::Range;

use crate::shape::Size;

/// `start:stop:step` on one axis, with Python's meaning. The step is not zero.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct AxisSlice {
    pub(crate) axis: usize,
    pub(crate) start: Option<i64>,
    pub(crate) stop: Option<i64>,
    pub(crate) step: i64,
}

impl AxisSlice {
    /// The slice of neighbouring positions.
    pub(crate) fn run(axis: usize, run: Range<usize>) -> Self {
        Self { axis, start: Some(run.start as i64), stop: Some(run.end as i64), step: 1 }
    }

    /// This slice and then another, on an axis of `size`.
    pub(crate) fn then(&self, second: &Self, size: usize) -> Self {
        let (offset, length) = self.resolve(size);
        let (position, count) = second.resolve(length);
        if count == 0 {
            return Self::run(self.axis, 0..0);
        }
        let start = offset as i64 + position as i64 * self.step;
        let step = if count > 1 { self.step * second.step } else { 1 };
        let stop = start + (count as i64 - 1) * step + step.signum();
        Self { axis: self.axis, start: Some(start), stop: (stop >= 0).then_some(stop), step }
    }

    /// The first position and the number of items that it selects on an axis of `size`.
    pub(crate) fn resolve(&self, size: usize) -> (usize, usize) {
        let (size, step) = (size as i128, i128::from(self.step));
        let (low, high) = if step > 0 { (0, size) } else { (-1, size - 1) };
        let clamp =
            |bound: i64| (i128::from(bound) + if bound < 0 { size } else { 0 }).clamp(low, high);
        let (from, to) = if step > 0 { (low, high) } else { (high, low) };
        let (start, stop) = (self.start.map_or(from, clamp), self.stop.map_or(to, clamp));
        // Dividing 128 bits is slow.
        let count =
            if step == 1 { stop - start } else { (stop - start + step - step.signum()) / step };
        if count > 0 { (start as usize, count as usize) } else { (0, 0) }
    }

    /// The size of the result on an axis of `size`.
    pub(crate) fn size(&self, size: &Size) -> Size {
        if let Some(size) = size.known() {
            return Size::of(self.resolve(size).1);
        }
        // Going backward selects as many items as the mirrored slice does going forward.
        let forward = |bound: i64| Size::Number(if self.step < 0 { !bound } else { bound });
        let (start, stop) = (self.start.map_or(Size::ZERO, forward), self.stop.map(forward));
        count_between(size, &start, &stop.unwrap_or(size.clone()), self.step.saturating_abs())
    }

    /// Whether it selects every item in order.
    pub(crate) fn is_whole(&self, size: &Size) -> bool {
        match size.known() {
            Some(size) => self.resolve(size) == (0, size),
            None => self.step == 1 && self.size(size) == *size,
        }
    }
}

/// The number of items from `start` to `stop`, with a positive step, on an axis of `size`.
pub(super) fn count_between(size: &Size, start: &Size, stop: &Size, step: i64) -> Size {
    let position = |bound: &Size| match bound {
        Size::Number(i64::MAX) => size.clone(),
        _ if bound.is_natural() => bound.clone(),
        _ if (bound * -1 - 1).is_natural() => size + bound,
        _ => Size::Unknown,
    };
    let (first, end) = (position(start), position(stop));
    if step == 1 && (&end - &first).is_natural() {
        // In this form the sizes of neighbouring slices add up to that of the whole.
        let clamped = |position: Size| position.positive().lesser(size);
        return clamped(end) - clamped(first);
    }
    (end.lesser(size) - first.positive() + (step - 1)).floor_divided(step).positive()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_symbolic_size_is_that_of_every_real_one() {
        let bounds = || (-4..5).map(Some).chain([None]);
        let slices = || {
            let steps =
                |start, stop| [-3, -1, 1, 2].map(|step| AxisSlice { axis: 0, start, stop, step });
            bounds().flat_map(move |start| bounds().flat_map(move |stop| steps(start, stop)))
        };
        let n = Size::named("N".into());
        for (first, second) in slices().zip(slices().cycle().step_by(37)) {
            let once = first.size(&n);
            let twice = second.size(&once);
            assert!(once != Size::Unknown);
            for real in 0..10 {
                let count = first.resolve(real).1;
                assert_eq!(once.at(&|_| real as i64), count as i64, "{once}");
                let expected = second.resolve(count).1 as i64;
                assert!(
                    twice == Size::Unknown || twice.at(&|_| real as i64) == expected,
                    "{twice}"
                );
            }
        }
    }
}
