"""Functions beyond the standard, for nulls, dates and tables, under ndonnx's names."""

from collections.abc import Collection, Mapping
from typing import Any, Literal

from ._creation import asarray
from ._native import dtype as _dtypes
from ._native import dtypes as _native
from ._native import searching as _searching
from ._native.array import Array
from ._native.creation import full_like, zeros_like
from ._native.data_types import isdtype
from ._native.dtype import DType
from ._native.dtypes import datetime_to_year_month_day, fill_null, get_data, get_mask, put
from ._time import UNITS

__all__ = [
    "datetime_to_year_month_day",
    "fill_null",
    "get_data",
    "get_mask",
    "is_float_dtype",
    "is_integer_dtype",
    "is_nullable_dtype",
    "is_nullable_float_dtype",
    "is_nullable_integer_dtype",
    "is_nullable_numeric_dtype",
    "is_numeric_dtype",
    "is_onnx_dtype",
    "is_signed_integer_dtype",
    "is_time_unit",
    "is_unsigned_integer_dtype",
    "isin",
    "make_nullable",
    "put",
    "static_map",
]


def make_nullable(
    x: Array, null: Array | None, /, *, merge_strategy: Literal["raise", "merge"] = "raise"
) -> Array:
    """The items of `x` in its nullable dtype, with nulls where `null` is true.

    If `x` is nullable already, a mask raises `TypeError` unless `merge_strategy` is `"merge"`.
    """
    if merge_strategy not in ("raise", "merge"):
        raise ValueError(f"merge_strategy is 'raise' or 'merge', not {merge_strategy!r}")
    x = asarray(x)
    if null is None:
        return x.astype(_native.to_nullable_dtype(x.dtype))
    if merge_strategy == "raise" and is_nullable_dtype(x.dtype):
        raise TypeError(f"make_nullable: {x.dtype} has nulls already; use merge_strategy='merge'")
    return _native.with_nulls(x, asarray(null))


def isin(x: Array, /, items: Collection[Any]) -> Array:
    """Whether each item of `x` equals one of `items`. NaN, NaT and null equal nothing."""
    if isinstance(items, set | frozenset):
        # A set's order differs between processes, and the model must not.
        items = sorted(items, key=repr)
    members = asarray(list(items) if isinstance(items, Mapping) else items)
    if members.size == 0:
        return zeros_like(x, dtype=_dtypes.bool)
    return _searching.isin(x, members)


def static_map(x: Array, /, mapping: Mapping[Any, Any], default: Any = None) -> Array:
    """For each item of `x`, its value in `mapping`, or else `default`.

    The default's default is `"MISSING"` for text, and zero otherwise. A NaN key matches NaN, and a
    null gives a null. Raises `ValueError` if there is neither a value nor a default.
    """
    if not mapping:
        if default is None:
            raise ValueError("static_map: an empty mapping needs a default")
        filled = full_like(x, default, dtype=asarray(default).dtype)
        null = get_mask(x)
        return filled if null is None else _native.with_nulls(filled, null)
    keys, values = asarray(list(mapping)), asarray(list(mapping.values()))
    if default is None:
        is_text = _native.to_non_nullable_dtype(values.dtype) == _dtypes.utf8
        default = "MISSING" if is_text else zeros_like(values[0])
    return _native.look_up(x, keys, values, default)


def is_onnx_dtype(dtype: DType, /) -> bool:
    """Whether it is the type of a single ONNX tensor: a boolean, a real number or text."""
    return not dtype.fields


def is_numeric_dtype(dtype: DType, /) -> bool:
    """Whether it is an integer or floating dtype that is not nullable."""
    return isdtype(dtype, "numeric")


def is_float_dtype(dtype: DType, /) -> bool:
    """Whether it is a real floating dtype that is not nullable."""
    return isdtype(dtype, "real floating")


def is_integer_dtype(dtype: DType, /) -> bool:
    """Whether it is an integer dtype that is not nullable."""
    return isdtype(dtype, "integral")


def is_signed_integer_dtype(dtype: DType, /) -> bool:
    """Whether it is a signed integer dtype that is not nullable."""
    return isdtype(dtype, "signed integer")


def is_unsigned_integer_dtype(dtype: DType, /) -> bool:
    """Whether it is an unsigned integer dtype that is not nullable."""
    return isdtype(dtype, "unsigned integer")


def is_nullable_dtype(dtype: DType, /) -> bool:
    """Whether items may be null. NaN and NaT are not nulls."""
    return _is_nullable(dtype, None)


def is_nullable_numeric_dtype(dtype: DType, /) -> bool:
    """Whether it is a nullable integer or floating dtype."""
    return _is_nullable(dtype, "numeric")


def is_nullable_integer_dtype(dtype: DType, /) -> bool:
    """Whether it is a nullable integer dtype."""
    return _is_nullable(dtype, "integral")


def is_nullable_float_dtype(dtype: DType, /) -> bool:
    """Whether it is a nullable real floating dtype."""
    return _is_nullable(dtype, "real floating")


def is_time_unit(s: str, /) -> bool:
    """Whether the time dtypes have this unit."""
    return s in UNITS


def _is_nullable(dtype: DType, kind: str | None) -> bool:
    inner = _native.to_non_nullable_dtype(dtype)
    return _native.to_nullable_dtype(dtype) == dtype and (kind is None or isdtype(inner, kind))
