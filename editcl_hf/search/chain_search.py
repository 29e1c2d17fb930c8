"""One iteration of the warm preset: the best reposition and insertions taken together.

Two surviving slots are either joined, with nothing between them, or bridged by an insertion. The likely bridges
are filled first, so the search knows what each would say and how sure the model is of it. Viterbi search then gives
the best text of every length, and the wishes for length and grade choose among those.
"""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from ..network.chain import NEVER, best_paths, edge_scores
from ..network.insertion import insert_fills
from ..network.layers import Memory
from ..network.model import EditCLNetwork
from ..network.state import PAD, State
from ..network.vocabulary import Trait
from ..text.decoding import Decoding
from .bridges import Bridges, best_bridges, propose_bridges
from .clashes import bad_bridges, bad_joins
from .goals import Goals, measure, penalties
from .guards import Guards
from .reading import Reading, read
from .step import TINY, Step, best_pointers, place


class Proposal(NamedTuple):
    """All that one iteration could do, with what each slot receives already settled."""

    placed: State
    move_scores: Tensor  # [batch, slots]: the log-probability of what each slot received.
    sizes: Tensor  # [batch, slots, 4]: its `measure`.
    joins: Tensor  # [batch, slots, slots]: the score of closing each seam with nothing between.
    bridges: Bridges


class Selection(NamedTuple):
    """The chosen texts, `candidates` rows in turn for each row of the batch."""

    owners: Tensor  # [rows]: the row of the batch.
    paths: Tensor  # [rows, slots]: the surviving slots, from EOS back to BOS.
    keep: Tensor  # [rows, slots]: the same, as a mask.
    scores: Tensor  # [rows]


def chain_step(
    network: EditCLNetwork,
    state: State,
    memory: Memory,
    guards: Guards,
    goals: Goals,
    settings: Decoding,
    candidates: int,
) -> Step:
    reading, barred = read(network, state, memory), ~guards.deletable_spans()
    own = torch.arange(barred.shape[1], device=barred.device).expand_as(state.origins)
    receive = _moves(reading, state, own, guards, settings)
    while True:
        proposal = _propose(network, state, memory, reading, receive, guards, barred, settings)
        edges, numbers = _score(proposal, reading, state, barred, settings)
        selection = _select(edges, numbers, proposal, network.token_traits, goals, settings, candidates)
        # Half of a move would write a word twice. Such rows are searched again without moves.
        halved = _has_half_a_move(selection, receive)
        if not halved.any():
            return _apply(network, selection, numbers, proposal, reading, goals, settings)
        receive = own.where(halved[:, None], receive)


def _moves(reading: Reading, state: State, own: Tensor, guards: Guards, settings: Decoding) -> Tensor:
    """The slot whose content each slot receives: its `own`, unless the model is sure of a move."""
    if not (reading.pointers.diagonal(0, 1, 2)[state.editable] < 1 - settings.move_confidence).any():
        return own
    moves, sureness = best_pointers(reading.pointers, state, guards.fixed())
    return moves.where(sureness > settings.move_confidence, own)


def _propose(
    network: EditCLNetwork,
    state: State,
    memory: Memory,
    reading: Reading,
    receive: Tensor,
    guards: Guards,
    barred: Tensor,
    settings: Decoding,
) -> Proposal:
    sureness = reading.pointers.gather(2, receive[..., None])[..., 0]
    placed, kinds = place(state, receive, sureness), guards.kinds.gather(1, receive)
    joins = _joins(reading, settings)
    if settings.guards_on:
        joins = joins.masked_fill(bad_joins(placed, receive, kinds, settings.guards_on), NEVER)
    bridges = propose_bridges(network, memory, reading, joins, barred | guards.sealed.bool()[..., None], settings)
    if settings.guards_on and len(bridges.gaps):
        bridges = bridges.select(~bad_bridges(placed, kinds, bridges, network.token_traits, settings.guards_on))
    sizes = measure(kinds, guards.characters.gather(1, receive))
    return Proposal(placed, (sureness + TINY).log() * state.editable, sizes, joins, bridges)


