"""The likely edits that were not made, for a person to take or leave."""

import bisect
from collections.abc import Iterable, Iterator, Sequence

from .edits import Edit, as_one_edit
from .offers import Offer, Taste, admissible
from .rendering import render
from .rules import Rules
from .words import Word

LIKELY = 0.5  # The score that a suggestion needs, unless the floor is lower still.


def offered_edits(
    text: str, words: Sequence[Word], rules: Rules, offers: Sequence[Offer], taste: Taste, mend: bool | frozenset[str]
) -> Iterator[Edit]:
    """Each likely offer that keeps the rules, as one edit with all the mending that it needs."""
    own = set(offers)
    for priced in admissible(text, words, rules, offers, taste._replace(min_score=min(taste.min_score, LIKELY))):
        if priced.offer in own and (edits := render(text, words, rules, [priced.offer], mend)):
            yield as_one_edit(text, edits)


def not_made(text: str, likely: Iterable[Edit], made: Sequence[Edit]) -> list[Edit]:
    """In the text's order, once each, and without those that are part of an edit that was made."""
    starts = [edit["start"] for edit in made]
    found: dict[tuple[int, int, str], Edit] = {}
    for edit in sorted(likely, key=lambda edit: (edit["start"], edit["end"], -edit["score"])):
        # A deletion takes the space on one side or the other, which makes no difference here.
        old = text[edit["start"] : edit["end"]]
        start, end = edit["end"] - len(old.lstrip()), edit["start"] + len(old.rstrip())
        at = bisect.bisect_right(starts, start)
        if not any(end <= other["end"] and edit["text"] in other["text"] for other in made[max(at - 2, 0) : at]):
            found.setdefault((edit["start"], edit["end"], edit["text"]), edit)
    return list(found.values())
