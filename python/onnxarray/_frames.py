"""The columns of pandas' and Polars' frames."""

import sys
from typing import Any, Protocol

from ._creation import asarray
from ._native.array import Array
from ._native.dtypes import with_nulls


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


def columns_of(frame: Any) -> dict[str, Any]:
    """Each series by its name. pandas' names that are not text are written as text."""
    columns = {str(name): frame[name] for name in frame.columns}
    if len(columns) < len(frame.columns):
        raise ValueError(f"the frame has two columns of one name: {list(frame.columns)}")
    return columns


def read(series: Any) -> Array:
    """The items of a series, which are nullable if any is missing. NaN is not missing to Polars."""
    if hasattr(series, "iloc"):
        return asarray(series)
    if series.dtype.is_numeric() or series.dtype.to_python() is bool:
        x = asarray(series.fill_null(strategy="zero").to_numpy())
        return with_nulls(x, asarray(series.is_null().to_numpy())) if series.has_nulls() else x
    return asarray(series.to_numpy())


def is_blank(series: Any) -> bool:
    """Whether no item is present."""
    if not hasattr(series, "iloc"):
        return bool(series.null_count() == len(series))
    # The first item spares most columns a pass.
    return bool(series.iloc[:1].isna().all() and series.isna().all())
