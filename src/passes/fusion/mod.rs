//! The formulas that fast math replaces with one primitive.

mod exponentials;
mod factors;
mod mean;
mod norm;

use self::factors::Factors;
use crate::graph::{Binary, Function, Id, Op, Reduction, Unary};

pub(super) fn fuse(function: Function) -> Function {
    // Each product that is looked for holds one of these.
    let has_formulas =
        function.has_any(|op| matches!(op, Op::Unary(Unary::Exp) | Op::Reduce { .. }));
    function.rewrite(|f, id, _| match f[id].op {
        _ if !f[id].ty.element.is_float() => None,
        Op::Binary(Binary::Add | Binary::Subtract) => {
            with_bias(f, id).or_else(|| exponentials::log_softmax(f, id))
        }
        Op::Unary(Unary::Exp | Unary::Log) => exponentials::other_softmax(f, id),
        Op::Binary(Binary::Multiply | Binary::Divide | Binary::Pow)
        | Op::Unary(Unary::Reciprocal)
            if has_formulas =>
        {
            product(f, id).or_else(|| norm::with_gain(f, id))
        }
        _ => None,
    })
}

/// A product of which some factors are a formula. A rule for one returns its primitive, and the
/// factors that are left.
fn product(f: &mut Function, id: Id) -> Option<Id> {
    let factors = Factors::of(f, id);
    let quotients = [exponentials::softmax, exponentials::sigmoid, norm::layer_norm];
    let (mut result, rest) = mean::among(f, &factors).or_else(|| {
        let mut divisors = factors.below.iter();
        divisors.find_map(|&divisor| quotients.iter().find_map(|rule| rule(f, &factors, divisor)))
    })?;
    for (op, factor) in rest.steps() {
        result = f.apply(Op::Binary(op), &[result, factor])?;
        result = norm::with_gain(f, result).unwrap_or(result);
    }
    Some(result)
}

/// A sum of which one term is a primitive that can add the other by itself.
fn with_bias(f: &mut Function, id: Id) -> Option<Id> {
    let takes_bias =
        |x: Id| f.is_used_once(x) && (is_matrix_product(f, x) || norm::lacks_bias(f, x));
    let mut readings: Vec<_> =
        f.either_way(id, Binary::Add).filter(|&[x, _]| takes_bias(x)).collect();
    if let Some([x, subtrahend]) = f.operands_of(id, Binary::Subtract)
        && takes_bias(x)
        && f.is_spare_constant(subtrahend)
    {
        readings.push([x, f.apply(Op::Unary(Unary::Negative), &[subtrahend])?]);
    }
    readings.into_iter().find_map(|[x, bias]| match f[x].op {
        Op::MatMul => gemm(f, x, bias),
        _ => norm::with_bias(f, x, bias),
    })
}

fn is_matrix_product(f: &Function, id: Id) -> bool {
    f[id].op == Op::MatMul && f[id].inputs.iter().all(|&x| f.rank(x) == 2)
}

fn gemm(f: &mut Function, product: Id, bias: Id) -> Option<Id> {
    let operands = [f[product].inputs[0], f[product].inputs[1], bias];
    f.dims(product).covers(f.dims(bias)).then(|| f.apply(Op::Gemm, &operands))?
}

impl Function {
    /// The operand and the axis of a reduction whose result broadcasts back along that one axis.
    fn reduced_along(&self, id: Id, wanted: Reduction) -> Option<(Id, usize)> {
        let Op::Reduce { kind, axes, keepdims } = &self[id].op else { return None };
        let &[axis] = &axes[..] else { return None };
        (*kind == wanted && (*keepdims || axis == 0)).then(|| (self[id].inputs[0], axis))
    }
}
