"""How much an output shares with its source (length, copying, new words) and with its references (word F1, TER)."""

import re
from collections import Counter
from functools import cache
from typing import Any

from .measure import Measure, divide, each_line, percent

WORD = re.compile(r"\w+")
WHOLE_WORD = re.compile(r"\w+(?:'\w+)*")  # A contraction is one new word, not two.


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
    result = ter_scorer().sentence_score(output, references)
    return result.num_edits, result.ref_length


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
