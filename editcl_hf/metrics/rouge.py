"""ROUGE-L (Lin, 2004), as `rouge-score` computes it and as the paper did, with pltrdy's `rouge` package."""

from functools import cache
from typing import Any

import numpy as np

from .measure import Measure, divide, each_line, f1, percent

PARTS = ("precision", "recall")


@cache
def scorer() -> Any:
    from rouge_score.rouge_scorer import RougeScorer
    from rouge_score.tokenizers import DefaultTokenizer

    # Left to pick this tokenizer itself, the scorer logs a line, which installs a handler on the root logger.
    return RougeScorer(["rougeL"], tokenizer=DefaultTokenizer())


def rouge_score_line(source: str, output: str, references: tuple[str, ...]) -> tuple[float, ...]:
    best = scorer().score_multi(references, output)["rougeL"]
    return best.fmeasure, best.precision, best.recall


def common_subsequence(reference: list[str], output: list[str]) -> set[str]:
    """The words of a longest common subsequence. Ties decide which words those are, so they break as pltrdy's do."""
    table = [[0] * (len(output) + 1)]
    for word in reference:
        above, row = table[-1], [0]
        for j, other in enumerate(output):
            row.append(above[j] + 1 if word == other else max(above[j + 1], row[j]))
        table.append(row)
    words, i, j = set(), len(reference), len(output)
    while i and j:
        if reference[i - 1] == output[j - 1]:
            words.add(output[j - 1])
            i, j = i - 1, j - 1
        elif table[i - 1][j] > table[i][j - 1]:
            i -= 1
        else:
            j -= 1
    return words


def paper_pair(output: str, reference: str) -> tuple[float, float, float]:
    """F, precision and recall of the distinct words that some pair of pieces, cut at full stops, has in common."""
    ours, theirs = ([piece.split() or [""] for piece in text.split(".") if piece] for text in (output, reference))
    common = {word for one in theirs for other in ours for word in common_subsequence(one, other)}
    precision, recall = (divide(len(common), len(set().union(*pieces))) for pieces in (ours, theirs))
    return f1(precision, recall), precision, recall


def paper_line(source: str, output: str, references: tuple[str, ...]) -> tuple[float, ...]:
    return tuple(np.mean([paper_pair(output, reference) for reference in references], axis=0).tolist())


ROUGE_L_PAPER = Measure("pltrdy: cased, distinct words, mean over references", each_line(paper_line), percent, PARTS)
ROUGE_L = Measure("rouge-score: lower-cased, no stemming, best reference", each_line(rouge_score_line), percent, PARTS)
