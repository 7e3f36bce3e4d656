"""Converters that make new features of whole rows."""

from functools import partial
from typing import Any

import numpy as np
from sklearn import cluster, feature_extraction, kernel_approximation

import onnxarray as ox

from ._registry import refuse, register
from ._tables import floats


@register(cluster.FeatureAgglomeration, "transform")
def _pooled(groups: Any, X: ox.Array) -> ox.Array:
    x = ox.astype(X, ox.float64) if groups.pooling_func is np.mean else X
    members = (x[:, np.flatnonzero(groups.labels_ == each)] for each in np.unique(groups.labels_))
    return ox.stack(list(map(partial(groups.pooling_func, axis=1), members)), axis=1)


@register(kernel_approximation.SkewedChi2Sampler, "transform")
def _skewed_waves(sampler: Any, X: ox.Array) -> Any:
    phases = ox.log(floats(X) + sampler.skewedness) @ sampler.random_weights_
    return ox.cos(phases + sampler.random_offset_) * float(2 / sampler.n_components) ** 0.5


@register(
    (feature_extraction.FeatureHasher, feature_extraction.text.HashingVectorizer), "transform"
)
def _hashed(hasher: Any, _: ox.Array) -> None:
    refuse(hasher, "its hash function, which ONNX lacks,")
