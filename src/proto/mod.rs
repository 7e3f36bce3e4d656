//! ONNX's wire format: every message of the standard as a plain struct.
//!
//! A model that is read and written again loses nothing that the standard defines. The types
//! implement [`prost::Message`] and mirror the schema, so they gain fields as ONNX does: make them
//! with `..Default::default()`. A tensor's `raw_data` is a shared buffer, made from a vector with
//! `.into()`, so a copy of a model does not copy its weights.

pub(crate) mod external;
pub(crate) mod file;
pub(crate) mod flat;
pub(crate) mod format;
#[allow(missing_docs, clippy::all)]
#[rustfmt::skip]
mod generated;
pub(crate) mod items;
pub(crate) mod name;
pub(crate) mod traversal;
pub(crate) mod value;
pub(crate) mod walk;
pub(crate) mod whole;

pub use generated::*;
