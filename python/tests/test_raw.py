"""Raw operators and labels as Python sees them."""

import numpy as np
import onnx
import onnxarray as ox
import pytest


def test_attributes_take_python_numpy_and_onnx_values():
    kinds = onnx.AttributeProto
    cases = {
        "bool": (True, kinds.INT),
        "dtype": (ox.int8, kinds.INT),
        "float": (np.float32(1), kinds.FLOAT),
        "text": ("ü", kinds.STRING),
        "ints": ((1, 2), kinds.INTS),
        "no_ints": ([], kinds.INTS),
        "floats": (np.array([1.0]), kinds.FLOATS),
        "no_floats": (np.array([]), kinds.FLOATS),
        "texts": (np.array(["a"]), kinds.STRINGS),
        "matrix": (np.eye(2), kinds.TENSOR),
        "array": (ox.asarray([1]), kinds.TENSOR),
        "message": (onnx.helper.make_attribute("other", 1.0), kinds.FLOAT),
    }
    attributes = {name: value for name, (value, _) in cases.items()}
    (y,) = ox.Operator("Op", domain="test", attributes=attributes, outputs=[((), ox.bool)])()
    model = ox.build({}, {"y": y})
    onnx.checker.check_model(model, full_check=True)
    found = {attribute.name: attribute.type for attribute in model.graph.node[0].attribute}
    assert found == {name: kind for name, (_, kind) in cases.items()}
    with pytest.raises(TypeError, match="attribute 'a'"):
        ox.Operator("Op", attributes={"a": object()})


def test_an_ml_operator_runs_eagerly_and_exported():
    weights = np.array([[1.0, 0.0], [0.0, 2.0]])

    def classify(x):
        rows = x.dynamic_shape[0]
        return ox.Operator(
            "LinearClassifier",
            domain="ai.onnx.ml",
            attributes={
                "coefficients": weights.ravel(),
                "intercepts": [0.0, 0.0],
                "classlabels_strings": ["a", "b"],
            },
            outputs=[((rows,), ox.utf8), ((rows, 2), ox.float32)],
        )(x)

    data = np.array([[3, 1], [1, 3]], np.float32)
    x = ox.argument(shape=("N", 2), dtype=ox.float32)
    model = ox.build({"x": x}, dict(zip(["label", "scores"], classify(x), strict=True)))
    onnx.checker.check_model(model, full_check=True)
    assert model.graph.output[0].type.tensor_type.shape.dim[0].dim_param == "N"
    for labels, scores in [classify(ox.asarray(data)), ox.Session(model).run({"x": data}).values()]:
        assert labels.unwrap_numpy().tolist() == ["a", "b"]
        np.testing.assert_array_equal(scores.unwrap_numpy(), data @ weights.T)


def test_none_skips_an_optional_input():
    (y,) = ox.Operator("Clip")(np.array([1, 9]), None, 5)
    assert y.unwrap_numpy().tolist() == [1, 5]


def test_every_standard_operator_is_known_from_its_first_version():
    first = {}
    for schema in onnx.defs.get_all_schemas_with_history():
        if schema.domain in ("", "ai.onnx.ml") and not schema.deprecated:
            key = (schema.domain, schema.name)
            first[key] = min(schema.since_version, first.get(key, 99))
    del first["", "Scatter"], first["", "Upsample"]
    # Its first form is upgraded on the way in.
    first["ai.onnx.ml", "LabelEncoder"] = 2
    x = ox.argument(shape=(), dtype=ox.float32)
    for (domain, name), version in first.items():
        if version <= 28:
            (y,) = ox.Operator(name, domain=domain, outputs=[((), ox.float32)])(x)
            imports = {own.domain: own.version for own in ox.build({"x": x}, {"y": y}).opset_import}
            assert imports[domain] == (version if domain else max(version, 21)), name


def test_a_label_is_a_context_and_a_decorator():
    x = ox.argument(shape=(), dtype=ox.float32)
    inner = ox.label("inner")(ox.exp)
    with pytest.raises(KeyError), ox.label("outer"):
        y = ox.sqrt(inner(x))
        raise KeyError
    nodes = ox.build({"x": x}, {"y": -inner(y)}).graph.node
    stems = [node.name.split("_")[0] for node in nodes]
    assert stems == ["outer/inner/Exp", "outer/Sqrt", "inner/Exp", "y"]
