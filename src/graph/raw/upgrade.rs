//! Rewrites operators whose form or meaning has changed from one opset to a later one.

use super::catalog::{ML, is_among};
use super::import::Importer;
use super::messages::{attribute, cast, int, plain_node};
use crate::error::{Result, ensure, error};
use crate::proto::attribute_proto::AttributeType;
use crate::proto::flat::find_attribute;
use crate::proto::format::Class;
use crate::proto::tensor_proto::DataType;
use crate::proto::{AttributeProto, NodeProto};
use crate::tensor::Tensor;

#[derive(Clone, Copy)]
enum Change {
    /// A list of integers became the second input.
    ToInput(&'static str),
    SplitCount,
    SingleAxis,
    /// A hint for reusing memory went.
    ConsumedInputs,
    /// The mask had the type of the data, and became boolean.
    DropoutMask,
    DropoutRatio,
    /// It took integers too, with a result that its definition leaves open.
    IntegersRefused,
    /// It took integers too, and truncated the result.
    IntegersThroughFloat64,
    TrainingOutputs,
    ResizeInputs,
    RoiAlignOffset,
    ScatterName,
    FourierAxis,
    SamplingModes,
    /// The library has no way from the older form to the newer.
    Unbridged,
}

/// Each change of the default domain, with the opset that made it. An operator that only gained
/// types, optional inputs, or attributes whose defaults keep its meaning is not listed.
const CHANGES: &[(i64, &str, Change)] = &[
    (2, "GlobalLpPool LpPool Split", Change::Unbridged),
    (4, "Concat", Change::Unbridged),
    (5, "Reshape", Change::Unbridged),
    (6, "Abs Ceil Elu Exp Floor HardSigmoid InstanceNormalization", Change::ConsumedInputs),
    (
        6,
        "LeakyRelu Log Max Mean Min Neg Reciprocal Relu Sigmoid Sqrt Sum Tanh",
        Change::ConsumedInputs,
    ),
    (6, "Cast Selu Tile", Change::Unbridged),
    (7, "Add And Div Dropout Equal Gemm Greater Less Mul Or Pow Sub Xor", Change::Unbridged),
    (7, "GRU LSTM PRelu RNN", Change::Unbridged),
    (9, "BatchNormalization Scan", Change::Unbridged),
    (10, "Slice TopK", Change::Unbridged),
    (10, "Dropout", Change::DropoutMask),
    (11, "Clip Pad Resize", Change::Unbridged),
    (12, "Dropout", Change::DropoutRatio),
    (13, "ReduceSum Squeeze Unsqueeze", Change::ToInput("axes")),
    (13, "Split", Change::ToInput("split")),
    (13, "Hardmax LogSoftmax Softmax", Change::SingleAxis),
    (13, "Resize", Change::ResizeInputs),
    (13, "Erf", Change::IntegersRefused),
    (14, "BatchNormalization", Change::TrainingOutputs),
    (16, "RoiAlign", Change::RoiAlignOffset),
    (18, "ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax", Change::ToInput("axes")),
    (18, "ReduceMean ReduceMin ReduceProd ReduceSumSquare", Change::ToInput("axes")),
    (18, "Split", Change::SplitCount),
    // Models of later opsets hold these two, although they were retired earlier.
    (18, "Scatter", Change::ScatterName),
    (18, "Upsample", Change::Unbridged),
    (19, "QuantizeLinear", Change::IntegersRefused),
    (20, "DFT", Change::FourierAxis),
    (20, "GridSample", Change::SamplingModes),
    (21, "GroupNormalization", Change::Unbridged),
    (28, "ReduceLogSum ReduceLogSumExp", Change::IntegersThroughFloat64),
];

fn changes_between(node: &NodeProto, from: i64, to: i64) -> Vec<(i64, Change)> {
    // The older GroupNormalization is withdrawn, so it is refused whatever the target.
    let to = if node.op_type() == "GroupNormalization" { i64::MAX } else { to };
    let applies = |&&(opset, operators, _): &&(i64, &str, Change)| {
        from < opset && opset <= to && is_among(node, operators)
    };
    CHANGES.iter().filter(applies).map(|&(opset, _, change)| (opset, change)).collect()
}

pub(super) fn changes(node: &NodeProto, from: i64, to: i64) -> bool {
    !changes_between(node, from, to).is_empty()
}

impl Importer<'_> {
    /// The nodes that mean in the importer's opset what `node` does in `version` of its domain.
    pub(super) fn upgrade(
        &mut self,
        mut node: NodeProto,
        version: Option<i64>,
    ) -> Result<Vec<NodeProto>> {
        if (node.domain(), node.op_type()) == (ML, "LabelEncoder") {
            pair_classes(&mut node)?;
        }
        let (mut before, mut after) = (Vec::new(), Vec::new());
        if is_among(&node, "Resize") {
            before.extend(self.reveal_resize_inputs(&mut node)?);
        }
        let from = version.unwrap_or(i64::MAX);
        let class = self.types.of_input(&node, 0).format.map(|format| format.class);
        for (opset, change) in changes_between(&node, from, self.opset) {
            let refusal = |what: &str| error!(Model, "{what} cannot be upgraded from opset {from}");
            match change {
                Change::ToInput(name) => {
                    if let Some(list) = take(&mut node, name).filter(|list| !list.ints.is_empty()) {
                        self.set_input(&mut node, 1, name, Tensor::vector(list.ints))?;
                    }
                }
                Change::SplitCount if node.input.get(1).is_none_or(String::is_empty) => {
                    node.input.truncate(1);
                    node.attribute.push(int("num_outputs", node.output.len() as i64));
                }
                Change::SplitCount => {}
                Change::SingleAxis => return Ok(self.along_one_axis(node)),
                Change::ConsumedInputs => drop(take(&mut node, "consumed_inputs")),
                Change::DropoutMask => after.extend(self.cast_like_input(&mut node, 1)),
                Change::IntegersRefused
                    if matches!(class, Some(Class::Signed | Class::Unsigned)) =>
                {
                    return Err(refusal("its form for integers"));
                }
                Change::IntegersRefused => {}
                Change::IntegersThroughFloat64 if class == Some(Class::Float) => {}
                Change::IntegersThroughFloat64 => {
                    after.extend(self.cast_like_input(&mut node, 0));
                    if let Some(x) = node.input.first_mut() {
                        let wide = self.fresh(x);
                        before.push(cast(x, DataType::Double, &wide));
                        *x = wide;
                    }
                }
                // Before it could be told to train, Dropout copied its input at any ratio.
                Change::DropoutRatio => drop(take(&mut node, "ratio")),
                Change::TrainingOutputs => {
                    if node.output.iter().skip(1).any(|name| !name.is_empty()) {
                        return Err(refusal("its outputs for training"));
                    }
                    node.output.truncate(1);
                }
                Change::ResizeInputs => {
                    let mode = find_attribute(&node, "coordinate_transformation_mode")
                        .map(|mode| mode.s());
                    if mode == Some(b"tf_half_pixel_for_nn") {
                        return Err(refusal("the mode tf_half_pixel_for_nn"));
                    }
                    if node.input.get(3).is_some_and(|sizes| !sizes.is_empty()) {
                        node.input[2].clear();
                    }
                }
                Change::RoiAlignOffset => {
                    node.attribute
                        .push(text("coordinate_transformation_mode", b"output_half_pixel"));
                }
                Change::ScatterName => node.op_type = Some("ScatterElements".into()),
                Change::FourierAxis => {
                    let axis = take(&mut node, "axis").map_or(1, |axis| axis.i());
                    self.set_input(&mut node, 2, "axis", Tensor::scalar(axis))?;
                }
                Change::SamplingModes => {
                    let mode = take(&mut node, "mode");
                    let renamed = |old: &[u8]| text("mode", old.strip_prefix(b"bi").unwrap_or(old));
                    node.attribute.extend(mode.map(|mode| renamed(mode.s())));
                }
                Change::Unbridged => {
                    return Err(refusal(&format!("its form, which is gone by opset {opset},")));
                }
            }
        }
        Ok(before.into_iter().chain([node]).chain(after).collect())
    }

