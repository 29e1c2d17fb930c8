"""Fitting decoding settings: the best score that keeps within limits."""

import dataclasses
import re
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ..text.decoding import Decoding

# Each setting's values, in order. The search steps from a value to its neighbours, and takes the weightiest first.
GRID: dict[str, list[Any]] = {
    "copy_weight": [0, 0.15, 0.3, 0.5, 0.75, 1],
    "deletion_bias": [-3, -2, -1.5, -1, -0.6, -0.3, 0, 0.3, 0.6, 1, 1.5, 2, 3],
    "insertion_bias": [-8, -4, -2, -1, 0, 1, 2, 3, 4, 6],
    "min_confidence": [0.02, 0.1, 0.3, 0.5, 0.7, 0.9],
    "fill_weight": [0, 0.3, 0.6, 1],
    "consensus": [0, 0.5, 1, 2, 3, 5],
    "join_weight": [0.5, 1, 2, 3, 5, 8],
    "move_confidence": [0.3, 0.5, 0.7, 0.9, 1],
    "max_iterations": [1, 10],
    "settled_confidence": [0.3, 0.6, 0.9],
    "usual_ratio": [None, 0.9, 0.85, 0.8, 0.75, 0.7, 0.6, 0.5, 0.4],
    "ratio_weight": [5, 10, 20, 40, 80],
}
# The defaults suit deleting. Rewriting needs several settings moved at once, since no one of them gains much alone.
_REWRITING = {"copy_weight": 1, "fill_weight": 0.3, "min_confidence": 0.1}
LEAPS = [_REWRITING, _REWRITING | {"insertion_bias": 1, "min_confidence": 0.02}]
FLOOR_STEPS = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.75, 0.8, 0.85, 0.88, 0.9, 0.93, 0.95, 0.97, 0.99]
WEIGHT_STEPS = [0.05, 0.15, 0.3, 0.5, 0.7, 1, 1.5, 2, 3, 5]
WEIGHTS = ("trim_weight", "cut_weight", "swap_weight", "split_weight", "first_weight")
Settings = dict[str, Any]


def search_space(decoding: Decoding, with_goal: bool, without_goal: bool) -> tuple[Settings, dict[str, list[Any]]]:
    """Where to start, and the grid, for a dev set with rows that ask for a length or a grade, or do not, or both.

    A weight of 0 stays, since the kinds of edit that a mode makes are what it is.
    """
    start = dataclasses.asdict(decoding)
    if decoding.search == "scored":
        start |= {"min_score": decoding.floor(False), "goal_min_score": decoding.floor(True)}
        grid: dict[str, list[Any]] = dict.fromkeys(
            ["min_score"] * without_goal + ["goal_min_score"] * with_goal, FLOOR_STEPS
        )
        grid |= {name: WEIGHT_STEPS for name in WEIGHTS if start[name] and without_goal}
    else:
        grid = (
            GRID if decoding.search == "chain" else {name: GRID[name] for name in ("deletion_bias", "insertion_bias")}
        )
    return {name: start[name] for name in grid}, grid


def with_floors_in_order(settings: Settings, decoding: Decoding) -> Settings:
    """Asking for a length or a grade must not make a mode more cautious than it is without."""
    tuned = dataclasses.replace(decoding, **settings)
    if decoding.search == "scored" and tuned.floor(True) > tuned.floor(False):
        return settings | {"goal_min_score": tuned.floor(False)}
    return settings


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
    lower_is_better: Container[str] = ("ter",),
    sweep: bool = False,
    worth_taking: Callable[[Trial, Trial], bool] | None = None,
) -> Iterator[Trial]:
    """Coordinate search from `start`, after any `LEAPS` within the grid, yielding each trial that beats all before it.

    `scorer(settings)` edits the dev set and returns a function from a metric's name to its score. A trial that has
    already lost is not scored further, so the dearest limit belongs last. A direction is given up once it stops
    paying, but with `sweep` every value is tried: a floor changes nothing until it passes an edit's score.
    `worth_taking(trial, best)` may turn down a better score, and the search then looks further the same way.
    """
    tried: list[Settings] = []
    ties: list[Settings] = []

    def attempt(settings: Settings, best: Trial | None) -> Trial | None:
        if settings in tried or len(tried) >= trials:
            return None
        tried.append(settings)
        score = scorer(settings)
        scores = {metric: score(metric)}
        excess, loss = 0.0, scores[metric] * (1 if metric in lower_is_better else -1)
        if best and loss == best.loss:
            ties.append(settings)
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

    def wins(trial: Trial, best: Trial) -> bool:
        return trial.excess < best.excess or worth_taking is None or worth_taking(trial, best)

    for leap in LEAPS:
        if leap.keys() <= grid.keys() and (better := attempt(start | leap, best)) and wins(better, best):
            yield (best := better)
    before = None
    while best is not before:
        before = best
        for name, values in grid.items():
            for direction in (1, -1):
                at = min(range(len(values)), key=[_distance(v, best.settings[name]) for v in values].__getitem__)
                # After a tie, or while a limit is broken, a direction gets a second step, in case of a plateau.
                misses = 0.0
                while 0 <= (at := at + direction) < len(values) and (sweep or misses < 1 + (best.excess > 0)):
                    if not (better := attempt(settings := best.settings | {name: values[at]}, best)):
                        misses += 0.5 if settings in ties else 1
                    elif wins(better, best):
                        best, misses = better, 0.0
                        yield best


def _distance(left: float | None, right: float | None) -> float:
    return abs((1 if left is None else left) - (1 if right is None else right))
