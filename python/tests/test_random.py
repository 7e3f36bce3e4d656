"""Random numbers against JAX's, on every path."""

from functools import cache, partial

import jax
import numpy as np
import onnx
import onnxarray as ox
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from onnx.reference import ReferenceEvaluator

KEY = np.array([0x9E3779B9, 0xFFFFFFFF], np.uint32)
KEYS = np.array([[0, 0], [1, 2**31], KEY], np.uint32)
X = np.random.default_rng(0).normal(size=(40, 7))

# Each is evaluated in both libraries. `k` is a key, and `x` a matrix of shape `s`, or `(n, m)`.
CASES = {
    "keys": "r.split(k), r.split(k, n), r.split(k, (2, m)), r.fold_in(k, n), r.fold_in(k, 2**32 - 1)",
    "bits": "r.bits(k), *(r.bits(k, s, t) for t in (np.uint8, np.uint16, np.uint32, np.uint64))",
    "uniform": "r.uniform(k), *(r.uniform(k, s, t) for t in (np.float16, np.float32, np.float64))",
    "bounds": """r.uniform(k, s, np.float32, -1.3, 2.9), r.uniform(k, s, np.float64, -1.3, 2.9),
        r.uniform(k, s, np.float32, x[0, :], 1.0), r.uniform(k, s, np.float64, x, 1e6),
        r.uniform(k, s, np.float16, -1.0, 3.0), r.uniform(k, s, None, 0, 1.7e308)""",
    "randint": """r.randint(k, s, -3, n), r.randint(k, s, 5, 2), r.randint(k, s, 0, 10**6, np.int32),
        r.randint(k, s, -200, 128, np.int8), r.randint(k, s, -n, n * n, np.uint8),
        r.randint(k, s, 0, 2**32, np.uint32), r.randint(k, s, -(2**63), 2**63 - 1),
        r.randint(k, s, n * -(2**40), n * 2**40, np.int32), r.randint(k, s, 7, 2**40, np.uint64)""",
    "bernoulli": "r.bernoulli(k), r.bernoulli(k, x), r.bernoulli(k, x[0, :].astype(np.float32), s)",
    "categorical": """r.categorical(k, x), r.categorical(k, x.astype(np.float32), 0, (3, m)),
        r.categorical(k, x[:1, :], -1, (2, 5)), r.categorical(k, x, 0, (2, 3, m), False)""",
    "permutation": """r.permutation(k, n), r.permutation(k, x), r.permutation(k, x, -1, True),
        r.permutation(k, 1), r.permutation(k, n * 41)""",
    "normal": "r.normal(k), r.normal(k, s, np.float32), r.normal(k, s, np.float64)",
}
each_case = pytest.mark.parametrize("name", CASES)


@pytest.fixture(autouse=True)
def wide_types():
    with jax.enable_x64():
        yield


def draw(name, k, x):
    shape = x.dynamic_shape if isinstance(x, ox.Array) else x.shape
    library = ox.random if isinstance(x, ox.Array) else jax.random
    n, m = shape[0], shape[1]
    names = {"np": np, "r": library, "k": k, "x": x, "s": (n, m), "n": n, "m": m}
    return eval(f"[{CASES[name]}]", names)


def by_jax(f, *operands):
    """Compiling takes most of the time, so it is done once and without optimization."""
    return jax.jit(f, compiler_options={"xla_backend_optimization_level": 0})(*operands)


@cache
def jax_draws(name):
    """Each result, with a row for each key."""
    each = jax.vmap(partial(draw, name), in_axes=(0, None))
    # It is the optimizer that fuses a product and a sum.
    results = jax.jit(each)(KEYS, X) if name == "bounds" else by_jax(each, KEYS, X)
    return [np.asarray(y) for y in results]


