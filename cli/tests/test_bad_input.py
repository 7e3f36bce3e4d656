"""Broken files, limits, external data and hostile names."""

import io
import os
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import onnx
import pytest
from command_support import BRANCH, COMMAND, DENSE, call, evaluate, parse, refusal, report, save
from numpy.testing import assert_equal
from onnx import TensorProto, helper

COMMANDS = [
    ["inspect", "bad.onnx"],
    ["diff", DENSE, "bad.onnx"],
    ["canonicalize", "bad.onnx", "-o", "out"],
    ["run", "bad.onnx", "-o", "out"],
    ["test-dir", "create", "bad.onnx", "out"],
    ["subgraphs", "bad.onnx", "-o", "out"],
    ["expose", "bad.onnx", "-o", "out"],
    ["extract", "bad.onnx", "--to", "y", "-o", "out"],
    ["compare", "bad.onnx"],
    ["draw", "bad.onnx", "-o", "out.svg"],
]


def with_nodes(nodes):
    return parse(f"g (float[1] x) => (float[1] y) {{ {nodes} }}").SerializeToString()


def with_weight(dims=(1,), **fields):
    model = parse("g (float[1] x) => (float[1] y) { y = Add(x, w) }")
    model.graph.initializer.add(name="w", data_type=1, dims=dims, **fields)
    return model.SerializeToString()


def external(location, **entries):
    entries = [{"key": k, "value": v} for k, v in {"location": location, **entries}.items()]
    return with_weight(data_location=TensorProto.EXTERNAL, external_data=entries)


RECURSIVE = """g (float x) => (float y) { y = local.F(x) }
    <domain: "local", opset_import: ["local" : 1]> F (a) => (b) { b = local.F(a) }"""

LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:" + 64 * b"0" + b"\nsize 9\n"

MODELS = {
    "expected an ONNX model or its data, but this is a Git LFS pointer": LFS_POINTER,
    '"pointer.bin": expected an ONNX model or its data': external("pointer.bin"),
    "it is empty": b"",
    "truncated": DENSE.read_bytes()[:500],
    "not an ONNX model": b"a,b\n1,2\n",
    "has a cycle": with_nodes("a = Neg(y) y = Neg(a)"),
    'reads "ghost", which nothing defines': with_nodes("y = Neg(ghost)"),
    "already defined": with_nodes("y = Neg(x) y = Abs(x)"),
    "calls itself": parse(RECURSIVE).SerializeToString(),
    "needs 8 bytes, but it has 4": with_weight([2], raw_data=b"1234"),
    "needs 1000000000 entries, but it has 1": with_weight([10**9], float_data=[1]),
    "limit of 2^40 items": with_weight([2**40, 2**40]),
    "limit of 64": with_weight([1] * 65, float_data=[1]),
    "negative size": with_weight([-1]),
    "is truncated: it has 4 bytes, not 8": external("inside.bin", offset="4"),
    "its external data has 99999999999": external("inside.bin", length="99999999999"),
    "not a regular file": external("."),
    '"../outside.bin": the path leads outside': external("../outside.bin"),
    '"/absent/outside.bin": the path leads outside': external("/absent/outside.bin"),
    '"link.bin": a link leads outside': external("link.bin"),
    '"up/outside.bin": a link leads outside': external("up/outside.bin"),
}