    /// Renames an output, and returns the node that gives it the first input's type and its name.
    fn cast_like_input(&mut self, node: &mut NodeProto, output: usize) -> Option<NodeProto> {
        let (x, y) = (node.input.first()?, node.output.get_mut(output).filter(|y| !y.is_empty())?);
        let uncast = self.fresh(y);
        let name = std::mem::replace(y, uncast);
        Some(plain_node("CastLike", &[y, x], &name))
    }

    /// Resize loads only if its unused inputs are absent or constant, and the length of its `sizes`
    /// is evident. A session that serves inputs of every size shows neither.
    fn reveal_resize_inputs(&mut self, node: &mut NodeProto) -> Result<Option<NodeProto>> {
        let length = |name: &str| match self.types.of(name).shape.as_deref() {
            Some([length]) => length.known(),
            _ => None,
        };
        node.input
            .iter_mut()
            .skip(1)
            .filter(|name| length(name) == Some(0))
            .for_each(String::clear);
        let sizes = node.input.get_mut(3).filter(|name| self.constant(name).is_none());
        let Some((length, sizes)) = sizes.and_then(|name| Some((length(name)?, name))) else {
            return Ok(None);
        };
        let length =
            self.weight("length", Tensor::vector(vec![length as i64]).to_proto(String::new())?)?;
        let measured = self.fresh(sizes);
        let given = std::mem::replace(sizes, measured);
        Ok(Some(plain_node("Reshape", &[&given, &length], sizes)))
    }

