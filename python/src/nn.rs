//! The layers of neural networks.

use onnxarray::nn::{self, Interpolation, LossReduction, Pairing, Window};
use pyo3::exceptions::PyValueError;

use crate::parameters::{choice, one_or_many};
use crate::prelude::*;

/// A number for all spatial axes, or one for each.
struct PerAxis(nn::PerAxis);

impl PerAxis {
    fn all(number: usize) -> Self {
        Self(number.into())
    }
}

impl FromPyObject<'_, '_> for PerAxis {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let numbers = one_or_many::<i64>(object)?.into_iter().map(|own| own.try_into().ok());
        let numbers: Option<Vec<usize>> = numbers.collect();
        numbers
            .map(|own| Self(own.into()))
            .ok_or_else(|| PyValueError::new_err("a size, stride, padding or dilation is negative"))
    }
}

/// Numbers, `"valid"` or `"same"`, as the window that has that padding.
struct Padded(Window);

impl FromPyObject<'_, '_> for Padded {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        Ok(Self(match object.extract::<&str>() {
            Ok(word) if choice("padding", word, &[("valid", false), ("same", true)])? => {
                Window::new().same()
            }
            Ok(_) => Window::new(),
            Err(_) => Window::new().padding(object.extract::<PerAxis>()?.0),
        }))
    }
}

fn given(array: &Option<Array>) -> Option<&ox::Array> {
    array.as_deref()
}

/// Correlates `x`, of shape `(batch, channels, ...)`, with the filters `w`, and adds the bias `b`.
#[pyfunction]
#[pyo3(signature = (x, w, b=None, stride=PerAxis::all(1), padding=Padded(Window::new()), dilation=PerAxis::all(1), groups=1))]
#[pyo3(text_signature = "(x, w, b=None, stride=1, padding=0, dilation=1, groups=1)")]
fn conv(
    x: Array,
    w: Array,
    b: Option<Array>,
    stride: PerAxis,
    padding: Padded,
    dilation: PerAxis,
    groups: usize,
) -> PyResult<Array> {
    let window = padding.0.stride(stride.0).dilation(dilation.0).groups(groups);
    compute(&[&x, &w], || nn::conv(&x, &w, given(&b), window))
}

/// The transpose of `conv`, with filters of shape `(channels, filters / groups, ...)`.
#[pyfunction]
#[pyo3(signature = (x, w, b=None, stride=PerAxis::all(1), padding=PerAxis::all(0), output_padding=PerAxis::all(0), groups=1, dilation=PerAxis::all(1)))]
#[pyo3(
    text_signature = "(x, w, b=None, stride=1, padding=0, output_padding=0, groups=1, dilation=1)"
)]
#[expect(clippy::too_many_arguments, reason = "they are PyTorch's")]
fn conv_transpose(
    x: Array,
    w: Array,
    b: Option<Array>,
    stride: PerAxis,
    padding: PerAxis,
    output_padding: PerAxis,
    groups: usize,
    dilation: PerAxis,
) -> PyResult<Array> {
    let window = Window::new().stride(stride.0).padding(padding.0).dilation(dilation.0);
    let window = window.output_padding(output_padding.0).groups(groups);
    compute(&[&x, &w], || nn::conv_transpose(&x, &w, given(&b), window))
}

/// The greatest item of each window. The stride is the size unless it is given.
#[pyfunction]
#[pyo3(signature = (x, size, stride=None, padding=Padded(Window::new()), dilation=PerAxis::all(1)))]
#[pyo3(text_signature = "(x, size, stride=None, padding=0, dilation=1)")]
fn max_pool(
    x: Array,
    size: PerAxis,
    stride: Option<PerAxis>,
    padding: Padded,
    dilation: PerAxis,
) -> PyResult<Array> {
    let window = padding.0.stride(stride.map_or(size.0.clone(), |own| own.0)).dilation(dilation.0);
    compute(&[&x], || nn::max_pool(&x, size.0, window))
}

