"""Estimators that look for the nearest training rows or centres."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import cluster, neighbors, semi_supervised

import onnxarray as ox
from onnxarray.extra import one_hot, top_k

from ._blocks import in_blocks
from ._distances import (
    as_points,
    distances,
    kernel,
    nearest,
    power,
    product_width,
    remoteness,
    squared_distances,
)
from ._methods import (
    Function,
    fitted_array,
    float_dtype,
    floats,
    inlier,
    label,
    one_or_all,
    pick,
    shares,
    side_by_side,
)
from ._registry import refuse, register, takes_tables
from ._tables import Sparse, required
from ._twin import call

_MEANS = (cluster.KMeans, cluster.MiniBatchKMeans)
_SPREADING = (semi_supervised.LabelPropagation, semi_supervised.LabelSpreading)
takes_tables(*_MEANS, neighbors.KNeighborsClassifier, neighbors.KNeighborsRegressor)


@register(_MEANS, "predict")
def _mean(means: Any, x: Any) -> Any:
    return ox.astype(nearest(x, means.cluster_centers_), ox.int32)


@register((*_MEANS, cluster.BisectingKMeans, cluster.Birch), "transform")
def _to_means(means: Any, x: Any) -> Any:
    is_birch = isinstance(means, cluster.Birch)
    centres = means.subcluster_centers_ if is_birch else means.cluster_centers_
    squares = in_blocks(lambda rows: squared_distances(floats(rows), centres), x)
    return ox.astype(ox.sqrt(squares), float_dtype(x, centres))


@register(cluster.BisectingKMeans, "predict")
def _bisected(means: Any, x: Any) -> Any:
    centred = floats(x) - means._X_mean

    def descend(node: Any) -> Any:
        if node.left is None:
            return ox.asarray(node.label, dtype=ox.int32)
        side = nearest(centred, np.stack([node.left.center, node.right.center]))
        return ox.where(side == 0, descend(node.left), descend(node.right))

    return ox.broadcast_to(descend(means._bisecting_tree), (x.dynamic_shape[0],))


@register((cluster.AffinityPropagation, cluster.MeanShift), "predict")
def _centre(clusters: Any, x: Any) -> Any:
    if not len(getattr(clusters, "cluster_centers_", ())):
        refuse(clusters, "no cluster centres")
    return nearest(x, fitted_array(clusters.cluster_centers_))


@register(cluster.Birch, "predict")
def _subcluster(birch: Any, x: Any) -> Any:
    return pick(birch.subcluster_labels_, nearest(x, birch.subcluster_centers_))


@register(neighbors.NearestCentroid, "predict")
def _centroid(estimator: Any, x: Any) -> Any:
    if not np.isclose(estimator.class_prior_, 1 / len(estimator.classes_)).all():
        return label(estimator.classes_, _centroid_scores(estimator, x))
    apart = distances(x, estimator.centroids_, power(estimator, estimator.metric, {}))
    return label(estimator.classes_, -apart)


@register(neighbors.NearestCentroid, "_decision_function")
def _centroid_scores(estimator: Any, x: Any) -> Any:
    spread = np.where(estimator.within_class_std_dev_ == 0, 1, estimator.within_class_std_dev_)
    p = power(estimator, estimator.metric, {})
    apart = distances(floats(x) / spread, estimator.centroids_ / spread, p)
    return 2 * np.log(estimator.class_prior_) - ox.square(apart)


def _power(estimator: Any) -> float:
    return power(estimator, estimator.effective_metric_, estimator.effective_metric_params_)


def closest(estimator: Any, x: Any, count: int) -> tuple[Any, Any]:
    """The distances of each row's nearest training rows, and their positions."""
    p = _power(estimator)
    points = as_points(estimator._fit_X if p == 2 else fitted_array(estimator._fit_X))

    def search(rows: Any) -> Any:
        apart = remoteness(floats(rows), points) if p == 2 else distances(rows, points, p)
        return top_k(apart, count, mode="smallest")[1]

    def with_distances(rows: Any) -> Any:
        if sparse.issparse(points):
            squares, at = top_k(squared_distances(floats(rows), points), count, mode="smallest")
            return ox.concat([ox.sqrt(squares), floats(at)], axis=1)
        at = search(rows)
        return ox.concat([distances(rows, pick(points, at), p), floats(at)], axis=1)

    width = product_width(points) if p == 2 else points.size
    if isinstance(x, Sparse) or sparse.issparse(points):
        found = in_blocks(with_distances, x, width)
        return found[:, :count], ox.astype(found[:, count:], ox.int64)
    positions = in_blocks(search, x, width)
    return distances(x, pick(points, positions), p), positions


def of_all_distances(estimator: Any, x: Any, function: Function) -> Any:
    """A row-wise function of the distances to all training rows."""
    points, p = as_points(fitted_array(estimator._fit_X)), _power(estimator)
    return in_blocks(lambda rows: function(distances(rows, points, p)), x, points.size)


