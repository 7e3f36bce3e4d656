"""Compares onnxarray with NumPy on seeded cases, eagerly and through exported models."""

import argparse
import multiprocessing
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from multiprocessing.connection import Connection, wait
from typing import Any

# It must be set before the runtime loads.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import cases
import onnxruntime
import ways
from cases.case import Case

#: A case that takes this many seconds counts as a hang.
PATIENCE = 300


def work(share: Sequence[tuple[int, Case]], start: int, parent: Connection) -> None:
    for number, case in share[start:]:
        signal.alarm(PATIENCE)
        parent.send(list(ways.failures(case, number)))


def outcomes(chosen: list[tuple[int, Case]], jobs: int) -> Iterator[tuple[Case, list[str]]]:
    """Each case with its failures. A worker that dies fails its case, and a new one goes on."""
    context = multiprocessing.get_context("fork")
    workers: dict[Any, tuple[Any, list[tuple[int, Case]], int]] = {}

    def start(share: list[tuple[int, Case]], position: int) -> None:
        if position < len(share):
            receiver, sender = context.Pipe(duplex=False)
            process = context.Process(target=work, args=(share, position, sender), daemon=True)
            process.start()
            sender.close()
            workers[receiver] = process, share, position

    for job in range(jobs):
        start(chosen[job::jobs], 0)
    while workers:
        receiver: Any
        for receiver in wait(list(workers)):
            process, share, position = workers.pop(receiver)
            try:
                failures = receiver.recv()
                workers[receiver] = process, share, position + 1
            except EOFError:
                process.join()
                if position == len(share):
                    continue
                failures = [f"the process died with status {process.exitcode}"]
                start(share, position + 1)
            yield share[position][1], failures


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--families", nargs="+", choices=cases.FAMILIES, default=cases.FAMILIES)
    parser.add_argument("-k", default="", metavar="TEXT", help="only cases that show this text")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=2, help="worker processes (default: 2)")
    options = parser.parse_args()

    chosen = [
        (number + options.seed, case)
        for family in options.families
        for number, case in enumerate(cases.generate(family, options.seed))
        if options.k in case.title()
    ]
    failed = 0
    for case, failures in outcomes(chosen, options.jobs):
        if failures:
            failed += 1
            print(f"FAILED {case}", *failures, sep="\n    ", flush=True)
    print(f"{len(chosen)} cases on ONNX Runtime {onnxruntime.__version__}: {failed} failed")
    untested = [] if options.k else cases.untested(options.families, (case for _, case in chosen))
    if untested:
        print("No case calls", ", ".join(untested))
    return 1 if failed or untested or not chosen else 0


if __name__ == "__main__":
    sys.exit(main())
