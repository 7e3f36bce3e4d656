"""`inline` against what ONNX Runtime makes of the original model."""

import numpy as np
import onnx
import onnxarray as ox
import onnxruntime
import pytest

RANDOM = np.random.default_rng(0)


def parse(opset, text, imports=""):
    return onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": {opset}{imports}]> {text}')


def run(model, feeds):
    return onnxruntime.InferenceSession(model.SerializeToString()).run(None, feeds)


def rebuilt(model, feeds, **options):
    """The model inlined alone, with a named size on the first axis of each input."""
    inputs = {
        name: ox.argument(
            shape=[f"size{value.shape[0]}", *value.shape[1:]] if value.ndim else (),
            dtype=ox.asarray(value).dtype,
        )
        for name, value in feeds.items()
    }
    built = ox.build(inputs, ox.inline(model)(**inputs), **options)
    onnx.checker.check_model(built, full_check=True)
    return built


def assert_same(found, expected, atol=1e-6):
    for own, wanted in zip(found, expected, strict=True):
        if wanted.dtype.kind == "f":
            np.testing.assert_allclose(own, wanted, rtol=1e-5, atol=atol, strict=True)
        else:
            assert own.tolist() == wanted.tolist()


def check(model, feeds=None, expected=None, atol=1e-6, **options):
    def random(port):
        shape = [dim.dim_value or 2 for dim in port.type.tensor_type.shape.dim]
        return RANDOM.uniform(0.1, 1, shape).astype(np.float32)

    feeds = feeds or {port.name: random(port) for port in model.graph.input}
    expected = expected or run(model, feeds)
    assert_same([y.unwrap_numpy() for y in ox.inline(model)(**feeds).values()], expected, atol)
    built = rebuilt(model, feeds, **options)
    assert_same(run(built, feeds), expected, atol)
    return built


def operators(model):
    return [node.op_type for node in model.graph.node]


CUBE = "g (float[N,3,4] x) =>"
IMAGE = "g (float[1,1,4,4] x) =>"
REDUCTIONS = "L1 L2 LogSum LogSumExp Max Mean Min Prod Sum SumSquare"
UPGRADES = [
    *[
        (11, f"{CUBE} (float[N,3] y) {{ y = Reduce{kind}<axes=[-1], keepdims=0>(x) }}")
        for kind in REDUCTIONS.split()
    ],
    (17, f"{CUBE} (float[1,1,1] y) {{ y = ReduceMax(x) }}"),
    (11, f"{CUBE} (float[N,3,4] y) {{ u = Unsqueeze<axes=[0,-1]>(x) y = Squeeze<axes=[0,4]>(u) }}"),
    (11, f"{CUBE} (float[N,3,1] y, float[N,3,3] z) {{ y, z = Split<axis=2, split=[1,3]>(x) }}"),
    (13, f"{CUBE} (float[N,3,2] y, float[N,3,2] z) {{ y, z = Split<axis=2>(x) }}"),
    *[
        (12, f"{CUBE} (float[N,3,4] y) {{ y = {name}{axis}(x) }}")
        for name in ["Softmax", "LogSoftmax", "Hardmax"]
        for axis in ["", "<axis=2>", "<axis=-3>"]
    ],
    (11, f"{CUBE} (float[N,3,4] y) {{ y = Dropout<ratio=0.9>(x) }}"),
    (
        11,
        f"""{CUBE} (float[N,3,4] y) <float[3] a = {{1,2,3}}>
        {{ y = BatchNormalization(x, a, a, a, a) }}""",
    ),
    (
        11,
        f"""{IMAGE} (float[1,1,6,6] y) <float[0] none = {{}}, int64[4] sizes = {{1,1,6,6}}>
        {{ y = Resize<mode="linear">(x, none, none, sizes) }}""",
    ),
    (
        11,
        f"""{IMAGE} (float[1,1,2,2] y) <float[1,4] box = {{0,0,2,3}}, int64[1] batch = {{0}}>
        {{ y = RoiAlign<output_height=2, output_width=2>(x, box, batch) }}""",
    ),
    (17, "g (float[N,4,4,1] x) => (float[N,4,4,2] y) { y = DFT(x) }"),
    (
        16,
        """g (float[1,1,4,4] x, float[1,2,2,2] grid) => (float[1,1,2,2] y)
        { y = GridSample<mode="bicubic">(x, grid) }""",
    ),
    (
        9,
        f"""{CUBE} (float[N,3,4] y) <int64[1,1,1] i = {{2}}, float[1,1,1] new = {{7}}>
        {{ y = Scatter<axis=2>(x, i, new) }}""",
    ),
]


