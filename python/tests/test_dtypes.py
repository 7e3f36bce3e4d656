"""Text, nulls and times on their way in and out, the helpers, and users' dtypes."""

import copy
import datetime
import json
import pickle
import runpy
from pathlib import Path

import numpy as np
import onnx
import onnxarray as ox
import onnxruntime
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from onnx.reference import ReferenceEvaluator
from onnxarray import extensions as ext

EXAMPLES = Path(__file__).parents[2] / "examples"
SECONDS = ox.DateTime64DType("s")
Category = runpy.run_path(str(EXAMPLES / "category.py"))["Category"]


def items(x):
    return x.unwrap_numpy().tolist()


@pytest.mark.parametrize("dtype", ["?", "u1", ">i4", "f2", "c8", "U3", "M8[ns]", ">m8[ms]"])
@pytest.mark.parametrize("mask", [np.ma.nomask, [[0, 1], [1, 0]]])
def test_masked_arrays_go_in_and_out(dtype, mask):
    data = np.ma.array(np.array([[1, 7], [0, 5]]).astype(dtype), mask=mask).T
    x = ox.asarray(data)
    assert x.dtype is ox.to_nullable_dtype(ox.from_numpy_dtype(data.dtype))
    assert items(x) == data.tolist() == items(pickle.loads(pickle.dumps(x)))
    assert not np.asarray(x)[np.ma.getmaskarray(data)].astype(bool).any()
    assert items(ox.asarray(data[0, 0, ...])) == data[0, 0, ...].tolist()


def test_none_is_null():
    assert ox.asarray([1, None]).dtype == ox.nint64
    assert items(ox.asarray([["a", None], [None, ""]])) == [["a", None], [None, ""]]
    assert items(ox.asarray([2**64 - 1, None], dtype=ox.nuint64)) == [2**64 - 1, None]
    assert items(ox.asarray([None], dtype=ox.nutf8)) == [None]
    assert items(ox.asarray([], dtype=ox.nint8)) == []
    assert items(ox.asarray(np.ma.array(["1", 2], object, mask=[0, 1]), dtype=ox.nint8)) == [
        1,
        None,
    ]
    assert items(ox.asarray([np.ma.array([9], mask=[1]), np.ma.array([1])])) == [[None], [1]]
    texts = np.array(["a", np.nan], np.dtypes.StringDType(na_object=np.nan))
    assert items(ox.asarray(texts)) == ["a", None]
    with pytest.raises(OverflowError):
        ox.asarray([300, None], dtype=ox.nint8)
    x = ox.asarray(["a", "b"], dtype=ox.nutf8)
    x[0] = np.ma.masked
    assert items(x) == [None, "b"]


@pytest.mark.parametrize("read", [bool, int, float, complex])
def test_a_null_is_no_python_scalar(read):
    assert read(ox.asarray(1, dtype=ox.nint8)) == 1
    with pytest.raises(ValueError, match="null"):
        read(ox.asarray(np.ma.array(1, mask=True)))


def test_times_go_in_and_out():
    x = ox.asarray(np.array(["1960-02-29", "NaT"], "M8[D]"))
    assert x.dtype is SECONDS and isinstance(x.dtype, ox.DateTime64DType) and x.dtype.unit == "s"
    assert items(x + datetime.timedelta(hours=1)) == [datetime.datetime(1960, 2, 29, 1), None]
    assert items(x == datetime.date(1960, 2, 29)) == [True, False]
    assert items(x > np.datetime64("1960")) == [True, False]
    assert items(ox.asarray([datetime.date(1, 1, 1), None])) == [datetime.datetime(1, 1, 1), None]
    assert items(ox.asarray(["1970-01-02"], dtype=SECONDS).astype(ox.int64)) == [86400]
    assert SECONDS.unwrap_numpy() == np.dtype("M8[s]")
    for unsupported in [np.timedelta64(1, "M"), np.datetime64(1, "ps")]:
        with pytest.raises(TypeError):
            ox.asarray(unsupported)
    with pytest.raises(TypeError, match='"D"'):
        ox.DateTime64DType("D")
    with pytest.raises(ValueError, match="zone"):
        ox.asarray(datetime.datetime.now(datetime.UTC))


