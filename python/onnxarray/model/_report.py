"""What the tools take and report."""

import json
import os
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    import onnx

Path: TypeAlias = str | os.PathLike[str]
Model: TypeAlias = "onnx.ModelProto | bytes | Path"


class Report(dict[str, Any]):
    """What the command prints with `--json`. As a string, it is what the command prints without."""

    def __init__(self, data: str, text: str) -> None:
        super().__init__(json.loads(data))
        self._text = text

    def __str__(self) -> str:
        return self._text.rstrip("\n")
