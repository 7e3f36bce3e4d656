//! Branches and loops on stacked rows, whose course may differ by row.
//!
//! A body runs for all rows or for none. A row that does not take it gets the operands of one that
//! does, so a predicate still guards a bad index, and a NaN in a derivative.

use super::{Batch, Rows};
use crate::array::{Array, DType, composite};
use crate::error::Result;
use crate::functions::{self as ox};
use crate::graph::{Control, Course, Kernel};
use crate::shape::Size;
use crate::transforms::flow::Flow;
use crate::transforms::lift::{Lift, steady};
use crate::transforms::trace::branched;

impl Batch {
    pub(super) fn flow(&self, control: &Control, inputs: &[Rows]) -> Result<Vec<Rows>> {
        let (operands, [captures, _]) = control.split(inputs);
        let stacks = match control.course {
            Course::Branch if operands[0].is_stacked => self.branch(control, inputs)?,
            Course::While if is_stopped_by_row(control, inputs) => {
                let (running, starts) = operands.split_last().expect("there is a condition");
                self.repeat(control, starts, &self.stack(running)?, captures)?
            }
            Course::Scan { states, sequences, .. } => {
                let outputs =
                    self.control(control, &steps_first(inputs, states..states + sequences)?)?;
                return steps_first(&outputs, states..outputs.len());
            }
            Course::Composite(ref kernel)
                if kernel.has_batch && !inputs[1..].iter().any(Self::is_marked) =>
            {
                vec![self.in_one_batch(control, kernel, inputs)?]
            }
            _ => return self.control(control, inputs),
        };
        Ok(stacks.into_iter().map(Rows::stacked).collect())
    }

    /// The rows join the batch of a composite, so that its operator still serves.
    fn in_one_batch(&self, control: &Control, kernel: &Kernel, inputs: &[Rows]) -> Result<Array> {
        let mut operands: Vec<_> =
            inputs[..kernel.operands].iter().map(|own| own.array.clone()).collect();
        let both = operands[0].sizes(0..2);
        let apart = |x: &Array| x.reshape_as(&x.sizes_with(0..1, &both)?);
        operands[0] = operands[0].merged(0..2)?;
        apart(&composite(kernel.clone(), &operands, |own| {
            let mut rows = inputs.to_vec();
            for (row, own) in rows.iter_mut().zip(own) {
                row.array = own.cast(&row.array.dtype())?;
            }
            rows[0].array = apart(&rows[0].array)?;
            self.body(control, 0, &rows)?[0].merged(0..2)
        })?)
    }

    fn body(&self, control: &Control, side: usize, operands: &[Rows]) -> Result<Vec<Array>> {
        self.run(&control.bodies[side], operands)?.iter().map(|own| self.stack(own)).collect()
    }

    fn branch(&self, control: &Control, inputs: &[Rows]) -> Result<Vec<Array>> {
        let (operands, captures) = control.split(inputs);
        let takes = [operands[0].array.clone(), ox::logical_not(&operands[0].array)?];
        let side =
            |side: usize| self.body(control, side, &stand_ins(captures[side], &takes[side])?);
        // The smaller body is recorded twice: for where all rows take it, and for where some do.
        let size = |side: usize| control.bodies[side].nested_nodes().count();
        let (large, small) = if size(0) >= size(1) { (0, 1) } else { (1, 0) };
        let is_taken = takes[large].any(..)?;
        let first = branched(&is_taken, |position| match position {
            0 => side(large),
            _ => self.body(control, small, captures[small]),
        })?;
        let is_mixed = ox::logical_and(is_taken, takes[small].any(..)?)?;
        if control.outputs.iter().any(|output| output.dims.contains(&Size::Unknown)) {
            return Err(self.ragged());
        }
        branched(&is_mixed, |position| match position {
            0 => chosen(&takes[large], &first, &side(small)?),
            _ => Ok(first.clone()),
        })
    }

    /// A row that has stopped keeps its result, and takes its last step again.
    fn repeat(
        &self,
        control: &Control,
        starts: &[Rows],
        running: &Array,
        captures: &[Rows],
    ) -> Result<Vec<Array>> {
        let (body, count) = (&control.bodies[0], starts.len());
        let dims = |id| &body[id].ty.dims;
        if body
            .parameters()
            .zip(body.results())
            .take(count)
            .any(|(state, &next)| dims(state) != dims(next))
        {
            return Err(self.ragged());
        }
        let all = vec![true; count];
        let results = self.pack_all(starts, &all)?;
        let inputs = self.pack_all(&stand_ins(starts, running)?, &all)?;
        let captures = stand_ins(captures, running)?;
        let state = [results, inputs, vec![running.clone()]].concat();
        let mut outputs = steady([&state, &[running.any(..)?]], false, |own| {
            let (results, inputs, running) =
                (&own[..count], &own[count..2 * count], &own[2 * count]);
            let next = self.body(
                control,
                0,
                &[Self::unpack_all(inputs, &all)?, captures.clone()].concat(),
            )?;
            let goes_on = ox::logical_and(running, &next[count])?;
            let flags = vec![goes_on.clone(), goes_on.any(..)?];
            Ok([chosen(running, &next, results)?, chosen(&goes_on, &next, inputs)?, flags].concat())
        })?;
        outputs.truncate(count);
        Ok(outputs)
    }
}

/// Whether the condition of a while loop differs by row.
fn is_stopped_by_row(control: &Control, inputs: &[Rows]) -> bool {
    let given: Vec<_> = inputs.iter().map(Batch::is_marked).collect();
    let (state, count) = (Flow::Rows.of_control(control, &given), control.outputs.len());
    given[count]
        || Flow::Rows.of_function(&control.bodies[0], &[&state, &given[count + 1..]].concat())
            [count]
}

/// Swaps the axis of the rows and that of the steps, in the stacks at some positions.
fn steps_first(values: &[Rows], positions: std::ops::Range<usize>) -> Result<Vec<Rows>> {
    let mut values = values.to_vec();
    for value in values[positions].iter_mut().filter(|value| value.is_stacked) {
        value.array = value.array.with_axes_at(&[0], &[1])?;
    }
    Ok(values)
}

/// The values, in which each row that `takes` no part is replaced by the first that does.
fn stand_ins(values: &[Rows], takes: &Array) -> Result<Vec<Rows>> {
    let first = ox::cumulative_sum(&takes.cast(&DType::INT64)?, 0)?.equal(0)?.sum(..)?;
    let first = ox::minimum(first, ox::subtract(takes.dynamic_size(), 1)?)?;
    let rows = ox::r#where(takes, takes.positions(0)?, first)?;
    let replaced = |own: &Rows| {
        if own.is_stacked { own.array.gather(&rows, 0).map(Rows::stacked) } else { Ok(own.clone()) }
    };
    values.iter().map(replaced).collect()
}

/// The rows of `yes` where a flag is set, and elsewhere those of `no`.
fn chosen(flags: &Array, yes: &[Array], no: &[Array]) -> Result<Vec<Array>> {
    let pick = |(yes, no): (&Array, &Array)| ox::r#where(&flags.with_rank(yes.ndim(), 1)?, yes, no);
    yes.iter().zip(no).map(pick).collect()
}
