from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias, final

from .._options import Options
from .._types import DTypeLike, Model
from .dtype import DType

_Info: TypeAlias = tuple[str, DType | None, tuple[int | str | None, ...] | None, bool]

@final
class Cancellation:
    def __new__(cls) -> Cancellation: ...
    def cancel(self) -> None: ...
    @property
    def is_cancelled(self) -> bool: ...

@final
class Session:
    def __new__(
        cls,
        model: Model,
        options: Options,
        profile: str | PathLike[str] | None,
        dtypes: Sequence[DTypeLike],
    ) -> Session: ...
    @property
    def tensors(self) -> dict[str, int]: ...
    def run(
        self,
        inputs: dict[str, Any],
        outputs: Sequence[str] | None,
        timeout: float | None,
        cancellation: Cancellation | None,
        as_numpy: bool,
    ) -> dict[str, Any]: ...
    def inputs(self) -> list[_Info]: ...
    def outputs(self) -> list[_Info]: ...
    def metadata(self) -> list[tuple[str, str]]: ...
    def end_profiling(self) -> Path: ...
