"""95% intervals: by seeded bootstrap for scores and their differences, and Wilson's for a count."""

import math
from collections.abc import Iterable, Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from .measure import Line
from .scoring import DEFAULT_METRICS, References, check_metrics, line_statistics, make_lines, summarize

PERCENTILES = (2.5, 97.5)


class Interval(NamedTuple):
    """A score and its 95% interval."""

    score: float
    low: float
    high: float


class Difference(NamedTuple):
    """One system's score less another's, its 95% interval, and the two-sided p-value of there being none."""

    difference: float
    low: float
    high: float
    p_value: float


def wilson(count: int, total: int) -> Interval:
    """A count as a percentage, with Wilson's score interval, which stays sound for a count near 0."""
    z = NormalDist().inv_cdf(PERCENTILES[1] / 100)
    centre, margin = count + z**2 / 2, z * math.sqrt(count * (total - count) / total + z**2 / 4)
    low, high = (100 * end / (total + z**2) for end in (centre - margin, centre + margin))
    return Interval(100 * count / total, max(0.0, low), min(100.0, high))


def bootstrap(
    sources: Sequence[str],
    outputs: Sequence[str],
    references: References,
    metrics: Iterable[str] = DEFAULT_METRICS,
    samples: int = 1000,
    seed: int = 0,
) -> dict[str, Interval]:
    """What `score` returns, with an interval around each value."""
    draws = resample(make_lines(sources, outputs, references), check_metrics(metrics), samples, seed)
    return {key: Interval(*interval(values)) for key, values in draws.items()}


def paired_bootstrap(
    sources: Sequence[str],
    outputs: Sequence[str],
    baseline: Sequence[str],
    references: References,
    metrics: Iterable[str] = DEFAULT_METRICS,
    samples: int = 1000,
    seed: int = 0,
) -> dict[str, Difference]:
    """The scores of `outputs` less those of `baseline`, both taken on the same resamples."""
    names, differences = check_metrics(metrics), {}
    ours, theirs = (
        resample(make_lines(sources, texts, references), names, samples, seed) for texts in (outputs, baseline)
    )
    for key in ours:
        values = ours[key] - theirs[key]
        as_extreme = int(np.sum(np.abs(values[1:] - values[0]) >= abs(values[0])))
        differences[key] = Difference(*interval(values), (as_extreme + 1) / (samples + 1))
    return differences


def resample(lines: list[Line], names: list[str], samples: int, seed: int) -> dict[str, np.ndarray]:
    """Each score on the corpus itself, followed by its value on each resample.

    Sources are drawn, not lines: a corpus that repeats a source for each reference holds less evidence than its
    length suggests.
    """
    if samples < 1:
        raise ValueError(f"the bootstrap needs at least 1 sample, not {samples}")
    numbers: dict[str, int] = {}
    groups = np.array([numbers.setdefault(line.source, len(numbers)) for line in lines])
    statistics = {name: line_statistics(name, lines) for name in names}
    rng, draws, counts = np.random.default_rng(seed), [], np.ones(len(numbers), dtype=int)
    for _ in range(1 + samples):
        weights = counts[groups] / counts[groups].sum()
        draw: dict[str, float] = {}
        for name, rows in statistics.items():
            draw |= summarize(name, weights @ rows)
        draws.append(draw)
        counts = np.bincount(rng.integers(len(numbers), size=len(numbers)), minlength=len(numbers))
    return {key: np.array([draw[key] for draw in draws]) for key in draws[0]}


def interval(values: np.ndarray) -> tuple[float, float, float]:
    low, high = np.percentile(values[1:], PERCENTILES)
    return float(values[0]), float(low), float(high)
