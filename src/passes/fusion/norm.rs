//! The layer norm, which is found bare and then takes in its gain and its bias.

use super::factors::Factors;
use crate::element::ElementType::F64;
use crate::graph::{Binary, Function, Id, Op, Reduction, Unary};
use crate::tensor::Tensor;

/// `(x - mean(x)) / sqrt(var(x) + epsilon)` along the last axis.
pub(super) fn layer_norm(f: &mut Function, factors: &Factors, root: Id) -> Option<(Id, Factors)> {
    let (variance, epsilon) = without_epsilon(f, f.operand_of(root, Unary::Sqrt)?);
    let (squares, axis) = f.reduced_along(variance, Reduction::Mean)?;
    let centred = squared(f, squares)?;
    let x = uncentred(f, centred, axis)?;
    let rest = factors.without(&[centred], &[root])?;
    // ONNX computes a norm in float32, and does not say what that of no items is.
    let element = f[x].ty.element;
    let width = f.dims(x)[axis].known().filter(|&width| width > 0)?;
    if element == F64 || axis + 1 < f.rank(x) {
        return None;
    }
    let ones = repeated(f, Tensor::from_float(1.0, element), width)?;
    Some((f.apply(Op::LayerNorm { epsilon: (epsilon as f32).to_bits() }, &[x, ones])?, rest))
}

/// A variance, and the number that is added to it.
fn without_epsilon(f: &Function, sum: Id) -> (Id, f64) {
    let mut readings = f.either_way(sum, Binary::Add);
    let padded = readings.find_map(|[variance, epsilon]| Some((variance, f.scalar(epsilon)?)));
    padded.filter(|&(_, epsilon)| epsilon >= 0.0).unwrap_or((sum, 0.0))
}

/// `x`, given its square.
fn squared(f: &mut Function, square: Id) -> Option<Id> {
    let Factors { above, below } = Factors::of(f, square);
    let (&[x, twin], []) = (&above[..], &below[..]) else { return None };
    (x == twin).then_some(x)
}

/// `x`, given `x` less its mean along an axis.
fn uncentred(f: &Function, centred: Id, axis: usize) -> Option<Id> {
    let [x, mean] = f.operands_of(centred, Binary::Subtract)?;
    (f.reduced_along(mean, Reduction::Mean)? == (x, axis)).then_some(x)
}

pub(super) fn lacks_bias(f: &Function, id: Id) -> bool {
    matches!(f[id].op, Op::LayerNorm { .. }) && f[id].inputs.len() == 2
}

fn is_bare(f: &Function, id: Id) -> bool {
    let is_ones = |gain: &Tensor| gain.all(&|item| item == 1.0);
    lacks_bias(f, id) && f[f[id].inputs[1]].ty.tensor().is_some_and(is_ones)
}

pub(super) fn with_gain(f: &mut Function, product: Id) -> Option<Id> {
    let mut readings = f.either_way(product, Binary::Multiply);
    let [norm, gain] = readings.find(|&[norm, _]| f.is_used_once(norm) && is_bare(f, norm))?;
    let gain = as_vector(f, gain, norm)?;
    f.apply(f[norm].op.clone(), &[f[norm].inputs[0], gain])
}

pub(super) fn with_bias(f: &mut Function, norm: Id, bias: Id) -> Option<Id> {
    let bias = as_vector(f, bias, norm)?;
    f.apply(f[norm].op.clone(), &[f[norm].inputs[0], f[norm].inputs[1], bias])
}

/// `x` as a vector of a norm's width, if it is the same for each row of the norm.
fn as_vector(f: &mut Function, x: Id, norm: Id) -> Option<Id> {
    let width = f.dims(norm).last()?.known()?;
    let Some((own_width, leading)) = f.dims(x).split_last() else {
        return repeated(f, f[x].ty.tensor()?.clone(), width);
    };
    let is_row = own_width.is(width) && leading.iter().all(|size| size.is(1));
    let to_vector = Op::Squeeze((0..leading.len()).collect());
    (is_row && f.rank(x) <= f.rank(norm)).then(|| f.build(to_vector, &[x]))?
}

fn repeated(f: &mut Function, scalar: Tensor, count: usize) -> Option<Id> {
    Some(f.constant(scalar.broadcast_to(&[count]).dense().ok()?))
}
