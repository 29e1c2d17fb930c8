"""One iteration of the warm preset: the best reposition and insertions taken together.

Two surviving slots are either joined, with nothing between them, or bridged by an insertion. The likely bridges
are filled first, so the search knows what each would say and how sure the model is of it. Viterbi search then gives
the best text of every length, and the wishes for length and grade choose among those.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from .argmax_search_editcl import Goals, Step, best_pointers, place
from .chain_editcl import NEVER, best_paths, edge_marginals, edge_scores
from .configuration_editcl import Decoding
from .filling_editcl import fill_gaps, insert_fills
from .guards_editcl import Guards
from .heads_editcl import chain_edges
from .layers_editcl import Memory
from .state_editcl import PAD, State
from .vocabulary_editcl import Kind, Trait

UNLIKELY_BRIDGE = -4.5  # A bridge whose log-probability is below this is not worth filling.
RATIO_SLACK = 0.03  # This close to an asked ratio, only the model's score counts.
RATIO_PENALTY = 150.0
GRADE_SLACK = 0.5


class Bridges(NamedTuple):
    gaps: Tensor  # [bridges, 3]
    tokens: Tensor  # [bridges, longest]
    confidence: Tensor  # [bridges]: the probability of these very tokens, given that something is inserted.
    scores: Tensor  # [bridges]


def chain_step(
    model: Any, state: State, memory: Memory, guards: Guards, goals: Goals, settings: Decoding, candidates: int
) -> Step:
    hidden, embedded = model.decode(state, memory)
    logits = model.heads.reposition_logits(hidden, embedded, state)
    seams, features = model.heads.seams(hidden)
    counts = model.heads.placeholder(features).float().log_softmax(3)
    marginals = edge_marginals(chain_edges(logits, seams, state), state.ends)
    deletion = (1 - marginals.exp().sum(1)).clamp(min=0) * state.editable

    spans = guards.deletable_spans()
    likely = marginals.masked_fill(~spans | guards.sealed.bool()[..., None], NEVER)[..., None] + counts[..., 1:]
    found = (likely > UNLIKELY_BRIDGE).nonzero()
    # Sure words are not enough if their number is in doubt: ". It" is then likely short of a verb.
    shares = counts[found[:, :3].unbind(1)][:, 1:].softmax(1).gather(1, found[:, 3:])[:, 0]
    found, shares = found[shares >= settings.min_confidence], shares[shares >= settings.min_confidence]
    gaps, sizes = found[:, :3], found[:, 3] + 1
    tokens, log_probs = fill_gaps(model, hidden, embedded, memory, gaps, sizes, settings.min_confidence)

    # The likeliest path is too short: one long deletion is spared the doubt that attends each word that is kept.
    # So leaving two neighbours as they are counts for less than its log-probability.
    at = torch.arange(logits.shape[1], device=logits.device)
    untouched = at == at[:, None] + 1
    transitions = marginals.log_softmax(2)
    joins = (transitions + settings.join_weight * counts[..., 0]).where(
        ~untouched, settings.copy_weight * (transitions + counts[..., 0])
    )
    scores = transitions[gaps.unbind(1)] + counts[(*gaps.unbind(1), sizes)] + log_probs + settings.insertion_bias
    bridges = Bridges(gaps, tokens, shares * log_probs.exp(), scores)

    delete = (settings.deletion_bias + settings.consensus * (2 * deletion - 1)) * state.editable
    pointers = F.pad(logits[..., 1:].softmax(2), (1, 0))
    receive, sureness = best_pointers(pointers, state, guards.fixed())
    receive = receive.where(sureness > settings.move_confidence, at)
    while True:
        survive = (pointers.gather(2, receive[..., None])[..., 0] + 1e-30).log().where(state.editable, 0)
        edges = edge_scores(torch.zeros_like(joins), delete, survive, state.mask).masked_fill(~spans, NEVER)
        placed = place(state, receive, sureness)
        step = _search(model, placed, receive, edges, joins, bridges, guards, goals, settings, candidates)
        # Half of a move would write a word twice. Such rows are searched again without moves.
        uses = torch.zeros_like(step.keep, dtype=torch.long)
        uses.scatter_add_(1, receive.repeat_interleave(candidates, 0), step.keep.long())
        doubled = (uses > 1).view(len(receive), -1).any(1)
        if not doubled.any():
            break
        receive = at.where(doubled[:, None], receive)
    return step._replace(deletion_probabilities=deletion.repeat_interleave(candidates, 0))


def _search(
    model: Any,
    placed: State,
    receive: Tensor,
    edges: Tensor,
    joins: Tensor,
    bridges: Bridges,
    guards: Guards,
    goals: Goals,
    settings: Decoding,
    candidates: int,
) -> Step:
    batch, slots = receive.shape
    kinds, characters = guards.kinds.gather(1, receive), guards.characters.gather(1, receive)
    traits = model.token_traits[bridges.tokens.clamp(min=0)].long() * (bridges.tokens >= 0)[..., None]
    usable = bridges.confidence >= max(settings.min_confidence, 1e-9)
    if settings.guards:
        joins = joins.masked_fill(_bad_joins(placed, receive, kinds), NEVER)
        usable &= ~_bad_bridges(placed, kinds, bridges, traits)

    # Each edge takes its best bridge if that beats joining. Number 0 is no bridge.
    edge = (bridges.gaps[:, 0] * slots + bridges.gaps[:, 1]) * slots + bridges.gaps[:, 2]
    best = joins.flatten().scatter_reduce(0, edge, bridges.scores.where(usable, NEVER), "amax")
    numbers = torch.arange(1, len(edge) + 1, device=edge.device) * (usable & (bridges.scores == best[edge]))
    chosen = torch.zeros_like(best, dtype=torch.long).scatter_reduce(0, edge, numbers, "amax").view_as(edges)
    paths, scores = best_paths(edges + best.view_as(edges), placed.ends)

    rows = torch.arange(batch, device=edge.device)[:, None, None]
    taken = chosen[rows, paths[..., 1:], paths[..., :-1]]
    inserted = F.pad(_measure(traits[..., Trait.KIND], traits[..., Trait.CHARACTERS]).sum(1), (0, 0, 1, 0))
    sizes = _measure(kinds, characters)[rows, paths].sum(2) + inserted[taken].sum(2)
    scores = scores - _penalties(sizes.float(), goals, settings)
    emptied = (sizes[..., 1] == 0) & (kinds == Kind.WORD).any(1, keepdim=True)
    scores, order = scores.masked_fill(emptied, NEVER).sort(dim=1, descending=True, stable=True)
    ranks = torch.arange(candidates, device=edge.device)
    scores = F.pad(scores, (0, candidates), value=NEVER)[:, :candidates]
    order = order.gather(1, ranks * (scores > NEVER / 2))  # Where there are too few texts, the best stands in.

    path, taken = paths[rows[..., 0], order].flatten(0, 1), taken[rows[..., 0], order].flatten(0, 1)
    keep = torch.zeros_like(path, dtype=torch.bool).scatter_(1, path, True)
    after = torch.zeros_like(path).scatter_add_(1, path[:, 1:], taken)
    owners = rows.flatten().repeat_interleave(candidates)
    placed = placed.select(owners)
    fills, confidence = F.pad(bridges.tokens, (0, 0, 1, 0), value=PAD), F.pad(bridges.confidence, (1, 0))
    result = insert_fills(model, placed, keep, fills[after], confidence[after], goals.room[owners])
    return Step(placed, keep, result, scores.flatten(), placed.scores)


def _measure(kinds: Tensor, characters: Tensor) -> Tensor:
    """Characters, words, full stops and pauses, along a new last axis."""
    return torch.stack([characters, kinds == Kind.WORD, kinds == Kind.STOP, kinds == Kind.PAUSE], -1)


def _penalties(sizes: Tensor, goals: Goals, settings: Decoding) -> Tensor:
    """How far each candidate is from the wanted length and grade, in nats."""
    characters, words, stops, pauses = sizes.unbind(2)
    original = goals.characters[:, None].clamp(min=1)
    missed = RATIO_PENALTY * ((characters / original - goals.ratio[:, None]).abs() - RATIO_SLACK).clamp(min=0)
    # The mode's own ratio is only a nudge, and counts characters so that a short text feels it little.
    usual = torch.zeros_like(characters)
    if settings.usual_ratio is not None:
        usual = settings.ratio_weight * (characters - settings.usual_ratio * original).abs() / 100
    words = words.clamp(min=1)
    ari = 4.71 * (characters - words - stops - pauses) / words + 0.5 * words / stops.clamp(min=1) - 21.43
    harder = settings.grade_weight * ((ari - goals.grade[:, None]).abs() - GRADE_SLACK).clamp(min=0)
    return usual.where(missed.isnan() & harder.isnan(), missed.nan_to_num() + harder.nan_to_num())


def _clash(left: Tensor, right: Tensor) -> Tensor:
    """Whether two kinds cannot be neighbours. SPECIAL is the start of the text on the left, its end on the right."""
    mark = right > Kind.PIECE
    return (
        ((left == Kind.SPECIAL) & mark)
        | (((left == Kind.PAUSE) | (left == Kind.OPEN)) & (mark | (right == Kind.SPECIAL)))
        | ((left == Kind.STOP) & ((right == Kind.STOP) | (right == Kind.PAUSE)))
    )


def _bad_joins(placed: State, receive: Tensor, kinds: Tensor) -> Tensor:
    doubled = (placed.pieces[:, :, None] == placed.pieces[:, None]).all(3)
    already_neighbours = receive[:, None, :] == receive[:, :, None] + 1
    return (_clash(kinds[:, :, None], kinds[:, None, :]) | doubled) & ~already_neighbours


def _bad_bridges(placed: State, kinds: Tensor, bridges: Bridges, traits: Tensor) -> Tensor:
    rows, left, right = bridges.gaps.unbind(1)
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
