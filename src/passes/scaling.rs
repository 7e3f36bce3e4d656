//! In fast math, moves a scalar factor of a matrix product into a constant matrix that feeds it.

use std::ops::RangeInclusive;

use crate::element::ElementType::{F32, F64};
use crate::graph::{Binary, Function, Id, Op};

/// How far back a constant is looked for.
const MOST_STEPS: usize = 6;

/// Weights could leave their type's range when scaled by more, or as float16, where their product
/// does not.
const MODERATE: RangeInclusive<f64> = 1e-6..=1e6;

pub(super) fn fold_into_weights(function: Function) -> Function {
    function.rewrite(|f, id, _| {
        let is_moderate = |factor: Id| {
            matches!(f[factor].ty.element, F32 | F64)
                && f.scalar(factor).is_some_and(|factor| MODERATE.contains(&factor.abs()))
        };
        let quotient = f.operands_of(id, Binary::Divide);
        let mut readings = f.either_way(id, Binary::Multiply).chain(quotient);
        let [x, factor] = readings.find(|&[_, factor]| is_moderate(factor))?;
        scaled(f, x, &f[id].op.clone(), factor, MOST_STEPS)
    })
}

/// `x` with the scaling applied to a constant, if nothing else needs what lies on the way to that.
fn scaled(f: &mut Function, x: Id, scaling: &Op, factor: Id, steps: usize) -> Option<Id> {
    let mut linear_operands = match &f[x].op {
        _ if steps == 0 || !f.is_used_once(x) => return None,
        Op::Constant(_) => return f.apply(scaling.clone(), &[x, factor]),
        Op::MatMul => 0..2,
        Op::Transpose(_) => 0..1,
        op if op.regroups() => 0..1,
        _ => return None,
    };
    linear_operands.find_map(|position| {
        let mut inputs = f[x].inputs.clone();
        inputs[position] = scaled(f, inputs[position], scaling, factor, steps - 1)?;
        f.adopt_site(x);
        f.apply(f[x].op.clone(), &inputs)
    })
}
