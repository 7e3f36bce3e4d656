from collections.abc import Callable
from typing import TypeAlias

from .array import Array

_Function: TypeAlias = Callable[[list[Array]], list[Array]]
_Arrays: TypeAlias = tuple[Array, ...]

def cond(pred: Array, if_true: _Function, if_false: _Function) -> _Arrays: ...
def while_loop(condition: _Function, body: _Function, initial: list[Array]) -> _Arrays: ...
def scan(body: _Function, initial: list[Array], xs: list[Array]) -> tuple[_Arrays, _Arrays]: ...
