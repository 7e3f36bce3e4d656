"""Converters that make new features of whole rows."""

from functools import partial
from typing import Any

import numpy as np
from sklearn import cluster, ensemble, feature_extraction, kernel_approximation
from sklearn.neighbors import KNeighborsTransformer

import onnxarray as ox

from ._neighbours import _closest
from ._registry import refuse, register
from ._tables import Entries, Sparse, as_float
from ._trees import Summed, rounded, weighted
from ._twin import call, once


@register(cluster.FeatureAgglomeration, "transform")
def _pooled(groups: Any, X: ox.Array) -> ox.Array:
    x = ox.astype(X, ox.float64) if groups.pooling_func is np.mean else X
    members = (x[:, np.flatnonzero(groups.labels_ == each)] for each in np.unique(groups.labels_))
    return ox.stack(list(map(partial(groups.pooling_func, axis=1), members)), axis=1)


@register(kernel_approximation.SkewedChi2Sampler, "transform")
def _skewed_waves(sampler: Any, X: ox.Array) -> Any:
    phases = ox.log(as_float(X) + sampler.skewedness) @ sampler.random_weights_
    return ox.cos(phases + sampler.random_offset_) * float(2 / sampler.n_components) ** 0.5


@register(KNeighborsTransformer, "transform")
def _neighbour_graph(graph: Any, X: ox.Array) -> Sparse:
    has_distances = graph.mode == "distance"
    apart, positions = _closest(graph, X, graph.n_neighbors + has_distances)
    rows = ox.broadcast_to(ox.arange(X.dynamic_shape[0])[:, None], positions.dynamic_shape)
    values = apart if has_distances else ox.ones_like(apart)
    flat = [ox.reshape(each, (-1,)) for each in (rows, positions, values)]
    return Sparse([Entries(flat[0], flat[1], flat[2], graph.n_samples_fit_)], X.dynamic_shape[0])


@once
def _leaves(forest: Any) -> Any:
    members = enumerate(forest.estimators_)
    numbered = (weighted(each, np.arange(each.tree_.node_count), at) for at, each in members)
    return Summed(numbered, len(forest.estimators_))


@register(ensemble.RandomTreesEmbedding, "transform")
def _leaf_indicators(forest: Any, X: ox.Array) -> Any:
    return call(forest.one_hot_encoder_, "transform", _leaves(forest)(rounded(X)).astype(ox.int64))


@register(
    (feature_extraction.FeatureHasher, feature_extraction.text.HashingVectorizer), "transform"
)
def _hashed(hasher: Any, _: ox.Array) -> None:
    refuse(hasher, "its hash function, which ONNX lacks,")
