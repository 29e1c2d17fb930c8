"""The warm preset's token head: a gap's tokens one after another, and all gaps at once.

Each token is either written, from the shortlist, or copied from the source.
"""

import itertools
import math
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from ..text.kinds import Kind
from .chain import NEVER
from .layers import Decoded, Memory, TokenLoss
from .model import EditCLNetwork
from .state import PAD
from .vocabulary import Trait


class Fills(NamedTuple):
    tokens: Tensor  # [gaps, longest count], padded with PAD.
    log_probs: Tensor  # [gaps]


def shortlist(network: EditCLNetwork) -> Tensor:
    """The ids that the filler can write: those that training asked it for."""
    return network.insertion_counts.nonzero()[:, 0]


def _unroll(
    network: EditCLNetwork,
    context: Tensor,
    counts: Tensor,
    take: Callable[[int, Tensor, Tensor, Tensor], tuple[Tensor, Tensor]],
) -> None:
    """The filler's loop, over gaps that each want at least one token.

    At each step, `take(step, active, carried, more)` gets the gaps that are being filled, their states, and which of
    them want more tokens. It answers which of them go on, and the embedding of the token that each of those took.
    """
    active = torch.arange(len(counts), device=counts.device)
    carried, previous = context.tanh(), context.new_zeros(len(counts), network.warm_heads.token.out_features)
    for step in itertools.count():
        remaining = counts[active] - step
        carried = network.warm_heads.advance(context[active], carried, previous, remaining)
        going, previous = take(step, active, carried, remaining > 1)
        if not going.any():
            return
        active, carried = active[going], carried[going]


def _logits(
    network: EditCLNetwork, memory: Memory, rows: Tensor, context: Tensor, carried: Tensor
) -> tuple[Tensor, Tensor]:
    """For writing each token of the shortlist, and for copying each of the source."""
    write = network.run_vocabulary(network.warm_heads.token_query(carried, context))
    return write, network.warm_heads.copy_logits(carried, memory, rows)


def fill_gaps(
    network: EditCLNetwork, decoded: Decoded, memory: Memory, gaps: Tensor, counts: Tensor, floors: Tensor | None = None
) -> Fills:
    """The likeliest `counts` tokens for each gap, taken greedily.

    A gap is left unfinished as soon as its log-probability falls below its entry of `floors`.
    """
    longest = int(counts.max()) if len(counts) else 0
    tokens = counts.new_full((len(gaps), max(longest, 1)), PAD)
    log_probs = decoded.hidden.new_zeros(len(gaps)).float()
    if not longest:
        return Fills(tokens, log_probs)
    ids, wanted = shortlist(network), counts.nonzero()[:, 0]
    context = network.warm_heads.gap_context(*decoded, gaps[wanted])

    def take_likeliest(step: int, active: Tensor, carried: Tensor, more: Tensor) -> tuple[Tensor, Tensor]:
        at = wanted[active]
        write, copy = _logits(network, memory, gaps[at, 0], context[active], carried)
        probability, chosen = likeliest(ids, write, memory.ids[gaps[at, 0]], copy)
        tokens[at, step] = chosen
        log_probs[at] += probability.log()
        going = more if floors is None else more & (log_probs >= floors)[at]
        return going, network.embed(chosen[going])

    _unroll(network, context, counts[wanted], take_likeliest)
    return without_special(network, Fills(tokens, log_probs))


def without_special(network: EditCLNetwork, fills: Fills) -> Fills:
    """The unknown token has no text to write, so a fill that holds it is impossible."""
    special = (network.token_traits[fills.tokens.clamp(min=0), Trait.KIND] == Kind.SPECIAL) & (fills.tokens >= 0)
    return Fills(fills.tokens, fills.log_probs.masked_fill(special.any(1), NEVER))


def likeliest(ids: Tensor, write: Tensor, source: Tensor, copy: Tensor) -> tuple[Tensor, Tensor]:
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


def filler_loss(
    network: EditCLNetwork, decoded: Decoded, memory: Memory, gaps: Tensor, counts: Tensor, labels: Tensor
) -> TokenLoss:
    """The loss of `labels`, which are the `counts` tokens of each gap in turn. Each follows the true ones."""
    gaps, counts = gaps[counts > 0], counts[counts > 0]
    filled = torch.arange(int(counts.max()) if len(counts) else 1, device=labels.device) < counts[:, None]
    wanted = labels.new_zeros(filled.shape).masked_scatter(filled, labels)
    context, embedded = network.warm_heads.gap_context(*decoded, gaps), network.embed(wanted)
    steps = []

    def take_label(step: int, active: Tensor, carried: Tensor, more: Tensor) -> tuple[Tensor, Tensor]:
        steps.append((active, carried, wanted[active, step, None]))
        return more, embedded[active[more], step]

    _unroll(network, context, counts, take_label)
    owners, carried, labels = map(torch.cat, zip(*steps, strict=True))
    rows = gaps[owners, 0]
    copyable = memory.ids[rows] == labels
    if network.training and network.shortlist_grows:
        fresh = labels[~copyable.any(1), 0]
        network.insertion_counts[fresh] = network.insertion_counts[fresh].clamp(min=1)
    logits = torch.cat(_logits(network, memory, rows, context[owners], carried), 1)
    right = torch.cat([shortlist(network) == labels, copyable], 1)
    return TokenLoss(token_losses(network, logits, right).sum(), logits)


def token_losses(network: EditCLNetwork, logits: Tensor, right: Tensor) -> Tensor:
    """Each row's loss, where any of its `right` columns will do."""
    total = logits.logsumexp(1)
    losses = total - logits.masked_fill(~right, NEVER).logsumexp(1)
    if smoothing := network.config.label_smoothing[2]:
        possible = logits > NEVER / 2
        losses = torch.lerp(losses, total - (logits * possible).sum(1) / possible.sum(1).clamp(min=1), smoothing)
    # A dev set can ask for a token that the head cannot give. It costs as much as a blind guess.
    return losses.where(right.any(1), math.log(network.config.vocab_size))
