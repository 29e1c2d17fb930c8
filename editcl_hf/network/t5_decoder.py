"""T5's decoder over many short sequences that share a few sources.

Transformers' own would project a source's keys and values again for each of its gaps, and would multiply padding.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from .chain import NEVER

KeysValues = tuple[Tensor, Tensor]  # Each is [sequences, heads, positions, head size].


class Past(NamedTuple):
    """What each sequence attends to. The lists have an entry for each layer."""

    own: list[KeysValues]  # Of its positions so far.
    source: list[KeysValues]  # Of each distinct source.
    source_mask: Tensor  # [sources, tokens]
    sources: Tensor  # [sequences]: the source of each.

    def select(self, wanted: Tensor) -> "Past":
        own = [(keys[wanted], values[wanted]) for keys, values in self.own]
        return self._replace(own=own, sources=self.sources[wanted])


def _by_head(attention: Any, flat: Tensor, real: Tensor) -> Tensor:
    """`flat` has a row for each true entry of `real`."""
    padded = flat.new_zeros(*real.shape, flat.shape[1]).index_put((real,), flat)
    return padded.unflatten(2, (attention.n_heads, -1)).transpose(1, 2)


def _keys_values(attention: Any, flat: Tensor, real: Tensor) -> KeysValues:
    return _by_head(attention, attention.k(flat), real), _by_head(attention, attention.v(flat), real)


def _attend(attention: Any, flat: Tensor, real: Tensor, seen: KeysValues, bias: Tensor) -> Tensor:
    query = _by_head(attention, attention.q(flat), real)
    mixed = F.scaled_dot_product_attention(query, *seen, bias if bias.dtype == torch.bool else bias.to(query), scale=1)
    return attention.o(mixed.transpose(1, 2)[real].flatten(1))


def begin(decoder: Any, states: Tensor, mask: Tensor, rows: Tensor) -> Past:
    """For new sequences, each of which reads one of the `rows` of the encoder's `states`."""
    used, sources = rows.unique(return_inverse=True)
    flat, mask = states[used][mask[used]], mask[used]
    return Past(
        [], [_keys_values(block.layer[1].EncDecAttention, flat, mask) for block in decoder.block], mask, sources
    )


def extend(decoder: Any, hidden: Tensor, real: Tensor, past: Past) -> tuple[Tensor, Past]:
    """Run more positions. `hidden` has an embedding for each true entry of `real`, and so does the result."""
    before = past.own[0][0].shape[2] if past.own else 0
    length = before + real.shape[1]
    bias = decoder.block[0].layer[0].SelfAttention.compute_bias(length, length).float()
    bias = (bias + torch.full_like(bias, NEVER).triu(1))[:, :, before:]
    visible, own = past.source_mask[past.sources, None, None], []
    for number, block in enumerate(decoder.block):
        first, second, feed_forward = block.layer
        normed = first.layer_norm(hidden)
        keys, values = _keys_values(first.SelfAttention, normed, real)
        if past.own:
            keys, values = torch.cat([past.own[number][0], keys], 2), torch.cat([past.own[number][1], values], 2)
        own.append((keys, values))
        hidden = hidden + first.dropout(_attend(first.SelfAttention, normed, real, own[-1], bias))
        keys, values = (part.index_select(0, past.sources) for part in past.source[number])
        attended = _attend(second.EncDecAttention, second.layer_norm(hidden), real, (keys, values), visible)
        hidden = feed_forward(hidden + second.dropout(attended))
    return decoder.final_layer_norm(hidden), past._replace(own=own)
