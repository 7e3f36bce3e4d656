"""Python numbers that stand in for sizes which are unknown while tracing.

A stand-in is a number to Python, and the lazy size to every array function. An array's numbers come
from the library's algebra of sizes, so they are related as the sizes are. Python's own arithmetic,
which has floats too, keeps both sides. Whatever else Python does with the number is invisible in
the graph, so `_tracing.py` checks that it made no difference. One that outlives its trace, as in a
cache, is only its number.
"""

import operator
import sys
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import pairwise, product
from typing import Any, SupportsIndex

from ._convert import Conversion, register
from ._native.array import Array
from ._native.data_types import astype
from ._native.dtype import float64
from ._native.sizes import replace_hook, shape_given

# A number for each size by name, where `None` covers all that no name or formula describes.
Numbers = dict[str | None, int]


class ImpossibleSizeError(OverflowError):
    """Some numbers make a size so large that no array has it, and the algebra cannot tell it."""


class Trial:
    """One choice of numbers for a trace."""

    def __init__(self, numbers: Numbers) -> None:
        self.numbers = numbers
        self.is_over = False
        self.is_consulted = False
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
        def at(numbers: Numbers) -> int:
            if (size := shape_given(x, numbers)[axis]) >= 2**62:
                raise ImpossibleSizeError(f"a size of {size} or more is too large")
            return size

        self.is_consulted = True
        size = _Int(at(self.numbers))
        size.lazy, size.trial, size.at = x.dynamic_shape[axis], self, at
        return size


class _StandIn:
    lazy: Array
    trial: Trial
    # Its number for any choice.
    at: Callable[[Numbers], Any]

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


def _at(operand: Any) -> Callable[[Numbers], Any]:
    return operand.at if isinstance(operand, _StandIn) else lambda _: operand


def _arithmetic(function: Callable[..., Any], *operands: Any) -> Any:
    operands = tuple(map(_settled, operands))
    if not any(isinstance(operand, _StandIn) for operand in operands):
        return function(*operands)
    if not all(
        isinstance(operand, _StandIn) or type(operand) in (int, float) for operand in operands
    ):
        return NotImplemented
    trial = next(operand.trial for operand in operands if isinstance(operand, _StandIn))
    parts = [_at(operand) for operand in operands]

    def at(numbers: Numbers) -> Any:
        return function(*(part(numbers) for part in parts))

    number = at(trial.numbers)
    result = _Int(number) if isinstance(number, int) else _Float(number)

    def lazy(operand: Any) -> Any:
        if not isinstance(operand, _StandIn):
            return operand
        return operand.lazy if isinstance(number, int) else astype(operand.lazy, float64)

    result.lazy, result.trial, result.at = function(*map(lazy, operands)), trial, at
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
        where = f"{caller.f_code.co_filename}:{caller.f_lineno}"
        # Equality may hold at a single size, which only the orders on its two sides reveal.
        orders = (
            (operator.lt, operator.le) if function in (operator.eq, operator.ne) else [function]
        )
        for key, order in product(numbers, orders):

            def outcome(size: int, key: str | None = key, order: Any = order) -> Any:
                choice = {**numbers, key: size}
                return order(own.at(choice), theirs(choice))

            for size in _around_first_change(outcome):
                own.trial.turning_points.setdefault((key, size), where)
    return function(own.at(numbers), theirs(numbers))


def _around_first_change(outcome: Callable[[int], Any]) -> tuple[int, ...]:
    """Two adjacent sizes with different outcomes, between the first powers of two that have such."""
    outcomes = {}
    for size in (2**exponent for exponent in range(41)):
        with suppress(ArithmeticError, TypeError):
            outcomes[size] = outcome(size)
    for (low, before), (high, after) in pairwise(outcomes.items()):
        if before != after:
            with suppress(ArithmeticError, TypeError):
                turn = bisect_left(range(high), True, low, key=lambda size: outcome(size) == after)
                return turn - 1, turn
    return ()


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
