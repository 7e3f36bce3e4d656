//! Arguments and builds. Models cross as bytes; `onnxarray/_build.py` wraps all of it.

use std::collections::HashMap;
use std::path::PathBuf;

use onnxarray::proto::ValueInfoProto;
use onnxarray::proto::type_proto::Value as Type;
use onnxarray::proto::{ModelProto, TensorProto};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::types::PyString;

use crate::parameters::choice;
use crate::prelude::*;

/// A size of an argument: a number, a name, or `None`.
pub(crate) struct Dim(pub(crate) ox::Dim);

impl FromPyObject<'_, '_> for Dim {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        if let Ok(name) = object.cast::<PyString>() {
            return Ok(Self(name.to_str()?.into()));
        }
        match object.extract::<Option<usize>>() {
            Ok(size) => Ok(Self(size.into())),
            Err(error) if error.is_instance_of::<PyTypeError>(object.py()) => Err(error),
            Err(_) => Err(PyValueError::new_err(format!(
                "{} is not a size; an unknown size is a name or None",
                &*object
            ))),
        }
    }
}

pub(crate) type Named = Vec<(String, Array)>;

pub(crate) fn borrowed(arrays: &Named) -> impl Iterator<Item = (&String, &ox::Array)> {
    arrays.iter().map(|(name, array)| (name, &array.0))
}

#[pyfunction]
fn argument(shape: Vec<Dim>, dtype: DType, origin: &str) -> PyResult<Array> {
    let shape: ox::Shape = shape.into_iter().map(|size| size.0).collect();
    ox::argument_with_origin(shape, dtype.0, origin).map(Array).or_raise()
}

#[pyfunction]
#[expect(clippy::too_many_arguments, reason = "they are Python's keywords")]
fn build(
    inputs: Named,
    outputs: Named,
    drop_unused: bool,
    prefixes: (String, String),
    opset: Option<u32>,
    math: &str,
    runtime: &str,
    metadata: Vec<(String, String)>,
    path: Option<PathBuf>,
) -> PyResult<(Vec<u8>, TakenWeights)> {
    let math = choice("math", math, &[("exact", ox::Math::Exact), ("fast", ox::Math::Fast)])?;
    let runtimes = [
        ("onnxruntime", ox::Runtime::OnnxRuntime),
        ("generic", ox::Runtime::Generic),
        ("tract", ox::Runtime::Tract),
    ];
    let runtime = choice("runtime", runtime, &runtimes)?;
    let mut options = ox::BuildOptions::new().drop_unused(drop_unused).math(math).runtime(runtime);
    options = options.input_prefix(prefixes.0).output_prefix(prefixes.1);
    if let Some(opset) = opset {
        options = options.opset(opset);
    }
    for (key, value) in metadata {
        options = options.metadata(key, value);
    }
    detached(|| {
        let mut model = ox::build_with(borrowed(&inputs), borrowed(&outputs), &options)?;
        let weights = if path.is_none() { take_weights(&mut model) } else { Vec::new() };
        Ok((deliver(&model, path)?, weights))
    })
}

/// The data of a large initializer. These cross one at a time, since an encoded model would hold
/// all of them once more while Python parses it.
#[pyclass(frozen)]
struct Weights(TensorProto);

#[pymethods]
impl Weights {
    fn __bytes__(&self) -> &[u8] {
        self.0.raw_data()
    }
}

/// Each with the position of its initializer.
type TakenWeights = Vec<(usize, Weights)>;

/// Takes the data out of the large initializers. A model near the limit of 2 GiB is left whole, so
/// that encoding it tells whether it fits.
fn take_weights(model: &mut ModelProto) -> TakenWeights {
    let tensors = model.graph.as_mut().map_or(&mut [][..], |graph| &mut graph.initializer);
    if tensors.iter().map(|tensor| tensor.raw_data().len()).sum::<usize>() > 3 << 29 {
        return Vec::new();
    }
    let large =
        tensors.iter_mut().enumerate().filter(|(_, tensor)| tensor.raw_data().len() >= 1 << 14);
    let take = |tensor: &mut TensorProto| {
        Weights(TensorProto { raw_data: tensor.raw_data.take(), ..Default::default() })
    };
    large.map(|(position, tensor)| (position, take(tensor))).collect()
}

/// A model's bytes, after saving it if there is a path. One that is too large for a message is
/// given as it was saved, without its external data.
pub(crate) fn deliver(model: &ModelProto, path: Option<PathBuf>) -> ox::Result<Vec<u8>> {
    let advise = |error: ox::Error| {
        ox::Error::new(error.kind(), format!("{error}; pass `path` to save it with external data"))
    };
    let Some(path) = path else { return model.to_bytes().map_err(advise) };
    model.save(&path)?;
    model.to_bytes().or_else(|_| ModelProto::load_without_external_data(path)?.to_bytes())
}

/// A model as a parameter: its bytes, its path, or an `onnx.ModelProto`.
pub(crate) struct Model(pub(crate) ModelProto);

impl FromPyObject<'_, '_> for Model {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        if let Ok(bytes) = object.extract::<&[u8]>() {
            detached(|| ModelProto::from_bytes(bytes)).map(Self)
        } else if let Ok(path) = object.extract::<PathBuf>() {
            detached(|| ModelProto::load(path)).map(Self)
        } else if let Ok(serialize) = object.getattr("SerializeToString") {
            serialize.call0()?.extract()
        } else {
            Err(PyTypeError::new_err(format!(
                "a model is an onnx.ModelProto, bytes or a path, not {}",
                object.get_type()
            )))
        }
    }
}

/// ONNX's code for the element type of each input tensor, by name.
pub(crate) type InputTensors = HashMap<String, i32>;

impl Model {
    pub(crate) fn input_tensors(&self) -> InputTensors {
        let inputs = self.0.graph.iter().flat_map(|graph| &graph.input);
        let typed = |input: &ValueInfoProto| match input.r#type.as_ref()?.value.as_ref()? {
            Type::TensorType(tensor) => Some((input.name().to_owned(), tensor.elem_type())),
            _ => None,
        };
        inputs.filter_map(typed).collect()
    }
}

#[pyfunction]
fn explain(outputs: Vec<Array>) -> String {
    ox::explain(&Array::all(&outputs))
}

#[pyfunction]
fn prefer_runtime(path: PathBuf) {
    ox::prefer_runtime(path);
}

#[pyfunction]
fn runtime_info() -> PyResult<(PathBuf, String, Tuple<String>)> {
    detached(ox::runtime_info).map(|info| (info.path, info.version, Tuple(info.providers)))
}

exports!(argument, build, explain, prefer_runtime, runtime_info);
