"""Running rows in processes of their own, several at a time, until they end or the time is up."""

import os
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

POLL = 0.2  # seconds


class Job(NamedTuple):
    command: list[str]
    log: Path
    needs: Path | None = None  # A file that an earlier job writes.


def run_jobs(jobs: Sequence[Job], at_once: int, minutes: float | None) -> list[Job]:
    """Return those that failed. One that is stopped loses only the steps since its last checkpoint."""
    deadline = time.monotonic() + 60 * (float("inf") if minutes is None else minutes)
    environment = {"OMP_NUM_THREADS": str(max(1, (os.cpu_count() or 1) // at_once))} | dict(os.environ)
    waiting, started = list(jobs), list[tuple[Job, subprocess.Popen]]()
    try:
        while time.monotonic() < deadline:
            running = sum(process.poll() is None for _, process in started)
            ready = [job for job in waiting if job.needs is None or job.needs.exists()]
            if not running and not ready:
                break
            for job in ready[: at_once - running]:
                waiting.remove(job)
                with job.log.open("ab") as log:
                    started.append((job, subprocess.Popen(job.command, stdout=log, stderr=log, env=environment)))
            time.sleep(POLL)
        failed = [job for job, process in started if process.poll()]
    finally:
        for _, process in started:
            process.terminate()
            process.wait()
    return failed
