"""ONNX Runtime: which library is used, and running models on it."""

import importlib.util
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from numpy.typing import NDArray

from ._frames import Table
from ._inputs import read_inputs
from ._native import graph, session
from ._native.array import Array
from ._native.dtype import DType
from ._native.session import Cancellation
from ._options import Optimize, Options, Provider

if TYPE_CHECKING:
    import onnx

__all__ = ["ArrayInfo", "Cancellation", "Session", "runtime_info"]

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


class ArrayInfo(NamedTuple):
    """An input or an output of a `Session`, as its model declares it.

    `dtype` and `shape` are `None` where the model does not tell, or no array can hold the value.
    A size is a number, a name or `None`. A run may leave an `optional` input out.
    """

    name: str
    dtype: DType | None
    shape: tuple[int | str | None, ...] | None
    optional: bool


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
    holds the model and the options, but for `profile`.

    Args:
        model: An `onnx.ModelProto`, its bytes, or its path.
        optimize: Whether ONNX Runtime rewrites the graph for speed, or how far: `"basic"`,
            `"extended"` or `"all"`.
        threads: How many threads one run uses. 0 means those that the whole process shares.
        providers: Execution providers, most preferred first; the CPU runs what they leave. Each is
            a name, or a pair of a name and options, such as `{"device_id": 1}`.
        dtypes: Your own dtypes. An output of a dtype that it does not know comes tensor by tensor.
        custom_ops: The paths of shared libraries of custom operators.
        profile: The start of a file's path, for a profile of the runs until `end_profiling`.

    >>> x = ox.argument(shape=("N",), dtype=ox.int64)
    >>> session = ox.Session(ox.build({"x": x}, {"y": x * 2}))
    >>> session.run({"x": [1, 2]})
    {'y': array([2, 4], dtype=int64)}
    """

    def __init__(
        self,
        model: "onnx.ModelProto | bytes | str | os.PathLike[str]",
        *,
        optimize: Optimize = True,
        threads: int = 0,
        providers: Sequence[Provider] = (),
        dtypes: Sequence[DType] = (),
        custom_ops: Sequence[str | os.PathLike[str]] = (),
        profile: str | os.PathLike[str] | None = None,
    ) -> None:
        if hasattr(model, "SerializeToString"):
            model = model.SerializeToString()
        options = Options(
            optimize=optimize, threads=threads, providers=providers, custom_ops=custom_ops
        )
        self._session = session.Session(model, options, profile, dtypes)
        self._model = model if isinstance(model, bytes) else _File(model)
        self._options = {
            "optimize": optimize,
            "threads": threads,
            "providers": tuple(providers),
            "dtypes": tuple(dtypes),
            "custom_ops": tuple(custom_ops),
        }

    def run(
        self,
        inputs: Mapping[str, object] | Table,
        *,
        outputs: Sequence[str] | None = None,
        timeout: float | None = None,
        cancellation: Cancellation | None = None,
    ) -> dict[str, Array]:
        """The outputs by name, from inputs that are values or anything that `asarray` takes.

        A NumPy array of numbers or booleans in C order is read where it is, so no other thread may
        change it during the run. A pandas or Polars frame gives each input the column of its name,
        and may have others.

        An input of the wrong dtype raises `TypeError`, and one that is missing or of the wrong
        shape `ValueError`. Each is also a `RuntimeError`, as is any failure in the runtime.

        Args:
            inputs: The data by name.
            outputs: The names of those to return, by default all.
            timeout: The seconds after which the run raises `TimeoutError`.
            cancellation: Lets another thread make the run raise `InterruptedError`.
        """
        return self._run(inputs, outputs, timeout, cancellation, False)

    def run_numpy(
        self,
        inputs: Mapping[str, object] | Table,
        *,
        outputs: Sequence[str] | None = None,
        timeout: float | None = None,
        cancellation: Cancellation | None = None,
    ) -> dict[str, NDArray[Any]]:
        """Like `run`, with NumPy's arrays. Numbers and booleans are not copied, and are read-only.

        >>> x = ox.argument(shape=("N",), dtype=ox.int64)
        >>> ox.Session(ox.build({"x": x}, {"y": x * 2})).run_numpy({"x": [1, 2]})
        {'y': array([2, 4])}
        """
        return self._run(inputs, outputs, timeout, cancellation, True)

    def _run(
        self,
        inputs: Mapping[str, object] | Table,
        outputs: Sequence[str] | None,
        timeout: float | None,
        cancellation: Cancellation | None,
        as_numpy: bool,
    ) -> dict[str, Any]:
        if type(inputs) is not dict:
            if not isinstance(inputs, Mapping):
                inputs = dict(read_inputs(inputs, self._session.tensors))
            inputs = dict(inputs.items())
        try:
            return self._session.run(inputs, outputs, timeout, cancellation, as_numpy)
        except TypeError as error:
            raise InputTypeError(*error.args) from error.__cause__
        except ValueError as error:
            raise InputValueError(*error.args) from error.__cause__

    def inputs(self) -> list[ArrayInfo]:
        """The arrays that a run takes, in the model's order.

        >>> x = ox.argument(shape=("N", 3), dtype=ox.int64)
        >>> ox.Session(ox.build({"x": x}, {"y": -x})).inputs()[0].shape
        ('N', 3)
        """
        return [ArrayInfo(*info) for info in self._session.inputs()]

    def outputs(self) -> list[ArrayInfo]:
        """The arrays that a run returns, in the model's order."""
        return [ArrayInfo(*info) for info in self._session.outputs()]

    def metadata(self) -> dict[str, str]:
        """The keys and values that the model carries."""
        return dict(self._session.metadata())

    def end_profiling(self) -> Path:
        """Writes the profile in Chrome's trace format. Raises `ValueError` if there is none."""
        return self._session.end_profiling()

    def __getstate__(self) -> dict[str, Any]:
        return {"model": bytes(self._model), **self._options}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Session.__init__(self, **state)

    def __repr__(self) -> str:
        return repr(self._session)