def model_of(f, *operands, is_fixed=False, **options):
    """The last axis of a key is always known."""

    def argument(x):
        known = x.ndim if is_fixed else int(x.dtype == np.uint32)
        shape = (None,) * (x.ndim - known) + x.shape[x.ndim - known :]
        return ox.argument(shape=shape, dtype=x.dtype)

    inputs = {f"x{i}": argument(x) for i, x in enumerate(operands)}
    outputs = {f"y{i}": y for i, y in enumerate(f(*inputs.values()))}
    model = ox.build(inputs, outputs, **options)
    onnx.checker.check_model(model, full_check=True)
    return model


def feeds(*operands):
    return {f"x{i}": x for i, x in enumerate(operands)}


def exported(f, *operands, **options):
    return ox.Session(model_of(f, *operands, **options)).run(feeds(*operands)).values()


def assert_same(found, expected, name=None):
    for position, (own, wanted) in enumerate(zip(found, expected, strict=True)):
        own, wanted = np.asarray(own), np.asarray(wanted)
        # JAX's categories are int32 without replacement, and its erfinv is another approximation.
        wanted = wanted.astype(np.int64) if name == "categorical" else wanted
        if name == "normal":
            assert_allclose(own, wanted, rtol=100 * np.finfo(wanted.dtype).eps, strict=True)
        else:
            assert_array_equal(own, wanted, strict=True, err_msg=f"result {position}")


@each_case
def test_every_path_gives_what_jax_does(name):
    f, expected = partial(draw, name), [rows[-1] for rows in jax_draws(name)]
    assert_same(f(ox.asarray(KEY), ox.asarray(X)), expected, name)
    assert_same(exported(f, KEY, X), expected, name)
    assert_same(exported(f, KEY, X, math="fast"), expected, name)
    assert_same(exported(f, KEY, X, is_fixed=True), expected, name)
    assert_same(exported(lambda x: f(ox.asarray(KEY), x), X), expected, name)
    with np.errstate(all="ignore"):
        results = ReferenceEvaluator(model_of(f, KEY, X)).run(None, feeds(KEY, X))
    assert_same(results, expected, name)


@each_case
@pytest.mark.parametrize("way", ["vmap", "scan"])
def test_over_several_keys(name, way):
    def f(keys, x):
        if way == "vmap":
            return ox.vmap(lambda k: draw(name, k, x))(keys)
        return ox.scan(lambda state, k: (state, tuple(draw(name, k, x))), (), keys)[1]

    assert_same(exported(f, KEYS, X), jax_draws(name), name)


@pytest.mark.parametrize("dtype", [np.int8, np.int32, np.uint16, np.int64, np.uint64])
def test_seeds(dtype):
    seed = np.array(-123456789012345).astype(dtype)
    found = [ox.random.key(ox.asarray(seed)), *exported(lambda s: [ox.random.key(s)], seed)]
    expected = by_jax(jax.random.PRNGKey, seed)
    assert_same(found, [expected] * 2)
    assert_same([ox.random.key(int(seed))], [np.uint32(divmod(int(seed) % 2**64, 2**32))])


def test_a_key_is_carried_through_a_loop():
    def step(r, count, key, total):
        keys = r.split(key)
        return count + 1, keys[0, :], total + r.uniform(r.fold_in(keys[1, :], count), (3,))

    def f(key):
        start = (ox.asarray(0), key, ox.zeros(3))
        return ox.while_loop(lambda s: s[0] < 4, lambda s: step(ox.random, *s), start)

    loop = partial(jax.lax.while_loop, lambda s: s[0] < 4, lambda s: step(jax.random, *s))
    assert_same(exported(f, KEY), by_jax(loop, (0, KEY, np.zeros(3))))


def test_empty_draws():
    def f(k, x):
        r, s = ox.random, x.dynamic_shape
        return r.normal(k, s), r.randint(k, s, 0, 9), r.permutation(k, x), r.categorical(k, x)

    for found in f(ox.asarray(KEY), ox.asarray(X[:0])), exported(f, KEY, X[:0]):
        assert [y.shape for y in found] == [(0, 7), (0, 7), (0, 7), (0,)]


