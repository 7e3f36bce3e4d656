//! safetensors files. `onnxarray/_checkpoint.py` wraps all of it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::prelude::*;

/// A checkpoint, as the library holds it.
#[pyclass(frozen)]
struct Tensors(ox::Checkpoint);

#[pymethods]
impl Tensors {
    #[new]
    fn new(arrays: BTreeMap<String, Array>) -> Self {
        Self(arrays.into_iter().map(|(name, array)| (name, array.0)).collect())
    }

    #[staticmethod]
    fn load(path: PathBuf) -> PyResult<Self> {
        detached(|| ox::Checkpoint::load(path)).map(Self)
    }

    fn save(&self, path: PathBuf) -> PyResult<()> {
        detached(|| self.0.save(path))
    }

    fn array(&self, name: &str) -> PyResult<Array> {
        self.0.array(name).map(Array).or_raise()
    }

    fn names(&self) -> Vec<&str> {
        self.0.names().collect()
    }

    fn metadata(&self) -> &BTreeMap<String, String> {
        self.0.metadata()
    }
}

pub(crate) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Tensors>()
}
