"""Converters for the steps that only hand columns to other steps."""

from functools import partial
from typing import Any

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.feature_selection import RFE, SelectorMixin
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import RANSACRegressor
from sklearn.model_selection._search import BaseSearchCV
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.semi_supervised import SelfTrainingClassifier
from sklearn.utils._set_output import _auto_wrap_is_configured, _get_output_config

import onnxarray as ox

from ._registry import METHODS, UnsupportedError, register, takes_tables
from ._tables import Frame, Sparse, dense, height_of, hstack, sparse_hstack
from ._twin import call, culprit, on_table_or_array, once, ordinary_code

# These hand each method on to the estimator in an attribute.
_WRAPPERS = {
    BaseSearchCV: "best_estimator_",
    FrozenEstimator: "estimator",
    RANSACRegressor: "estimator_",
    SelfTrainingClassifier: "estimator_",
}
takes_tables(
    *_WRAPPERS, Pipeline, ColumnTransformer, FeatureUnion, FunctionTransformer, SelectorMixin
)


def _gives_frames(step: Any) -> bool:
    """Whether `set_output`, or the configuration, has it name its columns for the next step."""
    return _auto_wrap_is_configured(step) and _get_output_config("transform", step)["dense"] in (
        "pandas",
        "polars",
    )


@once
def _names_out(step: Any) -> list[str]:
    with ordinary_code():
        return list(map(str, step.get_feature_names_out()))


def _step(name: str, step: Any, method: str, X: Any) -> Any:
    """Like `call`, with the step's name in an error."""
    try:
        result = call(step, method, X)
        if method == "transform" and _gives_frames(step) and not isinstance(result, Sparse):
            return Frame.of(result, _names_out(step))
        return result
    except Exception as error:
        cause = UnsupportedError.of(error, culprit(error, step))
        raise UnsupportedError(f"{cause} (in step {name!r})") from error


def _pipeline(method: str, pipeline: Any, X: Any) -> Any:
    for index, name, step in pipeline._iter():
        X = _step(name, step, method if index == len(pipeline) - 1 else "transform", X)
    return X


def _delegated(method: str, attribute: str, outer: Any, X: Any) -> Any:
    return call(getattr(outer, attribute), method, X)


def _after_selection(method: str, selector: Any, X: Any) -> Any:
    return call(selector.estimator_, method, call(selector, "transform", X))


for _method in ("predict", "predict_proba", "predict_log_proba", "decision_function"):
    register(RFE, _method)(partial(_after_selection, _method))
for _method in METHODS:
    for _kind, _attribute in _WRAPPERS.items():
        register(_kind, _method)(partial(_delegated, _method, _attribute))
    register(Pipeline, _method)(partial(_pipeline, _method))


def _weighted(X: Any, weight: Any) -> Any:
    if weight is None:
        return X
    if isinstance(X, Sparse):
        dtype = np.result_type(X.dtype.unwrap_numpy(), weight)
        return X.scaled(ox.multiply, np.full(sum(X.widths), weight, dtype))
    return dense(X) * weight


@register(ColumnTransformer, "transform")
def _by_columns(transformer: Any, X: Any) -> Any:
    names = getattr(transformer, "feature_names_in_", None)
    if isinstance(X, Frame) or names is not None:
        X = Frame.of(X, names)
    chosen: Any
    parts = []
    steps = transformer._iter(True, column_as_labels=False, skip_drop=True, skip_empty_columns=True)
    for name, step, selection, weight in steps:
        positions = transformer._transformer_to_input_indices[name]
        if isinstance(X, Frame):
            chosen = X.take(positions) if names is None else X.select(names[positions])
            chosen = chosen.parts[0].values if np.isscalar(selection) else chosen
        else:
            chosen = ox.take(dense(X), ox.asarray(positions), axis=1)
            chosen = chosen[:, 0] if np.isscalar(selection) else chosen
        parts.append(_weighted(_step(name, step, "transform", chosen), weight))
    if not parts:
        return ox.zeros((height_of(X), 0))
    if transformer.sparse_output_:
        return sparse_hstack(parts)
    return hstack(parts, keeps_dtypes=_gives_frames(transformer))


@register(FeatureUnion, "transform")
def _side_by_side(union: Any, X: Any) -> Any:
    parts = [
        _weighted(_step(name, step, "transform", X), weight) for name, step, weight in union._iter()
    ]
    if not parts:
        return ox.zeros((height_of(X), 0))
    return sparse_hstack(parts) if any(isinstance(X, Sparse) for X in parts) else hstack(parts)


@register(FunctionTransformer, "transform")
def _function(transformer: Any, X: Any) -> Any:
    X = dense(X) if transformer.validate else X
    if transformer.func is None:
        return X
    function = partial(transformer.func, **transformer.kw_args or {})
    return function(X) if transformer.validate else on_table_or_array(function, transformer, X)


@register(FunctionTransformer, "inverse_transform")
def _inverse_function(transformer: Any, X: Any) -> Any:
    if transformer.inverse_func is None:
        return X
    return transformer.inverse_func(dense(X).copy(), **transformer.inv_kw_args or {})


@once
def _support(selector: Any) -> Any:
    with ordinary_code():
        return selector.get_support()


@register(SelectorMixin, "transform")
def _selected(selector: Any, X: Any) -> Any:
    is_kept = _support(selector)
    if isinstance(X, Sparse):
        return X.select(is_kept)
    if isinstance(X, Frame) and is_kept.any() and len({x.values.dtype for x in X.parts}) == 1:
        return X.take(np.flatnonzero(is_kept).tolist())  # The other columns need no input.
    return ox.take(dense(X), ox.asarray(np.flatnonzero(is_kept)), axis=1)
