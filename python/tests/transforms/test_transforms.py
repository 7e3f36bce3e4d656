"""What the transforms promise besides their numbers: errors, sizes of graphs, and reuse."""

import os
from collections import OrderedDict
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx.reference
import onnxarray as ox
import pytest
import scipy.special
from onnxarray.extensions import make_nullable
from transform_support import assert_close, eager, exported, model_of, operators, run

RANDOM = np.random.default_rng(0)
X = np.array([0.5, -1.5, 2.0])


def floats(*shape):
    return RANDOM.normal(size=shape).astype(np.float32)


def softsign(x):
    return ox.Operator("Softsign")(x)[0]


def halved(x):
    """Halves `x` until it is below 1."""
    return ox.while_loop(lambda s: s[0] >= 1, lambda s: (s[0] / 2, s[1] + 1), (x, 0))


def test_a_captured_operand_is_constant():
    def slope(x):
        return ox.grad(lambda y: ox.sum(x * y))(x)

    assert_close([eager(slope, X), exported(slope, X)], [X, X])


@pytest.mark.parametrize("sizes", [(1, 3), (3, 1), (3, 3), (1, 0), (0, 0), (1, 1)])
def test_a_broadcast_that_only_the_run_sees(sizes):
    x, y = (RANDOM.normal(size=size) for size in sizes)
    found = exported(ox.grad(lambda x, y: ox.sum(x * y), (0, 1)), x, y)
    wide = np.broadcast_arrays(y, x)
    assert_close(
        found,
        [w if len(own) != 1 else w.sum(keepdims=True) for own, w in zip((x, y), wide, strict=True)],
    )


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_a_derivative_keeps_its_operands_dtype(dtype):
    x = np.ones(70_000, dtype)
    slope = ox.grad(lambda x: ox.mean(x * x) * 1000 + ox.sum(ox.astype(x[:1], ox.float64)))
    expected = np.append(1 + 2 / 70, np.full(len(x) - 1, 2 / 70)).astype(dtype)
    assert_close([eager(slope, x), exported(slope, x)], [expected] * 2, 2e-3)


def test_a_missing_item_stays_missing():
    x = ox.asarray(np.ma.array(X, mask=[0, 1, 0]))
    (slope,) = ox.vjp(lambda x: x * x, x)[1](x)
    assert slope.unwrap_numpy().tolist() == [0.5, None, 8.0]


def test_what_lies_under_a_null_reaches_no_derivative():
    x = np.ma.masked_invalid([1.0, np.nan, 3.0])
    slope = ox.grad(lambda w, x: ox.sum(ox.exp(w * x) / x))
    for way in eager, exported:
        found = way(lambda w, y, null: slope(w, make_nullable(y, null)), 2.0, x.data, x.mask)
        assert_close(found, np.exp(2) + np.exp(6))
    found = ox.grad(lambda x: ox.sum(ox.log(x) * x[0]))(x).unwrap_numpy()
    assert found.tolist() == pytest.approx([1 + np.log(3), None, 1 / 3])


def test_a_tangent_of_other_sizes_fails_the_run():
    x = floats(2, 3)
    for f in lambda x, t: ox.jvp(ox.exp, (x,), (t,))[1], lambda x, t: ox.vjp(ox.exp, x)[1](t):
        assert_close(exported(f, x, x), np.exp(x) * x, 1e-6)
        with pytest.raises(RuntimeError, match="(jvp|vjp) failed"):
            exported(f, x, floats(3, 2), math="fast")
        with pytest.raises(ValueError, match="tangent 0 has shape"):
            ox.jit(f)(x, floats(3, 2))


