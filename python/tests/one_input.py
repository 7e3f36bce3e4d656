"""Exports and runs a function of one array, whose first size is symbolic."""

import onnx
import onnxarray as ox


def export(function, data, **options):
    x = ox.argument(shape=("N", *data.shape[1:]), dtype=data.dtype)
    model = ox.build({"x": x}, {"y": function(x)}, **options)
    onnx.checker.check_model(model, full_check=True)
    return model


def run(model, data):
    return ox.Session(model).run({"x": data})["y"].unwrap_numpy()
