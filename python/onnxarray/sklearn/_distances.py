"""Distances and kernels between rows and fitted points, in float64 and in bounded memory."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

import onnxarray as ox

from ._methods import Function, floats, greatest, product
from ._registry import refuse
from ._tables import Sparse, width_of

# A block's largest array stays in the processor's cache, and narrower work needs no blocks.
_BLOCK_ITEMS, _NARROW = 2**17, 128
_POWERS = {
    **dict.fromkeys(["euclidean", "l2"], 2),
    **dict.fromkeys(["manhattan", "cityblock", "l1"], 1),
    **dict.fromkeys(["chebyshev", "infinity"], np.inf),
}


def in_blocks(function: Function, x: Any, width: int) -> Any:
    """`function(x)` a few rows at a time, for one that makes `width` items of each row."""
    x = floats(x)
    if width <= _NARROW:
        return function(x)
    rows = x.dynamic_shape[0]
    most = max(_BLOCK_ITEMS // width, 8)
    count, size = (rows + (most - 1)) // most, ox.minimum(rows, most)
    positions = ox.minimum(ox.arange(count * size), rows - 1)
    blocks = ox.reshape(ox.take(x, positions, axis=0), (count, size, width_of(x)))
    _, results = ox.scan(lambda _, block: (None, function(block)), None, blocks)
    joined = ox.reshape(results, (count * size, *results.dynamic_shape[2:]))
    return ox.take(joined, ox.arange(rows), axis=0)


def remoteness(x: Any, points: NDArray[Any]) -> Any:
    """Squared distances less a number for each row, as one product. Centring keeps their digits."""
    centre = points.mean(axis=0, dtype=np.float64)
    return (x - centre) @ (-2 * (points - centre).T) + np.square(points - centre).sum(axis=1)


def squared_distances(x: Any, points: NDArray[Any]) -> Any:
    own = ox.sum(ox.square(x - points.mean(axis=0, dtype=np.float64)), axis=1, keepdims=True)
    return ox.maximum(remoteness(x, points) + own, 0)


def nearest(x: Any, points: NDArray[Any]) -> Any:
    if isinstance(x, Sparse):
        return greatest(product(x, 2.0 * points.T) - np.square(points, dtype=float).sum(axis=1))
    return in_blocks(lambda block: greatest(-remoteness(block, points)), x, len(points))


def power(estimator: Any, metric: Any, options: dict[str, Any]) -> float:
    """The `p` of a Minkowski metric, which any other is refused for."""
    if options.get("w") is not None:
        refuse(estimator, "weights in metric_params")
    if metric not in ("minkowski", "p", *_POWERS):
        refuse(estimator, f"metric={metric!r}")
    return float(_POWERS.get(metric) or options.get("p", 2))


def distances(x: Any, points: Any, p: float = 2) -> Any:
    """From differences, so that equal rows are at zero. It is for blocks, or a few points a row."""
    return ox.linalg.vector_norm(x[:, None, :] - points, axis=2, ord=p)


def kernel(estimator: Any, x: Any, points: NDArray[Any], gamma: float | None) -> Any:
    """The kernel that an estimator names, between each row and each point."""
    name, gamma = estimator.kernel, 1 / points.shape[1] if gamma is None else float(gamma)
    match name:
        case "linear":
            return x @ points.T
        case "poly" | "polynomial":
            return (x @ (gamma * points.T) + estimator.coef0) ** estimator.degree
        case "sigmoid":
            return ox.tanh(x @ (gamma * points.T) + estimator.coef0)
        case "rbf":
            return ox.exp(-gamma * squared_distances(x, points))
    refuse(estimator, f"kernel={name!r}")
