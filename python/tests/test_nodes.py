"""The nodes that functions take in exact math, so that a guard does not come back unnoticed."""

import math

import numpy as np
import onnxarray as ox
import onnxruntime
import pytest

KEYS = ox.asarray([1.0, 2.0, 3.0])

MOST_NODES = {
    "where(x > 0, x, 2 * x)": 3,
    "where(x >= 0, 2 * x, x)": 4,
    "where((0 < x) & (x < 1), x, 2 * x)": 5,
    "argmax(x)": 6,
    "argmin(m, axis=1, keepdims=True)": 6,
    "argmin(m, axis=1)": 7,
    "tril(m)": 1,
    "triu(m, k=2)": 1,
    "searchsorted(KEYS, m)": 4,
    "searchsorted(KEYS, m, side='right')": 5,
    "any(m, axis=1)": 2,
    "all(m, axis=1)": 4,
    "log1p(x)": 7,
    "expm1(x)": 10,
    "atanh(x)": 16,
    "asinh(x)": 22,
    "atan(x)": 24,
    "acos(x)": 27,
    "asin(x)": 28,
    "remainder(x, -x)": 12,
    "sum(short)": 2,
    "sum(known)": 4,
    "sum(x)": 16,
}


def operators(call, math="exact"):
    shapes = {"x": ("N",), "m": ("N", "M"), "short": (128,), "known": (8000,)}
    inputs = {name: ox.argument(shape=shape, dtype=ox.float64) for name, shape in shapes.items()}
    y = eval(call, vars(ox) | inputs | {"KEYS": KEYS})
    return [node.op_type for node in ox.build(inputs, {"y": y}, math=math).graph.node]


@pytest.mark.parametrize("call", MOST_NODES)
def test_a_function_takes_few_nodes(call):
    assert len(operators(call)) <= MOST_NODES[call]


def test_the_start_of_a_sort_is_not_cut_from_the_whole():
    assert operators("argsort(known)[:5]", math="fast") == ["TopK"]
    assert operators("sort(known)[:5]", math="fast") == ["TopK", "GatherElements"]


@pytest.mark.parametrize("is_known", [True, False])
@pytest.mark.parametrize(
    ("shape", "axis"), [((2, 500_009), 1), ((500_009, 2), 0), ((999, 1001), None)]
)
def test_a_long_sum_does_not_drift(shape, axis, is_known):
    sizes = tuple(size if is_known or size == 2 else None for size in shape)
    x = ox.argument(shape=sizes, dtype=ox.float64)
    model = ox.build({"x": x}, {"y": ox.sum(x, axis=axis)})
    session = onnxruntime.InferenceSession(model.SerializeToString())
    for item in [0.1, 1 / 3, 0.7]:
        (sums,) = session.run(None, {"x": np.full(shape, item)})
        exact = item * (math.prod(shape) // sums.size)
        np.testing.assert_array_max_ulp(sums, np.full(sums.shape, exact), 4)
