"""NumPy, with a bound on how far each right answer may be from its own.

This module is an array namespace. A bound is 0 where every bit is specified, and infinite where
the standard, or what fast math assumes, leaves the answer open. So a program needs no other proof
that a difference is a fault.
"""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, NamedTuple

import models
import numpy as np
import reference
from cases.elementwise import castable

OPEN = math.inf

#: Their results are items of their operands, or move no further than those do.
MOVES = {"abs", "negative", "maximum", "minimum", "max", "min", "clip", "sort", "where", "take"}
MOVES |= {"asarray", "reshape", "permute_dims", "moveaxis", "matrix_transpose", "expand_dims"}
MOVES |= {"squeeze", "flip", "roll", "tile", "repeat", "pad", "concat", "stack", "unstack", "tril"}
MOVES |= {"broadcast_to", "broadcast_arrays", "getitem", "assigned", "zeros_like", "full_like"}
ROUNDED = {"add", "subtract", "multiply", "divide", "sqrt", "astype"}
APPROXIMATE = {"exp", "log", "tanh", "pow"}
#: They add terms in any order.
SUMS = {"sum", "mean", "cumulative_sum", "matmul"}
DIVISIONS = {"divide", "floor_divide", "remainder"}
WRAPPING = {"add", "subtract", "multiply", "negative", "abs", "floor_divide"}
#: Which of two zeros they give is open.
ANY_ZERO = SUMS | {"maximum", "minimum", "max", "min", "clip", "sign"}
#: The sign of a zero in their last operand decides more than the sign of a zero.
READ_SIGNS = {"divide", "floor_divide", "copysign", "signbit"}


class Errors(NamedTuple):
    """The largest error of any item, in each math mode."""

    exact: float = 0
    fast: float = 0


@dataclass(eq=False)
class Bounded:
    value: np.ndarray
    errors: Errors
    zeros_have_signs: bool = True

    dtype = property(lambda self: self.value.dtype)
    T = property(lambda self: _apply("permute_dims", np.transpose, self))
    mT = property(lambda self: _apply("matrix_transpose", np.matrix_transpose, self))

    @property
    def dynamic_shape(self) -> "Bounded":
        errors = Errors(*(OPEN if error == OPEN else 0 for error in self.errors))
        return Bounded(np.array(self.value.shape, np.int64), errors)

    def __getitem__(self, key: Any) -> "Bounded":
        return _apply("getitem", np.ndarray.__getitem__, self, key)

    def __setitem__(self, key: Any, items: Any) -> None:
        def assigned(x: np.ndarray, key: Any, items: Any) -> np.ndarray:
            x = x.copy()
            x[key] = items
            return x

        vars(self).update(vars(_apply("assigned", assigned, self, key, items)))


def given(value: np.ndarray) -> Bounded:
    return Bounded(value, Errors(fast=0 if _is_ordinary(value) else OPEN))


def _apply(name: str, function: Callable[..., Any], *args: Any, **options: Any) -> Any:
    arrays: list[Bounded] = []

    def unwrap(x: Bounded) -> np.ndarray:
        arrays.append(x)
        return x.value

    plain, options = models.map_leaves(unwrap, Bounded, (args, options))
    results = function(*plain, **options)

    def bounded(result: Any) -> Bounded:
        step = _Step(name, args, options, arrays, np.asarray(result))
        exact = step.error(is_fast=False)
        errors = Errors(exact, max(exact, step.error(is_fast=True)))
        return Bounded(step.result, errors, step.zeros_have_signs())

    return models.map_leaves(bounded, (np.ndarray, np.generic), results)


