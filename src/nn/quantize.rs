//! Weights of 8 or 4 bits.

use crate::array::{Array, call};
use crate::element::ElementType::{BF16, F16, F32};
use crate::error::{Result, ensure};

/// Rounds a matrix of weights so that a model stores each in 8 or 4 `bits`.
///
/// Each `block` neighbouring items of a column share a scale, and become whole multiples of it: up
/// to 127 times, or 7. The result is a value of the same shape and dtype, which works in every
/// function. A model stores it and its transpose as one set of codes and scales; any other value that
/// is computed from it is stored as floats.
///
/// Pass the matrix as it stands in `x @ w`, which is the product that a runtime computes from the
/// codes. So a table of embeddings that also gives a language model's logits is quantized as its
/// transpose. Taking rows or columns of the result decodes only those.
///
/// Fails unless `w` is a matrix of finite values in float32, float16 or bfloat16, and `block` is 16,
/// 32, 64, 128 or 256.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let w = nn::quantize(&asarray([[7_f32, 0.0], [2.2, -14.0]])?, 4, 32)?;
/// assert_eq!(w.to_vec::<f32>()?, [7.0, 0.0, 2.0, -14.0]);
///
/// let x = argument(shape!["N", 2], DType::FLOAT32)?;
/// let model = build([("x", &x)], [("y", &matmul(&x, &w)?)])?;
/// assert_eq!(model.graph.unwrap().node[0].op_type(), "DequantizeLinear");
/// # Ok::<(), ox::Error>(())
/// ```
pub fn quantize(w: &Array, bits: u32, block: usize) -> Result<Array> {
    call("quantize", &[w], || {
        ensure!(matches!(bits, 4 | 8), Value, "bits is 4 or 8, not {bits}");
        ensure!(
            matches!(block, 16 | 32 | 64 | 128 | 256),
            Value,
            "block is 16, 32, 64, 128 or 256, not {block}"
        );
        ensure!(w.ndim() == 2, Shape, "it takes a matrix");
        ensure!(
            matches!(w.dtype().element(), Some(F32 | F16 | BF16)),
            DType,
            "it takes float32, float16 or bfloat16; convert with astype"
        );
        ensure!(!w.is_lazy(), Lazy, "it takes a value; quantize weights before they are traced");
        let weights = &w.tensors()?[0];
        ensure!(weights.all(&f64::is_finite), Value, "a weight is infinite or NaN");
        if weights.count() == 0 {
            return Ok(w.clone());
        }
        weights.quantize(bits, block).map(Array::constant)
    })
}
