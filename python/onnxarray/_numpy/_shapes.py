"""NumPy's functions that rearrange, join and split arrays."""

import itertools
from typing import Any

import numpy as np

import onnxarray as ox

from ._table import (
    FUNCTIONS,
    Function,
    along,
    at_least,
    axes_of,
    cast,
    choice,
    entry,
    lacking,
    operand,
    part,
    provided,
    ravel,
    sizes,
)


def _each(function: Function) -> Function:
    def apply(*arys: Any) -> Any:
        results = tuple(function(ox.asarray(x)) for x in arys)
        return results[0] if len(results) == 1 else results

    return apply


def _solid(x: Any) -> Any:
    return x if x.ndim > 2 else at_least(x, 2)[..., None]


@entry
def _concatenate(arrays: Any, axis: Any = 0, *, dtype: Any = None) -> Any:
    return ox.concat([cast(x, dtype) for x in arrays], axis=axis)


def _stacking(prepare: Function, axis: int) -> Function:
    return lambda tup, *, dtype=None: _concatenate(list(map(prepare, tup)), axis, dtype=dtype)


@entry
def _hstack(tup: Any, *, dtype: Any = None) -> Any:
    return _concatenate([at_least(x, 1) for x in tup], int(tup[0].ndim > 1), dtype=dtype)


@entry
def _block(blocks: Any, /) -> Any:
    def joined(nested: Any) -> tuple[Any, int]:
        """The array, and the depth of its lists."""
        if not isinstance(nested, list):
            return ox.asarray(nested), 0
        parts, depths = zip(*map(joined, nested), strict=True)
        if len(set(depths)) > 1:
            raise ValueError("block: the lists are not all of one depth")
        depth = depths[0] + 1
        rank = max(depth, *(x.ndim for x in parts))
        return ox.concat([at_least(x, rank) for x in parts], axis=-depth), depth

    return joined(blocks)[0].copy()


@entry
def _swapaxes(a: Any, axis1: int, axis2: int) -> Any:
    order = list(range(a.ndim))
    (i,), (j,) = axes_of(a, axis1), axes_of(a, axis2)
    order[i], order[j] = j, i
    return ox.permute_dims(a, order)


@entry
def _transpose(a: Any, axes: Any = None) -> Any:
    return ox.permute_dims(a, list(range(a.ndim))[::-1] if axes is None else axes)


@entry
def _reshape(a: Any, shape: Any, order: str = "C", *, copy: Any = None) -> Any:
    choice("reshape", "order", order, "C", "F")
    if order == "C":
        return ox.reshape(a, shape)
    return _transpose(ox.reshape(_transpose(a), shape if np.ndim(shape) == 0 else shape[::-1]))


@entry
def _squeeze(a: Any, axis: Any = None) -> Any:
    """An unknown size stays, even where it turns out to be 1: a model has one rank."""
    ones = [i for i, size in enumerate(sizes(a)) if isinstance(size, int) and size == 1]
    return ox.squeeze(a, tuple(ones) if axis is None else axis)


