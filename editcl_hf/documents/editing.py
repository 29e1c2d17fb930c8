"""Editing the prose of a document, and nothing else in it."""

import re
from collections.abc import Callable, Iterable, Sequence

from ..text.edits import Edit, apply_edits
from ..text.results import Item, Result
from .markdown import Markdown
from .wrapping import rewrap


def edit_document(text: str, edit: Callable[[list[Item]], Iterable[Result]], protect: Sequence[str] = ()) -> Result:
    """Unwrap each paragraph, pass them all to `edit`, and report their edits in the document's offsets.

    A paragraph stays as it is if its edits would change the markup, as by leaving "1." at the start of a line.
    """
    document = Markdown(text)
    phrases = [re.sub(r"\s*[\r\n]\s*", " ", phrase) for phrase in protect]  # as they read once unwrapped
    passages = list(document.passages())
    items: list[Item] = []
    for spans in passages:
        prose = " ".join(text[start:end] for start, end in spans)
        markup = document.markup(prose)
        items.append({"text": prose, "protect": [*markup, *phrases]})

    edits: list[Edit] = []
    moves: dict[tuple[int, int], int] = {}
    iterations = 0
    for number, (spans, item, result) in enumerate(zip(passages, items, edit(items), strict=True)):
        lines = [text[start:end] for start, end in spans]
        unbreakable = [part if isinstance(part, str) else item["text"][slice(*part)] for part in item["protect"]]
        by_line = rewrap(lines, result["edits"], unbreakable) if result["edits"] else None
        if by_line is None or document.structure(list(map(apply_edits, lines, by_line))) != document.structure(lines):
            continue
        iterations = max(iterations, result["iterations"])
        for (offset, _), line_edits in zip(spans, by_line, strict=True):
            for change in line_edits:
                if change.get("move") is not None:
                    change["move"] = moves.setdefault((number, change["move"]), len(moves) + 1)
                edits.append(change | {"start": offset + change["start"], "end": offset + change["end"]})
    return {"edited_text": apply_edits(text, edits), "iterations": iterations, "edits": edits}
