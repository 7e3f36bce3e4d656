//! Derivatives of functions on groups of arrays.

use std::fmt;

use super::batch::{Batch, Rows};
use super::forward::{Dual, Forward};
use super::lift::Lift;
use super::reverse::Tape;
use super::trace::{Traced, regrouped, tensors};
use crate::array::{
    Array, Arrays, DType, Kind, Sizes, arrays, call, flatten, recording, refill, vars,
};
use crate::error::{Result, ensure, error};
use crate::functions::{conj, eye, multiply, ones};
use crate::graph::Tangents;
use crate::shape::Size;

/// The gradient of `f`, which returns a real float of rank 0, with respect to all its operands.
///
/// `f` is called once for each call, with lazy arrays. What it captures is a constant, so capture
/// the arrays that need no gradient.
///
/// The result fails if `f` does or returns anything else, if an operand holds no floats, or if the
/// way from an operand leads through a [`while_loop`](crate::while_loop) or a raw operator.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let cube = |x: &Array| pow(x, 3.0)?.sum(..);
/// assert_eq!(grad(cube)(&asarray([1.0, 2.0])?)?.to_vec::<f64>()?, [3.0, 12.0]);
/// assert_eq!(grad(grad(cube))(&asarray(2.0)?)?.item::<f64>()?, 12.0);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn grad<X: Arrays>(f: impl Fn(&X) -> Result<Array>) -> impl Fn(&X) -> Result<X> {
    move |x| Ok(gradient(&f, x, false)?.1)
}

/// Like [`grad`], but also gives what `f` returns. That may be a group, whose first array is the
/// one that is differentiated.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let loss = |w: &Array| Ok((square(&(w - 1.0))?.sum(..)?, w.max(..)?));
/// let ((value, peak), slope) = value_and_grad(loss)(&asarray([3.0, 1.0])?)?;
/// assert_eq!((value.item::<f64>()?, peak.item::<f64>()?), (4.0, 3.0));
/// assert_eq!(slope.to_vec::<f64>()?, [4.0, 0.0]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn value_and_grad<X: Arrays, Y: Arrays>(
    f: impl Fn(&X) -> Result<Y>,
) -> impl Fn(&X) -> Result<(Y, X)> {
    move |x| gradient(&f, x, true)
}

fn gradient<X: Arrays, Y: Arrays>(
    f: impl FnOnce(&X) -> Result<Y>,
    x: &X,
    has_value: bool,
) -> Result<(Y, X)> {
    let (traced, y) = Traced::of(f, x)?;
    let mut arrays = call("grad", &[], || {
        let pullback = Pullback::new(&traced, x, &y)?;
        pullback.ensure_floats()?;
        let loss = pullback
            .results
            .first()
            .ok_or_else(|| error!(Value, "the function returns no array"))?;
        ensure!(
            loss.dtype().is(Kind::RealFloating),
            DType,
            "the function returns {}, not a real float",
            loss.dtype()
        );
        ensure!(
            loss.ndim() == 0,
            Shape,
            "the function returns shape {}, not (); reduce it, or use jacobian",
            loss.shape()
        );
        let slopes = pullback.pull(&[Some(ones((), loss.dtype())?)])?;
        Ok(if has_value { [slopes, pullback.results].concat() } else { slopes })
    })?
    .into_iter();
    let slopes = refill(x, &mut arrays);
    Ok((if has_value { refill(&y, &mut arrays) } else { y }, slopes))
}

/// The results of `f` at `primals`, and their derivatives in the direction of `tangents`.
///
/// Fails if `f` does, if a tangent differs from its primal in dtype or shape, or if the way from an
/// operand leads through a raw operator. The tangent of an array that holds no floats is ignored, and
/// that of such a result is zero.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let (y, dy) = jvp(square, &asarray([1.0, 3.0])?, &asarray([1.0, 0.5])?)?;
/// assert_eq!((y.to_vec::<f64>()?, dy.to_vec::<f64>()?), (vec![1.0, 9.0], vec![2.0, 3.0]));
/// # Ok::<(), ox::Error>(())
/// ```
pub fn jvp<X: Arrays, Y: Arrays>(
    f: impl FnOnce(&X) -> Result<Y>,
    primals: &X,
    tangents: &X,
) -> Result<(Y, Y)> {
    let (Traced { function, captures }, y) = Traced::of(f, primals)?;
    let mut arrays = call("jvp", &[], || {
        let given =
            fields(&flatten(primals), &fitting(&flatten(primals), flatten(tangents), "tangent")?)?;
        let operands = tensors(primals).into_iter().chain(captures);
        let duals = operands.zip(given.into_iter().chain(std::iter::repeat(None)));
        let duals =
            Forward.run(&function, &Vec::from_iter(duals.map(|(x, dx)| Dual::new(x, dx))))?;
        let results = arrays(
            &flatten(&y),
            &vars(&Vec::from_iter(duals.iter().map(|own| own.primal.clone()))),
        );
        let found = duals.into_iter().map(|own| own.tangent).collect::<Result<_>>()?;
        Ok([results.clone(), assembled(&results, found)?].concat())
    })?
    .into_iter();
    Ok((refill(&y, &mut arrays), refill(&y, &mut arrays)))
}

