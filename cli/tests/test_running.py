"""run, test-dir, compare and runtime."""

import os
import shutil
import zipfile
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from command_support import (
    DENSE,
    ONNX_DATA,
    array_in,
    call,
    evaluate,
    parse,
    refusal,
    report,
    save,
    without_runtime,
)
from numpy.testing import assert_array_equal
from onnx import helper, numpy_helper

SUBTRACT = "g (float[N] a, float[N] b) => (float[N] y) { y = Sub(a, b) }"


def store(array, path, name=None):
    onnx.save_tensor(numpy_helper.from_array(array, name), str(path))


def test_inputs_go_by_name_and_then_by_position():
    np.save("five.npy", np.array([5, 5], "f"))
    store(np.array([1, 2], "f"), "named.pb", "a")
    for inputs, expected in [
        (["five.npy", "named.pb"], [-4, -3]),
        (["b=named.pb", "five.npy"], [4, 3]),
    ]:
        [y] = report("run", save(SUBTRACT), *(f"--input={i}" for i in inputs))["outputs"]
        assert y == {"name": "y", "type": "float32", "shape": [2], "items": expected}
    assert report("run", "model.onnx", "-i", "five.npy")["outputs"][0]["shape"] == [2]
    np.save("wide.npy", np.zeros(2))
    assert "float32[N], but it was given float64[2]" in refusal("run", "model.onnx", "-iwide.npy")
    assert 'no input "c"' in refusal("run", "model.onnx", "-i", "c=five.npy")
    assert 'no input has an axis "M"' in refusal("run", "model.onnx", "--dim", "M=2")


@pytest.mark.parametrize("savez", [np.savez, np.savez_compressed])
def test_the_arrays_of_an_archive_go_by_name(savez):
    a, b = np.array([5, 5], "f"), np.array([1, 2], "f")
    savez("named.npz", b=b, a=a)
    savez("numbered.npz", a, b)
    savez("alone.npz", other=a)
    for inputs in ["named.npz"], ["numbered.npz"], ["a=alone.npz", "b=named.npz"]:
        [y] = report("run", save(SUBTRACT), *(f"--input={i}" for i in inputs))["outputs"]
        assert y["items"] == [4, 3]
    savez("y.npz", y=a - b)
    call("test-dir", "create", "model.onnx", "case", "-i", "named.npz", "-e", "y.npz")
    call("test-dir", "run", "case")
    savez("objects.npz", a=np.array([None]))
    Path("cut.npz").write_bytes(Path("named.npz").read_bytes()[:-30])
    for given, cause in [
        ("alone.npz", 'no input "other"'),
        ("a=numbered.npz", 'no array "a"'),
        ("objects.npz", "Python objects"),
        ("cut.npz", "not a usable .npz file"),
    ]:
        message = refusal("run", "model.onnx", "-i", given)
        assert cause in message and given.removeprefix("a=") in message, message


@pytest.mark.parametrize(
    ("config", "options", "status"),
    [
        ("post_processing: true\n", [], 1),
        ("per_sample_tolerance: 0.6\n", [], 0),
        ("per_sample_tolerance: 0.4\n", [], 1),
        ("\ufeffrelative_per_sample_tolerance : 6e-2 # float16\r\n\r\n", [], 0),
        ("per_sample_tolerance: 0.6\n", ["--atol", "1e-5"], 1),
        ("per_sample_tolerance: 0.6\n", ["--rtol", "0"], 0),
        ("per_sample_tolerance: 0,6\n", [], 2),
        ("per_sample_tolerance = 0.6\n", [], 2),
        ("per_sample_tolerance: -1\n", [], 2),
    ],
)
def test_a_test_directory_has_its_own_tolerances(config, options, status):
    np.savez("x.npz", a=np.array([10], "f"), b=np.array([0], "f"))
    np.save("y.npy", np.array([10.5], "f"))
    call("test-dir", "create", save(SUBTRACT), "case", "-i", "x.npz", "-e", "y.npy")
    Path("case/config.txt").write_bytes(config.encode())
    result = call("test-dir", "run", "case", *options, status=status)
    assert ("config.txt" in result.stderr) == (status == 2)


