//! Matrices of floats that a model stores as small integers and a scale for each block of them.

use std::sync::Arc;

use super::{Layout, Tensor, allocate};
use crate::element::ElementType::F32;
use crate::error::Result;

/// How a model stores a tensor, where that is not item by item in the tensor's own type.
#[derive(Clone, PartialEq)]
pub(super) enum Encoding {
    /// Items of int8 that fit four bits, as ONNX's int4.
    Nibbles,
    Quantized(Quantized),
}

/// Each item of a matrix is its code times the scale of its block, which is `block` neighbouring
/// items of one column. The last block of a column may be short.
#[derive(Clone, PartialEq)]
pub(crate) struct Quantized {
    pub(crate) codes: Tensor,
    /// In float32, with a row for each block.
    pub(crate) scales: Tensor,
    pub(crate) block: usize,
    /// Whether the tensor is the transpose of that matrix.
    pub(crate) is_transposed: bool,
}

impl Encoding {
    /// What tells it from others in a tensor's digest.
    pub(super) fn to_bytes(&self) -> Vec<u8> {
        let Self::Quantized(own) = self else { return vec![4] };
        let parts = [own.codes.digest(), own.scales.digest(), own.block as u128];
        parts.into_iter().flat_map(u128::to_le_bytes).chain([own.is_transposed.into()]).collect()
    }
}

impl Tensor {
    /// The nearest matrix whose codes have 4 or 8 bits. This one has items, all finite, of a float
    /// type that float32 holds.
    pub(crate) fn quantize(&self, bits: u32, block: usize) -> Result<Self> {
        let (wide, shape) = (self.cast(F32)?.dense()?, self.shape());
        let (columns, most) = (shape[1], f32::from(i8::MAX >> (8 - bits)));
        let blocks = [shape[0].div_ceil(block), columns];
        let (mut codes, mut items) = (allocate(shape)?, allocate(shape)?);
        let mut all_scales = allocate(&blocks)?;
        for rows in wide.items::<f32>().chunks(block * columns) {
            let scale = |column: usize| {
                let magnitudes = rows[column..].iter().step_by(columns).map(|item| item.abs());
                scale_for(magnitudes.fold(0.0, f32::max), most)
            };
            let scales: Vec<_> = (0..columns).map(scale).collect();
            for (item, scale) in rows.iter().zip(scales.iter().cycle()) {
                let code = (item / scale).round_ties_even() as i8;
                codes.push(code);
                items.push(f32::from(code) * scale);
            }
            all_scales.extend(scales);
        }
        let codes = Self::new(shape, codes).encoded((bits == 4).then_some(Encoding::Nibbles));
        let scales = Self::new(&blocks, all_scales);
        let quantized = Quantized { codes, scales, block, is_transposed: false };
        let rounded = Self::new(shape, items).cast(self.element())?;
        Ok(rounded.encoded(Some(Encoding::Quantized(quantized))))
    }

    /// Its codes and scales, if it is a result of [`quantize`](Self::quantize) or the transpose of one.
    pub(crate) fn quantized(&self) -> Option<&Quantized> {
        match &self.0.encoding {
            Some(Encoding::Quantized(quantized)) => Some(quantized),
            _ => None,
        }
    }

    /// Whether a model stores its int8 items as int4.
    pub(crate) fn has_nibbles(&self) -> bool {
        matches!(self.0.encoding, Some(Encoding::Nibbles))
    }

    /// This tensor with the codes of `source`, if that has any. It is the transpose of `source`.
    pub(super) fn with_transposed_codes(self, source: &Self) -> Self {
        let Some(own) = source.quantized() else { return self };
        let transposed = Quantized { is_transposed: !own.is_transposed, ..own.clone() };
        self.encoded(Some(Encoding::Quantized(transposed)))
    }

    fn encoded(&self, encoding: Option<Encoding>) -> Self {
        Self(Arc::new(Layout { encoding, digest: Default::default(), ..(*self.0).clone() }))
    }
}

/// The step at which the code `most` stands for `largest`, kept clear of underflow and overflow.
fn scale_for(largest: f32, most: f32) -> f32 {
    let scale = (largest / most).max(f32::MIN_POSITIVE);
    if (scale * most).is_finite() { scale } else { scale.next_down() }
}