@pytest.mark.parametrize(
    "a",
    [
        [[0.0]],
        [[0, 0], [0, 0]],
        [[1, 1], [-1, -1]],
        [[1j, 1], [-1, 1j]],
        [[1, 1, 1], [1, 1, 1], [1, 1, 1]],
        [[0, 1, 0], [0, 0, 1], [0, 0, 0]],
        [[1e6, 0, 0], [0, 1e-6, 0], [0, 0, 0]],
    ],
)
def test_the_slope_of_a_singular_determinant_is_its_cofactors(a):
    a = np.array(a) + 0.0
    minor = lambda i, j: np.linalg.det(np.delete(np.delete(a, i, 0), j, 1)) * (-1) ** (i + j)
    found = ox.grad(lambda a: ox.real(ox.linalg.det(a)))(a)
    assert_close(found, np.vectorize(minor)(*np.indices(a.shape)), 1e-8)


def test_the_slope_of_log_ndtr_holds_far_to_the_left():
    x = np.array([-1e10, -1e4, -41, -39, 0])
    found = ox.vmap(ox.grad(ox.special.log_ndtr))(x)
    assert_close(found, np.sqrt(2 / np.pi) / scipy.special.erfcx(-x / np.sqrt(2)), 1e-12)


def test_a_linear_rule_may_branch_call_and_take_complex_numbers():
    def rule(_, t):
        turned = ox.real(ox.fft.ifft(ox.fft.fft(t) * (1 + 2j) / (0.5 + 1j)))
        summed = ox.scan(
            lambda s, item: (s + item, s + item), 0.0, ox.function(ox.positive)(turned)
        )
        return ox.cond(t.dynamic_size > 1, lambda: summed[1], lambda: t)

    assert_close(with_rule(rule)(), np.array([6.0, 4.0, 2.0]))


def test_while_loop_has_forward_mode_and_rows_of_their_own_length():
    x = np.array([40.0, 0.5, 3.0])

    def mapped(x):
        return ox.vmap(lambda x: ox.jvp(halved, (x,), (1.0,)))(x)

    expected = [x / [64, 1, 4], np.array([6, 0, 2]), np.array([1 / 64, 1, 1 / 4]), np.zeros(3, int)]
    assert_close([eager(mapped, x), exported(mapped, x)], [expected] * 2)
    assert_close(exported(mapped, x[:0]), [own[:0] for own in expected])


def test_a_state_that_grows_has_forward_mode_and_rows():
    def powers(x):
        extend = lambda row: ox.concat([row, row[-1:] * x])
        return ox.while_loop(lambda row: row.dynamic_size < 3, extend, x[None])

    found = exported(ox.vmap(lambda x: ox.jvp(powers, (x,), (1.0,))[1]), X)
    assert_close(found, np.stack([X**0, 2 * X, 3 * X**2], axis=1))


def test_a_predicate_guards_each_row():
    table, at = ox.asarray(X), np.array([7, 1, 9, 0])

    def item(i):
        return ox.cond(i < 3, lambda: table[i], lambda: ox.asarray(-1.0))

    def total(i):
        add = lambda s: (s[0] + 1, s[1] + table[s[0]])
        return ox.while_loop(lambda s: s[0] < 3, add, (i, 0.0))[1]

    def root(x):
        return ox.cond(x > 0, lambda: ox.sqrt(x), lambda: x)

    for way in eager, exported:
        for rows in at, at[::2], at[1::2]:
            assert_close(
                way(ox.vmap(item), rows), np.array([X[i] if i < 3 else -1.0 for i in rows])
            )
            assert_close(way(ox.vmap(total), rows), np.array([X[i:].sum() for i in rows]))
        slope = way(ox.grad(lambda x: ox.sum(ox.vmap(root)(x))), np.array([-1.0, 4.0]))
        assert_close(slope, np.array([1, 0.25]))


def test_vmap_takes_every_dtype_and_raw_operators():
    words = np.array([["a", "b"], ["c", "d"]])
    found = exported(ox.vmap(lambda row, i: row[i] + "!"), words, np.array([1, 0]))
    assert found[0].tolist() == ["b!", "c!"]
    x = floats(2, 3)
    assert_close(exported(ox.vmap(softsign), x), x / (1 + abs(x)), 1e-6)


