"""Data as the inputs of a model, for sessions and inlined models."""

from collections.abc import Container, Mapping
from typing import Any

import numpy as np

from ._convert import dtype_named
from ._creation import asarray
from ._frames import Table, as_frame, columns_of, is_blank, is_frame, is_series, read
from ._native.array import Array
from ._native.creation import ones, zeros
from ._native.data_types import isdtype
from ._native.dtype import bool as boolean
from ._native.dtype import float64, utf8
from ._native.dtypes import fill_null, get_mask, to_non_nullable_dtype, with_nulls
from ._pandas import is_pandas, without_nulls

# By their numbers in `onnx.TensorProto`, which is slow to import.
_NAMES = "float32 uint8 int8 uint16 int16 int32 int64 utf8 bool float16 float64 uint32 uint64"
_DTYPES = dict(enumerate(map(dtype_named, _NAMES.split()), 1))
_NUMBERS = ("bool", "integral", "real floating")


def read_inputs(
    inputs: Mapping[str, object] | Table, tensors: Mapping[str, int]
) -> list[tuple[str, Array]]:
    """`tensors` has the element type of each of the model's input tensors."""
    if not isinstance(inputs, Mapping):
        inputs = _by_name(inputs, tensors)
    arrays = []
    for name, data in inputs.items():
        try:
            if name in tensors:
                x = read_tensor(data, tensors[name])
            else:
                x = _read(data, tensors.get(f"{name}_values", 0))
        except (TypeError, ValueError) as error:
            kind = TypeError if isinstance(error, TypeError) else ValueError
            raise kind(f"input {name!r}: {error}") from error
        arrays.append((name, x))
    return arrays


def _by_name(data: Any, tensors: Container[str]) -> Mapping[str, object]:
    if is_frame(data) or is_series(data):
        columns = columns_of(as_frame(data), lambda name: is_input(name, tensors))
        if columns or is_frame(data):
            return columns
    if not hasattr(data, "items"):
        kind = type(data).__name__
        raise TypeError(f"the inputs are to be a dict by name or a data frame, not a {kind}")
    return dict(data.items())


def is_input(name: str, tensors: Container[str]) -> bool:
    """A nullable input is two tensors, and neither has its name."""
    return name in tensors or f"{name}_values" in tensors


def read_tensor(data: object, element: int = 0) -> Array:
    """A tensor has no nulls, so what a column misses is marked as pandas' `to_numpy` marks it."""
    x = _read(data, element)
    return without_nulls(x) if is_pandas(data) or is_series(data) else x


def _read(data: Any, element: int) -> Array:
    """A column's dtype depends on its batch: gaps make floats of integers, and alone have any."""
    if not is_series(data):
        return asarray(data)
    x, dtype = read(data), _DTYPES.get(element)
    own = to_non_nullable_dtype(x.dtype)
    if dtype is None or own == dtype or not (own == utf8 or isdtype(own, _NUMBERS)):
        return x
    if is_blank(data):
        blank = zeros(len(data), dtype=dtype)
        return with_nulls(blank, ones(len(data), dtype=boolean)) if len(data) else blank
    if utf8 in (own, dtype):
        return x
    null = get_mask(x)
    given = (x if null is None else fill_null(x, zeros((), dtype=own))).unwrap_numpy()
    with np.errstate(all="ignore"):
        converted = given.astype(dtype.unwrap_numpy())
        is_exact = np.array_equal(converted.astype(given.dtype), given, equal_nan=True)
    # scikit-learn rounds large integers to float64 too. The sign tells of a cast that wraps.
    if dtype != float64 and not (is_exact and np.array_equal(converted < 0, given < 0)):
        return x
    return asarray(converted) if null is None else with_nulls(asarray(converted), null)
