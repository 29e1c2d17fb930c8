"""Faults that SARI and ROUGE-L do not punish: words that do not exist, and the scars that deletion leaves."""

import re
from collections.abc import Container
from functools import cache

from .measure import Measure, each_line, percent

WORD = re.compile(r"[a-z]+(?:'[a-z]+)*")
SCARS = [
    re.compile(r"[,;:]\s*[,;:.!?]"),
    re.compile(r"^\s*[,;:.!?]"),
    re.compile(r"\(\s*\)|\[\s*\]|\{\s*\}"),
    re.compile(r"  +"),
    re.compile(r"\b(\w+)\s+\1\b", re.IGNORECASE),
]


@cache
def english_words() -> Container[str]:
    from spellchecker import SpellChecker

    return SpellChecker(language="en").word_frequency.dictionary


def words(text: str) -> set[str]:
    return {word.removesuffix("'s") for word in WORD.findall(text.lower().replace("’", "'"))}


def broken_words(source: str, output: str) -> list[str]:
    """The output's words that are neither in the source nor English."""
    return sorted(word for word in words(output) - words(source) if word not in english_words())


def count_damage(text: str) -> int:
    """Punctuation after a comma, semicolon or colon or at the start, empty brackets, doubled spaces and words."""
    return sum(len(pattern.findall(text)) for pattern in SCARS)


BROKEN_WORDS = Measure(
    "% of outputs with a word in neither the source nor pyspellchecker",
    each_line(lambda source, output, references: (bool(broken_words(source, output)),)),
    percent,
    needs_references=False,
)
DAMAGE = Measure(
    "% of outputs with more stray marks or doubles than the source",
    each_line(lambda source, output, references: (count_damage(output) > count_damage(source),)),
    percent,
    needs_references=False,
)
