//! Tools for any ONNX model, from any exporter: look inside, compare, cut, run and test.
//!
//! The `onnxarray` command is a thin layer over these functions. Reports print as text, and with
//! the `serde` feature they can be serialized. The `draw` feature adds pictures of models, `image`
//! tensors from pictures, and `npz` NumPy's archives.
//!
//! ```
//! # use onnxarray::{self as ox, *};
//! let dense = proto::ModelProto::load("tests/models/dense.onnx")?;
//! println!("{}", model::inspect(&dense)?);
//! assert!(model::diff(&dense, &model::canonicalize(&dense)?)?.same);
//! # Ok::<(), ox::Error>(())
//! ```

mod bodies;
mod canonical;
mod compare;
mod cut;
mod deviation;
mod diff;
#[cfg(feature = "draw")]
mod draw;
mod given;
mod infer;
mod inputs;
mod inspect;
mod label;
mod normal;
mod rank;
mod run;
mod show;
pub mod test_dir;
mod types;
mod values;

pub use crate::proto::value::Value;
pub use bodies::{Subgraph, save_subgraphs, subgraphs};
pub use canonical::canonicalize;
pub use compare::{ComparedValue, Comparison, compare, compare_saved};
pub use cut::{expose, extract};
pub use deviation::{Deviation, Tolerance, WorstItem};
pub use diff::{Diff, Difference, DifferenceKind, diff};
#[cfg(feature = "draw")]
pub use draw::{draw, to_dot, to_svg};
pub use given::Given;
pub use infer::infer_types;
pub use inputs::Inputs;
pub use inspect::{Signature, Summary, WeightSize, inspect, to_text};
pub use run::{Run, Runner, Timing};
#[cfg(feature = "image")]
pub use values::{ImageOptions, image_tensor};
pub use values::{NamedValue, random_tensor};

/// Checks a model's structure, as every tool here does first. Nodes may be in any order.
///
/// Fails for a cycle, a name that is read but not defined or is defined twice, a tensor whose size
/// disagrees with its data, or bodies that nest over 32 deep. It does not check that operators
/// exist or that types fit them.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let mut broken = proto::ModelProto::load("tests/models/dense.onnx")?;
/// broken.graph.as_mut().unwrap().node.remove(0);
/// let error = model::validate(&broken).unwrap_err();
/// assert_eq!(error.to_string(), r#"Add giving "sum" reads "product", which nothing defines"#);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn validate(model: &crate::proto::ModelProto) -> crate::Result<()> {
    crate::proto::flat::Flat::new(model).map(drop)
}
