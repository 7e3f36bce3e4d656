"""Converters that make new features of whole rows."""

from functools import partial
from typing import Any

import numpy as np
from sklearn import (
    cluster,
    decomposition,
    ensemble,
    feature_extraction,
    kernel_approximation,
    manifold,
    neighbors,
)

import onnxarray as ox

from ._blocks import in_blocks
from ._methods import float_dtype, floats, pick
from ._neighbours import closest, of_all_distances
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


@register(neighbors.KNeighborsTransformer, "transform")
def _neighbour_graph(graph: Any, X: ox.Array) -> Sparse:
    has_distances = graph.mode == "distance"
    apart, positions = closest(graph, X, graph.n_neighbors + has_distances)
    rows = ox.broadcast_to(ox.arange(X.dynamic_shape[0])[:, None], positions.dynamic_shape)
    values = apart if has_distances else ox.ones_like(apart)
    flat = [ox.reshape(each, (-1,)) for each in (rows, positions, values)]
    return Sparse([Entries(flat[0], flat[1], flat[2], graph.n_samples_fit_)], X.dynamic_shape[0])


@register(neighbors.RadiusNeighborsTransformer, "transform")
def _radius_graph(graph: Any, X: ox.Array) -> Any:
    def edges(apart: Any) -> Any:
        return ox.where(apart <= graph.radius, apart if graph.mode == "distance" else 1.0, 0.0)

    return of_all_distances(graph, X, lambda apart: floats(edges(apart)))


@register(manifold.Isomap, "transform")
def _along_the_manifold(isomap: Any, X: ox.Array) -> Any:
    if (count := isomap.n_neighbors) is None:
        refuse(isomap, f"radius={isomap.radius}")

    def embedded(rows: Any) -> Any:
        apart, positions = closest(isomap.nbrs_, rows, count)
        paths = ox.min(pick(isomap.dist_matrix_, positions) + apart[:, :, None], axis=1)
        return call(isomap.kernel_pca_, "transform", -0.5 * paths.astype(as_float(rows).dtype) ** 2)

    return in_blocks(embedded, X, count * len(isomap.dist_matrix_))


@register((decomposition.SparsePCA, decomposition.MiniBatchSparsePCA), "transform")
def _ridge_codes(pca: Any, X: ox.Array) -> Any:
    """Ridge regression is linear in its targets, which are the rows."""
    axes = pca.components_.astype(np.float64)
    weights = np.linalg.solve(axes @ axes.T + pca.ridge_alpha * np.eye(len(axes)), axes).T
    return ox.astype((floats(X) - pca.mean_) @ weights, float_dtype(X, pca.components_))


@register(kernel_approximation.AdditiveChi2Sampler, "transform")
def _additive_waves(sampler: Any, X: ox.Array) -> Any:
    x = as_float(X)
    step = sampler.sample_interval or {1: 0.8, 2: 0.5, 3: 0.4}[sampler.sample_steps]
    phase, parts = step * ox.log(ox.where(x == 0, 1, x)), [ox.sqrt(step * x)]
    for j in range(1, sampler.sample_steps):
        size = ox.sqrt(x * float(2 * step / np.cosh(np.pi * j * step)))
        parts += [size * ox.cos(j * phase), size * ox.sin(j * phase)]
    return ox.concat(parts, axis=1)


@register(kernel_approximation.PolynomialCountSketch, "transform")
def _sketch(sketch: Any, X: ox.Array) -> Any:
    """The product of the spectra of count sketches, each of which is affine in the row."""
    size, count = sketch.n_components, sketch.n_features_in_
    spectrum: Any = 1
    for places, signs in zip(sketch.indexHash_, sketch.bitHash_, strict=True):
        waves = signs[:, None] * np.exp(-2j * np.pi * np.outer(places, range(size // 2 + 1)) / size)
        offset = waves[count:].sum(axis=0) * sketch.coef0**0.5
        spectrum = spectrum * (floats(X) @ (waves[:count] * sketch.gamma**0.5) + offset)
    return ox.fft.irfft(spectrum, n=size, axis=1)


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