/// The results of `f` at `primals`, and what takes their cotangents back to the primals.
///
/// Fails if `f` does.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let (y, pullback) = vjp(square, &asarray([1.0, 3.0])?)?;
/// assert_eq!(pullback.apply(&y)?.to_vec::<f64>()?, [2.0, 54.0]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn vjp<X: Arrays, Y: Arrays>(
    f: impl FnOnce(&X) -> Result<Y>,
    primals: &X,
) -> Result<(Y, Pullback<X>)> {
    let (traced, y) = Traced::of(f, primals)?;
    let pullback = recording("vjp", || Pullback::new(&traced, primals, &y))
        .map_err(|error| error.context("vjp"))?;
    let results = call("vjp", &[], || Ok(pullback.results.clone()))?;
    Ok((refill(&y, &mut results.into_iter()), pullback))
}

/// The derivative of each item of the result of `f` with respect to each item of an operand. Its
/// shape is that of the result and then that of the operand.
///
/// The result fails as that of [`grad`] does, but `f` may return real floats of any shape.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let slopes = jacobian(square)(&asarray([1.0, 3.0])?)?;
/// assert_eq!(slopes.to_vec::<f64>()?, [2.0, 0.0, 0.0, 6.0]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn jacobian<X: Arrays>(f: impl Fn(&X) -> Result<Array>) -> impl Fn(&X) -> Result<X> {
    move |x| {
        let (traced, y) = Traced::of(&f, x)?;
        let slopes =
            call("jacobian", &[], || Ok(flatten(&Pullback::new(&traced, x, &y)?.jacobian(0)?)))?;
        Ok(refill(x, &mut slopes.into_iter()))
    }
}

/// The second derivatives of `f`: the [`jacobian`] of its jacobian.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let curvature = hessian(|x: &Array| x.prod(..))(&asarray([2.0, 3.0])?)?;
/// assert_eq!(curvature.to_vec::<f64>()?, [0.0, 1.0, 1.0, 0.0]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn hessian(f: impl Fn(&Array) -> Result<Array>) -> impl Fn(&Array) -> Result<Array> {
    jacobian(jacobian(f))
}

/// The linear map from the cotangents of a function's results to those of its operands. [`vjp`]
/// makes it.
pub struct Pullback<X> {
    tape: Tape,
    operands: X,
    results: Vec<Array>,
}

impl<X: Arrays> Pullback<X> {
    fn new(Traced { function, captures }: &Traced, x: &X, y: &impl Arrays) -> Result<Self> {
        let operands = tensors(x);
        let tape = Tape::record(
            function,
            &[&operands[..], captures].concat(),
            &vec![true; operands.len()],
        )?;
        let results = arrays(&flatten(y), &vars(&tape.results()));
        Ok(Self { tape, operands: x.map_arrays(&mut Array::clone), results })
    }

    /// The cotangents of the operands, from those of the first results. Later ones count as zero.
    ///
    /// Fails if a cotangent differs from its result in dtype or shape, and as [`grad`] does on the
    /// way to the operands.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// let (_, pullback) = vjp(|x: &Array| Ok((x * 2.0, x * 3.0)), &asarray(1.0)?)?;
    /// assert_eq!(pullback.apply(&(asarray(1.0)?, asarray(10.0)?))?.item::<f64>()?, 32.0);
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn apply(&self, cotangents: &impl Arrays) -> Result<X> {
        let cotangents = flatten(cotangents);
        let results = &self.results[..cotangents.len().min(self.results.len())];
        let slopes = call("vjp", &[], || self.pull(&fitting(results, cotangents, "cotangent")?))?;
        Ok(refill(&self.operands, &mut slopes.into_iter()))
    }

