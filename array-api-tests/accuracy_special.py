"""The special functions for `accuracy.py`: their hard arguments, and their values by mpmath."""

from collections.abc import Callable
from typing import Any

import mpmath as mp
import numpy as np

Rng = np.random.Generator


def _ndtri(p: Any) -> Any:
    if p > 0.5:
        return -_ndtri(1 - p)
    if p > 0.01:
        return mp.sqrt(2) * mp.erfinv(2 * p - 1)
    return mp.findroot(lambda x: mp.log(mp.ncdf(x) / p), -mp.sqrt(-2 * mp.log(p)))


def _log_ndtr(x: Any) -> Any:
    return mp.log1p(-mp.ncdf(-x)) if x > 0 else mp.log(mp.ncdf(x))


EXACT: dict[str, Callable[..., Any]] = {
    "boxcox": lambda x, power: mp.expm1(power * mp.log(x)) / power,
    "boxcox1p": lambda x, power: mp.expm1(power * mp.log1p(x)) / power,
    "entr": lambda x: -x * mp.log(x),
    "erf": mp.erf,
    "erfc": mp.erfc,
    "erfinv": lambda y: mp.erfinv(y) if abs(y) < 0.9 else _ndtri((1 + y) / 2) / mp.sqrt(2),
    "expit": mp.sigmoid,
    "gammaln": lambda x: mp.loggamma(x).real,
    "log_expit": lambda x: min(x, 0) - mp.log1p(mp.exp(-abs(x))),
    "log_ndtr": _log_ndtr,
    "logit": lambda p: mp.log(p / (1 - p)),
    "ndtr": mp.ncdf,
    "ndtri": _ndtri,
    "rel_entr": lambda x, y: x * mp.log(x / y),
    "xlog1py": lambda x, y: x * mp.log1p(y),
    "xlogy": lambda x, y: x * mp.log(y),
    "betainc": lambda a, b, x: mp.betainc(a, b, 0, x, regularized=True),
    "gammainc": lambda a, x: mp.gammainc(a, 0, x, regularized=True),
    "gammaincc": lambda a, x: mp.gammainc(a, x, regularized=True),
}
#: Each is `exp` of a number of up to 745, whose rounding it magnifies.
INCOMPLETE = ["betainc", "gammainc", "gammaincc"]


def _distributed(rng: Rng, name: str, count: int) -> list[np.ndarray]:
    """Parameters from 0.01 to 1,000, and points within ten standard deviations of the mean."""
    a, b = 10 ** rng.uniform(-2, 3, (2, count))
    deviations = rng.uniform(-10, 10, count) * rng.random(count)
    if name != "betainc":
        return [a, abs(a + deviations * np.sqrt(a))]
    x = (a + deviations * np.sqrt(a * b / (a + b + 1))) / (a + b)
    return [a, b, np.where((x > 0) & (x < 1), x, rng.beta(a, b))]


def operands(rng: Rng, name: str, dtype: str, count: int) -> list[np.ndarray]:
    """Arguments in the domain: ordinary, deep in each tail, and near zeros and changes of formula."""
    if name in INCOMPLETE:
        return [x.astype(dtype) for x in _distributed(rng, name, count)]
    info = np.finfo(dtype)
    tiny = 2 ** rng.uniform(np.log2(info.smallest_subnormal), 0, count)
    small = 2 ** rng.uniform(-info.nmant, 0, count)
    nearby = 1 + rng.choice([-1, 1], count) * small / 2
    if name in ["erfinv", "logit", "ndtri"]:
        parts = [tiny, small, 1 - small, nearby * rng.choice([0.25, 0.5], count), rng.random(count)]
    else:
        parts = [tiny, rng.uniform(0, 3, count), rng.uniform(0, 40, count)]
        parts += [nearby * rng.choice([1, 2, 9], count), 1 / rng.choice([small, tiny**0.4])]
    x = np.concat(parts, dtype=dtype)
    if name in ["boxcox", "boxcox1p"]:
        powers = rng.uniform(-4, 4, x.size) * np.where(rng.random(x.size) < 0.8, 1, small[0] ** 2)
        return [x[x > 0], powers.astype(dtype)[x > 0]]
    if name in ["rel_entr", "xlog1py", "xlogy"]:
        related = x * np.tile(nearby, len(parts))
        y = np.where(rng.random(x.size) < 0.5, related, rng.permutation(x)).astype(dtype)
        return [x[y > 0], y[y > 0]]
    if name in ["erfinv", "logit", "ndtri"]:
        x = x[x < 1]
    if name not in ["entr", "logit", "ndtri"]:
        x = np.where(rng.random(x.size) < 0.5, x, -x)
    return [x[(x > 0) | (x != np.round(x))] if name == "gammaln" else x]


def exact(name: str, inputs: list[np.ndarray]) -> np.ndarray:
    with mp.workprec(128):
        values = (EXACT[name](*map(mp.mpf, row)) for row in np.transpose(inputs).tolist())
        # Far below every float, an exponent is too long to print.
        return np.array([str(mp.chop(value, mp.mpf("1e-400"))) for value in values], np.longdouble)
