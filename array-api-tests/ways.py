"""The ways in which a case runs, and what counts as NumPy's answer."""

import functools
from collections.abc import Callable, Iterator
from typing import NamedTuple

import models
import numpy as np
import onnx
import onnxarray as ox
import reference
from cases.case import Case
from engines import ENGINES

OPSETS = range(18, 30)
MATHS = ["exact", "fast"]
#: How many times the usual error fast math may have.
FAST_SLACK = 64

#: How an argument declares a size, given its own name, the axis and the size.
SIZES: dict[str, Callable[[str, int, int], int | str | None]] = {
    "fixed": lambda name, axis, size: size,
    "batch": lambda name, axis, size: size if axis else f"batch_{size}",
    "symbolic": lambda name, axis, size: f"{name}_{axis}",
    "anonymous": lambda name, axis, size: None,
    "shared": lambda name, axis, size: f"size_{size}",
}

Results = list[np.ndarray]


class Way(NamedTuple):
    #: A key of `SIZES`, or `None` to run eagerly.
    sizes: str | None
    math: str = "exact"
    opset: int | None = None
    #: Whether the model also goes through ONNX's checker, and runs on the default threads.
    is_thorough: bool = True
    #: A key of `ENGINES`.
    engine: str = "onnxruntime"

    def __str__(self) -> str:
        opset = f", opset {self.opset}" if self.opset else ""
        engine = f", on {self.engine}" * (self.engine != "onnxruntime")
        return f"{self.sizes} sizes, {self.math} math{opset}{engine}" if self.sizes else "eager"


EAGER = Way(None)


def every_way(opset: int | None = None) -> list[Way]:
    return [EAGER, *(Way(sizes, math, opset) for sizes in SIZES for math in MATHS)]


def failures(case: Case, number: int) -> Iterator[str]:
    """Runs a case in its ways. Its number picks the opset and sizes of the last ones."""
    expected = answer(case)
    opset = max(OPSETS[number % len(OPSETS)], case.least_opset)
    sizes = ["anonymous", "shared", "anonymous", "batch", "fixed"][number % 5]
    ways = [EAGER, Way("fixed"), Way("symbolic"), Way(sizes, "exact", opset)]
    ways.append(Way(sizes, "fast", opset))
    is_ordinary = case.is_ordinary and all(np.isfinite(np.ma.filled(x, 0)).all() for x in expected)
    for way in every_way() if case.takes_every_way else ways:
        if way.math == "exact" or is_ordinary:
            yield from failures_in(way, case, expected)


def answer(case: Case) -> Results:
    result = case.answer
    if result is None:
        with np.errstate(all="ignore"):
            result = case.evaluate(reference, {name: x.copy() for name, x in case.inputs.items()})
    expected = [np.asanyarray(x) for x in models.leaves((np.ndarray, np.generic), result)]
    assert expected, f"{case} gives no array"
    return expected


def failures_in(way: Way, case: Case, expected: Results) -> Iterator[str]:
    try:
        results = _exported(case, way) if way.sizes else _eager(case)
        if results is not None:
            for result, wanted in zip(results, expected, strict=True):
                _check(case, result, wanted, is_fast=way.math == "fast")
    except KeyboardInterrupt:
        raise
    # A panic of the library is not an `Exception`.
    except BaseException as error:  # noqa: BLE001
        yield f"{way}: {type(error).__name__}: {error}"


def _eager(case: Case) -> Results:
    result = case.evaluate(ox, {name: ox.asarray(x) for name, x in case.inputs.items()})
    return [x.unwrap_numpy() for x in models.leaves(ox.Array, result)]


def _exported(case: Case, way: Way) -> Results | None:
    """The model's results, or `None` if it is valid but too new for this runtime."""
    arguments = {
        name: ox.argument(
            shape=[
                SIZES[way.sizes](name, axis, size) if axis < x.ndim - case.fixed_axes else size
                for axis, size in enumerate(x.shape)
            ],
            dtype=models.dtype_of(x),
        )
        for name, x in case.inputs.items()
    }
    handles = {name: ox.asarray(x, copy=True) for name, x in arguments.items()}
    engine, result = ENGINES[way.engine], case.evaluate(ox, handles)
    traced = models.Traced(
        arguments, result, math=way.math, opset=way.opset, runtime=engine.runtime
    )
    model = traced.model.SerializeToString()
    if way.is_thorough:
        onnx.checker.check_model(model, full_check=True)
    if way.engine != "onnxruntime":
        return traced.run_by(engine.run, case.inputs)
    if way.opset and not runtime_loads(way.opset):
        return None
    return traced.run(models.load(model, threads=0 if way.is_thorough else 1), case.inputs)


@functools.cache
def runtime_loads(opset: int) -> bool:
    x = ox.argument(shape=(), dtype=ox.float32)
    try:
        models.load(ox.build({"x": x}, {"y": -x}, opset=opset).SerializeToString())
    except Exception:
        # Every supported runtime loads these.
        if opset <= 22:
            raise
        return False
    return True


def _check(case: Case, result: np.ndarray, wanted: np.ndarray, is_fast: bool) -> None:
    own, other = ((models.dtype_of(x), x.shape) for x in (result, wanted))
    assert own == other, f"{own} instead of {other}"
    if np.ma.isMaskedArray(wanted):
        null = np.ma.getmaskarray(wanted)
        assert (np.ma.getmaskarray(result) == null).all(), f"{result} instead of {wanted}"
        result, wanted = (np.where(null, np.zeros((), x.dtype), x) for x in (result, wanted))
    with np.errstate(all="ignore"):
        is_right = _agrees(case, result, wanted, is_fast)
    wrong = np.argwhere(~is_right)
    if len(wrong):
        at = tuple(wrong[0].tolist())
        operands = {
            name: x[at].item() for name, x in case.inputs.items() if x.shape == wanted.shape
        }
        raise AssertionError(
            f"{len(wrong)} items differ; at {at}, {result[at].item()!r} "
            f"instead of {wanted[at].item()!r} {operands or ''}"
        )


def _agrees(case: Case, result: np.ndarray, wanted: np.ndarray, is_fast: bool) -> np.ndarray:
    if wanted.dtype.kind in "Mm":
        return np.asarray(result.view(np.int64) == wanted.view(np.int64))
    if wanted.dtype.kind not in "fc":
        return np.asarray(result == wanted)
    info = np.finfo(wanted.dtype)
    ulps = FAST_SLACK * max(case.ulps, 1) if is_fast else case.ulps
    # A complex number's parts share the error of its magnitude.
    magnitude = np.fmax(abs(wanted.real), abs(wanted.imag))
    magnitude = np.fmax(magnitude, max(case.scale, float(is_fast))).astype(np.longdouble)
    tolerance = ulps * np.fmax(np.fmin(magnitude, info.max) * info.eps, info.smallest_subnormal)

    def part_agrees(own: np.ndarray, other: np.ndarray) -> np.ndarray:
        is_near = (own == other) | (abs(own.astype(np.longdouble) - other) <= tolerance)
        if case.zeros_have_signs and not is_fast:
            is_near &= (own != 0) | (other != 0) | (np.signbit(own) == np.signbit(other))
        return np.asarray(is_near | (np.isnan(own) & np.isnan(other)))

    return np.asarray(part_agrees(result.real, wanted.real) & part_agrees(result.imag, wanted.imag))
