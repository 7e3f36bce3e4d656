"""The reference for `onnxarray.extra`: NumPy's functions, or definitions in more precision."""

import math
import warnings
from typing import Any

import numpy as np

sliding_window_view = np.lib.stride_tricks.sliding_window_view


def __getattr__(name: str) -> Any:
    function = getattr(np, name)

    def quietly(*operands: Any, **options: Any) -> Any:
        with warnings.catch_warnings(action="ignore"):
            return function(*operands, **options)

    return quietly


def erf(x: Any) -> Any:
    return np.vectorize(math.erf, otypes=[float])(x).astype(x.dtype)


def sigmoid(x: Any) -> Any:
    return (1 / (1 + np.exp(-x.astype(np.longdouble)))).astype(x.dtype)


def logsumexp(x: Any, **options: Any) -> Any:
    return np.logaddexp.reduce(x.astype(np.longdouble), **options).astype(x.dtype)


def _log_softmax(x: Any, axis: int) -> Any:
    shifted = x.astype(np.longdouble) - np.max(x, axis, keepdims=True, initial=-np.inf)
    return shifted - np.logaddexp.reduce(shifted, axis, keepdims=True)


def log_softmax(x: Any, axis: int) -> Any:
    return _log_softmax(x, axis).astype(x.dtype)


def softmax(x: Any, axis: int) -> Any:
    return np.exp(_log_softmax(x, axis)).astype(x.dtype)


def one_hot(x: Any, num_classes: int, dtype: Any, axis: int) -> Any:
    return np.moveaxis(x[..., None] == np.arange(num_classes), -1, axis).astype(dtype)


def top_k(x: Any, k: int, axis: int, mode: str) -> Any:
    # Ranks can be negated, whatever the dtype, and put NaN last.
    ranks = np.searchsorted(np.sort(x, None), x)
    order = np.argsort(-ranks if mode == "largest" else ranks, axis, stable=True)
    positions = np.take(order, np.arange(k), axis)
    return np.take_along_axis(x, positions, axis), positions


def scatter_add(x: Any, indices: Any, updates: Any, axis: int = 0) -> Any:
    x, key = x.copy(), (*[slice(None)] * axis, indices)
    np.add.at(x, key, np.broadcast_to(updates, x[key].shape))
    return x


def _each_segment(reduce: Any, x: Any, ids: Any, count: Any, **options: Any) -> Any:
    return np.stack([reduce(x[ids == segment], axis=0, **options) for segment in range(count)])


def _limits(dtype: Any) -> tuple[Any, Any]:
    if dtype.kind in "iu":
        return np.iinfo(dtype).min, np.iinfo(dtype).max
    return (False, True) if dtype.kind == "b" else (-np.inf, np.inf)


def segment_sum(x: Any, ids: Any, count: Any) -> Any:
    return _each_segment(np.sum, x, ids, count)


def segment_mean(x: Any, ids: Any, count: Any) -> Any:
    return _each_segment(__getattr__("mean"), x, ids, count)


def segment_max(x: Any, ids: Any, count: Any) -> Any:
    return _each_segment(np.max, x, ids, count, initial=_limits(x.dtype)[0])


def segment_min(x: Any, ids: Any, count: Any) -> Any:
    return _each_segment(np.min, x, ids, count, initial=_limits(x.dtype)[1])
