"""Converted predictors against their libraries, on rows that neither fit nor export has seen."""

import json
from pathlib import Path

import lightgbm
import numpy as np
import onnxarray as ox
import onnxruntime
import pandas as pd
import pytest
import xgboost
from numpy.testing import assert_allclose, assert_array_equal
from onnxarray.sklearn import export
from sklearn import config_context
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.gaussian_process import kernels
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.utils import all_estimators

pytestmark = pytest.mark.filterwarnings("ignore")

CLASSES = dict(all_estimators())
RANDOM = np.random.default_rng(0)
X, FRESH = RANDOM.normal(size=(150, 3)), RANDOM.normal(size=(700, 3))
Y = X[:, 0] + np.sin(2 * X[:, 1]) + 0.3 * RANDOM.normal(size=150)
THREE = np.array(["low", "middle", "high"])[np.digitize(Y, [-0.5, 0.5])]
TWO, SEVERAL = np.where(Y > 0, 7, 3), (X > 0).astype(int)


def make(name, *arguments, **options):
    estimator = CLASSES[name](*arguments, **options)
    wanted = {"random_state": 0, "n_estimators": 3}
    return estimator.set_params(**{k: v for k, v in wanted.items() if k in estimator.get_params()})


def check(estimator, method, data, reference=None):
    is_frame = isinstance(data, pd.DataFrame)
    example = data[:40] if is_frame else ox.argument(shape=("N", data.shape[1]), dtype=data.dtype)
    session = ox.Session(export(estimator, example, method))
    for part in (data, data[:1]):
        result = session.run(part if is_frame else {"X": part})[method].unwrap_numpy()
        wanted = (reference or getattr(estimator, method))(part)
        if wanted.dtype.kind == "f":
            assert_allclose(result, wanted, 1e-6, 1e-6, strict=True)
        else:
            assert_array_equal(result, wanted)


LINEAR, RIDGE = make("LogisticRegression"), make("Ridge")
VOTERS = [("linear", LINEAR), ("tree", make("DecisionTreeClassifier", max_depth=2))]
KERNEL = 2 * kernels.Matern([1, 2, 3]) + kernels.WhiteKernel() + kernels.DotProduct() ** 2
CASES = [
    (make("SVC"), THREE, "predict decision_function"),
    (make("SVC", kernel="poly", probability=True), THREE, "predict_proba"),
    (make("NuSVC", kernel="linear", probability=True), TWO, "predict predict_proba"),
    (make("SVR", kernel="sigmoid"), Y, "predict"),
    (make("OneClassSVM"), None, "predict score_samples"),
    (make("GaussianProcessRegressor", KERNEL, optimizer=None, normalize_y=True), Y, "predict"),
    (make("GaussianProcessClassifier", optimizer=None), TWO, "predict predict_proba"),
    (make("KNeighborsClassifier", weights="distance"), THREE, "predict_proba"),
    (make("KNeighborsRegressor", p=1), X, "predict"),
    (make("RadiusNeighborsClassifier", outlier_label="most_frequent"), THREE, "predict"),
    (make("RadiusNeighborsRegressor", weights="distance"), Y, "predict"),
    (make("LocalOutlierFactor", novelty=True), None, "decision_function"),
    (make("EllipticEnvelope"), None, "predict decision_function"),
    (make("NearestCentroid"), THREE, "predict predict_proba"),
    (make("KernelPCA", 2, kernel="rbf"), None, "transform"),
    (make("Isomap"), None, "transform"),
    (make("PolynomialCountSketch", gamma=0.5, coef0=2, n_components=9), None, "transform"),
    (make("RFE", LINEAR), THREE, "predict_proba"),
    (make("SelfTrainingClassifier", LINEAR), TWO, "predict"),
    (make("KMeans", 3), None, "predict transform"),
    (make("MLPClassifier", (4, 3), max_iter=9), THREE, "predict predict_proba"),
    (make("IsolationForest", max_features=2), None, "predict score_samples"),
    (make("CalibratedClassifierCV", LINEAR, method="isotonic", cv=2), THREE, "predict_proba"),
    (make("CalibratedClassifierCV", make("LinearSVC"), cv=2), TWO, "predict_proba"),
    (make("FixedThresholdClassifier", LINEAR, threshold=0.8, pos_label=3), TWO, "predict"),
    (make("VotingClassifier", VOTERS, weights=[1, 2]), THREE, "predict"),
    (make("VotingClassifier", VOTERS, voting="soft"), THREE, "predict_proba"),
    (make("StackingClassifier", VOTERS, passthrough=True, cv=2), TWO, "predict predict_proba"),
    (make("BaggingClassifier", max_features=2, max_samples=4), THREE, "predict_proba"),
    (make("BaggingRegressor", RIDGE, max_features=2), Y, "predict"),
    (make("AdaBoostClassifier"), TWO, "predict_proba"),
    (make("AdaBoostClassifier", LINEAR), THREE, "predict_proba"),
    (make("AdaBoostRegressor"), Y, "predict"),
    (make("OneVsRestClassifier", LINEAR), SEVERAL, "predict predict_proba"),
    (make("OneVsOneClassifier", LINEAR), THREE, "decision_function"),
    (make("OutputCodeClassifier", LINEAR), THREE, "predict"),
    (make("MultiOutputRegressor", RIDGE), X, "predict"),
    (make("ClassifierChain", LINEAR, order=[2, 0, 1]), SEVERAL, "predict_proba"),
    (make("TransformedTargetRegressor", RIDGE, func=np.exp, inverse_func=np.log), Y, "predict"),
]


