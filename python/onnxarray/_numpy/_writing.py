"""NumPy's functions that write to an array."""

from typing import Any

import onnxarray as ox

from ._table import (
    call,
    cast,
    check_writable,
    choice,
    entry,
    operand,
    ravel,
    sizes,
    store,
    truth,
)


@entry
def _copyto(dst: Any, src: Any, casting: str = "same_kind", where: Any = True) -> None:
    src = operand(src)
    store("copyto", ox.asarray(src, dtype=ox.result_type(dst, src)), dst, where, casting)


@entry
def _put(target: Any, /, ind: Any, v: Any) -> None:
    check_writable("put", target)
    items, positions = ravel(target), ravel(ox.asarray(ind))
    positions = positions[: positions.dynamic_size * ox.minimum(v.dynamic_size, 1)]
    items[positions] = cast(call("resize", v, sizes(positions)), target.dtype)
    target[...] = ox.reshape(items, sizes(target))


@entry
def _putmask(target: Any, /, mask: Any, values: Any) -> None:
    check_writable("putmask", target)
    values = ox.asarray(values, dtype=target.dtype)
    mask = ox.reshape(truth(mask), sizes(target)) & (values.dynamic_size > 0)
    store("putmask", call("resize", values, sizes(target)), target, mask)


@entry
def _place(target: Any, /, mask: Any, vals: Any) -> None:
    check_writable("place", target)
    _put(target, call("flatnonzero", ox.reshape(truth(mask), sizes(target))), ox.asarray(vals))


@entry
def _put_along_axis(target: Any, /, indices: Any, values: Any, axis: Any) -> None:
    if axis is None:
        return _put(target, indices, ox.asarray(values))
    check_writable("put_along_axis", target)
    key = list(call("ix_", *map(ox.arange, sizes(target))))
    key[axis] = indices
    target[tuple(key)] = ox.asarray(values, dtype=target.dtype)


@entry
def _fill_diagonal(target: Any, /, val: Any) -> None:
    check_writable("fill_diagonal", target)
    choice("fill_diagonal", "a.ndim", target.ndim, 2)
    positions = ox.arange(ox.min(target.dynamic_shape))
    target[positions, positions] = cast(call("resize", val, sizes(positions)), target.dtype)
