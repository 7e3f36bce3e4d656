//! A model's public weights, from a folder or from the Hugging Face hub.

use std::error::Error;
use std::path::PathBuf;
use std::process::{Command, ExitCode, Stdio};

use onnxarray::Checkpoint;

const FILE: &str = "model.safetensors";

pub(crate) type Outcome<T = ()> = Result<T, Box<dyn Error>>;

#[derive(clap::Args)]
pub(crate) struct Weights {
    /// A folder with model.safetensors. Without one, the `hf` command downloads it from the hub.
    #[arg(long)]
    folder: Option<PathBuf>,
}

impl Weights {
    pub(crate) fn load(&self, repository: &str) -> Outcome<Checkpoint> {
        let path =
            self.folder.as_ref().map_or_else(|| download(repository), |own| Ok(own.join(FILE)));
        Ok(Checkpoint::load(path?)?)
    }
}

/// The path of the weights in the hub's cache.
fn download(repository: &str) -> Outcome<PathBuf> {
    let advice = "install it with `pip install huggingface_hub`, or pass --folder";
    let output = Command::new("hf")
        .args(["download", repository, FILE, "--quiet"])
        .stderr(Stdio::inherit())
        .output()
        .map_err(|cause| format!("cannot run `hf`: {cause}; {advice}"))?;
    if !output.status.success() {
        return Err(format!("`hf` could not download {repository}").into());
    }
    Ok(String::from_utf8(output.stdout)?.trim_end().into())
}

/// Prints a failure, and gives the status to exit with.
pub(crate) fn status(outcome: Outcome) -> ExitCode {
    outcome
        .inspect_err(|error| eprintln!("error: {error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
