"""LightGBM and XGBoost, read from the models that they save. Neither is imported."""

import json
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

import onnxarray as ox
from onnxarray.extra import sigmoid, softmax

from ._encoders import positions
from ._methods import Function, both, floats, greatest, label, squeezed
from ._registry import adapts, package, refuse, register
from ._tables import Column, Frame, Sparse, as_float, dense, required
from ._trees import Summed, Tree, bits, rounded
from ._twin import once

# LightGBM reads a value of at most this size as zero.
_TINY = float(np.float32(1e-35))
# What it takes for missing at a node. With the first, it reads NaN as zero.
_NOTHING, _ZERO, _NAN = range(3)


class Booster(BaseEstimator):  # type: ignore[misc]
    """A library's bare booster, as a fitted estimator."""

    def __init__(self, booster: Any) -> None:
        self.booster = booster
        self.is_lightgbm = package(type(booster)) == "lightgbm"
        self.n_features_in_ = booster.num_feature() if self.is_lightgbm else booster.num_features()
        self.feature_names_in_ = (
            booster.feature_name() if self.is_lightgbm else booster.feature_names
        )

    def fit(self, *_: object) -> None:
        raise TypeError("a booster is trained by its own library")

    def predict(self, X: Any) -> Any:
        return self.booster.predict(X) if self.is_lightgbm else self.booster.inplace_predict(X)


def as_estimator(model: Any) -> Any:
    is_booster = f"{package(type(model))}.{type(model).__name__}" in (
        "lightgbm.Booster",
        "xgboost.Booster",
    )
    return Booster(model) if is_booster else model


def trees(estimator: Any) -> list[Tree]:
    """The trees of a fitted model of either library. Other models have none."""
    read = _reader(estimator)
    return read(estimator).trees if read else []


def _reader(estimator: Any) -> Any:
    kinds = type(estimator.booster if isinstance(estimator, Booster) else estimator).__mro__
    readers = {"lightgbm": _read_lightgbm, "xgboost": _read_xgboost}
    return next((readers[name] for name in map(package, kinds) if name in readers), None)


@adapts("lightgbm.LGBMModel", "xgboost.XGBModel", Booster)
def _with_codes(estimator: Any, X: Frame | Sparse) -> tuple[Any, Any]:
    """Numbers the categories of a frame as the library did."""
    if isinstance(X, Sparse):
        return estimator, X
    read = _reader(estimator)
    parts, saved = list(X.parts), read(estimator).categories
    categorical = [at for at, column in enumerate(parts) if column.categories is not None]
    if len(categorical) != len(saved):
        refuse(estimator, "other categorical columns than it has kept the categories of")
    for at, known in zip(categorical, saved, strict=True):
        column = parts[at]
        known = _xgboost_categories(known, column) if read is _read_xgboost else known
        codes = positions(estimator, column, np.array(known, object))
        is_absent = codes == len(known)
        if read is _read_xgboost:
            # It raises for some unknown categories, and takes the others for a known one.
            codes = required(
                codes, is_absent & ~column.is_missing, f"unknown category in column {X.columns[at]}"
            )
        parts[at] = Column(ox.where(is_absent, np.nan, codes.astype(ox.float64)))
    x = dense(Frame(X.columns, parts) if categorical else X)
    # LightGBM rounds an array of integers to float32, but not a frame of them.
    return estimator, as_float(x)


class _Model(NamedTuple):
    trees: list[Tree]
    scores: Function
    objective: str
    link: Function
    # For each categorical column of the frame that it was fitted on, the categories as saved.
    categories: list[Any]


def _changed(x: Any, is_affected: NDArray[Any], function: Function) -> Any:
    """With `function` applied to some columns."""
    return ox.where(ox.asarray(is_affected), function(x), x) if is_affected.any() else x


def _identity(scores: Any) -> Any:
    return scores


