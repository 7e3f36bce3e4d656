"""An Array API namespace in which every call is exported and run as a model of its own.

The array operands of a call become arguments with symbolic sizes, and so do the scalars from which
a function creates an array. Each call that goes another way is counted in `TALLY`, and one that is
not foreseen here fails its test.
"""

import functools
import inspect
import os
import sys
from collections import Counter
from collections.abc import Callable
from types import ModuleType
from typing import Any

import models
import numpy as np
import onnxarray as ox

EXPORTED = "exported with symbolic sizes"
ALL_FIXED = "exported with fixed sizes, which tracing needs"
CONSTANT = "exported as a constant: no operand can be an input"
REJECTED = "rejected while tracing with fixed sizes"
NO_ARRAY = "not exported: the result is not an array"
FOREIGN = "not exported: the operand is a buffer of another library"
SAME_HANDLE = "not exported: the result is the operand's own handle"

#: The number of calls, by how they went and by the function's name.
TALLY: Counter[tuple[str, str]] = Counter()

#: The only functions that may refuse symbolic sizes. A size decides how many results they have.
NEED_SIZES = ["unstack"]

#: The parameters that take arrays where the standard has Python scalars.
SCALARS = {
    "arange": ["start", "stop", "step"],
    "linspace": ["start", "stop", "num"],
    "eye": ["n_rows", "n_cols"],
    "full": ["shape", "fill_value"],
    "full_like": ["fill_value"],
    **{name: ["shape"] for name in ["empty", "ones", "zeros"]},
    **{name: ["n", "d"] for name in ["fft.fftfreq", "fft.rfftfreq"]},
}

_OPSET = int(os.environ["CONFORMANCE_OPSET"]) if "CONFORMANCE_OPSET" in os.environ else None
_CONVERSIONS = ["bool", "complex", "float", "index", "int", "dlpack", "dlpack_device"]
_ARITHMETIC = [
    "add",
    "sub",
    "mul",
    "truediv",
    "floordiv",
    "mod",
    "pow",
    "matmul",
    "and",
    "or",
    "xor",
    "lshift",
    "rshift",
]
_OPERATORS = ["abs", "neg", "pos", "invert", "eq", "ne", "lt", "le", "gt", "ge"]

# Equal bytes give an equal session, and the suite's own checks repeat a few models very often.
_load = functools.lru_cache(maxsize=64)(models.load)


class Array:
    """A value, all of whose operations go through models."""

    __hash__ = None  # type: ignore[assignment]

    def __init__(self, value: ox.Array) -> None:
        self.value = value

    def __repr__(self) -> str:
        return repr(self.value)

    def __array_namespace__(self, /, *, api_version: str | None = None) -> ModuleType:
        self.value.__array_namespace__(api_version=api_version)
        return sys.modules[__name__]

    def __getitem__(self, key: Any, /) -> Any:
        positions = key if isinstance(key, tuple) else (key,)
        shape: Any = self.value.shape
        if len(positions) == len(shape) and all(
            type(position) is int and 0 <= position < size
            for position, size in zip(positions, shape, strict=True)
        ):
            return self._item(positions)
        return _export("__getitem__", ox.Array.__getitem__, (self, key), {})

    def _item(self, positions: tuple[int, ...]) -> "Array":
        """The suite reads millions of single items, so their positions are inputs of one model."""
        TALLY[EXPORTED, "__getitem__"] += 1
        session, names = _item_reader(self.value.dtype, len(positions))
        feed = {f"i{axis}": np.array(position) for axis, position in enumerate(positions)}
        tensors = session.run(names, feed | models.to_tensors("x", self._items))
        named = dict(zip(names, tensors, strict=True))
        return _wrap(models.from_tensors("out0", named, self.value.dtype))

    @functools.cached_property
    def _items(self) -> np.ndarray:
        return self.value.unwrap_numpy()

    def _become(self, other: "Array") -> "Array":
        self.__dict__ = {"value": other.value}
        return self

    def __setitem__(self, key: Any, value: Any, /) -> None:
        def assigned(x: ox.Array, key: Any, value: Any) -> ox.Array:
            x[key] = value
            return x

        self._become(_export("__setitem__", assigned, (self, key, value), {}))


@functools.cache
def _item_reader(dtype: Any, rank: int) -> tuple[Any, list[str]]:
    x = ox.argument(shape=models.symbolic("x", [0] * rank), dtype=dtype)
    positions = {f"i{axis}": ox.argument(shape=(), dtype=ox.int64) for axis in range(rank)}
    model = models.Traced({"x": x, **positions}, x[tuple(positions.values())]).model
    return models.load(model.SerializeToString()), [output.name for output in model.graph.output]


def _wrap(value: np.ndarray) -> Array:
    return Array(ox.asarray(value))


