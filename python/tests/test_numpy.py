"""NumPy's own calls on lazy arrays, exported with symbolic sizes and compared with NumPy."""

import operator

import dask.array
import numpy as np
import onnxarray as ox
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

# `x` is (N, 3), `g` the same with gaps, `f` in float32, `v` (N,), `i` (N,) of integers from 0 to 2,
# `b` (N, 3) of booleans, `s` a positive definite (3, 3), and `w` NumPy's own (3,).
CALLS = """
np.exp(x); np.sqrt(i); np.log1p(abs(f)); np.arctan2(x, w); np.maximum(x, [0, 1, 2]); np.power(2, i)
np.add(f, 1.5); np.add(f, w); np.add(i, 1, dtype=np.float32); np.divide(i, 2); np.add(b, b); w - x
np.less(i, 0.5); np.logical_and(x, i[:, None]); np.logical_not(i); np.isnan(i); np.isnan(g)
np.fmax(g, 0); np.fmin(0, g); np.fmod(x, 0.7); np.fmod(i - 2, 2); np.divmod(x, 2); np.modf(x)
np.cbrt(x); np.exp2(i); np.rint(x); np.heaviside(i - 1, 0.5); np.deg2rad(x); np.float_power(i, 2)
np.reciprocal(i + 1); np.logaddexp2(x, 1); np.invert(b); np.left_shift(i, 2); np.abs(b); np.floor(i)
np.matmul(x, w); np.vecdot(x, x, axis=0); np.matmul(b.T, b); np.sign(g); np.square(b)
np.exp(x, out=x); np.divide(1, x, out=np.zeros_like(x), where=x > 0); np.add(x, 1, out=f)
(np.negative(x, x), x); np.clip(x, 0, 1, out=x); np.sum(x, axis=1, out=v)
np.add.reduce(x); np.multiply.reduce(x, axis=1, keepdims=True); np.maximum.reduce(x, axis=None)
np.logical_or.reduce(b, 1); np.logaddexp.reduce(x, 1); np.subtract.reduce(x); np.fmax.reduce(g, 1)
np.bitwise_or.reduce(i); np.add.reduce(b); np.add.accumulate(x); np.maximum.accumulate(x)
np.minimum.accumulate(x, axis=1); np.logical_xor.accumulate(b); np.subtract.outer(v, w)
np.sum(x); np.sum(b, 0); np.sum(x, 1, np.float32); np.sum(x, where=b, initial=2); np.prod(i + 1)
np.max(x, 0, keepdims=True); np.amin(x, 1, initial=0, where=b); np.max(b, 1); np.ptp(x, 0)
np.mean(i); np.mean(b, 0); np.mean(f, 1); np.mean(x, where=x > -1); np.std(x, 1, ddof=1); np.var(i)
np.var(x, where=x > -1); np.average(x, 1, w); np.average(x, 0, abs(v), True); np.average(i)
np.all(b, 1); np.any(x > 1, where=b); np.argmax(x); np.argmin(x, 1); np.argmax(b, 1)
np.count_nonzero(b, 0); np.cumsum(x); np.cumsum(b, 0); np.cumprod(x, 1); np.trapezoid(x, v, axis=0)
np.diff(x); np.diff(v, prepend=0); np.diff(b); np.ediff1d(x); np.gradient(x, 2, axis=1)
np.reshape(x, (3, -1)); np.reshape(x, (3, -1), order="F"); np.ravel(x, "F"); np.transpose(x)
np.swapaxes(x, 0, -1); np.moveaxis(x, 0, 1); np.squeeze(s[None]); np.expand_dims(x, (0, 2))
np.atleast_1d(v[0]); np.atleast_2d(v, x); np.atleast_3d(v); np.broadcast_to(v[0], (2, 2))
np.concatenate([x, [w]]); np.concatenate((x, v), None); np.stack([v, i], 1); np.hstack([x, f])
np.hstack([v, 1]); np.vstack([x, w]); np.dstack([x, x]); np.column_stack([v, x]); np.append(v, 1)
np.split(x, 3, 1); np.split(x, [1], axis=1); np.array_split(v, 3); np.hsplit(x, [2]); np.tile(v, 2)
np.repeat(x, [1, 0, 2], 1); np.roll(x, 1, 0); np.flip(x, 0); np.fliplr(x); np.pad(x, 1, "edge")
np.delete(x, 1, 1); np.delete(v, [0]); np.insert(x, 0, 1, axis=1); np.insert(x, 1, v, axis=1)
np.take(x, [[0, 2]], 1); np.take(v, i + 5, mode="wrap")
np.take_along_axis(x, i[:, None], 1); np.compress([1, 0, 1], x, 1); np.extract(b, x)
np.choose(i, [v, 0, -v]); np.where(b, f, 0); np.where(i, 1, 2.5); np.where(b); np.argwhere(b)
np.flatnonzero(b); np.diag(v); np.diag(v, -1); np.diag(s, 1); np.diagonal(x); np.tril(x); np.triu(s, 1)
np.sort(x, None); np.argsort(x, 0, kind="stable"); np.partition(x, 1)[:, 1]; np.lexsort((v, i))
np.searchsorted(np.sort(w), x, "right"); np.isin(i, [0, 2]); np.unique(i, return_counts=True)
np.unique(g, True, True, True); np.round(x, 2); np.around(i * 17, -1); np.fix(x); np.clip(i, 0.5, 1)
np.clip(f, None, w); np.isclose(g, x); np.isclose(g, g, equal_nan=True); np.isposinf(x / (x > 0))
np.zeros_like(x, int); np.ones_like(i, shape=2); np.full_like(i, 2.5); np.copy(x); np.vander(v, 3)
np.zeros(2, like=x); np.linspace(v[0], 1, 4); np.meshgrid(v, w); np.astype(x, np.int8)
np.real(x); np.imag(x); np.angle(x + 1j); np.apply_along_axis(lambda row: row[:2] - row.mean(), 0, s)
(np.copyto(x, 0, where=b), x)[1]; (np.fill_diagonal(s, 0), s)[1]; x[np.ix_(i * 0, [0, 2])]
(np.put_along_axis(x, i[:, None], 9, 1), x)[1]; np.apply_along_axis(np.sum, 1, x)
np.dot(x, w); np.dot(2, x); np.dot(x, np.ones((2, 3, 4))); np.inner(x, x); np.outer(v, w); np.vdot(x, x)
np.tensordot(x, s, 1); np.einsum("ij,j->i", x, w, optimize=True); np.kron(x, s); np.cross(x, w)
np.trace(s); np.linalg.norm(x); np.linalg.norm(x, 1, 1, True); np.linalg.norm(x, np.inf)
np.linalg.inv(s); np.linalg.solve(s, x.T); np.linalg.det(s); np.linalg.slogdet(s); np.linalg.pinv(s)
np.linalg.cholesky(np.tril(s)); np.linalg.eigvalsh(np.triu(s), "U"); np.linalg.cond(s)
np.linalg.svd(s, compute_uv=False); abs(np.linalg.qr(s, "r")); np.linalg.matrix_rank(s, 4)
np.linalg.lstsq(np.vstack([s, w]), [1, 2, 3, 4]); np.linalg.multi_dot([x, s, w])
np.linalg.matrix_power(s, 2); np.fft.fft(x); np.fft.rfft(i); np.fft.irfft(x, 4); np.fft.fft2(x)
np.fft.ifft(f, norm="ortho"); np.fft.fftshift(x, 0)
np.add(f, np.float64(1)); np.zeros_like(x, order="F"); np.array_equal(x, g); np.array_equal(v, v[:1])
(np.add.at(x, (i * 0, i), v), x)[1]; (np.subtract.at(s, i, 1), s)[1]; (np.maximum.at(s, i, x), s)[1]
(np.put(s, [0, 4, 5], v), s)[1]; (np.putmask(x, b, [1, 2]), x)[1]; np.resize(v, (2, 2)); np.rot90(x, 3)
np.piecewise(x, [x < 0, x > 1], [np.negative, 5, np.exp]); np.select([b, x > 0], [x, 1], -1)
np.nan_to_num(g, nan=2); (np.nan_to_num(g, copy=False), g)[1]; np.unravel_index(i * 2, (2, 3))
np.setdiff1d(i, [1]); np.intersect1d(i, [1, 2]); np.union1d(i, [7]); np.sinc(i / 2)
np.median(x, axis=0); np.quantile(f, 0.3); np.percentile(x, [10, 50], axis=1); np.percentile(f, 30)
np.nanpercentile(g, 25, 0, method="lower"); np.nanmean(g, 0); np.nanstd(g, axis=1); np.nansum(g)
np.nanmax(g, 0, keepdims=True); np.nanmedian(g); np.nancumsum(g, 0); np.digitize(x, [-1, 0, 1])
np.interp(x, [0, 1], [2, 5]); np.bincount(i, weights=v, minlength=3); np.histogram(x, 4)
np.cov(np.vstack([x, w]).T); np.corrcoef(x, -x); np.polyval([1, 2, 3], x); np.polyfit(w, s, 1); np.convolve(v, w, "same")
np.correlate(v, w); np.correlate(v, w, "full"); np.lib.stride_tricks.sliding_window_view(x, 2, 1)
np.sum(x, 0, None, None, True); np.clip(x, 0, 1, f); np.nanmax(a=g); np.nanmean(f, 0, np.float64)
np.interp(x=x, xp=[0, 1], fp=[2, 5]); np.eye(2, k=1, like=x); np.ones(2, int, like=x); np.diagflat(x)
np.histogram_bin_edges(x, 3); np.dsplit(x[None], 3); np.isreal(x + 1j * b); np.iscomplex(x)
np.logspace(v[0], 2, 3); (x.put(0, 5), x)[1]; (x.partition(1), x[:, 1])[1]
np.hypot.reduce(x[:, :1], 1); np.fmax.reduce(g, (0, 1)); np.subtract.reduce(x, 1, initial=3); v[0].sum()
(np.multiply.at(x, i * 0, 2), x)[1]; (np.negative.at(s, i), s)[1]; (np.add.at(i, i * 0, -0.5), i)[1]
np.var(x + 1j, ddof=0.5); np.unique(b[:, 1:], True, True, True, 0); np.unique(b.T, axis=1)
np.var(x, ddof=30); np.floor_divide(x * np.inf, i[:, None]); np.isclose(f * 0 + 0.1, 0.1, 0, 0)
np.unravel_index(i * 2, (2, 3), order="F"); np.setdiff1d(i[0] + np.array([5, 1, 3]), [1], True)
np.intersect1d(i, [1.0]); np.setxor1d(i, [1, 7, np.nan]); np.array_equal(g, g, equal_nan=True)
np.linalg.svd(np.tril(s), hermitian=True)[1]; np.linalg.pinv(np.tril(s), hermitian=True)
np.gradient(s, 2, [0, 1, 3]); np.gradient(1 / (s * w > 0), axis=1); np.ediff1d(v, [1, 2], 0)
np.correlate(v, [1, 2], "same"); np.choose(i + 1, [f[:, 0], 0], mode="clip"); np.delete(x, (0, 1), 1)
np.block([[x, v[:, None]], [w, 1]]); np.meshgrid(v, w, i, sparse=True); np.vander(f[0]); x == [1, 0, 2]
np.linspace(f, 1, 3); np.linspace(-4, v[0], 5, False, dtype=int); np.select(b.T, x.T); np.resize(v[:0], 2)
(np.put(s, [0], v[:0]), s)[1]; (np.fill_diagonal(s, [1, 2]), s)[1]; np.identity(2, like=x)
x.mean(); x.std(0, ddof=0); x.var(axis=1, keepdims=True); x.sum(axis=1, dtype=np.float32); v.max()
x.reshape(-1, 1); x.reshape((3, -1)); x.ravel(); x.flatten(); x.transpose(); x.transpose(1, 0)
x.argmax(1); x.argsort(); x.clip(0); x.clip(max=1); x.round(1); x.cumsum(0); x.dot(w); x.take(0, 1)
x.repeat(2, 0); x[:, :1].squeeze(1); x.swapaxes(0, 1); b.nonzero(); s.trace(); s.diagonal(); x.conj()
x.real; (x * 1j).imag; x.compress([0, 1], 1); (x.sort(0), x)[1]; (x.fill(2), x)[1]; x.copy(order="C")
x + [1, 2, 3]; x * (1, 2, 3); x @ [1, 2, 3]; i ** [2]; operator.isub(x, [1, 2, 3]); divmod(x, 2)
b * (x > 0); b + (x > 0); np.outer(b, b); np.maximum(b, x > 0); np.fmin(b, x > 0); np.trapezoid(b)
np.cov(x, rowvar=0, bias=1); np.sum(x, keepdims=1); np.digitize(x, range(2), 1); np.exp(x, dtype="f4")
np.interp(x, (0, 1), (1, 2), -1, 3); np.interp(x, pd.Series([0, 1]), pd.Index([2, 5]))
np.unique(i, equal_nan=True); np.stack([v, v], casting="same_kind"); np.quantile(x, 0.5, weights=None)
np.pad(x, ((1, 2), (2, 1)), constant_values=((1, 2), (3, 4))); np.pad(i, 1, constant_values=(5, 6.5))
np.apply_along_axis(lambda row, order=1: row * order, 1, x, order=2); np.nan_to_num(g, nan=[1, 2, 3])
np.floor_divide(x, np.inf); np.linalg.lstsq(np.vstack([f, s], dtype="f4"), np.append(v, w))[0]
(np.place(x, b, [1, 2]), x)[1]; (np.put_along_axis(s, i, v, None), s)[1]; np.linalg.cross(x, [1, 2, 3])
np.maximum.accumulate(g); np.fmax.accumulate(g); np.bitwise_and.accumulate(i + 5); np.fmin.reduce(g)
np.logical_and.accumulate(x > -1, -1); np.minimum.accumulate(v[:0]); np.linspace(0, v[0], dtype="i4")
"""
SHAPES = {"v": ("N",), "i": ("N",), "s": (3, 3)}
W = np.array([0.5, -1, 2])