@once
def _read_lightgbm(estimator: Any) -> _Model:
    # The text ends at the best iteration, if training stopped early.
    booster = estimator.booster if isinstance(estimator, Booster) else estimator.booster_
    sections = booster.model_to_string().partition("\nend of trees")[0].split("\nTree=")
    header, *saved = (dict(line.partition("=")[::2] for line in s.splitlines()) for s in sections)
    if any(fields.get("is_linear") == "1" for fields in saved):
        refuse(estimator, "linear_tree=True")
    for option in vars(estimator).get("_other_params", ()):
        if option.startswith(("pred", "is_predict", "raw_score")) and getattr(estimator, option):
            refuse(estimator, f"{option}={getattr(estimator, option)!r}")
    targets = int(header["num_tree_per_iteration"])
    missing: dict[int, set[int]] = {_NOTHING: set(), _ZERO: set(), _NAN: set()}
    trees = [_lightgbm_tree(fields, at % targets, missing) for at, fields in enumerate(saved)]
    if missing[_ZERO] & missing[_NAN]:
        refuse(estimator, "zero_as_missing in only some trees")
    total = Summed(trees, targets)
    categorical = [tree.feature[at] for tree in trees for at in tree.categories]

    def prepare(x: Any, columns: NDArray[Any]) -> Any:
        x = floats(x if ox.isdtype(x.dtype, "real floating") else rounded(x))
        has_zero_for_gaps = np.isin(columns, list(missing[_ZERO]))
        x = _changed(x, has_zero_for_gaps, lambda x: ox.where(abs(x) <= _TINY, np.nan, x))
        # It rounds a category towards zero, and the ensemble downwards.
        return _changed(x, np.isin(columns, categorical), ox.trunc)

    def scores(x: Any) -> Any:
        return squeezed(total(x, prepare))

    objective, *words = header.get("objective", "custom").split()
    options = dict(word.partition(":")[::2] for word in words)
    slope = float(options.get("sigmoid", 1))
    links: dict[str, Function] = {
        "regression regression_l1 huber fair quantile mape lambdarank rank_xendcg custom": (
            (lambda score: score * abs(score)) if "sqrt" in options else _identity
        ),
        "poisson gamma tweedie": ox.exp,
        "binary multiclassova cross_entropy": lambda score: sigmoid(slope * score),
        "cross_entropy_lambda": lambda score: ox.log1p(ox.exp(score)),
        "multiclass": softmax,
    }
    link = _for_objective(estimator, objective, links)
    rounds = len(trees) // targets
    response = (lambda sums: link(sums / rounds)) if "average_output" in header else link
    return _Model(trees, scores, objective, response, booster.pandas_categorical or [])


def _for_objective(estimator: Any, objective: str, table: dict[str, Any]) -> Any:
    found = [entry for names, entry in table.items() if objective in names.split()]
    return found[0] if found else refuse(estimator, f"objective={objective!r}")


def _lightgbm_tree(fields: dict[str, str], target: int, missing: dict[int, set[int]]) -> Tree:
    """Also notes in `missing` the features of its thresholds, by what they take for missing."""

    def read(name: str, dtype: type = np.int64) -> Any:
        return np.array(fields.get(name, "").split(), dtype)

    feature, flags, leaves = read("split_feature"), read("decision_type"), read("leaf_value", float)
    threshold, kind, is_set = read("threshold", float), flags >> 2, flags & 1 == 1
    bounds, words = read("cat_boundaries"), read("cat_threshold")
    categories = {
        at: bits(words[bounds[int(threshold[at])] : bounds[int(threshold[at]) + 1]])
        for at in np.flatnonzero(is_set).tolist()
    }
    for each, features in missing.items():
        features.update(feature[(kind == each) & ~is_set].tolist())
    nan_goes_left = np.where(kind == _NOTHING, threshold >= 0, flags & 2 == 2) & ~is_set
    beside_zero = np.where(threshold < 0, np.nextafter(-_TINY, -1), _TINY)
    threshold = np.where(abs(threshold) <= _TINY, beside_zero, threshold)
    # Leaves are numbered from -1 downwards. Here they follow the branches.
    children = (read("left_child"), read("right_child"))
    left, right = (np.where(child < 0, len(feature) + ~child, child) for child in children)
    padding = np.full(len(leaves), -1)
    parts = [np.append(part, padding) for part in (feature, threshold, nan_goes_left, left, right)]
    return Tree(*parts, np.append(np.zeros(len(feature)), leaves), target, categories)  # type: ignore[call-arg, arg-type]


@register("lightgbm.LGBMModel", "predict")
def _lightgbm_response(estimator: Any, x: Any) -> Any:
    model = _read_lightgbm(estimator)
    return model.link(model.scores(x))


@register("lightgbm.LGBMClassifier", "predict_proba")
def _lightgbm_probabilities(estimator: Any, x: Any) -> Any:
    if callable(estimator.objective):
        refuse(estimator, "a function as its objective")
    response = _lightgbm_response(estimator, x)
    return both(response) if response.ndim == 1 else response


@register("lightgbm.LGBMClassifier", "predict")
def _lightgbm_label(estimator: Any, x: Any) -> Any:
    if callable(estimator.objective):
        refuse(estimator, "a function as its objective")
    model = _read_lightgbm(estimator)
    if model.objective in ("binary", "multiclass"):
        return label(estimator.classes_, model.scores(x))
    return label(estimator.classes_, _lightgbm_probabilities(estimator, x))


@register("lightgbm.LGBMClassifier", "decision_function")
def _lightgbm_scores(estimator: Any, x: Any) -> Any:
    return _read_lightgbm(estimator).scores(x)


# For each objective: the score that its `base_score` stands for, and the response to a score.
_XGBOOST_LINKS: dict[str, tuple[Function, Function]] = {
    "reg:squarederror reg:squaredlogerror reg:pseudohubererror reg:absoluteerror reg:quantileerror "
    "binary:logitraw rank:pairwise rank:ndcg rank:map": (_identity, _identity),
    "reg:logistic binary:logistic": (lambda p: -np.log(1 / p - 1), sigmoid),
    "count:poisson reg:gamma reg:tweedie survival:cox survival:aft": (np.log, ox.exp),
    "binary:hinge": (_identity, lambda score: score > 0),
    "multi:softprob": (_identity, softmax),
    "multi:softmax": (_identity, greatest),
}