@pytest.mark.parametrize("cause", MODELS)
def test_every_command_names_the_file_and_the_cause(cause, monkeypatch):
    Path("outside.bin").write_bytes(b"1234")
    os.mkdir("folder")
    monkeypatch.chdir("folder")
    Path("inside.bin").write_bytes(b"1234")
    Path("pointer.bin").write_bytes(LFS_POINTER)
    os.symlink("../outside.bin", "link.bin")
    os.symlink("..", "up")
    Path("bad.onnx").write_bytes(MODELS[cause])
    for command in COMMANDS:
        message = refusal(*command)
        assert "bad.onnx" in message and cause in message, message
    assert sorted(os.listdir()) == ["bad.onnx", "inside.bin", "link.bin", "pointer.bin", "up"]


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("x.pb", b"", "it is empty"),
        ("x.pb", LFS_POINTER, "Git LFS pointer"),
        ("x.npy", b"PK\x03\x04", "it is an archive"),
        ("x.pb", DENSE.read_bytes(), "not an ONNX tensor"),
        ("x.pb", TensorProto(data_type=1, name="x").SerializeToString(), "needs 1 entries"),
        ("x.npy", npy(np.zeros(3))[:-1], "needs 24 bytes, but it has 23"),
        ("x.npy", npy(np.zeros(3))[:40], "ends within its header"),
        ("x.npy", npy(np.zeros(3)).replace(b"(3,), }" + 9 * b" ", b"(9999999999,), }"), "needs"),
        ("x.npy", npy(np.array([None])), "Python objects"),
        ("x.npy", npy(np.zeros(1, "i,i")), "records"),
        ("x.npy", npy(np.zeros(1, "M8[s]")), "no type for the dtype"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_tensor_files(name, content, cause):
    Path(name).write_bytes(content)
    for command in ["tensor", "dump", name], ["run", DENSE, "--input", name]:
        message = refusal(*command)
        assert name in message and cause in message, message


def test_random_inputs_have_a_limit():
    assert "limit of 2 GiB" in refusal("run", DENSE, "--dim", "N=1000000000")


def test_external_data_is_read_and_written_as_the_onnx_package_does():
    os.mkdir("a")
    onnx.save(onnx.load(DENSE), "a/model.onnx", save_as_external_data=True, size_threshold=0)
    assert all(weight["external"] for weight in report("inspect", "a/model.onnx")["weights"])
    assert report("diff", DENSE, "a/model.onnx")["same"]
    assert report("run", "a/model.onnx") == report("run", DENSE)
    call("canonicalize", "a/model.onnx", "-o", "b.onnx", "--external-data")
    assert os.path.getsize("b.onnx.data") == 32 * 8 * 4
    onnx.checker.check_model("b.onnx", full_check=True)
    x = np.ones((1, 32), "f")
    assert_equal(evaluate("b.onnx", x=x), evaluate(DENSE, x=x))


@pytest.mark.parametrize("count", [0, 2, 1000])
def test_external_data_of_length_0_is_as_long_as_its_tensor(count):
    w = np.arange(count, dtype="f")
    Path("w.bin").write_bytes(b"1234" + w.tobytes())
    model = parse("g (float[1] x) => (float[N] y) { y = Neg(w) }")
    entries = {"location": "w.bin", "offset": "4", "length": "0"}
    model.graph.initializer.add(
        name="w",
        data_type=1,
        dims=[count],
        data_location=TensorProto.EXTERNAL,
        external_data=[{"key": key, "value": value} for key, value in entries.items()],
    )
    call("canonicalize", save(model), "-o", "whole.onnx")
    for path in "model.onnx", "whole.onnx":
        assert_equal(report("run", path)["outputs"][0]["items"], -w)


@pytest.mark.parametrize(
    "command", [["subgraphs", BRANCH, "-o"], ["run", DENSE, "-o"], ["test-dir", "create", DENSE]]
)
def test_only_a_new_or_empty_folder_is_written(command):
    os.mkdir("out")
    Path("out/notes.txt").write_text("mine")
    assert "holds other files" in refusal(*command, "out")
    assert os.listdir("out") == ["notes.txt"]
    os.remove("out/notes.txt")
    call(*command, "out")
    assert len(os.listdir("out")) == 2


def test_a_failure_halfway_leaves_nothing():
    model = save("g (float[2] x) => (seq(float[1]) y) { y = SplitToSequence(x) }")
    assert "holds one tensor" in refusal("run", model, "-o", "out", "--npy")
    assert os.listdir() == [model]


def test_names_stay_text():
    name = '../x\x1b[2J\x9b\u202e\n"]; a -> b\\</text><script>&'
    model = onnx.load(BRANCH)
    model.graph.name = model.graph.node[1].name = model.graph.node[1].attribute[0].name = name
    model.graph.output[0].name = model.graph.node[1].output[0] = name
    model.graph.input[1].type.tensor_type.shape.dim[0].dim_param = name
    model.graph.node[1].op_type = name
    helper.set_model_props(model, {name: name})
    path = save(model)
    results = [
        call("inspect", path, "--graph"),
        call("inspect", path, "--json"),
        call("diff", path, BRANCH, status=1),
        call("run", path, status=2),
        call("subgraphs", path, "-o", "out"),
        call("draw", path, "-o", "x.svg"),
        call("draw", path, "-o", "x.dot"),
    ]
    pictures = [Path(f"x.{ending}").read_text() for ending in ("svg", "dot")]
    for text in [result.stdout + result.stderr for result in results] + pictures:
        assert text.replace("\n", "").isprintable()
    assert report("inspect", path)["outputs"][0]["name"] == name
    assert sorted(os.listdir()) == ["model.onnx", "out", "x.dot", "x.svg"]
    assert len(os.listdir("out")) == 2
    assert ElementTree.parse("x.svg").find(".//{*}script") is None
    for line in pictures[1].splitlines():
        syntax = line.replace("\\\\", "").replace('\\"', "").split('"')
        assert len(syntax) % 2 == 1 and "a -> b" not in "".join(syntax[::2])


def test_a_closed_pipe_keeps_the_verdict():
    reader, writer = os.pipe()
    os.close(reader)
    for arguments, status in (["inspect", DENSE], 0), (["diff", DENSE, BRANCH], 1), (["-h"], 0):
        result = subprocess.run(
            [COMMAND, *arguments], stdout=writer, stderr=subprocess.PIPE, check=False
        )
        assert (result.returncode, result.stderr) == (status, b"")
    os.close(writer)


def test_progress_shows_on_a_terminal_only():
    arguments = [COMMAND, "run", DENSE, "--repeat", "100"]
    assert subprocess.run(arguments, capture_output=True, check=True).stderr == b""
    screen, terminal = os.openpty()
    env = {**os.environ, "TERM": "xterm"}
    subprocess.run(arguments, stdout=subprocess.DEVNULL, stderr=terminal, env=env, check=True)
    assert b"/100" in os.read(screen, 1 << 16)
