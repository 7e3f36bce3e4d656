//! Branches and loops whose course is decided when the model runs.
//!
//! The closures run outside of [`call`], so that they behave as the code around them does: a
//! user's closure evaluates values and names its errors, and a composite function's only records.

use crate::array::{Array, Arrays, DType, Operand, Sizes, call, flatten, recording, refill};
use crate::error::{ErrorKind, Result, ensure, error};
use crate::graph::{Control, OpenBody, Var, VarType};
use crate::shape::{Dim, Shape};

/// The results of `if_true` where `pred` holds, and else those of `if_false`. It exports as `If`.
///
/// Each closure is called once, and may use arrays from outside. Only the branch that is taken is
/// computed, so `pred` can guard a bad index. A size on which the branches differ is anonymous.
///
/// Fails if `pred` is not a boolean of rank 0, if a closure fails, or if the branches differ in
/// their number of arrays, a dtype or a rank. Where `pred` is a value, the branch that is not taken
/// may fail on account of sizes and values.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let (x, i) = (asarray([1.5, 2.5])?, asarray(7_i64)?);
/// let item = cond(&i.less(2)?, || x.get(&i), || asarray(0.0))?;
/// assert_eq!(item.item::<f64>()?, 0.0);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn cond<S: Arrays>(
    pred: &Array,
    if_true: impl FnOnce() -> Result<S>,
    if_false: impl FnOnce() -> Result<S>,
) -> Result<S> {
    let here = |error: crate::Error| error.context("cond");
    let flag = predicate(pred, "the predicate").map_err(here)?;
    if let Some(tensor) = flag.tensor() {
        let is_true = tensor.items::<bool>()[0];
        let (taken, other) = if is_true {
            (if_true()?, skip(if_false)?)
        } else {
            let other = skip(if_true)?;
            (if_false()?, other)
        };
        let taken_arrays = flatten(&taken);
        vars(&taken_arrays).iter().try_for_each(Var::check_in_scope).map_err(here)?;
        if let Some(other) = other {
            let [yes, no] = if is_true { [&taken_arrays, &other] } else { [&other, &taken_arrays] };
            agree(yes, no, BRANCHES).map_err(here)?;
        }
        return Ok(taken);
    }

    let open = OpenBody::new();
    let results = if_true()?;
    let yes = flatten(&results);
    let first = open.close(vars(&yes)).map_err(here)?;
    let open = OpenBody::new();
    let no = flatten(&if_false()?);
    let second = open.close(vars(&no)).map_err(here)?;

    let outputs = call("cond", &[], || {
        agree(&yes, &no, BRANCHES)?;
        let either = |(a, b): (&Dim, &Dim)| if a == b { a.clone() } else { Dim::Anonymous };
        let types = yes.iter().zip(&no).flat_map(|(yes, no)| {
            yes.types_at(yes.shape().iter().zip(no.shape().iter()).map(either).collect())
        });
        Ok(arrays(&yes, Control::Cond([first, second]).record(&[flag], types.collect())?))
    })?;
    Ok(refill(&results, &mut outputs.into_iter()))
}

/// Applies `body` to a state for as long as `condition` holds, and returns the last state. It
/// exports as `Loop`.
///
/// `body` is called once, and `condition` for the first state and for the next. Both may use arrays
/// from outside. The state is lazy within them, even where the whole loop is computed at once.
///
/// Fails if a closure fails, if `condition` gives no boolean of rank 0, or if `body` changes the
/// number of arrays, a dtype or a shape. Only an anonymous size may change from step to step.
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
    let here = |error: crate::Error| error.context("while_loop");
    let test = |state: &S| predicate(&condition(state)?, "the condition").map_err(here);
    let (first, is_entered) = (flatten(&initial), test(&initial)?);

    let mut open = OpenBody::new();
    let state = parameters(&mut open, &first, 0);
    let next = flatten(&body(refill(&initial, &mut state.iter().cloned()))?);
    let next = recording(|| carried(&state, &next)).map_err(here)?;
    let continues = test(&refill(&initial, &mut next.iter().cloned()))?;
    let body = open.close([vec![continues], vars(&next)].concat()).map_err(here)?;

    let last = call("while_loop", &[], || {
        let operands = [vec![is_entered], vars(&first)].concat();
        Ok(arrays(&first, Control::While(body).record(&operands, types(&first).collect())?))
    })?;
    Ok(refill(&initial, &mut last.into_iter()))
}