def data(rows):
    random = np.random.default_rng(rows)
    x, root = random.normal(size=(rows, 3)), random.normal(size=(3, 3))
    return {
        "x": x,
        "g": np.where(random.random(x.shape) < 0.3, np.nan, x),
        "f": x.astype(np.float32),
        "v": random.normal(size=rows),
        "i": random.integers(3, size=rows),
        "b": random.random(x.shape) < 0.5,
        "s": root @ root.T + 3 * np.eye(3),
    }


def leaves(result):
    return list(result) if isinstance(result, tuple | list) else [result]


def check_export(call, names, rows=(1, 7)):
    inputs = {
        name: ox.argument(shape=SHAPES.get(name, ("N", 3)), dtype=x.dtype)
        for name, x in data(1).items()
    }
    traced = eval(call, names | {"w": W} | {name: x.copy() for name, x in inputs.items()})
    outputs = {f"y{k}": ox.asarray(y) for k, y in enumerate(leaves(traced))}
    session = ox.Session(ox.build(inputs, outputs))
    for count in rows:
        with np.errstate(all="ignore"):
            expected = leaves(eval(call, names | {"w": W} | data(count)))
        for result, wanted in zip(session.run(data(count)).values(), expected, strict=True):
            tolerance = 1e-5 if result.dtype in (ox.float32, ox.complex64) else 1e-9
            assert_allclose(result.unwrap_numpy(), wanted, tolerance, tolerance, strict=True)


