"""Sharing a CPU's cores between batches."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any, TypeVar

import torch

Job = TypeVar("Job")

MOST_REPLICAS = 4  # The search holds Python's lock for part of each batch, so more would mostly wait for it.


@contextmanager
def torch_threads(count: int) -> Iterator[None]:
    """PyTorch uses this many threads for the calling one."""
    before = torch.get_num_threads()
    if before != count:
        torch.set_num_threads(count)
    try:
        yield
    finally:
        if before != count:
            torch.set_num_threads(before)


def side_by_side(work: Callable[[Job], Any], jobs: Iterable[Job], threads: int) -> Iterator[tuple[Job, Any]]:
    """Each job with its result, in order. The jobs are made and the results are used in the calling thread.

    A batch for each core is faster than all cores on one batch, since much of a batch's work cannot be split.
    """
    replicas, jobs = min(threads, MOST_REPLICAS), iter(jobs)
    first = list(islice(jobs, replicas))
    if len(first) < max(replicas, 2):
        yield from ((job, work(job)) for job in chain(first, jobs))
        return

    def start() -> None:
        torch.get_num_threads()  # A new thread's first call resets its count.
        torch.set_num_threads(threads // replicas)

    pool = ThreadPoolExecutor(replicas, "editcl", start)
    try:
        running: deque[tuple[Job, Any]] = deque()
        for job in chain(first, jobs):
            running.append((job, pool.submit(work, job)))
            if len(running) > 2 * replicas:
                job, future = running.popleft()
                yield job, future.result()
        yield from ((job, future.result()) for job, future in running)
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(threads)  # The replicas' count is also what any new thread would start with.