@pytest.mark.parametrize("target", [18, 21])
@pytest.mark.parametrize(("opset", "text"), UPGRADES)
def test_an_upgraded_operator_keeps_its_meaning(opset, text, target):
    check(parse(opset, text), opset=target)


@pytest.mark.parametrize("opset", [7, 9])
def test_the_mask_of_an_old_dropout_keeps_its_type(opset):
    x = RANDOM.normal(size=(2, 3, 4)).astype(np.float32)
    text = f"{CUBE} (float[N,3,4] y, float[N,3,4] mask) {{ y, mask = Dropout(x) }}"
    check(parse(opset, text), {"x": x}, [x, np.ones_like(x)])
    unused = parse(opset, f"{CUBE} (float[N,3,4] y) {{ y, mask = Dropout(x) }}")
    assert operators(check(unused)) == ["Dropout"]


@pytest.mark.parametrize("name", ["ReduceLogSum", "ReduceLogSumExp"])
@pytest.mark.parametrize("element", ["int32", "int64", "float"])
def test_a_reduction_that_lost_its_integers_stays_valid(name, element):
    text = f"g ({element}[N,3] x) => ({element}[N,1] y) {{ y = {name}<axes=[1]>(x) }}"
    model = parse(17, text)
    feeds = {"x": np.array([[1, 5, 20], [7, 7, 6]], element.replace("float", "float32"))}
    built = rebuilt(model, feeds, opset=28)
    assert ("Cast" in operators(built)) == (element != "float")
    if not onnxruntime.__version__.startswith("1.22."):
        assert_same(run(built, feeds), run(model, feeds))


@pytest.mark.parametrize(("opset", "node"), [(11, "Erf(x)"), (13, "QuantizeLinear(x, scale)")])
def test_another_operator_that_lost_its_integers_is_named(opset, node):
    text = (
        f"g (int32[N] x) => (uint8[N] y) <float scale = {{1}}> {{ z = {node} y = Cast<to=2>(z) }}"
    )
    with pytest.raises(ValueError, match=f"{node.split('(')[0]}: its form for integers"):
        rebuilt(parse(opset, text), {"x": np.ones(2, np.int32)})


def test_a_hint_from_before_opset_6_is_dropped():
    x = RANDOM.normal(size=(2, 3, 4)).astype(np.float32)
    text = f"{CUBE} (float[N,3,4] y) {{ y = Relu<consumed_inputs=[0]>(x) }}"
    check(parse(5, text), {"x": x}, [np.maximum(x, 0)])


def test_resize_takes_its_sizes_from_an_input():
    text = "g (float[1,1,2,2] x, int64[4] s) => (float[1,1,H,W] y) { y = Resize(x, , , s) }"
    model = parse(21, text)
    feeds = {"x": RANDOM.normal(size=(1, 1, 2, 2)).astype(np.float32), "s": np.array([1, 1, 4, 6])}
    assert_same([ox.inline(model)(**feeds)["y"].unwrap_numpy()], run(model, feeds))


def test_bfloat16_is_kept_inside_and_widened_as_an_output():
    text = "g (float[N] x) => (bfloat16[N] y, float[N] z) { y = Cast<to=16>(x) z = Cast<to=1>(y) }"
    rounded = np.array([1, 3.140625], np.float32)
    check(parse(21, text), {"x": np.array([1.001, 3.14159], np.float32)}, [rounded, rounded])
    widen = ox.inline(parse(21, "g (bfloat16[N] x) => (float[N] y) { y = Cast<to=1>(x) }"))
    assert_same([widen(x=ox.asarray(rounded, dtype=ox.bfloat16))["y"].unwrap_numpy()], [rounded])
    with pytest.raises(ValueError, match='input "x" is float8e5m2, which no dtype is'):
        ox.inline(parse(21, "g (float8e5m2[N] x) => (float[N] y) { y = Cast<to=1>(x) }"))


def test_a_softmax_on_the_last_axis_stays_one_node():
    text = f"{CUBE} (float[N,3,4] y) {{ e = Exp(x) s = Softmax<axis=2>(e) y = Neg(s) }}"
    assert operators(check(parse(11, text))) == ["Exp", "Softmax", "Neg"]


@pytest.mark.parametrize(
    ("signature", "default", "x"),
    [
        ("(string[N] x) => (int64[N] y)", "default_int64=-1", np.array(["b", "z"], object)),
        ("(int64[N] x) => (string[N] y)", 'default_string="?"', np.array([1, 5])),
    ],
)
def test_the_first_label_encoder_is_upgraded(signature, default, x):
    node = f'y = ai.onnx.ml.LabelEncoder<classes_strings=["a", "b"], {default}>(x)'
    check(parse(11, f"g {signature} {{ {node} }}", ', "ai.onnx.ml": 1'), {"x": x})


