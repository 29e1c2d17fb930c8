"""The network that both presets share, and the `Preset` that holds all in which they differ."""

from abc import ABC, abstractmethod
from typing import ClassVar, cast

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from transformers import PreTrainedModel
from transformers import initialization as init

from ..configuration_editcl import MAX_CONTROL_TOKENS, EditCLConfig
from ..text.kinds import Kind
from .heads import EditCLPaperHeads, EditCLWarmHeads
from .layers import Decoded, EditCLStack, Memory, TokenLoss
from .state import PAD, PLACEHOLDER, State
from .vocabulary import Trait

_MARKERS = -PLACEHOLDER


class Preset(ABC):
    """A preset has no weights of its own: `build` gives the network those that its other methods read."""

    pre_norm: ClassVar[bool]
    linear_gain: ClassVar[float]  # Of Xavier's initialisation.

    @abstractmethod
    def build(self, network: "EditCLNetwork") -> None:
        """Add the embeddings, the encoder and the heads."""

    @abstractmethod
    def embedding_std(self, size: int) -> float:
        """The spread that a new embedding table starts with."""

    @abstractmethod
    def input_embeddings(self, network: "EditCLNetwork") -> nn.Embedding: ...

    @abstractmethod
    def embed(self, network: "EditCLNetwork", ids: Tensor) -> Tensor:
        """Token embeddings as the decoder and the token head read them."""

    @abstractmethod
    def run_encoder(self, network: "EditCLNetwork", embedded: Tensor, mask: Tensor) -> Tensor:
        """Each source token's state, at the decoder's width. For a writer, the encoder's own follows it."""

    @abstractmethod
    def origin_states(self, tokens: Tensor, word_ids: Tensor) -> Tensor:
        """`Memory.words`: the state that stands for each origin."""

    @abstractmethod
    def decoder_input(self, network: "EditCLNetwork", state: State, memory: Memory) -> tuple[Tensor, Tensor]:
        """Each slot's input to the decoder, and the same without its position."""

    @abstractmethod
    def output_table(self, network: "EditCLNetwork") -> tuple[Tensor, Tensor | None]:
        """The embeddings of the tokens that can be written, and any bias of their logits."""

    @abstractmethod
    def token_loss(
        self,
        network: "EditCLNetwork",
        decoded: Decoded,
        state: State,
        memory: Memory,
        gaps: Tensor,
        counts: Tensor,
        labels: Tensor,
    ) -> TokenLoss:
        """The loss of `labels`, which are the `counts` tokens of each gap in turn."""

    @abstractmethod
    def placeholder_logits(
        self, network: "EditCLNetwork", decoded: Decoded, placed: State, keep: Tensor, memory: Memory
    ) -> Tensor:
        """How many tokens belong in each of `gaps_between(keep)`. `decoded` is the pass that the reposition read."""

    @abstractmethod
    def insert(
        self,
        network: "EditCLNetwork",
        decoded: Decoded,
        placed: State,
        keep: Tensor,
        memory: Memory,
        counts: Tensor,
        room: Tensor,
    ) -> State:
        """The kept slots, with the likeliest `counts[b, i]` tokens after each, for as long as `room` lasts."""


