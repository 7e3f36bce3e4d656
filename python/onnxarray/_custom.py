"""The base class of users' dtypes."""

from collections.abc import Mapping, Sequence
from typing import Any

from numpy.typing import NDArray

from ._convert import Conversion, register
from ._native import custom, data
from ._native.array import Array
from ._native.custom import Operation
from ._native.dtype import DType

__all__ = ["CustomDType", "Operation"]


class CustomDType(custom.Base):
    """A dtype whose items are made of fields of other dtypes.

    Indexing, `where`, `concat`, all other data movement, nullability and export work on the fields,
    and need no code. A method that returns `None` leaves the question to the other dtype involved.
    `split` gives an array's fields, and `assemble` makes an array of them.

    `name` holds every parameter: dtypes with the same name and fields are equal. `author`,
    `type_name` (by default the name) and `meta` go into a model's metadata. Of two dtypes, the one
    with the greater `precedence` is asked first. The item whose fields are all zero, false or empty
    has to be a valid one: it is what `zeros` makes, and what the methods see in place of a null.
    """

    def __init__(
        self,
        name: str,
        fields: Mapping[str, DType],
        *,
        author: str = "user",
        type_name: str | None = None,
        meta: Mapping[str, str] | None = None,
        precedence: int = 0,
    ) -> None:
        schema = (author, name if type_name is None else type_name, dict(meta or {}))
        self.__declared = (name, list(fields.items()), schema, precedence)
        custom.declare(self, name, list(fields.items()), schema, precedence)

    def assemble(self, **fields: Array) -> Array:
        """An array from one array for each field. They broadcast together."""
        if fields.keys() != self.fields.keys():
            raise TypeError(f"the fields of {self} are {list(self.fields)}, not {list(fields)}")
        return data.from_fields(self, [fields[name] for name in self.fields])

    def split(self, x: Array) -> dict[str, Array]:
        """The fields of an array of this dtype, by name."""
        if x.dtype != self:
            raise TypeError(f"the array is {x.dtype}, not {self}")
        return dict(zip(self.fields, data.fields(x), strict=True))

    def promote(self, other: DType) -> DType | None:
        """The common dtype of this one and a different one."""
        return None

    def scalar_dtype(self, array: DType, scalar: DType) -> DType | None:
        """The dtype that a Python scalar takes beside an array. By default it keeps `scalar`."""
        return None

    def cast(self, x: Array, to: DType) -> Array | None:
        """Converts an array to a different dtype, where either is this one."""
        return None

    def apply(self, operation: Operation, operands: Sequence[Array]) -> Array | None:
        """Applies an operation to operands of which at least one has this dtype.

        If no dtype answers and the operands have a common one, they are cast and it is asked again.
        """
        return None

    def to_numpy(self, x: Array) -> NDArray[Any] | None:
        """A value as a NumPy array of its shape, for `unwrap_numpy`."""
        return None

    def format_item(self, item: Array) -> str:
        """A value of rank 0 as text, for the `repr` of a dtype without `to_numpy`."""
        shown = (f"{name}: {custom.show_items(x)}" for name, x in self.split(item).items())
        return "{" + ", ".join(shown) + "}"

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (type(self), self.__declared), vars(self)


def _restore(kind: type[CustomDType], declared: Any) -> CustomDType:
    dtype = kind.__new__(kind)
    custom.declare(dtype, *declared)
    return dtype


class _Custom(Conversion):
    def to_numpy(self, x: Array) -> NDArray[Any] | None:
        return x.dtype.to_numpy(x) if isinstance(x.dtype, CustomDType) else None


register(_Custom())
