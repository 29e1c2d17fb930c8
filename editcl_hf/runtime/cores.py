"""Sharing a CPU's cores between batches."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice
from typing import Any, TypeVar

Job = TypeVar("Job")

MOST_REPLICAS = 4  # The search holds Python's lock for part of each batch, so more would mostly wait for it.
MOST_THREADS = 8  # Two for each replica. One sentence has too little work for more.


def usual_threads() -> int:
    """`OMP_NUM_THREADS`, as for PyTorch, or else the cores that this process may use."""
    if (given := os.environ.get("OMP_NUM_THREADS", "")).isdecimal() and int(given):
        return int(given)
    return min(MOST_THREADS, len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)


def share_cores(work: Callable[[Job, int], Any], jobs: Iterable[Job], threads: int) -> Iterator[tuple[Job, Any]]:
    """Each job with its result, in order. `work` is told its share of the threads.

    A batch for each core is faster than all cores on one batch, since much of a batch's work cannot be split. The jobs
    are made and the results are used in the calling thread.
    """
    replicas, jobs = min(threads, MOST_REPLICAS), iter(jobs)
    first = list(islice(jobs, replicas))
    if len(first) < max(replicas, 2):
        yield from ((job, work(job, threads)) for job in chain(first, jobs))
        return

    pool = ThreadPoolExecutor(replicas, "editcl")
    try:
        running: deque[tuple[Job, Any]] = deque()
        for job in chain(first, jobs):
            running.append((job, pool.submit(work, job, threads // replicas)))
            if len(running) > 2 * replicas:
                job, future = running.popleft()
                yield job, future.result()
        yield from ((job, future.result()) for job, future in running)
    finally:
        pool.shutdown(cancel_futures=True)
