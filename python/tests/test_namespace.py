"""The namespace: that each parameter reaches the library, its errors, and what it says of itself."""

import inspect

import numpy as np
import onnxarray as ox
import pytest
from numpy.testing import assert_allclose

# Each is evaluated in both namespaces. `x` is a matrix, `v` a sorted vector and `i` positions.
CALLS = """
xp.arange(5); xp.arange(5, 1, -2, dtype=xp.int8); xp.linspace(0, 1, 4, endpoint=False)
xp.eye(2, 3, k=1, dtype=xp.int8); xp.eye(2); xp.full((2, 1), 7); xp.full_like(x, 2, dtype=xp.int8)
xp.ones(2); xp.zeros((), dtype=xp.bool); xp.ones_like(i); xp.zeros_like(x, dtype=xp.int8)
xp.tril(x, k=1); xp.triu(x, k=-1); xp.meshgrid(v, i); xp.meshgrid(v, i, indexing="ij")
xp.astype(x, xp.int8); xp.clip(x, 0, 4); xp.clip(x, max=v); xp.subtract(1, x); xp.atan2(x, v)
xp.matmul(x, v); xp.matrix_transpose(x); xp.tensordot(x, x); xp.tensordot(x, x, axes=([0], [0]))
xp.vecdot(x, x); xp.vecdot(x, x, axis=-2); xp.broadcast_arrays(x, v); xp.broadcast_to(v, (2, 3))
xp.concat([x, x]); xp.concat((x, v), axis=None); xp.stack([x, x], axis=-1); xp.unstack(x, axis=1)
xp.expand_dims(x, axis=(0, -1)); xp.squeeze(x[:1, :], axis=0); xp.flip(x); xp.flip(x, axis=1)
xp.moveaxis(x, 0, -1); xp.permute_dims(x, (1, 0)); xp.reshape(x, (-1, 2)); xp.tile(v, (2, 2))
xp.repeat(x, 2); xp.repeat(x, i, axis=0); xp.roll(x, 1); xp.roll(x, (1, -1), axis=(0, 1))
xp.take(x, i, axis=1); xp.take_along_axis(x, i[:, None], axis=1); xp.where(x > 2, x, 0)
xp.nonzero(x); xp.searchsorted(v, x, side="right"); xp.searchsorted(-v, -x, sorter=xp.argsort(-v))
xp.sort(x, axis=0); xp.argsort(x); xp.isin(x, v, invert=True); xp.unique_all(x)
xp.sort(xp.unique_values(x)); xp.unique_counts(x); xp.unique_inverse(x)
xp.argmax(x); xp.argmin(x, axis=1, keepdims=True); xp.count_nonzero(x, axis=0)
xp.all(x, axis=0); xp.any(x); xp.max(x, axis=(0, 1)); xp.min(x, axis=0); xp.mean(x, keepdims=True)
xp.sum(x, axis=1, dtype=xp.float32); xp.prod(x, axis=0); xp.std(x, correction=1); xp.var(x, axis=0)
xp.cumulative_sum(x, axis=1, include_initial=True); xp.cumulative_prod(v, dtype=xp.float32)
xp.diff(x, n=2); xp.diff(x, axis=0, prepend=x[1:, :], append=-x)
"""
DATA = {"x": np.array([[4.0, 0, 2], [2, 5, -1]]), "v": np.array([1.0, 2, 4]), "i": np.array([2, 0])}


@pytest.mark.parametrize("call", CALLS.strip().replace("; ", "\n").splitlines())
def test_parameters_mean_what_they_do_in_numpy(call):
    expected = eval(call, {"xp": np} | DATA)
    results = eval(call, {"xp": ox} | {name: ox.asarray(data) for name, data in DATA.items()})
    if isinstance(expected, tuple):
        assert isinstance(results, tuple)
        assert getattr(results, "_fields", None) == getattr(expected, "_fields", None)
    else:
        results, expected = [results], [expected]
    for result, wanted in zip(results, expected, strict=True):
        assert_allclose(result.unwrap_numpy(), wanted, strict=True)


