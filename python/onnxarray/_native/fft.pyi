from typing import Literal, TypeAlias

from .._inspection import Device
from .._types import Axes, DTypeLike, Sizes
from .array import Array

_Norm: TypeAlias = Literal["backward", "ortho", "forward"] | None

def fft(
    x: Array, /, *, n: int | Array | None = None, axis: int = -1, norm: _Norm = "backward"
) -> Array: ...
def ifft(
    x: Array, /, *, n: int | Array | None = None, axis: int = -1, norm: _Norm = "backward"
) -> Array: ...
def rfft(
    x: Array, /, *, n: int | Array | None = None, axis: int = -1, norm: _Norm = "backward"
) -> Array: ...
def irfft(
    x: Array, /, *, n: int | Array | None = None, axis: int = -1, norm: _Norm = "backward"
) -> Array: ...
def hfft(
    x: Array, /, *, n: int | Array | None = None, axis: int = -1, norm: _Norm = "backward"
) -> Array: ...
def ihfft(
    x: Array, /, *, n: int | Array | None = None, axis: int = -1, norm: _Norm = "backward"
) -> Array: ...
def fftn(
    x: Array, /, *, s: Sizes | None = None, axes: Axes | None = None, norm: _Norm = "backward"
) -> Array: ...
def ifftn(
    x: Array, /, *, s: Sizes | None = None, axes: Axes | None = None, norm: _Norm = "backward"
) -> Array: ...
def rfftn(
    x: Array, /, *, s: Sizes | None = None, axes: Axes | None = None, norm: _Norm = "backward"
) -> Array: ...
def irfftn(
    x: Array, /, *, s: Sizes | None = None, axes: Axes | None = None, norm: _Norm = "backward"
) -> Array: ...
def fftfreq(
    n: int | Array,
    /,
    *,
    d: float | Array = 1.0,
    dtype: DTypeLike | None = None,
    device: Device | None = None,
) -> Array: ...
def rfftfreq(
    n: int | Array,
    /,
    *,
    d: float | Array = 1.0,
    dtype: DTypeLike | None = None,
    device: Device | None = None,
) -> Array: ...
def fftshift(x: Array, /, *, axes: Axes | None = None) -> Array: ...
def ifftshift(x: Array, /, *, axes: Axes | None = None) -> Array: ...
def stft(
    x: Array,
    /,
    n_fft: int,
    hop_length: int | None = None,
    *,
    window: Array | None = None,
    center: bool = True,
) -> Array: ...
