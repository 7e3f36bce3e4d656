"""NumPy's reductions and statistics."""

import functools
from typing import Any

import onnxarray as ox

from .._native.dtypes import get_mask, to_non_nullable_dtype
from ._table import (
    FUNCTIONS,
    Function,
    along,
    axes_of,
    call,
    cast,
    entry,
    inexact,
    truth,
)


def _total(reduce: Function, combine: Function, identity: int) -> Function:
    def total(
        a: Any,
        axis: Any = None,
        dtype: Any = None,
        *,
        keepdims: bool = False,
        initial: Any = None,
        where: Any = True,
    ) -> Any:
        if where is not True:
            a = ox.where(truth(where), a, ox.asarray(identity, dtype=a.dtype))
        result = reduce(a, axis=axis, dtype=dtype, keepdims=keepdims)
        return result if initial is None else combine(result, cast(initial, result.dtype))

    return total


def _extreme(reduce: Function) -> Function:
    def extreme(
        a: Any, axis: Any = None, *, keepdims: bool = False, initial: Any = None, where: Any = True
    ) -> Any:
        if initial is not None:
            initial = ox.asarray(initial, dtype=a.dtype)
            a = a if where is True else ox.where(truth(where), a, initial)
            widths = [(0, int(i in axes_of(a, axis))) for i in range(a.ndim)]
            a = ox.extra.pad(a, widths, constant_values=initial)
        elif where is not True:
            raise ValueError("the greatest or least item with `where` needs an `initial` one")
        return reduce(a, axis=axis, keepdims=keepdims)

    return extreme


_sum = _total(ox.sum, ox.add, 0)


def _unless_null(a: Any, weights: Any) -> Any:
    """A weight for each item. A sum skips nulls, so they weigh nothing."""
    weights, nulls = ox.broadcast_arrays(weights, a)[0], get_mask(a)
    return weights if nulls is None else ox.where(nulls, False, weights)


def _count(a: Any, axis: Any, keepdims: bool, where: Any) -> Any:
    count = ox.count_nonzero(_unless_null(a, truth(where)), axis=axis, keepdims=keepdims)
    return cast(count, to_non_nullable_dtype(a.real.dtype))


@entry
def _mean(
    a: Any, axis: Any = None, dtype: Any = None, *, keepdims: bool = False, where: Any = True
) -> Any:
    a = inexact(cast(a, dtype))
    if where is True:
        return cast(ox.mean(a, axis=axis, keepdims=keepdims), dtype)
    return _sum(a, axis, keepdims=keepdims, where=where) / _count(a, axis, keepdims, where)


@entry
def _var(
    a: Any,
    axis: Any = None,
    dtype: Any = None,
    *,
    ddof: float = 0,
    keepdims: bool = False,
    where: Any = True,
    correction: float = 0,
) -> Any:
    a, ddof = inexact(cast(a, dtype)), ddof or correction
    # With too few items the standard's variance is NaN, but NumPy's may be infinite.
    if where is True and a.dtype.kind != "c" and ddof <= 1:
        return ox.var(a, axis=axis, correction=ddof, keepdims=keepdims)
    squares = abs(a - _mean(a, axis, keepdims=True, where=where)) ** 2
    freedom = ox.maximum(_count(a, axis, keepdims, where) - ddof, 0)
    return _sum(squares, axis, keepdims=keepdims, where=where) / freedom


@entry
def _average(
    a: Any, axis: Any = None, weights: Any = None, returned: bool = False, *, keepdims: bool = False
) -> Any:
    if weights is None:
        mean = _mean(a, axis, keepdims=keepdims)
        return (mean, _count(inexact(a), axis, keepdims, True)) if returned else mean
    if weights.ndim != a.ndim:
        if axis is None:
            raise TypeError("average: weights of another shape than the array's need an axis")
        widened = weights[(...,) + (None,) * (a.ndim - weights.ndim)]
        weights = ox.moveaxis(widened, tuple(range(weights.ndim)), axis)
    a, weights = inexact(a), _unless_null(a, weights)
    total = ox.sum(cast(weights, ox.result_type(a, weights)), axis=axis, keepdims=keepdims)
    mean = ox.sum(a * weights, axis=axis, keepdims=keepdims) / total
    return (mean, total) if returned else mean


