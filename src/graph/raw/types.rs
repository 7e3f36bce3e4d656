//! What the library knows of the results of raw operators.

use super::catalog::{ML, is_among};
use super::messages::find;
use crate::element::ElementType::{self, Bool, F32};
use crate::error::Result;
use crate::graph::{Var, VarType};
use crate::proto::NodeProto;

/// How the first output follows from the inputs.
#[derive(Clone, Copy)]
enum Rule {
    /// The shape of the first input, and its element type or a fixed one.
    Like(Option<ElementType>),
    /// The shape that all inputs broadcast to, and the first one's element type or a fixed one.
    Broadcast(Option<ElementType>),
    Cast,
    Where,
}

const RULES: &[(&str, &str, Rule)] = &[
    (
        "",
        "Abs Acos Acosh Asin Asinh Atan Atanh BatchNormalization BitwiseNot Ceil Celu Clip Cos Cosh
        CumProd CumSum Dropout Elu Erf Exp Floor Gelu GroupNormalization HardSigmoid HardSwish
        Hardmax Identity InstanceNormalization LRN LayerNormalization LeakyRelu Log LogSoftmax
        LpNormalization MeanVarianceNormalization Mish Neg Not PRelu Reciprocal Relu
        ReverseSequence Round ScatterElements ScatterND Selu Shrink Sigmoid Sign Sin Sinh Softmax
        Softplus Softsign Sqrt Swish Tan Tanh ThresholdedRelu Trilu",
        Rule::Like(None),
    ),
    ("", "IsInf IsNaN RegexFullMatch", Rule::Like(Some(Bool))),
    (
        "",
        "Add And BitShift BitwiseAnd BitwiseOr BitwiseXor Div Max Mean Min Mod Mul Or Pow
        StringConcat Sub Sum Xor",
        Rule::Broadcast(None),
    ),
    ("", "Equal Greater GreaterOrEqual Less LessOrEqual", Rule::Broadcast(Some(Bool))),
    ("", "Cast", Rule::Cast),
    ("", "Where", Rule::Where),
    (ML, "Binarizer Imputer", Rule::Like(None)),
    (ML, "Normalizer Scaler", Rule::Like(Some(F32))),
];

fn rule(node: &NodeProto) -> Option<Rule> {
    let found =
        RULES.iter().find(|(domain, names, _)| *domain == node.domain() && is_among(node, names));
    found.map(|&(_, _, rule)| rule)
}

/// The type of a node's first output, if a rule gives it.
pub(crate) fn output_type(node: &NodeProto, inputs: &[Var]) -> Result<Option<VarType>> {
    let (Some(rule), [x, rest @ ..]) = (rule(node), inputs) else { return Ok(None) };
    let whole = || rest.iter().try_fold(x.shape().clone(), |all, y| all.broadcast(y.shape()));
    let (element, shape) = match rule {
        Rule::Like(element) => (element.or(Some(x.element())), x.shape().clone()),
        Rule::Broadcast(element) => (element.or(Some(x.element())), whole()?),
        Rule::Where => (rest.first().map(Var::element), whole()?),
        Rule::Cast => {
            let code = find(node, "to").and_then(|to| to.i().try_into().ok());
            (code.and_then(ElementType::from_code), x.shape().clone())
        }
    };
    Ok(element.map(|element| (element, shape)))
}

/// The rank of a node's first output. It covers what usually leads up to a Softmax, whose upgrade
/// is shorter for a known rank.
pub(super) fn output_rank(node: &NodeProto, rank: impl Fn(&str) -> Option<usize>) -> Option<usize> {
    let ranks = || node.input.iter().map(|name| rank(name));
    let greatest = || ranks().try_fold(0, |greatest, rank| Some(greatest.max(rank?)));
    let length = |name| find(node, name).map(|list| list.ints.len());
    match (rule(node), node.domain(), node.op_type()) {
        (Some(Rule::Like(_) | Rule::Cast), ..) => ranks().next()?,
        (Some(Rule::Broadcast(_) | Rule::Where), ..) => greatest(),
        (_, "", "Flatten" | "Gemm") => Some(2),
        (_, "", "MatMul") if ranks().all(|rank| rank >= Some(2)) => greatest(),
        (_, "", "Transpose") => length("perm"),
        (_, "", "Unsqueeze") => Some(ranks().next()?? + length("axes")?),
        (_, "", "Concat" | "Slice") => ranks().next()?,
        _ => None,
    }
}
