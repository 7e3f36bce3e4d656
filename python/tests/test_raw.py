"""Raw operators and labels as Python sees them."""

import runpy
from pathlib import Path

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


def any_output(name):
    """A type to state for an operator, of the rank that the library knows it to have."""
    is_matrix = name in ("Flatten", "Gemm", "TreeEnsemble") or name.endswith("Regressor")
    rank = 2 if is_matrix else 1 if name.endswith("Classifier") else 0
    return [((None,) * rank, ox.float32)]


def test_the_table_of_attributes_is_that_of_onnx():
    root = Path(__file__).parents[2]
    listing = runpy.run_path(root / "scripts/list_attributes.py")["listing"]()
    assert (root / "src/functions/embedding/attributes.txt").read_text("utf-8") == listing


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("LeakyRelu", {"attributes": {"alpah": 0.5}}, 'no attribute "alpah"; it has alpha$'),
        ("Relu", {"attributes": {"alpha": 0.5}}, "it has none"),
        ("LeakyRelu", {"attributes": {"alpha": 1}}, "has type FLOAT, not INT"),
        ("ReduceSum", {"attributes": {"axes": [0]}}, "removed after opset 12"),
        ("ReduceMax", {"attributes": {"axes": [0]}, "version": 18}, "removed after opset 17"),
        ("Scaler", {"attributes": {"offsets": [1.0]}, "domain": "ai.onnx.ml"}, "offset, scale"),
    ],
)
def test_a_wrong_attribute_is_an_error_at_the_call(name, options, message):
    with pytest.raises(ValueError, match=message):
        ox.Operator(name, **options)(ox.argument(shape=(2,), dtype=ox.float32))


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
            (y,) = ox.Operator(name, domain=domain, outputs=any_output(name))(x)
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


def run(inputs, y, feeds):
    model = ox.build(inputs, {"y": y})
    onnx.checker.check_model(model, full_check=True)
    return ox.Session(model).run(feeds)["y"].unwrap_numpy()


NOTHING, SIZES = np.zeros(0, np.float32), np.array([1, 1, 4, 4])


@pytest.mark.parametrize("version", [None, 11, 13])
@pytest.mark.parametrize(
    "rest",
    [
        (NOTHING, NOTHING, SIZES),
        (None, None, SIZES),
        (NOTHING, np.array([1, 1, 2, 2], np.float32), SIZES[:0]),
    ],
)
def test_resize_takes_sizes_or_scales_beside_empty_inputs(rest, version):
    resize = ox.Operator("Resize", version=version, outputs=[((1, 1, 4, 4), ox.float32)])
    image = np.arange(4, dtype=np.float32).reshape(1, 1, 2, 2)
    expected = image.repeat(2, axis=2).repeat(2, axis=3)
    np.testing.assert_array_equal(resize(image, *rest)[0].unwrap_numpy(), expected)
    x = ox.argument(shape=image.shape, dtype=ox.float32)
    np.testing.assert_array_equal(run({"x": x}, resize(x, *rest)[0], {"x": image}), expected)


@pytest.mark.parametrize("code", [onnx.TensorProto.BFLOAT16, onnx.TensorProto.FLOAT8E4M3FN])
def test_a_cast_to_a_type_that_no_dtype_has_is_widened(code):
    def round_trip(x):
        (narrow,) = ox.Operator("Cast", attributes={"to": code})(x)
        assert narrow.dtype == ox.float32
        return ox.Operator("Cast", attributes={"to": ox.float64})(narrow)[0]

    data = np.array([1.001, 3.14159, -100.3], np.float32)
    expected = data.astype(onnx.helper.tensor_dtype_to_np_dtype(code)).astype(np.float64)
    x = ox.argument(shape=("N",), dtype=ox.float32)
    for y in round_trip(data).unwrap_numpy(), run({"x": x}, round_trip(x), {"x": data}):
        np.testing.assert_array_equal(y, expected, strict=True)


def test_build_names_each_operator_that_a_later_opset_leaves_without_a_kernel():
    from onnxruntime.capi.onnxruntime_pybind11_state import get_all_opkernel_def

    if not ox.runtime_info().version.startswith("1.32."):
        pytest.skip("the table describes the kernels of ONNX Runtime 1.32")
    kernels = {}
    for kernel in get_all_opkernel_def():
        if (kernel.provider, kernel.domain) == ("CPUExecutionProvider", ""):
            kernels.setdefault(kernel.op_name, []).append(kernel.version_range)

    def has_kernel(name, opset):
        schema = onnx.defs.get_schema(name, opset)
        since = schema.since_version
        is_function = schema.has_function or schema.has_context_dependent_function
        return is_function or any(a == since or a < since <= b < 99 for a, b in kernels[name])

    x = ox.argument(shape=(), dtype=ox.float32)
    for name in kernels:
        if not onnx.defs.has(name, 21) or not has_kernel(name, 21):
            continue
        (y,) = ox.Operator(name, outputs=any_output(name))(x)
        for opset in 21, 22, 27, 28:
            if has_kernel(name, opset):
                ox.build({"x": x}, {"y": y}, opset=opset)
            else:
                with pytest.raises(ValueError, match=f"no kernel for {name} "):
                    ox.build({"x": x}, {"y": y}, opset=opset)


@pytest.mark.parametrize("name", ["GlobalLpPool", "RoiAlign", "Bernoulli"])
def test_a_raised_opset_loses_no_kernel_unnoticed(name):
    x = ox.argument(shape=(), dtype=ox.float32)
    (y,) = ox.Operator(name, outputs=[((), ox.float32)])(x)
    with pytest.raises(ValueError, match=f"no kernel for {name} from opset 22"):
        ox.build({"x": x}, {"y": ox.Operator("Neg", version=22)(y)[0]})
    (y,) = ox.Operator(name, version=22, outputs=[((), ox.float32)])(x)
    assert ox.build({"x": x}, {"y": y}).opset_import[0].version == 22
