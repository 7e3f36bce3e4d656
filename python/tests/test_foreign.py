"""What models declare of their inputs and outputs, in sessions and inlined."""

from pathlib import Path

import numpy as np
import onnx
import onnxarray as ox
import onnxruntime
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from onnx import TensorProto, helper


def parse(text, opset=21):
    return onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": {opset}]> {text}')


def floats(*shape):
    return np.arange(np.prod(shape), dtype=np.float32).reshape(shape)


def both_ways(function, x, batch="N"):
    """The result on a value, and that of a model that takes any number of rows."""
    x = ox.asarray(x)
    rows = ox.argument(shape=(batch, *x.shape[1:]), dtype=x.dtype)
    model = ox.build({"x": rows}, {"y": function(rows)})
    onnx.checker.check_model(model, full_check=True)
    return function(x), ox.Session(model).run({"x": x})["y"]


@pytest.mark.parametrize(
    ("inputs", "kind", "message"),
    [
        ({"b": floats(5, 3)}, ValueError, r'"b" has shape \(5, 3\).* N is 2 in input "a"'),
        ({"b": floats(2, 4)}, ValueError, r'input "b" has shape \(2, 4\), not \(N, 3\)'),
        ({"b": floats(2)}, ValueError, r'input "b" has shape \(2,\), not \(N, 3\)'),
        ({"c": floats(2)}, ValueError, r'input "c" has shape \(2,\), not \(\)'),
        ({"a": np.zeros(2)}, TypeError, 'input "a" has dtype float64, not float32'),
        ({"a": None}, ValueError, 'input "a" is missing'),
    ],
)
def test_a_session_names_the_input_that_does_not_fit(inputs, kind, message):
    shapes = {"a": ("N",), "b": ("N", 3), "c": ()}
    lazy = {name: ox.argument(shape=shape, dtype=ox.float32) for name, shape in shapes.items()}
    model = ox.build(lazy, {"y": ox.zeros_like(lazy["b"])})
    inputs = {"a": floats(2), "b": floats(2, 3), "c": np.float32(1), **inputs}
    for producer in model.producer_name, "an optimizer":
        model.producer_name = producer
        with pytest.raises(kind, match=message) as raised:
            ox.Session(model).run({name: x for name, x in inputs.items() if x is not None})
        assert isinstance(raised.value, RuntimeError)


def test_a_session_runs_what_other_exporters_declare_loosely():
    text = """g (float[N] a, float[N] b, float c, float[2] w) => (float[N] y, float[N] z)
        <float[2] w = {1, 2}> { y = Mul(a, w) z = Mul(b, c) }"""
    session = ox.Session(parse(text))
    y, z = session.run({"a": floats(2), "b": floats(5), "c": floats(5)}).values()
    assert_array_equal(y.unwrap_numpy(), [0, 2])
    assert_array_equal(z.unwrap_numpy(), floats(5) ** 2)
    with pytest.raises(TypeError, match='input "b" has dtype int64, not float32'):
        session.run({"a": floats(2), "b": [1], "c": floats(1)})


@pytest.mark.parametrize("name", ["N", "", "?", "None"])
def test_a_failed_run_names_sizes_that_conflict(name):
    model = parse("g (float[N] a, float[N] b) => (float[N] y) { y = Add(a, b) }")
    for port in model.graph.input:
        port.type.tensor_type.shape.dim[0].dim_param = name
    kind, message = (ValueError, '"b" .* in input "a"') if name == "N" else (RuntimeError, "Add")
    with pytest.raises(kind, match=message):
        ox.Session(model).run({"a": floats(2), "b": floats(5)})


