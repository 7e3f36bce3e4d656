//! A BERT encoder with the sizes of MiniLM-L6, and mean pooling.

use std::f64::consts::SQRT_2;

use onnxarray::extra::{erf, softmax};
use onnxarray::{self as ox, Array, Checkpoint, DType, Reduce, Result, idx, shape, sizes};

const LAYERS: usize = 6;
const HEADS: usize = 12;
const WIDTH: usize = 384;
const INNER_WIDTH: usize = 1536;
const HEAD_WIDTH: usize = WIDTH / HEADS;
const EPSILON: f64 = 1e-12;

fn each_vector() -> Reduce {
    Reduce::over(-1).keepdims(true)
}

fn gelu(x: &Array) -> Result<Array> {
    Ok(x * (erf(&(x / SQRT_2))? + 1) * 0.5)
}

struct Dense {
    weight: Array,
    bias: Array,
}

impl Dense {
    fn load(checkpoint: &Checkpoint, name: &str, inputs: usize, outputs: usize) -> Result<Self> {
        Ok(Self {
            weight: checkpoint
                .get(&format!("{name}.weight"), [outputs, inputs])?
                .matrix_transpose()?,
            bias: checkpoint.get(&format!("{name}.bias"), [outputs])?,
        })
    }

    fn apply(&self, x: &Array) -> Result<Array> {
        Ok(x.matmul(&self.weight)? + &self.bias)
    }
}

struct LayerNorm {
    scale: Array,
    bias: Array,
}

impl LayerNorm {
    fn load(checkpoint: &Checkpoint, name: &str) -> Result<Self> {
        let vector = |part| checkpoint.get(&format!("{name}.LayerNorm.{part}"), [WIDTH]);
        Ok(Self { scale: vector("weight")?, bias: vector("bias")? })
    }

    fn apply(&self, x: &Array) -> Result<Array> {
        let deviation = (x.var(each_vector())? + EPSILON).sqrt()?;
        Ok((x - x.mean(each_vector())?) / deviation * &self.scale + &self.bias)
    }
}

struct Layer {
    query: Dense,
    /// It needs no bias, which would shift all scores of a query alike.
    key: Array,
    value: Dense,
    mix: Dense,
    attention_norm: LayerNorm,
    widen: Dense,
    narrow: Dense,
    output_norm: LayerNorm,
}

impl Layer {
    fn load(checkpoint: &Checkpoint, number: usize) -> Result<Self> {
        let name = |part: &str| format!("encoder.layer.{number}.{part}");
        let square = |part| Dense::load(checkpoint, &name(part), WIDTH, WIDTH);
        Ok(Self {
            query: square("attention.self.query")?,
            key: square("attention.self.key")?.weight,
            value: square("attention.self.value")?,
            mix: square("attention.output.dense")?,
            attention_norm: LayerNorm::load(checkpoint, &name("attention.output"))?,
            widen: Dense::load(checkpoint, &name("intermediate.dense"), WIDTH, INNER_WIDTH)?,
            narrow: Dense::load(checkpoint, &name("output.dense"), INNER_WIDTH, WIDTH)?,
            output_norm: LayerNorm::load(checkpoint, &name("output"))?,
        })
    }

    fn attend(&self, x: &Array, penalties: &Array) -> Result<Array> {
        let split = sizes![x.dynamic_shape().get(..2)?, HEADS, HEAD_WIDTH];
        let heads = |x: Array| x.reshape(split.clone())?.permute_dims([0, 2, 1, 3]);
        let (queries, keys) = (heads(self.query.apply(x)?)?, heads(x.matmul(&self.key)?)?);
        let scores = queries.matmul(&keys.matrix_transpose()?)?;
        let weights = softmax(&(scores / (HEAD_WIDTH as f64).sqrt() + penalties), -1)?;
        let context = weights.matmul(&heads(self.value.apply(x)?)?)?.permute_dims([0, 2, 1, 3])?;
        self.mix.apply(&context.reshape(x.dynamic_shape())?)
    }

    fn apply(&self, x: &Array, penalties: &Array) -> Result<Array> {
        let x = self.attention_norm.apply(&(self.attend(x, penalties)? + x))?;
        self.output_norm.apply(&(self.narrow.apply(&gelu(&self.widen.apply(&x)?)?)? + x))
    }
}

pub(crate) struct Encoder {
    words: Array,
    positions: Array,
    segments: Array,
    norm: LayerNorm,
    layers: Vec<Layer>,
}

impl Encoder {
    pub(crate) fn from_checkpoint(checkpoint: &Checkpoint) -> Result<Self> {
        let table = |kind| {
            checkpoint.get(&format!("embeddings.{kind}_embeddings.weight"), shape!["rows", WIDTH])
        };
        Ok(Self {
            words: table("word")?,
            positions: table("position")?,
            segments: table("token_type")?,
            norm: LayerNorm::load(checkpoint, "embeddings")?,
            layers: (0..LAYERS)
                .map(|number| Layer::load(checkpoint, number))
                .collect::<Result<_>>()?,
        })
    }

    /// A vector for each token. `mask` is 1 at a token and 0 at padding.
    pub(crate) fn hidden_states(
        &self,
        tokens: &Array,
        mask: &Array,
        segments: &Array,
    ) -> Result<Array> {
        let places = ox::arange(0, tokens.dynamic_shape().get(1)?, 1, None)?;
        let embedded =
            self.words.get(tokens)? + self.segments.get(segments)? + self.positions.get(places)?;
        let penalties =
            (1.0 - mask.get(idx![.., None, None, ..])?.astype(DType::FLOAT32)?) * f32::MIN;
        self.layers
            .iter()
            .try_fold(self.norm.apply(&embedded)?, |x, layer| layer.apply(&x, &penalties))
    }
}

/// The mean state of each sentence's tokens, scaled to length 1, which the sum is as well.
pub(crate) fn pool(states: &Array, mask: &Array) -> Result<Array> {
    let total = (states * mask.get(idx![..., None])?.astype(DType::FLOAT32)?).sum(1)?;
    Ok(&total / ox::maximum(total.pow(2)?.sum(each_vector())?.sqrt()?, EPSILON)?)
}
