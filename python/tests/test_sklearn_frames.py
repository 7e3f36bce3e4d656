"""Pipelines on frames, and transformers, against scikit-learn's own results."""

import doctest
import runpy
from pathlib import Path

import dask.dataframe
import numpy as np
import onnx
import onnxarray as ox
import onnxarray.dask
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from onnxarray.sklearn import _export, _registry, call, export, refuse, register
from scipy import sparse
from sklearn import preprocessing as pre
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.cluster import FeatureAgglomeration
from sklearn.compose import ColumnTransformer, make_column_transformer
from sklearn.decomposition import PCA, TruncatedSVD
from sklearn.ensemble import RandomTreesEmbedding
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer, TfidfVectorizer
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.frozen import FrozenEstimator
from sklearn.impute import IterativeImputer, KNNImputer, MissingIndicator, SimpleImputer
from sklearn.kernel_approximation import AdditiveChi2Sampler, SkewedChi2Sampler
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsTransformer, RadiusNeighborsTransformer
from sklearn.pipeline import make_pipeline, make_union

pytestmark = pytest.mark.filterwarnings("ignore")

WORDS = [
    "the",
    "cat",
    "Cat",
    "sat",
    "ÉTÉ",
    "été",
    "naïve",
    "Straße",
    "İstanbul",
    "ΟΔΟΣ",
    "οδός",
    "Σ",
    "東京",
    "a_1",
    "x",
    "ǅem",
    "ﬁn",
    "٣٤",
    "ée",
]


def table(seed, towns):
    random, count = np.random.default_rng(seed), 60

    def with_gaps(values):
        return pd.Series(values).mask(random.random(count) < 0.15)

    def sentence():
        words = random.choice(WORDS, random.integers(0, 7))
        return "".join(word + random.choice([" ", ", ", "'", "-", "\n", ""]) for word in words)

    return pd.DataFrame(
        {
            "age": with_gaps(random.normal(40, 9, count)),
            "income": random.lognormal(3, 1, count),
            "rooms": random.integers(1, 5 + seed, count),
            "grade": with_gaps(random.integers(0, 3 + seed, count)),
            "owns": random.random(count) < 0.5,
            "town": with_gaps(random.choice(towns, count)),
            "kind": with_gaps(random.choice(["flat", "house"], count)).astype("category"),
            "note": [sentence() for _ in range(count)],
        }
    )


TRAIN = table(0, ["Bern"] * 6 + ["Zürich"] * 5 + ["", "Genf"])
TEST = table(1, ["Bern", "Zürich", "", "Genf", "Chur"])
Y = np.arange(60) % 3
NUMBERS = ["age", "income"]


def check(estimator, method="transform", train=TRAIN, test=TEST):
    """Fits and exports on some rows, and compares on others."""
    fitted = clone(estimator).fit(train, Y)
    model = export(fitted, train, method)
    onnx.checker.check_model(model)
    session = ox.Session(model)
    for rows in (test, test[:1]):
        wanted = getattr(fitted, method)(rows)
        wanted = wanted.toarray() if sparse.issparse(wanted) else np.asarray(wanted)
        result = session.run(rows)[method]
        assert_allclose(result.unwrap_numpy(), wanted, 1e-6, 1e-9, strict=True)
    return model


def inputs(model):
    return [each.name for each in model.graph.input]


def usual(last):
    columns = ColumnTransformer(
        [
            (
                "gaps",
                make_pipeline(SimpleImputer(add_indicator=True), pre.StandardScaler()),
                ["age"],
            ),
            ("log", pre.FunctionTransformer(np.log1p), ["income", "rooms"]),
            (
                "towns",
                make_pipeline(
                    SimpleImputer(strategy="most_frequent"),
                    pre.OneHotEncoder(handle_unknown="ignore"),
                ),
                ["town"],
            ),
            ("words", TfidfVectorizer(), "note"),
            ("flag", "passthrough", ["owns"]),
        ],
        transformer_weights={"words": 0.5},
    )
    return make_pipeline(columns, last)


