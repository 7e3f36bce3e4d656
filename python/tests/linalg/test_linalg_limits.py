"""The documented results at the limits, the errors, and the form of the graphs."""

import numpy as np
import onnxarray as ox
import pytest
from linalg_support import EAGER, NAMED, both_fields, every_way, random, trace, two_ways
from numpy.testing import assert_allclose, assert_array_equal

FACTORIZATIONS = ["cholesky", "det", "eig", "eigh", "inv", "pinv", "qr", "slogdet", "svd"]


@two_ways
@both_fields
@pytest.mark.parametrize("name", FACTORIZATIONS)
def test_a_matrix_that_is_not_finite_gives_nan_and_spares_the_others(la, dtype, name):
    a = np.array([np.eye(3) + 1] * 7, dtype)
    a[1, 2, 0], a[2, 1, 1], a[3, 1, 0], a[4, 2, 2], a[5], a[6] = [np.nan, np.inf, -np.inf] * 2
    results, alone = getattr(la, name)(a), getattr(la, name)(a[:1])
    if not isinstance(results, list):
        results, alone = [results], [alone]
    for position, (result, first) in enumerate(zip(results, alone, strict=True)):
        assert_array_equal(result[:1], first)
        triangle = {("cholesky", 0): np.tril, ("qr", 1): np.triu}.get((name, position), np.asarray)
        assert_array_equal(result[1:], triangle(np.full_like(result[1:], np.nan)))


@two_ways
@both_fields
def test_singular_and_indefinite_matrices(la, dtype):
    a = np.array([[[1, 2], [2, 4]], [[0, 0], [0, 0]], [[1, 2], [2, 0]], [[4, 0], [0, 1]]], dtype)
    assert_array_equal(la.det(a), [0, 0, -4, 4])
    sign, logarithm = la.slogdet(a)
    assert_array_equal(sign, [0, 0, -1, 1])
    assert_allclose(logarithm, [-np.inf, -np.inf, np.log(4), np.log(4)])
    for inverse in [la.inv(a), la.solve(a, np.array([np.eye(2)] * 4, dtype))]:
        assert np.isnan(inverse[:2]).all()
        assert_array_equal(inverse[2:], np.linalg.inv(a[2:]))
    assert_array_equal(la.cholesky(a), [[[np.nan, 0], [np.nan, np.nan]]] * 3 + [[[2, 0], [0, 1]]])
    assert_array_equal(la.matrix_rank(np.concatenate([a, a[:1] * np.nan])), [1, 0, 2, 2, 0])


@two_ways
def test_only_a_result_out_of_range_overflows(la):
    wide = np.diag([1e200, 1e200, 1e-200, -1e-200])[None]
    assert_allclose(la.det(wide), [-1])
    assert_allclose(la.inv(wide) @ wide, [np.eye(4)])
    assert_allclose(la.svdvals(wide), [[1e200, 1e200, 1e-200, 1e-200]])
    assert_allclose(la.eigvalsh(wide), [[-1e-200, 1e-200, 1e200, 1e200]])
    assert_allclose(la.eigvals(wide), np.linalg.diagonal(wide))

    turn = np.array([[[1.0, 1], [-1, 1]]])
    for scale in [1e308, 1e-308, 2.0**-1070]:
        assert_array_equal(la.det(turn * scale), [np.inf if scale > 1 else 0])
        assert_allclose(la.slogdet(turn * scale)[1], [2 * np.log(scale) + np.log(2)])
        assert_allclose(la.solve(turn * scale, turn * scale), [np.eye(2)])
        assert_allclose(la.svdvals(turn * scale), [[2**0.5 * scale] * 2])
        assert_allclose(la.qr(turn * scale)[0], np.linalg.qr(turn)[0])
        assert_allclose(np.sort(la.eigvals(turn * scale)), np.array([[1 - 1j, 1 + 1j]]) * scale)
    for scale in [1e300, 1e-300]:
        for order in [2, 7, -2, 0.5]:
            expected = np.linalg.vector_norm(turn, ord=order) * scale
            assert_allclose(la.vector_norm(turn * scale, ord=order), expected)


