"""Data as the inputs of a model, for sessions and inlined models."""

from collections.abc import Mapping
from typing import cast

from ._frames import Table, columns_of, is_frame, is_series, read_as
from ._native.array import Array
from ._native.data_types import astype, isdtype
from ._native.dtypes import to_non_nullable_dtype
from ._nullable import nfloat64
from ._pandas import is_pandas, without_nulls

_DOUBLE = 11  # `onnx.TensorProto.DOUBLE`, whose package is slow to import.


def read_inputs(
    inputs: Mapping[str, object] | Table, tensors: Mapping[str, int]
) -> list[tuple[str, Array]]:
    """`tensors` has the element type of each of the model's input tensors."""
    if not isinstance(inputs, Mapping) and is_frame(inputs):
        columns = columns_of(inputs).items()
        inputs = {name: x for name, x in columns if tensors.keys() & {name, f"{name}_values"}}
    arrays = []
    for name, data in cast(Mapping[str, object], inputs).items():
        try:
            # A nullable input is two tensors, and neither has its name.
            if name in tensors:
                x = read_tensor(data, tensors[name])
            else:
                x = read_as(data, tensors.get(f"{name}_values"))
        except (TypeError, ValueError) as error:
            kind = TypeError if isinstance(error, TypeError) else ValueError
            raise kind(f"input {name!r}: {error}") from error
        arrays.append((name, x))
    return arrays


def read_tensor(data: object, element: int | None = None) -> Array:
    """A tensor has no nulls, so what pandas misses is marked as its `to_numpy` marks it."""
    x = read_as(data, element)
    if not is_pandas(data) and not is_series(data):
        return x
    values = to_non_nullable_dtype(x.dtype)
    if element == _DOUBLE and values != x.dtype and isdtype(values, "integral"):
        x = astype(x, nfloat64)
    return without_nulls(x)
