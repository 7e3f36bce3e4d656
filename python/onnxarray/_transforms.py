"""The transforms that keep a function's meaning: `vmap`, `jit` and `function`."""

import operator
import re
from functools import lru_cache, partial, wraps
from typing import Any

from ._creation import asarray
from ._derivatives import Function
from ._groups import Frame, Layout, Structure, flatten, split
from ._native import transforms
from ._native.array import Array

__all__ = ["function", "jit", "vmap"]


def vmap(f: Function, in_axes: Any = 0, out_axes: Any = 0) -> Function:
    """A function that applies `f` to each row of its arguments, and stacks the results.

    Args:
        f: It is called once for each call, with lazy arrays for what is mapped.
        in_axes: The axis of the rows, or `None` for what all rows share. It is one for all
            arguments, or a tuple with an item for each, and so on within a group. Keyword arguments
            are mapped along axis 0.
        out_axes: The same for the results.

    >>> ox.vmap(lambda row, i: row[i])(ox.asarray([[1, 2], [3, 4]]), ox.asarray([1, 0]))
    array([2, 3], dtype=int64)
    """

    @wraps(f)
    def mapped(*args: Any, **kwargs: Any) -> Any:
        leaves, structure = flatten((args, kwargs))
        axes = _each(in_axes, flatten(args)[1], "in_axes") + _each(0, flatten(kwargs)[1], "")
        outputs = Layout("vmap")

        def of_row(rows: list[Array]) -> tuple[list[Array], list[int | None]]:
            rest, pairs = iter(rows), zip(leaves, axes, strict=True)
            args, kwargs = structure.fill(
                own if axis is None else next(rest) for own, axis in pairs
            )
            result = f(*args, **kwargs)
            return outputs.unpack(result), _each(out_axes, flatten(result)[1], "out_axes")

        stacks = [asarray(own) for own, axis in zip(leaves, axes, strict=True) if axis is not None]
        return outputs.pack(transforms.vmap(of_row, stacks, [n for n in axes if n is not None]))

    return mapped


def _each(axes: Any, structure: Structure, role: str) -> list[int | None]:
    """The axis of each leaf, from axes that may stand for whole groups."""
    if not isinstance(axes, tuple | list | dict):
        axis = None if axes is None else operator.index(axes)
        if structure.kind is Array:
            return [axis]
        return [own for part in structure.parts for own in _each(axis, part, role)]
    keys = set(axes) if isinstance(axes, dict) else set()
    if keys != set(structure.keys) or len(axes) != len(structure.parts):
        raise ValueError(f"vmap: {role} has {axes!r} for {structure!r}")
    pairs = zip([axes[key] for key in structure.keys] or axes, structure.parts, strict=True)
    return [axis for own, part in pairs for axis in _each(own, part, role)]


def jit(f: Function) -> Function:
    """`f`, which on values is traced once and then takes one run of an optimized session a call.

    A trace serves all arrays of the same dtypes and ranks, with equal other arguments, which have to
    be hashable. If `f` reads a shape, it gets numbers, and the trace serves only those. On lazy
    arrays it is just `f`.

    >>> centred = ox.jit(lambda x: x - ox.mean(x))
    >>> centred(ox.asarray([1.0, 3.0]))
    array([-1.,  1.], dtype=float64)
    """

    @lru_cache(maxsize=64)
    def compiled(frame: Frame, _exactly: object) -> transforms.Jit:
        return transforms.Jit(partial(_on_arrays, f, frame))

    @wraps(f)
    def jitted(*args: Any, **kwargs: Any) -> Any:
        arrays, frame = split((args, kwargs))
        # 1, 1.0 and True are equal, and so are 0.0 and -0.0.
        exactly = tuple([repr(own) for own in frame.leaves if isinstance(own, _NUMBERS)])
        try:
            native = compiled(frame, exactly)
        except TypeError as error:
            raise TypeError(
                f"jit: an argument is no array, so it has to be hashable: {error}"
            ) from None
        results, outputs = native(arrays)
        return outputs.fill(results)

    return jitted


_NUMBERS = (int, float, complex)


def _on_arrays(f: Function, frame: Frame, arrays: list[Array]) -> tuple[list[Array], Frame]:
    args, kwargs = frame.fill(arrays)
    return split(f(*args, **kwargs))


def function(f: Function | None = None, name: str | None = None) -> Function:
    """`f` as a function that a model stores once, as a `FunctionProto`, and calls at each use.

    Args:
        f: It is traced for each call, and on values just called. Without it, this is a decorator.
        name: ASCII letters, digits and underscores; by default the name of `f`. Calls that need
            other nodes, as for another rank, get functions of their own: `name_2` and so on.

    >>> block = ox.function(lambda x: ox.exp(x) + x, name="block")
    >>> x = ox.argument(shape=("N",), dtype=ox.float32)
    >>> [own.name for own in ox.build({"x": x}, {"y": block(block(x))}).functions]
    ['block']
    """
    if f is None:
        return partial(function, name=name)
    default = re.sub(r"\W", "", getattr(f, "__name__", ""), flags=re.ASCII) or "function"

    @wraps(f)
    def called(*args: Any, **kwargs: Any) -> Any:
        (arrays, frame), outputs = split((args, kwargs)), []

        def body(arrays: list[Array]) -> list[Array]:
            results, own = _on_arrays(f, frame, arrays)
            outputs.append(own)
            return results

        results = transforms.function(body, default if name is None else name, arrays)
        return outputs[0].fill(results)

    return called
