"""Filling placeholders with the most likely tokens."""

from typing import Any, NamedTuple

import torch
from torch import Tensor

from ..text.kinds import Kind
from .chain import NEVER
from .layers import Memory
from .state import PAD, PLACEHOLDER, State
from .vocabulary import Trait


class Fills(NamedTuple):
    tokens: Tensor  # [gaps, longest count], padded with PAD.
    log_probs: Tensor  # [gaps]


def fill_gaps(
    model: Any,
    hidden: Tensor,
    embedded: Tensor,
    memory: Memory,
    gaps: Tensor,
    counts: Tensor,
    floors: Tensor | None = None,
) -> Fills:
    """The warm preset: `counts` tokens for each gap, one after another within a gap and all gaps at once.

    A gap is left unfinished as soon as its log-probability falls below its entry of `floors`.
    """
    longest = int(counts.max()) if len(counts) else 0
    tokens, log_probs = counts.new_full((len(gaps), max(longest, 1)), PAD), hidden.new_zeros(len(gaps)).float()
    if not longest:
        return Fills(tokens, log_probs)
    ids, active = model.shortlist(), counts.nonzero()[:, 0]
    context = model.heads.gap_context(hidden, embedded, gaps[active])
    carried, previous = context.tanh(), hidden.new_zeros(len(active), model.heads.token.out_features)
    for step in range(longest):
        remaining, rows = counts[active] - step, gaps[active, 0]
        carried = model.heads.advance(context, carried, previous, remaining)
        write = model.run_vocabulary(model.heads.token_query(carried, context))
        probability, chosen = _likeliest(ids, write, memory.ids[rows], model.heads.copy_logits(carried, memory, rows))
        tokens[active, step] = chosen
        log_probs[active] += probability.log()
        going = remaining > 1 if floors is None else (remaining > 1) & (log_probs >= floors)[active]
        if not going.any():
            break
        active, context, carried, previous = active[going], context[going], carried[going], model.embed(chosen[going])
    # The unknown token has no text to write.
    special = (model.token_traits[tokens.clamp(min=0), Trait.KIND] == Kind.SPECIAL) & (tokens >= 0)
    return Fills(tokens, log_probs.masked_fill(special.any(1), NEVER))


def _likeliest(ids: Tensor, write: Tensor, source: Tensor, copy: Tensor) -> tuple[Tensor, Tensor]:
    """The best token and its probability, summed over writing it and copying it from anywhere in the source."""
    write, copy = torch.cat([write, copy], 1).softmax(1).split([len(ids), source.shape[1]], 1)
    source = source.clamp(min=0)
    chances = ((source[:, :, None] == source[:, None, :]) * copy[:, None, :]).sum(2)
    if len(ids):
        columns = torch.searchsorted(ids, source).clamp(max=len(ids) - 1)
        top, best = write.max(1, keepdim=True)
        chances = torch.cat([top, chances + write.gather(1, columns) * (ids[columns] == source)], 1)
        source = torch.cat([ids[best], source], 1)
    probability, best = chances.max(1, keepdim=True)
    return probability[:, 0], source.gather(1, best)[:, 0]


def fill_placeholders(model: Any, state: State, memory: Memory) -> State:
    """The paper preset: one decoder pass over the rows that have placeholders, of which only those are projected."""
    blank = state.pieces[..., 0] == PLACEHOLDER
    rows = blank.any(1).nonzero()[:, 0]
    if not len(rows):
        return state
    hidden, _ = model.decode(state.select(rows), memory.select(rows))
    logits = model.run_vocabulary(hidden[blank[rows]])
    special = model.token_traits[:, Trait.KIND] == Kind.SPECIAL
    probabilities, tokens = logits.masked_fill(special, NEVER).softmax(1).max(1)
    pieces = state.pieces.clone()
    pieces[..., 0][blank] = tokens
    return state._replace(pieces=pieces, scores=state.scores.masked_scatter(blank, probabilities))


def insert_fills(model: Any, state: State, keep: Tensor, fills: Tensor, scores: Tensor, room: Tensor) -> State:
    """Keep these slots, and put `fills[b, i]` after slot i for as long as each row's `room` for tokens lasts."""
    kept = ((state.pieces >= 0).sum(2) * keep).sum(1, keepdim=True)
    fits = (kept + (fills != PAD).flatten(1).cumsum(1) <= room[:, None]).view_as(fills)
    # Where the model edits whole words, a gap is filled wholly or not at all.
    fills = fills.masked_fill(~(fits[..., -1:] if model.config.whole_words else fits), PAD)
    starts = torch.ones_like(fills, dtype=torch.bool)
    if model.config.whole_words:
        kinds = model.token_traits[fills.clamp(min=0), Trait.KIND]
        starts[..., 1:] = (kinds[..., 1:] != Kind.PIECE) | (kinds[..., :-1] > Kind.PIECE)
    return state.insert(fills, starts, scores, keep)
