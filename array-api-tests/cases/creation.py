"""New arrays, with sizes that are numbers, inputs, or decided by the data."""

import itertools
from collections.abc import Iterator

import numpy as np

from .case import Case
from .values import ALL, FLOATS, INTEGERS, Rng, any_shape, edgy, literal, pick


def cases(rng: Rng) -> Iterator[Case]:
    for dtype in ALL:
        for _ in range(3):
            yield from _fills(rng, dtype)
    for dtype in INTEGERS:
        limits = np.iinfo(dtype)
        start, step = max(limits.min, -(2**62)), min(limits.max, 2**62) // 3
        yield Case(f"xp.arange({start}, {start + 3 * step}, {step}, dtype=xp.{dtype})", {})
    for bounds in [(0, 5, 1), (5, 0, 1), (5, -6, -2), (-3, 10, 4), (2, 2, -1), (0, 100, 99)]:
        inputs = dict(zip("abc", map(np.array, bounds), strict=True))
        yield Case(f"xp.arange{bounds}, xp.arange(a, b, c), xp.arange(b)", inputs, is_ordinary=True)
    for limits_and_step in [(0.0, 1.0, 0.1), (1.5, -2.0, -0.25), (0.0, 1e3, 0.7), (1.0, 0.0, 0.5)]:
        inputs = dict(zip("abc", map(np.array, limits_and_step), strict=True))
        yield Case(f"xp.arange{limits_and_step}, xp.arange(a, b, c)", inputs, 2, is_ordinary=True)
    yield from _extreme_ranges()
    for dtype in FLOATS:
        for count in [0, 1, 2, 7]:
            options = f"dtype=xp.{dtype}, endpoint={pick(rng, [False, True])}"
            code = f"xp.linspace(-1.5, 4, {count}, {options}), xp.linspace(a, 0.1, n, {options})"
            yield Case(code, {"a": np.array(3.0), "n": np.array(count)}, 2, is_ordinary=True)


def _fills(rng: Rng, dtype: str) -> Iterator[Case]:
    x, fill = edgy(rng, dtype, any_shape(rng)), edgy(rng, dtype, ()).item()
    yield Case(f"xp.asarray(x), {literal(x)}", {"x": x})
    likes = f"xp.zeros_like(x), xp.ones_like(x), xp.empty_like(x), xp.full_like(x, {fill!r})"
    yield Case(likes, {"x": x})
    yield Case(f"x = x[xp.astype(x, xp.bool)]; {likes}", {"x": x})
    for rows in [str(pick(rng, [0, 1, 20])), "n"]:
        shape, typed = f"({rows}, 3)", f"dtype=xp.{dtype}"
        calls = [f"xp.{name}({shape}, {typed})" for name in ["zeros", "ones", "empty"]]
        calls.append(f"xp.full({shape}, {fill!r}, {typed})")
        calls.append(f"xp.eye({rows}, 3, k={rng.integers(-3, 4)}, {typed})")
        yield Case(", ".join(calls), {"n": np.array(pick(rng, [0, 1, 4]))})


def _extreme_ranges() -> Iterator[Case]:
    """Bounds that are inputs, and whose distance overflows or whose quotient underflows."""
    signed = [(-(2**63), 2**63 - 1, 2**62), (2**63 - 1, -(2**63), -(2**63))]
    signed += [(2**62, -(2**62) - 5, 1), (-5, 2**63, 2**62), (0, 5, 2**63)]
    unsigned = [(2**63 - 2, 2**63 + 3, 1), (2**64 - 1, 0, -(2**63)), (2**63, 5, 1)]
    for exact, ranges in [("int64", signed), ("uint64", unsigned)]:
        for bounds, dtype in itertools.product(ranges, [exact, "float64"]):
            inputs = dict(zip("abc", map(np.array, bounds), strict=True))
            answer = np.array(list(range(*bounds)), dtype)
            yield Case(f"xp.arange(a, b, c, dtype=xp.{dtype})", inputs, answer=answer)
    for bounds in [(0.0, 1e-300, 1e300), (0.0, -1.0, -np.inf), (0.0, 1e-300, -1e300)]:
        yield Case("xp.arange(a, b, c)", dict(zip("abc", map(np.array, bounds), strict=True)))
