"""A run of `Session` beside one of the `onnxruntime` package, on one thread."""

import numpy as np
import onnxarray as ox
import onnxruntime
from timing import best_times


def main():
    x = ox.argument(shape=("N",), dtype=ox.float32)
    model = ox.build({"x": x}, {"y": x + 1}).SerializeToString()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    theirs = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    ours = ox.Session(model, threads=1)

    for size, count, calls in [("8 items", 8, 200), ("4 MiB", 1 << 20, 5)]:
        inputs = {"x": np.ones(count, np.float32)}
        jobs = {
            "onnxruntime": lambda inputs=inputs: theirs.run(None, inputs),
            "run": lambda inputs=inputs: ours.run(inputs),
            "run_numpy": lambda inputs=inputs: ours.run_numpy(inputs),
        }
        times = best_times(jobs.values(), turns=200, calls=calls)
        for name, time in zip(jobs, times, strict=True):
            print(f"{size:8} {name:12} {time * 1e6:8.2f} µs {time / times[0]:.2f}x")


if __name__ == "__main__":
    main()
