"""Times eager calls on a few items, and exported numerical jobs, as multiples of NumPy's time.

Everything runs on one thread. Results are checked against NumPy's, contenders take turns, and each
one's best time on the processor counts.
"""

import argparse
from functools import partial

import numpy as np
import onnxarray as ox
import onnxruntime
from threadpoolctl import threadpool_limits
from timing import best_times, duration, table

RANDOM = np.random.default_rng(0)


def normal(*shape, dtype=np.float64):
    return RANDOM.normal(size=shape).astype(dtype)


def positive_definite(*shape):
    x = normal(*shape)
    return x @ x.mT + shape[-1] * np.eye(shape[-1])


def eager(function, x):
    return partial(function, ox, ox.asarray(x))


def exported(function, *data, batch=False):
    """With `batch`, the model takes any size on the first axis."""
    feeds = {f"x{i}": x for i, x in enumerate(data)}
    inputs = {
        name: ox.argument(shape=("N", *x.shape[1:]) if batch else x.shape, dtype=x.dtype)
        for name, x in feeds.items()
    }
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    model = ox.build(inputs, {"y": function(ox, *inputs.values())})
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return lambda: session.run(None, feeds)[0]


def magnitudes_of_eigenvectors(xp, x):
    return xp.abs(xp.linalg.eigh(x)[1])


batched = partial(exported, batch=True)
FEW, SQUARE = normal(8, dtype=np.float32), positive_definite(200, 200)
JOBS = {
    "Eager `sum(exp(x) + x)`, 8 float32 items": (eager, lambda xp, x: xp.sum(xp.exp(x) + x), FEW),
    "Eager `where(x > 0, x, 2 * x)[1:]`, 8 float32 items": (
        eager,
        lambda xp, x: xp.where(x > 0, x, 2 * x)[1:],
        FEW,
    ),
    "Exported float64 `sum`, 1,000,000 items": (batched, lambda xp, x: xp.sum(x), normal(10**6)),
    "Exported `abs(rfft(x))`, float32 (3000, 400)": (
        batched,
        lambda xp, x: xp.abs(xp.fft.rfft(x)),
        normal(3000, 400, dtype=np.float32),
    ),
    "Exported `solve`, 200 × 200": (
        exported,
        lambda xp, a, b: xp.linalg.solve(a, b),
        normal(200, 200),
        normal(200),
    ),
    "Exported `cholesky`, 200 × 200": (exported, lambda xp, x: xp.linalg.cholesky(x), SQUARE),
    "Exported `eigh`, 200 × 200": (exported, magnitudes_of_eigenvectors, SQUARE),
    "Exported `inv` of 2,000 matrices 4 × 4": (
        batched,
        lambda xp, x: xp.linalg.inv(x),
        positive_definite(2000, 4, 4),
    ),
}


def row(name):
    prepare, function, *data = JOBS[name]
    calls = [partial(function, np, *data), prepare(function, *data)]
    wanted = calls[0]()
    slack = 1e3 * np.finfo(wanted.dtype).eps * (1 if wanted.dtype == np.float32 else 1e3)
    np.testing.assert_allclose(calls[1](), wanted, rtol=0, atol=slack * np.abs(wanted).max())
    numpy, ours = best_times(calls, *((200, 500) if prepare is eager else (10, 2)))
    return [name, duration(numpy), duration(ours), f"{ours / numpy:.2f}"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="run the jobs whose names hold this text")
    only = parser.parse_args().only
    with threadpool_limits(1):
        rows = (row(name) for name in JOBS if only in name)
        table(["Job", "NumPy", "onnxarray", "Over NumPy"], rows)


if __name__ == "__main__":
    main()
