"""Records the surface and the files of this version, in a new folder beside this script."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnxarray as ox
import surface
from programs import PROGRAMS


def main() -> None:
    folder = Path(__file__).with_name(ox.__version__)
    folder.mkdir()
    for name, entries in surface.SURFACES.items():
        (folder / f"{name}.txt").write_text(surface.write(dict(entries())), encoding="utf-8")
    for name, program in PROGRAMS.items():
        arguments = {
            key: ox.argument(shape=("N", *x.shape[1:]), dtype=ox.asarray(x).dtype)
            for key, x in program.inputs.items()
        }
        model = ox.build(arguments, program.traced(arguments))
        ox.model.save(model, folder / f"{name}.onnx", external_data=name == "dense")

    dense = PROGRAMS["dense"]
    with tempfile.TemporaryDirectory() as scratch:
        x, y = Path(scratch, "x.npy"), Path(scratch, "y.npy")
        np.save(x, dense.inputs["x"])
        np.save(y, dense.in_numpy(dense.inputs)["y"])
        create = ["test-dir", "create", str(folder / "dense.onnx"), str(folder / "test_directory")]
        command = [sys.executable, "-m", "onnxarray", *create, f"--input={x}", f"--expected={y}"]
        subprocess.run(command, check=True)


if __name__ == "__main__":
    main()
