"""Each factorization reproduces its matrix, on matrices that are hard for it."""

import numpy as np
import pytest
from linalg_support import (
    EAGER,
    EPS,
    adjoint,
    assert_orthonormal,
    assert_small,
    both_fields,
    gallery,
    peak,
    random,
    two_ways,
    with_singular_values,
)
from numpy.testing import assert_allclose, assert_array_equal

ORDERS = [1, 2, 3, 6, 13]
#: Its position in the gallery.
GRADED_ROWS = 7
SHAPES = [(1, 1), (1, 4), (4, 1), (2, 2), (9, 5), (5, 9), (12, 12)]


@two_ways
@both_fields
def test_solve_and_inv_are_backward_stable(la, dtype):
    for n in ORDERS:
        a = random((n, n), dtype)
        growing = np.tril(-np.ones((n, n)), -1) + np.eye(n) + np.eye(n)[-1] / 2
        graded = with_singular_values(np.logspace(0, -13, n), n, n, dtype)
        a = np.array([a, a * 1e200, a * 1e-200, graded, growing.T, np.eye(n)[::-1] + 1e-20 * a])
        b = random((len(a), n, 2), dtype) * peak(a)
        for x, target in [(la.solve(a, b), b), (la.inv(a), np.eye(n))]:
            assert_small((a @ x - target) / (peak(a) * peak(x)), 4 * n)


@two_ways
@both_fields
def test_cholesky(la, dtype):
    for n in ORDERS:
        roots = gallery(n, n, dtype)
        roots = roots / peak(roots)
        a = roots @ adjoint(roots) + 1e-9 * np.eye(n)
        a = np.concatenate([a, a[:1] * 1e300, a[:1] * 1e-300])
        lower = la.cholesky(np.where(np.tri(n), a, np.nan))
        assert_array_equal(lower, np.tril(lower))
        assert_small((lower @ adjoint(lower) - a) / peak(a), 2 + n)
        assert_array_equal(la.cholesky(adjoint(np.tril(a)), upper=True), adjoint(lower))


@two_ways
@both_fields
@pytest.mark.parametrize("mode", ["reduced", "complete"])
def test_qr(la, dtype, mode):
    for m, n in SHAPES:
        a = gallery(m, n, dtype)
        q, r = la.qr(a, mode=mode)
        assert_orthonormal(q)
        assert_array_equal(r, np.triu(r))
        assert not np.linalg.diagonal(r).imag.any()
        assert_small((q @ r - a) / peak(a), 4 + 2 * m)


@two_ways
@both_fields
def test_eigh(la, dtype):
    for n in ORDERS:
        a = gallery(n, n, dtype)
        a = np.concatenate([a + adjoint(a), a[4:] @ adjoint(a[4:])])
        values, vectors = la.eigh(np.where(np.tri(n), a, np.nan))
        assert_orthonormal(vectors)
        norms = peak(values[:, None])
        assert_small((a @ vectors - vectors * values[:, None]) / norms, 4 + n)
        assert_small((values - np.linalg.eigvalsh(a)) / norms[:, 0], 8 + 2 * n)
        assert_array_equal(la.eigvalsh(a), values)


@two_ways
@both_fields
@pytest.mark.parametrize("full_matrices", [False, True])
def test_svd(la, dtype, full_matrices):
    for m, n in SHAPES:
        a, k = gallery(m, n, dtype), min(m, n)
        u, s, vh = la.svd(a, full_matrices=full_matrices)
        assert_orthonormal(u)
        assert_orthonormal(adjoint(vh))
        norms = peak(s[:, None])
        assert_small((u[..., :k] * s[:, None] @ vh[:, :k] - a) / norms, 8 + m + n)
        assert_small((s - np.linalg.svdvals(a)) / norms[:, 0], 8 + m + n)
        assert_array_equal(la.svdvals(a), s)


