"""Scoring a row-wise model on a Dask array or data frame. It needs the extra `onnxarray[dask]`."""

import hashlib
import os
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from operator import getitem
from pathlib import Path
from typing import Any

import dask
import dask.array
import numpy as np
import onnx
from numpy.typing import NDArray
from onnx.helper import tensor_dtype_to_np_dtype

from ._convert import to_numpy_as
from ._creation import asarray
from ._inputs import is_input
from ._native.array import Array
from ._native.dtype import utf8
from ._native.dtypes import to_non_nullable_dtype
from ._nullable import nutf8
from ._runtime import Session

__all__ = ["map_array", "map_frame"]

Columns = dict[str, NDArray[Any]]
Model = onnx.ModelProto | bytes | str | os.PathLike[str]


@dataclass(frozen=True)
class _Scorer:
    """A model on its way to the workers. Equal ones share a session in each process."""

    encoded: bytes = field(compare=False, repr=False)
    digest: str
    threads: int
    providers: tuple[str, ...]

    @classmethod
    def of(cls, model: Model, threads: int, providers: Sequence[str]) -> "_Scorer":
        if isinstance(model, str | os.PathLike):
            model = onnx.load(Path(model))
        encoded = model if isinstance(model, bytes) else model.SerializeToString()
        return cls(encoded, hashlib.sha256(encoded).hexdigest(), threads, tuple(providers))

    def shipped(self) -> Any:
        """One key of the task graph, so that each worker receives the model once."""
        name = f"model-{self.digest}-{self.threads}-{'-'.join(self.providers)}"
        return dask.delayed(self, name=name, traverse=False)

    def no_rows(self, name: str, shape: tuple[int, ...]) -> Columns:
        """The tensors of an input, empty and in the types that the model declares."""
        tensors = {
            each.name: np.empty(shape, tensor_dtype_to_np_dtype(each.type.tensor_type.elem_type))
            for each in onnx.load_from_string(self.encoded).graph.input
            if each.name in (name, f"{name}_values", f"{name}_null")
        }
        # The session words the error for a name that the model lacks.
        return tensors or {name: np.empty(shape)}

    def score(self, inputs: Mapping[str, Any]) -> Columns:
        with _LOADING:
            session = _session(self)
        arrays = {name: _from_chunk(x) for name, x in inputs.items()}
        outputs = {name: _to_chunk(y) for name, y in session.run(arrays).items()}
        rows = len(next(iter(inputs.values())))
        for name, y in outputs.items():
            if y.shape[:1] != (rows,):
                raise ValueError(
                    f"the model is not row-wise: output {name!r} has shape {y.shape} for {rows} rows"
                )
        return outputs


def _from_chunk(x: Any) -> Any:
    """Objects are text, also in a chunk where all of them are missing."""
    is_objects = isinstance(x, np.ndarray) and x.dtype == object and x.size > 0
    is_blank = is_objects and not any(isinstance(item, str) for item in x.flat)
    return asarray(x, dtype=nutf8) if is_blank else x


def _to_chunk(y: Array) -> NDArray[Any]:
    """Text comes as objects, since all chunks share a dtype, and NumPy's strings have a width."""
    is_text = to_non_nullable_dtype(y.dtype) == utf8
    return to_numpy_as(y, np.dtype(object) if is_text else None)


# Without it, each thread of a worker would load the model on its first task.
_LOADING = threading.Lock()


@lru_cache(maxsize=4)
def _session(scorer: _Scorer) -> Session:
    return Session(scorer.encoded, threads=scorer.threads, providers=scorer.providers)


