"""ROUGE-L (Lin, 2004), as `rouge-score` computes it and as the paper did, with pltrdy's `rouge` package."""

from collections import defaultdict
from functools import cache
from itertools import product
from typing import Any

import Levenshtein
import numpy as np

from .measure import Measure, divide, each_line, f1, percent

PARTS = ("precision", "recall")


@cache
def tokenizer() -> Any:
    from rouge_score.tokenizers import DefaultTokenizer

    return DefaultTokenizer()


def rouge_score_line(source: str, output: str, references: tuple[str, ...]) -> tuple[float, ...]:
    """rouge-score's own table of subsequences takes a minute for 10,000 words, so Levenshtein finds the length."""
    ours, *others = map(tokenizer().tokenize, (output, *references))
    scores = []
    for theirs in others:
        common = (len(ours) + len(theirs) - Levenshtein.distance(ours, theirs, weights=(1, 1, 2))) // 2
        precision, recall = divide(common, len(ours)), divide(common, len(theirs))
        scores.append((f1(precision, recall), precision, recall))
    return max(scores, key=lambda score: score[0])


def common_subsequence(reference: list[str], output: list[str]) -> set[str]:
    """The words of a longest common subsequence. Ties decide which words those are, so they break as pltrdy's do.

    A row of the usual table is one integer, whose bit j is clear where the row grows at the output's word j.
    """
    places: dict[str, int] = defaultdict(int)
    for j, word in enumerate(output):
        places[word] |= 1 << j
    rows = [full := (1 << len(output)) - 1]
    for word in reference:
        matches = rows[-1] & places[word]
        rows.append(((rows[-1] + matches) | (rows[-1] - matches)) & full)
    words, i, j = set(), len(reference), len(output)
    while i and j:
        if reference[i - 1] == output[j - 1]:
            words.add(output[j - 1])
            i, j = i - 1, j - 1
        elif rows[i] >> (j - 1) & 1:
            j -= 1
        else:
            i -= 1
    return words


def common_words(theirs: list[list[str]], ours: list[list[str]]) -> set[str]:
    """The union of `common_subsequence` over every pair of pieces, from only the pairs that could still add a word."""
    holders: dict[str, tuple[set[int], set[int]]] = defaultdict(lambda: (set(), set()))
    for side, pieces in enumerate((theirs, ours)):
        for number, piece in enumerate(pieces):
            for word in piece:
                holders[word][side].add(number)
    common: set[str] = set()
    compare = cache(lambda i, j: common.update(common_subsequence(theirs[i], ours[j])))
    # A rare word leads to the pieces that correspond, and those settle most of the frequent ones.
    for word in sorted(holders, key=lambda word: len(holders[word][0]) * len(holders[word][1])):
        for pair in product(*holders[word]):
            if word in common:
                break
            compare(*pair)
    return common


def paper_pair(output: str, reference: str) -> tuple[float, float, float]:
    """F, precision and recall of the distinct words that some pair of pieces, cut at full stops, has in common."""
    ours, theirs = ([piece.split() or [""] for piece in text.split(".") if piece] for text in (output, reference))
    common = common_words(theirs, ours)
    precision, recall = (divide(len(common), len(set().union(*pieces))) for pieces in (ours, theirs))
    return f1(precision, recall), precision, recall


def paper_line(source: str, output: str, references: tuple[str, ...]) -> tuple[float, ...]:
    return tuple(np.mean([paper_pair(output, reference) for reference in references], axis=0).tolist())


ROUGE_L_PAPER = Measure("pltrdy: cased, distinct words, mean over references", each_line(paper_line), percent, PARTS)
ROUGE_L = Measure("rouge-score: lower-cased, no stemming, best reference", each_line(rouge_score_line), percent, PARTS)
