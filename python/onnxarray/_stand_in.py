"""Python numbers that stand in for sizes which are unknown while tracing.

A stand-in is a number to Python, and the lazy size to every array function. Arithmetic keeps both
sides. Whatever else Python does with the number is invisible in the graph, so `_tracing.py` checks
that it made no difference. One that outlives its trace, as in a cache, is only its number.
"""

import math
import operator
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, SupportsIndex

from ._convert import Conversion, register
from ._native.array import Array
from ._native.data_types import astype
from ._native.dtype import float64
from ._native.sizes import replace_hook, symbolic_shape


class Trial:
    """One choice of numbers for the sizes by name, where `None` covers all that have no name."""

    def __init__(self, numbers: Mapping[str | None, int]) -> None:
        self.numbers = numbers
        self.is_over = False
        # The sizes at which a comparison would turn out otherwise, and the line that made it.
        self.turning_points: dict[tuple[str | None, int], str] = {}

    @contextmanager
    def active(self) -> Iterator[None]:
        outer = replace_hook(self._size)
        try:
            yield
        finally:
            replace_hook(outer)
            self.is_over = True

    def _size(self, x: Array, axis: int) -> int:
        name = symbolic_shape(x)[axis]
        key = name if isinstance(name, str) and name in self.numbers else None
        size = _Int(self.numbers[key])
        size.lazy, size.trial, size.keys = x.dynamic_shape[axis], self, {key}
        size.at = operator.itemgetter(key)
        return size


class _StandIn:
    lazy: Array
    trial: Trial
    # The sizes that it depends on, and its number for any choice of them.
    keys: set[str | None]
    at: Callable[[Mapping[str | None, int]], Any]

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        number = _settled(self)
        return super().__reduce_ex__(protocol) if number is self else (type(number), (number,))


class _Int(_StandIn, int):
    __hash__ = int.__hash__


class _Float(_StandIn, float):
    __hash__ = float.__hash__


def _settled(operand: Any) -> Any:
    """The plain number of a stand-in whose trace is over, and all else as it is."""
    is_over = isinstance(operand, _StandIn) and operand.trial.is_over
    return operand.at(operand.trial.numbers) if is_over else operand


def with_lazy_sizes(result: Any) -> Any:
    """A function's result with an array for each stand-in, which is about to become a number."""
    if isinstance(_settled(result), _StandIn):
        return result.lazy
    if not isinstance(result, Mapping | tuple | list):
        return result
    parts = list(result.values() if isinstance(result, Mapping) else result)
    lazy = [with_lazy_sizes(part) for part in parts]
    if all(map(operator.is_, parts, lazy)):
        return result
    if isinstance(result, Mapping):
        return dict(zip(result, lazy, strict=True))
    return getattr(result, "_make", type(result))(lazy)


def _at(operand: Any) -> Callable[[Mapping[str | None, int]], Any]:
    return operand.at if isinstance(operand, _StandIn) else lambda _: operand


def _arithmetic(function: Callable[..., Any], *operands: Any) -> Any:
    operands = tuple(map(_settled, operands))
    if not any(isinstance(operand, _StandIn) for operand in operands):
        return function(*operands)
    if not all(
        isinstance(operand, _StandIn) or type(operand) in (int, float) for operand in operands
    ):
        return NotImplemented
    own = [operand for operand in operands if isinstance(operand, _StandIn)]
    parts = [_at(operand) for operand in operands]

    def at(numbers: Mapping[str | None, int]) -> Any:
        return function(*(part(numbers) for part in parts))

    number = at(own[0].trial.numbers)
    result = _Int(number) if isinstance(number, int) else _Float(number)

    def lazy(operand: Any) -> Any:
        if not isinstance(operand, _StandIn):
            return operand
        return operand.lazy if isinstance(number, int) else astype(operand.lazy, float64)

    result.lazy, result.at = function(*map(lazy, operands)), at
    result.trial, result.keys = own[0].trial, set().union(*(operand.keys for operand in own))
    return result


def _compare(function: Callable[[Any, Any], Any], own: _StandIn, other: Any) -> Any:
    if isinstance(other, Array):
        return NotImplemented
    is_leftover = isinstance(other, _StandIn) and other.trial.is_over != own.trial.is_over
    if is_leftover and function in (operator.eq, operator.ne):
        # A cache must not answer this trace with the numbers of an earlier one.
        return function is operator.ne
    other = _settled(other)
    if own.trial.is_over:
        return function(_settled(own), other)
    numbers, theirs = own.trial.numbers, _at(other)
    if isinstance(other, int | float) or hasattr(other, "__index__"):
        caller = sys._getframe(2)
        for key in own.keys | (other.keys if isinstance(other, _StandIn) else set()):

            def gap(size: int, key: str | None = key) -> Any:
                choice = {**numbers, key: size}
                return own.at(choice) - theirs(choice)

            for size in _around_root(gap):
                own.trial.turning_points.setdefault(
                    (key, size), f"{caller.f_code.co_filename}:{caller.f_lineno}"
                )
    return function(own.at(numbers), theirs(numbers))


def _around_root(gap: Callable[[int], Any]) -> range:
    """The positive sizes next to where `gap` changes its sign, found by bisection."""
    low, high = 1, 2**40
    try:
        sign = math.copysign(1, gap(high))
        if gap(high) == 0 or sign * gap(low) > 0:
            return range(0)
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (low, middle) if sign * gap(middle) > 0 else (middle, high)
    except (ArithmeticError, TypeError):
        return range(0)
    return range(max(low - 1, 1), high + 1)


def _define_operators() -> None:
    for name in ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow"):
        function = getattr(operator, name)
        setattr(_StandIn, f"__{name}__", lambda a, b, f=function: _arithmetic(f, a, b))
        setattr(_StandIn, f"__r{name}__", lambda a, b, f=function: _arithmetic(f, b, a))
    for name in ("neg", "abs"):
        function = getattr(operator, name)
        setattr(_StandIn, f"__{name}__", lambda a, f=function: _arithmetic(f, a))
    for name in ("lt", "le", "eq", "ne", "gt", "ge"):
        function = getattr(operator, name)
        setattr(_StandIn, f"__{name}__", lambda a, b, f=function: _compare(f, a, b))


class _Sizes(Conversion):
    def weak_scalar(self, scalar: object) -> Array | None:
        return scalar.lazy if isinstance(scalar, _StandIn) and not scalar.trial.is_over else None


_define_operators()
register(_Sizes())
