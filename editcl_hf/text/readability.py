"""The Automated Readability Index (ARI), from which a text's reading grade comes."""

import re
from typing import Any

from .sentences import rule_ends

GRADES = range(2, 13)

ALPHANUMERIC = re.compile(r"[^\W_]")
UNCOUNTED = str.maketrans("", "", ".,!?")


def ari(text: str) -> float:
    """4.71 characters/words + 0.5 words/sentences - 21.43, or 0 for a text with no words.

    As in the paper, a word's characters are all but its full stops, commas, question marks and exclamation marks.

    >>> round(ari("The storm began on Monday. It closed the harbour."), 2)
    1.23
    """
    letters, words = count_letters_and_words(text)
    return ari_of_counts(letters, words, count_sentences(text)) if words else 0.0


def count_letters_and_words(text: str) -> tuple[int, int]:
    words = [word for word in text.translate(UNCOUNTED).split() if word.isalnum() or ALPHANUMERIC.search(word)]
    return sum(map(len, words)), len(words)


def count_sentences(text: str) -> int:
    return 1 + sum(1 for _ in rule_ends(text))


def ari_of_counts(characters: Any, words: Any, sentences: Any) -> Any:
    """For numbers or for tensors."""
    return 4.71 * characters / words + 0.5 * words / sentences - 21.43


def grade(text: str) -> int:
    """The reading grade: ARI, rounded, from 2 to 12."""
    return min(GRADES[-1], max(GRADES[0], round(ari(text))))
