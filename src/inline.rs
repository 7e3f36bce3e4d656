//! An existing model as a function on arrays.

use std::fmt;

use indexmap::IndexMap;

use crate::array::Array;
use crate::element::ElementType;
use crate::error::{Error, Result, ensure, error};
use crate::functions::{apply_fragment, apply_unclaimed};
use crate::graph::{Fragment, PartialType, Shared, Var, VarType, port};
use crate::interface::{Interface, Strictness};
use crate::proto::{GraphProto, ModelProto};
use crate::shape::{Dim, Shape};
use crate::tensor::Tensor;

/// A model as a function on arrays, which [`inline`] makes. It is cheap to clone.
#[derive(Clone)]
pub struct InlinedModel {
    fragment: Shared<Fragment>,
    interface: Interface,
    /// The initializer of each input tensor that has one.
    defaults: Vec<Option<Tensor>>,
    /// What the model claims of each output tensor.
    outputs: IndexMap<String, VarType>,
}

/// Turns a model into a function on arrays, whose operators become part of any model built with it.
///
/// The model may have subgraphs, local functions and operators of any domain. Those whose form has
/// changed since its opset, from 11 on, are upgraded. However often it is inlined, no name clashes
/// and its initializers are stored once. An output of `ZipMap` is given as the matrix that it zips,
/// and one of a type such as bfloat16, which NumPy lacks, is widened exactly.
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
    let mut interface = Interface::new(model, &graph.input, &graph.output)?;
    interface.allow_fields_for_tensors();
    let mut defaults = Vec::new();
    for (name, declared) in &interface.inputs {
        let element = declared.format.and_then(|own| ElementType::from_code(own.data_type.into()));
        element.ok_or_else(|| no_dtype("input", name, declared))?;
        let position = graph.initializer.iter().position(|own| own.name() == name);
        let default = position.map(|found| Tensor::from_proto(&graph.initializer.remove(found)));
        defaults.push(default.transpose()?);
    }
    let mut outputs = IndexMap::new();
    for position in 0..graph.output.len() {
        let name = graph.output[position].name().to_owned();
        let typed = if let Some((matrix, classes)) = unzipped(&graph, &name) {
            graph.output[position] = port(matrix);
            (ElementType::F32, [Dim::Anonymous, Dim::Known(classes)].into())
        } else {
            let declared = interface.declared(&graph.output[position]);
            let element =
                declared.output_element().ok_or_else(|| no_dtype("output", &name, &declared))?;
            let no_shape = || error!(Model, "output {name:?} has no declared shape");
            (element, declared.shape.ok_or_else(no_shape)?)
        };
        ensure!(!outputs.contains_key(&name), Model, "two outputs are named {name:?}");
        outputs.insert(name, typed);
    }
    let (opset_import, functions) = (model.opset_import.clone(), model.functions.clone());
    let model = ModelProto { graph: Some(graph), opset_import, functions, ..Default::default() };
    let fragment = Fragment::import("model", &model, &[])?;
    Ok(InlinedModel { fragment, interface, defaults, outputs })
}

