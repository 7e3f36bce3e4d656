//! Loops whose course is decided when the model runs. Their closures run outside of [`call`], as
//! those of a branch do.

use std::cell::Cell;

use super::groups::{agree, predicate};
use crate::array::{Array, Arrays, arrays, call, flatten, recording, refill, vars};
use crate::error::{Error, Result, ensure, error};
use crate::graph::{Body, Op, OpenBody, Repetition, Var};
use crate::shape::{Dim, Dims};

/// Applies `body` to a state for as long as `condition` holds, and returns the last state. It
/// exports as `Loop`.
///
/// `body` is called once, and `condition` for the first state and for the next. Both may use arrays
/// from outside. The state is lazy within them, even where the whole loop is computed at once.
///
/// Fails if a closure fails, if `condition` gives no boolean of rank 0, or if `body` changes the
/// number of arrays, a dtype or a shape. A size may change from step to step only if it starts as
/// anonymous or as 0; [`growing_loop`] lets any change.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let halve = |(x, steps): (Array, Array)| Ok((x / 2.0, steps + 1));
/// let (x, steps) = while_loop(|(x, _)| x.greater(1.0), halve, (asarray(40.0)?, asarray(0)?))?;
/// assert_eq!((x.item::<f64>()?, steps.item::<i32>()?), (0.625, 6));
/// # Ok::<(), ox::Error>(())
/// ```
pub fn while_loop<S: Arrays>(
    condition: impl Fn(&S) -> Result<Array>,
    body: impl FnOnce(S) -> Result<S>,
    initial: S,
) -> Result<S> {
    let mut body = Some(body);
    repeat_while(
        condition,
        |state| body.take().expect("it is traced once")(state),
        initial,
        Growth::Foreseen,
    )
}

/// Like [`while_loop`], but any size of the state may change from step to step.
///
/// Where `body` changes a known or named size, it is called again with that size anonymous. One
/// that it may well keep, such as 3 where it returns `x[:3]`, stays, and is checked in the run.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let extend = |row: Array| concat(&[row.clone(), row.get(-1..)? + row.get(-2)?], 0);
/// let row = growing_loop(|row| row.dynamic_size().less(6), extend, asarray([1, 1])?)?;
/// assert_eq!(row.to_vec::<i32>()?, [1, 1, 2, 3, 5, 8]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn growing_loop<S: Arrays>(
    condition: impl Fn(&S) -> Result<Array>,
    body: impl FnMut(S) -> Result<S>,
    initial: S,
) -> Result<S> {
    repeat_while(condition, body, initial, Growth::Any)
}

/// Carries a state along the first axis of `xs`. It exports as `Scan`.
///
/// `body` takes the state and one item of `xs`, and returns the next state and one item of the
/// result. `scan` returns the last state, and those items stacked. `body` is called once, with lazy
/// arrays, and may use arrays from outside. If `xs` is empty, an anonymous size of an item is 0.
///
/// Fails if `xs` holds no array, one of rank 0 or two of different lengths, if `body` fails, or if
/// it changes the state's number of arrays, a dtype or a shape. A size may change as in
/// [`while_loop`], and any may in [`growing_scan`].
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let smooth = |level: Array, x: Array| {
///     let level = (level + x) / 2.0;
///     Ok((level.clone(), level))
/// };
/// let (_, levels) = scan(smooth, asarray(0.0)?, asarray([8.0, 8.0, 0.0])?)?;
/// assert_eq!(levels.to_vec::<f64>()?, [4.0, 6.0, 3.0]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn scan<S: Arrays, X: Arrays, Y: Arrays>(
    body: impl FnOnce(S, X) -> Result<(S, Y)>,
    initial: S,
    xs: X,
) -> Result<(S, Y)> {
    let mut body = Some(body);
    scan_along(
        |state, x| body.take().expect("it is traced once")(state, x),
        initial,
        xs,
        Growth::Foreseen,
    )
}

