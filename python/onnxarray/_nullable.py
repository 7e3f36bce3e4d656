"""The nullable dtypes, and how masked arrays and `None` convert."""

import math
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _convert
from ._native import dtype as plain
from ._native.array import Array
from ._native.creation import zeros
from ._native.dtype import DType
from ._native.dtypes import (
    fill_null,
    get_mask,
    to_non_nullable_dtype,
    to_nullable_dtype,
    with_nulls,
)
from ._pandas import is_pandas

__all__ = [
    "nbfloat16",
    "nbool",
    "nfloat16",
    "nfloat32",
    "nfloat64",
    "nint8",
    "nint16",
    "nint32",
    "nint64",
    "nuint8",
    "nuint16",
    "nuint32",
    "nuint64",
    "nutf8",
    "to_nullable_dtype",
]

nbfloat16 = to_nullable_dtype(plain.bfloat16)
nbool = to_nullable_dtype(plain.bool)
nfloat16 = to_nullable_dtype(plain.float16)
nfloat32 = to_nullable_dtype(plain.float32)
nfloat64 = to_nullable_dtype(plain.float64)
nint8 = to_nullable_dtype(plain.int8)
nint16 = to_nullable_dtype(plain.int16)
nint32 = to_nullable_dtype(plain.int32)
nint64 = to_nullable_dtype(plain.int64)
nuint8 = to_nullable_dtype(plain.uint8)
nuint16 = to_nullable_dtype(plain.uint16)
nuint32 = to_nullable_dtype(plain.uint32)
nuint64 = to_nullable_dtype(plain.uint64)
nutf8 = to_nullable_dtype(plain.utf8)


class _Nullable(_convert.Conversion):
    def dtype_named(self, name: str) -> DType | None:
        try:
            return to_nullable_dtype(_convert.dtype_named(name[1:])) if name[:1] == "n" else None
        except TypeError:
            return None

    def to_numpy_dtype(self, dtype: DType) -> np.dtype[Any] | None:
        inner = to_non_nullable_dtype(dtype)
        return None if inner == dtype else _convert.to_numpy_dtype(inner)

    def from_numpy(self, data: NDArray[Any]) -> Array | None:
        if hasattr(data.dtype, "na_object"):
            texts = np.ma.asarray(data).astype(object)
            is_missing = np.vectorize(lambda item: not isinstance(item, str), [bool])(texts.data)
            return _from_objects(np.ma.array(texts, mask=is_missing), plain.utf8)
        if data.dtype == object and (hasattr(data, "mask") or _nulls_among(data.ravel()).any()):
            return _from_objects(data, None)
        if not hasattr(data, "mask"):
            return None
        values = _convert.from_numpy(np.ma.getdata(data, subok=False))
        return with_nulls(values, _convert.from_numpy(np.asarray(np.ma.getmask(data))))

    def to_numpy(self, x: Array) -> NDArray[Any] | None:
        null = get_mask(x)
        if null is None:
            return None
        # NumPy drops a mask easily, which must not uncover what was under it.
        values = fill_null(x, zeros((), dtype=to_non_nullable_dtype(x.dtype)))
        return np.ma.MaskedArray(_convert.to_numpy(values), mask=_convert.to_numpy(null))

    def create(self, data: object, dtype: DType) -> Array | None:
        inner = to_non_nullable_dtype(dtype)
        if inner == dtype or isinstance(data, Array | np.generic):
            return None
        if isinstance(data, np.ndarray):
            return _from_objects(data, inner, inner == plain.utf8) if data.dtype == object else None
        if _holds_arrays(data):
            return None
        return _from_objects(np.asarray(data, dtype=object), inner)


def _nulls_among(items: NDArray[Any], is_text: bool = False) -> NDArray[np.bool_]:
    """Where objects mark a missing item, in the ways of Python, NumPy and pandas."""
    marks = [None, np.ma.masked]
    if pandas := sys.modules.get("pandas"):
        marks += [pandas.NA, pandas.NaT]
    null = np.isin(np.fromiter(map(id, items), np.uintp), np.array([*map(id, marks)], np.uintp))
    types = set(map(type, items))
    # Among text, pandas writes NaN.
    if (is_text or str in types) and float in types:
        null |= np.fromiter((type(item) is float and math.isnan(item) for item in items), bool)
    return null


def _holds_arrays(data: object) -> bool:
    if isinstance(data, list | tuple):
        return any(map(_holds_arrays, data))
    return (isinstance(data, Array | np.ndarray) or is_pandas(data)) and data is not np.ma.masked


def _from_objects(objects: NDArray[Any], inner: DType | None, is_text: bool = False) -> Array:
    items = np.ma.getdata(objects).ravel()
    null = np.ma.getmaskarray(objects).ravel() | _nulls_among(items, is_text)
    mask = _convert.from_numpy(null.reshape(objects.shape))
    if null.all():
        return with_nulls(zeros(objects.shape, dtype=inner), mask)
    # Any item that is there is a valid one to lie under the nulls.
    filled = items[np.where(null, null.argmin(), np.arange(null.size))]
    if inner in (None, plain.utf8) and isinstance(items[null.argmin()], str):
        filled[null] = ""
    return with_nulls(_convert.create(filled.reshape(objects.shape).tolist(), inner), mask)


_convert.register(_Nullable())
