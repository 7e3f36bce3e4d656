"""The columns of pandas' and Polars' frames."""

import sys
from collections.abc import Callable
from typing import Any, Protocol

from ._convert import Conversion, register
from ._creation import asarray
from ._native.array import Array
from ._native.dtype import DType
from ._native.dtypes import with_nulls
from ._nullable import nutf8


class Table(Protocol):
    """A pandas or Polars frame."""

    @property
    def columns(self) -> Any: ...


def _is_instance(data: object, name: str) -> bool:
    # Their objects exist only once something else has imported them.
    modules = map(sys.modules.get, ("pandas", "polars"))
    return isinstance(data, tuple(getattr(module, name) for module in modules if module))


def is_frame(data: object) -> bool:
    return _is_instance(data, "DataFrame")


def is_series(data: object) -> bool:
    return _is_instance(data, "Series")


def as_frame(data: Any) -> Any:
    """A series as a frame. One without a name is `X`."""
    return data.to_frame(data.name or "X") if is_series(data) else data


def columns_of(frame: Any, is_wanted: Callable[[str], bool] = lambda _: True) -> dict[str, Any]:
    """Each series by its name. pandas' names that are not text are written as text."""
    columns = {}
    for name in frame.columns:
        if str(name) in columns:
            raise ValueError(f"the frame has two columns named {str(name)!r}")
        if is_wanted(str(name)):
            columns[str(name)] = frame[name]
    return columns


def read(series: Any) -> Array:
    """The items of a series, which are nullable if any is missing. NaN is not missing to Polars."""
    if hasattr(series, "iloc"):
        return asarray(series)
    series = series.cast(float) if series.dtype.is_decimal() else series
    if series.dtype.is_numeric() or series.dtype.to_python() is bool:
        x = asarray(series.fill_null(strategy="zero").to_numpy())
        return with_nulls(x, asarray(series.is_null().to_numpy())) if series.has_nulls() else x
    return asarray(series.to_numpy())


def is_blank(series: Any) -> bool:
    """Whether no item is present."""
    if not hasattr(series, "iloc"):
        return bool(series.null_count() == len(series))
    return bool(series.isna().all())


class _Polars(Conversion):
    def read(self, data: Any, dtype: DType | None) -> Array | None:
        # Asked by NumPy, Polars makes its texts all as wide as the longest.
        polars = sys.modules.get("polars")
        if not (polars and isinstance(data, polars.Series) and data.dtype == polars.String):
            return None
        # Nulls alone would not tell that the column is text.
        return asarray(data.to_numpy(), dtype=dtype or (nutf8 if data.has_nulls() else None))


register(_Polars())
