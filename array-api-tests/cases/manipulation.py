"""Functions that move items, on every dtype and on empty and unit axes."""

from collections.abc import Iterator

import numpy as np

from .case import Case
from .values import ALL, INTEGERS, Rng, any_shape, edgy, pick


def cases(rng: Rng) -> Iterator[Case]:
    for dtype in ALL * 3:
        yield from _of_any_rank(rng, dtype)
        yield from _along_an_axis(rng, dtype)


def _of_any_rank(rng: Rng, dtype: str) -> Iterator[Case]:
    def case(code: str, least_rank: int = 0) -> Case:
        x = edgy(rng, dtype, any_shape(rng, least_rank))
        axes = tuple(rng.permutation(x.ndim).tolist())
        fields = {
            "axes": axes,
            "some": axes[:2],
            "others": tuple(axis - x.ndim for axis in range(x.ndim))[:2],
            "units": tuple(axis for axis in axes if x.shape[axis] == 1),
            "reversed": x.shape[::-1],
            "wider": (
                pick(rng, [0, 1, 2]),
                *(pick(rng, [0, 1, 3]) if n == 1 else n for n in x.shape),
            ),
            "counts": tuple(rng.integers(0, 3, rng.integers(0, 4)).tolist()),
            "n": int(rng.integers(-9, 9)),
        }
        return Case(code.format(**fields), {"x": x})

    yield case("xp.reshape(x, (-1,)), xp.reshape(x, {reversed})")
    yield case("xp.permute_dims(x, {axes}), xp.moveaxis(x, {some}, {others})")
    yield case("xp.expand_dims(x, axis=(0, -1)), xp.squeeze(x, axis={units})")
    yield case("xp.flip(x), xp.flip(x, axis={some})")
    yield case("xp.roll(x, {n}), xp.roll(x, {n}, axis={some})", 1)
    yield case("xp.broadcast_to(x, {wider})")
    yield case("xp.broadcast_arrays(x, xp.ones({wider}), x)")
    yield case("xp.tile(x, {counts})")
    yield case("xp.repeat(x, abs({n}) % 3)")
    yield case("xp.concat([x, x], axis=None), xp.stack([x, x], axis=-1), xp.stack([x])")
    yield case("xp.tril(x, k={n} // 3), xp.triu(x, k={n} // 3), x.mT", 2)


def _along_an_axis(rng: Rng, dtype: str) -> Iterator[Case]:
    shape = any_shape(rng, least_rank=1)
    axis = int(rng.integers(-len(shape), len(shape)))
    x, length = edgy(rng, dtype, shape), shape[axis]

    def resized(size: int) -> list[int]:
        sizes = list(shape)
        sizes[axis] = size
        return sizes

    y = edgy(rng, dtype, resized(pick(rng, [0, 1, 3])))
    yield Case(f"xp.concat([x, y, x], axis={axis})", {"x": x, "y": y})
    if length:
        yield Case(
            f"xp.unstack(x, axis={axis})", {"x": x}, fixed_axes=len(shape) - axis % len(shape)
        )
    for count in [1, length]:
        counts = rng.integers(0, 4, count).astype(pick(rng, INTEGERS[:-1]))
        yield Case(f"xp.repeat(x, n, axis={axis})", {"x": x, "n": counts})
    count = pick(rng, [0, 1, 5]) if length else 0
    i = rng.integers(-length, max(length, 1), count).astype(pick(rng, ["int8", "int32", "int64"]))
    yield Case(f"xp.take(x, i, axis={axis})", {"x": x, "i": i})
    sizes = [1 if size and rng.random() < 0.3 else size for size in resized(count)]
    i = rng.integers(-length, max(length, 1), sizes)
    yield Case(f"xp.take_along_axis(x, i, axis={axis})", {"x": x, "i": i})
    x, y = edgy(rng, dtype, (length,)), edgy(rng, dtype, (3,))
    yield Case(f"xp.meshgrid(x, y, y, indexing={pick(rng, ['xy', 'ij'])!r})", {"x": x, "y": y})
    yield Case("xp.roll(x, n, axis=0)", {"x": x, "n": np.array(rng.integers(-50, 50))})
