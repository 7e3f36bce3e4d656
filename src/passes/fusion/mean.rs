//! A sum over the number of its terms.

use super::factors::Factors;
use crate::graph::{Contents, Function, Id, Op, Reduction};
use crate::shape::Size;
use crate::tensor::Tensor;

pub(super) fn among(f: &mut Function, factors: &Factors) -> Option<(Id, Factors)> {
    factors.above.iter().find_map(|&sum| of_sum(f, factors, sum))
}

fn of_sum(f: &mut Function, factors: &Factors, sum: Id) -> Option<(Id, Factors)> {
    let (axes, keepdims) = match &f[sum].op {
        Op::Reduce { kind: Reduction::Sum, axes, keepdims } if f.is_used_once(sum) => {
            (axes.clone(), *keepdims)
        }
        _ => return None,
    };
    let x = f[sum].inputs[0];
    let count = Size::product(axes.iter().map(|&axis| &f.dims(x)[axis]));
    let rest = match factors.below.iter().find(|&&divisor| is_count(f, divisor, &count)) {
        Some(&divisor) => factors.without(&[sum], &[divisor]),
        None => {
            let share =
                Tensor::from_float(1.0 / count.known()? as f64, f[sum].ty.element).float()?;
            let share = factors.above.iter().find(|&&factor| f.scalar(factor) == Some(share))?;
            factors.without(&[sum, *share], &[])
        }
    };
    Some((f.apply(Op::Reduce { kind: Reduction::Mean, axes, keepdims }, &[x])?, rest?))
}

/// Whether a float is a scalar that equals `count` in every run.
fn is_count(f: &Function, id: Id, count: &Size) -> bool {
    if let Op::Cast(_) = f[id].op
        && let Contents::Sizes(sizes) = &f[f[id].inputs[0]].ty.contents
    {
        return f.rank(id) == 0 && *count != Size::Unknown && sizes[0] == *count;
    }
    count.known().is_some_and(|count| count > 0 && f.scalar(id) == Some(count as f64))
}
