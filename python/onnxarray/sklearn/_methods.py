"""The pieces that the converters of predictors share."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

import onnxarray as ox

from ._tables import Sparse, dense, height_of, width_of

Function = Callable[[Any], Any]


def fitted_array(fitted: Any) -> NDArray[Any]:
    return np.asarray(fitted.toarray() if sparse.issparse(fitted) else fitted)


def float_dtype(X: Any, *fitted: Any) -> Any:
    """The dtype that NumPy computes in, for rows beside fitted arrays. By default, float64."""
    own = (X if isinstance(X, Sparse) else dense(X)).dtype.unwrap_numpy()
    return np.result_type(own, *([each.dtype for each in fitted] or [np.float64]))


def floats(X: Any, *fitted: Any) -> Any:
    x = ox.asarray(dense(X))
    return ox.astype(x, float_dtype(x, *fitted))


def pick(table: Any, positions: Any) -> Any:
    """The rows of a fitted table, at positions of any shape. `True` is 1."""
    return ox.asarray(table)[ox.astype(positions, ox.int64), ...]


def label(classes: Any, scores: Any) -> Any:
    """The class of each row's greatest score. A lone score chooses the second if it is positive."""
    return pick(classes, scores > 0 if scores.ndim == 1 else greatest(scores))


def greatest(scores: Any) -> Any:
    """Each row's `argmax`, without its search for NaN: a row of scores has none, or nothing else."""
    result = ((height_of(scores),), ox.int64)
    return ox.Operator("ArgMax", attributes={"axis": 1, "keepdims": 0}, outputs=[result])(scores)[0]


def product(X: Any, weights: NDArray[Any]) -> Any:
    """Rows times a float64 vector or matrix. Sparse ones stay so."""
    if not isinstance(X, Sparse):
        return floats(X) @ weights
    return X @ weights if weights.ndim == 2 else (X @ weights[:, None])[:, 0]


def inlier(decision: Any) -> Any:
    return pick([1, -1], decision < 0)


def both(second: Any) -> Any:
    """The probabilities of two classes, from the second's."""
    return ox.stack([1 - second, second], axis=1)


def shares(weights: Any, empty: float = 0.0) -> Any:
    """Each row divided by its sum, or `empty` where that is zero."""
    total = ox.sum(weights, axis=1, keepdims=True)
    return ox.where(total == 0, empty, weights / total)


def squeezed(columns: Any) -> Any:
    return ox.squeeze(columns, axis=1) if columns.ndim == 2 and width_of(columns) == 1 else columns


def one_or_all(parts: Sequence[Any]) -> Any:
    return parts[0] if len(parts) == 1 else list(parts)


def side_by_side(columns: Sequence[Any]) -> Any:
    return columns[0] if len(columns) == 1 else ox.stack(list(columns), axis=1)
