//! Exports the sentence encoder all-MiniLM-L6-v2, from its weights and array code.

mod model;

use std::error::Error;
use std::path::PathBuf;
use std::process::{Command, ExitCode, Stdio};

use clap::Parser;
use model::Encoder;
use onnxarray::{self as ox, BuildOptions, Checkpoint, DType, Math, shape};

const REPOSITORY: &str = "sentence-transformers/all-MiniLM-L6-v2";
const WEIGHTS: &str = "model.safetensors";

/// Export sentence-transformers/all-MiniLM-L6-v2 as an ONNX model.
#[derive(Parser)]
struct Options {
    model: PathBuf,
    /// A folder with model.safetensors. Without one, the `hf` command downloads it from the hub.
    #[arg(long)]
    folder: Option<PathBuf>,
    /// Assume finite numbers, for a smaller and faster graph.
    #[arg(long)]
    fast_math: bool,
}

/// The path of the weights in the hub's cache.
fn download() -> Result<PathBuf, Box<dyn Error>> {
    let advice = "install it with `pip install huggingface_hub`, or pass --folder";
    let output = Command::new("hf")
        .args(["download", REPOSITORY, WEIGHTS, "--quiet"])
        .stderr(Stdio::inherit())
        .output()
        .map_err(|cause| format!("cannot run `hf`: {cause}; {advice}"))?;
    if !output.status.success() {
        return Err(format!("`hf` could not download {REPOSITORY}").into());
    }
    Ok(String::from_utf8(output.stdout)?.trim_end().into())
}

fn export(options: Options) -> Result<(), Box<dyn Error>> {
    let weights = options.folder.map_or_else(download, |folder| Ok(folder.join(WEIGHTS)))?;
    let encoder = Encoder::from_checkpoint(&Checkpoint::load(weights)?)?;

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
    export(Options::parse())
        .inspect_err(|error| eprintln!("error: {error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
