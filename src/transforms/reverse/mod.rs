//! Reverse mode: the steps are noted on a tape, and each is then transposed, last to first.

mod control;
mod linearity;
mod selections;
mod transposes;

use std::cell::Cell;
use std::{iter, mem};

use self::linearity::{is_linear, is_linear_throughout};
use self::selections::Selection;
use super::flow::Flow;
use super::forward::{apply, no_rule, total};
use super::slopes;
use super::trace::{Traced, record};
use crate::array::Array;
use crate::error::{Result, ensure};
use crate::graph::{Course, Function, Node, Op, Rule, Tangents};

#[derive(Clone)]
struct Entry {
    array: Array,
    /// The place of its cotangent, if it depends on what is differentiated.
    slot: Option<usize>,
}

struct Step {
    op: Op,
    inputs: Vec<Entry>,
    outputs: Vec<Entry>,
    /// Of a scan: the state before each of its steps.
    history: Vec<Array>,
}

#[derive(Default)]
pub(super) struct Tape {
    operands: Vec<Entry>,
    steps: Vec<Step>,
    results: Vec<Entry>,
    slots: usize,
}

impl Tape {
    /// Records a function on `operands`, of which the first are wanted or not as stated.
    pub(super) fn record(function: &Function, operands: &[Array], wanted: &[bool]) -> Result<Self> {
        let mut tape = Self::default();
        let operands = tape.entries(operands.to_vec(), wanted);
        tape.results = function.interpret(&operands, |node, inputs| tape.step(node, inputs))?;
        Ok(Self { operands, ..tape })
    }

    pub(super) fn results(&self) -> Vec<Array> {
        arrays(&self.results)
    }

    fn entries(&mut self, arrays: Vec<Array>, marks: &[bool]) -> Vec<Entry> {
        let entry = |(position, array): (usize, Array)| {
            let is_active = marks.get(position) == Some(&true) && array.has_floats();
            self.slots += usize::from(is_active);
            Entry { array, slot: is_active.then(|| self.slots - 1) }
        };
        arrays.into_iter().enumerate().map(entry).collect()
    }

    fn step(&mut self, node: &Node, inputs: &[Entry]) -> Result<Vec<Entry>> {
        let marks = Flow::Tangents.of_node(node, &actives(inputs));
        let mut outputs = match &node.op {
            Op::Control(own)
                if marks.contains(&true) && matches!(own.course, Course::Composite(_)) =>
            {
                return own.bodies[0].interpret(inputs, |node, inputs| self.step(node, inputs));
            }
            Op::Control(scan) if marks.contains(&true) && control::has_history(scan) => {
                control::with_history(scan, &arrays(inputs))?
            }
            op => record(node, op, &arrays(inputs))?,
        };
        let history = outputs.split_off(marks.len());
        let outputs = self.entries(outputs, &marks);
        if marks.contains(&true) {
            let (op, inputs, outputs) = (node.op.clone(), inputs.to_vec(), outputs.clone());
            self.steps.push(Step { op, inputs, outputs, history });
        }
        Ok(outputs)
    }

    /// The cotangents of the operands, from those of the first results.
    pub(super) fn pull(&self, cotangents: &[Option<Array>]) -> Result<Tangents<Array>> {
        let mut sums = Sums(iter::repeat_with(Sum::default).take(self.slots).collect());
        sums.add(&self.results, cotangents.to_vec())?;
        for step in self.steps.iter().rev() {
            let given = sums.take(&step.outputs)?;
            if let [Some(cotangent)] = &given[..]
                && let Some(slot) = step.inputs[0].slot
                && let Some(selection) = Selection::new(step, cotangent)
            {
                sums.0[slot].selections.push(selection);
            } else if given.iter().any(Option::is_some) {
                sums.add(&step.inputs, step.pull(&given)?)?;
            }
        }
        sums.take(&self.operands)
    }
}

fn arrays(entries: &[Entry]) -> Vec<Array> {
    entries.iter().map(|entry| entry.array.clone()).collect()
}

fn actives(entries: &[Entry]) -> Vec<bool> {
    entries.iter().map(|entry| entry.slot.is_some()).collect()
}

/// The cotangent of each slot so far.
struct Sums<'t>(Vec<Sum<'t>>);

#[derive(Default)]
struct Sum<'t> {
    total: Option<Array>,
    /// They are transposed once all are known.
    selections: Vec<Selection<'t>>,
}

