//! Whether two models are the same graph, and if not, how they differ.

mod cost;
mod header;
mod matching;
mod report;
mod side;

use std::fmt;

use super::show::counted;
use crate::error::Result;
use crate::proto::ModelProto;
use crate::proto::flat::Flat;
use matching::{Matching, Trust};
use side::Side;

/// What [`diff`] found. It prints as a report.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Diff {
    /// Whether the models are the same graph, which is so when there are no differences.
    pub same: bool,
    /// The edits that lead from the first model to the second.
    pub differences: Vec<Difference>,
    /// Differences that leave the graph the same, such as in the producer or the metadata.
    pub notes: Vec<String>,
}

/// One edit between two graphs.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Difference {
    /// What sort of edit it is.
    pub kind: DifferenceKind,
    /// What it affects, by its name in the first model or, if it was added, in the second.
    pub place: String,
    /// What changed.
    pub detail: String,
}

/// The sort of a [`Difference`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(rename_all = "lowercase"))]
#[non_exhaustive]
pub enum DifferenceKind {
    /// Only the second model has a node, weight, input, output or function.
    Added,
    /// Only the first model has it.
    Removed,
    /// A node has another operator.
    Operator,
    /// A node's attribute differs.
    Attribute,
    /// A node or an output reads other values.
    Wiring,
    /// A constant has another type, shape or content.
    Weight,
    /// The model's inputs or outputs differ in name, type or order.
    Interface,
    /// A domain has another version.
    Opset,
}

/// Compares two models as graphs, whatever their order of nodes, inner names and encoding of
/// tensors. Bodies and functions are compared node by node, and constants bit by bit.
///
/// An inserted node is one difference, together with its weights. It takes near-linear time, so
/// the list for two very different graphs is correct but may not be the shortest.
///
/// Fails as [`validate`](super::validate) does, or if external data is not loaded.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let before = proto::ModelProto::load("tests/models/dense.onnx")?;
/// let mut after = model::canonicalize(&before)?;
/// assert!(model::diff(&before, &after)?.same);
///
/// after.graph.as_mut().unwrap().node[2].op_type = Some("Tanh".into());
/// let differences = model::diff(&before, &after)?.differences;
/// assert_eq!(differences.len(), 1);
/// assert_eq!(differences[0].detail, "Relu -> Tanh");
/// # Ok::<(), ox::Error>(())
/// ```
pub fn diff(first: &ModelProto, second: &ModelProto) -> Result<Diff> {
    let a = Flat::new(first).map_err(|error| error.context("the first model"))?;
    let b = Flat::new(second).map_err(|error| error.context("the second model"))?;
    let mut differences = header::differences(&a, &b)?;
    differences.extend(best_account(&a, &b)?.1);
    Ok(Diff { same: differences.is_empty(), differences, notes: header::notes(first, second) })
}

/// For each vertex of the first graph, the one that corresponds to it in the second.
pub(super) fn partners(a: &Flat, b: &Flat) -> Result<Vec<Option<usize>>> {
    Ok(best_account(a, b)?.0.forward)
}

/// Tries the ways to match, from the cheapest on, until one leaves at most one difference.
fn best_account(a: &Flat, b: &Flat) -> Result<(Matching, Vec<Difference>)> {
    let (a, b) = (Side::new(a)?, Side::new(b)?);
    let searches = [Trust::Readers, Trust::Upstream, Trust::Labels].into_iter();
    let searches = searches.map(|trust| Matching::search(&a, &b, trust));
    let mut best: Option<(Matching, Vec<Difference>)> = None;
    for matching in Matching::by_rank(&a, &b).into_iter().chain(searches) {
        let differences = report::differences(&a, &b, &matching)?;
        if differences.len() <= 1 {
            return Ok((matching, differences));
        }
        if best.as_ref().is_none_or(|(_, fewest)| differences.len() < fewest.len()) {
            best = Some((matching, differences));
        }
    }
    Ok(best.expect("a search always gives a matching"))
}

impl fmt::Display for Diff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Difference { kind, place, detail } in &self.differences {
            writeln!(f, "{:<10} {place}: {detail}", format!("{kind:?}").to_lowercase())?;
        }
        self.notes.iter().try_for_each(|note| writeln!(f, "{:<10} {note}", "note"))?;
        match self.differences.len() {
            0 => writeln!(f, "The models are the same graph."),
            count => writeln!(f, "The models differ: {}.", counted(count, "difference")),
        }
    }
}
