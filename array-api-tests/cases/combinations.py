"""Short programs whose steps are right alone, and that the runtime has got wrong together."""

import itertools
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from .case import Case
from .values import FLOATS, Rng, literal, ordinary


def cases(rng: Rng) -> Iterator[Case]:
    drawn = [_transposed_products, _transposed_padding, _scaled_products, _norms]
    for group in [*(make(rng) for make in drawn), _casts(), _empty_products(), _empty_rolls()]:
        yield from (replace(case, takes_every_way=True) for case in group)


def _ordinary(code: str, **inputs: np.ndarray) -> Case:
    return Case(code, inputs, zeros_have_signs=False, is_ordinary=True)


def _transposed_products(rng: Rng) -> Iterator[Case]:
    for dtype in FLOATS:
        x, v = np.array([[1, 2], [3, 4]], dtype), np.array([1, 10], dtype)
        for code in ["x.T @ v", "v @ x.T", "(x.T * 2) @ v", "xp.extra.einsum('ij,i->j', x, v)"]:
            yield _ordinary(code, x=x, v=v)
            yield _ordinary(f"v = {literal(v)}; {code}", x=x)
        yield _ordinary("xp.reshape(xp.reshape(x.T, (-1,)), (2, 2)) @ v", x=x, v=v)
        yield _ordinary("x.mT @ v", x=ordinary(rng, dtype, (3, 2, 2)), v=v)
    x, y = np.array([[1, 2], [-3, 1]], "float32"), np.array([1, 10], "float32")
    yield Case("xp.linalg.solve(x.T @ x, x.T @ y)", {"x": x, "y": y}, ulps=64, scale=2)

    for dtype in ["uint8", "float16", "float32"]:
        image, colours = ordinary(rng, dtype, (3, 4, 5)), ordinary(rng, "float32", (3, 3))
        yield _ordinary("xp.moveaxis(image, 0, -1) @ colours", image=image, colours=colours)
        for order in itertools.permutations(range(3)):
            x, w = ordinary(rng, dtype, (3, 3, 3)), ordinary(rng, dtype, (3, 3))
            moved = f"xp.permute_dims(x, {order})"
            yield _ordinary(f"{moved} @ w", x=x, w=w)
            yield _ordinary(f"w @ xp.astype({moved}, xp.float32)", x=x, w=colours)


def _transposed_padding(rng: Rng) -> Iterator[Case]:
    for dtype, mode in itertools.product(["uint8", "float32"], ["constant", "edge", "reflect"]):
        padded = f"xp.extra.pad(planes, ((0, 0), (0, 0), (1, 1), (2, 2)), {mode!r})"
        yield _ordinary(
            f"planes = xp.moveaxis(x, -1, 1); xp.moveaxis({padded}, 1, -1)",
            x=ordinary(rng, dtype, (2, 4, 5, 3)),
        )
        padded = f"xp.extra.pad(x.T, ((0, 0), (1, 1)), {mode!r})"
        yield _ordinary(f"({padded} * 2).T", x=ordinary(rng, dtype, (2, 3)))


def _scaled_products(rng: Rng) -> Iterator[Case]:
    for dtype in FLOATS:
        a, b = np.array([[41], [82], [47]], dtype), np.array([[1]], dtype)
        for code in ["(a @ b) / 41", "(a @ b).T / 41", "(a / 41) @ b", "(a.T / 41).T @ b"]:
            yield Case(f"xp.floor({code})", {"a": a, "b": b})
        v, w = ordinary(rng, dtype, (3,)), ordinary(rng, dtype, (3, 2))
        for shape in [(1, 1), (1, 1, 1)]:
            for code in ["(v * c) @ w", "(v / c) @ w", "(v @ w) * c", "v @ (c * w)"]:
                yield _ordinary(f"c = {literal(np.full(shape, 2, dtype))}; {code}", v=v, w=w)
    x, w = np.full((1, 1), 1e30, "float32"), np.full((1, 1), 1e20, "float32")
    yield Case("(x.T * 1e-30).T @ w", {"x": x, "w": w})


def _casts() -> Iterator[Case]:
    x = np.array([0.1, 2049, 70000], "float32")
    for moved in ["xp.extra.pad(h, 1)", "xp.tile(h, (2,))", "xp.extra.pad(h[None, :].T, 1).T"]:
        half = "h = xp.astype(x, xp.float16)"
        yield Case(f"{half}; xp.astype({moved}, xp.float32)", {"x": x})
        yield Case(f"{half}; {moved}[..., None] @ w", {"x": x, "w": np.ones(1, "float32")})
    x = np.array([[0.5, 1.5], [-0.5, 0]], "float32")
    for whole in [
        "xp.astype(x.T, xp.int32).T",
        "xp.astype(x, xp.int64).T.T",
        "xp.reshape(xp.reshape(xp.astype(x, xp.int8), (-1,)), (2, 2))",
    ]:
        yield _ordinary(f"xp.astype({whole}, xp.bool)", x=x)


def _empty_products() -> Iterator[Case]:
    shapes = [((2, 0), (3, 0, 2)), ((1, 3, 0), (5, 0, 3)), ((0,), (3, 0, 2)), ((3, 2, 0), (0,))]
    shapes += [((2, 1, 2, 0), (3, 0, 2))]
    for dtype, (left, right) in itertools.product([*FLOATS, "int32", "uint64"], shapes):
        yield _ordinary("a @ b", a=np.ones(left, dtype), b=np.ones(right, dtype))


def _empty_rolls() -> Iterator[Case]:
    x = np.array([[-1, -2], [-3, -4]], "float32")
    for code in ["x[x > 0], 1", "x[x[:, 0] > 0], -3, axis=0", "x[2:, :], shape_of(x)[0]"]:
        yield _ordinary(f"xp.roll({code})", x=x)


def _norms(rng: Rng) -> Iterator[Case]:
    centred = "d = x - xp.mean(x, axis=-1, keepdims=True)"
    for squares in ["d * d", "d**2"]:
        norm = f"{centred}; d / xp.sqrt(xp.mean({squares}, axis=-1, keepdims=True) + 1e-5)"
        options = {"ulps": 8, "scale": 4, "is_ordinary": True, "fixed_axes": 1}
        x, gain = np.array([[20001, 20002, 20004, 20005]], "float32"), np.ones(4, "float32")
        yield Case(norm, {"x": x}, **options)
        yield Case(f"{norm} * gain + gain", {"x": x, "gain": gain}, **options)
        x = ordinary(rng, "float32", (3, 1))
        yield Case(norm, {"x": x}, **options)
        yield Case(f"{norm} * gain + gain", {"x": x, "gain": gain}, **options)
