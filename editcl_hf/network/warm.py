"""The warm preset: a pretrained encoder and a narrow decoder over words, with one pass for all three heads."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from transformers import AutoModel, PreTrainedModel

from .chain import NEVER
from .filler import Fills, fill_gaps, filler_loss, shortlist
from .heads import EditCLWarmHeads
from .insertion import insert_fills
from .layers import Decoded, Memory, TokenLoss, sinusoids
from .model import EditCLNetwork, Preset
from .sparsity import use_sparse_feed_forward
from .state import PAD, State, gaps_between
from .writer import EditCLWriter, EditCLWriterHeads, write_gaps, writer_loss

_SCALE = 0.3  # The size of new embeddings and of positions, beside the encoder's states.


def encoder_of(model: PreTrainedModel) -> PreTrainedModel:
    encoder = model.get_encoder() if hasattr(model, "decoder") else model
    if getattr(encoder, "pooler", None) is not None:
        encoder.pooler = None
    return encoder


def at_one_scale(vectors: Tensor) -> Tensor:
    """Whatever the backbone that they come from."""
    return F.layer_norm(vectors, (int(vectors.shape[-1]),))  # The ONNX export needs a constant.


def fill(
    network: EditCLNetwork,
    decoded: Decoded,
    state: State,
    memory: Memory,
    gaps: Tensor,
    counts: Tensor,
    floors: Tensor | None = None,
) -> Fills:
    """Each gap's likeliest tokens: `counts` of them, none being 0, or as many as a writer wants."""
    if network.config.writer_layers:
        return write_gaps(network, decoded, state, memory, gaps, floors)
    return fill_gaps(network, decoded, memory, gaps, counts, floors)


class WarmPreset(Preset):
    pre_norm = True
    linear_gain = 0.5

    def build(self, network: EditCLNetwork) -> None:
        config, size = network.config, network.config.hidden_size
        network.encoder = encoder_of(AutoModel.from_config(config.backbone_config()))
        use_sparse_feed_forward(network.encoder)
        width, encoder_size = self.input_embeddings(network).embedding_dim, network.encoder.config.hidden_size
        network.from_encoder = nn.Sequential(nn.LayerNorm(encoder_size), nn.Linear(encoder_size, size))
        network.from_embedding = nn.Linear(width, size)
        # How a slot's origin relates to its left and its right neighbour's, which shows where edits were made.
        network.jumps = nn.Embedding(8, size)
        network.heads = EditCLWarmHeads(config, width)
        if config.writer_layers:
            network.writer, network.writer_heads = EditCLWriter(config), EditCLWriterHeads(size, width)
        # How often training asked for each token. The token head writes only these, or copies from the source.
        network.register_buffer("insertion_counts", torch.zeros(config.vocab_size))
        network.kept_table = None

    def embedding_std(self, size: int) -> float:
        return _SCALE

    def input_embeddings(self, network: EditCLNetwork) -> nn.Embedding:
        return network.encoder.get_input_embeddings()

    def embed(self, network: EditCLNetwork, ids: Tensor) -> Tensor:
        return at_one_scale(self.input_embeddings(network)(ids))

    def run_encoder(self, network: EditCLNetwork, embedded: Tensor, mask: Tensor) -> Tensor:
        states = network.encoder(inputs_embeds=embedded, attention_mask=mask.long())[0]
        tokens = network.from_encoder(states)
        return torch.cat([tokens, states.to(tokens)], 2) if network.config.writer_layers else tokens

    def origin_states(self, tokens: Tensor, word_ids: Tensor) -> Tensor:
        slots = torch.arange(-1, int(word_ids.max()) + 1, device=word_ids.device)
        members = (word_ids[:, None, :] == slots[:, None]).to(tokens.dtype)
        return members @ tokens / members.sum(2, keepdim=True).clamp(min=1)

    def decoder_input(self, network: EditCLNetwork, state: State, memory: Memory) -> tuple[Tensor, Tensor]:
        new = state.editable & (state.origins == 0)
        embedded = network.embed_slots(state, new, network.from_embedding)
        known = memory.words.gather(1, state.origins[..., None].expand(-1, -1, embedded.shape[2]))
        embedded = known.where(state.origins[..., None] > 0, embedded)
        jumps = _embed_jumps(network.jumps, state, new)
        return embedded + jumps + _SCALE * sinusoids(embedded.shape[1], embedded), embedded

    def output_table(self, network: EditCLNetwork) -> tuple[Tensor, Tensor]:
        """The shortlist's embeddings and log-frequencies."""
        sources = (network.insertion_counts, self.input_embeddings(network).weight)
        # A tensor that was made in inference mode counts no versions.
        key = [(tensor.data_ptr(), tensor.is_inference() or tensor._version) for tensor in sources]
        if torch.is_grad_enabled() or network.kept_table is None or network.kept_table[0] != key:
            ids = shortlist(network)
            table, counts = self.embed(network, ids), network.insertion_counts[ids].float()
            prior = (counts / counts.sum()).log().to(table.dtype)
            # Building it takes as long as encoding a sentence, so it is kept until training next asks for it.
            network.kept_table = None if torch.is_grad_enabled() else (key, table, prior)
            return table, prior
        return network.kept_table[1:]

    def token_loss(
        self,
        network: EditCLNetwork,
        decoded: Decoded,
        state: State,
        memory: Memory,
        gaps: Tensor,
        counts: Tensor,
        labels: Tensor,
    ) -> TokenLoss:
        if network.config.writer_layers:
            return writer_loss(network, decoded, state, memory, gaps, counts, labels)
        return filler_loss(network, decoded, memory, gaps, counts, labels)

    def placeholder_logits(
        self, network: EditCLNetwork, decoded: Decoded, placed: State, keep: Tensor, memory: Memory
    ) -> Tensor:
        return network.heads.placeholder_logits(decoded.hidden, gaps_between(keep))

    def insert(
        self,
        network: EditCLNetwork,
        decoded: Decoded,
        placed: State,
        keep: Tensor,
        memory: Memory,
        counts: Tensor,
        room: Tensor,
    ) -> State:
        gaps = gaps_between(keep)
        gaps = gaps[counts[gaps[:, 0], gaps[:, 1]] > 0]
        rows, left = gaps[:, 0], gaps[:, 1]
        tokens, log_probs = fill(network, decoded, placed, memory, gaps, counts[rows, left])
        fills = tokens.new_full((*counts.shape, tokens.shape[1]), PAD)
        fills[rows, left] = tokens.masked_fill(log_probs[:, None] < NEVER / 2, PAD)
        scores = torch.ones_like(placed.scores).index_put((rows, left), log_probs.exp())
        return insert_fills(network, placed, keep, fills, scores, room)


def _embed_jumps(table: nn.Embedding, state: State, new: Tensor) -> Tensor:
    step = state.origins.diff(dim=1)
    # 0: neighbours in the source, 1: something was deleted, 2: out of order, 3: beside an inserted word.
    jumps = ((step > 1).long() + 2 * (step < 1)).masked_fill(new[:, 1:] | new[:, :-1], 3)
    return table(F.pad(jumps, (1, 0))) + table(4 + F.pad(jumps * state.mask[:, 1:], (0, 1)))
