"""Complex numbers in every function that takes them."""

import itertools
from collections.abc import Iterator

import numpy as np
from reference import INEXACT

from .case import Case
from .elementwise import BROADCASTS
from .reductions import MATMUL_SHAPES
from .values import COMPLEX, ORDERED, Rng, any_shape, edges, edgy, ordinary, pick

EXACT = ["conj", "imag", "isfinite", "isinf", "isnan", "negative", "positive", "real", "round"]
ROUNDED = ["abs", "sign", "sqrt", *sorted(set(INEXACT) - {"atan2", "hypot", "logaddexp"})]


def cases(rng: Rng) -> Iterator[Case]:
    for dtype in COMPLEX:
        yield Case(", ".join(f"xp.{name}(x)" for name in EXACT), {"x": edges(dtype)})
        for name in ROUNDED:
            yield from _rounded(rng, name, dtype)
        yield from _arithmetic(rng, dtype)
        yield from _mixed(rng, dtype)
        yield from _reductions(rng, dtype)


def _finite_edges(dtype: str) -> np.ndarray:
    """Each pair of the finite edge values of a part."""
    parts = edges(np.finfo(dtype).dtype.name)
    parts = parts[np.isfinite(parts)]
    return np.stack(np.meshgrid(parts, parts), axis=-1).view(dtype).ravel()


def _spread(rng: Rng, dtype: str, count: int) -> np.ndarray:
    return (rng.normal(size=2 * count) * 2).astype(np.finfo(dtype).dtype).view(dtype)


def _rounded(rng: Rng, name: str, dtype: str) -> Iterator[Case]:
    code, special = f"xp.{name}(x)", edges(dtype)
    # NumPy's log1p adds 1 first, and its expm1 loses the signs of zeros.
    is_shifted = name in ["expm1", "log1p"]
    scale = 1e-3 if name == "log1p" else 0
    yield Case(code, {"x": _finite_edges(dtype)}, 8, scale, zeros_have_signs=not is_shifted)
    yield Case(code, {"x": _spread(rng, dtype, 99)}, 8, scale, is_ordinary=True)
    # The standard leaves many of these signs open. The test of its table has the others.
    yield Case(f"y = {code}; abs(xp.real(y)), abs(xp.imag(y))", {"x": special}, 8)


def _arithmetic(rng: Rng, dtype: str) -> Iterator[Case]:
    x, y = np.meshgrid(edges(dtype), edges(dtype))
    yield Case("x + y, x - y, x * y, x == y, x != y", {"x": x, "y": y})
    for left, right in BROADCASTS:
        inputs = {"x": ordinary(rng, dtype, left), "y": ordinary(rng, dtype, right)}
        yield Case(
            "x + y, x - y, x * y, x / y", inputs, 4, zeros_have_signs=False, is_ordinary=True
        )
    x, y = rng.choice(_finite_edges(dtype), (2, 4000))
    inputs = {"x": x[y != 0], "y": y[y != 0]}
    yield Case("xp.divide(x, y), xp.reciprocal(y)", inputs, 4, zeros_have_signs=False)
    x, y = _spread(rng, dtype, 50), _spread(rng, dtype, 50)
    code = "xp.pow(x, y), xp.pow(x, 0.5), xp.pow(2, y), x**3, x**-2, x**0, xp.square(x)"
    yield Case(code, {"x": x, "y": y}, 32, zeros_have_signs=False, is_ordinary=True)
    inputs = {"x": np.zeros(1, dtype), "y": np.array([0, 2, 0.5, 1 + 1j], dtype)}
    yield Case("x**y, y / x", inputs, zeros_have_signs=False)


def _mixed(rng: Rng, dtype: str) -> Iterator[Case]:
    for other in ORDERED + COMPLEX:
        inputs = {"x": ordinary(rng, dtype, (3, 1)), "y": ordinary(rng, other, (4,))}
        code = "x + y, y - x, x * y, y / x, x == y, y * 2j, x - 1, xp.concat([x[0], y])"
        yield Case(code, inputs, 4, zeros_have_signs=False, is_ordinary=True)
        yield Case(f"xp.astype(x, xp.{dtype})", {"x": edges(other)})
    yield Case("xp.astype(x, xp.bool), xp.where(xp.isnan(x), -1j, x)", {"x": edges(dtype)})
    code = f"xp.linspace(1j, 4 - 3j, 5, dtype=xp.{dtype}), xp.full_like(x, 2j), xp.ones_like(x)"
    yield Case(code, {"x": edges(dtype)})


def _reductions(rng: Rng, dtype: str) -> Iterator[Case]:
    for name, _ in itertools.product(
        ["sum", "prod", "mean", "all", "any", "count_nonzero"], range(4)
    ):
        shape = any_shape(rng)
        axes = tuple(rng.permutation(len(shape)).tolist())
        options = f"axis={pick(rng, [None, *axes, axes[:2]])}, keepdims={pick(rng, [False, True])}"
        x = (ordinary if name in ["sum", "prod", "mean"] else edgy)(rng, dtype, shape)
        yield Case(f"xp.{name}(x, {options})", {"x": x}, 8, zeros_have_signs=False)
    for name, _ in itertools.product(["cumulative_sum", "cumulative_prod"], range(5)):
        shape = any_shape(rng, least_rank=1)
        options = f"axis={rng.integers(len(shape))}, include_initial={pick(rng, [False, True])}"
        inputs = {"x": ordinary(rng, dtype, shape)}
        yield Case(f"xp.{name}(x, {options})", inputs, 8, zeros_have_signs=False, is_ordinary=True)
    for left, right in MATMUL_SHAPES[::2]:
        inputs = {"x": ordinary(rng, dtype, left), "y": ordinary(rng, dtype, right)}
        yield Case("x @ y, xp.real(x) @ y", inputs, zeros_have_signs=False, is_ordinary=True)
    x = ordinary(rng, dtype, (3, 4))
    code = "xp.vecdot(x, x[::-1, :]), xp.tensordot(x, x), xp.diff(x), xp.var(x), xp.tril(x)"
    yield Case(code, {"x": x}, 8, zeros_have_signs=False, is_ordinary=True)
    x, y = edgy(rng, dtype, (2, 60))
    code = "xp.sort(x), xp.unique_counts(x), xp.isin(x, y), xp.isin(x, y[:9]), xp.nonzero(x)"
    yield Case(code, {"x": x, "y": y}, zeros_have_signs=False)
