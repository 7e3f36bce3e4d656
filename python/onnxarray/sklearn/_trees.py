"""The methods of scikit-learn's tree models, which have no Array API code to trace."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import dummy, ensemble, tree
from sklearn.base import is_classifier

import onnxarray as ox

from ._ensemble import Ensemble, Tree
from ._methods import Methods, label, softmax
from ._registry import register
from ._twin import once

_AVERAGING = (
    tree.DecisionTreeClassifier,
    tree.DecisionTreeRegressor,
    ensemble.RandomForestClassifier,
    ensemble.RandomForestRegressor,
    ensemble.ExtraTreesClassifier,
    ensemble.ExtraTreesRegressor,
)
_BOOSTING = (ensemble.GradientBoostingClassifier, ensemble.GradientBoostingRegressor)
_HISTOGRAM = (ensemble.HistGradientBoostingClassifier, ensemble.HistGradientBoostingRegressor)


@once
def methods(estimator: Any) -> Methods:
    """Array code for the methods of a fitted tree model, and nothing for any other estimator."""
    if isinstance(estimator, _AVERAGING):
        return _averaging(estimator)
    if isinstance(estimator, _BOOSTING):
        return _boosting(estimator)
    if isinstance(estimator, _HISTOGRAM):
        return _histogram_boosting(estimator)
    return {}


def trees(estimator: Any) -> Iterator[Tree]:
    """The trees of a fitted model, with the values of its first output. Other models have none."""
    if isinstance(estimator, _AVERAGING + _BOOSTING):
        for member in np.array(getattr(estimator, "estimators_", [estimator]), object).flat:
            yield _tree(member.tree_, member.tree_.value[:, 0, 0], 0)
    elif isinstance(estimator, _HISTOGRAM):
        for stage in estimator._predictors:
            for target, predictor in enumerate(stage):
                nodes = predictor.nodes
                test = nodes["feature_idx"], nodes["num_threshold"], nodes["missing_go_to_left"]
                left = np.where(nodes["is_leaf"], -1, nodes["left"].astype(np.int64))
                yield Tree(*test, left, nodes["right"], nodes["value"], target)


def _as_float32(x: ox.Array) -> ox.Array:
    """These trees round their input to float32, and compare that with thresholds in float64."""
    return ox.astype(x, ox.float32)


def _tree(nodes: Any, weights: NDArray[Any], target: int) -> Tree:
    children = nodes.children_left, nodes.children_right
    return Tree(
        nodes.feature, nodes.threshold, nodes.missing_go_to_left, *children, weights, target
    )


def _averaging(estimator: Any) -> Methods:
    members = [member.tree_ for member in getattr(estimator, "estimators_", [estimator])]
    outputs = estimator.n_outputs_

    @cache
    def total(*columns: tuple[int, int]) -> Ensemble:
        trees = (
            _tree(member, member.value[:, output, column], target)
            for member in members
            for target, (output, column) in enumerate(columns)
        )
        return Ensemble(trees, len(columns))

    def mean(x: ox.Array, columns: list[tuple[int, int]]) -> ox.Array:
        sums = total(*columns)(_as_float32(x))
        return sums / len(members) if len(members) > 1 else sums

    if not is_classifier(estimator):
        columns = [(output, 0) for output in range(outputs)]
        return {"predict": lambda x: _squeezed(mean(x, columns))}

    classes = [estimator.classes_] if outputs == 1 else estimator.classes_

    def probabilities(x: ox.Array) -> list[ox.Array]:
        return [
            mean(x, [(output, column) for column in range(len(labels))])
            for output, labels in enumerate(classes)
        ]

    def predict(x: ox.Array) -> ox.Array:
        columns = [label(*pair) for pair in zip(classes, probabilities(x), strict=True)]
        return columns[0] if outputs == 1 else ox.stack(columns, axis=1)

    def one_or_all(parts: list[ox.Array]) -> Any:
        return parts[0] if outputs == 1 else parts

    return {
        "predict": predict,
        "predict_proba": lambda x: one_or_all(probabilities(x)),
        "predict_log_proba": lambda x: one_or_all([ox.log(part) for part in probabilities(x)]),
    }


def _boosting(estimator: Any) -> Methods:
    start = estimator.init_
    is_constant = isinstance(start, str | dummy.DummyRegressor) or (
        isinstance(start, dummy.DummyClassifier) and start.strategy != "stratified"
    )
    if not is_constant:
        raise TypeError(f"{type(estimator).__name__} with init={start!r} is not supported")
    baseline = estimator._raw_predict_init(np.zeros((1, estimator.n_features_in_), np.float32))

    trees = (
        _tree(member.tree_, estimator.learning_rate * member.tree_.value[:, 0, 0], target)
        for (_, target), member in np.ndenumerate(estimator.estimators_)
    )
    total = Ensemble(trees, baseline.size)

    def scores(x: ox.Array) -> ox.Array:
        return ox.add(total(_as_float32(x)), baseline[0])

    return _from_scores(estimator, scores, is_second=lambda score: score >= 0)


def _histogram_boosting(estimator: Any) -> Methods:
    if estimator.is_categorical_ is not None:
        raise TypeError(f"{type(estimator).__name__} with categorical features is not supported")
    baseline = estimator._baseline_prediction
    total = Ensemble(trees(estimator), baseline.size)
    return _from_scores(
        estimator, lambda x: total(x) + baseline[0], is_second=lambda score: score > 0
    )


def _from_scores(
    estimator: Any,
    scores: Callable[[ox.Array], ox.Array],
    is_second: Callable[[ox.Array], ox.Array],
) -> Methods:
    """A boosted model's methods. `is_second` says which scores choose the second of two classes."""
    link = type(estimator._loss.link).__name__
    if link not in _INVERSE_LINKS:
        raise TypeError(f"{type(estimator).__name__} with a {link} is not supported")

    def decision(x: ox.Array) -> ox.Array:
        return _squeezed(scores(x))

    if not is_classifier(estimator):
        return {"predict": lambda x: _INVERSE_LINKS[link](decision(x))}

    def predict(x: ox.Array) -> ox.Array:
        score = decision(x)
        if score.ndim == 2:
            return label(estimator.classes_, score)
        return ox.take(ox.asarray(estimator.classes_), ox.astype(is_second(score), ox.int64))

    def probabilities(x: ox.Array) -> ox.Array:
        p = _INVERSE_LINKS[link](scores(x))
        return ox.concat([1 - p, p], axis=1) if p.shape[1] == 1 else p

    return {
        "predict": predict,
        "decision_function": decision,
        "predict_proba": probabilities,
        "predict_log_proba": lambda x: ox.log(probabilities(x)),
    }


_INVERSE_LINKS: Methods = {
    "IdentityLink": lambda score: score,
    "LogLink": ox.exp,
    "LogitLink": lambda score: 1 / (1 + ox.exp(-score)),
    "HalfLogitLink": lambda score: 1 / (1 + ox.exp(-2 * score)),
    "MultinomialLogit": softmax,
}


def _squeezed(columns: ox.Array) -> ox.Array:
    return ox.squeeze(columns, axis=1) if columns.shape[1] == 1 else columns


for _name in ("predict", "predict_proba", "predict_log_proba", "decision_function"):

    @register(_AVERAGING + _BOOSTING + _HISTOGRAM, _name)
    def _convert(estimator: Any, x: ox.Array, name: str = _name) -> Any:
        return methods(estimator).get(name, lambda _: NotImplemented)(x)
