//! Assignment to neighbouring rows or columns, which a concatenation does with no index for each item.

use super::Index;
use crate::array::{Array, Operand};
use crate::error::Result;
use crate::graph::AxisSlice;

/// Some but not all positions of one axis of known size, and all of every other axis.
pub(super) struct Band {
    axis: usize,
    start: usize,
    stop: usize,
    /// Whether one position selects it, so that the selection lacks the axis.
    is_position: bool,
}

impl Band {
    /// The band that valid entries select in `x`, if they select one.
    pub(super) fn of(x: &Array, entries: &[Index]) -> Option<Self> {
        let is_whole = |entry: &Index| {
            matches!(entry, Index::Ellipsis | Index::Slice { start: None, stop: None, step: 1 })
        };
        let place = entries.iter().position(|entry| !is_whole(entry))?;
        entries[place + 1..].iter().all(is_whole).then_some(())?;
        let follows_ellipsis =
            entries[..place].iter().any(|entry| matches!(entry, Index::Ellipsis));
        let axis =
            if follows_ellipsis { x.ndim().checked_sub(entries.len() - place)? } else { place };
        let size = x.shape().get(axis)?.known()?;

        let known = |bound: &Operand| i64::try_from(bound.integer()?).ok();
        let optional = |bound: &Option<Operand>| {
            bound.as_ref().map_or(Some(None), |bound| known(bound).map(Some))
        };
        let (start, count) = match &entries[place] {
            Index::At(position) if entries[place].mask().is_none() => {
                (known(position)?.checked_rem_euclid(size as i64)? as usize, 1)
            }
            Index::Slice { start, stop, step: 1 } => {
                AxisSlice { axis, start: optional(start)?, stop: optional(stop)?, step: 1 }
                    .resolve(size)
            }
            _ => return None,
        };
        let is_position = matches!(entries[place], Index::At(_));
        (0 < count && count < size).then_some(Self {
            axis,
            start,
            stop: start + count,
            is_position,
        })
    }

    /// Whether `updates` are sure to be as wide as the band, which a concatenation does not check.
    pub(super) fn fits(&self, updates: &Array) -> bool {
        self.is_position || updates.shape()[self.axis].is(self.stop - self.start)
    }

    /// `x` with updates of the selection's shape in place of the band.
    pub(super) fn replaced(&self, x: &Array, updates: &Array) -> Result<Array> {
        let mut parts = Vec::with_capacity(3);
        if self.start > 0 {
            parts.push(x.cut(self.axis, None, Some(self.start as i64))?);
        }
        parts.push(if self.is_position {
            updates.with_unit_axes(&[self.axis])?
        } else {
            updates.clone()
        });
        if !x.shape()[self.axis].is(self.stop) {
            parts.push(x.cut(self.axis, Some(self.stop as i64), None)?);
        }
        Array::join(&parts, self.axis)
    }
}
