"""Tools for any ONNX model, from any exporter: look inside, compare, cut, run and test.

A model is an `onnx.ModelProto`, its bytes or its path. Values are NumPy arrays, with lists for
sequences, dictionaries for maps and `None` for an absent optional. A malformed model or tensor
raises `ValueError`, a file that cannot be used `OSError`, and ONNX Runtime `RuntimeError`.
"""

from .._options import Options
from ._report import Report
from ._runs import (
    Random,
    benchmark,
    compare,
    compare_saved,
    create_test_dir,
    run,
    run_test_dir,
)
from ._structure import (
    canonicalize,
    diff,
    draw,
    expose,
    extract,
    infer_types,
    inspect,
    save,
    subgraphs,
    to_dot,
    to_svg,
    to_text,
    validate,
)
from ._values import image_tensor, load_tensor, random_tensor, save_tensor

__all__ = [
    "Options",
    "Random",
    "Report",
    "benchmark",
    "canonicalize",
    "compare",
    "compare_saved",
    "create_test_dir",
    "diff",
    "draw",
    "expose",
    "extract",
    "image_tensor",
    "infer_types",
    "inspect",
    "load_tensor",
    "random_tensor",
    "run",
    "run_test_dir",
    "save",
    "save_tensor",
    "subgraphs",
    "to_dot",
    "to_svg",
    "to_text",
    "validate",
]
