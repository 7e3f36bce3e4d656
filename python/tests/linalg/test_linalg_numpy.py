"""Shapes, dtypes and values are NumPy's."""

import numpy as np
import onnxarray as ox
import pytest
from linalg_support import (
    EAGER,
    STATIC,
    adjoint,
    both_fields,
    every_way,
    random,
    two_ways,
)
from numpy.testing import assert_allclose, assert_array_equal

SQUARE = ["cholesky", "det", "eig", "eigh", "eigvals", "eigvalsh", "inv", "slogdet"]
RECTANGULAR = ["diagonal", "matrix_norm", "matrix_rank", "pinv", "qr", "svd", "svdvals", "trace"]


def check(la, name, *operands, **options):
    """Compares all that is unique. NumPy computes in double precision, as we do."""
    results = getattr(la, name)(*operands, **options)
    expected = getattr(np.linalg, name)(*operands, **options)
    if not isinstance(expected, tuple):
        results, expected = [results], [expected]
    for position, (ours, theirs) in enumerate(zip(results, expected, strict=True)):
        theirs = np.asarray(theirs)
        if name in ("eig", "eigvals"):
            theirs = theirs.astype(np.result_type(theirs, 1j))
            ours, theirs = np.sort(ours), np.sort(theirs)
        assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
        if (name, position) not in [("eig", 1), ("eigh", 1), ("svd", 0), ("svd", 2)]:
            tolerance = 1e-6 if ours.dtype in (np.float32, np.complex64) else 1e-11
            assert_allclose(ours, theirs, rtol=tolerance, atol=tolerance)


def operand(name, shape, dtype):
    a = random(shape, dtype)
    return a @ adjoint(a) + np.eye(shape[-1], dtype=dtype) if name == "cholesky" else a


@every_way
@pytest.mark.parametrize("name", SQUARE + RECTANGULAR)
def test_stacks_of_any_size(la, name):
    shapes = [(2, 4, 4), (2, 1, 1), (0, 3, 3), (2, 0, 0)]
    if name in RECTANGULAR:
        shapes += [(2, 3, 5), (2, 5, 3), (2, 0, 3), (2, 3, 0)]
    for shape in shapes:
        check(la, name, operand(name, shape, np.float64))


@pytest.mark.parametrize("name", SQUARE + RECTANGULAR)
def test_other_dtypes_and_ranks(name):
    check(EAGER, name, operand(name, (3, 3), np.float32))
    check(STATIC, name, operand(name, (2, 1, 3, 3), np.complex64))
    check(EAGER, name, np.array([[5, 2], [2, 3]]))


def test_half_precision_is_rounded_once():
    a = random((3, 3), np.float16)
    assert_array_equal(EAGER.inv(a), np.linalg.inv(a.astype(float)).astype(np.float16), strict=True)
    assert EAGER.eigvals(a).dtype == np.complex64


@every_way
def test_complete_factors_of_empty_matrices_are_identities(la):
    a = np.zeros((2, 3, 0))
    assert_array_equal(la.qr(a, mode="complete")[0], [np.eye(3)] * 2)
    assert_array_equal(la.svd(a)[0], [np.eye(3)] * 2)
    assert_array_equal(la.svd(a.mT)[2], [np.eye(3)] * 2)


@every_way
def test_solve_broadcasts(la):
    for left, right in [
        ((3, 3), (3,)),
        ((3, 3, 3), (3,)),
        ((3, 3), (2, 3, 4)),
        ((2, 1, 3, 3), (4, 3, 1)),
        ((2, 1, 3, 3), (0, 3, 1)),
        ((0, 1, 3, 3), (4, 3, 1)),
        ((3, 3), (2, 3, 0)),
        ((3, 3), (0, 3, 2)),
        ((0, 3, 3), (3,)),
        ((0, 0), (2, 0, 4)),
    ]:
        check(la, "solve", random(left), random(right, seed=1))


def test_solve_promotes():
    for left, right in [(np.float32, np.complex128), (np.complex128, np.float32)]:
        check(EAGER, "solve", random((3, 3), left), random((3,), right))


def test_tolerances_broadcast():
    a = np.array([np.diag([1, 1e-2, 1e-4])] * 3)
    for rtol in [0.0, 1e-3, 1.0, np.array([1e-1, 1e-3, 1e-5])]:
        ours = ox.asarray(rtol) if isinstance(rtol, np.ndarray) else rtol
        assert_array_equal(EAGER.matrix_rank(a, rtol=ours), np.linalg.matrix_rank(a, rtol=rtol))
        assert_allclose(EAGER.pinv(a, rtol=ours), np.linalg.pinv(a, rtol=rtol))


@two_ways
@both_fields
def test_norms(la, dtype):
    a = random((2, 3, 4), dtype)
    for order in ["fro", "nuc", 1, -1, 2, -2, np.inf, -np.inf]:
        check(la, "matrix_norm", a, ord=order, keepdims=order in (1, 2))
    a[0, 0] = 0, 1, np.inf, 2
    a[0, 1] = 0
    a[1, 0, 1], a[1, 1, 1], a[1, 2, 1] = np.nan, np.inf, 0
    for order in [2, 1, 0, -1, -2, 3, 0.5, -0.5, np.inf, -np.inf]:
        with np.errstate(all="ignore"):
            check(la, "vector_norm", a, axis=-1, ord=order)
    for axis in [None, (0, 2), ()]:
        check(la, "vector_norm", random((2, 3, 4), dtype), axis=axis, keepdims=axis is None)


@every_way
def test_products_and_diagonals(la):
    a = np.arange(24, dtype=np.int32).reshape(2, 3, 4) ** 2
    for offset in [-5, -1, 0, 2, 4]:
        check(la, "diagonal", a, offset=offset)
        check(la, "trace", a, offset=offset)
    check(la, "cross", a, a[0, :, :1], axis=-2)
    check(la, "outer", a[0, 0], random((3,), np.complex128))
    assert la.diagonal(a, offset=-(2**63)).shape == (2, 0)
    for n in [0, 1, 2, 13]:
        assert_array_equal(la.matrix_power(a[..., :3], n=n), np.linalg.matrix_power(a[..., :3], n))
    b = random((2, 3, 3))
    assert_allclose(la.matrix_power(b, n=-3), np.linalg.matrix_power(b, -3))
