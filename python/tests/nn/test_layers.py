"""Each layer against the answers of PyTorch that `record_answers.py` stored."""

from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import onnx
import onnxarray as ox
import onnxruntime
import pytest
from layer_cases import CASES, wave
from onnxarray import nn

ANSWERS = np.load(Path(__file__).with_name("answers.npz"))
NN = SimpleNamespace(**vars(nn), stft=ox.fft.stft)
NEWEST_OPSET = 22 if onnxruntime.__version__.startswith("1.22") else 24
TOLERANCES = {"float64": 1e-12, "float32": 2e-5, "float16": 4e-3}
#: The runtime refuses an empty batch in these.
NEED_ITEMS = {"GroupNormalization", "SoftmaxCrossEntropyLoss", "Attention"}
each_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)


def typed(case, dtype):
    return [x.astype(dtype) if x.dtype.kind == "f" else x for x in case.operands]


def model_of(f, operands, is_open=False, **options):
    """With `is_open`, no size is known but the number of pairs that `rotary` needs."""

    def argument(x):
        shape = [None if is_open and x.shape[0] * x.ndim != 10 else size for size in x.shape]
        return ox.argument(shape=shape, dtype=x.dtype)

    inputs = {f"x{i}": argument(x) for i, x in enumerate(operands)}
    results = f(*inputs.values())
    results = results if isinstance(results, tuple) else (results,)
    model = ox.build(inputs, {f"y{i}": y for i, y in enumerate(results)}, **options)
    onnx.checker.check_model(model, full_check=True)
    return model


def run(model, operands):
    return list(ox.Session(model).run({f"x{i}": x for i, x in enumerate(operands)}).values())


def assert_close(found, expected, dtype):
    tolerance = TOLERANCES[dtype] * max(1, np.abs(expected).max(initial=0))
    assert found.shape == expected.shape
    np.testing.assert_allclose(np.asarray(found), expected, rtol=0, atol=tolerance)


@each_case
@pytest.mark.parametrize("dtype", TOLERANCES)
def test_values(case, dtype):
    f, operands, expected = partial(case, NN), typed(case, dtype), ANSWERS[case.name]
    eager = f(*map(ox.asarray, operands))
    assert eager.dtype == dtype or expected.dtype.kind != "f"
    assert_close(eager, expected, dtype)
    ways = [(True, "exact", 18), (False, "exact", 21)]
    ways += [(False, "fast", 21), (True, "fast", NEWEST_OPSET), (False, "fast", NEWEST_OPSET)]
    for is_open, math, opset in ways if dtype == "float32" else ways[::2]:
        model = model_of(f, operands, is_open, math=math, opset=opset)
        assert_close(run(model, operands)[0], expected, dtype)


@pytest.mark.parametrize("case", [own for own in CASES if own.operator], ids=lambda own: own.name)
def test_fast_math_takes_one_node(case):
    model = model_of(partial(case, NN), typed(case, "float32"), math="fast", opset=case.since)
    assert [node.op_type for node in model.graph.node] == [case.operator]


@pytest.mark.parametrize(
    "case", [own for own in CASES if "nms" not in own.code], ids=lambda own: own.name
)
def test_derivatives(case):
    numbers = tuple(i for i in range(len(case.operands)) if f"{case.name} {i}" in ANSWERS)
    weights = wave(*ANSWERS[case.name].shape) + 0.5

    def loss(*x):
        return ox.sum(ox.real(case(NN, *x)) * ox.asarray(weights, dtype=x[0].dtype))

    slopes, expected = ox.grad(loss, numbers), [ANSWERS[f"{case.name} {i}"] for i in numbers]
    x, narrow = [ox.asarray(own) for own in case.operands], typed(case, "float32")
    for dtype, found in [
        ("float64", slopes(*x)),
        ("float32", run(model_of(slopes, narrow, math="fast"), narrow)),
        ("float32", run(model_of(slopes, narrow, is_open=True), narrow)),
    ]:
        for own, wanted in zip(found, expected, strict=True):
            assert_close(own, wanted, dtype)
    tangents = [own if i in numbers else ox.zeros_like(own) for i, own in enumerate(x)]
    along = sum(np.sum(case.operands[i] * own) for i, own in zip(numbers, expected, strict=True))
    assert float(ox.jvp(loss, x, tangents)[1]) == pytest.approx(along, abs=1e-9)


@pytest.mark.parametrize(
    "case", [own for own in CASES if "nms" not in own.code], ids=lambda own: own.name
)
def test_rows(case):
    f, operands = partial(case, NN), typed(case, "float32")
    other = [x / 2 + 0.25 if x.dtype.kind == "f" else x for x in operands]
    for count in {1, len(operands)}:
        second = [*other[:count], *operands[count:]]
        expected = np.stack([ANSWERS[case.name], np.asarray(f(*map(ox.asarray, second)))])
        given = [*map(np.stack, zip(operands[:count], other, strict=False)), *operands[count:]]
        mapped = ox.vmap(f, [0] * count + [None] * (len(operands) - count))
        assert_close(run(model_of(mapped, given, math="fast"), given)[0], expected, "float32")


