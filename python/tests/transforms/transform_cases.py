"""Functions to differentiate and to map, each with operands at which it is smooth."""

from functools import partial

import numpy as np
import onnxarray as ox
from onnxarray import extra, fft, linalg, special

RANDOM = np.random.default_rng(0)
CASES = {}


words = str.split


def real(*shape):
    return RANDOM.normal(size=shape)


def within(low, high, *shape):
    return RANDOM.uniform(low, high, size=shape or (2, 3))


def cx(*shape):
    return real(*shape) + 1j * real(*shape)


def definite(x):
    return x @ x.conj().mT + np.eye(x.shape[-1])


def case(name, f, *operands):
    assert name not in CASES
    CASES[name] = (f, operands)


def assigned(x, key, value):
    x = x.copy()
    x[key] = value
    return x


def ints(*items):
    return ox.asarray(items, dtype=ox.int64)


ANALYTIC = words("""acos asin asinh atan atanh cos cosh exp expm1 log log10 log1p log2 negative positive
    reciprocal sin sinh sqrt square tan tanh abs sign conj real round""")
for name in ANALYTIC:
    case(name, getattr(ox, name), within(0.1, 0.4))
    # The formulas have special cases on the real axis.
    case(f"complex {name}", getattr(ox, name), np.append(cx(3) / 4, 0.3))
for name in ["ceil", "floor", "trunc"]:
    case(name, getattr(ox, name), within(0.1, 0.9))
case("acosh", ox.acosh, within(1.5, 3))
case("complex acosh", ox.acosh, np.append(cx(3), 2))
case("complex sin at 0", ox.sin, np.array([0j, 1j]))
case("imag", ox.imag, cx(3))
case("from parts", ox.complex, real(2, 3), real(3))
for name in words("add subtract multiply divide pow"):
    case(f"complex {name}", getattr(ox, name), cx(2, 3), cx(3))
    case(f"complex and real {name}", getattr(ox, name), cx(2, 1), within(1, 2, 3))
for (
    name
) in words("""add subtract multiply divide atan2 copysign floor_divide hypot logaddexp maximum
    minimum remainder"""):
    case(name, getattr(ox, name), real(2, 1, 3), real(2, 1))
case("pow", ox.pow, within(0.5, 2), real(3))
case("whole powers", lambda x: x**2 + x**3 + x**0 + x**-1 + x**1, real(4))
case("powers at 0", lambda x: x**2 + x**3 + x**0 + x**1, np.zeros(2))
case("complex whole powers", lambda z: z**2 + z**-3, cx(3))
ELEMENTWISE = set(CASES)
case("clip", ox.clip, real(2, 3), within(-1, -0.1, 3), within(0.1, 1, 2, 1))
case("where", lambda x, y: ox.where(x > 0, x * x, y), real(2, 3), real(3))
case("casts", lambda x: ox.astype(x, ox.complex128) * ox.astype(x * 5, ox.int32), real(4))
case("a constant", lambda x: ox.ones(x.dynamic_shape) * x.dynamic_size, real(2, 3))

for name in words("sum mean prod max min var std"):
    f = getattr(ox, name)
    case(name, lambda x, f=f: (f(x), f(x, axis=1), f(x, axis=(0, 2), keepdims=True)), real(2, 3, 2))
case("prod with zeros", lambda x: ox.prod(x, axis=1), np.array([[0, 2, 3.0], [0, 0, 3]]))
case("sum of nothing", lambda x: ox.sum(x, axis=0) + ox.prod(x, axis=0), real(0, 2))
case("complex reductions", lambda z: (ox.prod(z, axis=1), ox.mean(z), ox.var(z)), cx(2, 3))
case("cumulative_sum", lambda x: ox.cumulative_sum(x, axis=1, include_initial=True), real(2, 3))
case("cumulative_prod", lambda x: ox.cumulative_prod(x, axis=1), real(2, 4) * [1, 0, 1, 1])
case("complex cumulative_prod", lambda z: ox.cumulative_prod(z), cx(3))
case("diff", lambda x, y: ox.diff(x, n=2, prepend=y), real(2, 3), real(2, 1))

