//! Reductions, which go wrong on no items, on infinities or on integers.

use crate::element::ElementType::U8;
use crate::program::{Facts, Over, Wire, Wires};

pub(super) fn substitute(y: Wire<'_>) -> Option<Wire<'_>> {
    let (operator, inputs) = (y.operator(), y.inputs());
    let x = *inputs.first()?;
    match operator {
        "ArgMax" | "ArgMin" => return position(y, x),
        "ReduceSum" | "ReduceL1" | "ReduceMean" | "ReduceMax" | "ReduceMin" => {}
        _ => return None,
    }
    let axes: Vec<_> = match inputs.get(1) {
        Some(axes) => axes.tensor()?.items::<i64>().iter().map(|&axis| axis as usize).collect(),
        None => (0..x.try_dims()?.len()).collect(),
    };
    let over = Over { axes: &axes, keepdims: y.int("keepdims") == 1 };
    match operator {
        _ if axes.is_empty() => None,
        "ReduceSum" => Some(sum(x, over)),
        "ReduceL1" => Some(sum(x.abs(), over)),
        // The optimizer would take a mean of squares in float32.
        "ReduceMean" => {
            let count = axes.iter().map(|&axis| x.read_size(axis)).reduce(|a, b| a * b)?;
            Some(sum(x, over) / count.squeeze(&[0]).cast(x.element()))
        }
        _ => x.may_be(Facts::INFINITE).then(|| extreme(operator, x, over)),
    }
}

/// Its sort panics on NaN, which reaches the branch that is not taken once both are computed.
pub(super) fn top_without_nan(y: Wire<'_>) -> Option<Wires<'_>> {
    let [keys, count] = y.made_by("TopK")?;
    (keys.element().is_float() && keys.may_be(Facts::NAN)).then_some(())?;
    Some(y.again([keys.equal(keys).select(keys, keys.like(f64::INFINITY)), count]).emit_all())
}

/// A sum of no floats panics, and integers are added in 32 bits.
pub(super) fn sum<'b>(x: Wire<'b>, over: Over<'_>) -> Wire<'b> {
    let filled = over.axes.iter().fold(x, |x, &axis| never_empty(x, axis));
    if x.element().is_float() {
        return over.apply("ReduceSum", filled);
    }
    let last = x.builder.numbers([-1]);
    let total = |x: Wire<'b>, &axis| x.running("CumSum", axis).gathered(last, axis);
    let totals = over.axes.iter().fold(filled, total);
    if over.keepdims { totals } else { totals.squeeze(over.axes) }
}

/// Appends a zero to an axis that may have no items.
fn never_empty(x: Wire<'_>, axis: usize) -> Wire<'_> {
    match x.try_dims() {
        Some(dims) if dims[axis].may_be_zero() => x.with_spare(&[axis]),
        Some(_) => x,
        None => x.pad(x.builder.numbers([0, 1]), x.like(0.0), &[axis]),
    }
}

/// The kernels start from the largest finite number, and not from infinity.
fn extreme<'b>(operator: &'static str, x: Wire<'b>, over: Over<'_>) -> Wire<'b> {
    let start = x.like(if operator == "ReduceMax" { f64::NEG_INFINITY } else { f64::INFINITY });
    let has_other = over.apply("ReduceMax", (!x.equal(start)).cast(U8)).greater(0.0);
    has_other.select(over.apply(operator, x), start)
}

/// For the same reason, they do not tell that number from the infinity beyond it.
fn position<'b>(y: Wire<'b>, x: Wire<'b>) -> Option<Wire<'b>> {
    x.may_be(Facts::INFINITE).then_some(())?;
    let (axis, keepdims) = (y.int("axis") as usize, y.int("keepdims") == 1);
    let operator = if y.operator() == "ArgMax" { "ReduceMax" } else { "ReduceMin" };
    let is_extreme = x.equal(Over { axes: &[axis], keepdims: true }.apply(operator, x));
    Some(is_extreme.cast(U8).position("ArgMax", axis, keepdims))
}