def test_random_inputs_follow_the_seed_the_sizes_and_the_range():
    for folder, seed in ("first", 1), ("again", 1), ("other", 2):
        options = "--dim", "N=1000", "--seed", seed, "--range", "b=-0.5:0"
        call("run", save(SUBTRACT), *options, "-o", folder, "--npy")
    a, b, y = (np.load(f"first/{name}.npy") for name in ("input_0", "input_1", "output_0"))
    assert -10 <= a.min() < -9.5 and 9.5 < a.max() <= 10 and -0.5 <= b.min() < b.max() <= 0
    assert_array_equal(y, a - b)
    assert_array_equal(np.load("again/input_0.npy"), a)
    assert not np.any(np.load("other/input_0.npy") == a)
    timing = report("run", "model.onnx", "--repeat", 4)["timing"]
    assert timing["runs"] == 4 and 0 < timing["min"] <= timing["median"] <= timing["max"]


@pytest.mark.parametrize(
    "dtype", ["bfloat16", "float8e4m3fn", "float8e8m0", "int4", "uint4", "int2", "uint2", "bool"]
)
def test_narrow_types_pass_through_the_runtime(dtype):
    code = onnx.TensorProto.DataType.Value(dtype.upper())
    nodes = f"y = Cast<to = 1>(x) z = Cast<to = {code}>(y)"
    model = parse(f"g ({dtype}[5] x) => (float[5] y, {dtype}[5] z) {{ {nodes} }}", '"" : 25', 13)
    call("run", save(model), "-o", "run")
    assert_array_equal(array_in("run/output_1.pb"), array_in("run/input_0.pb"), strict=True)
    assert_array_equal(array_in("run/output_0.pb"), array_in("run/input_0.pb").astype("f"))


def test_optionals_sequences_and_text_are_saved_as_onnx_reads_them():
    text = """g (optional(float[2]) o, seq(int64[N]) s, string[2] t)
            => (optional(float[2]) p, seq(int64[N]) r, string[2] u, optional(float) none) {
        p = Identity(o) r = Identity(s) u = Identity(t) none = Optional<type = float>()
    }"""
    call("test-dir", "create", save(text), "case", "--dim", "N=3")
    call("test-dir", "run", "case")
    for number, kind, convert in [
        (0, onnx.OptionalProto, numpy_helper.to_optional),
        (1, onnx.SequenceProto, numpy_helper.to_list),
        (2, onnx.TensorProto, numpy_helper.to_array),
    ]:
        paths = (Path(f"case/test_data_set_0/{role}_{number}.pb") for role in ("input", "output"))
        given, returned = (convert(kind.FromString(path.read_bytes())) for path in paths)
        assert len(given) == 2
        assert_array_equal(given, returned)
    absent = onnx.OptionalProto.FromString(Path("case/test_data_set_0/output_3.pb").read_bytes())
    assert numpy_helper.to_optional(absent) is None


def test_a_sequence_can_be_empty():
    Path("s.pb").write_bytes(onnx.SequenceProto(elem_type=1).SerializeToString())
    model = save("g (seq(int32) s) => (int64 n) { n = SequenceLength(s) }")
    assert report("run", model, "-i", "s.pb")["outputs"][0]["items"] == [0]


def test_the_test_data_of_the_onnx_package_passes():
    cases = [*ONNX_DATA.glob("simple/test_seq*"), *ONNX_DATA.glob("simple/test_expand*")]
    for case in cases:
        shutil.copytree(case, Path("cases", case.name))
    assert len(report("test-dir", "run", "cases")["models"]) == len(cases) > 10


def test_a_failure_names_the_data_set_and_the_worst_item():
    call("test-dir", "create", DENSE, "case", "--dim", "N=4", "--seed", 1)
    x, y = (array_in(f"case/test_data_set_0/{role}_0.pb").copy() for role in ("input", "output"))
    np.testing.assert_allclose(y, evaluate("case/model.onnx", x=x)["y"], rtol=1e-6)
    shutil.copytree("case/test_data_set_0", "case/test_data_set_1")
    y[2, 5] += 0.5
    y[0, 1] += 0.25
    store(y, "case/test_data_set_1/output_0.pb")
    [model] = report("test-dir", "run", "case/model.onnx", status=1)["models"]
    assert [data_set["passed"] for data_set in model["data_sets"]] == [True, False]
    [output] = model["data_sets"][1]["outputs"]
    assert (output["mismatches"], output["worst"]["index"]) == (2, [2, 5])
    assert output["max_absolute"] == pytest.approx(0.5, abs=1e-4)
    call("test-dir", "run", "case", "--atol", 0.6)
    os.remove("case/test_data_set_1/output_0.pb")
    assert "output_0.pb" in refusal("test-dir", "run", "case")


