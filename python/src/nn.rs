//! Neural networks.

use crate::prelude::*;

/// Rounds a matrix of weights so that a model stores each in 8 or 4 bits.
///
/// Each `block` neighbouring items of a column share a scale. Pass the matrix as it stands in
/// `x @ w`; a table of embeddings that also gives logits is `quantize(table.mT).mT`.
#[pyfunction]
#[pyo3(signature = (w, /, bits=8, block=32))]
fn quantize(w: Operand, bits: u32, block: usize) -> PyResult<Array> {
    let w = w.into_array()?;
    compute(&[&w], || ox::nn::quantize(&w, bits, block))
}

exports!(quantize);