def test_a_rule_gives_a_raw_operator_or_a_model_a_derivative():
    x = floats(3)
    model = model_of(softsign, x)
    forward = ox.custom_jvp(softsign)
    forward.defjvp(lambda x, dx: (forward(*x), dx[0] / (1 + abs(x[0])) ** 2))
    backward = ox.custom_vjp(lambda x: ox.inline(model)(x0=x)["y0"])
    backward.defvjp(lambda x: (backward(x), x), lambda x, ct: (ct / (1 + abs(x)) ** 2,))
    for f in forward, backward:

        def both(x, f=f):
            return ox.grad(lambda x: ox.sum(f(x)))(x), ox.jvp(f, (x,), (ox.ones_like(x),))[1]

        assert_close([eager(both, x), exported(both, x)], [1 / (1 + abs(x)) ** 2] * 4, 1e-6)


def test_what_no_derivative_needs_may_lack_one():
    def f(x):
        steps = halved(x[2])[1] + ox.floor(softsign(x)) + (softsign(x) > 9)
        return ox.sum(x * steps + ox.stop_gradient(softsign(x))), softsign(x)

    x, expected = X.astype(np.float32), np.array([2, 1, 2], np.float32)
    assert_close(ox.grad(f, has_aux=True)(x)[0], expected)
    assert ox.jvp(f, (x,), (np.ones_like(x),), has_aux=True)[1] == expected.sum()


def with_rule(rule):
    f = ox.custom_jvp(lambda x: x * 1)
    f.defjvp(lambda x, dx: (f(*x), rule(f, dx[0])))
    return lambda: ox.grad(lambda x: ox.sum(f(x)))(X)


def grown(x):
    return ox.sum(ox.scan(lambda s, item: (ox.concat([s, item[None]]), None), x, x)[0])


@pytest.mark.parametrize(
    ("use", "error", "cause"),
    [
        (lambda: ox.grad(lambda x: ox.sum(softsign(x)))(floats(2)), ValueError, "Softsign has no"),
        (lambda: ox.jvp(softsign, [floats(2)], [floats(2)]), ValueError, "Softsign has no"),
        (lambda: ox.grad(lambda x: halved(x)[0])(5.0), ValueError, "while_loop.*scan"),
        (lambda: ox.grad(grown)(X), ValueError, "changes size"),
        (lambda: ox.grad(lambda a: ox.special.gammainc(a, 1.0))(2.0), ValueError, "gammainc"),
        (lambda: ox.grad(ox.exp)(X), ValueError, r"shape \(3,\), not \(\)"),
        (lambda: ox.grad(ox.sum)(np.arange(2)), TypeError, "operand 0 is int64"),
        (lambda: ox.grad(ox.argmax)(X), TypeError, "returns int64"),
        (lambda: ox.grad(lambda z: z * 1j)(1.0), TypeError, "returns complex128"),
        (lambda: ox.grad(lambda x: (x, x))(1.0), TypeError, "has_aux"),
        (lambda: ox.grad(ox.sum, has_aux=True)(X), TypeError, "has_aux"),
        (lambda: ox.grad(ox.sum, 1)(X), TypeError, "argnums"),
        (lambda: ox.grad(lambda x: 1 / 0)(X), ZeroDivisionError, "zero"),
        (lambda: ox.jvp(ox.exp, (X,), (X[:2],)), ValueError, "tangent 0 has shape"),
        (lambda: ox.jvp(ox.exp, (X,), (floats(3),)), TypeError, "tangent 0 has dtype"),
        (lambda: ox.jvp(ox.exp, (X,), (X, X)), TypeError, "tangents"),
        (lambda: ox.vjp(ox.exp, X)[1](X[0]), ValueError, "cotangent 0 has shape"),
        (with_rule(lambda f, t: t * t), ValueError, "not linear"),
        (with_rule(lambda f, t: ox.where(t > 0, t, 0)), ValueError, "not linear"),
        (with_rule(lambda f, t: ox.sort(t)), ValueError, "not linear"),
        (with_rule(lambda f, t: ox.function(ox.square)(t)), ValueError, "not linear"),
        (
            with_rule(lambda f, t: ox.scan(lambda s, u: (u, s * u), 1.0, t)[1]),
            ValueError,
            "not linear",
        ),
        (with_rule(lambda f, t: f(t)), ValueError, "applies itself"),
        (with_rule(lambda f, t: t[1:]), ValueError, "rule's tangent 0 has shape"),
        (with_rule(lambda f, t: {}["key"]), KeyError, "key"),
        (lambda: ox.vmap(lambda x: x[x > 0])(floats(2, 2)), ValueError, "row's data"),
        (lambda: ox.vmap(ox.arange)(np.arange(2)), ValueError, "row's data"),
        (lambda: ox.vmap(ox.add)(X, X[:2]), ValueError, "3 and 2 rows"),
        (lambda: ox.vmap(ox.exp)(1.0), ValueError, "operand 0"),
        (lambda: ox.vmap(ox.exp, None)(X), ValueError, "no operand is mapped"),
        (lambda: ox.vmap(ox.exp, out_axes=None)(X), ValueError, "differs by row"),
        (lambda: ox.vmap(ox.exp, (0, 0))(X), ValueError, "in_axes"),
        (lambda: ox.jit(lambda x, y: x)(X, {1}), TypeError, "hashable"),
        (lambda: ox.jit(ox.add)(X, X[:2]), ValueError, "do not broadcast"),
        (lambda: ox.function(ox.exp, name="a b")(X), ValueError, "name"),
    ],
)
def test_errors_name_their_cause(use, error, cause):
    with pytest.raises(error, match=cause):
        use()


