//! What indexing, sets and searching do with items that are missing, in any dtype that has such.

use super::{Array, DType, Operation};
use crate::error::{Result, ensure, error};
use crate::graph::{Binary, Op, Unary};

impl Array {
    /// The items and where they are missing, if the dtype allows that.
    pub(crate) fn split_missing(&self) -> Option<(Self, Self)> {
        self.dtype.custom()?.split_missing(self)
    }

    /// The dtype that the items have where they are not missing.
    pub(crate) fn present_dtype(&self) -> DType {
        self.split_missing().map_or_else(|| self.dtype(), |(items, _)| items.dtype)
    }

    /// Marks some of `items` as missing, in the way that this array's dtype does.
    pub(crate) fn join_missing(&self, items: &Self, missing: &Self) -> Result<Self> {
        let joined = self.dtype.custom().map(|definition| definition.join_missing(items, missing));
        joined.transpose()?.flatten().ok_or_else(|| {
            error!(DType, "{} cannot mark items of {} as missing", self.dtype, items.dtype)
        })
    }

    /// Converts the items. Missing ones stay so, even if `to` has no room for them.
    pub(crate) fn cast_present(&self, to: &DType) -> Result<Self> {
        if self.split_missing().is_none() {
            return self.cast(to);
        }
        let example = self.join_missing(&Self::zero(to.clone())?, &Self::zero(DType::BOOL)?)?;
        self.cast(&example.dtype)
    }

    /// Whether each item is there and is not zero.
    pub(crate) fn truth(&self) -> Result<Self> {
        let flags = self.cast_present(&DType::BOOL)?;
        let Some((flags, missing)) = flags.split_missing() else { return Ok(flags) };
        flags.combine(Binary::And, Self::record(Op::Unary(Unary::Not), &[&missing])?)
    }

    /// Indices as int64 with 0 for a missing one, and where those are.
    pub(crate) fn to_present_indices(&self) -> Result<(Self, Option<Self>)> {
        let Some((items, missing)) = self.split_missing() else {
            return Ok((self.to_indices()?, None));
        };
        ensure!(missing.dtype == DType::BOOL, DType, "{} has no boolean mask", self.dtype);
        let operands = [missing.clone(), Self::zero(DType::INT64)?, items.to_indices()?];
        Ok((Operation::Where.dispatch(&operands)?, Some(missing)))
    }

    /// What was read at these indices, made missing where they are. In `read`, their axes are
    /// followed by `trailing` more.
    pub(crate) fn pass_missing_to(&self, read: Self, trailing: usize) -> Result<Self> {
        let Some((_, missing)) = self.split_missing() else { return Ok(read) };
        let axes: Vec<_> = (missing.ndim()..missing.ndim() + trailing).collect();
        self.join_missing(&read, &missing.with_unit_axes(&axes)?)
    }
}
