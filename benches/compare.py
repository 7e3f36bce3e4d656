"""Runs the jobs of workloads.py on onnxarray, ndonnx and NumPy side by side, and prints Markdown.

Every result is checked against NumPy's before it is timed. Contenders take turns, and each one's
best time counts, so that a busy machine affects them alike.
"""

import argparse
import gc
import platform
import statistics
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import handwritten
import ndonnx
import numpy as np
import onnxarray
import onnxruntime
import workloads
from timing import duration, table


def best_times(calls, seconds=2.0, rounds=3):
    """The least time of each call, over at least so many rounds and seconds."""
    best = [float("inf")] * len(calls)
    repeats = [1] * len(calls)
    end = time.perf_counter() + seconds
    while rounds > 0 or time.perf_counter() < end:
        rounds -= 1
        for i, call in enumerate(calls):
            start = time.perf_counter()
            for _ in range(repeats[i]):
                call()
            best[i] = min(best[i], (time.perf_counter() - start) / repeats[i])
            # Short calls are timed in batches that outlast the clock's and the cache's noise.
            repeats[i] = max(1, int(0.01 / best[i]))
    return best


def count_nodes(graph):
    subgraphs = [a.g for node in graph.node for a in node.attribute if a.HasField("g")]
    return sum(node.op_type != "Constant" for node in graph.node) + sum(map(count_nodes, subgraphs))


def runner(model, job):
    """A call that runs a model on a job's sample with one thread, once it has matched NumPy."""
    inputs, function = workloads.JOBS[job]
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    feeds = workloads.sample(inputs)
    run = partial(session.run, None, feeds)
    np.testing.assert_allclose(run()[0], function(np, **feeds), rtol=1e-3, atol=1e-4)
    return run


def export_times(jobs, chart):
    times = {}
    for job in jobs:
        gc.collect()
        times[job] = best_times([partial(workloads.export, xp, job) for xp in (ndonnx, onnxarray)])
    ratios = [theirs / ours for theirs, ours in times.values()]
    rows = [[job, *map(duration, pair), f"{pair[0] / pair[1]:.0f}"] for job, pair in times.items()]
    rows.append(["geometric mean", "", "", f"{statistics.geometric_mean(ratios):.0f}"])
    table(["Trace and build", "ndonnx", "onnxarray", "Times faster"], rows)
    if chart:
        draw(times, chart)


def draw(times, path):
    from matplotlib import pyplot

    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "chart"})
    figure, axes = pyplot.subplots(figsize=(7, 3), layout="constrained")
    for i, (name, colour) in enumerate([("ndonnx", "#999999"), ("onnxarray", "#0072b2")]):
        seconds = [pair[i] for pair in times.values()]
        places = np.arange(len(times)) + 0.4 * i - 0.2
        bars = axes.barh(places, seconds, 0.4, label=name, color=colour, log=True)
        axes.bar_label(bars, list(map(duration, seconds)), padding=3, fontsize=8)
    axes.set_yticks(range(len(times)), list(times))
    axes.set(xlabel="seconds to trace and build", xlim=(1e-5, 300))
    axes.invert_yaxis()
    axes.legend(frameon=False)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, metadata={"Date": None})


def graphs(jobs):
    nodes, times = [], []
    for job in jobs:
        models = [workloads.export(ndonnx, job)]
        models += [workloads.export(onnxarray, job, math=math) for math in ("exact", "fast")]
        models += [handwritten.MODELS[job]()] if job in handwritten.MODELS else []
        nodes.append([job, *(count_nodes(model.graph) for model in models), ""][:5])

        inputs, function = workloads.JOBS[job]
        calls = [partial(function, np, **workloads.sample(inputs))]
        numpy, theirs, exact, fast, *expert = best_times(
            calls + [runner(m, job) for m in models], 4
        )
        row = [job, *map(duration, [numpy, theirs, exact]), f"{exact / theirs:.2f}", duration(fast)]
        times.append(
            row + ([duration(expert[0]), f"{fast / expert[0]:.2f}"] if expert else ["", ""])
        )
    table(["Nodes", "ndonnx", "Exact", "Fast", "Hand-written"], nodes)
    header = ["Run time", "NumPy", "ndonnx", "Exact", "Exact / ndonnx", "Fast"]
    table([*header, "Hand-written", "Fast / hand-written"], times)


def expression(xp, x):
    return xp.sum(xp.exp(x) + x)


def eager():
    rows = []
    for count in (8, 1_000_000):
        data = np.random.default_rng(0).standard_normal(count).astype(np.float32)
        calls = [partial(expression, xp, xp.asarray(data)) for xp in (np, ndonnx, onnxarray)]
        np.testing.assert_allclose(float(calls[2]()), calls[0](), rtol=1e-5)
        numpy, theirs, ours = best_times(calls)
        ratios = [f"{theirs / ours:.0f}", f"{ours / numpy:.2f}"]
        rows.append([f"{count:,} items", *map(duration, [numpy, theirs, ours]), *ratios])
    header = ["Eager `sum(exp(x) + x)`", "NumPy", "ndonnx", "onnxarray"]
    table([*header, "Times faster than ndonnx", "Over NumPy"], rows)


def threads():
    """The same calls, all of which use one cached session, on one thread and on two."""
    x = onnxarray.asarray(np.linspace(0, 1, 20_000, dtype=np.float32))

    def work(count):
        for _ in range(count):
            onnxarray.tan(x)

    with ThreadPoolExecutor(2) as pool:
        one, two = best_times([partial(work, 400), lambda: list(pool.map(work, [200, 200]))])
    header = ["400 eager calls", "One thread", "Two threads", "Speed-up"]
    table(header, [["`tan` of 20,000 items", duration(one), duration(two), f"{one / two:.2f}"]])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", nargs="+", choices=workloads.JOBS, default=list(workloads.JOBS))
    parser.add_argument("--only", choices=["export", "graphs", "eager", "threads"])
    parser.add_argument("--chart", help="an SVG file to draw the export times in")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")

    libraries = [f"{m.__name__} {m.__version__}" for m in (np, onnxruntime, ndonnx, onnxarray)]
    print(f"Python {platform.python_version()}, {', '.join(libraries)}\n")
    sections = {
        "export": partial(export_times, arguments.jobs, arguments.chart),
        "graphs": partial(graphs, arguments.jobs),
        "eager": eager,
        "threads": threads,
    }
    for name, section in sections.items():
        if arguments.only in (None, name):
            section()


if __name__ == "__main__":
    main()