/// Carries a state along the first axis of `xs`. It exports as `Scan`.
///
/// `body` takes the state and one item of `xs`, and returns the next state and one item of the
/// result. `scan` returns the last state, and those items stacked. `body` is called once, with lazy
/// arrays, and may use arrays from outside. If `xs` is empty, an anonymous size of an item is 0.
///
/// Fails if `xs` holds no array, one of rank 0 or two of different lengths, if `body` fails, or if
/// it changes the state's number of arrays, a dtype or a shape.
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
    let here = |error: crate::Error| error.context("scan");
    let (first, sequences) = (flatten(&initial), flatten(&xs));
    let length = common_length(&sequences).map_err(here)?;

    let mut open = OpenBody::new();
    let (state, items) = (parameters(&mut open, &first, 0), parameters(&mut open, &sequences, 1));
    let (next, y) =
        body(refill(&initial, &mut state.iter().cloned()), refill(&xs, &mut items.into_iter()))?;
    let (next, items) =
        (recording(|| carried(&state, &flatten(&next))).map_err(here)?, flatten(&y));
    let results = [next, items.clone()].concat();
    let body = open.close(vars(&results)).map_err(here)?;

    let outputs = call("scan", &[], || {
        let stacked = items.iter().flat_map(|item| {
            item.types_at([&length].into_iter().chain(item.shape().iter()).cloned().collect())
        });
        let types = types(&first).chain(stacked).collect();
        let control = Control::Scan { body, states: vars(&first).len() };
        Ok(arrays(&results, control.record(&[vars(&first), vars(&sequences)].concat(), types)?))
    })?;
    let mut outputs = outputs.into_iter();
    Ok((refill(&initial, &mut outputs), refill(&y, &mut outputs)))
}

const BRANCHES: [&str; 2] = ["the true branch", "the false branch"];
const STATES: [&str; 2] = ["the initial state", "the state that the body returns"];

fn predicate(flag: &Array, role: &str) -> Result<Var> {
    ensure!(flag.dtype() == DType::BOOL, DType, "{role} has dtype {}, not bool", flag.dtype());
    ensure!(
        flag.ndim() == 0,
        Shape,
        "{role} has shape {}, not (); reduce it with `any` or `all`",
        flag.shape()
    );
    let var = flag.primitive()?;
    var.check_in_scope().map(|()| var.clone())
}

/// Traces a branch that is not taken. It has no results if it fails as the predicate may foresee.
fn skip<S: Arrays>(branch: impl FnOnce() -> Result<S>) -> Result<Option<Vec<Array>>> {
    use ErrorKind::{Index, Lazy, Memory, Overflow, Runtime, Shape, Value};
    let _open = OpenBody::skipped();
    match recording(branch) {
        Ok(results) => Ok(Some(flatten(&results))),
        Err(error) => match error.kind() {
            Index | Lazy | Memory | Overflow | Runtime | Shape | Value => Ok(None),
            _ => Err(error),
        },
    }
}

/// Checks that two groups have as many arrays, of the same dtypes and ranks.
fn agree(a: &[Array], b: &[Array], [first, second]: [&str; 2]) -> Result<()> {
    let counts = (a.len(), b.len());
    ensure!(
        counts.0 == counts.1,
        Value,
        "the number of arrays is {} in {first} but {} in {second}",
        counts.0,
        counts.1
    );
    for (position, (a, b)) in a.iter().zip(b).enumerate() {
        ensure!(
            a.dtype() == b.dtype(),
            DType,
            "array {position} has dtype {} in {first} but {} in {second}; cast one with `astype`",
            a.dtype(),
            b.dtype()
        );
        ensure!(
            a.ndim() == b.ndim(),
            Shape,
            "array {position} has shape {} in {first} but {} in {second}; the ranks must be equal",
            a.shape(),
            b.shape()
        );
    }
    Ok(())
}

