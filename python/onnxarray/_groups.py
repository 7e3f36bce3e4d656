"""Groups, which control flow and transforms take: a leaf, `None`, or a tuple, list or dict of groups."""

from collections import OrderedDict
from collections.abc import Iterable, Iterator
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np

from ._creation import asarray
from ._native.array import Array


class Structure(NamedTuple):
    """A group without its leaves. It is hashable."""

    kind: type[Any]
    keys: tuple[Any, ...] = ()
    parts: tuple["Structure", ...] = ()

    def fill(self, leaves: Iterable[object]) -> Any:
        """The group that holds the next of `leaves`."""
        return self._filled(iter(leaves))

    def _filled(self, leaves: Iterator[object]) -> Any:
        if self.kind is Array:
            return next(leaves)
        parts = [part._filled(leaves) for part in self.parts]
        if issubclass(self.kind, dict):
            return self.kind(zip(self.keys, parts, strict=True))
        # A named tuple is made from an iterable by `_make`.
        return None if self is _NOTHING else getattr(self.kind, "_make", self.kind)(parts)

    def __repr__(self) -> str:
        return repr(self.fill(repeat("array")))


_LEAF, _NOTHING = Structure(Array), Structure(type(None))


def flatten(group: object, sorts_all: bool = False) -> tuple[list[Any], Structure]:
    """The leaves of a group and its structure. As in JAX, the keys of a dict are sorted, and an
    `OrderedDict` keeps its order. With `sorts_all`, as in control flow, it is a dict like any."""
    leaves: list[Any] = []
    return leaves, _structure(group, leaves, sorts_all)


def _structure(group: object, leaves: list[Any], sorts_all: bool) -> Structure:
    kind: type[Any]
    if isinstance(group, dict):
        kind = OrderedDict if isinstance(group, OrderedDict) and not sorts_all else dict
        keys = tuple(sorted(group) if kind is dict else group)
        parts = [group[key] for key in keys]
    elif isinstance(group, tuple | list):
        kind, keys, parts = type(group), (), list(group)
    elif group is None:
        return _NOTHING
    else:
        leaves.append(group)
        return _LEAF
    return Structure(kind, keys, tuple([_structure(part, leaves, sorts_all) for part in parts]))


class Layout:
    """The structure of the first group that it unpacks, which any later one has to share."""

    def __init__(self, function: str, *roles: str, sorts_all: bool = False) -> None:
        self._function, self._roles, self._sorts_all = function, roles, sorts_all
        self._structures: list[Structure] = []

    def leaves(self, group: object) -> list[Any]:
        leaves, last = flatten(group, self._sorts_all)
        self._structures.append(last)
        if (first := self._structures[0]) != last:
            raise TypeError(
                f"{self._function}: {self._roles[0]} is {first!r}, but {self._roles[1]} is {last!r}"
            )
        return leaves

    def unpack(self, group: object) -> list[Array]:
        return [asarray(leaf) for leaf in self.leaves(group)]

    def pack(self, leaves: Iterable[object]) -> Any:
        return self._structures[0].fill(leaves)


class Frame(NamedTuple):
    """A group with `Array` in the place of each array, and its other leaves as they are."""

    structure: Structure
    leaves: tuple[Any, ...]

    def fill(self, arrays: Iterable[object]) -> Any:
        """The group that holds the next of `arrays`."""
        rest = iter(arrays)
        return self.structure.fill([next(rest) if own is Array else own for own in self.leaves])


def split(group: object) -> tuple[list[Array], Frame]:
    """The arrays of a group, NumPy's included, and all the rest of it."""
    leaves, structure = flatten(group)
    arrays = [leaf if type(leaf) is Array else asarray(leaf) for leaf in leaves if is_array(leaf)]
    return arrays, Frame(structure, tuple([Array if is_array(own) else own for own in leaves]))


def is_array(leaf: object) -> bool:
    return isinstance(leaf, _ARRAYS)


_ARRAYS = (Array, np.ndarray, np.generic)
