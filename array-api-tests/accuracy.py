"""Measures the largest error of each float function in an exported model, in ULP.

The reference is the C library in extended precision, and mpmath for `special`. It prints a Markdown
table, and fails if an error is above its limit.
"""

import argparse
import functools
import os
import sys
from collections.abc import Iterator

# It must be set before the runtime loads.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import accuracy_special
import models
import mpmath
import numpy as np
import onnxarray as ox
from reference import INEXACT

LIMIT = 8
#: That of the incomplete gamma and beta functions in float64: a relative error of 1e-11.
WIDE_LIMIT = 45_000
DTYPES = ["float32", "float64"]
BINARY = ["atan2", "hypot", "logaddexp", "pow"]
SPECIAL = list(accuracy_special.EXACT)
#: mpmath is slow, so a special function gets this many times fewer samples.
THINNING = 100

Rng = np.random.Generator


def arguments(rng: Rng, dtype: str, count: int) -> np.ndarray:
    """Numbers of every magnitude, and more where formulas cancel, overflow or change."""
    info = np.finfo(dtype)
    top, bottom = np.log(info.max), np.log(info.smallest_subnormal)
    landmarks = rng.choice([0.5, 1, 2, 10, top, top + np.log(2), -bottom, 700, 1e5, 1e8], count)
    nearby = 1 + rng.uniform(-1, 1, count) * 2.0 ** -rng.integers(1, info.nmant + 2, count)
    magnitudes = [
        np.abs(np.frombuffer(rng.bytes(count * info.bits // 8), dtype)),
        2 ** rng.uniform(-60, 60, count),
        *(rng.uniform(0, end, count) for end in [1, 10, -bottom]),
        landmarks * nearby,
        rng.integers(1, 2 ** rng.integers(2, 20, count)) * (np.pi / 2),
        rng.choice([*near_quarter_turns(dtype), *rng.uniform(0, info.max, 200)], count),
    ]
    x = np.concat(magnitudes, dtype=dtype)
    return np.asarray(np.where(rng.random(x.size) < 0.5, x, -x))


@functools.cache
def near_quarter_turns(dtype: str) -> np.ndarray:
    """For each exponent, the floats that are closest to a multiple of π/2."""
    info = np.finfo(dtype)
    digits, found = info.nmant + 1, []
    with mpmath.workprec(info.maxexp + 4 * digits):
        for exponent in range(-digits, info.maxexp - digits + 1):
            turns = mpmath.ldexp(2 / mpmath.pi, exponent)
            best = list(_denominators(turns, 2**digits))[-2:]
            found += [np.ldexp(float(m), exponent) for m in best]
    return np.array(found, dtype)


def _denominators(number: mpmath.mpf, limit: int) -> Iterator[int]:
    """Those of a continued fraction: the factors that bring a number nearest to an integer."""
    previous, current = 0, 1
    while current < limit:
        yield current
        number = 1 / mpmath.frac(number)
        previous, current = current, int(number) * current + previous


def operands(rng: Rng, name: str, dtype: str, count: int) -> list[np.ndarray]:
    if name in SPECIAL:
        return accuracy_special.operands(rng, name, dtype, count * 8 // (5 * THINNING))
    x = arguments(rng, dtype, count)
    if name not in BINARY:
        return [x]
    if name == "pow":
        # Exponents that keep the result in range.
        reach = np.log(np.finfo(dtype).max)
        related = rng.uniform(-reach, reach, x.size) / np.log(abs(x))
        related = np.where(x < 0, np.round(related), related)
    else:
        related = x * rng.uniform(-3, 3, x.size)
    if name == "logaddexp":
        related = np.where(abs(x) < 1e-3, np.log(abs(x)) + rng.uniform(-3, 3, x.size), related)
    y = np.where(rng.random(x.size) < 0.5, related, rng.permutation(x))
    return [x, y.astype(dtype)]


def errors(name: str, inputs: list[np.ndarray]) -> np.ndarray:
    dtype = inputs[0].dtype
    lazy = {
        key: ox.argument(shape=("N",), dtype=ox.from_numpy_dtype(dtype))
        for key in "xyz"[: len(inputs)]
    }
    traced = models.Traced(
        lazy, getattr(ox.special if name in SPECIAL else ox, name)(*lazy.values())
    )
    session = models.load(traced.model.SerializeToString())

    def run(part: slice) -> np.ndarray:
        return traced.run(session, {key: x[part] for key, x in zip(lazy, inputs, strict=True)})[0]

    result = run(slice(None))
    # The runtime has other code for the items that do not fill a vector register.
    for position in range(0, result.size, 256):
        result[position] = run(slice(position, position + 1))[0]

    if name in SPECIAL:
        exact = accuracy_special.exact(name, inputs)
    else:
        exact = getattr(np, name)(*(x.astype(np.longdouble) for x in inputs))
    rounded, magnitude = exact.astype(dtype), abs(exact)
    if name == "logaddexp":
        # The logarithm of a sum near 1 cancels, as it does in NumPy.
        magnitude = np.fmax(magnitude, abs(np.maximum(*inputs)))
    if name == "gammaln":
        # Between the poles the terms of the reflection cancel, as they do in SciPy.
        magnitude = np.where(inputs[0] < 0, np.fmax(magnitude, 8), magnitude)
    if name in ["sin", "cos", "tan"] and dtype == np.float64:
        # The runtime reduces a large angle to within 1e-27, which shows this near a zero or a pole.
        is_large = abs(inputs[0]) > 1e7
        slope = 1 + exact**2 if name == "tan" else 1
        magnitude = np.where(is_large, np.fmax(magnitude, 1e-11 * slope), magnitude)
    below_largest = np.nextafter(np.finfo(dtype).max, 0, dtype=dtype)
    error = abs(result - exact) / np.spacing(np.fmin(magnitude, below_largest).astype(dtype))
    is_special = ~np.isfinite(rounded) & (
        (result == rounded) | (np.isnan(result) & np.isnan(exact))
    )
    return np.where(is_special, 0, np.where(np.isnan(error), np.inf, error))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "functions", nargs="*", default=[*sorted([*INEXACT, "pow", "sqrt"]), *SPECIAL]
    )
    parser.add_argument("--samples", type=int, default=1_000_000, help="for each cell")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if np.finfo(np.longdouble).nmant < 63:
        parser.error("this platform's long double is too narrow to be the reference")

    too_large = []
    print(f"| Function | {' | '.join(DTYPES)} |\n|---|{'---:|' * len(DTYPES)}")
    for name in options.functions:
        cells = []
        for dtype in DTYPES:
            with np.errstate(all="ignore"):
                rng = np.random.default_rng(options.seed)
                inputs = operands(rng, name, dtype, options.samples // 8)
                error = errors(name, inputs)
            worst = error.argmax()
            cells.append(f"{error[worst]:.1f}")
            is_wide = name in accuracy_special.INCOMPLETE and dtype == "float64"
            if error[worst] > (WIDE_LIMIT if is_wide else LIMIT):
                at = ", ".join(repr(x[worst].item()) for x in inputs)
                too_large.append(f"{name}({at}) is off by {cells[-1]} ULP in {dtype}")
        print(f"| `{name}` | {' | '.join(cells)} |", flush=True)
    for line in too_large:
        print(line, file=sys.stderr)
    return 1 if too_large else 0


if __name__ == "__main__":
    sys.exit(main())
