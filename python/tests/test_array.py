"""The class `Array`: operators, indexing and Python's protocols, against NumPy."""

import copy
import operator
import pickle
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnxarray as ox
import pytest
from numpy.testing import assert_array_equal

A = np.array([[7, -3, 2], [5, 4, -9]])
B = np.array([1, 2, 3])
ARITHMETIC = [
    "add",
    "sub",
    "mul",
    "floordiv",
    "mod",
    "pow",
    "and_",
    "or_",
    "xor",
    "lshift",
    "rshift",
]


def check(x, expected):
    assert isinstance(x, ox.Array)
    assert_array_equal(x.unwrap_numpy(), expected, strict=True)


@pytest.mark.parametrize("name", [*ARITHMETIC, *["truediv", "lt", "le", "eq", "ne", "gt", "ge"]])
def test_operators_take_arrays_scalars_and_numpy_on_either_side(name):
    function = getattr(operator, name)
    check(function(ox.asarray(A), ox.asarray(B)), function(A, B))
    check(function(ox.asarray(A), B), function(A, B))
    check(function(A, ox.asarray(B)), function(A, B))
    check(function(ox.asarray(A), 2), function(A, 2))
    check(function(2, ox.asarray(B)), function(2, B))
    check(function(np.int8(2), ox.asarray(B)), function(np.int8(2), B))


def test_unary_operators_and_products():
    x = ox.asarray(A)
    for function in (abs, operator.neg, operator.pos, operator.invert):
        check(function(x), function(A))
    check(x @ x.T, A @ A.T)
    check(B @ x.mT, B @ A.T)


@pytest.mark.parametrize("name", ARITHMETIC)
def test_in_place_operators_change_one_handle(name):
    x = ox.asarray(A)
    alias, row = x, x[0, :]
    assert getattr(operator, "i" + name.rstrip("_"))(x, ox.asarray(B)) is alias
    check(alias, getattr(operator, name)(A, B))
    check(row, A[0])


def test_in_place_operators_keep_dtype_and_shape():
    x = ox.ones(3, dtype=ox.float32)
    x += ox.ones(3, dtype=ox.float64)
    x *= x
    check(x, np.full(3, 4, np.float32))
    with pytest.raises(ValueError, match="cannot change the shape"):
        x += ox.ones((2, 3))
    n = ox.asarray(B)
    with pytest.raises(TypeError, match="int64 to float64"):
        n /= 2
    check(n, B)


def test_python_scalars_are_weak_and_numpy_scalars_are_not():
    x = ox.ones(1, dtype=ox.float32)
    assert (x * 2.0).dtype is ox.float32
    assert (x * np.float64(2)).dtype is ox.float64
    assert (x * type("Count", (int,), {})(2)).dtype is ox.float32


def test_ints_of_any_size():
    check(ox.asarray([1.0]) * 10**50, np.array([1e50]))
    check(ox.zeros(1, dtype=ox.uint64) + (2**64 - 1), np.array([2**64 - 1], np.uint64))
    check(ox.full(1, -(10**50), dtype=ox.float64), np.array([-1e50]))
    check(ox.clip(ox.asarray(B), -(10**400), 10**50), B)
    check(ox.asarray(B)[-(10**50) : 10**400 : 10**30], B[:1])
    for x, integer in [(ox.asarray(B), 2**63), (ox.asarray(B), 10**50), (ox.ones(1), 10**400)]:
        with pytest.raises(OverflowError):
            x + integer


def test_other_types_get_their_turn():
    class Other:
        def __radd__(self, _):
            return "mine"

    assert ox.ones(1) + Other() == "mine"
    assert operator.eq(ox.ones(1), None) is False
    with pytest.raises(TypeError):
        ox.ones(1) * {1}
    with pytest.raises(TypeError):
        [1] * ox.ones(1)
    with pytest.raises(TypeError):
        hash(ox.ones(1))


KEYS = [
    1,
    np.int8(-1),
    (0, 2),
    (..., None, slice(None, None, -2)),
    (slice(np.int64(1), None), ...),
    (),
    A > 2,
    ([0, 1], [2, 0]),
    [],
    True,
]


@pytest.mark.parametrize("key", KEYS, ids=repr)
def test_indexing_and_assignment(key):
    x, expected = ox.asarray(A), A.copy()
    before = x.copy()
    check(x[key], np.asarray(A[key]))
    x[key] = expected[key] = 100
    check(x, expected)
    check(before, A)


@pytest.mark.parametrize("key", [2, (0, 0, 0), 1.0, "a", {}, 10**50, (..., ...)], ids=repr)
def test_bad_keys(key):
    with pytest.raises(IndexError):
        ox.asarray(A)[key]


def test_length_and_iteration():
    assert len(ox.asarray(A)) == 2
    assert [[int(item) for item in row] for row in ox.asarray(A)] == A.tolist()
    with pytest.raises(TypeError):
        iter(ox.asarray(1))
    for kind in (TypeError, ValueError):
        with pytest.raises(kind, match="dynamic_shape"):
            list(ox.argument(shape=("N",), dtype=ox.int8))


