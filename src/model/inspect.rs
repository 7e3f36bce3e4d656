//! An overview of a model, and its graph as text.

use std::collections::BTreeMap;
use std::fmt::{self, Write};

use super::show::{self, Name, byte_size, counted, join};
use super::types::Types;
use crate::error::Result;
use crate::proto::ModelProto;
use crate::proto::flat::{Flat, Id, Kind, MAIN, Weight, domain};

/// How many weights the printed summary lists.
const LARGEST: usize = 10;

/// What [`inspect`] found. It prints as a report.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Summary {
    /// The revision of ONNX's format.
    pub ir_version: i64,
    /// The name and version of what wrote the model.
    pub producer: String,
    /// The main graph's name.
    pub name: String,
    /// The model's documentation.
    pub doc: String,
    /// The version of each domain. The standard one is `ai.onnx`.
    pub opsets: BTreeMap<String, i64>,
    /// The inputs, in their order.
    pub inputs: Vec<Signature>,
    /// The outputs, in their order.
    pub outputs: Vec<Signature>,
    /// The number of nodes, with those in bodies and functions.
    pub nodes: usize,
    /// The number of bodies of `If`, `Loop` and the like.
    pub subgraphs: usize,
    /// The number of operators that the model defines itself.
    pub functions: usize,
    /// How many nodes have each operator.
    pub operators: BTreeMap<String, usize>,
    /// Initializers and tensors in attributes, largest first.
    pub weights: Vec<WeightSize>,
    /// The bytes of all weights.
    pub weight_bytes: u64,
    /// The model's own table of text.
    pub metadata: BTreeMap<String, String>,
}

/// An input or output in a [`Summary`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Signature {
    /// Its name.
    pub name: String,
    /// Its type, such as `float32[N, 3]`.
    pub r#type: String,
    /// Whether it is an input that has an initializer, and so need not be given.
    pub has_default: bool,
}

/// A weight in a [`Summary`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct WeightSize {
    /// Its name, or that of the result of the node that holds it.
    pub name: String,
    /// Its type, such as `float32[32, 8]`.
    pub r#type: String,
    /// The size of its items.
    pub bytes: u64,
    /// Whether its items are in another file and not loaded.
    pub external: bool,
}

/// Lists a model's inputs, outputs, opsets, operators, weights and metadata.
///
/// Fails as [`validate`](super::validate) does. External data need not be loaded.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let summary = model::inspect(&proto::ModelProto::load("tests/models/dense.onnx")?)?;
/// assert_eq!(summary.inputs[0].r#type, "float32[N, 32]");
/// assert_eq!((summary.operators["MatMul"], summary.weight_bytes), (1, 4 * (32 * 8 + 8)));
/// # Ok::<(), ox::Error>(())
/// ```
pub fn inspect(model: &ModelProto) -> Result<Summary> {
    let flat = Flat::new(model)?;
    let (mut operators, mut weights) = (BTreeMap::new(), Vec::new());
    for (id, vertex) in flat.vertices.iter().enumerate() {
        let attributes = vertex.node().into_iter().flat_map(|node| &node.attribute);
        for weight in vertex.weight().into_iter().chain(attributes.flat_map(Weight::in_attribute)) {
            let name = flat.results(id).next().map_or("", |outlet| flat.name(outlet));
            weights.push(weight_size(name, weight)?);
        }
        if let Some(node) = vertex.node() {
            *operators.entry(show::operator_name(node)).or_default() += 1;
        }
    }
    weights.sort_by_key(|weight| std::cmp::Reverse(weight.bytes));
    let signatures = |ids: &[Id]| ids.iter().map(|&id| signature(&flat, id)).collect();
    let opsets = model.opset_import.iter().map(|import| match domain(import.domain()) {
        "" => ("ai.onnx".into(), import.version()),
        name => (name.into(), import.version()),
    });
    Ok(Summary {
        ir_version: model.ir_version(),
        producer: format!("{} {}", model.producer_name(), model.producer_version()).trim().into(),
        name: flat.graph.name().into(),
        doc: model.doc_string().into(),
        opsets: opsets.collect(),
        inputs: signatures(&flat.main().inputs),
        outputs: signatures(&flat.main().outputs),
        nodes: operators.values().sum(),
        subgraphs: flat.scopes.len() - flat.functions.len() - 1,
        functions: flat.functions.len(),
        operators,
        weight_bytes: weights.iter().fold(0, |sum, weight| sum.saturating_add(weight.bytes)),
        weights,
        metadata: (model
            .metadata_props
            .iter()
            .map(|entry| (entry.key().into(), entry.value().into())))
        .collect(),
    })
}

fn signature(flat: &Flat, id: Id) -> Signature {
    let vertex = &flat.vertices[id];
    Signature {
        name: flat.name(id.into()).into(),
        r#type: show::value_type(vertex.terminal().and_then(|end| end.info?.r#type.as_ref())),
        has_default: vertex.weight().is_some(),
    }
}

