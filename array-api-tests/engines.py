"""The runtimes that run models, each with the `runtime=` that its models are built with."""

import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import models
import numpy as np
import onnx
import onnx.inliner
from models import Tensors


class TooWideError(Exception):
    """A model or its data needs more bits than a runtime has."""


def _onnxruntime(model: onnx.ModelProto, feed: Tensors) -> list[np.ndarray]:
    return list(models.load(model.SerializeToString(), threads=1).run(None, feed))


def _reference(model: onnx.ModelProto, feed: Tensors) -> list[np.ndarray]:
    from onnx.reference import ReferenceEvaluator

    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        return [np.asarray(y) for y in ReferenceEvaluator(model).run(None, feed)]


def _tract(model: onnx.ModelProto, feed: Tensors) -> list[np.ndarray]:
    import tract

    with tempfile.TemporaryDirectory() as folder:
        onnx.save(model, path := Path(folder, "model.onnx"))
        runnable = tract.onnx().load(path).into_model().into_runnable()
    results = runnable.run([feed[x.name].copy() for x in model.graph.input])
    return [y.to_numpy() for y in results]


def _openvino(model: onnx.ModelProto, feed: Tensors) -> list[np.ndarray]:
    import openvino

    ports = [*model.graph.input, *model.graph.output]
    has_doubles = any(port.type.tensor_type.elem_type == onnx.TensorProto.DOUBLE for port in ports)
    is_long = (x.dtype.kind in "iu" and (x != x.astype(np.int32)).any() for x in feed.values())
    if has_doubles or any(is_long):
        raise TooWideError("its CPU device computes in float32 and int32")
    core = openvino.Core()
    # By default it computes in bfloat16 where the processor has that.
    settings = {"EXECUTION_MODE_HINT": "ACCURACY", "INFERENCE_NUM_THREADS": 1}
    # It reads no functions.
    flat = onnx.inliner.inline_local_functions(model).SerializeToString()
    compiled = core.compile_model(core.read_model(flat), "CPU", settings)
    # It leaves out the inputs that nothing uses.
    used = [next(feed[name] for name in port.names if name in feed) for port in compiled.inputs]
    return list(compiled([x.copy() for x in used]).to_tuple())


class Engine(NamedTuple):
    runtime: str
    #: The distribution that it comes in.
    package: str
    run: Callable[[onnx.ModelProto, Tensors], list[np.ndarray]]


ENGINES = {
    "onnxruntime": Engine("onnxruntime", "onnxruntime", _onnxruntime),
    "reference": Engine("generic", "onnx", _reference),
    "openvino": Engine("generic", "openvino", _openvino),
    "tract": Engine("tract", "tract", _tract),
}
