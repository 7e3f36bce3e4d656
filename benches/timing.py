"""What the benchmarks beside other converters share."""

import time

import numpy as np


def best_times(jobs, turns, calls=1):
    """The least time on the processor of one call of each job. The jobs take turns."""

    def once(job):
        start = time.process_time()
        for _ in range(calls):
            job()
        return (time.process_time() - start) / calls

    return np.min([[once(job) for job in jobs] for _ in range(turns)], axis=0)


def count_nodes(graph):
    inner = (each.g for node in graph.node for each in node.attribute if each.HasField("g"))
    return len(graph.node) + sum(map(count_nodes, inner))
