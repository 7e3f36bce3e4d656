//! Reading through indices: slices first, then single positions, then arrays.

use super::region::Region;
use super::{Index, Indices};
use crate::array::{Array, Kind, Operand, call};
use crate::error::{Result, ensure};
use crate::graph::{AxisSlice, Op, Unary};
use crate::shape::{Dim, Extents};

impl Array {
    /// Python's `x[indices]`, with NumPy's rules for arrays among the indices.
    ///
    /// A null in a mask selects nothing, and a null position gives a null.
    ///
    /// Fails if there are too many indices, a mask does not match its axes, or a position is out of
    /// range. Where that is not known while tracing, the model fails when it runs.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// let x = asarray([[1, 2], [3, 4]])?;
    /// assert_eq!(x.get(idx![.., 1])?.to_vec::<i32>()?, [2, 4]);
    /// assert_eq!(x.get(x.greater(1)?)?.to_vec::<i32>()?, [2, 3, 4]);
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn get(&self, indices: impl Into<Indices>) -> Result<Self> {
        let indices = indices.into();
        call("get", &[self], || self.select(&indices.0))
    }

    pub(super) fn select(&self, entries: &[Index]) -> Result<Self> {
        if let Some(part) = Region::of(self, entries).and_then(|region| region.read(self)) {
            return part;
        }
        let mut plan = Plan::new(self, entries)?;
        let mut x = plan.x.moved(Op::Slice(plan.slices), &[])?.with_unit_axes(&plan.new_axes)?;

        while let Some(last) =
            plan.picks.iter().rposition(|pick| pick.array.ndim() == 0 && !pick.is_mask)
        {
            let position = plan.picks.remove(last);
            x = x.gather(&position.array, position.axis)?;
            plan.picks[last..].iter_mut().for_each(|pick| pick.axis -= 1);
        }
        let (picked, from, rank) = match &plan.picks[..] {
            [] => return pass_missing(entries, x, 0),
            [Pick { axis, array, is_mask: true }] => (
                x.merged(*axis..axis + array.ndim())?.compress(&array.flattened()?, *axis)?,
                *axis,
                1,
            ),
            [Pick { axis, array, is_mask: false }] => {
                (x.gather(array, *axis)?, *axis, array.ndim())
            }
            picks => pick_points(&x, picks).map(|(picked, rank)| (picked, 0, rank))?,
        };
        let to = if are_picks_together(entries) { plan.picks[0].axis } else { 0 };
        let placed = picked.with_axes_at(
            &(from..from + rank).collect::<Extents>(),
            &(to..to + rank).collect::<Extents>(),
        )?;
        pass_missing(entries, placed, picked.ndim() - to - rank)
    }
}

/// Makes what was read missing where a position is. `trailing` axes follow those of the positions.
fn pass_missing(entries: &[Index], read: Array, trailing: usize) -> Result<Array> {
    let mut positions = entries.iter().filter_map(|entry| match entry {
        Index::At(operand) => operand.array().filter(|_| entry.mask().is_none()),
        _ => None,
    });
    positions.try_fold(read, |read, positions| positions.pass_missing_to(read, trailing))
}

/// NumPy puts the axes of index arrays where they stood if they stood together, else first.
pub(super) fn are_picks_together(entries: &[Index]) -> bool {
    let is_pick = |entry: &&Index| matches!(entry, Index::At(_));
    let from_first = entries.iter().skip_while(|entry| !is_pick(entry));
    from_first.skip_while(is_pick).all(|entry| !is_pick(&entry))
}

/// Positions or a mask, and the first axis that they apply to once the new axes are in.
struct Pick {
    axis: usize,
    array: Array,
    is_mask: bool,
}

/// The entries of an index, sorted by the step that applies them.
struct Plan {
    /// The array, already cut by the slices whose bounds are lazy.
    x: Array,
    slices: Vec<AxisSlice>,
    new_axes: Extents,
    picks: Vec<Pick>,
}

impl Plan {
    fn new(x: &Array, entries: &[Index]) -> Result<Self> {
        let width = |entry: &Index| match entry {
            Index::NewAxis | Index::Ellipsis => 0,
            _ => entry.mask().map_or(1, |mask| mask.ndim()),
        };
        let (used, rank) = (entries.iter().map(width).sum::<usize>(), x.ndim());
        ensure!(used <= rank, Index, "the indices need {used} axes, but there are {rank}");
        ensure!(
            entries.iter().filter(|entry| matches!(entry, Index::Ellipsis)).count() <= 1,
            Index,
            "there is more than one ellipsis"
        );

        let mut plan =
            Self { x: x.clone(), slices: Vec::new(), new_axes: Extents::new(), picks: Vec::new() };
        let mut axis = 0;
        for entry in entries {
            match entry {
                Index::At(operand) => plan.pick(axis, operand, entry.mask())?,
                Index::Slice { start, stop, step } => {
                    plan.slice(axis, start.as_ref(), stop.as_ref(), *step)?
                }
                Index::NewAxis => plan.new_axes.push(axis + plan.new_axes.len()),
                Index::Ellipsis => axis += rank - used,
            }
            axis += width(entry);
        }
        Ok(plan)
    }

