//! Exports GPT-2 with its whole sampling loop, and a cache of keys and values, inside the model.

mod hub;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use onnxarray::nn::{self, Attention};
use onnxarray::{self as ox, Array, BuildOptions, Checkpoint, DType, Math, idx, random, shape};

const HEAD_WIDTH: usize = 64;

/// Export distilbert/distilgpt2 as an ONNX model that continues a prompt by `count` tokens. A
/// temperature of 0 takes the likeliest token each time.
#[derive(Parser)]
struct Options {
    model: PathBuf,
    #[command(flatten)]
    weights: hub::Weights,
    /// Quantize the matrices to 8 or 4 bits.
    #[arg(long)]
    bits: Option<u32>,
}

struct Gpt2 {
    weights: Checkpoint,
    bits: Option<u32>,
}

/// A layer's keys and values so far, each of shape `(1, heads, length, HEAD_WIDTH)`.
type Cache = [Array; 2];

impl Gpt2 {
    fn array(&self, name: &str) -> ox::Result<Array> {
        self.weights.array(&format!("transformer.{name}"))
    }

    fn stored(&self, matrix: Array) -> ox::Result<Array> {
        self.bits.map_or(Ok(matrix.clone()), |bits| nn::quantize(&matrix, bits, 32))
    }

    fn linear(&self, x: &Array, name: &str) -> ox::Result<Array> {
        let weight = self.stored(self.array(&format!("{name}.weight"))?)?;
        Ok(x.matmul(&weight)? + self.array(&format!("{name}.bias"))?)
    }

    fn norm(&self, x: &Array, name: &str) -> ox::Result<Array> {
        let [weight, bias] = ["weight", "bias"].map(|part| self.array(&format!("{name}.{part}")));
        nn::layer_norm(x, Some(&weight?), Some(&bias?), 1e-5)
    }

    fn layer(&self, x: Array, layer: usize, cache: &mut Cache, mask: &Array) -> ox::Result<Array> {
        let part = |name: &str| format!("h.{layer}.{name}");
        let mixed = self.linear(&self.norm(&x, &part("ln_1"))?, &part("attn.c_attn"))?;
        let heads = cache[0].dynamic_shape().get(1)?;
        let split = mixed.reshape(ox::sizes![1, -1, 3, heads, HEAD_WIDTH])?;
        let split = ox::unstack(&ox::permute_dims(&split, [2, 0, 3, 1, 4])?, 0)?;
        for (past, new) in cache.iter_mut().zip(&split[1..]) {
            *past = ox::concat(&[past.clone(), new.clone()], 2)?;
        }
        let attended = nn::attention(&split[0], &cache[0], &cache[1], Attention::new().mask(mask))?;
        let joined = ox::permute_dims(&attended, [0, 2, 1, 3])?.reshape(x.dynamic_shape())?;
        let x = x + self.linear(&joined, &part("attn.c_proj"))?;
        let hidden = self.linear(&self.norm(&x, &part("ln_2"))?, &part("mlp.c_fc"))?;
        Ok(x + self.linear(&nn::gelu_tanh(&hidden)?, &part("mlp.c_proj"))?)
    }

    /// The logits of the token that follows. Only the tokens that are not in the cache are computed.
    fn logits(&self, tokens: &Array, caches: &mut [Cache], words: &Array) -> ox::Result<Array> {
        let known = caches[0][0].dynamic_shape().get(2)?;
        let all = ox::arange(0, tokens.dynamic_size(), 1, None)?;
        let fresh = all.get(idx![&known..])?;
        let mask = all.less_equal(fresh.get(idx![.., None])?)?;
        let mut x = words.matrix_transpose()?.get(tokens.get(&fresh)?)?
            + self.array("wpe.weight")?.get(&fresh)?;
        for (layer, cache) in caches.iter_mut().enumerate() {
            x = self.layer(x, layer, cache, &mask)?;
        }
        self.norm(&x.get(-1..)?, "ln_f")?.matmul(words)?.get(0)
    }

    fn continued(
        &self,
        prompt: &Array,
        count: &Array,
        temperature: &Array,
        seed: &Array,
    ) -> ox::Result<Array> {
        // One table embeds the tokens and gives the logits.
        let words = self.stored(self.array("wte.weight")?.matrix_transpose()?)?;
        let heads = words.dynamic_shape().get(0)?.item::<i64>()? as usize / HEAD_WIDTH;
        let layers = self.weights.names().filter(|name| name.ends_with("ln_1.bias")).count();
        let empty = ox::zeros([1, heads, 0, HEAD_WIDTH], DType::FLOAT32)?;
        let (length, key) = (prompt.dynamic_size() + count, random::key(seed)?);

        let step = |(tokens, mut caches): (Array, Vec<Cache>)| {
            let logits = self.logits(&tokens, &mut caches, &words)?;
            let drawn = || {
                let key = random::fold_in(&key, tokens.dynamic_size())?;
                random::categorical(&key, &(&logits / temperature), 0, None, true)
            };
            let next = ox::cond(&temperature.greater(0.0)?, drawn, || logits.argmax(0))?;
            Ok((ox::concat(&[tokens, next.get(idx![None])?], 0)?, caches))
        };
        let first = (prompt.clone(), vec![[empty.clone(), empty]; layers]);
        Ok(ox::while_loop(|(tokens, _)| tokens.dynamic_size().less(&length), step, first)?.0)
    }
}

fn export(options: Options) -> hub::Outcome {
    let network =
        Gpt2 { weights: options.weights.load("distilbert/distilgpt2")?, bits: options.bits };
    let (prompt, temperature) =
        (ox::argument(shape![None], DType::INT64)?, ox::argument(shape![], DType::FLOAT32)?);
    let (count, seed) =
        (ox::argument(shape![], DType::INT64)?, ox::argument(shape![], DType::INT64)?);
    let model = ox::build_with(
        [("prompt", &prompt), ("count", &count), ("temperature", &temperature), ("seed", &seed)],
        [("tokens", &network.continued(&prompt, &count, &temperature, &seed)?)],
        &BuildOptions::new().math(Math::Fast),
    )?;
    Ok(model.save(options.model)?)
}

fn main() -> ExitCode {
    hub::status(export(Options::parse()))
}
