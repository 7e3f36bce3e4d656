"""NumPy's reductions and statistics."""

import functools
from typing import Any

import numpy as np

import onnxarray as ox

from ._table import (
    FUNCTIONS,
    Function,
    along,
    axes_of,
    cast,
    choice,
    entry,
    inexact,
    lacking,
    part,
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


def _count(a: Any, axis: Any, keepdims: bool, where: Any) -> Any:
    mask = ox.broadcast_arrays(truth(where), a)[0]
    return cast(ox.count_nonzero(mask, axis=axis, keepdims=keepdims), a.real.dtype)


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
    if where is True and a.dtype.kind != "c":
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
    a, weights = ox.broadcast_arrays(inexact(a), weights)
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


@entry
def _trapezoid(y: Any, x: Any = None, dx: Any = 1.0, axis: int = -1) -> Any:
    y = ox.moveaxis(y, axis, -1)
    if x is not None:
        dx = ox.diff(x if x.ndim == 1 else ox.moveaxis(x, axis, -1))
    return ox.sum(dx * (y[..., 1:] + y[..., :-1]) / 2.0, axis=-1)


@entry
def _gradient(f: Any, spacing: float = 1.0, /, *, axis: Any = None) -> Any:
    if np.ndim(spacing) > 0:
        raise lacking("numpy.gradient with coordinates")

    def slope(axis: int) -> Any:
        steps = ox.diff(inexact(f), axis=axis) / spacing
        left = ox.concat([part(steps, axis, slice(1)), steps], axis=axis)
        return (left + ox.concat([steps, part(steps, axis, slice(-1, None))], axis=axis)) / 2

    slopes = tuple(map(slope, axes_of(f, axis)))
    return slopes[0] if len(slopes) == 1 else slopes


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
    return ox.clip(covariance / deviations[:, None] / deviations, -1, 1)


@entry
def _correlate(a: Any, v: Any, mode: Any = "valid") -> Any:
    choice("correlate", "mode", mode, "valid", "full")
    return ox.extra.convolve(a, ox.flip(v.conj()), mode)


@entry
def _polyfit(x: Any, y: Any, deg: int) -> Any:
    powers = FUNCTIONS["vander"](inexact(x), deg + 1)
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
