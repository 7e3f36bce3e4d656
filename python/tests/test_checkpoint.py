"""Checkpoints, against files that the safetensors package or the format's description gives."""

import json
import os
import sys

import ml_dtypes
import numpy as np
import onnxarray as ox
import pytest
from numpy.testing import assert_array_equal
from safetensors.numpy import load_file, save_file

WEIGHTS = {"a": np.arange(6.0).reshape(2, 3), "b": np.int8([-1]), "c": np.array([True, False])}


def assert_holds(checkpoint, arrays):
    assert list(checkpoint) == list(arrays)
    for name, array in arrays.items():
        assert_array_equal(np.asarray(checkpoint[name]), array, strict=True)


def write(path, header, data, misalignment=0):
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8 + misalignment)
    path.write_bytes(len(text).to_bytes(8, "little") + text + data)
    return path


def test_one_file(tmp_path):
    save_file(WEIGHTS, tmp_path / "theirs", metadata={"format": "np"})
    checkpoint = ox.Checkpoint.load(tmp_path / "theirs")
    assert checkpoint.metadata == {"format": "np"}
    assert checkpoint.get("d") is None
    checkpoint.save(tmp_path / "ours")
    ox.Checkpoint({"other": [1]}).save(tmp_path / "theirs")
    assert_holds(checkpoint, WEIGHTS)
    assert_holds(dict(sorted(load_file(tmp_path / "ours").items())), WEIGHTS)


@pytest.mark.skipif(sys.platform != "linux", reason="it reads the mappings from /proc")
@pytest.mark.parametrize("misalignment", [0, 1])
@pytest.mark.parametrize(("code", "dtype"), [("F64", np.float64), ("BF16", ml_dtypes.bfloat16)])
def test_aligned_arrays_keep_the_mapping_and_others_are_copied(tmp_path, misalignment, code, dtype):
    def is_mapped():
        with open("/proc/self/maps") as mappings:
            return str(path) in mappings.read()

    items = WEIGHTS["a"].astype(dtype)
    header = {"a": {"dtype": code, "shape": [2, 3], "data_offsets": [0, items.nbytes]}}
    path = write(tmp_path / "file", header, items.tobytes(), misalignment)
    array = ox.Checkpoint.load(path)["a"]
    assert is_mapped() == (misalignment == 0)
    assert_array_equal(np.asarray(ox.sum(array, axis=0)), np.array([3, 5, 7], dtype), strict=True)
    del array
    assert not is_mapped()


def test_a_pipe_is_read(tmp_path):
    save_file(WEIGHTS, tmp_path / "file")
    reader, writer = os.pipe()
    with open(writer, "wb") as pipe:
        pipe.write((tmp_path / "file").read_bytes())
    with open(reader):
        assert_holds(ox.Checkpoint.load(f"/dev/fd/{reader}"), WEIGHTS)


def test_a_type_without_a_dtype_fails_when_it_is_read(tmp_path):
    header = {
        "byte": {"dtype": "U8", "shape": [], "data_offsets": [0, 1]},
        "tiny": {"dtype": "F8_E5M2", "shape": [], "data_offsets": [1, 2]},
    }
    checkpoint = ox.Checkpoint.load(write(tmp_path / "file", header, b"\7\0"))
    assert (len(checkpoint), "tiny" in checkpoint, int(checkpoint["byte"])) == (2, True, 7)
    for use in (lambda: checkpoint["tiny"], lambda: checkpoint.save(tmp_path / "copy")):
        with pytest.raises(ValueError, match='"tiny" has the type F8_E5M2'):
            use()
    assert not (tmp_path / "copy").exists()


def load_index(folder, index):
    save_file({"a": WEIGHTS["a"], "c": WEIGHTS["c"]}, folder / "first", metadata={"format": "np"})
    save_file({"a": np.zeros(1), "b": WEIGHTS["b"]}, folder / "blob")
    (folder / "second").symlink_to(folder / "blob")
    (folder / "index.json").write_text(json.dumps(index))
    return ox.Checkpoint.load(folder / "index.json")


def test_shards(tmp_path):
    places = {"c": "first", "b": "second", "a": "first"}
    checkpoint = load_index(tmp_path, {"metadata": {"total_size": 51}, "weight_map": places})
    assert_holds(checkpoint, WEIGHTS)
    assert checkpoint.metadata == {"format": "np", "total_size": "51"}


@pytest.mark.parametrize(
    ("places", "error", "message"),
    [
        (None, ValueError, "weight_map"),
        ({"a": 1}, ValueError, "not a file's name"),
        ({"a": "../first"}, ValueError, "outside"),
        ({"a": "third"}, OSError, 'shard "third"'),
        ({"a": "index.json"}, ValueError, "not a safetensors file"),
        ({"b": "first"}, ValueError, 'has no tensor "b"'),
    ],
)
def test_bad_indices(tmp_path, places, error, message):
    with pytest.raises(error, match=message):
        load_index(tmp_path, {"weight_map": places})
