"""Writes the program that belongs to a number.

An optimizer rewrites runs of related steps, such as a transpose, a cast and a product, which an
even mix would hardly ever hold. So a program follows one of a few plans.
"""

import math
import random
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from cases import values
from cases.values import FLOATS, ORDERED, literal

from . import bounds
from .program import Program, evaluate

#: Constants that are neutral, that look so as float32, or whose reciprocal rounds.
TEMPTING = [0.0, -0.0, 1.0, 1.0, -1.0, 2.0, 0.5, 3.0, 0.1, 1e-60, -1e-60, 1 + 1e-9, 1 - 1e-9, 1e60]
TEMPTING += [3.0, 7.0, 41.0, 1e-30]
DTYPES = ORDERED + ["float32"] * 12 + ["float16", "float64", "int64"] * 3
#: The data of a program: small numbers that add up exactly, ones that round, edge values, or a
#: large mean.
STYLES = [["ordinary"]] * 3 + [["rough"]] * 2 + [["edgy", "ordinary"], ["large"]]
FEWEST_STEPS, MOST_STEPS = 3, 12
MOST_ITEMS, MOST_AXES = 400, 5


Kind = Callable[["Writer"], str | None]


def generate(number: int) -> Program:
    writer = Writer(number)
    plans = [_few_kinds] * 5 + [_around_a_product] * 3 + [_there_and_back] * 2
    for kind in writer.pick(*plans, _casts_apart, _into_a_formula)(writer.rng):
        # A kind may not apply to what the program has become.
        any(writer.try_step(kind) for _ in range(3))
    while len(writer.steps) < FEWEST_STEPS:
        writer.try_step(*_any_kinds(writer.rng, 1))
    return writer.finish()


def _any_kinds(rng: random.Random, count: int) -> list[Kind]:
    return rng.choices(list(KINDS), list(KINDS.values()), k=count)


def _few_kinds(rng: random.Random) -> list[Kind]:
    kinds = _any_kinds(rng, rng.choice([2, 3, 3, 4, 4, 6, 12]))
    return rng.choices(kinds, k=rng.randint(FEWEST_STEPS, MOST_STEPS))


def _there_and_back(rng: random.Random) -> list[Kind]:
    """Steps that seem to cancel, around others and in any order."""
    there = rng.choices([transpose, cast, reshape], [3, 4, 1], k=rng.choice([1, 1, 2, 2, 3]))
    moves = [pad, pad, repeat, repeat, reorder, cut, join, assign]
    middle = rng.choice([[], [rng.choice(moves)], [rng.choice(moves)], _any_kinds(rng, 2)])
    back = [rng.choice([undo, undo, kind]) for kind in rng.sample(there, len(there))]
    return _any_kinds(rng, rng.choice([0, 0, 1])) + there + middle + back


def _casts_apart(rng: random.Random) -> list[Kind]:
    """Two casts that meet once the optimizer has removed what is between them."""
    return [*rng.sample([cast, rng.choice([transpose, reshape])], 2), undo, cast]


def _into_a_formula(rng: random.Random) -> list[Kind]:
    return [*_any_kinds(rng, 2), formula, *_any_kinds(rng, rng.randint(0, 1))]


def _around_a_product(rng: random.Random) -> list[Kind]:
    """A product takes in the transposes, casts, factors and terms on both sides of it."""
    before = rng.choices([transpose, cast, scale, reshape, undo], [4, 2, 2, 1, 1], k=3)
    after = rng.choices([scale, arithmetic, unary, transpose, cast], [5, 2, 1, 1, 1], k=3)
    return [*before[: rng.randint(0, 3)], matmul, *after[: rng.randint(0, 3)]]


