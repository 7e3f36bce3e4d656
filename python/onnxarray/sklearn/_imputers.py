"""Converters for the imputers."""

import sys
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
from sklearn.impute import KNNImputer, MissingIndicator, SimpleImputer
from sklearn.impute._iterative import IterativeImputer
from sklearn.utils._missing import is_scalar_nan

import onnxarray as ox
from onnxarray.extensions import get_data, get_mask, make_nullable

from ._blocks import in_blocks
from ._encoders import is_same_gap
from ._registry import refuse, register, takes_tables
from ._tables import Column, Frame, Sparse, as_float, dense, hstack, width_of
from ._twin import call

takes_tables(SimpleImputer, MissingIndicator)


def _marks_gaps(imputer: Any, column: Column) -> bool:
    """Whether its `missing_values` is what the column has for a null or a NaN."""
    marker = imputer.missing_values
    if marker is getattr(sys.modules.get("pandas"), "NA", ...):
        return not isinstance(column.gap, str)
    return is_same_gap(marker, column.gap)


def _marks_items(imputer: Any, column: Column) -> bool:
    """Whether its `missing_values` is an item that the column may hold."""
    marker = imputer.missing_values
    return isinstance(marker, str if column.is_text else Real) and not is_scalar_nan(marker)


def _is_missing(imputer: Any, column: Column) -> ox.Array:
    x = get_data(column.values)
    if _marks_gaps(imputer, column):
        return column.is_missing
    if _marks_items(imputer, column):
        return ox.logical_and(x == imputer.missing_values, ~column.is_missing)
    return ox.zeros_like(x, dtype=ox.bool)


def _columns(X: ox.Array, chosen: Any) -> ox.Array:
    return X if len(chosen) == width_of(X) else ox.take(X, ox.asarray(chosen), axis=1)


def _with_indicator(imputer: Any, filled: Any, is_missing: ox.Array) -> Any:
    if not imputer.add_indicator:
        return filled
    return hstack([filled, _columns(is_missing, imputer.indicator_.features_)])


@register(MissingIndicator, "transform")
def _indicator(indicator: Any, X: Any) -> ox.Array:
    masks = [_is_missing(indicator, column) for column in Frame.of(X).parts]
    return _columns(ox.stack(masks, axis=1), indicator.features_)


@register(SimpleImputer, "transform")
def _simple(imputer: Any, X: Any) -> Any:
    statistics = imputer.statistics_
    is_kept = [imputer.keep_empty_features or not is_scalar_nan(each) for each in statistics]
    kept = np.flatnonzero(is_kept)
    if imputer._fit_dtype.kind == "O":
        frame = Frame.of(X)
        masks = [_is_missing(imputer, column) for column in frame.parts]
        parts = [_filled(imputer, frame.parts[at], masks[at], statistics[at]) for at in kept]
        filled = Frame([frame.columns[at] for at in kept], parts)
        return _with_indicator(imputer, filled, ox.stack(masks, axis=1))
    x = dense(X) if imputer.strategy in ("most_frequent", "constant") else as_float(X)
    is_missing = _is_missing(imputer, Column(x))
    values = statistics[kept].astype(imputer._fill_dtype).astype(x.dtype.unwrap_numpy())
    result = ox.where(_columns(is_missing, kept), values, _columns(x, kept))
    result = _with_indicator(imputer, result, is_missing)
    return Sparse([result], X.height) if isinstance(X, Sparse) else result


def _filled(imputer: Any, column: Column, is_missing: ox.Array, value: Any) -> Column:
    if not column.is_text and not column.is_number:
        refuse(imputer, f"a column of {column.values.dtype}")
    if value is None or isinstance(value, str) != column.is_text:
        if _marks_gaps(imputer, column):
            return Column(column.values, value)
        if _marks_items(imputer, column):
            refuse(imputer, f"fill_value={value!r} for a column of {column.values.dtype}")
        return Column(column.values, column.gap)
    filled = ox.where(is_missing, value, get_data(column.values))
    if (null := get_mask(column.values)) is not None and not _marks_gaps(imputer, column):
        filled = make_nullable(filled, null)
    return Column(filled, column.gap)


