//! Makes a finished graph, which is right by ONNX's specification, right on a runtime.
//!
//! All that the library knows of a runtime's kernels and optimizer is in this layer, in a folder
//! for that runtime. It comes from committed tables, and never from the runtime that is loaded.

mod onnxruntime;

pub(crate) use onnxruntime::legalize;
