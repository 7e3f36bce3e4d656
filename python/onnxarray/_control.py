"""Branches and loops whose course is decided when the model runs.

They carry a *group*: an array, a scalar, `None`, or a tuple, list or dict of groups.
"""

from collections.abc import Callable, Iterator
from typing import Any

from ._creation import asarray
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
    layout = _Layout("cond", "the true branch", "the false branch")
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
    state = _Layout("while_loop", *_STATES)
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
    state, x, y = (_Layout("scan", *_STATES) for _ in range(3))
    first = state.unpack(initial)
    count = len(first)

    def step(arrays: list[Array]) -> list[Array]:
        pair = body(state.pack(arrays[:count]), x.pack(arrays[count:]))
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise TypeError("scan: the body has to return a pair, (state, y); y may be None")
        return state.unpack(pair[0]) + y.unpack(pair[1])

    results = control.scan(step, first, x.unpack(xs))
    return state.pack(results[:count]), y.pack(results[count:])


_STATES = ("the initial state", "the state that the body returns")


class _Layout:
    """The structure of the first group that it unpacks, which any later one has to share."""

    def __init__(self, function: str, *roles: str) -> None:
        self._function, self._roles = function, roles
        self._templates: list[object] = []

    def unpack(self, group: object) -> list[Array]:
        arrays: list[Array] = []

        def collect(leaf: object) -> str:
            arrays.append(asarray(leaf))
            return "array"

        self._templates.append(_map(collect, group))
        first, last = self._templates[0], self._templates[-1]
        if first != last:
            raise TypeError(
                f"{self._function}: {self._roles[0]} is {first!r}, but {self._roles[1]} is {last!r}"
            )
        return arrays

    def pack(self, arrays: list[Array]) -> Any:
        remaining: Iterator[Array] = iter(arrays)
        return _map(lambda _: next(remaining), self._templates[0])


def _map(function: Callable[[object], object], group: object) -> object:
    if isinstance(group, dict):
        return {key: _map(function, group[key]) for key in sorted(group)}
    if isinstance(group, tuple | list):
        parts = [_map(function, part) for part in group]
        # A named tuple is made from an iterable by `_make`.
        return getattr(type(group), "_make", type(group))(parts)
    return None if group is None else function(group)
