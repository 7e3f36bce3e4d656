"""`cond`, `while_loop` and `scan` as Python sees them."""

from collections import namedtuple

import numpy as np
import onnx
import onnxarray as ox
import onnxruntime
import pytest


def eager(function, values):
    return [y.unwrap_numpy() for y in function(*map(ox.asarray, values))]


def exported(function, values):
    values = {f"x{i}": np.asarray(value) for i, value in enumerate(values)}
    inputs = {
        name: ox.argument(shape=[f"size{size}" for size in value.shape], dtype=value.dtype)
        for name, value in values.items()
    }
    model = ox.build(inputs, {f"y{i}": y for i, y in enumerate(function(*inputs.values()))})
    onnx.checker.check_model(model, full_check=True)
    return onnxruntime.InferenceSession(model.SerializeToString()).run(None, values)


@pytest.fixture(params=[eager, exported])
def check(request):
    def check(function, values, expected):
        for found, wanted in zip(request.param(function, values), expected, strict=True):
            np.testing.assert_array_equal(found, wanted, strict=True)

    return check


@pytest.fixture(params=["lazy", True, False])
def pred(request):
    return ox.argument(shape=(), dtype=ox.bool) if request.param == "lazy" else request.param


@pytest.mark.parametrize(("index", "item"), [(1, 2.5), (7, -1.0)])
def test_cond_guards_a_bad_index(check, index, item):
    def guarded(x, i):
        return [ox.cond(i < x.dynamic_size, lambda: x[i], lambda: -1.0)]

    check(guarded, [[1.5, 2.5], index], [item])


@pytest.mark.parametrize(("limit", "steps", "last"), [(100, 11, 144), (0, 0, 1)])
def test_while_loop_keeps_the_structure_of_its_state(check, limit, steps, last):
    Pair = namedtuple("Pair", ["a", "b"])

    def step(state):
        a, b = state["pair"]
        return {"steps": state["steps"] + 1, "pair": Pair(b, a + b)}

    def fibonacci(limit):
        start = {"pair": Pair(0, 1), "steps": 0}
        state = ox.while_loop(lambda state: state["pair"].b < limit, step, start)
        return state["steps"], state["pair"].b

    check(fibonacci, [limit], [steps, last])


@pytest.mark.parametrize("length", [0, 1, 4])
def test_scan_is_a_cumulative_sum(check, length):
    def running(xs):
        return ox.scan(lambda total, x: (total + x, total + x), ox.sum(xs, axis=0) * 0, xs)

    xs = np.arange(3.0 * length).reshape(length, 3)
    check(running, [xs], [xs.sum(axis=0), xs.cumsum(axis=0)])


@pytest.mark.parametrize("length", [0, 2])
@pytest.mark.parametrize(
    "item",
    [
        lambda xp, x: xp.concat([x, x]),
        lambda xp, x: x[1:],
        lambda xp, x: x[::2],
        lambda xp, x: x[:4],
        lambda xp, x: x[:1] + x,
        lambda xp, x: xp.reshape(x[:, None] * x[1:], (-1,)),
    ],
)
def test_a_scan_stacks_items_of_any_size_that_follows_from_its_inputs(check, item, length):
    xs = np.arange(10.0).reshape(2, 5)
    wanted = np.stack([item(np, x) for x in xs])[:length]
    check(
        lambda xs: [ox.scan(lambda _, x: (None, item(ox, x)), None, xs)[1]], [xs[:length]], [wanted]
    )


@pytest.mark.parametrize(
    "step", [lambda s, c: s * s + s * c, lambda s, c: (s + c) * s, lambda s, c: (s + c) * c]
)
def test_a_state_is_not_confused_with_a_captured_array(check, step):
    start, c = np.array([1.0, 2.0]), np.array([10.0, 20.0])
    wanted = start
    while wanted.sum() < 100:
        wanted = step(wanted, c)

    def last(start, c):
        return [ox.while_loop(lambda s: ox.sum(s) < 100, lambda s: step(s, c), start)]

    check(last, [start, c], [wanted])


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint16", "uint64", "float16", "float64"])
@pytest.mark.parametrize("shape", [(2,), (2, 3), (2, 0), (0, 3)])
def test_every_kind_of_item_is_carried(check, dtype, shape):
    def shift(first, xs):
        def step(state, x):
            state = ox.while_loop(lambda s: s[0] < 1, lambda s: (s[0] + 1, s[1]), (0, state))[1]
            return ox.cond(ox.sum(ox.astype(x, ox.int64)) >= 0, lambda: (x, state), lambda: (x, x))

        return ox.scan(step, first, xs)

    items = (np.arange(np.prod([shape[0] + 1, *shape[1:]])) % 3).astype(dtype)
    items = items.reshape(shape[0] + 1, *shape[1:])
    check(shift, [items[0], items[1:]], [items[-1], items[:-1]])


def test_a_body_may_assign_to_its_state_and_leaves_the_initial_one(check):
    def squares(x):
        def step(state):
            i, y = state
            y[i] = i * i
            i += 1
            return i, y

        return ox.while_loop(lambda state: state[0] < 3, step, (0, x))[1], x

    check(squares, [[9, 9, 9]], [[0, 1, 4], [9, 9, 9]])


def test_a_branch_cannot_assign_to_an_outer_array():
    x = ox.asarray([1, 2])

    def assign():
        x[0] = 5
        return x

    for pred in [ox.argument(shape=(), dtype=ox.bool), True, False]:
        with pytest.raises(TypeError, match="made outside"):
            ox.cond(pred, assign, lambda: x)
    assert x.unwrap_numpy().tolist() == [1, 2]
    assert assign().unwrap_numpy().tolist() == [5, 2]


