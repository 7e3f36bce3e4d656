//! Which operators the standard has, and under which versions of their domain.

use std::ops::RangeInclusive;

use crate::error::{Result, error};
use crate::proto::NodeProto;

pub(super) const ML: &str = "ai.onnx.ml";

/// The opsets of the default domain that a model can be built for.
pub(super) const OPSETS: RangeInclusive<i64> = 18..=28;

/// The operators of the default domain, by the first of [`OPSETS`] that has them.
const DEFAULT_DOMAIN: &[(i64, &str)] = &[
    (
        18,
        "Abs Acos Acosh Add And ArgMax ArgMin Asin Asinh Atan Atanh AveragePool BatchNormalization
        Bernoulli BitShift BitwiseAnd BitwiseNot BitwiseOr BitwiseXor BlackmanWindow Cast CastLike
        Ceil Celu CenterCropPad Clip Col2Im Compress Concat ConcatFromSequence Constant
        ConstantOfShape Conv ConvInteger ConvTranspose Cos Cosh CumSum DFT DepthToSpace
        DequantizeLinear Det Div Dropout DynamicQuantizeLinear Einsum Elu Equal Erf Exp Expand
        EyeLike Flatten Floor GRU Gather GatherElements GatherND Gemm GlobalAveragePool GlobalLpPool
        GlobalMaxPool Greater GreaterOrEqual GridSample HammingWindow HannWindow HardSigmoid
        HardSwish Hardmax Identity If InstanceNormalization IsInf IsNaN LRN LSTM LayerNormalization
        LeakyRelu Less LessOrEqual Log LogSoftmax Loop LpNormalization LpPool MatMul MatMulInteger
        Max MaxPool MaxRoiPool MaxUnpool Mean MeanVarianceNormalization MelWeightMatrix Min Mish Mod
        Mul Multinomial Neg NegativeLogLikelihoodLoss NonMaxSuppression NonZero Not OneHot Optional
        OptionalGetElement OptionalHasElement Or PRelu Pad Pow QLinearConv QLinearMatMul
        QuantizeLinear RNN RandomNormal RandomNormalLike RandomUniform RandomUniformLike Range
        Reciprocal ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin
        ReduceProd ReduceSum ReduceSumSquare Relu Reshape Resize ReverseSequence RoiAlign Round STFT
        Scan ScatterElements ScatterND Selu SequenceAt SequenceConstruct SequenceEmpty SequenceErase
        SequenceInsert SequenceLength SequenceMap Shape Shrink Sigmoid Sign Sin Sinh Size Slice
        Softmax SoftmaxCrossEntropyLoss Softplus Softsign SpaceToDepth Split SplitToSequence Sqrt
        Squeeze StringNormalizer Sub Sum Tan Tanh TfIdfVectorizer ThresholdedRelu Tile TopK
        Transpose Trilu Unique Unsqueeze Where Xor",
    ),
    // ONNX Runtime's optimizer saves its own operator under the default domain.
    (18, "SimplifiedLayerNormalization"),
    (19, "DeformConv"),
    (20, "AffineGrid Gelu ImageDecoder RegexFullMatch StringConcat StringSplit"),
    (21, "GroupNormalization"),
    (23, "Attention RMSNormalization RotaryEmbedding"),
    (24, "Swish TensorScatter"),
    (26, "BitCast CumProd"),
    (27, "CausalConvWithState LinearAttention"),
    (28, "SwiGLU"),
];

const ML_DOMAIN: &str = "ArrayFeatureExtractor Binarizer CastMap CategoryMapper DictVectorizer
    FeatureVectorizer Imputer LabelEncoder LinearClassifier LinearRegressor Normalizer OneHotEncoder
    SVMClassifier SVMRegressor Scaler TreeEnsemble TreeEnsembleClassifier TreeEnsembleRegressor
    ZipMap";

/// Whether a node's operator is among some names that spaces separate.
pub(super) fn is_among(node: &NodeProto, operators: &str) -> bool {
    operators.split_ascii_whitespace().any(|operator| operator == node.op_type())
}

/// The versions of its domain under which a node means what it does under `stated`.
pub(super) fn versions(node: &NodeProto, stated: Option<i64>) -> Result<RangeInclusive<i64>> {
    let has_tensors = || node.attribute.iter().any(|own| own.name().ends_with("_tensor"));
    let (oldest, newest) = match (node.domain(), node.op_type()) {
        ("", _) => match DEFAULT_DOMAIN.iter().find(|(_, names)| is_among(node, names)) {
            Some(&(first, _)) => (first, i64::MAX),
            None if is_among(node, ML_DOMAIN) => {
                return Err(error!(Value, "the operator is in the domain {ML:?}"));
            }
            None => return Err(error!(Value, "ONNX has no such operator in opsets 18 to 28")),
        },
        (ML, "LabelEncoder") => (if has_tensors() { 4 } else { 2 }, i64::MAX),
        (ML, "TreeEnsembleClassifier" | "TreeEnsembleRegressor") => {
            (if has_tensors() { 3 } else { 1 }, 4)
        }
        (ML, "TreeEnsemble") => (5, i64::MAX),
        (ML, _) if is_among(node, ML_DOMAIN) => (1, i64::MAX),
        (ML, _) => return Err(error!(Value, "the domain {ML:?} has no such operator")),
        _ => (1, stated.unwrap_or(i64::MAX)),
    };
    Ok(oldest.max(stated.unwrap_or(1)).min(newest)..=newest)
}

pub(super) fn is_random(node: &NodeProto) -> bool {
    let operators =
        "Bernoulli Multinomial RandomNormal RandomNormalLike RandomUniform RandomUniformLike";
    node.domain().is_empty() && is_among(node, operators)
}
