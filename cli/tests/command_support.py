"""Running the command, and the models that several tests use."""

import json
import os
import subprocess
from pathlib import Path

import onnx
import onnxruntime
from onnx import numpy_helper, parser

ROOT = Path(__file__).resolve().parents[2]
COMMAND = os.environ.get("ONNXARRAY_COMMAND", str(ROOT / "target/debug/onnxarray"))
DENSE, BRANCH = (ROOT / f"tests/models/{name}.onnx" for name in ("dense", "branch"))
ONNX_DATA = Path(onnx.__file__).parent / "backend/test/data"

NESTED = """nested (float[N, 2] x, int64 steps, bool flag) => (float[N, 2] y, float[N, 2] sums)
    <float[2] w = {1, -2}> {
    scaled = Mul(x, w)
    y = Loop(steps, , x) <body = step (int64 i, bool go, float[N, 2] state)
            => (bool again, float[N, 2] next) {
        again = Identity(go)
        count = Cast<to = 1>(i)
        next = If(flag) <
            then_branch = up () => (float[N, 2] a) { a = Sum(state, scaled, count) },
            else_branch = down () => (float[N, 2] b) { b = Sub(state, w) }
        >
    }>
    last, sums = Scan(w, scaled) <num_scan_inputs = 1, body = sum (float[2] total, float[2] row)
            => (float[2] new, float[2] shown) {
        new = Add(total, row)
        shown = Mul(new, w)
    }>
}"""


def call(*arguments, status=0, **options):
    result = subprocess.run(
        [COMMAND, *map(str, arguments)], capture_output=True, text=True, check=False, **options
    )
    assert result.returncode == status, result.stdout + result.stderr
    return result


def report(*arguments, status=0):
    return json.loads(call(*arguments, "--json", status=status).stdout)


def refusal(*arguments, **options):
    return call(*arguments, status=2, **options).stderr


def parse(text, opsets='"" : 21', ir=10):
    return parser.parse_model(f"<ir_version: {ir}, opset_import: [{opsets}]>\n{text}")


def save(model, path="model.onnx"):
    model = parse(model) if isinstance(model, str) else model
    Path(path).write_bytes(model.SerializeToString())
    return path


def evaluate(path, **inputs):
    """Return a model's outputs by name, from ONNX Runtime's own Python package."""
    session = onnxruntime.InferenceSession(str(path))
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(None, inputs), strict=True))


def array_in(path):
    return numpy_helper.to_array(onnx.load_tensor(str(path)))


def without_runtime():
    return {**os.environ, "ORT_DYLIB_PATH": os.path.abspath("absent.so")}
