"""Compares onnxarray with NumPy on random whole programs, each of which follows from its number."""

import argparse
import functools
import os
import random
import sys
import time
from collections.abc import Iterator
from importlib.metadata import version

# It must be set before the runtime loads.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import ways
from engines import ENGINES
from programs.program import Program
from programs.shrinking import shrink
from programs.steps import generate
from programs.transformed import transform
from ways import Way
from workers import outcomes

#: The optimizer does most where it knows the sizes.
SIZES = ["fixed", "batch", "symbolic", "fixed", "anonymous", "batch", "fixed", "shared"]
REPORT_EVERY = 10_000


@functools.cache
def opsets() -> list[int]:
    """Those that the runtime loads. A worker finds out, so that no session's threads are forked."""
    tried = outcomes(lambda opset: [] if ways.runtime_loads(opset) else ["too new"], ways.OPSETS)
    return [opset for opset, found in tried if not found]


def program_of(number: int) -> Program:
    # These also run eagerly.
    return transform(generate(number), number) if number % 8 == 4 else generate(number)


def ways_of(number: int, every_way: bool, engine: str = "onnxruntime") -> list[Way]:
    """New programs find more than further ways of one do, so each takes only a few."""
    rng = random.Random(f"ways {number}")
    if engine != "onnxruntime":
        return [Way(rng.choice(SIZES), math, None, False, engine) for math in ways.MATHS]
    opset = rng.choice([None, None, rng.choice(opsets())])
    if every_way:
        return ways.every_way(opset)
    is_thorough = rng.random() < 1 / 16
    chosen = [Way(rng.choice(SIZES), math, opset, is_thorough) for math in ways.MATHS]
    return chosen + [ways.EAGER] * (number % 4 == 0)


def failures(program: Program, way: Way) -> Iterator[str]:
    if case := program.case(is_fast=way.math == "fast"):
        yield from ways.failures_in(way, case, ways.answer(case))


def failure_in_isolation(program: Program, way: Way) -> str | None:
    if program.case(is_fast=way.math == "fast") is None:
        return None
    [(_, found)] = outcomes(lambda way: failures(program, way), [way])
    return found[0] if found else None


def shrunk(program: Program, way: Way, failure: str) -> tuple[Program, str]:
    messages = [failure]

    def fails(candidate: Program) -> bool:
        message = failure_in_isolation(candidate, way) or ""
        # The way and the type of the error come first.
        is_alike = message.split(": ")[:2] == failure.split(": ")[:2]
        messages.extend([message] * is_alike)
        return is_alike

    return shrink(program, fails), messages[-1]


def report(number: int, found: list[str], options: argparse.Namespace) -> None:
    program, chosen = program_of(number), ways_of(number, options.every_way, options.engine)
    way = next((way for way in chosen if found[0].startswith(f"{way}: ")), None)
    # A worker that died could not say in which way.
    way = way or next((way for way in chosen if failure_in_isolation(program, way)), chosen[0])
    failure = found[0]
    if options.shrink:
        program, failure = shrunk(program, way, failure)
    replay = f"python array-api-tests/soak.py --first {number} --count 1"
    replay += f" --engine {options.engine}" * (options.engine != "onnxruntime")
    print(
        f"FAILED program {number}",
        failure if failure.startswith(f"{way}: ") else f"{way}: {failure}",
        program.case(is_fast=way.math == "fast").source(),
        f"Replay: {replay}{' --every-way' * options.every_way}",
        sep="\n    ",
        flush=True,
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first program's number")
    parser.add_argument("--count", type=int, default=2000, help="(default: 2000)")
    parser.add_argument("--jobs", type=int, default=2, help="worker processes (default: 2)")
    parser.add_argument("--every-way", action="store_true", help="all sizes in both math modes")
    parser.add_argument("--engine", choices=ENGINES, default="onnxruntime")
    parser.add_argument("--shrink", action=argparse.BooleanOptionalAction, default=True)
    options = parser.parse_args()

    def check(number: int) -> Iterator[str]:
        program = program_of(number)
        for way in ways_of(number, options.every_way, options.engine):
            yield from failures(program, way)

    opsets()
    numbers = range(options.first, options.first + options.count)
    waiting, failed, start = set(numbers), 0, time.monotonic()
    for number, found in outcomes(check, numbers, options.jobs):
        waiting.remove(number)
        if found:
            failed += 1
            report(number, found, options)
        if waiting and len(waiting) % REPORT_EVERY == 0:
            print(f"{failed} failed so far; all before --first {min(waiting)} have run", flush=True)
    print(
        f"{len(numbers)} programs on {options.engine} {version(ENGINES[options.engine].package)} "
        f"in {time.monotonic() - start:.0f} s: {failed} failed"
    )
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