def _export(name: str, function: Callable[..., Any], args: Any, kwargs: dict[str, Any]) -> Any:
    # The errors that the standard asks for come from sizes, which a symbolic trace does not have.
    try:
        _, result = _trace(function, (args, kwargs), ALL_FIXED)
    except Exception:
        TALLY[REJECTED, name] += 1
        raise
    if not models.leaves(ox.Array, result):
        TALLY[NO_ARRAY, name] += 1
        return result
    call = _with_scalars_as_arrays(name, function, args, kwargs)
    try:
        way = EXPORTED
        arguments, result = _trace(function, call, way)
    except ValueError as error:
        # The suite expects a `ValueError` of some calls, and must not take this one for it.
        if name not in NEED_SIZES:
            raise AssertionError(f"{name} refuses symbolic sizes") from error
        way = ALL_FIXED
        arguments, result = _trace(function, call, way)
    TALLY[way if arguments else CONSTANT, name] += 1
    values = {key: x._items for key, x in zip(arguments, models.leaves(Array, call), strict=True)}
    traced = models.Traced(arguments, result, opset=_OPSET)
    outputs = iter(traced.run(_load(traced.model.SerializeToString()), values))
    return models.map_leaves(lambda _: _wrap(next(outputs)), ox.Array, result)


def _trace(function: Callable[..., Any], call: Any, way: str) -> tuple[dict[str, ox.Array], Any]:
    arguments = {
        f"x{i}": ox.argument(
            shape=x.shape if way == ALL_FIXED else models.symbolic(f"x{i}", x.shape), dtype=x.dtype
        )
        for i, x in enumerate(models.leaves(Array, call))
    }
    # An assignment changes its handle, which must stay the model's argument.
    handles = (ox.asarray(argument, copy=True) for argument in arguments.values())
    args, kwargs = models.map_leaves(lambda _: next(handles), Array, call)
    return arguments, function(*args, **kwargs)


def _with_scalars_as_arrays(
    name: str, function: Callable[..., Any], args: Any, kwargs: dict[str, Any]
) -> tuple[Any, dict[str, Any]]:
    def as_array(scalar: complex) -> Any:
        value = np.asarray(scalar)
        # No dtype holds an integer of more than 64 bits.
        return scalar if value.dtype == object else _wrap(value)

    if name not in SCALARS:
        return args, kwargs
    call = inspect.signature(function).bind(*args, **kwargs)
    for key in call.arguments.keys() & SCALARS[name]:
        call.arguments[key] = models.map_leaves(
            as_array, (int, float, complex), call.arguments[key]
        )
    return call.args, call.kwargs


def _exported(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        return _export(name, function, args, kwargs)

    return call


def _in_place(name: str, method: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(method)
    def call(self: Array, other: Any) -> Any:
        return self._become(_export(name, method, (self, other), {}))

    return call


def _eager(way: str, name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        TALLY[way, name] += 1
        args, kwargs = models.map_leaves(lambda x: x.value, Array, (args, kwargs))
        return models.map_leaves(Array, ox.Array, function(*args, **kwargs))

    return call


@functools.wraps(ox.asarray)
def asarray(obj: Any, /, **options: Any) -> Any:
    """With `copy=False` the result has to see later assignments, which no model's output can."""
    is_shared = isinstance(obj, Array) and options.get("copy") is False
    if is_shared and ox.asarray(obj.value, **options) is obj.value:
        TALLY[SAME_HANDLE, "asarray"] += 1
        return obj
    return _export("asarray", ox.asarray, (obj,), options)


def _define_methods() -> None:
    def define(make: Callable[..., Any], names: list[str]) -> None:
        for name in names:
            setattr(Array, name, make(name, getattr(ox.Array, name)))

    reflected = [f"r{name}" for name in _ARITHMETIC]
    define(_exported, [f"__{name}__" for name in _OPERATORS + _ARITHMETIC + reflected])
    define(_exported, ["to_device"])
    define(_in_place, [f"__i{name}__" for name in _ARITHMETIC])
    define(functools.partial(_eager, NO_ARRAY), [f"__{name}__" for name in _CONVERSIONS])
    for name in ["T", "mT"]:
        setattr(Array, name, property(_exported(name, lambda x, name=name: getattr(x, name))))
    for name in ["device", "dtype", "ndim", "shape", "size"]:
        setattr(Array, name, property(lambda x, name=name: getattr(x.value, name)))


def _mirror(source: ModuleType, prefix: str = "") -> dict[str, Any]:
    """The public names of a namespace, with its functions exported."""
    names = [name for name in dir(source) if name[0] != "_" and name != "Array"]
    mirror = {name: getattr(source, name) for name in names}
    for name, member in mirror.items():
        if name in ["fft", "linalg"] and inspect.ismodule(member):
            mirror[name] = ModuleType(name)
            vars(mirror[name]).update(_mirror(member, f"{name}."))
        elif inspect.isroutine(member):
            mirror[name] = _exported(prefix + name, member)
    return mirror


def __getattr__(name: str) -> Any:
    """Among this module's globals, `all` and `bool` would hide the builtins."""
    if name not in _NAMESPACE:
        raise AttributeError(name)
    return _NAMESPACE[name]


_define_methods()
_NAMESPACE = _mirror(ox)
from_dlpack = _eager(FOREIGN, "from_dlpack", ox.from_dlpack)
__array_api_version__ = ox.__array_api_version__
__array_namespace_info__ = ox.__array_namespace_info__