def test_sizes_keep_their_expressions():
    x = ox.argument(shape=("N", 3, "H", "W"), dtype=ox.float32)
    w = ox.ones((3, 3, 3, 3), dtype=ox.float32)
    outputs = {
        "same": nn.conv(x, w, padding=1),
        "half": nn.max_pool(x, 2),
        "twice": nn.resize(x, x.dynamic_shape[2:] * 2),
    }
    model = ox.build({"x": x}, outputs, math="fast")
    sizes = [[own.dim_param for own in y.type.tensor_type.shape.dim] for y in model.graph.output]
    assert sizes == [["N", "", "H", "W"], ["N", "", "H//2", "W//2"], ["N", "", "2*H", "2*W"]]
    assert {"Conv", "MaxPool", "Resize"} <= {node.op_type for node in model.graph.node}


@pytest.mark.parametrize(
    ("case", "math"),
    [
        pytest.param(own, math, id=f"{own.name} {math}")
        for own in CASES
        for math in ("exact", "fast")
        if own.operands[0].ndim > 2 and (math == "exact" or own.operator not in NEED_ITEMS)
    ],
)
def test_an_empty_batch(case, math):
    operands = typed(case, "float32")
    opset = NEWEST_OPSET if math == "fast" else 21
    model = model_of(partial(case, NN), operands, is_open=True, math=math, opset=opset)
    has_batch = ("attention", "rotary", "cross_entropy")
    is_cut = [
        i == 0 or (any(own in case.code for own in has_batch) and x.shape[0] == 2)
        for i, x in enumerate(operands)
    ]
    (y,) = run(model, [x[:0] if cut else x for x, cut in zip(operands, is_cut, strict=True)])
    assert y.shape == (0, *ANSWERS[case.name].shape[1:])


def test_exact_math_keeps_nan_and_infinity():
    x = np.array([[[1, np.nan, -np.inf, -np.inf, np.nan, 2]]], np.float32)
    for f, expected in [
        (lambda x: nn.max_pool(x, 2), [np.nan, -np.inf, np.nan]),
        (nn.relu, np.maximum(x, 0)),
    ]:
        for y in f(ox.asarray(x)), run(model_of(f, [x]), [x])[0]:
            np.testing.assert_array_equal(np.asarray(y).ravel(), np.ravel(expected))


def test_zeros_that_pad_a_pool_count():
    x = np.full((1, 1, 2, 2), -1, np.float32)

    def f(x):
        return nn.max_pool(ox.extra.pad(x, ((0, 0), (0, 0), (1, 1), (1, 1))), 2)

    assert not np.asarray(run(model_of(f, [x], math="fast"), [x])[0]).any()


@pytest.mark.parametrize(
    ("widths", "padding"),
    [([(1, 1), (0, 0)], (1, 0)), ([(0, 1), (0, 1)], "same"), ([(3, 0)] * 2, 0)],
)
def test_an_average_with_uneven_padding(widths, padding):
    x, widths = [wave(1, 2, 4, 5).astype(np.float32)], [(0, 0), (0, 0), *widths]
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(x[0], widths), (2, 2), (2, 3))

    def f(x):
        return nn.avg_pool(x if padding else ox.extra.pad(x, widths), 2, 1, padding)

    for y in f(ox.asarray(x[0])), run(model_of(f, x), x)[0]:
        assert_close(y, windows.mean((-2, -1)), "float32")


def first_of(name):
    return next(own for own in CASES if name in own.code)


def test_a_resize_of_an_image_whose_channels_come_last():
    case = first_of("bilinear")
    x = [np.moveaxis(typed(case, "float32")[0], 1, -1)]
    model = model_of(lambda x: ox.moveaxis(case(NN, ox.moveaxis(x, -1, 1)), 1, -1), x, math="fast")
    assert_close(run(model, x)[0], np.moveaxis(ANSWERS[case.name], 1, -1), "float32")


def test_a_norm_of_two_axes_of_a_sum():
    case = first_of("layer_norm(a, bias=b)")
    x, bias = typed(case, "float32")
    parts = [x - 1, np.ones_like(x)]
    model = model_of(lambda a, b: case(NN, a + b, bias), parts, math="fast")
    assert_close(run(model, parts)[0], ANSWERS[case.name], "float32")


@pytest.mark.skipif(NEWEST_OPSET < 24, reason="the runtime loads no later opset")
def test_silu_in_the_last_opset():
    case = first_of("silu")
    x = typed(case, "float32")
    model = model_of(nn.silu, x, math="fast", opset=28)
    assert_close(run(model, x)[0], ANSWERS[case.name], "float32")


def test_a_product_of_a_layer_in_16_bits():
    case = first_of("layer_norm(a)")
    x, w = typed(case, "float16"), wave(4, 2)
    model = model_of(lambda x: case(NN, x) @ w.astype(np.float16), x, math="fast")
    assert_close(run(model, x)[0], ANSWERS[case.name] @ w, "float16")


