"""Predictors that look their answer up."""

from typing import Any

import numpy as np
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.naive_bayes import CategoricalNB

import onnxarray as ox

from ._methods import pick
from ._registry import refuse, register, takes_tables
from ._tables import height_of

takes_tables(DummyClassifier, DummyRegressor)


@register(CategoricalNB, "_check_X")
def _unchecked(_: Any, x: Any) -> Any:
    return ox.asarray(x)


@register(CategoricalNB, "_joint_log_likelihood")
def _likelihood(bayes: Any, x: Any) -> Any:
    terms = (pick(table.T, x[:, at]) for at, table in enumerate(bayes.feature_log_prob_))
    return sum(terms) + bayes.class_log_prior_


def _repeated(dummy: Any, method: str, x: Any) -> Any:
    if dummy.strategy in ("stratified", "uniform"):
        refuse(dummy, f"strategy={dummy.strategy!r}")
    answer = getattr(dummy, method)(np.zeros((1, 1)))
    if isinstance(answer, list):
        refuse(dummy, "several outputs")
    return ox.broadcast_to(ox.asarray(answer), (height_of(x), *answer.shape[1:]))


@register((DummyClassifier, DummyRegressor), "predict")
def _constant(dummy: Any, x: Any) -> Any:
    return _repeated(dummy, "predict", x)


@register(DummyClassifier, "predict_proba")
def _prior(dummy: Any, x: Any) -> Any:
    return _repeated(dummy, "predict_proba", x)
