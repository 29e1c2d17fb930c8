"""One iteration of the warm preset: the best reposition and insertions taken together.

Two surviving slots are either joined, with nothing between them, or bridged by an insertion. The likely bridges
are filled first, so the search knows what each would say and how sure the model is of it. Viterbi search then gives
the best text of every length, and the wishes for length and grade choose among those.
"""

import math
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from ..configuration_editcl import Decoding
from ..network.chain import NEVER, best_paths, edge_marginals, edge_scores
from ..network.filler import fill_gaps, insert_fills
from ..network.heads import chain_edges
from ..network.layers import Memory
from ..network.state import PAD, State, fingerprints
from ..network.vocabulary import Trait
from ..text.kinds import Kind
from ..text.readability import ari_of_counts
from .argmax_search import Goals, Step, best_pointers, place
from .guards import Guards

# A bridge is not worth filling if its log-probability is below the first, or with the insertion bias below the second.
UNLIKELY_BRIDGE, UNLIKELY_BIASED_BRIDGE = -4.5, -1.7
RATIO_SLACK = 0.03  # This close to an asked ratio, only the model's score counts.
RATIO_PENALTY = 150.0
GRADE_SLACK = 0.5


class Bridges(NamedTuple):
    gaps: Tensor  # [bridges, 3]
    tokens: Tensor  # [bridges, longest]
    confidence: Tensor  # [bridges]: the probability of these very tokens, given that something is inserted.
    scores: Tensor  # [bridges]

    def select(self, wanted: Tensor) -> "Bridges":
        return Bridges(*(field[wanted] for field in self))


class Reading(NamedTuple):
    """What one decoder pass says."""

    hidden: Tensor
    embedded: Tensor
    pointers: Tensor  # [batch, slots, slots]: what a slot receives if it survives.
    marginals: Tensor  # [batch, slots, slots]: the log-probability of each edge.
    transitions: Tensor  # The same, given that its left slot survives.
    counts: Tensor  # [batch, slots, slots, counts]: the log-probability of each number of tokens in each gap.


def _read(model: Any, state: State, memory: Memory) -> Reading:
    hidden, embedded = model.decode(state, memory)
    logits = model.heads.reposition_logits(hidden, embedded, state)
    seams, gaps, features = model.heads.seams(hidden, state)
    counts = model.heads.placeholder(features).float().log_softmax(1)
    counts = counts.new_zeros(*seams.shape, counts.shape[1]).index_put_(gaps.unbind(1), counts)
    marginals = edge_marginals(chain_edges(logits, seams, state), state.ends)
    pointers = F.pad(logits[..., 1:].softmax(2), (1, 0))
    return Reading(hidden, embedded, pointers, marginals, marginals.log_softmax(2), counts)


