"""Converters that bin, bend or expand each number by itself."""

import math
from typing import Any

import numpy as np
from scipy import special
from sklearn import preprocessing
from sklearn.preprocessing._data import BOUNDS_THRESHOLD

import onnxarray as ox
from onnxarray.extra import interp
from onnxarray.special import ndtr, ndtri

from ._registry import refuse, register, takes_tables
from ._tables import Entries, Sparse, as_float, required, width_of
from ._twin import call, once

_SCALERS = (preprocessing.MaxAbsScaler, preprocessing.RobustScaler, preprocessing.StandardScaler)
takes_tables(*_SCALERS, preprocessing.Binarizer, preprocessing.Normalizer)


@register(preprocessing.Binarizer, "transform")
def _binarized(binarizer: Any, X: Any) -> Any:
    if not isinstance(X, Sparse):
        return NotImplemented
    return X.mapped(lambda x: ox.astype(x > binarizer.threshold, x.dtype))


@register(_SCALERS, "transform")
def _scaled(scaler: Any, X: Any) -> Any:
    """Keeps a sparse matrix sparse. As in scikit-learn, it is multiplied by the reciprocals."""
    if not isinstance(X, Sparse):
        return NotImplemented
    if scaler.scale_ is None:
        return X
    dtype = X.dtype if ox.isdtype(X.dtype, "real floating") else ox.float64
    is_clipped = getattr(scaler, "clip", False)

    def scaled(x: ox.Array, factor: ox.Array) -> ox.Array:
        product = ox.astype(x * factor, dtype)
        return ox.clip(product, -1, 1) if is_clipped else product

    return X.scaled(scaled, 1 / scaler.scale_)


def _unit_rows(X: Sparse, norm: str) -> Sparse:
    """The floats of each row over their `"l1"` or `"l2"` norm, unless that is zero."""
    sums = (X.mapped(ox.square if norm == "l2" else ox.abs) @ np.ones((width_of(X), 1)))[:, 0]
    return X.divided(ox.where(sums == 0, 1, ox.sqrt(sums) if norm == "l2" else sums)).astype(
        X.dtype
    )


@register(preprocessing.Normalizer, "transform")
def _normalized(normalizer: Any, X: Any) -> Any:
    if not isinstance(X, Sparse) or normalizer.norm == "max":
        return NotImplemented
    is_float = ox.isdtype(X.dtype, "real floating")
    return _unit_rows(X.astype(X.dtype if is_float else ox.float64), normalizer.norm)


def _count_not_above(edges: Any, x: ox.Array) -> ox.Array:
    if not len(edges):
        return ox.zeros_like(x, dtype=ox.int64)
    return ox.searchsorted(ox.asarray(edges, dtype=ox.float64), x.astype(ox.float64), side="right")


@register(preprocessing.KBinsDiscretizer, "transform")
def _bins(discretizer: Any, X: ox.Array) -> Any:
    x = as_float(X) if discretizer.dtype is None else ox.astype(X, discretizer.dtype)
    edges = enumerate(discretizer.bin_edges_)
    bins = ox.stack([_count_not_above(each[1:-1], x[:, at]) for at, each in edges], axis=1)
    if discretizer.encode == "ordinal":
        return ox.astype(bins, x.dtype)
    ones = ox.ones_like(x[:, 0])
    blocks = [Entries(None, bins[:, at], ones, int(n)) for at, n in enumerate(discretizer.n_bins_)]
    result = Sparse(blocks, x.dynamic_shape[0])
    return result if discretizer.encode == "onehot" else result.toarray()


@once
def _polynomials(transformer: Any, feature: int) -> tuple[Any, Any]:
    """Each piece's origin, and its coefficients by power. The first and last lie beyond the knots."""
    spline, degree = transformer.bsplines_[feature], transformer.degree
    knots = spline.t[degree : len(spline.t) - degree]
    is_continued = transformer.extrapolation == "continue"
    origins = np.r_[knots[0] - is_continued, knots]
    powers = np.stack([spline(origins, nu) / math.factorial(nu) for nu in range(degree + 1)])
    kept = {"constant": 1, "linear": 2}.get(transformer.extrapolation, degree + 1)
    powers[kept:, [0, -1]] = 0
    return origins, powers if transformer.include_bias else powers[..., :-1]


