"""How complex data converts."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._convert import Conversion, from_numpy, register, to_numpy
from ._native.array import Array
from ._native.complex import complex64, complex128
from ._native.data import fields, from_fields
from ._native.dtype import DType

_DTYPES = {"complex64": complex64, "complex128": complex128}


class _Complex(Conversion):
    def dtype_named(self, name: str) -> DType | None:
        return _DTYPES.get(name)

    def from_numpy_dtype(self, dtype: np.dtype[Any]) -> DType | None:
        return _DTYPES.get(dtype.name) if dtype.kind == "c" else None

    def to_numpy_dtype(self, dtype: DType) -> np.dtype[Any] | None:
        return np.dtype(str(dtype)) if dtype in (complex64, complex128) else None

    def from_numpy(self, data: NDArray[Any]) -> Array | None:
        dtype = self.from_numpy_dtype(data.dtype)
        if dtype is None or hasattr(data, "mask"):
            return None
        return from_fields(dtype, [from_numpy(data.real), from_numpy(data.imag)])

    def to_numpy(self, x: Array) -> NDArray[Any] | None:
        dtype = self.to_numpy_dtype(x.dtype)
        if dtype is None:
            return None
        real, imag = map(to_numpy, fields(x))
        data = np.empty(real.shape, dtype)
        data.real, data.imag = real, imag
        return data

    def weak_scalar(self, scalar: object) -> Array | None:
        return self.from_numpy(np.asarray(scalar)) if isinstance(scalar, complex) else None


register(_Complex())
