"""Exported estimators against scikit-learn's own results."""

import os
import pickle
import re
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import onnx
import onnxarray as ox
import onnxruntime
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from onnxarray.sklearn import export
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline, make_union
from sklearn.utils import all_estimators, get_tags

pytestmark = pytest.mark.filterwarnings("ignore")

X, Y = load_iris(return_X_y=True)
NAMES = np.array(["setosa", "versicolor", "virginica"])
METHODS = [
    "predict",
    "predict_proba",
    "predict_log_proba",
    "decision_function",
    "transform",
    "score_samples",
]
CLASSES = dict(all_estimators())


def make(name, *arguments, **options):
    estimator = CLASSES[name](*arguments, **options)
    defaults = {"random_state": 0} | ({"n_estimators": 8} if "n_estimators" not in options else {})
    own = estimator.get_params(deep=False)
    return estimator.set_params(**{key: value for key, value in defaults.items() if key in own})


def rows(features=4, dtype=ox.float64):
    return ox.argument(shape=("N", features), dtype=dtype)


def run(model, data):
    return onnxruntime.InferenceSession(model.SerializeToString()).run(None, {"X": data})


def check(estimator, method, data=X, tolerance=1e-6, **options):
    model = export(estimator, rows(data.shape[1], data.dtype), method, **options)
    onnx.checker.check_model(model, full_check=True)
    assert model.graph.output[0].type.tensor_type.shape.dim[0].dim_param == "N"
    for part in (data, data[:1]):
        expected = getattr(estimator, method)(part.copy())
        expected = expected if isinstance(expected, list) else [expected]
        for result, wanted in zip(run(model, part), expected, strict=True):
            if wanted.dtype.kind == "f":
                assert_allclose(result, wanted, tolerance, tolerance, strict=True)
            else:
                assert_array_equal(result.astype(wanted.dtype), wanted, strict=True)
    return model


def documented(heading):
    """The estimators in a section of the manual, each with the methods that its row names."""
    text = (Path(__file__).parents[2] / "docs" / "sklearn.md").read_text()
    section = text.split(f"## {heading}\n")[1].split("\n#")[0]
    table = [re.findall(r"`(\w+)`", line) for line in section.splitlines() if line.startswith("|")]
    return {
        name: [m for m in row if m in METHODS] for row in table for name in row if name in CLASSES
    }


SUPPORTED, UNSUPPORTED = documented("Supported"), documented("Not supported")


def example(name):
    """An unfitted estimator, in a form that declares Array API support if any does."""
    linear, grid = make("LogisticRegression"), {"C": [1.0]}
    arguments = {
        "CalibratedClassifierCV": lambda: make(name, linear, method="temperature", cv=2),
        "FeatureUnion": lambda: make_union(make("PCA", 2), make("StandardScaler")),
        "GaussianMixture": lambda: make(name, 3, init_params="random"),
        "GridSearchCV": lambda: make(name, linear, grid, cv=2),
        "Pipeline": lambda: make_pipeline(make("StandardScaler"), linear),
        "RandomizedSearchCV": lambda: make(name, linear, grid, n_iter=1, cv=2),
        "HistGradientBoostingClassifier": lambda: make(name, max_iter=5),
        "HistGradientBoostingRegressor": lambda: make(name, max_iter=5),
    }
    return arguments.get(name, lambda: make(name))()


def test_the_manual_covers_every_estimator_that_declares_support():
    declaring = set()
    for name in CLASSES:
        try:
            if get_tags(example(name)).array_api_support:
                declaring.add(name)
        except (TypeError, AttributeError):  # It wraps another estimator, and sets no such tag.
            continue
    assert len(declaring) > 15
    assert not declaring - SUPPORTED.keys() - UNSUPPORTED.keys()


@pytest.mark.parametrize("name", SUPPORTED)
def test_what_the_manual_calls_supported(name):
    data = X[:4] @ X[:4].T if name == "KernelCenterer" else X
    estimator = example(name).fit(data, Y[: len(data)])
    before = pickle.dumps(estimator)
    assert SUPPORTED[name]
    for method in SUPPORTED[name]:
        check(estimator, method)
    assert pickle.dumps(estimator) == before


