"""Values as ONNX's messages, and tensor files."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from .._native import model_runs as native
from ._report import Path

if TYPE_CHECKING:
    import onnx


def _array(value: object) -> NDArray[Any]:
    array = np.asarray(value)
    return array.astype(array.dtype.newbyteorder("="), copy=False)


def _message(value: object) -> "onnx.TensorProto | onnx.SequenceProto | onnx.MapProto":
    import onnx  # It is slow to import, and the command does not need it.
    from onnx import numpy_helper

    if isinstance(value, onnx.TensorProto | onnx.SequenceProto | onnx.MapProto):
        return value
    if isinstance(value, Mapping):
        return numpy_helper.from_dict({key: _array(item) for key, item in value.items()})
    if isinstance(value, list) and value and isinstance(value[0], np.ndarray):
        return numpy_helper.from_list([_array(item) for item in value])
    if isinstance(value, list) and value and isinstance(value[0], Mapping):
        maps = [numpy_helper.from_dict({k: _array(v) for k, v in item.items()}) for item in value]
        return onnx.SequenceProto(elem_type=onnx.SequenceProto.MAP, map_values=maps)
    return numpy_helper.from_array(_array(value))


def encode(value: object) -> bytes:
    """The message for a value. A list is a sequence if it holds arrays or dictionaries."""
    return b"" if value is None else _message(value).SerializeToString()


def decode(kind: str, message: bytes) -> Any:
    """The value in a message."""
    import onnx
    from onnx import numpy_helper

    match kind:
        case "sequence":
            return numpy_helper.to_list(onnx.SequenceProto.FromString(message))
        case "map":
            return numpy_helper.to_dict(onnx.MapProto.FromString(message))
        case "optional":
            return numpy_helper.to_optional(onnx.OptionalProto.FromString(message))
    return numpy_helper.to_array(onnx.TensorProto.FromString(message))


def load_tensor(path: Path) -> tuple[str, Any]:
    """The name and the value in a `.pb` or `.npy` file."""
    name, kind, message = native.load_tensor(path)
    return name, decode(kind, message)


def save_tensor(value: object, path: Path, name: str = "") -> None:
    """Writes a value whole or not at all: for NumPy if `path` ends in `.npy`, else for ONNX."""
    native.save_tensor(encode(value), name, path)


def random_tensor(
    shape: Sequence[int],
    dtype: str = "float32",
    *,
    range: tuple[float, float] = (-10, 10),
    seed: int = 0,
) -> NDArray[Any]:
    """Items that are uniform in a range, cut to the type's, and the same on every machine."""
    return np.asarray(decode(*native.random_tensor(dtype, shape, range, seed)[1:]))


def image_tensor(
    path: Path,
    *,
    size: tuple[int, int] | None = None,
    channels_last: bool = False,
    batch: bool = False,
    gray: bool = False,
    dtype: Literal["float32", "uint8"] = "float32",
    divide: float | None = None,
) -> NDArray[Any]:
    """A PNG, JPEG or BMP picture with items from 0 to 255. `size` is a height and a width."""
    if dtype not in ("float32", "uint8"):
        raise ValueError(f"the dtype of a picture is 'float32' or 'uint8', not {dtype!r}")
    flags = channels_last, batch, gray, dtype == "uint8"
    return np.asarray(decode(*native.image_tensor(path, size, flags, divide)[1:]))
