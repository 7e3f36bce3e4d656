"""Stores PyTorch's result and gradients for each case, so that the tests need no PyTorch."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import torch
import torch.nn.functional as F
import torchvision
from layer_cases import CASES, wave


def by_rank(stem, operand):
    """PyTorch has a function for each number of spatial axes."""
    return lambda *args, **kwargs: getattr(F, f"{stem}{args[operand].ndim - 2}d")(*args, **kwargs)


def layer_norm(x, weight=None, bias=None, eps=1e-5):
    sizes = [own.shape for own in (weight, bias) if own is not None] or [x.shape[-1:]]
    return F.layer_norm(x, sizes[0], weight, bias, eps)


def batch_norm(x, mean=None, var=None, weight=None, bias=None, eps=1e-5):
    if mean is None:
        return F.batch_norm(x, None, None, weight, bias, training=True, eps=eps)
    # PyTorch has no gradient in the statistics, so they come in by the formula.
    one, zero = torch.ones_like(var.detach()), torch.zeros_like(var.detach())
    each = (-1, *[1] * (x.ndim - 2))
    scaled = (x - mean.reshape(each)) * torch.sqrt((1 + eps) / (var + eps)).reshape(each)
    return F.batch_norm(scaled, zero, one, weight, bias, eps=eps)


def attention(q, k, v, mask=None, causal=False, scale=None):
    if causal and mask is not None:
        mask, causal = mask.tril(), False
    return F.scaled_dot_product_attention(q, k, v, mask, 0, causal, scale=scale, enable_gqa=True)


def rotary(x, cos, sin, positions=None, interleaved=False):
    """As a product of complex numbers."""
    pairs = cos.shape[1]
    turns = torch.complex(cos, sin)[
        torch.arange(x.shape[2])[None] if positions is None else positions
    ]
    head = x[..., : 2 * pairs].unflatten(-1, (pairs, 2) if interleaved else (2, pairs))
    y = torch.complex(*head.unbind(-1 if interleaved else -2)) * turns[:, None]
    turned = torch.stack([y.real, y.imag], -1 if interleaved else -2).flatten(-2)
    return torch.cat([turned, x[..., 2 * pairs :]], -1)


def stft(x, n_fft, hop=None, window=None, center=True):
    window = torch.ones(n_fft, dtype=x.dtype) if window is None else window
    return torch.stft(x, n_fft, hop, len(window), window, center, return_complex=True)


NN = SimpleNamespace(
    **{name: getattr(F, name) for name in ["group_norm", "relu", "silu", "cross_entropy"]},
    **{own.__name__: own for own in [layer_norm, batch_norm, attention, rotary, stft]},
    **{name: by_rank(name, 1) for name in ["conv", "conv_transpose"]},
    **{name: by_rank(name, 0) for name in ["max_pool", "avg_pool"]},
    resize=lambda x, sizes, mode: F.interpolate(x, sizes, mode=mode),
    rms_norm=lambda x, weight=None, eps=None: F.rms_norm(x, x.shape[-1:], weight, eps),
    gelu=lambda x, approximate="none": F.gelu(x, approximate=approximate),
    softplus=lambda x: F.softplus(x, threshold=500),
    nms=torchvision.ops.nms,
)


def answers(case):
    operands = [torch.tensor(x.copy(), requires_grad=x.dtype.kind == "f") for x in case.operands]
    if "cross_entropy" in case.code and len(operands) == 3:
        operands[2].requires_grad = False
    y = case(NN, *operands)
    yield case.name, y
    if y.requires_grad:
        (y.real * torch.tensor(wave(*y.shape) + 0.5)).sum().backward()
        yield from ((f"{case.name} {i}", x.grad) for i, x in enumerate(operands) if x.requires_grad)


if __name__ == "__main__":
    torch.Tensor.with_shape = lambda self, _: self
    found = {name: y.detach().numpy() for case in CASES for name, y in answers(case)}
    np.savez_compressed(Path(__file__).with_name("answers.npz"), **found)
