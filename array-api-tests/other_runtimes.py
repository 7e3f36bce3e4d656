"""Runs models on each runtime, built with its own `runtime=`, and prints Markdown.

A trial that is wrong, or that the runtime refuses, fails the run unless `runtime_faults.toml` lists
it with its cause.
"""

import argparse
import functools
import os
import sys
import tomllib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

# It must be set before the runtime loads.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy as np
import onnx
import soak
import ways
from cases import ordinary
from cases.case import Case
from engines import ENGINES
from ways import Way
from workers import outcomes

VERDICTS = ["right", "error at `build`", "needs 64 bits", "refused", "wrong"]
UNBUILT = "ValueError: build: tract "


class Trial(NamedTuple):
    name: str
    #: Yields what went wrong.
    failures: Callable[[], Iterable[str]]


def table(engine: str, options: argparse.Namespace) -> Iterator[Trial]:
    for path in sorted(options.table.glob("cases*/*-data.onnx")):
        data = onnx.load(path)
        about = {entry.key: entry.value for entry in data.metadata_props}
        for sizes in ("fixed", "symbolic"):
            model = path.with_name(path.name.replace("data", f"{sizes}.{ENGINES[engine].runtime}"))
            check = functools.partial(_row, engine, model, data, float(about["tolerance"]))
            yield Trial(" ".join(about["case"].split()), check)


def _row(engine: str, path: Path, data: onnx.ModelProto, tolerance: float) -> Iterator[str]:
    if not path.exists():
        yield UNBUILT
        return
    model, names = onnx.load(path), [y.name for y in data.graph.output]
    tensors = dict(zip(names, ENGINES["reference"].run(data, {}), strict=True))
    try:
        results = ENGINES[engine].run(model, {x.name: tensors[x.name] for x in model.graph.input})
    except Exception as error:  # noqa: BLE001 - a runtime may refuse a model in any way
        yield f"{type(error).__name__}: {error}"
        return
    for actual, port in zip(results, model.graph.output, strict=True):
        if not _agrees(actual, tensors[port.name], tolerance):
            yield f"AssertionError: {actual.tolist()} instead of {tensors[port.name].tolist()}"


def _agrees(actual: np.ndarray, expected: np.ndarray, tolerance: float) -> bool:
    if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
        return False
    if expected.dtype.kind != "f":
        return bool(np.array_equal(actual, expected))
    close = np.isclose(actual, expected, rtol=tolerance, atol=0, equal_nan=True)
    return bool(np.all(close & ((expected != 0) | (np.signbit(actual) == np.signbit(expected)))))


def _everyday(programs: list[str], engine: str, _: argparse.Namespace) -> Iterator[Trial]:
    def check(case: Case, way: Way) -> Iterator[str]:
        return ways.failures_in(way, case, ways.answer(case))

    for case in ordinary.cases(programs):
        for math in ways.MATHS:
            yield Trial(
                case.code, functools.partial(check, case, Way("batch", math, engine=engine))
            )


def random_programs(engine: str, options: argparse.Namespace) -> Iterator[Trial]:
    def check(number: int) -> Iterator[str]:
        program = soak.program_of(number)
        for way in soak.ways_of(number, every_way=False, engine=engine):
            yield from soak.failures(program, way)

    # A worker cannot start the one that finds these out.
    soak.opsets()
    for number in range(options.count):
        yield Trial(f"program {number}", functools.partial(check, number))


GROUPS = {
    "table": table,
    "examples": functools.partial(_everyday, ordinary.EXAMPLES),
    "ordinary": functools.partial(_everyday, ordinary.PROGRAMS),
    "random": random_programs,
}


def verdict_of(failures: list[str]) -> str:
    if any("AssertionError: " in failure for failure in failures):
        return "wrong"
    if all(UNBUILT in failure for failure in failures):
        return "error at `build`" if failures else "right"
    if all("TooWideError: " in failure for failure in failures):
        return "needs 64 bits"
    return "refused"


def known_faults() -> set[tuple[str, str, str]]:
    """The engine, the verdict and the name of each trial that is excused."""
    listing = tomllib.loads(Path(__file__).with_name("runtime_faults.toml").read_text())
    return {
        (engine, verdict, f"program {name}" if isinstance(name, int) else name)
        for engine, faults in listing.items()
        for fault in faults
        for verdict in VERDICTS
        for name in fault.get(verdict, [])
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--table", type=Path, default=Path(), help="the folder of exported cases")
    parser.add_argument("--engines", nargs="+", choices=ENGINES, default=list(ENGINES))
    parser.add_argument("--groups", nargs="+", choices=GROUPS, default=list(GROUPS))
    parser.add_argument("--count", type=int, default=300, help="random programs (default: 300)")
    parser.add_argument("--jobs", type=int, default=2, help="worker processes (default: 2)")
    options = parser.parse_args()

    known, news = known_faults(), []
    print("| Runtime | Trials |", " | ".join(verdict.capitalize() for verdict in VERDICTS), "|")
    print("|---" * (2 + len(VERDICTS)) + "|")
    for engine in options.engines:
        for group in options.groups:
            trials, counts = list(GROUPS[group](engine, options)), Counter[str]()
            if not trials:
                parser.error(f"there are no trials of the group {group!r}")
            for trial, failures in outcomes(lambda trial: trial.failures(), trials, options.jobs):
                counts[verdict := verdict_of(failures)] += 1
                if verdict in ("refused", "wrong") and (engine, verdict, trial.name) not in known:
                    detail = " ".join(failures[-1].split())
                    detail = detail if len(detail) < 300 else f"{detail[:100]} ... {detail[-200:]}"
                    news.append(f"- {engine}, {verdict}: `{trial.name}`: {detail}")
            figures = " | ".join(str(counts[verdict]) for verdict in VERDICTS)
            title = f"{engine} {version(ENGINES[engine].package)}"
            print(f"| {title} | {len(trials)} {group} | {figures} |", flush=True)
    if news:
        print("\nNot among the known faults:\n", *sorted(news), sep="\n")
    return 1 if news else 0


if __name__ == "__main__":
    sys.exit(main())
