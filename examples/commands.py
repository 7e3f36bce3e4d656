"""Builds and runs the examples that are commands."""

import functools
import json
import subprocess
from pathlib import Path

import onnx
import onnxruntime

EXAMPLES = Path(__file__).parent


@functools.cache
def executables():
    build = "cargo build --workspace --features safetensors --examples"
    output = subprocess.check_output([*build.split(), "--message-format=json"], cwd=EXAMPLES)
    artifacts = (json.loads(line) for line in output.splitlines())
    return {
        each["target"]["name"]: each["executable"]
        for each in artifacts
        if "target" in each and "executable" in each
    }


def command(name, *arguments, status=0):
    done = subprocess.run(
        [executables()[name], *arguments], capture_output=True, text=True, check=False
    )
    assert done.returncode == status, done.stderr
    return done.stderr if status else done.stdout


def nodes_and_session(path):
    onnx.checker.check_model(path, full_check=True)
    return len(onnx.load(path).graph.node), onnxruntime.InferenceSession(path)
