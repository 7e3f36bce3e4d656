//! The backend of a build without the `runtime` feature, in which every call fails.

use std::convert::Infallible;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{Feed, Limits, List, RuntimeInfo, SessionOptions};
use crate::error::{Result, error};
use crate::proto::value::Value;
use crate::proto::{ModelProto, TypeProto, ValueInfoProto};
use crate::tensor::Tensor;

/// It cannot exist. The private field hides that, so its users' code does not count as unreachable.
pub(crate) struct LoadedModel(Infallible);

impl LoadedModel {
    pub(crate) fn run(&self, _: &[(&str, &Feed)], _: &[usize], _: &Limits) -> Result<List<Tensor>> {
        match self.0 {}
    }

    pub(crate) fn end_profiling(&self) -> Result<PathBuf> {
        match self.0 {}
    }

    pub(crate) fn run_in_order(&self, _inputs: &[Tensor]) -> Result<Vec<Tensor>> {
        match self.0 {}
    }

    pub(crate) fn from_proto(_: &ModelProto, _: Option<&Path>, _: &SessionOptions) -> Result<Self> {
        unavailable()
    }

    pub(crate) fn run_values(
        &self,
        _inputs: &[(&ValueInfoProto, &Value)],
        _repeats: usize,
        _timed: &mut dyn FnMut(Duration),
    ) -> Result<Vec<Value>> {
        match self.0 {}
    }

    pub(crate) fn output_types(&self) -> Result<Vec<TypeProto>> {
        match self.0 {}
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

pub(super) fn listen(_ask: fn() -> Result<()>) {}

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
