//! Exports the sentence encoder all-MiniLM-L6-v2, from its weights and array code.

#[path = "../hub/mod.rs"]
mod hub;
mod model;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use model::Encoder;
use onnxarray::{self as ox, BuildOptions, DType, Math, shape};

const REPOSITORY: &str = "sentence-transformers/all-MiniLM-L6-v2";

/// Export sentence-transformers/all-MiniLM-L6-v2 as an ONNX model.
#[derive(Parser)]
struct Options {
    model: PathBuf,
    #[command(flatten)]
    weights: hub::Weights,
    /// Assume finite numbers, for a smaller and faster graph.
    #[arg(long)]
    fast_math: bool,
}

fn export(options: Options) -> hub::Outcome {
    let encoder = Encoder::from_checkpoint(&options.weights.load(REPOSITORY)?)?;

    let input = || ox::argument(shape!["batch", "length"], DType::INT64);
    let (tokens, mask, segments) = (input()?, input()?, input()?);
    let states = encoder.hidden_states(&tokens, &mask, &segments)?;
    let model = ox::build_with(
        [("input_ids", &tokens), ("attention_mask", &mask), ("token_type_ids", &segments)],
        [("last_hidden_state", &states), ("sentence_embedding", &model::pool(&states, &mask)?)],
        &BuildOptions::new().math(if options.fast_math { Math::Fast } else { Math::Exact }),
    )?;
    model.save(&options.model)?;
    println!("nodes: {}", model.graph.map_or(0, |graph| graph.node.len()));
    Ok(())
}

fn main() -> ExitCode {
    hub::status(export(Options::parse()))
}
