"""How dates and durations convert."""

import datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._convert import Conversion, from_numpy, register, to_numpy
from ._native.array import Array
from ._native.data import from_fields
from ._native.dtype import DType
from ._native.dtypes import DateTime64DType, TimeDelta64DType, get_data

__all__ = ["DateTime64DType", "TimeDelta64DType"]

UNITS = ("s", "ms", "us", "ns")
_CLASSES: dict[str, Any] = {"M": DateTime64DType, "m": TimeDelta64DType}
_NAMED = {str(kind(unit)): kind(unit) for kind in _CLASSES.values() for unit in UNITS}
# The units that are whole seconds. A month or a year is that only as a date.
_COARSE = {"M": ("generic", "Y", "M", "W", "D", "h", "m"), "m": ("generic", "W", "D", "h", "m")}


class _Time(Conversion):
    def dtype_named(self, name: str) -> DType | None:
        return _NAMED.get(name)

    def from_numpy_dtype(self, dtype: np.dtype[Any]) -> DType | None:
        if dtype.kind not in _CLASSES:
            return None
        unit, _ = np.datetime_data(dtype)
        unit = "s" if unit in _COARSE[dtype.kind] else unit
        return _CLASSES[dtype.kind](unit) if unit in UNITS else None

    def to_numpy_dtype(self, dtype: DType) -> np.dtype[Any] | None:
        is_time = isinstance(dtype, DateTime64DType | TimeDelta64DType)
        return np.dtype(str(dtype)) if is_time else None

    def from_numpy(self, data: NDArray[Any]) -> Array | None:
        if hasattr(data, "mask"):
            return None
        if data.dtype == object and data.size:
            data = _read_objects(data)
        dtype = self.from_numpy_dtype(data.dtype)
        if dtype is None:
            return None
        counts = np.asarray(data, dtype=str(dtype)).view(np.int64)
        return from_fields(dtype, [from_numpy(counts)])

    def to_numpy(self, x: Array) -> NDArray[Any] | None:
        dtype = self.to_numpy_dtype(x.dtype)
        return None if dtype is None else to_numpy(get_data(x)).view(dtype)

    def weak_scalar(self, scalar: object) -> Array | None:
        is_time = isinstance(scalar, datetime.date | datetime.timedelta)
        return self.from_numpy(np.asarray(scalar, dtype=object)) if is_time else None


def _read_objects(data: NDArray[Any]) -> NDArray[Any]:
    """The standard library's times as NumPy's, and other objects as they are."""
    if all(isinstance(item, datetime.timedelta) for item in data.flat):
        return data.astype("timedelta64")
    if not all(isinstance(item, datetime.date) for item in data.flat):
        return data
    if any(getattr(item, "tzinfo", None) for item in data.flat):
        raise ValueError("a datetime64 has no time zone; convert to UTC and drop tzinfo first")
    return data.astype("datetime64")


register(_Time())