@dataclass
class _Step:
    name: str
    args: tuple[Any, ...]
    options: dict[str, Any]
    #: All arrays among the arguments, also those in lists and keys.
    arrays: list[Bounded]
    result: np.ndarray

    @functools.cached_property
    def operands(self) -> list[np.ndarray]:
        """The numbers that an arithmetic step works on, in a type that holds any of them."""
        values = (x.value if isinstance(x, Bounded) else x for x in self.args)
        numbers = (x for x in values if isinstance(x, np.ndarray | int | float))
        dtype = self.arrays[0].dtype
        return [
            np.asarray(np.result_type(dtype, x).type(x) if np.isscalar(x) else x, np.longdouble)
            for x in numbers
        ]

    def zeros_have_signs(self) -> bool:
        is_open = self.name in ANY_ZERO or not all(x.zeros_have_signs for x in self.arrays)
        return not is_open or self.result.dtype.kind != "f" or bool(self.result.all())

    def error(self, is_fast: bool) -> float:
        inherited = max((x.errors[is_fast] for x in self.arrays), default=0)
        if inherited == OPEN or not self._is_specified(is_fast):
            return OPEN
        if self.result.dtype.kind != "f":
            return OPEN if inherited else 0
        if self.name in MOVES:
            return inherited
        if not inherited and self._has_one_answer(is_fast):
            return 0
        if self.name not in ROUNDED | APPROXIMATE | SUMS:
            return OPEN
        info = np.finfo(self.result.dtype)
        # The fused kernels of fast math lose small results.
        size = max(_largest(self.result), 1 if is_fast else float(info.smallest_normal))
        if self.name in SUMS:
            size = max(size, self._total * (1 if self._adds_exactly else self._terms))
        rounding = (8 if self.name in APPROXIMATE else 1) * float(info.eps) * size
        error = float(self._carried(is_fast) + rounding)
        return error if size + error < float(info.max) / 2 else OPEN

    def _is_specified(self, is_fast: bool) -> bool:
        name, result = self.name, self.result
        if name == "astype":
            source = self.arrays[0].value
            if castable(source, result.dtype.name).size < source.size:
                return False
        if name == "reshape" and len(self.arrays) > 1:
            # Tracing refuses sizes that only agree where a symbolic one is 0.
            counts = {math.prod(filter(None, x.shape)) for x in (self.arrays[0].value, result)}
            if len(counts) > 1:
                return False
        if name in READ_SIGNS:
            last = self.operands[-1]
            has_signs = not is_fast and getattr(self.args[-1], "zeros_have_signs", True)
            if not (has_signs or last.all()) or (name not in DIVISIONS and np.isnan(last).any()):
                return False
        if not is_fast:
            return True
        scalars = (x for x in [*self.args, *self.options.values()] if isinstance(x, float))
        if not all(_is_ordinary(np.asarray(x)) for x in [result, *scalars]):
            return False
        if name in DIVISIONS and not self.operands[1].all():
            return False
        return result.dtype.kind not in "iu" or not self._overflows()

    def _overflows(self) -> bool:
        if self.name in SUMS:
            return self._total > np.iinfo(self.result.dtype).max
        if self.name == "astype":
            return bool((np.trunc(self.operands[0]) != self.result).any())
        return self.name in WRAPPING and not self._is_lossless()

    def _is_lossless(self) -> bool:
        function = np.positive if self.name == "astype" else getattr(np, self.name)
        return bool((function(*self.operands) == self.result).all())

    def _has_one_answer(self, is_fast: bool) -> bool:
        """Whether exact operands give an exact result. Fast math may regroup what rounds."""
        if self.name in SUMS:
            return self.name != "mean" and self._adds_exactly
        if self.name in APPROXIMATE:
            return False
        if not is_fast or self.name not in ROUNDED | DIVISIONS:
            return True
        # A quotient may become a product with the reciprocal.
        reciprocals = [1 / self.operands[1]] if self.name == "divide" else []
        numbers = [*self.operands, *reciprocals, self.result]
        return all(_denominator(x) * _largest(x) < 2**16 for x in numbers) and self._is_lossless()

    @functools.cached_property
    def _total(self) -> float:
        """The largest sum of the magnitudes of finite terms."""
        magnitudes = (np.where(np.isfinite(x), abs(x), 0) for x in self.operands)
        options = {key: item for key, item in self.options.items() if key == "axis"}
        function = np.matmul if self.name == "matmul" else np.sum
        total = _largest(function(*magnitudes, **options))
        return total / max(self._terms, 1) if self.name == "mean" else total

    @property
    def _terms(self) -> int:
        x, axis = self.operands[0], -1 if self.name == "matmul" else self.options.get("axis")
        return x.size if axis is None else x.shape[axis]

    @functools.cached_property
    def _adds_exactly(self) -> bool:
        units = math.prod(_denominator(x) for x in self.operands) * self._total
        units *= self._terms if self.name == "mean" else 1
        return units <= 2 ** np.finfo(self.result.dtype).nmant

    def _carried(self, is_fast: bool) -> float:
        """How far the errors of the operands can move the result."""
        errors = [x.errors[is_fast] if isinstance(x, Bounded) else 0 for x in self.args]
        if not any(errors):
            return 0
        pairs = list(zip(self.operands, errors, strict=False))
        most = [np.float64(_largest(x) + error) for x, error in pairs]
        least = abs(pairs[-1][0]).min(initial=OPEN) - pairs[-1][1]
        match self.name:
            case "add" | "subtract" | "astype" | "tanh" | "mean":
                return sum(errors)
            case "sum" | "cumulative_sum":
                return self._terms * errors[0]
            case "multiply" | "matmul":
                terms = self._terms if self.name == "matmul" else 1
                return terms * (errors[0] * most[1] + errors[1] * most[0])
            case "pow":
                return errors[0] * most[1] * most[0] ** (most[1] - 1)
            case "exp":
                return np.expm1(errors[0]) * _largest(self.result)
            case "divide" if least > 0:
                return (errors[0] + errors[1] * _largest(self.result)) / least
            case "sqrt" if least > 0:
                return errors[0] / np.sqrt(least)
            case "log" if least > 0:
                return errors[0] / least
        return OPEN


def _largest(x: np.ndarray) -> float:
    largest = float(abs(x).max(initial=0))
    return OPEN if math.isnan(largest) else largest


def _denominator(x: np.ndarray) -> float:
    """A small power of two that makes each finite item whole."""
    fractions = np.modf(x[np.isfinite(x)])[0]
    return next((n for n in (1, 4, 16, 256) if not (fractions * n % 1).any()), OPEN)


def _is_ordinary(x: np.ndarray) -> bool:
    """Whether floats are so far from overflow that no regrouping by fast math reaches it."""
    return x.dtype.kind != "f" or _largest(x) < 1e12


@functools.cache
def __getattr__(name: str) -> Any:
    if name == "extra":
        return SimpleNamespace(pad=functools.partial(_apply, "pad", np.pad))
    member = getattr(reference, name)
    return member if isinstance(member, type) else functools.partial(_apply, name, member)


def _define_operators() -> None:
    def define(method: str, name: str) -> None:
        function = __getattr__(name)
        setattr(Bounded, f"__{method}__", lambda *operands: function(*operands))
        setattr(Bounded, f"__r{method}__", lambda x, other: function(other, x))

    operators = {"add": "add", "sub": "subtract", "mul": "multiply", "truediv": "divide"}
    operators |= {"mod": "remainder", "pow": "pow", "matmul": "matmul", "neg": "negative"}
    operators |= {"lt": "less", "gt": "greater", "ge": "greater_equal", "abs": "abs"}
    operators |= {"eq": "equal", "ne": "not_equal", "invert": "bitwise_invert"}
    operators |= {name: f"bitwise_{name}" for name in ["and", "or", "xor"]}
    for method, name in operators.items():
        define(method, name)


_define_operators()
