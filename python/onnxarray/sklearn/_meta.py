"""Estimators that combine what others predict."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np
from sklearn import compose, ensemble, multiclass, multioutput, tree
from sklearn.base import is_classifier, is_regressor

import onnxarray as ox
from onnxarray.extra import one_hot, sigmoid, softmax

from ._distances import nearest
from ._methods import Function, both, floats, label, pick, shares, squeezed
from ._registry import refuse, register, takes_tables
from ._tables import Sparse, dense, height_of, hstack, sparse_hstack, width_of
from ._trees import Summed, rounded, weighted
from ._twin import call, once

_PLAIN_TREES = (
    tree.DecisionTreeClassifier,
    tree.DecisionTreeRegressor,
    tree.ExtraTreeClassifier,
    tree.ExtraTreeRegressor,
)
takes_tables(
    ensemble.AdaBoostClassifier,
    ensemble.AdaBoostRegressor,
    ensemble.BaggingClassifier,
    ensemble.BaggingRegressor,
    ensemble.StackingClassifier,
    ensemble.StackingRegressor,
    ensemble.VotingClassifier,
    ensemble.VotingRegressor,
    multiclass.OneVsOneClassifier,
    multiclass.OneVsRestClassifier,
    multiclass.OutputCodeClassifier,
    multioutput.MultiOutputClassifier,
    multioutput.MultiOutputRegressor,
    compose.TransformedTargetRegressor,
)


def _each(estimator: Any, method: str, x: Any) -> list[Any]:
    return [call(member, method, x) for member in estimator.estimators_]


@register((multioutput.MultiOutputClassifier, multioutput.MultiOutputRegressor), "predict")
@register(ensemble.VotingRegressor, "transform")
def _predictions(estimator: Any, x: Any) -> Any:
    return ox.stack(_each(estimator, "predict", x), axis=1)


@register(ensemble.VotingRegressor, "predict")
def _mean_prediction(voting: Any, x: Any) -> Any:
    return _average(voting, _each(voting, "predict", x))


def _average(voting: Any, parts: list[Any]) -> Any:
    if (weights := voting._weights_not_none) is None:
        return sum(parts[1:], parts[0]) / len(parts)
    terms = [floats(part) * float(weight) for part, weight in zip(parts, weights, strict=True)]
    return sum(terms[1:], terms[0]) / float(sum(weights))


@register(ensemble.VotingClassifier, "predict_proba")
def _soft_votes(voting: Any, x: Any) -> Any:
    return _average(voting, _each(voting, "predict_proba", x))


@register(ensemble.VotingClassifier, "predict")
def _elected(voting: Any, x: Any) -> Any:
    if voting.voting == "soft":
        return label(voting.classes_, _soft_votes(voting, x))
    votes = [one_hot(each, len(voting.classes_)) for each in _each(voting, "predict", x)]
    return label(voting.classes_, _average(voting, votes))


@register(ensemble.VotingClassifier, "transform")
def _ballots(voting: Any, x: Any) -> Any:
    if voting.voting == "hard":
        return _predictions(voting, x)
    parts = _each(voting, "predict_proba", x)
    return ox.concat(parts, axis=1) if voting.flatten_transform else ox.stack(parts)


@register(multioutput.MultiOutputClassifier, "predict_proba")
def _probabilities(estimator: Any, x: Any) -> Any:
    return _each(estimator, "predict_proba", x)


@register(compose.TransformedTargetRegressor, "predict")
def _transformed_back(estimator: Any, x: Any) -> Any:
    y = call(estimator.regressor_, "predict", x)
    y = dense(call(estimator.transformer_, "inverse_transform", y[:, None] if y.ndim == 1 else y))
    return squeezed(y) if estimator._training_dim == 1 else y


@register((ensemble.StackingClassifier, ensemble.StackingRegressor), "transform")
def _stacked(stack: Any, x: Any) -> Any:
    if isinstance(getattr(stack, "_label_encoder", None), list):
        refuse(stack, "several outputs")
    parts = []
    for member, method in zip(stack.estimators_, stack.stack_method_, strict=True):
        part = call(member, method, x)
        is_redundant = method == "predict_proba" and len(stack.classes_) == 2
        parts.append(part[:, None] if part.ndim == 1 else part[:, 1:] if is_redundant else part)
    if not stack.passthrough:
        return hstack(parts)
    return sparse_hstack([*parts, x]) if isinstance(x, Sparse) else hstack([*parts, dense(x)])


def _final(stack: Any, method: str, x: Any) -> Any:
    return call(stack.final_estimator_, method, call(stack, "transform", x))


@register(ensemble.StackingRegressor, "predict")
def _stacked_prediction(stack: Any, x: Any) -> Any:
    return _final(stack, "predict", x)


@register(ensemble.StackingClassifier, "predict_proba")
def _stacked_shares(stack: Any, x: Any) -> Any:
    return _final(stack, "predict_proba", x)


@register(ensemble.StackingClassifier, "decision_function")
def _stacked_decision(stack: Any, x: Any) -> Any:
    return _final(stack, "decision_function", x)


@register(ensemble.StackingClassifier, "predict")
def _stacked_label(stack: Any, x: Any) -> Any:
    return pick(stack.classes_, _final(stack, "predict", x))


def _columns(x: Any, columns: Any) -> Any:
    if isinstance(x, Sparse) and np.array_equal(columns, np.arange(width_of(x))):
        return x
    return ox.take(dense(x), ox.asarray(columns), axis=1)


def _on_own_columns(bagging: Any, method: str, x: Any) -> Iterator[Any]:
    for member, columns in zip(bagging.estimators_, bagging.estimators_features_, strict=True):
        yield call(member, method, _columns(x, columns))


def _spread(bagging: Any, member: Any) -> Any:
    """Takes a member's classes to their places, since its sample may lack some."""
    return np.eye(bagging.n_classes_)[member.classes_] if is_classifier(bagging) else np.eye(1)


