"""Each rule of vmap, against a loop over the rows."""

import numpy as np
import onnxarray as ox
import pytest
from transform_cases import CASES, ELEMENTWISE, FACTORIZATIONS, METHODS, without
from transform_support import assert_close, directions, eager, model_of, operators, pulled, run

# One rule maps every elementwise primitive, and one every function that has its own derivative.
SAMPLES = {
    "tanh",
    "pow",
    "maximum",
    "complex exp",
    "complex divide",
    "xlogy",
    "real solve",
    "real det",
}
FORMULAS = {name for name in ELEMENTWISE if name.startswith("complex")}
# Their sizes depend on the data, so vmap has to take a row at a time.
RAGGED = {"a mask", "assigned selection", "unique_values"}


@pytest.mark.parametrize("name", without((FACTORIZATIONS | FORMULAS) - METHODS - SAMPLES))
def test_vmap_agrees_with_a_loop(name):
    f, x = CASES[name]
    stacks = [
        np.stack([a, a + 0.02 * b, a - 0.02 * b]) for a, b in zip(x, directions(x, 3), strict=True)
    ]
    choices = [(0,) * len(x)]
    if len(x) > 1:
        choices += [tuple(0 if i == j else None for j in range(len(x))) for i in range(len(x))]
    for axes in choices:
        given = [
            own if axis is None else stack for own, stack, axis in zip(x, stacks, axes, strict=True)
        ]
        rows = [
            [own if axis is None else own[i] for own, axis in zip(given, axes, strict=True)]
            for i in range(3)
        ]
        expected = [np.stack(own) for own in zip(*(eager(f, *row) for row in rows), strict=True)]
        mapped = ox.vmap(f, in_axes=axes)
        assert_close(eager(mapped, *given), expected)
        if None not in axes:
            model = model_of(mapped, *given, sizes="batch")
            assert_close(run(model, *given), expected)
            assert_close(run(model, *(own[:0] for own in given)), [own[:0] for own in expected])
            if name not in RAGGED and "Scan" not in operators(model_of(f, *x)):
                assert "Scan" not in operators(model)


@pytest.mark.parametrize("name", without((FACTORIZATIONS | ELEMENTWISE) - SAMPLES))
def test_vmap_and_derivatives_commute(name):
    f, x = CASES[name]
    stack, rest = np.stack([x[0], x[0] + 0.02 * directions(x, 3)[0]]), x[1:]
    cotangents, axes = directions(eager(f, *x), 2), (0, *[None] * len(rest))
    rows = [eager(pulled(f, cotangents), row, *rest) for row in stack]
    expected = [np.stack(own) for own in zip(*rows, strict=True)]
    assert_close(eager(ox.vmap(pulled(f, cotangents), in_axes=axes), stack, *rest), expected, 1e-8)
    outer = pulled(ox.vmap(f, in_axes=axes), [np.stack([own, own]) for own in cotangents])
    shared = [own.sum(axis=0) for own in expected[1:]]
    assert_close(eager(outer, stack, *rest), [expected[0], *shared], 1e-8)
