"""NumPy's functions that choose items by position or by condition."""

import functools
from typing import Any

import onnxarray as ox

from ._table import (
    FUNCTIONS,
    Function,
    along,
    axes_of,
    cast,
    choice,
    entry,
    operand,
    part,
    provided,
    ravel,
    sizes,
    truth,
)


def _within(indices: Any, size: Any, mode: str) -> Any:
    if mode == "raise":
        return indices
    return indices % size if mode == "wrap" else ox.clip(indices, 0, size - 1)


@entry
def _take(a: Any, indices: Any, axis: Any = None, *, mode: str = "raise") -> Any:
    choice("take", "mode", mode, "raise", "wrap", "clip")
    a, axis = along(a, axis)
    return part(a, axis, _within(cast(indices, ox.int64), sizes(a)[axis], mode))


@entry
def _delete(arr: Any, obj: Any, axis: Any = None) -> Any:
    arr, axis = along(arr, axis)
    is_kept = ox.ones(sizes(arr)[axis], dtype=ox.bool)
    is_kept[list(obj) if isinstance(obj, tuple) else obj] = False
    return _take(arr, ox.nonzero(is_kept)[0], axis)


@entry
def _diagonal(a: Any, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Any:
    return ox.linalg.diagonal(ox.moveaxis(a, (axis1, axis2), (-2, -1)), offset=offset)


@entry
def _where(condition: Any, /, *choices: Any) -> Any:
    return ox.where(truth(condition), *map(operand, choices)) if choices else ox.nonzero(condition)


@entry
def _choose(a: Any, choices: Any, *, mode: str = "raise") -> Any:
    choice("choose", "mode", mode, "raise", "wrap", "clip")
    options = list(map(operand, choices))
    is_typed = any(isinstance(x, ox.Array) for x in options)
    dtype = ox.result_type(*options) if is_typed else None
    a = _within(cast(a, ox.int64), len(options), mode)
    a = provided("choose", a, a >= 0, "a choice") if mode == "raise" else a
    a, *options = ox.broadcast_arrays(a, *(ox.asarray(x, dtype=dtype) for x in options))
    return ox.take_along_axis(ox.stack(options), a[None, ...], axis=0)[0, ...]


@entry
def _select(condlist: Any, choicelist: Any, default: Any = 0) -> Any:
    return ox.extra.select(list(map(ox.asarray, condlist)), list(choicelist), operand(default))


@entry
def _piecewise(x: Any, condlist: Any, funclist: Any) -> Any:
    masks = list(map(truth, condlist if isinstance(condlist, list | tuple) else [condlist]))
    if len(funclist) > len(masks):
        masks.append(~functools.reduce(ox.logical_or, masks))
    result = ox.zeros_like(x)
    for mask, piece in zip(masks, funclist, strict=True):
        result[mask] = ox.asarray(piece(x[mask]) if callable(piece) else piece, dtype=x.dtype)
    return result


@entry
def _apply_along_axis(func1d: Function, axis: int, arr: Any, *args: Any, **kwargs: Any) -> Any:
    (axis,), moved = axes_of(arr, axis), ox.moveaxis(arr, axis, -1)
    *others, length = sizes(moved)
    rows = ox.reshape(moved, (functools.reduce(lambda m, n: m * n, others, 1), length))
    _, results = ox.scan(
        lambda state, row: (state, ox.asarray(func1d(row, *args, **kwargs))), ox.asarray(0), rows
    )
    results = ox.reshape(results, [*others, *sizes(results)[1:]])
    added = range(results.ndim - len(others))
    return ox.moveaxis(results, [len(others) + i for i in added], [axis + i for i in added])


@entry
def _unravel_index(indices: Any, shape: Any, order: str = "C") -> Any:
    choice("unravel_index", "order", order, "C", "F")
    step, rest, positions = -1 if order == "C" else 1, cast(indices, ox.int64), []
    for size in list(shape)[::step]:
        positions.append(rest % size)
        rest = rest // size
    return tuple(provided("unravel_index", x, rest == 0, "an index") for x in positions[::step])


@entry
def _ix_(*args: Any) -> Any:
    vectors = [ox.nonzero(x)[0] if x.dtype == ox.bool else x for x in map(ox.asarray, args)]
    return tuple(
        x[(None,) * i + (...,) + (None,) * (len(args) - i - 1)] for i, x in enumerate(vectors)
    )


FUNCTIONS |= {
    "argwhere": lambda a: ox.stack(ox.nonzero(a), axis=1),
    "compress": lambda condition, a, axis=None: _take(a, ox.nonzero(condition)[0], axis),
    "extract": lambda condition, arr: ravel(arr)[ravel(truth(condition))],
    "flatnonzero": lambda a: ox.nonzero(ravel(a))[0],
    "nonzero": lambda a: ox.nonzero(a),
    "take_along_axis": lambda arr, indices, axis=-1: ox.take_along_axis(
        along(arr, axis)[0], indices, axis=axis or 0
    ),
}
