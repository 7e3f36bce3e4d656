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
from onnxarray.sklearn import _registry, export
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


def training_rows(name):
    if name == "KNNImputer":  # Iris has equal rows, which tie as neighbours.
        return X + np.random.default_rng(0).normal(0, 0.05, X.shape)
    return X[:4] @ X[:4].T if name == "KernelCenterer" else X


def test_neighbours_that_tie_are_refused():
    imputer = make("KNNImputer", n_neighbors=3).fit(np.c_[np.zeros(400), np.arange(400.0)])
    with pytest.raises(ValueError, match="KNNImputer with n_neighbors=3, training rows may tie"):
        export(imputer, rows(2), "transform", sample=[[0.0, np.nan]])


def test_the_manual_covers_every_estimator_that_declares_support():
    declaring = set()
    for name in CLASSES:
        try:
            if get_tags(example(name)).array_api_support:
                declaring.add(name)
        except (TypeError, AttributeError):  # It wraps another estimator, and sets no such tag.
            continue
    assert len(declaring) > 15
    # It takes labels and not rows, and is tested with the frames.
    assert declaring - SUPPORTED.keys() - UNSUPPORTED.keys() == {"LabelEncoder"}


@pytest.mark.parametrize("name", SUPPORTED)
def test_what_the_manual_calls_supported(name):
    data = training_rows(name)
    estimator = example(name).fit(data, Y[: len(data)])
    before = pickle.dumps(estimator)
    assert SUPPORTED[name]
    for method in SUPPORTED[name]:
        check(estimator, method)
    assert pickle.dumps(estimator) == before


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


@pytest.mark.parametrize("trees", [1, 2, 5])
def test_the_children_of_a_root_never_share_a_number(trees):
    """ONNX Runtime 1.22 takes such a root for a leaf, even if one child is a branch."""
    data = np.arange(6.0)[:, None]
    for y in np.random.default_rng(trees).integers(0, 3, (8, 6)) ** 4:
        forest = make("RandomForestRegressor", n_estimators=trees).fit(data, y)
        model = check(forest, "predict", data)
        (node,) = [node for node in model.graph.node if node.op_type == "TreeEnsemble"]
        lists = {attribute.name: attribute.ints for attribute in node.attribute}
        for root in lists["tree_roots"]:
            assert lists["nodes_truenodeids"][root] != lists["nodes_falsenodeids"][root]


@pytest.mark.parametrize("batch", ["N", None, 5])
def test_the_sizes_of_an_ensemble_need_no_check(batch):
    x = ox.argument(shape=(batch, 4), dtype=ox.float64)
    model = export(make("DecisionTreeRegressor").fit(X, X[:, :2]), x)
    assert {node.op_type for node in model.graph.node} <= {"Cast", "TreeEnsemble"}


