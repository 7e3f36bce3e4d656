"""Runs checks in processes of their own, so that a crash or a hang fails one and the rest go on."""

import multiprocessing
import signal
from collections.abc import Callable, Iterable, Iterator, Sequence
from multiprocessing.connection import Connection, wait
from typing import Any, TypeVar

#: A check that takes this many seconds counts as a hang.
PATIENCE = 300

Item = TypeVar("Item")


def outcomes(
    check: Callable[[Item], Iterable[str]], items: Sequence[Item], jobs: int = 1
) -> Iterator[tuple[Item, list[str]]]:
    """Each item with the failures that `check` yields for it."""
    context = multiprocessing.get_context("fork")
    workers: dict[Any, tuple[Any, Sequence[Item], int]] = {}

    def work(share: Sequence[Item], parent: Connection) -> None:
        for item in share:
            signal.alarm(PATIENCE)
            parent.send(list(check(item)))

    def start(share: Sequence[Item]) -> None:
        if share:
            receiver, sender = context.Pipe(duplex=False)
            process = context.Process(target=work, args=(share, sender), daemon=True)
            process.start()
            sender.close()
            workers[receiver] = process, share, 0

    for job in range(jobs):
        start(items[job::jobs])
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
                start(share[position + 1 :])
            yield share[position], failures
