"""Lists the nodes that each function of the standard exports to, in both math modes, as Markdown.

Sizes are symbolic, which takes the most nodes, and those of subgraphs count.
"""

import argparse
import inspect

import onnxarray as xp
from timing import count_nodes

DTYPES = ["float32", "float64", "int64"]
MODES = ["exact", "fast"]

# `x` and `y` are matrices, `v` and `w` vectors, `i` is a vector of positions and `c` a mask.
ARGUMENTS = {
    "x": (("N", "M"), None),
    "y": (("N", "M"), None),
    "v": (("K",), None),
    "w": (("L",), None),
    "i": (("K",), xp.int64),
    "c": (("N", "M"), xp.bool),
}

ONE = """abs acos acosh asin asinh atan atanh bitwise_invert ceil conj cos cosh exp expm1 flip floor
imag isfinite isinf isnan log log10 log1p log2 matrix_transpose negative nonzero ones_like positive
real reciprocal round sign signbit sin sinh sqrt square tan tanh tril triu trunc unique_all
unique_counts unique_inverse unique_values zeros_like empty_like"""
TWO = """add atan2 bitwise_and bitwise_left_shift bitwise_or bitwise_right_shift bitwise_xor
broadcast_arrays copysign divide equal floor_divide greater greater_equal hypot less less_equal
logaddexp maximum minimum multiply nextafter not_equal pow remainder subtract vecdot"""
ALONG = """all any argmax argmin argsort count_nonzero cumulative_prod cumulative_sum diff
expand_dims max mean min prod sort std sum var"""
OTHERS = """arange(i[0]); astype(x, int32); broadcast_to(v, (2, 1, v.dynamic_size)); clip(x, 0, 1)
clip(x, y, 9); concat([x, y]); eye(i[0]); full_like(x, 7); isin(x, v); isin(x, asarray([1, 2, 3]))
linspace(v[0], v[1], 5); logical_and(c, ~c); logical_not(c); logical_or(c, ~c); logical_xor(c, ~c)
matmul(x, y.mT); meshgrid(v, w); moveaxis(x, 0, 1); permute_dims(x, (1, 0)); repeat(v, 2)
repeat(v, i); reshape(x, (-1,)); roll(x, 1, axis=1); searchsorted(v, x)
searchsorted(asarray([1, 2, 3], dtype=x.dtype), x); squeeze(x[None, ...], axis=0); stack([x, y])
sum(v); take(x, i, axis=1); take_along_axis(x, i[None, :], axis=1); tensordot(x, y); tile(x, (2, 3))
where(c, x, y); where(c, x, 0); where(x > 0, x, 2 * x)"""

CALLS = sorted(
    [f"{name}(x)" for name in ONE.split()]
    + [f"{name}(x, y)" for name in TWO.split()]
    + [f"{name}(x, axis=1)" for name in ALONG.split()]
    + OTHERS.replace("\n", "; ").split("; ")
)


def graph(call, dtype, math):
    """The graph of a call, or None if its function does not take the dtype."""
    inputs = {
        name: xp.argument(shape=shape, dtype=own or getattr(xp, dtype))
        for name, (shape, own) in ARGUMENTS.items()
    }
    try:
        results = eval(call, dict(inspect.getmembers(xp)), inputs)
    except TypeError:
        return None
    results = results if isinstance(results, tuple | list) else [results]
    outputs = {f"result{k}": result for k, result in enumerate(results)}
    return xp.build(inputs, outputs, math=math).graph


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("calls", nargs="*", default=CALLS, help="such as 'tril(x, k=1)'")
    calls = parser.parse_args().calls

    columns = [(dtype, math) for dtype in DTYPES for math in MODES]
    graphs = {call: [graph(call, *column) for column in columns] for call in calls}
    counts = {call: [count_nodes(g) if g else 0 for g in row] for call, row in graphs.items()}
    print("| Nodes |", " | ".join(map(", ".join, columns)), "|")
    print("|---|" + "---:|" * len(columns))
    for call in sorted(counts, key=lambda call: -sum(counts[call])):
        print(f"| `{call}` |", " | ".join(str(count or "") for count in counts[call]), "|")


if __name__ == "__main__":
    main()
