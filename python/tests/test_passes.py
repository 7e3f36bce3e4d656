"""Each pattern that export rewrites, in many spellings and with near misses, against NumPy."""

import itertools
import math
import random
import warnings

import numpy as np
import onnxarray as ox
import onnxruntime
import pytest

SIZES = pytest.mark.parametrize("size", ["N", None, 5], ids=["named", "anonymous", "fixed"])
KEEP = {"axis": -1, "keepdims": True}


def table(cases):
    return pytest.mark.parametrize("case", cases.values(), ids=cases)


def normal(*shape, seed=0, dtype=np.float32):
    return np.random.default_rng(seed).standard_normal(shape).astype(dtype)


def operators(function, size, *samples, **options):
    """Exports `function` with `size` for each axis of size 5, and checks it against NumPy."""

    def export(**other):
        inputs = {
            f"x{i}": ox.argument(shape=tuple(size if n == 5 else n for n in x.shape), dtype=x.dtype)
            for i, x in enumerate(samples)
        }
        return ox.build(inputs, {"y": function(ox, *inputs.values())}, **(options | other))

    model = export()
    assert model == export()
    is_too_new = options.get("opset", 21) > 22 and onnxruntime.__version__.startswith("1.22")
    loadable = export(opset=22) if is_too_new else model
    session = onnxruntime.InferenceSession(loadable.SerializeToString())
    (actual,) = session.run(None, {f"x{i}": x for i, x in enumerate(samples)})
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)
        expected = function(np, *(x.copy() for x in samples))
    tolerance = 1e-4 if actual.dtype == np.float32 else 1e-12
    np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=tolerance, strict=True)
    return [node.op_type for node in model.graph.node]


# Columns

WIDTH = 20


def scaled(xp, c, j):
    c = xp.where(xp.isnan(c), 0.01 * j, c)
    return (xp.clip(c, -1.0, 1.0) - 0.001 * j) / (1.0 + 0.01 * j)


def features(xp, columns):
    pairs = [(scaled(xp, c, j), xp.log(1.0 + xp.abs(c))) for j, c in enumerate(columns)]
    return list(itertools.chain(*pairs))


def with_gaps(x):
    return np.where(x > 1.2, np.nan, x)


def assigned(y, columns, key, order=list):
    for j in order(range(len(columns))):
        y[key(j)] = columns[j]
    return y


def length(x):
    return len(x) if isinstance(x, np.ndarray) else x.dynamic_shape[0]


def blank(create, x):
    return create((length(x), 2 * WIDTH))


def shuffled(items):
    return random.Random(0).sample(items, len(items))


def column(j):
    return np.s_[:, j]


def strip(j):
    return np.s_[:, j : j + 1]


