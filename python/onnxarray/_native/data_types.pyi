from typing import final

from .._inspection import Device
from .._types import DTypeLike, Operand
from .array import Array
from .dtype import DType

@final
class FloatInfo:
    bits: int
    eps: float
    max: float
    min: float
    smallest_normal: float
    dtype: DType

@final
class IntegerInfo:
    bits: int
    max: int
    min: int
    dtype: DType

def astype(
    x: Array, dtype: DTypeLike, /, *, copy: bool = True, device: Device | None = None
) -> Array: ...
def can_cast(from_: DTypeLike | Array, to: DTypeLike, /) -> bool: ...
def finfo(type: DTypeLike | Array, /) -> FloatInfo: ...
def iinfo(type: DTypeLike | Array, /) -> IntegerInfo: ...
def isdtype(dtype: DTypeLike, kind: DType | str | tuple[DType | str, ...]) -> bool: ...
def result_type(*arrays_and_dtypes: DTypeLike | Operand) -> DType: ...
