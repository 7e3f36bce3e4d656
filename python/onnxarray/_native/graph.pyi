from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import SupportsBytes

from .._types import DTypeLike
from .array import Array

def argument(shape: Sequence[int | str | None], dtype: DTypeLike, origin: str) -> Array: ...
def build(
    inputs: list[tuple[str, Array]],
    outputs: list[tuple[str, Array]],
    drop_unused: bool,
    prefixes: tuple[str, str],
    opset: int | None,
    math: str,
    runtime: str,
    metadata: list[tuple[str, str]],
    path: str | PathLike[str] | None,
) -> tuple[bytes, list[tuple[int, SupportsBytes]]]: ...
def explain(outputs: Sequence[Array]) -> str: ...
def prefer_runtime(path: Path) -> None: ...
def runtime_info() -> tuple[Path, str, tuple[str, ...]]: ...