def boosted_classifier(labels, zipped):
    """A stump on the sign of the first column, declared as onnxmltools declares LightGBM's."""
    is_text, count = isinstance(labels[0], str), len(labels)
    classes = {"classlabels_strings" if is_text else "classlabels_int64s": labels}
    tree = helper.make_node(
        "TreeEnsembleClassifier",
        ["X"],
        ["raw_label", "scores"],
        domain="ai.onnx.ml",
        nodes_treeids=[0, 0, 0],
        nodes_nodeids=[0, 1, 2],
        nodes_featureids=[0, 0, 0],
        nodes_modes=["BRANCH_LEQ", "LEAF", "LEAF"],
        nodes_values=[0.0, 0.0, 0.0],
        nodes_truenodeids=[1, 0, 0],
        nodes_falsenodeids=[2, 0, 0],
        class_treeids=[0, 0],
        class_nodeids=[1, 2],
        class_ids=[0, 0 if count == 2 else 2],
        class_weights=[-1.0 if count == 2 else 1.0, 2.0],
        post_transform="LOGISTIC" if count == 2 else "SOFTMAX",
        **classes,
    )
    if is_text:
        label = helper.make_node("Identity", ["raw_label"], ["label"])
    else:
        label = helper.make_node("Cast", ["raw_label"], ["label"], to=TensorProto.INT64)
    element = TensorProto.STRING if is_text else TensorProto.INT64
    if zipped:
        last = helper.make_node("ZipMap", ["scores"], ["p"], domain="ai.onnx.ml", **classes)
        row = helper.make_map_type_proto(element, helper.make_tensor_type_proto(1, []))
        p = helper.make_value_info("p", helper.make_sequence_type_proto(row))
    else:
        last = helper.make_node("Mul", ["scores", "one"], ["p"])
        p = helper.make_tensor_value_info("p", TensorProto.FLOAT, [None, count])
    graph = helper.make_graph(
        [tree, label, last],
        "g",
        [helper.make_tensor_value_info("X", TensorProto.FLOAT, [None, 2])],
        [helper.make_tensor_value_info("label", element, [1]), p],
        [helper.make_tensor("one", TensorProto.FLOAT, [], [1])],
    )
    opsets = [helper.make_opsetid("", 9), helper.make_opsetid("ai.onnx.ml", 1)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=4)


@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.parametrize("labels", [[0, 1], [3, 5, 7], ["no", "yes"], ["a", "b", "c"]])
def test_a_classifier_that_declares_one_label_gives_one_for_each_row(labels, zipped):
    model = boosted_classifier(labels, zipped)
    classify, x = ox.inline(model), floats(4, 2) - 1
    shapes = [y.shape for y in classify(X=ox.argument(shape=(4, 2), dtype=ox.float32)).values()]
    assert shapes == [(4,), (4, len(labels))]

    def share(x):
        return ox.mean(ox.astype(classify(X=x)["label"] == labels[-1], ox.float64))

    p = onnxruntime.InferenceSession(model.SerializeToString()).run(["p"], {"X": x})[0]
    p = np.array([[row[label] for label in labels] for row in p]) if zipped else p
    for batch in "N", None:
        assert [float(y) for y in both_ways(share, x, batch)] == [0.75, 0.75]
        for y in both_ways(lambda x: ox.mean(classify(X=x)["p"], axis=0), x, batch):
            assert_allclose(y.unwrap_numpy(), p.mean(axis=0), rtol=1e-6)


def test_the_one_score_of_a_ridge_classifier_is_not_taken_for_two():
    from skl2onnx import to_onnx
    from sklearn.linear_model import RidgeClassifier

    x = floats(4, 2)
    ridge = RidgeClassifier().fit(x, [0, 1, 1, 1])
    model = ox.inline(to_onnx(ridge, x))
    for y in both_ways(lambda x: ox.mean(model(X=x)["probabilities"], axis=1), x):
        assert_allclose(y.unwrap_numpy(), ridge.decision_function(x), atol=1e-5)


@pytest.mark.parametrize(
    ("declared", "body"),
    [
        ("[1]", "axes = Constant<value_ints=[1]>() y = ReduceMax<keepdims=0>(x, axes)"),
        ("[0]", "axes = Constant<value_ints=[1]>() y = ReduceMax<keepdims=0>(x, axes)"),
        ("[1, 1]", "axes = Constant<value_ints=[1]>() y = ReduceMax(x, axes)"),
        ("[1]", "last = Constant<value_int=1>() y = Gather<axis=1>(x, last)"),
        ("[0]", "last = Constant<value_int=1>() y = Gather<axis=1>(x, last)"),
        ("[7, 9]", "one = Constant<value_floats=[1.0, 0.0]>() y = Add(x, one)"),
        ("[1]", "one = Constant<value_floats=[1.0, 0.0]>() y = Add(x, one)"),
    ],
)
def test_the_mean_of_a_wrongly_declared_output_is_the_mean(declared, body):
    model = ox.inline(parse(f"g (float[N, 2] x) => (float{declared} y) {{ {body} }}"))
    assert [float(y) for y in both_ways(lambda x: ox.mean(model(x=x)["y"]), floats(4, 2))] == [4, 4]


