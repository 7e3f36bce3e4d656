"""The table of NumPy's functions, and what its entries share.

An entry has the parameters of NumPy's function, as far as we offer them. `call` handles `out`, and
makes arrays of the arguments that `_ARRAYS` and `_SEQUENCES` name.
"""

import functools
import inspect
import itertools
import operator
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

import onnxarray as ox

from .._native.array import Array
from .._native.dtypes import get_mask
from .._native.sizes import symbolic_shape
from .._pandas import is_pandas

Function = Callable[..., Any]
Entry = TypeVar("Entry", bound=Function)

# By their names after `numpy.`, such as `linalg.norm`.
FUNCTIONS: dict[str, Function] = {}

_ARRAYS = {"a", "b", "m", "v", "x", "x1", "x2", "y"}
_ARRAYS |= {"arr", "array", "ary", "condition", "indices", "weights"}
_SEQUENCES = {"arrays", "tup"}
# They choose an algorithm or a layout in memory. An entry whose result shows one takes it.
HINTS = {
    "assume_unique",
    "device",
    "kind",
    "optimize",
    "order",
    "overwrite_input",
    "stable",
    "subok",
}
_UNSET: Any = vars(np)["_NoValue"]

_signature = functools.cache(inspect.signature)


def entry(function: Entry) -> Entry:
    """Enters a function into the table, under its name without a leading underscore."""
    FUNCTIONS[function.__name__.removeprefix("_")] = function
    return function


def lacking(call: str) -> TypeError:
    return TypeError(f"onnxarray has no counterpart of {call}")


def call(name: str, /, *arguments: Any, **options: Any) -> Any:
    if name not in FUNCTIONS:
        raise lacking(f"numpy.{name}")
    signature = _signature(FUNCTIONS[name])
    arguments, options = _rearranged(name, arguments, options)
    out = options.pop("out", None)
    options = {key: value for key, value in options.items() if _matters(name, key, value)}
    try:
        bound = signature.bind(*arguments, **options)
    except TypeError as error:
        raise lacking(f"this call of numpy.{name}: {error}") from None
    for key, value in bound.arguments.items():
        if (key in _ARRAYS and value is not None) or is_pandas(value):
            bound.arguments[key] = ox.asarray(value)
        elif key in _SEQUENCES:
            bound.arguments[key] = [ox.asarray(part) for part in value]
        elif isinstance(value, range):
            bound.arguments[key] = list(value)
    result = FUNCTIONS[name](*bound.args, **bound.kwargs)
    if out is not None and np.ndim(out) != result.ndim:
        raise ValueError(f"{name}: `out` has rank {np.ndim(out)}, but the result {result.ndim}")
    return store(name, result, out)


def _matters(name: str, key: str, value: Any) -> bool:
    """Whether an entry gets an option. One that it lacks may be a hint, or be NumPy's default.

    Those of `apply_along_axis` are for the user's function, whatever their names.
    """
    if value is _UNSET:
        return False
    if key in _parameters(FUNCTIONS[name]) or name == "apply_along_axis":
        return True
    default = _default(name, key)
    return key not in HINTS and not (type(value) is type(default) and value == default)


def _default(name: str, key: str) -> Any:
    return getattr(_parameters(operator.attrgetter(name)(np)).get(key), "default", _UNSET)


def _is_flag(name: str, key: str) -> bool:
    return key in ("density", "keepdims") or isinstance(_default(name, key), bool)


def _rearranged(name: str, arguments: Any, options: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """The arguments by position as far as our function takes them so, and the rest by name."""
    ours, theirs = positional(FUNCTIONS[name]), positional(operator.attrgetter(name)(np))
    if not ours or len(arguments) > len(theirs):
        return arguments, options
    named = dict(**dict(zip(theirs, arguments, strict=False)), **options)
    for key, value in named.items():
        if isinstance(value, int | np.integer) and _is_flag(name, key):
            named[key] = bool(value)
    leading = list(itertools.takewhile(named.__contains__, theirs[: len(ours)]))
    return [named.pop(key) for key in leading], named


def _parameters(function: Function) -> Mapping[str, inspect.Parameter]:
    try:
        return _signature(function).parameters
    except ValueError:  # Compiled functions have signatures from NumPy 2.4 on.
        return {}


@functools.cache
def positional(function: Function) -> list[str]:
    """The parameters that take a position, unless their number is unknown."""
    parameters = _parameters(function).values()
    if any(each.kind is each.VAR_POSITIONAL for each in parameters):
        return []
    return [each.name for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD]


def check_writable(name: str, x: Any) -> None:
    if not isinstance(x, Array):
        raise TypeError(
            f"{name}: NumPy's array cannot hold lazy items; make the array to write to with "
            "`np.zeros_like(x)`, `np.zeros(shape, like=x)` or onnxarray's `asarray`"
        )


def store(name: str, result: Any, out: Any, where: Any = True, casting: Any = "same_kind") -> Any:
    """The result, by way of `out` if there is one."""
    if out is None:
        return result
    check_writable(name, out)
    theirs = result.dtype.unwrap_numpy(), out.dtype.unwrap_numpy()
    if not np.can_cast(*theirs, casting):
        raise TypeError(f"{name}: {result.dtype} does not cast to {out.dtype} as {casting!r}")
    result = cast(result, out.dtype)
    out[...] = result if where is True else ox.where(truth(where), result, out)
    return out


def choice(call: str, key: str, value: Any, *offered: Any) -> None:
    if value not in offered:
        raise lacking(f"numpy.{call} with {key}={value!r}")


def provided(call: str, x: Any, condition: Any, what: str) -> Any:
    """`x`, if the condition holds everywhere. A lazy one fails the run, by an index out of range."""
    holds, fault = ox.all(condition), f"{call}: {what} is out of range"
    if holds.is_lazy:
        only, index = x[None, ...], cast(~holds, ox.int64)
        with ox.label(fault):
            return only[index, ...]
    if not holds:
        raise IndexError(fault)
    return x


def operand(x: Any) -> Any:
    """An array, but for `None` and for Python's scalars, which stay weakly typed."""
    is_weak = isinstance(x, int | float | complex | str) and not isinstance(x, np.generic)
    return x if x is None or is_weak else ox.asarray(x)


def cast(x: Any, dtype: Any) -> Any:
    return x if dtype is None else ox.astype(x, dtype, copy=False)


def truth(x: Any) -> Any:
    x = ox.asarray(x)
    return cast(x, ox.bool if get_mask(x) is None else ox.nbool)


def inexact(x: Any) -> Any:
    return cast(x, ox.result_type(x, ox.float64)) if x.dtype.kind in "biu" else x


def sizes(x: Any) -> list[Any]:
    """The shape, with an array for each size that is unknown."""
    shape = enumerate(symbolic_shape(x))
    return [size if isinstance(size, int) else x.dynamic_shape[axis] for axis, size in shape]


def axes_of(x: Any, axis: Any) -> tuple[int, ...]:
    return tuple(range(x.ndim)) if axis is None else normalize_axis_tuple(axis, x.ndim)


def ravel(x: Any) -> Any:
    return x.copy() if x.ndim == 1 else ox.reshape(x, (-1,))


def along(x: Any, axis: int | None) -> tuple[Any, int]:
    """An array and one of its axes, where `None` means the flattened array."""
    return (ravel(x), 0) if axis is None else (x, axes_of(x, axis)[0])


def part(x: Any, axis: int, key: Any) -> Any:
    return x[(slice(None),) * axes_of(x, axis)[0] + (key, ...)]


def at_least(x: Any, rank: int) -> Any:
    return x[(None,) * (rank - x.ndim) + (...,)]