READS = {
    "index": lambda xp, x: [x[:, j] for j in range(WIDTH)],
    "negative": lambda xp, x: [x[..., j - WIDTH] for j in range(WIDTH)],
    "unstack": lambda xp, x: xp.unstack(x, axis=1),
    "rows of the transpose": lambda xp, x: [x.T[j, :] for j in range(WIDTH)],
    "squeezed": lambda xp, x: [xp.squeeze(x[strip(j)], axis=1) for j in range(WIDTH)],
    "flattened": lambda xp, x: [xp.reshape(x[strip(j)], (-1,)) for j in range(WIDTH)],
}
JOINS = {
    "stack": lambda xp, x, cs: xp.stack(cs, axis=1),
    "stack.T": lambda xp, x, cs: xp.stack(cs).T,
    "None": lambda xp, x, cs: xp.concat([c[:, None] for c in cs], axis=1),
    "expand_dims": lambda xp, x, cs: xp.concat([xp.expand_dims(c, axis=-1) for c in cs], axis=-1),
    "reshape": lambda xp, x, cs: xp.concat([xp.reshape(c, (-1, 1)) for c in cs], axis=1),
    "zeros": lambda xp, x, cs: assigned(blank(xp.zeros, x), cs, column),
    "empty, backward": lambda xp, x, cs: assigned(blank(xp.empty, x), cs, column, reversed),
    "zeros, shuffled": lambda xp, x, cs: assigned(blank(xp.zeros, x), cs, column, shuffled),
    "zeros, negative": lambda xp, x, cs: assigned(
        blank(xp.zeros, x), cs, lambda j: column(j - len(cs))
    ),
}
STRIP_READS = {
    "slice": lambda xp, x: [x[strip(j)] for j in range(WIDTH)],
    "negative": lambda xp, x: [x[:, j : j + 1 or None] for j in range(-WIDTH, 0)],
    "None": lambda xp, x: [x[:, j, None] for j in range(WIDTH)],
    "reshape": lambda xp, x: [xp.reshape(x[:, j], (-1, 1)) for j in range(WIDTH)],
    "take": lambda xp, x: [xp.take(x, xp.asarray([j]), axis=1) for j in range(WIDTH)],
}
STRIP_JOINS = {
    "concat": lambda xp, x, cs: xp.concat(cs, axis=1),
    "one by one": lambda xp, x, cs: [*itertools.accumulate(cs, lambda *p: xp.concat(p, axis=1))][
        -1
    ],
    "squeezed": lambda xp, x, cs: xp.stack([c[:, 0] for c in cs], axis=1),
    "zeros": lambda xp, x, cs: assigned(blank(xp.zeros, x), cs, strip),
    "empty, shuffled": lambda xp, x, cs: assigned(blank(xp.empty, x), cs, strip, shuffled),
}
SPELLINGS = {
    f"{kind}: {read} and {join}": (reads[read], joins[join])
    for kind, reads, joins in [("vectors", READS, JOINS), ("strips", STRIP_READS, STRIP_JOINS)]
    for read, join in itertools.product(reads, joins)
}


@SIZES
@table(SPELLINGS)
def test_columns_are_computed_together(case, size):
    read, join = case
    x = with_gaps(normal(5, WIDTH, dtype=np.float64))
    assert len(operators(lambda xp, x: join(xp, x, features(xp, read(xp, x))), size, x)) <= 12


@SIZES
@pytest.mark.parametrize("join", ["stack", "concat"])
def test_rows_are_computed_together(join, size):
    def function(xp, x):
        rows = [x[j, :] if join == "stack" else x[j : j + 1, :] for j in range(WIDTH)]
        return getattr(xp, join)(features(xp, rows))

    assert len(operators(function, size, with_gaps(normal(WIDTH, 5, dtype=np.float64)))) <= 12


@SIZES
@pytest.mark.parametrize("order", [list, reversed, shuffled])
@pytest.mark.parametrize("key", [column, strip])
def test_columns_that_are_updated_in_place_are_computed_together(key, order, size):
    def function(xp, x):
        y = xp.asarray(x, copy=True)
        for j in order(range(WIDTH)):
            y[key(j)] = scaled(xp, y[key(j)], j)
        return y

    def by_hand(xp, x):
        return scaled(xp, x, xp.asarray(np.arange(WIDTH, dtype=np.float64)))

    x = with_gaps(normal(5, WIDTH, dtype=np.float64))
    assert operators(function, size, x) == operators(by_hand, size, x)


@pytest.mark.parametrize("rounds", [[(0, 2), (1, 2)], [(0, 1), (0, 1)]], ids=["evens", "twice"])
def test_a_second_round_of_assignments_reaches_through_the_first(rounds):
    def function(xp, x):
        y = xp.asarray(x, copy=True)
        for start, step in rounds:
            for j in range(start, 300, step):
                y[:, j] = y[:, j] * (j + 2.0)
        return y

    assert set(operators(function, "N", normal(5, 300))) == {"Mul"}


def test_columns_that_mix_at_random_are_not_followed_down_every_path():
    def function(xp, x):
        rng, columns = random.Random(0), xp.unstack(x, axis=1)
        for _ in range(40):
            columns = [xp.sin(c - rng.choice(columns) / 4) for c in shuffled(columns)]
        return xp.stack(columns, axis=1)

    assert len(operators(function, "N", normal(5, 16))) < 2000


