"""Lazy constants and raw operators beside the nodes that the runtime's optimizer would rewrite."""

import numpy as np
import onnx
import onnxarray as ox
import onnxruntime
import pytest
from numpy.testing import assert_array_equal

NEAR_ONE = 1 + 1e-9
X = np.array([1.0, 2.0, 3.0])
SQUARE = np.arange(9, dtype=np.float32).reshape(3, 3)


def run(function, *values, math="exact"):
    values = {f"x{i}": np.asarray(value) for i, value in enumerate(values)}
    inputs = {name: ox.argument(shape=x.shape, dtype=x.dtype) for name, x in values.items()}
    model = ox.build(inputs, {"y": function(*inputs.values())}, math=math)
    return onnxruntime.InferenceSession(model.SerializeToString()).run(None, values)[0]


def lazy(value):
    return ox.asarray(value).lazy()


def raw(name, *operands, like=None, **attributes):
    outputs = [] if like is None else [(like.shape, like.dtype)]
    return ox.Operator(name, attributes=attributes, outputs=outputs)(*operands)[0]


def inlined(text):
    return ox.inline(onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": 21]> {text}'))


@pytest.mark.parametrize("constant", [lazy, ox.asarray])
def test_a_factor_near_one_survives_beside_one_that_is_folded(constant):
    y = run(lambda x: x + constant([NEAR_ONE]) * (lazy([3.0]) + 1), X)
    assert_array_equal(y, X + NEAR_ONE * 4)


def test_a_factor_near_one_survives_as_the_output_of_a_model():
    model = inlined(
        "g (double[3] x) => (double[3] y, double c)"
        "{ y = Neg(x) c = Constant<value=double{1.000000001}>() }"
    )
    assert_array_equal(run(lambda x: -ox.multiply(*model(x=x).values()), X), X * NEAR_ONE)


def test_a_size_that_folds_to_zero_still_broadcasts():
    assert run(lambda x, w: -ox.broadcast_arrays(-w, x[: lazy(1) - 1])[0], X, X[:1]).shape == (0,)
    nothing = lazy([1, 2, 3])[lazy([1, 2, 3]) > 5]
    assert run(lambda x: -(-x + nothing), [[1], [2]]).shape == (2, 0)


def test_a_transpose_survives_a_branch_on_a_known_shape():
    def product(m, w):
        size = raw("Shape", w, like=ox.asarray([3]))[0]
        return ox.cond(size > 0, lambda: m.mT, lambda: m) @ w

    assert_array_equal(run(product, SQUARE, SQUARE[1]), SQUARE.T @ SQUARE[1])


@pytest.mark.parametrize("index", [lambda: lazy(7), lambda: lazy(2) + 5])
def test_a_bad_lazy_index_is_harmless_in_a_branch_that_is_not_taken(index):
    assert run(lambda p, x: ox.cond(p, lambda: x[0], lambda: lazy(X)[index()]), True, X) == 1


@pytest.mark.parametrize("dtype", ["float32", "float64", "int32"])
def test_a_raw_relu_may_be_clipped(dtype):
    assert_array_equal(run(lambda x: ox.clip(raw("Relu", x), 1, 2), X.astype(dtype)), [1, 2, 2])


def test_a_raw_float16_result_is_rounded_before_it_is_widened():
    y = run(lambda x: ox.astype(raw("Add", x, ox.ones_like(x)), ox.float32), np.float16([2048]))
    assert_array_equal(y, np.float16([2048]) + 1)


def test_a_raw_cast_does_not_merge_with_the_one_before():
    x, like = np.array([2.0**31 + 5]), ox.zeros(1, dtype=ox.int32)
    y = run(lambda x: raw("Cast", ox.astype(x, ox.int64), like=like, to=onnx.TensorProto.INT32), x)
    assert_array_equal(y, x.astype(np.int64).astype(np.int32))


def test_a_raw_product_keeps_the_transpose_and_the_factor_before_it():
    y = run(lambda m, w: raw("MatMul", m.mT, w, like=w), SQUARE, SQUARE[1])
    assert_array_equal(y, SQUARE.T @ SQUARE[1])
    large = np.full((3, 3), 2.0**80, np.float32)
    y = run(lambda m: raw("MatMul", m * 2.0**-100, m, like=m), large)
    assert_array_equal(y, (large * np.float32(2.0**-100)) @ large)


def test_a_raw_mul_loads_behind_a_float64_sigmoid():
    y = run(lambda x: raw("Mul", x, ox.extra.sigmoid(x)), X, math="fast")
    np.testing.assert_allclose(y, X / (1 + np.exp(-X)))


def test_a_raw_where_keeps_a_negative_zero_behind_a_not():
    assert np.signbit(run(lambda x: raw("Where", ~(x > 0), x, x * -0.0, like=x), X)).all()


def test_a_raw_gather_refuses_a_range_that_is_too_long():
    gather = ox.Operator("Gather", outputs=[((None,), ox.float64)])
    with pytest.raises(Exception, match="out of data bounds"):
        run(lambda x, n: gather(x, ox.arange(n))[0], X, 5)


@pytest.mark.parametrize("math", ["exact", "fast"])
@pytest.mark.parametrize("dtype", [ox.int32, ox.float32, ox.float64])
def test_a_negative_ceiling_makes_any_operand_negative(dtype, math):
    def clipped(x):
        return ox.clip(ox.astype(x, dtype), -5, -2)

    assert_array_equal(run(lambda x: abs(clipped(x)), np.uint8(X), math=math), [2, 2, 2])
    assert_array_equal(run(lambda x: 7 // clipped(x), np.uint8(X), math=math), [-4, -4, -4])
