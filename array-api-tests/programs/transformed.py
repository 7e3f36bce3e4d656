"""A program under a transform. NumPy's answer is a loop over rows, or finite differences."""

import random
import re
from dataclasses import dataclass, replace
from typing import Any

import models
import numpy as np
import onnxarray as ox
import ways
from cases.case import Case

from .program import Program

#: Each has `f` take the inputs `x`, and return a tuple.
SAME = ["xp.jit(f)({x})", "xp.function(f)({x})"]
MAPPED = ["xp.vmap(f, {axes})({x})"] * 3 + ["xp.vmap(xp.function(f), {axes})({x})"]
#: The derivative of `loss` in the direction `cos(3 * x)`.
DERIVED = [
    "xp.jvp(loss, ({x},), [xp.cos(3 * x) for x in ({x},)])[1]",
    *[
        f"sum(xp.sum(slope * xp.cos(3 * x)) for slope, x in zip(xp.grad({own})([{{x}}]), [{{x}}]))"
        for own in ["lambda x: loss(*x)"] * 2 + ["lambda x: xp.function(loss)(*x)"]
    ],
]
STEP, TOLERANCE = 1e-6, 1e-5


def transform(program: Program, number: int) -> Program:
    """The program under the transform that its number picks, if one applies."""
    rng = random.Random(f"transform {number}")
    inputs, steps, form = program.inputs, program.steps, rng.choice(SAME + MAPPED + DERIVED)
    if form in DERIVED:
        # Differences need digits to spare, and a point that is off every tie.
        noise = np.random.default_rng(number)
        inputs = {
            name: np.asarray(x + noise.uniform(-0.3, 0.3, x.shape)) if x.dtype.kind == "f" else x
            for name, x in inputs.items()
        }
        inputs |= {name: x.astype(float) for name, x in inputs.items() if x.dtype.kind == "f"}
        steps = {name: re.sub("float(16|32)", "float64", code) for name, code in steps.items()}
    mapped = frozenset(rng.sample(sorted(inputs), rng.randint(min(1, len(inputs)), len(inputs))))
    result = Transformed(inputs, steps, program.outputs, form, mapped)
    return result if result.case(is_fast=False) else program


@dataclass(frozen=True)
class Transformed(Program):
    form: str = ""
    #: The inputs that differ by row.
    mapped: frozenset[str] = frozenset()

    def case(self, is_fast: bool) -> Case | None:
        plain = super().case(is_fast)
        if plain is None or not self.inputs:
            return None
        if self.form in DERIVED:
            return self._derived(plain)
        if self.form in MAPPED:
            return self._mapped(plain, is_fast)
        return replace(plain, code=self._code(list(self.inputs)), answer=ways.answer(plain))

    def _code(self, names: list[str]) -> str:
        x, axes = ", ".join(names), [0 if name in self.mapped else None for name in names]
        body = "; ".join(f"{name} = {code}" for name, code in self.steps.items())
        definitions = (
            f"def f({x}): {body}; return ({', '.join(self.outputs)},)\n"
            "def loss(*x): return sum(xp.sum(xp.sin(xp.astype(y, xp.float64))) for y in f(*x))\n"
        )
        return f"{definitions}pass; {self.form.format(x=x, axes=axes)}"

    def _mapped(self, plain: Case, is_fast: bool) -> Case | None:
        names = self.mapped & self.inputs.keys()
        turned = {name: np.roll(self.inputs[name], 1) for name in names}
        other = Program(self.inputs | turned, self.steps, self.outputs).case(is_fast)
        if not names or other is None or _has_open_sizes(plain):
            return None
        first, second = ways.answer(plain), ways.answer(other)
        stacks = {name: np.stack([self.inputs[name], turned[name]]) for name in names}
        return Case(
            self._code(list(self.inputs)),
            self.inputs | stacks,
            ulps=max(plain.ulps, other.ulps),
            scale=max(plain.scale, other.scale),
            zeros_have_signs=plain.zeros_have_signs and other.zeros_have_signs,
            is_ordinary=is_fast,
            answer=[np.stack(rows) for rows in zip(first, second, strict=True)],
        )

    def _derived(self, plain: Case) -> Case | None:
        floats = {name: x for name, x in self.inputs.items() if x.dtype.kind == "f"}
        sizes = [abs(x.value.astype(float)).max(initial=0) for x in self.values.values()]
        if not floats or not all(size < 1e3 for size in sizes):
            return None

        # As in JAX, the infinite slope of a root at 0 gives NaN, even where nothing moves that 0.
        roots = [self.values[name].value for name, code in self.steps.items() if "sqrt" in code]
        if not all(root.all() for root in roots):
            return None

        def loss(step: float) -> Any:
            moved = {name: x + step * np.cos(3 * x) for name, x in floats.items()}
            results = ways.answer(replace(plain, inputs=self.inputs | moved))
            return sum(np.sin(y.astype(float)).sum() for y in results)

        behind, here, ahead = loss(-STEP), loss(0), loss(STEP)
        slope = (ahead - behind) / (2 * STEP)
        tolerance = TOLERANCE * max(abs(slope), 1)
        # The two sides differ at a kink or a jump.
        if not abs(ahead - 2 * here + behind) / STEP < 10 * tolerance:
            return None
        ulps = tolerance / np.finfo(float).eps / max(abs(slope), 1)
        return Case(
            self._code(list(floats)),
            self.inputs,
            ulps=ulps / ways.FAST_SLACK if plain.is_ordinary else ulps,
            scale=1,
            zeros_have_signs=False,
            is_ordinary=plain.is_ordinary,
            answer=np.float64(slope),
        )


def _has_open_sizes(case: Case) -> bool:
    """Whether a size of a result depends on the data, which `vmap` refuses."""
    arguments = {
        name: ox.argument(shape=[f"size_{size}" for size in x.shape], dtype=x.dtype)
        for name, x in case.inputs.items()
    }
    text = ox.explain(results := case.evaluate(ox, arguments))
    outputs = models.Traced(arguments, results).model.graph.output
    sizes = [size for output in outputs for size in output.type.tensor_type.shape.dim]
    return "compress(" in text and not all(size.WhichOneof("value") for size in sizes)
