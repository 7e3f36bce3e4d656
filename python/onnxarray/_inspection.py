"""What the namespace says about itself: its version, its device and its dtypes."""

import enum
import sys
from types import ModuleType
from typing import Any

from ._native.data_types import isdtype
from ._native.dtype import DType

__array_api_version__ = "2025.12"

_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", __array_api_version__)
_STANDARD_DTYPES = [
    "bool",
    "int8",
    "int16",
    "int32",
    "int64",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "float32",
    "float64",
    "complex64",
    "complex128",
]


class Device(enum.Enum):
    """Where values live. Where a model runs is up to its session."""

    CPU = "cpu"

    def __repr__(self) -> str:
        return self.value

    __str__ = __repr__


CPU = Device.CPU


def check_device(device: object) -> None:
    if device is not None and device is not CPU and device != CPU.value:
        raise ValueError(f"the only device is {CPU}, not {device!r}")


def namespace(api_version: str | None = None) -> ModuleType:
    if api_version is not None and api_version not in _VERSIONS:
        raise ValueError(f"api_version is one of {', '.join(_VERSIONS)}, not {api_version!r}")
    return sys.modules["onnxarray"]


class Info:
    """The standard's inspection namespace."""

    def capabilities(self) -> dict[str, Any]:
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": None}

    def default_device(self) -> Device:
        return CPU

    def devices(self) -> tuple[Device, ...]:
        return (CPU,)

    def default_dtypes(self, *, device: Device | None = None) -> dict[str, DType | None]:
        dtypes = self.dtypes(device=device)
        return {
            "real floating": dtypes["float64"],
            "complex floating": dtypes.get("complex128"),
            "integral": dtypes["int64"],
            "indexing": dtypes["int64"],
        }

    def dtypes(
        self, *, device: Device | None = None, kind: str | tuple[str, ...] | None = None
    ) -> dict[str, DType]:
        check_device(device)
        names = vars(namespace())
        return {
            name: names[name]
            for name in _STANDARD_DTYPES
            if name in names and (kind is None or isdtype(names[name], kind))
        }


def __array_namespace_info__() -> Info:
    """The inspection namespace."""
    return Info()
