"""Nodes, export time and run time of three gradients, beside jax2onnx; and jit beside NumPy.

Models are float32 and run on one thread. Contenders take turns, and each one's best time on the
processor counts.
"""

import logging
from functools import partial

import jax
import jax.numpy as jnp
import jax2onnx
import numpy as np
import onnxarray as ox
import onnxruntime
from timing import best_times, count_nodes

RANDOM = np.random.default_rng(0)


def floats(*shape, scale=1.0):
    return (RANDOM.normal(size=shape) * scale).astype(np.float32)


def training_step(lib, xp, x, y, *weights):
    def loss(w):
        return xp.mean((xp.tanh(x @ w[0] + w[1]) @ w[2] + w[3] - y) ** 2)

    return [w - 0.1 * slope for w, slope in zip(weights, lib.grad(loss)(weights), strict=True)]


def forces(lib, xp, positions):
    def energy(p):
        offsets = p[:, None] - p
        closeness = 1 / (xp.sum(offsets * offsets, axis=-1) + 0.5)
        return xp.sum(closeness**6 - closeness**3)

    return [-lib.grad(energy)(positions)]


def saliency(lib, xp, x, *weights):
    def score(x):
        q, k, v = (x @ w for w in weights)
        odds = xp.exp(q @ k.mT / 8)
        return xp.sum(xp.tanh(odds / xp.sum(odds, axis=-1, keepdims=True) @ v))

    return [lib.grad(score)(x)]


def sensitivities(lib, xp, *market):
    def price(market):
        spot, spread, years = market
        width = spread * xp.sqrt(years)
        centre = xp.log(spot) / width
        below = [1 / (1 + xp.exp(-1.702 * (centre + side * width))) for side in (0.5, -0.5)]
        return xp.sum(spot * below[0] - below[1])

    return lib.grad(price)(market)


def step_by_hand(lib, xp, x, y, *w):
    h = xp.tanh(x @ w[0] + w[1])
    outer = (h @ w[2] + w[3] - y) * (2 / y.size)
    inner = (outer @ w[2].T) * (1 - h * h)
    slopes = x.T @ inner, xp.sum(inner, axis=0), h.T @ outer, xp.sum(outer, axis=0)
    return [own - 0.1 * slope for own, slope in zip(w, slopes, strict=True)]


BATCH = [floats(256, 64), floats(256, 10)]
WEIGHTS = [floats(*shape, scale=0.1) for shape in [(64, 128), (128,), (128, 10), (10,)]]
JOBS = {
    "Sensitivities of 100,000 prices": (sensitivities, list(np.exp(floats(3, 100_000, scale=0.2)))),
    "Forces on 256 particles": (forces, [floats(256, 3, scale=3)]),
    "Saliency of attention, 8 × 128 × 64": (
        saliency,
        [floats(8, 128, 64)] + [floats(64, 64, scale=0.1) for _ in range(3)],
    ),
}


def ours(job, data, math):
    inputs = {f"x{i}": ox.argument(shape=x.shape, dtype=x.dtype) for i, x in enumerate(data)}
    outputs = {f"y{i}": y for i, y in enumerate(job(ox, ox, *inputs.values()))}
    return ox.build(inputs, outputs, math=math)


def peer(job, data):
    return jax2onnx.to_onnx(partial(job, jax, jnp), [x.shape for x in data])


def runner(model, data):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    feed = {each.name: x for each, x in zip(session.get_inputs(), data, strict=True)}
    return partial(session.run, None, feed)


def chain(x):
    for _ in range(50):
        x = abs(x * 0.99 - 0.01)
    return x


def compare(name, exports, job, data):
    """Prints a row of a table."""
    models = [each() for each in exports]
    runs = [runner(model, data) for model in models]
    for run in runs:
        for found, wanted in zip(run(), job(jax, jnp, *data), strict=True):
            np.testing.assert_allclose(found, wanted, atol=1e-4 * np.abs(wanted).max())
    cells = (
        (f"{count_nodes(model.graph)}" for model in models),
        (f"{time * 1e3:.3g}" for time in best_times(exports, 5)),
        (f"{time * 1e3:.2f}" for time in best_times(runs, 30, 10)),
    )
    print(f"| {name} |", *(" / ".join(cell) + " |" for cell in cells), flush=True)


def main():
    logging.disable(logging.WARNING)
    header = "| {} | Nodes | Export, ms | Run, ms |\n|---|---|---|---|"
    print(header.format("Exact / fast / jax2onnx"))
    for name, (job, data) in JOBS.items():
        exports = [partial(ours, job, data, math) for math in ("exact", "fast")]
        compare(name, [*exports, partial(peer, job, data)], job, data)

    # The model that jax2onnx 0.17.1 makes of this step does not load.
    print("\n" + header.format("Derived / by hand"))
    for math in "exact", "fast":
        data = BATCH + WEIGHTS
        exports = [partial(ours, job, data, math) for job in (training_step, step_by_hand)]
        compare(f"Training step, {math} math", exports, training_step, data)

    x = floats(8)
    calls = [partial(ox.jit(chain), ox.asarray(x)), partial(chain, x)]
    np.testing.assert_allclose(*(call() for call in calls), rtol=1e-6)
    jitted, plain = best_times(calls, 50, 200) * 1e6
    print(f"\n150 elementwise steps on 8 items: jit {jitted:.0f} µs, NumPy {plain:.0f} µs")


if __name__ == "__main__":
    main()
