//! An existing model as a function on arrays.

use std::collections::HashMap;
use std::fmt;

use indexmap::IndexMap;

use crate::array::Array;
use crate::element::ElementType;
use crate::error::{Error, Result, ensure, error};
use crate::graph::{Fragment, Shared, Source, Var, VarType};
use crate::proto::tensor_shape_proto::{Dimension, dimension};
use crate::proto::{GraphProto, ModelProto, TypeProto, ValueInfoProto, type_proto};
use crate::shape::{Dim, Shape};
use crate::tensor::Tensor;

/// A model as a function on arrays, which [`inline`] makes. It is cheap to clone.
#[derive(Clone)]
pub struct InlinedModel {
    fragment: Shared<Fragment>,
    inputs: IndexMap<String, Input>,
    outputs: IndexMap<String, VarType>,
}

#[derive(Clone)]
struct Input {
    element: ElementType,
    shape: Option<Shape>,
    default: Option<Tensor>,
}

/// Turns a model into a function on arrays, whose operators become part of any model built with it.
///
/// The model may have subgraphs, local functions and operators of any domain. Those whose form has
/// changed since its opset, from 11 on, are upgraded. However often it is inlined, no name clashes
/// and its initializers are stored once. An output of `ZipMap` is given as the matrix that it zips.
///
/// Fails if the model is malformed, if an operator cannot be upgraded, or if an input or output is
/// not a tensor of one of the library's dtypes, or an output has no declared rank.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let x = argument(shape!["N"], DType::INT32)?;
/// let double = inline(&build([("x", &x)], [("y", &(&x * 2))])?)?;
/// let twice = double.call([("x", &asarray([1, 2])?)])?;
/// assert_eq!(twice["y"].to_vec::<i32>()?, [2, 4]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn inline(model: &ModelProto) -> Result<InlinedModel> {
    read(model).map_err(|error| error.context("inline"))
}

fn read(model: &ModelProto) -> Result<InlinedModel> {
    let mut graph = model.graph.clone().ok_or_else(|| error!(Model, "the model has no graph"))?;
    ensure!(!model.opset_import.is_empty(), Model, "the model imports no opset");
    ensure!(!graph.output.is_empty(), Model, "the model has no output");
    // Until IR version 4, every initializer had to be listed as an input.
    if model.ir_version() < 4 {
        graph.input.retain(|input| graph.initializer.iter().all(|own| own.name != input.name));
    }
    let mut inputs = IndexMap::new();
    for port in &graph.input {
        let (element, shape) = tensor_type(port).map_err(about("input", port.name()))?;
        let position = graph.initializer.iter().position(|own| own.name == port.name);
        let default = position.map(|found| Tensor::from_proto(&graph.initializer.remove(found)));
        let input = Input { element, shape, default: default.transpose()? };
        let is_new = inputs.insert(port.name().to_owned(), input).is_none();
        ensure!(is_new, Model, "two inputs are named {:?}", port.name());
    }
    let mut outputs = IndexMap::new();
    for position in 0..graph.output.len() {
        let name = graph.output[position].name().to_owned();
        let typed = match unzipped(&graph, &name) {
            Some((matrix, classes)) => {
                graph.output[position] = crate::graph::port(matrix);
                Ok((ElementType::F32, Some([Dim::Anonymous, Dim::Known(classes)].into())))
            }
            None => tensor_type(&graph.output[position]),
        };
        let (element, shape) = typed.map_err(about("output", &name))?;
        let shape = shape.ok_or_else(|| error!(Model, "output {name:?} has no declared shape"))?;
        ensure!(!outputs.contains_key(&name), Model, "two outputs are named {name:?}");
        outputs.insert(name, (element, shape));
    }
    let (opsets, functions) = (&model.opset_import, &model.functions);
    let fragment = Source { name: "model", graph: &graph, opsets, functions }.import()?;
    Ok(InlinedModel { fragment, inputs, outputs })
}

impl InlinedModel {
    /// Returns the model's outputs on named inputs. One that has an initializer may be left out.
    ///
    /// A size that the model names takes what is known of it from the inputs. Fails if an input is
    /// missing, unknown, or not of the declared dtype and shape; on values, also if the runtime does.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// let x = argument(shape!["N"], DType::INT32)?;
    /// let negate = inline(&build([("x", &x)], [("y", &-&x)])?)?;
    /// let rows = argument(shape!["rows"], DType::INT32)?;
    /// assert_eq!(negate.call([("x", &rows)])?["y"].shape(), &shape!["rows"]);
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn call<'a, Name: AsRef<str>>(
        &self,
        inputs: impl IntoIterator<Item = (Name, &'a Array)>,
    ) -> Result<IndexMap<String, Array>> {
        let here = |error: Error| error.context("inlined model");
        let vars = self.in_order(inputs).map_err(here)?;
        let sizes = self.named_sizes(&vars).map_err(here)?;
        let size = |dim: &Dim| match dim {
            Dim::Named(_) => sizes.get(dim).cloned().unwrap_or(Dim::Anonymous),
            _ => dim.clone(),
        };
        let typed = |(element, shape): &VarType| (*element, shape.iter().map(size).collect());
        let types: Vec<_> = self.outputs.values().map(typed).collect();
        Ok(self.outputs.keys().cloned().zip(super::apply(&self.fragment, &vars, &types)?).collect())
    }

