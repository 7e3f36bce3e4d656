//! The patterns that fast math replaces with one operator.
//!
//! Each rule looks back from the result of a primitive. The nodes that it bypasses are dropped
//! later unless something else uses them.

use super::Attribute;
use super::wire::Wire;
use crate::element::ElementType::F32;
use crate::tensor::Tensor;

pub(super) fn fuse(y: Wire<'_>) -> Wire<'_> {
    let fused = match y.element() {
        // In float64 the runtime computes a norm as float32, and fails to load some activations.
        F32 => [
            softmax,
            log_softmax,
            gemm,
            relu,
            sigmoid,
            layer_norm,
            layer_norm_scale,
            layer_norm_bias,
        ]
        .iter()
        .find_map(|rule| rule(y)),
        element if element.is_float() => {
            [softmax, log_softmax, gemm].iter().find_map(|rule| rule(y))
        }
        _ => None,
    };
    fused.map_or(y, |fused| fused.described(&y.dims()))
}

/// Tries a rule on the operands of a commutative operator, in both orders.
fn either_way<'b, T>(
    y: Wire<'b>,
    operator: &str,
    rule: impl Fn(Wire<'b>, Wire<'b>) -> Option<T>,
) -> Option<T> {
    let [a, b] = y.made_by(operator)?;
    rule(a, b).or_else(|| rule(b, a))
}

/// The operand of a reduction along one axis that is kept, and that axis.
fn reduction<'b>(y: Wire<'b>, operator: &str) -> Option<(Wire<'b>, usize)> {
    let [x, axes] = y.made_by(operator)?;
    let &[axis] = axes.tensor()?.items::<i64>() else { return None };
    (x.shape()?.len() == y.shape()?.len()).then_some((x, axis as usize))
}

/// `x`, given `x` less a reduction of itself along an axis.
fn before_shift<'b>(shifted: Wire<'b>, operator: &str, axis: usize) -> Option<Wire<'b>> {
    let [x, shift] = shifted.made_by("Sub")?;
    (reduction(shift, operator)? == (x, axis)).then_some(x)
}

/// The operator that normalizes `exp(scores)` by `total`. It subtracts the maximum by itself.
fn normalized<'b>(operator: &'static str, scores: Wire<'b>, total: Wire<'b>) -> Option<Wire<'b>> {
    let (powers, axis) = reduction(total, "ReduceSum")?;
    let x = before_shift(scores, "ReduceMax", axis).unwrap_or(scores);
    (powers.made_by("Exp")? == [scores]).then(|| x.node(operator).axis(axis).emit())
}

fn softmax(y: Wire<'_>) -> Option<Wire<'_>> {
    let [powers, total] = y.made_by("Div")?;
    normalized("Softmax", powers.made_by::<1>("Exp")?[0], total)
}

fn log_softmax(y: Wire<'_>) -> Option<Wire<'_>> {
    let [scores, log_total] = y.made_by("Sub")?;
    normalized("LogSoftmax", scores, log_total.made_by::<1>("Log")?[0])
}

fn gemm(y: Wire<'_>) -> Option<Wire<'_>> {
    either_way(y, "Add", |product, bias| {
        let [a, b] = product.made_by("MatMul")?;
        (a.shape()?.len() == 2 && b.shape()?.len() == 2 && bias.is_within(&[product]))
            .then(|| a.node("Gemm").with([b, bias]).emit())
    })
}

fn relu(y: Wire<'_>) -> Option<Wire<'_>> {
    either_way(y, "Max", |x, floor| (floor.scalar()? == 0.0).then(|| x.map("Relu")))
}

fn sigmoid(y: Wire<'_>) -> Option<Wire<'_>> {
    let of_divisor = |divisor| {
        either_way(divisor, "Add", |power, one| {
            let [exponent] = power.made_by("Exp")?;
            (one.scalar()? == 1.0).then(|| (-exponent).map("Sigmoid"))
        })
    };
    match y.made_by("Div") {
        Some([dividend, divisor]) => Some(dividend * of_divisor(divisor)?),
        None => of_divisor(y.made_by::<1>("Reciprocal")?[0]),
    }
}

fn layer_norm(y: Wire<'_>) -> Option<Wire<'_>> {
    let [centred, deviation] = y.made_by("Div")?;
    let last = centred.shape()?.len().checked_sub(1)?;
    let (x, width) = (
        before_shift(centred, "ReduceMean", last)?,
        centred.shape()?[last].known().filter(|&width| width > 0)?,
    );
    let epsilon = either_way(deviation.made_by::<1>("Sqrt")?[0], "Add", |variance, epsilon| {
        let (squares, axis) = reduction(variance, "ReduceMean")?;
        epsilon
            .scalar()
            .filter(|_| axis == last && squares.made_by("Mul") == Some([centred, centred]))
    })?;
    let ones = x.builder.constant(Tensor::scalar(1_f32).broadcast_to(&[width]).dense().ok()?);
    Some(
        x.node("LayerNormalization")
            .with([ones])
            .attribute("epsilon", Attribute::Float(epsilon as f32))
            .emit(),
    )
}

/// A norm that has no bias yet, with `extend` deciding its scale and bias from its scale.
fn extended_norm<'b>(
    y: Wire<'b>,
    operator: &str,
    extend: impl Fn(Wire<'b>, Wire<'b>) -> Option<Vec<Wire<'b>>>,
) -> Option<Wire<'b>> {
    either_way(y, operator, |norm, vector| {
        let [x, scale] = norm
            .made_by("LayerNormalization")
            .filter(|_| norm.made_by::<3>("LayerNormalization").is_none())?;
        let epsilon = norm.builder.program().producer(norm.id)?.attributes[0].1.clone();
        let inputs = extend(scale, vector).filter(|_| vector.shape() == scale.shape())?;
        Some(x.node("LayerNormalization").with(inputs).attribute("epsilon", epsilon).emit())
    })
}

fn layer_norm_scale(y: Wire<'_>) -> Option<Wire<'_>> {
    extended_norm(y, "Mul", |scale, factors| {
        scale.builder.program().constant(scale.id)?.all(&|item| item == 1.0).then(|| vec![factors])
    })
}

fn layer_norm_bias(y: Wire<'_>) -> Option<Wire<'_>> {
    extended_norm(y, "Add", |scale, bias| Some(vec![scale, bias]))
}