@two_ways
@both_fields
def test_pinv_and_rank(la, dtype):
    for m, n in SHAPES:
        k = min(m, n)
        a = np.array([with_singular_values(np.arange(k) < r, m, n, dtype) for r in range(k + 1)])
        for scale in [1, 1e200, 1e-200]:
            assert_array_equal(la.matrix_rank(a * scale), np.arange(k + 1))
            assert_small(la.pinv(a * scale) * scale - adjoint(a), 8 + m + n)


def eigen_residuals(a, values, vectors):
    return abs(a @ vectors - vectors * values[:, None]) / peak(a)


@two_ways
@both_fields
def test_eig(la, dtype):
    for n in ORDERS:
        a = gallery(n, n, dtype)
        values, vectors = la.eig(a)
        assert_small(np.linalg.vector_norm(vectors, axis=-2) - 1, 4)
        assert_small(np.delete(eigen_residuals(a, values, vectors), GRADED_ROWS, axis=0), 16 * n)
        assert_small((values.sum(-1) - np.linalg.trace(a)) / peak(a)[:, 0, 0], 16 * n)
        assert_array_equal(la.eigvals(a), values)


@both_fields
def test_eig_of_graded_rows_is_as_good_as_numpys(dtype):
    # Balancing enlarges these residuals by factors that scatter over five decades, in LAPACK too.
    a = random((100, 10, 10), dtype) * 1e-9 ** np.arange(10)[:, None]
    ours, theirs = (eigen_residuals(a, *own.eig(a)).max((-2, -1)) for own in (EAGER, np.linalg))
    assert (np.quantile(ours, [0.25, 0.5, 0.75]) < 2 * np.quantile(theirs, [0.25, 0.5, 0.75])).all()


def test_a_real_matrix_has_real_eigenvalues_and_conjugate_pairs():
    a = random((20, 7, 7))
    values, vectors = EAGER.eig(a)
    expected = np.sort(np.linalg.eigvals(a))
    assert_allclose(np.sort(values), expected, atol=1e-12)
    assert_array_equal(np.sort(values), np.sort(values.conj()))
    assert not vectors.mT[values.imag == 0].imag.any()


def test_balancing_keeps_eigenvalues_accurate():
    a, scales = random((1, 6, 6)), 2.0 ** (np.arange(6) * 40)
    scaled = a * scales / scales[:, None]
    assert_allclose(np.sort(EAGER.eigvals(scaled)), np.sort(np.linalg.eigvals(a)), rtol=1e-12)

    order = np.random.default_rng(0).permutation(30)
    triangular = np.triu(random((1, 30, 30)))
    values = EAGER.eigvals(triangular[:, order][..., order])
    assert_array_equal(np.sort(values), np.sort(np.linalg.diagonal(triangular)))


def test_small_values_of_graded_matrices_keep_their_digits():
    scales = 1e-20 ** np.arange(5)
    q = np.linalg.qr(random((1, 5, 5)))[0]
    assert_allclose(EAGER.svdvals(q * scales), [scales], rtol=20 * EPS)

    # The product of the eigenvalues is the determinant, whatever their range.
    core = q * np.arange(1, 6) @ q.mT
    values = EAGER.eigvalsh(core * scales * scales[:, None])
    assert_allclose((values / scales[::-1] ** 2).prod(), 120, rtol=1e-13)


@both_fields
def test_a_matrix_does_not_depend_on_its_stack(dtype):
    a = gallery(5, 5, dtype)
    for name in ["eigvalsh", "svdvals", "eigvals"]:
        function = getattr(EAGER, name)
        assert_array_equal(function(a[:1]), function(a)[:1])


@both_fields
def test_larger_matrices(dtype):
    a = random((1, 60, 60), dtype)
    values, vectors = EAGER.eig(a)
    assert_small((a @ vectors - vectors * values[:, None]) / peak(values[:, None]), 60)
    values, vectors = EAGER.eigh(a + adjoint(a))
    assert_small((vectors * values[:, None] @ adjoint(vectors) - a - adjoint(a)) / peak(a), 120)
    u, s, vh = EAGER.svd(a, full_matrices=False)
    assert_small((u * s[:, None] @ vh - a) / peak(a), 120)