def _weights(estimator: Any, apart: Any) -> Any:
    if estimator.weights in (None, "uniform"):
        return ox.ones_like(apart)
    if callable(estimator.weights):
        return estimator.weights(apart)
    # Training rows that are met exactly share all the weight.
    return ox.where(ox.any(apart == 0, axis=1, keepdims=True), floats(apart == 0), 1 / apart)


def _within_radius(estimator: Any, x: Any, table: Any) -> Any:
    """The weighted sums of a table that has a row for each training row."""
    if callable(estimator.weights):
        refuse(estimator, "a function as its weights")

    def total(apart: Any) -> Any:
        return ox.where(apart <= estimator.radius, _weights(estimator, apart), 0) @ table

    return of_all_distances(estimator, x, total)


def _as_targets(estimator: Any, means: Any) -> Any:
    return means[:, 0] if estimator._y.ndim == 1 else means


@register(neighbors.KNeighborsRegressor, "predict")
def _local_mean(estimator: Any, x: Any) -> Any:
    apart, positions = closest(estimator, x, estimator.n_neighbors)
    targets = pick(estimator._y.reshape(len(estimator._y), -1), positions)
    if estimator.weights in (None, "uniform"):
        targets = targets if estimator._y.dtype.kind == "f" else floats(targets)
        return _as_targets(estimator, ox.mean(targets, axis=1))
    weights = shares(_weights(estimator, apart))[:, :, None]
    return _as_targets(estimator, ox.sum(floats(targets) * weights, axis=1))


@register(neighbors.RadiusNeighborsRegressor, "predict")
def _mean_within_radius(estimator: Any, x: Any) -> Any:
    sums = _within_radius(estimator, x, np.c_[estimator._y, np.ones(len(estimator._y))])
    return _as_targets(estimator, sums[:, :-1] / sums[:, -1:])


_CLASSIFIERS = (neighbors.KNeighborsClassifier, neighbors.RadiusNeighborsClassifier)


def _votes(estimator: Any, x: Any) -> Iterator[tuple[Any, Any]]:
    """The classes of each output, and the weight of each among a row's neighbours."""
    outputs = estimator.classes_ if estimator.outputs_2d_ else [estimator.classes_]
    for output, classes in enumerate(outputs):
        codes = estimator._y.reshape(len(estimator._y), -1)[:, output]
        if isinstance(estimator, neighbors.KNeighborsClassifier):
            apart, positions = closest(estimator, x, estimator.n_neighbors)
            votes = one_hot(pick(codes, positions), len(classes))
            if estimator.weights not in (None, "uniform"):
                votes = votes * _weights(estimator, apart)[:, :, None]
            yield classes, ox.sum(votes, axis=1)
            continue
        votes = _within_radius(estimator, x, np.eye(len(classes))[codes])
        is_alone = ox.all(votes == 0, axis=1, keepdims=True)
        if estimator.outlier_label_ is None:
            yield classes, required(votes, is_alone, "no neighbour within the radius")
        elif (is_label := classes == estimator.outlier_label_[output]).any():
            yield classes, ox.where(is_alone, is_label * 1.0, votes)
        else:
            refuse(estimator, "an outlier_label that is no class")


@register(_CLASSIFIERS, "predict")
def _majority(estimator: Any, x: Any) -> Any:
    return side_by_side([label(*pair) for pair in _votes(estimator, x)])


@register(_CLASSIFIERS, "predict_proba")
def _vote_shares(estimator: Any, x: Any) -> Any:
    return one_or_all([shares(votes) for _, votes in _votes(estimator, x)])


@register(neighbors.LocalOutlierFactor, "score_samples")
def _relative_density(factor: Any, x: Any) -> Any:
    apart, positions = closest(factor, x, factor.n_neighbors_)
    apart = ox.astype(apart, float_dtype(x, factor._lrd))
    reach = ox.maximum(apart, pick(factor._distances_fit_X_[:, factor.n_neighbors_ - 1], positions))
    return -ox.mean(pick(factor._lrd, positions), axis=1) * (ox.mean(reach, axis=1) + 1e-10)


@register(neighbors.LocalOutlierFactor, "predict")
def _is_usual(factor: Any, x: Any) -> Any:
    return inlier(call(factor, "decision_function", x))


@register(_SPREADING, "predict_proba")
def _spread_shares(estimator: Any, x: Any) -> Any:
    points, table = fitted_array(estimator.X_), estimator.label_distributions_
    if estimator.kernel == "knn":
        _, positions = closest(estimator.nn_fit, x, estimator.n_neighbors)
        return shares(ox.sum(pick(table, positions), axis=1), np.nan)

    def total(rows: Any) -> Any:
        return kernel(estimator, rows, points, estimator.gamma) @ table

    return shares(in_blocks(total, x, len(points)), np.nan)


@register(_SPREADING, "predict")
def _spread_label(estimator: Any, x: Any) -> Any:
    return label(estimator.classes_, _spread_shares(estimator, x))