def test_helpers_take_ndonnx_arguments():
    x = ext.make_nullable(ox.asarray([1, 2, 3]), ox.asarray([True, False, False]))
    with pytest.raises(TypeError):
        ext.make_nullable(x, x == 3)
    with pytest.raises(TypeError, match="merge"):
        ext.make_nullable(x, ox.asarray(True))
    merged = ext.make_nullable(x, ox.asarray([False, True, False]), merge_strategy="merge")
    assert items(merged) == [None, None, 3]
    assert items(ext.make_nullable(ox.asarray("a"), None)) == "a"
    assert items(ext.fill_null(x, value=0.5)) == [0.5, 2, 3]
    assert items(ext.get_mask(x)) == [True, False, False] and ext.get_mask(ox.ones(1)) is None
    assert items(ext.isin(x, items={1, 3})) == [False, False, True]
    assert items(ext.isin(ox.asarray(["a"]), [])) == [False]
    assert items(ext.static_map(x, mapping={1: "a", 2: "b"})) == [None, "b", "MISSING"]
    assert items(ext.static_map(x, {2: True})) == [None, True, False]
    assert items(ext.static_map(x, {}, default=1.5)) == [None, 1.5, 1.5]
    with pytest.raises(ValueError, match="default"):
        ext.static_map(x, {})
    ext.put(x, ox.asarray([0, -1]), ox.asarray([7, None]))
    assert items(x) == [7, 2, None]


def test_predicates():
    dtypes = [ox.bool, ox.utf8, ox.int8, ox.uint8, ox.float16, ox.nbool, ox.nuint8, ox.nfloat32]
    expected = {
        "onnx": "bool utf8 int8 uint8 float16",
        "numeric": "int8 uint8 float16",
        "float": "float16",
        "integer": "int8 uint8",
        "signed_integer": "int8",
        "unsigned_integer": "uint8",
        "nullable": "nbool nuint8 nfloat32",
        "nullable_numeric": "nuint8 nfloat32",
        "nullable_integer": "nuint8",
        "nullable_float": "nfloat32",
    }
    for kind, names in expected.items():
        matches = filter(getattr(ext, f"is_{kind}_dtype"), [*dtypes, SECONDS])
        assert list(map(str, matches)) == names.split()
    assert ext.is_time_unit("us") and not ext.is_time_unit("D")


def test_a_users_dtype_gets_movement_nulls_and_export():
    size = Category("small", "medium", "large")
    nullable = ox.to_nullable_dtype(size)
    x = ox.asarray(["large", None, "small", "medium"], dtype=nullable)
    assert items(ox.sort(x)) == ["small", "medium", "large", None]
    assert items(ox.where(x > "small", x, "large")) == ["large", None, "large", "medium"]
    assert items(ox.concat([x[-1:], ox.asarray(["small"])])) == ["medium", "small"]
    assert ox.min(ext.fill_null(x, "large")).dtype is size
    assert size == Category(*size.labels) != Category("small")

    text = ox.argument(shape=("N",), dtype=ox.nutf8)
    model = ox.build({"text": text}, {"top": ox.max(text.astype(nullable))})
    entry = json.loads(model.metadata_props[0].value)["output_schema"]["top"]
    assert (entry["type_name"], json.loads(entry["meta"]["labels"])[2]) == ("NCategory", "large")
    top = ox.Session(model, dtypes=[size]).run({"text": ["medium", None, "small"]})["top"]
    assert (top.dtype, items(top)) == (nullable, "medium")

    bad_code = ext.make_nullable(size.assemble(code=ox.asarray([99], dtype=ox.uint8)), [True])
    assert items(bad_code.astype(ox.nutf8)) == [None]


class Point(ox.CustomDType):
    def __init__(self, answer=None):
        super().__init__("point", {"x": ox.int8, "y": ox.nutf8})
        self.answer = answer

    def apply(self, operation, operands):
        return self.answer(operation, operands)


