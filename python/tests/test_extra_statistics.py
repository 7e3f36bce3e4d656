"""What the comparison with NumPy leaves out: faults, and the sizes that results are known to have."""

import numpy as np
import onnxarray as ox
import pytest
from onnxarray import extra

FAULTS = [
    (lambda x: extra.quantile(ox.arange(3), x), [0.5], [1.5], "between 0 and 1"),
    (lambda x: extra.quantile(ox.arange(3), x), [0.5], [np.nan], "between 0 and 1"),
    (extra.nanargmax, [np.nan, 1], [np.nan, np.nan], "all items of a slice are NaN"),
    (lambda x: extra.digitize(x, x), [2, 1], [1, 3, 2], "neither ascend nor descend"),
    (extra.bincount, [1], [2, -1], "an item is negative"),
    (lambda x: extra.bincount(ox.arange(2), x), [1, 2], [1], "the weights have shape"),
    (lambda x: extra.histogram(x)[0], [1.0], [1, np.nan], "not finite"),
    (lambda x: extra.histogram(x, x)[0], [1, 2], [2, 1], "do not ascend"),
    (lambda x: extra.histogram(ox.ones(2), x)[0], [1.0, 2.0], [], "no edges"),
    (lambda x: extra.histogram(x)[0], [1.0], [1e17], "cannot hold distinct edges"),
    (lambda x: extra.histogram(x)[0], [1.0], [1e308, -1e308], "cannot hold distinct edges"),
    (lambda x: extra.histogram(x, x[0])[0], [1], [0], "not positive"),
    (lambda x: extra.interp(1, x, x), [1.0], [], "no points"),
    (lambda x: extra.convolve(x, [1, 2]), [1.0], [], "a vector is empty"),
    (lambda x: extra.sliding_window_view(x, 3), [1, 2, 3], [1, 2], "the window's size"),
    (lambda x: extra.segment_sum(ox.arange(2), x, 2), [0, 1], [0], "the ids have shape"),
    (lambda x: extra.cov(x, aweights=x), [1, 2], [1, -2], "a weight is negative"),
    (lambda x: extra.cov(x, fweights=x), [1.0, 2.0], [1, 2.5], "not whole"),
]


@pytest.mark.parametrize(("function", "good", "bad", "message"), FAULTS)
def test_a_bad_value_fails_eagerly_and_in_a_model(function, good, bad, message):
    good, bad = ox.asarray(good), ox.asarray(bad)
    with pytest.raises(ValueError, match=message):
        function(bad)
    x = ox.argument(shape=("N",), dtype=good.dtype)
    session = ox.Session(ox.build({"x": x}, {"y": function(x)}))
    np.testing.assert_array_equal(session.run({"x": good})["y"], function(good))
    with pytest.raises(RuntimeError):
        session.run({"x": bad})


def test_a_failed_run_names_the_function_and_the_cause():
    x = ox.argument(shape=("N",), dtype=ox.int64)
    session = ox.Session(ox.build({"x": x}, {"y": extra.bincount(x)}))
    with pytest.raises(RuntimeError, match="bincount.*an item is negative"):
        session.run({"x": [-1]})


def test_results_keep_the_sizes_that_are_known():
    x = ox.argument(shape=("N", 3), dtype=ox.float32)
    ids, column = ox.argument(shape=("N",), dtype=ox.int64), x[:, 0]
    shapes = [
        (extra.quantile(x, [0.1, 0.9], axis=0), (2, 3)),
        (extra.nanmedian(x, axis=1), (None,)),
        (extra.nanargmax(x, axis=1), (None,)),
        (extra.digitize(x, [1, 2]), (None, 3)),
        (extra.interp(x, [1, 2], [3, 4]), (None, 3)),
        (extra.polyval(column, x), (None, 3)),
        (extra.histogram(x, 4)[0], (4,)),
        (extra.histogram(x, 4)[1], (5,)),
        (extra.segment_max(x, ids, 4), (4, 3)),
        (extra.segment_mean(x, ids, 4), (4, 3)),
        (extra.sliding_window_view(x, 2, axis=0), (None, 3, 2)),
        (extra.cov(x, rowvar=False), (3, 3)),
    ]
    assert [y.shape for y, _ in shapes] == [shape for _, shape in shapes]