class Writer:
    """A growing program. A step works on the array named `a`, whose value is `x`."""

    def __init__(self, number: int) -> None:
        self.rng = rng = random.Random(number)
        self.numpy_rng = np.random.default_rng(number)
        self.sizes = rng.choice([[2, 3, 4]] * 3 + [[2], [3], [1, 2, 3], [1, 1, 3], [0, 1, 2, 3]])
        self.styles = rng.choice(STYLES)
        self.inputs: dict[str, np.ndarray] = {}
        self.steps: dict[str, str] = {}
        self.values: dict[str, bounds.Bounded] = {}
        #: Code, to be formatted with an array's name, that takes back an earlier step.
        self.undoings: list[str] = []
        rank = rng.choice([0, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3, 3, 4, 4])
        self.chain = [self.input(rng.choice(DTYPES), [self.size() for _ in range(rank)])]

    def try_step(self, kind: Kind) -> bool:
        self.a, self.name = self.chain[-1], f"v{len(self.steps)}"
        self.x, self.undoing = self.values[self.a].value, None
        code = kind(self)
        result = code and evaluate(self.name, code, self.values)
        if not result or result.value.size > MOST_ITEMS or result.value.ndim > MOST_AXES:
            return False
        self.steps[self.name], self.values[self.name] = code, result
        self.chain.append(self.name)
        self.undoings += [self.undoing] if self.undoing else []
        return True

    def finish(self) -> Program:
        # An array that is also an output is safe from most rewrites, so few are.
        extra = [self.pick(*self.chain[1:-1])] if self.chance(0.15) else []
        program = Program(self.inputs, self.steps, (*extra, self.chain[-1])).pruned()
        vars(program)["values"] = self.values
        return program

    def pick(self, *options: Any) -> Any:
        return self.rng.choice(options)

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def size(self) -> int:
        return self.rng.choice(self.sizes)

    def axis(self) -> int:
        return self.rng.randrange(-self.x.ndim, self.x.ndim)

    def data(self, dtype: str, shape: Sequence[int]) -> np.ndarray:
        style = self.rng.choice(self.styles)
        if style == "edgy":
            return values.edgy(self.numpy_rng, dtype, shape)
        if style == "rough" and dtype in FLOATS:
            return np.asarray(self.numpy_rng.uniform(-3, 3, shape), dtype)
        x = values.ordinary(self.numpy_rng, dtype, shape)
        if style == "large" and dtype in FLOATS:
            return np.asarray(x + self.pick(100, 100 if dtype == "float16" else 20000))
        return x

    def input(self, dtype: str, shape: Sequence[int]) -> str:
        name = f"x{len(self.inputs)}"
        self.inputs[name] = self.data(dtype, shape)
        self.values[name] = bounds.given(self.inputs[name])
        return name

    def array(self, shape: Sequence[int], dtype: str | None = None) -> str:
        """A new input or a constant, by default of the dtype of `x`."""
        dtype = dtype or self.x.dtype.name
        if math.prod(shape) <= 16 and self.chance(0.35):
            return literal(self.data(dtype, shape))
        return self.input(dtype, shape)

    def scalar(self) -> np.ndarray:
        dtype = self.x.dtype
        if self.chance(0.1):
            return values.edgy(self.numpy_rng, dtype.name, ())
        with np.errstate(all="ignore"):
            pool = TEMPTING if dtype.kind == "f" else [0, 1, 1, -1, 2, 3]
            return np.array(self.pick(*pool)).astype(dtype)

    def constant(self) -> str:
        """A scalar, an array of one item, or a fill that only the optimizer can work out."""
        value = self.scalar()
        if self.chance(0.6):
            return f"({value.item()!r})"
        if self.chance(0.8):
            return literal(value.reshape(self.pick((), (1,), (1, 1), (1, 1), (1, 1, 1))))
        return f"xp.full_like({self.a}, {value.item()!r})"

    def partner(self, dtype: str | None = None) -> str:
        """An array that broadcasts with `x`: an earlier one, or a new one."""
        dtype, shape = dtype or self.x.dtype.name, self.x.shape
        earlier = [
            name
            for name, other in self.values.items()
            if other.dtype == dtype and _broadcast(other.value.shape, shape)
        ]
        if earlier and self.chance(0.5):
            return self.pick(*earlier)
        last = shape[self.pick(0, 0, self.rng.randint(0, len(shape))) :]
        varied = [self.size() if size == 1 else self.pick(size, size, size, 1) for size in last]
        return self.array(varied, dtype)

    def operand(self) -> str:
        return self.constant() if self.chance(0.5) else self.partner()

    def mask(self) -> str:
        """A mask of the shape of `x`, which often selects all or nothing."""
        if self.x.dtype.kind == "b" or self.chance(0.3):
            return self.input("bool", self.x.shape)
        return f"({self.a} {self.pick('>', '>', '<', '!=')} {self.pick(0, 0, 1, 100)})"

    def length(self, axis: int) -> str:
        return f"shape_of({self.a})[{axis}]"

    def slices(self) -> str:
        def one(size: int) -> str:
            if size and self.chance(0.2):
                return str(self.rng.randrange(-size, size))
            return self.pick(":", ":", ":", "1:", ":-1", ":1", ":3", "::-1", "::2", "1::2", "-2:")

        count = self.rng.randint(1, self.x.ndim)
        if self.chance(0.5):
            return ", ".join([*map(one, self.x.shape[:count]), "..."])
        return ", ".join(["...", *map(one, self.x.shape[-count:])])


