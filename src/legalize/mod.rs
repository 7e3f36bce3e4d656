//! Makes a finished graph, which is right by ONNX's specification, right on a runtime.
//!
//! All that the library knows of a runtime's kernels and optimizer is in this layer, in a folder
//! for that runtime. It comes from committed tables, and never from the runtime that is loaded.

mod generic;
mod nan;
mod onnxruntime;
mod tract;
mod widening;
mod wires;

use rustc_hash::FxHashMap;

use crate::error::Result;
use crate::program::{Program, Runtime};
use crate::shape::Size;

pub(crate) fn legalize(program: Program) -> Result<Program> {
    match program.target.runtime {
        Runtime::OnnxRuntime => onnxruntime::legalize(program),
        Runtime::Generic => Ok(generic::legalize(program)),
        Runtime::Tract => tract::legalize(program),
    }
}

/// A name for each symbolic size of the inputs, if the runtime has to infer all other sizes itself.
pub(crate) fn input_size_names(program: &Program) -> Option<FxHashMap<Size, String>> {
    (program.target.runtime == Runtime::Tract).then(|| tract::input_size_names(program))
}