def _running(function: Function) -> Function:
    def running(a: Any, axis: Any = None, dtype: Any = None) -> Any:
        a, axis = along(a, axis)
        return function(a, axis=axis, dtype=dtype)

    return running


def _plain(function: Function) -> Function:
    return lambda a, axis=None, *, keepdims=False: function(a, axis=axis, keepdims=keepdims)


def _percentile(quantile: Function) -> Function:
    return lambda a, q, axis=None, *, method="linear", keepdims=False: quantile(
        a,
        (q if isinstance(q, int | float) else ox.asarray(q)) / 100,
        axis,
        method=method,
        keepdims=keepdims,
    )


def _in_dtype(function: Function) -> Function:
    return lambda a, axis=None, dtype=None, **options: function(cast(a, dtype), axis, **options)


@entry
def _corrcoef(x: Any, y: Any = None, rowvar: bool = True) -> Any:
    covariance = ox.extra.cov(x, y, rowvar)
    if covariance.ndim == 0:
        return covariance / covariance
    deviations = ox.sqrt(ox.linalg.diagonal(covariance))
    scaled = covariance / deviations[:, None] / deviations
    return scaled if scaled.dtype.kind == "c" else ox.clip(scaled, -1, 1)


@entry
def _correlate(a: Any, v: Any, mode: Any = "valid") -> Any:
    """Where the middle falls between two items, the longer operand decides which is taken."""
    direct = ox.extra.convolve(a, ox.flip(v.conj()), mode)
    if mode != "same":
        return direct
    mirrored = ox.flip(ox.extra.convolve(ox.flip(a), v.conj(), mode))
    return ox.where(a.dynamic_size < v.dynamic_size, mirrored, direct)


@entry
def _polyfit(x: Any, y: Any, deg: int) -> Any:
    powers = call("vander", inexact(x), deg + 1)
    scale = ox.linalg.vector_norm(powers, axis=0)
    return (ox.linalg.pinv(powers / scale) / scale[:, None]) @ y


_IN_EXTRA = """bincount convolve cov digitize histogram interp median nanargmax nanargmin nancumprod
nancumsum nanmax nanmedian nanmin nanprod nanquantile nansum polyval quantile"""

FUNCTIONS |= {
    **{name: getattr(ox.extra, name) for name in _IN_EXTRA.split()},
    **{name: _in_dtype(getattr(ox.extra, name)) for name in ("nanmean", "nanstd", "nanvar")},
    "histogram_bin_edges": lambda a, bins=10, range=None: ox.extra.histogram(a, bins, range)[1],
    "nanpercentile": _percentile(ox.extra.nanquantile),
    "percentile": _percentile(ox.extra.quantile),
    **dict.fromkeys(["max", "amax"], _extreme(ox.max)),
    **dict.fromkeys(["min", "amin"], _extreme(ox.min)),
    "all": lambda a, axis=None, *, keepdims=False, where=True: ox.all(
        a if where is True else truth(a) | ~truth(where), axis=axis, keepdims=keepdims
    ),
    "any": lambda a, axis=None, *, keepdims=False, where=True: ox.any(
        a if where is True else truth(a) & truth(where), axis=axis, keepdims=keepdims
    ),
    "argmax": _plain(ox.argmax),
    "argmin": _plain(ox.argmin),
    "count_nonzero": _plain(ox.count_nonzero),
    "cumprod": _running(ox.cumulative_prod),
    "cumsum": _running(ox.cumulative_sum),
    "cumulative_prod": ox.cumulative_prod,
    "cumulative_sum": ox.cumulative_sum,
    "prod": _total(ox.prod, ox.multiply, 1),
    "ptp": _plain(lambda a, **options: ox.max(a, **options) - ox.min(a, **options)),
    "std": functools.wraps(_var)(
        lambda *arguments, **options: ox.sqrt(_var(*arguments, **options))
    ),
    "sum": _sum,
}
