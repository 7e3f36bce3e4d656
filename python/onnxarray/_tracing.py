"""Tracing code that wants every size to be an `int`."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import product
from typing import Any, TypeVar

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from ._build import argument, build
from ._creation import asarray
from ._native.array import Array
from ._native.data_types import finfo
from ._native.sizes import shape_given, symbolic_shape
from ._runtime import Session
from ._stand_in import ImpossibleSizeError, Numbers, Trial, with_lazy_sizes

__all__ = ["trace_with_stand_ins"]

Result = TypeVar("Result")

_USUAL, _UNUSUAL, _LARGE = 23, 58, 1_000_003
# Tried beside the sizes that comparisons point to, for code that uses a plain `int` of a size.
# The large one comes last, so that a loop over the size is refused before it is reached.
_OTHERS = (_UNUSUAL, 1, 2, _LARGE)
_MOST_TRIALS = 100
_SAMPLE_SIZES = (1, 2, 67)
_LARGEST_SAMPLE = 10_000


def trace_with_stand_ins(
    function: Callable[..., Result], /, *arguments: Array, sample: Sequence[object] | None = None
) -> Result:
    """Calls `function` on lazy arrays, with an `int` in place of each `None` in a `shape`.

    Array functions read such an `int` as the symbolic size. To be sure that its number decides
    nothing, `function` is also traced with other numbers, and run on sample values.

    Args:
        function: Returns an array, or a tuple, list or dict of arrays.
        arguments: The lazy arrays to call it with.
        sample: One value for each argument. By default they are random.

    Raises `ValueError` if the graph depends on the numbers, or its model disagrees with `function`.

    >>> x = ox.argument(shape=("N", 2, 3), dtype=ox.float32)
    >>> ox.trace_with_stand_ins(lambda x: x.reshape(x.shape[0], 6), x)
    array(lazy, shape=(N, 6), dtype=float32)
    """

    def on_values(*data: NDArray[Any]) -> object:
        return function(*map(asarray, data))

    return trace_checked(function, arguments, on_values, sample)


def trace_checked(
    function: Callable[..., Result],
    arguments: Sequence[Array],
    reference: Callable[..., object],
    sample: Sequence[object] | None,
    further: Iterable[list[NDArray[Any]]] = (),
) -> Result:
    """Like `trace_with_stand_ins`, with `reference` giving the right answers for NumPy's arrays.

    The model is also checked on each list of values in `further` that `reference` takes.
    """
    subject = _Subject(function, arguments, reference, sample)
    # It comes first, so that nothing that the function remembers from the checks can reach it.
    with Trial(subject.numbers_for(arguments)).active():
        result: Result = with_lazy_sizes(function(*(x.copy() for x in arguments)))
    subject.check_answers(subject.check_graphs(), further)
    return result


def flatten(result: object) -> list[Any]:
    if isinstance(result, Mapping):
        result = list(result.values())
    if isinstance(result, tuple | list):
        return [leaf for part in result for leaf in flatten(part)]
    return [result]


class _Subject:
    """A function under test, on arguments of its own whose unknown sizes all have names."""

    def __init__(
        self,
        function: Callable[..., object],
        arguments: Sequence[Array],
        reference: Callable[..., object],
        sample: Sequence[object] | None,
    ) -> None:
        self.function, self.reference = function, reference
        self.shapes = [
            [
                f"axis {axis} of argument {position}" if size is None else size
                for axis, size in enumerate(symbolic_shape(x))
            ]
            for position, x in enumerate(arguments)
        ]
        self.inputs = [
            argument(shape=shape, dtype=x.dtype)
            for shape, x in zip(self.shapes, arguments, strict=True)
        ]
        names = (size for shape in self.shapes for size in shape if isinstance(size, str))
        self.names = list(dict.fromkeys(names))
        self.sample = None
        if sample is not None:
            if len(sample) != len(arguments):
                raise ValueError(f"sample has {len(sample)} values for {len(arguments)} arguments")
            self.sample = [
                asarray(data, dtype=x.dtype).unwrap_numpy()
                for data, x in zip(sample, arguments, strict=True)
            ]
            for data, shape in zip(self.sample, self.shapes, strict=True):
                fits = (
                    have > 0 if isinstance(want, str) else have == want
                    for have, want in zip(data.shape, shape, strict=True)
                )
                if data.ndim != len(shape) or not all(fits):
                    raise ValueError(
                        f"a sample of shape {data.shape} is empty or not {tuple(shape)}"
                    )

    def all(self, size: int) -> Numbers:
        return dict.fromkeys([*self.names, None], size)

    def numbers_for(self, arguments: Sequence[Array]) -> Numbers:
        """The usual numbers, raised until an argument such as `x[100:]` has the usual size too."""

        def least_size(numbers: Numbers) -> int:
            sizes = flatten([shape_given(x, numbers) for x in arguments])
            pairs = zip(sizes, flatten(self.shapes), strict=True)
            return int(min([_USUAL, *(size for size, own in pairs if isinstance(own, str))]))

        numbers = self.all(_LARGE)
        reachable = least_size(numbers)
        for key in numbers:

            def least_with(number: int, key: str | None = key) -> int:
                return least_size({**numbers, key: number})

            numbers[key] = bisect_left(range(_LARGE), reachable, _USUAL, key=least_with)
        return numbers

    def model(self, trial: Trial) -> bytes:
        with trial.active():
            results = flatten(with_lazy_sizes(self.function(*(x.copy() for x in self.inputs))))
        inputs = {f"input{position}": x for position, x in enumerate(self.inputs)}
        outputs = {f"output{position}": asarray(y) for position, y in enumerate(results)}
        return bytes(build(inputs, outputs).SerializeToString())

    def check_graphs(self) -> bytes:
        """The model, once every other choice of numbers has given the same."""
        first = Trial(self.all(_USUAL))
        model = self.model(first)
        if not first.is_consulted:
            return model
        for numbers, is_possible, cause in self.choices(first):
            try:
                other = self.model(Trial(numbers))
            except ImpossibleSizeError:
                continue
            except Exception as error:
                if not is_possible or self.is_refused(numbers):
                    continue
                raise ValueError(
                    f"tracing fails {cause}, but not for other sizes: {error}"
                ) from error
            if other != model:
                raise ValueError(
                    f"the graph is another {cause}, so no one model serves every size. A size "
                    "decides a Python branch or loop, or becomes a constant; compute with "
                    "`dynamic_shape` there, or give the argument a known size"
                )
        return model

    def choices(self, first: Trial) -> Iterator[tuple[Numbers, bool, str]]:
        """Numbers to try, whether they are sure to occur together, and words for them."""
        if len(first.turning_points) > _MOST_TRIALS:
            where = next(reversed(first.turning_points.values()))
            raise ValueError(f"a size is compared with too many numbers to try each, as at {where}")
        for (key, size), where in sorted(first.turning_points.items(), key=lambda item: item[0][1]):
            cause = f"when {key or 'a computed size'} is {size} (see the comparison at {where})"
            yield self.all(size), True, cause
            # A size without a name may be bound to equal another.
            yield {**first.numbers, key: size}, key is not None, cause
        for size in _OTHERS:
            yield self.all(size), True, f"when the unknown sizes are {size} and not {_USUAL}"
        # Several large sizes at once may be more than an array can have.
        apart = (_UNUSUAL, _LARGE) if len(self.names) > 1 else (_UNUSUAL,)
        for size, key in product(apart, first.numbers):
            yield (
                {**first.numbers, key: size},
                False,
                f"when {key or 'a computed size'} differs from the other sizes",
            )

    def is_refused(self, numbers: Numbers) -> bool:
        """Whether the function has no answer for values of these sizes either."""
        if max(numbers.values()) > _LARGEST_SAMPLE:
            return False
        return isinstance(self.answer(numbers), Exception)

    def answer(self, numbers: Numbers) -> tuple[list[NDArray[Any]], object] | Exception:
        """Sample values and the function's result. Some functions take no negative ones."""
        for is_signed in (True, False):
            data = [
                self.values(position, numbers, is_signed) for position in range(len(self.inputs))
            ]
            if not isinstance(answer := self.answer_to(data), Exception):
                break
        return answer

    def answer_to(self, data: list[NDArray[Any]]) -> tuple[list[NDArray[Any]], object] | Exception:
        try:
            with np.errstate(all="ignore"):
                return data, self.reference(*(part.copy() for part in data))
        except Exception as error:  # noqa: BLE001
            return error

    def values(self, position: int, numbers: Numbers, is_signed: bool) -> NDArray[Any]:
        shape = [numbers[size] if isinstance(size, str) else size for size in self.shapes[position]]
        if self.sample is not None:
            data = self.sample[position]
            for axis, size in enumerate(shape):
                data = data.take(np.arange(size), axis=axis, mode="wrap")
            return data
        dtype = self.inputs[position].dtype.unwrap_numpy()
        random = np.random.default_rng([position, *shape])
        data = np.asarray(random.normal(size=shape) * random.choice([1, 5], size=shape))
        if dtype.kind == "b":
            return np.asarray(data > 0)
        return np.asarray(data if is_signed and dtype.kind != "u" else abs(data)).astype(dtype)

    def check_answers(self, model: bytes, further: Iterable[list[NDArray[Any]]]) -> None:
        choices = [self.all(size) for size in _SAMPLE_SIZES]
        choices.append({key: 3 + 2 * position for position, key in enumerate([*self.names, None])})
        if self.sample is not None:
            sizes = zip(
                flatten(self.shapes), flatten([data.shape for data in self.sample]), strict=True
            )
            choices.append({name: size for name, size in sizes if isinstance(name, str)})
        answers = [*map(self.answer_to, further), *map(self.answer, choices)]
        usable = [answer for answer in answers if not isinstance(answer, Exception)]
        if not usable:
            raise ValueError(
                f"the model cannot be checked; pass a `sample` without this fault: {answers[-1]}"
            )
        # On several threads the order of a sum, and so the verdict, would depend on the machine.
        session = Session(model, threads=1)
        for data, expected in usable:
            results = session.run({f"input{position}": part for position, part in enumerate(data)})
            for result, wanted in zip(results.values(), flatten(expected), strict=True):
                if fault := _difference(
                    result.unwrap_numpy(), asarray(wanted).unwrap_numpy(), data
                ):
                    shapes = ", ".join(str(part.shape) for part in data)
                    raise ValueError(f"the model is wrong on a sample of shape {shapes}: {fault}")


