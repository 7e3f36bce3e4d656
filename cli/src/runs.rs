//! The commands that run models.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use onnxarray::Result;
use onnxarray::model::{self, Given, Runner, test_dir};
use serde_json::json;

use crate::console::Console;
use crate::models::load;
use crate::options::{InputOptions, RuntimeOptions, ToleranceOptions, given, provider};
use crate::{Verdict, about, misuse};

#[derive(Args)]
pub(crate) struct Run {
    /// An .onnx file
    model: PathBuf,
    /// Save the inputs and outputs in a new or empty folder, instead of printing the outputs
    #[arg(short, long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Save .npy files instead of .pb files
    #[arg(long, requires = "out")]
    npy: bool,
    /// Print every item of long outputs
    #[arg(long, conflicts_with = "out")]
    all: bool,
    /// Time this many more runs
    #[arg(long, value_name = "COUNT", default_value_t = 0)]
    repeat: usize,
    #[command(flatten)]
    inputs: InputOptions,
    #[command(flatten)]
    runtime: RuntimeOptions,
}

impl Run {
    pub(crate) fn run(self, console: &Console) -> Result<()> {
        console.stage("loading");
        let runner = Runner::open(&self.model, &self.runtime.session())?;
        if self.repeat > 0 {
            console.steps("running", self.repeat)
        } else {
            console.stage("running")
        }
        let run = runner.time(&self.inputs.into(), self.repeat, |_| console.advance());
        let run = run.map_err(about(&self.model))?;
        match &self.out {
            None if self.all => console.report(&run, format_args!("{run:#}")),
            None => console.report(&run, &run),
            Some(folder) => {
                if self.npy {
                    run.save_npy(folder)?
                } else {
                    run.save(folder)?
                }
                let text = run.timing.as_ref().map(ToString::to_string).unwrap_or_default();
                console.report(
                    &json!({ "written": folder.to_string_lossy(), "timing": run.timing }),
                    text,
                )
            }
        }
    }
}

#[derive(Subcommand)]
pub(crate) enum TestDir {
    /// Write a model with inputs and expected outputs
    Create {
        /// An .onnx file
        model: PathBuf,
        /// A new or empty folder
        dir: PathBuf,
        /// A .npy or .pb file with an expected output, or a .npz archive of them [default: computed]
        #[arg(short, long, visible_alias = "output", value_name = "[NAME=]PATH", value_parser = given)]
        expected: Vec<Given>,
        #[command(flatten)]
        inputs: InputOptions,
        #[command(flatten)]
        runtime: RuntimeOptions,
    },
    /// Run every data set and compare the outputs with the expected ones
    Run {
        /// A test directory, a model in one, or a folder of test directories
        path: PathBuf,
        #[command(flatten)]
        tolerance: ToleranceOptions,
        #[command(flatten)]
        runtime: RuntimeOptions,
    },
}

impl TestDir {
    pub(crate) fn run(self, console: &Console) -> Result<Verdict> {
        match self {
            Self::Create { model, dir, expected, inputs, runtime } => {
                let loaded = load(console, &model)?;
                console.stage("running");
                test_dir::create(&loaded, &dir, &inputs.into(), &expected, &runtime.session())
                    .map_err(about(&model))?;
                console.wrote(&dir).map(|()| Verdict::Success)
            }
            Self::Run { path, tolerance, runtime } => {
                let (models, tolerance, mut reports) =
                    (test_dir::find(path)?, tolerance.get()?, Vec::new());
                console.steps("testing", models.len());
                for model in &models {
                    let report = test_dir::run(model, tolerance, &runtime.session())?;
                    if !console.wants_json() {
                        console.print(&report)?;
                    }
                    console.advance();
                    reports.push(report);
                }
                let (passed, all) =
                    (reports.iter().filter(|report| report.passed).count(), models.len());
                let total = if all > 1 {
                    format!("{passed} of {all} models passed.\n")
                } else {
                    String::new()
                };
                console.report(&json!({ "passed": passed == all, "models": reports }), total)?;
                Ok(Verdict::of(passed == all))
            }
        }
    }
}

#[derive(Args)]
pub(crate) struct Compare {
    /// An .onnx file. Alone, it runs with the optimizer off and on
    model: PathBuf,
    /// A second model to run on the same inputs
    other: Option<PathBuf>,
    /// Run on two execution providers, such as CPU,CUDA
    #[arg(long, value_name = "FIRST,SECOND", value_delimiter = ',', conflicts_with = "provider")]
    providers: Vec<String>,
    /// Compare with the .pb or .npy files that another device saved, as `run --out` does
    #[arg(long, value_name = "DIR", conflicts_with_all = ["other", "providers"])]
    saved: Option<PathBuf>,
    #[command(flatten)]
    inputs: InputOptions,
    #[command(flatten)]
    tolerance: ToleranceOptions,
    #[command(flatten)]
    runtime: RuntimeOptions,
}

impl Compare {
    pub(crate) fn run(self, console: &Console) -> Result<Verdict> {
        let (session, tolerance) = (self.runtime.session(), self.tolerance.get()?);
        let is_alone = self.other.is_none() && self.saved.is_none();
        let options = match &self.providers[..] {
            [first, second] => {
                [first, second].map(|name| session.clone().providers([provider(name)]))
            }
            [] if is_alone && self.runtime.no_optimize => {
                return Err(misuse(
                    "--no-optimize leaves nothing to compare; name a second model, --providers or --saved",
                ));
            }
            [] => {
                [if is_alone { session.clone().optimize(false) } else { session.clone() }, session]
            }
            _ => return Err(misuse("--providers takes two names, such as CPU,CUDA")),
        };
        let first = load(console, &self.model)?;
        let second = self.other.as_ref().map(|path| load(console, path)).transpose()?;
        console.stage("running");
        let (inputs, sides) = (
            self.inputs.into(),
            [(&first, &options[0]), (second.as_ref().unwrap_or(&first), &options[1])],
        );
        let comparison = match &self.saved {
            Some(folder) => model::compare_saved(&first, &options[0], folder, &inputs, tolerance),
            None => model::compare(sides, &inputs, tolerance),
        };
        let comparison =
            if second.is_some() { comparison? } else { comparison.map_err(about(&self.model))? };
        console.report(&comparison, &comparison).map(|()| Verdict::of(comparison.same))
    }
}
