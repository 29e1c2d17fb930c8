"""The number of threads that PyTorch uses."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import torch

from .cores import Job, share_cores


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
    """`share_cores`, with PyTorch held to each job's share."""
    try:
        yield from share_cores(lambda job, share: _with_threads(work, job, share), jobs, threads)
    finally:
        torch.set_num_threads(threads)  # The replicas' count is also what any new thread would start with.


def _with_threads(work: Callable[[Job], Any], job: Job, count: int) -> Any:
    if torch.get_num_threads() != count:  # A new thread's first call resets its count, so this comes first.
        torch.set_num_threads(count)
    return work(job)
