"""A frame as the example of an export: the model's inputs, and the rows to check it on."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

import onnxarray as ox
from onnxarray.extensions import fill_null, get_mask

from .._frames import as_frame, columns_of, is_frame, read
from .._native.dtypes import to_non_nullable_dtype
from ._tables import Column, Frame, Unreadable
from ._twin import nested

# The check reads this many rows, spread over the frame, and so many at once.
_MOST_ROWS, _BATCH = 8192, 1024
_UNSEEN = "Ünseen ΛΌΓΟΣ, unseen_2"


class Example:
    """The first argument is no input. It says which rows of which table the estimator is to get."""

    def __init__(self, estimator: Any, data: Any) -> None:
        if not len(data):
            raise ValueError("the frame has no rows to check the model on")
        self.is_series = not is_frame(data)
        frame = as_frame(data)
        frame, self.lacking = (frame, []) if self.is_series else _as_fitted(estimator, frame)
        usual_gap = None if any(map(_knows_none, nested(estimator))) else np.nan
        count = min(len(frame), _MOST_ROWS)
        self.tables = [_rows(frame, np.arange(count) * len(frame) // count)]
        self.inputs: dict[str, ox.Array] = {}
        self.columns: list[Column] = []
        self.values: list[NDArray[Any]] = []
        self.unreadable: dict[str, Any] = {}
        checked = columns_of(self.tables[0])
        self.names = list(checked)
        for name, series in columns_of(frame).items():
            try:
                x = _as_input(checked[name], _may_miss(series))
            except (TypeError, ValueError):
                self.unreadable[name] = Unreadable(name, series.dtype)
                continue
            self.values.append(x.unwrap_numpy())
            self.inputs[name] = ox.argument(shape=("N",), dtype=x.dtype)
            gap = _gap(series, usual_gap)
            self.columns.append(Column(self.inputs[name], gap, _categories(series)))
        self.arguments = [ox.argument(shape=("N",), dtype=ox.int64), *self.inputs.values()]
        self.sample = self._batch(np.arange(min(count, _BATCH)))

    def traced(self, _: ox.Array, *arrays: ox.Array) -> Any:
        parts = [each._replace(values=x) for each, x in zip(self.columns, arrays, strict=True)]
        by_name = dict(zip(self.inputs, parts, strict=True)) | self.unreadable
        frame = Frame(self.names, [by_name[name] for name in self.names])
        return frame.parts[0].values if self.is_series else frame

    def given(self, numbers: NDArray[Any], *_: object) -> Any:
        tables, rows = np.divmod(numbers, _MOST_ROWS)
        frame = _rows(self.tables[tables[0]], rows)
        return frame[frame.columns[0]] if self.is_series else frame

    def _batch(self, rows: NDArray[Any]) -> list[NDArray[Any]]:
        return [rows, *(each[rows] for each in self.values)]

    def further(self) -> Iterator[list[NDArray[Any]]]:
        """The other rows, then some with gaps, and some with text that was never seen."""
        count = len(self.tables[0])
        for start in range(_BATCH, count, _BATCH):
            yield self._batch(np.arange(start, min(start + _BATCH, count)))
        texts = [at for at, each in enumerate(self.columns) if each.is_text]
        # Beside integers, pandas casts a gap among categorical ones to some integer.
        plain = (at for at, each in enumerate(self.columns) if each.categories is None)
        floats = [at for at in plain if self.values[at].dtype.kind == "f"]
        # A column that refuses the change must not hide all the others.
        for chosen, text in ((floats, None), (texts, None), (texts, _UNSEEN)):
            for group in filter(None, (chosen[start::4] for start in range(4))):
                with suppress(TypeError, ValueError):  # A categorical dtype takes no new text.
                    yield self._changed(group, text)

    def _changed(self, group: list[int], text: str | None) -> list[NDArray[Any]]:
        """Rows that each have a gap or `text` in one column of the group."""
        rows = np.arange(2 * len(group))
        numbers, *values = self._batch(rows % len(self.tables[0]))
        table = _rows(self.tables[0], numbers)
        for turn, at in enumerate(group):
            is_changed, column = rows % len(group) == turn, self.columns[at]
            if text is not None:
                values[at] = values[at].astype(object)
            values[at][is_changed] = text or (np.ma.masked if column.is_text else np.nan)
            name = list(self.inputs)[at]
            series = columns_of(table, name.__eq__)[name]
            if hasattr(table, "iloc"):
                table.loc[is_changed, series.name] = text or column.gap
            elif column.categories is None or text is None:
                table = table.with_columns(
                    series.clone().scatter(rows[is_changed], text).alias(name)
                )
            else:
                raise TypeError(text)
        self.tables.append(table)
        return [rows + _MOST_ROWS * (len(self.tables) - 1), *values]


def _as_fitted(estimator: Any, frame: Any) -> tuple[Any, list[str]]:
    """The columns that the estimator was fitted on, in that order, and those that are not there."""
    fitted = getattr(estimator, "feature_names_in_", None)
    # LightGBM writes a space in a name as an underscore.
    own = {str(name).replace(" ", "_"): name for name in frame.columns}
    own |= {str(name): name for name in frame.columns}
    if fitted is None or not own.keys() & set(fitted):
        return frame, []
    lacking = [str(name) for name in fitted if name not in own]
    return frame[[own[name] for name in fitted if name in own]], lacking


def _knows_none(step: Any) -> bool:
    """Whether it has `None` for a category, or for its missing values."""
    has_category = any(None in list(each) for each in vars(step).get("categories_", ()))
    return has_category or vars(step).get("missing_values", ...) is None


def _rows(frame: Any, rows: NDArray[Any]) -> Any:
    return frame.iloc[rows].reset_index(drop=True) if hasattr(frame, "iloc") else frame[rows]


def _may_miss(series: Any) -> bool:
    if not hasattr(series, "iloc"):
        return bool(series.has_nulls())
    return hasattr(series.dtype, "na_value") or bool(series.hasnans)


def _as_input(series: Any, may_miss: bool) -> ox.Array:
    """Text is nullable. Among numbers a gap is NaN, as it is to scikit-learn."""
    x = read(series)
    dtype = to_non_nullable_dtype(x.dtype)
    if dtype == ox.utf8:
        return ox.astype(x, ox.nutf8)
    if may_miss and ox.isdtype(dtype, ("bool", "integral")):
        x, dtype = ox.astype(x, ox.nfloat64), ox.float64
    if ox.isdtype(dtype, "real floating") and get_mask(x) is not None:
        return fill_null(x, np.nan)
    return ox.astype(x, dtype)


def _gap(series: Any, usual: object) -> object:
    """What scikit-learn finds in place of a missing item. Objects without one do not tell."""
    if not hasattr(series, "iloc"):
        return np.nan if series.dtype.is_numeric() else None
    if series.dtype == object:
        return next(iter(series[series.isna()]), usual)
    return np.nan if series.dtype.kind in "biuf" else getattr(series.dtype, "na_value", np.nan)


def _categories(series: Any) -> list[object] | None:
    if type(series.dtype).__name__ not in ("CategoricalDtype", "Categorical", "Enum"):
        return None
    return list(series.dtype.categories) if hasattr(series, "iloc") else []
