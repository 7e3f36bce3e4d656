"""Arguments, builds, sessions and the choice of runtime."""

import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import onnxarray as ox
import onnxruntime
import pytest


def mean_drop_outliers(a):
    xp = a.__array_namespace__()
    return xp.mean(a[(a > -5) & (a < 5)])


def doubling():
    x = ox.argument(shape=("N",), dtype=ox.float64)
    return ox.build({"x": x}, {"y": x * 2})


@pytest.mark.parametrize("options", [{}, {"opset": 18}, {"math": "fast"}], ids=str)
def test_the_model_runs_in_the_onnxruntime_package(options):
    x = ox.argument(shape=("N",), dtype=ox.float64)
    model = ox.build({"x": x}, {"y": mean_drop_outliers(x)}, **options)
    onnx.checker.check_model(model, full_check=True)
    assert model.opset_import[0].version == options.get("opset", 21)
    data = np.array([-10, 0.5, 1, 5])
    session = onnxruntime.InferenceSession(model.SerializeToString())
    assert session.run(None, {"x": data}) == [mean_drop_outliers(data)]


def test_names_prefixes_and_metadata():
    x, unused = (ox.array(shape=("N", None), dtype=float) for _ in range(2))
    inputs, outputs = {"x": x, "unused": unused}, {"x": ox.zeros(x.dynamic_shape)}
    model = ox.build(
        inputs, outputs, True, input_prefix="a.", output_prefix="b.", metadata={"k": "v"}
    )
    assert [value.name for value in (*model.graph.input, *model.graph.output)] == ["a.x", "b.x"]
    assert model.graph.output[0].type.tensor_type.shape.dim[0].dim_param == "N"
    assert {entry.key: entry.value for entry in model.metadata_props}["k"] == "v"


def test_a_missing_argument_is_named_by_its_line():
    x, line = ox.argument(shape=(), dtype=ox.int8), sys._getframe().f_lineno
    with pytest.raises(ValueError, match=f"test_build.py:{line}"):
        ox.build({}, {"y": -x})


def test_bad_arguments_and_options():
    with pytest.raises(ValueError, match="-1 is not a size"):
        ox.argument(shape=(-1,), dtype=ox.int8)
    with pytest.raises(TypeError):
        ox.argument(shape="NM", dtype=ox.int8)
    with pytest.raises(ValueError, match='"exact" or "fast"'):
        ox.build({}, {"y": ox.ones(1)}, math="quick")
    with pytest.raises(ValueError, match="opset"):
        ox.build({}, {"y": ox.ones(1)}, opset=7)


def test_a_session_takes_a_model_in_any_form(tmp_path):
    model, path = doubling(), tmp_path / "model.onnx"
    onnx.save(model, path)
    for form in (model, model.SerializeToString(), path, str(path)):
        session = ox.Session(form, optimize=False, threads=1)
        assert session.run({"x": [1.0, 2.0]})["y"].unwrap_numpy().tolist() == [2, 4]
    for form, error in [(b"\xff", ValueError), (tmp_path / "none", OSError), (1, TypeError)]:
        with pytest.raises(error):
            ox.Session(form)
    with pytest.raises(ValueError, match='no input "z"'):
        session.run({"z": [1.0]})


def test_threads_share_a_session():
    session = ox.Session(doubling())
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(lambda n: float(session.run({"x": [float(n)]})["y"][0]), range(50))
    assert list(results) == list(range(0, 100, 2))


def lets_other_threads_run(work):
    """With forced switches off, the waiting thread runs only if `work` releases the GIL."""
    go, ran = threading.Event(), []
    thread = threading.Thread(target=lambda: ran.append(go.wait()))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        thread.start()
        go.set()
        return any(work() is None or ran for _ in range(200))
    finally:
        sys.setswitchinterval(interval)
        thread.join()


