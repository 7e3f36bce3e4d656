"""Support vector machines, kernel ridge regression and Gaussian processes."""

from itertools import combinations, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import solve_triangular
from sklearn import svm
from sklearn.decomposition import KernelPCA
from sklearn.gaussian_process import GaussianProcessRegressor, _gpc, kernels
from sklearn.kernel_ridge import KernelRidge

import onnxarray as ox
from onnxarray.extra import erf, sigmoid

from ._blocks import in_blocks
from ._distances import as_points, distances, kernel, product_width
from ._meta import duel_scores, duel_votes
from ._methods import both, fitted_array, float_dtype, floats, label, pick, product, squeezed
from ._registry import refuse, register, takes_tables
from ._twin import once

_CLASSIFIERS = (svm.SVC, svm.NuSVC)
takes_tables(*_CLASSIFIERS, svm.SVR, svm.NuSVR, svm.OneClassSVM, KernelRidge)


def _expansion(estimator: Any, x: Any, points: Any, weights: Any, gamma: float | None) -> Any:
    """The weighted sums of the kernel at some points."""
    points = as_points(points)
    if estimator.kernel == "linear":
        return product(x, points.T @ weights)
    return in_blocks(
        lambda rows: kernel(estimator, rows, points, gamma) @ weights, x, product_width(points)
    )


@register(KernelRidge, "predict")
def _ridge(ridge: Any, x: Any) -> Any:
    result = _expansion(ridge, x, ridge.X_fit_, ridge.dual_coef_, ridge.gamma)
    return ox.astype(result, float_dtype(x, ridge.X_fit_, ridge.dual_coef_))


@register(KernelPCA, "transform")
def _kernel_components(pca: Any, x: Any) -> Any:
    """For float32, scikit-learn's own RBF kernel loops over batches of rows."""
    if pca.kernel != "rbf":
        return NotImplemented
    centerer, values = pca._centerer, pca.eigenvalues_
    axes = pca.eigenvectors_.astype(np.float64) / np.sqrt(np.where(values == 0, np.inf, values))
    # Centring the kernel is affine, so it goes into the weights.
    sums = _expansion(pca, x, pca.X_fit_, axes - axes.mean(axis=0), pca.gamma_)
    offset = (centerer.K_fit_all_ - centerer.K_fit_rows_) @ axes
    return ox.astype(sums + offset, float_dtype(x, pca.X_fit_))


@once
def _dual_weights(machine: Any) -> NDArray[Any]:
    """The weight of each support vector in each decision. A classifier has one for each pair."""
    packed = fitted_array(machine._dual_coef_)
    if not isinstance(machine, _CLASSIFIERS):
        return packed.T
    spans = [slice(*ends) for ends in pairwise([0, *np.cumsum(machine._n_support)])]
    weights = np.zeros((packed.shape[1], len(machine._intercept_)))
    for pair, (first, second) in enumerate(combinations(range(len(spans)), 2)):
        weights[spans[first], pair] = packed[second - 1, spans[first]]
        weights[spans[second], pair] = packed[first, spans[second]]
    return weights


def _decisions(machine: Any, x: Any) -> Any:
    """As libsvm has them: positive for the first class of a pair."""
    if callable(machine.kernel) or machine.kernel == "precomputed":
        refuse(machine, f"kernel={machine.kernel!r}")
    points, weights = machine.support_vectors_, _dual_weights(machine)
    return _expansion(machine, x, points, weights, machine._gamma) + machine._intercept_


@register((svm.SVR, svm.NuSVR), "predict")
@register(svm.OneClassSVM, "decision_function")
def _decision(machine: Any, x: Any) -> Any:
    return squeezed(_decisions(machine, x))


@register(svm.OneClassSVM, "predict")
def _is_inside(machine: Any, x: Any) -> Any:
    return pick([-1, 1], _decision(machine, x) > 0)


@register(_CLASSIFIERS, "decision_function")
def _class_scores(machine: Any, x: Any) -> Any:
    decisions, count = _decisions(machine, x), len(machine.classes_)
    if count == 2:
        return -squeezed(decisions)
    is_by_class = machine.decision_function_shape == "ovr"
    return duel_scores(decisions < 0, -decisions, count) if is_by_class else decisions


@register(_CLASSIFIERS, "predict")
def _winner(machine: Any, x: Any) -> Any:
    if len(machine.classes_) == 2:
        return pick(machine.classes_, _decision(machine, x) <= 0)
    if machine.break_ties:
        return label(machine.classes_, _class_scores(machine, x))
    return label(machine.classes_, duel_votes(_decisions(machine, x) <= 0, len(machine.classes_)))


