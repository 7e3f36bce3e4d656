"""Putting array code in place of scikit-learn's methods, and never in place of a subclass's."""

import copy
import inspect
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, NoReturn

import numpy as np
from sklearn import config_context

from .._native.array import Array
from ._methods import Methods


def with_methods(twin: Any, original: Any, methods: Methods) -> Any:
    """Gives the twin a class in which a subclass's methods come first, and `super()` finds ours."""
    own = type(original)
    base = next(each for each in own.__mro__ if each.__module__.startswith("sklearn."))

    def replacement(name: str) -> Callable[..., Any]:
        # An override may hand on a tree's `check_input`, which changes no answer.
        def method(self: Any, X: Array, check_input: bool = True) -> Any:
            _check_nothing_is_bypassed(original, base, name)
            return methods[name](X)

        return method

    converted = type(base.__name__, (base,), {name: replacement(name) for name in methods})
    twin.__class__ = converted if own is base else type(own.__name__, (own, converted), {})
    return twin


def _check_nothing_is_bypassed(estimator: Any, base: type, name: str) -> None:
    """Raises if scikit-learn's method calls one that is overridden, since ours does not call it."""
    overridden = [
        each
        for each in dir(base)
        if not each.startswith("__")
        and inspect.getattr_static(estimator, each) is not inspect.getattr_static(base, each)
        and inspect.isroutine(getattr(estimator, each, None))
    ]
    if not overridden:
        return

    def refuse(called: str, /, *_: object, **__: object) -> NoReturn:
        raise TypeError(f"{base.__name__}.{name} is converted whole, without its own {called}")

    watched = copy.copy(estimator)
    vars(watched).update({each: partial(refuse, each) for each in overridden})
    with warnings.catch_warnings(), config_context(array_api_dispatch=False):
        warnings.simplefilter("ignore")  # Such as that the row has no feature names.
        getattr(base, name)(watched, np.zeros((1, estimator.n_features_in_)))
