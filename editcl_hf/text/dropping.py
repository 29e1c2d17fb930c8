"""Dropping whole sentences: which may go, what each would cost, and the edits that take them out."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .edits import Edit
from .instructions import is_instruction, is_question
from .tags import has_lone_tag
from .worth import novelties, relevances

# In nats for a typical edit's worth of room, where a safe edit costs from 0.01 to 0.3.
REPEAT_COST = 0.002  # A sentence that says nothing new goes before any trim.
NOVEL_COST = 2.0  # One that is all new goes after every edit.
UNRELATED_COST = 0.04  # Unless it has nothing to do with the query.
CARE = 30.0  # An edit may take the answer with it, so in the most related sentence it costs this many times more.

_FINISHED = re.compile(r"[.!…](?:[\"'”’»)\]*_]|\[\d+\])*$")
_SPACE = re.compile(r"[^\S\n\r\v\f\x1c-\x1e\x85\u2028\u2029]*")


class Standing(NamedTuple):
    """How one sentence fares where sentences may be dropped."""

    price: float | None = None  # Of dropping it, for each typical edit's worth of room. None if it must stay.
    care: float | None = 1.0  # What its edits' costs are multiplied by. None if it must stay word for word.
    score: float = 0.0  # How redundant or unrelated it is, from 0 to 1.


def standings(sentences: Sequence[str], protected: Sequence[bool], query: str | None) -> list[Standing]:
    """Instructions and questions stay word for word. Headings, lead-ins and those with protected text are edited."""
    asking = {number for number, text in enumerate(sentences) if is_question(text) or is_instruction(text)}
    staying = asking | {number for number, text in enumerate(sentences) if protected[number] or not _is_whole(text)}
    new = novelties(sentences, staying)
    near = relevances(sentences, query, asking) if query else []
    related = any(near)  # A query that shares no word with the text says nothing about it.
    found = []
    for number, novelty in enumerate(new):
        if related:
            worth, care = novelty * near[number], 1 + CARE * near[number] ** 2
            price = REPEAT_COST + novelty * (UNRELATED_COST + NOVEL_COST * near[number] ** 2)
        else:
            worth, care, price = novelty, 1.0, REPEAT_COST + NOVEL_COST * novelty**2
        found.append(Standing(None if number in staying else price, None if number in asking else care, 1 - worth))
    if found and not staying:  # A text with words never comes out empty.
        best = max(range(len(found)), key=lambda number: found[number].price or 0)
        found[best] = found[best]._replace(price=None)
    return found


def _is_whole(sentence: str) -> bool:
    """It ends as a statement does, and no bracket or quotation runs on into another."""
    paired = all(sentence.count(left) == sentence.count(right) for left, right in ("()", "[]", "{}", "“”", "«»"))
    paired = paired and not has_lone_tag(sentence)
    return paired and sentence.count('"') % 2 == 0 and bool(_FINISHED.search(sentence[-40:]))


def drop_edits(text: str, scores: Mapping[tuple[int, int], float]) -> list[Edit]:
    """For the sentences at these spans, in order. Each takes the space after it, or at a line's end that before it."""
    runs: list[list[tuple[int, int]]] = []
    for start, end in scores:
        if not runs or _past_space(text, runs[-1][-1][1]) != start:
            runs.append([])
        runs[-1].append((start, end))
    edits = []
    for run in runs:
        first, after = run[0][0], _past_space(text, run[-1][1])
        if text[after : after + 1].strip():
            cuts = [*(start for start, _ in run), after]
        else:
            while first and _past_space(text, first - 1) >= first:
                first -= 1
            cuts = [first, *(end for _, end in run)]
        edits += [
            {"op": "delete", "start": start, "end": end, "text": "", "score": round(scores[span], 4), "kind": "cut"}
            for span, start, end in zip(run, cuts, cuts[1:], strict=False)
        ]
    return edits


def _past_space(text: str, at: int) -> int:
    space = _SPACE.match(text, at)
    return space.end() if space else at
