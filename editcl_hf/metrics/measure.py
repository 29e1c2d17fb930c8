"""What every metric is: a few numbers for each line, and a formula over their means.

Resampling a corpus then only reweights rows, and a line that was seen before needs no work.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

CACHED_LINES = 50_000


class Line(NamedTuple):
    source: str
    output: str
    references: tuple[str, ...]


@dataclass(frozen=True)
class Measure:
    variant: str
    """How it is computed, to be printed beside the score: scores of different variants cannot be compared."""
    statistics: Callable[[Sequence[Line]], Sequence[Sequence[float]]]
    """A row of numbers for each line."""
    summarize: Callable[[np.ndarray], Sequence[float]]
    """From the mean row to the score, followed by its parts."""
    parts: tuple[str, ...] = ()
    needs_references: bool = True
    reads_marks: bool = False
    """Its references are the source's markings. A line that has none is passed over."""


def each_line(
    statistics: Callable[[str, str, tuple[str, ...]], Sequence[float]],
) -> Callable[[Sequence[Line]], list[Sequence[float]]]:
    """Turn a function of one line into `Measure.statistics`, remembering the latest lines."""
    cached = lru_cache(maxsize=CACHED_LINES)(statistics)
    return lambda lines: [cached(*line) for line in lines]


def percent(means: np.ndarray) -> list[float]:
    return list(100 * means)


def divide(numerator: float, denominator: float) -> float:
    return numerator / denominator if denominator else 0.0


def f1(precision: float, recall: float) -> float:
    return divide(2 * precision * recall, precision + recall)