def test_rows_that_differ_in_number_fail_the_run():
    with pytest.raises(RuntimeError):
        exported(ox.vmap(ox.add), X, X[:1])


def test_a_small_gradient_is_lean():
    x, w = floats(5, 3), floats(3, 2)
    slope = ox.grad(lambda x, w: ox.sum(ox.tanh(x @ w) ** 2), 1)
    model = model_of(slope, x, w, sizes="fixed", math="fast")
    assert len(operators(model)) <= 11
    h = np.tanh(x @ w)
    assert_close(run(model, x, w), x.T @ (2 * h * (1 - h * h)), 1e-5)


def test_a_training_step_is_as_lean_as_one_by_hand():
    def loss(p, x, y):
        return ox.mean((ox.tanh(x @ p[0] + p[1]) @ p[2] + p[3] - y) ** 2)

    def derived(x, y, *p):
        value, slopes = ox.value_and_grad(loss)(p, x, y)
        return value, [own - 0.1 * slope for own, slope in zip(p, slopes, strict=True)]

    def by_hand(x, y, *p):
        h = ox.tanh(x @ p[0] + p[1])
        error = h @ p[2] + p[3] - y
        outer = error * (2 / ox.astype(error.dynamic_size, ox.float32))
        inner = (outer @ p[2].T) * (1 - h * h)
        slopes = x.T @ inner, ox.sum(inner, axis=0), h.T @ outer, ox.sum(outer, axis=0)
        return ox.mean(error**2), [own - 0.1 * slope for own, slope in zip(p, slopes, strict=True)]

    data = floats(5, 3), floats(5, 2), floats(3, 4), floats(4), floats(4, 2), floats(2)
    for rows in 5, "N":
        shapes = [(rows, 3), (rows, 2), *(own.shape for own in data[2:])]
        inputs = {f"x{i}": ox.argument(shape=own, dtype=ox.float32) for i, own in enumerate(shapes)}
        ours, theirs = (
            ox.build(inputs, dict(zip("abcde", [value, *rest], strict=True)), math="fast")
            for value, rest in (step(*inputs.values()) for step in (derived, by_hand))
        )
        assert len(operators(ours)) <= 1.2 * len(operators(theirs)), operators(ours)
        assert_close(run(ours, *data), run(theirs, *data), 1e-5)


