"""Converters: array code for the methods whose own code cannot be traced."""

from collections.abc import Callable
from typing import Any, NoReturn, TypeVar

Converter = Callable[[Any, Any], Any]
Adapter = Callable[[Any, Any], tuple[Any, Any]]
Registered = TypeVar("Registered", bound=Converter)

METHODS = (
    "predict",
    "predict_proba",
    "predict_log_proba",
    "decision_function",
    "transform",
    "score_samples",
)

_converters: dict[type | str, dict[str, Converter]] = {}
_adapters: dict[type | str, Adapter] = {}


class UnsupportedError(TypeError):
    """An estimator, or one of its options, has no model."""

    @classmethod
    def of(cls, error: Exception, estimator: object) -> "UnsupportedError":
        if isinstance(error, cls):
            return error
        name = type(estimator).__name__
        return cls(f"{name} is not supported, as its code cannot be traced: {error}")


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
    raise UnsupportedError(f"{type(estimator).__name__} with {option} is not supported")


def adapts(*classes: type | str) -> Callable[[Adapter], Adapter]:
    """Says what these classes make of a `Frame` or a `Sparse`: an estimator, and its input."""

    def add(adapter: Adapter) -> Adapter:
        _adapters.update(dict.fromkeys(classes, adapter))
        return adapter

    return add


def takes_tables(*classes: type | str) -> None:
    """Lets the converters of these classes get a `Frame` or a `Sparse`, in place of its array."""
    adapts(*classes)(lambda estimator, X: (estimator, X))


def adapter_of(kind: type) -> Adapter | None:
    keys = (key for each in kind.__mro__ for key in (each, _name(each)))
    return next((_adapters[key] for key in keys if key in _adapters), None)


def _name(kind: type) -> str:
    return f"{package(kind)}.{kind.__name__}"


def package(kind: type) -> str:
    return kind.__module__.partition(".")[0]


def is_foreign(converter: Any) -> bool:
    """Whether it is a user's, which gets arrays whatever its class is adapted to."""
    return package(getattr(converter, "func", converter)) != "onnxarray"


def converters_of(kind: type) -> dict[str, Converter]:
    """Those registered for this very class, by method."""
    return _converters.get(_name(kind), {}) | _converters.get(kind, {})
