//! The formulas that fast math replaces with one primitive.

use super::factors::{Factors, ones};
use crate::graph::{Binary, Contents, Extreme, Function, Id, Op, Reduction, Unary};
use crate::shape::Size;

pub(super) fn fuse(function: Function) -> Function {
    // Each product that is looked for has one of these among its factors.
    let is_sign = |op: &Op| matches!(op, Op::Unary(Unary::Exp) | Op::Reduce { .. });
    let may_match = function.ids().any(|id| is_sign(&function[id].op));
    function.rewrite(|f, id, _| match f[id].op {
        _ if !f[id].ty.element.is_float() => None,
        Op::Binary(Binary::Add) => gemm(f, id).or_else(|| norm_with_bias(f, id)),
        Op::Binary(Binary::Subtract) => log_softmax(f, id),
        Op::Binary(Binary::Multiply | Binary::Divide | Binary::Pow)
        | Op::Unary(Unary::Reciprocal)
            if may_match =>
        {
            product(f, id)
        }
        _ => None,
    })
}

fn product(f: &mut Function, id: Id) -> Option<Id> {
    let factors = Factors::of(f, id);
    let fused = factors.below.iter().find_map(|&divisor| {
        [mean, softmax, sigmoid, layer_norm].iter().find_map(|rule| rule(f, &factors, divisor))
    });
    match fused {
        Some((first, rest)) => rest.times(f, first, norm_with_gain),
        None => norm_with_gain(f, id),
    }
}

/// The operand and the axis of a reduction along one axis that is kept.
fn reduced(f: &Function, id: Id, wanted: Reduction) -> Option<(Id, usize)> {
    match &f[id].op {
        Op::Reduce { kind, axes, keepdims }
            if *kind == wanted && (*keepdims || axes[..] == [0]) =>
        {
            let &[axis] = &axes[..] else { return None };
            Some((f[id].inputs[0], axis))
        }
        _ => None,
    }
}

/// `x`, given `x` less a reduction of itself along an axis.
fn before_shift(f: &Function, shifted: Id, kind: Reduction, axis: usize) -> Option<Id> {
    let [x, shift] = f.operands_of(shifted, Binary::Subtract)?;
    (reduced(f, shift, kind)? == (x, axis)).then_some(x)
}

/// A sum over the number of its terms.
fn mean(f: &mut Function, factors: &Factors, divisor: Id) -> Option<(Id, Factors)> {
    let count = match &f[divisor].op {
        Op::Cast(_) if f.rank(divisor) == 0 => match &f[f[divisor].inputs[0]].ty.contents {
            Contents::Sizes(sizes) => sizes[0].clone(),
            _ => return None,
        },
        _ => {
            (f.scalar(divisor).filter(|count| count.fract() == 0.0 && *count > 0.0)? as i64).into()
        }
    };
    factors.above.iter().find_map(|&sum| {
        let Op::Reduce { kind: Reduction::Sum, axes, keepdims } = f[sum].op.clone() else {
            return None;
        };
        let x = f[sum].inputs[0];
        (Size::product(axes.iter().map(|&axis| &f.dims(x)[axis])) == count
            && count != Size::Unknown
            && f.is_used_once(sum))
        .then_some(())?;
        Some((
            f.apply(Op::Reduce { kind: Reduction::Mean, axes, keepdims }, &[x])?,
            factors.without(Some(sum), divisor)?,
        ))
    })
}

/// The primitive that normalizes `exp(scores)` by `total`. It subtracts the maximum by itself.
fn normalized(f: &mut Function, scores: Id, total: Id, log: bool) -> Option<Id> {
    let (powers, axis) = reduced(f, total, Reduction::Sum)?;
    (f.operand_of(powers, Unary::Exp)? == scores).then_some(())?;
    let x = before_shift(f, scores, Reduction::Extreme(Extreme::Max), axis).unwrap_or(scores);
    f.apply(Op::Softmax { axis, log }, &[x])
}

fn softmax(f: &mut Function, factors: &Factors, total: Id) -> Option<(Id, Factors)> {
    let (powers, _) = reduced(f, total, Reduction::Sum)?;
    let rest = factors.without(Some(powers), total)?;
    Some((normalized(f, f.operand_of(powers, Unary::Exp)?, total, false)?, rest))
}

