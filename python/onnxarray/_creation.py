"""The creation functions that take data from elsewhere."""

from typing import Any

import numpy as np

from ._convert import create, to_dtype
from ._inspection import Device, check_device
from ._native.array import Array
from ._native.dtype import DType
from ._protocols import DLDeviceType

__all__ = ["asarray", "from_dlpack"]


def asarray(
    obj: object,
    /,
    *,
    dtype: DType | type | str | np.dtype[Any] | None = None,
    device: Device | None = None,
    copy: bool | None = None,
) -> Array:
    """An array from an array, a scalar, nested sequences, NumPy's or pandas' data, or a buffer.

    Args:
        obj: The data.
        dtype: The type of the items, by default the data's own.
        device: The one device, or `None`.
        copy: Data from elsewhere is always copied, so `False` raises `ValueError` for it.

    >>> ox.asarray([1, 2], dtype=ox.float32)
    array([1., 2.], dtype=float32)
    """
    check_device(device)
    wanted = None if dtype is None else to_dtype(dtype)
    if isinstance(obj, Array) and (wanted is None or wanted == obj.dtype):
        return obj.copy() if copy else obj
    if copy is not None and not copy:
        raise ValueError("asarray: copy=False needs an onnxarray array that has the dtype already")
    return create(obj, wanted)


class _ExchangeError(BufferError, ValueError):
    """The standard names both exceptions for an exchange that `from_dlpack` cannot make."""


def from_dlpack(x: Any, /, *, device: Device | None = None, copy: bool | None = None) -> Array:
    """An array from any object that offers DLPack. With a `device`, `x` is asked to move there.

    Data from elsewhere is always copied. For `copy=False` on it, or a device other than the CPU,
    the error is both a `BufferError` and a `ValueError`.
    """
    try:
        check_device(device)
    except ValueError as error:
        raise _ExchangeError(f"from_dlpack: {error}") from None
    if isinstance(x, Array):
        return x.copy() if copy else x
    if not hasattr(x, "__dlpack__"):
        raise AttributeError(f"from_dlpack: a {type(x).__name__} has no __dlpack__; use asarray")
    if copy is not None and not copy:
        raise _ExchangeError("from_dlpack: an array owns its items, so they have to be copied")
    # An older producer takes no device, and needs none if it is on the CPU.
    must_move = device is not None and x.__dlpack_device__()[0] != DLDeviceType.CPU
    return create(np.from_dlpack(x, device="cpu" if must_move else None), None)
