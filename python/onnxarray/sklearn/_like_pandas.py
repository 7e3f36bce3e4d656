"""What a user's step gets in place of pandas' frames and series: NumPy's calls and a few methods."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NoReturn

import numpy as np

import onnxarray as ox
from onnxarray.extensions import fill_null, get_data, get_mask, isin, static_map

from .._convert import Conversion, register
from ._tables import Column, Frame, height_of, width_of


class _Labelled:
    """A table whose arithmetic is its array's."""

    to_numpy: Callable[..., ox.Array]

    def _like(self, result: Any) -> Any:
        raise NotImplementedError

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        if method != "__call__":
            return getattr(ufunc, method)(*plain(inputs), **options)
        if len({tuple(each.columns) for each in inputs if isinstance(each, Frame)}) > 1:
            raise TypeError("pandas would align these frames by their columns' names")
        result = ufunc(*plain(inputs), **options)
        if result.dtype == ox.nbool:  # To pandas, missing text differs from all text.
            result = fill_null(result, ufunc is np.not_equal)
        return self._like(result)

    def __array_function__(self, function: Any, _: Any, arguments: Any, options: Any) -> Any:
        return function(*plain(arguments), **{key: plain(each) for key, each in options.items()})

    def __array_namespace__(self, api_version: str | None = None) -> Any:
        """For the scikit-learn estimators within a user's step."""
        return ox

    def __array__(self, *_: object, **__: object) -> NoReturn:
        raise TypeError("a lazy frame has no NumPy array; use its `to_numpy()`")

    @property
    def values(self) -> ox.Array:
        return self.to_numpy()

    def __bool__(self) -> NoReturn:
        raise TypeError("a lazy frame has no value to branch on; use `np.where`")

    @property
    def device(self) -> Any:
        return self.to_numpy().device

    @property
    def shape(self) -> tuple[int | None, ...]:
        return self.to_numpy().shape


def _operator(ufunc: Any, order: int = 1) -> Callable[..., Any]:
    return lambda *operands: operands[0].__array_ufunc__(ufunc, "__call__", *operands[::order])


# NumPy's mixin would leave `Array * Series` to the array, and write `+=` into it.
_BINARY = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "truediv": np.divide,
    "floordiv": np.floor_divide,
    "mod": np.mod,
    "pow": np.power,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
}
_OTHERS = {
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
    "eq": np.equal,
    "ne": np.not_equal,
    "neg": np.negative,
    "abs": np.abs,
    "invert": np.invert,
}
for _name, _ufunc in (_BINARY | _OTHERS).items():
    setattr(_Labelled, f"__{_name}__", _operator(_ufunc))
for _name, _ufunc in _BINARY.items():
    setattr(_Labelled, f"__r{_name}__", _operator(_ufunc, -1))


class Series(_Labelled):
    ndim = 1

    def __init__(self, column: Column, name: str = "0") -> None:
        self.column, self.name, self.dtype = column, name, column.values.dtype

    def _like(self, result: Any) -> Any:
        return Series(Column(result), self.name) if result.ndim == 1 else result

    def to_numpy(self) -> ox.Array:
        return self.column.values.copy()

    def to_frame(self, name: str | None = None) -> "DataFrame":
        return DataFrame([name or self.name], [self.column])

    def copy(self) -> "Series":
        return self

    def isna(self) -> Any:
        return self._like(self.column.is_missing)

    def notna(self) -> Any:
        return ~self.isna()

    def fillna(self, value: Any) -> Any:
        return self._like(ox.where(self.column.is_missing, plain(value), get_data(self.values)))

    def astype(self, dtype: Any) -> Any:
        return self._like(self.values.astype(dtype))

    def clip(self, lower: Any = None, upper: Any = None) -> Any:
        return self._like(np.clip(self.values, plain(lower), plain(upper)))

    def abs(self) -> Any:
        return self._like(abs(self.values))

    def isin(self, items: Sequence[Any]) -> Any:
        return self._like(isin(self.values, list(items)))

    def map(self, table: Mapping[Any, float]) -> Any:
        """Always floats, since any batch may have an item that the table lacks."""
        if not isinstance(table, Mapping) or any(isinstance(v, str) for v in table.values()):
            raise TypeError("a lazy series maps only by a dict whose values are numbers")
        found = static_map(self.values, {key: float(v) for key, v in table.items()}, np.nan)
        return self._like(found if get_mask(found) is None else fill_null(found, np.nan))

    isnull, notnull = isna, notna


