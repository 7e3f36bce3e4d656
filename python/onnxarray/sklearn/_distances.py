"""Distances and kernels between rows and fitted points, in float64 and in bounded memory."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

import onnxarray as ox

from ._blocks import in_blocks
from ._methods import fitted_array, floats, greatest, product
from ._registry import refuse
from ._tables import Sparse, summed

# A dense product is about this much faster for each item than a sparse one.
_SPARSE_COST = 50
_POWERS = {
    **dict.fromkeys(["euclidean", "l2"], 2),
    **dict.fromkeys(["manhattan", "cityblock", "l1"], 1),
    **dict.fromkeys(["chebyshev", "infinity"], np.inf),
}


def as_points(fitted: Any) -> Any:
    """Fitted rows as an array, unless they are sparse enough to pay."""
    if sparse.issparse(fitted) and fitted.nnz * _SPARSE_COST < np.prod(fitted.shape):
        return sparse.coo_array(fitted, dtype=np.float64)
    return fitted_array(fitted).astype(np.float64)


def product_width(points: Any) -> int:
    """How many items `dots` makes for each row."""
    return int(max(points.shape[0], points.nnz if sparse.issparse(points) else 0))


def dots(x: Any, points: Any) -> Any:
    if not sparse.issparse(points):
        return x @ points.T
    terms = ox.take(x.T, ox.asarray(points.col), axis=0) * points.data[:, None]
    return summed(terms, ox.asarray(points.row), points.shape[0]).T


def _centred(x: Any, points: Any) -> tuple[Any, Any]:
    """Centring keeps the digits of distances. Sparse points are near zero as they are."""
    if sparse.issparse(points):
        return x, points
    centre = points.mean(axis=0, dtype=np.float64)
    return x - centre, points - centre


def remoteness(x: Any, points: Any) -> Any:
    """Squared distances less a number for each row, as one product."""
    x, points = _centred(x, points)
    return dots(x, -2 * points) + (points * points).sum(axis=1)


def squared_distances(x: Any, points: Any) -> Any:
    own = ox.square(_centred(x, points)[0]) @ np.ones((points.shape[1], 1))
    return ox.maximum(remoteness(x, points) + own, 0)


def nearest(x: Any, points: NDArray[Any]) -> Any:
    if isinstance(x, Sparse):
        return greatest(product(x, 2.0 * points.T) - np.square(points, dtype=float).sum(axis=1))
    return in_blocks(lambda rows: greatest(-remoteness(floats(rows), points)), x, len(points))


def power(estimator: Any, metric: Any, options: dict[str, Any]) -> float:
    """The `p` of a Minkowski metric, which any other is refused for."""
    if options.get("w") is not None:
        refuse(estimator, "weights in metric_params")
    if metric not in ("minkowski", "p", *_POWERS):
        refuse(estimator, f"metric={metric!r}")
    return float(_POWERS.get(metric) or options.get("p", 2))


def distances(x: Any, points: Any, p: float = 2) -> Any:
    """From differences, so that equal rows are at zero. It is for blocks, or a few points a row."""
    return ox.linalg.vector_norm(floats(x)[:, None, :] - points, axis=2, ord=p)


def kernel(estimator: Any, x: Any, points: Any, gamma: float | None) -> Any:
    """The kernel that an estimator names, between each row and each point."""
    x = floats(x)
    name, gamma = estimator.kernel, 1 / points.shape[1] if gamma is None else float(gamma)
    match name:
        case "linear":
            return dots(x, points)
        case "poly" | "polynomial":
            return (dots(x, gamma * points) + estimator.coef0) ** estimator.degree
        case "sigmoid":
            return ox.tanh(dots(x, gamma * points) + estimator.coef0)
        case "rbf":
            return ox.exp(-gamma * squared_distances(x, points))
    refuse(estimator, f"kernel={name!r}")
