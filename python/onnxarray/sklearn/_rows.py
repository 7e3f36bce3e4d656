"""Rows to check a model on, from where its estimator was fitted."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import preprocessing
from sklearn.neighbors import RadiusNeighborsClassifier
from sklearn.pipeline import FeatureUnion, Pipeline

from .._native.array import Array
from .._tracing import agreement
from . import _boosters, _trees
from ._trees import Tree

Reference = Callable[[NDArray[Any]], list[NDArray[Any]]]

# The attributes that hold a typical row or several, and those that say how far rows spread.
_CENTRES = (
    "mean_",
    "center_",
    "means_",
    "theta_",
    "xbar_",
    "data_min_",
    "data_max_",
    "max_abs_",
    "statistics_",
    "_fit_X",
)
_SPREADS = {"var_": np.sqrt, "data_range_": np.abs, "scale_": np.abs}
# These compute each item with one rounding a step, so a model has to give the same bits.
_EXACT = (
    preprocessing.MaxAbsScaler,
    preprocessing.MinMaxScaler,
    preprocessing.RobustScaler,
    preprocessing.StandardScaler,
)
_TREES, _ROWS, _GAPS = 32, 32, 0.2
_MOST_ITEMS, _MOST_BATCHES = 2**22, 64
# How far from a threshold a row lies, relative to it: on it, a float32 beside it, or clear of it.
_TOUCHING, _CLEAR = (0.0, 2.0**-24, 2.0**-23), (1e-2,)
# In units of the last place. Most are small, since a large one may leap over a tree's thin leaf.
_NUDGES = (1, 2, 3) * 5 + (12,)


def fitted_samples(
    estimator: Any, argument: Array, reference: Reference
) -> Iterator[list[NDArray[Any]]]:
    """Values for the argument. If its number of rows is fixed, the rows are dealt out to several."""
    for rows in _fitted_rows(estimator, argument.dtype.unwrap_numpy(), reference):
        if rows.shape[1:] == argument.shape[1:]:
            size = len(rows) if argument.shape[0] is None else argument.shape[0]
            batches = min(math.ceil(len(rows) / max(size, 1)), _MOST_BATCHES)
            for batch in range(batches):
                yield [rows.take(batch + batches * np.arange(size), axis=0, mode="wrap")]


def _fitted_rows(
    estimator: Any, dtype: np.dtype[Any], reference: Reference
) -> Iterator[NDArray[Any]]:
    """Batches of rows around the fitted means, and on both sides of the fitted thresholds."""
    random = np.random.default_rng(0)
    for earlier, step in _steps(estimator, ()):
        if hasattr(step, "categories_") or hasattr(step, "vocabulary_"):
            with suppress(TypeError, ValueError):  # Such as text for an argument of numbers.
                yield from () if earlier else [_known_items(step, random).astype(dtype)]
            continue
        is_exact = all(type(each) in _EXACT for each in earlier)
        gaps = _TOUCHING + _CLEAR if is_exact else _CLEAR
        count = np.clip(_MOST_ITEMS // (_ROWS * step.n_features_in_), 1, _TREES)
        walks = [
            _along_branches(tree, step.n_features_in_, gaps, random)
            for tree in islice(_boosters.trees(step) or _trees.trees(step), count)
        ]
        for rows in [np.concatenate(walks)] if walks else _around_centres(step, random):
            try:
                with np.errstate(all="ignore"):
                    for each in reversed(earlier):
                        rows = np.asarray(each.inverse_transform(rows))
                    rows = (rows if dtype.kind == "f" else rows.round()).astype(dtype)
                    rows = rows[np.isfinite(rows).all(axis=1)]
                    if not (walks and is_exact):
                        rows = _well_conditioned(rows, reference, random)
            except Exception:  # noqa: BLE001, S112
                # A step has no inverse, or the estimator does not take these rows.
                continue
            if len(rows):
                yield rows
                if dtype.kind == "f" and is_exact and (walks or hasattr(step, "missing_values")):
                    yield np.where(random.random(rows.shape) < _GAPS, dtype.type(np.nan), rows)


def _steps(estimator: Any, earlier: tuple[Any, ...]) -> Iterator[tuple[tuple[Any, ...], Any]]:
    """Each fitted part, with the transformers that a row passes on its way there."""
    if isinstance(estimator, Pipeline):
        for _, step in estimator.steps:
            yield from _steps(step, earlier)
            earlier += () if step in (None, "passthrough") else (step,)
    elif isinstance(estimator, FeatureUnion):
        for _, part in estimator.transformer_list:
            yield from _steps(part, earlier)
    elif hasattr(estimator, "best_estimator_"):
        yield from _steps(estimator.best_estimator_, earlier)
    elif hasattr(estimator, "n_features_in_") or hasattr(estimator, "vocabulary_"):
        yield earlier, estimator


def _known_items(step: Any, random: np.random.Generator) -> NDArray[Any]:
    """Rows of an encoder's categories, or documents of a vectorizer's terms."""
    if hasattr(step, "categories_"):
        return np.stack([random.choice(each, _ROWS) for each in step.categories_], axis=1)
    terms = random.choice(sorted(step.vocabulary_), (_ROWS, 4))
    return np.array([f"{' '.join(each)}, {each[0].upper()}" for each in terms])


def _around_centres(step: Any, random: np.random.Generator) -> Iterator[NDArray[Any]]:
    def rows_of(name: str) -> NDArray[Any] | None:
        fitted = getattr(step, name, None)
        if not isinstance(fitted, np.ndarray) or fitted.dtype.kind != "f" or not fitted.size:
            return None
        is_rows = fitted.shape[-1:] == (step.n_features_in_,)
        return fitted.reshape(-1, step.n_features_in_) if is_rows else None

    spreads = (f(rows[0]) for name, f in _SPREADS.items() if (rows := rows_of(name)) is not None)
    spread = next(spreads, 1.0)
    if isinstance(step, RadiusNeighborsClassifier):  # A row without neighbours has no answer.
        spread = min(1, step.radius / (4 * step.n_features_in_))
    for centres in map(rows_of, _CENTRES):
        if centres is not None:
            rows = np.nan_to_num(random.choice(centres, _ROWS))
            yield rows + spread * random.normal(size=rows.shape)


def _along_branches(
    tree: Tree, features: int, gaps: tuple[float, ...], random: np.random.Generator
) -> NDArray[Any]:
    """Rows that each take a random way from the root to a leaf, close by every threshold on it."""
    rows, nodes = np.zeros((_ROWS, features)), np.zeros(_ROWS, np.int64)
    while (moving := np.flatnonzero(tree.left[nodes] >= 0)).size:
        at, side = nodes[moving], np.sign(random.random(moving.size) - 0.5)
        threshold = tree.threshold[at].astype(np.float64)
        threshold[~np.isfinite(threshold)] = 0  # Infinity sets NaN apart.
        share = np.take(gaps, random.integers(len(gaps), size=moving.size))
        gap = share * np.where(threshold == 0, 1, abs(threshold))
        rows[moving, tree.feature[at]] = threshold + side * gap
        nodes[moving] = np.where(side < 0, tree.left[at], tree.right[at])
    return rows


def _well_conditioned(
    rows: NDArray[Any], reference: Reference, random: np.random.Generator
) -> NDArray[Any]:
    """Leaves out the rows whose answer hangs on rounding, where a right model may differ."""
    if rows.dtype.kind != "f":
        return rows
    wanted, is_kept = reference(rows.copy()), np.ones(len(rows), bool)
    for ulps in _NUDGES:
        nudge = ulps * np.spacing(rows) * random.choice([-1, 1], rows.shape).astype(rows.dtype)
        for nudged in (rows + nudge, rows - nudge):
            for result, expected in zip(reference(nudged), wanted, strict=True):
                is_kept &= agreement(result, expected, [rows]).reshape(len(rows), -1).all(axis=1)
    return rows[is_kept]
