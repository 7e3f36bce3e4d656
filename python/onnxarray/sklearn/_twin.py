"""A copy of an estimator whose fitted arrays are ours, and whose methods are its converters."""

import copy
import inspect
import traceback
import warnings
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial, wraps
from typing import Any, TypeVar

import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.base import BaseEstimator

from .._creation import asarray
from .._native.array import Array
from ._like_pandas import DataFrame, Series, as_pandas, from_pandas
from ._registry import (
    Converter,
    UnsupportedError,
    adapter_of,
    converters_of,
    is_foreign,
    package,
    refuse,
)
from ._tables import Column, Frame, Sparse, as_usual, dense

Result = TypeVar("Result")

_ORIGINAL = "_onnxarray_original"

_memory: ContextVar[dict[Hashable, tuple[object, Any]]] = ContextVar("memory")


@contextmanager
def exporting() -> Iterator[None]:
    """The span for which `once` remembers. An estimator may be fitted anew between two."""
    token = _memory.set({})
    try:
        yield
    finally:
        _memory.reset(token)


def once(function: Callable[..., Result]) -> Callable[..., Result]:
    """Remembers `function(estimator, *hashables)` during an export, which traces many times."""

    @wraps(function)
    def remembered(estimator: object, *rest: Hashable) -> Result:
        memory, key = _memory.get({}), (function, id(estimator), rest)
        if key not in memory:
            # The estimator is kept too, so that nothing else takes its `id`.
            memory[key] = estimator, function(estimator, *rest)
        result: Result = memory[key][1]
        return result

    return remembered


def call(estimator: Any, method: str, X: Any) -> Any:
    """For converters: a method of a fitted estimator on lazy rows, converted or else traced."""
    X, kinds = from_pandas(X), type(estimator).__mro__
    owner = next(
        (kind for kind in kinds if method in {*vars(kind), *converters_of(kind)}), kinds[0]
    )
    converter = converters_of(owner).get(method)
    if not converter and package(owner) != "sklearn":
        return on_table_or_array(partial(_call, estimator, method), estimator, X)
    if isinstance(X, Frame | Sparse):
        adapter = None if converter and is_foreign(converter) else adapter_of(type(estimator))
        estimator, X = adapter(estimator, X) if adapter else (estimator, as_usual(X))
        X = X if converter else dense(X)
        if isinstance(X, Frame) and is_foreign(converter):
            return from_pandas(converter(estimator, as_pandas(X)))  # type: ignore[misc]
    # scikit-learn may write into its input, which other steps may read too.
    return _call(estimator, method, X.copy() if isinstance(X, Array) else X)


def on_table_or_array(function: Callable[[Any], Any], estimator: Any, X: Any) -> Any:
    """Traces a user's code on the like of what it was fitted on, and if that fails on an array."""
    names = getattr(estimator, "feature_names_in_", None)
    table: Any
    if isinstance(X, Sparse):
        table = X
    elif isinstance(X, Frame) or names is not None:
        table = as_pandas(Frame.of(X, names))
    elif X.ndim == 1:
        table = Series(Column(X))
    else:
        return function(X.copy())
    try:
        return from_pandas(function(table))
    except Exception as error:
        if isinstance(error, UnsupportedError) or (isinstance(X, Frame) and X.is_mixed):
            raise
        try:
            return function(dense(X).copy())
        except Exception as other:
            raise TypeError(f"on a table, {error}; on an array, {other}") from other


@contextmanager
def ordinary_code() -> Iterator[None]:
    """Lets an estimator run on NumPy's arrays, also in the midst of a trace."""
    with warnings.catch_warnings(), config_context(array_api_dispatch=False):
        warnings.simplefilter("ignore")  # Such as that the rows have no feature names.
        yield


def _call(estimator: Any, method: str, X: Any) -> Any:
    if isinstance(estimator, BaseEstimator):
        return getattr(twin(estimator), method)(X)
    for kind in type(estimator).__mro__:
        if converter := converters_of(kind).get(method):
            return converter(estimator, X)
        if method in vars(kind):
            break
    return getattr(estimator, method)(X)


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


