"""Converters for categories. The encoder itself fills a table, and the model looks rows up in it."""

import copy
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import preprocessing
from sklearn.utils._missing import is_scalar_nan

import onnxarray as ox
from onnxarray.extensions import get_data, static_map

from ._registry import refuse, register, takes_tables
from ._tables import Column, Entries, Frame, Sparse, height_of, required
from ._twin import once, ordinary_code

_ENCODERS = (preprocessing.OneHotEncoder, preprocessing.OrdinalEncoder, preprocessing.TargetEncoder)
takes_tables(*_ENCODERS)


def is_same_gap(one: object, other: object) -> bool:
    if isinstance(one, str | Real) and isinstance(other, str | Real):
        return bool(one == other or (is_scalar_nan(one) and is_scalar_nan(other)))
    return one is other


def _is_number(item: object) -> bool:
    return isinstance(item, Real | np.bool_)


def positions(encoder: Any, column: Column, categories: NDArray[Any]) -> ox.Array:
    """Where each item is among the categories. One that is not comes after them all."""
    if not column.is_text and not column.is_number:
        refuse(encoder, f"categories of {column.values.dtype}")
    x, unknown = get_data(column.values), len(categories)
    known: dict[Any, int]
    if column.is_text:
        known = {each: at for at, each in enumerate(categories.tolist()) if isinstance(each, str)}
    else:
        is_whole = not ox.isdtype(x.dtype, "real floating") and categories.dtype.kind != "f"
        x = ox.astype(x, ox.int64) if is_whole else ox.astype(x, ox.float64) + 0.0  # No -0.0.
        known = {
            (int(each) if is_whole else float(each) + 0.0): at
            for at, each in enumerate(categories.tolist())
            if _is_number(each) and (each % 1 == 0 or not is_whole)
        }
    found = static_map(x, {key: at for key, at in known.items() if not is_scalar_nan(key)}, unknown)
    gaps = (at for at, each in enumerate(categories) if is_same_gap(each, column.gap))
    return ox.where(column.is_missing, next(gaps, unknown), found) if column.may_miss else found


@once
def _table(encoder: Any) -> Any:
    """The results for the first category of each feature, the second, and so on, then an unknown."""
    probe = copy.copy(encoder)
    probe.__class__ = next(kind for kind in _ENCODERS if isinstance(encoder, kind))
    vars(probe).update(sparse_output=True, _sklearn_output_config={"transform": "default"})
    rows = np.empty((max(map(len, encoder.categories_)) + 1, encoder.n_features_in_), object)
    for feature, categories in enumerate(encoder.categories_):
        is_strict = getattr(encoder, "handle_unknown", None) == "error"
        rows[:, feature] = categories[0] if is_strict else object()
        rows[: len(categories), feature] = categories
    with ordinary_code():
        return probe.transform(rows)


def _rows_of_table(encoder: Any, X: Any) -> list[ox.Array]:
    frame, rows = Frame.of(X, getattr(encoder, "feature_names_in_", None)), []
    for name, column, categories in zip(
        frame.columns, frame.parts, encoder.categories_, strict=True
    ):
        at = positions(encoder, column, categories)
        is_strict = getattr(encoder, "handle_unknown", None) == "error"
        fault = f"unknown category in column {name}"
        rows.append(required(at, at == len(categories), fault) if is_strict else at)
    return rows


@register((preprocessing.OrdinalEncoder, preprocessing.TargetEncoder), "transform")
def _encoded(encoder: Any, X: Any) -> ox.Array:
    tables = np.split(_table(encoder), encoder.n_features_in_, axis=1)
    parts = [
        ox.take(ox.asarray(table[: len(categories) + 1]), at, axis=0)
        for table, categories, at in zip(
            tables, encoder.categories_, _rows_of_table(encoder, X), strict=True
        )
    ]
    return ox.concat(parts, axis=1)


@register(preprocessing.OneHotEncoder, "transform")
def _one_hot(encoder: Any, X: Any) -> Any:
    table, blocks, start = _table(encoder).tocoo(), [], 0
    for at, width in zip(_rows_of_table(encoder, X), encoder._n_features_outs, strict=True):
        is_own = (start <= table.col) & (table.col < start + width)
        # A category that is dropped or unknown puts a zero in the first column.
        columns, values = np.zeros(table.shape[0], np.int64), np.zeros(table.shape[0], table.dtype)
        columns[table.row[is_own]], values[table.row[is_own]] = table.col[is_own] - start, 1
        if width:
            looked_up = (ox.take(ox.asarray(each), at) for each in (columns, values))
            blocks.append(Entries(None, next(looked_up), next(looked_up), int(width)))
        start += width
    height = height_of(X)
    result = Sparse(blocks or [ox.zeros((height, 0), dtype=table.dtype)], height)
    return result if encoder.sparse_output else result.toarray()


@register(preprocessing.LabelEncoder, "transform")
def _label_positions(encoder: Any, y: ox.Array) -> ox.Array:
    at = positions(encoder, Column(y), encoder.classes_)
    return required(at, at == len(encoder.classes_), "unknown label")


@register(preprocessing.LabelBinarizer, "transform")
def _label_indicators(encoder: Any, y: ox.Array) -> ox.Array:
    if y.ndim != 1 or len(encoder.classes_) < 2:
        refuse(encoder, "several labels in a row, or a single class")
    count = len(encoder.classes_)
    # Of two classes, only the second has a column.
    is_class = positions(encoder, Column(y), encoder.classes_)[:, None] == np.arange(
        int(count == 2), count
    )
    return ox.where(is_class, encoder.pos_label, ox.asarray(encoder.neg_label))