@pytest.mark.parametrize("dtype", [ox.float16, ox.bfloat16])
def test_norms_keep_their_statistics_out_of_16_bits(dtype):
    x = ox.full((1, 1), 2**-6, dtype=dtype)
    assert float(nn.rms_norm(x)[0, 0]) == pytest.approx(1, abs=1e-3)
    y = nn.batch_norm(x, np.float32([0]), np.float32([1e6]))
    assert float(y[0, 0]) == pytest.approx(2**-6 / 1e3, rel=1e-6)


@pytest.mark.parametrize("pool", [nn.max_pool, nn.avg_pool])
def test_an_axis_that_is_shorter_than_the_pool_has_no_window(pool):
    x = [np.ones((1, 1, 2), np.float32)]
    assert run(model_of(lambda x: pool(x, 3), x, is_open=True), x)[0].shape == (1, 1, 0)


@pytest.mark.parametrize("math", ["exact", "fast"])
@pytest.mark.parametrize(
    ("layer", "shapes"),
    [
        (nn.conv, [(1, 1, 3), (40, 1, 1), (2,)]),
        (nn.conv_transpose, [(1, 1, 3), (1, 40, 1), (2,)]),
        (nn.conv, [(1, 1, 3), (2, 1, 0)]),
        (nn.cross_entropy, [(2, 3), (1, 3)]),
        (lambda x, y: nn.cross_entropy(x, ox.astype(y, ox.int64)), [(2, 3), (1,)]),
    ],
)
def test_sizes_that_do_not_fit_fail_the_run(layer, shapes, math):
    operands = [np.ones(shape, np.float32) for shape in shapes]
    model = model_of(layer, operands, is_open=True, math=math)
    with pytest.raises(RuntimeError, match=r"(conv|conv_transpose|cross_entropy) failed"):
        run(model, operands)


@pytest.mark.parametrize("is_open", [False, True])
def test_the_nearest_item_is_exact_for_all_sizes(is_open):
    sizes = range(1, 50)
    for old in 14, 26, 39:
        x = [np.arange(old, dtype=np.float32)[None, None]]
        model = model_of(lambda x: tuple(nn.resize(x, n) for n in sizes), x, is_open, math="fast")
        found = [np.asarray(y).ravel().tolist() for y in run(model, x)]
        assert found == [[i * old // new for i in range(new)] for new in sizes]


IMAGE, FILTERS, HEADS = ox.ones((1, 4, 3, 3)), ox.ones((6, 2, 2, 2)), ox.ones((1, 3, 2, 2))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: nn.conv(IMAGE, FILTERS), "takes 2 channels, not 4"),
        (lambda: nn.conv(IMAGE, FILTERS, groups=4), "4 groups"),
        (lambda: nn.conv(IMAGE, FILTERS, ox.ones(4), groups=2), "bias has shape"),
        (lambda: nn.conv(IMAGE, FILTERS, stride=0, groups=2), "stride"),
        (lambda: nn.conv(IMAGE, FILTERS, stride=2, padding="same", groups=2), "stride of 1"),
        (lambda: nn.conv(IMAGE, FILTERS, dilation=3, groups=2), "longer than"),
        (lambda: nn.conv(IMAGE, FILTERS, padding=-1), "negative"),
        (lambda: nn.conv_transpose(IMAGE, FILTERS[:4], output_padding=1), "output padding"),
        (lambda: nn.conv_transpose(IMAGE, FILTERS[:4], padding=2), "leaves nothing"),
        (lambda: nn.max_pool(IMAGE, (1, 2, 3)), "3 items for 2"),
        (lambda: nn.avg_pool(IMAGE, 2, padding=2), "half the window"),
        (lambda: nn.resize(IMAGE, 0), "less than 1"),
        (lambda: nn.resize(IMAGE, 2, "area"), "mode"),
        (lambda: nn.layer_norm(IMAGE, ox.ones(1)), "weight has shape"),
        (lambda: nn.batch_norm(IMAGE, ox.ones(4)), "both"),
        (lambda: nn.group_norm(IMAGE, 3), "3 groups"),
        (lambda: nn.attention(HEADS, HEADS[:, :2], HEADS[:, :2]), "heads"),
        (lambda: nn.attention(HEADS, HEADS, HEADS, ox.ones(3)), "mask"),
        (lambda: nn.rotary(HEADS, ox.ones((1, 1)), ox.ones((1, 1))), "out of"),
        (lambda: nn.cross_entropy(ox.ones((1, 3)), ox.asarray([-1])), "out of"),
        (lambda: nn.nms(ox.ones((2, 4)), ox.ones(3), 0.5), "scores"),
        (lambda: ox.fft.stft(ox.ones(3), 8, center=False), "shorter"),
    ],
)
def test_errors_name_their_cause(call, cause):
    with pytest.raises((ValueError, IndexError), match=cause):
        call()
