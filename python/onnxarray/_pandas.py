"""How pandas' columns and frames convert. They are nullable if anything is missing."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._convert import Conversion, create, from_numpy, register
from ._native.array import Array
from ._native.creation import zeros
from ._native.data_types import astype, isdtype
from ._native.dtype import DType, utf8
from ._native.dtypes import fill_null, to_non_nullable_dtype, with_nulls
from ._native.manipulation import concat, stack
from ._time import DateTime64DType, TimeDelta64DType

# What `infer_dtype` calls objects that are Python's numbers.
_NUMBERS = ("integer", "floating", "mixed-integer-float")


def is_pandas(data: object) -> bool:
    # Its objects exist only once something else has imported it.
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(
        data, (pandas.DataFrame, pandas.Series, pandas.Index, pandas.api.extensions.ExtensionArray)
    )


def without_nulls(x: Array) -> Array:
    """pandas' data where no null may be: NaN and NaT mark what is missing, as in its `to_numpy`."""
    dtype = to_non_nullable_dtype(x.dtype)
    if dtype == x.dtype or isinstance(dtype, DateTime64DType | TimeDelta64DType):
        return astype(x, dtype, copy=False)
    if isdtype(dtype, ("real floating", "complex floating")):
        return fill_null(x, np.nan)
    raise ValueError(
        f"the data has missing values, which {dtype} cannot hold; use {x.dtype}, or fill them"
    )


class _Pandas(Conversion):
    def read(self, data: Any, dtype: DType | None) -> Array | None:
        if not is_pandas(data):
            return None
        inner = None if dtype is None else to_non_nullable_dtype(dtype)
        if data.ndim == 1:
            x = _from_column(data, inner)
        elif columns := [_from_column(column, inner) for _, column in data.items()]:
            x = stack(columns, axis=1)
        else:
            x = zeros(data.shape, dtype=inner)
        return without_nulls(x) if dtype is not None and dtype == inner else x


def _from_column(column: Any, dtype: DType | None) -> Array:
    import pandas

    if type(column) is pandas.arrays.NumpyExtensionArray:
        column = pandas.Series(column)
    # NaN is a value in NumPy's floats, unless `dtype` has none. Its other numbers miss nothing.
    lacks_nan = dtype is not None and (dtype == utf8 or isdtype(dtype, ("bool", "integral")))
    stored = column.dtype.subtype if isinstance(column.dtype, pandas.SparseDtype) else column.dtype
    if isinstance(stored, np.dtype) and stored.kind in ("biuc" if lacks_nan else "biufc"):
        return create(np.asarray(column, dtype=stored), dtype)
    missing = np.asarray(column.isna())
    # With a missing value among them, pandas would give integers as floats.
    is_whole = isinstance(column, pandas.Series) and not missing.any()
    values = _values(column if is_whole else pandas.Series(column[~missing], dtype=column.dtype))
    try:
        present = create(values, dtype)
    except TypeError as error:
        raise TypeError(f"cannot read pandas' {column.dtype}: {error}") from error
    if not missing.any():
        return present
    padded = concat([zeros(1, dtype=present.dtype), present])
    positions = np.where(missing, 0, np.cumsum(~missing))
    return with_nulls(padded[positions], from_numpy(missing))


def _values(column: Any) -> NDArray[Any] | list[Any]:
    """The items of a series that misses none. Dates with a zone are in UTC."""
    import pandas

    if column.dtype == object:
        if pandas.api.types.infer_dtype(column) in _NUMBERS:
            return list(column)
        column = column.infer_objects()
    dtype = column.dtype
    if isinstance(dtype, pandas.CategoricalDtype):
        return _values(pandas.Series(dtype.categories.take(column.cat.codes)))
    if isinstance(dtype, pandas.ArrowDtype) and hasattr(dtype.pyarrow_dtype, "index_type"):
        return _values(column.astype(pandas.ArrowDtype(dtype.pyarrow_dtype.value_type)))
    if isinstance(dtype, pandas.DatetimeTZDtype):
        dtype = dtype.base
    dtype = getattr(dtype, "numpy_dtype", dtype)
    # NumPy's own strings would all be as wide as the longest.
    return np.asarray(column.to_numpy(dtype if dtype.kind in "biufcmM" else object))


register(_Pandas())
