"""Ways to run a function of arrays, and to compare what comes out."""

import numpy as np
import onnx
import onnxarray as ox


def flat(group):
    if isinstance(group, dict):
        group = [group[key] for key in sorted(group)]
    if isinstance(group, tuple | list):
        return [leaf for part in group for leaf in flat(part)]
    return [] if group is None else [group]


def eager(f, *operands):
    return [np.asarray(y) for y in flat(f(*map(ox.asarray, operands)))]


def model_of(f, *operands, sizes="anonymous", **options):
    """`sizes` says what is known of each: nothing, all, or all but the first."""

    def argument(x):
        shapes = {"anonymous": (None,) * x.ndim, "fixed": x.shape, "batch": ("N", *x.shape[1:])}
        return ox.argument(shape=shapes[sizes][: x.ndim], dtype=x.dtype)

    inputs = {f"x{i}": argument(np.asarray(x)) for i, x in enumerate(operands)}
    outputs = {f"y{i}": y for i, y in enumerate(flat(f(*inputs.values())))}
    return ox.build(inputs, outputs, **options)


def run(model, *operands):
    onnx.checker.check_model(model, full_check=True)
    results = ox.Session(model).run({f"x{i}": x for i, x in enumerate(operands)})
    return [np.asarray(y) for y in results.values()]


def exported(f, *operands, **options):
    return run(model_of(f, *operands, **options), *operands)


def operators(model):
    nodes = [*model.graph.node, *(node for own in model.functions for node in own.node)]
    for node in nodes:
        nodes.extend(inner for attribute in node.attribute for inner in attribute.g.node)
    return [node.op_type for node in nodes]


def assert_close(found, expected, tolerance=1e-9):
    found, expected = flat(found), flat(expected)
    assert len(found) == len(expected)
    for own, wanted in zip(found, expected, strict=True):
        np.testing.assert_allclose(
            np.asarray(own), np.asarray(wanted), rtol=tolerance, atol=tolerance, strict=True
        )


def directions(arrays, seed):
    random = np.random.default_rng(seed)

    def draw(x):
        imaginary = 1j * random.normal(size=x.shape) if np.iscomplexobj(x) else 0
        return np.asarray(random.normal(size=x.shape) + imaginary)

    return [draw(x) for x in arrays]


def listed(f):
    return lambda *x: flat(f(*x))


def pulled(f, cotangents):
    return lambda *x: ox.vjp(listed(f), *x)[1](cotangents)
