"""What each sentence adds to a text, and how near it is to a query. Both go by the words that are shared."""

import functools
import heapq
import math
import re
from collections import Counter
from collections.abc import Sequence, Set
from itertools import pairwise

from .words import FUNCTION_WORDS, NEGATIONS

STEM = 6  # letters
POINTING_BACK = 0.6  # The share of its neighbour's relevance that a sentence has if a pronoun ties them.
NEIGHBOURLY = 0.25  # And otherwise.

_TERM = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_]+(?:['’]t\b)?")
_ENDING = re.compile(r"(?<=\w{3})(?:ies|ied|ing|ed|es|(?<!s)s|e|y)$")
_POINTER = re.compile(r"\W*(?:It|Its|He|His|She|Her|They|Their|This|That|These|Those|There)\b")
_EMPTY = (FUNCTION_WORDS - NEGATIONS) | {"s", "much", "i", "will"}


@functools.lru_cache(maxsize=1 << 16)
def _stem(word: str) -> str:
    return word if word[0].isdigit() else _ENDING.sub("", word)[:STEM]


def _stems(text: str) -> list[str]:
    return [_stem(word) for word in _TERM.findall(text.lower()) if word not in _EMPTY]


def novelties(sentences: Sequence[str], staying: Set[int]) -> list[float]:
    """For each sentence, the share of its words and pairs of words that would be lost with it, from 0 to 1.

    Sentences are taken out in turn, the most redundant first. So of two that say the same, only the later is redundant.
    """
    terms = [{*stems, *map(" ".join, pairwise(stems))} for stems in map(_stems, sentences)]
    counts = Counter(term for own in terms for term in own)

    def novelty(number: int) -> float:
        return sum(counts[term] == 1 for term in terms[number]) / max(len(terms[number]), 1)

    found = [1.0] * len(sentences)
    queue = sorted((novelty(number), -number) for number in range(len(sentences)) if number not in staying)
    while queue:
        before, later = heapq.heappop(queue)
        if (now := novelty(-later)) > before:
            heapq.heappush(queue, (now, later))
        else:
            found[-later] = now
            counts.subtract(terms[-later])
    return found


def relevances(sentences: Sequence[str], query: str, staying: Set[int]) -> list[float]:
    """From 0 to 1: the query's words that each sentence has, the rarer the weightier, against the best sentence's.

    Those `staying` count for nothing, or a prompt's own question would outshine its answer.
    """
    wanted = set(_stems(query))
    shared = [set() if n in staying else wanted.intersection(_stems(text)) for n, text in enumerate(sentences)]
    counts = Counter(term for own in shared for term in own)
    own = [math.fsum(math.log(1 + len(sentences) / counts[term]) for term in terms) for terms in shared]
    found = list(own)
    for number in range(1, len(sentences)):
        share = POINTING_BACK if _POINTER.match(sentences[number]) else NEIGHBOURLY
        found[number] += share * own[number - 1]
        found[number - 1] += share / 2 * own[number]
    best = max(found, default=0)
    return [value / best if best else 0.0 for value in found]
