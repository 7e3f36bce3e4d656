//! The derivative of each primitive that is not linear, as a formula that is linear in a tangent.
//!
//! Ties and kinks are as in JAX.

use super::lift::steady;
use crate::array::Array;
use crate::error::Result;
use crate::extra::sigmoid;
use crate::functions::{self as ox, Cumulative, Reduce};
use crate::graph::{Binary, Op, Reduction};
use crate::term::Term;

/// `t` times the slope of an elementwise primitive in the operand at `position`. Such a product is
/// its own transpose, so `t` may be a tangent or a cotangent.
pub(super) fn scaled(
    op: &Op,
    (inputs, y): (&[Array], &Array),
    position: usize,
    t: &Array,
) -> Result<Option<Array>> {
    let (x, y, t) = (Term::from(&inputs[0]), Term::from(y), Term::from(t));
    let product = match op {
        Op::Unary(function) => t.through(*function, &x, &y),
        Op::Binary(function) => binary(*function, inputs, &y, position == 0, t),
        Op::Select if position == 1 => Some(x.select(t, 0.0)),
        Op::Select => Some(x.select(0.0, t)),
        Op::Cast(_) => Some(t),
        _ => unreachable!("only the passes bring in other elementwise primitives"),
    };
    product.map(|product| product.array()).transpose()
}

fn binary(function: Binary, inputs: &[Array], y: &Term, is_first: bool, t: Term) -> Option<Term> {
    let (a, b) = (&Term::from(&inputs[0]), &Term::from(&inputs[1]));
    let (own, other) = if is_first { (a, b) } else { (b, a) };
    let share =
        |wins: Term| own.equal(other).select(0.5, wins.map(|own| own.cast(&inputs[0].dtype())));
    Some(match (function, is_first) {
        (Binary::Add, _) | (Binary::Subtract | Binary::Remainder | Binary::NextAfter, true) => t,
        (Binary::Subtract, false) => -t,
        (Binary::Multiply, _) => t * other,
        (Binary::Divide, true) => t / b,
        (Binary::Divide, false) => t * (-y / b),
        (Binary::Remainder, false) => t * -a.with(b, |a, b| ox::floor_divide(a, b)),
        (Binary::Pow, true) => t * slope_in_base(a, &inputs[1]),
        (Binary::Pow, false) => t * (y * a.equal(0.0).select(1.0, a).log()),
        (Binary::Maximum, _) => t * share(own.greater(other)),
        (Binary::Minimum, _) => t * share(own.less(other)),
        (Binary::Atan2, _) => t * (if is_first { b.clone() } else { -a } / (a * a + b * b)),
        (Binary::Hypot, _) => t * y.equal(0.0).select(0.5, own / y.equal(0.0).select(1.0, y)),
        (Binary::LogAddExp, _) => t * (own - other).map(sigmoid),
        (Binary::CopySign, true) => a.less(0.0).select(-&t, &t) * b.scalar(1.0).copysign(b),
        _ => return None,
    })
}

fn slope_in_base(base: &Term, exponent: &Array) -> Term {
    let (known, n) = (exponent.vars()[0].tensor(), Term::from(exponent));
    if known.is_some_and(|known| known.all(&|n| n == 2.0)) {
        n * base
    } else if known.is_some_and(|known| known.all(&|n| n != 0.0)) {
        &n * base.pow(&n - 1.0)
    } else {
        // The power 0 is flat at 0 too.
        &n * (base.equal(0.0) & n.equal(0.0)).select(1.0, base).pow(&n - 1.0)
    }
}

/// The tangent of a primitive that works along axes of `x`, or `None` if the primitive is linear.
pub(super) fn along_axes(op: &Op, x: &Array, y: &Array, t: &Array) -> Result<Option<Array>> {
    let total =
        |x: Term, axes: &[usize], keepdims| x.map(|x| x.sum(Reduce::over(axes).keepdims(keepdims)));
    let (dx, result) = (Term::from(t), Term::from(y));
    let tangent = match op {
        Op::Reduce { kind: Reduction::Extreme(_), axes, keepdims } => {
            let extreme = y.with_unit_axes(if *keepdims { &[] } else { axes })?;
            let hits = Term::from(x.equal(extreme)?.cast(&x.dtype()));
            total(dx * (&hits / total(hits.clone(), axes, true)), axes, *keepdims)
        }
        Op::Reduce { kind: Reduction::Prod, axes, keepdims } => {
            total(dx * Term::from(product_of_others(x, axes)), axes, *keepdims)
        }
        Op::Softmax { axis, log: false } => &result * (&dx - total(&dx * &result, &[*axis], true)),
        Op::Softmax { axis, log: true } => &dx - total(&dx * result.exp(), &[*axis], true),
        Op::CumulativeProd { axis } => return running_product(x, t, *axis).map(Some),
        _ => return Ok(None),
    };
    tangent.array().map(Some)
}

/// For each item, the product of those before it along an axis.
fn product_before(x: &Array, axis: usize) -> Result<Array> {
    let products = ox::cumulative_prod(x, Cumulative::along(axis).include_initial(true))?;
    products.cut(axis, None, Some(-1))?.sized_like(x)
}

/// For each item, the product of the others along some axes. A quotient would fail at a zero.
fn product_of_others(x: &Array, axes: &[usize]) -> Result<Array> {
    let leading = Vec::from_iter(0..axes.len());
    let moved = x.with_axes_at(axes, &leading)?;
    let line = moved.merged(0..axes.len())?;
    let after = ox::flip(&product_before(&ox::flip(&line, 0)?, 0)?, 0)?;
    let others = ox::multiply(product_before(&line, 0)?, after)?;
    others.reshape_as(&moved.dynamic_shape())?.with_axes_at(&leading, axes)
}

/// The product rule, item by item.
fn running_product(x: &Array, t: &Array, axis: usize) -> Result<Array> {
    let gains = ox::multiply(product_before(x, axis)?, t)?;
    let sequences = [x.with_axes_at(&[axis], &[0])?, gains.with_axes_at(&[axis], &[0])?];
    let start = ox::zeros(sequences[0].sizes(1..x.ndim()), x.dtype())?;
    let outputs = steady([&[start], &sequences], true, |own| {
        Ok(vec![ox::add(ox::multiply(&own[0], &own[1])?, &own[2])?; 2])
    })?;
    outputs[1].sized_like(&sequences[0])?.with_axes_at(&[0], &[axis])
}
