//! Indexing of values at a cost that depends on what is selected, and not on the whole array.

use smallvec::SmallVec;

use super::get::{are_picks_together, saturated};
use super::{Index, Operand};
use crate::array::{Array, Kind};
use crate::error::Result;
use crate::graph::{AxisSlice, Var};
use crate::shape::Extents;
use crate::tensor::{Places, Tensor, allocate};

/// What integers, slices and integer arrays select in an array whose items are at hand.
#[derive(Default)]
pub(super) struct Region {
    /// The first position and the step on each axis.
    walks: SmallVec<[(usize, i64); 4]>,
    /// How many positions each walk takes. An axis that an array indexes has one.
    counts: Extents,
    /// The shape of the selection, without the axes of the arrays.
    shape: Extents,
    /// The arrays of positions, with the axis that each indexes.
    arrays: Vec<(usize, Array)>,
    /// Where the selection has the axes of the arrays.
    arrays_axis: usize,
}

/// An assignment that has been checked.
pub(super) struct Assignment {
    region: Region,
    /// The flat position that each point of the arrays gives.
    points: Vec<isize>,
    /// The dense items of each field, point by point.
    updates: Vec<Tensor>,
}

impl Region {
    /// None for masks, for lazy bounds, and for faults, which the general way reports.
    pub(super) fn of(x: &Array, entries: &[Index]) -> Option<Self> {
        let sizes = x.is_computed().then(|| x.vars[0].tensor())??.shape();
        let takes_axis = |entry: &&Index| !matches!(entry, Index::NewAxis | Index::Ellipsis);
        let mut spare = Some(sizes.len().checked_sub(entries.iter().filter(takes_axis).count())?);
        let (mut region, mut first_pick) = (Self::default(), None);
        for entry in entries {
            match entry {
                Index::At(operand) => {
                    first_pick.get_or_insert(region.shape.len());
                    region.pick(operand, sizes)?;
                }
                Index::Slice { start, stop, step } => region.slice([start, stop], *step, sizes)?,
                Index::NewAxis => region.shape.push(1),
                Index::Ellipsis => region.keep(spare.take()?, sizes),
            }
        }
        region.keep(spare.unwrap_or(0), sizes);
        region.arrays_axis = first_pick.filter(|_| are_picks_together(entries)).unwrap_or(0);
        Some(region)
    }

    fn walk(&mut self, first: usize, step: i64, count: usize) {
        // A step that is never taken may be too large to multiply.
        self.walks.push((first, if count > 1 { step } else { 1 }));
        self.counts.push(count);
    }

    fn keep(&mut self, axes: usize, sizes: &[usize]) {
        for &size in &sizes[self.walks.len()..][..axes] {
            self.walk(0, 1, size);
            self.shape.push(size);
        }
    }

    fn slice(&mut self, bounds: [&Option<Operand>; 2], step: i64, sizes: &[usize]) -> Option<()> {
        let known = |bound: &Option<Operand>| {
            bound.as_ref().map_or(Some(None), |bound| Some(Some(saturated(bound.integer()?))))
        };
        let (axis, start, stop) = (self.walks.len(), known(bounds[0])?, known(bounds[1])?);
        let slice = (step != 0).then_some(AxisSlice { axis, start, stop, step })?;
        let (first, count) = slice.resolve(sizes[axis]);
        self.walk(first, step, count);
        self.shape.push(count);
        Some(())
    }

    fn pick(&mut self, operand: &Operand, sizes: &[usize]) -> Option<()> {
        let axis = self.walks.len();
        if let Some(index) = operand.integer() {
            self.walk(Tensor::position(saturated(index), axis, sizes[axis]).ok()?, 1, 1);
            return Some(());
        }
        let is_plain = |x: &&Array| x.dtype.element().is_some() && x.dtype.is(Kind::Integral);
        self.arrays.push((axis, operand.array().filter(is_plain)?.clone()));
        self.walk(0, 1, 1);
        Some(())
    }

