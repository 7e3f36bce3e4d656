"""Random programs, since the runtime's optimizer only goes wrong on combinations.

Every step has one right answer, so the results must equal NumPy's bit for bit.
"""

from collections.abc import Iterator

import numpy as np
import reference

from .case import Case
from .elementwise import castable
from .values import FLOATS, ORDERED, Rng, edgy, literal, ordinary, pick

PROGRAMS = 1500

#: Constants that are neutral, or that look so as float32.
TEMPTING = [0.0, -0.0, 1.0, 1.0, -1.0, 2.0, 0.5, 3.0, 0.1, 1e-60, -1e-60, 1 + 1e-9, 1 - 1e-9, 1e60]

# In a step, `a` and `b` are earlier arrays of one dtype, `m` is a mask, `c` is a constant, `k` is
# any of `b` and `c`, and `t` is a dtype.
MOVES = [
    "xp.where({m}, {a}, {k})",
    "xp.where(~{m}, {k}, {a})",
    "xp.astype({a}, xp.{t})",
    "xp.astype(xp.astype({a}, xp.{t}), {a}.dtype)",
    "{a} == {k}",
    "{a} != {k}",
    "{a}.mT",
    "{a}[::-1, ...]",
    "{a}[..., 1:]",
    "{a}[None, ...]",
    "{a}[0, ...]",
    "{a}[{m}]",
    "{a}[xp.arange(1, -1, -1), ...]",
    "xp.reshape({a}, (-1,))",
    "xp.concat([{a}, {b}], axis=-1)",
    "xp.stack([{a}, {a}])",
    "xp.broadcast_arrays({a}, {b})[0]",
    "xp.roll({a}, 1, axis=0)",
    "xp.zeros_like({a})",
    "xp.ones_like({a})",
    "xp.sort({a})",
    "xp.any({a}, axis=-1)",
    "xp.argmax({a}, axis=0)",
    "xp.max({a}, axis=-1, keepdims=True)",
]
ARITHMETIC = [
    *(f"{{a}} {operator} {{k}}" for operator in ["+", "-", "*", "%", "<", ">="] * 2),
    *(f"{{c}} {operator} {{a}}" for operator in ["+", "-", "*"]),
    "xp.floor_divide({a}, {k})",
    "xp.maximum({a}, {k})",
    "xp.minimum({a}, {k})",
    "xp.minimum(xp.maximum({a}, 0), 6) + 1",
    "xp.square({a})",
    "xp.sign({a})",
    "abs({a})",
    "-{a}",
    "{a} @ {b}",
    "{a}.mT @ {b}",
    "xp.sum({a}, axis=-1)",
    "xp.cumulative_sum({a}, axis=0)",
]
BITS = ["{a} & {k}", "{a} | {k}", "{a} ^ {k}", "~{a}"]
FLOATING = [
    *["{a} / {k}", "{c} / {a}", "1 / {a} * {b}"] * 2,
    *(
        f"xp.{name}({{a}})"
        for name in ["sqrt", "floor", "ceil", "round", "trunc", "reciprocal", "isnan", "isinf"]
    ),
    "xp.copysign({a}, {b})",
    "xp.signbit({b})",
]
STEPS = {
    "b": MOVES + BITS * 3,
    "i": MOVES + ARITHMETIC * 2 + BITS,
    "u": MOVES + ARITHMETIC * 2 + BITS,
    "f": MOVES + ARITHMETIC * 2 + FLOATING * 2,
}

#: Formulas that the optimizer fuses into kernels of its own, or that fast math may.
FUSABLE = [
    *(
        "d = x - xp.mean(x, axis=-1, keepdims=True); "
        f"d / xp.sqrt(xp.mean(d**{power}, axis=-1, keepdims=True) + 1e-5) * w[0, :] + w[1, :]"
        for power in [2, 4]
    ),
    "x / xp.sqrt(xp.mean(x**2, axis=-1, keepdims=True) + 1e-5) * w[0, :]",
    "e = xp.exp(x - xp.max(x, axis=-1, keepdims=True)); e / xp.sum(e, axis=-1, keepdims=True)",
    "x * (1 / (1 + xp.exp(-x)))",
    "0.5 * x * (1 + xp.tanh(0.7978845608028654 * (x + 0.044715 * x**3)))",
    "xp.maximum(x @ w + w[0, :], 0)",
    "(x * 0.1) @ w.mT / 3 + 1",
    "(x @ w) * xp.asarray([[[0.1]]], dtype=x.dtype)",
    "(w.mT @ x.mT).mT * 0.1 + x",
]


