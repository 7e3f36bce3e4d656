"""Times pipelines, transforms, layers and eager work at a usual size and at ten times it.

Each job is linear in its size, so a ratio well above 10 is a cost that grows faster than the job.
Models run on one thread, and the best time on the processor counts.
"""

import argparse
from functools import partial

import numpy as np
import onnxarray as ox
import pandas
from onnxarray.sklearn import export
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from threadpoolctl import threadpool_limits
from timing import best_times, duration, table

RANDOM = np.random.default_rng(0)
STAGES = ["Trace", "Build", "Load", "Run"]


def floats(*shape):
    return (RANDOM.normal(size=shape) / np.sqrt(shape[-1])).astype(np.float32)


def served(model, feeds):
    load = partial(ox.Session, model.SerializeToString(), threads=1)
    return {"Load": load, "Run": partial(load().run, feeds)}


def traced(function, data):
    """The stages of a function of one array, whose first size the model leaves open."""
    x = ox.argument(shape=("N", *data.shape[1:]), dtype=data.dtype)
    build = partial(ox.build, {"x": x}, {"y": function(x)})
    stages = served(build(), {"x": ox.asarray(data)})
    return {"Trace": partial(function, x), "Build": build, **stages}


def fitted(frame, *steps):
    """The stages of a pipeline. Its export traces, builds and checks."""
    pipeline = make_pipeline(*steps).fit(frame, np.arange(len(frame)) % 2)
    build = partial(export, pipeline, frame, method="predict_proba")
    return {"Build": build, **served(build(), frame)}


def words(count, kinds):
    return [f"w{number}" for number in RANDOM.integers(kinds, size=count)]


def table_pipeline(rows=1000, columns=10, categories=10):
    numbers = {f"n{i}": floats(rows) for i in range(columns)}
    labels = {f"c{i}": words(rows, categories) for i in range(columns)}
    encoder = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), list(numbers)),
        (OneHotEncoder(handle_unknown="ignore"), list(labels)),
    )
    return fitted(pandas.DataFrame(numbers | labels), encoder, LogisticRegression())


def text_pipeline(texts=200, length=20):
    frame = pandas.DataFrame({"text": [" ".join(words(length, 500)) for _ in range(texts)]})
    return fitted(frame, make_column_transformer((TfidfVectorizer(), "text")), LogisticRegression())


def forest(trees):
    frame = pandas.DataFrame({f"n{i}": floats(1000) for i in range(10)})
    return fitted(frame, RandomForestClassifier(trees, max_depth=8, random_state=0))


def network(depth):
    weights = [ox.asarray(floats(16, 16)) for _ in range(depth)]

    def forward(x):
        for w in weights:
            x = x + ox.tanh(x @ w)
        return x

    return forward


def gradient(depth):
    forward = network(depth)
    return traced(ox.grad(lambda x: ox.sum(forward(x))), floats(100, 16))


def tangent(depth):
    forward = network(depth)
    return traced(lambda x: ox.jvp(forward, (x,), (x,))[1], floats(100, 16))


def gradient_of_scan(steps):
    forward = network(2)
    last = lambda xs: ox.scan(lambda h, x: (forward(h + x), ()), xs[0], xs)[0]
    return traced(ox.grad(lambda xs: ox.sum(last(xs))), floats(steps, 16))


def gradient_of_columns(columns):
    total = lambda x: sum(ox.sum(ox.sin(x[:, j])) for j in range(columns))
    return traced(ox.grad(total), floats(1000, columns))


def calls(count):
    block = ox.function(network(2), name="block")

    def forward(x):
        for _ in range(count):
            x = block(x)
        return x

    return traced(forward, floats(100, 16))


def transformer(blocks=4, batch=4):
    weights = [[ox.asarray(floats(64, 64)) for _ in range(4)] for _ in range(blocks)]

    def forward(x):
        for *projections, out in weights:
            q, k, v = (ox.nn.layer_norm(x)[:, None] @ w for w in projections)
            x = x + ox.nn.gelu(ox.nn.attention(q, k, v, causal=True)[:, 0] @ out)
        return x

    return traced(forward, floats(batch, 32, 64))


def convolutions(layers=4, height=32, transform=lambda f: f):
    weights = [ox.asarray(floats(8, 8, 3, 3) / 5) for _ in range(layers)]

    def forward(x):
        for w in weights:
            x = ox.nn.relu(ox.nn.group_norm(ox.nn.conv(x, w, padding=1), 2))
        return ox.sum(ox.nn.max_pool(x, 2))

    return traced(transform(forward), floats(2, 8, height, 32))


def filling(rows, write):
    row = ox.asarray(floats(100))

    def run():
        y = ox.zeros((rows, 100), dtype=ox.float32)
        for k in range(rows):
            write(y, k, row)

    return {"Run": run}


def assign(y, k, row):
    y[k, :] = row


def add_to_part(y, k, row):
    y[k, 1:] += row[1:]


def texts(count):
    data = ["a" * count, *["b"] * count]
    return {"Run": lambda: np.asarray(ox.asarray(data), dtype=object)}


# Each job, and its usual size.
JOBS = {
    "Table pipeline, rows": (lambda n: table_pipeline(rows=n), 1000),
    "Table pipeline, columns": (lambda n: table_pipeline(columns=n), 10),
    "Table pipeline, categories": (lambda n: table_pipeline(categories=n), 10),
    "Text pipeline, texts": (lambda n: text_pipeline(texts=n), 200),
    "Text pipeline, words": (lambda n: text_pipeline(length=n), 20),
    "Forest, trees": (forest, 20),
    "`grad`, layers": (gradient, 20),
    "`jvp`, layers": (tangent, 20),
    "`vmap`, layers": (lambda n: traced(ox.vmap(network(n)), floats(100, 16)), 20),
    "`grad` of `scan`, steps": (gradient_of_scan, 100),
    "`grad` of a sum over columns, columns": (gradient_of_columns, 20),
    "`function`, calls": (calls, 20),
    "Transformer, blocks": (lambda n: transformer(blocks=n), 4),
    "Transformer, batch": (lambda n: transformer(batch=n), 4),
    "Convolutions, layers": (lambda n: convolutions(layers=n), 4),
    "Convolutions, height": (lambda n: convolutions(height=n), 32),
    "`grad` of convolutions, layers": (lambda n: convolutions(layers=n, transform=ox.grad), 4),
    "`grad` of convolutions, height": (lambda n: convolutions(height=n, transform=ox.grad), 32),
    "Eager `y[k, :] = row`, rows": (partial(filling, write=assign), 1000),
    "Eager `y[k, 1:] += row`, rows": (partial(filling, write=add_to_part), 1000),
    "Texts from a list and back, texts": (texts, 1000),
}


def row(name):
    job, size = JOBS[name]
    usual, large = job(size), job(10 * size)

    def cell(stage):
        before, after = best_times([usual[stage], large[stage]], 3)
        return f"{duration(before)}, × {after / before:.1f}"

    return [name, f"{size:,}", *(cell(stage) if stage in usual else "" for stage in STAGES)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="run the jobs whose names hold this text")
    only = parser.parse_args().only
    with threadpool_limits(1):
        table(["Job, size", "Usual", *STAGES], (row(name) for name in JOBS if only in name))


if __name__ == "__main__":
    main()
