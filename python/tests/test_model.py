"""`onnxarray.model` and the console script. cli/tests covers the tools themselves."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxarray as ox
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from onnx import numpy_helper, parser
from onnx.reference import ReferenceEvaluator
from onnxarray import model
from PIL import Image

DENSE, BRANCH = (Path(__file__).parents[2] / f"tests/models/{n}.onnx" for n in ("dense", "branch"))
X = np.linspace(-1, 1, 64, dtype="f").reshape(2, 32)


def parse(text):
    opsets = '"" : 21, "ai.onnx.ml" : 3, "custom" : 1'
    return parser.parse_model(f"<ir_version: 10, opset_import: [{opsets}]> {text}")


@pytest.mark.parametrize("form", [str, Path.read_bytes, onnx.load])
def test_a_model_is_a_path_or_bytes_or_a_message(form):
    summary = model.inspect(form(DENSE))
    assert summary["operators"] == {"Add": 1, "MatMul": 1, "Relu": 1}
    assert "float32[N, 32]" in str(summary)
    [expected] = ReferenceEvaluator(str(DENSE)).run(None, {"x": X})
    assert_allclose(model.run(form(DENSE), {"x": X.astype(">f")})["y"], expected, atol=1e-5)


def test_rewrites_give_valid_models(tmp_path):
    exposed, part = model.expose(DENSE, ["sum"]), model.extract(DENSE, ["sum"])
    canonical = model.canonicalize(DENSE, path=tmp_path / "out.onnx")
    bodies = model.subgraphs(BRANCH, tmp_path / "bodies")
    for result in exposed, part, canonical, model.infer_types(BRANCH), *bodies.values():
        onnx.checker.check_model(result, full_check=True)
    assert onnx.load(tmp_path / "out.onnx") == canonical
    assert sorted(os.listdir(tmp_path / "bodies")) == [*bodies]
    assert [node.op_type for node in part.graph.node] == ["Relu"]
    assert model.diff(DENSE, canonical)["same"]
    assert [change["place"] for change in model.diff(DENSE, exposed)["differences"]] == [
        'output "sum"'
    ]


def test_pictures_and_text(tmp_path):
    model.draw(BRANCH, tmp_path / "branch.svg")
    assert (tmp_path / "branch.svg").read_text() == model.to_svg(BRANCH)
    assert "Sqrt" in model.to_dot(BRANCH) and "Sqrt(size)" in model.to_text(BRANCH)
    with pytest.warns(UserWarning, match="not inferred"):
        assert "Own" in model.to_svg(parse("g (float x) => (float y) { y = custom.Own(x) }"))


def test_sequences_maps_and_optionals_are_lists_dictionaries_and_none():
    graph = parse("""g (seq(float[N]) s, map(string, float) m, optional(float) o)
            => (seq(float[N]) t, seq(map(int64, float)) scores, bool has) {
        t = Identity(s)
        row = ai.onnx.ml.DictVectorizer<string_vocabulary = ["a", "b"]>(m)
        scores = ai.onnx.ml.ZipMap<classlabels_int64s = [5, 6]>(row)
        has = OptionalHasElement(o)
    }""")
    outputs = model.run(graph, {"s": [X[0], X[1, :3]], "m": {"b": np.float32(2)}, "o": None})
    assert_array_equal(outputs["t"][1], X[1, :3])
    assert (outputs["scores"], outputs["has"]) == ([{5: 0, 6: 2}], False)


def test_test_directories_and_comparisons(tmp_path):
    random = model.Random(seed=1, dims={"N": 4}, range=(0, 1))
    model.create_test_dir(DENSE, tmp_path / "right", random=random)
    model.create_test_dir(DENSE, tmp_path / "wrong", {"x": X}, {"y": np.full((2, 8), -1, "f")})
    assert [report["passed"] for report in model.run_test_dir(tmp_path)] == [True, False]
    name, x = model.load_tensor(tmp_path / "right/test_data_set_0/input_0.pb")
    assert (name, x.shape) == ("x", (4, 32)) and 0 <= x.min() < x.max() <= 1

    assert model.compare(DENSE, inputs=tmp_path / "right/test_data_set_0")["same"]
    other = onnx.load(DENSE)
    other.graph.node[1].op_type = "Sub"
    assert model.compare(DENSE, other)["first_divergence"]["name"] == "sum"
    model.run(model.expose(other), random=random, save_to=tmp_path / "device")
    assert model.compare_saved(DENSE, tmp_path / "device")["first_divergence"]["name"] == "sum"
    assert model.benchmark(DENSE, repeat=3, options=model.Options(threads=1))["runs"] == 3


def test_tensor_files(tmp_path):
    drawn = model.random_tensor([2, 3], "bfloat16", seed=2)
    model.save_tensor(drawn, tmp_path / "x.pb", "x")
    assert_array_equal(
        numpy_helper.to_array(onnx.load_tensor(tmp_path / "x.pb")), drawn, strict=True
    )
    pixels = np.arange(24, dtype="u1").reshape(2, 4, 3)
    Image.fromarray(pixels).save(tmp_path / "x.png")
    read = model.image_tensor(tmp_path / "x.png", channels_last=True, dtype="uint8")
    assert_array_equal(read, pixels, strict=True)


def test_errors_name_the_file(tmp_path):
    model.save(parse("g (float x) => (float y) { y = Neg(y) }"), tmp_path / "loop.onnx")
    with pytest.raises(ValueError, match=r"loop\.onnx.*cycle"):
        model.validate(tmp_path / "loop.onnx")
    with pytest.raises(OSError, match=r"absent\.onnx"):
        model.run(tmp_path / "absent.onnx")


def test_build_can_save_its_model(tmp_path):
    x = ox.argument(shape=("N",), dtype=ox.float32)
    built = ox.build({"x": x}, {"y": -x}, path=tmp_path / "built.onnx")
    assert onnx.load(tmp_path / "built.onnx") == built


def test_the_package_provides_the_command():
    command = [sys.executable, "-m", "onnxarray", "diff", DENSE, BRANCH]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (result.returncode, result.stdout) == (1, f"{model.diff(DENSE, BRANCH)}\n")