def test_derivatives():
    def total(r, key, x):
        shuffled = r.permutation(key, x, 1, True)
        return (r.uniform(key, X.shape, None, -9.0, x) * X + shuffled * X).sum(axis=None)

    found = exported(lambda k, x: [ox.grad(partial(total, ox.random, k))(x)], KEY, X)
    expected = by_jax(jax.grad(partial(total, jax.random), 1), KEY, X)
    assert_allclose(*found, expected, atol=1e-14)


def test_sizes_keep_their_names_and_the_rounds_are_shared():
    r, k = ox.random, ox.argument(shape=(2,), dtype=ox.uint32)
    x = ox.argument(shape=("N", "M"), dtype=ox.float32)
    s = x.dynamic_shape
    draws = [r.bits(k, s), r.uniform(k, s, x.dtype, x), r.randint(k, s, 0, 9), r.bernoulli(k, x)]
    draws += [r.permutation(k, x), r.permutation(k, x, 1, True), r.categorical(k, x[0, :], 0, s)]
    model = ox.build({"k": k, "x": x}, {f"y{i}": y for i, y in enumerate(draws)})
    for output in model.graph.output:
        assert [size.dim_param for size in output.type.tensor_type.shape.dim] == ["N", "M"]
    # Counters that are constants need no guard, so they have a function of their own.
    assert [own.name for own in model.functions] == ["threefry", "threefry_2"]
    assert all(len(own.node) < 150 for own in model.functions)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        ("r.key(1.5)", TypeError, "seed is an integer"),
        ("r.key(k)", ValueError, "vmap"),
        ("r.key(2**64)", OverflowError, "does not fit"),
        ("r.normal(ox.asarray([1, 2]))", TypeError, "random.key"),
        ("r.bits(r.split(k))", ValueError, r"shape \(2,\)"),
        ("r.permutation(r.split(k), 1)", ValueError, r"shape \(2,\)"),
        ("r.fold_in(k, -1)", OverflowError, "uint32"),
        ("r.split(k, -1)", ValueError, "negative"),
        ("r.bits(k, (2**30, 2**30))", MemoryError, "bits"),
        ("r.bits(k, (), ox.int32)", TypeError, "unsigned"),
        ("r.uniform(k, (), ox.int32)", TypeError, "real floats"),
        ("r.uniform(k, (), None, '0')", TypeError, "real number"),
        ("r.uniform(k, (1,), None, ox.zeros(3))", ValueError, "broadcast"),
        ("r.randint(k, (), 0, 2.5)", TypeError, "bound is an integer"),
        ("r.bernoulli(k, 1)", TypeError, "real floats"),
        ("r.categorical(k, ox.zeros((2, 0)))", ValueError, "categorical"),
        ("r.categorical(k, ox.zeros((2, 3)), -1, ())", ValueError, "broadcast"),
        ("r.categorical(k, ox.zeros(3), -1, (4,), False)", ValueError, "4 distinct draws"),
        ("r.categorical(k, ox.zeros((1, 3)), -1, (2,), False)", ValueError, "ends in"),
        ("r.permutation(k, -1)", ValueError, "negative"),
        ("r.permutation(k, 2.0)", TypeError, "integer"),
        ("r.permutation(k, 3, 1)", ValueError, "axis"),
    ],
)
def test_errors(call, error, message):
    with pytest.raises(error, match=message):
        eval(call, {"ox": ox, "r": ox.random, "k": ox.asarray(KEY)})


@pytest.mark.parametrize(
    "call",
    [
        "r.bernoulli(k, x, x[:1, :].dynamic_shape)",
        "r.categorical(k, x[0, :], -1, x.dynamic_shape[:1], False)",
        "r.bits(k, (x.dynamic_shape[1] - 8,))",
    ],
)
def test_mistakes_that_only_a_run_sees(call):
    with pytest.raises(RuntimeError):
        exported(lambda k, x: [eval(call, {"r": ox.random, "k": k, "x": x})], KEY, X)
