"""NumPy's functions that sort items, or take them as sets."""

import itertools
import math
from typing import Any

import onnxarray as ox

from .._results import UniqueAll
from ._table import (
    FUNCTIONS,
    Function,
    along,
    entry,
    lacking,
    operand,
    ravel,
    sizes,
)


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


@entry
def _unique(
    ar: Any,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: Any = None,
) -> Any:
    found: Any = _unique_all(ar) if axis is None or ar.ndim == 1 else _unique_slices(ar, axis)
    wanted = tuple(itertools.compress(found, (True, return_index, return_inverse, return_counts)))
    return wanted if len(wanted) > 1 else wanted[0]


def _unique_slices(x: Any, axis: int) -> UniqueAll:
    length, *others = sizes(moved := ox.moveaxis(x, axis, 0))
    if not all(isinstance(size, int) and size > 0 for size in others):
        raise lacking("numpy.unique of slices whose size is unknown or 0")
    rows = ox.reshape(moved, (length, math.prod(others)))
    order = _lexsort(ox.unstack(rows, axis=1)[::-1])
    is_new = ox.any(rows[order] != rows[ox.roll(order, 1)], axis=1) | (ox.arange(length) == 0)
    (starts,), inverse = ox.nonzero(is_new), ox.zeros_like(order)
    inverse[order] = ox.cumulative_sum(is_new) - 1
    counts = ox.diff(starts, append=order.dynamic_shape)
    return UniqueAll(ox.take(x, order[starts], axis=axis), order[starts], inverse, counts)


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
def _setdiff1d(ar1: Any, ar2: Any, assume_unique: bool = False) -> Any:
    values = ravel(ox.asarray(ar1)) if assume_unique else _unique(ox.asarray(ar1))
    return values[ox.isin(values, ox.asarray(ar2), invert=True)]


@entry
def _union1d(ar1: Any, ar2: Any) -> Any:
    return _unique(ox.concat([ox.asarray(ar1), ox.asarray(ar2)], axis=None))


def _sifting(is_kept: Function) -> Function:
    def sift(ar1: Any, ar2: Any) -> Any:
        values = _union1d(ar1, ar2)
        return values[is_kept(*(ox.isin(values, ox.asarray(x)) for x in (ar1, ar2)))]

    return sift


_SAME = "unique_all unique_counts unique_inverse unique_values"

FUNCTIONS |= {name: getattr(ox, name) for name in _SAME.split()}
FUNCTIONS |= {
    "argpartition": lambda a, kth, axis=-1: _ordering(ox.argsort)(a, axis),
    "argsort": _ordering(ox.argsort),
    "intersect1d": _sifting(ox.logical_and),
    "isin": lambda element, test_elements, *, invert=False: ox.isin(
        operand(element), operand(test_elements), invert=invert
    ),
    "partition": lambda a, kth, axis=-1: _ordering(ox.sort)(a, axis),
    "searchsorted": lambda a, v, side="left", sorter=None: ox.searchsorted(
        a, v, side=side, sorter=operand(sorter)
    ),
    "setxor1d": _sifting(lambda first, second: ~(first & second)),
    "sort": _ordering(ox.sort),
}
