"""The one place where Python's and NumPy's data become arrays, and arrays become NumPy's.

A family of dtypes joins in by passing a `Conversion` to `register`.
"""

from collections import deque
from collections.abc import Iterable
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from ._native import data as native
from ._native import dtype as dtypes
from ._native.array import Array
from ._native.data_types import astype, isdtype
from ._native.dtype import DType
from ._native.dtypes import fill_null, get_mask, to_non_nullable_dtype
from ._native.manipulation import broadcast_to, stack

_SEQUENCES = (list, tuple, deque)
# What NumPy writes as text if there is text beside it.
_WRITABLE = (str, int, float, complex, np.number, np.bool_)


class Conversion:
    """How a family of dtypes converts. A method returns `None` for what is not its own."""

    def dtype_named(self, name: str) -> DType | None:
        """The dtype that prints as `name`. Pickles hold that name."""
        return None

    def from_numpy_dtype(self, dtype: np.dtype[Any]) -> DType | None:
        return None

    def to_numpy_dtype(self, dtype: DType) -> np.dtype[Any] | None:
        return None

    def from_numpy(self, data: NDArray[Any]) -> Array | None:
        """An array in the data's own dtype. Subclasses, such as masked arrays, arrive intact."""
        return None

    def to_numpy(self, x: Array) -> NDArray[Any] | None:
        return None

    def create(self, data: object, dtype: DType) -> Array | None:
        """For a dtype that reads data itself. Otherwise NumPy reads it, and `astype` follows."""
        return None

    def read(self, data: object, dtype: DType | None) -> Array | None:
        """For another library's container, which NumPy would misread. `astype` follows."""
        return None

    def weak_scalar(self, scalar: object) -> Array | None:
        """A Python scalar as an array of rank 0, whose dtype says only its kind."""
        return None


class _Primitives(Conversion):
    """The dtypes that ONNX has itself."""

    def __init__(self) -> None:
        self.named = {name: each for name, each in vars(dtypes).items() if isinstance(each, DType)}
        types: dict[str, Any] = {"utf8": str, "bfloat16": ml_dtypes.bfloat16}
        self.numpy = {dtype: np.dtype(types.get(name, name)) for name, dtype in self.named.items()}
        self.own = {theirs: ours for ours, theirs in self.numpy.items()}

    def dtype_named(self, name: str) -> DType | None:
        return self.named.get(name)

    def from_numpy_dtype(self, dtype: np.dtype[Any]) -> DType | None:
        return dtypes.utf8 if dtype.kind in "UT" else self.own.get(dtype.newbyteorder("="))

    def to_numpy_dtype(self, dtype: DType) -> np.dtype[Any] | None:
        return self.numpy.get(dtype)

    def from_numpy(self, data: NDArray[Any]) -> Array | None:
        if type(data) is not np.ndarray and hasattr(data, "mask"):  # `np.ma` is slow to import.
            return None
        data = np.asarray(data)
        is_text = data.dtype == object and all(isinstance(item, str) for item in data.flat)
        dtype = dtypes.utf8 if is_text else self.from_numpy_dtype(data.dtype)
        if dtype is None:
            return None
        if data.size > 1 and any(
            s == 0 and n > 1 for s, n in zip(data.strides, data.shape, strict=True)
        ):
            stored = data[tuple(slice(None if stride else 1) for stride in data.strides)]
            return broadcast_to(from_numpy(stored), data.shape)
        if dtype == dtypes.utf8:
            return native.from_items(data.ravel().tolist(), data.shape)
        if dtype == dtypes.bool:
            # NumPy lets any byte stand for true, and Rust does not.
            data = np.asarray(data.view(np.uint8) != 0)
        if not (data.dtype.isnative and data.flags.aligned):
            data = data.astype(self.numpy[dtype])
        return native.from_items(data.ravel(), data.shape)

    def to_numpy(self, x: Array) -> NDArray[Any] | None:
        dtype = self.numpy.get(x.dtype)
        if dtype is None:
            return None
        shape: Any = x.shape
        data = np.asarray(native.to_items(x), dtype=dtype).reshape(shape)
        # Rust allocates nothing for no items, but some of NumPy's loops read a first one.
        return data if data.size else data.copy()

    def weak_scalar(self, scalar: object) -> Array | None:
        return native.from_items([scalar], ()) if isinstance(scalar, str) else None

    def create(self, data: object, dtype: DType) -> Array | None:
        # NumPy's strings lose their trailing NULs.
        return self.weak_scalar(data) if dtype == dtypes.utf8 else None


