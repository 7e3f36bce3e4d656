from collections.abc import Sequence
from typing import Literal, TypeAlias

from .._types import Operand, Sizes
from .array import Array

_PerAxis: TypeAlias = int | Sequence[int]
_Padding: TypeAlias = _PerAxis | Literal["valid", "same"]

def conv(
    x: Array,
    w: Array,
    b: Array | None = None,
    stride: _PerAxis = 1,
    padding: _Padding = 0,
    dilation: _PerAxis = 1,
    groups: int = 1,
) -> Array: ...
def conv_transpose(
    x: Array,
    w: Array,
    b: Array | None = None,
    stride: _PerAxis = 1,
    padding: _PerAxis = 0,
    output_padding: _PerAxis = 0,
    groups: int = 1,
    dilation: _PerAxis = 1,
) -> Array: ...
def max_pool(
    x: Array,
    size: _PerAxis,
    stride: _PerAxis | None = None,
    padding: _Padding = 0,
    dilation: _PerAxis = 1,
) -> Array: ...
def avg_pool(
    x: Array, size: _PerAxis, stride: _PerAxis | None = None, padding: _Padding = 0
) -> Array: ...
def resize(x: Array, sizes: Sizes, mode: str = "nearest") -> Array: ...
def layer_norm(
    x: Array, weight: Array | None = None, bias: Array | None = None, eps: float = 1e-5
) -> Array: ...
def rms_norm(x: Array, weight: Array | None = None, eps: float | None = None) -> Array: ...
def batch_norm(
    x: Array,
    running_mean: Array | None = None,
    running_var: Array | None = None,
    weight: Array | None = None,
    bias: Array | None = None,
    *,
    eps: float = 1e-5,
) -> Array: ...
def group_norm(
    x: Array,
    num_groups: int,
    weight: Array | None = None,
    bias: Array | None = None,
    eps: float = 1e-5,
) -> Array: ...
def relu(x: Array) -> Array: ...
def gelu(x: Array, approximate: Literal["none", "tanh"] = "none") -> Array: ...
def silu(x: Array) -> Array: ...
def softplus(x: Array) -> Array: ...
def cross_entropy(
    logits: Array,
    target: Array,
    weight: Array | None = None,
    *,
    ignore_index: int = -100,
    reduction: Literal["mean", "sum", "none"] = "mean",
) -> Array: ...
def attention(
    q: Array,
    k: Array,
    v: Array,
    mask: Array | None = None,
    causal: bool = False,
    scale: float | None = None,
) -> Array: ...
def rotary(
    x: Array, cos: Array, sin: Array, positions: Array | None = None, interleaved: bool = False
) -> Array: ...
def nms(boxes: Array, scores: Array, iou_threshold: float) -> Array: ...
def quantize(w: Operand, /, bits: int = 8, block: int = 32) -> Array: ...
