"""The columns of pandas' and Polars' frames, as the inputs of a model."""

import sys
from typing import Any, Protocol

from ._creation import asarray
from ._native.array import Array
from ._native.creation import ones, zeros
from ._native.data_types import astype, isdtype
from ._native.dtype import bool as boolean
from ._native.dtype import float64, utf8
from ._native.dtypes import get_mask, to_non_nullable_dtype, to_nullable_dtype, with_nulls

# ONNX's numbers for two element types.
_STRING, _DOUBLE = 8, 11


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


def read_as(series: Any, element_type: int | None) -> Array:
    """Reads a series for a tensor, where a frame's dtype depends on the gaps in its batch.

    Integers are floats in a batch with a gap, and a column of gaps alone has any dtype.
    """
    if not is_series(series):
        return asarray(series)
    if element_type not in (_STRING, _DOUBLE):
        return read(series)
    dtype = utf8 if element_type == _STRING else float64
    is_pandas = hasattr(series, "iloc")
    may_be_blank = dtype == utf8 or not is_pandas or series.dtype.kind != "f"
    if may_be_blank and _is_blank(series):
        blank = zeros(len(series), dtype=dtype)
        return with_nulls(blank, ones(len(series), dtype=boolean)) if len(series) else blank
    x = read(series)
    if dtype == utf8 or not isdtype(to_non_nullable_dtype(x.dtype), ("bool", "integral")):
        return x
    return astype(x, float64 if get_mask(x) is None else to_nullable_dtype(float64))


def _is_blank(series: Any) -> bool:
    if not hasattr(series, "iloc"):
        return bool(series.null_count() == len(series))
    # The first item spares most columns a pass.
    return bool(series.iloc[:1].isna().all() and series.isna().all())
