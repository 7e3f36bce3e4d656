"""Data as the inputs of a model, for sessions and inlined models."""

from collections.abc import Container, Mapping
from typing import Any, cast

from ._creation import asarray
from ._frames import Table, columns_of, is_blank, is_frame, is_series, read
from ._native.array import Array
from ._native.creation import ones, zeros
from ._native.data_types import astype, isdtype
from ._native.dtype import bool as boolean
from ._native.dtype import float32, float64, utf8
from ._native.dtypes import get_mask, to_non_nullable_dtype, with_nulls
from ._nullable import nfloat64
from ._pandas import is_pandas, without_nulls

# Those whose columns may have gaps, by their numbers in `onnx.TensorProto`, which is slow to import.
_DTYPES = {1: float32, 8: utf8, 11: float64}


def read_inputs(
    inputs: Mapping[str, object] | Table, tensors: Mapping[str, int]
) -> list[tuple[str, Array]]:
    """`tensors` has the element type of each of the model's input tensors."""
    if not isinstance(inputs, Mapping) and is_frame(inputs):
        columns = columns_of(inputs).items()
        inputs = {name: x for name, x in columns if is_input(name, tensors)}
    arrays = []
    for name, data in cast(Mapping[str, object], inputs).items():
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


def is_input(name: str, tensors: Container[str]) -> bool:
    """A nullable input is two tensors, and neither has its name."""
    return name in tensors or f"{name}_values" in tensors


def read_tensor(data: object, element: int = 0) -> Array:
    """A tensor has no nulls, so what a column misses is marked as pandas' `to_numpy` marks it."""
    x = _read(data, element)
    return without_nulls(x) if is_pandas(data) or is_series(data) else x


def _read(data: Any, element: int) -> Array:
    """A column's dtype depends on its batch: gaps make floats of integers, and alone have any."""
    dtype, is_column = _DTYPES.get(element), is_series(data)
    if not is_column and not is_pandas(data):
        return asarray(data)
    # NaN in NumPy's floats is a value.
    has_own_gaps = is_column and dtype != utf8 and str(data.dtype).startswith("float")
    if dtype is not None and is_column and not has_own_gaps and is_blank(data):
        blank = zeros(len(data), dtype=dtype)
        return with_nulls(blank, ones(len(data), dtype=boolean)) if len(data) else blank
    x = read(data) if is_column else asarray(data)
    if dtype == float64 and isdtype(to_non_nullable_dtype(x.dtype), ("bool", "integral")):
        return astype(x, float64 if get_mask(x) is None else nfloat64)
    return x