def _broadcast(shape: Sequence[int], other: Sequence[int]) -> bool:
    return all(m == n or 1 in (m, n) for m, n in zip(shape[::-1], other[::-1], strict=False))


#: Each kind of step, with its weight. It gives code, or `None` where it does not apply.
KINDS: dict[Kind, float] = {}


def step(weight: float, dtypes: str = "biuf", least_rank: int = 0) -> Callable[[Kind], Kind]:
    def register(write: Kind) -> Kind:
        def where_it_applies(w: Writer) -> str | None:
            return write(w) if w.x.dtype.kind in dtypes and w.x.ndim >= least_rank else None

        KINDS[where_it_applies] = weight
        return where_it_applies

    return register


@step(8, least_rank=2)
def transpose(w: Writer) -> str:
    if w.chance(0.3):
        w.undoing = "{}.mT"
        return f"{w.a}.T" if w.x.ndim == 2 else f"{w.a}.mT"
    if w.chance(0.3):
        source, target = w.pick((0, -1), (-1, 0), (-1, 1), (1, -1))
        w.undoing = f"xp.moveaxis({{}}, {target}, {source})"
        return f"xp.moveaxis({w.a}, {source}, {target})"
    order = w.rng.sample(range(w.x.ndim), w.x.ndim)
    w.undoing = f"xp.permute_dims({{}}, {tuple(np.argsort(order).tolist())})"
    return f"xp.permute_dims({w.a}, {tuple(order)})"


@step(5)
def undo(w: Writer) -> str | None:
    if not w.undoings:
        return None
    return w.undoings.pop(w.pick(-1, -1, 0)).format(w.a)


@step(3)
def reshape(w: Writer) -> str:
    shape = w.x.shape
    w.undoing = f"xp.reshape({{}}, {w.pick(shape, f'shape_of({w.a})')})"
    cut = w.rng.randint(0, len(shape))
    if w.chance(0.3):
        units = [axis for axis, size in enumerate(shape) if size == 1]
        if units and w.chance(0.6):
            return f"xp.squeeze({w.a}, axis={w.pick(*units)})"
        return f"xp.expand_dims({w.a}, axis={cut})"
    targets = [(-1,), shape, shape[::-1], (*shape[:cut], -1), (-1, *shape[cut:]), (2, -1)]
    return f"xp.reshape({w.a}, {w.pick(*targets)})"


@step(5)
def cast(w: Writer) -> str:
    w.undoing = f"xp.astype({{}}, xp.{w.x.dtype})"
    # Casts that lose something must not be merged, and float32 is what the optimizer fuses.
    likely = ["float16", "float16", "int32"] if w.x.dtype.kind == "f" else ["float32", "bool"]
    likely = ["float32", "float32", "int32"] if w.x.dtype == "float16" else likely
    dtype = w.pick(*(likely if w.chance(0.7) else ORDERED))
    return f"xp.astype({w.a}, xp.{dtype})"


