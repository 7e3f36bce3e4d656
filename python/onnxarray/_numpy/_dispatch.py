"""The protocols through which NumPy hands its calls to us.

A call is ours if one of our arrays is lazy or is written to. Any other is NumPy's own, on copies.
"""

import sys
import threading
from collections.abc import Iterator
from typing import Any

import numpy as np

from .._native.array import Array
from . import _ufuncs
from ._table import Function, call, positional

# NumPy's code for these reads no item, or gives the kind of array that it got.
_FOR_ANY_ARRAY = {"diff", "flip", "ndim", "shape", "size", "take_along_axis", "trim_zeros"}
# With the name of the argument that each writes to.
_WRITERS = {
    "copyto": "dst",
    "fill_diagonal": "a",
    "place": "arr",
    "put": "a",
    "put_along_axis": "arr",
    "putmask": "a",
}

# The method that answers `ndarray + Array` and its kin.
_REFLECTED: dict[np.ufunc, str] = {
    np.add: "__radd__",
    np.subtract: "__rsub__",
    np.multiply: "__rmul__",
    np.divide: "__rtruediv__",
    np.floor_divide: "__rfloordiv__",
    np.remainder: "__rmod__",
    np.power: "__rpow__",
    np.matmul: "__rmatmul__",
    np.bitwise_and: "__rand__",
    np.bitwise_or: "__ror__",
    np.bitwise_xor: "__rxor__",
    np.left_shift: "__rlshift__",
    np.right_shift: "__rrshift__",
    np.less: "__gt__",
    np.less_equal: "__ge__",
    np.greater: "__lt__",
    np.greater_equal: "__le__",
    np.equal: "__eq__",
    np.not_equal: "__ne__",
}


def array_function(x: Array, function: Function, types: Any, arguments: Any, options: Any) -> Any:
    name = f"{function.__module__}.{function.__name__}".removeprefix("numpy.")
    # This is the function without its dispatch. Those that were given `x` as `like` have none.
    plain = getattr(function, "_implementation", None)
    is_written = isinstance(_target(name, function, arguments, options), Array)
    if plain is None or is_written or _is_ours(arguments, options):
        return call(name, *arguments, **options)
    if name in _FOR_ANY_ARRAY:
        return plain(*arguments, **options)
    # Another library's array, such as Dask's, gets its turn.
    resumed = plain if set(types) <= {Array, np.ndarray} else function
    return resumed(*_in_numpy(arguments), **_in_numpy(options))


def _target(name: str, function: Function, arguments: Any, options: dict[str, Any]) -> Any:
    """What a call writes to. NumPy would write to a copy of one of our arrays."""
    named = dict(zip(positional(function), arguments, strict=False)) | options
    if name in _WRITERS:
        return arguments[0] if arguments else named[_WRITERS[name]]
    return named["x"] if name == "nan_to_num" and not named.get("copy", True) else named.get("out")


class ArrayUfunc(threading.local):
    """The attribute `__array_ufunc__`, which also leaves `ndarray + Array` to `Array`.

    NumPy makes the same call for `a + x` as for `np.add(a, x)`, and for `a += x` as for
    `np.add(a, x, out=a)`, but their results differ. What tells them apart is that an operator reads
    the attribute once before its ufunc does, to see whether it should defer.
    """

    reader: object = None
    is_operator = False

    def __get__(self, x: Array | None, owner: type | None = None) -> Function | None:
        if x is not None:
            return None  # Masked arrays ask the object and not its class. This makes them defer.
        frame = sys._getframe().f_back
        reader = frame and (id(frame), frame.f_lasti)
        self.is_operator, self.reader = reader == self.reader, reader
        return self.answer

    def answer(
        self, x: Array, ufunc: np.ufunc, method: str, /, *inputs: Any, **options: Any
    ) -> Any:
        self.reader = None
        if self.is_operator and ufunc in _REFLECTED and inputs[-1] is x and inputs[0] is not x:
            return getattr(x, _REFLECTED[ufunc])(inputs[0])
        if _is_ours(inputs, options) or (method == "at" and isinstance(inputs[0], Array)):
            return _ufuncs.apply(ufunc, method, *inputs, **options)
        return getattr(ufunc, method)(*_in_numpy(inputs), **_in_numpy(options))


def _is_ours(arguments: Any, options: dict[str, Any]) -> bool:
    is_written = any(True for _ in _arrays(options.get("out")))
    return is_written or any(x.is_lazy for x in _arrays([arguments, options]))


def _arrays(nested: Any) -> Iterator[Array]:
    if isinstance(nested, Array):
        yield nested
    elif isinstance(nested, list | tuple | dict):
        for part in nested.values() if isinstance(nested, dict) else nested:
            yield from _arrays(part)


def _in_numpy(nested: Any) -> Any:
    if isinstance(nested, Array):
        return np.asanyarray(nested)
    if type(nested) is dict:
        return {key: _in_numpy(part) for key, part in nested.items()}
    return type(nested)(map(_in_numpy, nested)) if type(nested) in (list, tuple) else nested