class EditCLNetwork(PreTrainedModel):
    """An encoder, a bidirectional decoder and three heads."""

    config: EditCLConfig
    config_class = EditCLConfig
    heads: EditCLPaperHeads | EditCLWarmHeads
    token_traits: Tensor  # [vocabulary, len(Trait)]

    base_model_prefix = "editcl"
    supports_gradient_checkpointing = True
    _supports_sdpa = True
    shortlist_grows = True  # As a user's own loop asks for new tokens. The Trainer counts them all beforehand.

    def __init__(self, config: EditCLConfig, preset: Preset) -> None:
        super().__init__(config)
        self.preset = preset
        preset.build(self)
        self.decoder = EditCLStack(config, config.decoder_layers, cross_attention=True, pre_norm=preset.pre_norm)
        self.markers = nn.Embedding(_MARKERS, config.hidden_size)  # Padding, BOS, EOS and the placeholder.
        self.controls = nn.Embedding(MAX_CONTROL_TOKENS, self.get_input_embeddings().embedding_dim)
        # Backbones' embeddings differ in size a thousandfold. Controls are learned at one size and scaled to theirs.
        self.register_buffer("control_scale", torch.ones(()))
        self.register_buffer("token_traits", torch.zeros(config.vocab_size, len(Trait), dtype=torch.uint8))

    @torch.no_grad()
    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, nn.Linear):
            init.xavier_uniform_(module.weight, gain=self.preset.linear_gain)
            if module.bias is not None:
                init.zeros_(module.bias)
        elif isinstance(module, nn.Embedding):
            init.normal_(module.weight, std=self.preset.embedding_std(module.embedding_dim))
        elif isinstance(module, nn.LayerNorm):
            init.ones_(module.weight)
            init.zeros_(module.bias)
        elif isinstance(module, nn.GRUCell):
            for parameter in module.parameters():
                init.uniform_(parameter, -(module.hidden_size**-0.5), module.hidden_size**-0.5)

    @property
    def warm_heads(self) -> EditCLWarmHeads:
        """For the filler and the chain search, which only the warm preset has."""
        return cast(EditCLWarmHeads, self.heads)

    def get_input_embeddings(self) -> nn.Embedding:
        return self.preset.input_embeddings(self)

    def default_word_ids(self, input_ids: Tensor, attention_mask: Tensor) -> Tensor:
        """Each token's slot, judged from the vocabulary alone, for input that came straight from a tokenizer."""
        kinds = self.token_traits[input_ids, Trait.KIND]
        real = attention_mask.bool() & (kinds != Kind.SPECIAL)
        starts = real
        if self.config.whole_words:
            in_word = real & ((kinds == Kind.WORD) | (kinds == Kind.PIECE))
            starts = real & ~((kinds == Kind.PIECE) & F.pad(in_word, (1, -1)))
        return (starts.cumsum(1) - 1).masked_fill(~real, -1)

    def encode(self, input_ids: Tensor, attention_mask: Tensor, word_ids: Tensor, control_ids: Tensor) -> Memory:
        controls = self.controls(control_ids.clamp(min=0)) * self.control_scale
        embedded = torch.cat([controls, self.get_input_embeddings()(input_ids)], 1)
        mask = torch.cat([control_ids >= 0, attention_mask.bool()], 1)
        mask[:, -1] |= ~mask.any(1)  # An empty source still needs something to attend to.
        word_ids = F.pad(word_ids, (control_ids.shape[1], 0), value=-1)
        ids = F.pad(input_ids, (control_ids.shape[1], 0)).masked_fill(word_ids < 0, -1)
        tokens, keys_values = self.run_encoder(embedded, mask)
        tokens, states = tokens.tensor_split([self.config.hidden_size], 2)
        return Memory(ids, mask, keys_values, tokens, self.preset.origin_states(tokens, word_ids), states)

    def embed(self, ids: Tensor) -> Tensor:
        return self.preset.embed(self, ids)

    def embed_slots(self, state: State, spelled: Tensor, project: nn.Module | None = None) -> Tensor:
        """The markers' embeddings, and wherever `spelled` is true the mean embedding of the slot's pieces."""
        embedded = self.markers((PAD - state.pieces[..., 0]).clamp(min=0))
        pieces = state.pieces[spelled]
        if not len(pieces) and not self.training:  # Across processes, every weight must take part in every step.
            return embedded
        real = (pieces >= 0)[..., None]
        mean = (self.embed(pieces.clamp(min=0)) * real).sum(1) / real.sum(1)
        return embedded.index_put((spelled,), (mean if project is None else project(mean)).to(embedded.dtype))

    def decode(self, state: State, memory: Memory) -> Decoded:
        hidden, embedded = self.preset.decoder_input(self, state, memory)
        return Decoded(self.run_decoder(hidden, state.mask, memory.keys_values, memory.mask), embedded)

    def output_table(self) -> tuple[Tensor, Tensor | None]:
        return self.preset.output_table(self)

    # These three hold nearly all the arithmetic. Another back end replaces them, and nothing else.

    def run_encoder(self, embedded: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """The source's states, and the keys and values that the decoder attends to."""
        tokens = self.preset.run_encoder(self, embedded, mask)
        return tokens, self.decoder.cross_kv(tokens[..., : self.config.hidden_size])

    def run_decoder(self, hidden: Tensor, mask: Tensor, keys_values: Tensor, source_mask: Tensor) -> Tensor:
        return self.decoder(hidden, mask, keys_values, source_mask)

    def run_vocabulary(self, query: Tensor) -> Tensor:
        """The logits of the tokens that can be written."""
        return F.linear(query, *self.output_table()).float()
