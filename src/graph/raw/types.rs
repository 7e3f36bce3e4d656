//! What the library can prove of the results of raw operators.

use rustc_hash::FxHashMap;

use super::Fragment;
use super::catalog::{ElementRule, ShapeRule, StandardOperator, is_among};
use crate::element::ElementType;
use crate::error::Result;
use crate::graph::{Var, VarType};
use crate::proto::flat::find_attribute;
use crate::proto::format::Format;
use crate::proto::tensor_proto::DataType::Int64;
use crate::proto::tensor_shape_proto::{Dimension, dimension};
use crate::proto::{NodeProto, TensorProto, ValueInfoProto, type_proto};
use crate::shape::{Dim, Shape};
use crate::tensor::Tensor;

/// What is known of a tensor of any of ONNX's types.
#[derive(Clone, Default)]
pub(crate) struct PartialType {
    pub(crate) format: Option<&'static Format>,
    pub(crate) shape: Option<Shape>,
}

impl PartialType {
    pub(crate) fn of_var(var: &Var) -> Self {
        Self { format: Format::of(var.element().code()).ok(), shape: Some(var.shape().clone()) }
    }

    pub(super) fn of_weight(tensor: &TensorProto) -> Self {
        let shape = tensor.dims.iter().map(|&size| usize::try_from(size).ok()).collect();
        Self { format: Format::of(tensor.data_type()).ok(), shape: Some(shape) }
    }

    /// What a model claims of an input or output. That is nothing, unless it is a tensor.
    pub(crate) fn declared(info: &ValueInfoProto) -> Self {
        let kind = info.r#type.as_ref().and_then(|kind| kind.value.as_ref());
        let Some(type_proto::Value::TensorType(tensor)) = kind else { return Self::default() };
        let size = |dim: &Dimension| match &dim.value {
            Some(dimension::Value::DimValue(size)) => usize::try_from(*size).ok().into(),
            Some(dimension::Value::DimParam(name)) if !name.is_empty() => name.as_str().into(),
            _ => Dim::Anonymous,
        };
        let shape = tensor.shape.as_ref().map(|shape| shape.dim.iter().map(size).collect());
        Self { format: Format::of(tensor.elem_type()).ok(), shape }
    }

    /// The element type that it has as an output of a fragment, which widens those that no dtype has.
    pub(crate) fn output_element(&self) -> Option<ElementType> {
        ElementType::from_code(self.format?.widened().data_type.into())
    }

    pub(super) fn rank(&self) -> Option<usize> {
        self.shape.as_ref().map(|shape| shape.len())
    }
}

/// What is known of the tensors of a graph, by name.
#[derive(Default)]
pub(super) struct Inference(FxHashMap<String, PartialType>);

impl Inference {
    pub(super) fn of(&self, name: &str) -> PartialType {
        self.0.get(name).cloned().unwrap_or_default()
    }

    pub(super) fn of_input(&self, node: &NodeProto, position: usize) -> PartialType {
        node.input.get(position).map(|name| self.of(name)).unwrap_or_default()
    }

    /// Takes a type for a tensor that has none yet.
    pub(super) fn learn(&mut self, name: &str, known: PartialType) {
        if !name.is_empty() {
            self.0.entry(name.into()).or_insert(known);
        }
    }

    /// Learns the types of a node's outputs. Inputs that do not fit are left for the runtime.
    pub(super) fn visit(&mut self, node: &NodeProto) {
        let inputs: Vec<_> = node.input.iter().map(|name| self.of(name)).collect();
        for (name, known) in node.output.iter().zip(infer(node, &inputs).unwrap_or_default()) {
            self.learn(name, known);
        }
    }
}

impl Fragment {
    /// What its operators prove of its outputs, whatever their model declared.
    pub(crate) fn proved_outputs(&self, inputs: Vec<PartialType>) -> Vec<PartialType> {
        let mut types = Inference(self.inputs.iter().cloned().zip(inputs).collect());
        for weight in &self.weights {
            types.learn(weight.tensor.name(), PartialType::of_weight(&weight.tensor));
        }
        for node in &self.nodes {
            if let (Some(shape), [y]) = (self.reduced(node, &types), &node.output[..]) {
                types.learn(y, PartialType { shape: Some(shape), ..types.of_input(node, 0) });
            }
            types.visit(node);
        }
        self.outputs.iter().map(|name| types.of(name)).collect()
    }

    /// The shape of a reduction over every axis, or over some that are a constant.
    fn reduced(&self, node: &NodeProto, types: &Inference) -> Option<Shape> {
        let is_reduction = node.domain().is_empty() && node.op_type().starts_with("Reduce");
        let shape = types.of_input(node, 0).shape.filter(|_| is_reduction)?;
        let flag = |name, default| find_attribute(node, name).map_or(default, |own| own.i() != 0);
        let axes = match node.input.get(1).filter(|name| !name.is_empty()) {
            Some(name) => {
                let weight = self.weights.iter().find(|weight| weight.tensor.name() == name)?;
                Tensor::from_proto(&weight.tensor)
                    .ok()?
                    .cast(ElementType::I64)
                    .ok()?
                    .items::<i64>()
                    .to_vec()
            }
            None => Vec::new(),
        };
        let takes_all = axes.is_empty() && !flag("noop_with_empty_axes", false);
        let size = |(axis, size): (i64, &Dim)| {
            let is_reduced =
                takes_all || axes.contains(&axis) || axes.contains(&(axis - shape.len() as i64));
            if is_reduced {
                flag("keepdims", true).then_some(Dim::Known(1))
            } else {
                Some(size.clone())
            }
        };
        Some((0..).zip(shape.iter()).filter_map(size).collect())
    }
}

