"""Counts the estimators of scikit-learn that export, beside those that skl2onnx converts.

Each is fitted with default parameters. Its model counts if `predict`, or else `transform`, agrees
with the estimator on rows that neither the fit nor the export has seen.
"""

import argparse
import logging
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import onnxarray as ox
import onnxruntime
from onnxarray.sklearn import export
from scipy import sparse
from skl2onnx import to_onnx
from sklearn.base import is_classifier
from sklearn.datasets import make_blobs
from sklearn.utils import all_estimators, get_tags

FITTED, FRESH = slice(0, 120), slice(120, None)


def fitted(kind: type) -> tuple[Any, str, Any] | None:
    """The estimator, its main method and rows, unless it needs parameters or other input."""
    x, labels = make_blobs(150, 4, centers=3, cluster_std=0.3, center_box=(2, 4), random_state=0)
    try:
        estimator = kind()
        tags = get_tags(estimator)
        if "random_state" in estimator.get_params():
            estimator.set_params(random_state=0)
        x = x.round() if tags.input_tags.categorical else x
        y = labels if is_classifier(estimator) or tags.transformer_tags else labels + x[:, 0]
        y = y if tags.target_tags.single_output else np.c_[y, x[:, 1]]
        estimator.fit(x[FITTED].copy(), y[FITTED])
        method = "predict" if hasattr(estimator, "predict") else "transform"
        getattr(estimator, method)(x[FRESH].copy())
    except Exception:  # noqa: BLE001
        return None
    return estimator, method, x


def ours(estimator: Any, method: str, x: Any) -> Any:
    return export(estimator, ox.argument(shape=("N", 4), dtype=ox.float64), method), x, 1e-6


def theirs(estimator: Any, _: str, x: Any) -> Any:
    """skl2onnx is at its best in float32, and is held to that precision."""
    return to_onnx(estimator, x[:1].astype(np.float32)), x.astype(np.float32), 1e-3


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
    warnings.simplefilter("ignore")
    logging.disable()
    onnxruntime.set_default_logger_severity(4)
    faults = {}
    for name, kind in all_estimators():
        if (not names or name in names) and (case := fitted(kind)):
            own, peer = faults[name] = fault(ours, *case), fault(theirs, *case)
            if own:
                print(f"{name}{'' if peer else ' (skl2onnx has it)'}: {own}", flush=True)
    own_count, peer_count = (sum(not pair[side] for pair in faults.values()) for side in (0, 1))
    lacking = sum(bool(own) and not peer for own, peer in faults.values())
    print(f"Of {len(faults)}: onnxarray {own_count}, skl2onnx {peer_count}, only it {lacking}")
    if any(own == "WRONG" for own, _ in faults.values()):
        raise SystemExit("a model is wrong")


if __name__ == "__main__":
    main()