@register(_CLASSIFIERS, "predict_proba")
def _coupled(machine: Any, x: Any) -> Any:
    """The second method of Wu, Lin and Weng (2004). libsvm stops it early, so each step counts."""
    count = len(machine.classes_)
    first = sigmoid(-(_decisions(machine, x) * machine._probA + machine._probB))
    first = ox.clip(first, 1e-7, 1 - 1e-7)
    pairs, places, unit = count * (count - 1) // 2, np.zeros((count, count), int), np.eye(count)
    places[np.triu_indices(count, 1)] = np.arange(pairs)
    places += places.T + pairs * np.tri(count, k=-1, dtype=int)
    wins = ox.concat([first, 1 - first], axis=1)[:, ox.asarray(places)] * (1 - unit)
    diagonal = ox.sum(ox.square(wins), axis=1)
    form = diagonal[:, None, :] * unit - wins * wins.mT

    def residual(p: Any) -> Any:
        product = ox.sum(form * p[:, None, :], axis=2)
        return ox.sum(p * product, axis=1, keepdims=True) - product

    def is_open(p: Any) -> Any:
        return ox.max(abs(residual(p)), axis=1, keepdims=True) >= 0.005 / count

    def sweep(state: Any) -> Any:
        turn, start = state
        p = start
        for each in range(count):
            change = (residual(p) / diagonal)[:, each : each + 1]
            p = (p + change * unit[each]) / (1 + change)
        return turn + 1, ox.where(is_open(start), p, start)

    return ox.while_loop(
        lambda state: (state[0] < max(100, count)) & ox.any(is_open(state[1])),
        sweep,
        (0, ox.full_like(diagonal, 1 / count)),
    )[1]


def _covariance(process: Any, k: Any, x: Any, points: NDArray[Any] | None) -> Any:
    """A process's kernel between rows and points, or else between each row and itself."""

    def apart(scale: Any) -> Any:
        if points is None:
            return ox.zeros_like(x[:, :1])
        return distances(x / np.asarray(scale), points / scale)

    match type(k):
        case kernels.Sum:
            return _covariance(process, k.k1, x, points) + _covariance(process, k.k2, x, points)
        case kernels.Product:
            return _covariance(process, k.k1, x, points) * _covariance(process, k.k2, x, points)
        case kernels.Exponentiation:
            return _covariance(process, k.kernel, x, points) ** k.exponent
        case kernels.ConstantKernel:
            return float(k.constant_value)
        case kernels.WhiteKernel:
            return float(k.noise_level) if points is None else 0.0
        case kernels.DotProduct:
            dots = ox.sum(x * x, axis=1, keepdims=True) if points is None else x @ points.T
            return dots + k.sigma_0**2
        case kernels.RBF | kernels.Matern if getattr(k, "nu", np.inf) == np.inf:
            return ox.exp(-0.5 * ox.square(apart(k.length_scale)))
        case kernels.Matern if k.nu in (0.5, 1.5, 2.5):
            d = apart(k.length_scale) * (2 * k.nu) ** 0.5
            return {0.5: 1, 1.5: 1 + d, 2.5: 1 + d + d * d / 3}[k.nu] * ox.exp(-d)
        case kernels.RationalQuadratic:
            return (1 + ox.square(apart(k.length_scale)) / (2 * k.alpha)) ** -k.alpha
        case kernels.ExpSineSquared:
            return ox.exp(-2 * ox.square(ox.sin(np.pi * apart(k.periodicity)) / k.length_scale))
    refuse(process, f"the kernel {k!r}")


def _to_training_rows(process: Any, x: Any) -> Any:
    points = np.asarray(process.X_train_, np.float64)
    covariance = ox.asarray(_covariance(process, process.kernel_, x, points))
    return ox.broadcast_to(covariance, (x.dynamic_shape[0], len(points)))


def _posterior_mean(process: Any, x: Any, weights: NDArray[Any]) -> Any:
    width = np.size(process.X_train_)
    return in_blocks(lambda rows: _to_training_rows(process, rows) @ weights, floats(x), width)


@register(GaussianProcessRegressor, "predict")
def _regression(process: Any, x: Any) -> Any:
    mean = _posterior_mean(process, x, process.alpha_)
    return squeezed(mean * process._y_train_std + process._y_train_mean)


@register(_gpc._BinaryGaussianProcessClassifierLaplace, "predict")
def _latent_sign(process: Any, x: Any) -> Any:
    return label(process.classes_, _posterior_mean(process, x, process.y_train_ - process.pi_))


@once
def _whitening(process: Any) -> Any:
    return ox.asarray(solve_triangular(process.L_, np.diag(process.W_sr_), lower=True).T)


@register(_gpc._BinaryGaussianProcessClassifierLaplace, "predict_proba")
def _expected_sigmoid(process: Any, x: Any) -> Any:
    """The sigmoid is taken for a sum of error functions, whose means over a Gaussian are known."""
    slopes, weights = _gpc.LAMBDAS.ravel(), _gpc.COEFS.ravel()

    def second(rows: Any) -> Any:
        covariance = _to_training_rows(process, rows)
        mean = covariance @ (process.y_train_ - process.pi_)[:, None]
        explained = ox.sum(ox.square(covariance @ _whitening(process)), axis=1, keepdims=True)
        variance = _covariance(process, process.kernel_, rows, None) - explained
        means = erf(mean * slopes / ox.sqrt(1 + 2 * variance * slopes**2))
        return (means @ weights + weights.sum()) / 2

    return both(in_blocks(second, floats(x), np.size(process.X_train_)))
