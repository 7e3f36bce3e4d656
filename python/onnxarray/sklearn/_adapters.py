"""How predictors read frames and sparse matrices, where that is not as their dense array."""

import copy
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import decomposition, naive_bayes, neural_network, random_projection, svm
from sklearn.linear_model._base import LinearClassifierMixin, LinearModel
from sklearn.linear_model._glm.glm import _GeneralizedLinearRegressor
from sklearn.linear_model._stochastic_gradient import BaseSGD

from ._registry import adapts, package
from ._tables import Sparse, as_usual
from ._twin import once

_LINEAR = (LinearClassifierMixin, LinearModel, _GeneralizedLinearRegressor, BaseSGD, svm.LinearSVR)
# The attribute that the rows are multiplied with first.
_WEIGHTS = {
    **dict.fromkeys(_LINEAR, "coef_"),
    **dict.fromkeys((naive_bayes.MultinomialNB, naive_bayes.ComplementNB), "feature_log_prob_"),
    **dict.fromkeys((neural_network.MLPClassifier, neural_network.MLPRegressor), "coefs_"),
    decomposition.TruncatedSVD: "components_",
    random_projection.GaussianRandomProjection: "components_",
}


@adapts(*_WEIGHTS)
def _multiplied_first(estimator: Any, X: Any) -> tuple[Any, Any]:
    if not isinstance(X, Sparse) or package(type(estimator)) != "sklearn":
        return estimator, as_usual(X)
    weights, rest = _factored(estimator)
    return rest, X @ weights


@once
def _factored(estimator: Any) -> tuple[Any, Any]:
    """The weights, and a copy of the estimator that has the identity in their place."""
    attribute = next(name for kind, name in _WEIGHTS.items() if isinstance(estimator, kind))
    rest, own = copy.copy(estimator), getattr(estimator, attribute)
    if attribute == "coefs_":
        weights = own[0]
        rest.coefs_ = [np.eye(weights.shape[1], dtype=weights.dtype), *own[1:]]
    else:
        own = own.toarray() if sparse.issparse(own) else own
        weights = np.atleast_2d(own).T
        identity = np.eye(weights.shape[1], dtype=own.dtype)
        setattr(rest, attribute, identity if own.ndim == 2 else identity[0])
    rest.n_features_in_ = weights.shape[1]
    return weights, rest


@adapts(naive_bayes.BernoulliNB)
def _as_multinomial(bayes: Any, X: Any) -> tuple[Any, Any]:
    """Its log-likelihood is linear in the binarized rows too."""
    if not isinstance(X, Sparse) or type(bayes) is not naive_bayes.BernoulliNB:
        return bayes, as_usual(X)
    if bayes.binarize is not None:
        X = X.mapped(lambda x: (x > bayes.binarize).astype(x.dtype))
    return _multiplied_first(_multinomial(bayes), X)


@once
def _multinomial(bayes: Any) -> Any:
    absent, result = np.log1p(-np.exp(bayes.feature_log_prob_)), naive_bayes.MultinomialNB()
    result.classes_ = bayes.classes_
    result.feature_log_prob_ = bayes.feature_log_prob_ - absent
    result.class_log_prior_ = bayes.class_log_prior_ + absent.sum(axis=1)
    return result
