"""The tools that read and rewrite a model without running it.

Those with `infer` first have ONNX Runtime infer types and shapes, and warn if it cannot. Those with
`path` also save their result there. A result of 2 GiB or more needs that, and is then returned
without its external data loaded.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from .._native import model as native
from ._report import Model, Path, Report

if TYPE_CHECKING:
    import onnx


def _parse(message: bytes) -> "onnx.ModelProto":
    import onnx  # It is slow to import, and the command does not need it.

    model: onnx.ModelProto = onnx.ModelProto.FromString(message)
    return model


def validate(model: Model) -> None:
    """Raises `ValueError` for a cycle, a dangling name, a malformed tensor or too deep nesting."""
    native.validate(model)


def save(model: Model, path: Path, *, external_data: bool = False) -> None:
    """Writes a model whole or not at all. Weights go to `path.data` if asked, or from 2 GiB on."""
    native.save(model, path, external_data)


def inspect(model: Model) -> Report:
    """A model's inputs, outputs, opsets, operators, weights and metadata."""
    return Report(*native.inspect(model))


def to_text(model: Model) -> str:
    """The graph with one line for each weight and node."""
    return native.to_text(model)


def diff(first: Model, second: Model) -> Report:
    """Whether two models are the `same` graph in any order and naming, or their `differences`."""
    return Report(*native.diff(first, second))


def canonicalize(model: Model, *, path: Path | None = None) -> "onnx.ModelProto":
    """The model with the order and inner names that its graph always gets."""
    return _parse(native.canonicalize(model, path))


def infer_types(model: Model, *, path: Path | None = None) -> "onnx.ModelProto":
    """The model with the types and shapes that ONNX Runtime infers declared."""
    return _parse(native.infer_types(model, path))


def expose(
    model: Model, names: Sequence[str] = (), *, infer: bool = True, path: Path | None = None
) -> "onnx.ModelProto":
    """The model with the named values of its main graph, or all of them, as further outputs."""
    return _parse(native.expose((model, infer), names, path))


def extract(
    model: Model,
    inputs: Sequence[str] = (),
    outputs: Sequence[str] = (),
    *,
    infer: bool = True,
    path: Path | None = None,
) -> "onnx.ModelProto":
    """The part that computes `outputs`, by default the model's own, from `inputs`.

    The model's own inputs stay where the part needs them.
    """
    return _parse(native.extract((model, infer), inputs, outputs, path))


def subgraphs(
    model: Model, folder: Path | None = None, *, infer: bool = True
) -> dict[str, "onnx.ModelProto"]:
    """Each body of an `If`, `Loop` or `Scan` as a model, by file name. Captures become inputs.

    They are also written to `folder`, which has to be new or empty.
    """
    return {name: _parse(body) for name, body in native.subgraphs((model, infer), folder)}


def draw(model: Model, path: Path, *, infer: bool = True) -> None:
    """Writes a picture of the model to a file that ends in `.svg` or `.dot`."""
    native.draw((model, infer), path)


def to_svg(model: Model, *, infer: bool = True) -> str:
    """A picture of the model's operators, shapes and bodies."""
    return native.picture((model, infer), False)


def to_dot(model: Model, *, infer: bool = True) -> str:
    """The picture of `to_svg` in Graphviz's language."""
    return native.picture((model, infer), True)
