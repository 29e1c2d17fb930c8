"""How training differs between the presets. It is apart from `network`, which saved models carry."""

import re
from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple

import numpy as np
import torch

from ..network.model import EditCLNetwork
from ..text.alignment import with_origins
from ..text.slots import Slot
from .learner import PaperLearner, WarmLearner
from .oracle import reposition
from .roll_in import Insertion, Pair, masked_target


class InsertionInputs(NamedTuple):
    """What the placeholder and token heads read for one pair, and the tokens that they should give."""

    state: list[Slot]
    kept: list[int]  # The slots of `state` on either side of the gaps, with BOS and EOS.
    masked: list[Slot] | None  # A further state with placeholders, if the token head reads one.
    tokens: list[int]


class TrainingPreset(ABC):
    learner: ClassVar[type[PaperLearner | WarmLearner]]

    @abstractmethod
    def trace_origins(self, pair: Pair, known: list[Slot]) -> Pair:
        """The pair, with what the decoder must know of which `known` slots its draft's and its target's came from."""

    @abstractmethod
    def insertion_inputs(self, target: list[Slot], insertion: Insertion, fills: list[list[int]]) -> InsertionInputs:
        """`fills` has the tokens of each gap, as many as one iteration can insert."""

    @abstractmethod
    def freeze(self, network: EditCLNetwork, layers: int) -> None:
        """Freeze a pretrained encoder's embeddings and this many of its lowest layers."""

    @abstractmethod
    def count_insertions(self, network: EditCLNetwork, counts: np.ndarray) -> None:
        """Tell the token head how often the training set asks for each token."""


class PaperTraining(TrainingPreset):
    learner = PaperLearner

    def trace_origins(self, pair: Pair, known: list[Slot]) -> Pair:
        return pair

    def insertion_inputs(self, target: list[Slot], insertion: Insertion, fills: list[list[int]]) -> InsertionInputs:
        tokens = [piece for gap in insertion.gaps for i in gap for piece in target[i].pieces]
        masked = masked_target(target, insertion) if tokens else None
        state = reposition(insertion.state, insertion.labels)
        return InsertionInputs(state, list(range(len(fills) + 1)), masked, tokens)

    def freeze(self, network: EditCLNetwork, layers: int) -> None:
        """Nothing in it is pretrained."""

    def count_insertions(self, network: EditCLNetwork, counts: np.ndarray) -> None:
        """It writes from the whole vocabulary, with no shortlist."""


class WarmTraining(TrainingPreset):
    learner = WarmLearner

    def trace_origins(self, pair: Pair, known: list[Slot]) -> Pair:
        start = known if pair.start is known else with_origins(pair.start, known)
        return pair._replace(start=start, target=with_origins(pair.target, known))

    def insertion_inputs(self, target: list[Slot], insertion: Insertion, fills: list[list[int]]) -> InsertionInputs:
        kept = [0, *(i for i, label in enumerate(insertion.labels, 1) if label), len(insertion.state) + 1]
        return InsertionInputs(insertion.state, kept, None, [piece for fill in fills for piece in fill])

    def freeze(self, network: EditCLNetwork, layers: int) -> None:
        network.get_input_embeddings().requires_grad_(False)
        if network.config.writer_layers and network.writer.lm_head is not None:
            network.writer.lm_head.requires_grad_(False)
        if layers >= network.encoder.config.num_hidden_layers:  # With what lies outside them, such as a last norm.
            network.encoder.requires_grad_(False)
        for name, parameter in network.encoder.named_parameters():
            if (number := re.search(r"\.(\d+)\.", name)) and int(number[1]) < layers:
                parameter.requires_grad_(False)

    def count_insertions(self, network: EditCLNetwork, counts: np.ndarray) -> None:
        network.insertion_counts.add_(torch.from_numpy(counts).to(network.insertion_counts))


TRAINING_PRESETS: dict[str, TrainingPreset] = {"paper": PaperTraining(), "warm": WarmTraining()}
