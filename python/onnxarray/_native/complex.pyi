from .array import Array
from .dtype import DType

complex64: DType
complex128: DType

def complex(real: Array | float, imag: Array | float, /) -> Array: ...
