//! The `onnxarray` command. It is a library so that the Python package can provide it too.

mod console;
mod models;
mod options;
mod runs;
mod runtime;
mod tensors;

use std::ffi::OsString;
use std::path::Path;

use clap::{Parser, Subcommand};
use onnxarray::{Error, ErrorKind, Result};

use console::Console;

/// Compare, test and look inside any ONNX model.
#[derive(Parser)]
#[command(name = "onnxarray", bin_name = "onnxarray", version, no_binary_name = true)]
#[command(
    after_help = "Exit status: 0 for success or \"same\", 1 for \"differs\" or a failed test, \
    2 for bad use or bad input."
)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Print the report as JSON
    #[arg(long, global = true, display_order = 100)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Show a model's inputs, outputs, opsets, operators, weights and metadata
    Inspect(models::Inspect),
    /// Say whether two models are the same graph, or show what differs
    Diff(models::Diff),
    /// Rewrite order and inner names, so that the same graph gives the same bytes
    Canonicalize(models::Canonicalize),
    /// Run a model on given or random inputs
    Run(runs::Run),
    /// Make and run test directories in the layout of onnx_test_runner
    #[command(subcommand)]
    TestDir(runs::TestDir),
    /// Show, convert and make tensor files
    #[command(subcommand)]
    Tensor(tensors::Tensor),
    /// Write each If, Loop and Scan body as a model of its own
    Subgraphs(models::Subgraphs),
    /// Add intermediate values to a model's outputs
    Expose(models::Expose),
    /// Cut out the part of a model between named values
    Extract(models::Extract),
    /// Run a model two ways, or two models, and find the first node that diverges
    Compare(runs::Compare),
    /// Draw a model as SVG or DOT
    Draw(models::Draw),
    /// Show which ONNX Runtime is found, or install one
    Runtime(runtime::Runtime),
}

/// How a command ended that could do its work.
#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Success = 0,
    Differs = 1,
}

impl Verdict {
    fn of(is_same: bool) -> Self {
        if is_same { Self::Success } else { Self::Differs }
    }
}

const BAD_USE: u8 = 2;

/// Runs the command on its arguments, without the program's name, and returns its exit status.
///
/// `python` is the interpreter for `runtime install`, by default the one on the path.
///
/// ```
/// assert_eq!(onnxarray_cli::main(["inspect".into(), "absent.onnx".into()], None), 2);
/// ```
pub fn main(arguments: impl IntoIterator<Item = OsString>, python: Option<&Path>) -> u8 {
    let Arguments { command, json } = match Arguments::try_parse_from(arguments) {
        Ok(arguments) => arguments,
        Err(usage) => {
            // There is nowhere to report a failure to print.
            let _ = usage.print();
            return if usage.use_stderr() { BAD_USE } else { 0 };
        }
    };
    let console = Console::new(json);
    match command.run(&console, python) {
        Ok(verdict) => verdict as u8,
        Err(error) => {
            console.complain("error", error);
            BAD_USE
        }
    }
}

impl Command {
    fn run(self, console: &Console, python: Option<&Path>) -> Result<Verdict> {
        match self {
            Self::Diff(command) => return command.run(console),
            Self::Compare(command) => return command.run(console),
            Self::TestDir(command) => return command.run(console),
            Self::Inspect(command) => command.run(console)?,
            Self::Canonicalize(command) => command.run(console)?,
            Self::Run(command) => command.run(console)?,
            Self::Tensor(command) => command.run(console)?,
            Self::Subgraphs(command) => command.run(console)?,
            Self::Expose(command) => command.run(console)?,
            Self::Extract(command) => command.run(console)?,
            Self::Draw(command) => command.run(console)?,
            Self::Runtime(command) => command.run(console, python)?,
        }
        Ok(Verdict::Success)
    }
}

fn misuse(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Value, message)
}

/// Puts a file's name before the errors that are about it and do not name it.
fn about(path: &Path) -> impl Fn(Error) -> Error {
    move |error| match error.kind() {
        ErrorKind::Model | ErrorKind::Runtime if !error.to_string().starts_with("cannot load") => {
            Error::new(error.kind(), format!("{path:?}: {error}"))
        }
        _ => error,
    }
}
