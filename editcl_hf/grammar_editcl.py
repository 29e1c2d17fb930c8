"""The grammar head: how likely each deletion is to leave a text ungrammatical.

People's edits show good deletions only, and too few to teach which of the others break a sentence. This head learns
that for every gap of a source, from labels that a parser gave.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .chain_editcl import NEVER
from .heads_editcl import IGNORE


class EditCLGrammarHead(nn.Module):
    """Finds each word's parent, and judges a gap by the arcs that it cuts and by the words at its ends."""

    CHANNELS = 6  # Kinds of arc, which it chooses itself.
    FEATURES = 64

    def __init__(self, size: int) -> None:
        super().__init__()
        self.arcs = nn.Linear(size, size)
        self.stakes = nn.Linear(size, 2 * self.CHANNELS)
        self.sides = nn.Linear(size, 4 * self.FEATURES)
        self.cuts = nn.Linear(2 * self.CHANNELS, self.FEATURES, bias=False)
        self.harm = nn.Linear(self.FEATURES, 1)

    def forward(self, hidden: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """Logits, `[batch, slots, slots]`: of slot j being slot i's parent, and of harm if all between them goes."""
        query, key = self.arcs(hidden).chunk(2, 2)
        parents = (query @ key.transpose(1, 2)).float() / math.sqrt(query.shape[2])
        parents = parents.masked_fill(~mask[:, None], NEVER)
        stakes = F.softplus(self.stakes(hidden).float()) * mask[..., None]
        cut = cut_arcs(parents.softmax(2), stakes)
        left, right, first, last = self.sides(hidden).chunk(4, 2)
        left, right = left + F.pad(first, (0, 0, -1, 1)), right + F.pad(last, (0, 0, 1, -1))
        features = (4 * self.cuts(cut.log1p().to(hidden.dtype)) + left[:, :, None] + right[:, None]).relu()
        return parents, self.harm(features)[..., 0].float()

    def harms(self, hidden: Tensor, mask: Tensor) -> Tensor:
        """From 0 to 1, and 0 where nothing is deleted."""
        return self(hidden, mask)[1].sigmoid().triu(2)

    def loss(self, hidden: Tensor, mask: Tensor, parent_labels: Tensor, harm_labels: Tensor) -> Tensor:
        parents, harms = self(hidden, mask)
        parsing = F.cross_entropy(parents.flatten(0, 1), parent_labels.flatten(), ignore_index=IGNORE, reduction="sum")
        # Each word counts about the same whatever its text's length, and short gaps, which are the usual ones, most.
        at = torch.arange(mask.shape[1], device=mask.device)
        lengths = (at - at[:, None] - 1).clamp(min=1) * mask.sum(1)[:, None, None]
        weights = (4 * lengths.rsqrt() * mask[:, None]).triu(2)
        return parsing + F.binary_cross_entropy_with_logits(harms, harm_labels, weights, reduction="sum")


def cut_arcs(parents: Tensor, stakes: Tensor) -> Tensor:
    """For every gap, the expected stakes of the arcs that cross its ends: `[batch, slots, slots, channels]`.

    The first half of the channels counts the survivors whose parent is deleted, and the second half the deleted words
    whose parent survives.
    """
    # upto[d, p] sums the arcs from the slots up to d to the parents up to p.
    upto = (parents[..., None] * stakes[:, :, None]).cumsum(1).cumsum(2)
    corners = upto.diagonal(0, 1, 2).transpose(1, 2)
    half = stakes.shape[2] // 2
    ends = torch.cat([upto[:, -1, :, :half], upto[:, :, -1, half:]], 2)
    # The arcs with the named end among the slots from i + 1 to j, less those with both ends there.
    cut = (ends - corners)[:, None] - (ends + corners)[:, :, None] + upto + upto.transpose(1, 2)
    return F.pad(cut, (0, 0, 1, -1)).clamp(min=0)
