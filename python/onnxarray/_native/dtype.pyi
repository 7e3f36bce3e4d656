from typing import Any

import numpy as np

class DType:
    @property
    def fields(self) -> dict[str, DType]: ...
    @property
    def kind(self) -> str: ...
    @property
    def itemsize(self) -> int: ...
    @property
    def name(self) -> str: ...
    def unwrap_numpy(self) -> np.dtype[Any]: ...

bool: DType
int8: DType
int16: DType
int32: DType
int64: DType
uint8: DType
uint16: DType
uint32: DType
uint64: DType
float16: DType
bfloat16: DType
float32: DType
float64: DType
utf8: DType
