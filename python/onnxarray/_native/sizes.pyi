from collections.abc import Callable

from .array import Array

def replace_hook(
    hook: Callable[[Array, int], int] | None,
) -> Callable[[Array, int], int] | None: ...
def symbolic_shape(x: Array) -> tuple[int | str | None, ...]: ...
