"""Writes the small models that the documentation's examples load."""

from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper, parser

HEADER = '<ir_version: 10, opset_import: ["" : 21]>'

dense = parser.parse_model(
    HEADER
    + """dense (float[N, 32] x) => (float[N, 8] y) {
        product = MatMul(x, weights)
        sum = Add(product, bias)
        y = Relu(sum)
    }"""
)
dense.graph.initializer.extend(
    numpy_helper.from_array(np.linspace(-1, 1, np.prod(shape), dtype="f").reshape(shape), name)
    for name, shape in [("weights", (32, 8)), ("bias", (8,))]
)

branch = parser.parse_model(
    HEADER
    + """branch (bool flag, float[N] x) => (float[N] y) {
        size = Abs(x)
        y = If(flag) <
            then_branch = root () => (float[N] a) { a = Sqrt(size) },
            else_branch = square () => (float[N] b) { b = Mul(size, x) }
        >
    }"""
)

for model in dense, branch:
    onnx.checker.check_model(model, full_check=True)
    onnx.save(model, Path(__file__).with_name(f"{model.graph.name}.onnx"))
