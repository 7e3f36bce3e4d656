"""Branches and loops whose course is decided when the model runs.

They carry a *group*: an array, a scalar, `None`, or a tuple, list or dict of groups.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from ._creation import asarray
from ._groups import Layout
from ._native import control
from ._native.array import Array

__all__ = ["cond", "scan", "while_loop"]


def cond(pred: Array | bool, if_true: Callable[[], Any], if_false: Callable[[], Any]) -> Any:
    """The result of `if_true()` where `pred` holds, and else that of `if_false()`: ONNX's `If`.

    Each function is called once, may use arrays from outside, and returns an array or a tuple of
    them. Only the branch that is taken is computed, so `pred` can guard a bad index.

    Raises `TypeError` if the branches differ in structure or dtype, and `ValueError` if in rank.

    >>> x = ox.asarray([1, -2])
    >>> ox.cond(ox.sum(x) > 0, lambda: x, lambda: -x)
    array([-1,  2], dtype=int64)
    """
    layout = _layout("cond", "the true branch", "the false branch")
    return layout.pack(
        control.cond(
            asarray(pred), lambda _: layout.unpack(if_true()), lambda _: layout.unpack(if_false())
        )
    )


def while_loop(condition: Callable[[Any], Array], body: Callable[[Any], Any], initial: Any) -> Any:
    """Replaces a state by `body(state)` for as long as `condition(state)` holds: ONNX's `Loop`.

    The state starts as `initial`, an array or a tuple of them. `body` is called with lazy arrays:
    once, and again with a size unknown if it changes that size.

    Raises `TypeError` if it changes the state's structure or a dtype, and `ValueError` if a rank.

    >>> ox.while_loop(lambda n: n < 100, lambda n: n * 2, ox.asarray(1))
    array(128, dtype=int64)
    """
    state = _layout("while_loop", *_STATES)
    return state.pack(
        control.while_loop(
            lambda arrays: [asarray(condition(state.pack(arrays)))],
            lambda arrays: state.unpack(body(state.pack(arrays))),
            state.unpack(initial),
        )
    )


def scan(body: Callable[[Any, Any], tuple[Any, Any]], initial: Any, xs: Any) -> tuple[Any, Any]:
    """Carries a state from `initial` along the first axis of `xs`: ONNX's `Scan`.

    `body(state, x)` returns the next state and a `y`; `scan` returns the last state and the `y`s
    stacked. Each of these is an array, a tuple of them or `None`. `body` is called as in
    `while_loop`.

    Raises as `while_loop` does, and `ValueError` if the arrays of `xs` differ in length.

    >>> ox.scan(lambda total, x: (total + x, total), ox.asarray(0), ox.asarray([1, 2, 3]))
    (array(6, dtype=int64), array([0, 1, 3], dtype=int64))
    """
    state, x, y = (_layout("scan", *_STATES) for _ in range(3))
    first = state.unpack(initial)
    count = len(first)

    def step(arrays: list[Array]) -> list[Array]:
        pair = body(state.pack(arrays[:count]), x.pack(arrays[count:]))
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise TypeError("scan: the body has to return a pair, (state, y); y may be None")
        return state.unpack(pair[0]) + y.unpack(pair[1])

    last, ys = control.scan(step, first, x.unpack(xs))
    return state.pack(last), y.pack(ys)


_layout = partial(Layout, sorts_all=True)
_STATES = ("the initial state", "the state that the body returns")
