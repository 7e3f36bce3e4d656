"""The reference for `onnxarray.special`: SciPy in float64, rounded to the operands' float dtype."""

from typing import Any

import numpy as np
import scipy.special


def __getattr__(name: str) -> Any:
    function = getattr(scipy.special, name)

    def rounded_once(*operands: Any) -> Any:
        dtype = np.result_type(*operands)
        result = function(*(np.asarray(x, float) for x in operands))
        return result.astype(dtype if dtype.kind == "f" else float)

    return rounded_once