def test_a_forest_has_the_same_bytes_in_five_processes():
    code = """
import hashlib, onnxarray as ox, onnxarray.sklearn
from sklearn import datasets, ensemble
forest = ensemble.RandomForestClassifier(10, random_state=0).fit(*datasets.load_iris(return_X_y=True))
model = ox.sklearn.export(forest, ox.argument(shape=("N", 4), dtype=ox.float32))
print(hashlib.sha256(model.SerializeToString()).hexdigest())
"""
    processes = [
        subprocess.Popen(
            [sys.executable, "-c", code],
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONHASHSEED": str(seed)},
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
    with pytest.raises(TypeError, match="Pipeline.predict: SVC with kernel=<function"):
        machine = make("SVC", kernel=lambda a, b: a @ b.T)
        export(make_pipeline(make("StandardScaler"), machine).fit(X, Y), rows())
    with pytest.raises(TypeError, match="PCA has no method 'predict'.*transform"):
        export(make("PCA").fit(X), rows())
    with pytest.raises(ValueError, match=r'Ridge.predict takes an argument of shape \("N", 4\)'):
        export(make("Ridge").fit(X, Y), rows(3))
    with pytest.raises(TypeError, match="GradientBoostingRegressor with init=Ridge"):
        export(make("GradientBoostingRegressor", init=make("Ridge")).fit(X, Y), rows())
    with pytest.raises(TypeError, match="dict is not a scikit-learn estimator"):
        export({}, rows())


@pytest.mark.parametrize("name", ["DecisionTreeClassifier", "QuadraticDiscriminantAnalysis"])
def test_a_subclass_has_its_own_method_traced(name):
    class Rare(CLASSES[name]):
        def predict(self, X):
            # No row of the export's check is this far out.
            return super().predict(X) + (X[:, 0] > 1e6)

    check(Rare().fit(X, Y), "predict", np.r_[X, X * 1e7])


def test_a_subclass_may_hand_on_check_input():
    class Shifted(CLASSES["DecisionTreeRegressor"]):
        def predict(self, X, check_input=True):
            return super().predict(X, check_input=check_input) + 1

    check(Shifted().fit(X, Y), "predict")


def test_a_subclass_is_refused_where_its_own_method_would_be_bypassed():
    class Untraceable(CLASSES["DecisionTreeClassifier"]):
        def predict(self, X):
            return np.where(np.asarray(X)[:, 0] > 1e6, -1, super().predict(X))

    class Weighted(CLASSES["RandomForestClassifier"]):
        def predict_proba(self, X):
            return super().predict_proba(X) * 0.5

    tree, forest = Untraceable().fit(X, Y), Weighted(3).fit(X, Y)
    with pytest.raises(TypeError, match="Untraceable is not supported"):
        export(tree, rows())
    with pytest.raises(TypeError, match="without its own predict_proba"):
        export(forest, rows())
    check(tree, "predict_proba")
    check(forest, "predict_proba")


@pytest.mark.parametrize("name", sorted(SUPPORTED.keys() - {"KernelCenterer", "Nystroem"}))
@pytest.mark.parametrize(("fitted_on", "dtype"), [("f4", "f4"), ("f8", "f4"), ("f4", "i8")])
def test_the_model_has_the_estimators_dtypes(name, fitted_on, dtype):
    estimator = example(name).fit(training_rows(name).astype(fitted_on), Y)
    for method in SUPPORTED[name]:
        check(estimator, method, X.astype(dtype), tolerance=1e-3)


def test_a_model_of_another_dtype_is_refused():
    estimator = make("Nystroem", "poly", n_components=3).fit(X.astype(np.float32))
    check(estimator, "transform", X.astype(np.float32), tolerance=1e-3)
    # For integers, its Array API code and its NumPy code choose different floats.
    with pytest.raises(ValueError, match="it gives float32, not float64"):
        export(estimator, rows(dtype=ox.int64), "transform")


WHOLE = np.random.default_rng(0).integers(1000, 1040, (300, 4)).astype(np.float32)


@pytest.mark.parametrize(
    "scaler", ["RobustScaler", "MaxAbsScaler", "MinMaxScaler", "StandardScaler"]
)
def test_whole_numbers_through_a_scaler_meet_the_thresholds(scaler):
    pipeline = make_pipeline(make(scaler), example("HistGradientBoostingRegressor"))
    even = WHOLE // 2 * 2
    check(pipeline.fit(even, even.sum(axis=1)), "predict", WHOLE, tolerance=1e-12)


def test_rows_whose_answer_hangs_on_rounding_do_not_fail_the_check():
    far = WHOLE * 0.01 + 1e4
    for last in ("RandomForestClassifier", "LogisticRegression"):
        pipeline = make_pipeline(make("PCA", 3), make(last)).fit(far, WHOLE[:, 0] > 1020)
        assert export(pipeline, rows(dtype=ox.float32)).graph.output[0].name == "predict"


@pytest.mark.parametrize("batch", ["N", 1, 50])
def test_the_check_reaches_the_fitted_means(batch):
    class Wrong(CLASSES["StandardScaler"]):
        def transform(self, X):
            is_traced = isinstance(X, ox.Array)
            return super().transform(X + (X > 500) * 1.0 if is_traced else X)

    with pytest.raises(ValueError, match="wrong on a sample"):
        export(Wrong().fit(WHOLE), ox.argument(shape=(batch, 4), dtype=ox.float64), "transform")


def test_the_check_reaches_the_fitted_thresholds(monkeypatch):
    pipeline = make_pipeline(make("RobustScaler"), example("HistGradientBoostingRegressor"))
    pipeline.fit(WHOLE // 2 * 2, WHOLE.sum(axis=1))

    def in_float64(scaler, X):
        """It rounds otherwise than the scaler, which shows in no dtype of the result."""
        return (X.astype(np.float64) - scaler.center_) / scaler.scale_

    monkeypatch.setitem(_registry._converters, type(pipeline[0]), {"transform": in_float64})
    with pytest.raises(ValueError, match="wrong on a sample.*in step 'robustscaler'"):
        export(pipeline, rows(dtype=ox.float32))


def test_the_roundings_of_both_classes_settle_a_tie():
    random = np.random.default_rng(3)
    data, fresh = random.normal(size=(60, 2)), random.normal(size=(3000, 2))
    forest = make("RandomForestClassifier", n_estimators=6, min_samples_leaf=2)
    forest.fit(data, random.random(60) < 0.5)
    first, second = forest.predict_proba(fresh).T
    assert ((second > first) != (second > 0.5)).any()
    session = ox.Session(export(forest, rows(2)), threads=1)
    assert_array_equal(session.run({"X": fresh})["predict"], forest.predict(fresh))


@pytest.mark.parametrize("name", ["Birch", "KernelPCA"])
def test_distances_in_float32(name):
    estimator = make(name, 3, kernel="rbf") if name == "KernelPCA" else make(name)
    check(estimator.fit(X.astype(np.float32)), "transform", X.astype(np.float32), tolerance=1e-4)
