//! The operations on primitive dtypes: which they accept, and the primitives that they record.

mod elementwise;

use std::borrow::Cow;

use super::{Array, DType, Operation, Reduction, promote_all};
use crate::element::ElementType::{self, Bool, F32, F64, I64, U64, Utf8};
use crate::error::{Result, ensure};
use crate::graph::{self, Binary, Extreme, Op, Var};

pub(super) fn apply(operation: &Operation, operands: &[Array]) -> Result<Array> {
    let x = &operands[0];
    let element = x.primitive()?.element();
    match *operation {
        Operation::Elementwise(function) => match operands {
            [x, y] => elementwise::binary(function, x, y),
            _ => elementwise::unary(function, x),
        },
        Operation::Where => {
            ensure!(
                element == Bool,
                DType,
                "the condition is {element}, not bool; compare it with 0 first"
            );
            let branches = match &operands[1..] {
                alike @ [a, b] if a.dtype == b.dtype => Cow::Borrowed(alike),
                branches => promote_all(branches)?.into(),
            };
            Array::zip_fields(&[&branches[0], &branches[1]], |vars| {
                Var::record(Op::Select, &[x.primitive()?, vars[0], vars[1]])
            })
        }
        Operation::Reduce { kind, ref axes, keepdims } => reduce(kind, x, axes, keepdims),
        Operation::ArgMax { axis, keepdims } => {
            on(x, element, Op::ArgReduce { kind: Extreme::Max, axis, keepdims })
        }
        Operation::ArgMin { axis, keepdims } => {
            on(x, element, Op::ArgReduce { kind: Extreme::Min, axis, keepdims })
        }
        Operation::CumulativeSum { axis } => {
            on(x, accumulator(element)?, Op::CumulativeSum { axis })
        }
        Operation::CumulativeProd { axis } => {
            on(x, accumulator(element)?, Op::CumulativeProd { axis })
        }
        Operation::ArgSort { axis, descending } => on(x, element, Op::ArgSort { axis, descending }),
        Operation::MatMul => {
            let factors = promote_all(operands)?;
            ensure!(
                factors[0].primitive()?.element().is_number(),
                DType,
                "it takes numbers, not {}",
                factors[0].dtype
            );
            Array::record(Op::MatMul, &[&factors[0], &factors[1]])
        }
    }
}

/// Applies a primitive to `x` as an `element`.
fn on(x: &Array, element: ElementType, op: Op) -> Result<Array> {
    Array::record(op, &[&x.cast_to(element)?])
}

fn summable(element: ElementType) -> Result<ElementType> {
    ensure!(element != Utf8, DType, "it takes numbers or booleans, not {element}");
    Ok(element)
}

/// The type in which sums and products are kept.
fn accumulator(element: ElementType) -> Result<ElementType> {
    Ok(match summable(element)? {
        float if float.is_float() => float,
        unsigned if unsigned.is_unsigned() => U64,
        _ => I64,
    })
}

fn reduce(kind: Reduction, x: &Array, axes: &[usize], keepdims: bool) -> Result<Array> {
    let element = x.primitive()?.element();
    if matches!(kind, Reduction::Mean | Reduction::Var { .. }) {
        summable(element)?;
    }
    let float = if element.is_float() { element } else { F64 };
    let (kind, element) = match kind {
        Reduction::All => (graph::Reduction::All, Bool),
        Reduction::Any => (graph::Reduction::Any, Bool),
        Reduction::Max => (graph::Reduction::Extreme(Extreme::Max), element),
        Reduction::Mean => (graph::Reduction::Mean, float),
        Reduction::Min => (graph::Reduction::Extreme(Extreme::Min), element),
        Reduction::Prod => (graph::Reduction::Prod, accumulator(element)?),
        Reduction::Sum => (graph::Reduction::Sum, accumulator(element)?),
        Reduction::Var { correction } => {
            return variance(
                &x.cast_to(if float.is_half() { F32 } else { float })?,
                axes,
                keepdims,
                correction,
            )?
            .cast_to(float);
        }
    };
    on(x, element, Op::Reduce { kind, axes: axes.into(), keepdims })
}

/// Two passes, since the mean of squares less the square of the mean cancels.
fn variance(x: &Array, axes: &[usize], keepdims: bool, correction: f64) -> Result<Array> {
    let deviations = x.combine(Binary::Subtract, reduce(Reduction::Mean, x, axes, true)?)?;
    let squares = deviations.combine(Binary::Multiply, &deviations)?;
    if correction == 0.0 {
        return reduce(Reduction::Mean, &squares, axes, keepdims);
    }
    let freedom = x
        .count_along(axes.iter().copied())?
        .cast(&DType::FLOAT64)?
        .combine(Binary::Subtract, correction)?;
    let nan = Array::constant(crate::tensor::Tensor::scalar(f64::NAN));
    let divisor =
        Array::record(Op::Select, &[&freedom.combine(Binary::Greater, 0.0)?, &freedom, &nan])?;
    reduce(Reduction::Sum, &squares, axes, keepdims)?.combine(Binary::Divide, divisor)
}