fn log_softmax(f: &mut Function, id: Id) -> Option<Id> {
    let [scores, log_total] = f.operands_of(id, Binary::Subtract)?;
    normalized(f, scores, f.operand_of(log_total, Unary::Log)?, true)
}

/// `1 / (1 + exp(-x))`, or `exp(x) / (1 + exp(x))`.
fn sigmoid(f: &mut Function, factors: &Factors, divisor: Id) -> Option<(Id, Factors)> {
    let [power, _] =
        f.either_way(divisor, Binary::Add).find(|&[_, one]| f.scalar(one) == Some(1.0))?;
    let exponent = f.operand_of(power, Unary::Exp)?;
    let (x, rest) =
        match (factors.without(Some(power), divisor), f.operand_of(exponent, Unary::Negative)) {
            (Some(rest), _) => (exponent, rest),
            (None, Some(x)) => (x, factors.without(None, divisor)?),
            (None, None) => {
                (f.apply(Op::Unary(Unary::Negative), &[exponent])?, factors.without(None, divisor)?)
            }
        };
    Some((f.apply(Op::Unary(Unary::Sigmoid), &[x])?, rest))
}

fn layer_norm(f: &mut Function, factors: &Factors, deviation: Id) -> Option<(Id, Factors)> {
    let radicand = f.operand_of(deviation, Unary::Sqrt)?;
    let padded = f
        .either_way(radicand, Binary::Add)
        .find_map(|[variance, epsilon]| Some((variance, f.scalar(epsilon)?)));
    let (variance, epsilon) = padded.unwrap_or((radicand, 0.0));
    let (squares, axis) = reduced(f, variance, Reduction::Mean)?;
    let square = Factors::of(f, squares);
    let (&[centred, twin], []) = (&square.above[..], &square.below[..]) else { return None };
    let x = before_shift(f, centred, Reduction::Mean, axis)
        .filter(|&x| twin == centred && axis + 1 == f.rank(x))?;
    let rest = factors.without(Some(centred), deviation)?;
    // ONNX holds epsilon as a float32, and does not say what a norm of no items is.
    let width = f.dims(x)[axis].known().filter(|&width| width > 0)?;
    let is_held = f64::from(epsilon as f32) == epsilon;
    (is_held && epsilon >= 0.0).then_some(())?;
    let gain = ones(f, x, width)?;
    Some((f.apply(Op::LayerNorm { epsilon: (epsilon as f32).to_bits() }, &[x, gain])?, rest))
}

/// A norm that has no bias yet, and the other operand of `op` as a vector of its width.
fn norm_and_vector(f: &mut Function, id: Id, op: Binary) -> Option<(Id, Id)> {
    f.either_way(id, op).find_map(|[norm, other]| {
        (matches!(f[norm].op, Op::LayerNorm { .. })
            && f[norm].inputs.len() == 2
            && f.is_used_once(norm))
        .then_some(())?;
        let (width, units) = f.dims(other).split_last()?;
        let fits = width == f.dims(norm).last()?
            && units.len() < f.rank(norm)
            && units.iter().all(|size| size.is(1));
        Some((
            norm,
            fits.then(|| f.build(Op::Squeeze((0..f.rank(other) - 1).collect()), &[other]))??,
        ))
    })
}

fn norm_with_gain(f: &mut Function, id: Id) -> Option<Id> {
    let (norm, gain) = norm_and_vector(f, id, Binary::Multiply)?;
    let (x, earlier) = (f[norm].inputs[0], f[norm].inputs[1]);
    f[earlier]
        .ty
        .tensor()?
        .all(&|item| item == 1.0)
        .then(|| f.apply(f[norm].op.clone(), &[x, gain]))?
}

fn norm_with_bias(f: &mut Function, id: Id) -> Option<Id> {
    let (norm, bias) = norm_and_vector(f, id, Binary::Add)?;
    f.apply(f[norm].op.clone(), &[f[norm].inputs[0], f[norm].inputs[1], bias])
}

fn gemm(f: &mut Function, id: Id) -> Option<Id> {
    let [product, bias] = f.either_way(id, Binary::Add).find(|&[product, bias]| {
        let is_of_matrices =
            f[product].op == Op::MatMul && f[product].inputs.iter().all(|&x| f.rank(x) == 2);
        is_of_matrices && f.is_used_once(product) && f.dims(product).covers(f.dims(bias))
    })?;
    f.apply(Op::Gemm, &[f[product].inputs[0], f[product].inputs[1], bias])
}
