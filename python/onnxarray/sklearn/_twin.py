"""A copy of an estimator whose fitted arrays are ours."""

import copy
import traceback
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.pipeline import FeatureUnion

from .._creation import asarray
from . import _linear, _trees
from ._subclass import with_methods

# The model takes and gives plain tensors, so what concerns data frames is left behind.
_DROPPED = ("feature_names_in_", "_sklearn_output_config")


def twin(original: Any) -> Any:
    """Copies estimators and the containers between them. All else is shared, and only read."""
    if isinstance(original, BaseEstimator):
        return _twin_of_estimator(original)
    if sparse.issparse(original):
        original = original.toarray()
    if isinstance(original, np.ndarray):
        try:
            return asarray(original)
        except TypeError:
            return original.copy()
    if type(original) in (list, tuple):
        return type(original)(map(twin, original))
    if type(original) is dict:
        return {key: twin(value) for key, value in original.items()}
    return original


def _twin_of_estimator(original: Any) -> Any:
    result = copy.copy(original)
    state = vars(result)
    for name in _DROPPED:
        state.pop(name, None)
    # An estimator that wraps others keeps an unfitted template beside them.
    is_fitted = "n_features_in_" in state
    if is_fitted and (methods := _trees.methods(original)):
        return with_methods(result, original, methods)
    state.update({name: twin(value) for name, value in state.items()})
    if is_fitted and (methods := _linear.methods(original)):
        return with_methods(result, original, methods)
    if isinstance(result, FeatureUnion):
        result.n_jobs = None  # A trace stays on its thread.
    return result


def culprit(error: Exception) -> BaseEstimator | None:
    """The innermost estimator that was running when the error arose."""
    owners = [frame.f_locals.get("self") for frame, _ in traceback.walk_tb(error.__traceback__)]
    return next((owner for owner in reversed(owners) if isinstance(owner, BaseEstimator)), None)
