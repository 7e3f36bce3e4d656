"""Runs the official Array API test suite on onnxarray, eagerly and through exported models."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

TAG = "2026.02.26"
MODULES = {"eager": "onnxarray", "exported": "exported"}
HOW_TO_GET_IT = f"""\
ARRAY_API_TESTS_DIR does not name a checkout of the official suite with its submodule. To get one:

    git clone --recurse-submodules --branch {TAG} https://github.com/data-apis/array-api-tests suite
    export ARRAY_API_TESTS_DIR=$PWD/suite
"""


def parse_arguments() -> tuple[argparse.Namespace, list[str]]:
    parser = argparse.ArgumentParser(
        description=__doc__, epilog="Other options, such as -k and -x, go to pytest."
    )
    parser.add_argument("--mode", choices=MODULES, help="one mode instead of both")
    parser.add_argument("--library", help="test this module instead, such as ndonnx")
    parser.add_argument("--chapters", nargs="+", default=[], help="such as fft or set_functions")
    parser.add_argument("--examples", type=int, default=100, help="for each test (default: 100)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--opset", type=int, help="of exported models; no failure is then expected")
    parser.add_argument("--jobs", type=int, default=1, help="worker processes (default: 1)")
    return parser.parse_known_args()


def run_suite(suite: Path, module: str, arguments: list[str]) -> int:
    """Runs pytest, and leaves nothing behind in the checkout."""
    paths = [str(Path(__file__).parent), *os.environ.get("PYTHONPATH", "").split(os.pathsep)]
    with tempfile.TemporaryDirectory() as storage:
        environment = os.environ | {
            "ARRAY_API_TESTS_MODULE": module,
            "ARRAY_API_TESTS_VERSION": "2025.12",
            "HYPOTHESIS_STORAGE_DIRECTORY": storage,
            "ORT_DISABLE_TELEMETRY": "1",
            "PYTHONPATH": os.pathsep.join(os.path.abspath(path) for path in paths if path),
            "PYTHONHASHSEED": "0",
        }
        command = [sys.executable, "-m", "pytest", "-p", "suite_plugin", "-p", "no:cacheprovider"]
        return subprocess.run(
            [*command, *arguments], cwd=suite, env=environment, check=False
        ).returncode


def main() -> int:
    options, passed_on = parse_arguments()
    suite = Path(os.environ.get("ARRAY_API_TESTS_DIR", "absent"))
    if not (suite / "array_api_tests").is_dir() or not (suite / "array-api" / "src").is_dir():
        print(HOW_TO_GET_IT, file=sys.stderr)
        return 2
    files = [f"array_api_tests/test_{chapter}.py" for chapter in options.chapters]
    arguments = [
        *(files or ["array_api_tests"]),
        *["--quiet", "--tb=short", "--disable-warnings", "--disable-deadline"],
        f"--max-examples={options.examples}",
        f"--hypothesis-seed={options.seed}",
        # In a worker, a crash of the runtime fails one test and the others go on.
        f"--numprocesses={options.jobs}",
        "--max-worker-restart=1000",
        *passed_on,
    ]
    if options.library:
        return run_suite(suite, options.library, ["--no-shrinking", "--tb=no", *arguments])
    if options.opset:
        os.environ["CONFORMANCE_OPSET"] = str(options.opset)
        return run_suite(suite, MODULES["exported"], arguments)
    statuses = []
    for mode in [options.mode] if options.mode else MODULES:
        print(f"Mode: {mode}", flush=True)
        statuses.append(run_suite(suite, MODULES[mode], [f"--mode={mode}", *arguments]))
    return 1 if any(statuses) else 0


if __name__ == "__main__":
    sys.exit(main())
