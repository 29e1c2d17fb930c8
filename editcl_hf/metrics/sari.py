"""SARI (Xu et al., 2016): how well an output keeps, adds and deletes n-grams, judged by the references."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cache

import numpy as np

from .measure import Measure, divide, each_line, f1

ORDERS = (1, 2, 3, 4)
PARTS = ("keep", "add", "delete")

Counts = Counter[tuple[str, ...]]


def ngram_counts(
    source: str, output: str, references: tuple[str, ...], tokenize: Callable[[str], list[str]]
) -> Iterator[tuple[Counts, Counts, Counts]]:
    """For each order: the source's and the output's counts times the number of references, and the references' sum."""
    tokens = [tokenize(text.lower()) for text in (source, output, *references)]
    for n in ORDERS:
        s, c, *r = (list(zip(*(words[i:] for i in range(n)), strict=False)) for words in tokens)
        yield Counter(s * len(r)), Counter(c * len(r)), Counter(gram for grams in r for gram in grams)


def mean_share(right: Counts, total: Counts) -> float:
    return divide(sum(count / total[gram] for gram, count in right.items()), len(total))


def paper_line(source: str, output: str, references: tuple[str, ...]) -> tuple[float, ...]:
    """The line's keep F1, add F1 and delete precision."""
    keep = add = delete = 0.0
    for s, c, r in ngram_counts(source, output, references, lambda text: text.split(" ")):
        kept, added, deleted = s & c, c.keys() - s.keys(), s - c
        kept_well, added_well = kept & r, len(added & r.keys())
        keep += f1(mean_share(kept_well, kept), mean_share(kept_well, s & r))
        add += f1(divide(added_well, len(added)), divide(added_well, len(r.keys() - s.keys())))
        delete += mean_share(deleted - r, deleted)
    return keep / len(ORDERS), add / len(ORDERS), delete / len(ORDERS)


@cache
def tokenizer_13a() -> Callable[[str], str]:
    from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

    return Tokenizer13a()


def easse_line(source: str, output: str, references: tuple[str, ...]) -> tuple[int, ...]:
    """For each order and operation, the n-grams that are right, that the output chose and that the references chose."""
    row: list[int] = []
    for s, c, r in ngram_counts(source, output, references, lambda text: tokenizer_13a()(text).split()):
        added, to_add = Counter(c.keys() - s.keys()), Counter(r.keys() - s.keys())
        for chosen, wanted in ((s & c, s & r), (added, to_add), (s - c, s - r)):
            row += (chosen & wanted).total(), chosen.total(), wanted.total()
    return tuple(row)


def with_parts(parts: Iterable[float]) -> list[float]:
    scores = [100 * part for part in parts]
    return [sum(scores) / len(scores), *scores]


def easse_summary(means: np.ndarray) -> list[float]:
    right, chosen, wanted = means.reshape(len(ORDERS), len(PARTS), 3).T  # each is (operation, order)
    return with_parts((2 * right / np.maximum(chosen + wanted, np.finfo(float).tiny)).mean(axis=1))


SARI_PAPER = Measure("paper_raw: split at spaces, mean over lines", each_line(paper_line), with_parts, PARTS)
SARI_EASSE = Measure("easse_default: 13a tokens, corpus counts", each_line(easse_line), easse_summary, PARTS)
