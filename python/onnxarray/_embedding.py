"""Raw ONNX operators, existing models and labels, among array code."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np

from ._creation import asarray
from ._inputs import read_inputs, read_tensor
from ._native import embedding
from ._native.array import Array
from ._native.dtype import DType

if TYPE_CHECKING:
    import onnx

__all__ = ["InlinedModel", "Operator", "inline", "label"]


class Operator:
    """An ONNX operator by its domain, name and attributes. It is exported as it is.

    An attribute is a number, a text, a sequence or NumPy vector of those, a dtype, an `Array` that
    stands for a tensor, or a message of the `onnx` package. Floats have to be given as floats.

    `outputs` states `(shape, dtype)` for each output; an elementwise operator, a softmax or a
    normalization needs none. A size is a number, a name, `None`, or an item of `x.dynamic_shape`.

    `version` is that of the domain which the operator is written for. A standard operator is then
    upgraded to the built model's opset; without it, it has that opset's form.
    """

    def __init__(
        self,
        name: str,
        *,
        domain: str = "",
        version: int | None = None,
        attributes: Mapping[str, object] | None = None,
        outputs: Sequence[tuple[Sequence[int | str | Array | None], DType]] = (),
    ) -> None:
        encoded = [(key, _attribute(key, value)) for key, value in (attributes or {}).items()]
        stated = [(shape, dtype) for shape, dtype in outputs]
        self._operator = embedding.Operator(name, domain, version, encoded, stated)

    def __call__(self, *inputs: object) -> tuple[Array, ...]:
        """The outputs on some inputs, among which `None` skips an optional one.

        On values they are computed at once, unless the operator is random. Raises `ValueError` if
        a standard domain has no such operator, or if the outputs are neither stated nor known.
        """
        return self._operator.apply([None if x is None else read_tensor(x) for x in inputs])


def _attribute(name: str, value: Any) -> Array | DType | bytes:
    import onnx  # It is slow to import, and array code does not need it.

    if isinstance(value, Array | DType):
        return value
    if isinstance(value, onnx.AttributeProto):
        return bytes(value.SerializeToString())
    kind = None
    if isinstance(value, np.ndarray | np.generic):
        if value.ndim > 1:
            return asarray(value)
        if value.size == 0:
            lists = dict.fromkeys("biu", onnx.AttributeProto.INTS)
            lists["f"] = onnx.AttributeProto.FLOATS
            kind = lists.get(value.dtype.kind, onnx.AttributeProto.STRINGS)
        value = value.tolist()
    elif isinstance(value, tuple | list) and not value:
        kind = onnx.AttributeProto.INTS
    try:
        return bytes(onnx.helper.make_attribute(name, value, attr_type=kind).SerializeToString())
    except (TypeError, ValueError) as error:
        raise TypeError(f"attribute {name!r}: {error}") from None


class InlinedModel:
    """A model as a function on arrays, which `inline` makes."""

    def __init__(self, model: "onnx.ModelProto | bytes | str | os.PathLike[str]") -> None:
        self._model = embedding.InlinedModel(model)

    def __call__(self, /, **inputs: object) -> dict[str, Array]:
        """All outputs by name. An input that has an initializer may be left out.

        Where the model's metadata gives the dtypes, it takes and returns whole arrays. A nullable
        or complex output is also there tensor by tensor: `y_values` and `y_null` beside `y`.

        Raises `TypeError` if an input is not of the declared dtype, and `ValueError` if one is
        missing, unknown or not of the declared shape.
        """
        return dict(self._model.call(read_inputs(inputs, self._model.tensors)))

    def __repr__(self) -> str:
        return repr(self._model)


def inline(model: "onnx.ModelProto | bytes | str | os.PathLike[str]") -> InlinedModel:
    """Turns a model into a function on arrays: `inline(model)(X=x)` gives its outputs by name.

    Operators whose form has changed since the model's opset, from 11 on, are upgraded. However
    often it is inlined, no name clashes and its initializers are stored once. An output of `ZipMap`
    is given as the matrix that it zips, and one of a type such as bfloat16 is widened exactly.

    Raises `ValueError` if the model is malformed, an operator cannot be upgraded, or an input or
    output is not a tensor.

    >>> x = ox.argument(shape=("N",), dtype=ox.int64)
    >>> double = ox.inline(ox.build({"x": x}, {"y": x * 2}))
    >>> double(x=ox.asarray([1, 2]))["y"] + 1
    array([3, 5], dtype=int64)
    """
    return InlinedModel(model)


@contextmanager
def label(name: str) -> Iterator[None]:
    """Labels what this thread traces in a `with` block or in a decorated function.

    The names of those nodes start with the label, and with the labels around it:
    `encoder/attention/MatMul_...`. Raises `ValueError` if it is empty or holds a control character.
    """
    with closing(embedding.Label(name)):
        yield
