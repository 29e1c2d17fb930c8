"""The noise that roll-ins add to a sequence: drop, then shuffle."""

import itertools
import random
from collections.abc import Sequence
from dataclasses import dataclass

from ..text.slots import Slot


@dataclass(frozen=True)
class Noise:
    """The defaults are the paper's. Its authors' code always drops: `Noise(drop_probability=1)`."""

    drop_probability: float = 0.5
    max_drop: float = 1.0  # The share of the slots that can go. How many do is uniform from 1 up to it.
    shuffle_probability: float = 0.5
    shuffle_distance: float = 3.0

    def __call__(self, slots: Sequence[Slot], rng: random.Random) -> list[Slot]:
        slots = list(slots)
        if slots and rng.random() < self.drop_probability:
            dropped = rng.randint(1, max(1, int(self.max_drop * len(slots))))
            slots = [slots[i] for i in sorted(rng.sample(range(len(slots)), len(slots) - dropped))]
        if rng.random() < self.shuffle_probability:
            words = [list(pieces) for _, pieces in itertools.groupby(slots, key=lambda slot: slot.word)]
            places = [i + rng.random() * self.shuffle_distance for i in range(len(words))]
            slots = [slot for i in sorted(range(len(words)), key=places.__getitem__) for slot in words[i]]
        return slots
