"""The tensor commands."""

import os
from pathlib import Path

import numpy as np
import onnx
import pytest
from command_support import array_in, call, refusal, report
from numpy.testing import assert_allclose, assert_array_equal
from onnx import TensorProto, helper, numpy_helper
from PIL import Image

TYPES = sorted({*TensorProto.DataType.keys()} - {"UNDEFINED", "STRING"})


@pytest.mark.parametrize("name", TYPES)
def test_every_type_is_read_from_raw_and_typed_fields(name):
    code = TensorProto.DataType.Value(name)
    dtype = helper.tensor_dtype_to_np_dtype(code)
    bits = {"BOOL": 1, "INT2": 2, "UINT2": 2, "INT4": 4, "UINT4": 4, "FLOAT4E2M1": 4}.get(name, 8)
    patterns = np.arange(255 * dtype.itemsize + dtype.itemsize) % 2 ** (
        6 if "T6E" in name else bits
    )
    array = patterns.astype("u1").view(dtype)
    wide = array if dtype.isbuiltin == 1 else array.astype("i1" if "INT" in name else "f")

    onnx.save_tensor(numpy_helper.from_array(array), "raw.pb")
    call("tensor", "to-npy", "raw.pb", "-o", "raw.npy")
    assert_array_equal(np.load("raw.npy"), wide)

    onnx.save_tensor(helper.make_tensor("x", code, [7], array[:7]), "typed.pb")
    assert not onnx.load_tensor("typed.pb").raw_data
    call("tensor", "to-npy", "typed.pb", "-o", "typed.npy")
    assert_array_equal(np.load("typed.npy"), array_in("typed.pb").astype(wide.dtype))

    call("tensor", "random", "--shape", "5,41", "--dtype", name, "--range", "-3:1", "-o", "r.pb")
    drawn = array_in("r.pb")
    assert (drawn.dtype, drawn.shape) == (dtype, (5, 41))
    drawn = drawn.astype(wide.dtype).real
    assert -3 <= drawn.min() < drawn.max() <= 1


@pytest.mark.parametrize("dtype", ["<f4", ">f8", ">f2", ">i2", ">u8", "?", ">c8", ">U3", "S3"])
@pytest.mark.parametrize("order", "CF")
def test_npy_is_read_in_either_byte_order_and_axis_order(dtype, order):
    array = np.arange(24).reshape(2, 3, 4).astype(dtype, order=order)
    np.save("x.npy", array)
    call("tensor", "from-npy", "x.npy", "-o", "x.pb", "--name", "x")
    expected = array.astype(str) if array.dtype.kind in "SU" else array
    assert_array_equal(array_in("x.pb"), expected)
    call("tensor", "to-npy", "x.pb", "-o", "back.npy")
    assert_array_equal(np.load("back.npy"), expected)


@pytest.mark.parametrize("array", [np.float32(2), np.zeros((3, 0)), np.array(["né", "", "日本"])])
@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_npy_is_written_as_numpy_writes_it(array, version):
    with open("x.npy", "wb") as file:
        np.lib.format.write_array(file, np.asarray(array), version)
    call("tensor", "from-npy", "x.npy", "-o", "x.pb")
    call("tensor", "to-npy", "x.pb", "-o", "back.npy")
    assert_array_equal(np.load("back.npy"), array, strict=True)


def test_rename_and_dump():
    os.mkdir("set")
    for number in 2, 10:
        tensor = helper.make_tensor("old", TensorProto.FLOAT, [2], [number, np.nan])
        tensor.doc_string = "kept"
        onnx.save_tensor(tensor, f"set/input_{number}.pb")
    call("tensor", "rename", "set/input_10.pb", "new")
    tensor.name = "new"
    assert Path("set/input_10.pb").read_bytes() == tensor.SerializeToString()
    listed = [(entry["name"], entry["items"]) for entry in report("tensor", "dump", "set")]
    assert listed == [("old", [2, "NaN"]), ("new", [10, "NaN"])]
    np.save("long.npy", np.arange(1000))
    assert "[0, 1, 2, ..., 997, 998, 999]" in call("tensor", "dump", "long.npy").stdout
    assert ", 500, " in call("tensor", "dump", "long.npy", "--all").stdout


def test_a_seed_gives_the_same_items_in_every_release():
    call("tensor", "random", "--shape", "6", "--dtype", "int64", "--seed", 1, "-o", "x.pb")
    # From the xxhash package: -10 + (xxh3_64(position, seed) * 21 >> 64).
    assert array_in("x.pb").tolist() == [2, 0, -9, -1, -7, 7]
    assert "no value" in refusal(
        "tensor", "random", "--shape=1", "--dtype=int8", "--range=.1:.9", "-ox"
    )


def test_pictures_become_what_pillow_makes_of_them():
    pixels = np.random.default_rng(0).integers(256, size=(12, 20, 3), dtype="u1")
    picture = Image.fromarray(pixels)
    picture.save("x.png")

    def convert(*options, path="x.png"):
        call("tensor", "from-image", path, "-o", "x.pb", *options)
        return array_in("x.pb")

    assert_array_equal(convert(), pixels.transpose(2, 0, 1).astype("f"), strict=True)
    assert_array_equal(
        convert("--channels-last", "--batch", "--dtype=uint8"), pixels[None], strict=True
    )
    assert_allclose(
        convert("--gray", "--divide=255")[0], np.asarray(picture.convert("L")) / 255, atol=0.005
    )
    small = picture.resize((8, 5), Image.Resampling.BILINEAR)
    assert_allclose(convert("--resize", "5,8", "--channels-last"), small, atol=1)
    exif = Image.Exif()
    exif[0x0112] = 6  # The camera was held on its side.
    picture.save("x.jpg", exif=exif)
    assert convert(path="x.jpg").shape == (3, 20, 12)
