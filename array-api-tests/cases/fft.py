"""Fourier transforms, on every kind of length and with every option."""

from collections.abc import Iterator

import numpy as np

from .case import Case
from .values import COMPLEX, Rng, ordinary, pick

NORMS = ["backward", "ortho", "forward"]
OF_REALS = ["rfft", "ihfft", "rfftn"]
SHAPES = [(2,), (8,), (13,), (4, 6), (5, 2, 3), (0, 4), (2, 0, 7)]
REALS = ["float32", "float64"]


def cases(rng: Rng) -> Iterator[Case]:
    for name in [
        "fft",
        "ifft",
        "rfft",
        "irfft",
        "hfft",
        "ihfft",
        "fftn",
        "ifftn",
        "rfftn",
        "irfftn",
    ]:
        for dtype in REALS if name in OF_REALS else COMPLEX:
            for has_lengths in [False, True, True]:
                yield _transform(rng, name, dtype, has_lengths)
    for dtype in [*REALS, "int64"]:
        x = ordinary(rng, dtype, (1, 6))
        code = "xp.fft.fftn(x), xp.fft.ifft(x), xp.fft.irfft(x), xp.fft.rfftn(x, s=(-1, 3), axes=(1, 0))"
        yield _case(code, x, 6)
    for length in [4096, 10_007]:
        x = rng.normal(size=length)
        yield _case("xp.fft.rfft(x), xp.fft.fft(xp.astype(x, xp.float32))", x, length)
    for n in [1, 2, 7, 8]:
        code = f"xp.fft.fftfreq({n}), xp.fft.rfftfreq({n}, d=0.1), xp.fft.fftfreq({n}, d=3)"
        yield Case(code, {"x": np.zeros(1)}, ulps=2)
    for shape in SHAPES:
        code = "xp.fft.fftshift(x), xp.fft.ifftshift(x), xp.fft.fftshift(x, axes=-1)"
        yield Case(code, {"x": rng.normal(size=shape)})


def _transform(rng: Rng, name: str, dtype: str, has_lengths: bool) -> Case:
    shape = pick(rng, SHAPES)
    # NumPy reads memory that it never wrote when it pads an empty half spectrum.
    may_be_empty = has_lengths and name not in ["irfft", "irfftn", "hfft"]
    filled = [axis for axis, size in enumerate(shape) if size or may_be_empty]
    axes = rng.permutation(filled)[: rng.integers(1, 4) if name.endswith("n") else 1].tolist()
    lengths = [pick(rng, [1, 2, 3, 4, 6, 9, 16]) for _ in axes]
    if name.endswith("n"):
        options = f"axes={axes}, s={lengths if has_lengths else None}"
    else:
        options = f"axis={axes[0] - len(shape)}, n={lengths[0] if has_lengths else None}"
    x = ordinary(rng, dtype, shape)
    return _case(f"xp.fft.{name}(x, {options}, norm={pick(rng, NORMS)!r})", x, x.size)


def _case(code: str, x: np.ndarray, terms: int) -> Case:
    """Each item of a spectrum shares the error of a typical one."""
    return Case(code, {"x": x}, 16, 2 * terms**0.5, zeros_have_signs=False, is_ordinary=True)