@pytest.mark.parametrize("shape", [(5, 7), ("N", 7), ("N", "M")])
def test_the_gradient_of_many_parts_takes_one_scatter_an_axis(shape):
    rows = [0, -1, 0, slice(1, 3), slice(9, None), np.array([[1, 1], [4, -5]])]
    columns = [*range(7), slice(None, None, -2)]
    indices = [(row, slice(None)) for row in rows] + [(slice(None), own) for own in columns]
    data, wanted = RANDOM.normal(size=(5, 7)), np.zeros((5, 7))
    for index in indices:
        np.add.at(wanted, index, np.cos(data[index]))

    slope = ox.grad(lambda x: sum(ox.sum(ox.sin(x[index])) for index in indices))
    x = ox.argument(shape=shape, dtype=ox.float64)
    model = ox.build({"x": x}, {"y": slope(x)})
    assert operators(model).count("ScatterElements") == 2
    np.testing.assert_allclose(ox.Session(model).run_numpy({"x": data})["y"], wanted, 1e-13)
    np.testing.assert_allclose(slope(ox.asarray(data)).unwrap_numpy(), wanted, 1e-13)


def test_exports_are_the_same_each_time():
    def model():
        f = ox.custom_jvp(ox.function(lambda x: ox.sum(x[x > 0]) * x, name="f"))
        f.defjvp(lambda x, dx: (f(*x), dx[0] * f(*x)))
        return model_of(ox.hessian(lambda x: ox.sum(f(x))), X).SerializeToString()

    assert model() == model()


def counted(f):
    def recorded(*args, **kwargs):
        jitted.traces += 1
        return f(*args, **kwargs)

    jitted = ox.jit(recorded)
    jitted.traces = 0
    return jitted


def test_jit_is_keyed_by_dtypes_ranks_and_other_arguments():
    f = counted(lambda x, scale=2: {"y": x * scale, "scale": scale})
    for x, options, traces in [
        (X, {}, 1),
        (X[:1], {}, 1),
        (X[:0], {}, 1),
        (X[None], {}, 2),
        (floats(3), {}, 3),
        (np.arange(3), {"scale": 1}, 4),
        (np.arange(3), {"scale": 1.0}, 5),
        (np.arange(2), {"scale": 1}, 5),
        (X + 1j, {}, 6),
    ]:
        found, scale = f(x, **options), options.get("scale", 2)
        assert_close(found["y"], x * scale)
        assert (found["scale"], f.traces) == (scale, traces)


def test_jit_traces_again_for_a_size_that_was_read():
    f = counted(lambda x, y: ox.sum(y) + sum(x[i] * i for i in range(len(x[1:]))))
    for x, y, traces in [(X, X, 1), (X + 1, X[:1], 1), (X[:2], X, 2), (X, X[:2], 2)]:
        assert float(f(x, y)) == y.sum() + x[:-1] @ np.arange(len(x) - 1)
        assert f.traces == traces


def test_jit_keeps_the_latest_traces():
    f = counted(lambda x: x + x.shape[0])
    for size in [*range(65), 64, 1]:
        assert_close(f(np.zeros(size)), np.full(size, float(size)))
    assert f.traces == 65
    f(np.zeros(0))
    assert f.traces == 66


def test_jit_is_just_the_function_beside_lazy_arrays():
    assert operators(model_of(ox.jit(ox.exp), X)) == operators(model_of(ox.exp, X))
    assert_close(exported(lambda x: ox.jit(lambda y: x * y)(X), X), X * X)
    assert_close(ox.grad(lambda x: ox.sum(ox.jit(lambda y: x * y)(X)))(X), X)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_threads_and_forks_share_a_jitted_function():
    f = counted(lambda x: ox.scan(lambda s, item: (s + item, None), 0.0, x)[0])
    assert float(f(X)) == X.sum()
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda n: float(f(np.ones(n))), range(40))) == list(range(40))
    assert f.traces == 1
    if (child := os.fork()) == 0:
        os._exit(int(f(X)))
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == X.sum()


