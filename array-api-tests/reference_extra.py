"""The reference for `onnxarray.extra`: NumPy's functions, or definitions in more precision."""

import math
from typing import Any

import numpy as np

einsum, pad = np.einsum, np.pad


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
