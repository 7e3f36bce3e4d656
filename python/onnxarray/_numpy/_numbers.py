"""NumPy's functions that compute or compare item by item, but are not ufuncs."""

import functools
from typing import Any

import numpy as np

import onnxarray as ox

from ._table import (
    FUNCTIONS,
    cast,
    entry,
    inexact,
    operand,
    ravel,
    store,
)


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
def _nan_to_num(
    x: Any, copy: bool = True, nan: Any = 0.0, posinf: Any = None, neginf: Any = None
) -> Any:
    result = ox.extra.nan_to_num(
        x, nan=operand(nan), posinf=operand(posinf), neginf=operand(neginf)
    )
    return store("nan_to_num", result, None if copy else x)


@entry
def _isclose(
    first: Any, second: Any, /, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: bool = False
) -> Any:
    a, b = operand(first), operand(second)
    b = inexact(b) if isinstance(b, ox.Array) else b * 1.0
    is_finite = ox.isfinite(ox.asarray(b))
    is_close = ((abs(a - b) <= operand(atol) + operand(rtol) * abs(b)) & is_finite) | (a == b)
    return is_close | (ox.isnan(ox.asarray(a)) & ox.isnan(ox.asarray(b))) if equal_nan else is_close


@entry
def _array_equal(a1: Any, a2: Any, equal_nan: bool = False) -> Any:
    a, b = ox.asarray(a1), ox.asarray(a2)
    if a.ndim != b.ndim:
        return ox.asarray(False)
    common = slice(ox.minimum(a.dynamic_size, b.dynamic_size))
    x, y = ravel(a)[common], ravel(b)[common]
    is_equal = (x == y) | (ox.not_equal(x, x) & ox.not_equal(y, y)) if equal_nan else x == y
    return ox.all(a.dynamic_shape == b.dynamic_shape) & ox.all(is_equal)


@entry
def _sinc(x: Any) -> Any:
    # Near 0 the derivatives of the quotient cancel, and at 0 it must not give a NaN.
    angle = np.pi * x
    is_small = abs(angle) < 1e-4
    divisor = ox.where(is_small, 1, angle)
    return ox.where(is_small, 1 - angle * angle / 6, ox.sin(divisor) / divisor)


FUNCTIONS |= {
    "allclose": functools.wraps(_isclose)(
        lambda *given, **options: ox.all(_isclose(*given, **options))
    ),
    "angle": lambda z, deg=False: np.arctan2(z.imag, z.real) * (180 / np.pi if deg else 1),
    "around": _round,
    "fix": lambda x: np.trunc(x),
    "imag": lambda val: ox.imag(val) if val.dtype.kind == "c" else ox.zeros_like(val),
    "iscomplex": lambda x: x.imag != 0,
    "isneginf": lambda x: x == -np.inf,
    "isposinf": lambda x: x == np.inf,
    "isreal": lambda x: x.imag == 0,
    "real": lambda val: ox.real(val) if val.dtype.kind == "c" else val,
}
