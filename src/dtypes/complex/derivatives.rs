//! The derivatives of the functions whose formulas have special cases on the axes.

use crate::array::{Array, Elementwise, with_derivative};
use crate::error::Result;
use crate::functions::{log, pow, r#where};
use crate::graph::Unary;
use crate::term::Term;

/// The result of `compute`, with the derivative of `function` unless that of its steps will do.
pub(super) fn unary(
    function: Elementwise,
    z: &Array,
    compute: impl FnOnce(&Array) -> Result<Option<Array>>,
) -> Result<Option<Array>> {
    use Unary::*;
    let primitive = function.unary_primitive().filter(|own| {
        !own.is_predicate() && !matches!(own, Ceil | Floor | Negative | Not | Round | Sign | Trunc)
    });
    let Some(primitive) = primitive else { return compute(z) };
    let formula = move |z: &[Array], y: &[Array], dz: &[Option<Array>]| {
        let (z, y) = (Term::from(&z[0]), Term::from(&y[0]));
        let tangent = |dz: &Array| match primitive {
            Abs => Some(((z.conj() / y.equal(0.0).select(1.0, &y)) * dz).re()),
            _ => Term::from(dz).through(primitive, &z, &y),
        };
        Ok(vec![dz[0].as_ref().and_then(tangent).map(|own| own.joined()).transpose()?])
    };
    let compute = |z: &[Array]| Ok(Vec::from_iter(compute(&z[0])?));
    Ok(with_derivative("complex", std::slice::from_ref(z), compute, formula)?.pop())
}

/// The power that `compute` gives, with its derivative.
pub(super) fn power(
    operands: [Array; 2],
    compute: impl FnOnce(&Array, &Array) -> Result<Array>,
) -> Result<Array> {
    let formula = |x: &[Array], y: &[Array], dx: &[Option<Array>]| {
        let (z, w) = (&x[0].cast(&y[0].dtype())?, &x[1]);
        let is_zero = z.equal(0.0)?;
        let in_base =
            || Ok(Term::from(w) * &pow(r#where(&(&is_zero & w.equal(0.0)?), 1.0, z)?, w - 1.0)?);
        let in_exponent = || Ok(Term::from(&y[0]) * &log(&r#where(&is_zero, 1.0, z)?)?);
        let slopes: [&dyn Fn() -> Result<Term>; 2] = [&in_base, &in_exponent];
        let terms = dx.iter().zip(slopes).filter_map(|(t, slope)| Some((t.as_ref()?, slope)));
        let terms: Result<Vec<_>> = terms.map(|(t, slope)| Ok(slope()? * t)).collect();
        Ok(vec![terms?.into_iter().reduce(|a, b| a + b).map(|sum| sum.joined()).transpose()?])
    };
    let compute = |x: &[Array]| Ok(vec![compute(&x[0], &x[1])?]);
    Ok(with_derivative("complex", &operands, compute, formula)?.remove(0))
}