/// The mean of each window, in which the padding counts as zeros.
#[pyfunction]
#[pyo3(signature = (x, size, stride=None, padding=Padded(Window::new())))]
#[pyo3(text_signature = "(x, size, stride=None, padding=0)")]
fn avg_pool(x: Array, size: PerAxis, stride: Option<PerAxis>, padding: Padded) -> PyResult<Array> {
    let window = padding.0.stride(stride.map_or(size.0.clone(), |own| own.0));
    compute(&[&x], || nn::avg_pool(&x, size.0, window))
}

/// `x` with new spatial sizes, by the mode `"nearest"`, `"linear"` or `"cubic"`, or PyTorch's names.
#[pyfunction]
#[pyo3(signature = (x, sizes, mode="nearest"))]
fn resize(x: Array, sizes: Sizes, mode: &str) -> PyResult<Array> {
    use Interpolation::{Cubic, Linear, Nearest};
    let modes = [
        ("nearest", Nearest),
        ("linear", Linear),
        ("cubic", Cubic),
        ("bilinear", Linear),
        ("trilinear", Linear),
        ("bicubic", Cubic),
    ];
    let mode = choice("mode", mode, &modes)?;
    compute(&[&x], || nn::resize(&x, sizes.get(), mode))
}

/// Standardizes the last axis, or as many last axes as the weight or the bias has.
#[pyfunction]
#[pyo3(signature = (x, weight=None, bias=None, eps=1e-5))]
#[pyo3(text_signature = "(x, weight=None, bias=None, eps=1e-5)")]
fn layer_norm(x: Array, weight: Option<Array>, bias: Option<Array>, eps: f64) -> PyResult<Array> {
    compute(&[&x], || nn::layer_norm(&x, given(&weight), given(&bias), eps))
}

/// Divides by the root of the mean square. `eps` is by default the precision of float32, or of float64.
#[pyfunction]
#[pyo3(signature = (x, weight=None, eps=None))]
fn rms_norm(x: Array, weight: Option<Array>, eps: Option<f64>) -> PyResult<Array> {
    let is_narrow = ox::finfo(&x.dtype()).is_ok_and(|own| own.bits < 64);
    let eps = eps.unwrap_or(if is_narrow { f32::EPSILON.into() } else { f64::EPSILON });
    compute(&[&x], || nn::rms_norm(&x, given(&weight), eps))
}

/// Standardizes each channel by a stored mean and variance, or without them by those of `x`.
#[pyfunction]
#[pyo3(signature = (x, running_mean=None, running_var=None, weight=None, bias=None, *, eps=1e-5))]
#[pyo3(
    text_signature = "(x, running_mean=None, running_var=None, weight=None, bias=None, *, eps=1e-5)"
)]
fn batch_norm(
    x: Array,
    running_mean: Option<Array>,
    running_var: Option<Array>,
    weight: Option<Array>,
    bias: Option<Array>,
    eps: f64,
) -> PyResult<Array> {
    if running_mean.is_some() != running_var.is_some() {
        return Err(PyValueError::new_err(
            "batch_norm: give both running_mean and running_var, or neither",
        ));
    }
    let stored = given(&running_mean).zip(given(&running_var));
    compute(&[&x], || nn::batch_norm(&x, stored, given(&weight), given(&bias), eps))
}

/// Standardizes each group of channels, in each item of the batch.
#[pyfunction]
#[pyo3(signature = (x, num_groups, weight=None, bias=None, eps=1e-5))]
#[pyo3(text_signature = "(x, num_groups, weight=None, bias=None, eps=1e-5)")]
fn group_norm(
    x: Array,
    num_groups: usize,
    weight: Option<Array>,
    bias: Option<Array>,
    eps: f64,
) -> PyResult<Array> {
    compute(&[&x], || nn::group_norm(&x, num_groups, given(&weight), given(&bias), eps))
}

/// `max(x, 0)`, whose derivative at 0 is 0.
#[pyfunction]
fn relu(x: Array) -> PyResult<Array> {
    compute(&[&x], || nn::relu(&x))
}

