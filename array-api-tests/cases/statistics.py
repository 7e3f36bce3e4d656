"""The statistics of `extra`, and its functions of bins, segments and windows."""

from collections.abc import Iterator

import numpy as np

from .case import Case
from .time import times
from .values import Rng, edgy, ordinary, pick, summable

DTYPES = ["uint8", "int64", "float16", "float32", "float64"]
PICKING = ["lower", "higher", "nearest", "inverted_cdf", "closest_observation"]
INTERPOLATING = ["linear", "midpoint", "averaged_inverted_cdf", "interpolated_inverted_cdf"]
INTERPOLATING += ["hazen", "weibull", "median_unbiased", "normal_unbiased"]
#: Shapes, with axes to reduce.
GROUPS = [((8,), None), ((3, 5), 0), ((4, 6), -1), ((2, 3, 4), (2, 0)), ((2, 3), None), ((1,), 0)]
EMPTY_GROUPS = [((0,), None), ((0, 3), 0), ((0, 3), 1), ((2, 0, 3), (0, 1))]


def cases(rng: Rng) -> Iterator[Case]:
    for family in [_quantiles, _skipping, _bins, _segments, _pieces, _windows, _covariances]:
        yield from family(rng)


def _case(calls: list[str], ulps: float = 0, **inputs: np.ndarray) -> Case:
    code = ", ".join(f"xp.extra.{call}" for call in calls)
    return Case(code, inputs, ulps, scale=4, zeros_have_signs=False)


def _gappy(rng: Rng, dtype: str, shape: tuple[int, ...], share: float = 0.3) -> np.ndarray:
    x = rng.uniform(0, 9, shape).astype(dtype)
    return np.where(rng.random(shape) < share, np.nan, x) if x.dtype.kind == "f" else x


def _quantiles(rng: Rng) -> Iterator[Case]:
    fractions = np.array([0, 0.125, 0.25, 0.3, 0.5, 0.625, 0.75, 0.99, 1])
    for method in PICKING + INTERPOLATING:
        for dtype in ["float64", pick(rng, ["int64", "uint8"])]:
            shape, axis = pick(rng, GROUPS)
            options = f"q, axis={axis}, method={method!r}, keepdims={pick(rng, [False, True])}"
            calls = [f"quantile(x, {options})", f"nanquantile(x, {options})"]
            yield _case(calls, 4, x=_gappy(rng, dtype, shape, 0.15), q=fractions)
    for dtype in DTYPES:
        for shape, axis in [pick(rng, GROUPS), pick(rng, GROUPS), pick(rng, EMPTY_GROUPS)]:
            options = f"axis={axis}, keepdims={pick(rng, [False, True])}"
            calls = [f"median(x, {options})", f"nanmedian(x, {options})"]
            yield _case(calls, x=summable(rng, dtype, shape))
        calls = ["quantile(x, 0.25, axis=1)", "quantile(x, [[0.5], [0.75]], axis=0)"]
        yield _case(calls, 4, x=_gappy(rng, dtype, (3, 6), 0.1))
    yield _case(["nanquantile(x, [0.5, 1], axis=1)"], x=np.array([[np.nan] * 2, [1, np.nan]]))
    yield _case(["quantile(x, [0, 1])"], x=np.array([-np.inf, 1, np.inf], np.float32))
    yield _case(["median(x, axis=1)"], x=np.array([[1e308] * 3, [1, np.inf, np.inf]]))
    code = "xp.extra.quantile(x, [0, 0.5], axis=0)"
    yield Case(code, {"x": np.zeros((0, 3))}, answer=np.full((2, 3), np.nan))


def _skipping(rng: Rng) -> Iterator[Case]:
    for dtype in ["bool", *DTYPES, "complex128"]:
        for shape, axis in [pick(rng, GROUPS), pick(rng, EMPTY_GROUPS)]:
            options = f"axis={axis}, keepdims={pick(rng, [False, True])}"
            x = _gappy(rng, dtype, shape, 0.5) if dtype in DTYPES else ordinary(rng, dtype, shape)
            calls = [f"{name}(x, {options})" for name in ["nansum", "nanmean", "nanvar"]]
            yield _case([*calls, f"nanstd(x, ddof={int(dtype[0] == 'f')}, {options})"], 8, x=x)
        calls = ["nanprod(x, axis=0)", "nancumsum(x)", "nancumprod(x, axis=1)"]
        draw = ordinary if dtype == "complex128" else summable
        yield _case(calls, x=draw(rng, dtype, (3, 4)))
        calls = ["nan_to_num(x)", "nan_to_num(x, nan=inf, posinf=2, neginf=-3)"]
        yield _case(calls, x=edgy(rng, dtype, (200,)))
    for dtype in DTYPES:
        x = _gappy(rng, dtype, (9, 2), 0.6)
        yield _case(["nanmin(x, axis=1)", "nanmax(x, axis=1, keepdims=True)", "nanmax(x)"], x=x)
        calls = ["nanargmin(x, axis=0)", "nanargmax(x, keepdims=True)"]
        yield _case(calls, x=_gappy(rng, dtype, (12, 2)))
    for kind in "Mm":
        x = times(rng, kind, "ms", (20, 2))
        x[0], x[1, 0] = "NaT", "NaT"
        yield _case(["nanmin(x, axis=1)", "nanmax(x, axis=1)"], x=x)


