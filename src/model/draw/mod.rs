//! Pictures of a model.

mod dot;
mod layout;
mod sheet;
mod svg;

use std::path::Path;

use super::values::has_extension;
use crate::error::{Result, ensure, error};
use crate::proto::ModelProto;
use crate::proto::flat::Flat;
use crate::proto::whole::write_whole;
use sheet::Sheet;

/// The most boxes in a picture. The layout takes more than quadratic time.
const MAX_CARDS: usize = 3000;

/// Draws a model as an SVG image: a box for each node, with its attributes, its constants and the
/// types of its results. Bodies are drawn inside their nodes, and functions beside the main graph.
///
/// It shows the types that are declared or evident; [`infer_types`](super::infer_types) finds more.
///
/// Fails as [`validate`](super::validate) does, or if there would be over 3000 boxes.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let svg = model::to_svg(&proto::ModelProto::load("tests/models/branch.onnx")?)?;
/// assert!(svg.starts_with("<svg") && svg.contains(">Sqrt<"));
/// # Ok::<(), ox::Error>(())
/// ```
pub fn to_svg(model: &ModelProto) -> Result<String> {
    let sheets = Sheet::all(&Flat::new(model)?);
    let count: usize = sheets.iter().map(Sheet::size).sum();
    ensure!(
        count <= MAX_CARDS,
        Value,
        "{count} boxes exceed the limit of {MAX_CARDS}; extract a part, or write DOT"
    );
    Ok(svg::render(&layout::arrange(&sheets)?))
}

/// Describes the picture of [`to_svg`] in Graphviz's DOT language, for a model of any size.
///
/// Fails as [`validate`](super::validate) does.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let dot = model::to_dot(&proto::ModelProto::load("tests/models/dense.onnx")?)?;
/// assert!(dot.starts_with("digraph") && dot.contains("MatMul"));
/// # Ok::<(), ox::Error>(())
/// ```
pub fn to_dot(model: &ModelProto) -> Result<String> {
    Ok(dot::render(&Sheet::all(&Flat::new(model)?)))
}

/// Writes a picture whole or not at all, in the format of the file's ending: `.svg`, or `.dot` or
/// `.gv`.
///
/// Fails as [`to_svg`] does, for another ending, or if the file cannot be written.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// # let folder = tempfile::tempdir().unwrap();
/// # let path = folder.path().join("dense.svg");
/// model::draw(&proto::ModelProto::load("tests/models/dense.onnx")?, &path)?;
/// # Ok::<(), ox::Error>(())
/// ```
pub fn draw(model: &ModelProto, path: impl AsRef<Path>) -> Result<()> {
    let path = path.as_ref();
    let text = match ["svg", "dot", "gv"].into_iter().find(|ending| has_extension(path, ending)) {
        Some("svg") => to_svg(model)?,
        Some(_) => to_dot(model)?,
        None => {
            return Err(error!(
                Value,
                "cannot draw {path:?}: its name has to end in .svg, .dot or .gv"
            ));
        }
    };
    write_whole(path, text.as_bytes())
        .map_err(|error| error.context(format_args!("cannot save {path:?}")))
}
