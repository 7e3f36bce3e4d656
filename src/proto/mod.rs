//! ONNX's wire format: every message of the standard as a plain struct.
//!
//! A model that is read and written again loses nothing that the standard defines. The types
//! implement [`prost::Message`] and mirror the schema, so they gain fields as ONNX does: make them
//! with `..Default::default()`.

mod file;
#[allow(missing_docs, clippy::all)]
#[rustfmt::skip]
mod generated;

pub use generated::*;
