"""NumPy as the reference: in more precision where it rounds, and amended where it departs from the
standard or lacks one of its options."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import reference_extra
import reference_special

extra, special = reference_extra, reference_special

#: The functions that NumPy does not round correctly.
INEXACT = [
    "acos",
    "acosh",
    "asin",
    "asinh",
    "atan",
    "atan2",
    "atanh",
    "cos",
    "cosh",
    "exp",
    "expm1",
    "hypot",
    "log",
    "log10",
    "log1p",
    "log2",
    "logaddexp",
    "sin",
    "sinh",
    "tan",
    "tanh",
]


def __getattr__(name: str) -> Any:
    function = getattr(np, name)
    return _in_extended_precision(function) if name in INEXACT else function


def _in_extended_precision(function: Callable[..., Any]) -> Callable[..., Any]:
    def rounded_once(*operands: Any) -> Any:
        dtype = np.result_type(*operands)
        wide = np.result_type(dtype, np.longdouble)
        return function(*(np.asarray(x, dtype).astype(wide) for x in operands)).astype(dtype)

    return rounded_once


def divide(x: Any, y: Any) -> Any:
    """NumPy's complex quotient overflows on the way to one that is in range."""
    return (_in_extended_precision(np.divide) if np.iscomplexobj(y) else np.divide)(x, y)


def reciprocal(x: Any) -> Any:
    return divide(1, x) if np.iscomplexobj(x) else np.reciprocal(x)


def sign(x: Any) -> Any:
    """NumPy rounds a subnormal modulus, and lets an infinite part hide a NaN."""
    if not np.iscomplexobj(x):
        return np.sign(x)
    return np.where(np.isnan(x), complex(np.nan, np.nan), _in_extended_precision(np.sign)(x))


def expm1(x: Any) -> Any:
    """NumPy's complex one lacks the special cases that its `exp` has."""
    near = _in_extended_precision(np.expm1)(x)
    if not np.iscomplexobj(x):
        return near
    return np.where(abs(x.real) < 1, near, _in_extended_precision(np.exp)(x) - 1)


def floor_divide(x: Any, y: Any) -> Any:
    """With an infinite operand, the standard prefers the plain quotient."""
    floored = np.floor_divide(x, y)
    if floored.dtype.kind != "f":
        return floored
    x, y = np.asarray(x, floored.dtype), np.asarray(y, floored.dtype)
    return np.where(np.isinf(x) | np.isinf(y), x / y, floored)


def pow(x: Any, y: Any) -> Any:
    """NumPy takes a square root for an exponent of 0.5, which is wrong at -0 and -inf."""
    if np.result_type(x, y).kind in "iu":
        return np.pow(x, y)
    return _in_extended_precision(np.float_power)(x, y)


def _accumulating(function: Callable[..., Any]) -> Callable[..., Any]:
    """NumPy's sums drift along all axes but the last, so floats are added widely and pairwise."""

    def rounded_once(x: Any, **options: Any) -> Any:
        if x.dtype.kind != "f":
            return function(x, **options)
        dtype = options.pop("dtype", x.dtype)
        with warnings.catch_warnings(action="ignore"):
            return function(x.astype(np.longdouble, order="F"), **options).astype(dtype)

    return rounded_once


sum, mean, var, std = map(_accumulating, [np.sum, np.mean, np.var, np.std])


def nextafter(x: Any, y: Any) -> Any:
    """Of equal operands the result is the second, which NumPy forgets in float16."""
    return np.where(x == y, y, np.nextafter(x, y))


def argsort(x: Any, axis: int = -1, descending: bool = False) -> Any:
    if not descending:
        return np.argsort(x, axis, stable=True)
    return x.shape[axis] - 1 - np.flip(np.argsort(np.flip(x, axis), axis, stable=True), axis)


def sort(x: Any, axis: int = -1, descending: bool = False) -> Any:
    return np.take_along_axis(x, argsort(x, axis, descending), axis)


def count_nonzero(x: Any, **options: Any) -> Any:
    return np.asarray(np.count_nonzero(x, **options), np.int64)


def unique_values(x: Any) -> Any:
    """The standard leaves the order open, and onnxarray sorts."""
    return np.unique_all(x).values


def unique_inverse(x: Any) -> Any:
    """Only `unique_all` sorts stably, which decides the order of NaNs."""
    unique = np.unique_all(x)
    return unique.values, unique.inverse_indices


def DateTime64DType(unit: str) -> Any:
    return np.dtype(f"M8[{unit}]")


def TimeDelta64DType(unit: str) -> Any:
    return np.dtype(f"m8[{unit}]")


utf8 = np.str_

# What `empty` holds is open too.
empty, empty_like = np.zeros, np.zeros_like
