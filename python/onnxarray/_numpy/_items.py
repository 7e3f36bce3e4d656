"""NumPy's functions that make, move, choose and change items."""

import functools
import itertools
from typing import Any

import numpy as np

import onnxarray as ox

from .._results import UniqueAll
from ._table import (
    FUNCTIONS,
    Function,
    along,
    at_least,
    axes_of,
    cast,
    check_writable,
    choice,
    entry,
    inexact,
    lacking,
    operand,
    part,
    ravel,
    sizes,
    store,
    truth,
)


def _like(a: Any, fill_value: Any, dtype: Any = None, *, shape: Any = None) -> Any:
    filling = cast(ox.asarray(fill_value), a.dtype if dtype is None else dtype)
    return ox.broadcast_to(filling, sizes(a) if shape is None else shape)


def _filled(create: Function) -> Function:
    return lambda a, dtype=None, *, shape=None: create(
        sizes(a) if shape is None else shape, dtype=a.dtype if dtype is None else dtype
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
def _take(a: Any, indices: Any, axis: Any = None, *, mode: str = "raise") -> Any:
    choice("take", "mode", mode, "raise", "wrap", "clip")
    (a, axis), indices = along(a, axis), cast(indices, ox.int64)
    if mode != "raise":
        size = sizes(a)[axis]
        indices = indices % size if mode == "wrap" else ox.clip(indices, 0, size - 1)
    return part(a, axis, indices)


@entry
def _delete(arr: Any, obj: Any, axis: Any = None) -> Any:
    arr, axis = along(arr, axis)
    is_kept = ox.ones(sizes(arr)[axis], dtype=ox.bool)
    is_kept[obj] = False
    return _take(arr, ox.nonzero(is_kept)[0], axis)


@entry
def _insert(arr: Any, obj: Any, values: Any, axis: Any = None) -> Any:
    if np.ndim(obj) > 0 or isinstance(obj, slice):
        raise lacking("numpy.insert at several positions")
    arr, axis = along(arr, axis)
    values = ox.moveaxis(at_least(cast(ox.asarray(values), arr.dtype), arr.ndim), 0, axis)
    shape = sizes(arr)
    shape[axis] = sizes(values)[axis]
    before, after = part(arr, axis, slice(obj)), part(arr, axis, slice(obj, None))
    return ox.concat([before, ox.broadcast_to(values, shape), after], axis=axis)


@entry
def _diagonal(a: Any, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Any:
    return ox.linalg.diagonal(ox.moveaxis(a, (axis1, axis2), (-2, -1)), offset=offset)


@entry
def _diag(v: Any, k: int = 0) -> Any:
    if v.ndim != 1:
        return _diagonal(v, k)
    v = ox.extra.pad(v, (max(k, 0), max(-k, 0)))
    return ox.where(ox.eye(sizes(v)[0], k=k, dtype=ox.bool), v, ox.zeros((), dtype=v.dtype))


@entry
def _unique(
    ar: Any, return_index: bool = False, return_inverse: bool = False, return_counts: bool = False
) -> Any:
    found: Any = _unique_all(ar)
    wanted = tuple(itertools.compress(found, (True, return_index, return_inverse, return_counts)))
    return wanted if len(wanted) > 1 else wanted[0]


def _unique_all(x: Any) -> UniqueAll:
    """As the standard's, but all NaNs are one value."""
    found = ox.unique_all(x)
    if x.dtype.kind != "f":
        return found
    nans = ox.count_nonzero(ox.isnan(found.values))
    numbers = found.values.dynamic_size - nans
    kept = slice(numbers + ox.minimum(nans, 1))
    counts = ox.where(ox.isnan(found.values), nans, found.counts)
    inverse = ox.minimum(found.inverse_indices, numbers)
    return UniqueAll(found.values[kept], found.indices[kept], inverse, counts[kept])


@entry
def _round(a: Any, decimals: int = 0) -> Any:
    if decimals >= 0 and a.dtype.kind in "iu":
        return a.copy()
    if decimals == 0:
        return ox.round(a)
    scale = 10.0 ** abs(decimals)
    rounded = ox.round(a * scale) / scale if decimals > 0 else ox.round(a / scale) * scale
    return cast(rounded, a.dtype)


@entry
def _clip(a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    limits = operand(min if a_min is None else a_min), operand(max if a_max is None else a_max)
    dtype = ox.result_type(a, *(limit for limit in limits if limit is not None))
    return ox.clip(cast(a, dtype).copy(), *limits)


@entry
def _isclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: bool = False) -> Any:
    b = inexact(b)
    is_close = ((abs(a - b) <= atol + rtol * abs(b)) & ox.isfinite(b)) | (a == b)
    return is_close | (ox.isnan(a) & ox.isnan(b)) if equal_nan else is_close


@entry
def _where(condition: Any, /, *choices: Any) -> Any:
    return ox.where(truth(condition), *map(operand, choices)) if choices else ox.nonzero(condition)


@entry
def _choose(a: Any, choices: Any) -> Any:
    a, *options = ox.broadcast_arrays(cast(a, ox.int64), *map(ox.asarray, choices))
    return ox.take_along_axis(ox.stack(options), a[None, ...], axis=0)[0, ...]


@entry
def _apply_along_axis(func1d: Function, axis: int, arr: Any, *args: Any, **kwargs: Any) -> Any:
    (axis,), moved = axes_of(arr, axis), ox.moveaxis(arr, axis, -1)
    *others, length = sizes(moved)
    rows = ox.reshape(moved, (functools.reduce(lambda m, n: m * n, others, 1), length))
    _, results = ox.scan(
        lambda state, row: (state, ox.asarray(func1d(row, *args, **kwargs))), ox.asarray(0), rows
    )
    results = ox.reshape(results, [*others, *sizes(results)[1:]])
    added = range(results.ndim - len(others))
    return ox.moveaxis(results, [len(others) + i for i in added], [axis + i for i in added])


@entry
def _copyto(dst: Any, src: Any, casting: str = "same_kind", where: Any = True) -> None:
    src = operand(src)
    store("copyto", ox.asarray(src, dtype=ox.result_type(dst, src)), dst, where, casting)


@entry
def _put(target: Any, /, ind: Any, v: Any) -> None:
    check_writable("put", target)
    items, positions = ravel(target), ravel(ox.asarray(ind))
    items[positions] = cast(_resize(v, sizes(positions)), target.dtype)
    target[...] = ox.reshape(items, sizes(target))


@entry
def _putmask(target: Any, /, mask: Any, values: Any) -> None:
    check_writable("putmask", target)
    values = _resize(ox.asarray(values, dtype=target.dtype), sizes(target))
    store("putmask", values, target, ox.reshape(ox.asarray(mask), sizes(target)))


@entry
def _resize(a: Any, new_shape: Any) -> Any:
    count = ox.zeros(new_shape, dtype=ox.bool).dynamic_size
    return ox.reshape(_take(a, ox.arange(count), mode="wrap"), new_shape)


@entry
def _put_along_axis(target: Any, /, indices: Any, values: Any, axis: int) -> None:
    check_writable("put_along_axis", target)
    key = list(_ix_(*map(ox.arange, sizes(target))))
    key[axis] = indices
    target[tuple(key)] = ox.asarray(values, dtype=target.dtype)


@entry
def _fill_diagonal(target: Any, /, val: Any) -> None:
    check_writable("fill_diagonal", target)
    choice("fill_diagonal", "a.ndim", target.ndim, 2)
    positions = ox.arange(ox.min(target.dynamic_shape))
    target[positions, positions] = ox.asarray(val, dtype=target.dtype)


@entry
def _array_equal(a1: Any, a2: Any) -> Any:
    a, b = ox.asarray(a1), ox.asarray(a2)
    if a.ndim != b.ndim:
        return ox.asarray(False)
    common = slice(ox.minimum(a.dynamic_size, b.dynamic_size))
    return ox.all(a.dynamic_shape == b.dynamic_shape) & ox.all(ravel(a)[common] == ravel(b)[common])


@entry
def _piecewise(x: Any, condlist: Any, funclist: Any) -> Any:
    masks = list(map(truth, condlist if isinstance(condlist, list | tuple) else [condlist]))
    if len(funclist) > len(masks):
        masks.append(~functools.reduce(ox.logical_or, masks))
    result = ox.zeros_like(x)
    for mask, piece in zip(masks, funclist, strict=True):
        result[mask] = ox.asarray(piece(x[mask]) if callable(piece) else piece, dtype=x.dtype)
    return result


@entry
def _nan_to_num(
    x: Any, copy: bool = True, nan: Any = 0.0, posinf: Any = None, neginf: Any = None
) -> Any:
    result = ox.extra.nan_to_num(x, nan=nan, posinf=posinf, neginf=neginf)
    return store("nan_to_num", result, None if copy else x)


@entry
def _pad(array: Any, pad_width: Any, mode: Any = "constant", *, constant_values: Any = None) -> Any:
    choice("pad", "mode", mode, "constant", "edge", "reflect", "symmetric", "wrap")
    return ox.extra.pad(array, pad_width, mode, constant_values=constant_values)


@entry
def _rot90(m: Any, k: int = 1, axes: Any = (0, 1)) -> Any:
    for _ in range(k % 4):
        m = _swapaxes(ox.flip(m, axis=axes[1]), *axes)
    return m


@entry
def _unravel_index(indices: Any, shape: Any) -> Any:
    positions = []
    for size in reversed(shape):
        positions.append(indices % size)
        indices = indices // size
    return tuple(reversed(positions))


def _sifting(invert: bool) -> Function:
    def sift(ar1: Any, ar2: Any) -> Any:
        values = _unique(ox.asarray(ar1))
        return values[ox.isin(values, ox.asarray(ar2), invert=invert)]

    return sift


@entry
def _ix_(*args: Any) -> Any:
    vectors = [ox.nonzero(x)[0] if x.dtype == ox.bool else x for x in map(ox.asarray, args)]
    return tuple(
        x[(None,) * i + (...,) + (None,) * (len(args) - i - 1)] for i, x in enumerate(vectors)
    )


@entry
def _diff(a: Any, n: int = 1, axis: int = -1, prepend: Any = None, append: Any = None) -> Any:
    def widened(end: Any) -> Any:
        shape = sizes(a)
        shape[axis] = 1
        return ox.broadcast_to(end, shape) if end.ndim == 0 else end

    parts = [widened(ox.asarray(x)) for x in (prepend, a, append) if x is not None]
    a = ox.concat(parts, axis=axis) if n else a
    if a.dtype != ox.bool:
        return ox.diff(a, n=n, axis=axis)
    return ox.diff(cast(a, ox.uint8), n=n, axis=axis) % 2 == 1


def _ordering(function: Function) -> Function:
    def order(a: Any, axis: Any = -1) -> Any:
        a, axis = along(a, axis)
        return function(a, axis=axis)

    return order


@entry
def _lexsort(keys: Any) -> Any:
    first, *others = map(ox.asarray, keys)
    order = ox.argsort(first)
    for key in others:
        order = ox.take_along_axis(order, ox.argsort(ox.take_along_axis(key, order)))
    return order


def _stacking(prepare: Function, axis: int) -> Function:
    return lambda tup, *, dtype=None: _concatenate(list(map(prepare, tup)), axis, dtype=dtype)


def _as_it_is(a: Any, dtype: Any = None, *, copy: Any = None) -> Any:
    return ox.asarray(a, dtype=dtype, copy=copy or None)


_SAME = """arange astype broadcast_arrays empty eye matrix_transpose meshgrid ones result_type
unique_all unique_counts unique_inverse unique_values unstack zeros"""

FUNCTIONS |= {name: getattr(ox, name) for name in _SAME.split()}
FUNCTIONS |= {
    "allclose": lambda a, b, *rest, **options: ox.all(_isclose(a, b, *rest, **options)),
    "angle": lambda z, deg=False: np.arctan2(z.imag, z.real) * (180 / np.pi if deg else 1),
    "append": lambda arr, values, axis=None: ox.concat([arr, ox.asarray(values)], axis=axis),
    "argpartition": lambda a, kth, axis=-1: _ordering(ox.argsort)(a, axis),
    "argsort": _ordering(ox.argsort),
    "argwhere": lambda a: ox.stack(ox.nonzero(a), axis=1),
    "around": _round,
    "array": lambda a, dtype=None, *, copy=True: _as_it_is(a, dtype, copy=copy),
    "asanyarray": _as_it_is,
    "asarray": _as_it_is,
    "atleast_1d": _each(lambda x: at_least(x, 1)),
    "atleast_2d": _each(lambda x: at_least(x, 2)),
    "atleast_3d": _each(_solid),
    "broadcast_to": lambda array, shape: ox.broadcast_to(array, shape),
    "column_stack": _stacking(lambda x: x if x.ndim > 1 else ravel(x)[:, None], 1),
    "compress": lambda condition, a, axis=None: _take(a, ox.nonzero(condition)[0], axis),
    "copy": lambda a: a.copy(),
    "diagflat": lambda v, k=0: _diag(ravel(v), k),
    "dsplit": lambda ary, indices_or_sections: _split(ary, indices_or_sections, 2),
    "dstack": _stacking(_solid, 2),
    "ediff1d": lambda ary: ox.diff(ravel(ary)),
    "empty_like": _filled(ox.empty),
    "expand_dims": lambda a, axis: ox.expand_dims(a, axis),
    "extract": lambda condition, arr: ravel(arr)[ravel(truth(condition))],
    "fix": lambda x: ox.trunc(x),
    "flatnonzero": lambda a: ox.nonzero(ravel(a))[0],
    "flip": lambda m, axis=None: ox.flip(m, axis=axis),
    "fliplr": lambda m: ox.flip(m, axis=1),
    "flipud": lambda m: ox.flip(m, axis=0),
    "full": lambda shape, fill_value, dtype=None: _like(
        ox.asarray(fill_value), fill_value, dtype, shape=shape
    ),
    "full_like": _like,
    "hsplit": lambda ary, indices_or_sections: _split(
        ary, indices_or_sections, min(ary.ndim - 1, 1)
    ),
    "hstack": lambda tup, *, dtype=None: _stacking(lambda x: at_least(x, 1), int(tup[0].ndim > 1))(
        tup, dtype=dtype
    ),
    "imag": lambda val: ox.imag(val) if val.dtype.kind == "c" else ox.zeros_like(val),
    "iscomplex": lambda x: x.imag != 0,
    "isreal": lambda x: x.imag == 0,
    "iscomplexobj": lambda x: x.dtype.kind == "c",
    "isin": lambda element, test_elements, *, invert=False: ox.isin(
        operand(element), operand(test_elements), invert=invert
    ),
    "isneginf": lambda x: x == -np.inf,
    "isposinf": lambda x: x == np.inf,
    "isrealobj": lambda x: x.dtype.kind != "c",
    "linspace": lambda start, stop, num=50, endpoint=True, *, dtype=None: ox.linspace(
        start, stop, num, endpoint=endpoint, dtype=dtype
    ),
    "logspace": lambda start, stop, num=50, endpoint=True, base=10.0: (
        base ** ox.linspace(start, stop, num, endpoint=endpoint)
    ),
    "may_share_memory": lambda first, second, /: first is second,
    "moveaxis": lambda a, source, destination: ox.moveaxis(a, source, destination),
    "ndim": lambda a: a.ndim,
    "nonzero": lambda a: ox.nonzero(a),
    "ones_like": _filled(ox.ones),
    "partition": lambda a, kth, axis=-1: _ordering(ox.sort)(a, axis),
    "ravel": lambda a, order="C": ravel(a) if order == "C" else _reshape(a, -1, order),
    "real": lambda val: ox.real(val) if val.dtype.kind == "c" else val,
    "repeat": lambda a, repeats, axis=None: ox.repeat(a, operand(repeats), axis=axis),
    "roll": lambda a, shift, axis=None: ox.roll(a, shift, axis=axis),
    "searchsorted": lambda a, v, side="left", sorter=None: ox.searchsorted(
        a, v, side=side, sorter=operand(sorter)
    ),
    "select": lambda condlist, choicelist, default=0: ox.extra.select(
        list(map(ox.asarray, condlist)), choicelist, default
    ),
    "setdiff1d": _sifting(invert=True),
    "intersect1d": _sifting(invert=False),
    "union1d": lambda ar1, ar2: _unique(ox.concat([ox.asarray(ar1), ox.asarray(ar2)], axis=None)),
    "sinc": lambda x: ox.where(x == 0, 1, ox.sin(np.pi * x) / (np.pi * x)),
    "lib.stride_tricks.sliding_window_view": lambda x, window_shape, axis=None: (
        ox.extra.sliding_window_view(x, window_shape, axis)
    ),
    "shape": lambda a: a.shape,
    "shares_memory": lambda first, second, /: first is second,
    "size": lambda a, axis=None: a.size if axis is None else a.shape[axis],
    "sort": _ordering(ox.sort),
    "stack": lambda arrays, axis=0, *, dtype=None: cast(ox.stack(arrays, axis=axis), dtype),
    "take_along_axis": lambda arr, indices, axis=-1: ox.take_along_axis(
        along(arr, axis)[0], indices, axis=axis or 0
    ),
    "tile": lambda A, reps: ox.tile(ox.asarray(A), reps),
    "tril": lambda m, k=0: ox.tril(m, k=k),
    "triu": lambda m, k=0: ox.triu(m, k=k),
    "vander": lambda x, N, increasing=False: (
        x[:, None] ** cast(ox.arange(N), x.dtype)[:: 1 if increasing else -1]
    ),
    "vsplit": lambda ary, indices_or_sections: _split(ary, indices_or_sections),
    "vstack": _stacking(lambda x: at_least(x, 2), 0),
    "zeros_like": _filled(ox.zeros),
}
