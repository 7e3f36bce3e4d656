"""The pytest plugin that `run.py` adds to the official suite: settings, known failures, totals."""

import random
import sys
import tomllib
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import hypothesis
import pytest

KNOWN_FAILURES = Path(__file__).with_name("known_failures.toml")


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--mode", help="the mode whose known failures apply")
    parser.addoption("--no-shrinking", action="store_true")


@pytest.hookimpl(trylast=True)
def pytest_configure(config: pytest.Config) -> None:
    slow = {hypothesis.Phase.explain}
    if config.getoption("--no-shrinking"):
        slow.add(hypothesis.Phase.shrink)
    hypothesis.settings.register_profile(
        "onnxarray",
        hypothesis.settings.default,
        phases=[phase for phase in hypothesis.Phase if phase not in slow],
        # A busy machine must not change the outcome.
        suppress_health_check=[hypothesis.HealthCheck.too_slow],
    )
    hypothesis.settings.load_profile("onnxarray")


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    failures = tomllib.loads(KNOWN_FAILURES.read_text(encoding="utf-8")).get("failure", [])
    known = {
        test: failure
        for failure in failures
        if config.getoption("--mode") in failure["modes"]
        for test in failure["tests"]
    }
    for item in items:
        if failure := known.get(item.nodeid.rpartition("array_api_tests/")[2]):
            # A test that only some seeds trip cannot be required to fail.
            strict = not failure.get("depends_on_seed", False)
            item.add_marker(pytest.mark.xfail(reason=failure["reason"], strict=strict))


@pytest.fixture(autouse=True)
def _seed_and_tally(request: pytest.FixtureRequest) -> Iterator[None]:
    # The special cases pick their inputs with `example()`, which shuffles with the global state.
    random.seed(f"{request.config.getoption('--hypothesis-seed')} {request.node.nodeid}")
    yield
    if exported := sys.modules.get("exported"):
        # Properties reach the main process also from a worker.
        calls = [[way, name, count] for (way, name), count in exported.TALLY.items()]
        request.node.user_properties.append(("calls", calls))
        exported.TALLY.clear()


def pytest_terminal_summary(terminalreporter: Any) -> None:
    terminalreporter.section("by chapter")
    for line in _chapter_table(terminalreporter.stats):
        terminalreporter.line(line)
    if lines := list(_call_list(terminalreporter.stats)):
        terminalreporter.section("calls")
        for line in lines:
            terminalreporter.line(line)


def _chapter_table(stats: dict[str, list[Any]]) -> Iterator[str]:
    columns = {
        "passed": ["passed", "xpassed"],
        "failed": ["failed", "error"],
        "listed": ["xfailed"],
        "skipped": ["skipped"],
    }
    chapters: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for column, outcomes in columns.items():
        for report in (report for outcome in outcomes for report in stats.get(outcome, [])):
            chapters[Path(report.fspath).stem.removeprefix("test_")][column] += 1
    rows = [*sorted(chapters.items()), ("total", sum(chapters.values(), Counter[str]()))]
    yield f"{'':36}" + "".join(f"{column:>9}" for column in columns)
    for chapter, counts in rows:
        yield f"{chapter:36}" + "".join(f"{counts[column]:9}" for column in columns)


def _call_list(stats: dict[str, list[Any]]) -> Iterator[str]:
    ways: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for report in (report for reports in stats.values() for report in reports):
        if getattr(report, "when", None) == "teardown":
            for way, name, count in dict(report.user_properties).get("calls", []):
                ways[way][name] += count
    for way, calls in sorted(ways.items()):
        yield f"{calls.total():>11,} {way}"
        if way != sys.modules["exported"].EXPORTED:
            yield from (f"{count:>20,} {name}" for name, count in calls.most_common())
