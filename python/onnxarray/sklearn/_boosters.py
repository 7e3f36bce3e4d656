"""LightGBM and XGBoost, read from the models that they save. Neither is imported."""

import json
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator

import onnxarray as ox
from onnxarray.extensions import fill_null, get_mask, static_map
from onnxarray.extra import sigmoid, softmax

from ._methods import Function, both, floats, label, squeezed
from ._registry import adapts, package, refuse, register
from ._tables import Column, Frame, Sparse, dense
from ._trees import Tree, bits, rounded, summed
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
def _as_matrix(estimator: Any, X: Frame | Sparse) -> tuple[Any, Any]:
    read = _reader(estimator)
    if isinstance(X, Sparse):
        x = dense(X)
        # To XGBoost, what a sparse matrix leaves out is missing.
        return estimator, ox.where(x == 0, np.nan, rounded(x)) if read is _read_xgboost else x
    parts, categories = list(X.parts), read(estimator).categories
    positions = [at for at, column in enumerate(parts) if column.is_categorical]
    if len(positions) != len(categories):
        refuse(estimator, "other categorical columns than it has kept the categories of")
    for at, known in zip(positions, categories, strict=True):
        codes = static_map(
            parts[at].values, {each: float(n) for n, each in enumerate(known)}, np.nan
        )
        parts[at] = Column(codes if get_mask(codes) is None else fill_null(codes, np.nan))
    return estimator, dense(Frame(X.columns, parts))


class _Model(NamedTuple):
    trees: list[Tree]
    scores: Function
    objective: str
    link: Function
    # For each categorical column of the frame that it was fitted on, the categories in order.
    categories: list[list[Any]]


def _whole_categories(x: Any, trees: list[Tree], whole: Function) -> Any:
    """Both libraries drop the fraction of a category."""
    columns = [tree.feature[at] for tree in trees for at in tree.categories]
    is_category = ox.asarray(np.isin(np.arange(x.shape[1]), columns))
    return ox.where(is_category, whole(x), x) if columns else x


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
    if estimator.get_params().get("pred_early_stop"):
        refuse(estimator, "pred_early_stop=True")
    targets = int(header["num_tree_per_iteration"])
    missing: dict[int, set[int]] = {_NOTHING: set(), _ZERO: set(), _NAN: set()}
    trees = [_lightgbm_tree(fields, at % targets, missing) for at, fields in enumerate(saved)]
    if missing[_ZERO] & missing[_NAN]:
        refuse(estimator, "zero_as_missing in only some trees")
    total = summed(trees, targets)

    def scores(x: Any) -> Any:
        x = floats(x if ox.isdtype(x.dtype, "real floating") else rounded(x))
        if missing[_ZERO]:
            is_affected = np.isin(np.arange(x.shape[1]), list(missing[_ZERO]))
            x = ox.where((abs(x) <= _TINY) & is_affected, np.nan, x)
        sums = squeezed(total(_whole_categories(x, trees, ox.trunc)))
        return sums / (len(trees) // targets) if "average_output" in header else sums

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
    return _Model(trees, scores, objective, link, booster.pandas_categorical or [])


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
    "multi:softmax": (_identity, lambda scores: ox.argmax(scores, axis=1)),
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
    total = summed(trees, max(int(sizes["num_class"]), int(sizes["num_target"])))
    objective = learner["objective"]["name"]
    to_score, link = _for_objective(estimator, objective, _XGBOOST_LINKS)
    baseline = to_score(np.array(json.loads(sizes["base_score"]), np.float32, ndmin=1))

    def scores(x: Any) -> Any:
        x = rounded(x)
        if missing is not None and not np.isnan(missing):
            x = ox.where(x == float(missing), np.nan, x)
        return squeezed(total(_whole_categories(x, trees, ox.floor)) + baseline)

    encoded = saved.get("cats", {}).get("enc", [])
    categories = [_xgboost_categories(column) for column in encoded if column["values"]]
    return _Model(trees, scores, objective, link, categories)


def _xgboost_categories(saved: dict[str, Any]) -> list[Any]:
    if "offsets" not in saved:
        return list(saved["values"])
    text = np.array(saved["values"]).astype(np.uint8).tobytes()
    return [text[start:end].decode() for start, end in pairwise(saved["offsets"])]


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
    response = _xgboost_response(estimator, x)
    if _read_xgboost(estimator).objective == "multi:softmax":
        return ox.astype(response, ox.int32)
    if response.ndim == 2 and estimator.n_classes_ != 2:
        return ox.argmax(response, axis=1)
    return ox.astype(response > 0.5, ox.int64 if response.ndim == 1 else ox.float64)


@register(Booster, "predict")
def _response(estimator: Any, x: Any) -> Any:
    return (_lightgbm_response if estimator.is_lightgbm else _xgboost_response)(estimator, x)
