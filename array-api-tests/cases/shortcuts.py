"""The shorter recipes that sizes, constants and neighbouring steps allow, on their hard inputs."""

from collections.abc import Iterator

import numpy as np

from .case import Case
from .values import ORDERED, Rng, edges, edgy, pick, summable

COMPARISONS = ["<", "<=", ">", ">=", "==", "!="]


def cases(rng: Rng) -> Iterator[Case]:
    yield from _selections()
    yield from _sums_in_blocks(rng)
    for dtype in ORDERED:
        yield from _ends_of_sorts(rng, dtype)
        x = edges(dtype)
        keys = np.sort(np.concatenate([x[-4:], edgy(rng, dtype, (9,))]))
        code = "xp.searchsorted(y, x), xp.searchsorted(y, x, side='right')"
        yield Case(code, {"x": x, "y": keys})
        code = "xp.any(x, axis=1), xp.all(x, axis=1), xp.any(x[:, :0], axis=1), xp.any(x[:0, :])"
        yield Case(code, {"x": x[:, None]})
        x = edgy(rng, dtype, pick(rng, [(2, 3, 4), (0, 2, 2), (3, 0), (4, 1)]))
        yield Case("xp.tril(x, k=-1), xp.triu(x, k=1), xp.tril(x.mT).mT", {"x": x})
    code = "xp.tril(x, k=2**63 - 1), xp.triu(x, k=-2**63), xp.tril(x, k=-2**63)"
    x = np.ones((2, 3))
    yield Case(code, {"x": x}, answer=(x, x, 0 * x))


def _selections() -> Iterator[Case]:
    """A guard for zeros goes only where the condition never selects one."""
    x = np.array([-0.0, 0.0, -1.0, 1.0, np.nan, -np.inf])
    tests = [f"x {op} {bound}" for op in COMPARISONS for bound in ["0.0", "1.0", "-1.0", "nan"]]
    tests += [f"y {op} x" for op in COMPARISONS]
    tests += ["xp.isnan(x)", "xp.astype(x, xp.bool)", "(x > 0) | (y > 0)", "(x > 0) & (y > 0)"]
    tests += [
        "(x >= 0) | (y > 0)",
        "(x >= 0) & (y > 0)",
        "(x > -1) & (x < 1)",
        "~(x > 0) & (x < 1)",
    ]
    for test in tests:
        code = f"c = {test}; xp.where(c, x, y), xp.where(c, y, x), xp.where(~c, x, y)"
        yield Case(code, {"x": x, "y": x[:, None]})


def _sums_in_blocks(rng: Rng) -> Iterator[Case]:
    shapes = [(131,), (192,), (8209,), (0,), (131, 3), (3, 131), (2, 144, 2), (0, 131), (131, 0)]
    for shape in shapes:
        axes = [None, *range(len(shape)), *[(0, 1), (1, 2)] * (len(shape) > 2)]
        sums = ", ".join(f"xp.sum(x, axis={axis}, keepdims={axis == 0})" for axis in axes)
        x = rng.integers(-99, 99, shape) / 8
        unusual = np.where(rng.random(shape) < 0.005, summable(rng, "float64", shape), x)
        unusual.flat[:: max(x.size - 1, 1)] = pick(rng, [np.inf, -np.inf, np.nan])
        for data in [x, unusual, np.full(shape, -0.0)]:
            code = f"{sums}, xp.sum(x, keepdims=True)"
            yield Case(code, {"x": data}, fixed_axes=len(shape) - 1)


def _ends_of_sorts(rng: Rng, dtype: str) -> Iterator[Case]:
    for part in [":3", "-3:"]:
        shape = pick(rng, [(2, 40), (2, 40), (0, 9), (3, 2), (2, 0)])
        x, descending = edgy(rng, dtype, shape), pick(rng, [False, True])
        part = part if shape[1] >= 3 else part.replace("3", str(shape[1]))
        code = f"xp.sort(x, descending={descending})[:, {part}], "
        code += f"xp.argsort(x.mT, axis=0, descending={not descending})[{part}, :]"
        yield Case(code, {"x": x})