@pytest.mark.parametrize(
    ("estimator", "y", "methods"), CASES, ids=[type(c[0]).__name__ for c in CASES]
)
def test_predictors(estimator, y, methods):
    estimator.fit(X, y)
    for method in methods.split():
        check(estimator, method, FRESH)


# The first column is categorical, the second has gaps, and the third has zeros.
TABLE = np.c_[RANDOM.integers(0, 40, 300), RANDOM.normal(size=300), RANDOM.integers(-2, 3, 300)]
SCORE = (TABLE[:, 0] % 3 + TABLE[:, 1] + (TABLE[:, 2] == 0)) / 2
TABLE[:, :2][RANDOM.random((300, 2)) < 0.1] = np.nan
LABELS = np.digitize(SCORE, [0.3, 0.9])
LIGHT = {
    "n_estimators": 4,
    "num_leaves": 5,
    "min_data_per_group": 1,
    "cat_smooth": 1,
    "verbose": -1,
}
EXTREME = {
    "n_estimators": 4,
    "max_depth": 3,
    "feature_types": ["c", "q", "q"],
    "enable_categorical": True,
}


def edges(thresholds):
    """Rows with each threshold, its neighbouring floats and odd values in each column."""
    at = np.unique(thresholds)
    beside = [np.nextafter(a, a + side) for a in (at, at.astype("f4")) for side in (-1, 0, 1)]
    values = np.concatenate([*beside, [np.nan, 0, -0.5, -1, 1.5, 33.5, 99, 1e-36, -1e-36]])
    rows = np.tile(TABLE[:8], (3, len(values), 1, 1))
    for column in range(3):
        rows[column, :, :, column] = values[:, None]
    return np.r_[TABLE, rows.reshape(-1, 3)]


def lightgbm_edges(booster):
    return edges(pd.to_numeric(booster.trees_to_dataframe().threshold, "coerce").dropna())


def xgboost_edges(booster):
    return edges(booster.trees_to_dataframe().Split.dropna().astype(float))


@pytest.mark.parametrize(
    ("estimator", "y", "method"),
    [
        (lightgbm.LGBMRegressor(**LIGHT, zero_as_missing=True, reg_sqrt=True), SCORE, "predict"),
        (lightgbm.LGBMRegressor(**LIGHT, objective="poisson"), LABELS, "predict"),
        (lightgbm.LGBMClassifier(**LIGHT, sigmoid=2), LABELS == 1, "predict_proba"),
        (lightgbm.LGBMClassifier(**LIGHT), LABELS + 5, "predict"),
        (
            lightgbm.LGBMClassifier(**LIGHT, boosting_type="rf", colsample_bytree=0.7),
            LABELS,
            "predict_proba decision_function",
        ),
    ],
)
def test_lightgbm(estimator, y, method):
    estimator.fit(TABLE, y, categorical_feature=[0])
    for each in method.split():
        check(estimator, each, lightgbm_edges(estimator.booster_))


def test_lightgbm_keeps_the_digits_of_a_frame_of_integers():
    frame = pd.DataFrame({"time": 1_700_000_000 + np.arange(300)})
    check(lightgbm.LGBMRegressor(**LIGHT).fit(frame, np.arange(300)), "predict", frame)


def test_many_rows_with_gaps_are_imputed_in_blocks():
    rows = np.tile(FRESH, (5, 1))
    rows[RANDOM.random(rows.shape) < 0.3] = np.nan
    check(make("KNNImputer").fit(X), "transform", rows)


def test_sparse_pca_gives_a_matrix_for_one_row_too():
    pca = make("SparsePCA", 2).fit(X)
    check(pca, "transform", FRESH, lambda rows: pca.transform(FRESH)[: len(rows)])


@pytest.mark.parametrize(
    ("estimator", "y", "method"),
    [
        (xgboost.XGBRegressor(**EXTREME, booster="dart", rate_drop=0.5), SCORE, "predict"),
        (xgboost.XGBRegressor(**EXTREME, objective="count:poisson", alpha=9), LABELS, "predict"),
        (xgboost.XGBClassifier(**EXTREME), LABELS == 1, "predict_proba"),
        (xgboost.XGBClassifier(**EXTREME), LABELS, "predict_proba"),
        (xgboost.XGBClassifier(**EXTREME, objective="multi:softmax"), LABELS, "predict"),
    ],
)
def test_xgboost(estimator, y, method):
    check(estimator.fit(TABLE, y), method, xgboost_edges(estimator.get_booster()))


