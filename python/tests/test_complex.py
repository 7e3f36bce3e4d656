"""Complex numbers: conversion, the standard's special cases, and the accuracy of each part."""

import pickle

import mpmath
import numpy as np
import onnxarray as ox
import pytest
from numpy.testing import assert_array_equal

# "a b: real imag". A "~" leaves the sign open, and `q` is a quarter of π.
SPECIAL_CASES = {
    "acos": "0 0: 2*q -0.; -0. nan: 2*q nan; 2 inf: 2*q -inf; -inf 2: 4*q -inf; inf 2: 0 -inf; "
    "-inf inf: 3*q -inf; inf inf: q -inf; inf nan: nan ~inf; nan inf: nan -inf; 2 nan: nan nan",
    "acosh": "-0. 0: 0 2*q; 2 inf: inf 2*q; 0 nan: nan ~2*q; -inf 2: inf 4*q; inf 2: inf 0; "
    "-inf inf: inf 3*q; -inf nan: inf nan; nan inf: inf nan; nan 2: nan nan",
    "asinh": "0 0: 0 0; 2 inf: inf 2*q; inf 2: inf 0; inf inf: inf q; nan 0: nan 0; "
    "nan inf: ~inf nan; 0 nan: nan nan",
    "atanh": "0 0: 0 0; 0 nan: 0 nan; 1 0: inf 0; 2 inf: 0 2*q; inf 2: 0 2*q; inf inf: 0 2*q; "
    "inf nan: 0 nan; nan inf: ~0 2*q; nan 0: nan nan",
    "cosh": "0 0: 1 0; 0 inf: nan ~0; 0 nan: nan ~0; 2 inf: nan nan; inf 0: inf 0; "
    "inf 2: -inf inf; inf inf: ~inf nan; inf nan: inf nan; nan 0: nan ~0",
    "exp": "-0. 0: 1 0; 2 inf: nan nan; inf 0: inf 0; -inf 2: -0. 0; inf 2: -inf inf; "
    "-inf inf: ~0 ~0; inf inf: ~inf nan; -inf nan: ~0 ~0; nan 0: nan 0",
    "expm1": "-0. 0: 0 0; 2 inf: nan nan; inf 0: inf 0; -inf 2: -1 0; inf 2: -inf inf; "
    "-inf inf: -1 ~0; inf inf: ~inf nan; -inf nan: -1 ~0; nan 0: nan 0",
    "log": "-0. 0: -inf 4*q; 0 0: -inf 0; 2 inf: inf 2*q; -inf 2: inf 4*q; inf inf: inf q; "
    "-inf nan: inf nan; nan inf: inf nan; 2 nan: nan nan",
    "log1p": "-1 0: -inf 0; 2 inf: inf 2*q; -inf 2: inf 4*q; inf 2: inf 0; -inf inf: inf 3*q; "
    "inf nan: inf nan; nan inf: inf nan",
    "sinh": "0 0: 0 0; 0 inf: ~0 nan; 0 nan: ~0 nan; 2 inf: nan nan; inf 0: inf 0; "
    "inf 2: -inf inf; inf inf: ~inf nan; nan 0: nan 0",
    "sqrt": "-0. 0: 0 0; nan inf: inf inf; -inf inf: inf inf; -inf 2: 0 inf; inf 2: inf 0; "
    "-inf nan: nan ~inf; inf nan: inf nan; nan 0: nan nan",
    "tanh": "0 0: 0 0; 2 inf: nan nan; 0 inf: 0 nan; 0 nan: 0 nan; inf 2: 1 0; inf inf: 1 ~0; "
    "inf nan: 1 ~0; nan 0: nan 0",
}


@pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
@pytest.mark.parametrize("name", SPECIAL_CASES)
def test_special_cases_and_their_conjugates(name, dtype):
    names = {"inf": np.inf, "nan": np.nan, "q": np.pi / 4}
    for row in SPECIAL_CASES[name].split("; "):
        words = row.replace(":", "").split()
        a, b, real, imag = (float(eval(word.lstrip("~"), names)) for word in words)
        for side in [1] if np.isnan(b) else [1, -1]:
            result = complex(getattr(ox, name)(ox.asarray(dtype(complex(a, side * b)))))
            parts = zip([result.real, side * result.imag], [real, imag], words[2:], strict=True)
            for part, wanted, word in parts:
                part = abs(part) if word.startswith("~") else part
                assert part == pytest.approx(
                    wanted, rel=2 * float(np.finfo(dtype).eps), abs=0, nan_ok=True
                ), row
                assert np.isnan(wanted) or np.signbit(part) == np.signbit(wanted), row


@pytest.mark.parametrize("name", [*SPECIAL_CASES, "asin", "atan", "cos", "sin", "tan"])
def test_each_part_is_accurate_by_itself(name):
    rng = np.random.default_rng(0)
    parts = rng.choice([-1, 1], 200) * 10 ** rng.uniform(-25, 2, 200)
    near_one = parts.view(complex)[:40] + rng.choice([1, -1, 1j, -1j], 40)
    z = np.concat([parts.view(complex), near_one, np.exp(1j * rng.uniform(-3, 3, 20))])
    with mpmath.workdps(120):
        exact = np.array([complex(getattr(mpmath, name)(mpmath.mpc(item))) for item in z])
    result = getattr(ox, name)(ox.asarray(z)).unwrap_numpy()
    np.testing.assert_array_max_ulp(result.view(float), exact.view(float), 16)


def test_data_keeps_its_bits():
    data = np.array([[complex(np.inf, -0.0), complex(np.nan, 1)]], ">c8").T
    x = ox.asarray(data)
    assert x.dtype is ox.complex64 and x.dtype.fields == {"real": ox.float32, "imag": ox.float32}
    for copy in [x, pickle.loads(pickle.dumps(x)), ox.complex(ox.real(x), ox.imag(x))]:
        assert copy.unwrap_numpy().tobytes() == data.astype(np.complex64).tobytes()
    assert_array_equal(ox.asarray([2**70, 1j]).unwrap_numpy(), [2.0**70, 1j], strict=True)


def test_python_scalars_are_weak():
    single = ox.ones(1, dtype=ox.float32)
    assert (single * 1j).dtype is (single * 1j + 2.0).dtype is ox.complex64
    assert (single * np.complex128(1j)).dtype is (ox.arange(2) * 1j).dtype is ox.complex128


def test_the_imaginary_part_is_never_dropped():
    with pytest.raises(TypeError, match="complex128"):
        ox.asarray([1j], dtype=ox.float64)
    with pytest.raises(TypeError):
        ox.full(2, 1j, dtype=ox.float64)
