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

    Args:
        shape: One size for each axis. A size is a number, a name that means one size throughout
            the model, or `None`.
        dtype: The type of the items: one of ours, its name, or NumPy's.

    >>> ox.argument(shape=("batch", 3), dtype=ox.float32)
    array(lazy, shape=(batch, 3), dtype=float32)
    """
    if isinstance(shape, str | bytes) or not hasattr(shape, "__len__"):
        raise TypeError(
            "argument: a shape is a tuple with a number, a name or None for each axis; "
            f"for a vector, write shape=({shape!r},)"
        )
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
    runtime: Literal["onnxruntime", "generic", "tract"] = "onnxruntime",
    metadata: Mapping[str, str] | None = None,
    path: str | os.PathLike[str] | None = None,
) -> "onnx.ModelProto":
    """The model that computes `outputs` from `inputs`, with their names and in their order.

    Args:
        inputs: The arrays that `argument` made, by name.
        outputs: The results, by name.
        drop_unused: Leaves out the inputs that no output depends on.
        input_prefix: Goes before each input's name.
        output_prefix: Goes before each output's name.
        opset: The version of ONNX's operators, by default 21.
        math: `"fast"` assumes finite floats, and integers that neither overflow nor divide by zero.
        runtime: The runtime whose gaps and faults the model works around. With `"generic"` it
            follows ONNX's specification alone.
        metadata: Texts to store in the model.
        path: Where to save the model too. One of 2 GiB or more needs that: its weights go to
            `path.data`, and it is returned without them loaded.

    Raises `ValueError` if a name is empty or used twice, an input is not an `argument`, an
    output depends on an argument that is not among the inputs, or the runtime cannot run one of
    the functions.

    >>> x = ox.argument(shape=("N",), dtype=ox.float32)
    >>> model = ox.build({"x": x}, {"y": ox.exp(x)})
    >>> [node.op_type for node in model.graph.node]
    ['Exp']
    """
    import onnx  # It is slow to import, and tracing does not need it.

    encoded, weights = graph.build(
        list(inputs.items()),
        list(outputs.items()),
        drop_unused,
        (input_prefix, output_prefix),
        opset,
        math,
        runtime,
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