def test_a_usual_pipeline_scores_frames_in_any_order():
    fitted = usual(LogisticRegression()).fit(TRAIN, Y)
    model = export(fitted, TRAIN[TRAIN.columns[::-1]].assign(extra=[[]] * 60), "predict_proba")
    names = {name.removesuffix("_values").removesuffix("_null") for name in inputs(model)}
    assert names == {"age", "income", "rooms", "owns", "town", "note"}
    shuffled, session = TEST[sorted(TEST.columns)], ox.Session(model)
    wanted = fitted.predict_proba(TEST)
    for frame in (shuffled, pl.from_pandas(shuffled), shuffled[:0]):
        assert_allclose(session.run(frame)["predict_proba"].unwrap_numpy(), wanted[: len(frame)])
    parts = dask.dataframe.from_pandas(shuffled, npartitions=2)
    assert_allclose(ox.dask.map_frame(model, parts).compute(scheduler="sync"), wanted)
    # The dtypes of one row follow from its values.
    row = pd.DataFrame([TEST.iloc[0].to_dict() | {"age": None, "town": np.nan, "income": 7}])
    assert_allclose(
        session.run(row)["predict_proba"].unwrap_numpy(),
        fitted.predict_proba(row.astype({"town": "str"})),
    )
    with pytest.raises(ValueError, match="age.* is missing"):
        session.run(TEST.drop(columns="age"))


def test_in_polars_missing_text_is_none_which_is_not_imputed():
    train, test = (pl.from_pandas(each) for each in (TRAIN, TEST))
    check(usual(Ridge()), "predict", train, test)


@pytest.mark.parametrize(
    "encoder",
    [
        pre.OneHotEncoder(handle_unknown="ignore", drop="if_binary", sparse_output=False),
        pre.OneHotEncoder(handle_unknown="infrequent_if_exist", min_frequency=9, drop="first"),
        pre.OrdinalEncoder(
            handle_unknown="use_encoded_value",
            unknown_value=-1,
            encoded_missing_value=-2,
            max_categories=3,
        ),
        pre.TargetEncoder(),
    ],
    ids=repr,
)
def test_unknown_missing_and_infrequent_categories(encoder):
    check(make_column_transformer((encoder, ["town", "kind", "rooms", "grade", "owns"])))


@pytest.mark.parametrize(
    ("kind", "rows"), [(pre.OrdinalEncoder, [["a"], ["b"]]), (CountVectorizer, ["aa bb"])]
)
def test_an_argument_is_checked_on_known_text(kind, rows):
    fitted, x = kind().fit(rows), ox.argument(shape=("N", *np.shape(rows)[1:]), dtype=ox.utf8)
    result = ox.Session(export(fitted, x, "transform")).run({"X": rows})["transform"]
    assert_array_equal(result, sparse.csr_array(fitted.transform(rows)).toarray())


def test_the_model_fails_where_an_encoder_raises():
    session = ox.Session(export(pre.OneHotEncoder().fit(TRAIN[["town"]]), TRAIN, "transform"))
    assert session.run(TRAIN)["transform"].shape == (60, 5)
    with pytest.raises(RuntimeError, match="unknown category in column town"):
        session.run(TEST)