/// `x` times the normal distribution function of it, or with `approximate="tanh"` nearly that.
#[pyfunction]
#[pyo3(signature = (x, approximate="none"))]
fn gelu(x: Array, approximate: &str) -> PyResult<Array> {
    let by_tanh = choice("approximate", approximate, &[("none", false), ("tanh", true)])?;
    compute(&[&x], || if by_tanh { nn::gelu_tanh(&x) } else { nn::gelu(&x) })
}

/// `x * sigmoid(x)`.
#[pyfunction]
fn silu(x: Array) -> PyResult<Array> {
    compute(&[&x], || nn::silu(&x))
}

/// `log(1 + exp(x))`, without overflow.
#[pyfunction]
fn softplus(x: Array) -> PyResult<Array> {
    compute(&[&x], || nn::softplus(&x))
}

/// The cross entropy of classes or probabilities and the softmax of `logits` along axis 1.
#[pyfunction]
#[pyo3(signature = (logits, target, weight=None, *, ignore_index=-100, reduction="mean"))]
#[pyo3(text_signature = "(logits, target, weight=None, *, ignore_index=-100, reduction='mean')")]
fn cross_entropy(
    logits: Array,
    target: Array,
    weight: Option<Array>,
    ignore_index: i64,
    reduction: &str,
) -> PyResult<Array> {
    let reductions =
        [("mean", LossReduction::Mean), ("sum", LossReduction::Sum), ("none", LossReduction::None)];
    let loss = nn::Loss::new().ignore_index(ignore_index).reduction(choice(
        "reduction",
        reduction,
        &reductions,
    )?);
    let loss = given(&weight).into_iter().fold(loss, nn::Loss::weight);
    compute(&[&logits], || nn::cross_entropy(&logits, &target, loss))
}

/// `softmax(q @ k.mT * scale) @ v` on shapes `(batch, heads, length, width)`. A mask is true where a
/// query may attend, or is added to the scores. `k` and `v` may have fewer heads.
#[pyfunction]
#[pyo3(signature = (q, k, v, mask=None, causal=false, scale=None))]
fn attention(
    q: Array,
    k: Array,
    v: Array,
    mask: Option<Array>,
    causal: bool,
    scale: Option<f64>,
) -> PyResult<Array> {
    let options =
        given(&mask).into_iter().fold(nn::Attention::new().causal(causal), nn::Attention::mask);
    let options = scale.into_iter().fold(options, nn::Attention::scale);
    compute(&[&q, &k], || nn::attention(&q, &k, &v, options))
}

/// Turns pairs of items of each head by the angles of their position, given as two tables.
#[pyfunction]
#[pyo3(signature = (x, cos, sin, positions=None, interleaved=false))]
fn rotary(
    x: Array,
    cos: Array,
    sin: Array,
    positions: Option<Array>,
    interleaved: bool,
) -> PyResult<Array> {
    let pairing = if interleaved { Pairing::Interleaved } else { Pairing::Halves };
    compute(&[&x], || nn::rotary(&x, &cos, &sin, given(&positions), pairing))
}

/// The positions of the boxes `(x1, y1, x2, y2)` that no better one overlaps, from the best down.
#[pyfunction]
fn nms(boxes: Array, scores: Array, iou_threshold: f64) -> PyResult<Array> {
    compute(&[&boxes, &scores], || nn::nms(&boxes, &scores, iou_threshold))
}

/// Rounds a matrix of weights so that a model stores each in 8 or 4 bits.
///
/// Each `block` neighbouring items of a column share a scale. Pass the matrix as it stands in
/// `x @ w`; a table of embeddings that also gives logits is `quantize(table.mT).mT`.
#[pyfunction]
#[pyo3(signature = (w, /, bits=8, block=32))]
fn quantize(w: Operand, bits: u32, block: usize) -> PyResult<Array> {
    let w = w.into_array()?;
    compute(&[&w], || ox::nn::quantize(&w, bits, block))
}

exports!(
    attention,
    avg_pool,
    batch_norm,
    conv,
    conv_transpose,
    cross_entropy,
    gelu,
    group_norm,
    layer_norm,
    max_pool,
    nms,
    quantize,
    relu,
    resize,
    rms_norm,
    rotary,
    silu,
    softplus,
);
