//! Functions that are defined piece by piece.

use super::checks::{ensure_real, provided, shaped_like};
use crate::array::{Array, DType, Operand, OptionalOperand, call, common_dtype, with_derivative};
use crate::error::{Result, ensure};
use crate::functions::{
    Side, add, argsort, divide, isnan, logical_and, logical_or, maximum, minimum, multiply,
    remainder, result_type, searchsorted, subtract, r#where,
};
use crate::graph::Tangents;
use crate::term::Term;

/// For each item, the choice of the first condition that holds, or else `default`.
///
/// Fails unless there is one choice for each of some boolean conditions, and all broadcast.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let x = asarray([-5, 0, 5])?;
/// let y = extra::select(&[x.less(0)?, x.less(3)?], &[(-&x).into(), 7.into()], 0)?;
/// assert_eq!(y.to_vec::<i32>()?, [5, 7, 0]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn select(
    conditions: &[Array],
    choices: &[Operand],
    default: impl Into<Operand>,
) -> Result<Array> {
    let default = default.into();
    call("select", &[&conditions], || {
        let (count, given) = (conditions.len(), choices.len());
        ensure!(
            count > 0 && count == given,
            Value,
            "there are {count} conditions and {given} choices"
        );
        let all = [choices, std::slice::from_ref(&default)].concat();
        let dtype = if all.iter().any(|choice| choice.array().is_some()) {
            result_type(&[], &all)?
        } else {
            result_type(&Vec::from_iter(all.iter().map(Operand::dtype)), &[])?
        };
        conditions
            .iter()
            .zip(choices)
            .try_rfold(default.to_dtype(&dtype)?, |rest, (holds, choice)| {
                r#where(holds, choice.to_dtype(&dtype)?, rest)
            })
    })
}

/// What [`interp`] gives outside its points.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Outside {
    /// One value on the left and one on the right. `None`, the default, is that of the nearest point.
    Constant(OptionalOperand, OptionalOperand),
    /// The function repeats with this period. Its points may then come in any order.
    Periodic(f64),
}

impl Default for Outside {
    fn default() -> Self {
        Self::Constant(None.into(), None.into())
    }
}

/// The line through the points `(xp, fp)` at `x`, in double precision.
///
/// `xp` has to ascend, which is not checked. Fails unless it and `fp` are vectors of one length
/// above 0, or if the period is 0.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let (xp, fp) = (asarray([0, 2])?, asarray([10, 20])?);
/// let y = extra::interp(&asarray([-1, 1, 3])?, &xp, &fp, Default::default())?;
/// assert_eq!(y.to_vec::<f64>()?, [10.0, 15.0, 20.0]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn interp(x: &Array, xp: &Array, fp: &Array, outside: Outside) -> Result<Array> {
    call("interp", &[x, xp, fp], || {
        ensure_real(x).and(ensure_real(xp))?;
        ensure!(xp.ndim() == 1, Shape, "the points are not a vector");
        let (x, xp) = (x.cast(&DType::FLOAT64)?, xp.cast(&DType::FLOAT64)?);
        let fp =
            shaped_like(fp, &xp, "values")?.cast(&common_dtype(&fp.dtype(), &DType::FLOAT64)?)?;
        let fp = provided(&fp, &xp.dynamic_size().greater(0)?, "there are no points")?;
        match outside {
            Outside::Constant(left, right) => {
                let end = |given: OptionalOperand, position: i64| {
                    given.0.map_or_else(|| fp.get(position), |value| value.to_dtype(&fp.dtype()))
                };
                let inside =
                    r#where(&x.greater(xp.get(-1)?)?, end(right, -1)?, line(&x, &xp, &fp)?)?;
                r#where(&x.less(xp.get(0)?)?, end(left, 0)?, inside)
            }
            Outside::Periodic(period) => periodic(&x, &xp, &fp, period.abs()),
        }
    })
}

fn periodic(x: &Array, xp: &Array, fp: &Array, period: f64) -> Result<Array> {
    ensure!(period != 0.0, Value, "the period is 0");
    let phases = remainder(xp, period)?;
    let order = argsort(&phases, 0)?;
    let wrapped = |points: &Array, shift: f64| {
        let points = points.gather(&order, 0)?;
        let before = subtract(points.cut(0, Some(-1), None)?, shift)?;
        let after = add(points.cut(0, None, Some(1))?, shift)?;
        Array::join(&[before, points, after], 0)
    };
    line(&remainder(x, period)?, &wrapped(&phases, period)?, &wrapped(fp, 0.0)?)
}

/// Interpolates between the first point and the last.
fn line(x: &Array, xp: &Array, fp: &Array) -> Result<Array> {
    let compute = |own: &[Array]| Ok(vec![heights(&own[0], &own[1], &own[2])?]);
    Ok(with_derivative("interp", &[x.clone(), xp.clone(), fp.clone()], compute, tangent)?.remove(0))
}

/// At a point, it is that of the piece to the right, or at the last point of the one to the left.
fn tangent(operands: &[Array], _: &[Array], given: &[Option<Array>]) -> Result<Tangents<Array>> {
    let [x, xp, fp] = operands else { unreachable!("a line has three operands") };
    let passed = maximum(searchsorted(xp, x, Side::Right, None)?, 1)?;
    let after = minimum(passed, subtract(xp.dynamic_size(), 1)?)?;
    let before = maximum(subtract(&after, 1)?, 0)?;
    let ends = |own: &Array| {
        [&before, &after].map(|at| Term::from(own).with(at, |own, at| own.gather(at, 0)))
    };
    let ([x0, x1], [y0, y1], x) = (ends(xp), ends(fp), Term::from(x));
    let width = x1.equal(&x0).select(1.0, &x1 - &x0);
    let (slope, way) = ((y1 - y0) / &width, x.isfinite().select(&x - x0, 0.0) / width);
    let blend = |own: &Array| {
        let [left, right] = ends(own);
        left * (1.0 - &way) + right * &way
    };
    let terms = [
        given[0].as_ref().map(|dx| &slope * dx),
        given[1].as_ref().map(|dxp| -&slope * blend(dxp)),
        given[2].as_ref().map(blend),
    ];
    Ok(vec![terms.into_iter().flatten().reduce(|a, b| a + b).map(|sum| sum.joined()).transpose()?])
}

fn heights(x: &Array, xp: &Array, fp: &Array) -> Result<Array> {
    let passed = searchsorted(xp, x, Side::Right, None)?;
    let before = maximum(subtract(&passed, 1)?, 0)?;
    let after = minimum(passed, subtract(xp.dynamic_size(), 1)?)?;
    let (x0, x1) = (xp.gather(&before, 0)?, xp.gather(&after, 0)?);
    let (y0, y1) = (fp.gather(&before, 0)?, fp.gather(&after, 0)?);
    let slope = divide(subtract(&y1, &y0)?, subtract(&x1, &x0)?)?;
    let from = |x0: &Array, y0: &Array| add(multiply(&slope, subtract(x, x0)?)?, y0);
    // Beside an infinite value, only one end gives a number, or neither if both are that value.
    let forward = from(&x0, &y0)?;
    let y = r#where(&isnan(&forward)?, from(&x1, &y1)?, forward)?;
    let is_level = logical_and(isnan(&y)?, y0.equal(y1)?)?;
    let y = r#where(&logical_or(is_level, x.equal(x0)?)?, y0, y)?;
    r#where(&isnan(x)?, x, y)
}
