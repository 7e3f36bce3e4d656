from collections.abc import Sequence
from typing import TypeAlias

from .._options import Options
from ..model._report import Model, Path
from ..model._runs import Random

_Encoded: TypeAlias = tuple[str, str, bytes]
_Sources: TypeAlias = Sequence[tuple[str | None, bytes | Path]]
_Inputs: TypeAlias = tuple[_Sources, Random]
_Report: TypeAlias = tuple[str, str]

def compare(
    first: Model,
    second: Model | None,
    options: tuple[Options, Options],
    inputs: _Inputs,
    atol: float,
    rtol: float,
) -> _Report: ...
def compare_saved(
    model: Model, folder: Path, options: Options, inputs: _Inputs, atol: float, rtol: float
) -> _Report: ...
def create_test_dir(
    model: Model, folder: Path, inputs: _Inputs, expected: _Sources, options: Options
) -> None: ...
def image_tensor(
    path: Path,
    size: tuple[int, int] | None,
    flags: tuple[bool, bool, bool, bool],
    divisor: float | None,
) -> _Encoded: ...
def load_tensor(path: Path) -> _Encoded: ...
def random_tensor(
    dtype: str, shape: Sequence[int], range: tuple[float, float], seed: int
) -> _Encoded: ...
def run(
    model: Model, inputs: _Inputs, options: Options, repeats: int, folder: Path | None
) -> tuple[list[_Encoded], _Report | None]: ...
def run_test_dir(
    path: Path, options: Options, atol: float | None, rtol: float | None
) -> list[_Report]: ...
def save_tensor(message: bytes, name: str, path: Path) -> None: ...
