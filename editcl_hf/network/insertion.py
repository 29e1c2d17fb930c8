"""Putting tokens into a state's gaps."""

import torch
from torch import Tensor

from ..text.kinds import Kind
from .model import EditCLNetwork
from .state import PAD, PLACEHOLDER, State
from .vocabulary import Trait


def placeholders(counts: Tensor) -> Tensor:
    """`counts[b, i]` placeholders for each slot, padded along a new last axis."""
    blank = torch.arange(max(int(counts.max()), 1), device=counts.device) < counts[..., None]
    return torch.where(blank, PLACEHOLDER, PAD)


def insert_fills(
    network: EditCLNetwork, state: State, keep: Tensor, fills: Tensor, scores: Tensor, room: Tensor
) -> State:
    """Keep these slots, and put `fills[b, i]` after slot i for as long as each row's `room` for tokens lasts."""
    kept = ((state.pieces >= 0).sum(2) * keep).sum(1, keepdim=True)
    fits = (kept + (fills != PAD).flatten(1).cumsum(1) <= room[:, None]).view_as(fills)
    # Where the model edits whole words, a gap is filled wholly or not at all.
    fills = fills.masked_fill(~(fits[..., -1:] if network.config.whole_words else fits), PAD)
    starts = torch.ones_like(fills, dtype=torch.bool)
    if network.config.whole_words:
        kinds = network.token_traits[fills.clamp(min=0), Trait.KIND]
        starts[..., 1:] = (kinds[..., 1:] != Kind.PIECE) | (kinds[..., :-1] > Kind.PIECE)
    return state.insert(fills, starts, scores, keep)