@pytest.mark.parametrize(
    ("transformer", "columns"),
    [
        (SimpleImputer(strategy="constant", fill_value=9, missing_values=1), ["rooms"]),
        (MissingIndicator(), NUMBERS),
        (KNNImputer(n_neighbors=3, weights="distance", add_indicator=True), NUMBERS),
        (IterativeImputer(max_iter=2, min_value=30), NUMBERS),
        (pre.KBinsDiscretizer(3), ["income", "rooms"]),
        (pre.KBinsDiscretizer(4, encode="ordinal", strategy="uniform"), ["income", "rooms"]),
        *[
            (pre.SplineTransformer(extrapolation=rule, handle_missing="zeros"), ["age"])
            for rule in ("constant", "linear", "continue", "periodic")
        ],
        (pre.SplineTransformer(9, 2, knots="quantile", include_bias=False), ["rooms"]),
        (pre.PowerTransformer("box-cox"), NUMBERS),
        (make_pipeline(pre.StandardScaler(), pre.PowerTransformer()), NUMBERS),
        (FeatureAgglomeration(), ["income", "rooms", "owns"]),
        (SkewedChi2Sampler(n_components=3), ["income", "rooms"]),
        (AdditiveChi2Sampler(sample_steps=3), ["income", "owns"]),
        (RadiusNeighborsTransformer(radius=3), ["income", "rooms"]),
        (KNeighborsTransformer(n_neighbors=2), ["income"]),
        (RandomTreesEmbedding(3, max_depth=2), ["income", "rooms"]),
        (pre.QuantileTransformer(n_quantiles=20), ["age", "rooms"]),
        (pre.QuantileTransformer(n_quantiles=20, output_distribution="normal"), ["age", "rooms"]),
        (make_union(SelectKBest(k=1), "passthrough"), ["income", "rooms"]),
    ],
    ids=repr,
)
def test_numbers(transformer, columns):
    check(transformer, train=TRAIN[columns], test=TEST[columns])


@pytest.mark.parametrize("kind", [pre.PowerTransformer, pre.QuantileTransformer])
def test_inverses(kind):
    scaled = (TRAIN[NUMBERS] - 30) / 100
    check(kind(), "inverse_transform", scaled, scaled * 1.5)


@pytest.mark.parametrize("kind", [pre.LabelEncoder, pre.LabelBinarizer])
@pytest.mark.parametrize("labels", [["no", "yes", "no"], [3, 7, 5]])
def test_labels(kind, labels):
    fitted = kind().fit(labels)
    session = ox.Session(export(fitted, pd.Series(labels), "transform"))
    assert_array_equal(session.run({"X": labels})["transform"], fitted.transform(labels))


def test_named_columns_pass_through_two_column_transformers():
    first = make_column_transformer(
        (SimpleImputer(strategy="constant"), ["town"]),
        (SimpleImputer(), ["age"]),
        verbose_feature_names_out=False,
    ).set_output(transform="pandas")
    encoder = pre.OneHotEncoder(handle_unknown="ignore")
    check(
        make_pipeline(first, make_column_transformer((encoder, ["town"]), remainder="passthrough"))
    )


@pytest.mark.parametrize(
    "vectorizer",
    [
        CountVectorizer(),
        CountVectorizer(lowercase=False, binary=True, token_pattern=r"(?u)\b\w+\b"),
        TfidfVectorizer(ngram_range=(1, 3), stop_words="english", sublinear_tf=True),
        TfidfVectorizer(ngram_range=(2, 2), strip_accents="unicode", norm="l1"),
        make_pipeline(CountVectorizer(strip_accents="ascii"), TfidfTransformer(use_idf=False)),
    ],
    ids=repr,
)
def test_words_in_unicode(vectorizer):
    check(
        vectorizer,
        train=TRAIN["note"],
        test=pd.concat([pd.Series([""], name="note"), TEST["note"]]),
    )


@pytest.mark.parametrize(
    "steps",
    [
        (SelectKBest(chi2, k=20), pre.MaxAbsScaler(), MultinomialNB()),
        (TruncatedSVD(3, random_state=0), LogisticRegression()),
    ],
    ids=lambda steps: type(steps[0]).__name__,
)
def test_nothing_is_as_wide_as_the_vocabulary(steps, monkeypatch):
    monkeypatch.delattr("onnxarray.sklearn._tables.Sparse.toarray")
    check(make_pipeline(TfidfVectorizer(), *steps), "predict_proba", TRAIN["note"], TEST["note"])