@entry
def _array_split(ary: Any, indices_or_sections: Any, axis: int = 0) -> Any:
    cuts = indices_or_sections
    if np.ndim(cuts) == 0:
        if cuts < 1:
            raise ValueError(f"an array cannot be split into {cuts} sections")
        size = sizes(ary)[axis]
        least = min if isinstance(size, int) else ox.minimum
        cuts = [i * (size // cuts) + least(i, size % cuts) for i in range(1, cuts)]
    return [part(ary, axis, slice(*ends)) for ends in itertools.pairwise([None, *cuts, None])]


@entry
def _split(ary: Any, indices_or_sections: Any, axis: int = 0) -> Any:
    if np.ndim(indices_or_sections) > 0:
        return _array_split(ary, indices_or_sections, axis)
    # The reshaping fails unless the sections are equal.
    (axis,), shape = axes_of(ary, axis), sizes(ary)
    shape[axis : axis + 1] = indices_or_sections, shape[axis] // indices_or_sections
    return list(ox.unstack(ox.reshape(ary, shape), axis=axis))


@entry
def _insert(arr: Any, obj: Any, values: Any, axis: Any = None) -> Any:
    if np.ndim(obj) > 0 or isinstance(obj, slice):
        raise lacking("numpy.insert at several positions")
    arr, axis = along(arr, axis)
    values = ox.moveaxis(at_least(cast(ox.asarray(values), arr.dtype), arr.ndim), 0, axis)
    shape = sizes(arr)
    values = provided("insert", values, abs(ox.asarray(obj)) <= shape[axis], "a position")
    shape[axis] = sizes(values)[axis]
    before, after = part(arr, axis, slice(obj)), part(arr, axis, slice(obj, None))
    return ox.concat([before, ox.broadcast_to(values, shape), after], axis=axis)


@entry
def _resize(a: Any, new_shape: Any) -> Any:
    count = ox.zeros(new_shape, dtype=ox.bool).dynamic_size
    # The zero is read only if there is no other item.
    items = ox.extra.pad(ravel(a), (0, 1))
    return ox.reshape(items[ox.arange(count) % ox.maximum(a.dynamic_size, 1)], new_shape)


@entry
def _pad(array: Any, pad_width: Any, mode: Any = "constant", *, constant_values: Any = None) -> Any:
    choice("pad", "mode", mode, "constant", "edge", "reflect", "symmetric", "wrap")
    if np.ndim(constant_values) == 0:
        return ox.extra.pad(array, pad_width, mode, constant_values=constant_values)
    # Each end has its own constant, and a later axis decides the corners.
    widths, values = (np.broadcast_to(x, (array.ndim, 2)) for x in (pad_width, constant_values))
    for end in np.ndindex(widths.shape):
        width = np.zeros_like(widths)
        width[end] = widths[end]
        array = ox.extra.pad(array, width.tolist(), mode, constant_values=values[end].item())
    return array


@entry
def _rot90(m: Any, k: int = 1, axes: Any = (0, 1)) -> Any:
    for _ in range(k % 4):
        m = _swapaxes(ox.flip(m, axis=axes[1]), *axes)
    return m


_SAME = "broadcast_arrays matrix_transpose unstack"

FUNCTIONS |= {name: getattr(ox, name) for name in _SAME.split()}
FUNCTIONS |= {
    "append": lambda arr, values, axis=None: ox.concat([arr, ox.asarray(values)], axis=axis),
    "atleast_1d": _each(lambda x: at_least(x, 1)),
    "atleast_2d": _each(lambda x: at_least(x, 2)),
    "atleast_3d": _each(_solid),
    "broadcast_to": lambda array, shape: ox.broadcast_to(array, shape),
    "column_stack": _stacking(lambda x: x if x.ndim > 1 else ravel(x)[:, None], 1),
    "dsplit": lambda ary, indices_or_sections: _split(ary, indices_or_sections, 2),
    "dstack": _stacking(_solid, 2),
    "expand_dims": lambda a, axis: ox.expand_dims(a, axis),
    "flip": lambda m, axis=None: ox.flip(m, axis=axis),
    "fliplr": lambda m: ox.flip(m, axis=1),
    "flipud": lambda m: ox.flip(m, axis=0),
    "hsplit": lambda ary, indices_or_sections: _split(
        ary, indices_or_sections, min(ary.ndim - 1, 1)
    ),
    "lib.stride_tricks.sliding_window_view": lambda x, window_shape, axis=None: (
        ox.extra.sliding_window_view(x, window_shape, axis)
    ),
    "moveaxis": lambda a, source, destination: ox.moveaxis(a, source, destination),
    "ravel": lambda a, order="C": ravel(a) if order == "C" else _reshape(a, -1, order),
    "repeat": lambda a, repeats, axis=None: ox.repeat(a, operand(repeats), axis=axis),
    "roll": lambda a, shift, axis=None: ox.roll(a, shift, axis=axis),
    "stack": lambda arrays, axis=0, *, dtype=None: cast(ox.stack(arrays, axis=axis), dtype),
    "tile": lambda A, reps: ox.tile(ox.asarray(A), reps),
    "vsplit": lambda ary, indices_or_sections: _split(ary, indices_or_sections),
    "vstack": _stacking(lambda x: at_least(x, 2), 0),
}
