//! Applies a function to every row at once: a tensor that differs by row gets a first axis.

mod control;
mod primitives;

use std::cell::Cell;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::flow::Flow;
use super::forward::apply;
use super::lift::{Lift, steady};
use super::trace::{Traced, record, replay, spread, wrapped};
use crate::array::{Array, Sizes};
use crate::error::{Error, Result, ensure, error};
use crate::graph::{Function, Id, Node, Op, Rule, Shared, Var};
use crate::shape::Size;

/// A tensor of each row, stacked on a first axis unless all rows share it.
#[derive(Clone)]
pub(super) struct Rows {
    pub(super) array: Array,
    pub(super) is_stacked: bool,
}

impl Rows {
    pub(super) fn stacked(array: Array) -> Self {
        Self { array, is_stacked: true }
    }

    pub(super) fn shared(array: Array) -> Self {
        Self { array, is_stacked: false }
    }

    /// The rank of one row.
    fn rank(&self) -> usize {
        self.array.ndim() - usize::from(self.is_stacked)
    }

    /// The array as it broadcasts against stacked rows of `rank`.
    fn aligned(&self, rank: usize) -> Result<Array> {
        if self.is_stacked { self.array.with_rank(rank + 1, 1) } else { Ok(self.array.clone()) }
    }
}

pub(super) struct Batch {
    /// The number of rows, as a vector of one size.
    count: Array,
    /// Whether a size was met that differs by row, which no stack can hold.
    is_ragged: Cell<bool>,
}

impl Lift for Batch {
    type Value = Rows;
    const FLOW: Flow = Flow::Rows;
    const SUFFIX: &str = "vmap";

    fn is_marked(value: &Rows) -> bool {
        value.is_stacked
    }

    fn pack(&self, value: &Rows, is_marked: bool) -> Result<Vec<Array>> {
        Ok(vec![if is_marked { self.stack(value)? } else { value.array.clone() }])
    }

    fn unpack(arrays: &mut std::slice::Iter<'_, Array>, is_stacked: bool) -> Result<Rows> {
        Ok(Rows { array: arrays.next().expect("each value was packed").clone(), is_stacked })
    }

    fn run(&self, function: &Function, operands: &[Rows]) -> Result<Vec<Rows>> {
        function.interpret(operands, |node, inputs| self.step(node, inputs))
    }
}

impl Batch {
    /// A batch of as many rows as `model` has.
    pub(super) fn of(model: &Array) -> Self {
        Self { count: model.sizes(0..1), is_ragged: false.into() }
    }

    /// Traces a closure for one row of its operands.
    pub(super) fn trace(
        operands: &[Rows],
        closure: impl FnOnce(&[Array]) -> Result<Vec<Array>>,
    ) -> Result<Traced> {
        Traced::new(operands.iter().map(|own| (&own.array, own.is_stacked.into())), closure)
    }

    /// The results of such a trace for every row.
    pub(super) fn map(
        &self,
        Traced { function, captures }: &Traced,
        operands: &[Rows],
    ) -> Result<Vec<Rows>> {
        let operands: Vec<_> =
            operands.iter().cloned().chain(captures.iter().cloned().map(Rows::shared)).collect();
        self.run(function, &operands).or_else(|error| {
            if !self.is_ragged.take() {
                return Err(error);
            }
            ensure_even_results(function, &operands)?;
            self.row_by_row(&operands, |row| replay(function, row))
        })
    }

    pub(super) fn stack(&self, rows: &Rows) -> Result<Array> {
        if rows.is_stacked {
            return Ok(rows.array.clone());
        }
        rows.array.expand(&Sizes::from([&self.count, &rows.array.dynamic_shape()]).to_vector()?)
    }

    /// Gives up the stacks, for a loop over the rows.
    fn ragged(&self) -> Error {
        self.is_ragged.set(true);
        error!(Shape, "a size depends on the row's data")
    }

    fn step(&self, node: &Node, inputs: &[Rows]) -> Result<Vec<Rows>> {
        if !inputs.iter().any(Self::is_marked) {
            let arrays: Vec<_> = inputs.iter().map(|input| input.array.clone()).collect();
            return Ok(record(node, &node.op, &arrays)?.into_iter().map(Rows::shared).collect());
        }
        let x = &inputs[0].array;
        Ok(vec![match &node.op {
            Op::Control(control) => return self.flow(control, inputs),
            Op::Derived(rule) => return self.derived(node, rule, inputs),
            Op::Raw(_) => return self.row_by_row(inputs, |row| record(node, &node.op, row)),
            Op::Shape { start, end } => Rows::shared(x.sizes(start + 1..end + 1)),
            Op::Size => Rows::shared(x.count_along(1..x.ndim())?),
            _ => Rows::stacked(self.primitive(node, inputs)?),
        }])
    }

