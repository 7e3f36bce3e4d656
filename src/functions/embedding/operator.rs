//! Any ONNX operator, applied to arrays.

use std::collections::BTreeMap;

use super::Attribute;
use super::signature::check_attributes;
use crate::array::{Array, DType};
use crate::element::ElementType::{BF16, F32};
use crate::error::{Result, ensure, error};
use crate::graph::{Fragment, PartialType, Var, VarType, opset, output_type, port};
use crate::proto::{GraphProto, ModelProto, NodeProto, TypeProto, ValueInfoProto, type_proto};
use crate::shape::{Dim, Shape};

/// An ONNX operator by its domain, name and attributes, which mixes freely with array code.
///
/// It is exported as it is: it means what ONNX and the runtime make of it, with none of the guards
/// that the library's functions have. Equal operators on equal inputs are stored once, apart from
/// ONNX's random ones.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let x = asarray([3.0_f32, 1.0, 4.0, 1.5])?;
/// let top = Operator::new("TopK")
///     .attribute("largest", false)
///     .output([2], DType::FLOAT32)
///     .output([2], DType::INT64)
///     .apply([&x, &asarray([2_i64])?])?;
/// assert_eq!(top[1].to_vec::<i64>()?, [1, 3]);
/// # Ok::<(), ox::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Operator {
    name: String,
    domain: String,
    version: Option<u32>,
    attributes: BTreeMap<String, Attribute>,
    outputs: Vec<(Shape, DType)>,
}

