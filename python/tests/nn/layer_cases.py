"""Calls of each layer, written once for onnxarray and for PyTorch."""

from typing import NamedTuple

import numpy as np


class Case(NamedTuple):
    #: A call on the namespace `nn`, and on the operands `a`, `b`, `c` and so on.
    code: str
    operands: list[np.ndarray]
    #: With fast math, the model is this one node.
    operator: str | None
    since: int

    def __call__(self, nn, *operands):
        return eval(self.code, {"nn": nn, **dict(zip("abcde", operands, strict=False))})

    @property
    def name(self):
        return " ".join([self.code, *("x".join(map(str, x.shape)) for x in self.operands)])


def wave(*shape):
    """Numbers without a tie, which float16 holds."""
    count = int(np.prod(shape))
    order = np.argsort(np.sin(np.arange(count) * (1.7 + count) + len(shape)))
    return ((order - count // 2) / 2 ** np.ceil(np.log2(count / 4))).reshape(shape)


def case(code, *operands, operator=None, since=21):
    operands = [wave(*x) if isinstance(x, tuple) else np.asarray(x) for x in operands]
    return Case(f"nn.{code}", operands, operator, since)


def alike(operator, *cases, since=21):
    return [own._replace(operator=operator, since=since) for own in cases]


IMAGES, HEADS, FEWER = (2, 2, 5, 6), (2, 4, 3, 4), (2, 2, 5, 4)
ALLOWED = wave(2, 1, 3, 5) > -0.7
NONE_IN_A_ROW = ALLOWED & np.array([[True], [False], [True]])
CLASSES = np.array([2, -100, 0, 2])
CORNERS = np.abs(wave(12, 2))
BOXES = np.hstack([CORNERS, CORNERS + 1 + CORNERS[::-1] / 2])
PLACES = np.array([[4, 0, 1], [2, 2, 3]])

CASES = [
    *alike(
        "Conv",
        case("conv(a, b, c)", (2, 2, 6), (3, 2, 3), (3,)),
        case("conv(a, b, c, stride=2, padding=1)", IMAGES, (3, 2, 3, 3), (3,)),
        case("conv(a, b, stride=(3, 1), padding=(0, 2), dilation=(1, 2))", IMAGES, (1, 2, 1, 3)),
        case("conv(a, b, stride=2, dilation=2, groups=2)", (2, 4, 5, 6), (6, 2, 2, 2)),
        case("conv(a, b, padding=1, groups=2)", (1, 2, 2, 3, 3), (2, 1, 2, 3, 2)),
        case("conv(a, b.with_shape((1, 2, 2, 3)), padding='same')", IMAGES, (1, 2, 2, 3)),
    ),
    case("conv(a, b, padding='valid')", (2, 6), (3, 2, 3)),
    *alike(
        "ConvTranspose",
        case("conv_transpose(a, b, c, 2, 1, 1)", (2, 2, 2, 3), (2, 3, 3, 2), (3,)),
        case("conv_transpose(a, b, stride=3, groups=2, dilation=2)", (2, 4, 3), (4, 3, 2)),
        case("conv_transpose(a, b, padding=(0, 1, 0))", (1, 1, 2, 3, 2), (1, 2, 2, 2, 1)),
    ),
    *alike(
        "MaxPool",
        case("max_pool(a, 2)", IMAGES),
        case("max_pool(a, 3, 2, 1)", IMAGES),
        case("max_pool(a, 2, 1, 1, 2)", (2, 2, 7)),
        case("max_pool(a, (1, 2, 3))", (1, 2, 2, 4, 4)),
    ),
    *alike(
        "AveragePool",
        case("avg_pool(a, 2)", (2, 2, 7)),
        case("avg_pool(a, (3, 2), 2, 1)", IMAGES),
        case("avg_pool(a, 2, 1)", (1, 2, 2, 3, 3)),
    ),
    *alike(
        "Resize",
        *(
            case(f"resize(a, (7, 4), '{mode}')", IMAGES)
            for mode in ("nearest", "bilinear", "bicubic")
        ),
        *(case(f"resize(a, 10, '{mode}')", (2, 2, 3)) for mode in ("nearest", "linear")),
        case("resize(a, (1, 5, 2), 'trilinear')", (1, 2, 2, 3, 3)),
    ),
    *alike(
        "LayerNormalization",
        case("layer_norm(a)", (3, 4)),
        case("layer_norm(a, b, c, 0.5)", (2, 3, 4), (4,), (4,)),
        case("layer_norm(a, bias=b)", (2, 3, 4), (3, 4)),
    ),
    *alike(
        "RMSNormalization",
        case("rms_norm(a, eps=0.25)", (4,)),
        case("rms_norm(a, b, 1e-6)", (2, 3, 4), (4,)),
        since=23,
    ),
    *alike(
        "BatchNormalization",
        case("batch_norm(a, b, c, d, e)", IMAGES, (2,), [0.5, 2], [3.0, -1], [1.0, 2]),
        case("batch_norm(a, b, c, eps=0.5)", (3, 2), (2,), [0.5, 2]),
    ),
    case("batch_norm(a, weight=b)", (3, 2, 2), [3.0, -1]),
    *alike(
        "GroupNormalization",
        case("group_norm(a, 2, b, c)", (2, 4, 3), (4,), [1.0, 2, 3, 5]),
        case("group_norm(a, 1)", IMAGES),
    ),
    case("relu(a)", (3, 3), operator="Relu"),
    *alike("Gelu", case("gelu(a)", (3, 3)), case("gelu(a, 'tanh')", (3, 3))),
    case("silu(a)", (3, 3), operator="Swish", since=24),
    case("softplus(a)", [-100, -3, 0, 2, 100.0], operator="Softplus"),
    *alike(
        "SoftmaxCrossEntropyLoss",
        case("cross_entropy(a, b)", (4, 3), CLASSES),
        case("cross_entropy(a, b, c)", (4, 3), CLASSES, [1, 2, 0.5]),
        case("cross_entropy(a, b, reduction='none')", (2, 3, 2), CLASSES.reshape(2, 2)),
        case("cross_entropy(a, b, ignore_index=0, reduction='sum')", (2, 3), [0, 1]),
    ),
    case("cross_entropy(a, b)", (3,), 1),
    case("cross_entropy(a, b, c)", (2, 3), [[0.5, 0.5, 0], [0.25, 0.25, 0.5]], [1, 2, 0.5]),
    *alike(
        "Attention",
        case("attention(a, b, c)", HEADS, (2, 4, 5, 4), (2, 4, 5, 2)),
        case("attention(a, b, c, causal=True, scale=0.25)", HEADS, FEWER, -wave(*FEWER)),
        case("attention(a, b, c, d)", HEADS, (2, 1, 5, 4), (2, 1, 5, 3), ALLOWED),
        case("attention(a, b, c, d)", HEADS, FEWER, FEWER, NONE_IN_A_ROW),
        case("attention(a, b, c, d)", HEADS, FEWER, FEWER, (3, 5)),
        case("attention(a, b, c, d, True)", HEADS, FEWER, FEWER, NONE_IN_A_ROW[0, 0]),
        since=23,
    ),
    case("attention(a, b, c, d, scale=-1)", HEADS, FEWER, FEWER, ALLOWED[:, :, :1]),
    *alike(
        "RotaryEmbedding",
        case("rotary(a, b, c, d)", HEADS, (5, 2), -wave(5, 2)[::-1], PLACES),
        case("rotary(a, b, c, d, True)", (2, 1, 3, 6), (5, 2), -wave(5, 2)[::-1], PLACES),
        since=23,
    ),
    case("rotary(a, b, c)", HEADS, (5, 1), -wave(5, 1)[::-1]),
    *(case(f"nms(a, b, {limit})", BOXES, (12,)) for limit in (0, 0.3, 1)),
    case("stft(a, 8, 3, window=b)", (2, 20), (8,)),
    case("stft(a, 6, window=b, center=False)", (9,), (3,)),
    case("stft(a, 4)", (2, 7)),
]
