"""Tracing an estimator's own Array API code."""

import os
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Literal

import numpy as np
import onnx
from numpy.typing import NDArray
from scipy import sparse
from sklearn import config_context
from sklearn.base import BaseEstimator
from sklearn.decomposition import MiniBatchSparsePCA, SparsePCA
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import Pipeline, make_union
from sklearn.utils.validation import check_is_fitted

from .._build import build
from .._frames import is_frame, is_series
from .._native.array import Array
from .._tracing import flatten, trace_checked
from ._boosters import as_estimator
from ._example import Example
from ._registry import UnsupportedError
from ._rows import fitted_samples
from ._tables import dense
from ._twin import call, culprit, exporting, nested, ordinary_code

_environment = threading.RLock()


@exporting()
def export(
    estimator: Any,
    argument: Array | Any,
    method: str = "predict",
    *,
    sample: object = None,
    opset: int | None = None,
    math: Literal["exact", "fast"] = "exact",
    runtime: Literal["onnxruntime", "generic", "tract"] = "onnxruntime",
) -> onnx.ModelProto:
    """The model of one method of a fitted estimator, which is left as it was.

    If `argument` is a pandas or Polars frame or series, the model has an input for each column that
    it uses, and is checked against the estimator on those rows. Otherwise its input `X` is
    `argument`, such as `argument(shape=("N", 4), dtype=float32)`, and it is checked on the rows of
    `sample`, or on random ones and ones from where it was fitted. Its output has the method's name,
    with `_0`, `_1` and so on if there are several. `opset`, `math` and `runtime` are as in `build`.

    >>> import pandas, sklearn.linear_model, onnxarray
    >>> frame = pandas.DataFrame({"width": [1.0, 2.0, 8.0, 9.0], "depth": [3, 1, 4, 1]})
    >>> fitted = sklearn.linear_model.LogisticRegression().fit(frame, ["s", "s", "l", "l"])
    >>> onnxarray.Session(export(fitted, frame)).run(frame)["predict"].unwrap_numpy().tolist()
    ['s', 's', 'l', 'l']

    Raises `NotFittedError` for an unfitted estimator, `TypeError` for an unsupported one, and
    `ValueError` if the argument does not suit it or the model fails a check.
    """
    name = f"{type(estimator).__name__}.{method}"
    estimator = as_estimator(estimator)
    _check_request(estimator, method)
    example = Example(estimator, argument) if is_frame(argument) or is_series(argument) else None

    def function(*arrays: Array) -> object:
        with _dispatching():
            try:
                X = example.traced(*arrays) if example else arrays[0]
                return [dense(part) for part in flatten(call(estimator, method, X))]
            except Exception as error:
                raise TypeError(UnsupportedError.of(error, culprit(error, estimator))) from error

    def reference(*data: NDArray[Any]) -> list[NDArray[Any]]:
        with ordinary_code():
            X = example.given(*data) if example else data[0]
            results = list(map(_to_numpy, flatten(getattr(estimator, method)(X))))
        # For a single row, sparse PCA gives a vector.
        last = estimator[-1] if isinstance(estimator, Pipeline) else estimator
        is_sparse_pca = isinstance(last, SparsePCA | MiniBatchSparsePCA)
        return list(map(np.atleast_2d, results)) if is_sparse_pca else results

    given: Sequence[object] | None
    further: Iterable[list[NDArray[Any]]]
    if example:
        if sample is not None:
            raise TypeError("a frame is its own sample; leave `sample` out")
        inputs, arguments = example.inputs, example.arguments
        given, further = example.sample, example.further()
    else:
        _check_argument(estimator, argument, method)
        inputs, arguments = {"X": argument}, [argument]
        given = None if sample is None else [sample]
        needs_rows = sample is None and not method.startswith("inverse")
        further = fitted_samples(estimator, argument, reference) if needs_rows else ()
    try:
        parts = flatten(trace_checked(function, arguments, reference, given, further))
    except (TypeError, ValueError, RuntimeError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        step = _wrong_step(estimator, argument, sample) if "is wrong" in str(error) else ""
        hint = _hint(estimator, example, error)
        raise kind(f"cannot export {name}: {error}{step}{hint}") from error
    names = [method] if len(parts) == 1 else [f"{method}_{index}" for index in range(len(parts))]
    outputs = dict(zip(names, parts, strict=True))
    drop_unused = example is not None
    return build(inputs, outputs, drop_unused, opset=opset, math=math, runtime=runtime)


def _wrong_step(pipeline: Any, argument: object, sample: object) -> str:
    """Words for the first step of a pipeline after which the model fails its check."""
    if not isinstance(pipeline, Pipeline):
        return ""
    for count, (name, _) in enumerate(pipeline.steps[:-1], 1):
        try:
            # A union of one hides the pipeline, whose steps would be searched again.
            export(make_union(pipeline[:count]), argument, "transform", sample=sample)
        except (TypeError, ValueError) as error:
            if "is wrong" in str(error):
                return f" (in step {name!r})"
    return f" (in step {pipeline.steps[-1][0]!r})"


def _hint(estimator: Any, example: Example | None, error: Exception) -> str:
    if example and example.lacking:
        return f"; the frame lacks {example.lacking}"
    step = next((each for each in nested(estimator) if hasattr(each, "_fit_X")), None)
    if step is None or isinstance(error, TypeError) or not getattr(step, "n_neighbors", None):
        return ""
    return (
        f". In {type(step).__name__} with n_neighbors={step.n_neighbors}, training rows may tie "
        "for the last place, and scikit-learn follows no rule in choosing among them"
    )


def _to_numpy(result: Any) -> NDArray[Any]:
    data = result.toarray() if sparse.issparse(result) else np.asarray(result)
    # Objects that are all numbers, or all text, have a dtype of their own.
    is_mixed = data.dtype == object and len({isinstance(item, str) for item in data.flat}) > 1
    return np.array(data.tolist()) if data.dtype == object and not is_mixed else np.asarray(data)


def _check_request(estimator: Any, method: str) -> None:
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


def _check_argument(estimator: Any, argument: object, method: str) -> None:
    name = type(estimator).__name__
    if not isinstance(argument, Array) or not argument.is_lazy:
        raise TypeError(
            'the argument is to be a frame, or to come from `argument(shape=("N", ...), dtype=...)`'
        )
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
    """
    with _environment:
        before = os.environ.get("SCIPY_ARRAY_API")
        os.environ["SCIPY_ARRAY_API"] = "1"
        try:
            with config_context(array_api_dispatch=True, assume_finite=True):
                yield
        finally:
            if before is None:
                del os.environ["SCIPY_ARRAY_API"]
            else:
                os.environ["SCIPY_ARRAY_API"] = before
