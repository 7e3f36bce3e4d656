"""Export time, nodes and scoring time of classifiers, beside skl2onnx and onnxmltools."""

import timeit

import numpy as np
import onnxarray as ox
import onnxmltools
import onnxruntime
import skl2onnx
from lightgbm import LGBMClassifier
from onnxarray.sklearn import export
from onnxmltools.convert.common.data_types import FloatTensorType
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC
from xgboost import XGBClassifier

FEATURES = 20


def ours(estimator, _):
    return export(estimator, ox.argument(shape=("N", FEATURES), dtype=ox.float32))


def peer(estimator, rows):
    types = [("X", FloatTensorType([None, FEATURES]))]
    if isinstance(estimator, LGBMClassifier):
        return onnxmltools.convert_lightgbm(estimator, initial_types=types, zipmap=False)
    if isinstance(estimator, XGBClassifier):
        return onnxmltools.convert_xgboost(estimator, initial_types=types)
    return skl2onnx.to_onnx(estimator, rows[:1], options={"zipmap": False})


def measure(convert, estimator, rows):
    start = timeit.default_timer()
    model = convert(estimator, rows)
    exporting = timeit.default_timer() - start
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    labels = [session.get_outputs()[0].name]
    one = min(timeit.repeat(lambda: session.run(labels, {"X": rows[:1]}), number=1, repeat=200))
    many = min(timeit.repeat(lambda: session.run(labels, {"X": rows}), number=1, repeat=2))
    return f"{exporting * 1e3:.0f}", len(model.graph.node), f"{one * 1e6:.0f}", f"{many * 1e3:.0f}"


def main():
    x, y = make_classification(100_000, FEATURES, random_state=0)
    x = x.astype(np.float32)
    print(
        "| Ours / peer | Export, ms | Nodes | 1 row, µs | 100,000 rows, ms |\n|---|---|---|---|---|"
    )
    for estimator in (
        RandomForestClassifier(30, random_state=0),
        LGBMClassifier(n_estimators=30, verbose=-1),
        XGBClassifier(n_estimators=30),
        MLPClassifier(max_iter=20, random_state=0),
        SVC(),
    ):
        estimator.fit(x[:1000], y[:1000])
        figures = zip(measure(ours, estimator, x), measure(peer, estimator, x), strict=True)
        cells = " | ".join(f"{own} / {other}" for own, other in figures)
        print(f"| `{type(estimator).__name__}` | {cells} |", flush=True)


if __name__ == "__main__":
    main()