def _joins(reading: Reading, settings: Decoding) -> Tensor:
    """The likeliest path is too short: one long deletion is spared the doubt that attends each word that is kept.

    So leaving two neighbours as they are counts for less than its log-probability.
    """
    closed = reading.counts[..., 0]
    at = torch.arange(closed.shape[1], device=closed.device)
    across_a_deletion = reading.transitions + settings.join_weight * closed
    return across_a_deletion.where(at != at[:, None] + 1, settings.copy_weight * (reading.transitions + closed))


def _score(
    proposal: Proposal, reading: Reading, state: State, barred: Tensor, settings: Decoding
) -> tuple[Tensor, Tensor]:
    """Each edge's score, and the number of the bridge that it takes, or 0."""
    seams, numbers = best_bridges(proposal.joins, proposal.bridges)
    delete = (settings.deletion_bias + settings.consensus * (2 * reading.deletion - 1)) * state.editable
    return edge_scores(seams, delete, proposal.move_scores, state.mask).masked_fill(barred, NEVER), numbers


def _select(
    edges: Tensor,
    numbers: Tensor,
    proposal: Proposal,
    token_traits: Tensor,
    goals: Goals,
    settings: Decoding,
    candidates: int,
) -> Selection:
    """Of the best paths of every length, the `candidates` that best meet each row's goals."""
    paths, scores = best_paths(edges, proposal.placed.ends)
    rows = torch.arange(len(edges), device=edges.device)[:, None]
    totals = edges.new_zeros(paths.shape).scatter_(2, paths, 1.0) @ proposal.sizes
    if len(proposal.bridges.gaps):
        traits = proposal.bridges.traits(token_traits)
        inserted = F.pad(measure(traits[..., Trait.KIND], traits[..., Trait.CHARACTERS]).sum(1), (0, 0, 1, 0))
        totals += F.embedding(numbers[rows[..., None], paths[..., 1:], paths[..., :-1]], inserted).sum(2)
    emptied = (totals[..., 1] == 0) & proposal.sizes[..., 1].any(1, keepdim=True)
    scores = (scores - penalties(totals, goals, settings)).masked_fill(emptied, NEVER)
    scores, order = scores.sort(dim=1, descending=True, stable=True)
    scores = F.pad(scores, (0, candidates), value=NEVER)[:, :candidates]
    # Where there are too few texts, the best stands in.
    order = order.gather(1, torch.arange(candidates, device=edges.device) * (scores > NEVER / 2))
    paths = paths[rows, order].flatten(0, 1)
    keep = torch.zeros_like(paths, dtype=torch.bool).scatter_(1, paths, True)
    return Selection(rows[:, 0].repeat_interleave(candidates), paths, keep, scores.flatten())


def _has_half_a_move(selection: Selection, receive: Tensor) -> Tensor:
    """For each row of the batch, whether one of its texts keeps two slots with the same slot's content."""
    uses = torch.zeros_like(selection.paths).scatter_add_(1, receive[selection.owners], selection.keep.long())
    return (uses > 1).view(len(receive), -1).any(1)


def _apply(
    network: EditCLNetwork,
    selection: Selection,
    numbers: Tensor,
    proposal: Proposal,
    reading: Reading,
    goals: Goals,
    settings: Decoding,
) -> Step:
    """Make the chosen texts. One is settled if the model is sure enough of every seam in it."""
    (owners, paths, keep, scores), bridges = selection, proposal.bridges
    seams = (owners[:, None], paths[:, 1:], paths[:, :-1])
    taken, sure = numbers[seams], reading.counts[..., 0][seams].exp()
    placed = proposal.placed.select(owners) if len(owners) > len(numbers) else proposal.placed
    if taken.any():
        after = torch.zeros_like(paths).scatter_add_(1, paths[:, 1:], taken)
        fills, confidence = F.pad(bridges.tokens, (0, 0, 1, 0), value=PAD), F.pad(bridges.confidence, (1, 0))
        result = insert_fills(network, placed, keep, fills[after], confidence[after], goals.room[owners])
        # A gap that took all the placeholders may well need more.
        sure = sure.where(taken == 0, (confidence * ((fills >= 0).sum(1) < network.config.max_placeholders))[taken])
    else:
        result = placed.keep(keep)
    settled = ((sure > settings.settled_confidence) | (paths[:, :-1] == 0)).all(1)
    return Step(placed, keep, result, scores, reading.deletion[owners], settled)