def _estimates(imputer: Any, x: ox.Array) -> ox.Array:
    """For each item of float64 rows, the mean of its nearest training rows that have it."""
    is_missing, is_known = ox.isnan(x), ~imputer._mask_fit_X
    known = np.where(is_known, imputer._fit_X, 0).astype(np.float64)
    given, own = ox.astype(~is_missing, ox.float64), ox.where(is_missing, 0, x)
    shared = is_known.T.astype(np.float64)
    squares = (own * own) @ shared - 2 * (own @ known.T) + given @ (known * known).T
    counts = given @ shared
    distances = ox.where(counts == 0, ox.inf, ox.sqrt(ox.maximum(squares, 0) / counts))

    def estimate(feature: int) -> ox.Array:
        donors = np.flatnonzero(is_known[:, feature])
        if not donors.size:
            return ox.zeros_like(own[:, 0])
        count = min(imputer.n_neighbors, donors.size)
        nearest, at = ox.extra.top_k(_columns(distances, donors), count, mode="smallest")
        weights = ox.astype(nearest < ox.inf, ox.float64)
        if imputer.weights == "distance":
            weights = ox.where(
                nearest[:, :1] == 0, ox.astype(nearest == 0, ox.float64), 1 / nearest
            )
        values = known[donors, feature]
        mean = ox.sum(weights * ox.asarray(values)[at], axis=1) / ox.sum(weights, axis=1)
        return ox.where(nearest[:, 0] == ox.inf, float(values.mean()), mean)

    return ox.stack(list(map(estimate, range(known.shape[1]))), axis=1)


@register(KNNImputer, "transform")
def _from_neighbours(imputer: Any, X: ox.Array) -> Any:
    if imputer.metric != "nan_euclidean" or callable(imputer.weights):
        refuse(imputer, "a function as its metric or weights")
    x = as_float(X)
    is_missing = _is_missing(imputer, Column(x))
    # Only the rows with a gap are compared with the training rows.
    (rows,) = ox.nonzero(ox.any(is_missing, axis=1))
    gapped = ox.take(ox.where(is_missing, np.nan, x), rows, axis=0).astype(ox.float64)
    found = in_blocks(partial(_estimates, imputer), gapped, len(imputer._fit_X))
    estimates = ox.zeros_like(x)
    estimates[rows] = found.astype(x.dtype)
    filled = ox.where(is_missing | ~imputer._valid_mask, estimates, x)
    kept = np.flatnonzero(imputer._valid_mask | imputer.keep_empty_features)
    return _with_indicator(imputer, _columns(filled, kept), is_missing)


@register(IterativeImputer, "transform")
def _by_regression(imputer: Any, X: ox.Array) -> Any:
    if imputer.sample_posterior:
        refuse(imputer, "sample_posterior=True")
    if imputer._is_empty_feature.any():
        refuse(imputer, "a feature that was always missing")
    x = as_float(X)
    is_missing = _is_missing(imputer, Column(x))
    start = filled = call(imputer.initial_imputer_, "transform", x)
    for feature, others, regressor in imputer.imputation_sequence_:
        guess = call(regressor, "predict", ox.take(filled, ox.asarray(others), axis=1))
        guess = ox.clip(
            ox.reshape(guess, (-1, 1)), imputer._min_value[feature], imputer._max_value[feature]
        )
        is_guessed = is_missing & (np.arange(imputer.n_features_in_) == feature)
        filled = ox.where(is_guessed, guess.astype(x.dtype), filled)
    # scikit-learn stops at its first guess for a batch that holds nothing but gaps.
    return _with_indicator(imputer, ox.where(ox.all(is_missing), start, filled), is_missing)