impl Operator {
    /// An operator of ONNX's default domain, with no attributes.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// let y = Operator::new("Relu").apply([&asarray([-1.0_f32, 2.0])?])?;
    /// assert_eq!(y[0].to_vec::<f32>()?, [0.0, 2.0]);
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            domain: String::new(),
            version: None,
            attributes: BTreeMap::new(),
            outputs: Vec::new(),
        }
    }

    /// Sets the domain, which the built model then imports.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// let x = argument(shape!["N"], DType::FLOAT32)?;
    /// let y = Operator::new("Binarizer").domain("ai.onnx.ml").apply([&x])?;
    /// assert_eq!(build([("x", &x)], [("y", &y[0])])?.opset_import[1].domain(), "ai.onnx.ml");
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn domain(mut self, domain: impl Into<String>) -> Self {
        self.domain = domain.into();
        if self.domain == "ai.onnx" {
            self.domain.clear();
        }
        self
    }

    /// States the version of the domain that the operator is written for.
    ///
    /// A standard operator is then upgraded to the built model's opset, as by [`inline`](crate::inline).
    /// Without a version it has that opset's form, and a custom domain has version 1.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// let old = Operator::new("Unsqueeze").version(11).attribute("axes", [0]);
    /// let y = old.output([1, 2], DType::INT32).apply([&asarray([5, 6])?])?;
    /// assert_eq!(y[0].shape(), &shape![1, 2]);
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn version(mut self, version: u32) -> Self {
        self.version = Some(version);
        self
    }

    /// Sets an attribute. The order in which they are set does not matter.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// let y = Operator::new("LeakyRelu").attribute("alpha", 0.5).apply([&asarray(-4.0_f32)?])?;
    /// assert_eq!(y[0].item::<f32>()?, -2.0);
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn attribute(mut self, name: impl Into<String>, value: impl Into<Attribute>) -> Self {
        self.attributes.insert(name.into(), value.into());
        self
    }

    /// States the type of the next output. A size that cannot be proved is checked when the model
    /// runs. An elementwise operator, a softmax or a normalization needs none.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// let x = argument(shape!["N", 3, 3], DType::FLOAT32)?;
    /// let y = Operator::new("Det").output(shape!["N"], DType::FLOAT32).apply([&x])?;
    /// assert_eq!(y[0].shape(), &shape!["N"]);
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn output(mut self, shape: impl Into<Shape>, dtype: DType) -> Self {
        self.outputs.push((shape.into(), dtype));
        self
    }

    /// Returns the operator's outputs on some inputs, among which `None` skips an optional one.
    ///
    /// A cast to a type that NumPy lacks, such as bfloat16, gives its results widened exactly.
    ///
    /// On values it is computed at once, unless it is random. Fails if a standard domain has no such
    /// operator or attribute, a dtype has fields, or no output is stated where the library has no rule.
    /// On values it also fails if the runtime does, or if a result is not as stated.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// let (x, limit) = (asarray([1, 9])?, asarray(5)?);
    /// let y = Operator::new("Clip").apply([Some(&x), None, Some(&limit)])?;
    /// assert_eq!(y[0].to_vec::<i32>()?, [1, 5]);
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn apply<'a, Input: Into<Option<&'a Array>>>(
        &self,
        inputs: impl IntoIterator<Item = Input>,
    ) -> Result<Vec<Array>> {
        let here = |error: crate::Error| error.context(self.name.escape_debug());
        let inputs: Vec<_> = inputs.into_iter().map(Into::into).collect();
        let vars = inputs.iter().flatten().map(|input| input.primitive().cloned());
        let vars = vars.collect::<Result<Vec<_>>>().map_err(here)?;
        let node = self.node(&inputs).map_err(here)?;
        check_attributes(&node, self.version).map_err(here)?;
        let graph = GraphProto {
            input: node.input.iter().filter(|name| !name.is_empty()).map(port).collect(),
            output: node.output.iter().enumerate().map(|own| self.declared(own)).collect(),
            node: vec![node.clone()],
            ..Default::default()
        };
        let opset_import =
            self.version.iter().map(|&own| opset(&self.domain, own.into())).collect();
        let model = ModelProto { graph: Some(graph), opset_import, ..Default::default() };
        // A built model shows the sizes itself; the session for values knows nothing of them.
        let are_values = !vars.iter().any(Var::is_lazy);
        let known = |var| {
            let PartialType { format, shape } = PartialType::of_var(var);
            PartialType { format, shape: shape.filter(|own| are_values || own.count() == Some(0)) }
        };
        let fragment =
            Fragment::import(&self.name, &model, &vars.iter().map(known).collect::<Vec<_>>())?;
        let types = self.types(&node, &vars).map_err(here)?;
        // A fragment gives bfloat16 as float32, which converts back exactly.
        let widened =
            |(own, shape): &VarType| (if *own == BF16 { F32 } else { *own }, shape.clone());
        let wide_types: Vec<_> = types.iter().map(widened).collect();
        let results = super::apply_fragment("a raw operator", &fragment, &vars, &wide_types)?;
        results.iter().zip(types).map(|(result, (element, _))| result.cast_to(element)).collect()
    }

    /// An output of its graph. One that is stated to be bfloat16 says so, and is sure to be widened.
    fn declared(&self, (slot, name): (usize, &String)) -> ValueInfoProto {
        let is_bfloat16 = self.outputs.get(slot).is_some_and(|own| own.1 == DType::BFLOAT16);
        let tensor = type_proto::Tensor { elem_type: Some(BF16.code()), shape: None };
        let kind =
            TypeProto { value: Some(type_proto::Value::TensorType(tensor)), denotation: None };
        ValueInfoProto { r#type: is_bfloat16.then_some(kind), ..port(name) }
    }

    fn node(&self, inputs: &[Option<&Array>]) -> Result<NodeProto> {
        ensure!(!self.name.is_empty(), Value, "the operator's name is empty");
        ensure!(self.version != Some(0), Value, "versions start at 1");
        let given = inputs.iter().rposition(Option::is_some).map_or(0, |last| last + 1);
        let input = |i: usize| inputs[i].map(|_| format!("input{i}")).unwrap_or_default();
        let attributes = self.attributes.iter().map(|(name, value)| value.named(name));
        Ok(NodeProto {
            op_type: Some(self.name.clone()),
            domain: Some(self.domain.clone()),
            input: (0..given).map(input).collect(),
            output: (0..self.outputs.len().max(1)).map(|i| format!("output{i}")).collect(),
            attribute: attributes.collect::<Result<_>>()?,
            ..Default::default()
        })
    }

    fn types(&self, node: &NodeProto, inputs: &[Var]) -> Result<Vec<VarType>> {
        if self.outputs.is_empty() {
            let unknown = || error!(Value, "there is no rule for its outputs; state their types");
            return Ok(vec![output_type(node, inputs)?.ok_or_else(unknown)?]);
        }
        let stated = |(shape, dtype): &(Shape, DType)| {
            ensure!(!shape.contains(&Dim::from("")), Shape, "the name of a size is empty");
            let no_tensor = || error!(DType, "dtype {dtype} is no type of an ONNX tensor");
            Ok((dtype.element().ok_or_else(no_tensor)?, shape.clone()))
        };
        self.outputs.iter().map(stated).collect()
    }
}