def test_a_users_dtype_prints_and_pickles():
    x = Point("state").assemble(
        x=ox.asarray([1], dtype=ox.int8), y=ox.asarray(["a"], dtype=ox.nutf8)
    )
    assert repr(x) == 'array([{x: 1, y: "a"}], dtype=point)'
    for clone in [pickle.loads(pickle.dumps(x)), copy.deepcopy(x)]:
        assert (repr(clone), clone.dtype.answer) == (repr(x), "state")


@pytest.mark.parametrize(
    ("answer", "error"),
    [
        (lambda operation, operands: None, TypeError),
        (lambda operation, operands: 1 / 0, ZeroDivisionError),
        (lambda operation, operands: "text", TypeError),
        (lambda operation, operands: operands[0], TypeError),
        (lambda operation, operands: operation(*operands), RecursionError),
    ],
)
def test_a_faulty_dtype_raises(answer, error):
    with pytest.raises(error):
        ox.sort(ox.zeros(1000, dtype=Point(answer)))


def reference_pipeline(example, region, mileage, income, born, applied):
    def parts(dates):
        years, months, days = (dates.astype(f"M8[{unit}]") for unit in "YMD")
        return years.astype(int), (months - years).astype(int) * 100 + (days - months).astype(int)

    (birth_year, birthday), (year, day) = parts(born.data), parts(applied)
    age = np.ma.array(year - birth_year - (day < birthday), mask=born.mask)
    risks, typical = example["REGION_RISK"], example["TYPICAL"]
    features = [
        [risks.get(name, 0.0) for name in region.filled("unknown")],
        mileage.filled(str(typical["mileage"])).astype(int),
        income.filled(typical["income"]),
        income.mask,
        age.filled(typical["age"]),
    ]
    return age, 1 / (1 + np.exp(-np.stack(features, axis=1) @ example["WEIGHTS"]))


@pytest.mark.parametrize("rows", [0, 1, 50_000])
def test_the_pipeline_example_matches_numpy(rows):
    example, random = runpy.run_path(str(EXAMPLES / "pipeline.py")), np.random.default_rng(rows)

    def hiding(data, hidden):
        mask = random.random(rows) < 0.2
        return np.ma.array(np.where(mask, hidden, data), mask=mask)

    batch = {
        "region": hiding(random.choice(["north", "south", "Zürich", "", "unknown"], rows), "north"),
        "mileage": hiding(random.integers(0, 50_000, rows).astype(str), "n/a"),
        "income": hiding(random.uniform(0, 1e5, rows), np.nan),
        "born": hiding(random.integers(-3e9, 1e9, rows).astype("M8[s]"), np.datetime64("NaT")),
        "applied": random.integers(1e9, 2e9, rows).astype("M8[s]"),
    }
    age, risk = reference_pipeline(example, **batch)
    model = example["export"]().SerializeToString()
    onnx.checker.check_model(model, full_check=True)
    eager = example["score"]({name: ox.asarray(column) for name, column in batch.items()})
    for outputs in [eager, ox.Session(model).run(batch)]:
        assert items(outputs["age"]) == age.tolist()
        assert_allclose(outputs["risk"], risk, rtol=1e-12)

    # A server without this library feeds the tensors.
    feeds = {"applied": batch.pop("applied").view(np.int64)}
    for name, column in batch.items():
        values = column.data.view(np.int64) if name == "born" else column.data
        feeds |= {f"{name}_values": values, f"{name}_null": column.mask}
    null, served = onnxruntime.InferenceSession(model).run(["age_null", "risk"], feeds)
    assert_array_equal(null, age.mask)
    assert_allclose(served, risk, rtol=1e-12)


@pytest.mark.filterwarnings("ignore:invalid value encountered in cast")
@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_a_float_becomes_the_same_text_on_the_reference_evaluator(dtype):
    data = np.array([1, 0, -0.0, 100, -2.5, 0.125, np.nan, np.inf, -np.inf], dtype)
    x = ox.argument(shape=("N",), dtype=data.dtype)
    model = ox.build({"x": x}, {"y": x.astype(ox.utf8)})
    [texts] = ReferenceEvaluator(model).run(None, {"x": data})
    assert texts.tolist() == items(ox.Session(model).run({"x": data})["y"])
    assert texts.tolist() == data.astype(str).tolist()
