"""The dtypes under test, and the values that each is tried on."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

Rng = np.random.Generator

SIGNED = ["int8", "int16", "int32", "int64"]
UNSIGNED = ["uint8", "uint16", "uint32", "uint64"]
INTEGERS = SIGNED + UNSIGNED
FLOATS = ["float16", "float32", "float64"]
REALS = INTEGERS + FLOATS
COMPLEX = ["complex64", "complex128"]
ORDERED = ["bool", *REALS]
#: The dtypes that have arithmetic, and those that can only be counted on to move.
NUMBERS = REALS + COMPLEX
ALL = ["bool", *NUMBERS]

#: Shapes of each rank, with unit axes and with empty ones in each place.
SHAPES = [(), (1,), (7,), (37,), (3, 4), (1, 5), (4, 1), (2, 3, 4), (3, 1, 2), (2, 2, 1, 3)]
EMPTY_SHAPES = [(0,), (0, 3), (3, 0), (0, 0), (2, 0, 3), (0, 2, 1), (2, 3, 0)]


def pick(rng: Rng, options: Sequence[Any]) -> Any:
    return options[rng.integers(len(options))]


def any_shape(rng: Rng, least_rank: int = 0) -> tuple[int, ...]:
    shapes = EMPTY_SHAPES if rng.random() < 0.3 else SHAPES
    return tuple(pick(rng, [shape for shape in shapes if len(shape) >= least_rank]))


@functools.cache
def edges(dtype: str) -> np.ndarray:
    """The values at which an implementation is most likely to be wrong."""
    kind = np.dtype(dtype).kind
    if kind == "b":
        return np.array([False, True])
    if kind in "iu":
        limits = np.iinfo(dtype)
        sizes = [0, 1, 2, 3, 7, 39, limits.bits - 1, limits.bits, 64, limits.max - 1, limits.max]
        sizes += [2**bits + step for bits in (7, 15, 24, 31, 32, 53, 63) for step in (0, 1)]
        integers = {sign * size for size in sizes for sign in (1, -1)}
        return np.array(sorted(n for n in integers if limits.min <= n <= limits.max), dtype)
    if kind == "c":
        parts = np.array([0.0, -0.0, 1, -2.5, np.inf, -np.inf, np.nan], np.finfo(dtype).dtype)
        return np.stack(np.meshgrid(parts, parts), axis=-1).view(dtype).ravel()
    info = np.finfo(dtype)
    magnitudes = [0, info.smallest_subnormal, info.smallest_normal, info.eps, 0.1, 0.5]
    magnitudes += [1 - info.epsneg, 1, 1 + info.eps, 1.5, np.pi / 2, 2, 2.5, 3, np.pi, 10, 1000]
    magnitudes += [
        np.log(info.max) + 0.5,
        1 / info.eps + 1,
        2 * np.sqrt(info.max),
        info.max,
        np.inf,
    ]
    positive = np.array(magnitudes, dtype)
    return np.concat([positive, -positive, np.array([np.nan], dtype)])


def edgy(rng: Rng, dtype: str, shape: Sequence[int]) -> np.ndarray:
    """Edge values in any order, with repeats."""
    return np.asarray(rng.choice(edges(dtype), tuple(shape)))


def ordinary(rng: Rng, dtype: str, shape: Sequence[int]) -> np.ndarray:
    """Small numbers other than zero, whose short sums are exact in any order."""
    kind = np.dtype(dtype).kind
    if kind == "b":
        return np.asarray(rng.random(tuple(shape)) < 0.5)
    if kind == "c":
        parts = ordinary(rng, np.finfo(dtype).dtype.name, (*shape, 2))
        return parts.view(dtype)[..., 0].copy()
    pool = {"u": [1, 2, 3], "i": [-3, -2, -1, 1, 2, 3], "f": [-2, -1.5, -0.5, 0.25, 0.5, 1, 2, 3]}
    return np.asarray(rng.choice(pool[kind], tuple(shape)), dtype)


def summable(rng: Rng, dtype: str, shape: Sequence[int]) -> np.ndarray:
    """Edge values, but of floats only those whose sum does not depend on the order."""
    if np.dtype(dtype).kind not in "fc":
        return edgy(rng, dtype, shape)
    special = rng.choice([np.nan, np.inf, -np.inf, 0.0, -0.0, -0.0], tuple(shape)).astype(dtype)
    return np.where(rng.random(tuple(shape)) < 0.2, special, ordinary(rng, dtype, shape))


def literal(value: np.ndarray) -> str:
    """Code for a constant array."""
    flat = f"xp.asarray({value.ravel().tolist()}, dtype=xp.{value.dtype})"
    return flat if value.ndim == 1 else f"xp.reshape({flat}, {value.shape})"
