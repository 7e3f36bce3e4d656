"""ONNX Runtime: which library is used, and running models on it."""

import importlib.util
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ._frames import Table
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


class _File:
    """A model's file, which is read again only if its session is pickled."""

    def __init__(self, path: Any) -> None:
        self.path = Path(path).resolve()
        self.modified = self.path.stat().st_mtime_ns

    def __bytes__(self) -> bytes:
        import onnx  # It is slow to import, and running does not need it.

        if self.path.stat().st_mtime_ns != self.modified:
            raise ValueError(
                f"cannot pickle the session: {self.path} has changed since it was loaded"
            )
        return bytes(onnx.load(self.path, format="protobuf").SerializeToString())


class InputTypeError(TypeError, RuntimeError):
    """A run cannot start, since an input has the wrong dtype."""


class InputValueError(ValueError, RuntimeError):
    """A run cannot start, since an input is missing, unknown or of the wrong shape."""


class Session:
    """A model that is loaded into ONNX Runtime. Threads may share it, and run it at the same time.

    It takes and returns whole arrays where the model's metadata gives their dtypes. Its pickle
    holds the model and the options.

    Args:
        model: An `onnx.ModelProto`, its bytes, or its path.
        optimize: Whether ONNX Runtime rewrites the graph for speed.
        threads: How many threads one run uses. 0 means those that the whole process shares.
        providers: Execution providers, most preferred first; the CPU runs what they leave.
        dtypes: Your own dtypes. An output of a dtype that it does not know comes tensor by tensor.

    >>> x = ox.argument(shape=("N",), dtype=ox.int64)
    >>> session = ox.Session(ox.build({"x": x}, {"y": x * 2}))
    >>> session.run({"x": [1, 2]})
    {'y': array([2, 4], dtype=int64)}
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
        if hasattr(model, "SerializeToString"):
            model = model.SerializeToString()
        self._session = graph.Session(model, optimize, threads, providers, dtypes)
        self._tensors = self._session.tensors
        self._model = model if isinstance(model, bytes) else _File(model)
        self._options = {
            "optimize": optimize,
            "threads": threads,
            "providers": tuple(providers),
            "dtypes": tuple(dtypes),
        }

    def run(self, inputs: Mapping[str, object] | Table) -> dict[str, Array]:
        """All outputs by name, from inputs that are values or anything that `asarray` takes.

        A pandas or Polars frame gives each input the column of its name, and may have others.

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

    def __getstate__(self) -> dict[str, Any]:
        return {"model": bytes(self._model), **self._options}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Session.__init__(self, **state)

    def __repr__(self) -> str:
        return repr(self._session)
