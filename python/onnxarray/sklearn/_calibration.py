"""Estimators that turn another's scores into probabilities or labels."""

from typing import Any

import numpy as np
from sklearn import calibration, model_selection
from sklearn.isotonic import IsotonicRegression

import onnxarray as ox
from onnxarray.extra import sigmoid, softmax

from ._methods import both, floats, label, pick, shares, squeezed
from ._registry import register, takes_tables
from ._twin import call

takes_tables(
    calibration.CalibratedClassifierCV,
    model_selection.FixedThresholdClassifier,
    model_selection.TunedThresholdClassifierCV,
)


@register(IsotonicRegression, "predict", "transform")
def _isotonic(curve: Any, x: Any) -> Any:
    knots, heights = curve.X_thresholds_, curve.y_thresholds_
    x = ox.astype(squeezed(ox.asarray(x)), knots.dtype)
    inside = ox.clip(x, float(knots[0]), float(knots[-1]))
    slopes = np.append(np.diff(heights) / np.diff(knots), 0)
    piece = ox.searchsorted(ox.asarray(knots), inside, side="right") - 1
    y = pick(heights, piece) + (inside - pick(knots, piece)) * pick(slopes, piece)
    is_bounded = curve.out_of_bounds != "clip" and len(knots) > 1
    return ox.astype(ox.where(x == inside, y, np.nan) if is_bounded else y, knots.dtype)


@register(calibration._SigmoidCalibration, "predict")
def _sigmoid(curve: Any, x: Any) -> Any:
    return sigmoid(-(floats(x) * float(curve.a_) + float(curve.b_)))


def _calibrated(fold: Any, x: Any) -> Any:
    has_margins = hasattr(fold.estimator, "decision_function")
    scores = call(fold.estimator, "decision_function" if has_margins else "predict_proba", x)
    if fold.method == "temperature":
        logits = scores if has_margins else ox.log(scores + 1e-12)
        logits = ox.stack([-logits, logits], axis=1) if logits.ndim == 1 else logits
        return floats(softmax(float(fold.calibrators[0].beta_) * logits))
    if len(fold.classes) == 2:
        second = scores if scores.ndim == 1 else scores[:, 1]
        return both(floats(call(fold.calibrators[0], "predict", second)))
    scores = scores[:, None] if scores.ndim == 1 else scores
    each = [call(curve, "predict", scores[:, at]) for at, curve in enumerate(fold.calibrators)]
    # A fold may lack some classes.
    places = fold.estimator.classes_[: len(each), None] == fold.classes
    return shares(floats(ox.stack(each, axis=1)) @ (places * 1.0), 1 / len(fold.classes))


@register(calibration.CalibratedClassifierCV, "predict_proba")
def _mean_of_folds(estimator: Any, x: Any) -> Any:
    first, *rest = (_calibrated(fold, x) for fold in estimator.calibrated_classifiers_)
    return sum(rest, first) / (1 + len(rest))


@register(calibration.CalibratedClassifierCV, "predict")
def _most_probable(estimator: Any, x: Any) -> Any:
    return label(estimator.classes_, _mean_of_folds(estimator, x))


def _thresholded(estimator: Any, x: Any, positive: Any, threshold: Any) -> Any:
    inner, classes = getattr(estimator, "estimator_", estimator.estimator), estimator.classes_
    names = np.atleast_1d(estimator._get_response_method())
    method = next(str(name) for name in names if hasattr(inner, name))
    scores, is_first = call(inner, method, x), positive == classes[0]
    if method == "predict_proba":
        scores = scores[:, 0 if is_first else 1]
    elif is_first:
        scores = -scores
    if threshold == "auto":
        threshold = 0.5 if method == "predict_proba" else 0.0
    return pick(classes[::-1] if is_first else classes, scores >= threshold)


@register(model_selection.FixedThresholdClassifier, "predict")
def _fixed(estimator: Any, x: Any) -> Any:
    return _thresholded(estimator, x, estimator.pos_label, estimator.threshold)


@register(model_selection.TunedThresholdClassifierCV, "predict")
def _tuned(estimator: Any, x: Any) -> Any:
    positive = estimator._curve_scorer._get_pos_label()
    return _thresholded(estimator, x, positive, estimator.best_threshold_)
