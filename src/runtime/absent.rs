//! The backend of a build without the `runtime` feature, in which every call fails.

use std::path::Path;

use super::{RuntimeInfo, SessionOptions};
use crate::error::{Result, error};
use crate::proto::ModelProto;
use crate::tensor::Tensor;

pub(crate) enum LoadedModel {}

impl LoadedModel {
    pub(crate) fn load(_bytes: &[u8], _options: &SessionOptions) -> Result<Self> {
        unavailable()
    }

    pub(crate) fn run(&self, _inputs: &[(&str, &Tensor)]) -> Result<Vec<Tensor>> {
        match *self {}
    }
}

pub(crate) fn run_cached(
    _key: u128,
    _model: impl FnOnce() -> Result<ModelProto>,
    _inputs: &[Tensor],
) -> Result<Vec<Tensor>> {
    unavailable()
}

pub(super) fn load(_path: &Path) -> Result<()> {
    unavailable()
}

pub(super) fn info() -> Result<RuntimeInfo> {
    unavailable()
}

fn unavailable<T>() -> Result<T> {
    Err(error!(
        RuntimeUnavailable,
        "this needs ONNX Runtime, but onnxarray was built without its `runtime` feature: turn the \
         feature on, or call `lazy` on the operands to record the operation in the graph"
    ))
}