@register(preprocessing.SplineTransformer, "transform")
def _splines(transformer: Any, X: ox.Array) -> Any:
    rule, degree = transformer.extrapolation, transformer.degree
    is_uneven = degree == 1 and rule == "linear" and transformer.n_features_in_ > 1
    if is_uneven or (degree == 0 and rule in ("constant", "linear")):
        # scikit-learn's results are not these splines'.
        refuse(transformer, f"degree={degree} and extrapolation={rule!r}")
    parts = []
    for feature in range(transformer.n_features_in_):
        origins, powers = _polynomials(transformer, feature)
        x, low, high = ox.astype(X[:, feature], ox.float64), float(origins[1]), float(origins[-1])
        is_missing = ox.isnan(x)
        if rule == "periodic":
            x = low + (x - low) % (high - low) if high > low else ox.zeros_like(x)
        piece = _count_not_above(origins[1:-1], x) + ox.astype(x > high, ox.int64)
        if rule == "error":
            piece = required(piece, (x < low) | (x > high), "value beyond the knots")
        offset = (x - ox.take(ox.asarray(origins), piece))[:, None]
        value = ox.take(ox.asarray(powers[-1]), piece, axis=0)
        for coefficients in powers[-2::-1]:
            value = value * offset + ox.take(ox.asarray(coefficients), piece, axis=0)
        parts.append(ox.where(is_missing[:, None], 0, value))
    result = ox.concat(parts, axis=1)
    if transformer.sparse_output:
        return Sparse([result], X.dynamic_shape[0])
    return ox.astype(result, as_float(X).dtype)


def _power_of_log(log: ox.Array, power: Any) -> ox.Array:
    """`(x ** power - 1) / power`, which is `log` itself at zero."""
    is_zero = abs(power) < np.finfo(np.float64).eps
    return ox.where(ox.asarray(is_zero), log, ox.expm1(log * power) / np.where(is_zero, 1, power))


def _log_of_power(y: ox.Array, power: Any) -> ox.Array:
    is_zero = abs(power) < np.finfo(np.float64).eps
    return ox.where(ox.asarray(is_zero), y, ox.log1p(y * power) / np.where(is_zero, 1, power))


@register(preprocessing.PowerTransformer, "transform")
def _power(transformer: Any, X: ox.Array) -> Any:
    x, power = ox.astype(X, ox.float64), transformer.lambdas_.astype(np.float64)
    if transformer.method == "box-cox":
        y = _power_of_log(ox.log(x), power)
    else:
        log = ox.log1p(abs(x))
        y = ox.where(x >= 0, _power_of_log(log, power), -_power_of_log(log, 2 - power))
    y = ox.astype(y, as_float(X).dtype)
    return call(transformer._scaler, "transform", y) if transformer.standardize else y


@register(preprocessing.PowerTransformer, "inverse_transform")
def _inverse_power(transformer: Any, X: ox.Array) -> ox.Array:
    y, power = as_float(X), transformer.lambdas_.astype(np.float64)
    y = call(transformer._scaler, "inverse_transform", y) if transformer.standardize else y
    if transformer.method == "box-cox":
        x = ox.exp(_log_of_power(y, power))
    else:
        above, below = _log_of_power(y, power), _log_of_power(-y, 2 - power)
        x = ox.where(y >= 0, ox.expm1(above), -ox.expm1(below))
    return ox.astype(x, y.dtype)


@register(preprocessing.QuantileTransformer, "transform")
def _ranks(transformer: Any, X: ox.Array) -> ox.Array:
    x, ranks = as_float(X), transformer.references_
    is_normal = transformer.output_distribution == "normal"

    def rank(column: ox.Array, quantiles: Any) -> ox.Array:
        # Where quantiles repeat, the two directions give the ends of their range of ranks.
        upwards = interp(column, quantiles, ranks)
        return (upwards - interp(-column, -quantiles[::-1], -ranks[::-1])) / 2

    columns = [rank(x[:, at], each) for at, each in enumerate(transformer.quantiles_.T)]
    y = _with_ends(
        transformer, x, ox.stack(columns, axis=1), transformer.quantiles_[[0, -1]], (0, 1)
    )
    if is_normal:
        least = BOUNDS_THRESHOLD - np.spacing(1)
        y = ox.clip(ndtri(y.astype(ox.float64)), *map(float, special.ndtri([least, 1 - least])))
    return ox.astype(y, x.dtype)


@register(preprocessing.QuantileTransformer, "inverse_transform")
def _quantiles(transformer: Any, X: ox.Array) -> ox.Array:
    y, quantiles = as_float(X), transformer.quantiles_
    if transformer.output_distribution == "normal":
        y = ndtr(y.astype(ox.float64))
    columns = [
        interp(y[:, at], transformer.references_, each) for at, each in enumerate(quantiles.T)
    ]
    x = _with_ends(transformer, y, ox.stack(columns, axis=1), (0, 1), quantiles[[0, -1]])
    return ox.astype(x, as_float(X).dtype)


def _with_ends(transformer: Any, x: ox.Array, y: ox.Array, sources: Any, targets: Any) -> ox.Array:
    """`y` with the `targets` where `x` is at the least or greatest of its `sources`."""
    if transformer.output_distribution == "normal":
        is_low, is_high = x - BOUNDS_THRESHOLD < sources[0], x + BOUNDS_THRESHOLD > sources[1]
    else:
        is_low, is_high = x == sources[0], x == sources[1]
    y = ox.where(is_low, targets[0], ox.where(is_high, targets[1], y))
    return ox.astype(ox.where(ox.isnan(x), x, y), x.dtype)