def test_the_gil_is_released_for_work_and_kept_for_tracing():
    big, lazy = ox.linspace(0, 1, 200_000), ox.argument(shape=(200_000,), dtype=ox.float64)
    session = ox.Session(doubling())
    assert lets_other_threads_run(lambda: ox.exp(big))
    assert lets_other_threads_run(lambda: session.run({"x": big}))
    assert not lets_other_threads_run(lambda: lazy + big)


def run_python(code, **variables):
    paths = os.pathsep.join([str(Path(ox.__file__).parents[1]), *sys.path])
    inherited = {k: v for k, v in os.environ.items() if k not in ("ORT_DYLIB_PATH", "VIRTUAL_ENV")}
    environment = inherited | {"PYTHONPATH": paths} | variables
    command = [sys.executable, "-c", f"import sys, onnxarray as ox\n{code}"]
    return subprocess.run(command, check=False, env=environment, capture_output=True, text=True)


def test_it_uses_the_library_of_the_package_without_importing_it():
    code = "print(ox.runtime_info().version, {'onnx', 'onnxruntime'} & set(sys.modules))"
    assert run_python(code).stdout.split() == [onnxruntime.__version__, "set()"]


def test_the_variable_wins_and_tracing_needs_no_runtime(tmp_path):
    code = """
x = ox.argument(shape=("N",), dtype=ox.float32)
print(ox.build({"x": x}, {"y": ox.exp(x * 2)}).graph.output[0].name)
ox.exp(ox.asarray([1.0, 2.0]))
"""
    result = run_python(code, ORT_DYLIB_PATH=str(tmp_path))
    assert result.stdout == "y\n"
    assert "RuntimeError" in result.stderr and "ORT_DYLIB_PATH" in result.stderr


def test_large_weights_arrive_whole(tmp_path):
    weights = np.random.default_rng(0).standard_normal((2, 100, 100))
    x = ox.argument(shape=("N", 100), dtype=ox.float64)
    outputs = {"y": (x @ ox.asarray(weights[0]) + 2) @ ox.asarray(weights[1])}
    model = ox.build({"x": x}, outputs)
    stored = [onnx.numpy_helper.to_array(tensor) for tensor in model.graph.initializer]
    np.testing.assert_array_equal([tensor for tensor in stored if tensor.ndim == 2], weights)
    ox.build({"x": x}, outputs, path=tmp_path / "model.onnx")
    assert model.SerializeToString() == (tmp_path / "model.onnx").read_bytes()


def test_explain_shows_primitives_dtypes_and_sizes():
    x = ox.argument(shape=("N",), dtype=ox.float32)
    with ox.label("a"):
        y = ox.exp(x[x > 0])
    assert ox.explain(y).splitlines() == [
        "function(v0: float32[N]):",
        "  v1: bool[N] = greater(v0, 0.0)  # a",
        "  v2: float32[?1] = compress(v0, v1, axis=0)  # a",
        "  v3: float32[?1] = exp(v2)  # a",
        "  return v3",
    ]
    assert ox.explain({"y": (y, None)}) == ox.explain([y]) == ox.explain(y)


def test_a_named_count_reaches_the_model_and_a_false_claim_fails_the_run():
    x = ox.argument(shape=("N", 2), dtype=ox.int64)
    kept = x[x[:, 0] > 0].with_shape(("kept", None))
    outputs = {"kept": kept, "twice": ox.concat([kept, kept]), "rest": x[1:, :]}
    assert [y.shape for y in outputs.values()] == [(None, 2)] * 3
    declared = ox.build({"x": x}, outputs).graph.output
    names = [output.type.tensor_type.shape.dim[0].dim_param for output in declared]
    assert names == ["kept", "2*kept", "max(N - 1, 0)"]
    session = ox.Session(ox.build({"x": x}, {"y": kept.with_shape((1, 2))}))
    assert session.run({"x": [[1, 2], [0, 4]]})["y"].unwrap_numpy().tolist() == [[1, 2]]
    with pytest.raises(RuntimeError, match=r"the claim of shape \(1, 2\) by with_shape failed"):
        session.run({"x": [[1, 2], [3, 4]]})
