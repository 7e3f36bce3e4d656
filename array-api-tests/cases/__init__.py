"""The cases of the comparison with NumPy.

To add some, yield them from a family's `cases`, or list a new module in `FAMILIES`. To add a dtype,
put it in the groups of `values.py`; one of several tensors also needs `models.to_tensors` and
`models.from_tensors`.
"""

import importlib
import inspect
import re
import zlib
from collections.abc import Collection, Iterable, Iterator

import numpy as np
import onnxarray as ox

from .case import Case

FAMILIES = ["creation", "elementwise", "reductions", "manipulation", "indexing", "expressions"]
FAMILIES += ["combinations", "optimizer", "shortcuts"]
FAMILIES += ["bfloat16", "complex", "fft", "extra", "statistics", "special"]
FAMILIES += ["text", "time", "nullable"]


def generate(family: str, seed: int) -> Iterator[Case]:
    rng = np.random.default_rng([seed, zlib.crc32(family.encode())])
    yield from importlib.import_module(f"{__name__}.{family}").cases(rng)


def untested(families: Collection[str], cases: Iterable[Case]) -> list[str]:
    """The functions that onnxarray shares with NumPy and that no case of a whole run calls."""
    if set(families) != set(FAMILIES):
        return []
    called = {name for case in cases for name in re.findall(r"xp\.(\w+)\(", case.code)}
    without_array = {"broadcast_shapes", "can_cast", "finfo", "iinfo", "isdtype", "result_type"}
    conversions = {"array", "from_dlpack"}
    shared = {name for name in dir(ox) if inspect.isroutine(getattr(ox, name))} & set(dir(np))
    return sorted(name for name in shared - called - without_array - conversions if name[0] != "_")
