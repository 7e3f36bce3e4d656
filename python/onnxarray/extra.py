"""Functions that the standard lacks, with the meaning that NumPy, SciPy or JAX gives them."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from ._native import extra as _native
from ._native.array import Array
from ._native.extra import (
    convolve,
    einsum,
    erf,
    interp,
    log_softmax,
    logsumexp,
    nan_to_num,
    one_hot,
    polyval,
    scatter_add,
    select,
    sigmoid,
    sliding_window_view,
    softmax,
    top_k,
)
from ._native.extra_statistics import (
    bincount,
    cov,
    digitize,
    histogram,
    median,
    nanargmax,
    nanargmin,
    nancumprod,
    nancumsum,
    nanmax,
    nanmean,
    nanmedian,
    nanmin,
    nanprod,
    nanquantile,
    nanstd,
    nansum,
    nanvar,
    quantile,
    segment_max,
    segment_mean,
    segment_min,
    segment_sum,
)

__all__ = [
    "bincount",
    "convolve",
    "cov",
    "digitize",
    "einsum",
    "erf",
    "histogram",
    "interp",
    "log_softmax",
    "logsumexp",
    "median",
    "nan_to_num",
    "nanargmax",
    "nanargmin",
    "nancumprod",
    "nancumsum",
    "nanmax",
    "nanmean",
    "nanmedian",
    "nanmin",
    "nanprod",
    "nanquantile",
    "nanstd",
    "nansum",
    "nanvar",
    "one_hot",
    "pad",
    "polyval",
    "quantile",
    "scatter_add",
    "segment_max",
    "segment_mean",
    "segment_min",
    "segment_sum",
    "select",
    "sigmoid",
    "sliding_window_view",
    "softmax",
    "top_k",
]

_Width = int | Array


def pad(
    x: Array,
    pad_width: _Width | Sequence[_Width] | Sequence[Sequence[_Width]],
    mode: Literal["constant", "edge", "reflect", "symmetric", "wrap"] = "constant",
    *,
    constant_values: complex | str | Array | None = None,
) -> Array:
    """Adds items before and after each axis, as NumPy's `pad` does.

    `pad_width` is one width, one pair `(before, after)`, or a pair for each axis. The constant is
    one scalar, by default zero, false or empty text.
    """
    rows: list[Any] = _listed(pad_width)
    pairs = [_listed(row) for row in rows] if all(map(_is_nested, rows)) else [rows]
    if not all(len(pair) in (1, 2) and not any(map(_is_nested, pair)) for pair in pairs):
        raise ValueError(f"pad: {pad_width!r} is not a width, a pair, or a pair for each axis")
    before, after = [pair[0] for pair in pairs], [pair[-1] for pair in pairs]
    return _native.pad(x, before, after, mode, constant_values)


def _is_nested(widths: object) -> bool:
    return (
        widths.ndim > 0
        if isinstance(widths, Array | np.ndarray)
        else isinstance(widths, list | tuple)
    )


def _listed(widths: Any) -> list[Any]:
    return list(widths) if _is_nested(widths) else [widths]
