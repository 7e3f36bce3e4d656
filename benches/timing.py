"""What the benchmarks share."""

import time
from itertools import chain

import numpy as np


def best_times(jobs, turns, calls=1):
    """The least time on the processor of one call of each job. The jobs take turns."""

    def once(job):
        start = time.process_time()
        for _ in range(calls):
            job()
        return (time.process_time() - start) / calls

    return np.min([[once(job) for job in jobs] for _ in range(turns)], axis=0)


def duration(seconds):
    unit, scale = next((u, s) for u, s in [("s", 1), ("ms", 1e-3), ("µs", 0)] if seconds >= s)
    return f"{seconds / (scale or 1e-6):.3g} {unit}"


def table(header, rows):
    """Prints Markdown, each row as it comes."""
    for row in chain([header, ["---"] * len(header)], rows):
        print("|", " | ".join(map(str, row)), "|", flush=True)
    print()


def count_nodes(graph):
    inner = (each.g for node in graph.node for each in node.attribute if each.HasField("g"))
    return len(graph.node) + sum(map(count_nodes, inner))
