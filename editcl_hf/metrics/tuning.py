"""Fitting decoding settings: the best score that keeps within limits."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

# Each setting's values, in order. The search steps from a value to its neighbours.
GRID: dict[str, list[Any]] = {
    "deletion_bias": [-3, -2, -1.5, -1, -0.7, -0.5, -0.3, -0.15, 0, 0.15, 0.3, 0.5, 0.7, 1, 1.5, 2, 3],
    "insertion_bias": [-8, -4, -2, -1, 0, 1, 2, 3, 4, 6],
    "consensus": [0, 0.5, 1, 2, 3, 5],
    "usual_ratio": [None, 0.9, 0.85, 0.8, 0.75, 0.7, 0.6, 0.5, 0.4],
    "ratio_weight": [5, 10, 20, 40, 80],
    "copy_weight": [0, 0.15, 0.3, 0.5, 0.7, 1],
    "join_weight": [0.5, 1, 2, 3, 5, 8],
    "min_confidence": [0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9],
}
Settings = dict[str, Any]


class Limit(NamedTuple):
    metric: str
    at_most: bool
    value: float

    @classmethod
    def parse(cls, text: str) -> "Limit":
        if not (match := re.fullmatch(r"\s*(\w+)\s*([<>])=\s*([+-]?\d*\.?\d+)\s*", text)):
            raise ValueError(f"a limit looks like 'damage<=0.5' or 'rouge_l>=66', not {text!r}")
        return cls(match[1], match[2] == "<", float(match[3]))

    def excess(self, score: float) -> float:
        """How far a score is past the limit, as a share of it."""
        return max(0.0, (score - self.value) * (1 if self.at_most else -1)) / max(abs(self.value), 0.1)


class Trial(NamedTuple):
    excess: float  # 0 where every limit holds. Trials compare by this first.
    loss: float
    settings: Settings
    scores: dict[str, float]


def fit(
    start: Settings,
    scorer: Callable[[Settings], Callable[[str], float]],
    metric: str,
    limits: Sequence[Limit],
    grid: Mapping[str, list[Any]],
    trials: int,
) -> Iterator[Trial]:
    """Coordinate search from `start`, yielding each trial that beats all before it.

    `scorer(settings)` edits the dev set and returns a function from a metric's name to its score. A trial that has
    already lost is not scored further, so the dearest limit belongs last.
    """
    tried: list[Settings] = []

    def attempt(settings: Settings, best: Trial | None) -> Trial | None:
        if settings in tried or len(tried) >= trials:
            return None
        tried.append(settings)
        score = scorer(settings)
        scores = {metric: score(metric)}
        excess, loss = 0.0, scores[metric] * (1 if metric == "ter" else -1)
        for limit in limits:
            if best and (excess, loss) >= best[:2]:
                return None
            scores[limit.metric] = score(limit.metric)
            excess += limit.excess(scores[limit.metric])
        return None if best and (excess, loss) >= best[:2] else Trial(excess, loss, settings, scores)

    best = attempt(start, None)
    if best is None:
        raise ValueError(f"trials must be 1 or more, not {trials}")
    yield best
    before = None
    while best is not before:
        before = best
        for name, values in grid.items():
            for direction in (1, -1):
                at = min(range(len(values)), key=[_distance(v, best.settings[name]) for v in values].__getitem__)
                # While a limit is broken, a direction gets a second step, in case the first landed on a plateau.
                misses = 0
                while 0 <= (at := at + direction) < len(values) and misses < 1 + (best.excess > 0):
                    if better := attempt(best.settings | {name: values[at]}, best):
                        best, misses = better, 0
                        yield best
                    else:
                        misses += 1


def _distance(left: float | None, right: float | None) -> float:
    return abs((1 if left is None else left) - (1 if right is None else right))
