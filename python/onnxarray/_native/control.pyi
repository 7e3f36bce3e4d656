from collections.abc import Callable
from typing import TypeAlias

from .array import Array

_Function: TypeAlias = Callable[[list[Array]], list[Array]]

def cond(pred: Array, if_true: _Function, if_false: _Function) -> list[Array]: ...
def while_loop(condition: _Function, body: _Function, initial: list[Array]) -> list[Array]: ...
def scan(body: _Function, initial: list[Array], xs: list[Array]) -> list[Array]: ...