def test_branches_must_agree(pred):
    with pytest.raises(TypeError, match="int64 in the true branch but float64"):
        ox.cond(pred, lambda: 1, lambda: 1.0)
    with pytest.raises(ValueError, match="ranks must be equal"):
        ox.cond(pred, lambda: 1, lambda: ox.asarray([1]))
    with pytest.raises(TypeError, match=r"the false branch is \('array',\)"):
        ox.cond(pred, lambda: 1, lambda: (1,))


@pytest.mark.parametrize("kind", [KeyboardInterrupt, NameError])
def test_an_exception_passes_through_as_it_is(pred, kind):
    raised = kind("from the branch")

    def fail():
        raise raised

    with pytest.raises(kind) as caught:
        ox.cond(pred, lambda: 1, fail)
    assert caught.value is raised


def test_a_body_is_checked():
    with pytest.raises(TypeError, match="int64 in the initial state but float64"):
        ox.while_loop(lambda i: i < 3, lambda i: ox.astype(i, ox.float64), 0)
    with pytest.raises(TypeError, match="has to return a pair"):
        ox.scan(lambda state, x: state, 0, ox.arange(3))
    leaked = []
    ox.scan(lambda state, x: (state, leaked.append(x)), 0, ox.arange(3))
    with pytest.raises(ValueError, match="used outside"):
        leaked[0] + 1


@pytest.mark.parametrize("size", [3, "N", None])
@pytest.mark.parametrize("start", [[], [7], [7, 8]])
def test_a_state_grows_from_any_start(size, start):
    def moved(x):
        def step(state):
            rest, out = state
            return rest[1:], ox.concat([out, rest[:1]])

        first = ox.asarray(start, dtype=ox.int64)
        by_loop = ox.while_loop(lambda state: state[0].dynamic_size > 0, step, (x, first))[1]
        by_scan = ox.scan(lambda out, item: (ox.concat([out, item[None]]), None), first, x)[0]
        return {"by_loop": by_loop, "by_scan": by_scan}

    x, data = ox.argument(shape=(size,), dtype=ox.int64), ox.asarray([3, 1, 2])
    for results in moved(data), ox.Session(ox.build({"x": x}, moved(x))).run({"x": data}):
        assert [y.unwrap_numpy().tolist() for y in results.values()] == [[*start, 3, 1, 2]] * 2


def test_a_body_that_needs_its_sizes_has_them_checked_in_the_run():
    def step(pair):
        return ox.stack(ox.unstack(pair)[::-1])[pair > 0] * 2

    x = ox.argument(shape=(2,), dtype=ox.int64)
    last = ox.while_loop(lambda pair: ox.max(pair) < 4, step, x)
    session = ox.Session(ox.build({"x": x}, {"y": last}))
    assert last.shape == (2,)
    assert session.run({"x": [1, 2]})["y"].unwrap_numpy().tolist() == [4, 2]
    with pytest.raises(RuntimeError, match="while_loop"):
        session.run({"x": [0, 2]})


def test_a_size_that_a_body_may_well_keep_stays_known():
    def step(state):
        calls.append(state)
        start, window = state
        return start + 1, x[start:][: window.shape[0]]

    x, calls = ox.argument(shape=("N",), dtype=ox.float64), []
    _, last = ox.while_loop(lambda state: state[0] < 3, step, (0, ox.zeros(3)))
    assert (last.shape, len(calls)) == ((3,), 1)
    y = ox.Session(ox.build({"x": x}, {"y": last})).run({"x": ox.arange(10.0)})["y"]
    assert y.unwrap_numpy().tolist() == [2, 3, 4]


def test_a_state_shrinks_by_a_mask_and_grows_behind_a_guard():
    def drop_least(rest):
        return rest[rest > ox.min(rest)]

    def append(seen, item):
        largest = ox.cond(item > 0, lambda: ox.max(seen), lambda: item)
        return ox.concat([seen, (largest + 2)[None]]), None

    top = ox.while_loop(lambda rest: rest.dynamic_size > 2, drop_least, ox.asarray([4, 1, 3, 2]))
    seen, _ = ox.scan(append, ox.zeros(0, dtype=ox.int64), ox.asarray([0, 1, 1]))
    assert [top.unwrap_numpy().tolist(), seen.unwrap_numpy().tolist()] == [[4, 3], [2, 4, 6]]


def test_a_scan_whose_state_changes_size_refuses_what_it_cannot_stack():
    with pytest.raises(ValueError, match="cannot stack text"):
        ox.scan(lambda s, text: (ox.concat([s, s]), text), ox.ones(1), ox.asarray(["b", "c"]))
    with pytest.raises(ValueError, match="may change shape"):
        ox.scan(lambda s, _: (s.T, s), ox.ones((2, 3)), ox.arange(2))
    a, b = (ox.argument(shape=(name,), dtype=ox.float64) for name in "NM")
    _, ys = ox.scan(lambda s, pair: (ox.concat([s, s]), pair[1]), ox.ones(1), (a, b))
    session = ox.Session(ox.build({"a": a, "b": b}, {"ys": ys}))
    for count in 0, 1, 3:
        with pytest.raises(RuntimeError, match="scan failed"):
            session.run({"a": ox.ones(count), "b": ox.ones(2)})


def test_loops_within_loops_are_traced_once_each():
    def nested(state, depth):
        calls.append(depth)
        if depth == 0:
            return state[state > 0]
        return ox.while_loop(lambda s: s.dynamic_size < 3, lambda s: nested(s, depth - 1), state)

    calls = []
    assert nested(ox.argument(shape=(None,), dtype=ox.float32), 24).shape == (None,)
    assert len(calls) == 25
