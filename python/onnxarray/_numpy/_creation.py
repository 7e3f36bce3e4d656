"""NumPy's functions that make arrays, or describe them."""

from typing import Any

import numpy as np

import onnxarray as ox

from .._convert import to_dtype
from ._table import (
    FUNCTIONS,
    Function,
    at_least,
    call,
    cast,
    choice,
    entry,
    inexact,
    lacking,
    operand,
    ravel,
    sizes,
)


def _like(a: Any, fill_value: Any, dtype: Any = None, *, shape: Any = None) -> Any:
    filling = cast(ox.asarray(fill_value), a.dtype if dtype is None else dtype)
    return ox.broadcast_to(filling, sizes(a) if shape is None else shape)


def _filled(create: Function) -> Function:
    return lambda a, dtype=None, *, shape=None: create(
        sizes(a) if shape is None else shape, dtype=a.dtype if dtype is None else dtype
    )


def _as_it_is(a: Any, dtype: Any = None, *, copy: Any = None) -> Any:
    return ox.asarray(a, dtype=dtype, copy=copy or None)


@entry
def _diag(v: Any, k: int = 0) -> Any:
    if v.ndim != 1:
        return call("diagonal", v, k)
    v = ox.extra.pad(v, (max(k, 0), max(-k, 0)))
    return ox.where(ox.eye(sizes(v)[0], k=k, dtype=ox.bool), v, ox.zeros((), dtype=v.dtype))


@entry
def _vander(x: Any, N: Any = None, increasing: bool = False) -> Any:
    x = cast(x, ox.result_type(x, ox.int64))
    powers = cast(ox.arange(sizes(x)[0] if N is None else N), x.dtype)
    return x[:, None] ** (powers if increasing else ox.flip(powers))


@entry
def _meshgrid(*xi: Any, copy: bool = True, sparse: bool = False, indexing: Any = "xy") -> Any:
    vectors = [ravel(ox.asarray(x)) for x in xi]
    if not sparse:
        return ox.meshgrid(*vectors, indexing=indexing)
    choice("meshgrid", "indexing", indexing, "xy", "ij")
    axes = [1, 0, *range(2, len(xi))] if indexing == "xy" and len(xi) > 1 else range(len(xi))
    return tuple(
        ox.moveaxis(at_least(x, len(xi)), -1, axis) for x, axis in zip(vectors, axes, strict=True)
    )


@entry
def _linspace(
    start: Any, stop: Any, num: Any = 50, endpoint: bool = True, *, dtype: Any = None
) -> Any:
    start, stop = operand(start), operand(stop)
    common = inexact(ox.zeros((), dtype=ox.result_type(start, stop, 1.0))).dtype
    start, stop = ox.broadcast_arrays(*(ox.asarray(x, dtype=common) for x in (start, stop)))
    steps = ox.arange(num)[(...,) + (None,) * start.ndim]
    intervals = ox.maximum(ox.asarray(num) - int(endpoint), 1)
    points = cast(steps, common) * ((stop - start) / cast(intervals, common)) + start
    points = ox.where(steps == intervals, stop, points)
    is_whole = dtype is not None and to_dtype(dtype).kind in "iu"
    return cast(ox.floor(points) if is_whole else points, dtype)


@entry
def _logspace(
    start: Any, stop: Any, num: Any = 50, endpoint: bool = True, base: float = 10.0
) -> Any:
    if np.ndim(base) > 0 or isinstance(base, ox.Array):
        raise lacking("numpy.logspace with an array as base")
    return base ** _linspace(start, stop, num, endpoint)


_SAME = "arange astype empty eye ones result_type zeros"

FUNCTIONS |= {name: getattr(ox, name) for name in _SAME.split()}
FUNCTIONS |= {
    "array": lambda a, dtype=None, *, copy=True: _as_it_is(a, dtype, copy=copy),
    "asanyarray": _as_it_is,
    "asarray": _as_it_is,
    "copy": lambda a: a.copy(),
    "diagflat": lambda v, k=0: _diag(ravel(v), k),
    "empty_like": _filled(ox.empty),
    "full": lambda shape, fill_value, dtype=None: _like(
        ox.asarray(fill_value), fill_value, dtype, shape=shape
    ),
    "full_like": _like,
    "identity": lambda n, dtype=None: ox.eye(n, dtype=dtype),
    "iscomplexobj": lambda x: x.dtype.kind == "c",
    "isrealobj": lambda x: x.dtype.kind != "c",
    "may_share_memory": lambda first, second, /: first is second,
    "ndim": lambda a: a.ndim,
    "ones_like": _filled(ox.ones),
    "shape": lambda a: a.shape,
    "shares_memory": lambda first, second, /: first is second,
    "size": lambda a, axis=None: a.size if axis is None else a.shape[axis],
    "tril": lambda m, k=0: ox.tril(m, k=k),
    "triu": lambda m, k=0: ox.triu(m, k=k),
    "zeros_like": _filled(ox.zeros),
}
