//! The transposes and scalar factors that the optimizer fuses into a matrix product.

use super::appearance::{Appearance, Appearances};
use crate::element::ElementType::F32;
use crate::legalize::onnxruntime::matmul::{batch, has_terms};
use crate::program::{Attribute, Wire};
use crate::shape::Size;

/// Whether a Transpose or a factor before an operand of `product` may fuse into it, and go wrong.
pub(super) fn operand_fuses_wrongly(
    seen: &Appearances,
    product: Wire<'_>,
    position: usize,
) -> bool {
    let x = product.inputs()[position];
    let is_transposed =
        seen.has(x, Appearance::TRANSPOSE) && !is_harmless_transpose(seen, product, position);
    // Moving a factor past the sum changes last bits, which fast math allows, and what overflows.
    let is_harmless_factor = || {
        let is_only = |(source, _)| !seen.has(source, Appearance::SCALING);
        product.builder.is_fast()
            && fuses_soundly(product)
            && moderate_scaling(x).is_some_and(is_only)
    };
    let is_scaled =
        seen.has(x, Appearance::SCALING) && product.operator() == "MatMul" && !is_harmless_factor();
    product.element().is_float() && (is_transposed || is_scaled)
}

/// Whether the Mul or Div `y` may fuse into a product before an operand, and go wrong. Its factors
/// would become one float32 that multiplies, and on 1.22 lose their rank.
pub(super) fn factor_fuses_wrongly(seen: &Appearances, y: Wire<'_>, position: usize) -> bool {
    let (x, factor) = (y.inputs()[position], y.inputs()[1 - position]);
    if !y.element().is_float() || !seen.has(x, Appearance::MATMUL) || !seen.is_lone_constant(factor)
    {
        return false;
    }
    let is_power_of_two = |factor: f64| factor.abs().log2().fract() == 0.0;
    let keeps_bits =
        |(_, factor)| y.operator() == "Mul" || y.builder.is_fast() || is_power_of_two(factor);
    !(x.operator() == "MatMul" && fuses_soundly(x) && moderate_scaling(y).is_some_and(keeps_bits))
}

/// On 1.22 a fused product has no float64 kernel, and leaves a sum of no terms unwritten.
fn fuses_soundly(product: Wire<'_>) -> bool {
    product.element() == F32 && has_terms(product.inputs()[0], product.inputs()[1])
}

/// A fused Transpose is lost beside a vector, and crashes behind a Cast. On 1.22 it also loses an
/// output that it computes, and fails on an empty batch that it moves or that is broadcast.
fn is_harmless_transpose(seen: &Appearances, product: Wire<'_>, position: usize) -> bool {
    let (x, other) = (product.inputs()[position], product.inputs()[1 - position]);
    let (Some([source]), Some(Attribute::Ints(order))) =
        (x.made_by("Transpose"), x.attribute("perm"))
    else {
        return false;
    };
    if seen.has(source, Appearance::TRANSPOSE) || seen.is_result(x) {
        return false;
    }
    let last = order.len() as i64 - 1;
    if !order.iter().copied().eq((0..last - 1).chain([last, last - 1])) {
        // The only other orders that fuse are those that move the first axis into the matrix.
        return !order[..order.len() - 2].iter().copied().eq(1..last);
    }
    let (own, others) = (x.dims(), other.dims());
    let may_lack_batch = batch(&own).iter().chain(batch(&others)).any(Size::may_be_zero);
    fuses_soundly(product) && others.len() >= 2 && (own.len() == others.len() || !may_lack_batch)
}

/// The operand and the factor of a Mul or Div by a scalar that is far from 0 and from overflow.
fn moderate_scaling(y: Wire<'_>) -> Option<(Wire<'_>, f64)> {
    let [x, factor] = y.made_by("Mul").or_else(|| y.made_by("Div"))?;
    Some((x, factor.scalar().filter(|factor| (1e-6..=1e6).contains(&factor.abs()))?))
}
