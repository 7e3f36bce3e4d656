//! Products and quotients as sets of factors, in which fast math finds a pattern however its
//! multiplications are ordered.

use crate::graph::{Binary, Function, Id, Op, Unary};
use crate::tensor::Tensor;

/// A longer product is not taken apart further, which keeps a chain of them linear.
const MOST_STEPS: usize = 12;

#[derive(Clone, Default)]
pub(super) struct Factors {
    pub(super) above: Vec<Id>,
    pub(super) below: Vec<Id>,
}

impl Factors {
    pub(super) fn of(f: &mut Function, id: Id) -> Self {
        let (mut factors, mut stack, mut steps) = (Self::default(), vec![(id, true)], 0);
        while let Some((id, is_above)) = stack.pop() {
            steps += 1;
            match (steps <= MOST_STEPS).then(|| parts(f, id)).flatten() {
                Some(parts) => stack
                    .extend(parts.into_iter().rev().map(|(part, side)| (part, side == is_above))),
                None if f.scalar(id) == Some(1.0) => {}
                None if is_above => factors.above.push(id),
                None => factors.below.push(id),
            }
        }
        factors
    }

    /// These factors less one above the line and one below it.
    pub(super) fn without(&self, above: Option<Id>, below: Id) -> Option<Self> {
        let mut rest = self.clone();
        for (side, factor) in [(&mut rest.above, above), (&mut rest.below, Some(below))] {
            if let Some(factor) = factor {
                side.remove(side.iter().position(|&own| own == factor)?);
            }
        }
        Some(rest)
    }

    /// `first` times these factors. `finish` may rewrite each step.
    pub(super) fn times(
        &self,
        f: &mut Function,
        first: Id,
        finish: fn(&mut Function, Id) -> Option<Id>,
    ) -> Option<Id> {
        let steps = self
            .above
            .iter()
            .map(|&x| (Binary::Multiply, x))
            .chain(self.below.iter().map(|&x| (Binary::Divide, x)));
        steps.into_iter().try_fold(first, |product, (op, factor)| {
            let product = f.apply(Op::Binary(op), &[product, factor])?;
            Some(finish(f, product).unwrap_or(product))
        })
    }
}

/// The factors of one step, each with whether it is above the line.
fn parts(f: &mut Function, id: Id) -> Option<Vec<(Id, bool)>> {
    let inputs = f[id].inputs.clone();
    Some(match f[id].op {
        Op::Binary(Binary::Multiply) => vec![(inputs[0], true), (inputs[1], true)],
        Op::Binary(Binary::Divide) => vec![(inputs[0], true), (inputs[1], false)],
        Op::Unary(Unary::Reciprocal) => vec![(inputs[0], false)],
        Op::Binary(Binary::Pow) => {
            let exponent = f.scalar(inputs[1])?;
            match exponent.abs() {
                0.5 => vec![(f.apply(Op::Unary(Unary::Sqrt), &inputs[..1])?, exponent > 0.0)],
                count @ (1.0 | 2.0) => vec![(inputs[0], exponent > 0.0); count as usize],
                _ => return None,
            }
        }
        _ => return None,
    })
}

/// A constant vector of ones.
pub(super) fn ones(f: &mut Function, like: Id, length: usize) -> Option<Id> {
    let one = Tensor::from_float(1.0, f[like].ty.element);
    Some(f.constant(one.broadcast_to(&[length]).dense().ok()?))
}
