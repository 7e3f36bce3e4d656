"""Export time, nodes and scoring time of scikit-learn's models, beside skl2onnx and onnxmltools.

Each is fitted with default parameters, and scored on one thread. Contenders take turns, and each
one's best time on the processor counts.
"""

import warnings
from functools import partial

import numpy as np
import onnxarray as ox
import onnxmltools
import onnxruntime
import pandas as pd
import skl2onnx
from lightgbm import LGBMClassifier
from onnxarray.sklearn import export
from onnxmltools.convert.common.data_types import FloatTensorType
from skl2onnx.common import data_types
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_classification
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits
from timing import best_times, count_nodes
from xgboost import XGBClassifier

ROWS, FITTED, FEATURES = 100_000, 2_000, 20


def scorer(model, feed):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    labels = [session.get_outputs()[0].name]
    feed = {each.name: feed[each.name] for each in session.get_inputs()}
    return lambda rows: session.run(labels, {name: x[:rows] for name, x in feed.items()})[0]


def compare(name, exports, feeds, wanted):
    """Prints a row of the table. `exports` and `feeds` are ours, and then the peer's."""
    models = [each() for each in exports]
    scorers = list(map(scorer, models, feeds))
    own, peer = (each(len(wanted)).ravel() == wanted for each in scorers)
    assert own.all() and peer.mean() > 0.99, name
    figures = (
        best_times(exports, 5) * 1e3,
        [count_nodes(model.graph) for model in models],
        best_times([partial(each, 1) for each in scorers], 20, 50) * 1e6,
        best_times([partial(each, ROWS) for each in scorers], 3) * 1e3,
    )
    print(f"| {name} |", *(f"{own:,.0f} / {peer:,.0f} |" for own, peer in figures), flush=True)


def on_matrix(estimator, x, y):
    estimator.fit(x[:FITTED], y[:FITTED])
    types = [("X", FloatTensorType([None, FEATURES]))]
    if isinstance(estimator, LGBMClassifier):
        peer = partial(onnxmltools.convert_lightgbm, estimator, initial_types=types, zipmap=False)
    elif isinstance(estimator, XGBClassifier):
        peer = partial(onnxmltools.convert_xgboost, estimator, initial_types=types)
    else:
        peer = partial(skl2onnx.to_onnx, estimator, x[:1], options={"zipmap": False})
    ours = partial(export, estimator, ox.argument(shape=("N", FEATURES), dtype=ox.float32))
    name = f"`{type(estimator).__name__}`"
    compare(name, (ours, peer), [{"X": x}] * 2, estimator.predict(x[: 2 * FITTED]))


def on_frame(last, x, y):
    """Four numbers with gaps, a category of 30, and eight words of 2,000."""
    random, numbers = np.random.default_rng(0), list("abcd")
    frame = pd.DataFrame(np.where(random.random((ROWS, 4)) < 0.1, np.nan, x[:, :4]), None, numbers)
    frame["town"] = [f"town{n}" for n in random.integers(0, 29, ROWS) + y]
    words = random.integers(0, 1900, (ROWS, 8)) + 100 * y[:, None]
    frame["note"] = [" ".join(f"Word{n}" for n in row) for row in words]
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), numbers),
        (OneHotEncoder(handle_unknown="ignore"), ["town"]),
        (TfidfVectorizer(), "note"),
    )
    pipeline = make_pipeline(columns, last).fit(frame[:FITTED], y[:FITTED])

    vectors = {name: frame[name].to_numpy() for name in frame}
    types = [(name, data_types.FloatTensorType([None, 1])) for name in numbers]
    types += [(name, data_types.StringTensorType([None, 1])) for name in ("town", "note")]
    options = {type(last): {"zipmap": False}, TfidfVectorizer: {"locale": "C"}}
    peer = partial(skl2onnx.convert_sklearn, pipeline, initial_types=types, options=options)
    feed = dict(vectors)
    for name in ("town", "note"):
        feed |= {f"{name}_values": vectors[name], f"{name}_null": np.zeros(ROWS, bool)}
    compare(
        f"Frame with text, `{type(last).__name__}`",
        (partial(export, pipeline, frame[:100]), peer),
        (feed, {name: x[:, None] for name, x in vectors.items()}),
        pipeline.predict(frame[: 2 * FITTED]),
    )


def main():
    warnings.simplefilter("ignore")
    threadpool_limits(1)
    x, y = make_classification(ROWS, FEATURES, n_informative=10, random_state=0)
    x = x.astype(np.float32)
    print("| Ours / peer | Export, ms | Nodes | 1 row, µs | 100,000 rows, ms |")
    print("|---|---|---|---|---|")
    for estimator in (
        RandomForestClassifier(random_state=0),
        GradientBoostingClassifier(random_state=0),
        LGBMClassifier(verbose=-1, n_jobs=1),
        XGBClassifier(n_jobs=1),
        LogisticRegression(),
        MLPClassifier(random_state=0),
        SVC(),
        KNeighborsClassifier(),
    ):
        on_matrix(estimator, x, y)
    for last in (LogisticRegression(), GradientBoostingClassifier(random_state=0)):
        on_frame(last, x, y)


if __name__ == "__main__":
    main()
