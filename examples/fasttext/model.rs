//! The classifier of Joulin et al., "Bag of Tricks for Efficient Text Classification" (2016).

use onnxarray::extra::log_softmax;
use onnxarray::{self as ox, Array, Checkpoint, Dim, Reduce, Result, shape};

/// The weights, laid out as in PyTorch's `Embedding` and `Linear`. The padding token's row is zero.
pub(crate) struct FastText {
    pub(crate) embedding: Array,
    pub(crate) weight: Array,
    pub(crate) bias: Array,
}

impl FastText {
    pub(crate) fn from_checkpoint(checkpoint: &Checkpoint, classes: Dim) -> Result<Self> {
        let embedding = checkpoint.get("embedding.weight", shape!["vocabulary", "width"])?;
        let weight = checkpoint.get("fc.weight", [classes, embedding.shape()[1].clone()])?;
        let bias = checkpoint.get("fc.bias", [weight.shape()[0].clone()])?;
        Ok(Self { embedding, weight, bias })
    }

    pub(crate) fn into_checkpoint(self) -> Checkpoint {
        Checkpoint::from_iter([
            ("embedding.weight", self.embedding),
            ("fc.weight", self.weight),
            ("fc.bias", self.bias),
        ])
    }

    /// The mean embedding of each row's tokens.
    pub(crate) fn features(&self, tokens: &Array, lengths: &Array) -> Result<Array> {
        Ok(ox::take(&self.embedding, tokens, 0)?.sum(1)?
            / lengths.astype(self.embedding.dtype())?)
    }

    pub(crate) fn log_probabilities(&self, features: &Array) -> Result<Array> {
        log_softmax(&(features.matmul(&self.weight.matrix_transpose()?)? + &self.bias), -1)
    }

    pub(crate) fn predict(&self, tokens: &Array, lengths: &Array) -> Result<Array> {
        self.log_probabilities(&self.features(tokens, lengths)?)?
            .argmax(Reduce::over(1).keepdims(true))
    }
}
