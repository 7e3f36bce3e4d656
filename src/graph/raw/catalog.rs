//! The standard's operators: which opsets have them, and how their types follow from their inputs.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::error::{Result, error};
use crate::proto::NodeProto;
use crate::proto::tensor_proto::DataType::{self, Bool, Float, Int64};
use ElementRule::{Always, CastTarget, OfInput};
use ShapeRule::{Broadcast, Columns, Labels, Matrix, OfFirst, RankOfFirst, Rows, Stated, Windows};

pub(super) const ML: &str = "ai.onnx.ml";

/// The opsets of the default domain that a model can be built for.
pub(crate) const OPSETS: RangeInclusive<u32> = 18..=29;

/// The element type of an operator's first output.
#[derive(Clone, Copy)]
pub(crate) enum ElementRule {
    OfInput(usize),
    Always(DataType),
    /// The one in its attribute `to`.
    CastTarget,
    Unknown,
}

/// The shape of an operator's first output.
#[derive(Clone, Copy)]
pub(crate) enum ShapeRule {
    OfFirst,
    /// What all inputs broadcast to.
    Broadcast,
    RankOfFirst,
    /// The batch of the input, its channels or one for each filter, and a size for each other axis.
    Windows,
    /// The one in its attribute `shape`.
    Stated,
    Matrix,
    /// A matrix with a row for each row of the input.
    Rows,
    /// The columns of a matrix that the second input lists.
    Columns,
    /// An item for each row of the input. The second output follows [`Rows`](Self::Rows).
    Labels,
    Unknown,
}

/// Every operator, once. One that came after the first of [`OPSETS`] has its opset after a colon.
const OPERATORS: &[(&str, ElementRule, ShapeRule, &str)] = &[
    (
        "",
        OfInput(0),
        OfFirst,
        "Abs Acos Acosh Asin Asinh Atan Atanh BatchNormalization BitwiseNot Ceil Celu Clip Cos Cosh
        CumProd:26 CumSum Dropout Elu Erf Exp Expm1:29 Floor Gelu:20 GroupNormalization:21 HardSigmoid
        HardSwish Hardmax Identity InstanceNormalization LRN LayerNormalization LeakyRelu Log
        Log1p:29 LogCumSumExp:29 LogSoftmax LpNormalization MeanVarianceNormalization Mish Neg Not PRelu Reciprocal Relu
        ReverseSequence Round ScatterElements ScatterND Selu Shrink Sigmoid Sign Sin Sinh Softmax
        Softplus Softsign Sqrt Swish:24 Tan Tanh ThresholdedRelu Trilu",
    ),
    (
        "",
        OfInput(0),
        Broadcast,
        "Add BitShift BitwiseAnd BitwiseOr BitwiseXor Div Max Mean Min Mod Mul Pow StringConcat:20
        Sub Sum",
    ),
    (
        "",
        OfInput(0),
        RankOfFirst,
        "Concat DepthToSpace GatherElements Pad Resize Slice SpaceToDepth Split Tile TopK Transpose",
    ),
    (
        "",
        OfInput(0),
        Windows,
        "AveragePool Conv ConvTranspose GlobalAveragePool GlobalLpPool GlobalMaxPool LpPool MaxPool",
    ),
    ("", ElementRule::Unknown, Stated, "RandomNormal RandomUniform"),
    ("", OfInput(0), Matrix, "Flatten Gemm"),
    (
        "",
        OfInput(0),
        ShapeRule::Unknown,
        "Compress Det Einsum Expand Gather GatherND MatMul Range ReduceL1 ReduceL2 ReduceLogSum
        ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum ReduceSumSquare Reshape
        Squeeze Unique Unsqueeze",
    ),
    ("", OfInput(1), OfFirst, "CastLike"),
    ("", OfInput(1), Broadcast, "Where"),
    ("", CastTarget, OfFirst, "Cast"),
    ("", Always(Bool), OfFirst, "IsInf IsNaN RegexFullMatch:20"),
    ("", Always(Bool), Broadcast, "And Equal Greater GreaterOrEqual Less LessOrEqual Or Xor"),
    ("", Always(Int64), ShapeRule::Unknown, "ArgMax ArgMin NonZero Shape Size"),
    (
        "",
        ElementRule::Unknown,
        ShapeRule::Unknown,
        "AffineGrid:20 Attention:23 Bernoulli BitCast:26 BlackmanWindow CausalConvWithState:27
        CenterCropPad Col2Im ConcatFromSequence Constant ConstantOfShape ConvInteger DFT
        DeformConv:19 DequantizeLinear DynamicQuantizeLinear EyeLike GRU GridSample
        HammingWindow HannWindow If ImageDecoder:20 LSTM LinearAttention:27 Loop
        MatMulInteger MaxRoiPool MaxUnpool MelWeightMatrix Multinomial NegativeLogLikelihoodLoss
        NonMaxSuppression OneHot Optional OptionalGetElement OptionalHasElement QLinearConv
        QLinearMatMul QuantizeLinear RMSNormalization:23 RNN RandomNormalLike
        RandomUniformLike RoiAlign RotaryEmbedding:23 STFT Scan SequenceAt
        SequenceConstruct SequenceEmpty SequenceErase SequenceInsert SequenceLength SequenceMap
        SoftmaxCrossEntropyLoss SplitToSequence StringNormalizer StringSplit:20 SwiGLU:28
        TensorScatter:24 TfIdfVectorizer DequantizePacked:29 GeGLU:29 GroupedMatMul:29 Pack:29
        Unpack:29",
    ),
    // ONNX Runtime's optimizer saves its own operator under the default domain.
    ("", ElementRule::Unknown, ShapeRule::Unknown, "SimplifiedLayerNormalization"),
    (ML, OfInput(0), OfFirst, "Binarizer Imputer"),
    (ML, Always(Float), OfFirst, "Normalizer Scaler"),
    (ML, Always(Float), Rows, "LinearRegressor SVMRegressor TreeEnsembleRegressor"),
    (ML, OfInput(0), Columns, "ArrayFeatureExtractor"),
    (ML, OfInput(0), Rows, "TreeEnsemble"),
    (ML, ElementRule::Unknown, Labels, "LinearClassifier SVMClassifier TreeEnsembleClassifier"),
    (ML, ElementRule::Unknown, OfFirst, "CategoryMapper LabelEncoder"),
    (
        ML,
        ElementRule::Unknown,
        ShapeRule::Unknown,
        "CastMap DictVectorizer FeatureVectorizer OneHotEncoder ZipMap",
    ),
];

