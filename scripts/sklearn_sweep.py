"""Counts the estimators of scikit-learn that export, beside those that skl2onnx converts.

Each is fitted with default parameters, on the kind of input that it takes. One that wraps others gets
linear ones. Its model counts if `predict`, or else `transform`, agrees with the estimator on rows
that neither the fit nor the export has seen.
"""

import argparse
import logging
import warnings
from collections.abc import Callable
from contextlib import suppress
from inspect import signature
from itertools import product
from typing import Any

import numpy as np
import onnxarray as ox
import onnxruntime
from onnxarray.sklearn import export
from scipy import sparse
from skl2onnx import to_onnx
from sklearn.base import RegressorMixin, clone, is_classifier
from sklearn.datasets import make_blobs
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.preprocessing import StandardScaler
from sklearn.semi_supervised import SelfTrainingClassifier
from sklearn.utils import all_estimators
from threadpoolctl import threadpool_limits  # type: ignore[import-untyped]

FITTED, FRESH = slice(0, 120), slice(120, None)


def unfitted(kind: type) -> tuple[Any, bool]:
    """An estimator, and whether it needed no arguments."""
    is_for_numbers = issubclass(kind, RegressorMixin)
    inner = Ridge() if is_for_numbers else LogisticRegression()
    scaler, grid = StandardScaler(), {"C": [1.0]}
    known = {
        "dictionary": np.eye(4),
        "estimator": inner,
        "estimators": [("first", inner), ("second", clone(inner))],
        "param_distributions": grid,
        "param_grid": grid,
        "steps": [("scaler", scaler), ("last", inner)],
        "transformer_list": [("scaler", scaler)],
        "transformers": [("scaler", scaler, [0, 2])],
    }
    parameters = signature(kind).parameters
    needed = {name: known[name] for name, each in parameters.items() if each.default is each.empty}
    if kind is SelfTrainingClassifier:  # Its default of `None` cannot be fitted.
        needed["estimator"] = inner
    seed = {"random_state": 0} if "random_state" in parameters else {}
    return kind(**needed, **seed), not needed


def fitted(estimator: Any) -> tuple[Any, str, Any] | None:
    """The estimator, its main method and rows, unless it has no method or takes no array."""
    x, labels = make_blobs(150, 4, centers=3, cluster_std=0.3, center_box=(2, 4), random_state=0)
    y = labels if is_classifier(estimator) or hasattr(estimator, "transform") else labels + x[:, 0]
    targets = [y, labels == 1, (x[:, :2] > 3) * 1 if is_classifier(estimator) else x[:, :2] ** 2]
    words = np.array([" ".join(f"word{n:.0f}" for n in row * 3) for row in x])
    inputs = [x, np.tile(x[:60].round(), (3, 1)), x[:, 0], labels, words, x @ x[FITTED].T]
    for rows, target in product(inputs, [*targets, None]):
        with suppress(Exception):
            if hasattr(estimator, "__sklearn_is_fitted__") and hasattr(estimator, "estimator"):
                estimator.estimator.fit(rows[FITTED], labels[FITTED])  # `FrozenEstimator` does not.
            estimator.fit(rows[FITTED].copy(), *([] if target is None else [target[FITTED]]))
            method = "predict" if hasattr(estimator, "predict") else "transform"
            getattr(estimator, method)(rows[FRESH].copy())
            return estimator, method, rows
    return None


def ours(estimator: Any, method: str, x: Any) -> Any:
    rows = ox.argument(shape=("N", *x.shape[1:]), dtype=ox.from_numpy_dtype(x.dtype))
    return export(estimator, rows, method), x, 1e-6


def theirs(estimator: Any, _: str, x: Any) -> Any:
    """skl2onnx is at its best in float32, and is held to that precision."""
    rows = x.astype(np.float32) if x.dtype.kind == "f" else x
    options = {"locale": "C"} if x.dtype.kind == "U" else None
    return to_onnx(estimator, rows[:1], options=options), rows, 1e-3


def fault(convert: Callable[..., Any], estimator: Any, method: str, x: Any) -> str:
    try:
        model, rows, tolerance = convert(estimator, method, x)
        session = onnxruntime.InferenceSession(model.SerializeToString())
        result = session.run(None, {"X": rows[FRESH]})[0]
    except Exception as error:  # noqa: BLE001
        return f"refused: {' '.join(str(error).split())[:200]}"
    wanted = getattr(estimator, method)(x[FRESH].copy())
    wanted = wanted.toarray() if sparse.issparse(wanted) else wanted
    is_right = result.size == wanted.size and np.allclose(
        result.ravel(), wanted.ravel(), tolerance, tolerance, equal_nan=True
    )
    return "" if is_right else "WRONG"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="only these estimators")
    names = parser.parse_args().names
    threadpool_limits(1)
    warnings.simplefilter("ignore")
    logging.disable()
    onnxruntime.set_default_logger_severity(4)
    faults, plain, left_out = {}, set(), []
    for name, kind in all_estimators():
        if names and name not in names:
            continue
        estimator, is_plain = unfitted(kind)
        has_method = hasattr(kind, "predict") or hasattr(kind, "transform") or not is_plain
        if not has_method or not (case := fitted(estimator)):
            left_out.append(name)
            continue
        own, peer = faults[name] = fault(ours, *case), fault(theirs, *case)
        plain |= {name} if is_plain else set()
        if own:
            print(f"{name}{'' if peer else ' (skl2onnx has it)'}: {own}", flush=True)
    print(f"Without such a method on arrays: {', '.join(left_out)}")
    for title, group in (("With default parameters", plain), ("All", set(faults))):
        own_count, peer_count = (sum(not faults[name][side] for name in group) for side in (0, 1))
        lacking = sum(bool(faults[name][0]) and not faults[name][1] for name in group)
        counts = f"onnxarray {own_count}, skl2onnx {peer_count}, only skl2onnx {lacking}"
        print(f"{title}, of {len(group)}: {counts}")
    if any(own == "WRONG" for own, _ in faults.values()):
        raise SystemExit("a model is wrong")


if __name__ == "__main__":
    main()
