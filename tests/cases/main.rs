//! The core's promises. `make test` runs them on the newest ONNX Runtime and on the oldest.

mod checkpoint;
mod complex;
mod custom;
mod determinism;
mod errors;
mod extensions;
mod graphs;
mod nullable;
mod paths;
mod rewrites;
mod schema;
mod surface;
mod table;
mod text;
mod time;