class DataFrame(_Labelled, Frame):
    ndim = 2

    def _like(self, result: Any) -> Any:
        fits = result.ndim == 2 and width_of(result) == len(self.columns)
        return as_pandas(Frame.of(result, self.columns)) if fits else result

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, str):
            return Series(self.select([key]).parts[0], key)
        if isinstance(key, tuple):
            raise TypeError("a frame is indexed by its columns' names")
        return as_pandas(self.select(list(key)))

    def __getattr__(self, name: str) -> Any:
        if name not in vars(self).get("columns", ()):
            raise AttributeError(f"a lazy frame has no column or method {name!r}")
        return self[name]

    def __setitem__(self, key: Any, values: Any) -> None:
        if not isinstance(key, str):
            for name, column in zip(key, Frame.of(values).parts, strict=True):
                self[name] = Series(column)
            return
        if not isinstance(values, Series):
            rows = (height_of(self),)
            values = Series(Column(ox.broadcast_to(ox.asarray(values), rows)))
        if key not in self.columns:
            self.columns.append(key)
        at, self.whole = self.columns.index(key), None
        self.parts[at : at + 1] = [values.column]

    def __iter__(self) -> Iterator[str]:
        return iter(self.columns)

    def to_numpy(self) -> ox.Array:
        return Frame.to_numpy(self).copy()

    def copy(self) -> Any:
        return as_pandas(self)

    def assign(self, **columns: Any) -> Any:
        result = self.copy()
        for name, values in columns.items():
            result[name] = values(result) if callable(values) else values
        return result

    def drop(self, labels: Any = None, *, axis: int | str = 0, columns: Any = None) -> Any:
        if columns is None and axis not in (1, "columns"):
            raise TypeError("a lazy frame drops only columns")
        dropped = np.atleast_1d(labels if columns is None else columns).tolist()
        return self[[name for name in self.columns if name not in dropped]]

    def rename(self, *, columns: Mapping[str, str]) -> "DataFrame":
        return DataFrame([columns.get(name, name) for name in self.columns], self.parts)

    def _each(self, method: Callable[..., Any], given: Any) -> Any:
        """With a method applied to each column, or to those that `given` has an argument for."""
        own = dict(given) if hasattr(given, "items") else dict.fromkeys(self.columns, given)
        return self.assign(**{name: method(self[name], own[name]) for name in self if name in own})

    def fillna(self, value: Any) -> Any:
        return self._each(Series.fillna, value)

    def astype(self, dtype: Any) -> Any:
        return self._each(Series.astype, dtype)

    def isna(self) -> Any:
        return self.assign(**{name: self[name].isna() for name in self})

    isnull = isna


def as_pandas(frame: Frame) -> DataFrame:
    return DataFrame(frame.columns, frame.parts, frame.whole)


def plain(X: Any) -> Any:
    """With arrays in place of these tables, within lists and tuples too."""
    if type(X) in (list, tuple):
        return type(X)(map(plain, X))
    return X.to_numpy() if isinstance(X, _Labelled) else X


def from_pandas(X: Any) -> Any:
    """What a user's step has made, as it passes between steps."""
    return Frame(X.columns, X.parts, X.whole) if isinstance(X, DataFrame) else plain(X)


class _Arrays(Conversion):
    def read(self, data: object, dtype: ox.DType | None) -> ox.Array | None:
        return data.to_numpy() if isinstance(data, _Labelled) else None


register(_Arrays())
