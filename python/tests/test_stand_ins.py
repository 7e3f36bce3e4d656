"""Tracing with numbers in place of unknown sizes."""

import functools
import math
import pickle

import numpy as np
import onnxarray as ox
import pytest
from numpy.testing import assert_allclose


def rows(batch="N"):
    return ox.argument(shape=(batch, 3), dtype=ox.float64)


def counts_rows(x):
    xp, n = x.__array_namespace__(), x.shape[0]
    assert isinstance(n, int)
    if n < 2:
        raise ValueError("it needs two rows")
    padded = xp.concat([xp.ones((n, 1)), x], axis=1)
    flat = xp.reshape(padded, (math.prod(padded.shape),))
    return {
        "padded": padded,
        "variance": xp.sum(x * x, axis=0) / (n - 1),
        "mean": xp.sum(flat) * (1 / padded.size),
        "half": x[: n // 2, :] + xp.arange(n // 2)[:, None],
        "sizes": xp.asarray([n, -(n % 3), n**2]),
    }


@pytest.mark.parametrize("batch", ["N", None])
def test_sizes_and_arithmetic_on_them_stay_symbolic(batch):
    x = rows(batch)
    results = ox.trace_with_stand_ins(counts_rows, x)
    assert x.shape == (None, 3) and results["padded"].shape == (None, 4)
    model = ox.build({"x": x}, results)
    if batch:
        assert model.graph.output[0].type.tensor_type.shape.dim[0].dim_param == batch
    for n in (2, 5, 300):
        data = np.random.default_rng(n).normal(size=(n, 3))
        outputs = ox.Session(model).run({"x": data})
        for name, expected in counts_rows(data).items():
            assert_allclose(outputs[name].unwrap_numpy(), expected, strict=True)


LEAKS = {
    "a constant": lambda x: x / int(x.shape[0]),
    "len": lambda x: x / len(x),
    "a function of math": lambda x: x / math.sqrt(x.shape[0]),
    "a loop": lambda x: sum(x[i, :] for i in range(x.shape[0])),
    "one row": lambda x: x if x.shape[0] == 1 else -x,
    "one rare size": lambda x: x if x.shape[0] == 4321 else -x,
    "a derived size": lambda x: x if 5000 < x.shape[0] * 3 + 1 < 5010 else -x,
    "a slice's size": lambda x: x if x[7:].shape[0] == 4321 else -x,
    "an empty slice": lambda x: x if x[:-4321].shape[0] > 0 and len(x) < 4323 else -x,
    "a full slice": lambda x: x if x[:4321].shape[0] == 4321 and len(x) < 4323 else -x,
    "a joined size": lambda x: x if ox.concat([x, x]).shape[0] == 8642 else -x,
    "a square": lambda x: x if ox.reshape(x @ x.T, (-1,)).shape[0] == 4321**2 else -x,
    "a quotient": lambda x: x if 1 / x[1:].shape[0] == 1 / 4096 else -x,
    "a cap": lambda x: x[: min(x.shape[0], 10**7), :],
    "parity": lambda x: x if x.shape[0] % 2 else -x,
    "a plain int": lambda x: x if int(x.shape[0]) < 5000 else -x,
    "a size from the data": lambda x: x if x[x > 0].shape[0] == x.shape[0] else -x,
}


@pytest.mark.parametrize("batch", ["N", None])
@pytest.mark.parametrize("function", LEAKS.values(), ids=LEAKS)
def test_a_number_that_decides_anything_is_refused(function, batch):
    x = rows(batch)
    with pytest.raises(ValueError, match="the graph is another when"):
        ox.trace_with_stand_ins(function, x)
    assert x.shape == (None, 3)


def test_the_refusal_names_the_comparison():
    with pytest.raises(ValueError, match=r"N is 4321 .* at .*test_stand_ins.py:\d+"):
        ox.trace_with_stand_ins(LEAKS["one rare size"], rows())


@pytest.mark.parametrize(
    ("derived", "turn"),
    [(lambda x: x[7:], 4328), (lambda x: x[::2], 8641), (lambda x: ox.concat([x, x, x]), 1441)],
)
def test_a_comparison_of_a_derived_size_turns_at_the_arguments_size(derived, turn):
    with pytest.raises(ValueError, match=f"when N is {turn} "):
        ox.trace_with_stand_ins(lambda x: x if derived(x).shape[0] < 4321 else -x, rows())


def relates_sizes(x):
    xp, n = x.__array_namespace__(), x.shape[0]
    assert x[1:].shape[0] == n - 1
    assert xp.concat([x, x]).shape[0] == 2 * n
    assert x[::2].shape[0] == (n + 1) // 2
    assert xp.reshape(x, (-1,)).shape[0] == x.size
    assert xp.zeros(3 * n + 1).shape[0] == 3 * n + 1
    assert xp.reshape(x @ x.T, (-1,)).shape[0] // 3 == n * n // 3
    return xp.sum(x[1:], axis=0) * x[1:].shape[0]


@pytest.mark.parametrize("batch", ["N", None])
def test_derived_sizes_have_their_numbers(batch):
    x = rows(batch)
    session = ox.Session(ox.build({"x": x}, {"y": ox.trace_with_stand_ins(relates_sizes, x)}))
    for n in (1, 2, 9):
        data = np.random.default_rng(n).normal(size=(n, 3))
        assert_allclose(session.run({"x": data})["y"].unwrap_numpy(), relates_sizes(data))


@pytest.mark.parametrize("batch", ["N", None])
def test_an_argument_of_a_derived_size_is_not_taken_for_empty(batch):
    def negated(_, tail):
        return -tail if tail.shape[0] else tail

    x = rows(batch)
    model = ox.build({"x": x}, {"y": ox.trace_with_stand_ins(negated, x, x[100:])})
    result = ox.Session(model).run({"x": np.ones((101, 3))})["y"]
    assert result.unwrap_numpy().tolist() == [[-1, -1, -1]]


def test_a_product_of_many_sizes():
    def flat(x):
        items = ox.reshape(x, (-1,))
        return items if items.shape[0] == math.prod(x.shape) else -items

    x = ox.argument(shape=tuple("ABCD"), dtype=ox.int8)
    assert ox.trace_with_stand_ins(flat, x).shape == (None,)
    with pytest.raises(ValueError, match="the graph is another"):
        ox.trace_with_stand_ins(lambda x: flat(x if int(x.shape[2]) < 5000 else -x), x)


def test_two_sizes_may_be_checked_but_not_chosen_between():
    def checked(x, y):
        if x.shape[0] != y.shape[0]:
            raise ValueError("they differ")
        return x + y

    assert ox.trace_with_stand_ins(checked, rows(None), rows(None)).shape == (None, 3)
    with pytest.raises(ValueError, match="the graph is another"):
        ox.trace_with_stand_ins(lambda x, y: x if x.shape[0] > y.shape[0] else y, rows(), rows("M"))


def test_a_branch_that_cannot_be_traced_is_refused():
    with pytest.raises(ValueError, match="tracing fails when N is 1 "):
        ox.trace_with_stand_ins(lambda x: x * float(x[0, 0]) if x.shape[0] == 1 else x, rows())


def test_the_model_is_checked_on_samples():
    with pytest.raises(ValueError, match="wrong on a sample"):
        ox.trace_with_stand_ins(lambda x: x + 1e-3 if x.is_lazy else x, rows())


def test_a_sample_of_ones_own():
    def look_up(i):
        return ox.take(ox.asarray([5.0]), i - 100)

    i = ox.argument(shape=("N",), dtype=ox.int64)
    with pytest.raises(ValueError, match="pass a `sample`"):
        ox.trace_with_stand_ins(look_up, i)
    assert ox.trace_with_stand_ins(look_up, i, sample=[[100]]).dtype is ox.float64
    with pytest.raises(ValueError, match="is empty or not"):
        ox.trace_with_stand_ins(look_up, i, sample=[[[100]]])


def test_the_argument_survives_assignment():
    def clear(x):
        x[:, 0] = 0
        return x

    x = rows()
    model = ox.build({"x": x}, {"y": ox.trace_with_stand_ins(clear, x)})
    assert ox.Session(model).run({"x": np.ones((1, 3))})["y"].unwrap_numpy().tolist() == [[0, 1, 1]]


@pytest.mark.parametrize("capacity", [1, None])
def test_a_function_that_caches_by_shape(capacity):
    @functools.lru_cache(capacity)
    def recipe(shape):
        return (shape[0] * shape[1],)

    def flat(x):
        return ox.reshape(x, recipe(x.shape))

    x = rows()
    session = ox.Session(ox.build({"x": x}, {"y": ox.trace_with_stand_ins(flat, x)}))
    for n in (23, 58, 5):
        data = np.arange(3.0 * n).reshape(n, 3)
        assert_allclose(flat(ox.asarray(data)).unwrap_numpy(), data.ravel())
        assert_allclose(session.run({"x": data})["y"].unwrap_numpy(), data.ravel())


def test_a_stand_in_that_outlives_its_trace_is_a_number():
    kept = []
    ox.trace_with_stand_ins(lambda x: kept.extend([x.shape[0], x.shape[0] / 2]) or x, rows())
    n, half = kept[:2]
    assert (n + 1, 1 - half, [0] * n, n < 24, {23: True}[n]) == (24, -10.5, [0] * 23, True, True)
    assert type(n * n) is type(pickle.loads(pickle.dumps(n))) is int
    assert ox.zeros(n).shape == (23,)
    assert (ox.asarray([n]) * half + n).unwrap_numpy().tolist() == [287.5]


def test_a_size_that_is_returned_stays_symbolic():
    x = rows()
    result = ox.trace_with_stand_ins(lambda x: {"n": [x.shape[0] + 1]}, x)
    model = ox.build({"x": x}, {"n": result["n"][0]})
    assert int(ox.Session(model).run({"x": np.ones((4, 3))})["n"]) == 5


def test_the_check_compares_dtypes():
    with pytest.raises(ValueError, match="it gives float32, not float64"):
        ox.trace_with_stand_ins(lambda x: x.astype(ox.float32) if x.is_lazy else x, rows())
