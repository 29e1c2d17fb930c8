"""What one iteration of any search gives, and the reposition that the searches share."""

from typing import NamedTuple

import torch
from torch import Tensor

from ..network.state import State

TINY = 1e-30  # Keeps the logarithm of a probability finite.
_NEARER_WINS = 1e-5  # What a pointer loses for each slot of distance: only enough to break a tie between equal words.


class Step(NamedTuple):
    """One iteration's result, with `candidates` rows in turn for each row that it was given."""

    placed: State  # What each slot received, deleted or not.
    keep: Tensor  # [rows, slots]
    result: State
    scores: Tensor  # [rows]
    deletion_probabilities: Tensor  # [rows, slots]
    settled: Tensor | None = None  # [rows]: true where the search knows that it left nothing undone.


def place(state: State, receive: Tensor, probabilities: Tensor) -> State:
    """Give each slot the content of slot `receive`."""
    moved = receive != torch.arange(receive.shape[1], device=receive.device)
    placed = state.gather(receive)
    return placed._replace(scores=probabilities.where(moved, placed.scores))


def best_pointers(probabilities: Tensor, state: State, fixed: Tensor) -> tuple[Tensor, Tensor]:
    """The likeliest content for each slot if it survives, the nearest of equals, and its probability."""
    at = torch.arange(probabilities.shape[1], device=probabilities.device)
    movable = state.editable & ~fixed
    allowed = (movable[:, :, None] & movable[:, None, :]) | (at == at[:, None])
    receive = (
        ((probabilities + TINY) * (1 - _NEARER_WINS * (at - at[:, None]).abs())).masked_fill(~allowed, -1).argmax(2)
    )
    return receive, probabilities.gather(2, receive[..., None])[..., 0]
