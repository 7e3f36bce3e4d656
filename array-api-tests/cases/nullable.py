"""Nulls over every dtype, with edge values under them.

`numpy.ma` masks what it takes for a domain error, so answers come from NumPy on plain arrays.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import reference

from .case import Case
from .text import COMPARISONS, MOVEMENTS, words
from .time import times
from .values import FLOATS, INTEGERS, REALS, Rng, any_shape, edgy, ordinary, pick

DTYPES = ["bool", *REALS, "complex64", "U", "M", "m"]


def masked(rng: Rng, dtype: str, shape: tuple[int, ...]) -> np.ma.MaskedArray:
    if dtype == "U":
        shown, hidden = words(rng, shape), words(rng, shape)
    elif dtype in ("M", "m"):
        shown, hidden = (times(rng, dtype, "ms", shape) for _ in range(2))
    else:
        shown, hidden = ordinary(rng, dtype, shape), edgy(rng, dtype, shape)
    mask = rng.random(shape) < pick(rng, [0.2, 0.6, 0.9])
    return np.ma.array(np.where(mask, hidden, shown), mask=mask)


def cases(rng: Rng) -> Iterator[Case]:
    for dtype in DTYPES:
        for family in [_elementwise, _reductions, _order, _movement]:
            for case in family(rng, dtype):
                case.least_opset = 20 if dtype == "U" else case.least_opset
                case.is_ordinary = dtype in REALS
                yield case


def _on_plain(code: str, **inputs: np.ndarray) -> Any:
    with np.errstate(all="ignore"):
        return Case(code, {}).evaluate(reference, {name: x.copy() for name, x in inputs.items()})


def _elementwise(rng: Rng, dtype: str) -> Iterator[Case]:
    codes = [f"x {pick(rng, COMPARISONS[:2] if dtype == 'complex64' else COMPARISONS)} y"]
    codes += {"bool": ["x | ~y"], "U": ["x + y"]}.get(dtype, ["x - y"])
    codes += ["x // y", "x % y"] if dtype in [*REALS, "m"] else []
    codes += ["x ** abs(y)"] if dtype in INTEGERS else []
    for code in codes:
        shape = any_shape(rng)
        x, y = masked(rng, dtype, shape), masked(rng, dtype, shape[rng.integers(2) :])
        harmless = np.where(y.mask, np.ones((), y.dtype), y.data)
        answer = np.ma.array(_on_plain(code, x=x.data, y=harmless), mask=x.mask | y.mask)
        yield Case(code, {"x": x, "y": y}, answer=answer, zeros_have_signs=False)


def _by_row(x: np.ma.MaskedArray, function: Callable[..., Any], may_be_null: bool) -> np.ndarray:
    """A function of each row and its items that are there. A row without any may give null."""
    null = x.mask.all(axis=1) & may_be_null
    rows = [row.data if is_null else row.compressed() for row, is_null in zip(x, null, strict=True)]
    with np.errstate(all="ignore"):
        results = np.array([function(row) for row in rows])
    return np.ma.array(results, mask=null) if may_be_null else results


def _reductions(rng: Rng, dtype: str) -> Iterator[Case]:
    total = ["sum", "prod", "any", "all"] if dtype not in ("U", "M", "m") else []
    total += ["sum"] if dtype == "m" else []
    partial = ["min", "max"] if dtype not in ("U", "complex64") else []
    partial += ["mean"] if dtype in [*FLOATS, "int8", "uint64", "complex64", "m"] else []
    partial += ["var"] if dtype in FLOATS else []
    for name in total + partial:
        x = masked(rng, dtype, (6, pick(rng, [1, 3, 5])))
        answer = _by_row(x, getattr(reference, name), name in partial)
        yield Case(f"xp.{name}(x, axis=1)", {"x": x}, 4, 1, False, answer=answer)


def _order(rng: Rng, dtype: str) -> Iterator[Case]:
    if dtype == "complex64":
        return
    x = masked(rng, dtype, pick(rng, [(0,), (1,), (7,), (37,), (37,)]))
    there, null = np.flatnonzero(~x.mask), np.flatnonzero(x.mask)
    order = np.concat([there[reference.argsort(x.data[there])], null])
    distinct = np.ma.concatenate([reference.unique_values(x.data[there]), x[null[:1]]])
    distinct.mask = np.ma.getmaskarray(distinct)
    answer = [order, x[order], distinct, np.isin(x.data, x[::2].compressed()) & ~x.mask]
    code = "xp.argsort(x), xp.sort(x), xp.unique_values(x), xp.isin(x, x[::2])"
    yield Case(code, {"x": x}, answer=answer)
    if there.size:
        first = [there[function(x.data[there])] for function in (np.argmax, np.argmin)]
        answer = [np.ma.array(position, mask=False) for position in first]
        yield Case("xp.argmax(x), xp.argmin(x)", {"x": x}, answer=answer)


def _movement(rng: Rng, dtype: str) -> Iterator[Case]:
    code, x = pick(rng, MOVEMENTS), masked(rng, dtype, any_shape(rng, 1))
    answer = np.ma.array(_on_plain(code, x=x.data), mask=_on_plain(code, x=x.mask))
    yield Case(code, {"x": x}, answer=answer)
    x, i = masked(rng, dtype, (4, 2)), masked(rng, "int64", any_shape(rng))
    at = i.filled(0)
    answer = np.ma.array(x.data[at], mask=x.mask[at] | i.mask[..., None])
    yield Case("x[i]", {"x": x, "i": i}, answer=answer)
