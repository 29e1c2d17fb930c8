"""What part a word or a token plays in a sentence's punctuation."""

import enum
from collections.abc import Sequence

from .words import CLOSERS, DASHES, OPENERS, PAUSES, STOPS, Word, is_mark


class Kind(enum.IntEnum):
    SPECIAL = 0
    WORD = 1  # Starts a word.
    PIECE = 2  # Continues one.
    PAUSE = 3
    STOP = 4
    OPEN = 5
    CLOSE = 6


def mark_kind(mark: str, spaced: bool) -> Kind:
    """A straight quote opens if a space comes before it."""
    if mark[0] in STOPS:
        return Kind.STOP
    if mark[0] in PAUSES + DASHES:
        return Kind.PAUSE
    return Kind.OPEN if mark[0] not in CLOSERS or (mark[0] in OPENERS and spaced) else Kind.CLOSE


def word_kinds(words: Sequence[Word]) -> list[Kind]:
    kinds: list[Kind] = []
    for i, word in enumerate(words):
        spaced = i == 0 or words[i - 1].end < word.start or kinds[-1] == Kind.OPEN or words[i - 1].text in ("--", "—")
        touches_next = i + 1 < len(words) and words[i + 1].start == word.end
        kinds.append(mark_kind(word.text, spaced and (touches_next or i == 0)) if is_mark(word.text) else Kind.WORD)
    return kinds
