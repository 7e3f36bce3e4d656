"""Compares onnxarray with NumPy on seeded cases, eagerly and through exported models."""

import argparse
import os
import sys

# It must be set before the runtime loads.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import cases
import onnxruntime
import ways
from workers import outcomes


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--families", nargs="+", choices=cases.FAMILIES, default=cases.FAMILIES)
    parser.add_argument("-k", default="", metavar="TEXT", help="only cases that show this text")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=2, help="worker processes (default: 2)")
    options = parser.parse_args()

    chosen = [
        (case, number + options.seed)
        for family in options.families
        for number, case in enumerate(cases.generate(family, options.seed))
        if options.k in case.title()
    ]
    failed = 0
    for (case, _), failures in outcomes(lambda item: ways.failures(*item), chosen, options.jobs):
        if failures:
            failed += 1
            print(f"FAILED {case}", *failures, sep="\n    ", flush=True)
    print(f"{len(chosen)} cases on ONNX Runtime {onnxruntime.__version__}: {failed} failed")
    untested = [] if options.k else cases.untested(options.families, (case for case, _ in chosen))
    if untested:
        print("No case calls", ", ".join(untested))
    return 1 if failed or untested or not chosen else 0


if __name__ == "__main__":
    sys.exit(main())
