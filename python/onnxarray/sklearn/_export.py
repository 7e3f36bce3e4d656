"""Tracing an estimator's own Array API code."""

import os
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

import numpy as np
import onnx
from numpy.typing import NDArray
from scipy import sparse
from sklearn import config_context
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from .._build import build
from .._native.array import Array
from .._native.data import match_numpy_types
from .._tracing import flatten, trace_checked
from ._registry import UnsupportedError
from ._rows import fitted_samples
from ._twin import call, culprit, exporting

_environment = threading.RLock()


@exporting()
def export(
    estimator: Any,
    argument: Array,
    method: str = "predict",
    *,
    sample: object = None,
    opset: int | None = None,
    math: Literal["exact", "fast"] = "exact",
) -> onnx.ModelProto:
    """The model of one method of a fitted estimator, which is left as it was.

    Its input `X` is `argument`, such as `argument(shape=("N", 4), dtype=float32)`. Its output has
    the method's name, with `_0`, `_1` and so on if there are several. It is checked against the
    estimator on the rows of `sample`, or on random ones and ones from where it was fitted.

    Raises `NotFittedError` for an unfitted estimator, `TypeError` for an unsupported one, and
    `ValueError` if the argument does not suit it or the model fails a check.
    """
    name = f"{type(estimator).__name__}.{method}"
    _check_request(estimator, argument, method)

    def function(x: Array) -> object:
        with _dispatching():
            try:
                return call(estimator, method, x)
            except UnsupportedError:
                raise
            except Exception as error:
                part = type(culprit(error) or estimator).__name__
                raise TypeError(
                    f"{part} is not supported, as its code cannot be traced: {error}"
                ) from error

    def reference(x: NDArray[Any]) -> list[NDArray[Any]]:
        with warnings.catch_warnings(), config_context(array_api_dispatch=False):
            warnings.simplefilter("ignore")  # Such as that the rows have no feature names.
            parts = flatten(getattr(estimator, method)(x))
        return [part.toarray() if sparse.issparse(part) else np.asarray(part) for part in parts]

    given = None if sample is None else [sample]
    needs_rows = sample is None and not method.startswith("inverse")
    further = fitted_samples(estimator, argument, reference) if needs_rows else ()
    try:
        result = trace_checked(function, [argument], reference, given, further)
    except (TypeError, ValueError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"cannot export {name}: {error}") from error
    parts = flatten(result)
    names = [method] if len(parts) == 1 else [f"{method}_{index}" for index in range(len(parts))]
    return build({"X": argument}, dict(zip(names, parts, strict=True)), opset=opset, math=math)


def _check_request(estimator: Any, argument: Array, method: str) -> None:
    name = type(estimator).__name__
    if not isinstance(estimator, BaseEstimator):
        raise TypeError(f"{name} is not a scikit-learn estimator")
    try:
        check_is_fitted(estimator)
    except NotFittedError:
        raise NotFittedError(f"cannot export {name}: it is not fitted; call `fit` first") from None
    if method.startswith(("fit", "partial_fit")) or not callable(getattr(estimator, method, None)):
        known = ("predict", "predict_proba", "decision_function", "transform", "score_samples")
        offered = ", ".join(each for each in known if hasattr(estimator, each)) or "none"
        raise TypeError(f"{name} has no method {method!r} to export; it has: {offered}")
    if not isinstance(argument, Array) or not argument.is_lazy:
        raise TypeError('the argument is to come from `argument(shape=("N", ...), dtype=...)`')
    features = getattr(estimator, "n_features_in_", None)
    if None in argument.shape[1:] or (
        features is not None
        and not method.startswith("inverse")
        and argument.shape[1:] != (features,)
    ):
        shape = f'("N", {features or "features"})'
        raise ValueError(f"{name}.{method} takes an argument of shape {shape}, not {argument!r}")


@contextmanager
def _dispatching() -> Iterator[None]:
    """Makes scikit-learn compute in the namespace of its input, and never look at the items.

    It insists on `SCIPY_ARRAY_API`. SciPy has read that variable long before, so nothing else changes.
    Much of its code keeps a dtype only if that is among NumPy's types, and else converts to float64.
    """
    with _environment:
        before = os.environ.get("SCIPY_ARRAY_API")
        os.environ["SCIPY_ARRAY_API"] = "1"
        matched = match_numpy_types(True)
        try:
            with config_context(
                array_api_dispatch=True, assume_finite=True, transform_output="default"
            ):
                yield
        finally:
            match_numpy_types(matched)
            if before is None:
                del os.environ["SCIPY_ARRAY_API"]
            else:
                os.environ["SCIPY_ARRAY_API"] = before