@pytest.mark.parametrize(
    ("opset", "node", "message"),
    [
        (11, 'y = Resize<coordinate_transformation_mode="tf_half_pixel_for_nn">(x,x,x)', "Resize"),
        (11, "y, a, b, c, d = BatchNormalization(x, x, x, x, x)", "BatchNormalization"),
        (18, "y = GroupNormalization<num_groups=1>(x, x, x)", "GroupNormalization"),
        (10, "y = Clip<min=0.0>(x)", "Clip: .* from opset 10"),
        (9, "y = Upsample(x, x)", "Upsample"),
        (21, "y = Unheard(x)", "Unheard"),
        (99, "y = Neg(x)", "opset 99"),
        (21, "y = Neg(absent)", 'reads "absent", which nothing defines'),
    ],
)
def test_what_cannot_be_inlined_is_named(opset, node, message):
    with pytest.raises(ValueError, match=message):
        ox.inline(parse(opset, f"{CUBE} (float[N,3,4] y) {{ {node} }}"))


NESTED = parse(
    12,
    """g (float[N,3] x) => (float[N,3] y, float[3] w, float[N,3] z)
    <float[3] w = {1,2,3}, int64 two = {2}, bool yes = {1}> {
        looped = Loop(two, yes, x) <body = b (int64 i, bool go, float[N,3] s) =>
            (bool go, float[N,3] t) {
                t = If(go) <
                    then_branch = a () => (float[N,3] r) { m = local.Centre<axes=[1]>(s) r = Mul(m, w) },
                    else_branch = c () => (float[N,3] r) { r = Identity(x) }>
            }>
        list = SequenceConstruct(looped, x)
        zero = Constant<value_int=0>()
        y = SequenceAt(list, zero)
        z = local.Twice(x)
    }
    <domain: "local", opset_import: ["": 12]>
    Centre <axes, keep: int = 1> (x) => (y) {
        m = ReduceMean<axes: ints = @axes, keepdims: int = @keep>(x)
        y = Sub(x, m)
    }
    <domain: "local", opset_import: ["": 12, "local": 1]>
    Twice (x) => (y) { m = local.Centre<axes=[0]>(x) y = local.Centre<axes=[1]>(m) }""",
    ', "local": 1',
)


def test_subgraphs_sequences_and_local_functions():
    x = RANDOM.normal(size=(2, 3)).astype(np.float32)
    w = np.array([1, 2, 3], np.float32)

    def centre(x, axis):
        return x - x.mean(axis, keepdims=True)

    expected = [centre(centre(x, 1) * w, 1) * w, w, centre(centre(x, 0), 1)]
    built = check(NESTED, {"x": x}, expected)
    assert [own.domain for own in built.opset_import] == [""]


def test_nodes_may_come_in_any_order_and_a_default_may_be_a_graph():
    text = """g (float[2] x) => (float[2] y) { y = Neg(z) z = local.F(x) }
        <domain: "local", opset_import: ["": 21]>
        F <branch: graph = b () => (float[2] r) { r = Constant<value_floats=[1.0, 2.0]>() }>
        (x) => (y) {
            yes = Constant<value = bool {1}>()
            w = If(yes) <then_branch: graph = @branch, else_branch: graph = @branch>
            y = Mul(x, w)
        }"""
    x = np.array([3, 4], np.float32)
    check(parse(21, text, ', "local": 1'), {"x": x}, [np.array([-3, -8], np.float32)])


def test_a_function_that_calls_itself_is_refused():
    text = """g (float[2] x) => (float[2] y) { y = local.F(x) }
        <domain: "local", opset_import: ["local": 1]> F (x) => (y) { y = local.F(x) }"""
    with pytest.raises(ValueError, match="calls itself"):
        ox.inline(parse(21, text, ', "local": 1'))


def test_inlining_again_clashes_on_no_name_and_stores_no_weight_again():
    def model(calls):
        y = x = ox.argument(shape=("rows", 3), dtype=ox.float32)
        for _ in range(calls):
            y = ox.inline(NESTED)(x=y)["y"]
        y = ox.cond(ox.any(y > 0), lambda y=y: ox.inline(NESTED)(x=y)["y"], lambda y=y: y)
        return ox.build({"x": x}, {"w": y})

    once, thrice = model(1), model(3)
    onnx.checker.check_model(thrice, full_check=True)
    assert len(thrice.graph.initializer) == len(once.graph.initializer)
    assert thrice.SerializeToString() == model(3).SerializeToString()
    assert thrice.graph.output[0].type.tensor_type.shape.dim[0].dim_param == "rows"
    expected = x = RANDOM.normal(size=(2, 3)).astype(np.float32)
    for _ in range(4):
        expected = ox.inline(NESTED)(x=expected)["y"].unwrap_numpy()
    assert_same(run(thrice, {"x": x}), [expected])