impl InlinedModel {
    /// Returns the model's outputs on named inputs. One that has an initializer may be left out.
    ///
    /// Where the model's `ndonnx_schema` metadata gives the dtypes, it takes and returns whole arrays,
    /// as a [`Session`](crate::Session) does. An output with several tensors, such as a nullable
    /// `y`, is there both as those, `y_values` and `y_null`, and whole.
    ///
    /// An output's sizes are those that its operators prove, or else the declared ones. Fails if an
    /// input is missing, unknown, or not of the declared dtype and shape; on values, also if the
    /// runtime does.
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
        let (vars, types) = self.operands(inputs).map_err(here)?;
        // Values bring their own sizes, so nothing rests on a claim.
        let apply =
            if self.fragment.runs_at_once(&vars) { apply_unclaimed } else { apply_fragment };
        let tensors = apply("an inlined model", &self.fragment, &vars, &types)?;
        let mut outputs: IndexMap<_, _> =
            self.outputs.keys().cloned().zip(tensors.clone()).collect();
        for output in &self.interface.output_arrays {
            let array = output.assemble(&tensors).map_err(here)?;
            // `build` takes a name twice only for the very same tensor.
            for (&position, var) in output.tensors.iter().zip(array.vars()) {
                outputs[position] = Array::of_var(var.clone());
            }
            outputs.insert(output.name.clone(), array);
        }
        Ok(outputs)
    }

    /// The checked input tensors, and the types to state for the output tensors.
    fn operands<'a, Name: AsRef<str>>(
        &self,
        inputs: impl IntoIterator<Item = (Name, &'a Array)>,
    ) -> Result<(Vec<Var>, Vec<VarType>)> {
        let mut placed = self.interface.place(inputs)?;
        for ((var, default), name) in
            placed.iter_mut().zip(&self.defaults).zip(self.interface.inputs.keys())
        {
            *var = var.take().or_else(|| default.clone().map(Var::constant));
            ensure!(var.is_some(), Value, "input {name:?} is missing");
        }
        let named = self.interface.check(&placed, Strictness::All)?;
        let vars: Vec<_> = placed.into_iter().flatten().collect();
        if self.fragment.runs_at_once(&vars) {
            return Ok((vars, self.outputs.values().cloned().collect()));
        }

        // Exporters often declare the batch of their example, 1, where any is possible.
        let is_batched = |var: &Var| var.shape().first().is_some_and(|rows| !rows.is(1));
        let doubts_rows = !self.interface.is_own && vars.iter().any(is_batched);
        let claimed = |(axis, dim): (usize, &Dim)| match dim {
            Dim::Named(_) => named.get(dim).map_or(Dim::Anonymous, |(size, _)| size.clone()),
            Dim::Known(0 | 1) if axis == 0 && doubts_rows => Dim::Anonymous,
            _ => dim.clone(),
        };
        let known = vars.iter().zip(self.interface.inputs.values()).map(with_fixed_sizes).collect();
        let mut types = Vec::new();
        for ((name, (element, declared)), proved) in
            self.outputs.iter().zip(self.fragment.proved_outputs(known))
        {
            let found = proved.output_element().unwrap_or(*element);
            ensure!(
                found == *element,
                Model,
                "output {name:?} is declared as {element}, but is {found}"
            );
            let claimed = declared.iter().enumerate().map(claimed).collect();
            types.push((*element, completed(proved.shape, claimed)));
        }
        Ok((vars, types))
    }
}

/// The type of an input tensor, with any size that the model fixes.
fn with_fixed_sizes((var, declared): (&Var, &PartialType)) -> PartialType {
    let fixed = declared.shape.as_ref().map(|shape| shape.iter().map(Dim::known).collect());
    PartialType { shape: Some(completed(fixed, var.shape().clone())), ..declared.clone() }
}

/// A shape whose gaps are filled from a less certain one.
fn completed(certain: Option<Shape>, other: Shape) -> Shape {
    let size =
        |(own, other): (&Dim, &Dim)| if *own == Dim::Anonymous { other } else { own }.clone();
    match certain {
        Some(certain) if certain.len() == other.len() => {
            certain.iter().zip(other.iter()).map(size).collect()
        }
        certain => certain.unwrap_or(other),
    }
}

impl fmt::Debug for InlinedModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("InlinedModel")
            .field("inputs", &self.interface.inputs.keys())
            .field("outputs", &self.outputs.keys())
            .finish()
    }
}

fn no_dtype(role: &str, name: &str, declared: &PartialType) -> Error {
    match declared.format {
        Some(format) => error!(Model, "{role} {name:?} is {}, which no dtype is", format.name),
        None => error!(Model, "{role} {name:?}: it is not a tensor, so no array can stand for it"),
    }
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
