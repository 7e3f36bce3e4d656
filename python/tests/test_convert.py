"""Data into arrays and out of them."""

import array

import numpy as np
import onnxarray as ox
import pytest
from numpy.testing import assert_array_equal

NAMES = [
    "bool",
    "int8",
    "int16",
    "int32",
    "int64",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "float16",
    "float32",
    "float64",
]
GRID = np.arange(24).reshape(2, 3, 4)


@pytest.mark.parametrize("name", NAMES)
def test_each_dtype_goes_both_ways(name):
    data = GRID.astype(name)
    x = ox.asarray(data)
    assert x.dtype is getattr(ox, name) is ox.from_numpy_dtype(data.dtype)
    assert x.dtype.unwrap_numpy() == data.dtype
    for back in (x.unwrap_numpy(), x.to_numpy(), np.asarray(x), np.from_dlpack(x)):
        assert_array_equal(back, data, strict=True)
    assert_array_equal(ox.from_dlpack(data).unwrap_numpy(), data, strict=True)


LAYOUTS = {
    "transposed": GRID.T,
    "reversed": GRID[::-1, :, ::-2],
    "empty": GRID[:, :0],
    "scalar": np.array(3),
    "broadcast": np.broadcast_to(GRID[:, :1], (5, 2, 3, 4)),
    "big endian": GRID.astype(">i4"),
    "unaligned": np.frombuffer(bytes(range(33)), np.int64, offset=1),
    "rank 40": np.ones((1,) * 40),
    "bools that are not 0 or 1": np.array([0, 1, 2], np.uint8).view(bool),
    "text": np.array([["é", ""], ["日本", "a"]]),
    "text objects": np.array(["a", "bc"], object),
    "variable-width text": np.array(["a", "bc"], np.dtypes.StringDType()),
}


@pytest.mark.parametrize("data", LAYOUTS.values(), ids=LAYOUTS)
def test_layouts(data):
    x = ox.asarray(data)
    assert x.shape == data.shape
    assert x.unwrap_numpy().tolist() == data.tolist()


def test_a_broadcast_stays_compact():
    x = ox.asarray(np.broadcast_to(np.float32(2), (10**6, 10**6)))
    assert float(x[-1, -1]) == 2


def test_no_memory_is_shared():
    data = np.zeros(3)
    x = ox.asarray(data)
    data[0] = x.unwrap_numpy()[1] = np.from_dlpack(x)[2] = 1
    assert x.unwrap_numpy().tolist() == [0, 0, 0]


@pytest.mark.parametrize(
    ("data", "dtype", "expected"),
    [
        (True, None, np.array(True)),
        ([], None, np.array([])),
        ([[1, 2.5]], None, np.array([[1, 2.5]])),
        (range(3), float, np.arange(3.0)),
        (1, "float32", np.array(1, np.float32)),
        ([2**64 - 1, 1], ox.uint64, np.array([2**64 - 1, 1], np.uint64)),
        ([10**30], ox.float64, np.array([1e30])),
        ([10**30, 0.5], None, np.array([1e30, 0.5])),
        (1e300, ox.float32, np.array(np.inf, np.float32)),
        (array.array("h", [1, 2]), None, np.array([1, 2], np.int16)),
        (np.float32(1), None, np.array(1, np.float32)),
        ([[ox.asarray(1), 2]], np.dtype("int8"), np.array([[1, 2]], np.int8)),
    ],
)
def test_python_data(data, dtype, expected):
    assert_array_equal(ox.asarray(data, dtype=dtype).unwrap_numpy(), expected, strict=True)


@pytest.mark.parametrize(
    ("data", "dtype", "error"),
    [
        ([300], ox.int8, OverflowError),
        (-1, ox.uint8, OverflowError),
        (2**70, None, OverflowError),
        ([2**63 + 1, -1], None, OverflowError),
        ([[1], [1, 2]], None, ValueError),
        (object(), None, TypeError),
        (1, "float33", TypeError),
        (np.zeros(1, "V4"), None, TypeError),
    ],
)
def test_bad_data(data, dtype, error):
    with pytest.raises(error):
        ox.asarray(data, dtype=dtype)


def test_a_list_of_lazy_sizes():
    x = ox.argument(shape=("N",), dtype=ox.int8)
    model = ox.build({"x": x}, {"y": ox.asarray([x.dynamic_size, 7])})
    y = ox.Session(model).run({"x": np.zeros(3, np.int8)})["y"]
    assert y.unwrap_numpy().tolist() == [3, 7]


def test_copy():
    x = ox.ones(2)
    assert ox.asarray(x) is ox.asarray(x, copy=False) is ox.astype(x, x.dtype, copy=False) is x
    assert ox.from_dlpack(x, copy=False) is x
    assert ox.asarray(x, copy=True) is not x and x.astype(x.dtype) is not x
    with pytest.raises(ValueError, match="copy=False"):
        ox.asarray(x, dtype=ox.int8, copy=False)
    with pytest.raises(ValueError, match="copy=False"):
        ox.asarray(np.ones(2), copy=False)
    with pytest.raises(BufferError):
        ox.from_dlpack(np.ones(2), copy=False)
    with pytest.raises(BufferError):
        np.from_dlpack(x, copy=False)


def test_dlpack_refuses_what_it_cannot_hold():
    assert ox.ones(1).__dlpack_device__() == (1, 0)
    for x in (ox.ones(1).lazy(), ox.asarray(["a"])):
        with pytest.raises(BufferError):
            x.__dlpack__()


def test_from_dlpack_asks_for_the_device_or_raises():
    class Elsewhere:
        def __dlpack_device__(self):
            return 2, 0

        def __dlpack__(self, *, dl_device=None, **options):
            if dl_device != (1, 0):
                raise BufferError("it is on a GPU")
            return np.arange(3).__dlpack__(**options)

    cpu = ox.ones(1).device
    assert ox.from_dlpack(Elsewhere(), device=cpu).unwrap_numpy().tolist() == [0, 1, 2]
    with pytest.raises(BufferError, match="on a GPU"):
        ox.from_dlpack(Elsewhere())
    for error in (BufferError, ValueError):
        with pytest.raises(error, match="copied"):
            ox.from_dlpack(Elsewhere(), device=cpu, copy=False)
        with pytest.raises(error, match="only device"):
            ox.from_dlpack(np.ones(1), device="cuda")
    with pytest.raises(AttributeError, match="__dlpack__"):
        ox.from_dlpack([1], copy=False)
