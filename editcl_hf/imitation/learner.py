"""The model's own choices, for the roll-ins that train on them."""

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

import torch

from ..network.layers import Memory
from ..network.model import EditCLNetwork
from ..network.paper import fill_placeholders
from ..network.state import State
from ..network.vocabulary import Vocabulary, pad
from ..search.step import best_pointers
from ..text.slots import Slot
from ..text.words import fold
from .roll_in import Insertion, Pair, masked_target


def distinct_sources(pairs: Sequence[Pair], vocabulary: Vocabulary) -> tuple[dict[str, torch.Tensor], list[int]]:
    """The arguments of `encode`, with each distinct source and its controls once, and each pair's row in them."""
    sources: dict[tuple, int] = {}
    rows = [sources.setdefault((tuple(pair.source), pair.control_ids), len(sources)) for pair in pairs]
    inputs = vocabulary.encoder_inputs([source for source, _ in sources])
    return inputs | {"control_ids": pad([control_ids for _, control_ids in sources], -1)}, rows


class ModelLearner(ABC):
    def __init__(self, model: EditCLNetwork, vocabulary: Vocabulary) -> None:
        self.model, self.vocabulary = model, vocabulary

    @contextlib.contextmanager
    def _reading(self, pairs: Sequence[Pair], states: Sequence[list[Slot]]) -> Iterator[tuple[State, Memory]]:
        inputs, rows = distinct_sources(pairs, self.vocabulary)
        device, training = self.model.device, self.model.training
        self.model.eval()
        try:
            with torch.no_grad():
                memory = self.model.encode(**{name: tensor.to(device) for name, tensor in inputs.items()})
                yield State.from_slots(states).to(device), memory.select(torch.tensor(rows, device=device))
        finally:
            self.model.train(training)

    def reposition(self, pairs: Sequence[Pair], states: Sequence[list[Slot]]) -> list[list[int]]:
        """The model's argmax reposition labels for each state."""
        if not pairs:
            return []
        with self._reading(pairs, states) as (state, memory):
            probabilities = self.model.heads.reposition_probabilities(*self.model.decode(state, memory), state)
            receive, survival = best_pointers(probabilities, state, ~state.mask)
            labels = (receive * (survival >= probabilities[..., 0])).tolist()
        return [row[1 : len(slots) + 1] for row, slots in zip(labels, states, strict=True)]

    def fill(self, pairs: Sequence[Pair], insertions: Sequence[Insertion]) -> list[list[Slot]]:
        """Each target, with the model's tokens in place of those that the oracle inserts."""
        return self._fill(pairs, insertions) if pairs else []

    @abstractmethod
    def _fill(self, pairs: Sequence[Pair], insertions: Sequence[Insertion]) -> list[list[Slot]]: ...

    def _slot(self, pieces: list[int]) -> Slot:
        if not self.vocabulary.whole_words:
            return Slot(pieces[0], tuple(pieces), -1)
        text = self.vocabulary.decode(pieces).strip()
        return Slot(fold(text) if self.vocabulary.ignore_case else text, tuple(pieces), -1)


class PaperLearner(ModelLearner):
    def _fill(self, pairs: Sequence[Pair], insertions: Sequence[Insertion]) -> list[list[Slot]]:
        masked = [masked_target(pair.target, insertion) for pair, insertion in zip(pairs, insertions, strict=True)]
        with self._reading(pairs, masked) as (state, memory):
            filled = fill_placeholders(self.model, state, memory).pieces[:, 1:, 0].tolist()
        return [
            [slot if slot.key is not None else self._slot([token]) for slot, token in zip(slots, row, strict=False)]
            for slots, row in zip(masked, filled, strict=True)
        ]


class WarmLearner(ModelLearner):
    """The warm heads fill the gaps of the noised state. What they wrote goes into the target's."""

    def _fill(self, pairs: Sequence[Pair], insertions: Sequence[Insertion]) -> list[list[Slot]]:
        model, limit = self.model, self.model.config.max_placeholders
        both = zip(pairs, insertions, strict=True)
        sizes = [[min(limit, sum(len(p.target[i].pieces) for i in gap)) for gap in ins.gaps] for p, ins in both]
        with self._reading(pairs, [insertion.state for insertion in insertions]) as (state, memory):
            counts = pad(sizes, 0, state.origins.shape[1]).to(state.origins.device)
            decoded, room = model.decode(state, memory), state.token_counts + counts.sum(1)
            result = model.preset.insert(model, decoded, state, state.mask, memory, counts, room)
        return list(map(self._into_target, pairs, insertions, result.anchors.tolist(), result.pieces.tolist()))

    def _into_target(self, pair: Pair, insertion: Insertion, anchors: list[int], pieces: list[list[int]]) -> list[Slot]:
        written: dict[int, list[Slot]] = {}
        gap = 0
        for anchor, tokens in zip(anchors, pieces, strict=True):
            gap = max(gap, anchor)
            if anchor < 0 <= tokens[0]:
                written.setdefault(insertion.gaps[gap][0], []).append(self._slot([t for t in tokens if t >= 0]))
        inserted = {position for positions in insertion.gaps for position in positions}
        return [
            part for i, slot in enumerate(pair.target) for part in (written.get(i, []) if i in inserted else [slot])
        ]