@step(3, least_rank=1)
def pad(w: Writer) -> str:
    widths = tuple(w.pick((0, 0), (0, 0), (1, 1), (0, 1), (2, 0)) for _ in w.x.shape)
    fill = f", constant_values={w.scalar().item()!r}"
    mode = w.pick("", "", fill, fill, f", {w.pick('edge', 'reflect', 'symmetric', 'wrap')!r}")
    return f"xp.extra.pad({w.a}, {widths}{mode})"


@step(2, least_rank=1)
def repeat(w: Writer) -> str:
    counts = tuple(w.pick(1, 1, 2, w.size()) for _ in range(w.rng.randint(1, w.x.ndim + 1)))
    wider = (w.size(), *(w.size() if size == 1 else size for size in w.x.shape))
    return w.pick(
        f"xp.tile({w.a}, {counts})",
        f"xp.tile({w.a}, {counts})",
        f"xp.repeat({w.a}, {counts[0]}, axis={w.axis()})",
        f"xp.broadcast_to({w.a}, {wider[w.pick(0, 1) :]})",
        f"xp.broadcast_arrays({w.a}, {w.partner()})[0]",
    )


@step(2, least_rank=1)
def reorder(w: Writer) -> str:
    axis, shift = w.axis(), w.pick(1, 1, -1, 2, 5, 0)
    size = w.x.shape[axis]
    positions = np.array([w.rng.randrange(-size, size) for _ in range(size and w.size())], np.int64)
    ranges = f"xp.arange({size - 1}, -1, -1)", f"xp.arange({size})"
    return w.pick(
        f"xp.roll({w.a}, {shift}, axis={axis})",
        f"xp.roll({w.a}, {shift}, axis={w.pick(axis, None)})",
        f"xp.flip({w.a}, axis={axis})",
        f"xp.sort({w.a}, axis={axis})",
        f"xp.take({w.a}, {w.pick(literal(positions), *ranges)}, axis={axis})",
        f"xp.tril({w.a})" if w.x.ndim > 1 else f"xp.roll({w.a}, {shift})",
    )


@step(2, least_rank=1)
def cut(w: Writer) -> str:
    return f"{w.a}[{w.pick('', '', '', 'None, ')}{w.slices()}]"


@step(2, least_rank=1)
def join(w: Writer) -> str:
    axis, shape = w.axis(), list(w.x.shape)
    if w.chance(0.3):
        return f"xp.stack([{w.a}, {w.pick(w.a, w.array(shape))}], axis={axis})"
    shape[axis] = w.size()
    parts = [w.a, *(w.pick(w.a, w.array(shape)) for _ in range(w.pick(0, 1, 1, 2)))]
    return f"xp.concat([{', '.join(w.rng.sample(parts, len(parts)))}], axis={axis})"


@step(2, "iuf", least_rank=1)
def columns(w: Writer) -> str | None:
    """The same steps on each column, which lowering turns into steps on the matrix."""
    width = w.x.shape[-1]
    if not 0 < width <= 6:
        return None
    order = w.pick(range(width), range(width), w.rng.choices(range(width), k=w.pick(3, 4)))
    constants = [w.scalar().item() for _ in order]
    forms = ["c * k", "(c - k) * c", "xp.maximum(c, k) + c", "xp.where(c > k, c, k)", "c > k"]
    forms += ["c - xp.max(c)", "c * xp.astype(xp.sum(c), c.dtype)", "xp.astype(c, xp.float32) / 3"]
    # These change a column's shape, so they can only be stacked.
    reshaping = [f"c + {w.a}[..., 0]", "xp.sum(c[c > k])", "xp.sum(c[None, ...], axis=-1)"]
    lanes, join = w.pick(
        (f"[{w.a}[..., i] for i in {list(order)}]", "stack"),
        (f"[{w.a}[..., i : i + 1] for i in {list(order)}]", "concat"),
        (f"xp.unstack(xp.reshape({w.a}, (-1, {width})), axis=-1)", "stack"),
    )
    form = w.pick(*(forms + reshaping if join == "stack" else forms))
    axis = w.pick(-1, -1, -1, 0)
    return f"xp.{join}([{form} for c, k in zip({lanes}, {constants})], axis={axis})"


