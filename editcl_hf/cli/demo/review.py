"""A text under review: the model's edits and suggestions, and which of them the user has taken.

The browser holds it as JSON and sends it back with each click, so the server keeps nothing.
"""

import re
from dataclasses import dataclass, field, replace
from itertools import pairwise

from ...text.edits import Edit, apply_edits
from ...text.kinds import Kind
from ...text.mending import EditedWord, mend

ARTICLE = re.compile(r"(?<!\S)([Aa]n?)(\s+)$")


@dataclass(frozen=True)
class Review:
    text: str
    changes: list[Edit]  # The model's edits, then its suggestions.
    made: int  # How many of them are edits.
    taken: list[int]  # The numbers of those in force.
    max_chars: int | None = None
    max_words: int | None = None
    percent: int | None = None
    grade: int | None = None
    english: bool = True
    notes: list[str] = field(default_factory=list)
    steps: list[list[str]] = field(default_factory=list)

    def in_order(self, numbers: list[int]) -> list[int]:
        return sorted(numbers, key=lambda n: (self.changes[n]["start"], self.changes[n]["end"], n))

    def clash(self, one: int, other: int) -> bool:
        """Whether two changes cannot both be made. The model's own edits always can."""
        a, b = self.changes[one], self.changes[other]
        same = (a["start"], a["end"]) == (b["start"], b["end"])
        return max(one, other) >= self.made and (same or (a["start"] < b["end"] and b["start"] < a["end"]))

    def _whole(self, number: int) -> set[int]:
        """A move's two halves go together."""
        move = self.changes[number].get("move")
        return {number} if move is None else {n for n, other in enumerate(self.changes) if other.get("move") == move}

    def toggled(self, number: int) -> "Review":
        """Reject a change that is in force, or take one that is not, in place of those that it overlaps."""
        whole = self._whole(number)
        if number in self.taken:
            return replace(self, taken=sorted(set(self.taken) - whole))
        displaced = {half for n in self.taken if any(self.clash(n, own) for own in whole) for half in self._whole(n)}
        return replace(self, taken=sorted((set(self.taken) - displaced) | whole))

    @property
    def edited(self) -> str:
        numbers = self.in_order(self.taken)
        edits = [self.changes[number] for number in numbers]
        edited, shift, seams = apply_edits(self.text, edits), 0, []
        for (one, left), (other, right) in pairwise(zip(numbers, edits, strict=True)):
            if max(one, other) >= self.made and not self.text[left["end"] : right["start"]].strip():
                at = left["start"] + shift
                seams += [at, at + len(left["text"]) + right["start"] - left["end"]]
            shift += len(left["text"]) - (left["end"] - left["start"])
        for at in sorted(set(seams), reverse=True):
            edited = _with_article(edited, at)
        return edited


def _with_article(text: str, at: int) -> str:
    """Each of two changes that touch was mended alone, so an "a" or "an" before `at` may no longer suit."""
    article, word = ARTICLE.search(text, max(0, at - 10), at), text[at : at + 40].split()[:1]
    if not article or not word:
        return text
    pair = [EditedWord(each, Kind.WORD, None) for each in (article[1].lower(), *word)]
    return text[: article.start() + 1] + mend(pair, [], [], set())[0].text[1:] + text[article.end(1) :]