    /// A scan over the rows.
    fn row_by_row(
        &self,
        inputs: &[Rows],
        f: impl Fn(&[Array]) -> Result<Vec<Array>>,
    ) -> Result<Vec<Rows>> {
        let stacks: Vec<_> =
            inputs.iter().filter(|own| own.is_stacked).map(|own| own.array.clone()).collect();
        let results = steady([&[], &stacks], true, |items| {
            let mut items = items.iter();
            let of_row = |own: &Rows| {
                if own.is_stacked { items.next() } else { None }.unwrap_or(&own.array).clone()
            };
            f(&Vec::from_iter(inputs.iter().map(of_row)))
        })?;
        Ok(results.into_iter().map(Rows::stacked).collect())
    }

    /// The results keep their rule, which is mapped in turn.
    fn derived(&self, node: &Node, rule: &Rule, inputs: &[Rows]) -> Result<Vec<Rows>> {
        let (results, operands) = inputs.split_at(rule.results);
        let (inner, marks) = (rule.clone(), Vec::from_iter(operands.iter().map(Self::is_marked)));
        let formula = move |operands: &[Var], results: &[Var], given: &[Option<Var>]| {
            let given: Vec<_> = given.iter().map(|own| own.clone().map(Array::of_var)).collect();
            let found =
                mapped_rule(&inner, &marks, [&wrapped(operands), &wrapped(results)], &given)?;
            Ok(found.iter().map(|own| Some(own.as_ref()?.vars()[0].clone())).collect())
        };
        let op = Op::Derived(Shared::new(Rule { formula: Arc::new(formula), ..rule.clone() }));
        let results = results.iter().map(|result| self.stack(result));
        let inputs: Result<Vec<_>> =
            results.chain(operands.iter().map(|own| Ok(own.array.clone()))).collect();
        Ok(record(node, &op, &inputs?)?.into_iter().map(Rows::stacked).collect())
    }
}

/// A rule on stacked results, and on operands that are stacked as `marks` say.
fn mapped_rule(
    rule: &Rule,
    marks: &[bool],
    [operands, results]: [&[Array]; 2],
    given: &[Option<Array>],
) -> Result<Vec<Option<Array>>> {
    let (batch, all) = (Batch::of(&results[0]), vec![true; results.len()]);
    let (from, to) = if rule.is_reverse { (&all[..], marks) } else { (marks, &all[..]) };
    let mut rows = Batch::unpack_all(&[operands, results].concat(), &[marks, &all].concat())?;
    rows.extend(
        given
            .iter()
            .zip(from)
            .filter_map(|(own, &is_stacked)| Some(Rows { array: own.clone()?, is_stacked })),
    );
    let mut found = Vec::new();
    let traced = Batch::trace(&rows, |row| {
        let (x, rest) = row.split_at(operands.len());
        let (y, present) = rest.split_at(results.len());
        let given = spread(given.iter().map(Option::is_some), present);
        found = apply(rule, x, y, &given)?;
        Ok(found.iter().flatten().cloned().collect())
    })?;
    let mut present = batch.map(&traced, &rows)?.into_iter();
    let fitted = |(own, &is_stacked): (&Option<Array>, &bool)| {
        let stack = own.as_ref().and_then(|_| present.next()).map(|rows| batch.stack(&rows));
        // The cotangent of an operand that the rows share is the sum of theirs.
        stack.map(|stack| if is_stacked { stack } else { stack?.sum(0) }).transpose()
    };
    found.iter().zip(to).map(fitted).collect()
}

/// Refuses a result with a size that comes from a step on what differs by row.
fn ensure_even_results(function: &Function, operands: &[Rows]) -> Result<()> {
    let symbols = |dims: &[Size]| Vec::from_iter(dims.iter().flat_map(Size::symbols));
    let mut marks: Vec<_> = operands.iter().map(Batch::is_marked).collect();
    let (mut seen, mut uneven) = (FxHashSet::default(), FxHashSet::default());
    for id in function.ids() {
        let node = &function[id];
        if id.index() >= operands.len() {
            let is_uneven = |input: &_| {
                symbols(&function[*input].ty.dims).iter().any(|own| uneven.contains(own))
            };
            let is_reached = |input: &Id| marks[input.index()];
            marks.push(if node.op.measures() {
                node.inputs.iter().any(is_uneven)
            } else {
                node.inputs.iter().any(is_reached)
            });
        }
        let new = symbols(&node.ty.dims).into_iter().filter(|symbol| seen.insert(symbol.clone()));
        uneven.extend(new.filter(|_| id.index() >= operands.len() && marks[id.index()]));
    }
    for (position, &result) in function.results().iter().enumerate() {
        ensure!(
            symbols(&function[result].ty.dims).iter().all(|own| !uneven.contains(own)),
            Shape,
            "the size of result {position} depends on the row's data, so the rows do not stack; use \
             where in place of a mask, or fix the size with with_shape"
        );
    }
    Ok(())
}
