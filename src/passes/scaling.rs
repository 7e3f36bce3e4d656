//! In fast math, moves a scalar factor of a matrix product into a constant matrix that feeds it.

use crate::element::ElementType::{F32, F64};
use crate::graph::{Binary, Function, Id, Op};

/// How far back a constant is looked for.
const MOST_STEPS: usize = 6;

pub(super) fn fold_into_weights(function: Function) -> Function {
    function.rewrite(|f, id, _| {
        let quotient = f.operands_of(id, Binary::Divide);
        let is_scalar = |&[_, factor]: &[Id; 2]| {
            f.scalar(factor).is_some_and(|own| (1e-6..=1e6).contains(&own.abs()))
        };
        let [x, factor] = f.either_way(id, Binary::Multiply).chain(quotient).find(is_scalar)?;
        // Scaled weights could leave float16's range where their product does not.
        matches!(f[id].ty.element, F32 | F64)
            .then(|| scaled(f, x, (&f[id].op.clone(), factor), MOST_STEPS))?
    })
}

/// `x` with the scaling applied to a constant, if nothing else needs what lies on the way to that.
fn scaled(f: &mut Function, x: Id, scaling: (&Op, Id), steps: usize) -> Option<Id> {
    (f.is_used_once(x) && steps > 0).then_some(())?;
    let (op, mut inputs) = (f[x].op.clone(), f[x].inputs.clone());
    let linear_operands = match op {
        Op::Constant(_) => return f.apply(scaling.0.clone(), &[x, scaling.1]),
        Op::MatMul => 0..2,
        Op::Transpose(_) => 0..1,
        _ if op.regroups() => 0..1,
        _ => return None,
    };
    let (position, operand) = linear_operands
        .into_iter()
        .find_map(|position| Some((position, scaled(f, inputs[position], scaling, steps - 1)?)))?;
    inputs[position] = operand;
    f.adopt_site(x);
    f.apply(op, &inputs)
}
