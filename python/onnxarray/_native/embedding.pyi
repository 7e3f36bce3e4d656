from collections.abc import Sequence
from typing import final

from .array import Array
from .dtype import DType

@final
class Operator:
    def __new__(
        cls,
        name: str,
        domain: str,
        version: int | None,
        attributes: Sequence[tuple[str, Array | DType | bytes]],
        outputs: Sequence[tuple[Sequence[int | str | Array | None], DType]],
    ) -> Operator: ...
    def apply(self, inputs: Sequence[Array | None]) -> tuple[Array, ...]: ...

@final
class InlinedModel:
    def __new__(cls, model: object) -> InlinedModel: ...
    @property
    def tensors(self) -> dict[str, int]: ...
    def call(self, inputs: Sequence[tuple[str, Array]]) -> list[tuple[str, Array]]: ...

@final
class Label:
    def __new__(cls, name: str) -> Label: ...
    def close(self) -> None: ...
