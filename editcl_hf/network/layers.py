"""The bidirectional Transformer stack: the decoder of both presets, and the paper's encoder."""

import functools
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from transformers.modeling_layers import GradientCheckpointingLayer

from ..configuration_editcl import EditCLConfig


class Memory(NamedTuple):
    """All that later passes need from the encoder, computed once for each source."""

    ids: Tensor  # [batch, tokens], -1 wherever there is nothing to copy.
    mask: Tensor  # [batch, tokens]
    keys_values: Tensor  # [batch, tokens, layers * 2 * hidden], for cross-attention.
    tokens: Tensor  # [batch, tokens, hidden]
    words: Tensor  # [batch, slots, hidden]: the mean state of each source slot.
    states: Tensor  # [batch, tokens, the encoder's width] for a writer, and otherwise of no width.

    def select(self, rows: Tensor) -> "Memory":
        return Memory(*(field.index_select(0, rows) for field in self))


class TokenLoss(NamedTuple):
    loss: Tensor  # Summed.
    logits: Tensor


class Decoded(NamedTuple):
    """One decoder pass. Each is `[batch, slots, hidden]`."""

    hidden: Tensor
    embedded: Tensor  # What each slot started from.

    def select(self, rows: Tensor) -> "Decoded":
        return Decoded(self.hidden[rows], self.embedded[rows])


class EditCLLayer(GradientCheckpointingLayer):
    """Post-norm as in the paper, or pre-norm, which trains without a long warm-up."""

    def __init__(self, config: EditCLConfig, cross_attention: bool, pre_norm: bool) -> None:
        super().__init__()
        size = config.hidden_size
        self.heads, self.pre_norm = config.num_attention_heads, pre_norm
        self.self_qkv, self.self_out = nn.Linear(size, 3 * size), nn.Linear(size, size)
        if cross_attention:
            self.cross_q, self.cross_out = nn.Linear(size, size), nn.Linear(size, size)
        self.up, self.down = nn.Linear(size, config.intermediate_size), nn.Linear(config.intermediate_size, size)
        self.norms = nn.ModuleList(nn.LayerNorm(size) for _ in range(2 + cross_attention))
        self.dropout = nn.Dropout(config.dropout)

    def _split_heads(self, projected: Tensor, parts: int) -> list[Tensor]:
        """Each part as `[batch, heads, length, head size]`."""
        shape = (projected.shape[0], projected.shape[1], self.heads, -1)
        return [part.reshape(shape).transpose(1, 2) for part in projected.chunk(parts, 2)]

    def forward(
        self, hidden: Tensor, mask: Tensor, keys_values: Tensor | None = None, source_mask: Tensor | None = None
    ) -> Tensor:
        def attend(query: Tensor, key: Tensor, value: Tensor, visible: Tensor) -> Tensor:
            return F.scaled_dot_product_attention(query, key, value, visible[:, None, None]).transpose(1, 2).flatten(2)

        def self_attention(x: Tensor) -> Tensor:
            query, key, value = self._split_heads(self.self_qkv(x), 3)
            return self.self_out(attend(query, key, value, mask))

        def cross_attention(x: Tensor) -> Tensor:
            assert keys_values is not None and source_mask is not None
            (query,) = self._split_heads(self.cross_q(x), 1)
            key, value = self._split_heads(keys_values, 2)
            return self.cross_out(attend(query, key, value, source_mask))

        def feed_forward(x: Tensor) -> Tensor:
            return self.down(F.relu(self.up(x)))

        blocks = [self_attention, *([] if keys_values is None else [cross_attention]), feed_forward]
        for block, norm in zip(blocks, self.norms, strict=True):
            if self.pre_norm:
                hidden = hidden + self.dropout(block(norm(hidden)))
            else:
                hidden = norm(hidden + self.dropout(block(hidden)))
        return hidden


class EditCLStack(nn.Module):
    def __init__(self, config: EditCLConfig, layers: int, cross_attention: bool, pre_norm: bool) -> None:
        super().__init__()
        self.gradient_checkpointing = False
        self.layers = nn.ModuleList(EditCLLayer(config, cross_attention, pre_norm) for _ in range(layers))
        if cross_attention:
            self.cross_kv = nn.Linear(config.hidden_size, 2 * layers * config.hidden_size)
        self.dropout = nn.Dropout(config.dropout)
        self.norm = nn.LayerNorm(config.hidden_size) if pre_norm else nn.Identity()

    def forward(
        self, hidden: Tensor, mask: Tensor, keys_values: Tensor | None = None, source_mask: Tensor | None = None
    ) -> Tensor:
        hidden = self.dropout(hidden)
        shares = [None] * len(self.layers) if keys_values is None else keys_values.chunk(len(self.layers), 2)
        for layer, share in zip(self.layers, shares, strict=True):
            hidden = layer(hidden, mask, share, source_mask)
        return self.norm(hidden)


def sinusoids(length: int, like: Tensor) -> Tensor:
    return _sinusoids(1 << length.bit_length(), like.shape[-1], like.device, like.dtype)[:length]


@functools.lru_cache(maxsize=32)
def _sinusoids(length: int, size: int, device: torch.device, dtype: torch.dtype) -> Tensor:
    with torch.inference_mode(False):  # Training may use the same table later.
        rates = 1000.0 ** (-torch.arange(size // 2, device=device) / (size // 2))
        angles = torch.arange(length, device=device)[:, None] * rates
        return torch.cat([angles.sin(), angles.cos()], 1).to(dtype)
