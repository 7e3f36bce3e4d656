"""The methods of `Array` that go through NumPy."""

import enum
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._convert import create, from_numpy_dtype, to_numpy, to_numpy_as
from ._native.array import Array
from ._native.custom import show_items
from ._native.data import fields, from_fields, from_items, to_items
from ._native.dtype import DType, utf8
from ._native.manipulation import concat


class DLDeviceType(enum.IntEnum):
    CPU = 1


def item(x: Array) -> Any:
    if not x.is_lazy and x.size != 1:
        raise TypeError(f"an array of shape {x.shape} is not one item; index or reduce it first")
    data = to_numpy(x)
    if hasattr(data, "mask") and data.mask.any():
        raise ValueError("the item is null")
    return data.item()


class NotIterableError(TypeError, ValueError):
    """Code that asks whether something is iterable expects the first, and `len` raises the second."""


def array(x: Array, dtype: np.dtype[Any] | None, copy: bool | None) -> NDArray[Any]:
    if copy is False:
        raise ValueError("NumPy gets a copy of an array's items, so copy=False cannot be met")
    if x.is_lazy:
        raise ValueError(
            f"{x!r} is lazy and has no value, so NumPy cannot convert it. Leave out `np.asarray`, "
            "join arrays with `np.stack`, or build a model of it and run that"
        )
    return to_numpy_as(x, dtype)


def dtype_attribute(dtype: DType, name: str) -> Any:
    if name in ("kind", "itemsize", "name", "type", "__numpy_dtype__"):
        try:
            theirs = dtype.unwrap_numpy()
        except TypeError:
            theirs = np.dtype(object)
        # NumPy has no kind for a float that another package defines.
        if name == "kind" and theirs.name == "bfloat16":
            return "f"
        if name != "__numpy_dtype__":
            return getattr(theirs, name)
        # NumPy would take a nullable dtype for the one without nulls.
        if theirs.kind != "O" and from_numpy_dtype(theirs) == dtype:
            return theirs
    raise AttributeError(f"{type(dtype).__name__!r} object has no attribute {name!r}")


def dlpack(x: Array, /, *, copy: bool | None = None, **options: Any) -> Any:
    if x.is_lazy:
        raise BufferError(f"{x!r} has no value; build a model of it and run that")
    if copy is False:
        raise BufferError("DLPack gets a copy of an array's items, so copy=False cannot be met")
    data = to_numpy(x)
    if type(data) is not np.ndarray:
        raise BufferError(f"DLPack has no counterpart of {x.dtype}")
    return data.__dlpack__(copy=copy, **options)


def dlpack_device(x: Array) -> tuple[DLDeviceType, int]:
    return DLDeviceType.CPU, 0


def disassemble(x: Array) -> dict[str, Array] | Array:
    return dict(zip(x.dtype.fields, fields(x), strict=True)) or x.copy()


def reduce(x: Array) -> tuple[Callable[..., Array], tuple[Any, ...]]:
    if x.is_lazy:
        raise TypeError(f"cannot pickle {x!r}, which has no value; build a model of it instead")
    if x.dtype.fields:
        return from_fields, (x.dtype, fields(x))
    if x.dtype == utf8:
        return from_items, (to_items(x), x.shape)
    return create, (to_numpy(x), None)


def show(x: Array) -> str:
    options = np.get_printoptions()
    is_abridged = (x.size or 0) > options["threshold"]
    try:
        data = to_numpy(_edges(x, options["edgeitems"] + 1) if is_abridged else x)
    except TypeError:
        items = show_items(x).replace("\n", "\n      ")
        return f"array({items}, dtype={x.dtype})"
    with np.printoptions(threshold=0 if is_abridged else options["threshold"]):
        if hasattr(data, "mask"):
            items = str(data).replace("\n", "\n      ")
        else:
            items = np.array2string(data, separator=", ", prefix="array(")
    is_evident = data.size > 0 and not is_abridged
    return f"array({items}, {'' if is_evident else f'shape={x.shape}, '}dtype={x.dtype})"


def _edges(x: Array, count: int) -> Array:
    """The ends of each axis, so that showing a large array does not copy it."""
    for axis, size in enumerate(x.shape):
        if size is not None and size > 2 * count:
            before = (slice(None),) * axis
            x = concat([x[*before, :count, ...], x[*before, -count:, ...]], axis=axis)
    return x


def formatted(x: Array, spec: str) -> str:
    return format(item(x), spec) if spec else repr(x)
