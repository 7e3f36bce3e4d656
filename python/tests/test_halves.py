"""Bfloat16 at the edges of a model, and fast math in floats of 16 bits."""

import json
import pickle

import numpy as np
import onnxarray as ox
import pytest
from ml_dtypes import bfloat16, finfo
from numpy.testing import assert_allclose, assert_array_equal
from one_input import export, run

X = np.array([[1.001, -3.14159, 257], [1e-40, 3e38, 0.1]]).astype(bfloat16)

each_half = pytest.mark.parametrize("half", [np.float16, bfloat16])


def test_it_converts_to_and_from_numpy():
    x = ox.asarray(X)
    assert x.dtype == ox.bfloat16 == ox.asarray([0.1], dtype="bfloat16").dtype
    assert_array_equal(pickle.loads(pickle.dumps(x)).unwrap_numpy(), X, strict=True)
    assert repr(x[0]) == "array([1, -3.14062, 256], dtype=bfloat16)"
    assert ox.astype(x[0], ox.utf8).unwrap_numpy().tolist() == ["1.0", "-3.14", "256.0"]
    ours, theirs = ox.finfo(ox.bfloat16), finfo(bfloat16)
    for limit in "bits", "eps", "max", "min", "smallest_normal":
        assert getattr(ours, limit) == float(getattr(theirs, limit))


@pytest.mark.parametrize(
    ("other", "common"),
    [("bool", "bfloat16"), ("uint8", "bfloat16"), ("int16", "float32"), ("float16", "float32")],
)
def test_it_promotes_to_the_narrowest_float_that_holds_both(other, common):
    assert ox.result_type(ox.bfloat16, getattr(ox, other)) == getattr(ox, common)


def test_a_model_takes_and_gives_it():
    model = export(lambda x: x * X[0], X)
    with np.errstate(over="ignore"):
        assert_array_equal(run(model, X), X * X[0], strict=True)
    schema = json.loads({own.key: own.value for own in model.metadata_props}["ndonnx_schema"])
    entry = {"author": "onnxarray", "type_name": "BFloat16", "meta": None}
    assert schema["input_schema"]["x"] == entry


def test_a_raw_operator_gives_it_where_that_is_stated():
    transpose = ox.Operator("Transpose", outputs=[((3, None), ox.bfloat16)])
    for y in transpose(X)[0].unwrap_numpy(), run(export(lambda x: transpose(x)[0], X), X):
        assert_array_equal(y, X.T, strict=True)


def test_it_may_be_null():
    x = ox.argument(shape=("N",), dtype=ox.nbfloat16)
    session = ox.Session(ox.build({"x": x}, {"y": ox.mean(x)}))
    y = session.run({"x": ox.asarray([256, None, 1, 1], dtype=ox.nbfloat16)})["y"]
    assert (y.dtype, float(y)) == (ox.nbfloat16, 86)


def test_it_passes_through_loops_and_transforms():
    def total(x):
        return ox.sum(ox.scan(lambda product, row: (product * row, None), x[0], x)[0])

    x = np.array([[1, 2], [3, 0.5]], bfloat16)
    for slopes in ox.grad(total)(x).unwrap_numpy(), run(export(ox.grad(total), x), x):
        assert_array_equal(slopes, np.array([[6, 2], [1, 4]], bfloat16), strict=True)


@each_half
def test_fast_math_casts_only_inputs_weights_and_outputs(half):
    random = np.random.default_rng(0)
    x, w = (random.normal(size=shape).astype(half) / half(4) for shape in [(5, 32), (32, 32)])

    def attend(x, w, xp):
        centered = x - xp.mean(x, axis=-1, keepdims=True)
        h = centered / xp.sqrt(xp.mean(centered**2, axis=-1, keepdims=True) + 1e-3)
        heads = xp.permute_dims(xp.reshape(h @ w, (-1, 4, 8)), (1, 0, 2))
        scores = xp.exp(heads @ heads.mT / 16)
        mixed = scores / xp.sum(scores, axis=-1, keepdims=True) @ heads
        return x + xp.tanh(xp.reshape(xp.permute_dims(mixed, (1, 0, 2)), (-1, 32)))

    model = export(lambda x: attend(x, w, ox), x, math="fast")
    assert [node.op_type for node in model.graph.node].count("Cast") == 3
    y = run(model, x)
    assert y.dtype == half
    expected = attend(x.astype(float), w.astype(float), np)
    assert_allclose(y.astype(float), expected, atol=2 * float(finfo(half).eps))


@each_half
def test_fast_math_compares_what_it_would_give_out(half):
    x = np.arange(1, 9).astype(half)
    thirds = x / half(3)
    assert run(export(lambda x: x / 3 == thirds, x, math="fast"), x).all()
    wide = np.float32([1 + 2**-13])
    model = export(lambda x: ox.astype(ox.astype(x, half) - 1, ox.float32), wide, math="fast")
    assert run(model, wide) == 0