fn weight_size(name: &str, weight: Weight) -> Result<WeightSize> {
    let mut bytes = 0;
    for part in weight.parts() {
        let (format, count) = part.checked_layout()?;
        bytes += format.byte_len(count)
            + part.string_data.iter().map(|text| text.len() as u64).sum::<u64>();
    }
    let external = weight.parts().any(|part| part.is_external());
    Ok(WeightSize { name: name.into(), r#type: show::weight_type(weight), bytes, external })
}

/// Prints a heading and rows of two columns, unless there are no rows.
fn table<'a>(
    f: &mut fmt::Formatter<'_>,
    heading: &str,
    rows: impl Iterator<Item = (&'a str, String)>,
) -> fmt::Result {
    let rows: Vec<_> = rows.map(|(name, text)| (Name(name).to_string(), text)).collect();
    let Some(width) = rows.iter().map(|(name, _)| name.chars().count().min(60)).max() else {
        return Ok(());
    };
    writeln!(f, "{heading}")?;
    rows.iter().try_for_each(|(name, text)| writeln!(f, "  {name:<width$}  {text}"))
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let opsets =
            join(self.opsets.iter().map(|(name, version)| format!("{} {version}", Name(name))));
        let about = [
            ("graph", Name(&self.name).to_string()),
            ("producer", Name(&self.producer).to_string()),
            ("IR version", self.ir_version.to_string()),
            ("opsets", opsets),
            ("documentation", Name(&self.doc).to_string()),
        ];
        table(f, "Model", about.into_iter().filter(|(_, text)| !text.is_empty()))?;
        for (heading, list, has_default) in [
            ("Inputs", &self.inputs, false),
            ("Inputs with defaults", &self.inputs, true),
            ("Outputs", &self.outputs, false),
        ] {
            let listed = list.iter().filter(|end| end.has_default == has_default);
            table(f, heading, listed.map(|end| (&*end.name, end.r#type.clone())))?;
        }
        let mut operators: Vec<_> = self.operators.iter().collect();
        operators.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        let counts =
            [(self.nodes, "node"), (self.subgraphs, "subgraph"), (self.functions, "function")];
        let counts = counts.into_iter().filter(|&(count, _)| count > 0);
        let heading =
            format!("Operators ({})", join(counts.map(|(count, noun)| counted(count, noun))));
        table(
            f,
            &heading,
            operators.into_iter().map(|(name, count)| (&**name, count.to_string())),
        )?;

        let (size, count) = (byte_size(self.weight_bytes), self.weights.len());
        let part = if count > LARGEST { "; the largest" } else { "" };
        let weights = self.weights.iter().take(LARGEST).map(|weight| {
            let place = if weight.external { ", external" } else { "" };
            (&*weight.name, format!("{}, {}{place}", weight.r#type, byte_size(weight.bytes)))
        });
        table(f, &format!("Weights ({size} in {}{part})", counted(count, "tensor")), weights)?;
        table(
            f,
            "Metadata",
            self.metadata.iter().map(|(key, value)| (&**key, Name(value).to_string())),
        )
    }
}

/// Writes the graph and the functions with one line for each weight and node, for people to read.
///
/// Fails as [`validate`](super::validate) does. External data need not be loaded.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let text = model::to_text(&proto::ModelProto::load("tests/models/dense.onnx")?)?;
/// assert!(text.contains("y: float32[N, 8] = Relu(sum)"));
/// # Ok::<(), ox::Error>(())
/// ```
pub fn to_text(model: &ModelProto) -> Result<String> {
    let flat = Flat::new(model)?;
    let (types, mut text) = (Types::new(&flat), String::new());
    let functions =
        flat.functions.iter().map(|&(function, scope)| ("function", function.name(), scope));
    for (word, name, scope) in [("graph", flat.graph.name(), MAIN)].into_iter().chain(functions) {
        let title = format!("{word} {}", Name(name));
        write_scope(&mut text, &types, scope, &title, "").expect("a string takes any text");
    }
    Ok(text)
}

fn write_scope(
    out: &mut String,
    types: &Types,
    scope: usize,
    title: &str,
    indent: &str,
) -> fmt::Result {
    let (flat, inner) = (types.flat, format!("{indent}  "));
    let typed = |outlet| match types.of(outlet) {
        Some(known) => format!("{}: {}", Name(flat.name(outlet)), show::value_type(Some(known))),
        None => Name(flat.name(outlet)).to_string(),
    };
    let scope = &flat.scopes[scope];
    writeln!(out, "{indent}{title}({}) {{", join(scope.inputs.iter().map(|&id| typed(id.into()))))?;
    for &id in &scope.members {
        let vertex = &flat.vertices[id];
        if let Some(weight) = vertex.weight() {
            writeln!(out, "{inner}{} = {}", Name(weight.name()), show::weight(weight))?;
        }
        if let Kind::Node(node) = vertex.kind {
            let inputs = node.input.iter().map(|name| if name.is_empty() { "_" } else { name });
            let arguments =
                join(inputs.map(|name| Name(name).to_string()).chain(show::settings(node)));
            let (results, operator) =
                (join(flat.results(id).map(typed)), show::operator_name(node));
            writeln!(out, "{inner}{results} = {}({arguments})", Name(&operator))?;
        }
        for &body in &vertex.bodies {
            let title = flat.scopes[body].owner.map_or("", |owner| owner.attribute);
            write_scope(out, types, body, &Name(title).to_string(), &format!("{inner}  "))?;
        }
    }
    writeln!(
        out,
        "{inner}return {}",
        join(scope.outputs.iter().map(|&id| Name(flat.name(id.into()))))
    )?;
    writeln!(out, "{indent}}}")
}
