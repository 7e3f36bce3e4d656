"""A model's inputs, and the model that computes arrays from them."""

import os
import sys
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

from ._creation import asarray
from ._native import graph
from ._native.array import Array

if TYPE_CHECKING:
    import onnx

    from ._types import DTypeLike

__all__ = ["argument", "array", "build", "explain"]


def argument(*, shape: Sequence[int | str | None], dtype: "DTypeLike") -> Array:
    """A lazy array that stands for an input of a model. `build` gives it its name.

    A size is a number, a name that means one size throughout the model, or `None`.
    """
    caller = sys._getframe(1)
    return graph.argument(shape, dtype, f"{caller.f_code.co_filename}:{caller.f_lineno}")


array = argument


def build(
    inputs: Mapping[str, Array],
    outputs: Mapping[str, Array],
    drop_unused: bool = False,
    *,
    input_prefix: str = "",
    output_prefix: str = "",
    opset: int | None = None,
    math: Literal["exact", "fast"] = "exact",
    metadata: Mapping[str, str] | None = None,
    path: str | os.PathLike[str] | None = None,
) -> "onnx.ModelProto":
    """The model that computes `outputs` from `inputs`, with their names and in their order.

    `drop_unused` leaves out the inputs that no output depends on. The opset is 21 by default.
    Fast math assumes finite floats, and integers that neither overflow nor divide by zero.
    With `path`, the model is also saved there. One of 2 GiB or more needs that: its weights go to
    `path.data`, and it is returned without them loaded.

    Raises `ValueError` if a name is empty or used twice, an input is not an `argument`, or an
    output depends on an argument that is not among the inputs.
    """
    import onnx  # It is slow to import, and tracing does not need it.

    encoded, weights = graph.build(
        list(inputs.items()),
        list(outputs.items()),
        drop_unused,
        (input_prefix, output_prefix),
        opset,
        math,
        list((metadata or {}).items()),
        path,
    )
    model: onnx.ModelProto = onnx.ModelProto.FromString(encoded)
    for position, data in weights:
        model.graph.initializer[position].raw_data = bytes(data)
    return model


def explain(outputs: Array | Sequence[Any] | Mapping[str, Any]) -> str:
    """The primitives that compute some arrays, one to a line, with their dtypes and sizes.

    `print(explain(exp(x[1:])))` shows what was recorded. `?1`, `?2` are sizes without a name.
    """
    return graph.explain(_arrays(outputs))


def _arrays(group: object) -> list[Array]:
    if isinstance(group, Mapping):
        group = list(group.values())
    if isinstance(group, tuple | list):
        return [array for part in group for array in _arrays(part)]
    return [] if group is None else [asarray(group)]
