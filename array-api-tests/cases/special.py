"""The special functions against SciPy: poles, domains and dtypes. `accuracy.py` measures errors."""

from collections.abc import Iterator

import numpy as np

from .case import Case
from .values import Rng, edges, ordinary

UNARY = ["entr", "erf", "erfc", "erfinv", "expit", "gammaln", "logit", "ndtr", "ndtri"]
UNARY += ["log_expit", "log_ndtr"]
BINARY = ["rel_entr", "xlog1py", "xlogy"]
LIMITS = np.array([-1, 0, 0.5, 1, 3, np.inf, np.nan])


def _case(names: list[str], ulps: float, **inputs: np.ndarray) -> Case:
    code = ", ".join(f"xp.special.{name}({', '.join(inputs)})" for name in names)
    return Case(code, inputs, ulps, zeros_have_signs=False)


def cases(rng: Rng) -> Iterator[Case]:
    x = edges("float64")
    yield _case([name for name in UNARY if name != "gammaln"], 64, x=x)
    # SciPy's overflows at a subnormal number, and is not accurate beside 1.
    is_trusted = ~(abs(abs(x) - 1) < 0.01) & (abs(x) != 5e-324)
    yield _case(["gammaln"], 16, x=np.append(x[is_trusted & ~(x < 0)], 1))
    # Between the poles it has zeros, where only the absolute error is small.
    yield Case("xp.special.gammaln(x)", {"x": np.append(x[is_trusted & (x < 0)], -1)}, 16, scale=1)
    yield _case(BINARY, 8, x=x[:, None], y=x)
    for dtype, shape in [("int32", (2, 3)), ("float16", ()), ("float32", (0, 2))]:
        x = ordinary(rng, dtype, shape)
        yield _case(["erf", "expit", "ndtr"], 8, x=x)
        yield Case("xp.special.xlogy(2, x), xp.special.gammainc(2.5, x)", {"x": x}, 64)

    yield _case(["boxcox", "boxcox1p"], 8, x=LIMITS[:, None], power=np.array([-2, 0, 0.5, np.nan]))
    yield _case(["gammainc", "gammaincc"], 256, a=LIMITS[:, None], x=LIMITS)
    yield _case(["betainc"], 256, a=LIMITS[:, None, None], b=LIMITS[:, None], x=LIMITS)
    a, deviations = 10 ** rng.uniform(3, 6, 100), rng.uniform(-4, 4, 100)
    ulps = 1e-9 / np.finfo(float).eps
    yield _case(["gammaincc"], ulps, a=a, x=a + deviations * np.sqrt(a))
    # The p-value of Student's t.
    yield _case(["betainc"], ulps, a=a / 2, b=np.array(0.5), x=a / (a + deviations**2))