def test_early_stopping_and_bare_boosters():
    held_out = [(TABLE, np.full(300, SCORE.mean()))]
    light = lightgbm.LGBMRegressor(**LIGHT)
    light.fit(TABLE, SCORE, eval_set=held_out, callbacks=[lightgbm.early_stopping(2)])
    extreme = xgboost.XGBRegressor(**EXTREME, early_stopping_rounds=2)
    booster = extreme.fit(TABLE, SCORE, eval_set=held_out, verbose=False).get_booster()
    assert light.best_iteration_ == extreme.best_iteration + 1 == 1
    check(light.booster_, "predict", TABLE)
    check(extreme, "predict", TABLE)
    check(booster, "predict", TABLE, booster.inplace_predict)


FRAME = pd.DataFrame(
    {
        "kind": pd.Series(TABLE[:, 0] % 9).map("k{}".format, na_action="ignore").astype("category"),
        "size": TABLE[:, 1],
        "count": TABLE[:, 2],
    }
)


@pytest.mark.parametrize(
    "estimator",
    [
        lightgbm.LGBMRegressor(**LIGHT),
        xgboost.XGBRegressor(n_estimators=4, max_depth=3, enable_categorical=True),
        make("HistGradientBoostingRegressor", max_iter=4, max_depth=3),
        make_pipeline(
            make_column_transformer(
                (OneHotEncoder(), ["kind"]), remainder="passthrough", sparse_threshold=1
            ),
            xgboost.XGBRegressor(n_estimators=4),
        ),
    ],
    ids=["lightgbm", "xgboost", "histogram", "sparse"],
)
def test_categorical_columns(estimator):
    check(estimator.fit(FRAME, SCORE), "predict", FRAME)


@pytest.mark.parametrize(
    "booster",
    [
        lightgbm.LGBMRegressor(**LIGHT),
        xgboost.XGBRegressor(n_estimators=4, enable_categorical=True),
    ],
    ids=["lightgbm", "xgboost"],
)
@pytest.mark.parametrize("output", ["default", "pandas"])
def test_categorical_numbers_pass_through_a_column_transformer(booster, output):
    codes = pd.Categorical(1000 - 100 * np.nan_to_num(TABLE[:, 0]).astype(int) % 900)
    frame = pd.DataFrame({"code": codes, "count": TABLE[:, 2].astype(int)})
    columns = make_column_transformer(("passthrough", ["code", "count"]))
    with config_context(transform_output=output):
        check(make_pipeline(columns, booster).fit(frame, SCORE), "predict", frame)


def documents(count):
    words = RANDOM.integers(0, [20, 20, 3000, 3000, 3000, 3000], (count, 6))
    texts = [" ".join(f"w{number}" for number in row) for row in words]
    return pd.DataFrame({"text": texts, "kind": words[:, 0] % 3, "size": RANDOM.random(count)})


def largest_result(model, frame, folder):
    """The bytes of the largest tensor that a run makes."""
    options = onnxruntime.SessionOptions()
    options.enable_profiling, options.profile_file_prefix = True, str(folder / "profile")
    feed = {name: frame[name].to_numpy() for name in ("kind", "size")}
    feed |= {"text_values": frame["text"].to_numpy(), "text_null": np.zeros(len(frame), bool)}
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    session.run(None, feed)
    events = json.loads(Path(session.end_profiling()).read_text())
    return max(int(event["args"].get("output_size", 0)) for event in events)


@pytest.mark.parametrize(
    "last",
    [
        make("SVR"),
        make("KNeighborsRegressor", weights="distance"),
        make("ExtraTreesRegressor").set_params(n_estimators=20),
        make_pipeline(make("Binarizer"), make("RobustScaler", with_centering=False), RIDGE),
    ],
    ids=lambda last: type(last).__name__,
)
def test_no_tensor_is_as_large_as_rows_times_words(last, tmp_path):
    columns = make_column_transformer(
        (TfidfVectorizer(), "text"), (OneHotEncoder(), ["kind"]), remainder="passthrough"
    )
    pipeline, fresh = make_pipeline(columns, last).fit(documents(150), Y), documents(4000)
    fresh.loc[7, "text"] *= 100  # The other rows are not to be padded to its length.
    check(pipeline, "predict", fresh)
    assert len(fresh) * last.n_features_in_ * 4 > 8e6
    assert largest_result(export(pipeline, fresh[:9]), fresh, tmp_path) < 2e6


@pytest.mark.parametrize(
    ("estimator", "words"),
    [
        (lightgbm.LGBMRegressor(**LIGHT, linear_tree=True), "linear_tree=True"),
        (xgboost.XGBRegressor(booster="gblinear"), "booster='gblinear'"),
        (make("KNeighborsRegressor", metric="cosine"), "metric='cosine'"),
    ],
)
def test_a_refusal_names_the_option(estimator, words):
    with pytest.raises(TypeError, match=f"{type(estimator).__name__} with {words}"):
        check(estimator.fit(X, Y), "predict", X)
