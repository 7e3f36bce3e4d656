"""Models for other runtimes. `array-api-tests/other_runtimes.py` runs many more."""

import numpy as np
import onnx
import onnxarray as ox
import pytest
import tract
from one_input import export
from onnx.reference import ReferenceEvaluator

HARD = np.array([[3, np.nan, -0.0], [-np.inf, 49, 1e-30], [2, 2, 7]], np.float32)


def on_tract(function, data, folder, **options):
    onnx.save(export(function, data, runtime="tract", **options), path := folder / "model.onnx")
    return tract.onnx().load(path).into_model().into_runnable().run([data.copy()])[0].to_numpy()


def operators(model):
    return [node.op_type for node in model.graph.node]


@pytest.mark.parametrize(
    "code",
    [
        "xp.max(x, axis=1)",
        "xp.maximum(x, 1)",
        "xp.sort(x, axis=0)",
        "xp.roll(xp.flip(x, axis=0), 1, axis=0)",
        "xp.sum(x > 0, axis=0)",
        "x[x > 2] / 49",
        "x + 1e-30",
        "xp.sort(xp.astype(xp.tile(xp.reshape(x, (-1,)), (5,)), xp.float64))",
        "xp.broadcast_to(x[2:, :1], (2, 3)) @ xp.ones((3, 2), dtype=x.dtype)",
        "x[2, :1] % xp.asarray([0.75, -1.5], dtype=x.dtype)",
        "xp.concat([x[:, :0], x[:, :0]])",
        "xp.zeros(0, dtype=xp.uint64)",
        "x[2:, None, :] @ xp.repeat(x[::2, 2:, None], 3, axis=1)",
    ],
)
def test_tract_gives_numpys_answer(code, tmp_path):
    result = on_tract(lambda x: eval(code, {"xp": ox, "x": x}), HARD, tmp_path)
    np.testing.assert_array_equal(result, eval(code, {"xp": np, "x": HARD}), strict=True)


def running_totals(x):
    def step(total, row):
        after = total + row
        return 2 * after, (after, after, after + 1)

    last, stacks = ox.scan(step, ox.ones(3, dtype=x.dtype), x)
    return ox.concat([last[None], *stacks])


@pytest.mark.parametrize("rows", [0, 4])
def test_tract_scans_no_rows_and_stacks_items_that_are_used_again(rows, tmp_path):
    data = np.arange(rows * 3, dtype=np.float64).reshape(rows, 3)
    total, stack = np.ones(3), np.zeros_like(data)
    for position, row in enumerate(data):
        stack[position] = total + row
        total = 2 * stack[position]
    expected = np.concatenate([total[None], stack, stack, stack + 1])
    np.testing.assert_array_equal(on_tract(running_totals, data, tmp_path), expected, strict=True)


def test_tract_runs_fast_layers_whose_kernels_it_gets_wrong(tmp_path):
    def layers(x):
        return ox.nn.resize(ox.nn.softplus(x), 4)

    data = np.array([[[0, 200]]], np.float32)
    expected = np.logaddexp(data, 0).repeat(2, axis=2)
    np.testing.assert_allclose(on_tract(layers, data, tmp_path, math="fast"), expected, rtol=1e-6)


def test_tract_solves_for_a_symbolic_number_of_columns(tmp_path):
    def solved(x):
        return ox.linalg.solve(x[[0, 1, 2]], x.T)

    data = np.random.default_rng(0).normal(size=(5, 3))
    expected = np.linalg.solve(data[:3], data.T)
    np.testing.assert_allclose(on_tract(solved, data, tmp_path), expected, rtol=1e-10)


def test_tract_draws_the_random_bits_of_an_eager_call(tmp_path):
    def bits(seeds):
        return ox.random.bits(ox.random.key(seeds[0]), (3,))

    seeds = np.array([7])
    expected = bits(ox.asarray(seeds)).unwrap_numpy()
    np.testing.assert_array_equal(on_tract(bits, seeds, tmp_path), expected, strict=True)


def test_tract_attends_under_a_boolean_mask(tmp_path):
    def attended(x):
        return ox.nn.attention(x, x, x, mask=x > 0)

    data = np.array([[[[1, -1], [-2, 3]]]], np.float32)
    result = on_tract(attended, data, tmp_path, math="fast", opset=23)
    np.testing.assert_allclose(result, data, rtol=1e-6)


def test_tract_refuses_nested_scans_and_filters_of_symbolic_size():
    def total(x):
        return ox.scan(lambda sum_, item: (sum_ + item, None), ox.zeros((), dtype=x.dtype), x)[0]

    with pytest.raises(ValueError, match="cannot run scan: it has no scan within a scan"):
        export(
            lambda x: ox.scan(lambda _, row: (None, total(row)), None, x)[1], HARD, runtime="tract"
        )
    with pytest.raises(ValueError, match="cannot run conv: .* filters of symbolic size"):
        export(lambda x: ox.nn.conv(x[:, None], x[:, None]), HARD, runtime="tract")


def test_what_tract_cannot_run_is_named_at_the_build():
    with pytest.raises(ValueError, match=r"tract cannot run while_loop: it has no operator Loop"):
        export(
            lambda x: ox.while_loop(lambda y: ox.all(y < 9), lambda y: y * 2, x),
            HARD,
            runtime="tract",
        )


def test_an_unknown_runtime_is_refused_with_the_choices():
    with pytest.raises(ValueError, match=r"onnxruntime.*generic.*tract"):
        export(ox.exp, HARD, runtime="openvino")


def test_a_generic_model_has_no_dodges():
    # ONNX Runtime has no kernel for this in float64.
    assert operators(export(ox.atan, np.zeros(3), runtime="generic")) == ["Atan"]


def test_a_generic_model_sorts_no_items():
    empty = np.zeros((0, 2), np.float32)
    model = export(lambda x: ox.argsort(x, axis=0), empty, runtime="generic")
    assert ReferenceEvaluator(model).run(None, {"x": empty})[0].shape == (0, 2)


def test_a_generic_model_settles_which_update_wins():
    def assigned(positions):
        y = ox.zeros(3, dtype=ox.int64)
        y[positions] = ox.asarray([7, 8, 9])
        return y

    positions = np.array([1, 1, 0])
    model = export(assigned, positions, runtime="generic")
    (scatter,) = (node for node in model.graph.node if node.op_type.startswith("Scatter"))
    assert "reduction" in [attribute.name for attribute in scatter.attribute]
    assert ReferenceEvaluator(model).run(None, {"x": positions})[0].tolist() == [9, 8, 0]


@pytest.mark.parametrize("opset", range(18, onnx.defs.onnx_opset_version() + 1))
def test_the_ir_version_is_the_oldest_that_has_the_opsets(opset):
    model = export(ox.exp, HARD, opset=opset)
    assert model.ir_version == onnx.helper.find_min_ir_version_for(model.opset_import)