def test_python_scalars():
    x = ox.asarray(-2.5)
    assert (bool(x), int(x), float(x), complex(x), f"{x:.2f}") == (True, -2, -2.5, -2.5, "-2.50")
    assert "abc"[ox.asarray(1, dtype=ox.uint8)] == "b"
    with pytest.raises(TypeError):
        operator.index(x)
    with pytest.raises(OverflowError):
        int(ox.asarray(ox.inf))
    with pytest.raises(TypeError, match="not one item"):
        float(ox.ones(2))


@pytest.mark.parametrize("convert", [bool, int, float, operator.index, np.asarray])
def test_a_lazy_array_has_no_value(convert):
    with pytest.raises(ValueError, match="lazy"):
        convert(ox.argument(shape=(), dtype=ox.int64))


def test_attributes_of_a_lazy_array():
    x = ox.argument(shape=("N", 3, None), dtype=ox.float32)
    assert (x.shape, x.ndim, x.size, x.to_numpy()) == ((None, 3, None), 3, None, None)
    assert x.is_lazy and ox.ones(1).lazy().is_lazy and not ox.ones(1).is_lazy
    assert x.disassemble().dtype is ox.float32
    with pytest.raises(ValueError, match="mT"):
        _ = x.T


def test_repr():
    assert repr(ox.asarray([1.5, 2])) == "array([1.5, 2. ], dtype=float64)"
    assert repr(ox.zeros((0, 2), dtype=ox.bool)) == "array([], shape=(0, 2), dtype=bool)"
    assert repr(ox.argument(shape=("N",), dtype=ox.int8)) == "array(lazy, shape=(N,), dtype=int8)"
    assert "\x1b" not in repr(ox.asarray(["\x1b[2J"]))
    assert "..." in repr(ox.zeros((10**6, 10**6)))


@pytest.mark.parametrize(
    "duplicate", [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]
)
def test_copies_are_independent(duplicate):
    x = ox.asarray(A)
    y = duplicate(x)
    x[0, 0] = 0
    check(y, A)
    assert duplicate(ox.int8) is ox.int8
    assert duplicate(x.device) is x.device
    assert duplicate(ox.asarray("a\0")) == "a\0"


def test_a_lazy_array_is_copied_but_not_pickled():
    x = ox.argument(shape=(2,), dtype=ox.int8)
    assert copy.deepcopy(x).is_lazy
    with pytest.raises(TypeError, match="no value"):
        pickle.dumps(x)


def test_a_long_chain_is_dropped_without_recursion():
    y = ox.argument(shape=("N",), dtype=ox.float32)
    for _ in range(50_000):
        y = -y
    assert y.shape == (None,)


@pytest.mark.parametrize(
    "key",
    [
        np.s_[:, 0],
        np.s_[:, -1, ...],
        np.s_[..., 2],
        np.s_[..., 1:, :],
        np.s_[:, :, -3:-1],
        np.s_[:, :2],
    ],
    ids=repr,
)
def test_assignment_to_columns_needs_no_scatter(key):
    x = ox.argument(shape=("N", 3, 4), dtype=ox.int64)
    y = x.copy()
    y[key] = 7
    y[key] *= x[key]
    model = ox.build({"x": x}, {"y": y})
    assert not {"ScatterElements", "Range"} & {node.op_type for node in model.graph.node}
    for n in (0, 2):
        data = np.arange(n * 12).reshape(n, 3, 4)
        expected = data.copy()
        expected[key] *= 7
        check(ox.Session(model).run({"x": data})["y"], expected)


def test_assignment_out_of_range():
    x = ox.asarray(A)
    for key in (2, (0, 3), np.s_[:, -4], np.s_[:, :, 0]):
        with pytest.raises(IndexError):
            x[key] = 0
    with pytest.raises(ValueError, match="broadcast"):
        x[:, :2] = ox.asarray(B)


def test_threads_that_change_one_array_lose_nothing():
    # Each array is large enough for the GIL to be released.
    rows, flat, total = ox.zeros((64, 2000)), ox.zeros(64 * 2000), ox.zeros(50_000)

    def change(row):
        rows[row, :] = row + 1
        ox.extensions.put(flat, ox.asarray([row]), ox.asarray([1.0]))
        operator.iadd(total, 1)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(change, range(64)))
    check(rows[:, 0], np.arange(1.0, 65))
    check(flat[:64], np.ones(64))
    check(total, np.full(50_000, 64.0))


@pytest.mark.parametrize("name", ["all", "any", "max", "min", "prod", "sum"])
def test_methods_reduce_axis_0_by_default_and_warn_where_numpy_differs(name):
    method, expected = getattr(ox.asarray(A), name), getattr(A, name)
    with pytest.warns(UserWarning, match=rf"x.{name}\(\) reduces only axis 0") as caught:
        check(method(), expected(axis=0))
    assert caught[0].filename == __file__
    with warnings.catch_warnings(action="error"):
        check(method(0), expected(axis=0))
        check(method(None, keepdims=True), expected(keepdims=True))
        check(getattr(ox.asarray(B), name)(), getattr(B, name)())


def test_clip_takes_the_kind_of_its_limits():
    check(ox.clip(ox.asarray([0, 1, 5]), 0.5, 2.5), np.array([0.5, 1, 2.5]))


def test_a_number_over_a_duration_has_no_meaning():
    with pytest.raises(TypeError, match="two durations"):
        1 / ox.asarray(B.astype("m8[s]"))
