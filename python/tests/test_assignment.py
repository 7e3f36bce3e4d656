"""Assignment to values, which writes in place where nothing shares the items."""

import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnxarray as ox
import pytest
from numpy.testing import assert_array_equal


def random_key(draw, shape):
    def entry(size):
        bound = lambda: draw.choice([None, draw.randint(-size - 1, size + 1)])
        part = slice(bound(), bound(), draw.choice([None, 1, 2, -1, -2, 2**62]))
        if size == 0 or draw.random() < 0.45:
            return part
        position = lambda: draw.randrange(-size, size)
        arrays = [np.array([position(), position()]), np.array([[position()]] * 3, np.int8)]
        return draw.choice([position(), position(), np.array(position()), *arrays])

    key = [entry(size) for size in shape]
    start = draw.randint(0, len(key))
    stop = draw.randint(start, len(key))
    key[start:stop] = [...] if stop < len(key) or draw.random() < 0.3 else []
    for _ in range(draw.choice([0, 0, 1, 2])):
        key.insert(draw.randint(0, len(key)), None)
    return tuple(key)


@pytest.mark.parametrize("dtype", [np.int32, np.complex64, "U4"])
def test_runs_of_reads_and_writes_match_numpy(dtype):
    draw = random.Random(0)
    for _ in range(100):
        shape = [draw.choice([0, 1, 2, 3, 4, 4]) for _ in range(draw.randint(0, 4))]
        wanted = np.arange(np.prod(shape, dtype=int)).reshape(shape).astype(dtype)
        x, seen = ox.asarray(wanted), []
        for _ in range(4):
            key = random_key(draw, shape)
            part = np.array(wanted[key])
            assert x[key].shape == part.shape
            seen.append((x[key], part))
            sizes = [draw.choice([size, size, 1]) for size in part.shape[draw.randint(0, 1) :]]
            value = np.array(draw.choices(range(1000), k=np.prod(sizes, dtype=int)))
            x[key] = wanted[key] = value.reshape(sizes).astype(dtype)
            assert_array_equal(x.unwrap_numpy(), wanted, err_msg=str(key))
        for ours, theirs in seen:
            assert_array_equal(ours.unwrap_numpy(), theirs)


SHARERS = {
    "copy": lambda x: x.copy(),
    "whole": lambda x: x[...],
    "reshape": lambda x: ox.reshape(x, (-1,)),
    "new axis": lambda x: x[None],
    "broadcast": lambda x: ox.broadcast_to(x, (2, 2, 3)),
    "positive": ox.positive,
    "power of one": lambda x: x**1,
    "nullable": lambda x: ox.astype(x, ox.nint64),
    "numpy": lambda x: x.unwrap_numpy(),
    "dlpack": np.from_dlpack,
}


@pytest.mark.parametrize("share", SHARERS.values(), ids=SHARERS)
def test_a_write_reaches_neither_of_two_that_share(share):
    data = np.arange(1, 7).reshape(2, 3)
    x = ox.asarray(data)
    other, before = share(x), np.array(share(ox.asarray(data)))
    x[0, 1] = -1
    assert_array_equal(np.array(other), before)
    x = ox.asarray(data)
    other = share(x)
    other[...] = 0
    assert x.tolist() == data.tolist() == [[1, 2, 3], [4, 5, 6]]


def test_a_trace_keeps_the_items_that_it_saw():
    x, weights = ox.argument(shape=(2,), dtype=ox.int64), ox.asarray([1, 2])
    outputs = {"before": x * weights, "held": x * weights.lazy()}
    ox.build({"x": x}, outputs)
    weights[0] = 5
    outputs["after"] = x * weights
    results = ox.Session(ox.build({"x": x}, outputs)).run({"x": [1, 1]})
    assert [each.tolist() for each in results.values()] == [[1, 2], [1, 2], [5, 2]]


def test_a_written_array_exports_as_a_new_one():
    x = ox.argument(shape=(32, 2), dtype=ox.float32)
    model = lambda w: ox.build({"x": x}, {"y": x * w}).SerializeToString()
    data = np.linspace(1, 2, 64, dtype=np.float32).reshape(32, 2)
    for weights in (ox.asarray(data), ox.nn.quantize(ox.asarray(data))):
        model(weights)
        weights[0, 0] = 7
        assert model(weights) == model(ox.asarray(weights.unwrap_numpy()))


def test_the_value_and_the_indices_may_be_the_array_itself():
    x = ox.asarray([2, 0, 1])
    x[::-1] = x
    assert x.tolist() == [1, 0, 2]
    x[x] = ox.asarray([5, 6, 7])
    x[1:] += x[:-1]
    assert x.tolist() == [6, 11, 12]


def test_fields_that_share_their_items_part():
    ones = ox.asarray([1.0, 1.0])
    x = ox._native.data.from_fields(ox.complex128, [ones, ones])
    del ones
    x[0] = 2 + 3j
    assert x.tolist() == [2 + 3j, 1 + 1j]


@pytest.mark.parametrize(
    ("key", "value", "error"),
    [
        (([0, 1, 2], 0), 9, IndexError),
        ((0, 3), 9, IndexError),
        (([0, 1], [0, 1, 2]), 9, (IndexError, ValueError)),
        (0, [7, 8], ValueError),
        (0, 2**40, OverflowError),
        (0, np.array(["7", "8", "nine"]), ValueError),
    ],
)
def test_a_failed_write_changes_nothing(key, value, error):
    x = ox.asarray([[1, 2, 3], [4, 5, 6]], dtype=ox.int32)
    with pytest.raises(error):
        x[key] = value
    assert x.tolist() == [[1, 2, 3], [4, 5, 6]]


def test_an_array_too_large_to_store_outlives_a_write():
    x = ox.zeros((2**25, 2**25))
    with pytest.raises(MemoryError):
        x[0, 0] = 1
    assert (x.shape, float(x[0, 0])) == ((2**25, 2**25), 0)


def test_a_reader_sees_each_write_whole():
    x = ox.zeros((8, 2000), dtype=ox.int64)

    def work(row):
        for step in range(100):
            x[row] = step
            seen = x.unwrap_numpy()
            assert (seen == seen[:, :1]).all()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(8)))
    assert (x.unwrap_numpy() == 99).all()


def test_a_cast_in_python_may_read_the_array_that_is_written():
    x = ox.asarray([1.0, 2.0])

    class Nosy(ox.CustomDType):
        def __init__(self):
            super().__init__("nosy", {"value": ox.float64})

        def cast(self, value, to):
            return value.disassemble()["value"] + x[1]

    x[0] = ox._native.data.from_fields(Nosy(), [ox.asarray(5.0)])
    assert x.tolist() == [7.0, 2.0]
