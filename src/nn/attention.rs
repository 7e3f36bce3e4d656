//! Scaled dot-product attention.

use super::{ensure_shape, floats};
use crate::array::{Array, DType, Sizes, call, composite};
use crate::error::{Result, ensure};
use crate::extra::softmax;
use crate::functions::{self as ox, Reduce};
use crate::graph::Kernel;
use crate::shape::Size;

/// The options of [`attention`].
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Attention {
    mask: Option<Array>,
    is_causal: bool,
    scale: Option<f64>,
}

impl Attention {
    /// Each query attends to every key.
    pub fn new() -> Self {
        Self::default()
    }

    /// Booleans that are true where a query may attend to a key, or numbers that are added to the
    /// scores. They broadcast to `(batch, heads, queries, keys)`.
    pub fn mask(self, mask: &Array) -> Self {
        Self { mask: Some(mask.clone()), ..self }
    }

    /// Whether query `i` attends only to the keys up to `i`. Both count from 0, so queries that
    /// follow cached keys need a mask instead.
    pub fn causal(self, is_causal: bool) -> Self {
        Self { is_causal, ..self }
    }

    /// The factor of the scores, in place of one over the root of the width.
    pub fn scale(self, scale: f64) -> Self {
        Self { scale: Some(scale), ..self }
    }
}

/// `softmax(q @ k.mT * scale) @ v`, on arrays of shape `(batch, heads, length, width)`.
///
/// `k` and `v` may have fewer heads than `q`, each of which then serves a run of its heads. A query
/// that may attend to no key gives zeros.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let (q, v) = (zeros([1, 1, 2, 4], None)?, asarray([1.0, 3.0])?.reshape([1, 1, 2, 1])?);
/// let y = nn::attention(&q, &q, &v, nn::Attention::new().causal(true))?;
/// assert_eq!(y.to_vec::<f64>()?, [1.0, 2.0]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn attention(q: &Array, k: &Array, v: &Array, options: Attention) -> Result<Array> {
    call("attention", &[q, k, v], || {
        ensure!(
            [q, k, v].iter().all(|own| own.ndim() == 4),
            Shape,
            "it takes shapes (batch, heads, length, width)"
        );
        let (queries, keys) = (q.dims(), k.dims());
        ensure_shape("key", k, &keys.with(0, &queries[0]).with(3, &queries[3]))?;
        ensure_shape("value", v, &keys.with(3, Size::Unknown))?;
        let heads = queries[1].known().zip(keys[1].known());
        ensure!(
            heads.is_none_or(|(all, shared)| shared > 0 && all.is_multiple_of(shared)),
            Shape,
            "{} heads of keys do not divide {} of queries",
            keys[1],
            queries[1]
        );

        let mut operands = floats([q, k, v].map(Some))?;
        if let Some(mask) = &options.mask {
            let scores = queries.with(3, &keys[2]);
            let fits = |(own, size): (&Size, &Size)| {
                own.is(1) || own.known().is_none() || own.unify(size).is_some()
            };
            let broadcasts =
                mask.ndim() <= 4 && mask.dims().iter().rev().zip(scores.iter().rev()).all(fits);
            ensure!(
                broadcasts,
                Shape,
                "a mask of shape {} does not broadcast to {scores}",
                mask.dims()
            );
            let is_number = mask.dtype().element().is_some_and(|own| own.is_float());
            ensure!(
                is_number || mask.dtype() == DType::BOOL,
                DType,
                "the mask holds booleans or floats, not {}",
                mask.dtype()
            );
            let mask = if is_number { mask.cast(&operands[0].dtype())? } else { mask.clone() };
            // The operator reads a mask that is too short as one that leaves the last keys out.
            operands.push(mask.expand(&Sizes::from([q.sizes(2..3), k.sizes(2..3)]).to_vector()?)?);
        }
        let kernel = Kernel::new("Attention", 23).int("is_causal", options.is_causal);
        // The operator takes the root of its scale.
        let kernel = options
            .scale
            .map_or(Some(kernel.clone()), |own| (own > 0.0).then(|| kernel.float("scale", own)));
        composite(kernel, &operands, |own| attended(own, &options))
    })
}

fn attended(operands: &[Array], options: &Attention) -> Result<Array> {
    let (q, k, v, mask) = (&operands[0], &operands[1], &operands[2], operands.get(3));
    let width = q.length(3)?.cast(&q.dtype())?;
    let q = options
        .scale
        .map_or_else(|| ox::divide(q, ox::sqrt(&width)?), |own| ox::multiply(q, own))?;
    let mut scores = by_heads(&q, &k.matrix_transpose()?)?;

    let is_earlier = || k.positions(2)?.less_equal(q.positions(2)?.with_unit_axes(&[1])?);
    let offsets = |allowed: &Array, own: &Array| ox::r#where(allowed, own, f64::NEG_INFINITY);
    let zero = Array::zero(q.dtype())?;
    let bias = mask
        .map(|own| if own.dtype() == DType::BOOL { offsets(own, &zero) } else { Ok(own.clone()) })
        .transpose()?;
    let bias = if options.is_causal {
        Some(offsets(&is_earlier()?, bias.as_ref().unwrap_or(&zero))?)
    } else {
        bias
    };
    let Some(bias) = bias.clone().filter(|_| mask.is_some()) else {
        scores = bias.map_or(Ok(scores.clone()), |bias| ox::add(&scores, bias))?;
        return by_heads(&softmax(&scores, -1)?, v);
    };
    let has_keys = bias.not_equal(f64::NEG_INFINITY)?.any(Reduce::over(-1).keepdims(true))?;
    let weights = softmax(&ox::add(scores, ox::r#where(&has_keys, bias, 0)?)?, -1)?;
    ox::multiply(by_heads(&weights, v)?, has_keys.cast(&q.dtype())?)
}

/// The product of each head of `x` with the head of `shared` that serves it.
fn by_heads(x: &Array, shared: &Array) -> Result<Array> {
    if x.dims()[1] == shared.dims()[1] || shared.dims()[1].is(1) {
        return x.matmul(shared);
    }
    let heads = shared.sizes(1..2);
    let rows = ox::multiply(ox::floor_divide(x.sizes(1..2), &heads)?, x.sizes(2..3))?;
    let stacked = x.reshape_as(&x.sizes_with(1..3, Array::join(&[heads, rows], 0)?)?)?;
    stacked.matmul(shared)?.reshape_as(&x.sizes_with(3..4, shared.sizes(3..4))?)
}