def _bins(rng: Rng) -> Iterator[Case]:
    for dtype in DTYPES:
        edges = np.sort(ordinary(rng, dtype, (4,)))
        for bins in [edges, edges[::-1], edges[:0]]:
            calls = ["digitize(x, bins)", "digitize(x, bins, right=True)"]
            yield _case(calls, x=summable(rng, dtype, pick(rng, [(30,), (5, 6), (0,)])), bins=bins)
        for shape in [(20, 3), pick(rng, [(0,), (1,)])]:
            calls = ["histogram(x)", "histogram(x, 7, (1, 8), weights=w)"]
            yield _case(calls, x=_gappy(rng, dtype, shape, 0), w=ordinary(rng, dtype, shape))
        calls = ["histogram(x, bins)", "histogram(x, [-2, 0.5, 1, 3], density=True)"]
        yield _case(calls, 2, x=summable(rng, dtype, (40,)), bins=edges)
    for dtype, size in [("uint8", 20), ("int64", 0), ("bool", 5)]:
        calls = ["bincount(x)", "bincount(x, minlength=6)"] + ["bincount(x, w, 2)"] * (size > 0)
        yield _case(calls, x=_gappy(rng, dtype, (size,)), w=summable(rng, "float32", (size,)))


def _segments(rng: Rng) -> Iterator[Case]:
    for dtype in ["bool", "int8", "uint64", *DTYPES, "complex64"]:
        shape = pick(rng, [(), (7,), (2, 4), (0,)])
        calls = ["scatter_add(x, i, y, axis=1)", "scatter_add(x, i, True)"]
        x, y = ordinary(rng, dtype, (3, 4, 2)), ordinary(rng, dtype, (*shape, 2))
        yield _case(calls, x=x, i=rng.integers(-3, 3, shape), y=y)
        for shape in [pick(rng, [(12,), (9, 2), (7, 2, 2)]), pick(rng, [(0,), (0, 2), (3, 0)])]:
            names = ["sum"] if dtype == "complex64" else ["sum", "min", "max"]
            calls = [f"segment_{name}(x, i, 5)" for name in names]
            ids = rng.integers(-1, 7, shape[0])
            yield _case(calls, x=summable(rng, dtype, shape), i=ids)
        if dtype in DTYPES:
            x, ids = _gappy(rng, dtype, (9, 2), 0.1), rng.integers(-1, 5, 9)
            yield _case(["segment_mean(x, i, n)"], 2, x=x, i=ids, n=np.array(6))


def _pieces(rng: Rng) -> Iterator[Case]:
    for dtype in DTYPES:
        calls = ["select([x > 2, x > 1], [x, y], 7)", "select([x > 1, x < 2], [1, 2.5])"]
        yield _case(calls, x=summable(rng, dtype, (4, 3)), y=ordinary(rng, "int8", (3,)))
        for size in [pick(rng, [2, 6]), pick(rng, [0, 3, 20])]:
            x, p = ordinary(rng, dtype, pick(rng, [(2, 3), (0,)])), ordinary(rng, dtype, (size,))
            yield _case(["polyval(p, x)"], 2, x=x, p=p)
        points = np.sort(ordinary(rng, dtype, (6,)))
        x = np.concat([summable(rng, "float64", (30,)), rng.uniform(-3, 4, 30)])
        calls = ["interp(x, p, f)", "interp(x, p, f, left=-9, right=nan)"]
        yield _case(calls, 4, x=x, p=points, f=summable(rng, dtype, (6,)))
    calls = ["interp(x, [5, -1, 0.5], [1, 2, 4], period=3.5)", "interp(x, [1], [2j], left=0)"]
    yield _case(calls, 8, x=rng.uniform(-9, 9, (4, 5)))
    yield _case(["interp(x, [0, 1], [2, 3])"], x=np.zeros((0, 2)))


def _windows(rng: Rng) -> Iterator[Case]:
    for dtype in ["bool", *DTYPES, "complex64"]:
        for sizes in [
            pick(rng, [(9, 4), (2, 7), (1, 1)]),
            pick(rng, [(20, 31), (40, 3), (18, 18)]),
        ]:
            draw = ordinary if dtype == "complex64" else summable
            x, y = (draw(rng, dtype, (size,)) for size in sizes)
            calls = [f"convolve(x, y, {mode!r})" for mode in ["full", "same", "valid"]]
            yield _case(calls, x=x, y=y)
    calls = [f"convolve(x, [1, 2, 3, 4], {mode!r})" for mode in ["full", "same", "valid"]]
    for size in [2, 9]:
        yield _case(calls, x=ordinary(rng, "float32", (size,)))
    for shape, window, axis in [
        ((6,), 3, None),
        ((4, 5), (2, 5), None),
        ((5, 2), (2, 3), (0, 0)),
        ((0, 4), 2, -1),
        ((3,), 0, 0),
    ]:
        x = edgy(rng, pick(rng, DTYPES), shape)
        yield _case([f"sliding_window_view(x, {window}, {axis})"], x=x)


def _covariances(rng: Rng) -> Iterator[Case]:
    for dtype in ["int8", "float32", "complex128"]:
        x, y = ordinary(rng, dtype, (3, 7)), ordinary(rng, "float64", (7,))
        calls = ["cov(x)", "cov(x, rowvar=False, bias=True)", "cov(x, y, ddof=2)", "cov(y)"]
        calls += ["cov(x, fweights=f)", "cov(x, fweights=f, aweights=a)"]
        yield _case(calls, 16, x=x, y=y, f=rng.integers(1, 4, 7), a=rng.random(7))
    for shape in [(2, 0), (2, 1), (3, 9)]:
        yield _case(["cov(x)"], 16, x=_gappy(rng, "float64", shape, 0.05))