impl Sums<'_> {
    fn add(&mut self, entries: &[Entry], terms: Tangents<Array>) -> Result<()> {
        for (entry, term) in entries.iter().zip(terms) {
            if let Some((slot, term)) = entry.slot.zip(term) {
                let term = term.sized_like(&entry.array).map(Some);
                self.0[slot].total = total([Ok(self.0[slot].total.take()), term])?;
            }
        }
        Ok(())
    }

    fn take(&mut self, entries: &[Entry]) -> Result<Tangents<Array>> {
        let whole = |entry: &Entry| {
            let sum = entry.slot.map(|slot| mem::take(&mut self.0[slot])).unwrap_or_default();
            total([Ok(sum.total), selections::pull(&entry.array, sum.selections)])
        };
        entries.iter().map(whole).collect()
    }
}

impl Step {
    /// The cotangents of its inputs, from those of its outputs.
    fn pull(&self, given: &[Option<Array>]) -> Result<Tangents<Array>> {
        let (x, y, wanted) = (arrays(&self.inputs), arrays(&self.outputs), actives(&self.inputs));
        match (&self.op, &given[0]) {
            (Op::Raw(raw), _) => Err(no_rule(raw)),
            (Op::Control(own), _) => control::pull(own, self, given),
            (Op::Derived(rule), _) => by_rule(rule, &x, &y, &wanted, given),
            (op, _) if !op.is_elementwise() && *op != Op::MatMul && !is_linear(op, &wanted) => {
                let tangent = |t: &[Option<Array>]| {
                    let t = t[0].as_ref().expect("the operand is wanted");
                    Ok(vec![slopes::along_axes(op, &x[0], &y[0], t)?])
                };
                transposed("a primitive", vec![Some(&x[0])], tangent, given)
            }
            (op, Some(cotangent)) => transposes::pull(op, (&x, &y[0]), &wanted, cotangent),
            (_, None) => unreachable!("its one output has a cotangent"),
        }
    }
}

/// The results pass their cotangents on too, for they may depend on more than the operands.
fn by_rule(
    rule: &Rule,
    x: &[Array],
    y: &[Array],
    wanted: &[bool],
    given: &[Option<Array>],
) -> Result<Tangents<Array>> {
    let (operands, wanted) = (&x[rule.results..], &wanted[rule.results..]);
    let formula = |given: &[Option<Array>]| apply(rule, operands, y, given);
    let found = if !wanted.contains(&true) {
        Vec::new()
    } else if rule.is_reverse {
        formula(given)?
    } else {
        let like = operands.iter().zip(wanted).map(|(x, &is_wanted)| is_wanted.then_some(x));
        transposed(rule.name, like.collect(), formula, given)?
    };
    Ok([given, &found].concat())
}

/// A rule that applies its own function to a tangent would be transposed without end.
const MOST_NESTED_RULES: usize = 16;

/// The transpose of a `linear` function at `cotangents`. Its operands are `like` these, or zero.
pub(super) fn transposed(
    name: &'static str,
    like: Vec<Option<&Array>>,
    linear: impl FnOnce(&[Option<Array>]) -> Result<Tangents<Array>>,
    cotangents: &[Option<Array>],
) -> Result<Tangents<Array>> {
    thread_local!(static DEPTH: Cell<usize> = const { Cell::new(0) });
    let spread = |present: Tangents<Array>| -> Tangents<Array> {
        let mut present = present.into_iter();
        like.iter().map(|own| own.and_then(|_| present.next()?)).collect()
    };
    let mut kept = Vec::new();
    let traced = Traced::new(like.iter().flatten().map(|&x| (x, 0)), |own| {
        let found = linear(&spread(own.iter().cloned().map(Some).collect()))?;
        let pairs = found.into_iter().zip(cotangents).filter(|(_, own)| own.is_some());
        let results;
        (results, kept) = pairs.filter_map(|(y, own)| Some((y?, own.clone()))).unzip();
        Ok(results)
    })?;
    // A linear function has one derivative everywhere, so any point will do.
    let zeros = like.iter().flatten().map(|x| x.no_tangent()).collect::<Result<Vec<_>>>()?;
    let wanted = [vec![true; zeros.len()], vec![false; traced.captures.len()]].concat();
    ensure!(
        is_linear_throughout(&traced.function, &wanted),
        Value,
        "the rule of {name} is not linear in its tangents"
    );
    let tape = Tape::record(&traced.function, &[zeros, traced.captures].concat(), &wanted)?;

    let depth = DEPTH.get();
    ensure!(depth < MOST_NESTED_RULES, Value, "the rule of {name} applies itself to a tangent");
    DEPTH.set(depth + 1);
    let pulled = tape.pull(&kept);
    DEPTH.set(depth);
    Ok(spread(pulled?))
}
