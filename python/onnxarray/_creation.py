"""The creation functions that take data from elsewhere."""

from typing import Any

import numpy as np

from ._convert import create, to_dtype
from ._inspection import Device, check_device
from ._native.array import Array
from ._native.dtype import DType

__all__ = ["asarray", "from_dlpack"]


def asarray(
    obj: object,
    /,
    *,
    dtype: DType | type | str | np.dtype[Any] | None = None,
    device: Device | None = None,
    copy: bool | None = None,
) -> Array:
    """An array from an array, a scalar, nested sequences, a NumPy array or a buffer.

    Data from elsewhere is always copied, so `copy=False` raises `ValueError` for it.
    """
    check_device(device)
    wanted = None if dtype is None else to_dtype(dtype)
    if isinstance(obj, Array) and (wanted is None or wanted == obj.dtype):
        return obj.copy() if copy else obj
    if copy is not None and not copy:
        raise ValueError("asarray: copy=False needs an onnxarray array that has the dtype already")
    return create(obj, wanted)


def from_dlpack(x: Any, /, *, device: Device | None = None, copy: bool | None = None) -> Array:
    """An array from any object that offers DLPack.

    Data from elsewhere is always copied, so `copy=False` raises `BufferError` for it.
    """
    check_device(device)
    if isinstance(x, Array):
        return x.copy() if copy else x
    if copy is not None and not copy:
        raise BufferError("from_dlpack: an array owns its items, so they have to be copied")
    return create(np.from_dlpack(x), None)