def map_array(
    model: Model,
    inputs: Mapping[str, dask.array.Array],
    *,
    threads: int = 1,
    providers: Sequence[str] = (),
) -> dict[str, dask.array.Array]:
    """The model's outputs on Dask arrays whose first axis is the rows, by name.

    Each worker process loads the model once, with `threads` threads for each run. The model is tried
    on zero rows now, to learn its outputs' dtypes and shapes. Raises `ValueError` if the inputs
    differ in their number of rows or an output does not have one row for each. Text comes as objects.
    """
    if not inputs or any(x.ndim == 0 for x in inputs.values()):
        raise ValueError("map_array needs at least one input, and each needs an axis of rows")
    scorer = _Scorer.of(model, threads, providers)
    sizes = next(iter(inputs.values())).chunks[0]
    blocks = {}
    for name, x in inputs.items():
        rows = {} if np.array_equal(x.chunks[0], sizes, equal_nan=True) else {0: sizes}
        if rows and x.shape[0] != sum(sizes):
            raise ValueError(f"input {name!r} has {x.shape[0]} rows, not {sum(sizes)}")
        whole_rows = x.rechunk({**rows, **dict.fromkeys(range(1, x.ndim), -1)})
        blocks[name] = whole_rows.to_delayed().ravel()

    empty = {name: x._meta.reshape(0, *x.shape[1:]) for name, x in inputs.items()}
    shipped = scorer.shipped()
    parts = [
        dask.delayed(_Scorer.score, pure=True)(shipped, dict(zip(blocks, row, strict=True)))
        for row in zip(*blocks.values(), strict=True)
    ]

    def output(name: str, like: NDArray[Any]) -> dask.array.Array:
        pieces = [dask.delayed(getitem, pure=True)(part, name) for part in parts]
        return dask.array.concatenate(
            [
                dask.array.from_delayed(piece, (size, *like.shape[1:]), meta=like)
                for piece, size in zip(pieces, sizes, strict=True)
            ]
        )

    return {name: output(name, like) for name, like in scorer.score(empty).items()}


def map_frame(
    model: Model,
    frame: Any,
    inputs: Mapping[str, str | list[str]] | None = None,
    *,
    threads: int = 1,
    providers: Sequence[str] = (),
) -> Any:
    """The model's outputs on a Dask data frame, as a frame with the same index.

    `inputs` gives each input of the model a column, or a list of columns for a matrix. By default
    each input takes the column of its name. Columns are read as `Session.run` reads them, so
    missing values are nulls. An output `y` of rank 2 becomes the columns `y_0`, `y_1` and so on. Otherwise
    it is like `map_array`.
    """
    scorer = _Scorer.of(model, threads, providers)
    tensors = {each.name for each in onnx.load_from_string(scorer.encoded).graph.input}
    used = [name for name in frame.columns if is_input(str(name), tensors)]
    sources = dict(inputs or {str(name): name for name in used or frame.columns})
    like = _score_frame(frame._meta, scorer, sources)
    return frame.map_partitions(_score_frame, scorer.shipped(), sources, meta=like)


def _tells_dtype(empty: Any) -> bool:
    """Whether columns without rows say what they hold. Objects and unknown categories do not."""
    dtypes = [empty.dtype] if empty.ndim == 1 else empty.dtypes
    return all(dtype.name not in ("object", "category") for dtype in dtypes)


def _score_frame(part: Any, scorer: _Scorer, sources: Mapping[str, str | list[str]]) -> Any:
    inputs: dict[str, Any] = {}
    for name, source in sources.items():
        columns = part[source]
        is_read = len(part) or _tells_dtype(columns)
        inputs |= {name: columns} if is_read else scorer.no_rows(name, columns.shape)
    return _to_frame(scorer.score(inputs), part.index)


def _to_frame(outputs: Columns, index: Any) -> Any:
    import pandas

    columns = {}
    for name, y in outputs.items():
        if y.ndim > 2:
            raise ValueError(f"output {name!r} has rank {y.ndim}, which no frame holds")
        named = {name: y} if y.ndim == 1 else {f"{name}_{i}": y[:, i] for i in range(y.shape[1])}
        for label, column in named.items():
            if label in columns:
                raise ValueError(f"two outputs would be the column {label!r}")
            columns[label] = _to_pandas(column, pandas)
    return pandas.DataFrame(columns, index=index)


def _to_pandas(column: NDArray[Any], pandas: Any) -> Any:
    """What is masked is missing, and a NaN stays one."""
    if not np.ma.isMaskedArray(column):
        return pandas.array(column, dtype=str) if column.dtype == object else column
    values, mask = np.ma.getdata(column), np.ma.getmaskarray(column)
    if values.dtype.kind == "f":
        # pandas has no nullable float16.
        return pandas.arrays.FloatingArray(values.astype(np.result_type(values, np.float32)), mask)
    nullable = pandas.array(values, dtype="string" if values.dtype == object else None)
    nullable[mask] = None
    return nullable
