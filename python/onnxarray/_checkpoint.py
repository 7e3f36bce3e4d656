"""Named weights in safetensors files."""

import os
from collections.abc import Iterator, Mapping
from typing import Any, Self

from ._creation import asarray
from ._native.array import Array
from ._native.checkpoint import Tensors

__all__ = ["Checkpoint"]


class Checkpoint(Mapping[str, Array]):
    """A mapping from names, in order, to arrays, as a safetensors file holds them.

    A tensor that no dtype holds, such as one of 8-bit floats, raises `ValueError` when it is read.

    >>> import onnxarray as ox
    >>> ox.Checkpoint({"bias": [1.0, 2.0]})["bias"].shape
    (2,)
    """

    def __init__(self, arrays: Mapping[str, Any], /) -> None:
        self._hold(Tensors({name: asarray(array) for name, array in arrays.items()}))

    def _hold(self, tensors: Tensors) -> None:
        self._tensors, self._names = tensors, dict.fromkeys(tensors.names())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Opens a file, or the shards of an index if the name ends in `.json`.

        The files are mapped into memory, so nothing may write into one while its arrays are in use.
        It is safe to delete it, or to replace it as `save` does.
        """
        checkpoint = cls({})
        checkpoint._hold(Tensors.load(path))
        return checkpoint

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the arrays, without metadata, to one file, whole or not at all."""
        self._tensors.save(path)

    @property
    def metadata(self) -> dict[str, str]:
        """The file's notes, such as `format`. Shards give theirs, and then those of their index."""
        return self._tensors.metadata()

    def __getitem__(self, name: str) -> Array:
        if name not in self:
            raise KeyError(name)
        return self._tensors.array(name)

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)
