"""The part of the network that holds the scorer: the states that it reads, and the swaps that it knows."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoModel, PreTrainedModel

from ..configuration_editcl import EditCLConfig
from ..text.phrasebook import Phrasebook
from ..text.settings import FORMAT_VERSION, ScorerShape
from .model import EditCLNetwork, Preset
from .scorer import Changes, EditCLScorer, Review
from .sparsity import use_sparse_feed_forward
from .warm import at_one_scale, encoder_of

_WRAPPED = re.compile(r"\.(base_layer|original_module)\b")  # Where an adapter keeps what it wraps.


class EditCLScoringNetwork(EditCLNetwork):
    scorer: EditCLScorer
    packed_phrasebook: Tensor  # As bytes among the weights, so that it goes wherever they go.
    handed_over = False  # Whether `hand_to_heads` has said which modes are the heads'.

    def __init__(self, config: EditCLConfig, preset: Preset) -> None:
        super().__init__(config, preset)
        self._phrasebook: tuple[Tensor | None, Phrasebook] = None, Phrasebook()
        if config.scorer is not None:
            self._build_scorer()

    def _build_scorer(self) -> None:
        shape, width = self.config.scorer_shape, self.get_input_embeddings().embedding_dim
        state_size = len(shape.layers) * self.encoder.config.hidden_size
        self.scorer = EditCLScorer(state_size, width, shape.size, shape.dropout)
        self.register_buffer("packed_phrasebook", torch.zeros(shape.phrasebook_bytes, dtype=torch.uint8))
        if shape.own_encoder:
            self.scorer_encoder = self._blank_encoder()

    def _blank_encoder(self) -> PreTrainedModel:
        """It is given embeddings, so it needs no table of its own."""
        encoder = encoder_of(AutoModel.from_config(self.config.backbone_config()))
        encoder.set_input_embeddings(nn.Embedding(1, 1))
        use_sparse_feed_forward(encoder)
        return encoder.requires_grad_(False)

    def add_scorer(self) -> None:
        """Give a warm model a new scorer, which reads the middle and the top of its encoder."""
        if self.config.preset != "warm" or not self.config.whole_words:
            raise ValueError("marked sentences train a scorer, which needs a warm model that edits whole words")
        depth = self.encoder.config.num_hidden_layers
        self.config.scorer = ScorerShape(sorted({(depth + 1) // 2, depth}))._asdict()
        self.config.format_version = FORMAT_VERSION
        self._build_scorer()
        self.scorer.to(self.device, self.dtype).train(self.training)
        self.packed_phrasebook = self.packed_phrasebook.to(self.device)

    def hand_to_heads(self, modes: Iterable[str]) -> None:
        """Before training on pairs: these modes will be edited by the three heads, which are what pairs teach.

        The modes that stay with the scorer must not change. So the embeddings, which it shares, are frozen, and it
        keeps a copy of the encoder as it is now, unless that is frozen too.
        """
        self.handed_over = True
        if self.config.scorer is None:
            return
        for mode in modes:
            self.config.leave_scorer(mode)
        self.scorer.requires_grad_(False)
        if self.config.scored_modes:
            self.scorer_embeddings().requires_grad_(False)
        if self.config.scored_modes and not self.config.scorer_shape.own_encoder and self._encoder_moves():
            self._copy_encoder()
        if self.config.scorer_shape.own_encoder:
            self.scorer_encoder.requires_grad_(False)

    def _encoder_moves(self) -> bool:
        return any(weight.requires_grad or _WRAPPED.search(name) for name, weight in self.encoder.named_parameters())

    def _copy_encoder(self) -> None:
        with torch.random.fork_rng(devices=[]):  # Or a resumed run would not draw what the first one drew.
            copy = self._blank_encoder().to(self.device, self.dtype).train(self.training)
        table = copy.get_input_embeddings().weight
        weights = {_WRAPPED.sub("", name): tensor for name, tensor in self.encoder.state_dict().items()}
        copy.load_state_dict(
            {name: own if own is table else weights[name] for name, own in copy.state_dict(keep_vars=True).items()}
        )
        self.scorer_encoder = copy
        self.config.scorer = self.config.scorer_shape._replace(own_encoder=True)._asdict()

    def scorer_embeddings(self) -> nn.Module:
        """The encoder's, without any adapter."""
        table = self.get_input_embeddings()
        return getattr(table, "base_layer", getattr(table, "original_module", table))

    @property
    def phrasebook(self) -> Phrasebook:
        """Unpacked once for each tensor: storing, loading and moving all put a new one in the old one's place."""
        if self._phrasebook[0] is not (packed := self.packed_phrasebook):
            self._phrasebook = packed, Phrasebook.from_bytes(packed.cpu().numpy().tobytes())
        return self._phrasebook[1]

    def store_phrasebook(self, phrasebook: Phrasebook) -> None:
        self._store_packed(torch.frombuffer(bytearray(phrasebook.to_bytes()), dtype=torch.uint8))

    def _store_packed(self, packed: Tensor) -> None:
        self.packed_phrasebook = packed.to(self.device, copy=True)
        self.config.scorer = self.config.scorer_shape._replace(phrasebook_bytes=len(packed))._asdict()

    def _load_from_state_dict(self, state_dict: Mapping[str, Any], prefix: str, *args: Any) -> None:
        """A checkpoint's phrasebook may have another length."""
        if self.config.scorer is not None and (packed := state_dict.get(f"{prefix}packed_phrasebook")) is not None:
            self._store_packed(packed)
        super()._load_from_state_dict(state_dict, prefix, *args)

    @property
    def reader(self) -> nn.Module:
        """The encoder that the scorer reads."""
        return self.scorer_encoder if self.config.scorer_shape.own_encoder else self.encoder

    def run_layers(self, embedded: Tensor, mask: Tensor) -> Tensor:
        """Each token's states in the scorer's layers, side by side. Another back end replaces this too."""
        layers = self.reader(
            inputs_embeds=embedded, attention_mask=mask.long(), output_hidden_states=True
        ).hidden_states
        states = [at_one_scale(layers[number]) for number in self.config.scorer_shape.layers]
        return torch.cat(states, 2).to(embedded.dtype)  # In float16, T5 keeps the states between its layers wider.

    @torch.no_grad()
    def word_states(self, input_ids: Tensor, attention_mask: Tensor, word_ids: Tensor) -> Tensor:
        """Each word's mean over its tokens, `[batch, words, states]`. Training on marks leaves the encoder alone."""
        if training := self.reader.training:  # No dropout, so these are the states that editing will see.
            self.reader.eval()
        tokens = self.run_layers(self.scorer_embeddings()(input_ids), attention_mask.bool())
        if training:
            self.reader.train()
        return self.preset.origin_states(tokens, word_ids)[:, 1:]

    def review(self, hidden: Tensor, lengths: Tensor, spans: Tensor, changes: Changes) -> Review:
        embedded = self.scorer_embeddings()(changes.tokens.clamp(min=0)).detach()
        return self.scorer.review(hidden, lengths, spans, changes, at_one_scale(embedded))
