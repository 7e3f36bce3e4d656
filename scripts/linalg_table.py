"""Prints the table of docs/linalg.md: each function's accuracy and time, beside NumPy's."""

import argparse
import os
import time
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

# NumPy's BLAS reads this as it loads.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
import onnx
import onnxarray as ox
from numpy.typing import NDArray

Matrices = NDArray[Any]
SHAPES = [(1, 10, 10), (1, 100, 100), (1000, 4, 4)]


def relative(error: Matrices, scale: Matrices) -> float:
    return float(np.linalg.norm(error.ravel()) / np.linalg.norm(scale.ravel()))


def unitarity(q: Matrices) -> float:
    identity = np.eye(q.shape[-1])
    return relative(q.conj().mT @ q - identity, identity)


def eigen_residual(a: Matrices, values: Matrices, vectors: Matrices) -> float:
    return relative(a @ vectors - vectors * values[:, None], a)


def inverse_residual(a: Matrices, x: Matrices) -> float:
    return relative(a @ x - np.eye(a.shape[-1]), np.linalg.norm(a, 2, (-2, -1)) * x)


def solution_residual(a: Matrices, b: Matrices, x: Matrices) -> float:
    return relative(a @ x - b, np.linalg.norm(a, 2, (-2, -1)) * x)


class Row(NamedTuple):
    name: str
    method: str
    # The error, from the operands and the results. Without it, results are compared with NumPy's.
    residual: Callable[..., float] | None = None
    operands: Callable[[Matrices], tuple[Matrices, ...]] = lambda a: (a,)
    constants: tuple[int, ...] = ()


def hermitian(a: Matrices) -> tuple[Matrices]:
    return (a + a.conj().mT,)


ROWS = [
    Row("solve", "LU, partial pivoting", solution_residual, lambda a: (a, a[..., :1] + 1)),
    Row("inv", "LU, partial pivoting", inverse_residual),
    Row("det", "LU, partial pivoting"),
    Row("slogdet", "LU, partial pivoting"),
    Row(
        "cholesky",
        "Cholesky, by rows",
        lambda a, lower: relative(lower @ lower.conj().mT - a, a),
        lambda a: (a @ a.conj().mT + np.eye(a.shape[-1]),),
    ),
    Row("qr", "Householder", lambda a, q, r: max(relative(q @ r - a, a), unitarity(q))),
    Row(
        "eigh",
        "tridiagonal, divide and conquer",
        lambda a, values, vectors: max(eigen_residual(a, values, vectors), unitarity(vectors)),
        hermitian,
    ),
    Row("eigvalsh", "as `eigh`", None, hermitian),
    Row(
        "svd",
        "bidiagonal, divide and conquer",
        lambda a, u, s, vh: max(relative(u * s[:, None] @ vh - a, a), unitarity(u), unitarity(vh)),
    ),
    Row("svdvals", "as `svd`"),
    Row("pinv", "`svd`", inverse_residual),
    Row("matrix_rank", "`svdvals`"),
    Row("eig", "balancing, Hessenberg, shifted QR", eigen_residual),
    Row("eigvals", "balancing, Hessenberg, shifted QR"),
    Row("matrix_power", "repeated squaring", constants=(10,)),
    Row("matrix_norm", "scaled sum; `svdvals` for ±2 and `nuc`"),
    Row("vector_norm", "scaled sum"),
    Row("diagonal", "one gather"),
    Row("trace", "sum of `diagonal`"),
    Row("outer", "broadcast product", None, lambda a: (a[:, 0].ravel(), a[0, 1])),
    Row("cross", "gathers and products", None, lambda a: (a[..., :3].copy(), a[..., 1:4].copy())),
]


def results(library: Any, row: Row, operands: Any) -> tuple[Any, ...]:
    found = getattr(library.linalg, row.name)(*operands, *row.constants)
    return found if isinstance(found, tuple) else (found,)


def error(row: Row, a: Matrices) -> str:
    """In units of the machine epsilon."""
    operands, eps = row.operands(a), np.finfo(float).eps
    ours = [y.to_numpy() for y in results(ox, row, map(ox.asarray, operands))]
    theirs = results(np, row, operands)
    if row.residual:
        mine, other = (row.residual(*operands, *found) / eps for found in (ours, theirs))
        return f"{mine:.1f} ({other:.1f})"
    x, y = (np.sort(np.atleast_1d(found[-1])) for found in (ours, theirs))
    return f"Δ {relative(x - y, y) / eps:.1f}"


def milliseconds(function: Callable[[], object], repeats: int) -> str:
    def batch(count: int) -> float:
        start = time.process_time()
        for _ in range(count):
            function()
        return (time.process_time() - start) / count

    count = max(1, int(0.005 / max(batch(1), 1e-6)))
    return f"{float(f'{min(batch(count) for _ in range(repeats)) * 1e3:.2g}'):g}"


def node_count(graph: onnx.GraphProto) -> int:
    bodies = (field.g for node in graph.node for field in node.attribute if field.HasField("g"))
    return len(graph.node) + sum(map(node_count, bodies))


def measure(row: Row, stacks: list[Matrices], repeats: int) -> list[str]:
    nodes, times = [], []
    for a in stacks:
        operands = row.operands(a)
        values = {f"x{i}": ox.asarray(x) for i, x in enumerate(operands)}
        inputs = {
            name: ox.argument(shape=("N", *x.shape[1:]) if x.ndim > 1 else (name,), dtype=x.dtype)
            for name, x in values.items()
        }
        outputs = {f"y{i}": y for i, y in enumerate(results(ox, row, inputs.values()))}
        model = ox.build(inputs, outputs)
        nodes.append(node_count(model.graph))
        ours = milliseconds(partial(ox.Session(model, threads=1).run, values), repeats)
        times.append(f"{ours} ({milliseconds(partial(results, np, row, operands), repeats)})")
    return [f"`{row.name}`", row.method, error(row, stacks[1]), str(nodes[1]), *times]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="functions to measure (default: all)")
    parser.add_argument("--complex", action="store_true", help="complex128 instead of float64")
    parser.add_argument("--repeats", type=int, default=9)
    options = parser.parse_args()

    generator = np.random.default_rng(0)
    parts = [generator.standard_normal((2, *shape)) for shape in SHAPES]
    stacks = [real + 1j * imag if options.complex else real for real, imag in parts]
    print(f"ONNX Runtime {ox.runtime_info().version}, NumPy {np.__version__}\n")
    print("| Function | Method | Error | Nodes | 10×10 | 100×100 | 1000 of 4×4 |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for row in ROWS:
        if row.name in options.names or not options.names:
            print("|", " | ".join(measure(row, stacks, options.repeats)), "|", flush=True)


if __name__ == "__main__":
    main()
