"""The tools that run a model.

`inputs` maps names to values or to `.pb` and `.npy` files, or it is one file, a `.npz` archive, or
a folder with `input_0.pb` and so on. Inputs that it leaves out are random. Floats are close when
`|actual - expected| <= atol + rtol * |expected|`.
"""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from .._native import model_runs as native
from .._options import Options
from ._report import Model, Path, Report
from ._values import decode, encode

Given: TypeAlias = Mapping[str, object] | Path | None


@dataclass(frozen=True, kw_only=True)
class Random:
    """How the inputs that are not given are made up.

    `dims` sizes named axes, which are otherwise 1. `shapes` and `ranges` are for single inputs.
    """

    seed: int = 0
    dims: dict[str, int] = field(default_factory=dict)
    shapes: dict[str, Sequence[int]] = field(default_factory=dict)
    range: tuple[float, float] = (-10, 10)
    ranges: dict[str, tuple[float, float]] = field(default_factory=dict)


_RANDOM, _OPTIONS = Random(), Options()


def _sources(given: Given) -> list[tuple[str | None, bytes | Path]]:
    if not isinstance(given, Mapping):
        return [] if given is None else [(None, given)]
    return [
        (name, value if isinstance(value, str | os.PathLike) else encode(value))
        for name, value in given.items()
    ]


def run(
    model: Model,
    inputs: Given = None,
    *,
    random: Random = _RANDOM,
    options: Options = _OPTIONS,
    save_to: Path | None = None,
) -> dict[str, Any]:
    """A model's outputs by name. `save_to` is a new or empty folder for them and the inputs."""
    outputs, _ = native.run(model, (_sources(inputs), random), options, 0, save_to)
    return {name: decode(kind, message) for name, kind, message in outputs}


def benchmark(
    model: Model,
    inputs: Given = None,
    *,
    repeat: int = 100,
    random: Random = _RANDOM,
    options: Options = _OPTIONS,
) -> Report:
    """The `min`, `median`, `mean` and `max` seconds of `repeat` runs after a first one."""
    _, timing = native.run(model, (_sources(inputs), random), options, repeat, None)
    if timing is None:
        raise ValueError("repeat has to be at least 1")
    return Report(*timing)


def create_test_dir(
    model: Model,
    folder: Path,
    inputs: Given = None,
    expected: Given = None,
    *,
    random: Random = _RANDOM,
    options: Options = _OPTIONS,
) -> None:
    """Fills a new or empty folder for `onnx_test_runner`. Outputs not `expected` are computed."""
    native.create_test_dir(model, folder, (_sources(inputs), random), _sources(expected), options)


def run_test_dir(
    path: Path, *, atol: float | None = None, rtol: float | None = None, options: Options = _OPTIONS
) -> list[Report]:
    """Whether each model `passed`: of a test directory, in one, or of a folder of them.

    A tolerance that is not given is that of the directory's `config.txt`, or else 1e-5 and 1e-3.
    """
    return [Report(*report) for report in native.run_test_dir(path, options, atol, rtol)]


def compare(
    model: Model,
    other: "Model | None" = None,
    *,
    inputs: Given = None,
    random: Random = _RANDOM,
    options: tuple[Options, Options] | None = None,
    atol: float = 1e-5,
    rtol: float = 1e-3,
) -> Report:
    """The error of each value between two runs, and the `first_divergence`.

    A model alone runs with the optimizer off and on, unless `options` has those of the two runs.
    """
    options = options or (Options(optimize=other is not None), _OPTIONS)
    return Report(*native.compare(model, other, options, (_sources(inputs), random), atol, rtol))


def compare_saved(
    model: Model,
    folder: Path,
    *,
    inputs: Given = None,
    random: Random = _RANDOM,
    options: Options = _OPTIONS,
    atol: float = 1e-5,
    rtol: float = 1e-3,
) -> Report:
    """Like `compare`, against the `.pb` or `.npy` files that another device saved in a folder."""
    given = _sources(inputs), random
    return Report(*native.compare_saved(model, folder, options, given, atol, rtol))
