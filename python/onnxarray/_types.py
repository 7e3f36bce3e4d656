"""Names for the types of parameters. It imports `onnx`, so it is not for use at run time."""

import os
from collections.abc import Sequence
from types import EllipsisType
from typing import Any, SupportsIndex, TypeAlias

import numpy as np
import onnx
from numpy.typing import NDArray

from ._native.array import Array
from ._native.dtype import DType

Operand: TypeAlias = Array | bool | int | float | complex | str | np.generic | NDArray[Any]
Data: TypeAlias = Operand | Sequence[Any]
DTypeLike: TypeAlias = DType | type | str | np.dtype[Any]
Axes: TypeAlias = int | Sequence[int]
Size: TypeAlias = int | Array
Sizes: TypeAlias = Size | Sequence[Size]
Index: TypeAlias = SupportsIndex | slice | EllipsisType | None | Array | NDArray[Any] | list[Any]
Key: TypeAlias = Index | tuple[Index, ...]
Model: TypeAlias = onnx.ModelProto | bytes | str | os.PathLike[str]