class Ratio(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        self.typical_ = float(X["income"].median())
        return self

    def transform(self, X):
        return X.assign(ratio=np.sqrt(X["income"] / self.typical_) / X["rooms"])[["ratio", "owns"]]


class Clipped(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        self.low_, self.high_ = np.nanpercentile(X, [10, 90], axis=0)
        return self

    def transform(self, X):
        return np.where(np.isnan(X), 0, np.tanh(np.clip(X, self.low_, self.high_) / 50))


def test_a_users_own_code_needs_no_converter():
    assert inputs(check(make_pipeline(Ratio(), Ridge()), "predict")) == ["income", "rooms", "owns"]
    check(make_column_transformer((Clipped(), NUMBERS)))


def features(X):
    X = X.copy()
    X["income"] += 1
    X["large"] = ((X.rooms > 2) & ~X.owns | (X["town"] == "Bern")).astype(int)
    X["away"], X["known"] = X.town != "Bern", X.town.isin(["Bern", ""])
    X["size"] = X["town"].map({"Bern": 1, "Genf": 2})
    X["weighted"] = np.where(X.age.notna(), 1, 2) * X["income"].clip(upper=30)
    X[["a", "b"]] = np.log1p(X[["age", "rooms"]] * 2).fillna({"age": 0})
    return X.drop(["town", "kind", "note"], axis=1).astype(float)


class Around(TransformerMixin, BaseEstimator):
    def __init__(self, inner, columns):
        self.inner, self.columns = inner, columns

    def fit(self, X, y=None):
        self.inner_ = clone(self.inner).fit(X[self.columns])
        return self

    def transform(self, X):
        return self.inner_.transform(X[self.columns])


@pytest.mark.parametrize(
    "steps",
    [
        [pre.FunctionTransformer(features)],
        [pre.FunctionTransformer(lambda X: X["age"].values.reshape(-1, 1))],
        [pre.FunctionTransformer(lambda X: X.town.fillna("") + " " + X.note), CountVectorizer()],
        [
            make_column_transformer((CountVectorizer(), "note"), sparse_threshold=1),
            pre.FunctionTransformer(lambda X: X.toarray()),
        ],
        [
            make_column_transformer(
                (SimpleImputer(), ["rooms", "owns", "income"]), verbose_feature_names_out=False
            ).set_output(transform="pandas"),
            Ratio(),
        ],
        [Around(PCA(), ["income", "rooms"])],
        [Around(pre.OneHotEncoder(handle_unknown="ignore"), ["town", "rooms"])],
        [FrozenEstimator(usual("passthrough")[0].fit(TRAIN))],
    ],
    ids=["methods", "values", "text", "sparse", "set_output", "traced", "converted", "frozen"],
)
def test_a_users_step_reads_frames_as_pandas_has_them(steps):
    check(make_pipeline(*steps))


def test_a_fill_of_another_type_than_its_column():
    # `None` is the most frequent item, and no gap to this imputer.
    objects = pd.DataFrame({"a": pd.Series([None, None, "x"] * 20, dtype=object)})
    encoder = pre.OneHotEncoder(handle_unknown="ignore")
    check(
        make_pipeline(SimpleImputer(strategy="most_frequent"), encoder),
        "transform",
        objects,
        objects,
    )
    steps = make_pipeline(SimpleImputer(strategy="constant", fill_value="none"), encoder)
    check(make_column_transformer((steps, ["town", "rooms", "income"])))


def test_columns_convert_where_no_value_changes():
    train = TRAIN[["income", "rooms", "owns"]].round().astype({"income": "float32"})
    fitted = Ridge().fit(train, Y)
    session = ox.Session(export(fitted, train))
    for frame in (
        train.astype("int32"),
        train.astype("float64"),
        train.astype(object),
        pl.from_pandas(train).with_columns(pl.col("income").cast(pl.Decimal(9, 2))),
        pd.concat([train, TRAIN[["note", "note"]]], axis=1),
    ):
        assert_allclose(session.run(frame)["predict"].unwrap_numpy(), fitted.predict(train))
    for name, value in (("income", 0.1), ("rooms", 1.5), ("rooms", 2**63), ("owns", 2)):
        with pytest.raises(TypeError, match=f'"{name}" has dtype'):
            session.run(train.assign(**{name: np.full(60, value)}))
    with pytest.raises(ValueError, match="two columns named 'rooms'"):
        session.run(train[["income", "rooms", "owns", "rooms"]])
    with pytest.raises(TypeError, match="a data frame, not a LazyFrame"):
        session.run(pl.from_pandas(train).lazy())


def test_columns_that_no_step_can_read_are_named():
    frame = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=60), "bin": pd.cut(Y, 2)})
    with pytest.raises(TypeError, match="OneHotEncoder with categories of datetime64"):
        check(pre.OneHotEncoder(), train=frame[["day"]])
    with pytest.raises(TypeError, match="no input can hold the column 'bin'"):
        check(pre.OneHotEncoder(), train=frame[["bin"]])
    # It keeps its place among columns that are chosen by position.
    numbered = pd.concat([frame["bin"], TRAIN[NUMBERS]], axis=1, ignore_index=True)
    check(make_column_transformer((pre.StandardScaler(), [1])), train=numbered, test=numbered)