for a, b in [
    ((3,), (3,)),
    ((2, 3), (3,)),
    ((3,), (3, 2)),
    ((2, 3), (3, 4)),
    ((2, 2, 3), (3,)),
    ((3,), (2, 3, 4)),
    ((4, 2, 3), (3, 2)),
    ((2, 3), (4, 3, 2)),
    ((2, 1, 2, 3), (4, 3, 2)),
    ((2, 0), (0, 3)),
]:
    case(f"matmul {a} {b}", ox.matmul, real(*a), real(*b))
case("complex matmul", ox.matmul, cx(2, 3), cx(3, 2))
case("tensordot", lambda a, b: ox.tensordot(a, b, axes=([0], [1])), real(2, 3), real(4, 2))
case("vecdot", ox.vecdot, cx(2, 3), cx(3))
case("einsum", lambda a, b: extra.einsum("bii,ij->jb", a, b), real(2, 3, 3), real(3, 2))

case("reshape", lambda x: ox.reshape(x, (-1, 2)) * ox.reshape(x, -1)[:2], real(2, 3))
case("permute_dims", lambda x: ox.permute_dims(x, (1, 2, 0)), real(2, 3, 4))
case("unit axes", lambda x: ox.squeeze(x[None, :, :1], axis=2), real(2, 3))
case("broadcast_to", lambda x: ox.broadcast_to(x, (2, 3, 4)), real(3, 1))
case("broadcast_arrays", ox.broadcast_arrays, real(3, 1), real(2))
case("concat", lambda x, y: ox.concat([x, ox.ones((2, 1)), y, x], axis=1), real(2, 3), real(2, 2))
case("stack", lambda x, y: ox.stack([x, y], axis=1), real(2, 3), real(2, 3))
case("tile", lambda x: ox.tile(x, (2, 1, 3)), real(2, 3))
case("repeat", lambda x: (ox.repeat(x, 2, axis=1), ox.repeat(x, ints(2, 0), axis=0)), real(2, 3))
case("roll and flip", lambda x: ox.flip(ox.roll(x, 2, axis=1), axis=0), real(2, 3))
case("triangles", lambda x: ox.tril(x) - 2 * ox.triu(x, k=1), real(3, 3))
case("meshgrid", ox.meshgrid, real(2), real(3))
case("linspace", lambda a, b: ox.linspace(a, b, 4), real(), real())
case("full", lambda a: ox.full((2, 2), a), real())
case("slices", lambda x: (x[1:, :-1], x[-2:, 1:9], x[7:], x[::-1, ::2], x[2:0:-1]), real(3, 4))
case("lazy bounds", lambda x: x[x.dynamic_size // 2 :: 2], real(7))
case("items", lambda x: x[0, -1] * x[:, 1], real(2, 3))
case("repeated indices", lambda x: ox.take(x, ints(2, -1, 0), axis=1), real(2, 3))
case("indices from data", lambda x: x[:, ox.argsort(x, axis=1)[:, :2]], real(2, 3))
case("a fixed table", lambda x: x * ox.asarray(np.eye(3))[:, ox.argmax(x)], real(3))
case("points", lambda x: x[ints(0, 1, 0), ints(2, -1, 2)], real(2, 3, 2))
case("points from data", lambda x, y: x[ox.argmax(y), ox.argsort(y)], real(3, 3, 2), real(3))
case("take_along_axis", lambda x: ox.take_along_axis(x, ints([0, 0], [2, 1]), axis=1), real(2, 3))
case("a fixed mask", lambda x: x[ox.asarray([True, False, True])], real(3, 2))
case("a mask", lambda x: ox.sum(x[x > 0] ** 2), real(3, 4))
case("assigned slice", lambda x, y: assigned(x, np.s_[:, 1:], y), real(2, 3), real(2))
case("assigned steps", lambda x, y: assigned(x, np.s_[::2], y), real(5), real())
case("assigned twice", lambda x, y: assigned(x, ints(1, 3, 1), y), real(4), real(3))
case("assigned mask", lambda x, y: assigned(x, x > 0, y), real(2, 3), real())
case("assigned selection", lambda x: assigned(x, x > 0, x[x > 0] ** 2), real(6))
case("assigned at a peak", lambda x, y: assigned(x, ox.argmax(x), y), real(4), real())
case("sort", lambda x: ox.sort(x, axis=0, descending=True), real(4, 2))
case("complex sort", ox.sort, cx(4))
case("unique_values", lambda x: ox.sum(ox.unique_values(x) ** 2), real(4))
case("with_shape", lambda x: x.with_shape(("rows", 3)) ** 2, real(2, 3))

for name in words("fft ifft hfft irfft fftn ifftn irfftn fftshift"):
    case(name, getattr(fft, name), cx(2, 3))
for name in words("rfft ihfft rfftn"):
    case(name, getattr(fft, name), real(2, 5))
case("resized fft", lambda x: (fft.fft(x, n=6, axis=0, norm="ortho"), fft.rfft(x, n=2)), real(4, 3))

for name in words("erf sigmoid softmax log_softmax logsumexp median nan_to_num cov"):
    case(name, getattr(extra, name), real(2, 4))
GAPS = np.array([[0, np.nan, 0, 0], [0, 0, 0, 0]])
for name in words("sum prod mean max min var std median cumsum cumprod"):
    f = getattr(extra, f"nan{name}")
    case(f"nan{name}", lambda x, f=f: f(x + GAPS, axis=1), real(2, 4))
case("quantile", lambda x, q: extra.quantile(x, q, axis=1), real(2, 5), np.array([0.1, 0.6]))
case("nanquantile", lambda x: extra.nanquantile(x + GAPS, 0.3, axis=1), real(2, 4))
case("top_k", lambda x: extra.top_k(x, 2)[0], real(2, 4))
case("pad", lambda x, y: extra.pad(x, ((1, 0), (2, 1)), constant_values=y), real(2, 3), real())
for mode in ["edge", "reflect", "symmetric", "wrap"]:
    case(f"pad {mode}", lambda x, mode=mode: extra.pad(x, 2, mode), real(2, 3))
KNOTS = np.array([-1, 0, 0.5, 2])
case("interp", extra.interp, np.array([-3, -0.4, 0.2, 1.1, 3]), KNOTS, real(4))
case("sinc", np.sinc, np.array([0, 0.4]))
case("running maximum", np.maximum.accumulate, real(5, 2))
case("polyval", extra.polyval, real(3), real(2, 2))
case("convolve", extra.convolve, real(5), real(3))
case("windows", lambda x: extra.sliding_window_view(x, 2, axis=1), real(2, 4))
case("select", lambda x: extra.select([x > 0.5, x > 0], [x * x, -x], 1.0), real(8))
case("bincount", lambda w: extra.bincount(ints(0, 2, 2), w), real(3))
case("histogram", lambda w: extra.histogram(ox.asarray([0, 1, 1.5]), 2, weights=w)[0], real(3))
case("scatter_add", lambda x, y: extra.scatter_add(x, ints(1, 1, 0), y), real(2, 2), real(3, 2))
for name in words("sum mean min max"):
    f = getattr(extra, f"segment_{name}")
    case(f"segment_{name}", lambda x, f=f: f(x, ints(1, 0, 1, 5), 2), real(4, 2))

earlier = set(CASES)
for name in words("erfc erfinv ndtr log_ndtr log_expit"):
    case(name, getattr(special, name), np.array([-0.9, 0, 0.5]))
for name in words("ndtri logit entr"):
    case(name, getattr(special, name), np.array([0.1, 0.25, 0.5, 0.9]))
case("gammaln", special.gammaln, np.array([-2.5, -0.3, 0.01, 1, 2, 3.5, 9, 300]))
for name in words("xlogy xlog1py rel_entr"):
    case(name, getattr(special, name), within(0.5, 2), within(0.5, 2, 3))
case("xlogy at 0", special.xlogy, np.zeros(2), within(0.5, 2, 2))
for name in ["boxcox", "boxcox1p"]:
    case(name, getattr(special, name), within(0.5, 3, 2, 1), np.array([-1, 0, 0.01, 2]))
for name in ["gammainc", "gammaincc"]:
    case(name, partial(getattr(special, name), 2.5), within(0.5, 6))
case("betainc", lambda x: special.betainc(2.5, 1.5, x), within(0.1, 0.9))
ELEMENTWISE |= set(CASES) - earlier


def projections(vectors):
    """What no choice of the columns' phases changes."""
    return vectors[..., :, None, :] * ox.conj(vectors[..., None, :, :])


def of_svd(x):
    u, s, vh = linalg.svd(x, full_matrices=False)
    return s, projections(u), u @ vh


def of_full_svd(x):
    u, _, vh = linalg.svd(x)
    return u[:, 2:] @ ox.conj(u[:, 2:].mT), ox.conj(vh[2:].mT) @ vh[2:], projections(u[:, :2])


def of_complete_qr(x):
    q, r = linalg.qr(x, mode="complete")
    return q[:, :2], q[:, 2:] @ ox.conj(q[:, 2:].mT), r


def of_eigh(x):
    values, vectors = linalg.eigh(x)
    return values, projections(vectors)


earlier = set(CASES)
for kind, draw in [("real", real), ("complex", cx)]:
    for name in words("inv det slogdet eigvalsh eigvals eig svdvals"):
        case(f"{kind} {name}", getattr(linalg, name), draw(2, 3, 3))
    case(f"{kind} solve", linalg.solve, draw(2, 3, 3), draw(3, 2))
    case(f"{kind} eigh", of_eigh, draw(3, 3))
    case(f"{kind} cholesky", linalg.cholesky, definite(draw(3, 3)))
    for shape in [(3, 2), (2, 3)]:
        case(f"{kind} qr {shape}", linalg.qr, draw(*shape))
        case(f"{kind} svd {shape}", of_svd, draw(*shape))
        case(f"{kind} pinv {shape}", linalg.pinv, draw(*shape))
    case(f"{kind} vector_norm", linalg.vector_norm, draw(2, 3))
case("full svd", of_full_svd, real(4, 2))
case("complete qr", of_complete_qr, cx(4, 2))
case("upper cholesky", lambda x: linalg.cholesky(x, upper=True), definite(cx(2, 2)))
case("solve for a vector", linalg.solve, real(3, 3), cx(3))
case("matrix_power", lambda x: linalg.matrix_power(x, -2), real(2, 2))
case("matrix_rank", lambda x: x * linalg.matrix_rank(x), real(2, 2))
FACTORIZATIONS = set(CASES) - earlier | {"matrix_norm nuc", "matrix_norm 2"}
case("products", lambda x: (linalg.cross(x[0], x[1]), linalg.outer(x[0], x[1])), real(2, 3))
case("diagonals", lambda x: (linalg.trace(x), linalg.diagonal(x, offset=1)), real(3, 3))
for order in [1, 3, -1, np.inf]:
    case(f"vector_norm {order}", lambda x, order=order: linalg.vector_norm(x, ord=order), real(4))
for order in ["fro", "nuc", 2, 1]:
    case(
        f"matrix_norm {order}", lambda x, order=order: linalg.matrix_norm(x, ord=order), real(2, 3)
    )


def branch(x, y):
    return ox.cond(x[0] > 0, lambda: (ox.sqrt(x[0]) * y, x), lambda: (y * y, ox.ones_like(x)))


def recurrence(h, xs, w):
    def step(state, x):
        h, count = state
        return (ox.tanh(w @ h + x * count), count + 1), ox.sum(h * x)

    (h, _), ys = ox.scan(step, (h, 1), xs)
    return h, ys


def nested(xs):
    def row(total, x):
        last, _ = ox.scan(lambda s, item: (branch(item[None], s)[0] + item, None), total, x)
        return last, last

    return ox.scan(row, ox.asarray(0.5), xs)


BLOCK = ox.function(lambda x, w: (ox.tanh(x @ w) + x, ox.argmax(x)), name="block")

case("cond taken", branch, within(1, 2, 2), real(3))
case("cond not taken", branch, within(-2, -1, 2), real(3))
case("cond by row", branch, np.array([1e-3, 1]), real(3))
case("scan", recurrence, real(2), real(4, 2), real(2, 2))
case("scan of nothing", recurrence, real(2), real(0, 2), real(2, 2))
case("nested control", nested, real(2, 3))
case("function", lambda x, w: BLOCK(BLOCK(x, w)[0], w.mT)[0], real(3), real(3, 3))

# A factorization's graph is slow to load, so only first derivatives are checked on every case. The
# other tests take each method once: its other shapes and dtypes are made of the same primitives.
METHODS = {f"real {name}" for name in words("inv det slogdet solve cholesky eigh eig")}
METHODS |= {"real qr (3, 2)", "real svd (2, 3)", "real pinv (3, 2)", "complex inv"}
assert METHODS <= FACTORIZATIONS


def without(names):
    return [name for name in CASES if name not in names]
