"""pandas' data in `asarray`, sessions and Dask. What is missing there is null here."""

import datetime as dt

import dask.dataframe as dd
import numpy as np
import onnxarray as ox
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from onnxarray.dask import map_frame

BIG, TEXTS, ARROW = [2**60 + 1, -3], ["a", "nan"], pd.ArrowDtype
DATES = np.array(["2024-07-01T10:00:00.000000001", "1969-12-31"], "M8[ns]")
DAYS, SPANS = DATES.astype("M8[D]"), np.array([90, -1], "m8[s]")
ZONED = pd.Series(DATES).dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")

# Columns that miss nothing, each with its values in NumPy.
COLUMNS = [
    *[(pd.Series(BIG, dtype=kind), BIG) for kind in ("Int64", "int64[pyarrow]", "category")],
    (pd.Series([2**64 - 1, 0], dtype="UInt64"), np.array([2**64 - 1, 0], "u8")),
    (pd.Series([1, 2], dtype="Int8"), np.array([1, 2], "i1")),
    *[(pd.Series([True, False], dtype=k), [True, False]) for k in ("boolean", "bool[pyarrow]")],
    *[(pd.Series([0.5, 2], dtype=k), np.float32([0.5, 2])) for k in ("Float32", "float[pyarrow]")],
    (pd.Series([0.5, 2], dtype="Float64"), [0.5, 2]),
    *[
        (pd.Series(TEXTS, dtype=kind), TEXTS)
        for kind in ("str", "string[python]", "string[pyarrow]", "category", object)
    ],
    *[(pd.Series(TEXTS, dtype=ARROW(kind)), TEXTS) for kind in (pa.string(), pa.large_string())],
    (pd.Series(TEXTS, dtype=ARROW(pa.dictionary(pa.int8(), pa.string()))), TEXTS),
    (pd.Series(BIG, dtype=ARROW(pa.dictionary(pa.int8(), pa.int64()))), BIG),
    (pd.Series(DATES), DATES),
    (pd.Series(SPANS), SPANS),
    (pd.Series(SPANS).astype(ARROW(pa.duration("s"))), SPANS),
    (ZONED, DATES),
    (ZONED.astype("category"), DATES),
    (ZONED.astype(ARROW(pa.timestamp("ns", "Asia/Tokyo"))), DATES),
    (pd.Series(DAYS.tolist(), dtype=ARROW(pa.date32())), DAYS.astype("M8[ms]")),
]
OBJECTS = [
    (pd.Series(BIG, dtype=object), BIG),
    (pd.Series([True, False], dtype=object), [True, False]),
    (pd.Series(DAYS.tolist(), dtype=object), DAYS.astype("M8[s]")),
    (ZONED.astype(object), DATES),
]


def each(cases):
    return pytest.mark.parametrize(
        ("column", "values"), cases, ids=[str(c.dtype) for c, _ in cases]
    )


def with_gap(column):
    return column.reindex([0, 9, 1]).reset_index(drop=True)


def check_gap(x, values):
    data = x.unwrap_numpy()
    assert data.mask.tolist() == [False, True, False]
    assert_array_equal(data.compressed(), np.asarray(values), strict=True)


def identity(dtype, shape=("N",)):
    x = ox.argument(shape=shape, dtype=dtype)
    return ox.build({"x": x}, {"y": x[::1, ...]})


@each(COLUMNS + OBJECTS)
def test_what_is_missing_is_null(column, values):
    plain, gapped = ox.asarray(values).dtype, with_gap(column)
    nullable = ox.to_nullable_dtype(plain)
    assert_array_equal(ox.asarray(column).unwrap_numpy(), np.asarray(values), strict=True)
    assert ox.asarray(column, dtype=nullable).dtype == nullable
    for data in (gapped, gapped.array, pd.Index(gapped)):
        check_gap(ox.asarray(data), values)
        check_gap(ox.asarray(data, dtype=nullable), values)
    check_gap(ox.asarray(pd.DataFrame({"a": gapped, "b": gapped}))[:, 1], values)
    check_gap(ox.asarray([gapped], dtype=nullable)[0, :], values)
    check_gap(ox.Session(identity(nullable)).run({"x": gapped})["y"], values)