def test_a_user_registers_a_converter_and_refuses_an_option():
    class Rounded(BaseEstimator):
        def __init__(self, digits=0):
            self.digits = digits

        def fit(self, X, y):
            self.inner_ = Ridge().fit(X, y)
            return self

        def predict(self, X):
            return np.array([round(float(each), self.digits) for each in self.inner_.predict(X)])

    @register(Rounded, "predict")
    def rounded(estimator, X):
        if estimator.digits:
            refuse(estimator, f"digits={estimator.digits}")
        return ox.round(call(estimator.inner_, "predict", X))

    check(make_pipeline(Ratio(), Rounded()), "predict")
    with pytest.raises(
        TypeError, match="Rounded with digits=2 is not supported .in step 'rounded'"
    ):
        check(make_pipeline(Ratio(), Rounded(2)), "predict")


def test_a_refusal_names_the_step_and_the_option():
    columns = ColumnTransformer([("letters", CountVectorizer(analyzer="char"), "note")])
    with pytest.raises(TypeError, match="CountVectorizer with analyzer='char'.*'letters'"):
        check(columns)


def test_the_check_tries_gaps_that_the_frame_lacks():
    # pandas' sum skips NaN, and an array's does not.
    total = pre.FunctionTransformer(lambda X: np.sum(X, axis=1))
    frame = TRAIN[NUMBERS].dropna()
    with pytest.raises(ValueError, match="wrong on a sample"):
        export(total.fit(frame), frame, "transform")


def test_a_column_of_large_numbers_hides_no_fault_from_the_check():
    # As above, the mean of pandas skips NaN.
    def with_mean(X):
        mean = np.mean(X[NUMBERS], axis=1)
        return X[["time"]].assign(mean=np.where(np.isnan(mean), 0, mean))

    frame = TRAIN[NUMBERS].assign(time=1_700_000_000)
    with pytest.raises(ValueError, match=r"wrong on a sample.*item \(\d+, 1\)"):
        export(pre.FunctionTransformer(with_mean).fit(frame), frame, "transform")


@pytest.mark.parametrize("module", [_export, _registry])
def test_the_docstrings(module, monkeypatch):
    monkeypatch.setattr(
        _registry, "_converters", {k: dict(v) for k, v in _registry._converters.items()}
    )
    result = doctest.testmod(module)
    assert result.attempted and not result.failed


def test_the_example():
    example = runpy.run_path(Path(__file__).parents[2] / "examples" / "penguins.py")
    assert example["test"][["Sex", "Comments"]].isna().any().all()
    assert_allclose(example["scored"], example["pipeline"].predict_proba(example["test"]), 1e-6)