_conversions: list[Conversion] = [_Primitives()]


def register(conversion: Conversion) -> None:
    """Adds a family of dtypes. The latest is asked first."""
    _conversions.insert(0, conversion)


def _ask(question: str, *arguments: object) -> Any:
    for conversion in _conversions:
        if (answer := getattr(conversion, question)(*arguments)) is not None:
            return answer
    return None


def dtype_named(name: str) -> DType:
    dtype: DType | None = _ask("dtype_named", name)
    if dtype is None:
        raise TypeError(f"no dtype is named {name!r}")
    return dtype


def from_numpy_dtype(dtype: np.dtype[Any] | type, /) -> DType:
    """The dtype that holds the values of a NumPy dtype. Raises `TypeError` if there is none."""
    own: DType | None = _ask("from_numpy_dtype", np.dtype(dtype))
    if own is None:
        raise TypeError(f"NumPy's dtype {np.dtype(dtype)} has no counterpart in onnxarray")
    return own


def to_numpy_dtype(dtype: DType) -> np.dtype[Any]:
    theirs: np.dtype[Any] | None = _ask("to_numpy_dtype", dtype)
    if theirs is None:
        raise TypeError(f"{dtype} has no counterpart in NumPy")
    return theirs


def to_dtype(dtype: object) -> DType:
    """What a `dtype` parameter means: a dtype, its name, or whatever NumPy reads as a dtype."""
    if isinstance(dtype, DType):
        return dtype
    if isinstance(dtype, str):
        named: DType | None = _ask("dtype_named", dtype)
        return from_numpy_dtype(np.dtype(dtype)) if named is None else named
    if isinstance(dtype, np.dtype | type):
        return from_numpy_dtype(dtype)
    raise TypeError(f"{dtype!r} is not a dtype")


def from_numpy(data: NDArray[Any]) -> Array:
    x: Array | None = _ask("from_numpy", data)
    if x is None:
        raise TypeError(f"a {type(data).__name__} of {data.dtype} has no counterpart in onnxarray")
    return x


def to_numpy(x: Array) -> NDArray[Any]:
    data: NDArray[Any] | None = _ask("to_numpy", x)
    if data is None:
        raise TypeError(f"{x.dtype} has no counterpart in NumPy; read it with `disassemble`")
    return data


def to_numpy_as(x: Array, dtype: np.dtype[Any] | None) -> NDArray[Any]:
    """Texts become objects or `StringDType` without each being as wide as the longest on the way."""
    if dtype is None or dtype.kind not in "OT" or to_non_nullable_dtype(x.dtype) != dtypes.utf8:
        return np.asanyarray(to_numpy(x), dtype=dtype)
    shape: Any = x.shape
    texts, null = np.array(native.to_items(fill_null(x, "")), dtype).reshape(shape), get_mask(x)
    return texts if null is None else np.ma.MaskedArray(texts, to_numpy(null))


def to_operand(operand: object) -> tuple[Array | int | float, bool]:
    """An operand, and whether it is weakly typed. Arrays and plain numbers never get here."""
    if isinstance(operand, np.ndarray | np.generic):
        return from_numpy(np.asanyarray(operand)), False
    if (scalar := _ask("weak_scalar", operand)) is not None:
        return scalar, True
    if isinstance(operand, int):
        return int(operand), True
    if isinstance(operand, float):
        return float(operand), True
    raise TypeError(f"expected an array or a scalar, not {type(operand).__name__}")


