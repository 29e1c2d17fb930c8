"""The paper's preset: a Transformer trained from scratch, over tokens, with a decoder pass for each head."""

import math

from torch import Tensor, nn
from torch.nn import functional as F

from ..text.kinds import Kind
from .chain import NEVER
from .heads import EditCLPaperHeads
from .insertion import insert_fills, placeholders
from .layers import Decoded, EditCLStack, Memory, TokenLoss
from .model import EditCLNetwork, Preset
from .state import PLACEHOLDER, State, gaps_between
from .vocabulary import Trait

_SPARE_POSITIONS = 32  # For the controls and the special tokens.


class PaperPreset(Preset):
    pre_norm = False
    linear_gain = 1.0

    def build(self, network: EditCLNetwork) -> None:
        config, size = network.config, network.config.hidden_size
        if config.writer_layers:
            raise ValueError("writer_layers needs a pretrained backbone, which the paper preset has not")
        network.embed_tokens = nn.Embedding(config.vocab_size, size)
        network.encoder_positions = nn.Embedding(config.max_source_tokens + _SPARE_POSITIONS, size)
        network.decoder_positions = nn.Embedding(2 * config.max_source_tokens + _SPARE_POSITIONS, size)
        network.encoder = EditCLStack(config, config.encoder_layers, cross_attention=False, pre_norm=self.pre_norm)
        network.heads = EditCLPaperHeads(config)

    def embedding_std(self, size: int) -> float:
        return size**-0.5

    def input_embeddings(self, network: EditCLNetwork) -> nn.Embedding:
        return network.embed_tokens

    def embed(self, network: EditCLNetwork, ids: Tensor) -> Tensor:
        return network.embed_tokens(ids)

    def run_encoder(self, network: EditCLNetwork, embedded: Tensor, mask: Tensor) -> Tensor:
        positions = network.encoder_positions.weight[: embedded.shape[1]]
        return network.encoder(embedded * math.sqrt(network.config.hidden_size) + positions, mask)

    def origin_states(self, tokens: Tensor, word_ids: Tensor) -> Tensor:
        """None: the decoder reads every slot from its token."""
        return tokens[:, :0]

    def decoder_input(self, network: EditCLNetwork, state: State, memory: Memory) -> tuple[Tensor, Tensor]:
        embedded = network.embed_slots(state, state.editable)
        positions = network.decoder_positions.weight[: embedded.shape[1]]
        return embedded * math.sqrt(embedded.shape[2]) + positions, embedded

    def output_table(self, network: EditCLNetwork) -> tuple[Tensor, None]:
        return network.embed_tokens.weight, None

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
        logits = network.run_vocabulary(decoded.hidden[state.pieces[..., 0] == PLACEHOLDER])
        smoothing = network.config.label_smoothing[2]
        return TokenLoss(F.cross_entropy(logits, labels, label_smoothing=smoothing, reduction="sum"), logits)

    def placeholder_logits(
        self, network: EditCLNetwork, decoded: Decoded, placed: State, keep: Tensor, memory: Memory
    ) -> Tensor:
        repositioned = placed.keep(keep)
        hidden = network.decode(repositioned, memory).hidden
        return network.heads.placeholder_logits(hidden, gaps_between(repositioned.mask))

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
        blanked = insert_fills(network, placed, keep, placeholders(counts), placed.scores, room)
        return fill_placeholders(network, blanked, memory)


def fill_placeholders(network: EditCLNetwork, state: State, memory: Memory) -> State:
    """One decoder pass over the rows that have placeholders, of which only those are projected."""
    blank = state.pieces[..., 0] == PLACEHOLDER
    rows = blank.any(1).nonzero()[:, 0]
    if not len(rows):
        return state
    hidden, _ = network.decode(state.select(rows), memory.select(rows))
    logits = network.run_vocabulary(hidden[blank[rows]])
    special = network.token_traits[:, Trait.KIND] == Kind.SPECIAL
    probabilities, tokens = logits.masked_fill(special, NEVER).softmax(1).max(1)
    pieces = state.pieces.clone()
    pieces[..., 0][blank] = tokens
    return state._replace(pieces=pieces, scores=state.scores.masked_scatter(blank, probabilities))