def test_what_the_manual_calls_unsupported():
    assert UNSUPPORTED.keys() == {"CalibratedClassifierCV", "LabelEncoder"}
    with pytest.raises(TypeError, match="cannot export CalibratedClassifierCV.predict"):
        export(example("CalibratedClassifierCV").fit(X, Y), rows())
    labels = ox.argument(shape=("N",), dtype=ox.int64)
    with pytest.raises((TypeError, ValueError), match="cannot export LabelEncoder.transform"):
        export(make("LabelEncoder").fit(Y), labels, "transform", sample=Y)


CLASSIFIERS = [
    "LogisticRegression",
    "RidgeClassifier",
    "LinearDiscriminantAnalysis",
    "GaussianNB",
    "QuadraticDiscriminantAnalysis",
    "RandomForestClassifier",
    "GradientBoostingClassifier",
    "HistGradientBoostingClassifier",
]


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_two_classes_with_text_labels(name):
    estimator = example(name).fit(X[50:], NAMES[Y[50:]])
    assert len(set(estimator.predict(X))) == 2
    for method in ("predict", "predict_proba", "decision_function"):
        if hasattr(estimator, method):
            check(estimator, method)


@pytest.mark.parametrize("last", ["LogisticRegression", "RandomForestClassifier"])
def test_a_long_pipeline(last):
    steps = [
        make("StandardScaler"),
        make("PolynomialFeatures"),
        make("PCA", 5, whiten=True),
        make(last),
    ]
    pipeline = make_pipeline(*steps[:3], "passthrough", steps[3]).fit(X, Y)
    check(pipeline, "predict")
    check(pipeline, "predict_proba", opset=18, math="fast")


@pytest.mark.parametrize("fitted_on", [np.float32, np.float64])
@pytest.mark.parametrize("name", ["StandardScaler", "PCA", "Ridge", "LogisticRegression"])
def test_float32_rows(name, fitted_on):
    estimator = make(name).fit(X.astype(fitted_on), Y)
    method = "transform" if hasattr(estimator, "transform") else "predict"
    (x,) = check(estimator, method, X.astype(np.float32)).graph.input
    assert (x.name, x.type.tensor_type.elem_type) == ("X", onnx.TensorProto.FLOAT)


@pytest.mark.parametrize(
    ("estimator", "method"),
    [
        *[
            (make("GaussianMixture", 2, covariance_type=kind), "predict_proba")
            for kind in ("tied", "diag", "spherical")
        ],
        *[
            (make("Nystroem", kernel, n_components=9), "transform")
            for kernel in ("poly", "cosine", "sigmoid")
        ],
        *[(make("Normalizer", norm), "transform") for norm in ("l1", "max")],
        (
            make("PolynomialFeatures", (2, 3), interaction_only=True, include_bias=False),
            "transform",
        ),
        (make("MinMaxScaler", (-1, 1), clip=True), "transform"),
        (make("StandardScaler", with_mean=False, copy=False), "inverse_transform"),
        (make("LinearDiscriminantAnalysis", "eigen"), "transform"),
        (make("SGDClassifier", "log_loss"), "predict_proba"),
    ],
    ids=repr,
)
def test_options_of_traced_estimators(estimator, method):
    check(clone(estimator).fit(X.copy(), Y), method)


def test_an_inverse_has_features_of_its_own():
    pca = make("PCA", 2).fit(X)
    check(pca, "inverse_transform", pca.transform(X))


TREES = [name for name in SUPPORTED if re.search("Tree|Forest|Boosting", name)]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("name", [name for name in TREES if name.endswith("Regressor")])
def test_rows_at_and_beside_the_thresholds(name, dtype):
    random = np.random.default_rng(0)
    data = random.normal(size=(80, 1))
    estimator = example(name).fit(data, random.normal(size=80))
    model = export(estimator, rows(1))
    (node,) = [node for node in model.graph.node if node.op_type == "TreeEnsemble"]
    (splits,) = [
        onnx.numpy_helper.to_array(a.t) for a in node.attribute if a.name == "nodes_splits"
    ]
    edges = [
        np.nextafter(at, at + side).astype(dtype)
        for at in (splits, splits.astype(np.float32))
        for side in (-1, 0, 1)
    ]
    check(estimator, "predict", np.concatenate(edges)[:, None], tolerance=1e-12)


