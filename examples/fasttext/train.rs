//! Fits the classifier to labelled lines by gradient descent, eagerly.

use std::collections::BTreeSet;
use std::error::Error;
use std::path::Path;

use onnxarray::ndarray::Array2;
use onnxarray::{self as ox, Array, DType, extra};

use crate::model::FastText;

/// Words are hashed to the tokens from 1 up to this. Token 0 pads.
const VOCABULARY: usize = 4096;
const WIDTH: usize = 16;
const BATCH: usize = 32;
const LEAST_STEPS: usize = 100;
const LEAST_EPOCHS: usize = 5;
const LEARNING_RATE: f64 = 4.0;

struct Line<'a> {
    label: &'a str,
    tokens: Vec<i32>,
}

/// The 32-bit FNV-1a hash of the word in lower case, which any language can reproduce.
fn token(word: &str) -> i32 {
    let mix = |hash: u32, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
    (1 + word.to_lowercase().bytes().fold(0x811c_9dc5, mix) as usize % (VOCABULARY - 1)) as i32
}

fn parse<'a>(text: &'a str) -> Result<Vec<Line<'a>>, String> {
    let numbered =
        (1..).zip(text.trim_start_matches('\u{feff}').lines().flat_map(|line| line.split('\r')));
    let line = |(number, line): (usize, &'a str)| {
        let (labels, words): (Vec<_>, Vec<_>) =
            line.split_whitespace().partition(|word| word.starts_with("__label__"));
        match labels[..] {
            [label] if !words.is_empty() => {
                Ok(Line { label, tokens: words.into_iter().map(token).collect() })
            }
            _ => Err(format!("line {number} needs one \"__label__NAME\" and some words")),
        }
    };
    numbered.filter(|(_, line)| !line.trim().is_empty()).map(line).collect()
}

/// The padded tokens, the lengths and the classes of some lines.
fn arrays(lines: &[Line<'_>], labels: &[&str]) -> ox::Result<[Array; 3]> {
    let longest = lines.iter().map(|line| line.tokens.len()).max().unwrap_or(0);
    let padded = |(row, place): (usize, usize)| lines[row].tokens.get(place).copied().unwrap_or(0);
    let class = |line: &Line<'_>| labels.partition_point(|&label| label < line.label) as i64;
    Ok([
        ox::asarray(Array2::from_shape_fn((lines.len(), longest), padded))?,
        ox::asarray(Array2::from_shape_fn((lines.len(), 1), |(row, _)| {
            lines[row].tokens.len() as i32
        }))?,
        ox::asarray(lines.iter().map(class).collect::<Vec<_>>())?,
    ])
}

/// The share that each token has of each line's words.
fn shares(lines: &[Line<'_>]) -> ox::Result<Array> {
    let mut shares = Array2::<f32>::zeros((VOCABULARY, lines.len()));
    for (column, Line { tokens, .. }) in lines.iter().enumerate() {
        tokens
            .iter()
            .for_each(|&token| shares[[token as usize, column]] += 1.0 / tokens.len() as f32);
    }
    ox::asarray(shares)
}

/// One step down the gradient of the cross-entropy.
fn descend(model: &mut FastText, lines: &[Line<'_>], labels: &[&str]) -> ox::Result<()> {
    let [tokens, lengths, classes] = arrays(lines, labels)?;
    let features = model.features(&tokens, &lengths)?;
    let targets = extra::one_hot(&classes, labels.len(), -1, DType::FLOAT32)?;
    let step =
        (model.log_probabilities(&features)?.exp()? - targets) * (LEARNING_RATE / BATCH as f64);
    model.embedding -= shares(lines)?.matmul(&step.matmul(&model.weight)?)?;
    model.weight -= step.matrix_transpose()?.matmul(&features)?;
    model.bias -= step.sum(0)? / LEARNING_RATE;
    Ok(())
}

pub(crate) fn train(text: &Path, checkpoint: &Path) -> Result<(), Box<dyn Error>> {
    let in_text = |cause: String| format!("{text:?}: {cause}");
    let contents = std::fs::read_to_string(text).map_err(|cause| in_text(cause.to_string()))?;
    let mut lines = parse(&contents).map_err(in_text)?;
    let labels = Vec::from_iter(lines.iter().map(|line| line.label).collect::<BTreeSet<_>>());
    if labels.len() < 2 {
        return Err(in_text("it needs at least two different labels".into()).into());
    }

    let mut random = fastrand::Rng::with_seed(0);
    let mut model = FastText {
        embedding: ox::zeros([VOCABULARY, WIDTH], DType::FLOAT32)?,
        weight: ox::asarray(Array2::from_shape_simple_fn((labels.len(), WIDTH), || {
            random.f32() - 0.5
        }))?,
        bias: ox::zeros([labels.len()], DType::FLOAT32)?,
    };
    for _ in 0..LEAST_EPOCHS.max(LEAST_STEPS.div_ceil(lines.len().div_ceil(BATCH))) {
        random.shuffle(&mut lines);
        lines.chunks(BATCH).try_for_each(|batch| descend(&mut model, batch, &labels))?;
    }

    let mut hits = 0;
    for batch in lines.chunks(BATCH) {
        let [tokens, lengths, classes] = arrays(batch, &labels)?;
        hits += model
            .predict(&tokens, &lengths)?
            .reshape(-1)?
            .equal(classes)?
            .sum(..)?
            .item::<i64>()?;
    }
    model.into_checkpoint().save(checkpoint)?;
    labels.iter().enumerate().for_each(|(class, label)| println!("class {class}: {label:?}"));
    println!("training accuracy: {:.3}", hits as f64 / lines.len() as f64);
    Ok(())
}
