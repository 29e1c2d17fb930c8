"""Bridges: the words that could be inserted at a seam, filled in before the search decides on any."""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from ..network.layers import Memory
from ..network.model import EditCLNetwork
from ..network.warm import fill
from ..text.decoding import Decoding
from .reading import Reading

# Filling is the costly part, so a seam is passed over if its log-probability is below the first of these,
# or if with the insertion bias it is below the second.
UNLIKELY_BRIDGE, UNLIKELY_BIASED_BRIDGE = -4.5, -1.7
LEAST_CONFIDENCE = 1e-9  # Stands in for a `min_confidence` of 0, which has no logarithm.


class Bridges(NamedTuple):
    gaps: Tensor  # [bridges, 3]
    tokens: Tensor  # [bridges, longest]
    confidence: Tensor  # [bridges]: the probability of these very tokens, given that something is inserted.
    scores: Tensor  # [bridges]

    def select(self, wanted: Tensor) -> "Bridges":
        return Bridges(*(field[wanted] for field in self))

    def traits(self, token_traits: Tensor) -> Tensor:
        """`[bridges, longest, len(Trait)]`, and 0 at padding."""
        return token_traits[self.tokens.clamp(min=0)].long() * (self.tokens >= 0)[..., None]


def propose_bridges(
    network: EditCLNetwork, memory: Memory, reading: Reading, joins: Tensor, barred: Tensor, settings: Decoding
) -> Bridges:
    """The insertions that beat joining. One that could not, however sure its words, is never filled."""
    unlikely = max(UNLIKELY_BRIDGE, UNLIKELY_BIASED_BRIDGE - settings.insertion_bias)
    gaps = ((reading.marginals > unlikely) & ~barred).nonzero()
    at = gaps.unbind(1)
    counts = reading.counts[at][:, 1:]
    if network.config.writer_layers:  # It says itself when to stop, so all counts are one.
        counts = counts.logsumexp(1, keepdim=True)
    # Sure words are not enough if their number is in doubt: ". It" is then likely short of a verb.
    shares = counts.log_softmax(1)
    scores = reading.transitions[at][:, None] + counts + settings.insertion_bias
    weight = max(settings.fill_weight, LEAST_CONFIDENCE)
    floors = torch.maximum(
        math.log(max(settings.min_confidence, LEAST_CONFIDENCE)) - shares, (joins[at][:, None] - scores) / weight
    )
    found = ((reading.marginals[at][:, None] + counts > unlikely) & (floors <= 0)).nonzero(as_tuple=True)
    gaps, floors = gaps[found[0]], floors[found]
    tokens, log_probs = fill(network, reading.decoded, reading.state, memory, gaps, found[1] + 1, floors)
    bridges = Bridges(gaps, tokens, (shares[found] + log_probs).exp(), scores[found] + weight * log_probs)
    return bridges.select(log_probs >= floors)


def best_bridges(joins: Tensor, bridges: Bridges) -> tuple[Tensor, Tensor]:
    """Each seam's score with its best bridge, and that bridge's number. Number 0 is none."""
    if not len(bridges.gaps):
        return joins, torch.zeros_like(joins, dtype=torch.long)
    slots = joins.shape[1]
    edge = (bridges.gaps[:, 0] * slots + bridges.gaps[:, 1]) * slots + bridges.gaps[:, 2]
    best = joins.flatten().scatter_reduce(0, edge, bridges.scores, "amax")
    numbers = torch.arange(1, len(edge) + 1, device=edge.device) * (bridges.scores == best[edge])
    # In floats, which hold these numbers exactly, since Apple's MPS cannot reduce int64.
    chosen = torch.zeros_like(best, dtype=torch.float).scatter_reduce_(0, edge, numbers.float(), "amax")
    return best.view_as(joins), chosen.long().view_as(joins)
