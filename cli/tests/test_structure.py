"""inspect, diff, canonicalize, subgraphs, expose, extract and draw."""

import random
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import onnx
import pytest
from command_support import (
    BRANCH,
    DENSE,
    NESTED,
    ONNX_DATA,
    call,
    evaluate,
    parse,
    refusal,
    report,
    save,
    without_runtime,
)
from numpy.testing import assert_array_equal, assert_equal
from onnx import helper, numpy_helper

X = np.array([[1, 2], [3, -4], [5, 6]], "f")
FEEDS = {"x": X, "steps": np.array(3), "flag": np.array(True)}


def test_inspect_counts_what_the_onnx_package_sees():
    path = ONNX_DATA / "light/light_squeezenet.onnx"
    graph, summary = onnx.load(path).graph, report("inspect", path)
    assert summary["operators"] == Counter(node.op_type for node in graph.node)
    defaults = {tensor.name for tensor in graph.initializer}
    expected = [(info.name, info.name in defaults) for info in graph.input]
    assert [(end["name"], end["has_default"]) for end in summary["inputs"]] == expected
    held = [a.t for node in graph.node for a in node.attribute if a.HasField("t")]
    tensors = [*graph.initializer, *held]
    assert summary["weight_bytes"] == sum(numpy_helper.to_array(t).nbytes for t in tensors)
    assert "a: float32[N] = Sqrt(size)" in call("inspect", BRANCH, "--graph").stdout


def test_a_forest_is_the_same_with_cast_and_zipmap_in_either_order():
    from skl2onnx import to_onnx
    from sklearn.ensemble import RandomForestClassifier

    x = np.random.default_rng(0).normal(size=(40, 3)).astype("f")
    forest = RandomForestClassifier(3, random_state=0).fit(x, x[:, 0] > x[:, 1])
    forest.classes_ = np.array([4, 7])
    first, second = to_onnx(forest, x), to_onnx(forest, x)
    *head, a, b = second.graph.node
    assert {a.op_type, b.op_type} == {"Cast", "ZipMap"}
    second.graph.CopyFrom(
        helper.make_graph([*head, b, a], "other", second.graph.input, second.graph.output)
    )
    assert report("diff", save(first, "a.onnx"), save(second, "b.onnx"))["same"]
    for name in "ab":
        call("canonicalize", f"{name}.onnx", "-o", f"{name}2.onnx")
    assert Path("a2.onnx").read_bytes() == Path("b2.onnx").read_bytes()
    assert_equal(evaluate("a2.onnx", X=x), evaluate("a.onnx", X=x))

    call("test-dir", "create", "a.onnx", "forest", "--dim", "N=1", status=2)
    call("test-dir", "create", "a.onnx", "forest", "--shape", "X=5,3")
    call("test-dir", "run", "forest")
    stored = onnx.SequenceProto.FromString(Path("forest/test_data_set_0/output_1.pb").read_bytes())
    inputs = numpy_helper.to_array(onnx.load_tensor("forest/test_data_set_0/input_0.pb"))
    assert numpy_helper.to_list(stored) == evaluate("a.onnx", X=inputs)["output_probability"]

    values = next(a for a in second.graph.node[0].attribute if a.name == "nodes_values")
    values.floats[9] += 1
    [change] = report("diff", "a.onnx", save(second, "b.onnx"), status=1)["differences"]
    assert change["detail"].startswith("nodes_values: entry 9: ")


