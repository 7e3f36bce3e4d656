//! The commands that read and rewrite models without running them.

use std::path::{Path, PathBuf};

use clap::Args;
use onnxarray::proto::ModelProto;
use onnxarray::{ErrorKind, Result, model};
use serde::Serialize;

use crate::console::Console;
use crate::{Verdict, about};

/// Loads a model with its weights, and checks it.
pub(crate) fn load(console: &Console, path: &Path) -> Result<ModelProto> {
    console.stage("loading");
    let loaded = ModelProto::load(path)?;
    model::validate(&loaded).map_err(about(path))?;
    Ok(loaded)
}

#[derive(Args)]
struct Typing {
    /// Use only the types that the model declares or that are evident, without ONNX Runtime
    #[arg(long)]
    no_infer: bool,
}

impl Typing {
    /// Adds the types that the runtime infers. The tools can do without them.
    fn apply(&self, console: &Console, model: ModelProto) -> ModelProto {
        if self.no_infer {
            return model;
        }
        console.stage("inferring types");
        model::infer_types(&model).unwrap_or_else(|error| {
            let cause = match error.kind() {
                ErrorKind::RuntimeUnavailable => {
                    "there is no ONNX Runtime; see `onnxarray runtime`".into()
                }
                _ => error.to_string(),
            };
            console.complain("warning", format_args!("types and shapes are not inferred: {cause}"));
            model
        })
    }
}

#[derive(Args)]
struct Destination {
    /// The model to write
    #[arg(short, long, value_name = "OUT")]
    out: PathBuf,
    /// Put the weights in OUT.data, which happens anyway from 2 GiB on
    #[arg(long)]
    external_data: bool,
}

impl Destination {
    fn save(&self, console: &Console, model: &ModelProto) -> Result<()> {
        console.stage("saving");
        if self.external_data {
            model.save_with_external_data(&self.out)?
        } else {
            model.save(&self.out)?
        }
        console.wrote(&self.out)
    }
}

#[derive(Args)]
pub(crate) struct Inspect {
    /// An .onnx file
    model: PathBuf,
    /// Also show the graph as text
    #[arg(long)]
    graph: bool,
}

impl Inspect {
    pub(crate) fn run(self, console: &Console) -> Result<()> {
        #[derive(Serialize)]
        struct Report {
            #[serde(flatten)]
            summary: model::Summary,
            #[serde(skip_serializing_if = "Option::is_none")]
            graph: Option<String>,
        }

        console.stage("loading");
        let loaded = ModelProto::load_without_external_data(&self.model)?;
        let summary = model::inspect(&loaded).map_err(about(&self.model))?;
        let report =
            Report { summary, graph: self.graph.then(|| model::to_text(&loaded)).transpose()? };
        let graph = report.graph.as_ref().map_or(String::new(), |graph| format!("\n{graph}"));
        console.report(&report, format_args!("{}{graph}", report.summary))
    }
}

#[derive(Args)]
pub(crate) struct Diff {
    /// The first model
    a: PathBuf,
    /// The second model
    b: PathBuf,
}

impl Diff {
    pub(crate) fn run(self, console: &Console) -> Result<Verdict> {
        let (first, second) = (load(console, &self.a)?, load(console, &self.b)?);
        console.stage("comparing");
        let diff = model::diff(&first, &second)?;
        console.report(&diff, &diff).map(|()| Verdict::of(diff.same))
    }
}

#[derive(Args)]
pub(crate) struct Canonicalize {
    /// An .onnx file
    model: PathBuf,
    #[command(flatten)]
    destination: Destination,
}

impl Canonicalize {
    pub(crate) fn run(self, console: &Console) -> Result<()> {
        let loaded = load(console, &self.model)?;
        console.stage("rewriting");
        self.destination.save(console, &model::canonicalize(&loaded).map_err(about(&self.model))?)
    }
}

#[derive(Args)]
pub(crate) struct Subgraphs {
    /// An .onnx file
    model: PathBuf,
    /// A new or empty folder for the bodies
    #[arg(short, long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    typing: Typing,
}

impl Subgraphs {
    pub(crate) fn run(self, console: &Console) -> Result<()> {
        let typed = self.typing.apply(console, load(console, &self.model)?);
        console.stage("saving");
        let bodies = model::save_subgraphs(&typed, &self.out).map_err(about(&self.model))?;
        let lines = bodies.iter().map(|body| {
            format!("{}: {}, capturing {:?}\n", body.file_name, body.place, body.captures)
        });
        let text = if bodies.is_empty() {
            "The model has no subgraphs.\n".into()
        } else {
            lines.collect::<String>()
        };
        console.report(&bodies, text)
    }
}

fn borrow(names: &[String]) -> Vec<&str> {
    names.iter().map(String::as_str).collect()
}

#[derive(Args)]
pub(crate) struct Expose {
    /// An .onnx file
    model: PathBuf,
    /// The values to add [default: all that the main graph computes]
    #[arg(value_name = "VALUE")]
    values: Vec<String>,
    #[command(flatten)]
    destination: Destination,
    #[command(flatten)]
    typing: Typing,
}

impl Expose {
    pub(crate) fn run(self, console: &Console) -> Result<()> {
        let typed = self.typing.apply(console, load(console, &self.model)?);
        let exposed = model::expose(&typed, &borrow(&self.values)).map_err(about(&self.model))?;
        self.destination.save(console, &exposed)
    }
}

#[derive(Args)]
pub(crate) struct Extract {
    /// An .onnx file
    model: PathBuf,
    /// The values that become inputs; the model's own stay where they are needed
    #[arg(long, visible_alias = "inputs", value_name = "VALUE", num_args = 1.., required_unless_present = "to")]
    from: Vec<String>,
    /// The values that become outputs [default: the model's own]
    #[arg(long, visible_alias = "outputs", value_name = "VALUE", num_args = 1..)]
    to: Vec<String>,
    #[command(flatten)]
    destination: Destination,
    #[command(flatten)]
    typing: Typing,
}

impl Extract {
    pub(crate) fn run(self, console: &Console) -> Result<()> {
        let typed = self.typing.apply(console, load(console, &self.model)?);
        let part = model::extract(&typed, &borrow(&self.from), &borrow(&self.to));
        self.destination.save(console, &part.map_err(about(&self.model))?)
    }
}

#[derive(Args)]
pub(crate) struct Draw {
    /// An .onnx file
    model: PathBuf,
    /// The picture to write: .svg, or .dot for Graphviz
    #[arg(short, long, value_name = "OUT")]
    out: PathBuf,
    #[command(flatten)]
    typing: Typing,
}

impl Draw {
    pub(crate) fn run(self, console: &Console) -> Result<()> {
        console.stage("loading");
        let loaded = ModelProto::load_without_external_data(&self.model)?;
        model::validate(&loaded).map_err(about(&self.model))?;
        let typed = self.typing.apply(console, loaded);
        console.stage("drawing");
        model::draw(&typed, &self.out)?;
        console.wrote(&self.out)
    }
}