/// The type of the one output of an elementwise operator, a softmax or a normalization.
pub(crate) fn output_type(node: &NodeProto, inputs: &[Var]) -> Result<Option<VarType>> {
    let rule = StandardOperator::find(node.domain(), node.op_type()).map(|own| own.shape);
    if !matches!(rule, Some(ShapeRule::OfFirst | ShapeRule::Broadcast)) {
        return Ok(None);
    }
    let inputs: Vec<_> = inputs.iter().map(PartialType::of_var).collect();
    Ok(infer(node, &inputs)?.pop().and_then(|output| output.output_element().zip(output.shape)))
}

/// The types of as many of a node's outputs as have a rule.
fn infer(node: &NodeProto, inputs: &[PartialType]) -> Result<Vec<PartialType>> {
    let Some(operator) = StandardOperator::find(node.domain(), node.op_type()) else {
        return Ok(Vec::new());
    };
    let first = inputs.first().cloned().unwrap_or_default();
    let format = match operator.element {
        ElementRule::OfInput(position) => inputs.get(position).and_then(|input| input.format),
        ElementRule::Always(data_type) => Format::of(data_type.into()).ok(),
        ElementRule::CastTarget => {
            find_attribute(node, "to").and_then(|to| Format::of(to.i().try_into().ok()?).ok())
        }
        ElementRule::Unknown => None,
    };
    let rows = match first.shape.as_deref() {
        Some([rows, _]) => rows.clone(),
        _ => Dim::Anonymous,
    };
    let by_row = || Some(Shape::from([rows.clone(), Dim::Anonymous]));
    let shape = match operator.shape {
        ShapeRule::OfFirst => first.shape.clone(),
        ShapeRule::Broadcast if !inputs.is_empty() => {
            let shapes: Option<Vec<_>> = inputs.iter().map(|input| input.shape.as_ref()).collect();
            let whole =
                |all: Vec<_>| all.into_iter().try_fold(Shape::default(), |a, b| a.broadcast(b));
            shapes.map(whole).transpose()?
        }
        ShapeRule::Rows => {
            let targets = ["n_targets", "targets"].iter().find_map(|own| find_attribute(node, own));
            let columns = targets.and_then(|count| usize::try_from(count.i()).ok());
            Some([rows.clone(), columns.into()].into())
        }
        ShapeRule::Columns if first.rank() == Some(2) => {
            let columns = inputs.get(1).and_then(|indices| indices.shape.as_ref()?.count());
            Some([rows, columns.into()].into())
        }
        ShapeRule::Labels => {
            let labels = PartialType { format, shape: Some([rows.clone()].into()) };
            return Ok(vec![labels, PartialType { format: None, shape: by_row() }]);
        }
        ShapeRule::Windows => windows(node, inputs),
        ShapeRule::Stated => find_attribute(node, "shape")
            .map(|sizes| sizes.ints.iter().map(|&size| usize::try_from(size).ok()).collect()),
        _ if node.op_type() == "Transpose" => transposed(node, first.shape.as_deref()),
        _ if node.op_type() == "TopK" => first.shape.map(|shape| shortened(node, &shape)),
        rule => output_rank(node, rule, inputs).map(|rank| vec![Dim::Anonymous; rank].into()),
    };
    let positions = is_among(node, "MaxPool TopK")
        .then(|| PartialType { format: Format::of(Int64.into()).ok(), shape: shape.clone() });
    Ok([PartialType { format, shape }].into_iter().chain(positions).collect())
}

/// The shape of a convolution or a pool.
fn windows(node: &NodeProto, inputs: &[PartialType]) -> Option<Shape> {
    let shape_of = |input: usize| inputs.get(input)?.shape.as_deref();
    let [batch, channels, spatial @ ..] = shape_of(0)? else { return None };
    let channels = match node.op_type() {
        "Conv" => shape_of(1).and_then(<[_]>::first).cloned().unwrap_or(Dim::Anonymous),
        "ConvTranspose" => Dim::Anonymous,
        _ => channels.clone(),
    };
    let size = if node.op_type().starts_with("Global") { Dim::Known(1) } else { Dim::Anonymous };
    Some([batch.clone(), channels].into_iter().chain(vec![size; spatial.len()]).collect())
}

fn transposed(node: &NodeProto, shape: Option<&[Dim]>) -> Option<Shape> {
    let size = |&axis: &i64| shape?.get(usize::try_from(axis).ok()?).cloned();
    Some(match find_attribute(node, "perm") {
        Some(order) => order.ints.iter().map(|axis| size(axis).unwrap_or(Dim::Anonymous)).collect(),
        None => shape?.iter().rev().cloned().collect(),
    })
}

/// A shape without the size of a node's `axis`, which is the last by default.
fn shortened(node: &NodeProto, shape: &[Dim]) -> Shape {
    let axis = find_attribute(node, "axis").map_or(-1, |axis| axis.i());
    let axis = if axis < 0 { axis + shape.len() as i64 } else { axis };
    let size = |(own, size): (i64, &Dim)| if own == axis { Dim::Anonymous } else { size.clone() };
    (0..).zip(shape).map(size).collect()
}

/// It covers what usually leads up to a Softmax, whose upgrade is shorter for a known rank.
fn output_rank(node: &NodeProto, rule: ShapeRule, inputs: &[PartialType]) -> Option<usize> {
    let ranks = || inputs.iter().map(PartialType::rank);
    let length = |name| find_attribute(node, name).map(|list| list.ints.len());
    match (rule, node.op_type()) {
        (_, "MatMul") if ranks().all(|rank| rank >= Some(2)) => ranks().max()?,
        (_, "Unsqueeze") => Some(ranks().next()?? + length("axes")?),
        (ShapeRule::RankOfFirst, _) => ranks().next()?,
        (ShapeRule::Matrix, _) => Some(2),
        _ => None,
    }
}