def each(calls):
    return pytest.mark.parametrize("call", calls.strip().replace("; ", "\n").splitlines())


@pytest.mark.filterwarnings("ignore:Degrees of freedom")
@each(CALLS)
def test_an_exported_call_gives_what_numpy_does(call):
    check_export(call, {"np": np, "operator": operator, "pd": pd})


LAZY = ox.argument(shape=("N",), dtype=ox.float64)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: np.unwrap(LAZY), "no counterpart of numpy.unwrap"),
        (lambda: np.linalg.tensorinv(LAZY), "numpy.linalg.tensorinv"),
        (lambda: np.frexp(LAZY), "ufunc frexp"),
        (lambda: np.add.reduceat(LAZY, [0]), "add.reduceat"),
        (lambda: np.unique(LAZY, equal_nan=False), "numpy.unique.*equal_nan"),
        (lambda: np.pad(LAZY, 1, "mean"), "numpy.pad with mode"),
        (lambda: np.ravel(LAZY, "K"), "order='K'"),
        (lambda: np.exp(LAZY, signature="d->d"), "exp with signature"),
        (lambda: np.add(W, LAZY, out=W), "cannot hold lazy items"),
        (lambda: np.add.at(W, [0], LAZY), "cannot hold lazy items"),
        (lambda: np.copyto(W, LAZY), "cannot hold lazy items"),
        (lambda: np.put(W, [0], LAZY), "cannot hold lazy items"),
        (lambda: np.exp(LAZY, out=LAZY.astype(int)), "float64 does not cast to int64"),
        (lambda: np.less.reduce(LAZY), "ufunc less"),
        (lambda: iter(LAZY), "unknown while tracing"),
    ],
)
def test_a_call_that_cannot_be_met_is_named(call, message):
    with pytest.raises(TypeError, match=message):
        call()


