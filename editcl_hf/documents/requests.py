"""The pipeline's `document=True`. A ratio and a grade are the prose's, but a limit is the whole document's."""

from collections.abc import Iterable
from dataclasses import replace

from ..search.requests import Request
from ..text.offers import Size
from ..text.protection import Protection
from ..text.results import Item, Result
from ..text.selection import Goal
from .editing import Editor, edit_document

ROUNDS = 4  # Of editing and measuring: a wrapped line need not have the tokens that it has unwrapped.
_OPTIONS = {"characters": "max_chars", "spaced": "max_words", "tokens": "max_tokens"}


def edit_request(request: Request, edit: Editor, protection: Protection) -> Result:
    """`edit` has the request's options, but for `protect`. Those of an item take their place."""
    limits = request.limits
    aim = limits
    for attempt in range(ROUNDS):
        result = _edit_within(request, aim, edit, protection._replace(spans=[]))
        reached = limits.size(result["edited_text"]) if limits.hard else Size()
        if limits.met(reached) or not result["fits"]:
            break
        over = {unit: max(0, getattr(reached, unit) - most) for unit, most in limits.lengths.items()}
        aim = _less(aim, Size(**{unit: amount * 2**attempt for unit, amount in over.items()}))
    # Where nothing but a limit was asked, the last word is the document's own.
    result["fits"] = limits.met(reached) and (result["fits"] or (request.ratio is None and request.grade is None))
    if request.suggest:
        result.setdefault("suggestions", [])
    return result


def _edit_within(request: Request, limits: Goal, edit: Editor, protection: Protection) -> Result:
    """The prose has the room that the rest of the document leaves it."""
    room: dict[str, int] = {}

    def goal_for(prose: str) -> Goal:
        own = _less(limits, limits.size(request.text).plus(limits.size(prose), -1)) if limits.hard else limits
        room.update({_OPTIONS[unit]: most for unit, most in own.lengths.items()})
        return replace(request, source=prose, limits=own).goal

    def edit_in_room(items: list[Item]) -> Iterable[Result]:
        return edit([item | room for item in items])

    shared = request.goal.hard or (request.goal != Goal() and request.decoding.search == "scored")
    return edit_document(request.text, edit_in_room, protection, goal_for, shared, request.protect)


def _less(limits: Goal, size: Size) -> Goal:
    left = {unit: max(1, most - getattr(size, unit)) for unit, most in limits.lengths.items()}
    return limits._replace(characters=left.get("characters"), words=left.get("spaced"), tokens=left.get("tokens"))