    /// The selection, if it is a part of `x` that needs no array. The whole is shared, not copied.
    pub(super) fn read(&self, x: &Array) -> Option<Result<Array>> {
        let is_part = self.arrays.is_empty() && self.counts[..] != *x.vars[0].tensor()?.shape();
        let part = |vars: &[&Var]| {
            let whole = vars[0].tensor().expect("a region lies in a computed array");
            Ok(Var::constant(whole.slice(&self.walks, &self.counts)?.reshape(&self.shape)?))
        };
        is_part.then(|| Array::zip_fields(&[x], part))
    }

    /// The assignment of a `value` in the dtype of `x`. None unless it and the arrays are computed,
    /// and the positions are in range.
    pub(super) fn assignment(self, x: &Array, value: &Array) -> Result<Option<Assignment>> {
        let (sizes, mut arrays) = (sizes_of(x), Vec::new());
        for (axis, array) in &self.arrays {
            let is_valid = |&index: &i64| Tensor::position(index, *axis, sizes[*axis]).is_ok();
            let positions = arrays.push_mut(array.to_indices()?).vars[0].tensor();
            if !positions.is_some_and(|positions| positions.items().iter().all(is_valid)) {
                return Ok(None);
            }
        }
        let arrays = Array::broadcast_all(&arrays)?;
        let along = arrays.first().map(sizes_of).unwrap_or_default();

        let (at, (before, after)) = (self.arrays_axis, self.shape.split_at(self.arrays_axis));
        let shape = before.iter().chain(&along).chain(after).map(|&size| size as i64);
        let [from, to] = [at, 0].map(|first| Extents::from_iter(first..first + along.len()));
        let updates = value.fitted_to(&Array::numbers(shape))?.with_axes_at(&from, &to)?;
        if !updates.is_computed() || !arrays.iter().all(Array::is_computed) {
            return Ok(None);
        }
        let updates = updates.tensors()?.iter().map(Tensor::dense).collect::<Result<_>>()?;

        let mut points = allocate(&along)?;
        points.resize(along.iter().product(), 0);
        for (&(axis, _), array) in self.arrays.iter().zip(&arrays) {
            let (positions, stride) = (array.tensors()?[0].dense()?, stride(&sizes, axis));
            for (point, &index) in points.iter_mut().zip(positions.items()) {
                *point += Tensor::position(index, axis, sizes[axis])? as isize * stride;
            }
        }
        Ok(Some(Assignment { region: self, points, updates }))
    }
}

impl Assignment {
    /// Writes in place to each field that nothing shares, and to a copy of the others.
    pub(super) fn apply(mut self, x: &mut Array) -> Result<()> {
        if self.updates[0].count() == 0 {
            return Ok(());
        }
        let (sizes, walks) = (sizes_of(x), &self.region.walks);
        let flat = |axis: usize, by: isize| by * stride(&sizes, axis);
        let first: isize = (0..sizes.len()).map(|axis| flat(axis, walks[axis].0 as isize)).sum();
        let strides =
            Vec::from_iter((0..sizes.len()).map(|axis| flat(axis, walks[axis].1 as isize)));
        self.points.iter_mut().for_each(|point| *point += first);
        let places =
            Places { offsets: &self.points, shape: &self.region.counts, strides: &strides };

        // Once its nodes are gone, a tensor is shared only if something other than `x` holds it.
        let mut fields = x.tensors()?;
        x.vars.clear();
        let prepare = |(field, updates): (&mut Tensor, _)| field.prepare_write(updates);
        let outcome = fields.iter_mut().zip(&self.updates).try_for_each(prepare);
        if outcome.is_ok() {
            fields.iter_mut().zip(&self.updates).for_each(|(field, new)| field.write(&places, new));
        }
        x.vars.extend(fields.into_iter().map(Var::constant));
        outcome
    }
}

fn sizes_of(x: &Array) -> Extents {
    x.dims().known().expect("a region lies in a computed array")
}

fn stride(sizes: &[usize], axis: usize) -> isize {
    sizes[axis + 1..].iter().product::<usize>() as isize
}