@once
def _twin_of_estimator(original: Any) -> Any:
    if _ORIGINAL in vars(original):
        return original
    result: Any = object.__new__(_converted_class(type(original)))
    state = {name: twin(value) for name, value in vars(original).items()}
    # The model takes and gives plain tensors, so what concerns data frames is left behind.
    state.pop("feature_names_in_", None)
    state["_sklearn_output_config"] = {"transform": "default"}
    if "n_jobs" in state:
        state["n_jobs"] = None  # A trace stays on its thread.
    vars(result).update(state, **{_ORIGINAL: original})
    return result


@once
def _converted_class(own: type) -> type:
    """A class in which a subclass's methods come first, and its `super()` finds the converters."""
    layers = {kind: _layer(kind) for kind in own.__mro__ if converters_of(kind)}
    if not layers:
        return own
    return type(own)(own.__name__, (layers.pop(own, own), *layers.values()), {})


def _layer(kind: type) -> type:
    def member(name: str, converter: Converter) -> property:
        def bind(self: Any) -> Callable[..., Any]:
            original = vars(self)[_ORIGINAL]
            getattr(original, name)  # Some methods exist only with some options.

            def method(X: Any, *arguments: object, **options: object) -> Any:
                if isinstance(X, Series | DataFrame):  # From a user's step around this one.
                    X, adapter = from_pandas(X), adapter_of(kind)
                    is_adapted = adapter and isinstance(X, Frame) and not is_foreign(converter)
                    X = adapter(original, X)[1] if adapter and is_adapted else dense(X)
                if (result := converter(original, X)) is NotImplemented:
                    return getattr(super(layer, self), name)(dense(X), *arguments, **options)
                # An override may hand on a tree's `check_input`, which changes no answer.
                if arguments or options.keys() - {"check_input"}:
                    refuse(original, f"further arguments to {name}")
                _check_nothing_is_bypassed(original, kind, name)
                return result

            method.__name__ = name
            return method

        return property(bind)

    layer: Any = type(kind)(kind.__name__, (kind,), {})
    # They are set afterwards, since scikit-learn wraps the `transform` that a new class comes with.
    for name, converter in converters_of(kind).items():
        setattr(layer, name, member(name, converter))
    return layer  # type: ignore[no-any-return]


@once
def _check_nothing_is_bypassed(estimator: Any, kind: type, name: str) -> None:
    """Refuses if the library's method calls one that is overridden, since its converter does not."""
    base = next(each for each in type(estimator).__mro__ if package(each) == package(kind))
    own = [vars(each) for each in type(estimator).__mro__ if each not in base.__mro__]
    overridden = [
        each
        for each in set(vars(estimator)).union(*own)
        if not each.startswith("__")
        and hasattr(base, each)
        and inspect.isroutine(getattr(estimator, each, None))
    ]
    if not overridden:
        return

    def tripwire(called: str, /, *_: object, **__: object) -> None:
        refuse(estimator, f"a {name} that is converted whole, without its own {called}")

    watched = copy.copy(estimator)
    vars(watched).update({each: partial(tripwire, each) for each in overridden})
    features = getattr(estimator, "n_features_in_", None)
    with ordinary_code():
        getattr(base, name)(watched, [""] if features is None else np.zeros((1, features)))


def nested(part: object) -> Iterator[Any]:
    """An estimator, and all those within it."""
    if isinstance(part, BaseEstimator):
        yield part
        part = list(vars(part).values())
    if isinstance(part, list | tuple):
        for each in part:
            yield from nested(each)


def culprit(error: Exception, outermost: object) -> object:
    """The innermost estimator that was running when the error arose."""
    owners = [frame.f_locals.get("self") for frame, _ in traceback.walk_tb(error.__traceback__)]
    found = next((owner for owner in reversed(owners) if isinstance(owner, BaseEstimator)), None)
    return outermost if found is None else found