    fn set_input(
        &mut self,
        node: &mut NodeProto,
        position: usize,
        name: &str,
        tensor: Tensor,
    ) -> Result<()> {
        node.input.resize(position, String::new());
        node.input.push(self.weight(name, tensor.to_proto(String::new())?)?);
        Ok(())
    }

    /// Softmax and its kin used to treat all axes from `axis` on as one.
    fn along_one_axis(&mut self, mut node: NodeProto) -> Vec<NodeProto> {
        let axis = take(&mut node, "axis").map_or(1, |axis| axis.i());
        node.attribute.push(int("axis", -1));
        let ([x], [y]) = (&mut node.input[..], &mut node.output[..]) else { return vec![node] };
        if axis == -1 || self.types.of(x).rank().is_some_and(|rank| axis == rank as i64 - 1) {
            return vec![node];
        }
        let [sizes, rows, flat] =
            ["sizes", "rows", "flat"].map(|part| self.fresh(&format!("{y}_{part}")));
        let measure = plain_node("Shape", &[x], &sizes);
        let flatten =
            NodeProto { attribute: vec![int("axis", axis)], ..plain_node("Flatten", &[x], &rows) };
        let restore = NodeProto {
            attribute: vec![int("allowzero", 1)],
            ..plain_node("Reshape", &[&flat, &sizes], y)
        };
        (*x, *y) = (rows, flat);
        vec![measure, flatten, node, restore]
    }
}

/// The first LabelEncoder had one list of classes, and its default tells in which direction it maps.
fn pair_classes(node: &mut NodeProto) -> Result<()> {
    let Some(classes) = take(node, "classes_strings") else { return Ok(()) };
    let [to_number, to_text] =
        ["default_int64", "default_string"].map(|own| find_attribute(node, own).is_some());
    ensure!(
        to_number != to_text,
        Model,
        "version 1 can be upgraded only with exactly one of default_int64 and default_string"
    );
    let (texts, numbers) = if to_number {
        ("keys_strings", "values_int64s")
    } else {
        ("values_strings", "keys_int64s")
    };
    let ints = (0..classes.strings.len() as i64).collect();
    node.attribute.push(AttributeProto { ints, ..attribute(numbers, AttributeType::Ints) });
    node.attribute.push(AttributeProto { name: Some(texts.into()), ..classes });
    Ok(())
}

fn take(node: &mut NodeProto, name: &str) -> Option<AttributeProto> {
    let position = node.attribute.iter().position(|attribute| attribute.name() == name)?;
    Some(node.attribute.remove(position))
}

fn text(name: &str, text: &[u8]) -> AttributeProto {
    AttributeProto { s: Some(text.into()), ..attribute(name, AttributeType::String) }
}
