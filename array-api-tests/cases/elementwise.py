"""Elementwise functions on every edge value and pair of them, casts, and `where`."""

import itertools
from collections.abc import Iterator

import numpy as np
from reference import INEXACT

from .case import Case
from .values import (
    EMPTY_SHAPES,
    FLOATS,
    INTEGERS,
    ORDERED,
    REALS,
    Rng,
    edges,
    edgy,
    literal,
    ordinary,
    pick,
)

UNARY = {
    "abs ceil conj floor negative positive real imag round sign square trunc": REALS,
    "isfinite isinf isnan": REALS,
    "acos acosh asin asinh atan atanh cos cosh exp expm1 log log10 log1p log2": FLOATS,
    "reciprocal signbit sin sinh sqrt tan tanh": FLOATS,
    "bitwise_invert": ["bool", *INTEGERS],
    "logical_not": ["bool"],
}
BINARY = {
    "add floor_divide multiply pow remainder subtract": REALS,
    "equal not_equal greater greater_equal less less_equal maximum minimum": ORDERED,
    "atan2 copysign divide hypot logaddexp nextafter": FLOATS,
    "bitwise_and bitwise_or bitwise_xor": ["bool", *INTEGERS],
    "bitwise_left_shift bitwise_right_shift": INTEGERS,
    "logical_and logical_or logical_xor": ["bool"],
}
#: Their second operand is not negative on integers.
COUNTING = ["pow", "bitwise_left_shift", "bitwise_right_shift"]
#: Pairs of shapes that reach each of the runtime's broadcasting loops.
BROADCASTS = [
    ((), ()),
    ((), (19,)),
    ((19,), ()),
    ((1,), (19,)),
    ((5, 1), (1, 9)),
    ((2, 1, 3), (4, 1)),
    ((0,), (1,)),
    ((3, 1), (0,)),
    ((1, 3), (0, 1)),
]


def cases(rng: Rng) -> Iterator[Case]:
    for name, dtype in _rows(UNARY):
        yield from _unary(rng, name, dtype)
    for name, dtype in _rows(BINARY):
        yield from _binary(rng, name, dtype)
    for source, target in itertools.product(ORDERED, repeat=2):
        yield Case(f"xp.astype(x, xp.{target})", {"x": castable(edges(source), target)})
        if source < target:
            x, y = edges(source)[:, None], edges(target)
            yield Case("x + y, x < y, x == y", {"x": x, "y": y})
    # Rounding twice, through float32, would land on a tie.
    yield Case("xp.astype(x, xp.float16)", {"x": np.array([1 + 2**-11 + 2**-30, 65519.999, 3e-8])})
    yield Case(
        "xp.astype(x, xp.float32)", {"x": np.array([2**60 + 2**36 + 1, -(2**53) - 2**29 - 1])}
    )
    for dtype in ORDERED:
        yield from _selections(rng, dtype)


def castable(x: np.ndarray, target: str) -> np.ndarray:
    """The items whose cast is specified: a float must be in an integer's range."""
    if x.dtype.kind != "f" or target not in INTEGERS:
        return x
    wide, limits = x.astype(np.float64), np.iinfo(target)
    return np.asarray(x[(wide > limits.min - 1) & (wide < limits.max + 1)])


def _rows(table: dict[str, list[str]]) -> Iterator[tuple[str, str]]:
    for names, dtypes in table.items():
        yield from itertools.product(names.split(), dtypes)


def _case(name: str, code: str, is_ordinary: bool = False, **inputs: np.ndarray) -> Case:
    return Case(
        code,
        inputs,
        ulps=8 if name in [*INEXACT, "pow"] else 0,
        # The logarithm of a sum near 1 cancels.
        scale=1 if name == "logaddexp" else 0,
        zeros_have_signs=name not in ["maximum", "minimum", "sign"],
        is_ordinary=is_ordinary,
    )


def _unary(rng: Rng, name: str, dtype: str) -> Iterator[Case]:
    code = f"xp.{name}(x)"
    yield _case(name, code, x=edges(dtype))
    yield _case(name, code, x=edgy(rng, dtype, pick(rng, [(), (1,), *EMPTY_SHAPES[:2]])))
    yield _case(name, code, True, x=ordinary(rng, dtype, (3, 7)))
    if dtype in FLOATS:
        for low, high in [(0.01, 0.99), (1.01, 9)]:
            yield _case(name, code, True, x=rng.uniform(low, high, 33).astype(dtype))


def _binary(rng: Rng, name: str, dtype: str) -> Iterator[Case]:
    def second(y: np.ndarray) -> np.ndarray:
        return np.where(y < 0, ~y, y) if name in COUNTING and dtype in INTEGERS else y

    code = f"xp.{name}(x, y)"
    x, y = np.meshgrid(edges(dtype), second(edges(dtype)))
    yield _case(name, code, x=x, y=y)
    left, right = pick(rng, BROADCASTS)
    yield _case(name, code, x=edgy(rng, dtype, left), y=second(edgy(rng, dtype, right)))
    x, y = ordinary(rng, dtype, (4, 5)), second(ordinary(rng, dtype, (5,)))
    yield _case(name, code, True, x=abs(x) if name == "pow" else x, y=y)

    # A constant lets lowering drop guards, and the runtime's optimizer rewrite.
    constants = np.concat([np.array([0, 1, 2, -1]).astype(dtype), edgy(rng, dtype, (3,))])
    calls = [f"xp.{name}(x, {c!r})" for c in second(constants).tolist()]
    yield _case(name, ", ".join(calls), x=edges(dtype))
    calls = [f"xp.{name}({c!r}, y)" for c in constants.tolist()]
    yield _case(name, ", ".join(calls), y=second(edges(dtype)))
    constant = literal(second(edgy(rng, dtype, pick(rng, [(1,), (1, 1), (4,), (0,)]))))
    yield _case(name, f"xp.{name}(x, {constant})", x=edges(dtype)[:, None])


def _selections(rng: Rng, dtype: str) -> Iterator[Case]:
    def with_zeros(shape: tuple[int, ...]) -> np.ndarray:
        return np.where(
            rng.random(shape) < 0.4, np.array(-0.0).astype(dtype), edgy(rng, dtype, shape)
        )

    shapes = [(), (9,), (4, 1), (4, 9)]
    for _ in range(24 if dtype in FLOATS else 4):
        c, x, y = (pick(rng, shapes) for _ in range(3))
        inputs = {"c": ordinary(rng, "bool", c), "x": with_zeros(x), "y": with_zeros(y)}
        scalar = repr(with_zeros(()).item())
        code = f"xp.where(c, x, y), xp.where(~c, x, {scalar}), xp.where(c, {scalar}, y)"
        yield Case(code, inputs)
    if dtype == "bool":
        return
    x, (low, high) = edges(dtype)[:, None], np.sort(edgy(rng, dtype, (2, 9)), axis=0)
    code = "xp.clip(x, low, high), xp.clip(x, min=low), xp.clip(x, max=high), xp.clip(x)"
    yield Case(code, {"x": x, "low": low, "high": high}, zeros_have_signs=False)
    code = "xp.clip(x, 1, 3), xp.clip(x, min=1), xp.clip(x, max=2)"
    yield Case(code, {"x": x})
    yield Case(code, {"x": ordinary(rng, dtype, (9,))}, is_ordinary=True)
