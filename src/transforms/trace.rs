//! What all transforms start from. Within this layer, an array has one tensor unless it is a user's.

use std::sync::Arc;

use crate::array::{Array, Arrays, arrays, flatten, refill, vars};
use crate::error::Result;
use crate::graph::{Body, Course, Function, Node, Op, OpenBody, Tangents, Var, branch, call};
use crate::shape::Dims;

/// An array for each tensor of a group.
pub(super) fn tensors(group: &impl Arrays) -> Vec<Array> {
    wrapped(&vars(&flatten(group)))
}

/// A group like `template`, made of `tensors`.
pub(super) fn regrouped<S: Arrays>(template: &S, tensors: &[Array]) -> S {
    refill(template, &mut arrays(&flatten(template), &vars(tensors)).into_iter())
}

/// A group of the same structure and dtypes, which keeps no trace alive.
pub(super) fn template<S: Arrays>(group: &S) -> Result<S> {
    let zeros =
        flatten(group).iter().map(|own| Array::zero(own.dtype())).collect::<Result<Vec<_>>>();
    Ok(refill(group, &mut zeros?.into_iter()))
}

pub(super) fn wrapped(vars: &[Var]) -> Vec<Array> {
    vars.iter().cloned().map(Array::of_var).collect()
}

/// Deals `present` out to the positions that are marked.
pub(super) fn spread(marks: impl IntoIterator<Item = bool>, present: &[Array]) -> Tangents<Array> {
    let mut present = present.iter().cloned();
    marks.into_iter().map(|is_marked| if is_marked { present.next() } else { None }).collect()
}

/// A closure as a function. Its parameters are the closure's, and then its captures.
pub(super) struct Traced {
    pub(super) function: Function,
    pub(super) captures: Vec<Array>,
}

impl Traced {
    /// Calls `closure` on lazy arrays like `operands`, but for `skipped` axes at the start of each.
    pub(super) fn new<'a>(
        operands: impl IntoIterator<Item = (&'a Array, usize)>,
        closure: impl FnOnce(&[Array]) -> Result<Vec<Array>>,
    ) -> Result<Self> {
        let (mut open, mut is_lazy) = (OpenBody::new(), false);
        let parameter = |(x, skipped): (&Array, usize)| {
            is_lazy |= x.is_lazy();
            let dims: Dims = x.dims()[skipped..].iter().collect();
            Array::of_var(open.parameter(x.vars()[0].element(), dims))
        };
        let results = closure(&Vec::from_iter(operands.into_iter().map(parameter)))?;
        let Body { mut function, captures } = open.close(&vars(&results))?;
        // A constant that was held for the parameters' sake must not make a result of values lazy.
        if !is_lazy && !captures.iter().any(Var::is_lazy) {
            function = function.rewrite(|f, id, _| match f[id].op.clone() {
                Op::Held(tensor) => Some(f.constant(tensor)),
                _ => None,
            });
        }
        Ok(Self { function, captures: wrapped(&captures) })
    }

    /// Traces a user's function on operands like the tensors of `x`. The results that it returns
    /// serve as a template.
    pub(super) fn of<X: Arrays, Y: Arrays>(
        f: impl FnOnce(&X) -> Result<Y>,
        x: &X,
    ) -> Result<(Self, Y)> {
        let mut y = None;
        let traced = Self::new(tensors(x).iter().map(|x| (x, 0)), |own| {
            Ok(tensors(y.insert(f(&regrouped(x, own))?)))
        })?;
        Ok((traced, y.expect("the function has been traced")))
    }
}

/// Records `op` at the site of `node`.
pub(super) fn record(node: &Node, op: &Op, inputs: &[Array]) -> Result<Vec<Array>> {
    Ok(wrapped(&node.record(op, &vars(inputs))?))
}

pub(super) fn replay(function: &Function, operands: &[Array]) -> Result<Vec<Array>> {
    Ok(wrapped(&function.replay(&vars(operands))?))
}

/// A branch that stays one, also where the predicate is known.
pub(super) fn branched(
    predicate: &Array,
    side: impl Fn(usize) -> Result<Vec<Array>>,
) -> Result<Vec<Array>> {
    let body = |position| Body::trace(&[], |_| Ok(vars(&side(position)?)));
    Ok(wrapped(&branch(predicate.primitive()?, [body(0)?, body(1)?])?))
}

/// A call of a function of this name.
pub(super) fn called(
    name: impl Into<Arc<str>>,
    operands: &[Array],
    closure: impl FnOnce(&[Array]) -> Result<Vec<Array>>,
) -> Result<Vec<Array>> {
    let operands = vars(operands);
    let body = Body::trace(&operands, |own| Ok(vars(&closure(&wrapped(own))?)))?;
    Ok(wrapped(&call(Course::Call(name.into()), &operands, body)?))
}

impl Array {
    /// The same array with its sizes in the terms of `model`, which has to have the same in a run.
    pub(super) fn sized_like(&self, model: &Self) -> Result<Self> {
        if self.dims() == model.dims() {
            Ok(self.clone())
        } else {
            self.reshape_as(&model.dynamic_shape())
        }
    }

    /// The same array with unit axes from `position` on, as many as bring it to `rank`.
    pub(super) fn with_rank(&self, rank: usize, position: usize) -> Result<Self> {
        self.with_unit_axes(&Vec::from_iter(position..position + rank - self.ndim()))
    }
}
