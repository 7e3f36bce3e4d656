//! Hides from the optimizer the operands that it would take liberties with.
//!
//! It takes a constant within 1e-7 of 0 or 1 for that number, and `x * 0` for 0. It multiplies
//! constant factors with each other and moves them past sums. It takes `sqrt(x) * sqrt(x)` for `x`,
//! and turns `x * x` into a kernel that has no integers.

use crate::element::ElementType::{F64, U8, Utf8};
use crate::graph::Math;
use crate::program::{Builder, Program, ValueId, Wire, Wires};
use crate::tensor::Tensor;

/// The same items, of which tract knows only the shape: a choice between `x` and `x`, by a
/// condition that depends on an input.
pub(super) fn veiled(x: Wire<'_>) -> Wire<'_> {
    smallest_input(x.builder).map_or(x, |input| depending_on(input, x))
}

/// The items of `x`, for which `source` has to be computed first.
pub(super) fn depending_on<'b>(source: Wire<'b>, x: Wire<'b>) -> Wire<'b> {
    let bytes = if source.element() == Utf8 { source.equal(source) } else { source }.cast(U8);
    let byte = bytes.node("ReduceMax").int("keepdims", 0).shaped(Some(Default::default())).emit();
    byte.greater(0.0).select(x, x)
}

/// Among the first inputs of the region that is being swept, or else of the model. Equal nodes are
/// merged, so a run reads it once.
fn smallest_input(builder: &Builder) -> Option<Wire<'_>> {
    let program = builder.program();
    let own = program.nodes.last().map(|node| &program[node.region].parameters);
    let inputs = own.filter(|own| !own.is_empty()).unwrap_or(&program.main().parameters);
    let with_cost = |&id: &ValueId| {
        let dims = program[id].dims.as_ref().filter(|dims| !dims.is_surely_empty())?;
        Some(((dims.count().unwrap_or(usize::MAX), dims.len()), id))
    };
    let (_, id) = inputs.iter().filter_map(with_cost).take(16).min_by_key(|&(cost, _)| cost)?;
    Some(builder.wire(id))
}

/// What the optimizer may find out about a value.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Insight {
    None,
    /// That all its items are one number.
    Uniform,
    /// All of it, so that it computes it while loading.
    Constant,
}

pub(super) fn guard(program: Program) -> Program {
    let insights = insights(&program);
    program.sweep(|y| {
        let insight = |x: &Wire<'_>| insights.get(x.id.index()).copied().unwrap_or(Insight::None);
        let (operator, inputs) = (y.operator(), y.inputs());
        if inputs.iter().all(|x| insight(x) == Insight::Constant) {
            return None;
        }
        let may_be_square = operator == "Mul" && inputs.iter().all(|x| insight(x) == Insight::None);
        let guarded = inputs.iter().enumerate().map(|(position, &x)| {
            let is_at_risk = match insight(&x) {
                Insight::None | Insight::Uniform if operator == "MatMul" => is_assembled(x),
                Insight::None => {
                    may_be_square
                        && position == 1
                        && (x.element().is_integer() || x.operator() == "Sqrt")
                }
                _ => is_misused(operator, position, x),
            };
            with_signs_apart(x).unwrap_or_else(|| if is_at_risk { veiled(x) } else { x })
        });
        on_other_operands(y, guarded.collect())
    })
}

/// The node of `y` again, unless these are the operands that it has.
pub(super) fn on_other_operands<'b>(y: Wire<'b>, operands: Wires<'b>) -> Option<Wires<'b>> {
    let is_changed = operands.iter().zip(y.inputs()).any(|(new, old)| new.id != old.id);
    is_changed.then(|| y.again(operands).emit_all())
}

/// It splits a product along a Concat, and may get the ranks of the parts wrong. It drops an Expand
/// before a product, even along the axis of the sum.
fn is_assembled(mut x: Wire<'_>) -> bool {
    loop {
        match (x.operator(), x.inputs().len()) {
            ("Concat" | "Expand", _) => return true,
            ("Squeeze" | "Unsqueeze" | "Reshape" | "Slice", _) | (_, 1) => x = x.inputs()[0],
            _ => return false,
        }
    }
}

fn has_negative_zero(program: &Program, id: ValueId) -> bool {
    let is_other = |number: f64| number != 0.0 || number.is_sign_positive();
    let small = program.constant(id).filter(|own| own.element().is_float() && own.count() <= 256);
    program.target.math == Math::Exact && small.is_some_and(|own| !own.all(&is_other))
}

/// It stores equal constants once, and holds the two zeros equal.
fn with_signs_apart(x: Wire<'_>) -> Option<Wire<'_>> {
    has_negative_zero(&x.builder.program(), x.id).then_some(())?;
    let part = |of: fn(&f64) -> f64| {
        let tensor: Tensor = x.tensor()?.cast(F64).ok()?.map(of).ok()?.cast(x.element()).ok()?;
        Some(veiled(x.builder.constant(tensor)))
    };
    Some(part(|number| number.abs())? * part(|number| 1_f64.copysign(*number))?)
}

/// Whether knowing an operand may lead to a wrong result, or to a constant that does so later.
fn is_misused(operator: &str, position: usize, x: Wire<'_>) -> bool {
    let is_weights = x.operator().is_empty() && x.tensor().is_none();
    let is_far_from_zero = x.is_always(|number| number.abs() > 1e-6);
    let is_float = x.element().is_float();
    !is_weights
        && match operator {
            "Add" | "Sub" => is_float && !is_far_from_zero,
            "Pow" => is_float,
            // Of a constant integer it makes a formula, which doubles at each fork before it.
            "Mul" | "Div" => true,
            "And" | "BitwiseAnd" => !is_far_from_zero,
            "Or" => true,
            "Where" => position == 0,
            _ => false,
        }
}

/// For each value, before any is veiled by what takes it.
fn insights(program: &Program) -> Vec<Insight> {
    let is_seen = |id| program.constant(id).is_some() && !has_negative_zero(program, id);
    let of_leaf = |id| if is_seen(id) { Insight::Constant } else { Insight::None };
    let mut insights: Vec<_> = program.ids().map(of_leaf).collect();
    for node in &program.nodes {
        let operands = || node.inputs.iter().map(|id| insights[id.index()]);
        let insight = match node.operator {
            "Expand" | "Reshape" if operands().any(|own| own == Insight::None) => {
                insights[node.inputs[0].index()].min(Insight::Uniform)
            }
            _ => operands().min().unwrap_or(Insight::None),
        };
        node.outputs().for_each(|id| insights[id.index()] = insight);
    }
    insights
}
