//! A branch that is chosen when the model runs.
//!
//! The closures run outside of [`call`], so that they behave as the code around them does: a
//! user's closure evaluates values and names its errors, and a composite function's only records.

use super::groups::{agree, predicate};
use crate::array::{Array, Arrays, arrays, call, flatten, recording, refill, vars};
use crate::error::{ErrorKind, Result};
use crate::graph::{OpenBody, Var, branch};

const BRANCHES: [&str; 2] = ["the true branch", "the false branch"];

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
    let first = open.close(&vars(&yes)).map_err(here)?;
    let open = OpenBody::new();
    let no = flatten(&if_false()?);
    let second = open.close(&vars(&no)).map_err(here)?;

    let outputs = call("cond", &[], || {
        agree(&yes, &no, BRANCHES)?;
        Ok(arrays(&yes, &branch(&flag, [first, second])?))
    })?;
    Ok(refill(&results, &mut outputs.into_iter()))
}

/// Traces a branch that is not taken. It has no results if it fails as the predicate may foresee.
fn skip<S: Arrays>(closure: impl FnOnce() -> Result<S>) -> Result<Option<Vec<Array>>> {
    use ErrorKind::{Index, Lazy, Memory, Overflow, Runtime, Shape, Value};
    let _open = OpenBody::skipped();
    match recording("cond", closure) {
        Ok(results) => Ok(Some(flatten(&results))),
        Err(error) => match error.kind() {
            Index | Lazy | Memory | Overflow | Runtime | Shape | Value => Ok(None),
            _ => Err(error),
        },
    }
}
