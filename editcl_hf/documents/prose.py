"""What the readers of Word and subtitles share: the editor sees plain prose, and the file may refuse an edit."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ..text.edits import Edit, apply_edits
from ..text.protection import Protection
from ..text.results import Item, Result

Span = tuple[int, int]
Pipeline = Callable[..., list[Result]]
"""The `text-editing` pipeline, or anything that takes a list of its items and its options."""

GOALS = ("ratio", "grade", "max_chars", "max_words", "max_tokens")
ROUNDS = 3  # The most times that a text is edited in search of edits that its file can take.


class Job(NamedTuple):
    """A stretch of the prose that is edited as one text. All its spans count from the start of the prose."""

    start: int
    end: int
    locked: list[Span]
    settings: Item = {}  # Such as a limit of its own.


def edit_jobs(
    prose: str, jobs: Sequence[Job], sift: Callable[[list[Edit]], list[Edit]], editor: Pipeline, options: dict[str, Any]
) -> list[Result]:
    """Each job's `edits`, `suggestions`, `iterations` and `fits`, in the offsets of the prose.

    `sift` returns those of a job's edits that the file can take. Where it refuses one that a goal needed, the job is
    edited again with those words locked.
    """
    results: dict[int, Result] = {}
    waiting = dict(enumerate(jobs))
    for _ in range(ROUNDS):
        items = [_item(prose, job) for job in waiting.values()]
        again = {}
        for (number, job), result in zip(waiting.items(), editor(items, **options) if items else [], strict=True):
            wanted = [shifted(edit, job.start) for edit in result["edits"]]
            taken = sift(wanted)
            offered = [shifted(edit, job.start) for edit in result.get("suggestions", ())]
            refused = sorted(_spans(wanted) - _spans(taken))
            missed = bool(refused) and any((options | job.settings).get(goal) is not None for goal in GOALS)
            results[number] = {
                "edits": taken,
                "suggestions": [edit for edit in offered if sift([edit])],
                "iterations": result["iterations"] if taken else 0,
                "fits": result.get("fits", True) and not missed,
            }
            if missed:
                again[number] = job._replace(locked=[*job.locked, *refused])
        waiting = again
    return list(results.values())


def _spans(edits: list[Edit]) -> set[Span]:
    return {(edit["start"], edit["end"]) for edit in edits}


def _item(prose: str, job: Job) -> Item:
    clipped = ((max(start, job.start) - job.start, min(end, job.end) - job.start) for start, end in job.locked)
    return {"text": prose[job.start : job.end], "protect": [(a, b) for a, b in clipped if a < b], **job.settings}


def whole_moves(wanted: list[Edit], taken: list[Edit]) -> list[Edit]:
    """`taken` without the half of any move whose other half was refused."""
    spans = _spans(taken)
    broken = {edit.get("move") for edit in wanted if (edit["start"], edit["end"]) not in spans} - {None}
    return [edit for edit in taken if edit.get("move") not in broken]


def shifted(edit: Edit, by: int) -> Edit:
    return edit | {"start": edit["start"] + by, "end": edit["end"] + by}


def respanned(edit: Edit, start: int, end: int, text: str) -> Edit:
    op = "insert" if start == end else "replace" if text else "delete"
    return edit | {"op": op, "start": start, "end": end, "text": text}


def as_one(text: str, edits: list[Edit]) -> Edit:
    """One edit of `text` that does what these do, in order."""
    start, end = edits[0]["start"], edits[-1]["end"]
    return respanned(edits[0], start, end, apply_edits(text[start:end], [shifted(edit, -start) for edit in edits]))


def check_protect(protect: Any) -> None:
    """Offsets would count in prose that the caller has not seen."""
    if Protection.read(protect).spans:
        raise ValueError("for this format, protect takes strings and compiled patterns, and no (start, end) pairs")
