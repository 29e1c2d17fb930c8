"""The Automated Readability Index (ARI), from which a text's reading grade comes."""

import re

from .sentences_editcl import rule_ends

MIN_GRADE = 2
MAX_GRADE = 12

ALPHANUMERIC = re.compile(r"[^\W_]")
UNCOUNTED = str.maketrans("", "", ".,!?")


def ari(text: str) -> float:
    """4.71 characters/words + 0.5 words/sentences - 21.43, or 0 for a text with no words.

    As in the paper, a word's characters are all but its full stops, commas, question marks and exclamation marks.

    >>> round(ari("The storm began on Monday. It closed the harbour."), 2)
    1.23
    """
    words = [word for word in text.translate(UNCOUNTED).split() if word.isalnum() or ALPHANUMERIC.search(word)]
    if not words:
        return 0.0
    sentences = 1 + sum(1 for _ in rule_ends(text))
    return 4.71 * sum(map(len, words)) / len(words) + 0.5 * len(words) / sentences - 21.43


def grade(text: str) -> int:
    """The reading grade: ARI, rounded, from 2 to 12."""
    return min(MAX_GRADE, max(MIN_GRADE, round(ari(text))))