@once
def _read_xgboost(estimator: Any) -> _Model:
    if isinstance(estimator, Booster):
        booster, missing, rounds = estimator.booster, np.nan, 0
    else:
        booster, missing = estimator.get_booster(), estimator.missing
        rounds = getattr(estimator, "best_iteration", -1) + 1
    learner = json.loads(booster.save_raw("json"))["learner"]
    forest, sizes = learner["gradient_booster"], learner["learner_model_param"]
    if forest["name"] == "gblinear":
        refuse(estimator, "booster='gblinear'")
    saved = forest.get("gbtree", forest)["model"]
    if any(int(tree["tree_param"]["size_leaf_vector"]) > 1 for tree in saved["trees"]):
        refuse(estimator, "multi_strategy='multi_output_tree'")
    count = saved["iteration_indptr"][rounds or -1]
    scales = forest.get("weight_drop", [1] * count)
    trees = list(map(_xgboost_tree, saved["trees"][:count], saved["tree_info"], scales))
    targets = max(int(sizes["num_class"]), int(sizes["num_target"]))
    objective = learner["objective"]["name"]
    to_score, link = _for_objective(estimator, objective, _XGBOOST_LINKS)
    baseline = to_score(np.array(json.loads(sizes["base_score"]), np.float32, ndmin=1))
    # In XGBoost's order, the sum has its roundings too: a lone leaf with the baseline comes first.
    start = Tree(*np.array([[0], [0], [0], [-1], [-1]]), np.resize(baseline, (1, targets)))  # type: ignore[call-arg]
    total = Summed([start, *trees], targets, ox.float32)

    def scores(X: Any) -> Any:
        # What a sparse matrix leaves out is missing.
        marks = {0.0} if isinstance(X, Sparse) else set()
        marks |= set() if missing is None or np.isnan(missing) else {float(missing)}

        def prepare(x: Any, _: object) -> Any:
            x = rounded(x)
            for mark in sorted(marks):
                x = ox.where(x == mark, np.nan, x)
            return x

        return squeezed(total(X, prepare))

    encoded = saved.get("cats", {}).get("enc", [])
    return _Model(trees, scores, objective, link, [each for each in encoded if each["values"]])


def _xgboost_categories(saved: dict[str, Any], column: Column) -> list[Any]:
    if "offsets" not in saved:
        return list(saved["values"])
    text, offsets = np.array(saved["values"]).astype(np.uint8).tobytes(), saved["offsets"]
    # From pandas, XGBoost 3.2 takes characters for bytes, and so mangles all but ASCII.
    names = list(map(str, column.categories or ()))
    if np.diff(offsets).tolist() == list(map(len, names)) and "".join(names).encode().startswith(
        text
    ):
        return names
    return [text[start:end].decode(errors="replace") for start, end in pairwise(offsets)]


def _xgboost_tree(saved: dict[str, Any], target: int, scale: float) -> Tree:
    # A leaf keeps its weight in place of a threshold. Rows below a threshold go left.
    values = np.array(saved["split_conditions"], np.float32)
    threshold = np.nextafter(values, np.float32(-np.inf))
    sets = zip(*(saved[f"categories_{key}"] for key in ("nodes", "segments", "sizes")), strict=True)
    categories = {at: saved["categories"][start : start + size] for at, start, size in sets}
    # The categories that it lists go right.
    is_set = np.isin(np.arange(len(values)), list(categories))
    children = np.array([saved["left_children"], saved["right_children"]])
    left, right = np.where(is_set, children[::-1], children)
    test = np.array(saved["split_indices"]), threshold, is_set != saved["default_left"]
    return Tree(*test, left, right, values * scale, target, categories)


@register("xgboost.XGBModel", "predict")
@register("xgboost.XGBRanker", "predict")
def _xgboost_response(estimator: Any, x: Any) -> Any:
    model = _read_xgboost(estimator)
    return rounded(model.link(model.scores(x)))


@register("xgboost.XGBClassifier", "predict_proba")
def _xgboost_probabilities(estimator: Any, x: Any) -> Any:
    model = _read_xgboost(estimator)
    if model.objective == "multi:softmax":
        return rounded(softmax(model.scores(x)))
    response = _xgboost_response(estimator, x)
    return both(response) if response.ndim == 1 else response


@register("xgboost.XGBClassifier", "predict")
def _xgboost_label(estimator: Any, x: Any) -> Any:
    model, response = _read_xgboost(estimator), _xgboost_response(estimator, x)
    if model.objective == "multi:softmax":
        return ox.astype(response, ox.int32)
    if model.objective == "binary:logistic" and response.ndim == 1:
        return ox.astype(model.scores(x) > 0, ox.int64)
    if model.objective == "multi:softprob" and estimator.n_classes_ != 2:
        return greatest(model.scores(x))
    if response.ndim == 2 and estimator.n_classes_ != 2:
        return greatest(response)
    return ox.astype(response > 0.5, ox.int64 if response.ndim == 1 else ox.float64)


@register(Booster, "predict")
def _response(estimator: Any, x: Any) -> Any:
    return (_lightgbm_response if estimator.is_lightgbm else _xgboost_response)(estimator, x)
