"""Roll-in policies: the states on which each head learns to imitate the oracle."""

import random
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from ..network.state import PLACEHOLDER
from ..text.slots import Slot
from .noise import Noise
from .oracle import Edits, exact_oracle, reposition


class Pair(NamedTuple):
    source: list[Slot]
    start: list[Slot]  # Where editing starts: the draft if there is one, else the source.
    target: list[Slot]
    control_ids: tuple[int, ...]


class Insertion(NamedTuple):
    """What the placeholder and token heads learn: to reach the target from `state` repositioned by `labels`."""

    state: list[Slot]
    labels: list[int]
    gaps: list[list[int]]  # The target positions to insert into each gap of the repositioned state.


def masked_target(target: Sequence[Slot], insertion: Insertion) -> list[Slot]:
    """The target with a placeholder for every token that the oracle inserts."""
    inserted = {position for gap in insertion.gaps for position in gap}
    blank = Slot(None, (PLACEHOLDER,), -1)
    return [part for i, slot in enumerate(target) for part in ([blank] * len(slot.pieces) if i in inserted else [slot])]


class Demonstration(NamedTuple):
    """The oracle's answers for one pair: how to reposition `state`, and an insertion."""

    state: list[Slot]
    labels: list[int]
    insertion: Insertion


class Learner(Protocol):
    """The model under training, for the policies that roll in with its own choices."""

    def reposition(self, pairs: Sequence[Pair], states: Sequence[list[Slot]]) -> list[list[int]]: ...

    def fill(self, pairs: Sequence[Pair], insertions: Sequence[Insertion]) -> list[list[Slot]]: ...


@dataclass(frozen=True)
class RollIn:
    """The paper's Editing roll-in, with the settings that turn it into the other two.

    A policy of your own is any callable like this one, with a `needs_learner` attribute if it asks the model.
    """

    noise: Noise = Noise()
    oracle: Callable[[Sequence[Hashable], Sequence[Hashable]], Edits] = exact_oracle
    reference_share: float = 0.0  # How often the target is noised in place of the source. It teaches when to stop.
    path_a_share: float = 0.0
    learned_reposition: bool = False
    clean_share: float = 0.0  # How often the collator makes the target the source too. It teaches to leave text alone.

    @property
    def needs_learner(self) -> bool:
        return self.learned_reposition or self.path_a_share > 0

    def __call__(self, pairs: Sequence[Pair], rng: random.Random, learner: Learner | None) -> list[Demonstration]:
        states = [self.noise(p.target if rng.random() < self.reference_share else p.start, rng) for p in pairs]
        shown = [self.demonstrate(state, pair.target) for state, pair in zip(states, pairs, strict=True)]
        if not self.needs_learner:
            return shown
        if learner is None:
            raise ValueError("this roll-in asks the model for its choices: give the collator the model")
        path_a = [i for i in range(len(pairs)) if rng.random() < self.path_a_share]
        path_b = sorted(set(range(len(pairs))) - set(path_a)) if self.learned_reposition else []

        # Path B: insertion learns from what the model itself repositioned.
        chosen = learner.reposition([pairs[i] for i in path_b], [states[i] for i in path_b])
        for i, labels in zip(path_b, chosen, strict=True):
            shown[i] = shown[i]._replace(insertion=self._insertion(states[i], labels, pairs[i].target))

        # Path A: insertion learns from the noised state, and reposition from what the model inserted.
        insertions = [self._insertion(states[i], list(range(1, len(states[i]) + 1)), pairs[i].target) for i in path_a]
        filled = learner.fill([pairs[i] for i in path_a], insertions)
        for i, state, insertion in zip(path_a, filled, insertions, strict=True):
            shown[i] = Demonstration(state, self._edits(state, pairs[i].target).reposition, insertion)
        return shown

    def demonstrate(self, state: list[Slot], target: list[Slot]) -> Demonstration:
        """Algorithm 1, lines 12 and 13: reposition learns from the noised state, insertion from the oracle's result."""
        edits = self._edits(state, target)
        insertion = Insertion(state, edits.reposition, edits.insertions_after_reposition)
        return Demonstration(state, edits.reposition, insertion)

    def _insertion(self, state: list[Slot], labels: list[int], target: list[Slot]) -> Insertion:
        return Insertion(state, labels, self._edits(reposition(state, labels), target).insertions)

    def _edits(self, state: Sequence[Slot], target: Sequence[Slot]) -> Edits:
        return self.oracle([slot.key for slot in state], [slot.key for slot in target])


POLICIES: dict[str, dict] = {
    "editing": {},
    "from_input": {"path_a_share": 0.5, "learned_reposition": True},
    "from_reference": {"path_a_share": 0.5, "learned_reposition": True, "reference_share": 1.0},
}