/// The next state, in the shapes of the current one. The body was traced for those, so a size that
/// cannot be compared now is checked by a reshape when the model runs.
fn carried(state: &[Array], next: &[Array]) -> Result<Vec<Array>> {
    agree(state, next, STATES)?;
    let carry = |(position, (state, next)): (usize, (&Array, &Array))| {
        let pairs = || state.shape().iter().zip(next.shape().iter());
        ensure!(
            pairs().all(|(old, new)| old.unify(new).is_some()),
            Shape,
            "array {position} has shape {} in {} but {} in {}; start from an array of the full size",
            state.shape(),
            STATES[0],
            next.shape(),
            STATES[1]
        );
        if pairs().all(|(old, new)| *old == Dim::Anonymous || old == new) {
            return Ok(next.clone());
        }
        let size = |(axis, old): (usize, &Dim)| {
            Operand::from(if *old == Dim::Anonymous { next } else { state }.sizes(axis..axis + 1))
        };
        let sizes: Vec<_> = state.shape().iter().enumerate().map(size).collect();
        next.reshape_as(&Sizes::from(sizes).to_vector()?)
    };
    state.iter().zip(next).enumerate().map(carry).collect()
}

fn common_length(sequences: &[Array]) -> Result<Dim> {
    ensure!(!sequences.is_empty(), Value, "xs holds no array, so the number of steps is unknown");
    sequences.iter().try_fold(Dim::Anonymous, |length, xs| {
        let own = xs.shape().first();
        let own =
            own.ok_or_else(|| error!(Shape, "an array of xs has rank 0, so it has no items"))?;
        length.unify(own).ok_or_else(|| error!(Shape, "xs has the lengths {length} and {own}"))
    })
}

/// Stand-ins for arrays, less some leading axes, within a body.
fn parameters(open: &mut OpenBody, arrays: &[Array], dropped_axes: usize) -> Vec<Array> {
    let stand_in = |array: &Array| {
        let shape: Shape = array.shape()[dropped_axes..].iter().cloned().collect();
        array.map_vars(|var| open.parameter((var.element(), shape.clone())))
    };
    arrays.iter().map(stand_in).collect()
}

fn vars(arrays: &[Array]) -> Vec<Var> {
    arrays.iter().flat_map(Array::vars).cloned().collect()
}

fn types(arrays: &[Array]) -> impl Iterator<Item = VarType> {
    arrays.iter().flat_map(|array| array.types_at(array.shape().clone()))
}

/// Arrays of the dtypes of `like`, made of `vars`.
fn arrays(like: &[Array], vars: Vec<Var>) -> Vec<Array> {
    let mut vars = vars.into_iter();
    let mut next = |_: &Var| vars.next().expect("there is an output for each field");
    like.iter().map(|array| array.map_vars(&mut next)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lower::lower_values;
    use crate::{asarray, exp};

    #[test]
    fn a_composite_is_one_program_whatever_the_sizes_and_values() -> Result<()> {
        let key = |items: Vec<f64>, limit: f64| -> Result<u128> {
            let (x, limit) = (asarray(items)?, asarray(limit)?);
            let y = recording(|| {
                let grown = while_loop(|x| x.sum(..)?.less(&limit), |x| exp(&x), exp(&x)?)?;
                let (_, items) = scan(|(), item: Array| Ok(((), item * &limit)), (), grown)?;
                cond(&items.any(..)?, || exp(&items), || Ok(x.clone()))
            })?;
            assert!(!y.is_lazy() && y.primitive()?.tensor().is_none());
            Ok(lower_values(&[y.primitive()?])?.hash())
        };
        assert_eq!(key(vec![2.0, 3.0], 7.0)?, key(vec![4.0, 5.0, 6.0], 9.0)?);
        Ok(())
    }
}
