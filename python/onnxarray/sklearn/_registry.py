"""Converters: array code for the methods whose own code cannot be traced."""

from collections.abc import Callable
from typing import Any, NoReturn, TypeVar

Converter = Callable[[Any, Any], Any]
Registered = TypeVar("Registered", bound=Converter)

_converters: dict[type | str, dict[str, Converter]] = {}


class UnsupportedError(TypeError):
    """An estimator, or one of its options, has no model."""

    def __init__(self, estimator: object, message: str) -> None:
        super().__init__(message)
        self.estimator = estimator


def register(
    classes: type | str | tuple[type | str, ...], *methods: str
) -> Callable[[Registered], Registered]:
    """Makes a function `(estimator, X)` stand for `methods` of `classes`, and of their subclasses.

    It gets the fitted estimator, which it only reads, and a lazy array. If it returns
    `NotImplemented`, the estimator's own code is traced. A class may be given by its package and
    name, as in `"xgboost.Booster"`, which imports nothing. A later converter replaces an earlier one.

    >>> from sklearn.cluster import KMeans
    >>> @register(KMeans, "predict")
    ... def nearest_centre(kmeans, X):
    ...     xp, centres = X.__array_namespace__(), kmeans.cluster_centers_
    ...     scores = X @ centres.T - (centres**2).sum(axis=1) / 2
    ...     return xp.astype(xp.argmax(scores, axis=1), xp.int32)
    """
    kinds = classes if isinstance(classes, tuple) else (classes,)
    if not methods or not all(isinstance(kind, type | str) for kind in kinds):
        raise TypeError('register takes a class and names of methods: register(KMeans, "predict")')

    def add(converter: Registered) -> Registered:
        for kind in kinds:
            _converters.setdefault(kind, {}).update(dict.fromkeys(methods, converter))
        return converter

    return add


def refuse(estimator: object, option: str) -> NoReturn:
    """Stops the export with a `TypeError` that names the step, and `option`, such as `"p=3"`."""
    raise UnsupportedError(estimator, f"{type(estimator).__name__} with {option} is not supported")


def package(kind: type) -> str:
    return kind.__module__.partition(".")[0]


def converters_of(kind: type) -> dict[str, Converter]:
    """Those registered for this very class, by method."""
    return _converters.get(f"{package(kind)}.{kind.__name__}", {}) | _converters.get(kind, {})
