"""Formulas that the optimizer fuses into kernels of its own, or that fast math may."""

from collections.abc import Iterator

from .case import Case
from .values import FLOATS, Rng, literal

FUSABLE = [
    *(
        "d = x - xp.mean(x, axis=-1, keepdims=True); "
        f"d / xp.sqrt(xp.mean(d**{power}, axis=-1, keepdims=True) + 1e-5) * w[0, :] + w[1, :]"
        for power in [2, 4]
    ),
    "x / xp.sqrt(xp.mean(x**2, axis=-1, keepdims=True) + 1e-5) * w[0, :]",
    "e = xp.exp(x - xp.max(x, axis=-1, keepdims=True)); e / xp.sum(e, axis=-1, keepdims=True)",
    "x * (1 / (1 + xp.exp(-x)))",
    "0.5 * x * (1 + xp.tanh(0.7978845608028654 * (x + 0.044715 * x**3)))",
    "xp.maximum(x @ w + w[0, :], 0)",
    "(x * 0.1) @ w.mT / 3 + 1",
    "(x @ w) * xp.asarray([[[0.1]]], dtype=x.dtype)",
    "(w.mT @ x.mT).mT * 0.1 + x",
]


def cases(rng: Rng) -> Iterator[Case]:
    for code in FUSABLE:
        for dtype in FLOATS:
            x, w = (rng.uniform(-2, 2, shape).astype(dtype) for shape in [(3, 8), (8, 8)])
            yield Case(code, {"x": x, "w": w}, ulps=8, scale=4, is_ordinary=True)
            yield Case(f"w = {literal(w)}; {code}", {"x": x}, ulps=8, scale=4, is_ordinary=True)
