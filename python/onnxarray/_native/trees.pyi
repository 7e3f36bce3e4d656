from collections.abc import Sequence

from .array import Array
from .dtype import DType

class TreeEnsemble:
    def __init__(self, trees: Sequence[object], targets: int, dtype: DType) -> None: ...
    def __call__(self, x: Array) -> Array: ...
