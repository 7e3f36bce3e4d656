"""One comparison: a piece of Python that runs on NumPy and on onnxarray alike."""

from dataclasses import dataclass, fields
from types import ModuleType
from typing import Any

import numpy as np


def shape_of(x: Any) -> Any:
    """The sizes as an array, which a model reads when it runs."""
    return x.dynamic_shape if hasattr(x, "dynamic_shape") else np.array(x.shape, np.int64)


@dataclass
class Case:
    #: Statements and a last expression, parted by "; ", on the inputs and the namespace `xp`.
    code: str
    inputs: dict[str, np.ndarray]
    #: The error that floats may have, in units of their precision.
    ulps: float = 0
    #: The least magnitude that the error is measured against, where terms cancel.
    scale: float = 0
    #: Whether the sign of a zero in the result is specified.
    zeros_have_signs: bool = True
    #: Whether the inputs are what fast math assumes.
    is_ordinary: bool = False
    #: How many last axes of each input keep their sizes where the others are symbolic.
    fixed_axes: int = 0
    #: The oldest opset that has the operators.
    least_opset: int = 18
    #: The answer, where NumPy cannot run the code itself.
    answer: Any = None
    #: Whether it runs with every kind of size in each math mode, and not only with a few.
    takes_every_way: bool = False

    def __post_init__(self) -> None:
        self.inputs = {name: np.asanyarray(x) for name, x in self.inputs.items()}

    def evaluate(self, xp: ModuleType, arrays: dict[str, Any]) -> Any:
        scope = {"xp": xp, "inf": np.inf, "nan": np.nan, "shape_of": shape_of, **arrays}
        scope |= {"infj": complex(0, np.inf), "nanj": complex(0, np.nan)}
        statements, _, expression = self.code.rpartition("; ")
        exec(statements, scope)  # noqa: S102
        return eval(expression, scope)

    def title(self) -> str:
        inputs = (f"{name}: {x.dtype} {x.shape}" for name, x in self.inputs.items())
        return f"{self.code}  [{', '.join(inputs)}]"

    def source(self) -> str:
        """Code that makes this case, given `np`, `inf` and `nan`."""

        def array(x: np.ndarray) -> str:
            if x.size == 0:
                return f'np.zeros({x.shape}, "{x.dtype}")'
            return f'np.array({x.tolist()}, "{x.dtype}")'

        inputs = ", ".join(f'"{name}": {array(x)}' for name, x in self.inputs.items())
        options = [
            f", {field.name}={getattr(self, field.name)!r}"
            for field in fields(self)[2:]
            if getattr(self, field.name) != field.default
        ]
        return f"Case({self.code!r}, {{{inputs}}}{''.join(options)})"

    def __str__(self) -> str:
        small = (f"{name} = {x.tolist()}" for name, x in self.inputs.items() if 0 < x.size <= 12)
        return "\n    ".join([self.title(), *small])
