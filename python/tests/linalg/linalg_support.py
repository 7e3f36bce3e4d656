"""Ways to run a function of `linalg` on NumPy arrays, and matrices that are hard for it."""

from functools import cache

import numpy as np
import onnx
import onnxarray as ox
import pytest

EPS = np.finfo(float).eps


def trace(name, types, options):
    """The inputs and outputs of a function on arguments of some shapes and dtypes."""
    inputs = {
        f"x{i}": ox.argument(shape=shape, dtype=ox.from_numpy_dtype(dtype))
        for i, (shape, dtype) in enumerate(types)
    }
    results = call(name, inputs.values(), dict(options))
    return inputs, {f"y{i}": y for i, y in enumerate(results)}


def call(name, operands, options):
    positional = [options.pop("n")] if name == "matrix_power" else []
    results = getattr(ox.linalg, name)(*operands, *positional, **options)
    return results if isinstance(results, tuple) else (results,)


@cache
def load(name, types, options):
    inputs, outputs = trace(name, types, options)
    model = ox.build(inputs, outputs)
    onnx.checker.check_model(model, full_check=True)
    return ox.Session(model), outputs


class Way:
    """`linalg` on NumPy arrays. `describe` gives the shapes of a model's inputs, if one is built."""

    def __init__(self, describe):
        self.describe = describe

    def __getattr__(self, name):
        def run(*operands, **options):
            if self.describe:
                results = list(self.exported(name, operands, options))
            else:
                results = [y.to_numpy() for y in call(name, map(ox.asarray, operands), options)]
            return results[0] if len(results) == 1 else results

        return run

    def exported(self, name, operands, options):
        types = tuple((self.describe(i, x.shape), x.dtype) for i, x in enumerate(operands))
        session, outputs = load(name, types, tuple(options.items()))
        values = session.run({f"x{i}": x for i, x in enumerate(operands)})
        for key, traced in outputs.items():
            if key in values:
                value = values[key].to_numpy()
            else:
                real, imag = (values[f"{key}_{part}"].to_numpy() for part in ("real", "imag"))
                value = np.stack([real, imag], -1).view(np.result_type(real, 1j))[..., 0]
            assert all(a in (None, b) for a, b in zip(traced.shape, value.shape, strict=True))
            yield value


EAGER = Way(None)
NAMED = Way(lambda i, shape: tuple(f"size{i}{axis}" for axis in range(len(shape))))
ANONYMOUS = Way(lambda i, shape: (None,) * len(shape))
STATIC = Way(lambda i, shape: shape)

two_ways = pytest.mark.parametrize("la", [EAGER, NAMED], ids=["eager", "named"])
every_way = pytest.mark.parametrize(
    "la", [EAGER, NAMED, ANONYMOUS, STATIC], ids=["eager", "named", "anonymous", "static"]
)
both_fields = pytest.mark.parametrize("dtype", [np.float64, np.complex128])


def random(shape, dtype=np.float64, seed=0):
    real, imag = np.random.default_rng(seed).standard_normal((2, *shape))
    return np.asarray(real + 1j * imag if np.dtype(dtype).kind == "c" else real).astype(dtype)


def adjoint(a):
    return a.conj().mT


def with_singular_values(values, m, n, dtype):
    left, right = (
        np.linalg.qr(random((size, len(values)), dtype, size + seed))[0]
        for seed, size in enumerate((m, n))
    )
    return left * values @ adjoint(right)


def gallery(m, n, dtype):
    """A stack of matrices of every rank, structure and scale."""
    a, k = random((m, n), dtype), min(m, n)
    i, j = np.indices((m, n))
    return np.array(
        [
            a,
            a * 1e200,
            a * 1e-200,
            a * 1e305,
            a * 0,
            a * (j > 0),
            a * (abs(a) > 1.2),
            a * 1e-9**i,
            a * 1e-9**j,
            np.round(a),
            np.tril(a),
            np.triu(a),
            np.ones((m, n)),
            i * n + j,
            i == j,
            i == j + 1,
            i + j == k - 1,
            (i + 1) % m == j,
            (i == j) * 2 + (i + 1 == j),
            (abs(i - j) == 1) + (i == j) * abs(i - k // 2),
            (i == j + 1) * 1 - (i + 1 == j),
            1 / (i + j + 1),
            with_singular_values(np.logspace(0, -15, k), m, n, dtype),
            with_singular_values(1 + np.arange(k) * EPS, m, n, dtype),
            with_singular_values(np.arange(k) % 2, m, n, dtype),
        ],
        dtype,
    )


def peak(a):
    """The largest magnitude in each matrix, or 1 for a zero matrix."""
    largest = abs(a).max((-2, -1), keepdims=True, initial=0)
    return np.where(largest > 0, largest, 1)


def assert_small(errors, ulps):
    """Each matrix of errors is within so many epsilons. A failure lists those that are not."""
    worst = abs(errors).reshape(len(errors), -1).max(-1, initial=0) / EPS
    excessive = {i: float(error) for i, error in enumerate(worst) if not error <= ulps}
    assert not excessive, excessive


def assert_orthonormal(q):
    assert_small(adjoint(q) @ q - np.eye(q.shape[-1]), 8 + 2 * q.shape[-2])
