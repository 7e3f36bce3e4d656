"""The methods for larger matrices: work in blocks, and divide and conquer."""

import numpy as np
import onnxarray as ox
import pytest
from linalg_support import (
    EAGER,
    NAMED,
    STATIC,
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

#: Around the edges of the straight code, of a block, and of two.
BLOCK_EDGES = [4, 5, 15, 16, 17, 32, 33]
#: Around the edge of Jacobi's methods, and of a power of two.
HALVING_EDGES = [16, 17, 32, 33, 42]


@two_ways
@both_fields
def test_elimination_around_the_edge_of_a_block(la, dtype):
    for n in BLOCK_EDGES:
        a = random((n, n), dtype)
        # The inverse of this triangle doubles with each row.
        lower = np.eye(n) - np.tri(n, k=-1) * 0.99
        hard = [
            with_singular_values(np.logspace(0, -13, n), n, n, dtype),
            lower @ (np.triu(a) + 4 * np.eye(n)),
            np.eye(n)[::-1] + 1e-20 * a,
            a * 1e-5 ** np.arange(n),
            a * 1e-5 ** np.arange(n)[:, None],
        ]
        a = np.array([a, a * 1e300, *hard])
        b = a @ random((n, 3), dtype)
        for x, target in [(la.solve(a, b), b), (la.inv(a), np.eye(n))]:
            assert_small((a @ x - target) / (peak(a) * peak(x)), 2 * n)
        for ours, theirs in zip(la.slogdet(a[:2]), np.linalg.slogdet(a[:2]), strict=True):
            assert_allclose(ours, theirs, rtol=1e-12)


@two_ways
@both_fields
def test_cholesky_around_the_edge_of_a_block(la, dtype):
    for n in BLOCK_EDGES:
        root = with_singular_values(np.logspace(0, -6, n), n, n, dtype)
        scales = 1e-4 ** np.arange(n)
        a = np.array([root @ adjoint(root)]) * scales * scales[:, None]
        lower = la.cholesky(np.where(np.tri(n), a, np.inf))
        assert_array_equal(lower, np.tril(lower))
        assert not np.linalg.diagonal(lower).imag.any()
        assert_small((lower @ adjoint(lower) - a) / scales / scales[:, None], 4)


@two_ways
@pytest.mark.parametrize("place", [0, 15, 16, 34])
def test_a_failure_in_any_block_spoils_only_its_matrix(la, place):
    root = random((35, 35))
    a = np.array([root @ root.T + np.eye(35)] * 5)
    a[1, place], a[2, :, place], a[3, -1, place], a[4, place, 0] = 0, 0, np.nan, np.inf
    assert_allclose(la.det(a), [np.linalg.det(a[0]), 0, 0, np.nan, np.nan], rtol=1e-11)
    for name, triangle in [("inv", np.asarray), ("cholesky", np.tril)]:
        found = getattr(la, name)(a)
        assert_allclose(found[0], getattr(np.linalg, name)(a[0]), atol=1e-12)
        assert_array_equal(found[1:], triangle(np.full_like(a[1:], np.nan)))


@pytest.mark.parametrize("n", [3, 20])
def test_a_column_that_is_not_finite_spoils_only_its_own(n):
    a, b = random((n, n)), random((n, 3))
    b[1, 0], b[-1, 2] = np.nan, np.inf
    assert_allclose(EAGER.solve(a, b)[:, 1], np.linalg.solve(a, b[:, 1]), atol=1e-12)


@pytest.mark.parametrize("la", [NAMED, STATIC], ids=["named", "static"])
def test_solve_broadcasts_in_every_block(la):
    for left, right in [((2, 1, 18, 18), (3, 18, 2)), ((1, 1, 18, 18), (0, 18, 2))]:
        a, b = random(left), random(right, seed=1)
        assert_allclose(la.solve(a, b), np.linalg.solve(a, b), atol=1e-11, strict=True)


def test_a_long_product_of_pivots_stays_in_range():
    scales = np.repeat([1.4e100, 1e-100 / 1.4], 20)
    assert_allclose(EAGER.det(np.diag(scales)[::-1]), 1)


def tridiagonal(diagonal, beside):
    return np.diag(diagonal) + np.diag(beside, 1) + np.diag(beside, -1)


def hard_spectra(n, dtype):
    i = np.arange(n)
    q = np.linalg.qr(random((n, n), dtype))[0]
    spectra = [
        i % 3,
        i == 0,
        1 + i * 1e-15,
        1 + i * 1e-8,
        i // 4 + 1e-13 * i,
        1 + 0.1**i,
        (-0.1) ** i,
    ]
    glued = [tridiagonal(abs(i % 7 - 3), np.where(i[1:] % 7, 1, glue)) for glue in (1e-8, 1e-15, 0)]
    return np.array(
        [
            *(q * values @ adjoint(q) for values in spectra),
            *glued,
            tridiagonal(abs(i - n // 2), np.ones(n - 1)),
            tridiagonal(i * 0, np.sqrt(i[1:] * i[:0:-1])),
            tridiagonal(i * 0 + 2, -np.ones(n - 1)),
            tridiagonal(i * 0 + 1, 0.01 ** i[1:]),
            tridiagonal(1e-7**i, 1e-7 ** (i[1:] - 0.5)),
            tridiagonal(1e-7**i, 1e-7 ** (i[1:] - 0.5))[::-1, ::-1],
        ]
    )


@two_ways
@both_fields
def test_eigh_of_clustered_glued_and_graded_matrices(la, dtype):
    for n in HALVING_EDGES:
        a = hard_spectra(n, dtype)
        values, vectors = la.eigh(a)
        assert_orthonormal(vectors)
        norms = peak(values[:, None])
        assert_small((a @ vectors - vectors * values[:, None]) / norms, 4 + n)
        assert_small((values - np.linalg.eigvalsh(a)) / norms[:, 0], 8 + 2 * n)
        assert (np.diff(values) >= 0).all()


@two_ways
@both_fields
@pytest.mark.parametrize("shape", [(32, 34), (33, 33), (48, 35), (35, 48)])
def test_svd_of_deficient_clustered_and_graded_matrices(la, dtype, shape):
    (m, n), k = shape, min(shape)
    a = np.concatenate([gallery(m, n, dtype), hard_spectra(max(shape), dtype)[:, :m, :n]])
    u, s, vh = la.svd(a, full_matrices=True)
    assert_orthonormal(u)
    assert_orthonormal(adjoint(vh))
    norms = peak(s[:, None])
    assert_small((u[..., :k] * s[:, None] @ vh[:, :k] - a) / norms, 8 + m + n)
    assert_small((s - np.linalg.svdvals(a)) / norms[:, 0], 8 + m + n)
    assert (np.diff(s) <= 0).all()
    assert (s >= 0).all()


def test_a_diagonal_matrix_keeps_its_items_exactly():
    items = np.tile([1e200, -3, 0, 1e-200, 7, 7, -1e-200, 0.1, 1e100], 4)
    values, vectors = EAGER.eigh(np.diag(items))
    assert_array_equal(values, np.sort(items))
    assert_array_equal(vectors * values @ vectors.T, np.diag(items))
    assert_allclose(EAGER.svdvals(np.diag(items)), np.sort(abs(items))[::-1], rtol=1e-15)


@pytest.mark.parametrize("name", ["inv", "cholesky", "qr", "eigh", "svd"])
def test_empty_stacks_and_vmap(name):
    def first(results):
        return results[0] if isinstance(results, list | tuple) else results

    root = random((2, 35, 35))
    a = root @ root.mT + np.eye(35)
    for la in (EAGER, NAMED, STATIC):
        assert first(getattr(la, name)(a[:0])).shape == first(getattr(np.linalg, name)(a[:0])).shape
    mapped = ox.vmap(lambda x: first(getattr(ox.linalg, name)(x)))
    assert_allclose(mapped(ox.asarray(a)).to_numpy(), first(getattr(EAGER, name)(a)), atol=1e-12)
    assert mapped(ox.asarray(a[:0])).to_numpy().size == 0


@pytest.mark.parametrize("name", ["cholesky", "eigvalsh"])
def test_vmap_where_the_run_chooses_the_method(name):
    x = ox.argument(shape=("N", "M", "M"), dtype=ox.float64)
    session = ox.Session(ox.build({"x": x}, {"y": ox.vmap(getattr(ox.linalg, name))(x)}))
    for n in (3, 20):
        root = random((2, n, n))
        a = root @ root.mT + np.eye(n)
        assert_allclose(session.run({"x": a})["y"].to_numpy(), getattr(np.linalg, name)(a))


def test_the_gradient_of_an_inverse_adds_no_loop():
    def total(x):
        return ox.sum(ox.linalg.inv(x))

    x = ox.argument(shape=(20, 20), dtype=ox.float64)
    plain, slope = (ox.build({"x": x}, {"y": f(x)}) for f in (total, ox.grad(total)))
    loops = [[node.op_type for node in own.graph.node].count("Loop") for own in (plain, slope)]
    assert loops[0] == loops[1] > 0
    a = random((20, 20))
    inverse = np.linalg.inv(a)
    expected = -np.outer(inverse.sum(0), inverse.sum(1))
    assert_allclose(ox.Session(slope).run({"x": a})["y"].to_numpy(), expected, atol=1e-10)


def test_derivatives_of_values():
    a = random((35, 35))
    largest = ox.grad(lambda x: ox.linalg.eigvalsh(x + x.mT)[-1])(ox.asarray(a))
    v = np.linalg.eigh(a + a.T)[1][:, -1]
    assert_allclose(largest.to_numpy(), 2 * np.outer(v, v), atol=1e-12)
    total = ox.grad(lambda x: ox.sum(ox.linalg.svdvals(x)))(ox.asarray(a))
    u, _, vh = np.linalg.svd(a)
    assert_allclose(total.to_numpy(), u @ vh, atol=1e-12)