def test_descending():
    x = ox.asarray([1, 3, 1])
    assert ox.argsort(x, descending=True).unwrap_numpy().tolist() == [1, 0, 2]


def test_every_function_has_a_whole_signature_and_a_docstring():
    functions = [function for function in vars(ox).values() if inspect.isbuiltin(function)]
    assert len(functions) > 120
    for function in functions:
        assert function.__doc__
        assert all(p.default is not ... for p in inspect.signature(function).parameters.values())
    assert str(inspect.signature(ox.sort)) == "(x, /, *, axis=-1, descending=False, stable=True)"


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: ox.ones(2) + ox.ones(3), ValueError, r"add\(float64 \(2,\), float64 \(3,\)\)"),
        (lambda: ox.expand_dims(ox.ones(2), axis=3), IndexError, "expand_dims"),
        (lambda: ox.sum(ox.ones(2), axis=3), ValueError, "sum"),
        (lambda: ~ox.ones(2), TypeError, "float64"),
        (lambda: ox.sin([1.0]), TypeError, "not list"),
        (lambda: ox.full(1, 300, dtype=ox.int8), OverflowError, "300"),
        (lambda: ox.zeros((None, 2)), ValueError, "dynamic_shape"),
        (lambda: ox.zeros(-1), ValueError, "negative"),
        (lambda: ox.zeros((2**40, 2**40)), MemoryError, "zeros"),
        (lambda: ox.zeros(1, device="cuda"), ValueError, "cuda"),
        (lambda: ox.meshgrid(indexing="yx"), ValueError, '"xy" or "ij"'),
        (lambda: ox.isdtype(ox.int8, "integer"), ValueError, "integral"),
        (lambda: ox.ones(1).__array_namespace__(api_version="2020.10"), ValueError, "2025.12"),
    ],
)
def test_errors(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_functions_of_dtypes():
    assert ox.result_type(ox.int8, ox.ones(1, dtype=ox.uint8), 1) is ox.int16
    assert ox.result_type(ox.float32, 1.0, 10**50) is ox.float32
    assert ox.can_cast(ox.ones(1, dtype=ox.int8), ox.int16) and not ox.can_cast(ox.int8, ox.uint8)
    assert ox.isdtype(ox.int8, ("bool", ox.int8)) and not ox.isdtype(ox.int8, "real floating")
    assert ox.broadcast_shapes((2, 1), (3,)) == (2, 3)
    for name in ("bits", "eps", "max", "min", "smallest_normal"):
        assert getattr(ox.finfo(ox.float32), name) == getattr(np.finfo(np.float32), name)
    assert (ox.iinfo(ox.uint64).max, ox.iinfo(ox.asarray(1)).min) == (2**64 - 1, -(2**63))


def test_inspection():
    info, x = ox.__array_namespace_info__(), ox.ones(1)
    assert x.__array_namespace__(api_version=ox.__array_api_version__) is ox
    assert info.devices() == (info.default_device(),) == (x.device,)
    assert x.to_device(x.device) is x
    assert info.default_dtypes()["real floating"] is ox.ones(1, device=x.device).dtype
    assert info.dtypes(kind="real floating") == {"float32": ox.float32, "float64": ox.float64}
    assert info.capabilities()["data-dependent shapes"]


@pytest.mark.parametrize("k", [2**63 - 1, -(2**63), 10**40, -(10**40)])
def test_a_diagonal_may_lie_any_distance_outside(k):
    x, near = np.arange(1.0, 7.0).reshape(2, 3), 9 if k > 0 else -9
    np.testing.assert_array_equal(ox.eye(2, 3, k=k), np.eye(2, 3, k=near))
    for name in ("tril", "triu"):
        expected = getattr(np, name)(x, k=near)
        np.testing.assert_array_equal(getattr(ox, name)(ox.asarray(x), k=k), expected)
    for name in ("diagonal", "trace"):
        expected = getattr(np.linalg, name)(x, offset=near)
        np.testing.assert_array_equal(getattr(ox.linalg, name)(ox.asarray(x), offset=k), expected)
