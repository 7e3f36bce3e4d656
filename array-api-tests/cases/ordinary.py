"""Everyday float32 programs on a batch of any size, and those of the examples."""

from collections.abc import Iterator

import numpy as np

from .case import Case

#: On a matrix `x` of 4 columns, a vector `v` with an item for each row, and weights `w` and `b`.
PROGRAMS = [
    "x @ w + b",
    "xp.maximum(x @ w + b, 0) @ w.T",
    "xp.tanh(x @ w) * xp.exp(-abs(b))",
    "1 / (1 + xp.exp(-x))",
    "e = xp.exp(x - xp.max(x, axis=1, keepdims=True)); e / xp.sum(e, axis=1, keepdims=True)",
    "xp.log(xp.sum(xp.exp(x), axis=1))",
    "(x - xp.mean(x, axis=0)) / xp.std(x, axis=0)",
    "d = x - xp.mean(x, axis=1, keepdims=True); d / xp.sqrt(xp.mean(d * d, axis=1)[:, None] + 1e-12)",
    "x / xp.sqrt(xp.sum(x * x, axis=1, keepdims=True))",
    "s = xp.exp(x @ x.T / 2); s / xp.sum(s, axis=1, keepdims=True) @ x",
    "xp.sum((x[:, None, :] - x[None, :, :]) ** 2, axis=-1)",
    "x.T @ x, v @ x, v @ v",
    "xp.clip(x, -1, 1), xp.where(x > 0, x, 0.1 * x)",
    "xp.floor(x), xp.round(x), xp.sign(x), x % 0.75",
    "xp.sin(x) + xp.cos(x), xp.atan2(x, v[:, None]), xp.log1p(abs(x))",
    "xp.max(x, axis=0), xp.min(x, axis=1), xp.prod(x, axis=1), xp.var(v)",
    "xp.argmax(x, axis=1), xp.argmin(v)",
    "xp.any(x > 1, axis=1), xp.all(x > -9)",
    "xp.sum(x > 0, axis=0), xp.count_nonzero(v > 0)",
    "xp.sum(xp.astype(x * 100, xp.int64), axis=0) // 7",
    "xp.cumulative_sum(x, axis=0)",
    "xp.cumulative_prod(v)",
    "xp.sort(v), xp.sort(x, axis=1)",
    "xp.argsort(x, axis=0, descending=True)",
    "xp.take(x, xp.argsort(v)[:3], axis=0)",
    "xp.take_along_axis(x, xp.argmax(x, axis=1, keepdims=True), axis=1)",
    "xp.searchsorted(xp.sort(v), x)",
    "xp.flip(x, axis=0), xp.flip(x)",
    "xp.roll(x, 1, axis=0), xp.roll(v, -3), xp.roll(x, 5)",
    "x[1:, :] - x[:-1, :], xp.diff(v)",
    "x[::2, 1:3], x[-1, :], v[-2:]",
    "x[v > 0]",
    "x[x > 0] * 2",
    "xp.nonzero(x > 0)",
    "xp.unique_values(xp.round(v))",
    "y = xp.asarray(x, copy=True); y[:, 0] = v; y[y < 0] = 0; y",
    "xp.concat([x, v[:, None]], axis=1), xp.stack([v, -v]), xp.concat([x, x], axis=0)",
    "xp.reshape(x, (-1, 2, 2)), xp.reshape(x.T, (-1,))",
    "xp.tile(v, (2,)), xp.repeat(x, 2, axis=0), xp.extra.pad(x, 1)",
    "xp.tril(x @ x.T), xp.astype(xp.arange(shape_of(v)[0]), xp.float32) * v",
]

#: The functions that `examples/mean_drop_outliers.rs` and `examples/iris.rs` export.
EXAMPLES = [
    "a = xp.astype(v * 4, xp.float64); xp.mean(a[(a > -5) & (a < 5)])",
    (
        "s = (x - w[:, 0]) / (abs(w[:, 1]) + 1) @ w + b; "
        "e = xp.exp(s - xp.max(s, axis=1, keepdims=True)); "
        "p = e / xp.sum(e, axis=1, keepdims=True); xp.argmax(p, axis=1), p"
    ),
]


def cases(programs: list[str]) -> Iterator[Case]:
    generator = np.random.default_rng(0)
    shapes = {"x": (7, 4), "v": (7,), "w": (4, 3), "b": (3,)}
    inputs = {name: generator.normal(size=s).astype(np.float32) for name, s in shapes.items()}
    for code in programs:
        yield Case(code, inputs, ulps=16, scale=1, zeros_have_signs=False, is_ordinary=True)
