//! Softmax, its logarithm, and the sigmoid.

use super::factors::Factors;
use crate::graph::{Binary, Function, Id, Op, Reduction, Unary};

/// The sum of `exp(scores)` along an axis.
struct Total {
    powers: Id,
    scores: Id,
    axis: usize,
}

impl Total {
    fn of(f: &Function, id: Id) -> Option<Self> {
        let (powers, axis) = f.reduced_along(id, Reduction::Sum)?;
        Some(Self { powers, scores: f.operand_of(powers, Unary::Exp)?, axis })
    }

    /// The softmax of the scores. It keeps itself from overflowing, so a shift is left out.
    fn softmax(&self, f: &mut Function, log: bool) -> Option<Id> {
        let changes_nothing = |&[x, shift]: &[Id; 2]| {
            f.dims(x).covers(f.dims(shift)) && f.is_unit_at_depth(shift, f.rank(x) - self.axis)
        };
        let shifted = f.operands_of(self.scores, Binary::Subtract).filter(changes_nothing);
        let x = shifted.map_or(self.scores, |[x, _]| x);
        f.apply(Op::Softmax { axis: self.axis, log }, &[x])
    }
}

/// `exp(x) / sum(exp(x))`.
pub(super) fn softmax(f: &mut Function, factors: &Factors, divisor: Id) -> Option<(Id, Factors)> {
    let total = Total::of(f, divisor)?;
    let rest = factors.without(&[total.powers], &[divisor])?;
    Some((total.softmax(f, false)?, rest))
}

/// `x - log(sum(exp(x)))`, or `x - shift - log(sum(exp(x - shift)))` in any grouping.
pub(super) fn log_softmax(f: &mut Function, id: Id) -> Option<Id> {
    let [minuend, subtrahend] = f.operands_of(id, Binary::Subtract)?;
    let under_log = |log: Id| Total::of(f, f.operand_of(log, Unary::Log)?);
    let with_shift = |x: Id, shift: Id, log: Id| {
        under_log(log)
            .filter(|total| f.operands_of(total.scores, Binary::Subtract) == Some([x, shift]))
    };
    let shifted_first = under_log(subtrahend).filter(|total| total.scores == minuend);
    let shifted_together = || {
        let mut terms = f.either_way(subtrahend, Binary::Add);
        terms.find_map(|[shift, log]| with_shift(minuend, shift, log))
    };
    let shifted_last = || {
        let [x, log] = f.operands_of(minuend, Binary::Subtract)?;
        with_shift(x, subtrahend, log)
    };
    shifted_first.or_else(shifted_together).or_else(shifted_last)?.softmax(f, true)
}

/// The logarithm of a softmax, or the exponential of a log-softmax.
pub(super) fn other_softmax(f: &mut Function, id: Id) -> Option<Id> {
    let (operand, log) = (f[id].inputs[0], f[id].op == Op::Unary(Unary::Log));
    match f[operand].op {
        Op::Softmax { axis, log: was_log } if was_log != log && f.is_used_once(operand) => {
            f.apply(Op::Softmax { axis, log }, &[f[operand].inputs[0]])
        }
        _ => None,
    }
}

/// `exp(x) / (1 + exp(x))`, or `1 / (1 + exp(-x))`.
pub(super) fn sigmoid(f: &mut Function, factors: &Factors, divisor: Id) -> Option<(Id, Factors)> {
    let [power, _] =
        f.either_way(divisor, Binary::Add).find(|&[_, one]| f.scalar(one) == Some(1.0))?;
    let exponent = f.operand_of(power, Unary::Exp)?;
    let (x, rest) = match factors.without(&[power], &[divisor]) {
        Some(rest) => (exponent, rest),
        None => (negated(f, exponent)?, factors.without(&[], &[divisor])?),
    };
    Some((f.apply(Op::Unary(Unary::Sigmoid), &[x])?, rest))
}

/// `-id`, with no further step if it has a sign or a scalar factor to change.
fn negated(f: &mut Function, id: Id) -> Option<Id> {
    let negative = |f: &mut Function, x: Id| f.apply(Op::Unary(Unary::Negative), &[x]);
    match f.either_way(id, Binary::Multiply).find(|&[_, factor]| f.scalar(factor).is_some()) {
        Some([x, factor]) if f.scalar(factor) == Some(-1.0) => Some(x),
        Some([x, factor]) => {
            let factor = negative(f, factor)?;
            f.apply(Op::Binary(Binary::Multiply), &[x, factor])
        }
        None => f.operand_of(id, Unary::Negative).or_else(|| negative(f, id)),
    }
}
