"""NumPy's and SciPy's ufuncs, with their methods."""

import math
from typing import Any

import numpy as np

import onnxarray as ox

from .._convert import to_dtype
from .._native.array import Array
from ._table import (
    HINTS,
    Function,
    axes_of,
    call,
    cast,
    check_writable,
    lacking,
    operand,
    ravel,
    sizes,
    store,
    truth,
)

_SAME = """add bitwise_and bitwise_or bitwise_xor ceil copysign cos cosh divide equal exp expm1 floor
greater greater_equal hypot isfinite isinf isnan less less_equal log log10 log1p log2
logaddexp matmul maximum minimum multiply negative nextafter not_equal positive remainder sign
signbit sin sinh sqrt square subtract tan tanh trunc vecdot"""
_INVERSES = "cos cosh sin sinh tan tan2 tanh"


def _fmod(x: Any, y: Any) -> Any:
    if x.dtype.kind == "f":
        return ox.copysign(abs(x) % abs(y), x)
    rest = x % y
    return ox.where((rest != 0) & ((x < 0) != (y < 0)), rest - y, rest)


def _cbrt(x: Any) -> Any:
    # A third is no float, so one step of Newton's method makes the roots of cubes exact.
    root = ox.copysign(abs(x) ** (1 / 3), x)
    return ox.where(ox.isfinite(x) & (x != 0), root - (root - x / (root * root)) / 3, x)