@pytest.mark.parametrize(
    ("old", "new", "kind", "detail"),
    [
        ("Sub(state, w)", "Div(state, w)", "operator", "Sub -> Div"),
        ("Sub(state, w)", "Sub(w, state)", "wiring", 'input 0: "state" -> "w"'),
        ("Mul(new, w)", "Mul(total, w)", "wiring", 'input 0: "new" -> "total"'),
        ("to = 1", "to = 11", "attribute", "to: 1 -> 11"),
        ("{1, -2}", "{1, -3}", "weight", "1 of 2 items differ, most at [1]: -2.0 -> -3.0"),
        ("b = Sub(state, w)", "c = Sub(state, w) b = Tanh(c)", "added", "Tanh(c)"),
        ("scaled = Mul(x, w)", "scaled = Mul(x, w) unread = Abs(x)", "added", "Abs(x)"),
        ("int64 steps", "int32 steps", "interface", "int64[] -> int32[]"),
        ("int64 steps, bool flag", "bool flag, int64 steps", "interface", "order"),
    ],
)
def test_one_edit_is_one_difference(old, new, kind, detail):
    call("canonicalize", save(NESTED.replace(old, new), "b.onnx"), "-o", "renamed.onnx")
    [change] = report("diff", save(NESTED), "b.onnx", status=1)["differences"]
    assert change["kind"] == kind
    assert detail in change["detail"]
    [change] = report("diff", "model.onnx", "renamed.onnx", status=1)["differences"]
    assert change["kind"] == kind


def test_an_opset_is_a_difference_and_metadata_is_a_note():
    model = onnx.load(DENSE)
    helper.set_model_props(model, {"run": "7"})
    assert report("diff", DENSE, save(model))["notes"] == ['metadata "run": absent -> "7"']
    model.opset_import[0].version = 20
    assert "opset ai.onnx: 21 -> 20" in call("diff", DENSE, save(model), status=1).stdout


def test_a_canonical_model_is_valid_and_gives_the_same_results():
    model = parse(NESTED)
    nodes = list(model.graph.node)
    random.Random(1).shuffle(nodes)
    model.graph.ClearField("node")
    model.graph.node.extend(nodes)
    call("canonicalize", save(model, "shuffled.onnx"), "-o", "out.onnx")
    onnx.checker.check_model("out.onnx", full_check=True)
    assert_equal(evaluate("out.onnx", **FEEDS), evaluate(save(NESTED), **FEEDS))


def test_rewrites_drop_nothing():
    model = parse(
        """g (float[2] v0) => (float[2] y) <float scale = {2}, float spare = {5}> {
            t = local.Twice(v0)
            y = Mul(t, scale)
            unread = Neg(t)
        }
        <domain: "local", opset_import: ["" : 21]> Twice (a) => (b) { b = Add(a, a) }""",
        opsets='"" : 21, "local" : 1',
    )
    graph, node = model.graph, model.graph.node[0]
    graph.value_info.append(helper.make_tensor_value_info("t", 1, [2]))
    positions = numpy_helper.from_array(np.array([1]))
    values = numpy_helper.from_array(np.array([3], "f"), "sparse")
    graph.sparse_initializer.append(helper.make_sparse_tensor(values, positions, [4]))
    annotation = graph.quantization_annotation.add(tensor_name="t")
    annotation.quant_parameter_tensor_names.add(key="SCALE_TENSOR", value="scale")
    node.device_configurations.add(configuration_id="pair").sharding_spec.add(tensor_name="t")
    model.configuration.add(name="pair", num_devices=2)
    model.training_info.add().update_binding.add(key="spare", value="updated")
    parts = [model, graph, node, graph.initializer[0], graph.value_info[0], model.functions[0]]
    for index, part in enumerate(parts):
        part.doc_string = f"doc-{index}"
        part.metadata_props.add(key="k", value=f"meta-{index}")

    for command in "expose", "canonicalize":
        call(command, save(model), "-o", "out.onnx")
        written, result = Path("out.onnx").read_bytes(), onnx.load("out.onnx")
        assert all(f"{w}-{i}".encode() in written for w in ("doc", "meta") for i in range(6))
        assert result.training_info == model.training_info
        assert result.configuration == model.configuration
        assert (len(result.graph.node), len(result.graph.sparse_initializer)) == (3, 1)
    twice, product, _ = result.graph.node
    [annotation] = result.graph.quantization_annotation
    assert twice.output[0] == annotation.tensor_name == result.graph.value_info[0].name != "v0"
    assert twice.output[0] == twice.device_configurations[0].sharding_spec[0].tensor_name
    assert annotation.quant_parameter_tensor_names[0].value == product.input[1]
    assert [tensor.name for tensor in result.graph.initializer] == [product.input[1], "spare"]


