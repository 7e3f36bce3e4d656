//! Forward mode: each tensor carries its tangent.

use super::flow::Flow;
use super::lift::Lift;
use super::reverse::transposed;
use super::slopes;
use super::trace::record;
use crate::array::{Array, vars};
use crate::error::{Error, Result, error};
use crate::functions::add;
use crate::graph::{Function, Node, Op, Raw, Rule, Tangents};

#[derive(Clone)]
pub(super) struct Dual {
    pub(super) primal: Array,
    /// `None` is zero. A missing derivative is an error only once a result needs it.
    pub(super) tangent: Result<Option<Array>>,
}

impl Dual {
    pub(super) fn new(primal: Array, tangent: Option<Array>) -> Self {
        let tangent = tangent.map(|tangent| tangent.sized_like(&primal)).transpose();
        Self { primal, tangent }
    }

    /// What is no float has no derivative to miss.
    fn failed(primal: Array, error: &Error) -> Self {
        let tangent = if primal.has_floats() { Err(error.clone()) } else { Ok(None) };
        Self { primal, tangent }
    }
}

pub(super) struct Forward;

impl Lift for Forward {
    type Value = Dual;
    const FLOW: Flow = Flow::Tangents;
    const SUFFIX: &str = "jvp";

    fn is_marked(value: &Dual) -> bool {
        !matches!(value.tangent, Ok(None))
    }

    fn pack(&self, Dual { primal, tangent }: &Dual, is_marked: bool) -> Result<Vec<Array>> {
        let tangent = || tangent.clone()?.map_or_else(|| primal.no_tangent(), Ok);
        [Ok(primal.clone())].into_iter().chain(is_marked.then(tangent)).collect()
    }

    fn unpack(arrays: &mut std::slice::Iter<'_, Array>, is_marked: bool) -> Result<Dual> {
        let mut next = || arrays.next().expect("each value was packed").clone();
        Ok(Dual::new(next(), is_marked.then(next)))
    }

    fn run(&self, function: &Function, operands: &[Dual]) -> Result<Vec<Dual>> {
        function.interpret(operands, |node, inputs| self.step(node, inputs))
    }
}

impl Forward {
    fn step(&self, node: &Node, inputs: &[Dual]) -> Result<Vec<Dual>> {
        let given: Vec<_> = inputs.iter().map(Self::is_marked).collect();
        let is_reached = Flow::Tangents.of_node(node, &given).contains(&true);
        let failure = match &node.op {
            Op::Control(control) if is_reached => match self.control(control, inputs) {
                Err(error) => Some(error),
                lifted => return lifted,
            },
            _ => None,
        };
        let x: Vec<_> = inputs.iter().map(|input| input.primal.clone()).collect();
        let y = record(node, &node.op, &x)?;
        let tangents = || {
            let given = inputs.iter().map(|input| input.tangent.clone());
            tangents(&node.op, &x, &y, &given.collect::<Result<Vec<_>>>()?)
        };
        let tangents = match failure {
            Some(error) => Err(error),
            None if is_reached && !is_flat(&node.op) => tangents(),
            None => Ok(vec![None; y.len()]),
        };
        Ok(match tangents {
            Ok(tangents) => y.into_iter().zip(tangents).map(|(y, dy)| Dual::new(y, dy)).collect(),
            Err(error) => y.into_iter().map(|y| Dual::failed(y, &error)).collect(),
        })
    }
}

/// Whether its tangent is zero whatever that of its operand is.
fn is_flat(op: &Op) -> bool {
    use crate::graph::Unary::{Ceil, Floor, Round, Sign, Trunc};
    matches!(op, Op::Unary(Ceil | Floor | Round | Sign | Trunc))
}

/// The tangents of a node's outputs `y`, from those of its inputs `x`.
fn tangents(op: &Op, x: &[Array], y: &[Array], dx: &[Option<Array>]) -> Result<Tangents<Array>> {
    let given = || dx.iter().enumerate().filter_map(|(position, t)| Some((position, t.as_ref()?)));
    let tangent = match op {
        Op::Raw(raw) => return Err(no_rule(raw)),
        Op::Derived(rule) => return by_rule(rule, x, y, dx),
        Op::MatMul => total(given().map(|(position, t)| {
            let factors = if position == 0 { [t, &x[1]] } else { [&x[0], t] };
            Array::record(Op::MatMul, &factors).map(Some)
        }))?,
        _ if op.is_elementwise() => {
            let sum =
                total(given().map(|(position, t)| slopes::scaled(op, (x, &y[0]), position, t)))?;
            sum.map(|sum| sum.cast(&y[0].dtype())?.expand(&y[0].dynamic_shape())).transpose()?
        }
        _ => {
            let operand = |(x, t): (&Array, &Option<Array>)| match t {
                None if x.has_floats() => x.no_tangent(),
                _ => Ok(t.as_ref().unwrap_or(x).clone()),
            };
            let operands = x.iter().zip(dx).map(operand).collect::<Result<Vec<_>>>()?;
            match slopes::along_axes(op, &x[0], &y[0], &operands[0])? {
                None => Some(Array::record(op.clone(), &Vec::from_iter(&operands))?),
                tangent => tangent,
            }
        }
    };
    Ok(vec![tangent])
}

/// The results have tangents of their own where they depend on more than the operands.
fn by_rule(rule: &Rule, x: &[Array], y: &[Array], dx: &[Option<Array>]) -> Result<Tangents<Array>> {
    let (operands, (own, given)) = (&x[rule.results..], dx.split_at(rule.results));
    let formula = |given: &[Option<Array>]| apply(rule, operands, y, given);
    let found = if given.iter().all(Option::is_none) {
        vec![None; y.len()]
    } else if rule.is_reverse {
        transposed(
            rule.name,
            Vec::from_iter(y.iter().map(|y| y.has_floats().then_some(y))),
            formula,
            given,
        )?
    } else {
        formula(given)?
    };
    own.iter().zip(found).map(|(own, found)| total([Ok(own.clone()), Ok(found)])).collect()
}

pub(super) fn apply(
    rule: &Rule,
    operands: &[Array],
    results: &[Array],
    given: &[Option<Array>],
) -> Result<Tangents<Array>> {
    let given: Vec<_> = given.iter().map(|own| Some(own.as_ref()?.vars()[0].clone())).collect();
    let found = (rule.formula)(&vars(operands), &vars(results), &given)?;
    Ok(found.into_iter().map(|own| own.map(Array::of_var)).collect())
}

/// The sum of the terms that are not zero.
pub(super) fn total(
    terms: impl IntoIterator<Item = Result<Option<Array>>>,
) -> Result<Option<Array>> {
    terms.into_iter().try_fold(None, |sum, term| match (sum, term?) {
        (Some(sum), Some(term)) => add(sum, term).map(Some),
        (sum, term) => Ok(sum.or(term)),
    })
}

pub(super) fn no_rule(raw: &Raw) -> Error {
    error!(
        Value,
        "{} has no derivative; give it one with custom_jvp or custom_vjp, or pass its inputs \
         through stop_gradient",
        raw.fragment.name.escape_debug()
    )
}