@every_way
def test_norms_of_no_items(la):
    for order in [2, 0, 1, 3, np.inf, -1, -np.inf]:
        expected = [np.inf if order < 0 else 0] * 2
        assert_array_equal(la.vector_norm(np.zeros((2, 0)), axis=1, ord=order), expected)
    for order in [2, 1, "nuc", -2]:
        expected = [np.inf if order == -2 else 0] * 2
        assert_array_equal(la.matrix_norm(np.zeros((2, 3, 0)), ord=order), expected)


@pytest.mark.parametrize(
    ("name", "shapes", "options", "error", "message"),
    [
        ("inv", [(2, 3)], {}, ValueError, r"linalg.inv\(float64 \(2, 3\)\): .* not square"),
        ("qr", [(3,)], {}, ValueError, "a matrix or a stack"),
        ("qr", [(3, 3)], {"mode": "r"}, ValueError, '"reduced" or "complete"'),
        ("solve", [(2, 2), (3,)], {}, ValueError, "has 2 rows, but the right side has 3"),
        ("solve", [(2, 2), ()], {}, ValueError, "rank 0"),
        ("solve", [(2, 2, 2), (3, 2, 2)], {}, ValueError, "do not broadcast"),
        ("cross", [(2,), (3,)], {}, ValueError, "length 2, not 3"),
        ("outer", [(2, 2), (3,)], {}, ValueError, "two vectors"),
        ("matrix_norm", [(2, 2)], {"ord": 3}, ValueError, "not 3"),
        ("vector_norm", [(2,)], {"ord": np.nan}, ValueError, "NaN"),
        ("pinv", [(2, 2)], {"rtol": "small"}, TypeError, "rtol is a real number"),
        ("pinv", [(2, 2, 2)], {"rtol": ox.ones(3)}, ValueError, "do not broadcast"),
    ],
)
def test_mistakes_are_named(name, shapes, options, error, message):
    with pytest.raises(error, match=message):
        getattr(EAGER, name)(*map(random, shapes), **options)


def test_text_is_refused():
    with pytest.raises(TypeError, match="real or complex numbers"):
        ox.linalg.det(ox.asarray([["1"]]))


def test_a_model_refuses_symbolic_sizes_that_do_not_fit():
    for name, shapes in [("det", [(1, 2, 3)]), ("cross", [(4,), (4,)])]:
        with pytest.raises(RuntimeError):
            getattr(NAMED, name)(*map(random, shapes))


def model(name, shape):
    return ox.build(*trace(name, [(shape, np.dtype(float))], {}))


@pytest.mark.parametrize("name", FACTORIZATIONS)
def test_a_graph_does_not_grow_with_its_matrices(name):
    small, large = (model(name, ("N", n, n)).ByteSize() for n in (40, 2000))
    assert large < small * 1.02


@pytest.mark.parametrize("name", [*FACTORIZATIONS, "diagonal", "eigvals", "matrix_rank"])
def test_names_of_sizes_survive(name):
    for output in model(name, ("N", "M", "M")).graph.output:
        names = [dim.dim_param for dim in output.type.tensor_type.shape.dim]
        assert names == ["N", "M", "M"][: len(names)]


def test_a_known_matrix_is_stored_once():
    a, b = random((40, 40)), ox.argument(shape=(40,), dtype=ox.float64)
    built = ox.build({"b": b}, {"x": ox.linalg.solve(ox.asarray(a), b)})
    assert a.nbytes <= sum(len(own.raw_data) for own in built.graph.initializer) < a.nbytes * 1.1
    x = ox.Session(built).run({"b": a[:, 0]})["x"].to_numpy()
    assert_allclose(x, np.eye(40)[0], atol=1e-13)


@pytest.mark.parametrize("name", FACTORIZATIONS)
def test_fast_math_gives_the_same_on_ordinary_matrices(name):
    a = random((2, 4, 4)) + 5 * np.eye(4)
    traced = trace(name, [(("N", 4, 4), a.dtype)], {})
    exact, fast = (
        ox.Session(ox.build(*traced, math=math)).run({"x0": a}) for math in ("exact", "fast")
    )
    for key, value in exact.items():
        assert_allclose(fast[key].to_numpy(), value.to_numpy(), atol=1e-13)
