"""The length and the grade that a row is edited towards, and what missing them costs."""

from typing import NamedTuple

import torch
from torch import Tensor

from ..text.decoding import Decoding
from ..text.kinds import Kind
from ..text.readability import ari_of_counts

RATIO_SLACK = 0.03  # This close to an asked ratio, only the model's score counts.
RATIO_PENALTY = 150.0  # Nats for each whole length missed: high, since an asked length should outweigh the model.
GRADE_SLACK = 0.5  # A grade is a rounded ARI, so this close is a hit.


class Goals(NamedTuple):
    """What each row is edited towards. Each is `[batch]`, and NaN means no wish."""

    characters: Tensor  # The starting text's length.
    ratio: Tensor
    grade: Tensor
    room: Tensor  # The most tokens that a result can have.

    def select(self, rows: Tensor) -> "Goals":
        return Goals(*(field[rows] for field in self))


def measure(kinds: Tensor, characters: Tensor) -> Tensor:
    """Characters, words, full stops and pauses, along a new last axis."""
    return torch.stack([characters, kinds == Kind.WORD, kinds == Kind.STOP, kinds == Kind.PAUSE], -1).float()


def penalties(sizes: Tensor, goals: Goals, settings: Decoding) -> Tensor:
    """How far each candidate is from the wanted length and grade, in nats."""
    characters, words, stops, pauses = sizes.unbind(2)
    original = goals.characters[:, None].clamp(min=1)
    # The mode's own ratio is only a nudge, and counts characters so that a short text feels it little.
    usual = torch.zeros_like(characters)
    if settings.usual_ratio is not None:
        usual = settings.ratio_weight / 100 * (characters - settings.usual_ratio * original).abs()
    aimless = goals.ratio.isnan() & goals.grade.isnan()
    if aimless.all():
        return usual
    missed = RATIO_PENALTY * ((characters / original - goals.ratio[:, None]).abs() - RATIO_SLACK).clamp(min=0)
    ari = ari_of_counts(characters - words - stops - pauses, words.clamp(min=1), stops.clamp(min=1))
    harder = settings.grade_weight * ((ari - goals.grade[:, None]).abs() - GRADE_SLACK).clamp(min=0)
    return usual.where(aimless[:, None], missed.nan_to_num() + harder.nan_to_num())
