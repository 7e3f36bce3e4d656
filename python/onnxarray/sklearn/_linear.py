"""The linear and discriminant models whose own code needs NumPy, unlike that of their siblings."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.linear_model import SGDClassifier
from sklearn.linear_model._stochastic_gradient import BaseSGDRegressor

import onnxarray as ox

from ._methods import Methods, label, log_softmax, softmax
from ._registry import register
from ._twin import once


@once
def methods(estimator: Any) -> Methods:
    if isinstance(estimator, QuadraticDiscriminantAnalysis):
        return _quadratic(estimator)
    if isinstance(estimator, BaseSGDRegressor):
        return {"predict": lambda x: x @ _weights(estimator).ravel() + estimator.intercept_}
    if isinstance(estimator, SGDClassifier) and estimator.loss == "log_loss":
        return _one_against_rest(estimator) if len(estimator.classes_) > 2 else {}
    return {}


def _weights(estimator: Any) -> Any:
    return estimator.coef_.toarray() if sparse.issparse(estimator.coef_) else estimator.coef_


def _one_against_rest(estimator: Any) -> Methods:
    def probabilities(x: ox.Array) -> ox.Array:
        each = 1 / (1 + ox.exp(-(x @ _weights(estimator).T + estimator.intercept_)))
        # A row whose classes all underflow gets equal shares.
        each = ox.where(ox.sum(each, axis=1, keepdims=True) == 0, 1, each)
        return ox.divide(each, ox.sum(each, axis=1, keepdims=True))

    return {"predict_proba": probabilities, "predict_log_proba": lambda x: ox.log(probabilities(x))}


def _quadratic(estimator: Any) -> Methods:
    """Each class is a Gaussian, given by its mean, its principal axes and its variance along each."""
    gaussians = list(zip(estimator.means_, estimator.rotations_, estimator.scalings_, strict=True))
    log_volumes = np.array([np.log(variances).sum() for *_, variances in gaussians])

    def scores(x: ox.Array) -> ox.Array:
        whitened = ((x - mean) @ (axes * variances**-0.5) for mean, axes, variances in gaussians)
        distances = ox.stack([ox.sum(ox.square(each), axis=1) for each in whitened], axis=1)
        return ox.add((distances + log_volumes) / -2, np.log(estimator.priors_))

    def decision(x: ox.Array) -> ox.Array:
        each = scores(x)
        return each[:, 1] - each[:, 0] if len(gaussians) == 2 else each

    return {
        "decision_function": decision,
        "predict": lambda x: label(estimator.classes_, scores(x)),
        "predict_log_proba": lambda x: log_softmax(scores(x)),
        "predict_proba": lambda x: softmax(scores(x)),
    }


for _name in ("predict", "predict_proba", "predict_log_proba", "decision_function"):

    @register((QuadraticDiscriminantAnalysis, BaseSGDRegressor, SGDClassifier), _name)
    def _convert(estimator: Any, x: ox.Array, name: str = _name) -> Any:
        return methods(estimator).get(name, lambda _: NotImplemented)(x)
