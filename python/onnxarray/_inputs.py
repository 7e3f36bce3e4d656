"""Data as the inputs of a model, for sessions and inlined models."""

from collections.abc import Mapping

from ._creation import asarray
from ._native.array import Array
from ._native.data_types import astype, isdtype
from ._native.dtypes import to_non_nullable_dtype
from ._nullable import nfloat64
from ._pandas import is_pandas, without_nulls

_DOUBLE = 11  # `onnx.TensorProto.DOUBLE`, whose package is slow to import.


def read_inputs(
    inputs: Mapping[str, object], tensors: Mapping[str, int]
) -> list[tuple[str, Array]]:
    """`tensors` has the element type of each of the model's input tensors."""
    arrays = []
    for name, data in inputs.items():
        try:
            # A nullable input is two tensors, and neither has its name.
            x = read_tensor(data, tensors[name]) if name in tensors else asarray(data)
        except (TypeError, ValueError) as error:
            kind = TypeError if isinstance(error, TypeError) else ValueError
            raise kind(f"input {name!r}: {error}") from error
        arrays.append((name, x))
    return arrays


def read_tensor(data: object, element: int | None = None) -> Array:
    """A tensor has no nulls, so what pandas misses is marked as its `to_numpy` marks it."""
    x = asarray(data)
    if not is_pandas(data):
        return x
    values = to_non_nullable_dtype(x.dtype)
    if element == _DOUBLE and values != x.dtype and isdtype(values, "integral"):
        x = astype(x, nfloat64)
    return without_nulls(x)