/// What the table says of one operator.
#[derive(Clone, Copy)]
pub(crate) struct StandardOperator {
    pub(crate) element: ElementRule,
    pub(crate) shape: ShapeRule,
    first_opset: u32,
}

impl StandardOperator {
    pub(crate) fn find(domain: &str, name: &str) -> Option<Self> {
        static BY_NAME: LazyLock<FxHashMap<(&str, &str), StandardOperator>> = LazyLock::new(|| {
            let mut by_name = FxHashMap::default();
            for &(domain, element, shape, entries) in OPERATORS {
                for entry in entries.split_ascii_whitespace() {
                    let (name, opset) = entry.split_once(':').unwrap_or((entry, ""));
                    let first_opset = opset.parse().unwrap_or(*OPSETS.start());
                    by_name
                        .insert((domain, name), StandardOperator { element, shape, first_opset });
                }
            }
            by_name
        });
        BY_NAME.get(&(domain, name)).copied()
    }
}

/// Whether a node is of the default domain, and among some operators that spaces separate.
pub(super) fn is_among(node: &NodeProto, operators: &str) -> bool {
    node.domain().is_empty() && operators.split_ascii_whitespace().any(|own| own == node.op_type())
}

/// The versions of its domain under which a node means what it does under `stated`.
pub(super) fn versions(node: &NodeProto, stated: Option<i64>) -> Result<RangeInclusive<i64>> {
    let has_tensors = || node.attribute.iter().any(|own| own.name().ends_with("_tensor"));
    let within = |domain| StandardOperator::find(domain, node.op_type());
    let (oldest, newest) = match (node.domain(), node.op_type()) {
        ("", _) if let Some(operator) = within("") => (operator.first_opset.into(), i64::MAX),
        ("", _) if within(ML).is_some() => {
            return Err(error!(Value, "the operator is in the domain {ML:?}"));
        }
        ("", _) => {
            let (first, last) = OPSETS.into_inner();
            return Err(error!(Value, "ONNX has no such operator in opsets {first} to {last}"));
        }
        (ML, "LabelEncoder") => (if has_tensors() { 4 } else { 2 }, i64::MAX),
        (ML, "TreeEnsembleClassifier" | "TreeEnsembleRegressor") => {
            (if has_tensors() { 3 } else { 1 }, 4)
        }
        (ML, "TreeEnsemble") => (5, i64::MAX),
        (ML, _) if within(ML).is_some() => (1, i64::MAX),
        (ML, _) => return Err(error!(Value, "the domain {ML:?} has no such operator")),
        _ => (1, stated.unwrap_or(i64::MAX)),
    };
    Ok(oldest.max(stated.unwrap_or(1)).min(newest)..=newest)
}

pub(super) fn is_random(node: &NodeProto) -> bool {
    let operators =
        "Bernoulli Multinomial RandomNormal RandomNormalLike RandomUniform RandomUniformLike";
    is_among(node, operators)
}