def cases(rng: Rng) -> Iterator[Case]:
    for code in FUSABLE:
        for dtype in FLOATS:
            x, w = (rng.uniform(-2, 2, shape).astype(dtype) for shape in [(3, 8), (8, 8)])
            yield Case(code, {"x": x, "w": w}, ulps=8, scale=4, is_ordinary=True)
            yield Case(f"w = {literal(w)}; {code}", {"x": x}, ulps=8, scale=4, is_ordinary=True)
    for _ in range(PROGRAMS):
        program = _Program(rng)
        length = rng.integers(3, 9)
        while len(program.steps) < length:
            program.try_step()
        yield program.case()


class _Program:
    """Grows step by step, and keeps NumPy's value of each variable to see which steps are valid."""

    def __init__(self, rng: Rng) -> None:
        self.rng = rng
        dtype = pick(rng, ORDERED + ["float32", "float64", "int64"] * 3)
        shapes = [(3, 3), (3, 3), (3,), (3, 1), (1,), (), (2, 3, 3), (0, 3)]
        self.inputs = {
            name: pick(rng, [edgy, edgy, ordinary])(rng, dtype, pick(rng, shapes)) for name in "xy"
        }
        self.inputs["m"] = ordinary(rng, "bool", pick(rng, shapes[:6]))
        self.values = {name: self.inputs[name] for name in "mxy"}
        self.steps: list[str] = []

    def try_step(self) -> None:
        rng, names = self.rng, list(self.values)
        a = names[-1] if rng.random() < 0.7 else pick(rng, names)
        dtype = self.values[a].dtype
        b = pick(rng, [name for name in names if self.values[name].dtype == dtype])
        m = pick(rng, [name for name in names if self.values[name].dtype == bool])
        c, t = self._constant(dtype, a), pick(rng, ORDERED)
        step = pick(rng, STEPS[dtype.kind])
        code = step.format(a=a, b=b, c=c, k=pick(rng, [b, c, c]), m=m, t=t)
        try:
            with np.errstate(all="ignore"):
                value = np.asarray(Case(code, {}).evaluate(reference, self.values))
                is_specified = _is_specified(step, self.values[a], self.values[b], t, value)
        except (ValueError, IndexError):
            return
        if is_specified and value.size <= 200 and value.ndim <= 4:
            self.values[f"v{len(self.steps)}"] = value
            self.steps.append(f"v{len(self.steps)} = {code}")

    def _constant(self, dtype: np.dtype, beside: str) -> str:
        """A scalar, an array of one item, or a fill that only the optimizer can work out."""
        rng = self.rng
        with np.errstate(all="ignore"):
            pool = TEMPTING if dtype.kind == "f" else [0, 1, 1, -1, 2, 3]
            value = np.array(pick(rng, pool)).astype(dtype)
        if rng.random() < 0.15:
            value = edgy(rng, dtype.name, ())
        form = rng.random()
        if form < 0.6:
            return f"({value.item()!r})"
        if form < 0.85:
            return literal(value.reshape(pick(rng, [(), (1,), (1, 1)])))
        return f"xp.full_like({beside}, {value.item()!r})"

    def case(self) -> Case:
        # An array that is also an output is safe from most rewrites, so few are.
        last = len(self.steps) - 1
        outputs = {last, self.rng.integers(last + 1) if self.rng.random() < 0.3 else last}
        result = ", ".join(f"v{step}" for step in sorted(outputs))
        return Case("; ".join([*self.steps, result]), self.inputs)


def _is_specified(step: str, a: np.ndarray, b: np.ndarray, dtype: str, result: np.ndarray) -> bool:
    """Whether the standard leaves one answer to a step."""
    if "astype" in step:
        casts = [(a, dtype), (a.astype(dtype), a.dtype.name)][: step.count("astype")]
        return all(castable(x, target).size == x.size for x, target in casts)
    if a.ndim == 0 and ("axis" in step or "sort" in step):
        return False
    if a.dtype.kind != "f":
        return True
    if "copysign" in step or "signbit" in step:
        return not np.isnan(b).any()
    if "@" in step or "sum" in step:
        # The order of the terms is open, so they must add up exactly, and not to a signed zero.
        terms = np.concat([a.ravel(), b.ravel()])
        return bool((abs(terms) <= 4).all() and (terms * 4 % 1 == 0).all() and result.all())
    if any(name in step for name in ["xp.max", "minimum", "sign("]):
        # Which of two zeros wins is open.
        return bool(result.all() or (a.all() and "{k}" in step))
    return True
