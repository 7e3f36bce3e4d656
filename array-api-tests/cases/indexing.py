"""Reading and assigning through every kind of index, alone and mixed."""

import itertools
from collections.abc import Iterator

import numpy as np

from .case import Case
from .values import ALL, Rng, any_shape, edgy, literal, ordinary, pick

FAR = [2**31 - 1, -(2**31), 2**63 - 1, -(2**63)]


def cases(rng: Rng) -> Iterator[Case]:
    bounds = [None, 0, 1, -1, 2, -3, 5, -5, *FAR]
    for size, step in itertools.product([0, 1, 3], [1, 2, -1, -2, 2**63 - 1, -(2**63) + 1]):
        for start in bounds:
            code = ", ".join(f"x[{start}:{stop}:{step}]" for stop in bounds)
            yield Case(code, {"x": np.arange(size)})
    for _ in range(600):
        yield from _mixed(rng)


def _mixed(rng: Rng) -> Iterator[Case]:
    dtype = pick(rng, ALL)
    x = edgy(rng, dtype, any_shape(rng))
    key = _Key(rng, x.shape)
    inputs = {"x": x, **key.inputs}
    read = Case(f"x[{key}]", inputs)
    try:
        shape = np.shape(read.evaluate(np, inputs))
    except IndexError:
        # The index arrays do not broadcast.
        return
    yield read
    if rng.random() < 0.25:
        yield Case(f"x[{key}] = {edgy(rng, dtype, ()).item()!r}; x", inputs)
    else:
        sizes = [1 if rng.random() < 0.2 else size for size in shape[rng.integers(2) :]]
        yield Case(f"x[{key}] = y; x", inputs | {"y": edgy(rng, dtype, sizes)})


class _Key:
    """A random index of an array. Its arrays are inputs or constants."""

    def __init__(self, rng: Rng, shape: tuple[int, ...]) -> None:
        self.rng = rng
        self.inputs: dict[str, np.ndarray] = {}
        self.entries: list[str] = []
        rest, has_ellipsis = list(shape), False
        while rest or rng.random() < 0.2:
            kind = pick(rng, ["slice"] * 3 + ["integer", "array"] * 2 + ["mask", "None", "..."])
            if kind == "None":
                self.entries.append(kind)
            elif kind == "..." and not has_ellipsis:
                has_ellipsis, rest = True, rest[rng.integers(len(rest) + 1) :]
                self.entries.append(kind)
            elif kind == "mask":
                width = rng.integers(len(rest) + 1)
                self.entries.append(self._array(ordinary(rng, "bool", rest[:width])))
                rest = rest[width:]
            elif rest:
                self.entries.append(self._on_axis(kind, rest.pop(0)))

    def _on_axis(self, kind: str, size: int) -> str:
        rng = self.rng
        if kind == "integer" and size:
            return self._integer(int(rng.integers(-size, size)))
        if kind == "array":
            shape = pick(rng, [(1,), (3,), (3,), (2, 1), (2, 3), (0,)]) if size else (0,)
            positions = rng.integers(-size, max(size, 1), shape)
            if rng.random() < 0.2:
                return self._array(
                    (positions % max(size, 1)).astype(pick(rng, ["uint8", "uint64"]))
                )
            return self._array(positions.astype(pick(rng, ["int8", "int32", "int64"])))
        start, stop = (
            self._integer(int(rng.integers(-size - 2, size + 3))) if rng.random() < 0.6 else ""
            for _ in range(2)
        )
        return f"{start}:{stop}:{pick(rng, [1, 1, 2, -1, -3])}"

    def _integer(self, value: int) -> str:
        return self._array(np.array(value)) if self.rng.random() < 0.25 else str(value)

    def _array(self, value: np.ndarray) -> str:
        if self.rng.random() < 0.3:
            return literal(value)
        name = f"i{len(self.inputs)}"
        self.inputs[name] = value
        return name

    def __str__(self) -> str:
        return ", ".join(self.entries) or "()"