def chain_step(
    model: Any, state: State, memory: Memory, guards: Guards, goals: Goals, settings: Decoding, candidates: int
) -> Step:
    reading, editable = _read(model, state, memory), state.editable
    deletion = (1 - reading.marginals.exp().sum(1)).clamp(min=0) * editable
    delete = (settings.deletion_bias + settings.consensus * (2 * deletion - 1)) * editable
    barred = ~guards.deletable_spans()

    # The likeliest path is too short: one long deletion is spared the doubt that attends each word that is kept.
    # So leaving two neighbours as they are counts for less than its log-probability.
    at, closed = torch.arange(editable.shape[1], device=editable.device), reading.counts[..., 0]
    unguarded = (reading.transitions + settings.join_weight * closed).where(
        at != at[:, None] + 1, settings.copy_weight * (reading.transitions + closed)
    )
    receive = at.expand_as(editable)
    if (reading.pointers.diagonal(0, 1, 2)[editable] < 1 - settings.move_confidence).any():
        moves, sureness = best_pointers(reading.pointers, state, guards.fixed())
        receive = moves.where(sureness > settings.move_confidence, at)
    while True:
        sureness = reading.pointers.gather(2, receive[..., None])[..., 0]
        placed, kinds = place(state, receive, sureness), guards.kinds.gather(1, receive)
        joins = unguarded.masked_fill(_bad_joins(placed, receive, kinds), NEVER) if settings.guards else unguarded
        bridges = _bridges(model, memory, reading, joins, barred | guards.sealed.bool()[..., None], settings)
        if settings.guards and len(bridges.gaps):
            bridges = bridges.select(~_bad_bridges(placed, kinds, bridges, model.token_traits))
        joins, chosen = _best_links(joins, bridges)
        edges = edge_scores(joins, delete, (sureness + 1e-30).log() * editable, state.mask).masked_fill(barred, NEVER)
        sizes = _measure(kinds, guards.characters.gather(1, receive))
        path, scores = _choose(model, edges, state.ends, sizes, bridges, chosen, goals, settings, candidates)
        keep = torch.zeros_like(path, dtype=torch.bool).scatter_(1, path, True)
        # Half of a move would write a word twice. Such rows are searched again without moves.
        owners = torch.arange(len(path), device=at.device) // candidates
        uses = torch.zeros_like(path).scatter_add_(1, receive[owners], keep.long())
        doubled = (uses > 1).view(len(receive), -1).any(1)
        if not doubled.any():
            break
        receive = at.where(doubled[:, None], receive)

    links = (owners[:, None], path[:, 1:], path[:, :-1])
    taken, sure = chosen[links], closed[links].exp()
    placed = placed.select(owners) if candidates > 1 else placed
    if taken.any():
        after = torch.zeros_like(path).scatter_add_(1, path[:, 1:], taken)
        fills, confidence = F.pad(bridges.tokens, (0, 0, 1, 0), value=PAD), F.pad(bridges.confidence, (1, 0))
        result = insert_fills(model, placed, keep, fills[after], confidence[after], goals.room[owners])
        # A gap that took all the placeholders may well need more.
        sure = sure.where(taken == 0, (confidence * ((fills >= 0).sum(1) < model.config.max_placeholders))[taken])
    else:
        result = placed.keep(keep)
    settled = ((sure > settings.settled_confidence) | (path[:, :-1] == 0)).all(1)
    return Step(placed, keep, result, scores, deletion[owners], settled)


def _bridges(
    model: Any, memory: Memory, reading: Reading, joins: Tensor, barred: Tensor, settings: Decoding
) -> Bridges:
    """The insertions that beat joining. One that could not, however sure its words, is never filled."""
    unlikely = max(UNLIKELY_BRIDGE, UNLIKELY_BIASED_BRIDGE - settings.insertion_bias)
    gaps = ((reading.marginals > unlikely) & ~barred).nonzero()
    at = gaps.unbind(1)
    counts = reading.counts[at][:, 1:]
    # Sure words are not enough if their number is in doubt: ". It" is then likely short of a verb.
    shares = counts.log_softmax(1)
    scores = reading.transitions[at][:, None] + counts + settings.insertion_bias
    floors = torch.maximum(math.log(max(settings.min_confidence, 1e-9)) - shares, joins[at][:, None] - scores)
    found = ((reading.marginals[at][:, None] + counts > unlikely) & (floors <= 0)).nonzero(as_tuple=True)
    gaps, floors = gaps[found[0]], floors[found]
    tokens, log_probs = fill_gaps(model, reading.hidden, reading.embedded, memory, gaps, found[1] + 1, floors)
    return Bridges(gaps, tokens, (shares[found] + log_probs).exp(), scores[found] + log_probs).select(
        log_probs >= floors
    )


def _best_links(joins: Tensor, bridges: Bridges) -> tuple[Tensor, Tensor]:
    """Each edge's score with its best bridge, and that bridge's number. Number 0 is none."""
    chosen = torch.zeros_like(joins, dtype=torch.long)
    if not len(bridges.gaps):
        return joins, chosen
    slots = joins.shape[1]
    edge = (bridges.gaps[:, 0] * slots + bridges.gaps[:, 1]) * slots + bridges.gaps[:, 2]
    best = joins.flatten().scatter_reduce(0, edge, bridges.scores, "amax")
    numbers = torch.arange(1, len(edge) + 1, device=edge.device) * (bridges.scores == best[edge])
    return best.view_as(joins), chosen.flatten().scatter_reduce_(0, edge, numbers, "amax").view_as(joins)


