//! A node that repeats a body, and the sizes that its state has in every step.

use super::{Body, Control, Course, OpenBody};
use crate::error::{Result, ensure};
use crate::graph::{Contents, Function, Site, Type, Var};
use crate::shape::{Dims, Size};

/// A loop whose body is still to be traced.
pub(crate) struct Repetition<'a> {
    /// The first state.
    pub(crate) starts: &'a [Var],
    /// The first condition, or the sequences of a scan.
    pub(crate) operands: &'a [Var],
    pub(crate) is_scan: bool,
}

impl Repetition<'_> {
    /// Traces `step` until its state keeps the sizes that it was traced for. Those are at first
    /// `assumed`, in which an unknown one is free to change, and each that a step changes becomes so.
    ///
    /// `step` is given the state and the items, and `close` makes a body of what it returns.
    pub(crate) fn settle(
        &self,
        mut assumed: Vec<Dims>,
        mut step: impl FnMut(&[Var]) -> Result<Vec<Var>>,
        close: impl Fn(OpenBody, &[Var]) -> Result<Body>,
    ) -> Result<Body> {
        loop {
            let mut open = OpenBody::new();
            let results = step(&self.parameters(&mut open, &assumed))?;
            let body = close(open, &results)?;
            let kept = |(dims, next): (&Dims, &Var)| dims.shared_with(next.dims());
            let kept: Vec<_> = assumed.iter().zip(&results).map(kept).collect();
            if kept == assumed {
                return Ok(body);
            }
            assumed = kept;
        }
    }

    fn parameters(&self, open: &mut OpenBody, assumed: &[Dims]) -> Vec<Var> {
        let states = assumed.iter().map(|dims| dims.clone().resolved(|_| Size::fresh()));
        let sequences = if self.is_scan { self.operands } else { &[] };
        let items = sequences.iter().map(|sequence| sequence.dims()[1..].iter().collect());
        let sources = self.starts.iter().chain(sequences);
        sources
            .zip(states.chain(items))
            .map(|(var, dims)| open.parameter(var.element(), dims))
            .collect()
    }

    /// Adds the loop, and returns the last state and the stacked items.
    pub(crate) fn record(&self, body: Body) -> Result<Vec<Var>> {
        let at_start = || self.starts.iter().map(Var::dims);
        if at_start().zip(body.parameter_dims()).all(|(start, own)| start == own) {
            return self.record_at(body, &Site::current());
        }
        // A size that was free to change may turn out not to.
        let narrowed = self.replayed(at_start().cloned().collect(), &body.function, &body.captures);
        self.record_at(narrowed.unwrap_or(body), &Site::current())
    }

    fn replayed(&self, assumed: Vec<Dims>, body: &Function, captures: &[Var]) -> Result<Body> {
        self.settle(assumed, |own| body.replay(&[own, captures].concat()), OpenBody::close)
    }

    fn record_at(&self, body: Body, site: &Site) -> Result<Vec<Var>> {
        let inputs = [self.starts, self.operands, &body.captures].concat();
        let last =
            |(start, own): (&Var, _)| Type::new(start.element(), start.dims().shared_with(own));
        let mut outputs: Vec<_> = self.starts.iter().zip(body.parameter_dims()).map(last).collect();
        let mut course = Course::While;
        if self.is_scan {
            let (states, is_resized) = (self.starts.len(), self.resizes_state(&body));
            for position in states..body.function.results().len() {
                outputs.push(self.stack(body.result(position), &inputs, is_resized)?);
            }
            course = Course::Scan { states, sequences: self.operands.len(), is_resized };
        }
        Control { course, bodies: vec![body.function], outputs }.record(&inputs, site)
    }

    /// Whether a step is meant to change a size, and does not merely lack a proof that it keeps it.
    fn resizes_state(&self, body: &Body) -> bool {
        self.starts.iter().zip(body.parameter_dims()).enumerate().any(|(position, (start, own))| {
            let (start, next) = (start.dims(), &body.result(position).dims);
            let mut free = (0..own.len()).filter(|&axis| own[axis] != start[axis]);
            free.any(|axis| start[axis].is_declarable() || next[axis].departs_from(&own[axis]))
        })
    }

    /// The type of a scan's stacked items. It has the sizes that can be read without a step.
    fn stack(&self, item: &Type, inputs: &[Var], is_resized: bool) -> Result<Type> {
        let lengths = self.operands.iter().map(|sequence| &sequence.dims()[0]);
        let length = lengths.fold(Size::Unknown, |best, own| best.unify(own).unwrap_or(best));
        let is_given = |size: &Size| inputs.iter().any(|x| has(x, size));
        let is_readable = |size: &Size| is_given(size) || size.symbols().iter().all(is_given);
        let sizes =
            item.dims.iter().map(|size| if is_readable(size) { size } else { &Size::Unknown });
        let dims: Dims = [&length].into_iter().chain(sizes).collect();
        // A loop checks only that its items have as many numbers.
        ensure!(
            !is_resized || dims.iter().filter(|&size| *size == Size::Unknown).count() <= 1,
            Shape,
            "the state changes size, so a y of shape {} may change shape from step to step; \
             flatten it, or fix its sizes with with_shape",
            item.dims
        );
        Ok(Type::new(item.element, dims))
    }
}

fn has(var: &Var, size: &Size) -> bool {
    let is_held = matches!(&var.ty().contents, Contents::Sizes(items) if items.contains(size));
    var.dims().contains(size) || (is_held && size.is_symbol())
}

pub(super) fn replay(
    control: &Control,
    states: usize,
    inputs: &[Var],
    site: &Site,
) -> Result<Vec<Var>> {
    let (operands, [captures, _]) = control.split(inputs);
    let (starts, operands) = operands.split_at(states);
    let repetition = Repetition { starts, operands, is_scan: control.course != Course::While };
    // What was found to change stays free, or loops within loops would take exponential time.
    let assumed = |(start, last): (&Var, &Type)| {
        let size = |(start, last)| if last == &Size::Unknown { last } else { start };
        start.dims().iter().zip(last.dims.iter()).map(size).collect()
    };
    let assumed = starts.iter().zip(&control.outputs).map(assumed).collect();
    repetition.record_at(repetition.replayed(assumed, &control.bodies[0], captures)?, site)
}