    fn in_order<'a, Name: AsRef<str>>(
        &self,
        inputs: impl IntoIterator<Item = (Name, &'a Array)>,
    ) -> Result<Vec<Var>> {
        let mut given = HashMap::new();
        for (name, array) in inputs {
            for ((suffix, _), var) in array.dtype().tensors().into_iter().zip(array.vars()) {
                let name = format!("{}{suffix}", name.as_ref());
                let names = self.inputs.keys();
                ensure!(
                    self.inputs.contains_key(&name),
                    Value,
                    "it has no input {name:?}; its inputs are {names:?}"
                );
                ensure!(!given.contains_key(&name), Value, "input {name:?} is given twice");
                given.insert(name, var.clone());
            }
        }
        let var = |(name, input): (&String, &Input)| {
            let var = given.remove(name).or_else(|| input.default.clone().map(Var::constant));
            var.ok_or_else(|| error!(Value, "input {name:?} is missing"))
        };
        self.inputs.iter().map(var).collect()
    }

    /// Checks the inputs, and finds what each of the model's names of sizes stands for.
    fn named_sizes(&self, vars: &[Var]) -> Result<HashMap<&Dim, Dim>> {
        let mut sizes = HashMap::new();
        for ((name, input), var) in self.inputs.iter().zip(vars) {
            let (element, wanted, shape) = (var.element(), input.element, var.shape());
            ensure!(element == wanted, DType, "input {name:?} has dtype {element}, not {wanted}");
            let Some(wanted) = &input.shape else { continue };
            let mismatch = || error!(Shape, "input {name:?} has shape {shape}, not {wanted}");
            if shape.len() != wanted.len() {
                return Err(mismatch());
            }
            for (dim, declared) in shape.iter().zip(wanted.iter()) {
                dim.unify(declared).ok_or_else(mismatch)?;
                if matches!(declared, Dim::Named(_)) {
                    let size = sizes.entry(declared).or_insert_with(|| dim.clone());
                    let conflict = || error!(Shape, "{}, where {declared} is {size}", mismatch());
                    *size = size.unify(dim).ok_or_else(conflict)?;
                }
            }
        }
        Ok(sizes)
    }
}

impl fmt::Debug for InlinedModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("InlinedModel")
            .field("inputs", &self.inputs.keys())
            .field("outputs", &self.outputs.keys())
            .finish()
    }
}

fn about<'a>(role: &'a str, name: &'a str) -> impl FnOnce(Error) -> Error + 'a {
    move |error| error.context(format_args!("{role} {name:?}"))
}

fn tensor_type(port: &ValueInfoProto) -> Result<(ElementType, Option<Shape>)> {
    let Some(TypeProto { value: Some(type_proto::Value::TensorType(tensor)), .. }) = &port.r#type
    else {
        return Err(error!(Model, "it is not a tensor, so no array can stand for it"));
    };
    let code = tensor.elem_type();
    let element = ElementType::from_code(code)
        .ok_or_else(|| error!(Model, "no dtype has ONNX's element type {code}"))?;
    let size = |dim: &Dimension| match &dim.value {
        Some(dimension::Value::DimValue(size)) => usize::try_from(*size).ok().into(),
        // Exporters write these for sizes that they know nothing about.
        Some(dimension::Value::DimParam(name)) if !["", "?", "None"].contains(&name.as_str()) => {
            name.as_str().into()
        }
        _ => Dim::Anonymous,
    };
    Ok((element, tensor.shape.as_ref().map(|shape| shape.dim.iter().map(size).collect())))
}

/// The input and the number of classes of the ZipMap that gives an output, perhaps through copies.
fn unzipped<'a>(graph: &'a GraphProto, mut output: &'a str) -> Option<(String, usize)> {
    for node in graph.node.iter().rev() {
        match (node.domain(), node.op_type(), &node.input[..]) {
            _ if node.output.iter().all(|name| name != output) => {}
            ("", "Identity", [source]) => output = source,
            ("ai.onnx.ml", "ZipMap", [matrix]) => {
                let classes = node.attribute.iter().map(|own| own.ints.len() + own.strings.len());
                return Some((matrix.clone(), classes.sum()));
            }
            _ => return None,
        }
    }
    None
}
