//! Exports a FastText classifier from a checkpoint, and trains small checkpoints.

mod model;
mod train;

use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, Parser, ValueEnum};
use model::FastText;
use onnxarray::{self as ox, BuildOptions, Checkpoint, DType, Dim, Math};

/// A FastText classifier, written in array code.
#[derive(Parser)]
enum Command {
    /// Train a checkpoint on lines such as "__label__sport the match ended in a draw".
    Train { text: PathBuf, checkpoint: PathBuf },
    /// Export a safetensors checkpoint as an ONNX model.
    Export(Export),
}

#[derive(Args)]
struct Export {
    checkpoint: PathBuf,
    model: PathBuf,
    /// Fix the number of tokens in a row, and check the number of classes.
    #[arg(long)]
    preset: Option<Preset>,
    /// Fix the number of rows.
    #[arg(long)]
    batch: Option<usize>,
    /// Assume finite numbers, for a smaller graph.
    #[arg(long)]
    fast_math: bool,
}

#[derive(Clone, Copy, ValueEnum)]
#[value(rename_all = "snake_case")]
enum Preset {
    Ag,
    Dbpedia,
    YelpP,
}

impl Preset {
    fn length_and_classes(self) -> (Dim, Dim) {
        let (length, classes) = match self {
            Self::Ag => (467, 4),
            Self::Dbpedia => (1120, 14),
            Self::YelpP => (2955, 2),
        };
        (Dim::Known(length), Dim::Known(classes))
    }
}

fn export(options: &Export) -> ox::Result<()> {
    let batch = options.batch.map_or("batch".into(), Dim::Known);
    let (length, classes) =
        options.preset.map_or(("length".into(), "classes".into()), Preset::length_and_classes);
    let classifier = FastText::from_checkpoint(&Checkpoint::load(&options.checkpoint)?, classes)?;

    let tokens = ox::argument([batch.clone(), length], DType::INT32)?;
    let lengths = ox::argument([batch, Dim::Known(1)], DType::INT32)?;
    let model = ox::build_with(
        [("src_tokens", &tokens), ("src_tokens_length", &lengths)],
        [("class", &classifier.predict(&tokens, &lengths)?)],
        &BuildOptions::new().math(if options.fast_math { Math::Fast } else { Math::Exact }),
    )?;
    model.save(&options.model)?;
    println!("nodes: {}", model.graph.map_or(0, |graph| graph.node.len()));
    Ok(())
}

fn main() -> ExitCode {
    let outcome: Result<(), Box<dyn Error>> = match Command::parse() {
        Command::Train { text, checkpoint } => train::train(&text, &checkpoint),
        Command::Export(options) => export(&options).map_err(Into::into),
    };
    outcome
        .inspect_err(|error| eprintln!("error: {error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
