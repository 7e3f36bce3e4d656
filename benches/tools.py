"""Measures the `onnxarray` command on long graphs, and on 3 GiB of weights.

Usage: python benches/tools.py COMMAND graphs|weights. `weights` needs the Python package, and
6 GiB in the temporary folder.
"""

import os
import random
import subprocess
import sys
import tempfile

import onnx
from onnx import helper

BUILD = """
import numpy as np, onnxarray as ox
x = y = ox.argument(shape=(1,), dtype=ox.float32)
for layer in range(12):
    y = y + ox.asarray(np.arange(layer, layer + (1 << 26), dtype=np.int32).view(np.float32))
ox.build({"x": x}, {"y": ox.max(y)}, path="large.onnx", math="fast")
"""


def measure(label: str, *command: str) -> None:
    """Print a command's processor time, its peak memory and the end of what it says."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        last = process.stdout.read().strip().rpartition("\n")[2]
        usage = os.wait4(process.pid, 0)[2]
    seconds, memory = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 2**20
    print(f"{label:40} {seconds:6.2f} s {memory:5.2f} GiB  {last}", flush=True)


def write_graph(path: str, size: int, prefix: str, insertions: int) -> None:
    """Write the same random graph for each size, in an order and with names of its own."""
    wiring, order = random.Random(0), random.Random(path)
    names, nodes = ["x"], []
    extra = set(order.sample(range(size), insertions))
    for index in range(size):
        operator = wiring.choice(["Add", "Mul", "Relu", "Neg"])
        inputs = [names[-1], wiring.choice(names[-8:])][: 2 if operator in ("Add", "Mul") else 1]
        if index in extra:
            nodes.append(helper.make_node("Abs", inputs[:1], [f"extra{index}"]))
            inputs[0] = f"extra{index}"
        names.append(f"{prefix}{index}" if index < size - 1 else "y")
        nodes.append(helper.make_node(operator, inputs, names[-1:]))
    order.shuffle(nodes)
    x, y = (helper.make_tensor_value_info(name, 1, ["N"]) for name in "xy")
    onnx.save(helper.make_model(helper.make_graph(nodes, "chain", [x], [y])), path)


def graphs(command: str) -> None:
    for size in 10_000, 100_000:
        for path, insertions in ("a.onnx", 0), ("same.onnx", 0), ("one.onnx", 1), ("50.onnx", 50):
            write_graph(path, size, path[0], insertions)
            if path != "a.onnx":
                measure(f"{size} nodes: diff with {path}", command, "diff", "a.onnx", path)
        measure(f"{size} nodes: canonicalize", command, "canonicalize", "a.onnx", "-o", "out.onnx")


def weights(command: str) -> None:
    measure("build and save", sys.executable, "-c", BUILD)
    print(f"{os.path.getsize('large.onnx.data') / 2**30:.2f} GiB of weights")
    measure("inspect", command, "inspect", "large.onnx")
    measure("load and save", command, "expose", "large.onnx", "y", "-o", "copy.onnx")
    measure("run", command, "run", "copy.onnx", "--range", "0:0")


if __name__ == "__main__":
    program, part = (
        os.path.abspath(sys.argv[1]),
        {"graphs": graphs, "weights": weights}[sys.argv[2]],
    )
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        part(program)
