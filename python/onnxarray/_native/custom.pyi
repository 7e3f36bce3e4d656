from typing import Self, final

from .._types import DTypeLike, Operand
from .array import Array
from .dtype import DType

class Base(DType):
    def __new__(cls, *_arguments: object, **_keywords: object) -> Self: ...

@final
class Operation:
    @property
    def name(self) -> str: ...
    @property
    def axes(self) -> tuple[int, ...]: ...
    @property
    def keepdims(self) -> bool: ...
    def __call__(self, *operands: Operand) -> Array: ...

def declare(
    object: Base,
    name: str,
    fields: list[tuple[str, DTypeLike]],
    schema: tuple[str, str, dict[str, str]],
    precedence: int,
) -> None: ...
def show_items(x: Array) -> str: ...