@each("np.choose(i - 1, [1, 2]); np.unravel_index(i + 4, (2, 2)); np.insert(i, 2, 0)")
def test_a_position_out_of_range_fails_the_run(call):
    i = ox.argument(shape=("N",), dtype=ox.int64)
    session = ox.Session(ox.build({"i": i}, {"y": leaves(eval(call, {"np": np, "i": i}))[0]}))
    with pytest.raises(RuntimeError, match=r"(choose|index|insert): \w+ \w+ is out of range"):
        session.run({"i": [0]})


@each("np.mean(x); np.mean(x, where=w > 0); np.var(x, ddof=2); np.average(x, weights=w)")
def test_statistics_skip_nulls(call):
    items, w = np.ma.masked_array([1, 9, 3, 7, 2], [0, 1, 0, 0, 0]), np.array([1, 2, 3, 4, 0])
    x = ox.argument(shape=(5,), dtype=ox.nint64)
    model = ox.build({"x": x}, {"y": eval(call, {"np": np, "x": x, "w": w})})
    wanted = eval(call, {"np": np, "x": items.compressed(), "w": w[~items.mask]})
    assert_allclose(ox.Session(model).run({"x": items})["y"].item(), wanted)


def test_another_library_gets_its_turn_at_values():
    assert isinstance(np.concatenate([ox.asarray(W), dask.array.ones(2)]), dask.array.Array)