def test_a_size_of_one_stays_where_it_cannot_be_the_batch():
    text = "g (float[N, 2] x) => (float[1, 1] y) { y = Gemm<transB=1>(x, x) }"
    one, many = (ox.argument(shape=(rows, 2), dtype=ox.float32) for rows in (1, "N"))
    assert ox.inline(parse(text))(x=one)["y"].shape == (1, 1)
    own = ox.build({"x": many}, {"y": ox.sum(many, axis=0, keepdims=True)})
    assert ox.inline(own)(x=many)["y"].shape == (1, 2)


@pytest.mark.parametrize(
    ("opset", "body", "shape"),
    [
        (21, "y = ReduceMax(x)", (1, 1)),
        (21, "y = ReduceSum<noop_with_empty_axes=1>(x)", ("N", 2)),
        (21, "axes = Constant<value_ints=[-2]>() y = ReduceMin(x, axes)", (1, 2)),
        (13, "y = ReduceMean<axes=[1]>(x)", ("N", 1)),
    ],
)
def test_the_shape_of_a_reduction_is_proved(opset, body, shape):
    model = ox.inline(parse(f"g (float[N, 2] x) => (float[1, 1] y) {{ {body} }}", opset))
    y = model(x=ox.argument(shape=("N", 2), dtype=ox.float32))["y"]
    assert y.shape == tuple(None if size == "N" else size for size in shape)


def test_values_have_their_real_shape_and_a_wrong_dtype_is_refused():
    model = ox.inline(parse("g (float[N] x) => (int64[1, N] y) { y = NonZero(x) }"))
    assert model(x=floats(4))["y"].unwrap_numpy().tolist() == [[1, 2, 3]]
    model = ox.inline(parse("g (float[N] x) => (double[N] y) { y = Neg(x) }"))
    with pytest.raises(ValueError, match='"y" is declared as float64, but is float32'):
        model(x=ox.argument(shape=("N",), dtype=ox.float32))
    with pytest.raises(RuntimeError, match="double"):
        model(x=floats(2))


def test_an_inlined_model_takes_times_in_its_own_unit():
    t = ox.argument(shape=("N",), dtype=ox.asarray(np.zeros(1, "M8[s]")).dtype)
    model = ox.inline(ox.build({"t": t}, {"y": t + ox.asarray(np.timedelta64(1, "s"))}))
    dates = np.array(["2020-01-01", "NaT"], "M8[s]")
    with pytest.raises(TypeError, match=r'"t": the model takes datetime64\[s\], not .*\[ms\]'):
        model(t=dates.astype("M8[ms]"))
    for y in both_ways(lambda t: model(t=t)["y"], dates):
        assert_array_equal(y.unwrap_numpy(), dates + 1, strict=True)


@pytest.mark.parametrize("batch", ["N", None])
@pytest.mark.parametrize("x", [np.ma.array([1, 2], mask=[False, True]), np.array([1 + 2j, 3j])])
def test_an_inlined_model_gives_whole_arrays_and_their_tensors(x, batch):
    lazy = ox.argument(shape=(batch,), dtype=ox.asarray(x).dtype)
    original = ox.build({"x": lazy}, {"y": -lazy})
    model, names = ox.inline(original), [port.name for port in original.graph.output]
    for y in both_ways(lambda x: model(x=x)["y"], x, batch):
        assert (y.dtype, y.unwrap_numpy().tolist()) == (lazy.dtype, (-x).tolist())
    assert list(model(x=x)) == [*names, "y"]
    assert model(x=x)[names[0]].unwrap_numpy()[0] == -1
    again = ox.build({"x": lazy}, model(x=lazy))
    assert [port.name for port in again.graph.output] == names
    assert ox.Session(again).run({"x": x})["y"].unwrap_numpy().tolist() == (-x).tolist()


def test_every_dtype_of_ndonnx_comes_back_from_its_inlined_model():
    path = Path(__file__).parents[2] / "tests/fixtures/ndonnx-0.23.1.onnx"
    tensors = {
        port.name: np.ones(2, helper.tensor_dtype_to_np_dtype(port.type.tensor_type.elem_type))
        for port in onnx.load(path).graph.input
    }
    tensors = {name: x.astype(str) if x.dtype == object else x for name, x in tensors.items()}
    outputs = ox.inline(path)(**tensors)
    whole = {name: y for name, y in outputs.items() if not name.endswith(("_values", "_null"))}
    assert len(whole) >= 34
    assert all(name == f"out:{y.dtype}" for name, y in whole.items())
