import threading

import pytest
import torch

from editcl_hf.runtime.threads import side_by_side, torch_threads


def test_jobs_run_at_once_on_a_thread_each_and_come_back_in_order():
    both = threading.Barrier(2, timeout=20)

    def work(job):
        both.wait()
        return torch.get_num_threads()

    with torch_threads(2):
        assert list(side_by_side(work, range(10), 2)) == [(job, 1) for job in range(10)]
        assert torch.get_num_threads() == 2


def test_a_lone_job_keeps_the_calling_thread():
    assert list(side_by_side(lambda job: threading.get_ident(), "a", 2)) == [("a", threading.get_ident())]


def test_an_error_reaches_the_caller_and_ends_the_work():
    jobs = iter(range(1000))
    with torch_threads(2), pytest.raises(ZeroDivisionError):
        list(side_by_side(lambda job: 1 / job, jobs, 2))
    assert next(jobs) < 10
