//! Raw operators, inlined models and labels. `onnxarray/_embedding.py` wraps all of it.

use onnxarray::proto::AttributeProto;
use prost::Message;
use pyo3::exceptions::PyValueError;

use crate::array::Handle;
use crate::graph::{Dim, InputTensors, Model, Named, borrowed};
use crate::prelude::*;

/// A size of an output: as that of an argument, or an integer array that was read from a shape.
struct Size(ox::Dim);

impl FromPyObject<'_, '_> for Size {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        if !object.is_instance_of::<Handle>() {
            return object.extract().map(|Dim(size)| Self(size));
        }
        let size: Array = object.extract()?;
        match &ox::zeros(&size.0, ox::DType::BOOL).or_raise()?.shape()[..] {
            [size] => Ok(Self(size.clone())),
            _ => Err(PyValueError::new_err("an array that is a size has to hold one integer")),
        }
    }
}

/// An attribute: a value, a dtype, or the bytes of an `onnx.AttributeProto`.
struct Attribute(ox::Attribute);

impl FromPyObject<'_, '_> for Attribute {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        Ok(Self(if let Ok(bytes) = object.extract::<&[u8]>() {
            let malformed = |error: prost::DecodeError| PyValueError::new_err(error.to_string());
            AttributeProto::decode(bytes).map_err(malformed)?.into()
        } else if object.is_instance_of::<Handle>() {
            (&object.extract::<Array>()?.0).into()
        } else {
            object.extract::<DType>()?.0.into()
        }))
    }
}

#[pyclass(frozen)]
struct Operator(ox::Operator);

#[pymethods]
impl Operator {
    #[new]
    fn new(
        name: &str,
        domain: &str,
        version: Option<u32>,
        attributes: Vec<(String, Attribute)>,
        outputs: Vec<(Vec<Size>, DType)>,
    ) -> Self {
        let mut operator = version.into_iter().fold(ox::Operator::new(name), ox::Operator::version);
        for (name, value) in attributes {
            operator = operator.attribute(name, value.0);
        }
        for (shape, dtype) in outputs {
            let shape: ox::Shape = shape.into_iter().map(|size| size.0).collect();
            operator = operator.output(shape, dtype.0);
        }
        Self(operator.domain(domain))
    }

    fn apply(&self, inputs: Vec<Option<Array>>) -> PyResult<Tuple<Array>> {
        let outputs = detached(|| self.0.apply(inputs.iter().map(Option::as_deref)))?;
        Ok(Tuple(outputs.into_iter().map(Array).collect()))
    }
}

#[pyclass(frozen)]
struct InlinedModel {
    model: ox::InlinedModel,
    #[pyo3(get)]
    tensors: InputTensors,
}

#[pymethods]
impl InlinedModel {
    #[new]
    fn new(model: Model) -> PyResult<Self> {
        Ok(Self { model: detached(|| ox::inline(&model.0))?, tensors: model.input_tensors() })
    }

    fn call(&self, inputs: Named) -> PyResult<Named> {
        let outputs = detached(|| self.model.call(borrowed(&inputs)))?;
        Ok(outputs.into_iter().map(|(name, array)| (name, Array(array))).collect())
    }

    fn __repr__(&self) -> String {
        format!("{:?}", self.model)
    }
}

#[pyclass(unsendable)]
struct Label(Option<ox::Label>);

#[pymethods]
impl Label {
    #[new]
    fn new(name: &str) -> PyResult<Self> {
        ox::label(name).map(|label| Self(Some(label))).or_raise()
    }

    fn close(&mut self) {
        self.0 = None;
    }
}

exports!(; Operator, InlinedModel, Label);
