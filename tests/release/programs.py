"""What the stored models compute. Add to these, and change none that a release has stored."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import onnxarray as ox

Arrays = dict[str, Any]


class Program(NamedTuple):
    #: The first axis of each is symbolic in the model.
    inputs: Arrays
    traced: Callable[[Arrays], Arrays]
    in_numpy: Callable[[Arrays], Arrays]


def _of_every_dtype() -> Arrays:
    numbers = [f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)]
    numbers += ["bool", "float16", "float32", "float64"]
    times = [
        f"{kind}64[{unit}]"
        for kind in ("datetime", "timedelta")
        for unit in ("s", "ms", "us", "ns")
    ]
    plain = {dtype: np.array([3, 0, 100]).astype(dtype) for dtype in numbers + times}
    plain |= {dtype: np.array([1j, 0, 2 - 3j], dtype) for dtype in ("complex64", "complex128")}
    plain["utf8"] = np.array(["a", "", "größer"])
    return plain | {f"n{name}": np.ma.array(x, mask=[1, 0, 0]) for name, x in plain.items()}


def _reversed(arrays: Arrays) -> Arrays:
    return {f"{name} reversed": x[::-1] for name, x in arrays.items()}


def _control_flow(arrays: Arrays) -> Arrays:
    x = arrays["x"]
    _, sums = ox.scan(lambda total, row: (total + row, total + row), ox.zeros(2), x)
    return {
        "taken": ox.cond(ox.sum(x) > 0, lambda: x * 2, lambda: -x),
        "other": ox.cond(ox.sum(x) < 0, lambda: x * 2, lambda: -x),
        "grown": ox.while_loop(lambda x: ox.sum(x) < 100, lambda x: x * 2, x),
        "sums": sums,
    }


def _control_flow_in_numpy(arrays: Arrays) -> Arrays:
    x = grown = arrays["x"]
    while grown.sum() < 100:
        grown = grown * 2
    return {"taken": x * 2, "other": -x, "grown": grown, "sums": np.cumsum(x, axis=0)}


#: Enough bytes to go into a file of external data.
_WEIGHTS = (np.arange(320) % 7 - 3).astype(np.float32).reshape(4, 80)

PROGRAMS = {
    "dtypes": Program(_of_every_dtype(), _reversed, _reversed),
    "control_flow": Program(
        {"x": np.arange(6.0).reshape(3, 2)}, _control_flow, _control_flow_in_numpy
    ),
    "dense": Program(
        {"x": np.arange(8, dtype=np.float32).reshape(2, 4)},
        lambda arrays: {"y": ox.maximum(arrays["x"] @ ox.asarray(_WEIGHTS), 0)},
        lambda arrays: {"y": np.maximum(arrays["x"] @ _WEIGHTS, 0)},
    ),
}
