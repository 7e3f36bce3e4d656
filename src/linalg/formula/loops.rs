//! Loops whose state is a few terms.

use super::Term;
use crate::array::{Array, Operand};
use crate::error::Result;
use crate::functions::while_loop;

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
    let widths = state.each_ref().map(|term| term.parts().map_or(0, |parts| parts.len()));
    let pack = |number: Term, state: &[Term; N]| -> Result<Vec<Array>> {
        let parts = [&number].into_iter().chain(state).map(Term::parts);
        Ok(parts.collect::<Result<Vec<_>>>()?.concat())
    };
    let unpack = |arrays: &[Array]| {
        let mut parts = arrays[1..].iter();
        (Term::from(&arrays[0]), widths.map(|width| Term::of_parts(parts.by_ref().take(width))))
    };
    let last = while_loop(
        |arrays: &Vec<Array>| {
            let (number, state) = unpack(arrays);
            goes_on(number.less(limit), &state).array()
        },
        |arrays| {
            let (number, state) = unpack(&arrays);
            let state = step(&number.map(|number| number.with_unit_axes(&[0])), state)?;
            pack(number + 1, &state)
        },
        pack(0.into(), &state)?,
    )?;
    Ok(unpack(&last).1)
}
