"""Assembling a text's result from the outcomes of its segments."""

import heapq
import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from .edits import Edit, apply_edits
from .selection import Goal

Item = dict[str, Any]
"""One of the pipeline's inputs: a `text`, and any settings that hold for it alone."""
Result = dict[str, Any]
"""One of the pipeline's outputs: `edited_text`, `iterations`, `edits`, `fits` and maybe `suggestions`."""


class Outcome(NamedTuple):
    """One candidate for one segment."""

    edits: list[Edit]
    iterations: int
    score: float
    steps: list[tuple[list[Edit], list[Edit]]]


def assemble(
    text: str, parts: Sequence[list[Outcome]], goal: Goal, count: int | None = None, with_steps: bool = False
) -> Result:
    """`parts` has each segment's candidates, best first, in the text's order. `count` asks for candidates too."""
    best = [candidates[0] for candidates in parts]
    result = _join(text, best, goal)
    if count is not None:
        result["candidates"] = [
            _join(text, chosen, goal) | {"score": score} for chosen, score in _combinations(parts, count)
        ]
    if with_steps:
        result["steps"] = [
            {"repositioned": _after(text, best, number, 0), "filled": _after(text, best, number, 1)}
            for number in range(result["iterations"])
        ]
    return result


def _join(text: str, outcomes: Sequence[Outcome], goal: Goal) -> Result:
    """Moves are numbered from 1 through the whole text."""
    edits: list[Edit] = []
    moves = 0
    for outcome in outcomes:
        edits += [edit | {"move": moves + edit["move"] + 1} if "move" in edit else edit for edit in outcome.edits]
        moves += len({edit["move"] for edit in outcome.edits if "move" in edit})
    iterations = max((outcome.iterations for outcome in outcomes), default=0)
    edited = apply_edits(text, edits)
    return {"edited_text": edited, "iterations": iterations, "edits": edits, "fits": goal.fits(edited)}


def _combinations(parts: Sequence[list[Outcome]], count: int) -> Iterator[tuple[list[Outcome], float]]:
    """The `count` best ways to take one candidate of each segment, with their scores."""
    # Each as its loss against the best, and the segments where it differs.
    choices: list[tuple[float, tuple[tuple[int, int], ...]]] = [(0.0, ())]
    for i, candidates in enumerate(parts):
        others = [(candidates[0].score - other.score, ((i, k),)) for k, other in enumerate(candidates) if k]
        choices = heapq.nsmallest(count, choices + [(a + b, x + y) for a, x in choices for b, y in others])
    top = sum(candidates[0].score for candidates in parts)
    for loss, swaps in choices:
        yield [candidates[dict(swaps).get(i, 0)] for i, candidates in enumerate(parts)], top - loss


def _after(text: str, outcomes: Sequence[Outcome], number: int, stage: int) -> str:
    """The text after one stage of an iteration. A segment that had finished by then has its final edits."""
    edits = (o.steps[number][stage] if number < len(o.steps) else o.edits for o in outcomes)
    return apply_edits(text, itertools.chain.from_iterable(edits))
