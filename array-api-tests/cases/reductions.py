"""Functions that combine items: statistics, products, searching, sorting and sets."""

from collections.abc import Iterator

import numpy as np

from .case import Case
from .values import FLOATS, ORDERED, REALS, Rng, any_shape, edges, edgy, ordinary, pick, summable

MATMUL_SHAPES = [
    ((3,), (3,)),
    ((2, 3), (3,)),
    ((3,), (2, 3, 4)),
    ((2, 3), (3, 4)),
    ((2, 1, 2, 3), (3, 3, 1)),
    ((0,), (0,)),
    ((2, 0), (0,)),
    ((0, 2), (2,)),
    ((2,), (2, 0)),
    ((2, 0), (0, 3)),
    ((1, 2, 2), (0, 2, 2)),
    ((2, 2), (0, 2, 2)),
    ((0, 2, 2), (2, 2)),
    ((2,), (0, 2, 2)),
    ((3, 2, 0), (1, 0, 2)),
]


def cases(rng: Rng) -> Iterator[Case]:
    for dtype in ORDERED:
        for is_ordinary in [False] * 5 + [True]:
            yield from _statistics(rng, dtype, is_ordinary)
            yield from _along_an_axis(rng, dtype, is_ordinary)
        yield from _sets(rng, dtype)
    for dtype in REALS:
        yield from _products(rng, dtype)
    yield from _long_inputs(rng)


def _statistics(rng: Rng, dtype: str, is_ordinary: bool) -> Iterator[Case]:
    for name in ["sum", "prod", "mean", "var", "std", "max", "min", "all", "any", "count_nonzero"]:
        if name in ["mean", "var", "std"] and dtype not in FLOATS:
            continue
        shape = any_shape(rng)
        axes = tuple(
            axis - len(shape) * (axis % 2) for axis in rng.permutation(len(shape)).tolist()
        )
        axis = pick(rng, [None, *axes, axes[:2], axes[:1], ()])
        is_arithmetic = name in ["sum", "prod", "mean", "var", "std"]
        x = (ordinary if is_ordinary else summable if is_arithmetic else edgy)(rng, dtype, shape)
        count = np.sum(np.ones(shape), axis=axis, keepdims=True)
        if name in ["max", "min"] and any(shape[a] == 0 for a in _listed(axis, len(shape))):
            continue
        options = f"axis={axis}, keepdims={pick(rng, [False, True])}"
        if name in ["var", "std"] and (count > 1.5).all():
            options += f", correction={pick(rng, [0, 1, 1.5])}"
        if name in ["sum", "prod"] and dtype in REALS and not is_ordinary and rng.random() < 0.3:
            options += f", dtype=xp.{dtype}"
        yield Case(
            f"xp.{name}(x, {options})",
            {"x": x},
            ulps=8 if is_arithmetic and name != "sum" else 0,
            # A sum of no more than one -0.0 is either zero.
            zeros_have_signs=name not in ["max", "min"] and (count > 1).all().item(),
            is_ordinary=is_ordinary,
        )


def _listed(axis: int | tuple[int, ...] | None, rank: int) -> tuple[int, ...]:
    return tuple(range(rank)) if axis is None else axis if isinstance(axis, tuple) else (axis,)


def _along_an_axis(rng: Rng, dtype: str, is_ordinary: bool) -> Iterator[Case]:
    for name in [
        "argmax",
        "argmin",
        "sort",
        "argsort",
        "cumulative_sum",
        "cumulative_prod",
        "diff",
        "nonzero",
    ]:
        shape = any_shape(rng, least_rank=1)
        axis, flag = int(rng.integers(-len(shape), len(shape))), pick(rng, [False, True])
        is_running = name.startswith("cumulative")
        x = (ordinary if is_ordinary else summable if is_running else edgy)(rng, dtype, shape)
        if name in ["argmax", "argmin"]:
            if shape[axis] == 0:
                continue
            options = f"axis={None if x.size and rng.random() < 0.3 else axis}, keepdims={flag}"
        elif name == "diff":
            ends = pick(rng, ["", ", prepend=x", ", append=x"])
            options = f"axis={axis}, n={rng.integers(1, 4)}{ends}"
        elif name == "nonzero":
            options = ""
        else:
            options = f"axis={axis}, {'include_initial' if is_running else 'descending'}={flag}"
        ulps = 8 if name == "cumulative_prod" else 0
        yield Case(f"xp.{name}(x, {options})", {"x": x}, ulps, is_ordinary=is_ordinary)


