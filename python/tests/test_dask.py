"""Scoring on Dask, with a real cluster of two worker processes."""

import os
import signal

import dask.array as da
import dask.dataframe as dd
import numpy as np
import onnxarray as ox
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from onnxarray.dask import _session, map_array, map_frame

WEIGHTS = np.random.default_rng(0).standard_normal((3, 2))
DATA = np.random.default_rng(1).standard_normal((1000, 3))


def linear_model():
    x = ox.argument(shape=("N", 3), dtype=ox.float64)
    scores = x @ ox.asarray(WEIGHTS)
    return ox.build({"x": x}, {"scores": scores, "best": ox.argmax(scores, axis=1)})


def test_a_cluster_loads_one_session_a_worker_and_survives_a_killed_one(tmp_path):
    marker = tmp_path / "killed"

    def kill_one_worker(block, block_id=None):
        if block_id == (12, 0) and not marker.exists():
            marker.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return block

    def sessions_loaded():
        from onnxarray.dask import _session

        return _session.cache_info().misses

    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=2,
        host="127.0.0.1",
        dashboard_address=None,
        local_directory=tmp_path,
    )
    with cluster, Client(cluster) as client:
        x = da.from_array(DATA, chunks=(50, 3)).map_blocks(kill_one_worker, dtype=DATA.dtype)
        outputs = map_array(linear_model(), {"x": x})
        scores, best = da.compute(outputs["scores"], outputs["best"])
        assert marker.exists()
        assert max(client.run(sessions_loaded).values()) == 1
    np.testing.assert_allclose(scores, DATA @ WEIGHTS, atol=1e-12)
    np.testing.assert_array_equal(best, (DATA @ WEIGHTS).argmax(axis=1))


def test_inputs_are_cut_into_the_same_whole_rows():
    a, b = (ox.argument(shape=shape, dtype=ox.float64) for shape in [("N", 3), ("N",)])
    model = ox.build({"a": a, "b": b}, {"y": a[:, 2] * b})
    inputs = {"a": da.from_array(DATA, chunks=(300, 2)), "b": da.from_array(DATA[:, 0], chunks=70)}
    loaded = _session.cache_info().misses
    np.testing.assert_array_equal(map_array(model, inputs)["y"], DATA[:, 2] * DATA[:, 0])
    assert _session.cache_info().misses == loaded + 1
    with pytest.raises(ValueError, match="'b' has 999 rows, not 1000"):
        map_array(model, {**inputs, "b": inputs["b"][1:]})


def test_a_frame_keeps_its_index():
    frame = pd.DataFrame(DATA, columns=list("abc"), index=np.arange(1000) * 2)
    scored = map_frame(linear_model(), dd.from_pandas(frame, 4), {"x": list("abc")}).compute()
    assert list(scored.columns) == ["scores_0", "scores_1", "best"]
    assert scored.index.equals(frame.index)
    np.testing.assert_allclose(scored[["scores_0", "scores_1"]], DATA @ WEIGHTS, atol=1e-12)


def test_missing_values_of_a_frame_are_nulls():
    count = ox.argument(shape=("N",), dtype=ox.nint64)
    name = ox.argument(shape=("N",), dtype=ox.nutf8)
    model = ox.build({"count": count, "name": name}, {"twice": count * 2, "loud": name + "!"})
    frame = pd.DataFrame({"count": pd.array([1, None, 3]), "name": pd.array(["a", "é", None])})
    scored = map_frame(model, dd.from_pandas(frame, 3)).compute()
    assert scored["twice"].tolist() == [2, pd.NA, 6]
    assert scored["loud"].tolist() == ["a!", "é!", pd.NA]


def test_a_model_that_mixes_rows_is_refused():
    x = ox.argument(shape=("N", 3), dtype=ox.float64)
    with pytest.raises(ValueError, match="not row-wise: output 'y' has shape"):
        map_array(ox.build({"x": x}, {"y": ox.sum(x, axis=0)}), {"x": da.from_array(DATA)})


@pytest.mark.parametrize("dtype", [ox.float64, ox.nfloat64])
def test_text_is_whole_in_every_chunk(dtype):
    x = ox.argument(shape=("N",), dtype=dtype)
    model = ox.build({"x": x}, {"y": ox.where(x > 0, "positive", "no")})
    y = map_array(model, {"x": da.from_array(np.array([-1.0, 1.0]), chunks=1)})["y"]
    assert y.compute().tolist() == ["no", "positive"] and y.compute().dtype == y.dtype


def test_a_chunk_of_text_may_miss_everything():
    x = ox.argument(shape=("N",), dtype=ox.nutf8)
    texts = da.from_array(np.array(["a", None, np.nan, pd.NA, "nan"], object), chunks=1)
    y = map_array(ox.build({"x": x}, {"y": x + "!"}), {"x": texts})["y"]
    assert y.compute().tolist() == ["a!", None, None, None, "nan!"]
