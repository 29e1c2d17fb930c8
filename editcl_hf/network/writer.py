"""A token head with pretrained knowledge: the backbone's own decoder writes each gap, and all gaps at once.

The decoder is given the last few tokens before the gap and goes on from them, as it was pretrained to. So it is
ready to stop when it would write the word after the gap. A token is written from the whole vocabulary, or copied.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from transformers import AutoModel

from ..configuration_editcl import EditCLConfig
from .chain import NEVER
from .filler import Fills, likeliest, token_losses, without_special
from .layers import Decoded, Memory, TokenLoss
from .model import EditCLNetwork
from .sparsity import use_sparse_feed_forward
from .state import PAD, State
from .t5_decoder import Past, begin, extend

LEAD = 4  # The tokens before a gap that the decoder is given. Saved models have learned this number.
# New layers learn fast, and at full size their first steps would drown out what the decoder knows.
_PROMPT_SCALE, _STEER_SCALE = 0.25, 0.05
_STOP_LOGIT = -2  # Of stopping where the decoder would not write the word after the gap.


class EditCLWriter(nn.Module):
    """The pretrained part. It reads the encoder's embeddings, and writes through them too unless it has `lm_head`."""

    def __init__(self, config: EditCLConfig) -> None:
        super().__init__()
        backbone = config.backbone_config()
        if backbone.model_type != "t5":
            raise ValueError(f"writer_layers needs the decoder of a T5 backbone, and this one is {backbone.model_type}")
        if not 0 < config.writer_layers <= (depth := backbone.num_decoder_layers):
            raise ValueError(f"writer_layers must be from 0 to the backbone's {depth}, not {config.writer_layers}")
        backbone.num_layers, backbone.num_decoder_layers, backbone.vocab_size = 0, config.writer_layers, 1
        self.decoder = AutoModel.from_config(backbone).decoder
        use_sparse_feed_forward(self.decoder)
        self.decoder.embed_tokens = None
        tied = (config.backbone or {}).get("scale_decoder_outputs", True)
        self.lm_head = None if tied else nn.Linear(backbone.d_model, config.vocab_size, bias=False)

    def take_weights(self, pretrained: Any) -> None:
        """From a whole T5 model."""
        weights = pretrained.state_dict()
        self.load_state_dict({name: weights[name] for name in self.state_dict()})


class EditCLWriterHeads(nn.Module):
    """The new layers, which tell the decoder of its gap and turn what it would say into what the task wants."""

    def __init__(self, size: int, width: int) -> None:
        super().__init__()
        self.prompt = nn.Linear(size, width)
        self.listen = nn.Linear(2 * width, size)
        self.steer = nn.Linear(size, width)
        self.stop = nn.Linear(size, 1)

    @torch.no_grad()
    def keep_quiet(self) -> None:
        """So that training starts from the pretrained decoder's own answers."""
        for layer in (self.prompt, self.steer, self.stop):
            layer.weight.zero_()


def _leads(state: State, gaps: Tensor, start: int) -> Tensor:
    """The start token and the `LEAD` tokens before each gap, with more start tokens where the text has too few."""
    ends = (state.pieces >= 0).sum(2).cumsum(1)[gaps[:, 0], gaps[:, 1]]
    tokens = F.pad(state.tokens(start), (LEAD, 0), value=start)
    at = ends[:, None] + torch.arange(LEAD, device=gaps.device)
    return F.pad(tokens[gaps[:, :1], at], (1, 0), value=start)


def _next_tokens(state: State, gaps: Tensor, end: int) -> Tensor:
    """The first token after each gap."""
    tokens = state.pieces[gaps[:, 0], gaps[:, 2], 0]
    return tokens.masked_fill(tokens < 0, end)


def _run(network: EditCLNetwork, ids: Tensor, context: Tensor, past: Past) -> tuple[Tensor, Past]:
    """The decoder's state at each of `ids` but padding."""
    real = ids >= 0
    prompts = network.writer_heads.prompt(context) * (network.control_scale * _PROMPT_SCALE)
    embedded = network.get_input_embeddings()(ids[real]) + prompts[real.nonzero()[:, 0]]
    return extend(network.writer.decoder, embedded, real, past)


