"""Runs exported models on runtimes other than the ones that the tests use, and prints Markdown.

Usage: other_runtimes.py FOLDER, where `make runtimes` has left the table of cases and the examples'
models. A case has its own expected result. An example is compared with ONNX Runtime on seeded data.
"""

import multiprocessing
import sys
import tempfile
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnx
import onnxruntime
import tract
from numpy.typing import NDArray
from onnx.reference import ReferenceEvaluator

Feeds = dict[str, NDArray[Any]]
Runtime = Callable[[onnx.ModelProto, Feeds], list[Any]]


class Trial(NamedTuple):
    name: str
    model: onnx.ModelProto
    feeds: Feeds
    expected: list[NDArray[Any]]
    tolerance: float


def on_onnxruntime(model: onnx.ModelProto, feeds: Feeds) -> list[Any]:
    return list(onnxruntime.InferenceSession(model.SerializeToString()).run(None, feeds))


def on_reference(model: onnx.ModelProto, feeds: Feeds) -> list[Any]:
    return list(ReferenceEvaluator(model).run(None, feeds))


def on_tract(model: onnx.ModelProto, feeds: Feeds) -> list[Any]:
    with tempfile.TemporaryDirectory() as folder:
        onnx.save(model, path := Path(folder, "model.onnx"))
        runnable = tract.onnx().load(path).into_model().into_runnable()
    return [y.to_numpy() for y in runnable.run([feeds[x.name] for x in model.graph.input])]


def cases(folder: Path) -> Iterator[Trial]:
    for path in sorted(folder.glob("cases*/*-data.onnx")):
        data = onnx.load(path)
        tensors = dict(
            zip((y.name for y in data.graph.output), on_onnxruntime(data, {}), strict=True)
        )
        about = {entry.key: entry.value for entry in data.metadata_props}
        for sizes in ("fixed", "symbolic"):
            model = onnx.load(path.with_name(path.name.replace("data", sizes)))
            name = " ".join(about["case"].split())
            feeds = {x.name: tensors[x.name] for x in model.graph.input}
            expected = [tensors[y.name] for y in model.graph.output]
            yield Trial(name, model, feeds, expected, float(about["tolerance"]))


def examples(folder: Path) -> Iterator[Trial]:
    generator = np.random.default_rng(0)
    for path in sorted(folder.glob("*.onnx")):
        model, feeds = onnx.load(path), {}
        for x in model.graph.input:
            shape = [dim.dim_value or 7 for dim in x.type.tensor_type.shape.dim]
            dtype = onnx.helper.tensor_dtype_to_np_dtype(x.type.tensor_type.elem_type)
            numbers = generator.uniform(1, 7, shape)
            feeds[x.name] = (numbers.astype(str) if dtype.kind == "O" else numbers).astype(dtype)
        yield Trial(path.stem, model, feeds, on_onnxruntime(model, feeds), 1e-4)


def agrees(actual: Any, expected: NDArray[Any], tolerance: float) -> bool:
    actual = np.asarray(actual)
    if actual.shape != expected.shape or expected.dtype.kind != "f":
        return bool(np.array_equal(actual, expected))
    close = np.isclose(actual, expected, rtol=tolerance, atol=0, equal_nan=True)
    return bool(np.all(close & ((expected != 0) | (np.signbit(actual) == np.signbit(expected)))))


def outcome(run: Runtime, trial: Trial) -> tuple[str, str]:
    try:
        results = run(trial.model, trial.feeds)
    except Exception as error:  # noqa: BLE001 - a runtime may refuse a model in any way
        return "refused", str(error).strip().splitlines()[-1].strip()[:100]
    pairs = zip(results, trial.expected, strict=True)
    if all(agrees(actual, expected, trial.tolerance) for actual, expected in pairs):
        return "right", ""
    return "wrong", " ".join(str(results[0]).split())[:100]


def isolated(run: Runtime, trial: Trial) -> tuple[str, str]:
    """The outcome from a process of its own, which the runtime may kill."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as process:
        try:
            return process.submit(outcome, run, trial).result()
        except BrokenProcessPool:
            return "refused", "the process dies"


def main() -> None:
    warnings.simplefilter("ignore")
    folder = Path(sys.argv[1])
    runtimes = {
        f"Reference evaluator of ONNX {onnx.__version__}": on_reference,
        f"tract {tract.version()}": on_tract,
    }
    trials = {"cases": list(cases(folder)), "examples": list(examples(folder))}
    faults = defaultdict(set)
    print("| Runtime | Models | Right | Refused | Wrong |\n|---|---|---|---|---|")
    for runtime, run in runtimes.items():
        for group, members in trials.items():
            counts: Counter[str] = Counter()
            for trial in members:
                verdict, detail = isolated(run, trial)
                counts[verdict] += 1
                if verdict != "right":
                    faults[runtime].add(f"- {verdict}: `{trial.name}`: {detail}")
            figures = " | ".join(str(counts[verdict]) for verdict in ("right", "refused", "wrong"))
            print(f"| {runtime} | {len(members)} {group} | {figures} |")
    for runtime, lines in faults.items():
        print(f"\n## {runtime}\n", *sorted(lines), sep="\n")


if __name__ == "__main__":
    main()
