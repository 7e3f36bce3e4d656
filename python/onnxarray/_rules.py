"""Functions with a derivative that their author states."""

import inspect
from collections.abc import Callable, Sequence
from functools import update_wrapper
from typing import Any

from ._derivatives import Function, beside
from ._groups import Frame, Layout, split
from ._native import transforms
from ._native.array import Array
from ._native.creation import zeros_like

__all__ = ["custom_jvp", "custom_vjp"]


class _Custom:
    _IS_REVERSE: bool

    def __init__(self, f: Function, nondiff_argnums: Sequence[int] = ()) -> None:
        update_wrapper(self, f)
        self._f, self._nondiff_argnums = f, tuple(nondiff_argnums)
        self._rules: tuple[Function, ...] = ()

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        name = type(self).__name__
        if not self._rules:
            raise TypeError(f"{name}: no rule is defined; call def{name[-3:]} first")
        if kwargs or inspect.isfunction(self._f):
            bound = inspect.signature(self._f).bind(*args, **kwargs)
            bound.apply_defaults()
            if bound.kwargs:
                raise TypeError(f"{name}: a rule cannot take {', '.join(bound.kwargs)} by name")
            args = bound.args
        fixed = {position: args[position] for position in sorted(self._nondiff_argnums)}
        arrays, frame = split(tuple(own for i, own in enumerate(args) if i not in fixed))
        outputs = Layout(name, "the result", "the tangent that the rule returns")

        def whole(arrays: list[Array]) -> list[Any]:
            rest = iter(frame.fill(arrays))
            return [fixed[i] if i in fixed else next(rest) for i in range(len(args))]

        def rule(x: list[Array], given: list[Array]) -> list[Array]:
            return self._apply(list(fixed.values()), whole(x), frame, x, given, outputs)

        def f(x: list[Array]) -> list[Array]:
            return outputs.unpack(self._f(*whole(x)))

        return outputs.pack(transforms.with_rule(f, rule, self._IS_REVERSE, arrays))

    _apply: Callable[..., list[Array]]


class custom_jvp(_Custom):
    """`f` with a derivative of its own, in both modes, which `defjvp` states.

    The arguments at `nondiff_argnums` have no derivative, and come first in the rule's.

    >>> rounded = ox.custom_jvp(lambda x: ox.round(x))
    >>> _ = rounded.defjvp(lambda primals, tangents: (rounded(*primals), tangents[0]))
    >>> ox.grad(rounded)(1.2)
    array(1., dtype=float64)
    """

    _IS_REVERSE = False

    def defjvp(self, rule: Function) -> Function:
        """Sets `rule(primals, tangents)`, which returns the result and its tangent."""
        self._rules = (rule,)
        return rule

    def _apply(
        self,
        fixed: list[Any],
        _: list[Any],
        frame: Frame,
        x: list[Array],
        dx: list[Array],
        outputs: Layout,
    ) -> list[Array]:
        still = frame._replace(leaves=tuple(own if own is Array else 0.0 for own in frame.leaves))
        pair = self._rules[0](*fixed, frame.fill(x), still.fill(dx))
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise TypeError("custom_jvp: the rule has to return a pair, (result, tangent)")
        return beside(outputs.unpack(pair[0]), outputs.leaves(pair[1]))


class custom_vjp(_Custom):
    """Like `custom_jvp`, with the rule in reverse, which `defvjp` states.

    >>> clipped = ox.custom_vjp(lambda x: x)
    >>> clipped.defvjp(lambda x: (x, None), lambda _, ct: (ox.clip(ct, -1.0, 1.0),))
    >>> ox.grad(lambda x: 5 * clipped(x))(2.0)
    array(1., dtype=float64)
    """

    _IS_REVERSE = True

    def defvjp(self, fwd: Function, bwd: Function) -> None:
        """Sets `fwd(*args)`, which returns the result and any residuals, and `bwd(residuals, ct)`,
        which returns a tuple with the cotangent of each argument, or `None` for zero."""
        self._rules = (fwd, bwd)

    def _apply(
        self,
        fixed: list[Any],
        args: list[Any],
        frame: Frame,
        x: list[Array],
        dy: list[Array],
        outputs: Layout,
    ) -> list[Array]:
        (fwd, bwd), operands = self._rules, frame.fill(x)
        found = bwd(*fixed, fwd(*args)[1], outputs.pack(dy))
        if not isinstance(found, tuple | list) or len(found) != len(operands):
            raise TypeError(f"custom_vjp: bwd has to return a tuple of {len(operands)} cotangents")
        cotangents = []
        for operand, own in zip(operands, found, strict=True):
            layout = Layout("custom_vjp", "an argument", "its cotangent")
            primals = layout.leaves(operand)
            given = [None] * len(primals) if own is None else layout.leaves(own)
            pairs = zip(primals, given, strict=True)
            cotangents += [
                zeros_like(p) if t is None else t for p, t in pairs if isinstance(p, Array)
            ]
        return beside(x, cotangents)