@once
def _bagged_trees(bagging: Any) -> Function:
    parts = (
        weighted(member, member.tree_.value[:, 0] @ _spread(bagging, member), columns=columns)
        for member, columns in zip(bagging.estimators_, bagging.estimators_features_, strict=True)
    )
    return Summed(parts, getattr(bagging, "n_classes_", 1))


@register(ensemble.BaggingRegressor, "predict")
def _bagged_mean(bagging: Any, x: Any) -> Any:
    first = bagging.estimators_[0]
    if type(first) in _PLAIN_TREES and first.n_outputs_ == 1:
        return squeezed(_bagged_trees(bagging)(rounded(x))) / bagging.n_estimators
    return sum(_on_own_columns(bagging, "predict", x)) / bagging.n_estimators


@register(ensemble.BaggingClassifier, "decision_function")
def _bagged_decision(bagging: Any, x: Any) -> Any:
    return sum(_on_own_columns(bagging, "decision_function", x)) / bagging.n_estimators


@register(ensemble.BaggingClassifier, "predict_proba")
def _bagged_shares(bagging: Any, x: Any) -> Any:
    members = bagging.estimators_
    if type(members[0]) in _PLAIN_TREES:
        votes = [_bagged_trees(bagging)(rounded(x))]
    elif hasattr(members[0], "predict_proba"):
        parts = zip(_on_own_columns(bagging, "predict_proba", x), members, strict=True)
        votes = [floats(part) @ _spread(bagging, member) for part, member in parts]
    else:
        votes = [one_hot(y, bagging.n_classes_) for y in _on_own_columns(bagging, "predict", x)]
    return sum(votes[1:], votes[0]) / bagging.n_estimators


@register(ensemble.BaggingClassifier, "predict_log_proba")
def _bagged_logarithms(bagging: Any, _: Any) -> None:
    refuse(bagging, "method='predict_log_proba'")


@register(ensemble.BaggingClassifier, "predict")
def _bagged_label(bagging: Any, x: Any) -> Any:
    return label(bagging.classes_, _bagged_shares(bagging, x))


def _boosted_votes(boost: Any) -> Iterator[tuple[Any, Any]]:
    """Each member, with what its choice of each class adds to the decision."""
    count = boost.n_classes_
    if count == 1:
        refuse(boost, "one class")
    votes = np.where(np.eye(count), 1, -1 / (count - 1)) if count > 2 else np.array([[-2], [2]])
    weights = boost.estimator_weights_ / boost.estimator_weights_.sum()
    return zip(boost.estimators_, (votes * weight for weight in weights), strict=False)


@once
def _boosted_trees(boost: Any) -> Function:
    parts = (
        weighted(member, votes[member.tree_.value[:, 0].argmax(axis=1)])
        for member, votes in _boosted_votes(boost)
    )
    return Summed(parts, boost.n_classes_ if boost.n_classes_ > 2 else 1)


@register(ensemble.AdaBoostClassifier, "decision_function")
def _boosted_decision(boost: Any, x: Any) -> Any:
    if type(boost.estimators_[0]) in _PLAIN_TREES:
        return squeezed(_boosted_trees(boost)(rounded(x)))
    parts = (
        floats(call(member, "predict", x)[:, None] == ox.asarray(boost.classes_)) @ votes
        for member, votes in _boosted_votes(boost)
    )
    return squeezed(sum(parts))


@register(ensemble.AdaBoostClassifier, "predict")
def _boosted_label(boost: Any, x: Any) -> Any:
    return label(boost.classes_, _boosted_decision(boost, x))


@register(ensemble.AdaBoostClassifier, "predict_proba")
def _boosted_shares(boost: Any, x: Any) -> Any:
    scores = _boosted_decision(boost, x)
    return both(sigmoid(scores)) if scores.ndim == 1 else softmax(scores / (boost.n_classes_ - 1))


@once
def _separate_trees(boost: Any) -> Function:
    members = enumerate(boost.estimators_)
    parts = (weighted(member, member.tree_.value[:, 0, 0], target) for target, member in members)
    return Summed(parts, len(boost.estimators_))


