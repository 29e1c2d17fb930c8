"""The queue: texts from many requests go to the editor in one call, on a thread of its own.

No request waits for a batch to fill. A batch is whatever came while the last one was being edited.
"""

import asyncio
import itertools
import logging
import re
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

from fastapi import HTTPException

from ...text.results import Item, Result
from .checking import LONGEST_CAUSE, Order, size_of
from .limits import QUEUED_FULL_REQUESTS, Limits

BATCH_CHARACTERS = 16_000  # A call takes no more texts once it has this many, so that a long list holds nobody up.

logger = logging.getLogger("uvicorn.error")


@dataclass(eq=False)
class Job:
    order: Order
    size: int
    answer: asyncio.Future[list[Result] | HTTPException]  # Cancelled if the caller leaves.
    results: list[Result] = field(default_factory=list)

    def turns(self) -> list[tuple["Job", int, Item]]:
        done = len(self.results)
        return [(self, number, item) for number, item in enumerate(self.order.items[done:], done)]


Turn = tuple[Job, int, Item]


class Batcher:
    """All but `_edit` runs on the event loop, so nothing needs a lock."""

    def __init__(self, editor: Callable[..., Any], options: Mapping[str, Any], limits: Limits) -> None:
        self.editor, self.options, self.limits = editor, options, limits
        self.jobs: list[Job] = []
        self.thread = ThreadPoolExecutor(1, "editor")
        self.worker: asyncio.Task[None] | None = None

    def check_room(self, size: int = 0) -> None:
        if len(self.jobs) >= self.limits.queue:
            cause = f"it holds {len(self.jobs):,} requests"
        elif (queued := sum(job.size for job in self.jobs)) + size > QUEUED_FULL_REQUESTS * self.limits.characters:
            cause = f"it holds {queued:,} characters"
        else:
            return
        raise HTTPException(503, f"the queue is full, as {cause}: try again shortly", {"Retry-After": "1"})

    def submit(self, order: Order) -> asyncio.Future[list[Result] | HTTPException]:
        """The order's results, or its refusal. Cancelling this gives up its place, and its texts not yet begun."""
        job = Job(order, sum(map(size_of, order.items)), asyncio.get_running_loop().create_future())
        if not order.items:
            job.answer.set_result([])
            return job.answer
        self.check_room(job.size)
        self.jobs.append(job)
        job.answer.add_done_callback(lambda _: self.jobs.remove(job))
        if self.worker is None or self.worker.done():
            self.worker = asyncio.create_task(self._work())
        return job.answer

    async def _work(self) -> None:
        while batch := self._next_batch():
            outcomes = await asyncio.get_running_loop().run_in_executor(self.thread, self._edit, batch)
            for (job, _, _), outcome in zip(batch, outcomes, strict=True):
                if job.answer.done():
                    continue
                if isinstance(outcome, HTTPException):
                    job.answer.set_result(outcome)
                    continue
                job.results.append(outcome)
                if len(job.results) == len(job.order.items):
                    job.answer.set_result(job.results)
            served = {job for job, _, _ in batch}
            self.jobs.sort(key=served.__contains__)  # They go to the back.

    def _next_batch(self) -> list[Turn]:
        """A text from each request in turn, of those that can share a call with the first."""
        waiting = [job for job in self.jobs if not job.answer.done()]
        rounds = itertools.zip_longest(*(job.turns() for job in waiting if job.order.wishes == waiting[0].order.wishes))
        batch, size = [], 0
        for turn in filter(None, itertools.chain.from_iterable(rounds)):
            batch.append(turn)
            if (size := size + size_of(turn[2]) + 1) >= BATCH_CHARACTERS:
                break
        return batch

    def _edit(self, batch: list[Turn]) -> list[Result | HTTPException]:
        """If a call fails, its texts are edited one by one, so that only the request at fault fails."""
        first, number, _ = batch[0]
        try:
            results = self.editor([item for _, _, item in batch], **self.options, **first.order.wishes, progress=False)
            return [result for _, result in zip(batch, results, strict=True)]
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # A panic in a library that is written in Rust is no Exception.
            if len(batch) == 1:
                return [_refusal(error, first.order, number)]
        outcomes: list[Result | HTTPException] = []
        failed: dict[Job, HTTPException] = {}
        for turn in batch:
            [outcome] = [failed[turn[0]]] if turn[0] in failed else self._edit([turn])
            if isinstance(outcome, HTTPException):
                failed[turn[0]] = outcome
            outcomes.append(outcome)
        return outcomes


def _refusal(error: BaseException, order: Order, number: int) -> HTTPException:
    place = "" if order.single else f"text[{number}]: "
    if isinstance(error, ValueError):  # The editor's way to refuse an input, which in that call was its first.
        return HTTPException(422, place + re.sub(r"\binput 0\b", "the text", str(error))[:LONGEST_CAUSE])
    logger.error("The editor failed", exc_info=error)
    return HTTPException(500, f"{place}the editor failed with {type(error).__name__}; the server's log has more")
