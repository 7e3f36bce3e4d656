//! Derivatives that users state.

use std::sync::Arc;

use super::derivatives::{fitting, mirrored};
use super::trace::template;
use crate::array::{Array, Arrays, Derivative, call, flatten, refill};
use crate::error::Result;
use crate::shape::unique;

/// The same arrays, as constants for every derivative.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let slope = grad(|x: &Array| Ok(x * stop_gradient(x)?))(&asarray(3.0)?)?;
/// assert_eq!(slope.item::<f64>()?, 3.0);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn stop_gradient<X: Arrays>(x: &X) -> Result<X> {
    let stopped = call("stop_gradient", &[], || {
        flatten(x).iter().map(Array::stopped).collect::<Result<Vec<_>>>()
    })?;
    Ok(refill(x, &mut stopped.into_iter()))
}

/// `f` with a derivative of its own, in both modes. `rule` takes the operands, the results and the
/// tangents of the operands. It returns those of the results, and has to be linear in the tangents.
///
/// This also gives a raw operator or an inlined model a derivative. The rule runs when one is taken,
/// so it cannot capture an array that the differentiated function computes: make that an operand.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let rounded = custom_jvp(round, |_x, _y, dx| Ok(dx.clone()));
/// let (y, slope) = value_and_grad(rounded)(&asarray(1.2)?)?;
/// assert_eq!((y.item::<f64>()?, slope.item::<f64>()?), (1.0, 1.0));
/// # Ok::<(), ox::Error>(())
/// ```
pub fn custom_jvp<X, Y>(
    f: impl Fn(&X) -> Result<Y>,
    rule: impl Fn(&X, &Y, &X) -> Result<Y> + Send + Sync + 'static,
) -> impl Fn(&X) -> Result<Y>
where
    X: Arrays + Send + Sync + 'static,
    Y: Arrays + Send + Sync + 'static,
{
    with_rule("custom_jvp", false, f, move |x, y, given| {
        let found = rule(x, y, &refill(x, &mut given.into_iter()))?;
        fitting(&flatten(y), flatten(&found), "the rule's tangent")
    })
}

/// Like [`custom_jvp`], with the rule in reverse: it takes the operands, the results and the
/// cotangents of the results, and returns those of the operands. Forward mode needs it to be linear.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let clipped = custom_vjp(|x: &Array| Ok(x.clone()), |_x, _y, dy| clip(dy, -1.0, 1.0));
/// assert_eq!(grad(|x| Ok(clipped(x)? * 5.0))(&asarray(2.0)?)?.item::<f64>()?, 1.0);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn custom_vjp<X, Y>(
    f: impl Fn(&X) -> Result<Y>,
    rule: impl Fn(&X, &Y, &Y) -> Result<X> + Send + Sync + 'static,
) -> impl Fn(&X) -> Result<Y>
where
    X: Arrays + Send + Sync + 'static,
    Y: Arrays + Send + Sync + 'static,
{
    with_rule("custom_vjp", true, f, move |x, y, given| {
        let mirror = |arrays: Vec<Array>| arrays.iter().map(mirrored).collect::<Result<Vec<_>>>();
        let found = rule(x, y, &refill(y, &mut mirror(given)?.into_iter()))?;
        fitting(&flatten(x), mirror(flatten(&found))?, "the rule's cotangent")
    })
}

fn with_rule<X, Y>(
    name: &'static str,
    is_reverse: bool,
    f: impl Fn(&X) -> Result<Y>,
    rule: impl Fn(&X, &Y, Vec<Array>) -> Result<Vec<Option<Array>>> + Send + Sync + 'static,
) -> impl Fn(&X) -> Result<Y>
where
    X: Arrays + Send + Sync + 'static,
    Y: Arrays + Send + Sync + 'static,
{
    let (rule, identity) = (Arc::new(rule), unique());
    move |x| {
        let y = f(&stop_gradient(x)?)?;
        let (rule, templates) = (rule.clone(), (template(x)?, template(&y)?));
        let formula = move |operands: &[Array], results: &[Array], given: &[Option<Array>]| {
            let or_zero =
                |(own, x): (&Option<Array>, &Array)| own.clone().map_or_else(|| x.no_tangent(), Ok);
            let given = given.iter().zip(if is_reverse { results } else { operands }).map(or_zero);
            let (x, y) = refill(&templates, &mut operands.iter().chain(results).cloned());
            rule(&x, &y, given.collect::<Result<_>>()?)
        };
        let derivative = Derivative { name, identity, is_reverse };
        let results = call(name, &[], || derivative.attach(&flatten(x), &flatten(&y), formula))?;
        Ok(refill(&y, &mut results.into_iter()))
    }
}
