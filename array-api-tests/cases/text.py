"""Text: its order, its sets, its movement and its conversions."""

from collections.abc import Iterator

import numpy as np

from .case import Case
from .values import INTEGERS, Rng, any_shape, edgy, pick

WORDS = ["", " ", "a", "A", "ab", "b", "é", "e\u0301", "ß", "\uffff", "😀", "10", "9"]
COMPARISONS = ["==", "!=", "<", "<=", ">", ">="]
MOVEMENTS = [
    "x[::-1]",
    "xp.concat([x, x[:1]])",
    "xp.roll(x, 2)",
    "xp.tile(x, (2,))",
    "xp.repeat(x, 2, axis=0)",
    "xp.reshape(xp.moveaxis(x, 0, -1), (-1,))",
    "x[1:] = x[:-1]; x",
]
ORDERINGS = [
    "xp.sort(x)",
    "xp.argsort(x, axis=0, descending=True)",
    "xp.unique_all(x)",
    "xp.isin(x, xp.reshape(x, (-1,))[::3])",
    "xp.searchsorted(xp.sort(xp.reshape(x, (-1,))[::2]), x, side='right')",
]


def words(rng: Rng, shape: tuple[int, ...]) -> np.ndarray:
    return np.asarray(rng.choice(WORDS, shape))


def cases(rng: Rng) -> Iterator[Case]:
    for code, inputs in _pairs(rng):
        yield Case(code, inputs, least_opset=20)


def _pairs(rng: Rng) -> Iterator[tuple[str, dict[str, np.ndarray]]]:
    for _ in range(3):
        for code in [f"x {op} y" for op in [*COMPARISONS, "+"]] + ["xp.where(x < y, x, y)"]:
            shape = any_shape(rng)
            yield code, {"x": words(rng, shape), "y": words(rng, shape[rng.integers(3) :])}
        yield f"x {pick(rng, COMPARISONS)} {pick(rng, WORDS)!r}", {"x": words(rng, any_shape(rng))}
        for code in MOVEMENTS + ORDERINGS:
            yield code, {"x": words(rng, any_shape(rng, 1))}
    for code in [
        "x[1]",
        "x[:, i]",
        "x[i, :, i]",
        "xp.roll(x, 1, axis=0)",
        "xp.moveaxis(x, 0, -1)[..., 1]",
    ]:
        yield code, {"x": words(rng, (2, 3, 4)), "i": rng.integers(-2, 2, (3, 2))}
    yield "xp.argmax(x, axis=0), xp.argmin(x)", {"x": words(rng, (3, 4))}
    yield f"xp.isin(x, xp.asarray({WORDS[::2] * 6}))", {"x": words(rng, (37,))}
    for dtype in ["bool", *INTEGERS]:
        x = edgy(rng, dtype, (37,))
        yield "x.astype(xp.utf8)", {"x": x}
        yield f"x.astype(xp.{dtype})", {"x": x.astype(str)}
    for dtype in ["float16", "float32", "float64"]:
        x = np.array([0, -0.0, 1, -2.5, 0.125, 999, np.inf, -np.inf, np.nan], dtype)
        yield "x.astype(xp.utf8)", {"x": x}
        yield f"x.astype(xp.{dtype})", {"x": rng.normal(size=37).astype(str)}