/// Like [`scan`], but any size of the state may change, as in [`growing_loop`].
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let prepend = |seen: Array, x: Array| Ok((concat(&[x.get(idx![None])?, seen], 0)?, ()));
/// let (seen, ()) = growing_scan(prepend, asarray([0])?, asarray([1, 2])?)?;
/// assert_eq!(seen.to_vec::<i32>()?, [2, 1, 0]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn growing_scan<S: Arrays, X: Arrays, Y: Arrays>(
    body: impl FnMut(S, X) -> Result<(S, Y)>,
    initial: S,
    xs: X,
) -> Result<(S, Y)> {
    scan_along(body, initial, xs, Growth::Any)
}

/// Which sizes of a state may change.
#[derive(Clone, Copy, PartialEq)]
enum Growth {
    /// Those that are anonymous or 0 at the start, so that the body is traced once.
    Foreseen,
    Any,
}

fn repeat_while<S: Arrays>(
    condition: impl Fn(&S) -> Result<Array>,
    mut body: impl FnMut(S) -> Result<S>,
    initial: S,
    growth: Growth,
) -> Result<S> {
    let test = |state: &S| {
        predicate(&condition(state)?, "the condition").map_err(|error| error.context("while_loop"))
    };
    let (first, is_entered) = (flatten(&initial), test(&initial)?);
    let repetition = Repetition { starts: &vars(&first), operands: &[is_entered], is_scan: false };
    let looped = Loop { name: "while_loop", first: &first, repetition };
    let body = looped.body(growth, |parameters, carry| {
        let next =
            carry(&flatten(&body(refill(&initial, &mut arrays(&first, parameters).into_iter()))?))?;
        let continues = test(&refill(&initial, &mut next.iter().cloned()))?;
        Ok([vars(&next), vec![continues]].concat())
    })?;
    let last = call("while_loop", &[], || Ok(arrays(&first, &looped.repetition.record(body)?)))?;
    Ok(refill(&initial, &mut last.into_iter()))
}

fn scan_along<S: Arrays, X: Arrays, Y: Arrays>(
    mut body: impl FnMut(S, X) -> Result<(S, Y)>,
    initial: S,
    xs: X,
    growth: Growth,
) -> Result<(S, Y)> {
    let (first, sequences, mut y) = (flatten(&initial), flatten(&xs), None);
    common_length(&sequences).map_err(|error| error.context("scan"))?;
    let repetition =
        Repetition { starts: &vars(&first), operands: &vars(&sequences), is_scan: true };
    let looped = Loop { name: "scan", first: &first, repetition };
    let body = looped.body(growth, |parameters, carry| {
        let mut given = arrays(&[&first[..], &sequences].concat(), parameters).into_iter();
        let (next, item) = body(refill(&initial, &mut given), refill(&xs, &mut given))?;
        Ok(vars(&[carry(&flatten(&next))?, flatten(y.insert(item))].concat()))
    })?;
    let y = y.expect("the body has been traced");
    let like = [first.clone(), flatten(&y)].concat();
    let outputs = call("scan", &[], || Ok(arrays(&like, &looped.repetition.record(body)?)))?;
    let mut outputs = outputs.into_iter();
    Ok((refill(&initial, &mut outputs), refill(&y, &mut outputs)))
}

struct Loop<'a> {
    name: &'static str,
    first: &'a [Array],
    repetition: Repetition<'a>,
}

/// Checks the state that a step returns, and gives it as the next step takes it.
type Carry<'a> = &'a dyn Fn(&[Array]) -> Result<Vec<Array>>;

