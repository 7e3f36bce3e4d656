"""Each rule of each transform: derivatives against finite differences, vmap against a loop."""

import numpy as np
import onnxarray as ox
import pytest
from transform_cases import CASES
from transform_support import assert_close, eager, exported, flat, model_of, operators, run

STEP = 1e-6
each_case = pytest.mark.parametrize("name", CASES)


def directions(arrays, seed):
    random = np.random.default_rng(seed)

    def draw(x):
        imaginary = 1j * random.normal(size=x.shape) if np.iscomplexobj(x) else 0
        return np.asarray(random.normal(size=x.shape) + imaginary)

    return [draw(x) for x in arrays]


def differences(f, x, dx):
    ahead, behind = (eager(f, *(a + h * b for a, b in zip(x, dx))) for h in (STEP, -STEP))
    return [np.asarray((a - b) / (2 * STEP)) for a, b in zip(ahead, behind, strict=True)]


def pairing(a, b):
    return sum(np.sum(own * other).real for own, other in zip(a, b, strict=True))


def listed(f):
    return lambda *x: flat(f(*x))


def pulled(f, cotangents):
    return lambda *x: ox.vjp(listed(f), *x)[1](cotangents)


@each_case
def test_both_modes_agree_with_finite_differences(name):
    f, x = CASES[name]
    dx = directions(x, 1)
    expected = differences(f, x, dx)
    cotangents = directions(expected, 2)

    def both(*x):
        return ox.jvp(listed(f), x, dx)[1], pulled(f, cotangents)(*x)

    for found in eager(both, *x), exported(both, *x):
        assert_close(found[: len(expected)], expected, 1e-6)
        assert [own.shape for own in found[len(expected) :]] == [own.shape for own in x]
        assert pairing(found[len(expected) :], dx) == pytest.approx(
            pairing(cotangents, found[: len(expected)]), rel=1e-9, abs=1e-9
        )


@each_case
def test_second_derivatives_agree_with_finite_differences(name):
    f, x = CASES[name]
    gradient, dx = pulled(f, directions(eager(f, *x), 2)), directions(x, 1)
    found = eager(lambda *x: ox.jvp(gradient, x, dx)[1], *x)
    assert_close(found, differences(gradient, x, dx), 1e-5)


# Their sizes depend on the data, so vmap has to take a row at a time.
RAGGED = {"a mask", "assigned selection", "unique_values"}
LOOPS = {"Loop", "Scan"}


@each_case
def test_vmap_agrees_with_a_loop(name):
    f, x = CASES[name]
    stacks = [np.stack([a, a + 0.02 * b, a - 0.02 * b]) for a, b in zip(x, directions(x, 3))]
    choices = [(0,) * len(x)]
    if len(x) > 1:
        choices += [tuple(0 if i == j else None for j in range(len(x))) for i in range(len(x))]
    for axes in choices:
        given = [own if axis is None else stack for own, stack, axis in zip(x, stacks, axes)]
        rows = [[own if axis is None else own[i] for own, axis in zip(given, axes)] for i in range(3)]
        expected = [np.stack(own) for own in zip(*(eager(f, *row) for row in rows))]
        mapped = ox.vmap(f, in_axes=axes)
        assert_close(eager(mapped, *given), expected)
        if None not in axes:
            model = model_of(mapped, *given, sizes="batch")
            assert_close(run(model, *given), expected)
            assert_close(run(model, *(own[:0] for own in given)), [own[:0] for own in expected])
            if name not in RAGGED and "Scan" not in operators(model_of(f, *x)):
                assert "Scan" not in operators(model)


@each_case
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