@register(ensemble.AdaBoostRegressor, "predict")
def _weighted_median(boost: Any, x: Any) -> Any:
    are_trees = type(boost.estimators_[0]) in _PLAIN_TREES
    each = _separate_trees(boost)(rounded(x)) if are_trees else _predictions(boost, x)
    order = ox.argsort(each, axis=1)
    below = ox.cumulative_sum(pick(boost.estimator_weights_, order), axis=1)
    middle = ox.argmax(below >= 0.5 * below[:, -1:], axis=1, keepdims=True)
    return ox.take_along_axis(each, ox.take_along_axis(order, middle, axis=1), axis=1)[:, 0]


def _confidence(member: Any, x: Any) -> Any:
    """A binary member's score for its second class."""
    if is_regressor(member):
        return call(member, "predict", x)
    if hasattr(member, "decision_function"):
        return squeezed(call(member, "decision_function", x))
    return call(member, "predict_proba", x)[:, 1]


def _confidences(estimator: Any, x: Any) -> Any:
    return ox.stack([_confidence(member, x) for member in estimator.estimators_], axis=1)


def _is_second(estimator: Any, scores: Any) -> Any:
    return scores > multiclass._threshold_for_binary_predict(estimator.estimators_[0])


@register(multiclass._ConstantPredictor, "predict", "decision_function")
def _constant(member: Any, x: Any) -> Any:
    return ox.broadcast_to(ox.asarray(member.y_), (height_of(x),))


@register(multiclass._ConstantPredictor, "predict_proba")
def _certain(member: Any, x: Any) -> Any:
    return both(floats(_constant(member, x)))


@register(multiclass.OneVsRestClassifier, "predict")
def _best_against_rest(estimator: Any, x: Any) -> Any:
    scores, kind = _confidences(estimator, x), estimator.label_binarizer_.y_type_
    if kind == "multiclass":
        return label(estimator.classes_, scores)
    is_second = _is_second(estimator, scores)
    if kind == "binary":
        return pick(estimator.classes_[[0, -1]], is_second[:, 0])
    return ox.astype(is_second, ox.int64)


@register(multiclass.OneVsRestClassifier, "decision_function")
def _scores_against_rest(estimator: Any, x: Any) -> Any:
    return squeezed(ox.stack(_each(estimator, "decision_function", x), axis=1))


@register(multiclass.OneVsRestClassifier, "predict_proba")
def _shares_against_rest(estimator: Any, x: Any) -> Any:
    each = ox.stack([part[:, 1] for part in _each(estimator, "predict_proba", x)], axis=1)
    if len(estimator.estimators_) == 1:
        return both(each[:, 0])
    return each if estimator.multilabel_ else shares(each)


def _duels(count: int) -> Any:
    """For each pair of classes, a row with -1 at the first and 1 at the second."""
    return np.array([second - first for first, second in combinations(np.eye(count), 2)])


def duel_votes(second_wins: Any, count: int) -> Any:
    """How many of its pairs each class wins."""
    return floats(second_wins) @ _duels(count) + (_duels(count) < 0).sum(axis=0, dtype=float)


def duel_scores(second_wins: Any, confidences: Any, count: int) -> Any:
    """The votes, with less than a third of one to break ties."""
    margins = floats(confidences) @ _duels(count)
    return duel_votes(second_wins, count) + margins / (3 * (abs(margins) + 1))


@register(multiclass.OneVsOneClassifier, "decision_function")
def _pairwise_scores(estimator: Any, x: Any) -> Any:
    if estimator.pairwise_indices_ is not None:
        refuse(estimator, "a precomputed kernel")
    count = len(estimator.classes_)
    scores = duel_scores(_predictions(estimator, x) == 1, _confidences(estimator, x), count)
    return scores[:, 1] if count == 2 else scores


@register(multiclass.OneVsOneClassifier, "predict")
def _pairwise_winner(estimator: Any, x: Any) -> Any:
    scores = _pairwise_scores(estimator, x)
    if scores.ndim == 1:
        return pick(estimator.classes_, _is_second(estimator, scores))
    return label(estimator.classes_, scores)


@register(multiclass.OutputCodeClassifier, "predict")
def _nearest_code(estimator: Any, x: Any) -> Any:
    return pick(estimator.classes_, nearest(_confidences(estimator, x), estimator.code_book_))


def _chained(chain: Any, method: str, x: Any) -> Any:
    def response(member: Any, name: str) -> Any:
        result = floats(call(member, name, x))
        return result[:, 1] if result.ndim == 2 else result

    outputs, x = [], floats(x)
    for member in chain.estimators_:
        outputs.append(response(member, method))
        passed_on = response(member, getattr(chain, "chain_method_", "predict"))
        x = ox.concat([x, passed_on[:, None]], axis=1)
    return ox.stack([outputs[position] for position in np.argsort(chain.order_)], axis=1)


@register((multioutput.ClassifierChain, multioutput.RegressorChain), "predict")
def _chained_predictions(chain: Any, x: Any) -> Any:
    return _chained(chain, "predict", x)


@register(multioutput.ClassifierChain, "predict_proba")
def _chained_probabilities(chain: Any, x: Any) -> Any:
    return _chained(chain, "predict_proba", x)


@register(multioutput.ClassifierChain, "decision_function")
def _chained_decisions(chain: Any, x: Any) -> Any:
    return _chained(chain, "decision_function", x)
