//! Products and quotients as sets of factors, in which fast math finds a pattern however its
//! multiplications are ordered.

use crate::graph::{Binary, Function, Id, Op, Unary};

/// A longer product is not taken apart further, which keeps a chain of them linear.
const MOST_STEPS: usize = 12;

/// The factors above and below the line of a fraction.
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
            let parts = if steps <= MOST_STEPS { parts(f, id) } else { None };
            match parts {
                Some(parts) => {
                    stack.extend(parts.iter().rev().map(|&(part, side)| (part, side == is_above)));
                }
                None if f.scalar(id) == Some(1.0) => {}
                None if is_above => factors.above.push(id),
                None => factors.below.push(id),
            }
        }
        factors
    }

    /// These factors less some, if those are all among them.
    pub(super) fn without(&self, above: &[Id], below: &[Id]) -> Option<Self> {
        let mut rest = self.clone();
        for (side, removed) in [(&mut rest.above, above), (&mut rest.below, below)] {
            for factor in removed {
                side.remove(side.iter().position(|own| own == factor)?);
            }
        }
        Some(rest)
    }

    /// The multiplications and divisions that apply these factors.
    pub(super) fn steps(self) -> impl Iterator<Item = (Binary, Id)> {
        let multiplications = self.above.into_iter().map(|x| (Binary::Multiply, x));
        multiplications.chain(self.below.into_iter().map(|x| (Binary::Divide, x)))
    }
}

/// The factors of one step, each with whether it is above the line.
fn parts(f: &mut Function, id: Id) -> Option<Vec<(Id, bool)>> {
    let root = |f: &mut Function, x: Id| f.apply(Op::Unary(Unary::Sqrt), &[x]);
    Some(match (&f[id].op, &f[id].inputs[..]) {
        (Op::Binary(Binary::Multiply), &[a, b]) => vec![(a, true), (b, true)],
        (Op::Binary(Binary::Divide), &[a, b]) => vec![(a, true), (b, false)],
        (Op::Unary(Unary::Reciprocal), &[x]) => vec![(x, false)],
        (Op::Unary(Unary::Sqrt), &[x]) => vec![(root(f, inverted(f, x)?)?, false)],
        (Op::Binary(Binary::Pow), &[x, exponent]) => {
            let exponent = f.scalar(exponent)?;
            match exponent.abs() {
                0.5 => vec![(root(f, x)?, exponent > 0.0)],
                count @ (1.0 | 2.0) => vec![(x, exponent > 0.0); count as usize],
                _ => return None,
            }
        }
        _ => return None,
    })
}

/// `x`, given `1 / x`.
fn inverted(f: &Function, id: Id) -> Option<Id> {
    match f.operands_of(id, Binary::Divide) {
        Some([one, x]) => (f.scalar(one) == Some(1.0)).then_some(x),
        None => f.operand_of(id, Unary::Reciprocal),
    }
}
