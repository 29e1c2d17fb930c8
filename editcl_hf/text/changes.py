"""One edit in terms of words, in the single form that the scorer learns and proposes."""

import bisect
from collections.abc import Sequence
from typing import NamedTuple

from .words import CLOSERS, PAUSES, STOPS, Word, is_mark, split_words


class Change(NamedTuple):
    """`words[first:end]` become `new`, which is empty for a deletion."""

    first: int
    end: int
    new: str = ""

    @property
    def splits(self) -> bool:
        return self.new.startswith(".")


def starts_sentence(words: Sequence[Word], at: int) -> bool:
    return all(is_mark(word.text) for word in words[:at])


def _same(left: str, right: str) -> bool:
    """Mending takes care of capitals, and of "a" or "an"."""
    return left.lower() == right.lower() or {left.lower(), right.lower()} == {"a", "an"}


def find_change(words: Sequence[Word], start: int, end: int, text: str) -> Change | None:
    """The change that puts `text` in place of these characters. None if it cuts into a word or changes none.

    All the ways of writing one edit give the same change: `{, and the|. The}` is `{, and|.}`, and `A, [B,] C` is
    `A[, B], C`.
    """
    first = bisect.bisect_right(words, start, key=lambda word: word.end)
    last = bisect.bisect_left(words, end, key=lambda word: word.start)
    if first >= last or words[first].start < start or words[last - 1].end > end:
        return None
    new = split_words(text)
    while new and last > first + (len(new) > 1) and _same(words[last - 1].text, new[-1].text):
        if len(new) == 2 and last == first + 2 and words[first].text == ",":
            break  # Or ", but" to ". But" would propose a full stop for every comma.
        last, new = last - 1, new[:-1]
    while new and last > first + (len(new) > 1) and _same(words[first].text, new[0].text):
        first, new = first + 1, new[1:]
    if first == last:
        return None
    if not new:
        return _deletion(words, first, last)
    written = text[new[0].start : new[-1].end]
    if starts_sentence(words, first) and new[0].text.istitle() and not new[0].text.startswith(("I'", "I’")):
        written = written if new[0].text == "I" else written[0].lower() + written[1:]
    return Change(first, last, " ".join(written.split()))


def _deletion(words: Sequence[Word], first: int, end: int) -> Change | None:
    """With any comma that it would strand, and as far to the left as gives the same text."""
    if end < len(words) and first and words[first - 1].text in PAUSES and words[end].text in PAUSES + STOPS + ")":
        first -= 1
    elif end < len(words) and not first and words[end].text in PAUSES:
        end += 1
    while first and words[first - 1].text == words[end - 1].text and words[first - 1].text not in CLOSERS:
        first, end = first - 1, end - 1
    return Change(first, end) if end - first < len(words) else None


def is_plain_deletion(words: Sequence[Word], change: Change) -> bool:
    """Whether a deletion is in that form, and takes more than punctuation."""
    wordy = not all(is_mark(word.text) for word in words[change.first : change.end])
    return wordy and _deletion(words, change.first, change.end) == change
