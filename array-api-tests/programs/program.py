"""A program as named steps, and the case that it makes in each math mode."""

import functools
import re
import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import ways
from cases.case import Case

from . import bounds
from .bounds import Bounded

NAME = re.compile(r"\b[xv]\d+\b")

#: How many times its bound an error may be. Fused kernels round in other places than the formula.
SLACK = 4


def evaluate(name: str, code: str, values: dict[str, Bounded]) -> Bounded | None:
    """The value of a step, unless NumPy refuses it or the standard leaves it open."""
    try:
        with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
            result: Bounded = Case(f"{name} = {code}; {name}", {}).evaluate(bounds, values)
    except (ValueError, IndexError):
        return None
    return result if result.errors.exact < bounds.OPEN else None


@dataclass(frozen=True)
class Program:
    #: Their names are `x0`, `x1` and so on.
    inputs: dict[str, np.ndarray]
    #: The code that is assigned to `v0`, `v1` and so on. It may go on to assign to items.
    steps: dict[str, str]
    outputs: tuple[str, ...]

    def pruned(self) -> "Program":
        """Without what no output needs."""
        needed = set(self.outputs)
        for name, code in reversed(self.steps.items()):
            if name in needed:
                needed.update(NAME.findall(code))

        def kept(named: dict[str, Any]) -> dict[str, Any]:
            return {name: item for name, item in named.items() if name in needed}

        return replace(self, inputs=kept(self.inputs), steps=kept(self.steps))

    @functools.cached_property
    def values(self) -> dict[str, Bounded]:
        """Of the inputs, and of the steps up to the first that has none."""
        values = {name: bounds.given(x) for name, x in self.inputs.items()}
        for name, code in self.steps.items():
            if (value := evaluate(name, code, values)) is None:
                break
            values[name] = value
        return values

    def case(self, is_fast: bool) -> Case | None:
        """The comparison, if the program has an answer in this math mode."""
        results = [self.values.get(name) for name in self.outputs]
        if any(x is None or x.errors[is_fast] == bounds.OPEN for x in results):
            return None
        errors = [(x.errors[is_fast], x.dtype) for x in results if x.errors[is_fast]]
        scale = max((error / float(np.finfo(dtype).eps) for error, dtype in errors), default=0)
        statements = [f"{name} = {code}" for name, code in self.steps.items()]
        return Case(
            "; ".join([*statements, ", ".join(self.outputs)]),
            self.inputs,
            ulps=0 if is_fast or not errors else SLACK,
            scale=scale * SLACK / ways.FAST_SLACK if is_fast else scale,
            zeros_have_signs=not errors and all(x.zeros_have_signs for x in results),
            is_ordinary=is_fast,
        )
