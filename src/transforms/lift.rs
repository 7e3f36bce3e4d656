//! Takes a transform that goes forward into the bodies of branches, loops and calls.

use super::flow::Flow;
use super::trace::{branched, called, wrapped};
use crate::array::{Array, vars};
use crate::error::Result;
use crate::graph::{Control, Course, Function, OpenBody, Repetition, Var};
use crate::shape::{Dims, Size};

/// A transform that gives each tensor a richer value, which is made of arrays again.
pub(super) trait Lift {
    type Value: Clone;
    const FLOW: Flow;
    /// What it appends to the name of a function.
    const SUFFIX: &str;

    fn is_marked(value: &Self::Value) -> bool;

    /// The arrays of a value, which has to be marked or not as stated. Their last axes are those of
    /// the tensor.
    fn pack(&self, value: &Self::Value, is_marked: bool) -> Result<Vec<Array>>;

    fn unpack(arrays: &mut std::slice::Iter<'_, Array>, is_marked: bool) -> Result<Self::Value>;

    fn run(&self, function: &Function, operands: &[Self::Value]) -> Result<Vec<Self::Value>>;

    fn pack_all(&self, values: &[Self::Value], marks: &[bool]) -> Result<Vec<Array>> {
        let packed = values.iter().zip(marks).map(|(value, &mark)| self.pack(value, mark));
        Ok(packed.collect::<Result<Vec<_>>>()?.concat())
    }

    fn unpack_all(arrays: &[Array], marks: &[bool]) -> Result<Vec<Self::Value>> {
        let mut arrays = arrays.iter();
        marks.iter().map(|&mark| Self::unpack(&mut arrays, mark)).collect()
    }

    /// The outputs of a node whose course does not depend on what is marked.
    fn control(&self, control: &Control, inputs: &[Self::Value]) -> Result<Vec<Self::Value>> {
        let given: Vec<_> = inputs.iter().map(Self::is_marked).collect();
        let marks = Self::FLOW.of_control(control, &given);
        let (operands, captures) = control.split(inputs);
        let body = |side: usize, own: &[Array], taken: &[bool], returned: &[bool]| {
            let operands = [&Self::unpack_all(own, taken)?, captures[side]].concat();
            self.pack_all(&self.run(&control.bodies[side], &operands)?, returned)
        };
        let outputs = match &control.course {
            Course::Branch => {
                branched(&self.pack(&operands[0], false)?[0], |side| body(side, &[], &[], &marks))?
            }
            Course::Composite(_) => return self.run(&control.bodies[0], inputs),
            Course::Call(name) => {
                let (name, packed) =
                    (format!("{name}_{}", Self::SUFFIX), self.pack_all(inputs, &given)?);
                called(name, &packed, |own| body(0, own, &given, &marks))?
            }
            course => {
                let states =
                    if let Course::Scan { states, .. } = course { *states } else { marks.len() };
                let (mut starts, mut assumed) = (Vec::new(), Vec::new());
                for ((start, &mark), last) in
                    operands[..states].iter().zip(&marks).zip(&control.outputs)
                {
                    let packed = self.pack(start, mark)?;
                    assumed.extend(packed.iter().map(|own| freed(own.dims(), &last.dims)));
                    starts.extend(packed);
                }
                let given = &given[states..operands.len()];
                let (is_scan, rest) =
                    (*course != Course::While, self.pack_all(&operands[states..], given)?);
                let taken = [&marks[..states], if is_scan { given } else { &[] }].concat();
                // The body of a while loop also returns its condition.
                let returned = [&marks[..], &[false]].concat();
                repeated([&starts, &rest], is_scan, assumed, |own| body(0, own, &taken, &returned))?
            }
        };
        Self::unpack_all(&outputs, &marks)
    }
}

/// The sizes of a start, but for those that were found to change in the original loop.
fn freed(start: &Dims, last: &Dims) -> Dims {
    let (own, shared) = start.split_at(start.len() - last.len());
    let size = |(start, last)| if last == &Size::Unknown { last } else { start };
    own.iter().chain(shared.iter().zip(last.iter()).map(size)).collect()
}

/// Records a loop. The arguments are those of [`Repetition`].
pub(super) fn repeated(
    [starts, operands]: [&[Array]; 2],
    is_scan: bool,
    assumed: Vec<Dims>,
    step: impl Fn(&[Array]) -> Result<Vec<Array>>,
) -> Result<Vec<Array>> {
    let repetition = Repetition { starts: &vars(starts), operands: &vars(operands), is_scan };
    let step = |own: &[Var]| Ok(vars(&step(&wrapped(own))?));
    Ok(wrapped(&repetition.record(repetition.settle(assumed, step, OpenBody::close)?)?))
}

/// Records a loop whose state keeps its sizes.
pub(super) fn steady(
    [starts, operands]: [&[Array]; 2],
    is_scan: bool,
    step: impl Fn(&[Array]) -> Result<Vec<Array>>,
) -> Result<Vec<Array>> {
    let assumed = starts.iter().map(|start| start.dims().clone()).collect();
    repeated([starts, operands], is_scan, assumed, |own| {
        let mut next = step(own)?;
        for (next, state) in next.iter_mut().zip(&own[..starts.len()]) {
            *next = next.sized_like(state)?;
        }
        Ok(next)
    })
}