impl Loop<'_> {
    /// Traces `step`, which maps the parameters to the results, until the state's sizes hold.
    fn body(
        &self,
        growth: Growth,
        mut step: impl FnMut(&[Var], Carry<'_>) -> Result<Vec<Var>>,
    ) -> Result<Body> {
        let traces = Cell::new(0);
        let mut attempt = |growth: Growth, frees_empty: bool| {
            let checked_step = |parameters: &[Var]| {
                traces.set(traces.get() + 1);
                let state = arrays(self.first, parameters);
                step(parameters, &|next| self.carried(&state, next, growth).map_err(self.here()))
            };
            let close = |open: OpenBody, results: &[Var]| open.close(results).map_err(self.here());
            self.repetition.settle(self.assumed(frees_empty), checked_step, close)
        };
        if growth == Growth::Foreseen {
            return attempt(growth, true);
        }
        let starts_empty = self.first.iter().any(|array| array.dims().is_surely_empty());
        attempt(growth, false).or_else(|error| {
            let retried = match traces.get() {
                // The body may guard a step, such as a maximum, that needs items.
                1 if starts_empty => attempt(growth, true),
                1 => return Err(error),
                // A body that needs its sizes known may well keep them, which the run then checks.
                _ => attempt(Growth::Foreseen, false),
            };
            retried.or(Err(error))
        })
    }

    /// The sizes of each tensor of the first state, unknown where they are free to change.
    fn assumed(&self, frees_empty: bool) -> Vec<Dims> {
        let is_free = |dim: &Dim| *dim == Dim::Anonymous || (frees_empty && dim.is(0));
        let dim = |dim: &Dim| if is_free(dim) { Dim::Anonymous } else { dim.clone() };
        let dims = |start: &Var| Dims::of_shape(&Vec::from_iter(start.shape().iter().map(dim)));
        self.repetition.starts.iter().map(dims).collect()
    }

    /// Claims that the next state has the sizes of this one, but for those that may change.
    fn carried(&self, state: &[Array], next: &[Array], growth: Growth) -> Result<Vec<Array>> {
        agree(state, next, ["the initial state", "the state that the body returns"])?;
        let claimed = |(position, (state, next)): (usize, (&Array, &Array))| {
            let (old, new) = (state.dims().shape(), next.dims().shape());
            let changes = |axis: usize| {
                growth == Growth::Any && next.dims()[axis].departs_from(&state.dims()[axis])
            };
            let kept = |axis| if changes(axis) { Dim::Anonymous } else { old[axis].clone() };
            let claim = Op::Claim((0..old.len()).map(kept).collect());
            recording(self.name, || next.moved(claim, &[])).map_err(|_| {
                let twin = if self.repetition.is_scan { "growing_scan" } else { "growing_loop" };
                error!(
                    Shape,
                    "array {position} has shape {old} in the initial state but {new} in the state \
                     that the body returns; use {twin} for a state whose sizes change"
                )
            })
        };
        state.iter().zip(next).enumerate().map(claimed).collect()
    }

    fn here(&self) -> impl Fn(Error) -> Error {
        |error| error.context(self.name)
    }
}

fn common_length(sequences: &[Array]) -> Result<Dim> {
    ensure!(!sequences.is_empty(), Value, "xs holds no array, so the number of steps is unknown");
    sequences.iter().try_fold(Dim::Anonymous, |length, xs| {
        let own = xs.dims().shape().first();
        let own =
            own.ok_or_else(|| error!(Shape, "an array of xs has rank 0, so it has no items"))?;
        length.unify(own).ok_or_else(|| error!(Shape, "xs has the lengths {length} and {own}"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::export::program_of_values;
    use crate::{asarray, cond, exp};

    #[test]
    fn a_composite_is_one_program_whatever_the_sizes_and_values() -> Result<()> {
        let key = |items: Vec<f64>, limit: f64| -> Result<u128> {
            let (x, limit) = (asarray(items)?, asarray(limit)?);
            let y = recording("test", || {
                let grown = while_loop(|x| x.sum(..)?.less(&limit), |x| exp(&x), exp(&x)?)?;
                let (_, items) = scan(|(), item: Array| Ok(((), item * &limit)), (), grown)?;
                cond(&items.any(..)?, || exp(&items), || Ok(x.clone()))
            })?;
            assert!(!y.is_lazy() && y.primitive()?.tensor().is_none());
            Ok(program_of_values(crate::graph::Function::of_values(&[y.primitive()?]))?.hash())
        };
        assert_eq!(key(vec![2.0, 3.0], 7.0)?, key(vec![4.0, 5.0, 6.0], 9.0)?);
        Ok(())
    }
}
