from collections.abc import Sequence

from .array import Array

class TreeEnsemble:
    def __init__(self, trees: Sequence[object], targets: int) -> None: ...
    def __call__(self, x: Array) -> Array: ...
