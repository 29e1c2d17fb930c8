"""Filling placeholders with the most likely tokens."""

from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from .chain_editcl import NEVER
from .layers_editcl import Memory
from .state_editcl import PAD, PLACEHOLDER, State
from .vocabulary_editcl import Kind, Trait


class Fills(NamedTuple):
    tokens: Tensor  # [gaps, longest count], padded with PAD.
    log_probs: Tensor  # [gaps]


def fill_gaps(
    model: Any, hidden: Tensor, embedded: Tensor, memory: Memory, gaps: Tensor, counts: Tensor, floor: float = 0.0
) -> Fills:
    """The warm preset: `counts` tokens for each gap, one after another within a gap and all gaps at once.

    A gap is left unfinished as soon as its probability falls below `floor`.
    """
    longest = int(counts.max()) if len(counts) else 0
    tokens, log_probs = counts.new_full((len(gaps), max(longest, 1)), PAD), hidden.new_zeros(len(gaps)).float()
    if not longest:
        return Fills(tokens, log_probs)
    ids, table, prior = model.shortlist()
    # The column of each token in the shortlist. One column more, which stays empty, stands for all the others.
    columns = ids.new_full((model.config.vocab_size,), len(ids))
    columns[ids] = torch.arange(len(ids), device=ids.device)
    context = model.heads.gap_context(hidden, embedded, gaps)
    active = torch.arange(len(gaps), device=gaps.device)
    carried, previous = context.tanh(), table.new_zeros(len(gaps), table.shape[1])
    for step in range(longest):
        going = (counts[active] > step) & (log_probs[active].exp() >= floor)
        active, rows = active[going], gaps[active[going], 0]
        if not len(active):
            break
        carried = model.heads.advance(context[active], carried[going], previous[going], counts[active] - step)
        logits = model.heads.token_logits(carried, context[active], memory, rows, table, prior)
        write, copy = torch.cat(logits, 1).softmax(1).split([len(ids), memory.ids.shape[1]], 1)
        source = memory.ids[rows].clamp(min=0)
        same = source[:, :, None] == source[:, None, :]
        copy = (same * copy[:, None, :]).sum(2) + F.pad(write, (0, 1)).gather(1, columns[source])
        probability, best = torch.cat([write, copy], 1).max(1)
        chosen = torch.cat([ids.expand(len(rows), -1), source], 1).gather(1, best[:, None])[:, 0]
        tokens[active, step] = chosen
        log_probs[active] += probability.log()
        previous = model.embed(chosen)
    # The unknown token has no text to write.
    special = (model.token_traits[tokens.clamp(min=0), Trait.KIND] == Kind.SPECIAL) & (tokens >= 0)
    return Fills(tokens, log_probs.masked_fill(special.any(1), NEVER))


def fill_placeholders(model: Any, state: State, memory: Memory) -> State:
    """The paper preset: one decoder pass over the rows that have placeholders, of which only those are projected."""
    blank = state.pieces[..., 0] == PLACEHOLDER
    rows = blank.any(1).nonzero()[:, 0]
    if not len(rows):
        return state
    hidden, _ = model.decode(state.select(rows), memory.select(rows))
    logits = F.linear(hidden[blank[rows]], model.embed_tokens.weight).float()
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