def block(x, w):
    h = x - ox.mean(x, axis=-1, keepdims=True)
    return x + ox.sin(h @ w) * 0.1 / (1 + abs(h)) - x[:, ::-1] * 0.01


def test_a_function_is_stored_once():
    x, weights = floats(2, 4), floats(100, 4, 4)

    def stack(f):
        def applied(x):
            for position, w in enumerate(weights):
                with ox.label(f"layer{position}"):
                    x = f(x, ox.asarray(w))
            return x

        return applied

    model = model_of(stack(ox.function(block)), x, sizes="batch", math="fast")
    assert [own.name for own in model.functions] == ["block"]
    assert [node.op_type for node in model.graph.node] == ["block"] * 100
    assert len(model.graph.initializer) == 100
    expected = eager(stack(block), x)
    assert_close(run(model, x), expected, 1e-3)
    assert_close(onnx.reference.ReferenceEvaluator(model).run(None, {"x0": x}), expected, 1e-3)
    assert_close(exported(lambda x: ox.inline(model)(x0=x)["y0"], x), expected, 1e-3)


def test_a_function_may_capture_nest_branch_and_pass_on():
    table = RANDOM.normal(size=100)

    def program(wrap):
        def f(x, y):
            inner = wrap(lambda z: ox.cond(ox.sum(z) > 0, lambda: z * y, lambda: -z))
            outer = wrap(
                lambda z, n: (inner(z) * n + ox.asarray(table)[ox.argmax(z)], z, ox.ones(2))
            )
            last, _ = ox.scan(lambda s, item: (outer(s * item, 2)[0], None), x, x)
            return outer(x, 2), outer(last[None], 3), wrap(lambda a, b: a[a > 0] + b[0])(x, x)

        return f

    expected = eager(program(lambda f: f), X, X[:1])
    for sizes in "anonymous", "fixed":
        assert_close(exported(program(ox.function), X, X[:1], sizes=sizes), expected)


@pytest.mark.parametrize("name", ["Add", "Constant", "Gather", "Block"])
def test_a_function_gets_no_operators_name(name):
    model = model_of(ox.function(lambda x: x * x + 1, name=name), X)
    assert model.functions[0].name == (f"{name}_2" if onnx.defs.has(name) else name)
    assert_close(run(model, X), X * X + 1)


def test_a_failure_within_a_function_names_its_step():
    item = ox.function(lambda x: x[2], name="item")
    nested = ox.function(lambda x: ox.cond(x[0] > 0, lambda: item(x), lambda: x[0]), name="outer")
    for f in item, nested, lambda x: item(x) + item(x[1:]), lambda x: item(x[1:]) + item(x):
        with pytest.raises(RuntimeError, match="^get failed"):
            exported(f, X[:2] if f in (item, nested) else X)


def test_an_ordered_dict_keeps_its_order():
    layers = OrderedDict(b=X, a=2 * X)
    first = lambda layers: ox.sum(next(iter(layers.values())))
    assert ox.jit(first)(layers) == X.sum()
    assert_close(ox.vmap(first, ({"a": None, "b": 0},))(layers), X)
    assert_close(ox.grad(first)(layers), {"a": np.zeros(3), "b": np.ones(3)})
    last, _ = ox.scan(lambda state, _: (dict(state), None), layers, X)
    assert_close(last, layers)


def test_guards_hold_across_the_edge_of_a_function():
    x, v, same = floats(3, 3), floats(3), ox.function(lambda x: x, name="same")
    product, flipped = ox.function(ox.matmul, name="product"), ox.function(lambda x: x.T)
    for f in (
        lambda x, v: product(x.T, v),
        lambda x, v: flipped(x) @ v,
        lambda x, v: product(same(flipped(x)), v),
    ):
        assert_close(exported(f, x, v, sizes="fixed"), x.T @ v, 1e-5)
    tiny = exported(lambda x: ox.function(ox.add)(x, ox.asarray(1e-60)), np.zeros(2))
    assert tiny[0].tolist() == [1e-60] * 2
