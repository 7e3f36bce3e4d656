"""The errors of `fft` and `extra`, and the accuracy of `erf`. The comparison has their values."""

import mpmath
import numpy as np
import onnxarray as ox
import pytest
from onnxarray import extra, fft

X = ox.ones((2, 3))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: fft.fft(X, n=0), ValueError, "at least 1"),
        (lambda: fft.fft(X[:, :0]), ValueError, "at least 1"),
        (lambda: fft.irfft(X[:, :1]), ValueError, "at least 1"),
        (lambda: fft.fft(X, norm="unit"), ValueError, "ortho"),
        (lambda: fft.fft(X, axis=2), IndexError, "axis 2"),
        (lambda: fft.fft(ox.asarray(["a"])), TypeError, "utf8"),
        (lambda: fft.rfft(X * 1j), TypeError, "real numbers"),
        (lambda: fft.fftn(X, s=(2,), axes=(0, 1)), ValueError, "1 lengths for 2 axes"),
        (lambda: fft.rfftn(X, axes=()), ValueError, "at least one axis"),
        (lambda: fft.fftfreq(0), ValueError, "at least 1"),
        (lambda: extra.einsum("ij,jk", X), ValueError, "2 operands, not 1"),
        (lambda: extra.einsum("i", X), ValueError, "rank 2"),
        (lambda: extra.einsum("ij,jk", X, X), ValueError, "'j' has sizes 3 and 2"),
        (lambda: extra.einsum("ii", X), ValueError, "'i' repeats with sizes 2 and 3"),
        (lambda: extra.einsum("ij->k", X), ValueError, "'k' is in no operand"),
        (lambda: extra.einsum("ij->ii", X), ValueError, "repeats subscript 'i'"),
        (lambda: extra.einsum("...j->j", X), ValueError, "lacks"),
        (lambda: extra.einsum("i1", X), ValueError, "'1'"),
        (lambda: extra.softmax(X * 1j), TypeError, "real numbers"),
        (lambda: extra.pad(X, -1), ValueError, "negative"),
        (lambda: extra.pad(X, (1, 2, 3)), ValueError, "pair"),
        (lambda: extra.pad(X, [(1, 1)] * 3), ValueError, "3 widths for 2 axes"),
        (lambda: extra.pad(X[:0, :], 1, "edge"), ValueError, "axis 0 is empty"),
        (lambda: extra.pad(X, 1, "mean"), ValueError, "reflect"),
        (lambda: extra.one_hot(X, 3), TypeError, "integers"),
        (lambda: extra.top_k(X, 4), ValueError, "from 0 to 3"),
    ],
)
def test_errors(call, error, message):
    with pytest.raises(error, match=message):
        call()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_erf_is_within_2_ulp(dtype):
    rng = np.random.default_rng(0)
    x = np.concat([rng.uniform(-6.5, 6.5, 2000), 10 ** rng.uniform(-30, 0.1, 2000)], dtype=dtype)
    with mpmath.workdps(30):
        exact = np.array([float(mpmath.erf(item)) for item in x.tolist()], dtype)
    np.testing.assert_array_max_ulp(extra.erf(ox.asarray(x)).unwrap_numpy(), exact, 2)
