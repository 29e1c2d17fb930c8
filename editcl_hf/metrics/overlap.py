"""What an output shares with its source (length, copying, new words) and its references (all, word F1, TER)."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import Any

import Levenshtein

from .measure import Measure, divide, each_line, percent

WORD = re.compile(r"\w+")
WHOLE_WORD = re.compile(r"\w+(?:'\w+)*")  # A contraction is one new word, not two.

# The time of TER's search for shifts grows faster than the square of the words, so a long line is scored in stretches.
LONG_LINE = 500
STRETCH = 40


def word_f1_line(source: str, output: str, references: tuple[str, ...]) -> tuple[float]:
    ours, *theirs = (Counter(WORD.findall(text.lower())) for text in (output, *references))
    return (max(divide(2 * (ours & bag).total(), ours.total() + bag.total()) for bag in theirs),)


def new_words_line(source: str, output: str, references: tuple[str, ...]) -> tuple[int]:
    old, new = (WHOLE_WORD.findall(text.casefold().replace("’", "'")) for text in (source, output))
    known = set(old)
    return (sum(word not in known for word in new),)


@cache
def ter_scorer() -> Any:
    from sacrebleu.metrics import TER

    return TER()


def ter_line(source: str, output: str, references: tuple[str, ...]) -> tuple[float, float]:
    ours, *others = (text.lower().split() for text in (output, *references))
    if max(map(len, (ours, *others))) <= LONG_LINE:
        result = ter_scorer().sentence_score(output, references)
        return result.num_edits, result.ref_length
    edits = min(
        sum(ter_scorer().sentence_score(one, [other]).num_edits for one, other in stretches(ours, theirs))
        for theirs in others
    )
    return edits, sum(map(len, others)) / len(others)


def stretches(ours: list[str], theirs: list[str]) -> Iterator[tuple[str, str]]:
    """Both texts in pieces that correspond, cut along their alignment, and between matching words where it can be."""
    start = other_start = 0
    for kind, first, last, other_first, other_last in Levenshtein.opcodes(ours, theirs):
        for step in range(max(last - first, other_last - other_first)):
            end, other_end = min(first + step, last), min(other_first + step, other_last)
            if max(end - start, other_end - other_start) >= (STRETCH if step and kind == "equal" else 2 * STRETCH):
                yield " ".join(ours[start:end]), " ".join(theirs[other_start:other_end])
                start, other_start = end, other_end
    yield " ".join(ours[start:]), " ".join(theirs[other_start:])


EXACT_MATCH = Measure(
    "% of outputs equal to a reference, case and punctuation included",
    lambda lines: [(line.output.split() in [text.split() for text in line.references],) for line in lines],
    percent,
)
WORD_F1 = Measure("bag of lower-cased words, best reference, mean over lines", each_line(word_f1_line), percent)
TER = Measure(
    "sacreBLEU: tercom tokens, lower-cased, with punctuation",
    each_line(ter_line),
    lambda means: [100 * (means[0] / means[1] if means[1] else means[0] > 0)],
)
LENGTH_RATIO = Measure(
    "characters out over characters in",
    lambda lines: [(len(line.output), len(line.source)) for line in lines],
    lambda means: [divide(*means)],
    needs_references=False,
)
COPY_RATE = Measure(
    "% of outputs equal to their source",
    lambda lines: [(line.output == line.source,) for line in lines],
    percent,
    needs_references=False,
)
EDIT_RATE = Measure(
    "% of outputs that differ from their source",
    lambda lines: [(line.output != line.source,) for line in lines],
    percent,
    needs_references=False,
)
NEW_WORDS = Measure(
    "words of the output that its source lacks, case ignored, mean over lines",
    each_line(new_words_line),
    list,
    needs_references=False,
)
