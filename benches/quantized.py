"""Bytes and time of one row times a quantized matrix, alone and in a loop, against float32."""

import timeit
from collections.abc import Callable

import numpy as np
import onnxarray as ox
import onnxruntime

SIZE = 2048
STEPS = 16


def alone(x: ox.Array, w: ox.Array) -> ox.Array:
    return x @ w


def in_a_loop(x: ox.Array, w: ox.Array) -> ox.Array:
    return ox.scan(lambda h, _: (h @ w, None), x, ox.arange(STEPS))[0]


def measure(product: Callable[[ox.Array, ox.Array], ox.Array], w: ox.Array) -> tuple[int, float]:
    x = ox.argument(shape=("N", SIZE), dtype=ox.float32)
    model = ox.build({"x": x}, {"y": product(x, w)}).SerializeToString()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model, options)
    row = {"x": np.ones((1, SIZE), np.float32)}
    return len(model), min(timeit.repeat(lambda: session.run(None, row), number=1, repeat=30))


def main() -> None:
    data = np.random.default_rng(0).normal(scale=SIZE**-0.5, size=(SIZE, SIZE))
    floats = ox.asarray(data, dtype=ox.float32)
    quantized = {bits: ox.nn.quantize(floats, bits) for bits in (8, 4)}
    print(f"ONNX Runtime {onnxruntime.__version__}, as shares of float32")
    for product in alone, in_a_loop:
        all_bytes, all_time = measure(product, floats)
        for bits, w in quantized.items():
            size, time = measure(product, w)
            shares = f"bytes {size / all_bytes:.3f}, time {time / all_time:.2f}"
            print(f"{product.__name__}, {bits} bits: {shares}")


if __name__ == "__main__":
    main()
