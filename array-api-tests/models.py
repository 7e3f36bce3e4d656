"""Runs array code as a user ships it: traced, built, serialized, and loaded by ONNX Runtime."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import onnxarray as ox
import onnxruntime

Tensors = dict[str, np.ndarray]
Shape = tuple[int | str, ...]

onnxruntime.set_default_logger_severity(4)


def symbolic(name: str, shape: Sequence[int]) -> Shape:
    """A shape in which each axis has a name of its own."""
    return tuple(f"{name}_{axis}" for axis in range(len(shape)))


def dtype_of(value: np.ndarray) -> ox.DType:
    dtype = ox.from_numpy_dtype(value.dtype)
    return ox.to_nullable_dtype(dtype) if np.ma.isMaskedArray(value) else dtype


def to_tensors(name: str, value: np.ndarray) -> Tensors:
    """The inputs of a model that stand for an argument."""
    if np.ma.isMaskedArray(value):
        null = {f"{name}_null": np.ma.getmaskarray(value)}
        return to_tensors(f"{name}_values", np.ma.getdata(value)) | null
    if value.dtype.kind in "Mm":
        return {name: value.view(np.int64)}
    if value.dtype.kind == "c":
        return {f"{name}_real": value.real.copy(), f"{name}_imag": value.imag.copy()}
    return {name: value}


def from_tensors(name: str, tensors: Tensors, dtype: ox.DType) -> np.ndarray:
    """The array of a dtype that some outputs of a model stand for."""
    if "null" in dtype.fields:
        values = from_tensors(f"{name}_values", tensors, dtype.fields["values"])
        assert values.shape == tensors[f"{name}_null"].shape, "the mask has another shape"
        return np.ma.array(values, mask=tensors[f"{name}_null"])
    if isinstance(dtype, ox.DateTime64DType | ox.TimeDelta64DType):
        return tensors[name].view(dtype.unwrap_numpy())
    if name in tensors:
        return tensors[name].astype(str) if dtype == ox.utf8 else tensors[name]
    real, imag = tensors[f"{name}_real"], tensors[f"{name}_imag"]
    # Arithmetic would mix the parts' infinities and signs.
    value = np.empty(real.shape, np.result_type(real, np.complex64))
    value.real, value.imag = real, imag
    return value


def map_leaves(function: Callable[[Any], Any], kind: type | tuple[type, ...], tree: Any) -> Any:
    """Applies `function` to each instance of `kind` in nested lists, tuples, dicts and slices."""
    if isinstance(tree, kind):
        return function(tree)
    if isinstance(tree, dict):
        return {key: map_leaves(function, kind, item) for key, item in tree.items()}
    if isinstance(tree, slice):
        return slice(*map_leaves(function, kind, (tree.start, tree.stop, tree.step)))
    if isinstance(tree, list | tuple):
        items = [map_leaves(function, kind, item) for item in tree]
        return type(tree)(*items) if hasattr(tree, "_fields") else type(tree)(items)
    return tree


def leaves(kind: type | tuple[type, ...], tree: Any) -> list[Any]:
    found: list[Any] = []
    map_leaves(found.append, kind, tree)
    return found


def load(model: bytes, threads: int = 0) -> onnxruntime.InferenceSession:
    """A session that computes as a default one does, so with the whole optimizer."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # The idle threads of thousands of sessions would otherwise take the time that tests need.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


class Traced:
    """The arrays in a result, as a function of named arguments."""

    def __init__(self, arguments: dict[str, ox.Array], result: Any, **options: Any) -> None:
        self.outputs = {f"out{i}": array for i, array in enumerate(leaves(ox.Array, result))}
        self.model = ox.build(arguments, self.outputs, **options)

    def run(self, session: onnxruntime.InferenceSession, values: Tensors) -> list[np.ndarray]:
        """The outputs, which must have the dtypes and shapes that tracing promised."""
        return self.run_by(lambda _, feed: session.run(None, feed), values)

    def run_by(self, engine: Callable[[Any, Tensors], Any], values: Tensors) -> list[np.ndarray]:
        """The same from a function of the model and its input tensors."""
        feed: Tensors = {}
        for name, value in values.items():
            feed |= to_tensors(name, value)
        names = [output.name for output in self.model.graph.output]
        tensors = dict(zip(names, engine(self.model, feed), strict=True))
        results = [from_tensors(name, tensors, x.dtype) for name, x in self.outputs.items()]
        for array, result in zip(self.outputs.values(), results, strict=True):
            assert array.dtype == dtype_of(result), (
                f"traced as {array.dtype}, but the model gives {result.dtype}"
            )
        self._check_shapes(feed | tensors)
        return results

    def _check_shapes(self, tensors: Tensors) -> None:
        """An output's size may be declared as a Python expression over the inputs' sizes."""
        sizes: dict[str, int] = {}
        inputs = {port.name for port in self.model.graph.input}
        for port in [*self.model.graph.input, *self.model.graph.output]:
            shape = tensors[port.name].shape
            dims = port.type.tensor_type.shape.dim
            assert len(dims) == len(shape), f"{port.name} has shape {shape}, not rank {len(dims)}"
            for axis, (dim, size) in enumerate(zip(dims, shape, strict=True)):
                if not dim.dim_param:
                    promised = dim.dim_value if dim.HasField("dim_value") else size
                elif port.name in inputs:
                    promised = sizes.setdefault(dim.dim_param, size)
                else:
                    promised = eval(dim.dim_param, {}, sizes)
                assert size == promised, (
                    f"{port.name} has shape {shape}, "
                    f"but axis {axis} was declared as {dim.dim_param or promised} with {sizes}"
                )
