"""Work on a few rows at a time, so that no array is as large as rows times something wide."""

from typing import Any

import onnxarray as ox

from ._methods import Function
from ._tables import Sparse, dense, height_of, width_of

# A block's largest array stays in the processor's cache, and narrower work needs no blocks.
_BLOCK_ITEMS, _NARROW = 2**17, 128


def in_blocks(function: Function, X: Any, width: int = 0) -> Any:
    """A row-wise `function` of dense rows, which makes `width` items of each."""
    width = max(width, width_of(X)) if isinstance(X, Sparse) else width
    if width <= _NARROW:
        return function(dense(X))
    rows, most = height_of(X), max(_BLOCK_ITEMS // width, 8)

    def several() -> Any:
        count = (rows + (most - 1)) // most
        if isinstance(X, Sparse):
            run = X.dealt(count, most)
            _, results = ox.scan(lambda _, at: (None, function(run(at))), None, ox.arange(count))
        else:
            x, positions = dense(X), ox.minimum(ox.arange(count * most), rows - 1)
            blocks = ox.reshape(ox.take(x, positions, axis=0), (count, most, width_of(x)))
            _, results = ox.scan(lambda _, block: (None, function(block)), None, blocks)
        joined = ox.reshape(results, (count * most, *results.dynamic_shape[2:]))
        return ox.take(joined, ox.arange(rows), axis=0)

    # One block needs no loop, which would cost a single row more than its own work.
    return ox.cond(rows > most, several, lambda: function(dense(X)))
