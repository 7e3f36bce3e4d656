"""Gives `Array` NumPy's methods and protocols. A method's result is one of our arrays."""

import warnings
from typing import Any

import numpy as np

import onnxarray as ox

from .._convert import to_numpy_as
from .._native.array import Array
from .._protocols import item
from ._dispatch import ArrayUfunc, array_function
from ._table import Function, call

_AS_FUNCTIONS = """argmax argmin argpartition argsort choose clip cumprod cumsum diagonal dot mean
nonzero put ravel repeat round searchsorted squeeze std swapaxes take trace var"""


class _Default(int):
    """Tells an axis that was left out from the same axis, given."""


_FIRST = _Default(0)


def _method(name: str) -> Function:
    def method(self: Array, /, *arguments: Any, **options: Any) -> Any:
        return call(name, self, *arguments, **options)

    method.__doc__ = f"`numpy.{name}` of this array."
    return method


def _reduction(name: str) -> Function:
    def method(self: Array, /, axis: Any = _FIRST, keepdims: bool = False, **options: Any) -> Any:
        if axis is _FIRST and self.ndim > 1:
            warnings.warn(
                f"x.{name}() reduces only axis 0 of this array of rank {self.ndim}, where NumPy "
                "reduces all; pass axis=0 or axis=None",
                stacklevel=2,
            )
        if axis is _FIRST:
            axis = 0 if self.ndim else None
        return call(name, self, axis, keepdims=keepdims, **options)

    method.__doc__ = (
        f"`numpy.{name}` of this array, but along axis 0 by default, as in ndonnx. That default "
        "warns on rank 2 or more."
    )
    return method


def _reshape(self: Array, /, *shape: Any, **options: Any) -> Any:
    """The same items in another shape, given as one argument or size by size."""
    return call("reshape", self, shape[0] if len(shape) == 1 else shape, **options)


def _transpose(self: Array, /, *axes: Any) -> Any:
    """The array with its axes in a given order, by default the reverse."""
    return call("transpose", self, axes[0] if len(axes) == 1 else axes or None)


def _compress(self: Array, /, condition: Any, axis: int | None = None) -> Any:
    """The slices along an axis where `condition` holds."""
    return call("compress", condition, self, axis)


def _conj(self: Array, /) -> Array:
    """The complex conjugates."""
    return ox.conj(self) if self.dtype.kind == "c" else self.copy()


def _sort(self: Array, /, axis: int = -1, **options: Any) -> None:
    """Sorts this array in place."""
    self[...] = call("sort", self, axis, **options)


def _partition(self: Array, /, kth: Any, axis: int = -1, **options: Any) -> None:
    """Partitions this array in place."""
    self[...] = call("partition", self, kth, axis, **options)


def _divmod(self: Array, other: Any, /) -> tuple[Array, Array]:
    return self // other, self % other


def _fill(self: Array, /, value: Any) -> None:
    """Sets every item to a value."""
    self[...] = call("full_like", self, value)


def _item(self: Array, /, *position: Any) -> Any:
    """The only item, or that at a position, as a Python scalar. The array must be a value."""
    if len(position) == 1 and not isinstance(position[0], tuple):
        return item(call("ravel", self)[position[0]])
    return item(self[position[0] if len(position) == 1 else position] if position else self)


def _tolist(self: Array, /) -> Any:
    """The items as nested lists of Python's scalars. The array must be a value."""
    is_text = self.dtype in (ox.utf8, ox.nutf8)
    return to_numpy_as(self, np.dtype(object) if is_text else None).tolist()


_METHODS: dict[str, Function] = {
    **{name: _method(name) for name in _AS_FUNCTIONS.split()},
    **{name: _reduction(name) for name in ("all", "any", "max", "min", "prod", "sum")},
    "__array_function__": array_function,
    "__divmod__": _divmod,
    "compress": _compress,
    "conj": _conj,
    "conjugate": _conj,
    "fill": _fill,
    "flatten": _method("ravel"),
    "item": _item,
    "partition": _partition,
    "reshape": _reshape,
    "sort": _sort,
    "tolist": _tolist,
    "transpose": _transpose,
}
for _name, _function in _METHODS.items():
    _function.__name__, _function.__qualname__ = _name, f"Array.{_name}"
    setattr(Array, _name, _function)
for _name in ("real", "imag"):
    setattr(Array, _name, property(_method(_name)))
Array.__array_ufunc__ = ArrayUfunc()
