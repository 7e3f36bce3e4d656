"""Texts take the memory that they need, and not their count times the longest."""

import enum
import tracemalloc
from collections import deque

import numpy as np
import onnxarray as ox
import pandas
import polars
import pytest
from numpy.dtypes import StringDType

TEXTS = ["é" * 10_000, *["b"] * 999]
GAPS = [TEXTS[0], *[None] * 999]


def frugally(job):
    """NumPy's default strings would take 40 MB. Its casts of them take 5, whatever the count."""
    tracemalloc.start()
    try:
        result = job()
        assert tracemalloc.get_traced_memory()[1] < 8_000_000
    finally:
        tracemalloc.stop()
    return result


WAYS_IN = {
    "list": (TEXTS, TEXTS),
    "tuple": (tuple(TEXTS), TEXTS),
    "deque": (deque(TEXTS), TEXTS),
    "nested": ([[text] for text in TEXTS], [[text] for text in TEXTS]),
    "arrays": ([np.array([text]) for text in TEXTS], [[text] for text in TEXTS]),
    "numbers among them": ([*TEXTS, 1, 2.5, True], [*TEXTS, "1", "2.5", "True"]),
    "objects": (np.array(TEXTS, object), TEXTS),
    "StringDType": (np.array(TEXTS, StringDType()), TEXTS),
    "None": (GAPS, GAPS),
    "StringDType with None": (np.array(GAPS, StringDType(na_object=None)), GAPS),
    "masked": (np.ma.array(np.array(TEXTS, object), mask=[0] + [1] * 999), GAPS),
    "pandas": (pandas.Series(TEXTS), TEXTS),
    "pandas with gaps": (pandas.Series(GAPS), GAPS),
    "pandas' frame": (pandas.DataFrame({"a": TEXTS}), [[text] for text in TEXTS]),
    "Polars": (polars.Series(TEXTS), TEXTS),
    "Polars with gaps": (polars.Series(GAPS), GAPS),
    "Polars' categories": (polars.Series(TEXTS, dtype=polars.Categorical), TEXTS),
    "Polars' frame": (polars.DataFrame({"a": TEXTS}), [[text] for text in TEXTS]),
}


@pytest.mark.parametrize("dtype", [None, ox.nutf8], ids=str)
@pytest.mark.parametrize(("data", "wanted"), WAYS_IN.values(), ids=WAYS_IN)
def test_ways_in(data, wanted, dtype):
    ox.asarray(data, dtype=dtype)  # Imports take memory too.
    x = frugally(lambda: ox.asarray(data, dtype=dtype))
    assert frugally(x.tolist) == wanted
    if wanted is GAPS:
        assert sum(map(len, x.disassemble()["values"].tolist())) == len(TEXTS[0])


def test_inputs_of_a_session():
    x = ox.argument(shape=("N",), dtype=ox.utf8)
    session = ox.Session(ox.build({"x": x}, {"y": x + "!"}))
    for inputs in ({"x": TEXTS}, pandas.DataFrame({"x": TEXTS}), polars.DataFrame({"x": TEXTS})):
        y = frugally(lambda: session.run(inputs))["y"]  # noqa: B023
        assert y.tolist() == [text + "!" for text in TEXTS]


@pytest.mark.parametrize("dtype", [object, StringDType()])
def test_ways_out(dtype):
    x, gaps = ox.asarray([TEXTS]), ox.asarray(GAPS)
    data = frugally(lambda: np.asarray(x, dtype=dtype))
    assert (data.dtype, data.tolist()) == (dtype, [TEXTS])
    assert frugally(lambda: gaps.__array__(np.dtype(dtype))).tolist() == GAPS
    assert np.asarray(ox.asarray("a"), dtype=dtype).shape == ()
    assert ox.asarray(["a", "bc"]).unwrap_numpy().dtype == "U2"


def test_ragged_texts_are_refused():
    with pytest.raises(ValueError, match="inhomogeneous"):
        ox.asarray([["a"], ["b", "c"]])


def test_a_text_in_a_list_is_what_it_is_alone():
    class Colour(str, enum.Enum):  # noqa: UP042 - `str` of this kind gives a member's name.
        RED = "red"

    assert ox.asarray(Colour.RED).tolist() == "red"
    assert ox.asarray([[Colour.RED, "b", 1]]).tolist() == [["red", "b", "1"]]
    assert ox.asarray([Colour.RED, None]).tolist() == ["red", None]
    swapped = np.array(["é", "bc"], np.dtype("U2").newbyteorder())
    assert ox.asarray([swapped, ["d", "e"]]).tolist() == [["é", "bc"], ["d", "e"]]


def test_a_column_of_missing_texts_is_text():
    x = ox.asarray(polars.Series([None, None], dtype=polars.String))
    assert (x.dtype, x.tolist()) == (ox.nutf8, [None, None])