@pytest.mark.parametrize("name", ["RandomForestClassifier", "HistGradientBoostingClassifier"])
def test_missing_values_take_the_side_that_was_learnt(name):
    data = np.where(np.random.default_rng(0).random(X.shape) < 0.2, np.nan, X)
    check(example(name).fit(data, Y), "predict_proba", data, tolerance=1e-12)


@pytest.mark.parametrize(
    ("estimator", "y", "method"),
    [
        (make("RandomForestRegressor"), X[:, :2], "predict"),
        (make("RandomForestClassifier"), np.c_[Y, Y == 1], "predict"),
        (make("DecisionTreeClassifier", max_depth=2), np.c_[Y, Y == 1], "predict_proba"),
        (make("DecisionTreeClassifier", max_leaf_nodes=5, class_weight={0: 3}), Y, "predict_proba"),
        (make("DecisionTreeRegressor"), np.full(150, 2.5), "predict"),
        (make("DecisionTreeRegressor"), np.zeros(150), "predict"),
        (make("RandomForestClassifier"), np.ones(150, int), "predict_proba"),
        (make("GradientBoostingClassifier", loss="exponential"), Y == 1, "predict_proba"),
        (make("GradientBoostingRegressor", loss="huber", init="zero"), Y, "predict"),
        (make("HistGradientBoostingRegressor", loss="poisson", max_iter=5), Y, "predict"),
    ],
)
def test_variants_of_tree_models(estimator, y, method):
    check(clone(estimator).fit(X, y), method, tolerance=1e-12)


def test_a_forest_has_the_same_bytes_in_five_processes():
    code = """
import hashlib, onnxarray as ox, onnxarray.sklearn
from sklearn import datasets, ensemble
forest = ensemble.RandomForestClassifier(10, random_state=0).fit(*datasets.load_iris(return_X_y=True))
model = ox.sklearn.export(forest, ox.argument(shape=("N", 4), dtype=ox.float32))
print(hashlib.sha256(model.SerializeToString()).hexdigest())
"""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    processes = [
        subprocess.Popen(
            [sys.executable, "-c", code],
            stdout=subprocess.PIPE,
            env=environment | {"PYTHONHASHSEED": str(seed)},
        )
        for seed in range(5)
    ]
    (digest,) = {process.communicate()[0].strip() for process in processes}
    assert len(digest) == 64


def test_nothing_global_is_left_changed(monkeypatch):
    monkeypatch.delenv("SCIPY_ARRAY_API", raising=False)
    config, scaler = sklearn.get_config(), make("StandardScaler").fit(X)
    scaler.feature_names_in_ = np.array(list("abcd"), object)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        export(scaler, rows(), "transform")
    assert sklearn.get_config() == config and "SCIPY_ARRAY_API" not in os.environ
    assert rows().shape == (None, 4)


def test_errors_name_the_estimator():
    with pytest.raises(NotFittedError, match="Ridge"):
        export(make("Ridge"), rows())
    with pytest.raises(TypeError, match="Pipeline.predict: SVC is not supported"):
        export(make_pipeline(make("StandardScaler"), make("SVC")).fit(X, Y), rows())
    with pytest.raises(TypeError, match="PCA has no method 'predict'.*transform"):
        export(make("PCA").fit(X), rows())
    with pytest.raises(ValueError, match=r'Ridge.predict takes an argument of shape \("N", 4\)'):
        export(make("Ridge").fit(X, Y), rows(3))
    with pytest.raises(ValueError, match="DummyRegressor.predict: the graph is another"):
        export(make("DummyRegressor").fit(X, Y), rows())
    with pytest.raises(TypeError, match="GradientBoostingRegressor with init=Ridge"):
        export(make("GradientBoostingRegressor", init=make("Ridge")).fit(X, Y), rows())
    boosted = make("HistGradientBoostingRegressor", categorical_features=[0], max_iter=2)
    with pytest.raises(TypeError, match="categorical features"):
        export(boosted.fit(X.round(), Y), rows())
    with pytest.raises(TypeError, match="dict is not a scikit-learn estimator"):
        export({}, rows())


def test_a_subclass_that_computes_something_else_is_refused():
    class Doubled(CLASSES["DecisionTreeRegressor"]):
        def predict(self, X):
            return 2 * super().predict(X)

    with pytest.raises(ValueError, match="Doubled.predict: the model is wrong on a sample"):
        export(Doubled().fit(X, Y + 1), rows())
