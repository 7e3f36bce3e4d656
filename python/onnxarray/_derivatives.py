"""Derivatives of functions on groups of arrays, with JAX's names and meanings."""

import operator
from collections.abc import Callable, Iterable, Sequence
from functools import wraps
from typing import Any

from ._creation import asarray
from ._groups import Layout, is_array, split
from ._native import transforms
from ._native.array import Array

__all__ = ["grad", "hessian", "jacobian", "jvp", "stop_gradient", "value_and_grad", "vjp"]

Function = Callable[..., Any]


def grad(f: Function, argnums: int | Sequence[int] = 0, has_aux: bool = False) -> Function:
    """The gradient of `f`, which returns a real float of rank 0.

    Args:
        f: It is called once for each call, with lazy arrays at `argnums`. All else is constant.
        argnums: The position of the argument to differentiate, or several for a tuple of gradients.
            An argument is an array, or a tuple, list or dict of them.
        has_aux: `f` returns `(value, aux)`, and the result returns `(gradient, aux)`.

    >>> ox.grad(lambda x: ox.sum(x**3))(ox.asarray([1.0, 2.0]))
    array([ 3., 12.], dtype=float64)
    """
    both = value_and_grad(f, argnums, has_aux)

    @wraps(f)
    def gradient(*args: Any, **kwargs: Any) -> Any:
        value, slopes = both(*args, **kwargs)
        return (slopes, value[1]) if has_aux else slopes

    return gradient


def value_and_grad(
    f: Function, argnums: int | Sequence[int] = 0, has_aux: bool = False
) -> Function:
    """Like `grad`, but the result returns what `f` does, and then the gradient.

    >>> ox.value_and_grad(lambda x: x * x)(3.0)
    (array(9., dtype=float64), array(6., dtype=float64))
    """

    @wraps(f)
    def both(*args: Any, **kwargs: Any) -> tuple[Any, Any]:
        flat = _Flat("grad", *_partial(f, argnums, args, kwargs), has_aux)
        results, slopes = transforms.value_and_grad(flat, flat.operands)
        value, *aux = flat.results(results)
        if not isinstance(value, Array):
            raise TypeError("grad: the function returns a group, not an array; see has_aux")
        return (value, *aux) if has_aux else value, flat.inputs.pack(slopes)

    return both


def jvp(
    f: Function, primals: Sequence[Any], tangents: Sequence[Any], has_aux: bool = False
) -> tuple[Any, ...]:
    """`f(*primals)`, its derivative in the direction of `tangents`, and with `has_aux` the aux.

    >>> ox.jvp(lambda x, y: x * y, (2.0, 3.0), (1.0, 0.0))
    (array(6., dtype=float64), array(3., dtype=float64))
    """
    if not isinstance(primals, tuple | list) or not isinstance(tangents, tuple | list):
        raise TypeError("jvp: primals and tangents are tuples, with an item for each argument")
    flat = _Flat("jvp", lambda own: f(*own), tuple(primals), has_aux)
    given = beside(flat.operands, flat.inputs.leaves(tuple(tangents)))
    results, found = transforms.jvp(flat, flat.operands, given)
    value, *aux = flat.results(results)
    return value, flat.outputs.pack(found), *aux


def vjp(f: Function, *primals: Any, has_aux: bool = False) -> tuple[Any, ...]:
    """`f(*primals)`, a function from its cotangent to those of `primals`, and with `has_aux` the aux.

    >>> y, pullback = ox.vjp(lambda x: x * x, ox.asarray([1.0, 3.0]))
    >>> pullback(y)
    (array([ 2., 54.], dtype=float64),)
    """
    flat = _Flat("vjp", lambda own: f(*own), primals, has_aux)
    results, native = transforms.vjp(flat, flat.operands)

    def pullback(cotangent: Any) -> Any:
        return flat.inputs.pack(native.apply(beside(results, flat.outputs.leaves(cotangent))))

    value, *aux = flat.results(results)
    return value, pullback, *aux


