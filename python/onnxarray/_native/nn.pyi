from .._types import Operand
from .array import Array

def quantize(w: Operand, /, bits: int = 8, block: int = 32) -> Array: ...
