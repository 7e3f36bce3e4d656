//! Loops and branches on a few terms.

use super::{Axis, Term};
use crate::array::{Array, Operand};
use crate::error::Result;
use crate::functions::{cond, scan, while_loop};

/// Takes `count` steps. A step is given its number as a vector of one item, ready to index with.
///
/// The first term of the state is the one that is worked on: if that is empty, nothing is done.
pub(in crate::linalg) fn repeat<const N: usize>(
    count: &Term,
    state: [Term; N],
    step: impl FnOnce(&Term, [Term; N]) -> Result<[Term; N]>,
) -> Result<[Term; N]> {
    run(count, state, |within, _| within, step)
}

/// Like [`repeat`], but stops early once the last term of the state is zero throughout.
pub(in crate::linalg) fn iterate<const N: usize>(
    limit: &Term,
    state: [Term; N],
    step: impl FnOnce(&Term, [Term; N]) -> Result<[Term; N]>,
) -> Result<[Term; N]> {
    run(limit, state, |within, state| within & state[N - 1].any(), step)
}

fn run<const N: usize>(
    limit: &Term,
    state: [Term; N],
    goes_on: impl Fn(Term, &[Term; N]) -> Term,
    step: impl FnOnce(&Term, [Term; N]) -> Result<[Term; N]>,
) -> Result<[Term; N]> {
    let has_no_steps = Operand::from(limit.array()?).integer().is_some_and(|limit| limit <= 0);
    if has_no_steps || state[0].array()?.size() == Some(0) {
        return Ok(state);
    }
    let (_, last) = while_loop(
        |(number, state)| goes_on(Term::from(number).less(limit), &terms(state)).array(),
        |(number, state)| {
            let state = step(&number.with_unit_axes(&[0]).into(), terms(&state))?;
            Ok(((Term::from(&number) + 1).array()?, parts(&state)?))
        },
        (Term::from(0).array()?, parts(&state)?),
    )?;
    Ok(terms(&last))
}

/// Takes a step for each of some positions, which it is given as [`repeat`] gives a number.
///
/// A step returns the next state and some rows or columns. Those of all steps become the rows of
/// matrices, at no cost.
pub(in crate::linalg) fn collect<const N: usize, const M: usize>(
    positions: &Term,
    state: [Term; N],
    step: impl FnOnce(&Term, [Term; N]) -> ([Term; N], [Term; M]),
) -> Result<([Term; N], [Term; M])> {
    let body = |state: Parts, position: Array| {
        let (state, rows) = step(&Term::from(&position), terms(&state));
        Ok((parts(&state)?, parts(&rows)?))
    };
    let (last, stacks) = scan(body, parts(&state)?, positions.array()?.with_unit_axes(&[1])?)?;
    let matrix = |stack: &Array| {
        let last = stack.ndim() - 1;
        let unit = if stack.dims()[last].is(1) { last } else { last - 1 };
        stack.without_unit_axes(&[unit])?.with_axes_at(&[0], &[last - 2])
    };
    Ok((terms(&last), terms(&stacks).map(|stack| stack.map(matrix))))
}

/// The results of `short` if one of some axes has at most `most` positions, and else those of `long`.
///
/// Where the sizes are symbolic the run chooses, so that they give what known ones give.
pub(in crate::linalg) fn by_size<const N: usize>(
    axes: &[&Axis],
    most: usize,
    short: impl FnOnce() -> Result<[Term; N]>,
    long: impl FnOnce() -> Result<[Term; N]>,
) -> Result<[Term; N]> {
    if axes.iter().any(|axis| axis.known().is_some_and(|size| size <= most)) {
        return short();
    }
    let tests = axes.iter().filter(|axis| axis.known().is_none());
    match tests.map(|axis| axis.count.less_equal(most as i64)).reduce(|a, b| a | b) {
        None => long(),
        Some(is_short) => {
            Ok(terms(&cond(&is_short.array()?, || parts(&short()?), || parts(&long()?))?))
        }
    }
}

/// The arrays of each of some terms.
type Parts = Vec<Vec<Array>>;

fn parts(terms: &[Term]) -> Result<Parts> {
    terms.iter().map(Term::parts).collect()
}

fn terms<const N: usize>(parts: &Parts) -> [Term; N] {
    std::array::from_fn(|position| Term::of_parts(&parts[position]))
}