def _choose(
    model: Any,
    edges: Tensor,
    ends: Tensor,
    sizes: Tensor,
    bridges: Bridges,
    chosen: Tensor,
    goals: Goals,
    settings: Decoding,
    candidates: int,
) -> tuple[Tensor, Tensor]:
    """Of the best paths of every length, the `candidates` that best meet each row's goals, and their scores."""
    paths, scores = best_paths(edges, ends)
    rows = torch.arange(len(edges), device=edges.device)[:, None]
    totals = edges.new_zeros(paths.shape).scatter_(2, paths, 1.0) @ sizes
    if len(bridges.gaps):
        traits = _traits(bridges, model.token_traits)
        inserted = F.pad(_measure(traits[..., Trait.KIND], traits[..., Trait.CHARACTERS]).sum(1), (0, 0, 1, 0))
        totals += F.embedding(chosen[rows[..., None], paths[..., 1:], paths[..., :-1]], inserted).sum(2)
    emptied = (totals[..., 1] == 0) & sizes[..., 1].any(1, keepdim=True)
    scores = (scores - _penalties(totals, goals, settings)).masked_fill(emptied, NEVER)
    scores, order = scores.sort(dim=1, descending=True, stable=True)
    scores = F.pad(scores, (0, candidates), value=NEVER)[:, :candidates]
    # Where there are too few texts, the best stands in.
    order = order.gather(1, torch.arange(candidates, device=edges.device) * (scores > NEVER / 2))
    return paths[rows, order].flatten(0, 1), scores.flatten()


def _traits(bridges: Bridges, token_traits: Tensor) -> Tensor:
    return token_traits[bridges.tokens.clamp(min=0)].long() * (bridges.tokens >= 0)[..., None]


def _measure(kinds: Tensor, characters: Tensor) -> Tensor:
    """Characters, words, full stops and pauses, along a new last axis."""
    return torch.stack([characters, kinds == Kind.WORD, kinds == Kind.STOP, kinds == Kind.PAUSE], -1).float()


def _penalties(sizes: Tensor, goals: Goals, settings: Decoding) -> Tensor:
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


def _clash(left: Tensor, right: Tensor) -> Tensor:
    """Whether two kinds cannot be neighbours. SPECIAL is the start of the text on the left, its end on the right."""
    mark = right > Kind.PIECE
    return (
        ((left == Kind.SPECIAL) & mark)
        | (((left == Kind.PAUSE) | (left == Kind.OPEN)) & (mark | (right == Kind.SPECIAL)))
        | ((left == Kind.STOP) & ((right == Kind.STOP) | (right == Kind.PAUSE)))
    )


def _bad_joins(placed: State, receive: Tensor, kinds: Tensor) -> Tensor:
    words = fingerprints(placed.pieces)
    doubled = words[:, :, None] == words[:, None]
    already_neighbours = receive[:, None, :] == receive[:, :, None] + 1
    return (_clash(kinds[:, :, None], kinds[:, None, :]) | doubled) & ~already_neighbours


def _bad_bridges(placed: State, kinds: Tensor, bridges: Bridges, token_traits: Tensor) -> Tensor:
    (rows, left, right), traits = bridges.gaps.unbind(1), _traits(bridges, token_traits)
    tokens, real, own = bridges.tokens, bridges.tokens >= 0, traits[..., Trait.KIND]
    end = real.sum(1, keepdim=True) - 1
    last, last_kind = tokens.gather(1, end)[:, 0], own.gather(1, end)[:, 0]
    inner = (_clash(own[:, :-1], own[:, 1:]) | (tokens[:, :-1] == tokens[:, 1:])) & real[:, 1:]
    # A piece that the text shows only at the start or in the middle of a word is likely half a word here too.
    pieces = placed.pieces[rows]
    unfinished = ((pieces[..., :-1] == last[:, None, None]) & (pieces[..., 1:] >= 0)).flatten(1).any(1)
    blank = (traits[..., Trait.LETTERS].gather(1, end)[:, 0] == 0) & (last_kind <= Kind.PIECE)
    return (
        traits[..., Trait.RISKY].any(1).bool()
        | (own[:, 0] == Kind.PIECE)
        | inner.any(1)
        | unfinished
        | blank
        | _clash(kinds[rows, left], own[:, 0])
        | _clash(last_kind, kinds[rows, right])
        | (tokens[:, 0] == placed.pieces[rows, left, 0])
        | (last == placed.pieces[rows, right, 0])
    )
