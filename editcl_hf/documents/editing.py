"""Editing the prose of a document, and nothing else in it."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from ..text.edits import Edit, apply_edits, as_one_edit
from ..text.protection import Protection
from ..text.results import Item, Result
from ..text.selection import Goal
from .markdown import Markdown, Span
from .wrapping import rewrap

Editor = Callable[[list[Item]], Iterable[Result]]

ROUNDS = 3  # The most times that a document is edited in search of edits that its layout can take.

_JSON_START = re.compile(r"""\{\s*["']|\[\s*["{\[]""")
_JSON_PART = re.compile(r'"(?:[^"\\]|\\.)*+"?|[\[\]{}]')


class Paragraph(NamedTuple):
    spans: list[Span]  # Of its lines, in the document.
    prose: str  # Unwrapped.
    markup: list[Span]  # In the prose, with all else that is protected.

    @property
    def starts(self) -> list[int]:
        """Of its lines, in the prose."""
        return list(accumulate((end - start + 1 for start, end in self.spans[:-1]), initial=0))


def edit_document(
    text: str,
    edit: Editor,
    protect: Any = (),
    goal_for: Callable[[str], Goal] = lambda prose: Goal(),
    as_one: bool = False,
    spans: Sequence[Span] = (),
) -> Result:
    """Unwrap each paragraph, pass them all to `edit`, and report their edits in the document's offsets.

    The document's *prose* is those paragraphs, one a line, and `fits` says whether it meets `goal_for(prose)`.
    With `as_one`, `edit` gets it as one text, so that the paragraphs share the work.
    A paragraph stays as it is if its edits would change the markup, as by leaving "1." at the start of a line.
    `protect` is looked for in the prose. `spans` are protected too: they are the document's, in order and apart.
    """
    document = Markdown(text)
    paragraphs = list(_paragraphs(document, Protection.read(protect), spans))
    goal = goal_for("\n".join(paragraph.prose for paragraph in paragraphs))

    for _ in range(ROUNDS):
        results = (_edit_as_one if as_one else _edit_each)(paragraphs, edit)
        placed = [_place(document, one, result["edits"]) for one, result in zip(paragraphs, results, strict=True)]
        edited = [
            paragraph.prose if edits is None else apply_edits(paragraph.prose, result["edits"])
            for paragraph, result, edits in zip(paragraphs, results, placed, strict=True)
        ]
        fits = goal.fits("\n".join(edited))
        if fits or not as_one or None not in placed:
            break
        # The others must do the work of those that could not take their edits.
        paragraphs = [
            paragraph._replace(markup=[(0, len(paragraph.prose))]) if edits is None else paragraph
            for paragraph, edits in zip(paragraphs, placed, strict=True)
        ]
    edits = _number_moves(placed)
    iterations = max((result["iterations"] for result, own in zip(results, placed, strict=True) if own), default=0)
    whole = {"edited_text": apply_edits(text, edits), "iterations": iterations, "edits": edits, "fits": fits}
    if any("suggestions" in result for result in results):
        pairs = zip(paragraphs, results, strict=True)
        whole["suggestions"] = [s for one, result in pairs for s in _suggestions(document, one, result["suggestions"])]
    return whole


def _paragraphs(document: Markdown, protection: Protection, protected: Sequence[Span]) -> Iterator[Paragraph]:
    # As they read once unwrapped.
    wrapped = [re.sub(r"\s*[\r\n]\s*", " ", term) for term in protection.glossary.terms if not term.isprintable()]
    unwrapped = Protection.read(wrapped)
    for spans in document.passages():
        prose = " ".join(document.text[start:end] for start, end in spans)
        found = [*document.markup(prose), *_json(prose), *protection.find(prose), *unwrapped.find(prose)]
        paragraph = Paragraph(spans, prose, found)
        for at, (start, end) in zip(paragraph.starts, spans, strict=True):
            first = bisect_right(protected, start, key=lambda span: span[1])
            for left, right in protected[first : bisect_left(protected, end, key=lambda span: span[0])]:
                found.append((at + max(left, start) - start, at + min(right, end) - start))
        yield paragraph


def _json(prose: str) -> Iterator[Span]:
    """Objects and arrays outside a fence, as prompts have them. One that is not closed reaches to the end."""
    at = 0
    while opening := _JSON_START.search(prose, at):
        depth, at = 0, len(prose)
        for part in _JSON_PART.finditer(prose, opening.start()):
            depth += (part[0] in "[{") - (part[0] in "]}")
            if not depth:
                at = part.end()
                break
        yield opening.start(), at


def _edit_each(paragraphs: list[Paragraph], edit: Editor) -> list[Result]:
    return list(edit([{"text": prose, "protect": markup} for _, prose, markup in paragraphs]))


def _edit_as_one(paragraphs: list[Paragraph], edit: Editor) -> list[Result]:
    starts = list(accumulate((len(paragraph.prose) + 1 for paragraph in paragraphs), initial=0))
    markup = [(at + start, at + end) for at, one in zip(starts, paragraphs, strict=False) for start, end in one.markup]
    [whole] = edit([{"text": "\n".join(paragraph.prose for paragraph in paragraphs), "protect": markup}])
    results: list[Result] = [{"iterations": whole["iterations"]} for _ in paragraphs]
    for key in {"edits", "suggestions"} & whole.keys():
        for result in results:
            result[key] = []
        for change in whole[key]:
            number = bisect_right(starts, change["start"]) - 1
            results[number][key].append(_shifted(change, -starts[number]))
    return results


def _place(document: Markdown, paragraph: Paragraph, edits: list[Edit]) -> list[Edit] | None:
    """A paragraph's edits in the document's offsets, or None if its lines cannot take them."""
    if not edits:
        return []
    if all(edit.get("kind") == "cut" for edit in edits) and not apply_edits(paragraph.prose, edits):
        return _emptied(document, paragraph, min(edits, key=lambda edit: edit["score"]))
    lines = [document.text[start:end] for start, end in paragraph.spans]
    by_line = rewrap(lines, edits, [paragraph.prose[slice(*span)] for span in paragraph.markup] if lines[1:] else ())
    if by_line is None or document.structure(list(map(apply_edits, lines, by_line))) != document.structure(lines):
        return None
    kind = {"kind": "trim"} if "kind" in edits[0] else {}  # For those that only move words to another line.
    return [_shifted(kind | edit, at) for (at, _), own in zip(paragraph.spans, by_line, strict=True) for edit in own]


def _emptied(document: Markdown, paragraph: Paragraph, drop: Edit) -> list[Edit] | None:
    """All its sentences were dropped, which leaves blank lines. A list's item cannot go, since its mark would stay."""
    text, spans = document.text, paragraph.spans
    if text[max(spans[0][0] - 1, 0) : spans[0][0]] not in "\r\n" or text[spans[-1][1] : spans[-1][1] + 1] == "\\":
        return None
    return [drop | {"start": start, "end": end} for start, end in spans]


def _suggestions(document: Markdown, paragraph: Paragraph, suggestions: list[Edit]) -> Iterator[Edit]:
    """Each is still one edit. One that reaches a line's end is placed on that line and its neighbours."""
    starts = paragraph.starts
    for edit in suggestions:
        first, last = (bisect_right(starts, edit[side]) - 1 for side in ("start", "end"))
        start, end = paragraph.spans[first]
        if starts[first] < edit["start"] and edit["end"] < starts[first] + end - start:
            yield _shifted(edit, start - starts[first])
            continue
        first = max(first - 1, 0)
        spans, at = paragraph.spans[first : last + 2], starts[first]
        prose = " ".join(document.text[slice(*span)] for span in spans)
        markup = [(left - at, right - at) for left, right in paragraph.markup if at <= left < at + len(prose)]
        if placed := _place(document, Paragraph(spans, prose, markup), [_shifted(edit, -at)]):
            yield as_one_edit(document.text, placed) | {"score": edit["score"], "kind": edit["kind"]}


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