def _sets(rng: Rng, dtype: str) -> Iterator[Case]:
    for shape in [(), (0,), (2, 0), (1,), (3, 40)]:
        x = edgy(rng, dtype, shape)
        code = "xp.unique_all(x), xp.unique_counts(x), xp.unique_inverse(x), xp.unique_values(x)"
        yield Case(code, {"x": x}, zeros_have_signs=False)
        for count in [pick(rng, [0, 1, 5]), 40]:
            y = edgy(rng, dtype, (count,))
            yield Case(f"xp.isin(x, y, invert={pick(rng, [False, True])})", {"x": x, "y": y})
            side = pick(rng, ["left", "right"])
            yield Case(f"xp.searchsorted(y, x, side={side!r})", {"x": x, "y": np.sort(y)})
    x, y = edges(dtype), edgy(rng, dtype, (9,))
    yield Case("xp.searchsorted(y, x, sorter=i)", {"x": x, "y": y, "i": np.argsort(y)})
    x, y = ordinary(rng, dtype, (3, 4)), np.sort(ordinary(rng, dtype, (2,)))
    code = "xp.unique_all(x), xp.isin(x, y), xp.searchsorted(y, x)"
    yield Case(code, {"x": x, "y": y}, is_ordinary=True)


def _products(rng: Rng, dtype: str) -> Iterator[Case]:
    def case(code: str, left: tuple[int, ...], right: tuple[int, ...]) -> Case:
        is_ordinary = rng.random() < 0.3
        draw = ordinary if is_ordinary else summable
        inputs = {"x": draw(rng, dtype, left), "y": draw(rng, dtype, right)}
        return Case(code, inputs, zeros_have_signs=False, is_ordinary=is_ordinary)

    for left, right in MATMUL_SHAPES:
        yield case("xp.matmul(x, y)", left, right)
    for n in [0, 3]:
        yield case("xp.matrix_transpose(x) @ y.mT", (2, n, 2), (4, n))
        yield case("(x @ y) * 2 + 1, (x * 2) @ y", (3, 2, n), (n, 4))
        yield case("xp.vecdot(x, y)", (2, 1, n), (4, n))
        yield case("xp.vecdot(x, y, axis=-2)", (2, 3, n), (3, 1))
        yield case("xp.tensordot(x, y, axes=0)", (2, n), (2,))
        yield case("xp.tensordot(x, y)", (2, n, 2), (n, 2, 3))
        yield case("xp.tensordot(x, y, axes=((2, 0), (0, -1)))", (2, n, 4), (4, 3, 2))


def _long_inputs(rng: Rng) -> Iterator[Case]:
    """Sums must not drift, and a quadratic algorithm would not end on these."""
    for dtype in ["float32", "float64"]:
        x = np.full((2**20, 2), 0.1, dtype)
        yield Case("xp.sum(x), xp.sum(x, axis=0), xp.mean(x, axis=0)", {"x": x}, ulps=4)
        yield Case("xp.sum(x)", {"x": np.exp(rng.uniform(-20, 0, x.shape)).astype(dtype)}, ulps=2)
        yield Case("xp.var(x, axis=0)", {"x": (1000 + rng.random(x.shape)).astype(dtype)}, ulps=8)
    x, y = rng.integers(10**6, size=(2, 200_000))
    yield Case("xp.searchsorted(y, x), xp.isin(x, y)", {"x": x, "y": np.sort(y)})
    yield Case("xp.unique_all(x), xp.repeat(x, y % 3)", {"x": x, "y": y})
    yield Case("xp.cumulative_prod(x | 1), xp.prod(x | 1), xp.sum(x << 40)", {"x": x})