@each("np.exp(x); np.add(w, x); np.reshape(x, -1); np.unwrap(x); np.stack(x); np.mean(x, 0)")
def test_a_call_on_values_is_numpys_own(call):
    names = {"np": np, "w": W}
    result = eval(call, names | {"x": ox.asarray(data(2)["x"])})
    assert type(result) is np.ndarray
    assert_array_equal(result, eval(call, names | data(2)), strict=True)


@pytest.mark.parametrize("left", [W, np.float32(2), np.ma.masked_array(W)], ids=type)
@pytest.mark.parametrize("right", [ox.asarray(W), ox.asarray(W).lazy()], ids=["value", "lazy"])
def test_an_operator_gives_our_array_and_leaves_numpys_alone(left, right):
    assert isinstance(left * right, ox.Array) and isinstance(operator.sub(left, right), ox.Array)
    if not np.ma.isMaskedArray(left):
        left += right
        assert isinstance(left, ox.Array)
    assert_array_equal(W, [0.5, -1, 2])


def test_a_value_can_be_written_to():
    x = ox.asarray([1.0, 4.0])
    assert np.sqrt(x, out=x) is x
    np.add.at(x, [0, 0], 1)
    assert x.tolist() == [3, 2] and x.item(1) == 2 and x[:1].item() == 3


@each(
    "np.clip(x, 0, 1, x); np.cumsum(x, 0, None, x); np.nan_to_num(x, False); np.place(x, x > 0, [7])"
)
def test_a_write_to_a_value_is_not_lost(call):
    wanted = np.array([2, np.nan, -1])
    x = ox.asarray(wanted)
    for target in (x, wanted):
        eval(call, {"np": np, "x": target})
    assert_array_equal(x, wanted)


def test_numpy_may_read_the_memory_of_an_empty_value():
    mask, items = ox.zeros((0, 3), dtype=ox.bool), ox.zeros((0, 3), dtype=ox.int64)
    assert np.select([mask], [items], 0.5).shape == (0, 3)


def test_a_list_keeps_its_own_operators():
    count, items = ox.asarray(2), [1]
    items += ox.asarray([5])
    assert count * [0] == [0] * count == [0, 0] and type(items) is list and len(items) == 2


def test_a_nullable_condition_keeps_its_nulls():
    x = ox.argument(shape=(3,), dtype=ox.nint64)
    session = ox.Session(ox.build({"x": x}, {"y": np.logical_not(x), "z": np.where(x > 0, 1, 2)}))
    results = session.run({"x": np.ma.masked_array([0, 1, 1], [0, 0, 1])})
    assert [y.tolist() for y in results.values()] == [[True, False, None], [2, 1, None]]


def test_numpy_reads_our_dtypes():
    dtypes = [ox.bool, ox.int8, ox.uint8, ox.float32, ox.complex64, ox.utf8, ox.nint8]
    assert "".join(dtype.kind for dtype in dtypes) == "biufcUi"
    assert np.issubdtype(ox.float32, np.floating) and np.dtype(ox.int8) == np.int8
    assert ox.int8 == np.int8 and ox.nint8 != np.int8 and ox.nint8 != np.dtype(np.int8)
    assert ox.int8 == "int8" and ox.int8 == np.dtype("i1") and ox.int8 not in ("f4", "text", None)