def test_what_an_unused_output_needs_is_left_out():
    text = """g (float[2] a, float[2] b) => (float[2] y, float[2] z) <float[2] w = {1,2}>
        { y = Neg(a) z = Mul(b, w) }"""
    x = ox.argument(shape=(2,), dtype=ox.float32)
    model = ox.build({"x": x}, {"y": ox.inline(parse(21, text))(a=x, b=ox.exp(x))["y"]})
    assert (operators(model), len(model.graph.initializer)) == (["Neg"], 0)


def test_inputs_are_checked_and_may_have_defaults():
    text = "g (float[N] x, float[N] w) => (float[N] y) <float[2] w = {1,2}> { y = Mul(x, w) }"
    scale, x = ox.inline(parse(21, text)), np.array([3, 3], np.float32)
    assert scale(x=x)["y"].unwrap_numpy().tolist() == [3, 6]
    assert scale(x=x, w=x)["y"].unwrap_numpy().tolist() == [9, 9]
    for inputs, kind, message in [
        ({}, ValueError, 'input "x" is missing'),
        ({"x": x, "v": x}, ValueError, 'no input "v"'),
        ({"x": [3.0]}, TypeError, "float64, not float32"),
        ({"x": x[None]}, ValueError, r"shape \(1, 2\), not \(N,\)"),
        ({"x": x[:1]}, ValueError, "where N is 1"),
    ]:
        with pytest.raises(kind, match=message):
            scale(**inputs)


def test_a_newer_model_raises_the_opset_unless_that_is_chosen():
    model = parse(22, f"{CUBE} (float[N,3,4] y) {{ y = Neg(x) }}")
    assert check(model).opset_import[0].version == 22
    with pytest.raises(ValueError, match="needs opset 22 or later, not 21"):
        check(model, opset=21)


def estimators():
    from sklearn import ensemble, linear_model, neighbors, neural_network, preprocessing, svm
    from sklearn.pipeline import make_pipeline

    return {
        "linear": make_pipeline(preprocessing.StandardScaler(), linear_model.LogisticRegression()),
        "forest": ensemble.RandomForestClassifier(5, random_state=0),
        "boosting": ensemble.GradientBoostingRegressor(n_estimators=5),
        "neighbours": neighbors.KNeighborsClassifier(3),
        "perceptron": neural_network.MLPClassifier([4], tol=1, random_state=0),
        "svm": svm.SVR(),
        "bins": preprocessing.KBinsDiscretizer(3, encode="ordinal", strategy="uniform"),
    }


@pytest.mark.parametrize(
    "name", ["linear", "forest", "boosting", "neighbours", "perceptron", "svm", "bins"]
)
def test_what_skl2onnx_writes_at_opset_12(name):
    from skl2onnx import to_onnx

    x = np.random.default_rng(1).normal(size=(60, 4)).astype(np.float32)
    model = to_onnx(estimators()[name].fit(x, x[:, :3].argmax(axis=1)), x, target_opset=12)
    expected = [
        np.array([list(row.values()) for row in y], np.float32) if isinstance(y, list) else y
        for y in run(model, {"X": x})
    ]
    assert "ZipMap" not in operators(check(model, {"X": x}, expected))


def test_a_sentence_encoder_of_opset_11_with_pooling_in_array_code():
    from huggingface_hub import hf_hub_download

    path = hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    encoder = ox.inline(path)

    def embed(ids):
        mask = ox.astype(ids != 0, ox.int64)
        states = encoder(input_ids=ids, attention_mask=mask, token_type_ids=ox.zeros_like(ids))
        weights = ox.astype(mask, ox.float32)[..., None]
        return ox.sum(states["last_hidden_state"] * weights, axis=1) / ox.sum(weights, axis=1)

    a, b = (ox.argument(shape=("N", length), dtype=ox.int64) for length in "AB")
    model = ox.build({"a": a, "b": b}, {"gap": embed(a) - embed(b)})
    onnx.checker.check_model(model, full_check=True)
    assert model.ByteSize() < 1.01 * onnx.load(path).ByteSize()
    assert "Flatten" not in operators(model)

    original = onnxruntime.InferenceSession(path)

    def reference(ids):
        mask = (ids != 0).astype(np.int64)
        feeds = {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids}
        return original.run(None, feeds)[0].mean(axis=1, where=ids[..., None] != 0)

    feeds = {"a": np.array([[101, 7592, 2088, 102, 0]]), "b": np.array([[101, 2204, 102]])}
    assert_same(run(model, feeds), [reference(feeds["a"]) - reference(feeds["b"])], 1e-5)
    assert_same([embed(ox.asarray(feeds["a"])).unwrap_numpy()], [reference(feeds["a"])], 1e-5)
