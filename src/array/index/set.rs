//! Writing through indices.

use super::band::Band;
use super::get::check_mask;
use super::region::{Assignment, Region};
use super::{Index, Indices};
use crate::array::{Array, Operand, Operation, call, recording};
use crate::error::{Result, ensure};
use crate::graph::{Op, Unary};
use crate::shape::Extents;

impl Array {
    /// Python's `x[indices] = value`. It changes this handle alone, and not its clones.
    ///
    /// The value is converted to this array's dtype and broadcast to the selection. Of several values
    /// for one item, the last wins. Fails as [`get`](Self::get) does, or if the value does not
    /// broadcast; the array is then as it was.
    ///
    /// A value whose items nothing shares is written in place, so the cost is that of the selection.
    /// A mask costs a pass over the whole array.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// let before = asarray([1, 2, 3])?;
    /// let mut x = before.clone();
    /// x.set(1.., 0)?;
    /// assert_eq!((x.to_vec::<i32>()?, before.to_vec::<i32>()?), (vec![1, 0, 0], vec![1, 2, 3]));
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn set(&mut self, indices: impl Into<Indices>, value: impl Into<Operand>) -> Result<()> {
        let (indices, value) = (indices.into(), value.into());
        let mut assignment = None;
        let changed = call("set", &[&*self, &value], || {
            let (entries, value) = (&indices.0, value.to_dtype(&self.dtype)?);
            if let Some(region) = Region::of(self, entries).filter(|_| value.is_computed()) {
                assignment = region.assignment(self, &value)?;
            }
            assignment.is_none().then(|| self.assigned(entries, value)).transpose()
        })?;
        if let Some(changed) = changed {
            *self = changed;
        }
        let apply = |own: Assignment| recording("set", || own.apply(self));
        assignment.map_or(Ok(()), apply).map_err(|error| error.context("set"))
    }

    fn assigned(&self, entries: &[Index], value: Self) -> Result<Self> {
        if let [entry] = entries
            && let Some(mask) =
                entry.mask().filter(|mask| value.ndim() == 0 && mask.size() != Some(0))
        {
            check_mask(&mask, self.shape())?;
            let trailing: Extents = (mask.ndim()..self.ndim()).collect();
            return Operation::Where.dispatch(&[
                mask.with_unit_axes(&trailing)?,
                value,
                self.clone(),
            ]);
        }
        if let Some(band) = Band::of(self, entries) {
            let updates = value.fitted_to(&self.select(entries)?.dynamic_shape())?;
            if band.fits(&updates) {
                return band.replaced(self, &updates);
            }
        }
        // Reading an array of each item's flat position tells where any kind of index points.
        let places =
            self.range(&self.dynamic_size())?.reshape_as(&self.dynamic_shape())?.select(entries)?;
        self.put(&places.flattened()?, &value.fitted_to(&places.dynamic_shape())?.flattened()?)
    }

    /// This value broadcast to the sizes of a selection. As in NumPy, it may have more axes if their
    /// size is 1.
    pub(super) fn fitted_to(&self, sizes: &Self) -> Result<Self> {
        let selection = sizes.primitive()?.ty().as_dims()?;
        let surplus: Extents = (0..self.ndim().saturating_sub(selection.len())).collect();
        let fits = surplus.iter().all(|&axis| self.shape()[axis].is(1));
        ensure!(fits, Shape, "shape {} does not broadcast to {}", self.shape(), selection.shape());
        self.without_unit_axes(&surplus)?.stretched_to(sizes)
    }

    /// Writes a vector of updates at as many flat positions, of which a missing one writes nothing.
    pub(crate) fn put(&self, places: &Self, updates: &Self) -> Result<Self> {
        let (places, updates) = match places.to_present_indices()? {
            (places, None) => (places, updates.clone()),
            (places, Some(missing)) => {
                let present = Self::record(Op::Unary(Unary::Not), &[&missing])?;
                (places.compress(&present, 0)?, updates.compress(&present, 0)?)
            }
        };
        self.flattened()?.scatter(&places, &updates)?.reshape_as(&self.dynamic_shape())
    }
}