@pytest.mark.parametrize(
    ("given", "expected", "status"),
    [
        ([np.nan, np.inf, 0.0], [np.nan, np.inf, -0.0], 0),
        ([np.nan], [1.0], 1),
        ([1e300], [np.inf], 1),
        ([1.0], [[1.0]], 1),
        ([1.0], [1], 1),
        ([2**62], [2**62 + 1], 1),
    ],
)
def test_what_counts_as_close(given, expected, status):
    dtype = "double" if isinstance(given[0], float) else "int64"
    np.save("x.npy", given)
    np.save("y.npy", expected)
    model = save(f"g ({dtype}[N] x) => ({dtype}[N] y) {{ y = Identity(x) }}")
    call("test-dir", "create", model, "case", "-i", "x.npy", "-e", "y.npy", env=without_runtime())
    call("test-dir", "run", "case", status=status)


def test_an_old_model_with_weights_as_inputs_gets_only_its_real_input():
    model = parse("g (float[2] w, float[2] x) => (float[2] y) { y = Add(x, w) }", '"" : 7', 3)
    model.graph.initializer.append(helper.make_tensor("w", 1, [2], [1, 2]))
    call("test-dir", "create", save(model), "case")
    assert sorted(os.listdir("case/test_data_set_0")) == ["input_0.pb", "output_0.pb"]
    store(array_in("case/test_data_set_0/input_0.pb"), "case/test_data_set_0/input_0.pb")
    call("test-dir", "run", "case")


def test_compare_finds_the_node_that_differs_between_two_models():
    assert len(report("compare", DENSE)["values"]) == 3
    call("compare", DENSE, "--providers", "cpu,CPUExecutionProvider")
    assert "not available" in refusal("compare", DENSE, "--providers", "cpu,absent")
    model = onnx.load(DENSE)
    model.graph.initializer[1].CopyFrom(numpy_helper.from_array(np.ones(8, "f"), "bias"))
    call("canonicalize", save(model), "-o", "renamed.onnx")
    for other in "model.onnx", "renamed.onnx":
        found = report("compare", DENSE, other, status=1)
        assert found["values"][0]["close"]
        assert found["first_divergence"]["node"] == 'Add giving "sum"'
        assert found["first_divergence"]["max_absolute"] == pytest.approx(2, abs=1e-4)


def test_compare_traces_a_rewrite_that_exposing_would_prevent():
    # The optimizer turns (1 / x) * y into y / x, which is wrong for integers.
    text = """g (int64[4] x, int64[4] y) => (int64[4] z) <int64 one = {1}> {
        a = Abs(x) inverse = Div(one, a) product = Mul(inverse, y) b = Neg(product) z = Abs(b)
    }"""
    found = report("compare", save(text), "--range", "x=2:3", "--range", "y=6:9", status=1)
    assert (found["first_divergence"]["name"], found["from_rewrite"]) == ("product", True)


def test_compare_reads_what_another_device_saved():
    call("expose", DENSE, "-o", "exposed.onnx")
    x = np.random.default_rng(0).normal(size=(3, 32)).astype("f")
    os.mkdir("device")
    for name, value in {"x": x, **evaluate("exposed.onnx", x=x)}.items():
        np.save(f"device/{name}.npy", value + (name in ("sum", "y")))
    found = report("compare", DENSE, "--saved", "device", status=1)
    assert [(value["name"], value["close"]) for value in found["values"]] == [
        ("product", True),
        ("sum", False),
        ("y", False),
    ]
    call("run", "exposed.onnx", "--seed", 5, "-o", "run")
    assert len(report("compare", DENSE, "--saved", "run")["values"]) == 3


def test_runtime_is_described_or_its_absence_explained():
    found = report("runtime")
    assert found["version"] == onnxruntime.__version__
    assert found["providers"] == onnxruntime.get_available_providers()
    assert "onnxarray runtime install" in refusal("runtime", env=without_runtime())


def test_runtime_install_fills_the_cache_from_a_wheel():
    with zipfile.ZipFile("onnxruntime-1.99.0-py3-none-any.whl", "w") as wheel:
        wheel.writestr("onnxruntime/capi/libonnxruntime.so.1.99.0", "library")
        info = "onnxruntime-1.99.0.dist-info"
        wheel.writestr(
            f"{info}/METADATA", "Metadata-Version: 2.1\nName: onnxruntime\nVersion: 1.99.0"
        )
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any")
    here = os.getcwd()
    env = {**os.environ, "XDG_CACHE_HOME": here, "PIP_NO_INDEX": "1", "PIP_FIND_LINKS": here}
    call("runtime", "install", env=env)
    assert Path("onnxarray/onnxruntime-1.99.0/libonnxruntime.so.1.99.0").read_text() == "library"
    assert "1.22 or later" in refusal("runtime", "install", "--version", "1.2", env=env)
