"""The linear models and networks whose own code needs NumPy, unlike that of their siblings."""

from typing import Any

import numpy as np
from sklearn.covariance import EllipticEnvelope
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.linear_model import SGDClassifier, SGDOneClassSVM
from sklearn.linear_model._stochastic_gradient import BaseSGDRegressor
from sklearn.neural_network import MLPClassifier, MLPRegressor

import onnxarray as ox
from onnxarray.extra import log_softmax, sigmoid, softmax

from ._methods import Function, both, fitted_array, floats, inlier, label, pick, shares, squeezed
from ._registry import register
from ._twin import call, once, ordinary_code


@register(BaseSGDRegressor, "predict")
def _line(estimator: Any, x: Any) -> Any:
    return x @ fitted_array(estimator.coef_).ravel() + estimator.intercept_


@register(SGDOneClassSVM, "decision_function")
def _margin(estimator: Any, x: Any) -> Any:
    return x @ fitted_array(estimator.coef_).ravel() - estimator.offset_


@register(SGDOneClassSVM, "predict")
def _side(estimator: Any, x: Any) -> Any:
    return pick(np.array([-1, 1], np.int32), _margin(estimator, x) >= 0)


@register(SGDClassifier, "predict_proba")
def _one_against_rest(estimator: Any, x: Any) -> Any:
    scores = call(estimator, "decision_function", x)
    each = sigmoid(scores) if estimator.loss == "log_loss" else (ox.clip(scores, -1, 1) + 1) / 2
    if each.ndim == 2:
        return shares(each, 1 / len(estimator.classes_))
    return both(each if estimator.loss == "log_loss" else floats(each))


def _gaussian_scores(estimator: Any, x: Any) -> Any:
    """Each class is a Gaussian, given by its mean, its principal axes and its variance along each."""
    gaussians = list(zip(estimator.means_, estimator.rotations_, estimator.scalings_, strict=True))
    log_volumes = np.array([np.log(variances).sum() for *_, variances in gaussians])
    whitened = ((x - mean) @ (axes * variances**-0.5) for mean, axes, variances in gaussians)
    distances = ox.stack([ox.sum(ox.square(each), axis=1) for each in whitened], axis=1)
    return ox.add((distances + log_volumes) / -2, np.log(estimator.priors_))


@register(QuadraticDiscriminantAnalysis, "decision_function")
def _quadratic_decision(estimator: Any, x: Any) -> Any:
    scores = _gaussian_scores(estimator, x)
    return scores[:, 1] - scores[:, 0] if len(estimator.classes_) == 2 else scores


@register(QuadraticDiscriminantAnalysis, "predict")
def _quadratic_label(estimator: Any, x: Any) -> Any:
    return label(estimator.classes_, _gaussian_scores(estimator, x))


@register(QuadraticDiscriminantAnalysis, "predict_proba")
def _quadratic_probabilities(estimator: Any, x: Any) -> Any:
    return softmax(_gaussian_scores(estimator, x))


@register(QuadraticDiscriminantAnalysis, "predict_log_proba")
def _quadratic_logarithms(estimator: Any, x: Any) -> Any:
    return log_softmax(_gaussian_scores(estimator, x))


@register(EllipticEnvelope, "score_samples")
def _closeness(envelope: Any, x: Any) -> Any:
    offset = floats(x) - envelope.location_
    return -ox.sum((offset @ _precision(envelope)) * offset, axis=1)


@once
def _precision(envelope: Any) -> Any:
    with ordinary_code():
        return envelope.get_precision().astype(np.float64)


@register(EllipticEnvelope, "predict")
def _is_within(envelope: Any, x: Any) -> Any:
    return inlier(call(envelope, "decision_function", x))


_ACTIVATIONS: dict[str, Function] = {
    "exp": ox.exp,
    "identity": lambda x: x,
    "logistic": sigmoid,
    "relu": lambda x: ox.Operator("Relu")(x)[0],
    "softmax": softmax,
    "tanh": ox.tanh,
}


def _last_scores(network: Any, x: Any) -> Any:
    """What the last layer has before its activation."""
    x = floats(x, network.coefs_[0])
    for layer, (weights, bias) in enumerate(zip(network.coefs_, network.intercepts_, strict=True)):
        x = (_ACTIVATIONS[network.activation](x) if layer else x) @ weights + bias
    return squeezed(x)


@register(MLPRegressor, "predict")
def _forward(network: Any, x: Any) -> Any:
    return _ACTIVATIONS[network.out_activation_](_last_scores(network, x))


@register(MLPClassifier, "predict_proba")
def _network_probabilities(network: Any, x: Any) -> Any:
    outputs = _forward(network, x)
    return both(outputs) if outputs.ndim == 1 else outputs


@register(MLPClassifier, "predict")
def _network_label(network: Any, x: Any) -> Any:
    scores, kind = _last_scores(network, x), network._label_binarizer.y_type_
    if kind == "multiclass":
        return label(network.classes_, scores)
    return pick(network.classes_[[0, -1]] if kind == "binary" else [0, 1], scores > 0)
