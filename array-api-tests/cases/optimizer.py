"""Programs that aim at the passes of the runtime's optimizer, one table for each pass.

An input is named by its shape: `x23` has shape (2, 3) and `x_` is a scalar. Its letter gives the
dtype: `i` is int32, `n` int64, `h` float16, `m` bool, and any other has the dtype of the row.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from .case import Case
from .values import FLOATS, Rng, ordinary

WIDE = ["float32", "float64"]
DTYPE_OF_LETTER = {"i": "int32", "n": "int64", "h": "float16", "m": "bool"}
#: Consecutive cases take turns among this many opsets.
OPSET_COUNT = 11

#: Defines `sizes`, which is a shape that can be computed with while tracing.
SIZES = "sizes = lambda a: getattr(a, 'dynamic_shape', a.shape); "

#: A part in «guillemets» is tried behind each of these, which the optimizer removes first.
DETOURS = [
    "{}",
    "({} * 1)",
    "({} - 0)",
    "{}[0:, ...]",
    "xp.broadcast_to(a := {}, sizes(a))",
    "xp.reshape(xp.reshape(a := {}, (-1,)), sizes(a))",
    "{}[None, ...].mT.mT[0, ...]",
]


@dataclass
class Aim:
    programs: Sequence[str]
    dtypes: Sequence[str] = ("float32",)
    ulps: float = 0
    is_ordinary: bool = False
    fixed_axes: int = 0
    #: Version 1.22 runs some passes only below opset 21, and loads no model above 22.
    at_every_opset: bool = False


AIMS = [
    # MatmulTransposeFusion loses the transpose beside a vector; 1.22 has no float64 kernel for it.
    Aim(["«x33.mT» @ y3", "«x33.mT» @ y32"], WIDE, is_ordinary=True),
    Aim(
        [
            "x32.mT @ y3",
            "x233.mT @ y3",
            "y3 @ x23.mT",
            "(x33.mT * 2) @ y3",
            "(-x33.mT).mT.mT @ y3",
            "x233.mT[0, ...] @ y3",
            "xp.astype(i33.mT, y3.dtype) @ y3",
            "t = abs(x33.mT); t @ y3, (-t).mT",
            "t = x33.mT * 2; t @ y3, (t @ y33).mT, (t + y33).mT",
        ],
        [*FLOATS, "int64"],
        is_ordinary=True,
    ),
    # It crashes on a moved batch axis behind a cast, and on 1.22 it drops a cast that is an output.
    Aim(
        [
            "«xp.astype(xp.moveaxis(i234, 0, -1), y22.dtype)» @ y22",
            "y23 @ xp.astype(xp.moveaxis(i324, 0, 1), y23.dtype)",
            "(xp.astype(xp.moveaxis(i234, 0, -1), y2.dtype) * 2) @ y2",
            "xp.astype(xp.moveaxis(h2232, 0, 2), y22.dtype) @ y22",
            "t = xp.astype(i33.mT, y33.dtype); t @ y33, t",
        ],
        WIDE,
    ),
    Aim(["xp.moveaxis(x234, 0, -1) @ y22"], ["float16", "uint8"]),
    # On 1.22 its kernel divides by an empty first axis, and cannot broadcast to an empty batch.
    Aim(
        [
            "xp.moveaxis(x023, 0, 1) @ y232",
            "xp.moveaxis(x023, 0, -1) @ y202",
            "y234 @ xp.moveaxis(x024, 0, -1)",
            "x023.mT @ y22",
            "y23 @ x043.mT",
            "x03.mT @ y02",
        ],
        fixed_axes=2,
    ),
    # MatMulScaleFusion gathers constant factors into one float32, and on 1.22 forgets their rank.
    Aim(
        [
            "«(x21 * 1e30 * 1e-30)» @ (y12 * 1e30)",
            "«(x21 / 3)» @ y12",
            "«(x21 @ y12)» / 7",
            "((x21 / 7).mT * 3).mT @ (y12 / 7)",
            "(x21 @ y12) * 0.1",
            "(abs(x21 * 1e30) @ y12) * 1e-30 * 1e-30",
            "((x21 @ y12).mT / 7).mT",
            "(x30 @ y02) * -2",
            "(x30 @ y02) * inf",
            "(x3 @ y3) * xp.asarray([2], dtype=x3.dtype)",
            "(x3 * xp.asarray([[2]], dtype=x3.dtype)) @ y33",
        ],
        WIDE,
    ),
    # MatMulAddFusion reshapes a batch to a matrix, and on 1.22 reads a size of 0 as "as before".
    Aim(["«(x203 @ y34)» + z4", "x230 @ y04 + z4", "x223 @ y30 + z0", "x0 @ y04 + z4"]),
    Aim(["x223 @ y34 + z4", "x30 @ y04 + z31", "x13 @ y34 + z54"], FLOATS, is_ordinary=True),
    # GemmTransposeFusion on 1.22 drops a transpose that is an output.
    Aim(["t = x33.mT; t @ y33.mT + z3, t"], fixed_axes=2, at_every_opset=True),
    # ReshapeFusion turns one unknown size into -1, and merges reshapes without `allowzero`.
    Aim(
        [
            "s = sizes(x034); xp.reshape(x034, xp.stack([xp.asarray(s[0]), xp.asarray(s[1] * 4)])) + 1",
            "xp.reshape(-x30, sizes(x30[..., None]))[None, ...] + 1",
        ],
        at_every_opset=True,
    ),
    # The transpose optimizer ignores Pad's axes, and rewrites the axes and constants of the rest.
    Aim(
        [
            "xp.sum(x23.mT, axis=1, keepdims=True).mT",
            "xp.cumulative_sum(x23.mT, axis=1, include_initial=True).mT",
            "xp.sort(x23.mT, axis=0).mT",
            "xp.prod(x234.mT, axis=1).mT",
            "xp.argmax(xp.moveaxis(x234, 0, -1), axis=1).mT",
            "xp.moveaxis(xp.tile(xp.moveaxis(x234, 0, -1), (1, 2, 3)), -1, 0)",
            "xp.moveaxis(x234, 0, -1)[1:, ::-1, 0].mT",
            "xp.concat([x23.mT, y32], axis=1).mT",
            "xp.reshape(xp.moveaxis(x031, 0, -1), (1, 3, 0)) + 1",
            "xp.reshape(x63.mT, (3, 2, 3)).mT",
            "c = xp.asarray([1, 2, 3], dtype=x33.dtype); (x33.mT + c).mT, y33 + c",
        ],
        ["float32", "int64"],
    ),
    # NoopElimination compares with 0 and 1 in float32, and on 1.22 takes an empty constant for both.
    Aim(
        [
            "-((x3 - x3) + «xp.full((1,), 1e-60, dtype=x3.dtype)»)",
            "-(abs(x3) * (1 + 1e-9))",
            "-(abs(x3) / (1 - 1e-9))",
            "-(-(x3 - x3) + 0.0)",
            "-((x3 - x3) + xp.astype(xp.asarray(sizes(x3)[0]), x3.dtype) * 1e-60)",
            "-(abs(x51) * xp.ones(0, dtype=x51.dtype))",
        ],
        WIDE,
    ),
    # ExpandElimination takes a size of 0 for 1.
    Aim(["-xp.broadcast_to(-x13, (0, 3))", "-xp.broadcast_to(-x13, sizes(y03))"]),
    # DivMulFusion turns `1 / x * y` into `y / x`, and on 1.22 reads an item of an empty dividend.
    Aim(["«(1 / (x99 + 8))» * (y99 + 8)", "((1 / (x99.mT + 8)).mT) * (y99 + 8)"], WIDE),
    Aim(["xp.ones(0, dtype=x1.dtype) / x1 * y1", "(1 // n3) * (n3 + 9)"]),
    # GatherToSliceFusion reads a range of indices as the bounds of a slice.
    Aim(["xp.take(x4, «xp.arange(n_ * 0 + 2, -1, -1)»)", "xp.take(x4, xp.arange(n_ * 0 - 2, 2))"]),
    # GatherSliceToSplitFusion joins the parts that cover an axis.
    Aim(["t = -x42; t[2:, :], t[:1, :], t[1, :]", "t = -x20; t[-1, :], t[0, :]"]),
    # NotWhereFusion swaps the branches, and Where keeps the sign of a zero in only one of them.
    Aim(["xp.where(~m33, x33, -(y33 - y33))", "xp.where((~m33.mT).mT, x33, -(y33 - y33))"], WIDE),
    # FuseReluClip fails on any dtype but float32.
    Aim(["-xp.clip(xp.maximum(x33, 0), -1, 2)"], [*WIDE, "int32"], is_ordinary=True),
    # RemoveDuplicateCastTransformer skips a cast that changes values.
    Aim(
        [
            "xp.astype(«xp.astype(abs(x33) + 2**31, xp.int64)», xp.int32) + 1",
            "xp.astype(xp.astype(abs(x33.mT) + 2**31, xp.int64).mT, xp.int32) + 1",
            "xp.astype(«xp.astype(abs(x33) - 1e-10, xp.float32)», xp.int8) + 1",
            "~xp.astype(«xp.astype(x33 / 4, xp.int32)», xp.bool)",
            "~xp.astype(xp.astype(x33.mT / 4, xp.int32).mT, xp.bool)",
            "~xp.astype(xp.astype(n33.mT * 256, xp.uint8).mT, xp.bool)",
        ],
        ["float64"],
    ),
    # InsertCastTransformer runs what has no float16 kernel in float32, and skips the rounding.
    Aim(
        [
            f"t = xp.astype(x33 / 7, xp.float16); -xp.astype({move}, x33.dtype)"
            for move in [
                "xp.tile(t, (2, 1))",
                "xp.tile(t.mT, (2, 1)).mT",
                "xp.tile(xp.reshape(xp.tile(t, (2, 1)), (-1,)), (2,))",
                "xp.repeat(t, 2, axis=0)",
                "xp.where(m33, t, h33)",
                "xp.tril(t)",
                "abs(-t)",
                "t.mT",
            ]
        ],
        WIDE,
    ),
    # The fusions of norms take any power for a square, ignore `keepdims`, and cancel on 1.22.
    Aim(
        [
            f"x = x88 + 1024; d = x - xp.mean(x, axis=-1, keepdims={keepdims}); "
            f"d / xp.sqrt(xp.mean({power}, axis=-1, keepdims={keepdims}) + 1e-5) * y8 + z8"
            for power, keepdims in [
                ("d * d", True),
                ("d**2", True),
                ("d**2", False),
                ("d**4", True),
                ("(d.mT**4).mT", True),
            ]
        ]
        + [
            "x88 / xp.sqrt(xp.mean(x88**4, axis=-1, keepdims=True) + 1e-5) * y8",
            "x88 / xp.sqrt(xp.mean(x88**2, axis=-1, keepdims=True) + 1e-5) * y1",
        ],
        WIDE,
        ulps=8,
        is_ordinary=True,
        fixed_axes=1,
        at_every_opset=True,
    ),
    # FastGeluFusion has a tanh of its own, and QuickGeluFusion no float64 kernel on 1.22.
    Aim(
        [
            "x9 * 0.5 * (xp.tanh(x9 * 0.7978845608028654 * (x9 * 0.044715 * x9 + 1)) + 1)",
            "x9 * (1 / (1 + xp.exp(-1.702 * x9)))",
        ],
        WIDE,
        ulps=8,
        is_ordinary=True,
    ),
    # ConstantSharing and CommonSubexpressionElimination must tell the two zeros apart.
    Aim(["x3 / 0.0, x3 / -0.0", "1 / xp.full_like(x3, 0.0), 1 / xp.full_like(x3, -0.0)"], WIDE),
]


def cases(rng: Rng) -> Iterator[Case]:
    for aim in AIMS:
        for code in (code for program in aim.programs for code in _spellings(program)):
            for dtype in list(aim.dtypes) * (OPSET_COUNT if aim.at_every_opset else 1):
                yield Case(
                    SIZES + code if "sizes" in code else code,
                    _inputs(rng, code, dtype),
                    ulps=aim.ulps,
                    scale=4,
                    is_ordinary=aim.is_ordinary,
                    fixed_axes=aim.fixed_axes,
                )


def _spellings(program: str) -> list[str]:
    match = re.fullmatch("(.*)«(.*)»(.*)", program)
    if not match:
        return [program]
    before, inner, after = match.groups()
    return [before + detour.format(inner) + after for detour in DETOURS]


def _inputs(rng: Rng, code: str, dtype: str) -> dict[str, np.ndarray]:
    return {
        letter + sizes: ordinary(
            rng, DTYPE_OF_LETTER.get(letter, dtype), [int(size) for size in sizes.strip("_")]
        )
        for letter, sizes in dict.fromkeys(re.findall(r"\b([a-z])(\d+|_)\b", code))
    }
