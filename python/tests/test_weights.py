"""Quantized and tied weights: their values, their bytes, and what the runtime makes of them."""

import numpy as np
import onnx
import onnxarray as ox
import onnxruntime
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from one_input import export, run

RANDOM = np.random.default_rng(0)
# The last block is short, and the codes do not fill a whole number of bytes.
W = RANDOM.normal(size=(81, 75)).astype(np.float32)
X = RANDOM.normal(size=(3, 81)).astype(np.float32)
IDS = np.array([[0, 74, -1], [33, -75, 32]])
IS_OLDEST = onnxruntime.__version__.startswith("1.22.")

each_width = pytest.mark.parametrize("bits", [8, 4])


def rounded(w, bits, block=32):
    def of_block(rows):
        scale = np.abs(rows).max(axis=0) / (2 ** (bits - 1) - 1)
        return np.round(rows / scale) * scale

    return np.concatenate([of_block(w[i : i + block]) for i in range(0, len(w), block)])


def nodes(graph):
    for node in graph.node:
        yield node
        for attribute in node.attribute:
            yield from nodes(attribute.g)


def optimized(model, folder):
    options = onnxruntime.SessionOptions()
    options.optimized_model_filepath = str(folder / "optimized.onnx")
    options.log_severity_level = 3
    onnxruntime.InferenceSession(model.SerializeToString(), options)
    return onnx.load(options.optimized_model_filepath, load_external_data=False).graph


def operators(model, folder):
    return [node.op_type for node in nodes(optimized(model, folder))]


def stored(model):
    return sum(len(tensor.raw_data) for tensor in model.graph.initializer)


def assert_near(actual, expected):
    """A fused product rounds its other operand to 8 bits."""
    assert actual.shape == expected.shape
    assert_allclose(actual, expected, rtol=0, atol=0.02 * np.abs(expected).max(initial=0))


def repeat(step, x):
    return ox.while_loop(lambda s: s[0] < 2, lambda s: (s[0] + 1, step(s[1])), (0, x))[1]


def scanned(step, x):
    return ox.scan(lambda h, _: (step(h), None), x, ox.arange(2))[0]


def called(step, x):
    inner = ox.function(step, name="step")
    return repeat(inner, x)


def branched(step, x):
    return ox.cond(x[0, 0] < 100, lambda: step(step(x)), lambda: x)


def unrolled(step, x):
    return step(step(x))


each_body = pytest.mark.parametrize("twice", [repeat, scanned, called, branched, unrolled])


@each_width
@pytest.mark.parametrize("block", [16, 256])
def test_each_weight_is_the_nearest_multiple_of_its_scale(bits, block):
    w, expected = ox.nn.quantize(W, bits, block), rounded(W, bits, block)
    assert_array_equal(w.unwrap_numpy(), expected, strict=True)
    assert_array_equal(run(export(lambda x: x + w, W), 0 * W), expected, strict=True)
    assert_near(run(export(lambda x: x @ w, X), X), X @ expected)
    assert_allclose((ox.asarray(X) @ w).unwrap_numpy(), X @ expected, atol=1e-4)


@each_width
def test_extreme_weights_stay_finite(bits):
    w = np.array([[0, 1e-45, np.finfo(np.float32).max]], np.float32)
    assert_allclose(ox.nn.quantize(w, bits).unwrap_numpy(), w, rtol=1e-6, atol=1e-38)
    assert ox.nn.quantize(w[:0], bits).shape == (0, 3)


@pytest.mark.parametrize(("bits", "share"), [(8, 0.3), (4, 0.18)])
def test_a_table_that_also_gives_logits_is_stored_once_and_never_decoded(bits, share, tmp_path):
    data = RANDOM.normal(size=(75, 128)).astype(np.float32)
    table, expected = ox.nn.quantize(data.T, bits).mT, rounded(data.T, bits).T
    model = export(lambda ids: table[ids] @ table.mT, IDS)
    assert stored(model) < share * data.nbytes
    assert_near(run(model, IDS), expected[IDS] @ expected.T)
    if bits == 4 or not IS_OLDEST:
        found = operators(model, tmp_path)
        assert (found.count("MatMulNBits"), found.count("DequantizeLinear")) == (1, 1)


@each_width
@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("turn", [lambda w: w, lambda w: w.mT], ids=["plain", "transposed"])
def test_picks_decode_only_their_own_codes(bits, axis, turn, tmp_path):
    w, expected = turn(ox.nn.quantize(W, bits)), turn(rounded(W, bits))
    before = (slice(None),) * axis
    picks = [lambda t, i: t[*before, i], lambda t, i: t[*before, i[0, 1]]]
    for pick in [*picks, lambda t, i: t[*before, i[0, 0] + 1 : i[0, 1] : 2]]:
        model = export(lambda ids, pick=pick: pick(w, ids), IDS)
        assert_array_equal(run(model, IDS), pick(expected, IDS), strict=True)
        graph = optimized(model, tmp_path)
        codes = {tensor.name for tensor in graph.initializer if sorted(tensor.dims) == [75, 81]}
        assert {node.op_type for node in graph.node if codes & set(node.input)} == {"Gather"}
    assert run(export(lambda ids: w[*before, ids], IDS), IDS[:0]).size == 0
    with pytest.raises(Exception, match="out of"):
        run(export(lambda ids: w[*before, ids], IDS), IDS + 7)