    fn pick(&mut self, source_axis: usize, operand: &Operand, mask: Option<Array>) -> Result<()> {
        let axis = source_axis + self.new_axes.len();
        let Some(mask) = mask else {
            let dtype = operand.array().map_or_else(|| operand.dtype(), Array::present_dtype);
            ensure!(
                dtype.is(Kind::Integral),
                Index,
                "indices are integers or booleans, not {dtype}"
            );
            let array = operand
                .integer()
                .map_or_else(
                    || operand.alone(),
                    |position| Operand::from(saturated(position)).alone(),
                )?
                .to_present_indices()?
                .0;
            let array =
                Array::of_var(array.primitive()?.checked_indices(self.x.dims(), source_axis)?);
            self.picks.push(Pick { axis, array, is_mask: false });
            return Ok(());
        };
        check_mask(&mask, &self.x.shape()[source_axis..])?;
        if mask.ndim() == 0 {
            self.new_axes.push(axis);
        }
        let array = if mask.ndim() == 0 { mask.flattened()? } else { mask };
        self.picks.push(Pick { axis, array, is_mask: true });
        Ok(())
    }

    fn slice(
        &mut self,
        axis: usize,
        start: Option<&Operand>,
        stop: Option<&Operand>,
        step: i64,
    ) -> Result<()> {
        ensure!(step != 0, Value, "the step of a slice is zero");
        let known = |bound: Option<&Operand>| {
            bound.map_or(Some(None), |bound| Some(Some(saturated(bound.integer()?))))
        };
        if let (Some(start), Some(stop)) = (known(start), known(stop)) {
            let slice = AxisSlice { axis, start, stop, step };
            self.slices.extend((!slice.is_whole(&self.x.dims()[axis])).then_some(slice));
            return Ok(());
        }
        // A backward slice is the mirrored forward slice of the reversed axis.
        let vector = |bound: Option<&Operand>, default: i64| match bound
            .map(Operand::to_size)
            .transpose()?
        {
            Some(bound) if step < 0 => Array::record(Op::Unary(Unary::Not), &[&bound])?.flattened(),
            Some(bound) => bound.flattened(),
            None => Ok(Array::numbers([default])),
        };
        let forward = self.x.moved(
            Op::Slice(vec![AxisSlice { axis, start: None, stop: None, step: step.signum() }]),
            &[],
        )?;
        self.x = forward.moved(
            Op::SliceBetween { axis, step: step.saturating_abs() },
            &[&vector(start, 0)?, &vector(stop, i64::MAX)?],
        )?;
        Ok(())
    }
}

pub(super) fn saturated(position: i128) -> i64 {
    position.clamp(i64::MIN.into(), i64::MAX.into()) as i64
}

/// As the standard allows, a mask's axis may also be empty.
pub(super) fn check_mask(mask: &Array, dims: &[Dim]) -> Result<()> {
    let matches = mask.ndim() <= dims.len()
        && mask.shape().iter().zip(dims).all(|(own, dim)| own.is(0) || own.unify(dim).is_some());
    ensure!(
        matches,
        Index,
        "a mask of shape {} does not match the axes that it indexes",
        mask.shape()
    );
    Ok(())
}

/// Takes the points whose coordinates several arrays give. Their axes, whose number is returned,
/// come first.
fn pick_points(x: &Array, picks: &[Pick]) -> Result<(Array, usize)> {
    let (mut axes, mut coordinates) = (Extents::new(), Vec::new());
    for Pick { axis, array, is_mask } in picks {
        let vectors = if *is_mask { array.coordinates()? } else { vec![array.clone()] };
        axes.extend(*axis..axis + vectors.len());
        coordinates.extend(vectors);
    }
    let coordinates = Array::broadcast_all(&coordinates)?;
    let rank = coordinates[0].ndim();
    let columns = coordinates
        .iter()
        .map(|column| column.with_unit_axes(&[rank]))
        .collect::<Result<Vec<_>>>()?;
    let leading = x.with_axes_at(&axes, &(0..axes.len()).collect::<Extents>())?;
    Ok((leading.moved(Op::TakePoints, &[&Array::join(&columns, rank)?])?, rank))
}