    /// The [`jacobian`] of the result at `position`.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// let (_, pullback) = vjp(|x: &Array| Ok((x * 2.0, x * 3.0)), &asarray([1.0])?)?;
    /// assert_eq!(pullback.jacobian(1)?.to_vec::<f64>()?, [3.0]);
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn jacobian(&self, position: usize) -> Result<X> {
        let slopes = call("jacobian", &[], || {
            self.ensure_floats()?;
            let y = self
                .results
                .get(position)
                .ok_or_else(|| error!(Index, "there is no result {position}"))?;
            ensure!(
                y.dtype().is(Kind::RealFloating),
                DType,
                "result {position} is {}, not a real float",
                y.dtype()
            );
            let count = y.dynamic_size();
            // Beside a lazy result, a model computes the basis and does not store it.
            let held = if y.is_lazy() { count.lazy() } else { count.clone() };
            let basis = eye(&held, &held, 0, y.dtype())?.reshape_as(&y.sizes_with(0..0, count)?)?;
            let (batch, basis) = (Batch::of(&basis), [Rows::stacked(basis)]);
            let traced = Batch::trace(&basis, |row| {
                Ok(tensors(
                    &self.pull(&[vec![None; position], vec![Some(row[0].clone())]].concat())?,
                ))
            })?;
            let unfolded = |rows: &Rows| {
                let stack = batch.stack(rows)?;
                stack.reshape_as(
                    &Sizes::from([y.dynamic_shape(), stack.sizes(1..stack.ndim())]).to_vector()?,
                )
            };
            let found =
                batch.map(&traced, &basis)?.iter().map(unfolded).collect::<Result<Vec<_>>>()?;
            Ok(arrays(&flatten(&self.operands), &vars(&found)))
        })?;
        Ok(refill(&self.operands, &mut slopes.into_iter()))
    }

    fn ensure_floats(&self) -> Result<()> {
        for (position, x) in flatten(&self.operands).iter().enumerate() {
            ensure!(
                x.has_floats(),
                DType,
                "operand {position} is {}, which has no derivative; convert it to floats",
                x.dtype()
            );
        }
        Ok(())
    }

    fn pull(&self, cotangents: &[Option<Array>]) -> Result<Vec<Array>> {
        let mirrored = cotangents.iter().map(|own| own.as_ref().map(mirrored).transpose());
        let given = fields(&self.results, &mirrored.collect::<Result<Vec<_>>>()?)?;
        assembled(&flatten(&self.operands), self.tape.pull(&given)?)?
            .iter()
            .map(self::mirrored)
            .collect()
    }
}

impl<X> fmt::Debug for Pullback<X> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pullback").finish_non_exhaustive()
    }
}

/// As in JAX, a complex cotangent is the conjugate of the one that its two parts have as reals.
pub(super) fn mirrored(cotangent: &Array) -> Result<Array> {
    if cotangent.dtype().is(Kind::ComplexFloating) {
        conj(cotangent)
    } else {
        Ok(cotangent.clone())
    }
}

/// Checks what a user gives as the tangents of `primals`.
pub(super) fn fitting(primals: &[Array], given: Vec<Array>, role: &str) -> Result<Tangents<Array>> {
    ensure!(
        primals.len() == given.len(),
        Value,
        "{} {role}s are given for {} arrays",
        given.len(),
        primals.len()
    );
    let checked = |(position, (x, own)): (usize, (&Array, Array))| {
        if !x.has_floats() {
            return Ok(None);
        }
        ensure!(
            own.dtype() == x.dtype(),
            DType,
            "{role} {position} has dtype {}, not {}",
            own.dtype(),
            x.dtype()
        );
        let agree = |(a, b): (&Size, _)| a.unify(b).is_some();
        let fits = own.ndim() == x.ndim() && own.dims().iter().zip(x.dims().iter()).all(agree);
        ensure!(fits, Shape, "{role} {position} has shape {}, not {}", own.shape(), x.shape());
        with_sizes_checked(&own, x).map(Some)
    };
    primals.iter().zip(given).enumerate().map(checked).collect()
}

/// `tangent` with the sizes of `x`, which fails a run in which it has others.
fn with_sizes_checked(tangent: &Array, x: &Array) -> Result<Array> {
    let fitted = tangent.sized_like(x)?;
    if tangent.dims() == x.dims() || x.ndim() == 1 {
        return Ok(fitted);
    }
    // A reshape compares only the numbers of items. A factor of 1 is out of reach if a size differs.
    let place =
        tangent.dynamic_shape().not_equal(x.dynamic_shape())?.any(..)?.cast(&DType::INT64)?;
    let checked = |own: Array| {
        if own.has_floats() {
            multiply(&own, ones([1], own.dtype())?.gather(&place, 0)?)
        } else {
            Ok(own)
        }
    };
    Ok(regrouped(&fitted, &tensors(&fitted).into_iter().map(checked).collect::<Result<Vec<_>>>()?))
}

/// The tangent of each tensor of the first `primals`.
fn fields(primals: &[Array], tangents: &[Option<Array>]) -> Result<Tangents<Array>> {
    let fields = primals.iter().zip(tangents).map(|(x, own)| x.tangent_fields(own.clone()));
    Ok(fields
        .collect::<Result<Vec<_>>>()?
        .concat()
        .into_iter()
        .map(|own| own.map(Array::of_var))
        .collect())
}

/// The tangents of `primals`, from those of their tensors.
fn assembled(primals: &[Array], fields: Tangents<Array>) -> Result<Vec<Array>> {
    let mut fields = fields.into_iter().map(|own| Some(own?.vars()[0].clone()));
    primals
        .iter()
        .map(|x| x.tangent_from(&mut fields)?.map_or_else(|| x.no_tangent(), Ok))
        .collect()
}
