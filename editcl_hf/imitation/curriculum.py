"""The curriculum: how hard each pair is, how competent the model is, and batches drawn to match."""

import itertools
import math
import operator
import random
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import Levenshtein
import numpy as np

from ..text.readability import grade
from .roll_in import Pair

Difficulty = Callable[[Pair, Mapping[str, Any]], float]  # Given a pair as slots, and as its row of the dataset.


def edit_distance(pair: Pair, row: Mapping[str, Any]) -> float:
    start, target = ([piece for slot in side for piece in slot.pieces] for side in (pair.start, pair.target))
    return Levenshtein.distance(start, target)


def length_ratio(pair: Pair, row: Mapping[str, Any]) -> float:
    """The longer side over the shorter, so that equal lengths are easiest."""
    short, long = sorted([len(pair.start), len(pair.target)])
    return long / max(short, 1)


def grade_difference(pair: Pair, row: Mapping[str, Any]) -> float:
    source, target = (row.get(f"{side}_grade") or grade(row[side]) for side in ("source", "target"))
    return abs(source - target)


def random_difficulty(pair: Pair, row: Mapping[str, Any]) -> float:
    return random.Random(f"{row['source']}\n{row['target']}".encode(errors="replace")).random()


DIFFICULTIES: dict[str, Difficulty] = {
    "edit_distance": edit_distance,
    "length_ratio": length_ratio,
    "grade_difference": grade_difference,
    "random": random_difficulty,
}


@dataclass(frozen=True)
class SqrtCompetence:
    """c(t) of the paper, where `final` is 1. A curriculum of no steps is none at all."""

    steps: int = 5000
    initial: float = 0.1
    final: float = 1.0

    def __call__(self, step: int) -> float:
        if step >= self.steps:
            return self.final
        return min(self.final, math.sqrt(step * (self.final**2 - self.initial**2) / self.steps + self.initial**2))


class Draw(NamedTuple):
    """One pair of one batch. The seed is the batch's, and decides its noise."""

    row: Any  # Its number among the usable rows, or from a stream the row itself.
    seed: int


class Visit(NamedTuple):
    """A pair as the sampler meets it, in plain numbers: NumPy is slow on one pair at a time."""

    group: int
    row: int
    cdf: float
    cost: int
    length: int


class CurriculumSampler:
    """Batches drawn uniformly from the pairs whose difficulty CDF is at most the competence.

    The run is one stream that only the seed decides, so a resumed run replays it. The stream walks through one
    shuffle of the corpus after another and passes over what is still too hard, which shows every pair of the pool
    equally often. Pairs of one group, which share an encoder input, travel together, and each window of a few
    batches is sorted by length to spare padding.
    """

    window = 8
    block = 1024  # Groups that are looked up together.

    def __init__(
        self,
        difficulties: np.ndarray,
        lengths: np.ndarray,
        groups: np.ndarray,
        weights: np.ndarray,
        budget: int,
        budget_in_tokens: bool,
        seed: int,
    ) -> None:
        _, inverse, counts = np.unique(difficulties, return_inverse=True, return_counts=True)
        self.cdf = (counts.cumsum() / len(difficulties))[inverse]
        self.lengths, self.weights, self.budget, self.seed = lengths, weights, budget, seed
        self.costs = np.maximum(lengths, 1) if budget_in_tokens else np.ones_like(lengths)
        # Ties can put even the easiest pairs above c(0), and the pool must never be empty.
        self.easiest = float(self.cdf.min())
        self.members = np.argsort(groups, kind="stable")
        self.bounds = np.flatnonzero(np.diff(groups[self.members], prepend=-1, append=-1))
        self.batches_per_epoch = math.ceil((self.costs * weights).sum() / budget)
        # The Trainer sets these three once it knows the length of the run.
        self.competence: Callable[[int], float] = SqrtCompetence(0)
        self.batches_per_step = 1
        self.length = self.batches_per_epoch
        self.epoch = 0
        self.endless = False  # Whether an iteration runs on past the end of its epoch.
        self._ahead: tuple[int, Iterator[list[Draw]]] | None = None  # The next epoch, and the stream at its start.

    def __len__(self) -> int:
        return self.length

    def __iter__(self) -> Iterator[list[Draw]]:
        """The stream is replayed only if the epoch before this one was not the last to be read."""
        epoch, ahead, self._ahead = self.epoch, self._ahead, None
        batches = ahead[1] if ahead and ahead[0] == epoch else itertools.islice(self.stream(), epoch * len(self), None)
        yield from itertools.islice(batches, None if self.endless else self.length)
        self._ahead = epoch + 1, batches

    def limit(self, step: int) -> float:
        return max(self.competence(step), self.easiest)

    def pool(self, step: int) -> np.ndarray:
        """The pairs that optimizer step `step` can draw."""
        return np.flatnonzero(self.cdf <= self.limit(step))

    def _visits(self, rng: np.random.Generator) -> Iterator[list[Visit]]:
        """Groups, for ever. A pair of weight w is visited w times an epoch, at even intervals."""
        rates, sizes = self.weights / self.weights.max(), np.diff(self.bounds)
        phases = rng.random(len(sizes))
        for sweep in itertools.count():
            for groups in np.split(rng.permutation(len(sizes)), range(self.block, len(sizes), self.block)):
                owners = groups.repeat(sizes[groups])
                from_end = np.arange(len(owners)) - sizes[groups].cumsum().repeat(sizes[groups])
                rows = self.members[self.bounds[owners + 1] + from_end]
                due = (phases[owners] + sweep * rates[rows]) % 1 < rates[rows]
                columns = (owners, rows, self.cdf[rows], self.costs[rows], self.lengths[rows])
                visits = map(Visit, *(column[due].tolist() for column in columns))
                for _, group in itertools.groupby(visits, operator.attrgetter("group")):
                    yield list(group)

    def stream(self) -> Iterator[list[Draw]]:
        rng = np.random.default_rng(self.seed)
        visits = self._visits(rng)
        number = 0
        waiting: list[Visit] = []
        while True:
            limit = self.limit(number // self.batches_per_step)
            # While the pool grows fast, a long window would lag behind it.
            steady = self.limit((number + self.window) // self.batches_per_step) - limit < 0.02
            # A window longer than the pool would sort the repeats of a pair into one batch.
            window = max(1, min(self.window, int(self.batches_per_epoch * limit / 4))) if steady else 1
            groups = [waiting] if waiting else []
            cost = sum(pair.cost for pair in waiting)
            while cost < window * self.budget:
                if group := [pair for pair in next(visits) if pair.cdf <= limit]:
                    groups.append(group)
                    cost += sum(pair.cost for pair in group)
            groups.sort(key=lambda group: max(pair.length for pair in group))
            batches: list[list[Visit]] = [[]]
            room = self.budget
            for pair in itertools.chain.from_iterable(groups):
                if pair.cost > room and batches[-1]:
                    batches.append([])
                    room = self.budget
                batches[-1].append(pair)
                room -= pair.cost
            waiting = batches.pop() if len(batches) > 1 and room > 0 else []
            for index in rng.permutation(len(batches)):
                yield [Draw(pair.row, self.seed * 2**32 + number) for pair in batches[index]]
                number += 1