@each(COLUMNS)
def test_dask_scores_every_column(column, values):
    plain = ox.asarray(values).dtype
    whole = map_frame(identity(plain), dd.from_pandas(column.to_frame("x"), 2))
    assert whole.compute().dtypes.equals(whole.dtypes)
    assert_array_equal(ox.asarray(whole.compute()["y"]).unwrap_numpy(), values, strict=True)
    # One partition holds only the gap.
    frame = dd.from_pandas(with_gap(column).to_frame("x"), 3)
    scored = map_frame(identity(ox.to_nullable_dtype(plain)), frame)
    assert scored.compute().dtypes.equals(scored.dtypes)
    check_gap(ox.asarray(scored.compute()["y"]), values)


def test_dask_scores_categories_that_it_does_not_know_yet():
    frame = dd.from_pandas(pd.DataFrame({"x": pd.array([BIG[0], None, BIG[1]])}), 3)
    scored = map_frame(identity(ox.nint64), frame.astype("category"))
    check_gap(ox.asarray(scored.compute()["y"]), BIG)


def test_a_nan_is_not_missing():
    floats = pd.Series([np.nan])
    assert ox.asarray(floats).dtype == ox.asarray(floats.array).dtype == ox.float64
    x = ox.argument(shape=("N",), dtype=ox.nfloat64)
    frame = dd.from_pandas(pd.DataFrame({"x": pd.array([0.0, None, 2.0], dtype="Float64")}), 2)
    scored = map_frame(ox.build({"x": x}, {"y": x / x}), frame).compute()
    check_gap(ox.asarray(scored["y"]), [np.nan, 1.0])


def test_where_no_null_may_be():
    for column, dtype, expected in [
        (pd.Series([0.5, None], dtype="Float64"), ox.float64, [0.5, np.nan]),
        (pd.Series([3, None], dtype="Int64"), ox.float64, [3, np.nan]),
        (pd.Series([dt.timedelta(0), None], dtype="m8[s]"), ox.TimeDelta64DType("s"), [0, "NaT"]),
    ]:
        for x in (
            ox.asarray(column, dtype=dtype),
            ox.Session(identity(dtype)).run({"x": column})["y"],
            ox.inline(identity(dtype))(x=column)["y"],
        ):
            assert_array_equal(x.unwrap_numpy(), np.array(expected, str(dtype)), strict=True)
    with pytest.raises(ValueError, match="missing values, which utf8 cannot hold; use nutf8"):
        ox.asarray(pd.Series(["a", None]), dtype=ox.utf8)
    with pytest.raises(ValueError, match="input 'x': the data has missing values"):
        ox.Session(identity(ox.int64)).run({"x": pd.Series([1, None], dtype="Int64")})


def test_a_raw_operator_takes_a_missing_float_as_nan():
    [y] = ox.Operator("Neg")(pd.Series([0.5, None], dtype="Float64"))
    assert_array_equal(y.unwrap_numpy(), [-0.5, np.nan], strict=True)


@pytest.mark.parametrize(
    ("dtype", "values"), [(ox.int64, [1, 0]), (ox.bool, [True, False]), (ox.utf8, ["1.0", "0.0"])]
)
def test_a_nan_is_missing_for_a_dtype_that_has_none(dtype, values):
    column = pd.Series([1, None, 0])
    check_gap(ox.asarray(column, dtype=ox.to_nullable_dtype(dtype)), values)
    with pytest.raises(ValueError, match=f"missing values, which {dtype} cannot hold"):
        ox.asarray(column, dtype=dtype)


def test_each_column_of_a_frame_is_converted_by_itself():
    frame = pd.DataFrame({"a": pd.array([BIG[0], None, BIG[1]]), "b": [1.0, 2.0, 3.0]})
    check_gap(ox.asarray(frame, dtype=ox.nint64)[:, 0], BIG)
    assert ox.asarray(frame[[]]).shape == (3, 0)


@pytest.mark.parametrize("mark", [None, np.nan, pd.NA, pd.NaT])
def test_the_marks_that_pandas_leaves_in_numpy(mark):
    items = ["a", mark, "nan"]
    check_gap(ox.asarray(np.array(items, object)), TEXTS)
    check_gap(ox.asarray(items, dtype=ox.nutf8), TEXTS)


def test_a_dtype_without_a_counterpart_is_named():
    with pytest.raises(TypeError, match=r"pandas' period\[D\]"):
        ox.asarray(pd.period_range("2024-01-01", periods=2))