def test_subgraphs_load_by_themselves():
    bodies = report("subgraphs", save(NESTED), "-o", "bodies")
    assert [(body["file_name"], sorted(body["captures"])) for body in bodies] == [
        ("1_Loop_body.onnx", ["flag", "scaled", "w"]),
        ("2_If_else_branch.onnx", ["state", "w"]),
        ("3_If_then_branch.onnx", ["count", "scaled", "state"]),
        ("4_Scan_body.onnx", ["w"]),
    ]
    for path in Path("bodies").iterdir():
        onnx.checker.check_model(path, full_check=True)
    result = evaluate("bodies/3_If_then_branch.onnx", state=X, scaled=X, count=np.array(1, "f"))
    assert_array_equal(result["a"], 2 * X + 1)


def test_subgraphs_need_no_runtime_where_types_are_evident():
    result = call("subgraphs", save(NESTED), "-o", "bodies", env=without_runtime())
    assert "not inferred" in result.stderr
    w = np.array([1, 2], "f")
    feeds = {"i": np.array(0), "go": np.array(True), "flag": np.array(False), "scaled": X}
    assert_array_equal(evaluate("bodies/1_Loop_body.onnx", state=X, w=w, **feeds)["next"], X - w)


def test_expose_gives_the_types_that_onnx_infers():
    text = """g (float[N, 2] x) => (float y) {
        t = Transpose(x)
        n = Size(t)
        parts = SplitToSequence(t)
        y = Cast<to = 1>(n)
    }"""
    call("expose", save(text), "-o", "out.onnx")
    onnx.checker.check_model("out.onnx", full_check=True)
    inferred = onnx.shape_inference.infer_shapes(parse(text)).graph.value_info
    _, *tensors, parts = onnx.load("out.onnx").graph.output
    assert tensors == inferred[:2]
    assert parts.type.sequence_type.elem_type.tensor_type.elem_type == onnx.TensorProto.FLOAT
    call("expose", "model.onnx", "t", "y", "-o", "out.onnx")
    assert_equal(evaluate("out.onnx", x=X), {"y": 6, "t": X.T})
    assert 'no value "absent"' in refusal("expose", "model.onnx", "absent", "-o", "out.onnx")


def test_a_rank_survives_a_reshape_to_a_computed_shape():
    text = """g (float[A, B] x, int64[2] sizes) => (float[?, 3] y) <float[1, 3] w = {1, 2, 3}> {
        r = Reshape(x, sizes) m = MatMul(r, w) y = Neg(m)
    }"""
    call("expose", save(parse(text, '"" : 11')), "-o", "out.onnx")
    assert report("inspect", "out.onnx")["outputs"][2]["type"] == "float32[?, 3]"


def test_extract_keeps_what_bodies_capture():
    call("extract", save(NESTED), "--from", "scaled", "--to", "y", "-o", "part.onnx")
    onnx.checker.check_model("part.onnx", full_check=True)
    assert [node.op_type for node in onnx.load("part.onnx").graph.node] == ["Loop"]
    part = evaluate("part.onnx", scaled=X * np.array([1, -2], "f"), **FEEDS)
    assert_array_equal(part["y"], evaluate("model.onnx", **FEEDS)["y"])


def test_extract_can_cut_one_result_of_a_node():
    text = "g (float[4] x) => (float[2] y) { a, b = Split<num_outputs = 2>(x) y = Sub(a, b) }"
    call("extract", save(text), "--from", "a", "-o", "part.onnx")
    onnx.checker.check_model("part.onnx", full_check=True)
    result = evaluate("part.onnx", a=np.zeros(2, "f"), x=np.arange(4, dtype="f"))
    assert_array_equal(result["y"], [-2, -3])


def test_a_picture_shows_operators_shapes_and_bodies():
    call("draw", save(NESTED), "-o", "model.svg")
    texts = [element.text for element in ElementTree.parse("model.svg").iterfind(".//{*}text")]
    assert {"Loop", "If", "Sum", "Scan", "then_branch", "scaled", "float32[N, 2]"} <= set(texts)
    call("draw", "model.onnx", "-o", "model.dot")
    assert Path("model.dot").read_text().count("subgraph cluster") == 5
    assert ".svg" in refusal("draw", "model.onnx", "-o", "model.png")