@each_width
@each_body
@pytest.mark.parametrize("math", ["exact", "fast"])
def test_each_product_is_fused_wherever_it_is(bits, twice, math, tmp_path):
    data, x = W[:75] / 8, X[:, :75]
    w, expected = ox.nn.quantize(data, bits), rounded(data, bits)

    def step(h, w=w):
        return (h @ w + x[0]) * 0.5 + w.mT[(h[:, 0] > 100).astype(np.int64)]

    model = export(lambda h: twice(step, h @ w), x, math=math)
    assert stored(model) < (bits / 32 + 0.08) * data.nbytes
    assert_near(run(model, x), step(step(x @ expected, expected), expected))
    if bits == 4 or not IS_OLDEST:
        assert not {"MatMul", "Gemm", "FusedMatMul"} & set(operators(model, tmp_path))


def test_products_stay_fused_as_operands_and_when_joined(tmp_path):
    layer = ox.function(lambda x, w: x @ w + 1, name="layer")

    def joined(x, a, b):
        return ox.concat([x @ a + 1, x @ b + 1, layer(x, a), layer(x, b)], axis=1)

    model = export(lambda x: joined(x, ox.nn.quantize(W, 4), ox.nn.quantize(W**2, 4)), X)
    assert_near(run(model, X), np.tile(X @ np.hstack([rounded(W, 4), rounded(W**2, 4)]) + 1, 2))
    assert operators(model, tmp_path).count("MatMulNBits") == 4


@each_width
def test_products_of_any_rank_and_side(bits):
    w, expected = ox.nn.quantize(W, bits), rounded(W, bits)
    products = [
        lambda x, w: x[0] @ w,
        lambda x, w: x[None] @ w + 1,
        lambda x, w: w.mT @ x.mT,
        lambda x, w: x[:, :75] @ w.mT,
        lambda x, w: x[3:] @ w,
    ]
    for product in products:
        assert_near(run(export(lambda x, f=product: f(x, w), X), X), product(X, expected))
    assert_near(run(export(lambda _: w.mT.lazy() @ w, X), X), expected.T @ expected)


@each_width
def test_transforms_keep_the_codes(bits):
    w, expected = ox.nn.quantize(W, bits), rounded(W, bits)
    slopes = ox.vmap(ox.grad(lambda row: ox.sum((row @ w) ** 2)))
    model = export(slopes, X)
    assert stored(model) < (bits / 32 + 0.05) * W.nbytes
    for actual in run(model, X), slopes(X).unwrap_numpy(), ox.jit(slopes)(X).unwrap_numpy():
        assert_near(actual, 2 * X @ expected @ expected.T)


@pytest.mark.parametrize("dtype", [ox.float16, ox.bfloat16], ids=str)
def test_halves_keep_their_dtype(dtype, tmp_path):
    narrow = dtype.unwrap_numpy()
    w, x = ox.nn.quantize(W.astype(narrow), 4), X.astype(narrow)
    expected = rounded(W.astype(narrow).astype(np.float32), 4).astype(narrow)
    assert_array_equal(w.unwrap_numpy(), expected, strict=True)
    assert_array_equal(run(export(lambda ids: w.mT[ids], IDS), IDS), expected.T[IDS], strict=True)
    model = export(lambda x: x @ w, x, math="fast")
    assert_near(run(model, x).astype(float), x.astype(float) @ expected.astype(float))
    assert "MatMulNBits" in operators(model, tmp_path)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((W, 3), "bits is 4 or 8, not 3"),
        ((W, 8, 24), "block is 16, 32, 64, 128 or 256, not 24"),
        ((W[0],), "it takes a matrix"),
        ((W.astype(np.float64),), "it takes float32, float16 or bfloat16"),
        ((W * np.inf,), "a weight is infinite or NaN"),
        ((ox.argument(shape=(2, 2), dtype=ox.float32),), "it takes a value"),
    ],
)
def test_errors_name_their_cause(arguments, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        ox.nn.quantize(*arguments)


@pytest.mark.parametrize(("opset", "cause"), [(20, "needs opset 21"), (28, "has no kernel")])
def test_opsets_that_cannot_hold_codes_are_refused(opset, cause):
    with pytest.raises(ValueError, match=cause):
        export(lambda x: x @ ox.nn.quantize(W), X, opset=opset)


@each_body
@pytest.mark.parametrize("math", ["exact", "fast"])
def test_tied_weights_are_stored_once(twice, math):
    def step(h, w):
        return (h @ w.mT * 0.125) @ w * 0.25

    w = ox.asarray(W)
    model = export(lambda x: twice(lambda h: step(h, w), x @ w * 0.5), X, math=math)
    assert stored(model) < 1.02 * W.nbytes
    assert_allclose(run(model, X), step(step(X @ W * 0.5, W), W), atol=1e-2)


def test_weights_are_tied_by_their_data_alone():
    stack, other = np.stack([W, -W]), W.T.copy()
    other[0, 1] += 1
    tied = export(lambda x: x @ stack @ stack.mT.copy(), X)
    assert stored(tied) < 1.02 * stack.nbytes
    assert_allclose(run(tied, X), X @ stack @ stack.mT, atol=1e-3)
    assert_allclose(run(export(lambda x: x @ W @ other, X), X), X @ W @ other, atol=1e-3)
