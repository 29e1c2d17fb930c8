"""T5's feed-forward block, computed over its active units alone.

In a pretrained T5 about 95% of the ReLU units are zero at any one token. Only the first of the block's six matrix
products in a training step needs them, so on a CPU the other five become sums over a few rows.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

FEWEST_TOKENS = 128  # Below this, transposing the weights costs more than the zeros do.
DENSEST = 0.15


def _sparse_product(rows: Tensor, columns: Tensor, values: Tensor, height: int, dense: Tensor) -> Tensor:
    """The matrix with these entries, which are sorted by row, times `dense`."""
    offsets = torch.searchsorted(rows, torch.arange(height))
    return F.embedding_bag(columns, dense.contiguous(), offsets, mode="sum", per_sample_weights=values)


class _Entries(torch.autograd.Function):
    """Some entries of `product`, which is `hidden @ weight.T`, with a backward pass that visits no others."""

    @staticmethod
    def forward(ctx: Any, hidden: Tensor, weight: Tensor, product: Tensor, tokens: Tensor, units: Tensor) -> Tensor:
        ctx.save_for_backward(hidden, weight, tokens, units)
        return product[tokens, units]

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        hidden, weight, tokens, units = ctx.saved_tensors
        for_hidden = _sparse_product(tokens, units, gradient.contiguous(), len(hidden), weight.detach())
        for_weight = None
        if ctx.needs_input_grad[1]:
            units, order = units.sort(stable=True)
            for_weight = _sparse_product(units, tokens[order], gradient[order], len(weight), hidden.detach())
        return for_hidden, for_weight, None, None, None


class EditCLSparseFeedForward(nn.Module):
    """Stands in for a `T5DenseActDense` with ReLU, under the same names and with the same results."""

    def __init__(self, block: Any) -> None:
        super().__init__()
        self.wi, self.wo, self.dropout = block.wi, block.wo, block.dropout

    def _suits(self, hidden: Tensor) -> bool:
        return (
            not (torch.jit.is_tracing() or torch.compiler.is_compiling() or torch.is_autocast_enabled("cpu"))
            and (hidden.device.type, hidden.dtype) == ("cpu", torch.float32)
            and type(self.wi) is type(self.wo) is nn.Linear  # An adapter adds a term of its own.
            and hidden.shape[:-1].numel() >= FEWEST_TOKENS
        )

    def forward(self, hidden: Tensor) -> Tensor:
        product = self.wi(hidden)
        if self._suits(hidden):
            flat = product.detach().flatten(0, -2)
            tokens, units = (
                torch.from_numpy(at) for at in divmod((flat.numpy() > 0).ravel().nonzero()[0], flat.shape[1])
            )
            if len(tokens) <= DENSEST * flat.numel():
                values = self.dropout(_Entries.apply(hidden.flatten(0, -2), self.wi.weight, flat, tokens, units))
                return _sparse_product(tokens, units, values, len(flat), self.wo.weight.T).view_as(hidden)
        active = self.dropout(F.relu(product))
        # In float16 Transformers keeps `wo` in float32, since its results would overflow.
        wider = active.dtype == torch.float16 and self.wo.weight.dtype == torch.float32
        return self.wo(active.float() if wider else active)


def use_sparse_feed_forward(encoder: nn.Module) -> None:
    for parent in list(encoder.modules()):
        block = getattr(parent, "DenseReluDense", None)
        if block is not None and hasattr(block, "wi") and isinstance(block.act, nn.ReLU):
            parent.DenseReluDense = EditCLSparseFeedForward(block)
