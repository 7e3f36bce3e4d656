"""Each rule of both modes, against finite differences."""

import numpy as np
import onnxarray as ox
import pytest
from transform_cases import CASES, FACTORIZATIONS, METHODS, without
from transform_support import assert_close, directions, eager, exported, listed, pulled

STEP = 1e-6


def differences(f, x, dx):
    ahead, behind = (
        eager(f, *(a + h * b for a, b in zip(x, dx, strict=True))) for h in (STEP, -STEP)
    )
    return [np.asarray((a - b) / (2 * STEP)) for a, b in zip(ahead, behind, strict=True)]


def pairing(a, b):
    return sum(np.sum(own * other).real for own, other in zip(a, b, strict=True))


@pytest.mark.parametrize("name", CASES)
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


@pytest.mark.parametrize("name", without(FACTORIZATIONS - METHODS))
def test_second_derivatives_agree_with_finite_differences(name):
    f, x = CASES[name]
    gradient, dx = pulled(f, directions(eager(f, *x), 2)), directions(x, 1)
    found = eager(lambda *x: ox.jvp(gradient, x, dx)[1], *x)
    assert_close(found, differences(gradient, x, dx), 1e-5)
