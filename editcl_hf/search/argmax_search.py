"""One iteration as the paper decodes it: every head takes its own argmax at every position."""

from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from ..configuration_editcl import Decoding
from ..network.chain import NEVER
from ..network.filler import fill_gaps, fill_placeholders, insert_fills
from ..network.layers import Memory
from ..network.state import PAD, PLACEHOLDER, State
from ..network.vocabulary import Trait
from .guards import Guards


class Goals(NamedTuple):
    """What each row is edited towards. Each is `[batch]`, and NaN means no wish."""

    characters: Tensor  # The starting text's length.
    ratio: Tensor
    grade: Tensor
    room: Tensor  # The most tokens that a result can have.

    def select(self, rows: Tensor) -> "Goals":
        return Goals(*(field[rows] for field in self))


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
    receive = ((probabilities + 1e-30) * (1 - 1e-5 * (at - at[:, None]).abs())).masked_fill(~allowed, -1).argmax(2)
    return receive, probabilities.gather(2, receive[..., None])[..., 0]


def insert_into_gaps(
    model: Any, placed: State, keep: Tensor, counts: Tensor, memory: Memory, passed: tuple[Tensor, Tensor], room: Tensor
) -> State:
    """Insert `counts[b, i]` tokens after each kept slot. `passed` is the decoder pass that the reposition read."""
    blank = torch.arange(max(int(counts.max()), 1), device=counts.device) < counts[..., None]
    fills = torch.where(blank, PLACEHOLDER, PAD)
    if not model.warm:
        return fill_placeholders(model, insert_fills(model, placed, keep, fills, placed.scores, room), memory)
    gaps = gaps_between(keep)
    rows, left = gaps[:, 0], gaps[:, 1]
    tokens, log_probs = fill_gaps(model, *passed, memory, gaps, counts[rows, left])
    fills[rows, left] = tokens.masked_fill(log_probs[:, None] < NEVER / 2, PAD)
    return insert_fills(model, placed, keep, fills, placed.scores.index_put((rows, left), log_probs.exp()), room)


def gaps_between(keep: Tensor) -> Tensor:
    rows, slots = keep.nonzero(as_tuple=True)
    return torch.stack([rows[:-1], slots[:-1], slots[1:]], 1)[rows[:-1] == rows[1:]]


def argmax_step(
    model: Any, state: State, memory: Memory, guards: Guards, goals: Goals, settings: Decoding, candidates: int
) -> Step:
    """Further candidates come from deleting a little more and a little less."""
    passed = model.decode(state, memory)
    probabilities = model.heads.reposition_probabilities(*passed, state)
    nudge = torch.arange(candidates, device=probabilities.device).repeat(len(probabilities))
    if candidates > 1:
        rows = torch.arange(len(probabilities), device=nudge.device).repeat_interleave(candidates)
        state, memory, guards, goals = state.select(rows), memory.select(rows), guards.select(rows), goals.select(rows)
        passed, probabilities = (passed[0][rows], passed[1][rows]), probabilities[rows]

    receive, survival = best_pointers(probabilities, state, guards.fixed())
    deletion = probabilities[..., 0]
    margins = (deletion.clamp(min=1e-30) / survival.clamp(min=1e-30)).log() + settings.deletion_bias
    margins = _shift_to_ratio(margins.masked_fill(~state.editable | (guards.first == 0), NEVER), guards, goals)
    deleted = _whole_scopes(margins + (0.25 * (nudge + nudge % 2) * (-1) ** nudge)[:, None] > 0, guards)
    keep, placed = state.mask & ~deleted, place(state, receive, survival)

    gaps = gaps_between(keep)
    if model.warm:
        logits = model.heads.placeholder_logits(passed[0], gaps)
    else:
        repositioned = placed.keep(keep)
        logits = model.heads.placeholder_logits(model.decode(repositioned, memory)[0], gaps_between(repositioned.mask))
    logits[:, 0] -= settings.insertion_bias
    counts = torch.zeros_like(receive).index_put((gaps[:, 0], gaps[:, 1]), logits.argmax(1)) * (1 - guards.sealed)
    result = insert_into_gaps(model, placed, keep, counts, memory, passed, goals.room)
    if settings.guards:
        risky = (model.token_traits[result.pieces.clamp(min=0), Trait.RISKY].bool() & (result.pieces >= 0)).any(2)
        result = result.keep(~risky | (result.anchors >= 0))
    scores = (margins * deleted).sum(1) - margins.clamp(min=0).sum(1)
    return Step(placed, keep, result, scores, deletion)


def _shift_to_ratio(margins: Tensor, guards: Guards, goals: Goals) -> Tensor:
    """Where a length was asked for, move each row's margins so that just enough of them are above 0."""
    ordered, order = margins.sort(dim=1, descending=True, stable=True)
    removed = F.pad((guards.characters.gather(1, order) * (ordered > NEVER / 2)).cumsum(1), (1, -1))
    excess = guards.characters.sum(1) - goals.ratio.nan_to_num() * goals.characters
    threshold = ordered.gather(1, (removed - excess[:, None]).abs().argmin(1, keepdim=True)).clamp(min=-1e3)
    return margins - threshold * ~goals.ratio.isnan()[:, None]


def _whole_scopes(deleted: Tensor, guards: Guards) -> Tensor:
    """Take back every deletion whose scope is not deleted with it."""
    while True:
        kept = F.pad((~deleted).cumsum(1), (1, 0))
        allowed = deleted & (kept.gather(1, guards.last + 1) == kept.gather(1, guards.first))
        if torch.equal(allowed, deleted):
            return deleted
        deleted = allowed
