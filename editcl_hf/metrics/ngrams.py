"""BLEU, and GLEU, which also counts against an output what it kept of its source and the reference changed."""

import re
from collections import Counter
from functools import cache
from typing import Any

import numpy as np

from .measure import Measure, each_line

ORDERS = (1, 2, 3, 4)
# Close to the Treebank's tokens, which JFLEG is published in. Text that is tokenised already stays as it is.
TOKEN = re.compile(r"\w+(?=n't\b)|n't\b|'(?:[sdm]|re|ve|ll)\b|\w+(?:(?:[-`/.]|(?<=\d)[,:](?=\d))\w+)*|\.+|``|''|--|\S")


@cache
def bleu_scorer() -> Any:
    from sacrebleu.metrics import BLEU

    return BLEU(effective_order=True)  # Only the counts are read, and without this each line logs a warning.


def bleu_line(source: str, output: str, references: tuple[str, ...]) -> list[float]:
    found = bleu_scorer().sentence_score(output, references)
    return [found.sys_len, found.ref_len, *found.counts, *found.totals]


def gleu_line(source: str, output: str, references: tuple[str, ...]) -> list[float]:
    """JFLEG's script draws a reference for each line, 500 times. These are the counts that such a draw expects."""
    old, ours, *others = map(count_ngrams, (source, output, *references))
    lengths = [ours[0].total(), sum(theirs[0].total() for theirs in others) / len(others)]
    matches = np.mean([list(map(credit, old, ours, theirs)) for theirs in others], axis=0)
    return [*lengths, *matches, *(bag.total() for bag in ours)]


def count_ngrams(text: str) -> list[Counter]:
    tokens = TOKEN.findall(text)
    return [Counter(zip(*(tokens[at:] for at in range(order)), strict=False)) for order in ORDERS]


def credit(old: Counter, ours: Counter, theirs: Counter) -> int:
    wrongly_kept = sum(count for ngram, count in (ours & old).items() if ngram not in theirs)
    return max((ours & theirs).total() - wrongly_kept, 0)


def from_counts(means: np.ndarray) -> list[float]:
    """The geometric mean of the precisions, with the penalty for being shorter than the references."""
    (length, wanted), matches, totals = np.split(means, [2, 2 + len(ORDERS)])
    if not matches.all():
        return [0.0]
    return [100 * np.exp(min(0, 1 - wanted / length) + np.log(matches / totals).mean())]


BLEU = Measure("sacreBLEU: 13a tokens, case kept, no smoothing", each_line(bleu_line), from_counts)
GLEU = Measure("JFLEG's: Treebank-like tokens, case kept, mean over references", each_line(gleu_line), from_counts)
