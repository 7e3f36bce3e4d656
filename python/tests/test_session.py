"""Sessions: data without copies, descriptions, options, and the ways to stop a run."""

import gc
import json
import os
import pickle
import signal
import subprocess
import sys
import threading
import tracemalloc

import ml_dtypes
import numpy as np
import onnx
import onnxarray as ox
import pytest

NUMBERS = [
    np.dtype(name)
    for name in ["f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "bool"]
] + [np.dtype(ml_dtypes.bfloat16)]


def session_of(function, dtype=ox.float32, shape=("N", "M"), **options):
    x = ox.argument(shape=shape, dtype=dtype)
    return ox.Session(ox.build({"x": x}, {"y": function(x)}), **options)


def count_to(limit):
    return ox.while_loop(lambda n: n != limit, lambda n: n + 1, ox.zeros_like(limit))


@pytest.fixture(scope="module")
def counter():
    """It never reaches a negative number."""
    return session_of(count_to, ox.int64, ())


@pytest.mark.parametrize("dtype", NUMBERS, ids=str)
def test_numpy_arrays_of_any_layout_go_in_and_come_out(dtype):
    session = session_of(lambda x: x.T, ox.asarray(np.zeros(1, dtype)).dtype)
    data = (np.arange(12).reshape(3, 4) % 5).astype(dtype)
    unaligned = np.frombuffer(b"\0" + data.tobytes(), dtype, offset=1).reshape(3, 4)
    repeated = np.broadcast_to(data[1], (3, 4))
    for x in [data, data.T, data[::-1], data[:, ::2], data[:0], unaligned, repeated]:
        np.testing.assert_array_equal(session.run_numpy({"x": x})["y"], x.T, strict=True)
        np.testing.assert_array_equal(session.run({"x": x})["y"].unwrap_numpy(), x.T, strict=True)


def test_what_cannot_be_lent_is_converted():
    swapped = np.array([[1, 2]], ">f4")
    assert session_of(ox.negative).run_numpy({"x": swapped})["y"].tolist() == [[-1, -2]]
    flags = np.array([[0, 2, 1]], np.uint8).view(bool)
    counts = session_of(lambda x: ox.astype(x, ox.int8), ox.bool)
    assert counts.run_numpy({"x": flags})["y"].tolist() == [[0, 1, 1]]
    nullable = session_of(ox.negative, ox.nfloat32, ("N",))
    masked = np.ma.array([1, 2], np.float32, mask=[False, True])
    assert nullable.run_numpy({"x": masked})["y"].tolist() == [-1, None]
    assert nullable.run_numpy({"x": masked.data})["y"].tolist() == [-1, -2]
    text = session_of(lambda x: x + "!", ox.utf8, ("N",))
    assert text.run_numpy({"x": ["a", "bc"]})["y"].tolist() == ["a!", "bc!"]


def test_lent_arrays_are_checked():
    session = session_of(ox.negative, shape=("N", "N"))
    with pytest.raises(TypeError, match='input "x" has dtype float64, not float32'):
        session.run({"x": np.zeros((2, 2))})
    with pytest.raises(ValueError, match=r"has shape \(2, 3\), not \(N, N\), where N is 2"):
        session.run({"x": np.zeros((2, 3), np.float32)})
    with pytest.raises(ValueError, match='no input "z"'):
        session.run({"z": np.zeros((2, 2), np.float32)})


def test_an_output_is_a_read_only_view_that_outlives_its_session():
    session, x = session_of(ox.negative), np.ones((1024, 1024), np.float32)
    tracemalloc.start()
    y = session.run_numpy({"x": x})["y"]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.nbytes / 8 and not y.flags.owndata
    with pytest.raises(ValueError, match="WRITEABLE"):
        y.flags.writeable = True
    session.run({"x": x + 1})
    del session
    gc.collect()
    assert (y == -1).all()


def test_an_output_that_is_an_input_does_not_follow_its_changes():
    same = onnx.parser.parse_model(
        '<ir_version: 10, opset_import: ["": 21]> same (float[N] x) => (float[N] x) {}'
    )
    x = np.ones(3, np.float32)
    y = ox.Session(same).run_numpy({"x": x})["x"]
    x[:] = 7
    assert y.tolist() == [1, 1, 1]


def test_a_session_describes_its_model_and_returns_what_is_chosen():
    x = ox.argument(shape=("N", 2, None), dtype=ox.nint32)
    session = ox.Session(
        ox.build({"x": x}, {"y": -x, "n": ox.asarray(3.0)}, metadata={"version": "7"})
    )
    (given,) = session.inputs()
    assert given == ox.ArrayInfo("x", ox.nint32, ("N", 2, None), optional=False)
    assert [(own.name, own.dtype) for own in session.outputs()] == [
        ("y", ox.nint32),
        ("n", ox.float64),
    ]
    assert session.metadata()["version"] == "7"
    inputs = {"x": np.ones((1, 2, 1), np.int32)}
    assert list(session.run(inputs, outputs=["n", "y"])) == ["n", "y"]
    assert session.run_numpy(inputs, outputs=["n"]) == {"n": 3.0}
    with pytest.raises(ValueError, match=r'no output "z"; its outputs are \["y", "n"\]'):
        session.run(inputs, outputs=["z"])


def test_a_foreign_model_has_defaults_and_outputs_that_no_array_holds():
    model = onnx.parser.parse_model("""
        <ir_version: 10, opset_import: ["": 21]>
        g (float[N] x, float[1] k) => (seq(float[N]) s, float[N] y) <float[1] k = {2}> {
            s = SequenceConstruct(x)
            y = Mul(x, k)
        }""")
    session = ox.Session(model)
    assert [own.optional for own in session.inputs()] == [False, True]
    assert session.outputs()[0] == ("s", None, None, False)
    assert session.run_numpy({"x": np.ones(1, np.float32)}, outputs=["y"])["y"].tolist() == [2]


@pytest.mark.parametrize(
    ("level", "operators"),
    [
        (False, {"Neg", "MatMul", "Add", "Relu"}),
        ("basic", {"Gemm", "Relu"}),
        ("extended", {"FusedGemm"}),
        (True, {"FusedGemm"}),
    ],
)
def test_a_profile_shows_what_each_level_of_the_optimizer_runs(level, operators, tmp_path):
    model = onnx.parser.parse_model("""
        <ir_version: 10, opset_import: ["": 21]>
        g (float[2, 2] x) => (float[2, 2] y) <float[2, 2] w = {1, 2, 3, 4}, float[2] b = {1, 2}> {
            v = Neg(w)
            p = MatMul(x, v)
            q = Add(p, b)
            y = Relu(q)
        }""")
    session = ox.Session(model, optimize=level, profile=tmp_path / "run")
    session.run({"x": np.ones((2, 2), np.float32)})
    events = json.loads(session.end_profiling().read_text())
    assert {event["args"]["op_name"] for event in events if event["cat"] == "Node"} == operators
    with pytest.raises(ValueError, match="not profiling"):
        session.end_profiling()


def test_options_are_pickled_or_refused(tmp_path):
    session = session_of(ox.negative, optimize="basic", providers=[("CPUExecutionProvider", {})])
    assert pickle.loads(pickle.dumps(session)).__getstate__() == session.__getstate__()
    for options, kind, cause in [
        ({"optimize": "most"}, ValueError, '"basic" or "extended" or "all", not "most"'),
        ({"providers": [("CPUExecutionProvider", {"id": 1})]}, ValueError, "takes no options"),
        ({"providers": "Abacus"}, TypeError, r"providers is a list, such as \['Abacus'\]"),
        ({"providers": [("Abacus", {})]}, RuntimeError, "not available"),
        ({"custom_ops": [tmp_path / "absent.so"]}, RuntimeError, "custom operators in .*absent"),
        ({"profile": tmp_path / "absent" / "run"}, OSError, "cannot write a profile"),
    ]:
        with pytest.raises(kind, match=cause):
            session_of(ox.negative, **options)


def test_a_time_limit_stops_a_run(counter):
    for seconds in [0.02, 0, -1]:
        with pytest.raises(TimeoutError, match="time limit"):
            counter.run({"x": -1}, timeout=seconds)
    assert counter.run_numpy({"x": 5}, timeout=float("inf")) == {"y": 5}
    with pytest.raises(ValueError, match="nan"):
        counter.run({"x": 5}, timeout=float("nan"))


def test_another_thread_cancels_a_run(counter):
    cancellation = ox.Cancellation()
    threading.Timer(0.02, cancellation.cancel).start()
    with pytest.raises(InterruptedError, match="cancelled"):
        counter.run({"x": -1}, cancellation=cancellation)
    assert cancellation.is_cancelled and counter.run_numpy({"x": 5}) == {"y": 5}


# It has a process of its own, so that a stray signal or an endless run cannot end the tests.
INTERRUPTED = """
import faulthandler, os, signal, sys, threading, warnings
import onnxarray as ox

def count_to(limit):
    return ox.while_loop(lambda n: n != limit, lambda n: n + 1, ox.zeros_like(limit))

def interrupt():
    os.kill(os.getpid(), signal.SIGINT)

def stops(job, kind=KeyboardInterrupt):
    try:
        threading.Timer(0.1, interrupt).start()
        job()
    except kind:
        assert session.run_numpy({"x": 3}) == {"y": 3}
    else:
        raise AssertionError("it was not interrupted")

signal.alarm(100)
signal.signal(signal.SIGINT, signal.default_int_handler)
x, never = ox.argument(shape=(), dtype=ox.int64), ox.asarray(-1)
model = ox.build({"x": x}, {"y": count_to(x)})
session = ox.Session(model)
endless = lambda: session.run({"x": never})
ox.model.create_test_dir(model, sys.argv[1], {"x": never}, {"y": never})

stops(endless)
stops(lambda: session.run({"x": never}, timeout=1000))
stops(lambda: count_to(never))
stops(lambda: ox.jit(count_to)(never))
stops(lambda: ox.grad(lambda v: v * count_to(never))(ox.asarray(1.0)))
stops(lambda: ox.model.run(model, {"x": never}))
stops(lambda: ox.model.benchmark(model, {"x": ox.asarray(1)}, repeat=10**12))
stops(lambda: ox.model.compare(model, inputs={"x": never}))
stops(lambda: ox.model.run_test_dir(sys.argv[1]))

# The program's own handler decides: the run goes on until it raises.
calls = []
def patient(*_):
    calls.append(None)
    if len(calls) == 3:
        sys.exit()
    threading.Timer(0.03, interrupt).start()
signal.signal(signal.SIGINT, patient)
stops(endless, SystemExit)
signal.signal(signal.SIGINT, signal.default_int_handler)

# A library puts in a handler of its own for a while, and then restores the one that it found.
stops(endless)
faulthandler.register(signal.SIGINT, open(os.devnull, "w"), chain=True)
stops(endless)
faulthandler.unregister(signal.SIGINT)
stops(endless)

# The runs of other threads go on.
cancellation, ends = ox.Cancellation(), []
def in_background():
    try:
        session.run({"x": never}, cancellation=cancellation)
    except InterruptedError as error:
        ends.append(str(error))
thread = threading.Thread(target=in_background)
thread.start()
stops(endless)
cancellation.cancel()
thread.join()
assert ends == ["the run was cancelled"]

# The thread that forks is the main one of its child.
def fork():
    session.run({"x": 1})
    if (child := os.fork()) == 0:
        signal.alarm(100)
        stops(endless)
        os._exit(7)
    ends.append(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
warnings.simplefilter("ignore", DeprecationWarning)
fork()
thread = threading.Thread(target=fork)
thread.start()
thread.join()
assert ends[1:] == [7, 7]
"""


@pytest.mark.skipif(os.name != "posix", reason="it sends signals and forks")
def test_ctrl_c_stops_every_kind_of_run(tmp_path):
    command = [sys.executable, "-c", INTERRUPTED, tmp_path / "case"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.skipif(os.name != "posix", reason="it sends a signal")
def test_ctrl_c_ends_the_command(tmp_path):
    x = ox.argument(shape=(), dtype=ox.int64)
    onnx.save(ox.build({"x": x}, {"y": count_to(-1 - abs(x))}), tmp_path / "endless.onnx")
    script = (
        "import os, signal, threading; from onnxarray.__main__ import main\n"
        "threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start(); main()"
    )
    command = [sys.executable, "-c", script, "run", tmp_path / "endless.onnx"]
    result = subprocess.run(command, timeout=100, check=False)
    assert result.returncode == -signal.SIGINT
