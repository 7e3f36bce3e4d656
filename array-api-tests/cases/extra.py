"""The functions that the standard lacks."""

from collections.abc import Iterator

import numpy as np

from .case import Case
from .values import (
    COMPLEX,
    EMPTY_SHAPES,
    FLOATS,
    ORDERED,
    Rng,
    any_shape,
    edges,
    edgy,
    ordinary,
    pick,
)

EQUATIONS = [
    *[
        "ij,jk",
        "ij,kj->ki",
        "i,i",
        "i,j",
        "ij,j",
        "i,ij",
        "ij,ij->i",
        "ij,ij->ij",
        "ji",
        "ij->",
        ",i",
    ],
    *[
        "ii",
        "ii->i",
        "iji->ji",
        "iii,i",
        "bij,bjk->bik",
        "bij,jk",
        "ij,jkl->lki",
        "ijk,jkl",
        "iB,Ba",
    ],
    *["bhqd,bhkd->bhqk", "bijk,bkl->blji", "bi,bij->bj", "ij,jk,kl->il", "i,ij,j", "ia,ib,ic->abc"],
]
#: Equations whose operands broadcast.
STRETCHED = [
    ("...ij,...jk", (2, 1, 2, 3), (4, 3, 2)),
    ("i...,i...->...", (3, 2), (3, 4, 1)),
    ("...i,...i->...i", (2, 3), (3,)),
    ("i...i,j", (2, 3, 2), (2,)),
]


def cases(rng: Rng) -> Iterator[Case]:
    for dtype in FLOATS:
        yield from _special(rng, dtype)
    for dtype in ORDERED + COMPLEX:
        yield from _padding(rng, dtype)
    for dtype in ORDERED:
        for shape in [(9,), (3, 40), pick(rng, EMPTY_SHAPES)]:
            axis = int(rng.integers(len(shape)))
            k, mode = rng.integers(shape[axis] + 1), pick(rng, ["largest", "smallest"])
            code = f"xp.extra.top_k(x, {k}, axis={axis}, mode={mode!r})"
            yield Case(code, {"x": edgy(rng, dtype, shape)})
        shape = any_shape(rng)
        options = f"{rng.integers(5)}, dtype=xp.{dtype}, axis={rng.integers(-1, len(shape) + 1)}"
        yield Case(f"xp.extra.one_hot(x, {options})", {"x": ordinary(rng, "int32", shape)})
    yield from _summations(rng)


def _special(rng: Rng, dtype: str) -> Iterator[Case]:
    code = "xp.extra.erf(x), xp.extra.sigmoid(x)"
    yield Case(code, {"x": edges(dtype)}, ulps=4)
    yield Case(code, {"x": rng.uniform(-7, 7, 5000).astype(dtype)}, ulps=4, is_ordinary=True)
    yield Case(code, {"x": rng.uniform(-800, 0, 1000).astype(dtype)}, ulps=4)
    for shape in [(1,), (300,), (3, 4), (2, 3, 4), (0,), (0, 3), (3, 0)]:
        for draw in [ordinary, edgy]:
            axis, keepdims = rng.integers(-1, len(shape)), pick(rng, [False, True])
            axes = pick(rng, [None, int(axis)])
            code = (
                f"xp.extra.softmax(x, axis={axis}), xp.extra.log_softmax(x, axis={axis}), "
                f"xp.extra.logsumexp(x, axis={axes}, keepdims={keepdims})"
            )
            inputs = {"x": draw(rng, dtype, shape)}
            yield Case(
                code, inputs, 8, scale=1, zeros_have_signs=False, is_ordinary=draw is ordinary
            )


def _padding(rng: Rng, dtype: str) -> Iterator[Case]:
    for shape in [(3,), any_shape(rng, least_rank=1)]:
        widths, value = rng.integers(3, size=(len(shape), 2)).tolist(), edgy(rng, dtype, ())
        code = f"xp.extra.pad(x, {widths}, constant_values=value), xp.extra.pad(x, 1)"
        yield Case(code, {"x": edgy(rng, dtype, shape), "value": value})
    shape, widths = pick(rng, [(1,), (2,), (3, 4), (4, 1, 2)]), rng.integers(9, size=2).tolist()
    calls = [
        f"xp.extra.pad(x, {widths}, {mode!r})" for mode in ["edge", "reflect", "symmetric", "wrap"]
    ]
    yield Case(", ".join(calls), {"x": edgy(rng, dtype, shape)})


def _summations(rng: Rng) -> Iterator[Case]:
    def case(equation: str, *shapes: tuple[int, ...]) -> Case:
        dtype = pick(rng, ORDERED + COMPLEX)
        inputs = {
            name: ordinary(rng, dtype, shape) for name, shape in zip("xyz", shapes, strict=False)
        }
        code = f"xp.extra.einsum({equation!r}, {', '.join(inputs)})"
        return Case(code, inputs, 4, scale=16, zeros_have_signs=False)

    for equation in EQUATIONS:
        terms = equation.partition("->")[0].split(",")
        for choices in [[2, 3, 4], [0, 1, 2]]:
            sizes = {letter: pick(rng, choices) for letter in sorted(set(equation))}
            yield case(equation, *(tuple(sizes[letter] for letter in term) for term in terms))
    for equation, *shapes in STRETCHED:
        yield case(equation, *shapes)
    yield Case("xp.extra.einsum('ij,jk', x[:, 0, None], y)", {"x": np.eye(2), "y": np.eye(3)})
