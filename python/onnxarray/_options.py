"""The options that sessions and the tools for models share."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

Optimize: TypeAlias = bool | Literal["basic", "extended", "all"]
Provider: TypeAlias = str | tuple[str, Mapping[str, object]]


@dataclass(frozen=True, kw_only=True)
class Options:
    """How ONNX Runtime runs a model, as for `onnxarray.Session`."""

    optimize: Optimize = True
    threads: int = 0
    providers: Sequence[Provider] = ()
    custom_ops: Sequence[str | os.PathLike[str]] = ()
