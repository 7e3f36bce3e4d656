//! The bodies of control-flow nodes as models of their own.

use std::path::Path;

use super::cut::{require_types, with_graph};
use super::types::Types;
use crate::error::Result;
use crate::proto::flat::Flat;
use crate::proto::whole::write_folder;
use crate::proto::{GraphProto, ModelProto};

/// A body that [`subgraphs`] found.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Subgraph {
    /// A file name of its own, such as `1_If_else_branch.onnx`, that is safe on any system.
    pub file_name: String,
    /// Where it is in the whole model.
    pub place: String,
    /// The names of the outer values that it reads. They follow its own inputs.
    pub captures: Vec<String>,
    /// The body as a model.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub model: ModelProto,
}

/// Makes a model of each body of an `If`, `Loop`, `Scan` or the like in the main graph, nested
/// ones too. The values that a body captures become inputs.
///
/// Fails as [`validate`](super::validate) does, or if the type of an input is not known;
/// [`infer_types`](super::infer_types) finds more types.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let bodies = model::subgraphs(&proto::ModelProto::load("tests/models/branch.onnx")?)?;
/// assert_eq!(bodies[0].file_name, "1_If_else_branch.onnx");
/// assert_eq!(bodies[0].captures, ["size", "x"]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn subgraphs(model: &ModelProto) -> Result<Vec<Subgraph>> {
    let flat = Flat::for_rewrite(model)?;
    let (types, width) = (Types::new(&flat), (flat.graph_scopes().count() - 1).to_string().len());
    let mut found = Vec::new();
    for (index, graph) in flat.graph_scopes() {
        let scope = &flat.scopes[index];
        let (Some(owner), Some(place)) = (scope.owner, flat.describe_scope(index)) else {
            continue;
        };
        let model = standalone(&types, index, graph).map_err(|error| error.context(&place))?;
        let operator = flat.vertices[owner.vertex].node().map_or("", |node| node.op_type());
        found.push(Subgraph {
            file_name: format!(
                "{index:0width$}_{}_{}.onnx",
                file_safe(operator),
                file_safe(owner.attribute)
            ),
            place,
            captures: scope.captures.iter().map(|&outlet| flat.name(outlet).into()).collect(),
            model,
        });
    }
    Ok(found)
}

/// Writes the [`subgraphs`] into a new or empty folder, whole or not at all, and returns them.
///
/// Fails as that function does, or if the folder holds files or cannot be written.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// # let scratch = tempfile::tempdir().unwrap();
/// # let folder = scratch.path().join("bodies");
/// model::save_subgraphs(&proto::ModelProto::load("tests/models/branch.onnx")?, &folder)?;
/// assert!(folder.join("2_If_then_branch.onnx").exists());
/// # Ok::<(), ox::Error>(())
/// ```
pub fn save_subgraphs(model: &ModelProto, folder: impl AsRef<Path>) -> Result<Vec<Subgraph>> {
    let bodies = subgraphs(model)?;
    write_folder(folder.as_ref(), |draft| {
        bodies.iter().try_for_each(|body| body.model.save(draft.join(&body.file_name)))
    })?;
    Ok(bodies)
}

fn file_safe(name: &str) -> String {
    name.chars().take(40).map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect()
}

/// A scope as a model whose inputs are its own and then its captures.
pub(super) fn standalone(types: &Types, scope: usize, graph: &GraphProto) -> Result<ModelProto> {
    let (flat, mut graph) = (types.flat, graph.clone());
    let scope = &flat.scopes[scope];
    for (input, &id) in graph.input.iter_mut().zip(&scope.inputs) {
        *input = types.completed(input, id.into());
    }
    for (output, &id) in graph.output.iter_mut().zip(&scope.outputs) {
        *output = types.completed(output, flat.given_by(id));
    }
    graph.input.extend(scope.captures.iter().map(|&outlet| types.info(outlet)));
    require_types(&graph.input)?;
    if graph.name().is_empty() {
        graph.name = Some("body".into());
    }
    Ok(with_graph(flat.model, graph))
}
