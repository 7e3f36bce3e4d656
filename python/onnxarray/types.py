"""Type aliases for annotations, under the names that programs written for ndonnx import."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from ._types import Key

__all__ = ["GetItemKey", "NestedSequence", "OnnxShape", "PyScalar", "SetitemKey", "StrictShape"]

GetItemKey: TypeAlias = Key
SetitemKey: TypeAlias = Key
PyScalar: TypeAlias = bool | int | float | complex | str
NestedSequence: TypeAlias = Sequence["PyScalar | np.generic | NestedSequence"]
OnnxShape: TypeAlias = tuple[int | str | None, ...]
StrictShape: TypeAlias = tuple[int, ...]
