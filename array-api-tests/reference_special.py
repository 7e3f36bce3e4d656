"""The reference for `onnxarray.special`: SciPy in float64, rounded to the operands' float dtype."""

from typing import Any

import numpy as np
import scipy.special


def _expit(x: Any) -> Any:
    """SciPy's gives 0 where the result is subnormal."""
    return 1 / (1 + np.exp(-x.astype(np.longdouble)))


def __getattr__(name: str) -> Any:
    function = _expit if name == "expit" else getattr(scipy.special, name)

    def rounded_once(*operands: Any) -> Any:
        dtype = np.result_type(*operands)
        result = function(*(np.asarray(x, float) for x in operands))
        return result.astype(dtype if dtype.kind == "f" else float)

    return rounded_once
