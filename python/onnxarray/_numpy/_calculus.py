"""NumPy's differences, gradients and integrals."""

from typing import Any

import numpy as np

import onnxarray as ox

from ._table import (
    axes_of,
    cast,
    entry,
    inexact,
    operand,
    ravel,
    sizes,
)


@entry
def _diff(a: Any, n: int = 1, axis: int = -1, prepend: Any = None, append: Any = None) -> Any:
    def widened(end: Any) -> Any:
        shape = sizes(a)
        shape[axis] = 1
        return ox.broadcast_to(end, shape) if end.ndim == 0 else end

    parts = [widened(ox.asarray(x)) for x in (prepend, a, append) if x is not None]
    a = ox.concat(parts, axis=axis) if n else a
    if a.dtype != ox.bool:
        return ox.diff(a, n=n, axis=axis)
    return ox.diff(cast(a, ox.uint8), n=n, axis=axis) % 2 == 1


@entry
def _ediff1d(ary: Any, to_end: Any = None, to_begin: Any = None) -> Any:
    parts = (to_begin, ox.diff(ravel(ary)), to_end)
    return ox.concat([ox.asarray(x, dtype=ary.dtype) for x in parts if x is not None], axis=None)


@entry
def _trapezoid(y: Any, x: Any = None, dx: Any = 1.0, axis: int = -1) -> Any:
    y = ox.moveaxis(y, axis, -1)
    if x is not None:
        dx = ox.diff(x if x.ndim == 1 else ox.moveaxis(x, axis, -1))
    return ox.sum(operand(dx) * (y[..., 1:] + y[..., :-1]) / 2.0, axis=-1)


def _slope(f: Any, spacing: Any) -> Any:
    """Along the last axis, given one distance or the coordinates."""
    is_even = np.ndim(spacing) == 0
    widths = spacing if is_even else ox.diff(inexact(spacing))
    steps = ox.diff(f) / widths
    if is_even:
        inner = (f[..., 2:] - f[..., :-2]) / (2 * spacing)
    else:
        before, after = widths[:-1], widths[1:]
        inner = (after * steps[..., :-1] + before * steps[..., 1:]) / (before + after)
    return cast(ox.concat([steps[..., [0]], inner, steps[..., [-1]]], axis=-1), f.dtype)


@entry
def _gradient(f: Any, *spacings: Any, axis: Any = None) -> Any:
    f = inexact(ox.asarray(f))
    axes, each = axes_of(f, axis), list(map(operand, spacings or [1.0]))
    if len(each) == 1 and np.ndim(each[0]) == 0:
        each *= len(axes)
    if len(each) != len(axes):
        raise TypeError(f"gradient: there are {len(each)} spacings for {len(axes)} axes")
    slopes = tuple(
        ox.moveaxis(_slope(ox.moveaxis(f, axis, -1), spacing), -1, axis)
        for axis, spacing in zip(axes, each, strict=True)
    )
    return slopes[0] if len(slopes) == 1 else slopes
