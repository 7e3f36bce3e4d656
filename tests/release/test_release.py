"""What each release made public is still there, and the files that it wrote still run."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxarray as ox
import pytest
import surface
from programs import PROGRAMS

RELEASES = sorted(listing.parent for listing in Path(__file__).parent.glob("*/rust.txt"))
MODELS = [model for release in RELEASES for model in sorted(release.glob("*.onnx"))]


def test_the_first_release_is_whole():
    first = Path(__file__).with_name("0.1.0")
    assert first in RELEASES
    stored = {model.stem for model in MODELS if model.parent == first}
    assert stored == {"control_flow", "dense", "dtypes"}
    weights = onnx.load(first / "dense.onnx", load_external_data=False).graph.initializer
    assert any(tensor.external_data for tensor in weights)


@pytest.mark.parametrize("name", surface.SURFACES)
def test_the_surface_is_kept(name):
    current = dict(surface.SURFACES[name]())
    for release in RELEASES:
        released = surface.read((release / f"{name}.txt").read_text(encoding="utf-8"))
        assert not list(surface.breaks(released, current)), release.name


@pytest.mark.parametrize(
    ("parameters", "is_kept"),
    [
        ("x, /, axis=0, *, stable=True", True),
        ("y, axis=0, order=None, *, stable=True, copy=None", True),
        ("x=None, /, axis=0, stable=True", True),
        ("x, /, axis=0", False),
        ("x, /, dim=0, *, stable=True", False),
        ("x, /, *, axis=0, stable=True", False),
        ("x, /, order=None, axis=0, *, stable=True", False),
        ("x, /, axis, *, stable=True", False),
        ("x, /, axis=0, *, stable=True, copy", False),
    ],
)
def test_only_a_change_that_breaks_a_call_counts(parameters, is_kept):
    def listing(parameters):
        return dict(surface._python_object("sort", eval(f"lambda {parameters}: None")))

    released = surface.read(surface.write(listing("x, /, axis=0, *, stable=True")))
    assert any(surface.breaks(released, listing(parameters) | {"new": []})) != is_kept
    assert list(surface.breaks(released, {})) == ["sort is gone"]


@pytest.mark.parametrize("model", MODELS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_stored_model_gives_the_values_of_numpy(model):
    program = PROGRAMS[model.stem]
    results, expected = ox.Session(model).run(program.inputs), program.in_numpy(program.inputs)
    assert list(results) == list(expected)
    for name, wanted in expected.items():
        assert results[name].dtype == ox.asarray(wanted).dtype, name
        assert results[name].unwrap_numpy().tolist() == wanted.tolist(), name


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_a_stored_test_directory_passes_until_it_is_spoiled(release, tmp_path):
    folder = shutil.copytree(release / "test_directory", tmp_path / "copy")
    run = [sys.executable, "-m", "onnxarray", "test-dir", "run", folder]
    assert subprocess.run(run, check=False).returncode == 0

    dense, output = PROGRAMS["dense"], folder / "test_data_set_0/output_0.pb"
    expected = dense.in_numpy(dense.inputs)["y"]
    np.testing.assert_array_equal(onnx.numpy_helper.to_array(onnx.load_tensor(output)), expected)
    onnx.save_tensor(onnx.numpy_helper.from_array(expected + 1, "y"), output)
    assert subprocess.run(run, check=False).returncode == 1