def create(data: object, dtype: DType | None) -> Array:
    """An array from a scalar, nested sequences, or anything else that NumPy reads."""
    x: Array | None = _ask("read", data, dtype)
    if x is None and dtype is not None:
        x = _ask("create", data, dtype)
    if x is None:
        x = data if isinstance(data, Array) else _read(data, dtype)
    return x if dtype is None else astype(x, dtype, copy=False)


def _read(data: object, dtype: DType | None) -> Array:
    if isinstance(data, np.ndarray | np.generic):
        return from_numpy(np.asanyarray(data))
    if isinstance(data, _SEQUENCES):
        types = _types_within(data)
        if any(map(_needs_own_reading, types)):
            return stack([create(part, dtype) for part in data])
        if _make_text(types):
            if any(issubclass(each, str) for each in types - {str}):
                data = _with_plain_texts(data)
            # NumPy's default strings would all be as wide as the longest.
            return from_numpy(np.array(data, dtype=np.dtypes.StringDType()))
    if (scalar := _ask("weak_scalar", data)) is not None:
        return create(scalar, None)
    read = np.asanyarray(data)
    if dtype is not None and read.dtype.kind in "iufO" and isdtype(dtype, "numeric"):
        # Read as the dtype itself, an int is range-checked, and is not rounded on the way.
        if (wanted := _ask("to_numpy_dtype", dtype)) is not None and _holds_numbers(read):
            with np.errstate(over="ignore"):
                read = np.asanyarray(data, dtype=wanted)
    elif dtype is None and _may_hold_huge_ints(read):
        items = np.asarray(data, dtype=object)
        is_integral = all(isinstance(item, int) for item in items.flat)
        is_complex = any(isinstance(item, complex) for item in items.flat)
        read = items.astype(np.int64 if is_integral else complex if is_complex else float)
    return from_numpy(read)


def _types_within(sequence: Iterable[Any]) -> set[type]:
    """The types of the items at any depth, also of those in NumPy's plain arrays."""
    types = set(map(type, sequence))
    containers = {each for each in types if issubclass(each, _SEQUENCES) or each is np.ndarray}
    types -= containers
    for part in sequence if containers else ():
        if isinstance(part, _SEQUENCES):
            types |= _types_within(part)
        elif type(part) is np.ndarray:
            types.add(object if hasattr(part.dtype, "na_object") else part.dtype.type)
    return types


def _needs_own_reading(item: type) -> bool:
    # NumPy would read masked arrays without their masks.
    if item is Array or hasattr(item, "mask"):
        return True
    # A subclass of `int` may stand in for a lazy size.
    return issubclass(item, int) and item not in (int, bool)


def _make_text(types: set[type]) -> bool:
    has_text = any(issubclass(each, str) for each in types)
    return has_text and all(issubclass(each, _WRITABLE) for each in types)


def _with_plain_texts(data: object) -> object:
    """`StringDType` reads a subclass of `str` as it prints, and fails on swapped bytes."""
    if isinstance(data, _SEQUENCES):
        return [*map(_with_plain_texts, data)]
    if isinstance(data, np.ndarray) and data.dtype.kind == "U":
        return data.astype(object)
    return str.__str__(data) if isinstance(data, str) else data


def _may_hold_huge_ints(read: NDArray[Any]) -> bool:
    """NumPy reads ints that share no integer dtype as objects, or rounds them to floats."""
    if read.dtype == np.float64:
        return bool((read >= 2.0**63).any())
    return read.dtype == object and read.size > 0 and _holds_numbers(read)


def _holds_numbers(data: NDArray[Any]) -> bool:
    return data.dtype != object or all(
        isinstance(item, int | float | complex) for item in data.flat
    )
