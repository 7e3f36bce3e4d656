"""Dates and durations, with NaT among them."""

import itertools
from collections.abc import Iterator

import numpy as np

from .case import Case
from .text import COMPARISONS, MOVEMENTS, ORDERINGS
from .values import Rng, any_shape, edgy, pick

UNITS = ["s", "ms", "us", "ns"]
CLASSES = {"M": "xp.DateTime64DType", "m": "xp.TimeDelta64DType"}
NAT = np.iinfo(np.int64).min
OF_LIKES = [f"x {op} y" for op in COMPARISONS] + [
    "x - y",
    "xp.maximum(x, y)",
    "xp.minimum(x, y)",
    "xp.where(x < y, x, y)",
]
PAIRS = {
    "MM": OF_LIKES,
    "mm": [*OF_LIKES, "x + y", "x / y", "x // y", "x % y"],
    "Mm": ["x + y", "y + x", "x - y"],
}
EXTREMES = "xp.max(x, axis=0), xp.min(x), xp.argmax(x, axis=1), xp.argmin(x, axis=0)"


def times(rng: Rng, kind: str, unit: str, shape: tuple[int, ...]) -> np.ndarray:
    """Counts that fit every unit."""
    pool = [NAT, 0, 1, -1, 999, -1000, 1001, -86_400, *rng.integers(-(2**31), 2**31, 6)]
    return np.asarray(rng.choice(pool, shape)).view(f"{kind}8[{unit}]")


def cases(rng: Rng) -> Iterator[Case]:
    for (kinds, codes), _ in itertools.product(PAIRS.items(), range(2)):
        for code in codes:
            shape = any_shape(rng)
            x, y = (times(rng, kind, pick(rng, UNITS), shape) for kind in kinds)
            yield Case(code, {"x": x, "y": y})
    for kind, unit in itertools.product(CLASSES, UNITS):
        casts = ", ".join(f"x.astype({CLASSES[kind]}({to!r}))" for to in UNITS)
        for code in [casts, "xp.isnan(x), xp.isfinite(x), x + 1", EXTREMES, "xp.diff(x)"]:
            yield Case(code, {"x": times(rng, kind, unit, (3, 4))})
        for code in [pick(rng, MOVEMENTS), *ORDERINGS]:
            yield Case(code, {"x": times(rng, kind, unit, any_shape(rng, 1))})
    for unit, dtype in zip(UNITS, ["int8", "int64", "float32", "float64"], strict=True):
        x = times(rng, "m", unit, (4, 37))
        yield Case("x * y, x / y, x // y, -x, abs(x)", {"x": x, "y": edgy(rng, dtype, (37,))})
        yield Case("xp.sum(x, axis=0), xp.mean(x, axis=0), xp.cumulative_sum(x, axis=0)", {"x": x})
        yield from _calendar(rng, unit)


def _calendar(rng: Rng, unit: str) -> Iterator[Case]:
    x = (rng.integers(-(2**62), 2**62, 2000) >> rng.integers(0, 32, 2000)).view(f"M8[{unit}]")
    years, months, days = (x.astype(f"M8[{part}]") for part in "YMD")
    parts = [years.astype(int) + 1970, (months - years).astype(int) + 1]
    answer = [*parts, (days - months).astype(int) + 1]
    yield Case("xp.extensions.datetime_to_year_month_day(x)", {"x": x}, answer=answer)
    yield Case("x.astype(xp.utf8)", {"x": x}, least_opset=20)
