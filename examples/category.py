"""A dtype of your own: labels with an order, which a model holds as small integers."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import onnxarray as ox
from numpy.typing import NDArray
from onnxarray import extensions

COMPARE = {"equal", "not_equal", "less", "less_equal", "greater", "greater_equal"}
LOCATE = {"argsort", "argmax", "argmin"}
CHOOSE = {"max", "min", "maximum", "minimum"}


class Category(ox.CustomDType):
    """One of `labels`, ordered as they are. Other text becomes the first label."""

    def __init__(self, *labels: str) -> None:
        super().__init__(
            f"category{list(labels)}",
            {"code": ox.uint8},
            author="example",
            type_name="Category",
            meta={"labels": json.dumps(labels)},
        )
        self.labels = labels

    def promote(self, other: ox.DType) -> ox.DType | None:
        return self if other == ox.utf8 else None

    def cast(self, x: ox.Array, to: ox.DType) -> ox.Array | None:
        if x.dtype == ox.utf8:
            codes = {label: np.uint8(code) for code, label in enumerate(self.labels)}
            return self.assemble(code=extensions.static_map(x, codes))
        if to == ox.utf8:
            return ox.asarray(self.labels)[self.codes(x)]
        return None

    def apply(self, operation: ox.Operation, operands: Sequence[ox.Array]) -> ox.Array | None:
        if any(x.dtype != self for x in operands):
            return None  # Text is promoted, and the question comes again.
        if operation.name in COMPARE | LOCATE:
            return operation(*map(self.codes, operands))
        if operation.name in CHOOSE:
            return self.assemble(code=operation(*map(self.codes, operands)))
        return None

    def to_numpy(self, x: ox.Array) -> NDArray[Any]:
        return x.astype(ox.utf8).unwrap_numpy()

    def codes(self, x: ox.Array) -> ox.Array:
        return self.split(x)["code"]


if __name__ == "__main__":
    size = Category("small", "medium", "large")
    shirts = ox.asarray(["large", None, "small", "medium"], dtype=ox.to_nullable_dtype(size))
    print(ox.sort(shirts), shirts > "small", ox.max(shirts), sep="\n")

    text = ox.argument(shape=("N",), dtype=ox.nutf8)
    model = ox.build({"text": text}, {"largest": ox.max(text.astype(shirts.dtype))})
    print(ox.Session(model, dtypes=[size]).run({"text": ["medium", None, "small"]}))