@step(7, "iuf", least_rank=1)
def matmul(w: Writer) -> str:
    is_left = w.chance(0.65)
    inner = w.x.shape[-1 if is_left or w.x.ndim == 1 else -2]
    matrix = [inner, w.size()] if is_left else [w.size(), inner]
    batch = [w.size() if size == 1 else w.pick(size, size, 1) for size in w.x.shape[:-2]]
    shape = w.pick([inner], matrix, matrix, batch + matrix, [w.size(), *batch, *matrix])
    other = w.array(shape, "float32" if w.chance(0.3 if w.x.dtype.kind != "f" else 0.05) else None)
    if w.chance(0.15):
        other = f"{w.a}.mT" if w.x.ndim > 1 else w.a
    elif len(shape) > 1 and w.chance(0.15):
        other = f"{w.array([*shape[:-2], shape[-1], shape[-2]])}.mT"
    return f"{w.a} @ {other}" if is_left else f"{other} @ {w.a}"


@step(5, "iuf")
def scale(w: Writer) -> str:
    forms = ["{a} * {c}", "{c} * {a}", "{a} + {c}", "{a} - {c}"]
    forms += ["{a} / {c}", "{a} / {c}", "{a} * {c}"] if w.x.dtype.kind == "f" else []
    return w.pick(*forms).format(a=w.a, c=w.constant())


@step(4, "iuf")
def arithmetic(w: Writer) -> str:
    forms = [f"{{a}} {operator} {{k}}" for operator in ["+", "+", "-", "*", "*", "%"]]
    forms += [f"xp.{name}({{a}}, {{k}})" for name in ["maximum", "minimum", "floor_divide"]]
    forms += ["{k} - {a}", "{k} + {a}"]
    forms += ["{a} / {k}", "{k} / {a}", "1 / {a} * {k}"] if w.x.dtype.kind == "f" else []
    return w.pick(*forms).format(a=w.a, k=w.operand())


@step(2, "iuf")
def unary(w: Writer) -> str:
    forms = ["-{}", "abs({})", "xp.sign({})", "xp.maximum({}, 0)", "xp.clip({}, 0, 6)"]
    forms += ["xp.minimum(xp.maximum({}, 0), 6)", "xp.zeros_like({})"]
    if w.x.dtype.kind == "f":
        names = ["sqrt", "floor", "floor", "ceil", "round", "trunc", "isnan", "isinf", "signbit"]
        forms += [f"xp.{name}({{}})" for name in names] + ["xp.copysign({0}, -{0})", "{} ** 2"]
    return w.pick(*forms).format(w.a)


@step(2)
def logic(w: Writer) -> str:
    forms = ["{a} == {k}", "{a} != {k}"] + ["{a} < {k}", "{a} >= {k}"] * (w.x.dtype.kind != "b")
    forms += ["{a} & {k}", "{a} | {k}", "{a} ^ {k}", "~{a}"] * (w.x.dtype.kind != "f")
    return w.pick(*forms).format(a=w.a, k=w.operand())


@step(2)
def choose(w: Writer) -> str:
    if w.x.dtype.kind == "b" and w.chance(0.7):
        dtype = w.pick(*DTYPES)
        return f"xp.where({w.pick('', '~')}{w.a}, {w.partner(dtype)}, {w.partner(dtype)})"
    mask = w.pick("", "~") + w.pick(w.mask(), w.partner("bool"))
    return "xp.where({}, {}, {})".format(mask, *w.rng.sample([w.a, w.operand()], 2))


@step(3, least_rank=1)
def select(w: Writer) -> str:
    if w.chance(0.3):
        return f"{w.a}[{w.array(w.x.shape[:1], 'bool')}]"
    selection = f"{w.a}[{w.mask()}]"
    if w.x.dtype.kind == "b" or w.chance(0.6):
        return selection
    reduced = f"xp.{w.pick('sum', 'max', 'mean' if w.x.dtype.kind == 'f' else 'min')}({selection})"
    return w.pick(reduced, f"{w.a} - {reduced}")


