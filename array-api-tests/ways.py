"""The ways in which a case runs, and what counts as NumPy's answer."""

import functools
from collections.abc import Callable, Iterator

import models
import numpy as np
import onnx
import onnxarray as ox
import reference
from cases.case import Case

OPSETS = range(18, 29)
#: How many times the usual error fast math may have.
FAST_SLACK = 64

#: How an argument declares a size, given the name of the axis and the size.
SIZES: dict[str, Callable[[str, int], int | str | None]] = {
    "fixed": lambda name, size: size,
    "symbolic": lambda name, size: name,
    "anonymous": lambda name, size: None,
    "shared": lambda name, size: f"size_{size}",
}

Results = list[np.ndarray]


def failures(case: Case, number: int) -> Iterator[str]:
    """Runs a case in every way. Its number picks the opset and sizes of the last ways."""
    answer = case.answer
    if answer is None:
        with np.errstate(all="ignore"):
            answer = case.evaluate(reference, {name: x.copy() for name, x in case.inputs.items()})
    expected = [np.asanyarray(x) for x in models.leaves((np.ndarray, np.generic), answer)]
    assert expected, f"{case} gives no array"

    opset = max(OPSETS[number % len(OPSETS)], case.least_opset)
    sizes = ["anonymous", "shared", "anonymous", "shared", "fixed"][number % 5]
    ways: dict[str, Callable[[], Results | None]] = {
        "eager": lambda: _eager(case),
        "fixed sizes": lambda: _exported(case, "fixed"),
        "symbolic sizes": lambda: _exported(case, "symbolic"),
        f"{sizes} sizes, opset {opset}": lambda: _exported(case, sizes, opset=opset),
    }
    if case.is_ordinary and all(np.isfinite(np.ma.filled(x, 0)).all() for x in expected):
        ways["fast math"] = lambda: _exported(case, sizes, opset=opset, math="fast")
    for way, run in ways.items():
        try:
            results = run()
            if results is not None:
                for result, wanted in zip(results, expected, strict=True):
                    _check(case, result, wanted, is_fast=way == "fast math")
        except KeyboardInterrupt:
            raise
        # A panic of the library is not an `Exception`.
        except BaseException as error:  # noqa: BLE001
            yield f"{way}: {type(error).__name__}: {error}"


def _eager(case: Case) -> Results:
    result = case.evaluate(ox, {name: ox.asarray(x) for name, x in case.inputs.items()})
    return [x.unwrap_numpy() for x in models.leaves(ox.Array, result)]


def _exported(case: Case, sizes: str, **options: int | str) -> Results | None:
    """The model's results, or `None` if it is valid but too new for this runtime."""
    arguments = {
        name: ox.argument(
            shape=[
                SIZES[sizes](dim, size) if isinstance(dim, str) else size
                for dim, size in zip(
                    models.symbolic(name, x.shape, case.fixed_axes), x.shape, strict=True
                )
            ],
            dtype=models.dtype_of(x),
        )
        for name, x in case.inputs.items()
    }
    handles = {name: ox.asarray(x, copy=True) for name, x in arguments.items()}
    traced = models.Traced(arguments, case.evaluate(ox, handles), **options)
    model = traced.model.SerializeToString()
    onnx.checker.check_model(model, full_check=True)
    if "opset" in options and not _runtime_loads(options["opset"]):
        return None
    return traced.run(models.load(model), case.inputs)


@functools.cache
def _runtime_loads(opset: int) -> bool:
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
