//! Arrays that evaluate eagerly or record into a deterministic ONNX graph.

mod element;
mod error;
mod export;
mod graph;
mod lower;
pub mod proto;
mod runtime;
mod shape;
mod tensor;

pub use error::{Error, ErrorKind, Result};
pub use runtime::{RuntimeInfo, SessionOptions, load_runtime, runtime_info};
pub use shape::{Dim, Shape};
