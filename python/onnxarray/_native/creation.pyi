from typing import Literal

from .._inspection import Device
from .._types import DTypeLike, Operand, Size, Sizes
from .array import Array

def arange(
    start: Operand,
    /,
    stop: Operand | None = None,
    step: Operand = 1,
    *,
    dtype: DTypeLike | None = None,
    device: Device | None = None,
) -> Array: ...
def empty(
    shape: Sizes, *, dtype: DTypeLike | None = None, device: Device | None = None
) -> Array: ...
def empty_like(
    x: Array, /, *, dtype: DTypeLike | None = None, device: Device | None = None
) -> Array: ...
def eye(
    n_rows: Size,
    n_cols: Size | None = None,
    /,
    *,
    k: int = 0,
    dtype: DTypeLike | None = None,
    device: Device | None = None,
) -> Array: ...
def full(
    shape: Sizes,
    fill_value: Operand,
    *,
    dtype: DTypeLike | None = None,
    device: Device | None = None,
) -> Array: ...
def full_like(
    x: Array,
    /,
    fill_value: Operand,
    *,
    dtype: DTypeLike | None = None,
    device: Device | None = None,
) -> Array: ...
def linspace(
    start: Operand,
    stop: Operand,
    /,
    num: Size,
    *,
    dtype: DTypeLike | None = None,
    device: Device | None = None,
    endpoint: bool = True,
) -> Array: ...
def meshgrid(*arrays: Array, indexing: Literal["xy", "ij"] = "xy") -> tuple[Array, ...]: ...
def ones(
    shape: Sizes, *, dtype: DTypeLike | None = None, device: Device | None = None
) -> Array: ...
def ones_like(
    x: Array, /, *, dtype: DTypeLike | None = None, device: Device | None = None
) -> Array: ...
def tril(x: Array, /, *, k: int = 0) -> Array: ...
def triu(x: Array, /, *, k: int = 0) -> Array: ...
def zeros(
    shape: Sizes, *, dtype: DTypeLike | None = None, device: Device | None = None
) -> Array: ...
def zeros_like(
    x: Array, /, *, dtype: DTypeLike | None = None, device: Device | None = None
) -> Array: ...
