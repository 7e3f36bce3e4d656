//! The kernel table: which operators tract reads, and on which element types they run right.

use crate::element::ElementType::{self, *};

/// Those of the default domain and of `ai.onnx.ml` that it reads.
const OPERATORS: &str = "Abs Acos Acosh Add And ArgMax ArgMin ArrayFeatureExtractor Asin Asinh Atan
    Atanh Attention AveragePool BatchNormalization BitShift BitwiseAnd BitwiseNot BitwiseOr BitwiseXor
    BlackmanWindow Cast CastLike CategoryMapper Ceil Celu Clip Compress Concat Constant ConstantOfShape
    Conv ConvInteger ConvTranspose Cos Cosh CumSum DFT DepthToSpace DequantizeLinear Div Dropout
    DynamicQuantizeLinear Einsum Elu Equal Erf Exp Expand EyeLike Flatten Floor GRU Gather
    GatherElements GatherND Gelu Gemm GlobalAveragePool GlobalLpPool GlobalMaxPool Greater
    GreaterOrEqual GridSample GroupNormalization HammingWindow HannWindow HardSigmoid HardSwish Hardmax
    Identity If InstanceNormalization IsInf IsNaN LRN LSTM LayerNormalization LeakyRelu Less LessOrEqual
    LinearClassifier LinearRegressor Log LogSoftmax LpNormalization MatMul MatMulInteger Max MaxPool
    Mean MeanVarianceNormalization MelWeightMatrix Min Mish Mod Mul Multinomial Neg NonMaxSuppression
    NonZero Normalizer Not OneHot Or PRelu Pad Pow QLinearConv QLinearMatMul QuantizeLinear
    RMSNormalization RNN RandomNormal RandomNormalLike RandomUniform RandomUniformLike Range Reciprocal
    ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum
    ReduceSumSquare Relu Reshape Resize RotaryEmbedding Round STFT Scan ScatterElements ScatterND Selu
    Shape Shrink Sigmoid Sign SimplifiedLayerNormalization Sin Sinh Size Slice Softmax Softplus Softsign
    SpaceToDepth Split Sqrt Squeeze Sub Sum Swish Tan Tanh ThresholdedRelu Tile TopK Transpose
    TreeEnsembleClassifier Trilu Unsqueeze Where Xor";

pub(super) fn reads(operator: &str) -> bool {
    OPERATORS.split_ascii_whitespace().any(|own| own == operator)
}

/// Whether an operator has a correct kernel. One that is not listed has all that lowering asks for.
pub(super) fn has(operator: &str, element: ElementType, is_fast: bool) -> bool {
    match operator {
        // In float32 these are approximations, which clamp their operand.
        "Exp" | "Log" | "Tanh" | "Erf" => is_fast || element == F64,
        // These overflow early or cancel.
        "Asinh" | "Acosh" | "Atanh" => is_fast || element == F64,
        "ReduceMax" | "ReduceMin" | "ReduceProd" | "ArgMax" | "ArgMin" => {
            !matches!(element, U32 | U64)
        }
        "Pad" => element != Bool,
        _ => true,
    }
}
