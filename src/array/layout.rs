//! Data movement on resolved axes, which works on any dtype and on any size, zero included.

use std::ops::Range;

use super::{Array, DType, Operand, Sizes};
use crate::error::{Result, ensure};
use crate::graph::{AxisSlice, Op, Var};
use crate::shape::{Extents, Size};

impl Array {
    pub(crate) fn reshape_as(&self, sizes: &Self) -> Result<Self> {
        self.moved(Op::Reshape, &[sizes])
    }

    /// Broadcasts this array and `sizes` against each other.
    pub(crate) fn expand(&self, sizes: &Self) -> Result<Self> {
        self.moved(Op::Broadcast, &[sizes])
    }

    /// An array of this shape that repeats a scalar.
    pub(crate) fn filled(&self, value: &Operand, dtype: &DType) -> Result<Self> {
        value.to_dtype(dtype)?.expand(&self.dynamic_shape())
    }

    pub(crate) fn broadcast_all(arrays: &[Self]) -> Result<Vec<Self>> {
        let [first, rest @ ..] = arrays else { return Ok(Vec::new()) };
        let widest =
            arrays.iter().find(|wide| arrays.iter().all(|array| wide.dims().covers(array.dims())));
        let whole = match widest {
            Some(widest) => widest.clone(),
            None => rest
                .iter()
                .try_fold(first.clone(), |whole, array| whole.expand(&array.dynamic_shape()))?,
        };
        let sizes = whole.dynamic_shape();
        arrays
            .iter()
            .map(|array| {
                if array.vars[0].id() == whole.vars[0].id() {
                    Ok(array.clone())
                } else {
                    array.expand(&sizes)
                }
            })
            .collect()
    }

    /// Inserts unit axes at ascending positions of the result.
    pub(crate) fn with_unit_axes(&self, axes: &[usize]) -> Result<Self> {
        self.moved(Op::Unsqueeze(axes.into()), &[])
    }

    pub(crate) fn without_unit_axes(&self, axes: &[usize]) -> Result<Self> {
        self.moved(Op::Squeeze(axes.into()), &[])
    }

    pub(crate) fn transposed(&self, axes: impl IntoIterator<Item = usize>) -> Result<Self> {
        self.moved(Op::Transpose(axes.into_iter().collect()), &[])
    }

    /// Puts distinct axes at distinct positions, and the others in their order around them.
    pub(crate) fn with_axes_at(&self, axes: &[usize], positions: &[usize]) -> Result<Self> {
        let mut others = (0..self.ndim()).filter(|axis| !axes.contains(axis));
        let source = |position| {
            positions
                .iter()
                .position(|&own| own == position)
                .map(|found| axes[found])
                .or_else(|| others.next())
        };
        self.transposed((0..self.ndim()).filter_map(source).collect::<Extents>())
    }

    pub(crate) fn flattened(&self) -> Result<Self> {
        self.merged(0..self.ndim())
    }

    /// Makes one axis of neighbouring ones.
    pub(crate) fn merged(&self, axes: Range<usize>) -> Result<Self> {
        match axes.len() {
            0 => return self.with_unit_axes(&[axes.start]),
            1 => return Ok(self.clone()),
            _ => {}
        }
        // A size cannot be inferred beside one that is zero.
        let is_inferable = !self.dims()[..axes.start]
            .iter()
            .chain(&self.dims()[axes.end..])
            .any(Size::may_be_zero);
        let size =
            if is_inferable { Operand::from(-1) } else { self.count_along(axes.clone())?.into() };
        self.reshape_as(&self.sizes_with(axes, size)?)
    }

    /// The sizes, with those of some axes replaced by one.
    pub(crate) fn sizes_with(&self, axes: Range<usize>, size: impl Into<Operand>) -> Result<Self> {
        Sizes::from([
            self.sizes(0..axes.start).into(),
            size.into(),
            self.sizes(axes.end..self.ndim()).into(),
        ])
        .to_vector()
    }

    /// Concatenates arrays of one dtype, at least one.
    pub(crate) fn join(arrays: &[Self], axis: usize) -> Result<Self> {
        Self::zip_fields(&arrays.iter().collect::<Vec<_>>(), |vars| {
            Var::record(Op::Concat { axis }, vars)
        })
    }

    /// `start..stop` along an axis, with Python's meaning.
    pub(crate) fn cut(&self, axis: usize, start: Option<i64>, stop: Option<i64>) -> Result<Self> {
        self.moved(Op::Slice(vec![AxisSlice { axis, start, stop, step: 1 }]), &[])
    }

    /// At most `count` slices from the start of an axis, for an int64 scalar that is not negative.
    pub(crate) fn first(&self, axis: usize, count: &Self) -> Result<Self> {
        match Operand::from(count).integer() {
            Some(count) => self.cut(axis, None, Some(count as i64)),
            None => self.moved(
                Op::SliceBetween { axis, step: 1 },
                &[&Self::numbers([0]), &count.with_unit_axes(&[0])?],
            ),
        }
    }

    /// The slices at int64 indices along an axis.
    pub(crate) fn gather(&self, indices: &Self, axis: usize) -> Result<Self> {
        self.moved(Op::Take { axis }, &[indices])
    }

    /// The slices along an axis at which a vector is true.
    pub(crate) fn compress(&self, mask: &Self, axis: usize) -> Result<Self> {
        self.moved(Op::Compress { axis }, &[mask])
    }

    /// This vector with `updates` of its dtype at as many `indices`. The last update of an item wins.
    pub(crate) fn scatter(&self, indices: &Self, updates: &Self) -> Result<Self> {
        Self::zip_fields(&[self, updates], |vars| {
            Var::record(
                Op::PutAlong { axis: 0, add: false },
                &[vars[0], indices.primitive()?, vars[1]],
            )
        })
    }

    /// The coordinates of the true items of a boolean array, one vector for each axis.
    pub(crate) fn coordinates(&self) -> Result<Vec<Self>> {
        let rows = Self::record(Op::NonZero, &[self])?;
        (0..self.ndim()).map(|axis| rows.gather(&Operand::from(axis).to_size()?, 0)).collect()
    }
    /// Broadcasts this array to `sizes`, which do not grow to meet it.
    pub(crate) fn stretched_to(&self, sizes: &Self) -> Result<Self> {
        let (own, target) = (self.dims(), sizes.primitive()?.ty().as_dims()?);
        let fits = |(own, dim): (&Size, &Size)| {
            own.is(1) || own.known().is_none() || own.unify(dim).is_some()
        };
        ensure!(
            own.len() <= target.len() && own.iter().rev().zip(target.iter().rev()).all(fits),
            Shape,
            "shape {own} does not broadcast to {target}"
        );
        self.expand(sizes)
    }
}