def _logits(
    network: EditCLNetwork, hidden: Tensor, context: Tensor, after: Tensor, first: Tensor, memory: Memory, rows: Tensor
) -> tuple[Tensor, Tensor]:
    """For writing each token, with stopping as the last column, and for copying each of the source."""
    heads, head = network.writer_heads, network.writer.lm_head
    heard = torch.cat([F.layer_norm(hidden, hidden.shape[1:]), network.embed(after)], 1)
    carried = (context + heads.listen(heard)).tanh()
    table = network.get_input_embeddings().weight
    steered = hidden + heads.steer(carried) * (hidden.detach().std(1, keepdim=True) * _STEER_SCALE)
    write = F.linear(steered * hidden.shape[1] ** -0.5, table) if head is None else head(steered)
    write = write.float().log_softmax(1)
    # The placeholder head has said that something belongs in the gap, so the first token is no stop.
    stop = torch.logaddexp(write.gather(1, after[:, None]), heads.stop(carried).float() + _STOP_LOGIT)
    write = torch.cat([write, stop.masked_fill(first[:, None], NEVER)], 1)
    return write, network.warm_heads.copy_logits(carried, memory, rows)


def _frame(network: EditCLNetwork, state: State, gaps: Tensor) -> tuple[Tensor, Tensor]:
    backbone = network.config.backbone or {}
    start, end = backbone.get("decoder_start_token_id") or 0, backbone["eos_token_id"]
    return _leads(state, gaps, start), _next_tokens(state, gaps, end)


def write_gaps(
    network: EditCLNetwork, decoded: Decoded, state: State, memory: Memory, gaps: Tensor, floors: Tensor | None = None
) -> Fills:
    """The likeliest tokens for each gap, taken greedily, as many as the decoder wants or the placeholders allow.

    A gap is left unfinished as soon as its log-probability falls below its entry of `floors`.
    """
    tokens = gaps.new_full((len(gaps), network.config.max_placeholders), PAD)
    log_probs = decoded.hidden.new_zeros(len(gaps)).float()
    if not len(gaps):
        return Fills(tokens[:, :1], log_probs)
    ids, after = _frame(network, state, gaps)
    context, rows = network.warm_heads.gap_context(*decoded, gaps), gaps[:, 0]
    past = begin(network.writer.decoder, memory.states, memory.mask, rows)
    at, stop = torch.arange(len(gaps), device=gaps.device), network.config.vocab_size
    every = torch.arange(stop + 1, device=gaps.device)
    for step in range(tokens.shape[1]):
        hidden, past = _run(network, ids, context[at], past)
        hidden = hidden.unflatten(0, ids.shape)[:, -1]
        first = torch.full_like(at, step) == 0
        write, copy = _logits(network, hidden, context[at], after[at], first, memory, rows[at])
        probability, chosen = likeliest(every, write, memory.ids[rows[at]], copy)
        log_probs[at] += probability.log()
        tokens[at, step] = chosen.masked_fill(chosen == stop, PAD)
        going = chosen != stop if floors is None else (chosen != stop) & (log_probs >= floors)[at]
        if not going.any():
            break
        at, ids, past = at[going], chosen[going, None], past.select(going)
    return without_special(network, Fills(tokens[:, : step + 1], log_probs))


def writer_loss(
    network: EditCLNetwork, decoded: Decoded, state: State, memory: Memory, gaps: Tensor, counts: Tensor, labels: Tensor
) -> TokenLoss:
    """For `labels`, which are the `counts` tokens of each gap in turn, and for stopping after each gap's."""
    # Across processes every weight must take part in every step, so with nothing to write one gap is run for nothing.
    wanted = counts > 0 if len(labels) else torch.arange(len(gaps), device=gaps.device) == 0
    gaps, counts = gaps[wanted], counts[wanted]
    steps = torch.arange(int(counts.max()) + 1, device=gaps.device)
    fills = labels.new_full((len(gaps), len(steps)), PAD).masked_scatter(steps < counts[:, None], labels)
    leads, after = _frame(network, state, gaps)
    ids, context = torch.cat([leads, fills[:, :-1]], 1), network.warm_heads.gap_context(*decoded, gaps)
    hidden, _ = _run(network, ids, context, begin(network.writer.decoder, memory.states, memory.mask, gaps[:, 0]))

    owners, positions = (ids >= 0).nonzero(as_tuple=True)
    hidden, owners, step = hidden[positions >= LEAD], owners[positions >= LEAD], positions[positions >= LEAD] - LEAD
    rows, stop = gaps[owners, 0], network.config.vocab_size
    first = (step == 0) & (counts[owners] > 0)
    write, copy = _logits(network, hidden, context[owners], after[owners], first, memory, rows)
    answers = fills[owners, step, None]
    answers = answers.masked_fill(answers < 0, stop)
    logits = torch.cat([write, copy], 1)
    right = torch.cat([torch.arange(stop + 1, device=gaps.device) == answers, memory.ids[rows] == answers], 1)
    return TokenLoss(token_losses(network, logits, right).sum() * bool(len(labels)), logits)
