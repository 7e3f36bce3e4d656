"""Bfloat16, against ml_dtypes.

ONNX Runtime's Python package neither takes nor gives it, so a case casts from and to float32.
"""

from collections.abc import Iterator
from typing import Any

import ml_dtypes
import numpy as np
import reference

from .case import Case
from .elementwise import BINARY, UNARY
from .values import ORDERED, Rng, edges, ordinary

BFLOAT16 = ml_dtypes.bfloat16
#: A unit in its last place, in those of float32.
ULP = 2**16
#: Here ml_dtypes departs from the standard, on a zero or an infinity.
OTHERWISE_SPECIFIED = ["sign", "floor_divide"]

#: Each is one step, which NumPy takes in float32. It would keep a sum in bfloat16.
STEPS = [
    *(f"xp.{name}(x, axis=1)" for name in ["sum", "prod", "max", "argmin", "cumulative_sum"]),
    *(f"xp.{name}(x, axis=0)" for name in ["mean", "sort", "flip", "any", "count_nonzero"]),
    "x @ x.mT",
    "x[::-1, 1::2]",
    "x[x > 0]",
    "xp.nonzero(x)[1]",
    "xp.tile(x, (2, 1))",
    "xp.concat([x, x])",
    "xp.triu(x)",
    "xp.roll(x, 2)",
    "xp.where(x > 0, x, 0.5)",
    "xp.clip(x, -1, 1)",
    "xp.broadcast_to(x[:1, :1], (2, 3))",
    "xp.full_like(x, 3)",
]


def cases(rng: Rng) -> Iterator[Case]:
    x = _edges()
    for table, inputs in (UNARY, {"x": x}), (BINARY, {"x": x[:, None], "y": x}):
        for names in (names for names, dtypes in table.items() if "float16" in dtypes):
            for name in names.split():
                ulps = ULP if name in reference.INEXACT else 0
                code = f"xp.{name}({', '.join(inputs)})"
                computed_in = np.float32 if name in OTHERWISE_SPECIFIED else BFLOAT16
                has_signs = name not in ("maximum", "minimum")
                yield _case(code, inputs, computed_in, ulps=ulps, zeros_have_signs=has_signs)
    matrix = {"x": ordinary(rng, "float32", (4, 5))}
    for code in STEPS:
        yield _case(code, matrix, np.float32, is_ordinary=True)
    # Each step rounds.
    yield _case("(x + y) - y", {"x": x[:, None], "y": x}, BFLOAT16)
    for dtype in ORDERED:
        with np.errstate(over="ignore"):
            answer = edges(dtype).astype(BFLOAT16).astype(np.float32)
        code = "xp.astype(xp.astype(x, xp.bfloat16), xp.float32)"
        yield Case(code, {"x": edges(dtype)}, answer=answer)
        small = np.array([0.999, 1.5, 100.9], np.float32)
        code = f"xp.astype(xp.astype(x, xp.bfloat16), xp.{dtype})"
        yield Case(code, {"x": small}, answer=small.astype(BFLOAT16).astype(float).astype(dtype))


def _edges() -> np.ndarray:
    info = ml_dtypes.finfo(BFLOAT16)
    limits = [info.smallest_subnormal, info.smallest_normal, info.eps, info.max]
    positive = np.array([0, 0.1, 0.5, 1, 1.5, 2.5, 3, 89, 257, np.inf, *limits], np.float32)
    return np.concat([positive, -positive, np.array([np.nan], np.float32)])


def _case(code: str, inputs: dict[str, np.ndarray], computed_in: type, **options: Any) -> Case:
    rounded = {name: x.astype(BFLOAT16).astype(computed_in) for name, x in inputs.items()}
    with np.errstate(all="ignore"):
        xp = np if computed_in is BFLOAT16 else reference
        answer = np.asarray(Case(code, {}).evaluate(xp, rounded))
    if answer.dtype in (BFLOAT16, np.float32):
        answer = answer.astype(BFLOAT16).astype(np.float32)
        code = f"r = {code}; assert r.dtype == xp.bfloat16; xp.astype(r, xp.float32)"
    casts = "".join(f"{name} = xp.astype({name}, xp.bfloat16); " for name in inputs)
    return Case(casts + code, inputs, answer=answer, **options)
