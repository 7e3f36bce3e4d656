"""ONNX Runtime: which library is used, and running models on it."""

import importlib.util
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ._inputs import read_inputs
from ._native import graph
from ._native.array import Array
from ._native.dtype import DType

if TYPE_CHECKING:
    import onnx

__all__ = ["Session", "runtime_info"]

# The package is only located. Its library is loaded when something first needs it.
if (_package := importlib.util.find_spec("onnxruntime")) and _package.origin:
    graph.prefer_runtime(Path(_package.origin).parent / "capi")


class RuntimeInfo(NamedTuple):
    path: Path
    version: str
    providers: tuple[str, ...]


def runtime_info() -> RuntimeInfo:
    """Describes the ONNX Runtime in use. Raises `RuntimeError` if there is none."""
    return RuntimeInfo(*graph.runtime_info())


class InputTypeError(TypeError, RuntimeError):
    """A run cannot start, since an input has the wrong dtype."""


class InputValueError(ValueError, RuntimeError):
    """A run cannot start, since an input is missing, unknown or of the wrong shape."""


class Session:
    """A model that is loaded into ONNX Runtime. Threads may share it, and run it at the same time.

    `threads=0` means the threads that the whole process shares. `providers` names execution
    providers, most preferred first; the CPU runs what they leave.

    It takes and returns whole arrays where the model's metadata gives their dtypes. List your own
    in `dtypes`; an output of a dtype that it does not know comes tensor by tensor.
    """

    def __init__(
        self,
        model: "onnx.ModelProto | bytes | str | os.PathLike[str]",
        *,
        optimize: bool = True,
        threads: int = 0,
        providers: Sequence[str] = (),
        dtypes: Sequence[DType] = (),
    ) -> None:
        self._session = graph.Session(model, optimize, threads, providers, dtypes)
        self._tensors = self._session.tensors

    def run(self, inputs: Mapping[str, object]) -> dict[str, Array]:
        """All outputs by name, from inputs that are values or anything that `asarray` takes.

        An input of the wrong dtype raises `TypeError`, and one that is missing or of the wrong
        shape `ValueError`. Each is also a `RuntimeError`, as is any other failure of the run.
        """
        arrays = read_inputs(inputs, self._tensors)
        try:
            return dict(self._session.run(arrays))
        except TypeError as error:
            raise InputTypeError(*error.args) from None
        except ValueError as error:
            raise InputValueError(*error.args) from None

    def __repr__(self) -> str:
        return repr(self._session)
