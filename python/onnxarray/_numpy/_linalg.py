"""NumPy's products, `numpy.linalg` and `numpy.fft`."""

import functools
from typing import Any

import onnxarray as ox

from ._table import (
    FUNCTIONS,
    Function,
    at_least,
    axes_of,
    cast,
    choice,
    entry,
    inexact,
    lacking,
    ravel,
    sizes,
)

linalg, fft = ox.linalg, ox.fft


@entry
def _dot(a: Any, b: Any) -> Any:
    if a.ndim == 0 or b.ndim == 0:
        return a * b
    return a @ b if b.ndim <= 2 else ox.tensordot(a, b, axes=((-1,), (-2,)))


@entry
def _kron(a: Any, b: Any) -> Any:
    a, b = at_least(a, b.ndim), at_least(b, a.ndim)
    shape = [m * n for m, n in zip(sizes(a), sizes(b), strict=True)]
    even, odd = (tuple(range(first, 2 * a.ndim, 2)) for first in (0, 1))
    return ox.reshape(ox.expand_dims(a, odd) * ox.expand_dims(b, even), shape)


@entry
def _einsum(subscripts: Any, /, *arrays: Any) -> Any:
    if not isinstance(subscripts, str):
        raise lacking("numpy.einsum with lists of axes")
    return ox.extra.einsum(subscripts, *arrays)


def _norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    x, axes = inexact(x), axes_of(x, axis)
    if ord is None or len(axes) == 1:
        return linalg.vector_norm(x, axis=axis, keepdims=keepdims, ord=2 if ord is None else ord)
    norm = linalg.matrix_norm(ox.moveaxis(x, axes, (-2, -1)), ord=ord)
    return ox.expand_dims(norm, axes) if keepdims else norm


def _hermitian(a: Any, triangle: str) -> Any:
    """The matrices that one triangle stands for: NumPy does not read the other."""
    choice("linalg.eigh", "UPLO", triangle.upper(), "L", "U")
    a = inexact(a) if triangle.upper() == "L" else ox.conj(inexact(a)).mT
    return ox.tril(a) + ox.conj(ox.tril(a, k=-1)).mT


def _matrices(a: Any, is_hermitian: bool) -> Any:
    return _hermitian(a, "L") if is_hermitian else inexact(a)


def _svd(
    a: Any, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False
) -> Any:
    a = _matrices(a, hermitian)
    return linalg.svd(a, full_matrices=full_matrices) if compute_uv else linalg.svdvals(a)


def _qr(a: Any, mode: Any = "reduced") -> Any:
    return linalg.qr(inexact(a)).R if mode == "r" else linalg.qr(inexact(a), mode=mode)


def _pinv(a: Any, rcond: Any = None, hermitian: bool = False, *, rtol: Any = 1e-15) -> Any:
    return linalg.pinv(_matrices(a, hermitian), rtol=rtol if rcond is None else rcond)


def _matrix_rank(A: Any, tol: Any = None, hermitian: bool = False, *, rtol: Any = None) -> Any:
    a = _matrices(ox.asarray(A), hermitian)
    if tol is None:
        return linalg.matrix_rank(a, rtol=rtol)
    return ox.count_nonzero(linalg.svdvals(a) > ox.asarray(tol)[..., None], axis=-1)


def _cond(x: Any, p: Any = None) -> Any:
    if p not in (None, 2):
        return _norm(x, p, (-2, -1)) * _norm(linalg.inv(inexact(x)), p, (-2, -1))
    values = linalg.svdvals(inexact(x))
    return values[..., 0] / values[..., -1]


