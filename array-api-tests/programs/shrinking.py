"""Cuts a failing program down to one that fails in the same way and shows why."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from .program import NAME, Program


def shrink(program: Program, fails: Callable[[Program], bool]) -> Program:
    while smaller := next(filter(fails, map(Program.pruned, _simpler(program))), None):
        program = smaller
    return program


def _simpler(program: Program) -> Iterator[Program]:
    values = {name: x.value for name, x in program.values.items()}
    for name in program.steps:
        if (name,) != program.outputs:
            yield replace(program, outputs=(name,))
    inner = [name for name in reversed(program.steps) if name not in program.outputs]
    for name in inner:
        steps = {other: code for other, code in program.steps.items() if other != name}
        yield replace(program, inputs=program.inputs | {name: values[name]}, steps=steps)
    for name in inner:
        # A step can only stand in for one of its kind: later ones were written for that.
        for operand in dict.fromkeys(NAME.findall(program.steps[name])):
            old, new = values[name], values[operand]
            if operand != name and (old.dtype, old.ndim) == (new.dtype, new.ndim):
                yield _bypassed(program, name, operand)
    sizes = {size for x in program.inputs.values() for size in x.shape if size > 1}
    for size in sorted(sizes, reverse=True):
        # Axes of one size often have to agree, so they shrink together.
        inputs = {
            name: x[(*(slice(n - (n == size)) for n in x.shape), ...)].copy()
            for name, x in program.inputs.items()
        }
        yield replace(program, inputs=inputs)
    for name, x in program.inputs.items():
        plain = (np.arange(x.size) % 5 + 1).reshape(x.shape).astype(x.dtype)
        if plain.tobytes() != x.tobytes() and x.size > 1:
            yield replace(program, inputs=program.inputs | {name: plain})


def _bypassed(program: Program, name: str, operand: str) -> Program:
    steps = {
        other: NAME.sub(lambda found: operand if found[0] == name else found[0], code)
        for other, code in program.steps.items()
        if other != name
    }
    return replace(program, steps=steps)