def _floor_divide(x: Any, y: Any) -> Any:
    """The standard floors `x / y`. With an infinity, NumPy's quotient suits its remainder."""
    if x.dtype.kind != "f":
        return x // y
    quotient = ox.where(ox.isinf(y) & (x * y < 0), -1, x // y)
    return ox.where(ox.isinf(x) & (y != 0), ox.nan, quotient)


def _modf(x: Any) -> Any:
    return ox.copysign(ox.where(ox.isinf(x), 0, x - ox.trunc(x)), x), ox.trunc(x)


# Each gets arrays of the dtypes that NumPy computes in.
UFUNCS: dict[str, Function] = {
    **{name: getattr(ox, name) for name in _SAME.split()},
    **{f"arc{name}": getattr(ox, f"a{name}") for name in _INVERSES.split()},
    **dict.fromkeys(["absolute", "fabs"], ox.abs),
    **dict.fromkeys(["power", "float_power"], ox.pow),
    **dict.fromkeys(["deg2rad", "radians"], lambda x: x * (math.pi / 180)),
    **dict.fromkeys(["rad2deg", "degrees"], lambda x: x * (180 / math.pi)),
    **{name: getattr(ox.special, name) for name in dir(ox.special) if name[0] != "_"},
    "cbrt": _cbrt,
    "clip": ox.clip,
    "conjugate": ox.conj,
    "divmod": lambda x, y: (_floor_divide(x, y), x % y),
    "exp2": lambda x: 2**x,
    "floor_divide": _floor_divide,
    "fmax": lambda x, y: ox.where((x >= y) | ox.isnan(y), x, y),
    "fmin": lambda x, y: ox.where((x <= y) | ox.isnan(y), x, y),
    "fmod": _fmod,
    "heaviside": lambda x, y: ox.where(x == 0, y, ox.maximum(ox.sign(x), 0)),
    "invert": ox.bitwise_invert,
    "isnat": ox.isnan,
    "left_shift": ox.bitwise_left_shift,
    "logaddexp2": lambda x, y: ox.logaddexp(x * math.log(2), y * math.log(2)) / math.log(2),
    "logical_and": lambda x, y: truth(x) & truth(y),
    "logical_not": lambda x: ~truth(x),
    "logical_or": lambda x, y: truth(x) | truth(y),
    "logical_xor": lambda x, y: truth(x) ^ truth(y),
    "matvec": lambda x, y: (x @ y[..., None])[..., 0],
    "modf": _modf,
    "reciprocal": lambda x: cast(1 / x, x.dtype),
    "right_shift": ox.bitwise_right_shift,
    "rint": ox.round,
    "vecmat": lambda x, y: (ox.conj(x)[..., None, :] @ y)[..., 0, :],
}
_ON_BOOLEANS: dict[str, Function] = {
    **{name: lambda x: x.copy() for name in ("absolute", "ceil", "floor", "trunc")},
    "matmul": lambda x, y: cast(x, ox.int64) @ cast(y, ox.int64) > 0,
}
_REDUCTIONS = {
    "add": "sum",
    "multiply": "prod",
    "maximum": "max",
    "minimum": "min",
    "logical_and": "all",
    "logical_or": "any",
}
# Neither the order of the items nor a repeated one changes their result.
_IDEMPOTENT = "bitwise_and bitwise_or fmax fmin logical_and logical_or maximum minimum"
_ACCUMULATIONS = {"add": "cumsum", "multiply": "cumprod"}


def apply(ufunc: np.ufunc, method: str, *inputs: Any, out: Any = None, **options: Any) -> Any:
    name = ufunc.__name__ if method == "__call__" else f"{ufunc.__name__}.{method}"
    options = {key: value for key, value in options.items() if key not in HINTS}
    function, offered = _METHODS.get(method, (None, ""))
    if function is None or ufunc.__name__ not in UFUNCS:
        raise lacking(f"the ufunc {name}")
    if unknown := options.keys() - {*offered.split(), *(["axis"] if name == "vecdot" else [])}:
        raise lacking(f"the ufunc {name} with {', '.join(sorted(unknown))}=")
    where = options.pop("where", True) if method in ("__call__", "outer") else True
    result = function(ufunc, *inputs, **options)
    if out is None:
        return result
    casting = options.get("casting", "same_kind")
    if ufunc.nout == 1:
        return store(name, result, out[0], where, casting)
    return tuple(store(name, *pair, where, casting) for pair in zip(result, out, strict=True))


def _elementwise(
    ufunc: np.ufunc, *inputs: Any, dtype: Any = None, casting: Any = "same_kind", **options: Any
) -> Any:
    operands, function = [operand(x) for x in inputs], UFUNCS[ufunc.__name__]
    types = [_loop_type(x) for x in operands]
    if any(each is None for each in types):
        return cast(function(*operands, **options), dtype)
    if dtype is not None:
        dtype = to_dtype(dtype).unwrap_numpy()
    signature: Any = (None,) * ufunc.nin + (dtype,) * ufunc.nout
    loop = ufunc.resolve_dtypes(
        (*types, *[None] * ufunc.nout), signature=signature, casting=casting
    )
    if loop[0].kind == "b":
        function = _ON_BOOLEANS.get(ufunc.__name__, function)
    return function(*(ox.asarray(x, dtype=loop[i]) for i, x in enumerate(operands)), **options)


def _loop_type(x: Any) -> Any:
    """What NumPy chooses a loop by, or `None` for the dtypes that have their own rules."""
    if isinstance(x, Array):
        is_number = ox.isdtype(x.dtype, ("bool", "numeric")) and hasattr(x.dtype, "__numpy_dtype__")
        return x.dtype.unwrap_numpy() if is_number else None
    if isinstance(x, bool):
        return np.dtype(bool)
    return next((kind for kind in (int, float, complex) if isinstance(x, kind)), None)


def _outer(ufunc: np.ufunc, x: Any, y: Any, **options: Any) -> Any:
    x, y = ox.asarray(x), ox.asarray(y)
    return _elementwise(ufunc, x[(...,) + (None,) * y.ndim], y, **options)


def _foldable(ufunc: np.ufunc, x: Any) -> Any:
    """`x` in the dtype of the results. NumPy raises if those cannot be operands again."""
    if (loop := _loop_type(x)) is not None:
        ufunc.resolve_dtypes((None, loop, None), reduction=True)
    return cast(x, _elementwise(ufunc, x, x).dtype)


def _reduce(ufunc: np.ufunc, x: Any, axis: Any = 0, dtype: Any = None, **options: Any) -> Any:
    x = cast(ox.asarray(x), dtype)
    axis = None if x.ndim == 0 and axis in (0, -1) else axis
    if name := _REDUCTIONS.get(ufunc.__name__):
        return cast(call(name, x, axis, **options), dtype)
    keepdims, axes = options.pop("keepdims", False), axes_of(x, axis)
    if ufunc is np.logaddexp and x.dtype.kind == "f" and not options:
        return ox.extra.logsumexp(x, axis=axis, keepdims=keepdims)
    has_order = ufunc.identity is None and ufunc.__name__ not in _IDEMPOTENT.split()
    if "where" in options or (len(axes) > 1 and has_order):
        raise lacking(f"{ufunc.__name__}.reduce with several axes or `where`")
    x = ox.moveaxis(_foldable(ufunc, x), axes, tuple(range(len(axes))))
    reduced, kept = sizes(x)[: len(axes)], sizes(x)[len(axes) :]
    rows = ox.reshape(x, [math.prod(reduced), *kept])
    if (initial := options.get("initial", ufunc.identity)) is not None:
        first = ox.broadcast_to(cast(ox.asarray(initial), x.dtype), [1, *kept])
        rows = ox.concat([first, rows])
    result = _accumulate(ufunc, rows)[-1, ...]
    return ox.expand_dims(result, axes) if keepdims else result


def _accumulate(ufunc: np.ufunc, x: Any, axis: int = 0, dtype: Any = None) -> Any:
    if name := _ACCUMULATIONS.get(ufunc.__name__):
        return call(name, x, axis, dtype)
    x = ox.moveaxis(cast(ox.asarray(x), dtype), axis, 0)
    x = _foldable(ufunc, x)
    if ufunc.__name__ in _IDEMPOTENT.split():
        return ox.moveaxis(_by_doubling(ufunc, x), 0, axis)

    def step(state: Any, item: Any) -> Any:
        is_first, total = state
        total = ox.where(is_first, item, _elementwise(ufunc, total, item))
        return (ox.asarray(False), total), total

    start = ox.asarray(True), ox.zeros(sizes(x)[1:], dtype=x.dtype)
    return ox.moveaxis(ox.scan(step, start, x)[1], 0, axis)


def _by_doubling(ufunc: np.ufunc, x: Any) -> Any:
    """Accumulates along axis 0. Each step doubles the span of items that a result covers."""
    length = sizes(x)[0]

    def step(totals: Any, span: Any) -> Any:
        earlier = ox.take(totals, ox.maximum(ox.arange(length) - span, 0), axis=0)
        return _elementwise(ufunc, earlier, totals), None

    # Unlike a while loop, a scan has a gradient.
    spans = ox.asarray(2 ** np.arange(63))
    return ox.scan(step, x, spans[spans < length])[0]


def _at(ufunc: np.ufunc, x: Any, key: Any, values: Any = None) -> None:
    name = f"{ufunc.__name__}.at"
    check_writable(name, x)
    items = ravel(x)
    places = ox.reshape(ox.arange(sizes(items)[0]), sizes(x))[key]
    operands = [] if values is None else [ox.asarray(values)]
    operands = [ravel(ox.broadcast_to(each, sizes(places))) for each in operands]
    items = _applied_at(ufunc, items, ravel(places), *operands)
    x[...] = ox.reshape(cast(items, x.dtype), sizes(x))


def _applied_at(ufunc: np.ufunc, items: Any, places: Any, *operands: Any) -> Any:
    # NumPy converts to the array's dtype after each step. Only within one kind can that wait.
    dtype = ox.result_type(items, *operands)
    kinds = {items.dtype.kind, dtype.kind}
    if operands and (len(kinds) == 1 or kinds == {"i", "u"}):
        values, count = cast(operands[0], items.dtype), sizes(items)[0]
        if ufunc in (np.add, np.subtract):
            return ox.extra.scatter_add(items, places, values if ufunc is np.add else -values)
        if ufunc in (np.maximum, np.minimum) and (dtype == items.dtype or kinds == {"f"}):
            extreme = ox.extra.segment_max if ufunc is np.maximum else ox.extra.segment_min
            return extreme(ox.concat([items, values]), ox.concat([ox.arange(count), places]), count)

    def step(items: Any, update: Any) -> Any:
        items, (place, *values) = items.copy(), update
        items[place] = cast(_elementwise(ufunc, items[place], *values), items.dtype)
        return items, None

    return ox.scan(step, items, (places, *operands))[0]


_METHODS: dict[str, tuple[Function, str]] = {
    "__call__": (_elementwise, "casting dtype where"),
    "outer": (_outer, "casting dtype where"),
    "reduce": (_reduce, "axis dtype initial keepdims where"),
    "accumulate": (_accumulate, "axis dtype"),
    "at": (_at, ""),
}