def running_totals(xp, x):
    y = xp.asarray(x, copy=True)
    for j in range(1, 6):
        y[:, j] = y[:, j] + y[:, j - 1]
    return y


def overwritten(xp, x):
    y = xp.zeros_like(x)
    for j in [0, 3, 1, 3, 0]:
        y[:, j] = y[:, j] * 2.0 + x[:, 5 - j]
    return y


def lanes(lane):
    return lambda xp, x: xp.stack([lane(xp, x, j) for j in range(6)], axis=1)


@SIZES
@table(
    {
        "another step each": lanes(lambda xp, x, j: [xp.sin, xp.cos, xp.abs][j // 2](x[:, j])),
        "operands swapped": lanes(lambda xp, x, j: x[:, j] - j if j % 2 else j - x[:, j]),
        "columns repeated": lanes(lambda xp, x, j: x[:, j * j % 6] * j + x[:, 0]),
        "two sources": lanes(lambda xp, x, j: xp.exp([x, -x][j % 2][:, j])),
        "own mean": lanes(lambda xp, x, j: x[:, j] - xp.mean(x[:, j])),
        "rows reversed": lanes(lambda xp, x, j: xp.exp(x[:: (-1) ** j, j])),
        "limits that cross": lanes(lambda xp, x, j: xp.minimum(xp.maximum(x[:, j], j - 3.0), 0.5)),
        "running totals": running_totals,
        "overwritten": overwritten,
    }
)
def test_unlike_columns_keep_their_values(case, size):
    operators(case, size, with_gaps(normal(5, 6, dtype=np.float64)))


# Attention


def softmax(xp, x):
    e = xp.exp(x - xp.max(x, **KEEP))
    return e / xp.sum(e, **KEEP)


def norm(xp, x):
    c = x - xp.mean(x, **KEEP)
    return c / xp.sqrt(xp.mean(c * c, **KEEP) + 1e-5)


def weights(xp, seed, *shape):
    return xp.asarray(normal(*shape, seed=seed) / np.float32(math.sqrt(shape[0])))


def sliced(xp, x, seed, count):
    whole, width = x @ weights(xp, seed, 24, 24), 24 // count
    return [whole[..., start : start + width] for start in range(0, 24, width)]


def indexed(xp, x, seed, count):
    whole = xp.reshape(x @ weights(xp, seed, 24, 24), (2, -1, count, 24 // count))
    return [whole[:, :, head, :] for head in range(count)]


def separate(xp, x, seed, count):
    return [x @ weights(xp, 10 * seed + head, 24, 24 // count) for head in range(count)]


def attention(xp, x, split=sliced, count=4, mask=lambda scores: scores, seed=0):
    parts = zip(*(split(xp, x, seed + i, count) for i in range(3)), strict=True)
    return xp.concat([softmax(xp, mask(q @ k.mT / math.sqrt(6))) @ v for q, k, v in parts], axis=-1)


@SIZES
@pytest.mark.parametrize("count", [2, 6])
@pytest.mark.parametrize("masking", ["none", "added", "chosen"])
@pytest.mark.parametrize("split", [sliced, indexed, separate])
def test_heads_are_computed_together(split, masking, count, size):
    def function(xp, x, allowed):
        masks = {
            "none": lambda scores: scores,
            "added": lambda scores: scores + xp.astype(~allowed, xp.float32) * -1e9,
            "chosen": lambda scores: xp.where(allowed, scores, -1e9),
        }
        return attention(xp, x, split, count, masks[masking])

    found = operators(function, size, normal(2, 5, 24), np.tri(5, dtype=bool), math="fast")
    assert (found.count("Softmax"), found.count("MatMul")) == (1, 5)
    assert len(found) <= (14 if masking == "none" else 18)


@SIZES
def test_a_transformer_is_about_as_small_as_by_hand(size):
    def transformer(xp, x):
        for seed in range(0, 24, 6):
            x = x + attention(xp, norm(xp, x), seed=seed) @ weights(xp, seed + 3, 24, 24)
            h = norm(xp, x) @ weights(xp, seed + 4, 24, 48)
            x = x + h / (1.0 + xp.exp(-h)) @ weights(xp, seed + 5, 48, 24)
        return x

    assert len(operators(transformer, size, normal(2, 5, 24), math="fast")) <= 110


def test_unlike_heads_keep_their_values():
    def uneven(xp, x, seed, count):
        whole = x @ weights(xp, seed, 24, 24)
        return [whole[..., a:b] for a, b in [(0, 6), (4, 10), (10, 14), (18, 24)]]

    operators(lambda xp, x: attention(xp, x, uneven), "N", normal(2, 5, 24), math="fast")


# Formulas


def shifted(xp, x):
    return x - xp.max(x, **KEEP)


def total(xp, x):
    return xp.sum(xp.exp(x), **KEEP)


FORMULAS = {
    "Softmax": [
        softmax,
        lambda xp, x: xp.exp(x) / total(xp, x),
        lambda xp, x: xp.exp(x) * (1 / total(xp, x)),
        lambda xp, x: xp.reciprocal(total(xp, x)) * xp.exp(x),
        lambda xp, x: xp.exp(x) * total(xp, x) ** -1,
        lambda xp, x: xp.exp(x) / xp.sum(xp.exp(x), axis=0),
        lambda xp, x: (e := xp.exp(x - xp.max(x, axis=1)[:, None])) / xp.sum(e, axis=1)[..., None],
        lambda xp, x: (e := xp.exp(x)) / xp.reshape(xp.sum(e, axis=1), (-1, 1)),
        lambda xp, x: (e := xp.exp(x - xp.max(x))) / xp.sum(e, **KEEP),
        lambda xp, x: softmax(xp, x.T).T,
        lambda xp, x: xp.exp(x - xp.log(total(xp, x))),
    ],
    "LogSoftmax": [
        lambda xp, x: x - xp.log(total(xp, x)),
        lambda xp, x: (s := shifted(xp, x)) - xp.log(total(xp, s)),
        lambda xp, x: x - (xp.max(x, **KEEP) + xp.log(total(xp, shifted(xp, x)))),
        lambda xp, x: x - xp.log(total(xp, shifted(xp, x))) - xp.max(x, **KEEP),
        lambda xp, x: x - xp.log(xp.sum(xp.exp(x), axis=-1))[:, None],
        lambda xp, x: xp.log(softmax(xp, x)),
    ],
    "Sigmoid": [
        lambda xp, x: 1 / (1 + xp.exp(-x)),
        lambda xp, x: xp.reciprocal(xp.exp(-x) + 1),
        lambda xp, x: (1 + xp.exp(-1 * x)) ** -1,
        lambda xp, x: xp.exp(x) / (1 + xp.exp(x)),
    ],
    "Sigmoid Mul": [
        lambda xp, x: x / (1 + xp.exp(-x)),
        lambda xp, x: x * (1 / (1 + xp.exp(-x))),
        lambda xp, x: x * xp.exp(x) / (xp.exp(x) + 1),
    ],
    "Mul Sigmoid": [lambda xp, x: 1 / (1 + xp.exp(-1.702 * x))],
    "Gemm": [
        lambda xp, x: x @ weights(xp, 1, 8, 3) + weights(xp, 2, 3),
        lambda xp, x: weights(xp, 2, 1, 3) + x @ weights(xp, 1, 3, 8).T,
        lambda xp, x: x @ weights(xp, 1, 8, 3) - weights(xp, 2, 3),
        lambda xp, x: x @ weights(xp, 1, 8, 8) + x,
        lambda xp, x: x @ weights(xp, 1, 8, 3) / 4 + 1,
    ],
    "ReduceMean": [
        lambda xp, x: xp.sum(x, axis=1) / 8,
        lambda xp, x: xp.sum(x, axis=1) * (1 / 8),
        lambda xp, x: xp.sum(x, axis=0) / xp.astype(xp.asarray(length(x)), xp.float32),
    ],
}


@SIZES
@table({f"{name} {i}": (name, f) for name, fs in FORMULAS.items() for i, f in enumerate(fs)})
def test_fast_math_makes_one_operator_of_a_formula(case, size):
    names, function = case
    assert operators(function, size, normal(5, 8), math="fast") == names.split()
    assert not {"Softmax", "LogSoftmax", "Gemm"} & {*operators(function, size, normal(5, 8))}


MOMENTS = {
    "mean": lambda xp, x: (c := x - xp.mean(x, **KEEP), xp.mean(c * c, **KEEP)),
    "power": lambda xp, x: (c := x - xp.mean(x, **KEEP), xp.mean(c**2, **KEEP)),
    "square": lambda xp, x: (c := x - xp.mean(x, **KEEP), xp.mean(xp.square(c), **KEEP)),
    "var": lambda xp, x: (x - xp.mean(x, **KEEP), xp.var(x, **KEEP)),
    "share": lambda xp, x: (c := x - xp.sum(x, **KEEP) * 0.125, xp.sum(c**2, **KEEP) * 0.125),
    "late None": lambda xp, x: (
        c := x - (xp.sum(x, axis=-1) / 8)[..., None],
        (xp.sum(c * c, axis=-1) / 8)[..., None],
    ),
    "sum": lambda xp, x: (c := x - xp.sum(x, **KEEP) / 8, xp.sum(c * c, **KEEP) / 8),
    "None": lambda xp, x: (x - xp.mean(x, axis=-1)[..., None], xp.var(x, axis=-1)[..., None]),
}
SCALINGS = {
    "quotient": lambda xp, c, v, g: c / xp.sqrt(v) * g,
    "reciprocal": lambda xp, c, v, g: c * (1 / xp.sqrt(v)) * g,
    "gain first": lambda xp, c, v, g: g * c / xp.sqrt(v),
    "gain over root": lambda xp, c, v, g: c * (g / v**0.5),
    "power": lambda xp, c, v, g: c * v**-0.5 * g,
    "root of reciprocal": lambda xp, c, v, g: g * (c * xp.sqrt(1 / v)),
}


@SIZES
@pytest.mark.parametrize("scaling", SCALINGS.values(), ids=SCALINGS)
@table(MOMENTS)
def test_fast_math_makes_one_operator_of_a_layer_norm(case, scaling, size):
    def function(xp, x, gain):
        centred, variance = case(xp, x)
        return scaling(xp, centred, variance + 1e-5, gain) + weights(xp, 2, 8)

    samples = normal(2, 5, 8), normal(8, seed=1)
    assert operators(function, size, *samples, math="fast", opset=23) == ["LayerNormalization"]


@pytest.mark.parametrize("shape", [(8,), (1, 8), ()])
def test_a_layer_norm_is_centred_first_at_older_opsets(shape):
    def function(xp, x):
        return xp.asarray(normal(*shape, seed=1)) * norm(xp, x) - xp.asarray(normal(*shape))

    found = operators(function, "N", normal(5, 8), math="fast")
    assert found == ["ReduceMean", "Sub", "LayerNormalization"]


def deviation(xp, x, **options):
    return xp.sqrt(xp.var(x, **KEEP | options) + 1e-5)


@table(
    {
        "total across": lambda xp, x: xp.exp(x) / xp.sum(xp.exp(x), axis=1),
        "total of others": lambda xp, x: xp.exp(x) / total(xp, -x),
        "shifted above only": lambda xp, x: xp.exp(shifted(xp, x)) / total(xp, x),
        "shift added": lambda xp, x: x + xp.max(x, **KEEP) - xp.log(total(xp, shifted(xp, x))),
        "shift forgotten": lambda xp, x: x - xp.log(total(xp, shifted(xp, x))),
        "two, not one": lambda xp, x: 1 / (2 + xp.exp(-x)),
        "bias that widens": lambda xp, x: x @ weights(xp, 1, 8, 1) + weights(xp, 2, 3),
        "product subtracted": lambda xp, x: weights(xp, 2, 3) - x @ weights(xp, 1, 8, 3),
        "another count": lambda xp, x: xp.sum(x, axis=1) / 7,
        "not centred": lambda xp, x: x / deviation(xp, x),
        "corrected": lambda xp, x: (x - xp.mean(x, **KEEP)) / deviation(xp, x, correction=1),
        "variance across": lambda xp, x: (x - xp.mean(x, **KEEP)) / deviation(xp, x, axis=0),
        "epsilon outside": lambda xp, x: (x - xp.mean(x, **KEEP)) / (xp.std(x, **KEEP) + 0.1),
    }
)
def test_near_misses_are_not_fused(case):
    found = operators(case, "N", normal(8, 8), math="fast", opset=23)
    assert not {"Softmax", "LogSoftmax", "Sigmoid", "Gemm", "LayerNormalization"} & {*found}


@table(
    {
        "shift across": lambda xp, x: softmax(xp, x - xp.max(x, axis=0)),
        "shift that widens": lambda xp, x: softmax(xp, x[:1] - x[:, :1]),
        "gain for each row": lambda xp, x: norm(xp, x) * weights(xp, 1, 8, 1),
        "two gains": lambda xp, x: norm(xp, x) * weights(xp, 1, 8) * weights(xp, 2, 8),
        "gain after bias": lambda xp, x: (norm(xp, x) + weights(xp, 1, 8)) * weights(xp, 2, 8),
        "norm subtracted": lambda xp, x: weights(xp, 1, 8) - norm(xp, x),
        "weights shared": lambda xp, x: x @ (w := weights(xp, 1, 8, 8)) * 3 + w,
        "scalar over product": lambda xp, x: 3 / (xp.abs(x) @ xp.abs(weights(xp, 1, 8, 8))),
    }
)
def test_what_surrounds_a_formula_is_kept(case):
    operators(case, "N", normal(8, 8), math="fast", opset=23)


# Layout


@SIZES
@table(
    {
        "transposes": (lambda xp, x: xp.exp(x.mT).mT, "Exp"),
        "two operands": (lambda xp, x: (xp.exp(x.mT) * x.mT).mT, "Exp Mul"),
        "constant": (lambda xp, x: (x.mT * weights(xp, 0, 4, 1)).mT, "Mul"),
        "moved axes": (lambda xp, x: xp.moveaxis(-xp.moveaxis(x, 0, 2), 2, 0), "Neg"),
        "reduced": (lambda xp, x: xp.prod(x.mT, axis=1), "ReduceProd"),
        "flattened": (lambda xp, x: xp.reshape(xp.exp(xp.reshape(x, (-1,))), (-1, 3, 4)), "Exp"),
        "rows": (lambda xp, x: xp.reshape(xp.reshape(x, (-1, 4)) * 2, (-1, 3, 4)), "Mul"),
        "unit axis": (lambda xp, x: xp.exp(x[:, None, ...])[:, 0, ...], "Exp"),
        "not undone": (lambda xp, x: xp.moveaxis(xp.exp(x.mT), 0, 1), "Exp Transpose"),
        "other rows": (lambda xp, x: xp.reshape(-xp.reshape(x, (-1, 2)), (-1, 6)), "Neg Reshape"),
    }
)
def test_movements_cancel_across_arithmetic(case, size):
    function, names = case
    assert operators(function, size, normal(5, 3, 4)) == names.split()


# Selections

REDUCTIONS = {
    **{
        name: lambda xp, kept, name=name: getattr(xp, name)(kept)
        for name in ["sum", "mean", "var", "std", "max", "min", "prod"]
    },
    "any": lambda xp, kept: xp.any(kept > 0.5),
    "all": lambda xp, kept: xp.all(kept > -9),
    "count_nonzero": lambda xp, kept: xp.count_nonzero(kept > 0),
    "size": lambda xp, kept: np.int64(kept.size) if xp is np else kept.dynamic_size,
    "steps between": lambda xp, kept: xp.sum(xp.exp(kept) * kept + 1),
    "range": lambda xp, kept: xp.max(kept) - xp.min(kept),
    "deviations": lambda xp, kept: xp.sum(xp.abs(kept - xp.mean(kept))),
    "first axis": lambda xp, kept: xp.sum(kept, axis=0, keepdims=True),
}
MASKS = {
    "vector": lambda xp, x: x[:, 0][x[:, 0] < 1],
    "matrix": lambda xp, x: x[x < 1],
    "rows": lambda xp, x: x[~xp.any(xp.isnan(x), axis=1)],
    "none selected": lambda xp, x: x[x < -9],
}


@SIZES
@pytest.mark.parametrize("select", MASKS)
@pytest.mark.parametrize("reduction", REDUCTIONS)
def test_a_selection_is_reduced_without_gathering_it(reduction, select, size):
    if select == "none selected" and reduction in ["max", "min", "range"]:
        select = "matrix"
    x = normal(5, 3, dtype=np.float64)
    x[1, 0], x[3, 0] = np.nan, np.nan
    found = operators(lambda xp, x: REDUCTIONS[reduction](xp, MASKS[select](xp, x)), size, x)
    assert "Compress" not in found


@table(
    {
        "in order": lambda xp, x: xp.sum(xp.cumulative_sum(x[x > 0])),
        "position": lambda xp, x: xp.argmax(x[x > 0]),
        "other axis": lambda xp, x: xp.sum(x[x[:, 0] > 0], axis=1),
        "also returned": lambda xp, x: x[x > 0] - xp.sum(x[x > 0]),
        "two masks": lambda xp, x: xp.sum(x[x == 3] * x[x < -5]),
        "guarded division": lambda xp, x: xp.sum(12 // x[x != 0]),
    }
)
def test_a_selection_that_is_needed_is_gathered(case):
    assert "Compress" in operators(case, "N", np.arange(-7, 8).reshape(5, 3))


@table(
    {
        "logarithm": lambda xp, x: xp.sum(xp.log(x[x > 0])),
        "root": lambda xp, x: xp.max(xp.sqrt(x[x > 0])),
        "quotient": lambda xp, x: xp.prod(1 / x[x != 0]),
    }
)
def test_fast_math_ignores_what_steps_make_of_unselected_items(case):
    assert "Compress" not in operators(case, "N", np.arange(-2.0, 3.0), math="fast")


# All passes


@table(
    {
        "part of a join": lambda a, b: ox.concat([a, b], axis=1)[:, :2],
        "column of a join": lambda a, b: ox.concat([a, b], axis=1)[:, 0],
        "merged columns": lambda a, b: ox.stack([-x[:, j] for x in (a, b) for j in (0, 1)], axis=1),
        "broadcast": lambda a, b: ox.broadcast_arrays(a, b)[0] + a,
        "reshape undone": lambda a, b: ox.reshape(ox.reshape(b, (-1, 4)), (-1, 2)),
        "reshape undone later": lambda a, b: ox.reshape(-ox.reshape(b, (-1, 4)), (-1, 2)),
        "squeeze undone": lambda a, b: ox.squeeze(a, axis=0)[None, :],
        "merged rows": lambda a, b: ox.stack([ox.exp(a[j, :]) for j in range(3)]),
    }
)
def test_a_run_on_sizes_that_do_not_fit_still_fails(case):
    a, b = (ox.argument(shape=(size, 2), dtype=ox.float32) for size in "NM")
    session = ox.Session(ox.build({"a": a, "b": b}, {"y": case(a, b)}))
    with pytest.raises(RuntimeError):
        session.run({"a": normal(2, 2), "b": normal(3, 2)})


@pytest.mark.parametrize("mode", ["exact", "fast"])
@table(
    {
        "heads": lambda x: attention(ox, norm(ox, x)),
        "columns": lambda x: ox.stack(features(ox, ox.unstack(x, axis=-1)), axis=-1),
        "selection": lambda x: ox.var(ox.exp(x[x > 0])),
    }
)
def test_a_part_that_is_traced_twice_exports_as_one_that_is_shared(case, mode):
    x = ox.argument(shape=(None, None, 24), dtype=ox.float32)
    first, second = case(x), case(x)
    shared, twice = (ox.build({"x": x}, {"y": first * y}, math=mode) for y in (first, second))
    assert shared == twice
