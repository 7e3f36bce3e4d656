"""What passes between steps besides arrays: frames of lazy columns, and lazy sparse matrices."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import onnxarray as ox
from onnxarray.extensions import get_data, get_mask
from onnxarray.extra import scatter_add

from .._native.dtypes import to_non_nullable_dtype
from .._native.sizes import symbolic_shape
from ._registry import UnsupportedError


class Column(NamedTuple):
    """A vector, with the object that scikit-learn sees where it has a null or a NaN.

    That is `None` in Polars' text and NaN in pandas', and imputers and encoders tell them apart. It
    is also an imputer's fill, where the vector's dtype cannot hold that.
    """

    values: ox.Array
    gap: object = np.nan
    # Those of a categorical column, as far as its dtype lists them.
    categories: Sequence[object] | None = None

    @property
    def is_text(self) -> bool:
        return to_non_nullable_dtype(self.values.dtype) == ox.utf8

    @property
    def is_number(self) -> bool:
        return ox.isdtype(self.values.dtype, ("bool", "numeric"))

    @property
    def may_miss(self) -> bool:
        return get_mask(self.values) is not None or ox.isdtype(self.values.dtype, "real floating")

    @property
    def is_missing(self) -> ox.Array:
        if (null := get_mask(self.values)) is not None:
            return null
        if ox.isdtype(self.values.dtype, "real floating"):
            return ox.isnan(self.values)
        return ox.zeros_like(self.values, dtype=ox.bool)


class Unreadable:
    """Keeps the place of a column that no input can hold. That matters only if a step uses it."""

    is_text = is_number = False
    categories = None

    def __init__(self, name: str, dtype: object) -> None:
        self.fault = f"no input can hold the column {name!r}, of {dtype}"

    def __getattr__(self, _: str) -> Any:
        raise UnsupportedError(self.fault)


class Frame:
    """Named lazy columns, each of its own dtype. `whole` is the matrix that they were cut from."""

    def __init__(
        self, names: Sequence[str], parts: Sequence[Column], whole: ox.Array | None = None
    ) -> None:
        self.columns, self.parts, self.whole = list(names), list(parts), whole

    @staticmethod
    def of(X: Any, names: Sequence[str] | None = None) -> "Frame":
        """The columns of any matrix. One that has no names takes `names`, or its positions."""
        if not isinstance(X, Frame):
            x = dense(X)
            parts = [Column(x[:, at]) for at in range(width_of(x))]
            X = Frame([str(at) for at in range(len(parts))], parts, x)
        elif names is None or set(names) & set(X.columns):
            return X
        return Frame(X.columns if names is None else names, X.parts, X.whole)

    @property
    def is_mixed(self) -> bool:
        """Whether no one array holds the columns."""
        return len({(each.is_text, each.is_number) for each in self.parts}) > 1

    def take(self, positions: Sequence[int]) -> "Frame":
        return Frame([self.columns[at] for at in positions], [self.parts[at] for at in positions])

    def select(self, names: Sequence[str]) -> "Frame":
        places = {name: at for at, name in enumerate(self.columns)}
        return self.take([places[name] for name in names])

    def to_numpy(self) -> ox.Array:
        if self.whole is not None:
            return self.whole
        if self.is_mixed:
            raise TypeError(f"no one array holds the different dtypes of {self.columns}")
        vectors = [each.values for each in self.parts]
        if not self.parts[0].is_text:
            dtype = promoted(vectors)
            vectors = [ox.astype(each, dtype, copy=False) for each in vectors]
        return ox.stack(vectors, axis=1)


class Entries(NamedTuple):
    """A block of a sparse matrix, row by row, with no place twice. Without `rows`, each has one."""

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
                    part = summed(part, block.rows, self.height)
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

    def dealt(self, count: ox.Array, size: int) -> Callable[[ox.Array], ox.Array]:
        """A function from a number below `count` to that run of `size` rows, as a dense matrix."""

        def bounds(rows: ox.Array) -> ox.Array:
            counts = summed(ox.ones_like(rows), rows // size, count)
            return ox.cumulative_sum(counts, include_initial=True)

        entries = [each.rows if isinstance(each, Entries) else None for each in self.blocks]
        starts = [rows if rows is None else bounds(rows) for rows in entries]

        def run(number: ox.Array) -> ox.Array:
            own = ox.minimum(number * size + ox.arange(size), self.height - 1)

            def part(block: Entries | ox.Array, first: ox.Array | None) -> Entries | ox.Array:
                if not isinstance(block, Entries):
                    return ox.take(block, own, axis=0)
                at = own if first is None else ox.arange(first[number], first[number + 1])
                rows = None if block.rows is None else ox.take(block.rows, at) - number * size
                columns, values = ox.take(block.columns, at), ox.take(block.values, at)
                return Entries(rows, columns, values, block.width)

            return Sparse(list(map(part, self.blocks, starts)), ox.asarray(size)).toarray()

        return run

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


def summed(x: ox.Array, places: ox.Array, count: Any) -> ox.Array:
    """Like `segment_sum`, without its guards, since each place is below `count`."""
    zeros = ox.zeros((count, *x.dynamic_shape[1:]), dtype=x.dtype)
    return scatter_add(zeros, places, x, axis=0)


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
    if isinstance(X, Frame):
        X = next((each for each in X.parts if isinstance(each, Column)), X.parts[0]).values
    height: ox.Array = X.dynamic_shape[0]
    return height


def width_of(X: Any) -> int:
    """Unlike `shape`, it hands out no stand-in, for which the export would trace many times."""
    width: Any = sum(X.widths) if isinstance(X, Sparse) else symbolic_shape(X)[1]
    return int(width)


def hstack(parts: Sequence[Any], keeps_dtypes: bool = False) -> Any:
    """Matrices side by side: an array, or a frame if some hold text or are to stay categorical."""
    columns = [each for X in parts if isinstance(X, Frame) for each in X.parts]
    columns += [Column(X) for X in parts if isinstance(X, ox.Array)]
    if any(not x.is_number or (keeps_dtypes and x.categories is not None) for x in columns):
        joined = [each for X in parts for each in Frame.of(X).parts]
        return Frame([str(position) for position in range(len(joined))], joined)
    arrays = [dense(X) for X in parts]
    dtype = promoted(arrays)
    return ox.concat([ox.astype(x, dtype, copy=False) for x in arrays], axis=1)


def sparse_hstack(parts: Sequence[Any]) -> Sparse:
    blocks = [X.blocks if isinstance(X, Sparse) else [dense(X)] for X in parts]
    return Sparse([block for each in blocks for block in each], height_of(parts[0]))


def required(x: ox.Array, is_refused: ox.Array, fault: str) -> ox.Array:
    """The numbers `x`, in a model that fails where scikit-learn would raise.

    ONNX has no assertion, but an index out of range is an error, which names its node.
    """
    with ox.label(fault.replace("/", "|")):
        zeros = ox.take(ox.zeros(1, dtype=x.dtype), ox.astype(is_refused, ox.int64))
    return x + zeros


def present(x: ox.Array) -> ox.Array:
    """The items of a vector of text, in a model that fails on a null."""
    if (null := get_mask(x)) is None:
        return x
    return ox.take(get_data(x), required(ox.arange(x.dynamic_shape[0]), null, "missing document"))