def jacobian(f: Function, argnums: int | Sequence[int] = 0, has_aux: bool = False) -> Function:
    """Like `grad`, for results of any shape: each derivative has a result's axes, then an operand's.

    >>> ox.jacobian(lambda x: x * x)(ox.asarray([1.0, 3.0])).tolist()
    [[2.0, 0.0], [0.0, 6.0]]
    """

    @wraps(f)
    def slopes(*args: Any, **kwargs: Any) -> Any:
        flat = _Flat("jacobian", *_partial(f, argnums, args, kwargs), has_aux)
        results, native = transforms.vjp(flat, flat.operands)
        found = flat.outputs.pack(flat.inputs.pack(native.jacobian(i)) for i in range(len(results)))
        return (found, flat.results(results)[1]) if has_aux else found

    return slopes


def hessian(f: Function, argnums: int | Sequence[int] = 0, has_aux: bool = False) -> Function:
    """The `jacobian` of the jacobian of `f`.

    >>> ox.hessian(ox.prod)(ox.asarray([2.0, 3.0])).tolist()
    [[0.0, 1.0], [1.0, 0.0]]
    """
    return jacobian(jacobian(f, argnums, has_aux), argnums, has_aux)


def stop_gradient(x: Any) -> Any:
    """The same array or group, as a constant for every derivative.

    >>> ox.grad(lambda x: x * ox.stop_gradient(x))(3.0)
    array(3., dtype=float64)
    """
    arrays, frame = split(x)
    return frame.fill(transforms.stop_gradient(arrays))


def beside(primals: Iterable[Array], tangents: Iterable[object]) -> list[Array]:
    """Tangents as arrays, where a Python number takes the dtype of its primal."""
    pairs = zip(primals, tangents, strict=False)
    return [asarray(own, dtype=None if is_array(own) else x.dtype) for x, own in pairs]


def _partial(
    f: Function, argnums: int | Sequence[int], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> tuple[Function, Any]:
    """`f` as a function of the arguments at `argnums` alone, and those arguments."""
    numbers = argnums if isinstance(argnums, Sequence) else [argnums]
    if not all(-len(args) <= operator.index(number) < len(args) for number in numbers):
        raise TypeError(f"argnums is {argnums}, but {len(args)} arguments are given by position")
    positions = [number % len(args) for number in numbers]
    if len(set(positions)) < len(positions):
        raise ValueError(f"argnums {argnums} names an argument twice")

    def of_chosen(chosen: Any) -> Any:
        given = dict(zip(positions, chosen if numbers is argnums else [chosen], strict=True))
        return f(*(given.get(position, own) for position, own in enumerate(args)), **kwargs)

    chosen = tuple(args[position] for position in positions)
    return of_chosen, chosen if numbers is argnums else chosen[0]


class _Flat:
    """A function of one group as one on lists of arrays. Those of its aux come last."""

    def __init__(self, name: str, f: Function, operand: object, has_aux: bool) -> None:
        self._name, self._f, self._has_aux = name, f, has_aux
        self.inputs = Layout(name, "the group of primals", "that of tangents")
        self.outputs = Layout(name, "the result", "its cotangent")
        self.operands = self.inputs.unpack(operand)

    def __call__(self, arrays: list[Array]) -> list[Array]:
        result, aux = self._f(self.inputs.pack(arrays)), None
        if self._has_aux:
            if not isinstance(result, tuple | list) or len(result) != 2:
                raise TypeError(f"{self._name}: with has_aux, the function returns (value, aux)")
            result, aux = result
        others, self._aux = split(aux)
        return self.outputs.unpack(result) + transforms.stop_gradient(others)

    def results(self, arrays: Iterable[Array]) -> list[Any]:
        """The result, and the aux if there is one."""
        rest = iter(arrays)
        return [self.outputs.pack(rest), self._aux.fill(rest)][: 1 + self._has_aux]
