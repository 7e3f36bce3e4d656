"""Array code for methods that scikit-learn has written for NumPy alone: the shared pieces."""

from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

import onnxarray as ox

Methods = dict[str, Callable[[ox.Array], Any]]


def label(classes: NDArray[Any], scores: ox.Array) -> ox.Array:
    """The class of each row's greatest score."""
    return ox.take(ox.asarray(classes), ox.argmax(scores, axis=1))


def softmax(scores: ox.Array) -> ox.Array:
    weights = ox.exp(scores - ox.max(scores, axis=1, keepdims=True))
    return weights / ox.sum(weights, axis=1, keepdims=True)


def log_softmax(scores: ox.Array) -> ox.Array:
    shifted = scores - ox.max(scores, axis=1, keepdims=True)
    return shifted - ox.log(ox.sum(ox.exp(shifted), axis=1, keepdims=True))