def _difference(result: NDArray[Any], wanted: NDArray[Any], data: list[NDArray[Any]]) -> str | None:
    if result.shape != wanted.shape:
        return f"it gives shape {result.shape}, not {wanted.shape}"
    if result.dtype != wanted.dtype and not result.dtype.kind == wanted.dtype.kind == "U":
        return f"it gives {result.dtype}, not {wanted.dtype}"
    is_right = agreement(result, wanted, data)
    if np.all(is_right):
        return None
    where = tuple(int(position) for position in np.argwhere(~is_right)[0])
    return f"item {where} is {result[where].item()!r}, not {wanted[where].item()!r}"


def _is_floating(x: NDArray[Any]) -> bool:
    return x.dtype.kind in "fc" or x.dtype == ml_dtypes.bfloat16


def agreement(result: NDArray[Any], wanted: NDArray[Any], data: list[NDArray[Any]]) -> NDArray[Any]:
    """Which items of a result are those wanted, for the inputs `data`."""
    if not _is_floating(wanted):
        return np.asarray(result == wanted)
    # Sums in another order differ by the rounding of the narrowest float, at the largest item.
    epsilon = max(finfo(x.dtype).eps for x in (wanted, *data) if _is_floating(x))
    tolerance = max(1e-6, float(epsilon) ** 0.5)
    sizes = np.where(np.isfinite(wanted), np.abs(wanted), 0).astype(np.float64)
    slack = tolerance * sizes.max(initial=0)
    if wanted.ndim == 2:
        # A column of large numbers, such as times, must not hide a fault in the others.
        own = tolerance * sizes.max(axis=0, initial=1) + 100 * float(epsilon) * sizes.max(initial=0)
        slack = np.minimum(slack, own)
    return np.asarray(np.isclose(result, wanted, tolerance, slack, equal_nan=True))
