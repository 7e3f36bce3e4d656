"""What passes between steps besides arrays: frames of lazy columns, and lazy sparse matrices."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, NoReturn

import numpy as np
from numpy.typing import NDArray

import onnxarray as ox
from onnxarray.extensions import get_data, get_mask
from onnxarray.extra import segment_sum

from .._native.dtypes import to_non_nullable_dtype
from .._native.sizes import symbolic_shape


class Column(NamedTuple):
    """A vector, with the object that scikit-learn sees where it has a null or a NaN.

    That is `None` in Polars' text and NaN in pandas', and imputers and encoders tell them apart.
    """

    values: ox.Array
    gap: object = np.nan
    # Those of a categorical column, as far as its dtype lists them.
    categories: Sequence[object] | None = None

    @property
    def is_text(self) -> bool:
        return to_non_nullable_dtype(self.values.dtype) == ox.utf8

    @property
    def is_missing(self) -> ox.Array:
        if (null := get_mask(self.values)) is not None:
            return null
        if ox.isdtype(self.values.dtype, "real floating"):
            return ox.isnan(self.values)
        return ox.zeros_like(self.values, dtype=ox.bool)


class Frame:
    """Named lazy columns, each of its own dtype. It has the few methods that select and add some."""

    __array_ufunc__ = None
    ndim = 2

    def __init__(self, names: Sequence[str], parts: Sequence[Column]) -> None:
        self.columns, self.parts = list(names), list(parts)

    @classmethod
    def of(cls, X: Any, names: Sequence[str] | None = None) -> "Frame":
        """The columns of any matrix. One that has no names takes `names`, or its positions."""
        if isinstance(X, Frame):
            parts = X.parts
            if names is None or set(names) & set(X.columns):
                return X
        else:
            X = dense(X)
            parts = [Column(X[:, position]) for position in range(width_of(X))]
        return cls([str(each) for each in range(len(parts))] if names is None else names, parts)

    @property
    def is_mixed(self) -> bool:
        """Whether no one array holds the columns."""
        kinds = {ox.isdtype(each.values.dtype, ("bool", "numeric")) for each in self.parts}
        return len(kinds) > 1

    def take(self, positions: Sequence[int]) -> "Frame":
        return Frame([self.columns[at] for at in positions], [self.parts[at] for at in positions])

    def __getitem__(self, key: Any) -> Any:
        for name in [key] if isinstance(key, str) else key:
            if name not in self.columns:
                raise KeyError(f"the frame has no column {name!r} of a dtype that can be read")
        if isinstance(key, str):
            return self.parts[self.columns.index(key)].values.copy()
        return self.take([self.columns.index(name) for name in key])

    def __setitem__(self, name: str, values: Any) -> None:
        if name not in self.columns:
            self.columns.append(name)
        at = self.columns.index(name)
        rows = self.parts[0].values.dynamic_shape[:1]
        self.parts[at : at + 1] = [Column(ox.broadcast_to(ox.asarray(values), rows))]

    def __iter__(self) -> Iterator[str]:
        return iter(self.columns)

    def __array__(self, *_: object, **__: object) -> NoReturn:
        raise TypeError("a lazy frame has no NumPy array")

    def copy(self) -> "Frame":
        return Frame(self.columns, self.parts)

    def assign(self, **columns: Any) -> "Frame":
        result = self.copy()
        for name, values in columns.items():
            result[name] = values(result) if callable(values) else values
        return result

    def drop(self, *, columns: str | Sequence[str]) -> "Frame":
        dropped = [columns] if isinstance(columns, str) else columns
        return self.take([at for at, name in enumerate(self.columns) if name not in dropped])

    def to_numpy(self) -> ox.Array:
        if self.is_mixed:
            raise TypeError(f"no one array holds the text and the numbers of {self.columns}")
        vectors = [each.values for each in self.parts]
        if not self.parts[0].is_text:
            dtype = promoted(vectors)
            vectors = [ox.astype(each, dtype, copy=False) for each in vectors]
        return ox.stack(vectors, axis=1)

    values = property(to_numpy)


class Entries(NamedTuple):
    """A block of a sparse matrix. No place occurs twice. Without `rows`, each row has one entry."""

    rows: ox.Array | None
    columns: ox.Array
    values: ox.Array
    width: int


class Sparse:
    """Blocks side by side, which stand for a matrix that is sparse in scikit-learn too."""

    def __init__(self, blocks: Sequence[Entries | ox.Array], height: ox.Array) -> None:
        self.blocks, self.height = list(blocks), height
        self.widths: list[Any] = [
            each.width if isinstance(each, Entries) else width_of(each) for each in blocks
        ]
        self.dtype = promoted(
            [each.values if isinstance(each, Entries) else each for each in blocks]
        )

    def _spans(self) -> Iterator[tuple[Entries | ox.Array, slice]]:
        ends = np.cumsum(self.widths).tolist()
        for block, width, end in zip(self.blocks, self.widths, ends, strict=True):
            yield block, slice(end - width, end)

    def __matmul__(self, weights: NDArray[Any]) -> ox.Array:
        dtype = np.result_type(self.dtype.unwrap_numpy(), weights)
        total = None
        for block, span in self._spans():
            own = ox.asarray(weights[span].astype(dtype))
            if isinstance(block, Entries):
                part = ox.take(own, block.columns, axis=0) * block.values.astype(dtype)[:, None]
                if block.rows is not None:
                    part = segment_sum(part, block.rows, self.height)
            else:
                part = block.astype(dtype) @ own
            total = part if total is None else total + part
        return ox.asarray(total)

    def mapped(self, function: Callable[[ox.Array], ox.Array]) -> "Sparse":
        """With `function(item)` for each item. It has to keep zeros."""
        blocks = [
            each._replace(values=function(each.values))
            if isinstance(each, Entries)
            else function(each)
            for each in self.blocks
        ]
        return Sparse(blocks, self.height)

    def astype(self, dtype: Any) -> "Sparse":
        return self.mapped(lambda x: ox.astype(x, dtype))

    def divided(self, divisors: ox.Array) -> "Sparse":
        """With each row divided by its own number."""

        def quotient(block: Entries | ox.Array) -> Entries | ox.Array:
            if not isinstance(block, Entries):
                return block / divisors[:, None]
            own = divisors if block.rows is None else ox.take(divisors, block.rows)
            return block._replace(values=block.values / own)

        return Sparse(list(map(quotient, self.blocks)), self.height)

    def scaled(self, function: Any, factors: NDArray[Any]) -> "Sparse":
        """With `function(item, factor of its column)` for each item. It has to keep zeros."""
        blocks: list[Entries | ox.Array] = []
        for block, span in self._spans():
            own = ox.asarray(factors[span])
            if isinstance(block, Entries):
                values = function(block.values, ox.take(own, block.columns))
                blocks.append(block._replace(values=values))
            else:
                blocks.append(function(block, own))
        return Sparse(blocks, self.height)

    def select(self, is_kept: NDArray[np.bool_]) -> "Sparse":
        blocks: list[Entries | ox.Array] = []
        for block, span in self._spans():
            own = is_kept[span]
            if not isinstance(block, Entries):
                blocks.append(ox.take(block, ox.asarray(np.flatnonzero(own)), axis=1))
            elif own.any():
                (kept,) = ox.nonzero(ox.take(ox.asarray(own), block.columns))
                columns = ox.take(ox.asarray(own.cumsum() - 1), ox.take(block.columns, kept))
                rows = kept if block.rows is None else ox.take(block.rows, kept)
                blocks.append(Entries(rows, columns, ox.take(block.values, kept), int(own.sum())))
        return Sparse(blocks or [ox.zeros((self.height, 0))], self.height).astype(self.dtype)

    def toarray(self) -> ox.Array:
        result: ox.Array = hstack([self._dense(block) for block in self.blocks])
        return result

    def _dense(self, block: Entries | ox.Array) -> ox.Array:
        if not isinstance(block, Entries):
            return block
        rows = ox.arange(self.height) if block.rows is None else block.rows
        flat = ox.zeros((self.height * block.width,), dtype=block.values.dtype)
        ox.extensions.put(flat, rows * block.width + block.columns, block.values)
        return ox.reshape(flat, (self.height, block.width))


def promoted(arrays: Sequence[ox.Array]) -> ox.DType:
    """The dtype that NumPy gives them together."""
    return ox.from_numpy_dtype(np.result_type(*(x.dtype.unwrap_numpy() for x in arrays)))


def dense(X: Any) -> Any:
    """One array for a frame or a sparse matrix."""
    if isinstance(X, Sparse):
        return X.toarray()
    return X.to_numpy() if isinstance(X, Frame) else X


def as_usual(X: Any) -> Any:
    """What a converter gets: one array, or a frame whose columns fit in none."""
    return X if isinstance(X, Frame) and X.is_mixed else dense(X)


def as_float(X: Any) -> ox.Array:
    """As scikit-learn validates: floats keep their dtype, and other numbers become float64."""
    x: ox.Array = dense(X)
    return x if ox.isdtype(x.dtype, "real floating") else ox.astype(x, ox.float64)


def height_of(X: Any) -> ox.Array:
    if isinstance(X, Sparse):
        return X.height
    x: ox.Array = X.parts[0].values if isinstance(X, Frame) else X
    return x.dynamic_shape[0]


def width_of(X: Any) -> int:
    """Unlike `shape`, it hands out no stand-in, for which the export would trace many times."""
    width: Any = sum(X.widths) if isinstance(X, Sparse) else symbolic_shape(X)[1]
    return int(width)


def hstack(parts: Sequence[Any]) -> Any:
    """Matrices side by side: an array, or a frame if some hold text."""
    columns = [each for X in parts if isinstance(X, Frame) for each in X.parts]
    columns += [Column(X) for X in parts if isinstance(X, ox.Array)]
    if any(each.is_text for each in columns):
        joined = [each for X in parts for each in Frame.of(X).parts]
        return Frame([str(position) for position in range(len(joined))], joined)
    arrays = [dense(X) for X in parts]
    dtype = promoted(arrays)
    return ox.concat([ox.astype(x, dtype, copy=False) for x in arrays], axis=1)


def sparse_hstack(parts: Sequence[Any]) -> Sparse:
    blocks = [X.blocks if isinstance(X, Sparse) else [dense(X)] for X in parts]
    return Sparse([block for each in blocks for block in each], height_of(parts[0]))


def required(x: ox.Array, is_refused: ox.Array) -> ox.Array:
    """The integers `x`, in a model that fails where scikit-learn would raise."""
    return x + ox.take(ox.zeros(1, dtype=x.dtype), ox.astype(is_refused, ox.int64))


def present(x: ox.Array) -> ox.Array:
    """The items of a vector, in a model that fails on a null."""
    if (null := get_mask(x)) is None:
        return x
    return ox.take(get_data(x), required(ox.arange(x.dynamic_shape[0]), null))
