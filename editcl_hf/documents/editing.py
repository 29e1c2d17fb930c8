"""Editing the prose of a document, and nothing else in it."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

from ..text.edits import Edit, apply_edits
from ..text.results import Item, Result
from ..text.selection import Goal, size_of
from .markdown import Markdown, Span
from .wrapping import rewrap

Editor = Callable[[list[Item]], Iterable[Result]]

ROUNDS = 3  # The most times that a document is edited in search of edits that its layout can take.


class Paragraph(NamedTuple):
    spans: list[Span]  # Of its lines, in the document.
    prose: str  # Unwrapped.
    markup: list[Span]  # In the prose.


def edit_document(
    text: str,
    edit: Editor,
    protect: Sequence[str] = (),
    goal_for: Callable[[str], Goal] = lambda prose: Goal(),
    as_one: bool = False,
) -> Result:
    """Unwrap each paragraph, pass them all to `edit`, and report their edits in the document's offsets.

    The document's *prose* is those paragraphs, one a line, and `fits` says whether it meets `goal_for(prose)`.
    With `as_one`, `edit` gets it as one text, so that the paragraphs share the work.
    A paragraph stays as it is if its edits would change the markup, as by leaving "1." at the start of a line.
    """
    document = Markdown(text)
    phrases = [re.sub(r"\s*[\r\n]\s*", " ", phrase) for phrase in protect]  # as they read once unwrapped
    paragraphs = []
    for spans in document.passages():
        prose = " ".join(text[start:end] for start, end in spans)
        paragraphs.append(Paragraph(spans, prose, document.markup(prose)))
    goal = goal_for("\n".join(paragraph.prose for paragraph in paragraphs))

    for _ in range(ROUNDS):
        results = (_edit_as_one if as_one else _edit_each)(paragraphs, phrases, edit)
        placed = [_place(document, *pair, phrases) for pair in zip(paragraphs, results, strict=True)]
        edited = [
            paragraph.prose if edits is None else apply_edits(paragraph.prose, result["edits"])
            for paragraph, result, edits in zip(paragraphs, results, placed, strict=True)
        ]
        fits = goal == Goal() or goal.met(size_of("\n".join(edited)))
        if fits or not as_one or None not in placed:
            break
        # The others must do the work of those that could not take their edits.
        paragraphs = [
            paragraph._replace(markup=[(0, len(paragraph.prose))]) if edits is None else paragraph
            for paragraph, edits in zip(paragraphs, placed, strict=True)
        ]
    edits = _number_moves(placed)
    iterations = max((result["iterations"] for result, own in zip(results, placed, strict=True) if own), default=0)
    return {"edited_text": apply_edits(text, edits), "iterations": iterations, "edits": edits, "fits": fits}


def _edit_each(paragraphs: list[Paragraph], phrases: list[str], edit: Editor) -> list[Result]:
    return list(edit([{"text": prose, "protect": [*markup, *phrases]} for _, prose, markup in paragraphs]))


def _edit_as_one(paragraphs: list[Paragraph], phrases: list[str], edit: Editor) -> list[Result]:
    starts = list(accumulate((len(paragraph.prose) + 1 for paragraph in paragraphs), initial=0))
    markup = [(at + start, at + end) for at, one in zip(starts, paragraphs, strict=False) for start, end in one.markup]
    [whole] = edit([{"text": "\n".join(paragraph.prose for paragraph in paragraphs), "protect": [*markup, *phrases]}])
    results: list[Result] = [{"edits": [], "iterations": whole["iterations"]} for _ in paragraphs]
    for change in whole["edits"]:
        number = bisect_right(starts, change["start"]) - 1
        results[number]["edits"].append(_shifted(change, -starts[number]))
    return results


def _place(document: Markdown, paragraph: Paragraph, result: Result, phrases: list[str]) -> list[Edit] | None:
    """A paragraph's edits in the document's offsets, or None if its lines cannot take them."""
    if not result["edits"]:
        return []
    lines = [document.text[start:end] for start, end in paragraph.spans]
    by_line = rewrap(lines, result["edits"], [*(paragraph.prose[slice(*span)] for span in paragraph.markup), *phrases])
    if by_line is None or document.structure(list(map(apply_edits, lines, by_line))) != document.structure(lines):
        return None
    return [_shifted(change, at) for (at, _), edits in zip(paragraph.spans, by_line, strict=True) for change in edits]


def _shifted(change: Edit, by: int) -> Edit:
    return change | {"start": change["start"] + by, "end": change["end"] + by}


def _number_moves(placed: list[list[Edit] | None]) -> list[Edit]:
    """All the paragraphs' edits, with their moves numbered through the document."""
    moves: dict[tuple[int, int], int] = {}
    for number, edits in enumerate(placed):
        for change in edits or ():
            if change.get("move") is not None:
                change["move"] = moves.setdefault((number, change["move"]), len(moves) + 1)
    return [change for edits in placed for change in edits or ()]