def _lstsq(a: Any, b: Any, rcond: Any = None) -> Any:
    a, (rows, columns) = cast(a, ox.result_type(inexact(a), inexact(b))), sizes(a)
    if rcond is not None and rcond < 0:
        rcond = ox.finfo(a.dtype).eps
    solution, rank = linalg.pinv(a, rtol=rcond) @ b, linalg.matrix_rank(a, rtol=rcond)
    residuals = ravel(ox.sum(abs(b - a @ solution) ** 2, axis=0))
    count = ox.where((rank == columns) & (rows > columns), residuals.dynamic_size, 0)
    return solution, residuals[:count], cast(rank, ox.int32), linalg.svdvals(a)


def _of_floats(function: Function) -> Function:
    return lambda a, **options: function(inexact(a), **options)


def _transform(name: str) -> Function:
    """NumPy's transforms also take real and integer items, where the standard's need complex."""
    function, is_real = getattr(fft, name), name.startswith(("rfft", "ihfft"))

    def items(a: Any) -> Any:
        return inexact(a) if is_real else cast(a, ox.result_type(inexact(a), ox.complex64))

    if name.endswith("n"):
        return lambda a, s=None, axes=None, norm=None: function(items(a), s=s, axes=axes, norm=norm)
    return lambda a, n=None, axis=-1, norm=None: function(items(a), n=n, axis=axis, norm=norm)


_SAME = "cross diagonal matmul matrix_power matrix_transpose outer tensordot trace vecdot"
_OF_FLOATS = "det eig eigvals inv matrix_norm slogdet svdvals vector_norm"
_LINALG: dict[str, Function] = {
    **{name: _of_floats(getattr(linalg, name)) for name in _OF_FLOATS.split()},
    **{name: getattr(linalg, name) for name in _SAME.split()},
    "cholesky": lambda a, *, upper=False: linalg.cholesky(
        _hermitian(a, "U" if upper else "L"), upper=upper
    ),
    "cond": _cond,
    "eigh": lambda a, UPLO="L": linalg.eigh(_hermitian(a, UPLO)),
    "eigvalsh": lambda a, UPLO="L": linalg.eigvalsh(_hermitian(a, UPLO)),
    "lstsq": _lstsq,
    "matrix_rank": _matrix_rank,
    "multi_dot": lambda arrays: functools.reduce(_dot, arrays),
    "norm": _norm,
    "pinv": _pinv,
    "qr": _qr,
    "solve": lambda a, b: linalg.solve(inexact(a), inexact(b)),
    "svd": _svd,
}
_TRANSFORMS = "fft ifft rfft irfft hfft ihfft fftn ifftn rfftn irfftn"
_FFT: dict[str, Function] = {
    **{name: _transform(name) for name in _TRANSFORMS.split()},
    **{
        f"{name}2": lambda a, s=None, axes=(-2, -1), norm=None, *, name=name: _FFT[f"{name}n"](
            a, s, axes, norm
        )
        for name in ("fft", "ifft", "rfft", "irfft")
    },
    "fftshift": lambda x, axes=None: fft.fftshift(x, axes=axes),
    "ifftshift": lambda x, axes=None: fft.ifftshift(x, axes=axes),
}
_PRODUCTS: dict[str, Function] = {
    "cross": lambda a, b, *, axis=-1: linalg.cross(a, b, axis=axis),
    "inner": lambda a, b: ox.tensordot(a, b, axes=((-1,), (-1,))) if a.ndim and b.ndim else a * b,
    "outer": lambda a, b: ravel(a)[:, None] * ravel(b),
    "tensordot": lambda a, b, axes=2: ox.tensordot(a, b, axes=axes),
    "trace": lambda a, offset=0, axis1=0, axis2=1, dtype=None: linalg.trace(
        ox.moveaxis(a, (axis1, axis2), (-2, -1)), offset=offset, dtype=dtype
    ),
    "vdot": lambda a, b: ox.vecdot(ravel(a), ravel(b)),
}

FUNCTIONS |= _PRODUCTS
FUNCTIONS |= {f"linalg.{name}": function for name, function in _LINALG.items()}
FUNCTIONS |= {f"fft.{name}": function for name, function in _FFT.items()}
