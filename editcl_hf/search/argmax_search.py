"""One iteration as the paper decodes it: every head takes its own argmax at every position."""

import torch
from torch import Tensor
from torch.nn import functional as F

from ..network.chain import NEVER
from ..network.layers import Memory
from ..network.model import EditCLNetwork
from ..network.state import State, gaps_between
from ..network.vocabulary import Trait
from ..text.decoding import Decoding
from .goals import Goals
from .guards import Guards
from .step import TINY, Step, best_pointers, place

CANDIDATE_SHIFT = 0.25  # Candidates lean towards deleting or keeping by multiples of this many nats: 0, -2, 2, -4...
LOWEST_THRESHOLD = -1e3  # Far above NEVER, so that no length is reached by deleting what may not go.


def argmax_step(
    network: EditCLNetwork,
    state: State,
    memory: Memory,
    guards: Guards,
    goals: Goals,
    settings: Decoding,
    candidates: int,
) -> Step:
    """Further candidates come from deleting a little more and a little less."""
    decoded = network.decode(state, memory)
    probabilities = network.heads.reposition_probabilities(*decoded, state)
    ranks = torch.arange(candidates, device=probabilities.device).repeat(len(probabilities))
    if candidates > 1:
        rows = torch.arange(len(probabilities), device=ranks.device).repeat_interleave(candidates)
        state, memory, guards, goals = state.select(rows), memory.select(rows), guards.select(rows), goals.select(rows)
        decoded, probabilities = decoded.select(rows), probabilities[rows]

    receive, survival = best_pointers(probabilities, state, guards.fixed())
    deletion = probabilities[..., 0]
    margins = (deletion.clamp(min=TINY) / survival.clamp(min=TINY)).log() + settings.deletion_bias
    margins = _shift_to_ratio(margins.masked_fill(~state.editable | (guards.first == 0), NEVER), guards, goals)
    shifts = CANDIDATE_SHIFT * (ranks + ranks % 2) * (-1) ** ranks
    deleted = _whole_scopes(margins + shifts[:, None] > 0, guards)
    keep, placed = state.mask & ~deleted, place(state, receive, survival)

    logits = network.preset.placeholder_logits(network, decoded, placed, keep, memory)
    logits[:, 0] -= settings.insertion_bias
    gaps = gaps_between(keep)
    counts = torch.zeros_like(receive).index_put((gaps[:, 0], gaps[:, 1]), logits.argmax(1)) * (1 - guards.sealed)
    result = network.preset.insert(network, decoded, placed, keep, memory, counts, goals.room)
    if "risky_tokens" in settings.guards_on:
        result = _without_risky_insertions(result, network.token_traits)
    scores = (margins * deleted).sum(1) - margins.clamp(min=0).sum(1)
    return Step(placed, keep, result, scores, deletion)


def _without_risky_insertions(state: State, token_traits: Tensor) -> State:
    risky = (token_traits[state.pieces.clamp(min=0), Trait.RISKY].bool() & (state.pieces >= 0)).any(2)
    return state.keep(~risky | (state.anchors >= 0))


def _shift_to_ratio(margins: Tensor, guards: Guards, goals: Goals) -> Tensor:
    """Where a length was asked for, move each row's margins so that just enough of them are above 0."""
    ordered, order = margins.sort(dim=1, descending=True, stable=True)
    removed = F.pad((guards.characters.gather(1, order) * (ordered > NEVER / 2)).cumsum(1), (1, -1))
    excess = guards.characters.sum(1) - goals.ratio.nan_to_num() * goals.characters
    threshold = ordered.gather(1, (removed - excess[:, None]).abs().argmin(1, keepdim=True)).clamp(min=LOWEST_THRESHOLD)
    return margins - threshold * ~goals.ratio.isnan()[:, None]


def _whole_scopes(deleted: Tensor, guards: Guards) -> Tensor:
    """Take back every deletion whose scope is not deleted with it."""
    while True:
        kept = F.pad((~deleted).cumsum(1), (1, 0))
        allowed = deleted & (kept.gather(1, guards.last + 1) == kept.gather(1, guards.first))
        if torch.equal(allowed, deleted):
            return deleted
        deleted = allowed