@step(3, least_rank=1)
def reduce(w: Writer) -> str:
    names = ["max", "min", "any", "all", "argmax", "count_nonzero"]
    names += ["sum"] * 3 * (w.x.dtype.kind != "b") + ["mean"] * 2 * (w.x.dtype.kind == "f")
    if w.x.dtype.kind != "b" and w.chance(0.15):
        return f"xp.cumulative_sum({w.a}, axis={w.axis()})"
    axis = w.pick(w.axis(), w.axis(), -1, None)
    return f"xp.{w.pick(*names)}({w.a}, axis={axis}, keepdims={w.chance(0.5)})"


@step(2, least_rank=1)
def assign(w: Writer) -> str:
    items = repr(w.scalar().item())
    key = w.mask() if w.chance(0.3) else w.slices()
    if "..." in key and w.chance(0.6):
        shape = eval(f"x[{key}]", {"x": w.x}).shape
        items = w.pick(w.array(shape), w.array(shape[1:]), f"xp.flip({w.a}[{key}])")
    return f"xp.asarray({w.a}, copy=True); {w.name}[{key}] = {items}"


@step(3, least_rank=1)
def sized(w: Writer) -> str:
    """Steps whose sizes are read from an array, and computed with."""
    a, dtype, first, last = w.a, f"xp.{w.x.dtype}", w.length(0), w.length(-1)
    count = w.pick(
        first,
        f"{first} - 1",
        f"{first} + 1",
        f"2 * {last}",
        f"xp.floor_divide({first} + 1, 2)",
        f"xp.minimum({last}, 2)",
        f"{first} - {last}",
    )
    forms = [
        f"{a}[: {count}, ...]",
        f"{a}[{count} :, ...]",
        f"{a}[..., {count} :: -1]",
        f"xp.reshape({a}, ({first}, -1))",
        f"xp.reshape({a}, (-1, {last}))",
        f"xp.roll({a}, {count}, axis={w.axis()})",
        f"xp.tile({a}, (abs({count}),))",
        f"xp.broadcast_to({a}[:1, ...], shape_of({a}))",
        f"xp.take({a}, xp.arange(xp.minimum({count}, {first})), axis=0)",
        f"xp.concat([xp.ones(shape_of({a}), dtype={dtype}), {a}], axis={w.axis()})",
        f"xp.concat([xp.reshape({a}, (-1,)), xp.zeros(({count},), dtype={dtype})])",
    ]
    if w.x.ndim > 1:
        forms += [f"xp.reshape({a}, ({first} * {w.length(1)}, -1))"]
    if w.x.dtype.kind != "b":
        forms += [
            f"{a} * xp.astype({count}, {dtype})",
            f"{a} + xp.astype(xp.arange({last}), {dtype})",
        ]
    return w.pick(*forms)


@step(3, "f", least_rank=1)
def formula(w: Writer) -> str:
    """What fast math or the optimizer fuses into one kernel."""
    a, along = w.a, f"axis={w.pick(-1, -1, -1, w.axis())}, keepdims=True"
    centred, shifted = f"({a} - xp.mean({a}, {along}))", f"({a} - xp.max({a}, {along}))"
    d = w.pick(centred, centred, centred, a)
    squares = w.pick(f"{d} * {d}", f"{d} * {d}", f"{d} ** 2", f"{d} ** 4")
    norm = f"{d} / xp.sqrt(xp.mean({squares}, {along}) + {w.pick(1e-5, 1e-5, 0.5)})"
    width = [w.size() if w.x.shape[-1] == 1 else w.x.shape[-1]]
    gain, bias = (w.pick(w.array(width), w.array(width), w.operand()) for _ in range(2))
    return w.pick(
        norm,
        f"{norm} * {gain}",
        f"{norm} * {gain} + {bias}",
        f"xp.exp({shifted}) / xp.sum(xp.exp({shifted}), {along})",
        f"{shifted} - xp.log(xp.sum(xp.exp({shifted}), {along}))",
        w.pick(
            f"xp.exp({a}) / xp.sum(xp.exp({a}), {along})",
            f"{a} * (1 / (1 + xp.exp(-{a})))",
            f"0.5 * {a} * (1 + xp.tanh(0.7978845608028654 * ({a} + 0.044715 * {a} ** 3)))",
        ),
    )
