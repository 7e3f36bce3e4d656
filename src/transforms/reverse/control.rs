//! Reverse mode through branches, calls and scans. Each body is computed again on the way back.

use indexmap::IndexMap;

use super::{Entry, Step, Tape, actives, arrays};
use crate::array::Array;
use crate::error::{Result, error};
use crate::functions::flip;
use crate::graph::{Control, Course, Tangents};
use crate::transforms::forward::total;
use crate::transforms::lift::steady;
use crate::transforms::trace::{branched, called, replay, spread};

pub(super) fn has_history(control: &Control) -> bool {
    matches!(control.course, Course::Scan { is_resized: false, .. })
}

/// The outputs of a scan, and then its state before each step.
pub(super) fn with_history(control: &Control, inputs: &[Array]) -> Result<Vec<Array>> {
    let Course::Scan { states, .. } = control.course else { unreachable!("it is a scan") };
    let (operands, [captures, _]) = control.split(inputs);
    steady(operands.split_at(states).into(), true, |own| {
        Ok([&replay(&control.bodies[0], &[own, captures].concat())?, &own[..states]].concat())
    })
}

pub(super) fn pull(
    control: &Control,
    step: &Step,
    given: &[Option<Array>],
) -> Result<Tangents<Array>> {
    match &control.course {
        Course::Branch => branch(control, &step.inputs, given),
        Course::Call(name) => call(name, control, &step.inputs, given),
        &Course::Scan { states, is_resized: false, .. } => scan(control, states, step, given),
        Course::Composite(_) => unreachable!("the tape has its steps"),
        Course::Scan { .. } => {
            Err(error!(Shape, "a scan whose state changes size has no reverse mode; use jvp"))
        }
        Course::While => Err(error!(
            Value,
            "while_loop has no reverse mode, since its number of steps is open; write the loop with \
             scan, or use jvp"
        )),
    }
}

fn or_zeros(cotangent: Option<Array>, x: &Array) -> Result<Array> {
    cotangent.map_or_else(|| x.no_tangent(), |own| own.sized_like(x))
}

fn branch(control: &Control, inputs: &[Entry], given: &[Option<Array>]) -> Result<Tangents<Array>> {
    // What both sides capture has one cotangent, at its first position.
    let mut firsts = IndexMap::new();
    for (position, entry) in inputs.iter().enumerate().filter(|(_, entry)| entry.slot.is_some()) {
        firsts.entry(entry.slot).or_insert(position);
    }
    let (operands, captures) = control.split(inputs);
    let sums = branched(&operands[0].array, |side| {
        let own = captures[side];
        let pulled =
            Tape::record(&control.bodies[side], &arrays(own), &actives(own))?.pull(given)?;
        let mut sums = vec![None; firsts.len()];
        for (entry, term) in own.iter().zip(pulled) {
            if let Some(place) = firsts.get_index_of(&entry.slot) {
                sums[place] = total([Ok(sums[place].take()), Ok(term)])?;
            }
        }
        sums.into_iter()
            .zip(firsts.values())
            .map(|(sum, &at)| or_zeros(sum, &inputs[at].array))
            .collect()
    })?;
    let is_first = |(position, entry): (usize, &Entry)| firsts.get(&entry.slot) == Some(&position);
    Ok(spread(inputs.iter().enumerate().map(is_first), &sums))
}

fn call(
    name: &str,
    control: &Control,
    inputs: &[Entry],
    given: &[Option<Array>],
) -> Result<Tangents<Array>> {
    let operands: Vec<_> =
        arrays(inputs).into_iter().chain(given.iter().flatten().cloned()).collect();
    let mut found = Vec::new();
    let present = called(format!("{name}_vjp"), &operands, |own| {
        let (x, cotangents) = own.split_at(inputs.len());
        let tape = Tape::record(&control.bodies[0], x, &actives(inputs))?;
        found = tape.pull(&spread(given.iter().map(Option::is_some), cotangents))?;
        Ok(found.iter().flatten().cloned().collect())
    })?;
    Ok(spread(found.iter().map(Option::is_some), &present))
}

/// A scan from the last step to the first. It carries the cotangents of the state, and the sums of
/// those of the captures.
fn scan(
    control: &Control,
    states: usize,
    step: &Step,
    given: &[Option<Array>],
) -> Result<Tangents<Array>> {
    let inputs = arrays(&step.inputs);
    let (operands, [captures, _]) = control.split(&inputs);
    let wanted = [actives(&step.outputs[..states]), actives(&step.inputs[states..])].concat();
    let positions = (0..inputs.len()).filter(|&position| wanted[position]);
    let (stacked, carried): (Vec<_>, Vec<_>) =
        positions.partition(|at| (states..operands.len()).contains(at));

    let start = |&at: &usize| or_zeros(given[..states].get(at).cloned().flatten(), &inputs[at]);
    let starts = carried.iter().map(start).collect::<Result<Vec<_>>>()?;
    let sequences =
        step.history.iter().chain(&operands[states..]).chain(given[states..].iter().flatten());
    let sequences = sequences.map(|xs| flip(xs, 0)).collect::<Result<Vec<_>>>()?;
    let outputs = steady([&starts, &sequences], true, |own| {
        let (carry, items) = own.split_at(starts.len());
        let (x, of_items) = items.split_at(operands.len());
        let state = x[..states].iter().zip(&inputs).map(|(own, start)| own.sized_like(start));
        let x = [&state.collect::<Result<Vec<_>>>()?, &x[states..], captures].concat();
        let of_state = spread(wanted[..states].iter().copied(), carry);
        let of_items = spread(given[states..].iter().map(Option::is_some), of_items);
        let pulled =
            Tape::record(&control.bodies[0], &x, &wanted)?.pull(&[of_state, of_items].concat())?;
        let next = carried.iter().zip(carry).map(|(&at, so_far)| {
            let kept = (at >= states).then(|| so_far.clone());
            or_zeros(total([Ok(kept), Ok(pulled[at].clone())])?, &x[at])
        });
        next.chain(stacked.iter().map(|&at| or_zeros(pulled[at].clone(), &x[at]))).collect()
    })?;

    let mut found = vec![None; inputs.len()];
    for (position, (&at, output)) in carried.iter().chain(&stacked).zip(outputs).enumerate() {
        found[at] = Some(if position < carried.len() { output } else { flip(&output, 0)? });
    }
    Ok(found)
}
