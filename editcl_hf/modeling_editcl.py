"""The EditCL model: an encoder, a bidirectional decoder and three heads."""

import math
import os
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from transformers import AutoConfig, AutoModel, PreTrainedModel
from transformers import initialization as init
from transformers.utils import ModelOutput

from .configuration_editcl import MAX_CONTROL_TOKENS, EditCLConfig
from .network.chain import NEVER
from .network.heads import IGNORE, EditCLPaperHeads, EditCLWarmHeads
from .network.layers import EditCLStack, Memory, sinusoids
from .network.sparsity import use_sparse_feed_forward
from .network.state import PAD, PLACEHOLDER, State
from .network.vocabulary import Trait, Vocabulary
from .saved.saving import EditCLPreTrainedModel
from .search.generation import EditCLGenerationMixin
from .text.kinds import Kind

HEADS = ("reposition", "placeholder", "token")
_MARKERS = -PLACEHOLDER


@dataclass
class EditCLOutput(ModelOutput):
    """`loss` is the weighted sum of `head_losses`: reposition, placeholder and token, each a mean over its labels."""

    loss: Tensor | None = None
    head_losses: Tensor | None = None


def count_labels(reposition_labels: Tensor, placeholder_labels: Tensor, token_labels: Tensor, **_: Any) -> Tensor:
    """How many positions each head is trained on in a batch."""
    others = reposition_labels.new_tensor([len(placeholder_labels), len(token_labels)])
    return torch.cat([(reposition_labels != IGNORE).sum()[None], others])


def name_losses(losses: list[float]) -> dict[str, float]:
    """The heads' losses as the logs give them."""
    return {f"{head}_loss": loss for head, loss in zip(HEADS, losses, strict=True)}


def _encoder_of(model: PreTrainedModel) -> PreTrainedModel:
    encoder = model.get_encoder() if hasattr(model, "decoder") else model
    if getattr(encoder, "pooler", None) is not None:
        encoder.pooler = None
    return encoder


class EditCLForTextEditing(EditCLGenerationMixin, EditCLPreTrainedModel):
    """Edits a text by repositioning, deleting and inserting in parallel.

    Start a new one with `from_backbone` (the warm preset) or `from_tokenizer` (the paper's).
    """

    base_model_prefix = "editcl"
    supports_gradient_checkpointing = True
    _supports_sdpa = True
    shortlist_grows = True  # As a user's own loop asks for new tokens. The Trainer counts them all beforehand.

    def __init__(self, config: EditCLConfig) -> None:
        super().__init__(config)
        size = config.hidden_size
        self.warm = config.preset == "warm"
        if self.warm:
            self.encoder = _encoder_of(AutoModel.from_config(config.backbone_config()))
            use_sparse_feed_forward(self.encoder)
            width = self.encoder.get_input_embeddings().embedding_dim
            encoder_size = self.encoder.config.hidden_size
            self.from_encoder = nn.Sequential(nn.LayerNorm(encoder_size), nn.Linear(encoder_size, size))
            self.from_embedding = nn.Linear(width, size)
            # How a slot's origin relates to its left and its right neighbour's, which shows where edits were made.
            self.jumps = nn.Embedding(8, size)
            self.heads: Any = EditCLWarmHeads(config, width)
            # How often training asked for each token. The token head writes only these, or copies from the source.
            self.register_buffer("insertion_counts", torch.zeros(config.vocab_size))
            self._table: tuple[Any, Tensor, Tensor] | None = None
        else:
            width = size
            self.embed_tokens = nn.Embedding(config.vocab_size, size)
            self.encoder_positions = nn.Embedding(config.max_source_tokens + 32, size)
            self.decoder_positions = nn.Embedding(2 * config.max_source_tokens + 32, size)
            self.encoder = EditCLStack(config, config.encoder_layers, cross_attention=False)
            self.heads = EditCLPaperHeads(config)
        self.decoder = EditCLStack(config, config.decoder_layers, cross_attention=True)
        self.markers = nn.Embedding(_MARKERS, size)  # Padding, BOS, EOS and the placeholder.
        self.controls = nn.Embedding(MAX_CONTROL_TOKENS, width)
        # Backbones' embeddings differ in size a thousandfold. Controls are learned at one size and scaled to theirs.
        self.register_buffer("control_scale", torch.ones(()))
        self.register_buffer("token_traits", torch.zeros(config.vocab_size, len(Trait), dtype=torch.uint8))
        self.post_init()

    @torch.no_grad()
    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, nn.Linear):
            init.xavier_uniform_(module.weight, gain=0.5 if self.warm else 1.0)
            if module.bias is not None:
                init.zeros_(module.bias)
        elif isinstance(module, nn.Embedding):
            init.normal_(module.weight, std=0.3 if self.warm else module.embedding_dim**-0.5)
        elif isinstance(module, nn.LayerNorm):
            init.ones_(module.weight)
            init.zeros_(module.bias)
        elif isinstance(module, nn.GRUCell):
            for parameter in module.parameters():
                init.uniform_(parameter, -(module.hidden_size**-0.5), module.hidden_size**-0.5)

    @classmethod
    def from_tokenizer(cls, tokenizer: Any, config: EditCLConfig | None = None, **settings: Any) -> Any:
        """A model with random weights for this tokenizer: the paper's, unless `config` or `settings` say otherwise."""
        config = config or EditCLConfig(vocab_size=len(tokenizer), **settings)
        config.pad_token_id, config.bos_token_id = tokenizer.pad_token_id or 0, tokenizer.bos_token_id
        config.eos_token_id = tokenizer.eos_token_id
        model = cls(config)
        model.own_tokenizer = tokenizer
        model.token_traits.copy_(Vocabulary(tokenizer).token_traits(config.vocab_size))
        return model

    @classmethod
    def from_backbone(
        cls, backbone: str | os.PathLike[str], tokenizer: Any, backbone_settings: dict | None = None, **settings: Any
    ) -> Any:
        """The warm preset over a pretrained encoder, or over the encoder of a pretrained encoder-decoder."""
        backbone_config = AutoConfig.from_pretrained(backbone, **backbone_settings or {})
        pretrained = _encoder_of(AutoModel.from_pretrained(backbone, config=backbone_config, dtype=torch.float32))
        name = None if os.path.isdir(backbone) else str(backbone)
        model = cls.from_tokenizer(tokenizer, EditCLConfig.warm(backbone_config, backbone_name=name, **settings))
        model.encoder.load_state_dict(pretrained.state_dict())
        with torch.no_grad():
            model.control_scale.copy_(model.get_input_embeddings()(torch.arange(model.config.vocab_size)).std())
        return model

    def get_input_embeddings(self) -> nn.Embedding:
        return self.encoder.get_input_embeddings() if self.warm else self.embed_tokens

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
        words = tokens[:, :0]
        if self.warm:
            slots = torch.arange(-1, int(word_ids.max()) + 1, device=ids.device)
            members = (word_ids[:, None, :] == slots[:, None]).to(tokens.dtype)
            words = members @ tokens / members.sum(2, keepdim=True).clamp(min=1)
        return Memory(ids, mask, keys_values, tokens, words)

    def embed(self, ids: Tensor) -> Tensor:
        """Token embeddings, at one scale whatever the backbone."""
        embedded = self.get_input_embeddings()(ids)
        return F.layer_norm(embedded, embedded.shape[-1:]) if self.warm else embedded

    def decode(self, state: State, memory: Memory) -> tuple[Tensor, Tensor]:
        """One decoder pass. Returns each slot's hidden state, and the embedding that it started from."""
        first = state.pieces[..., 0]
        embedded = self.markers((PAD - first).clamp(min=0))
        new = state.editable & (state.origins == 0) if self.warm else state.editable
        pieces = state.pieces[new]
        if len(pieces) or self.training:  # Across processes, every weight must take part in every step.
            real = (pieces >= 0)[..., None]
            mean = (self.embed(pieces.clamp(min=0)) * real).sum(1) / real.sum(1)
            embedded = embedded.index_put((new,), (self.from_embedding(mean) if self.warm else mean).to(embedded.dtype))
        if self.warm:
            known = memory.words.gather(1, state.origins[..., None].expand(-1, -1, embedded.shape[2]))
            embedded = known.where(state.origins[..., None] > 0, embedded)
            hidden = embedded + self._embed_jumps(state) + 0.3 * sinusoids(first.shape[1], embedded)
        else:
            hidden = embedded * math.sqrt(embedded.shape[2]) + self.decoder_positions.weight[: first.shape[1]]
        return self.run_decoder(hidden, state.mask, memory.keys_values, memory.mask), embedded

    def _embed_jumps(self, state: State) -> Tensor:
        new = state.editable & (state.origins == 0)
        step = state.origins.diff(dim=1)
        # 0: neighbours in the source, 1: something was deleted, 2: out of order, 3: beside an inserted word.
        jumps = ((step > 1).long() + 2 * (step < 1)).masked_fill(new[:, 1:] | new[:, :-1], 3)
        return self.jumps(F.pad(jumps, (1, 0))) + self.jumps(4 + F.pad(jumps * state.mask[:, 1:], (0, 1)))

    def shortlist(self) -> Tensor:
        """The ids that the warm token head can write."""
        return self.insertion_counts.nonzero()[:, 0]

    # These three hold nearly all the arithmetic. Another back end replaces them, and nothing else.

    def run_encoder(self, embedded: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """The source's states, and the keys and values that the decoder attends to."""
        if self.warm:
            tokens = self.from_encoder(self.encoder(inputs_embeds=embedded, attention_mask=mask.long())[0])
        else:
            positions = self.encoder_positions.weight[: embedded.shape[1]]
            tokens = self.encoder(embedded * math.sqrt(self.config.hidden_size) + positions, mask)
        return tokens, self.decoder.cross_kv(tokens)

    def run_decoder(self, hidden: Tensor, mask: Tensor, keys_values: Tensor, source_mask: Tensor) -> Tensor:
        return self.decoder(hidden, mask, keys_values, source_mask)

    def run_vocabulary(self, query: Tensor) -> Tensor:
        """The logits of every token, or in the warm preset of the shortlist."""
        return F.linear(query, *self.output_table()).float()

    def output_table(self) -> tuple[Tensor, Tensor | None]:
        """The embeddings of the tokens that can be written, and in the warm preset their log-frequencies."""
        if not self.warm:
            return self.embed_tokens.weight, None
        sources = (self.insertion_counts, self.get_input_embeddings().weight)
        key = [(tensor.data_ptr(), tensor._version) for tensor in sources]
        if torch.is_grad_enabled() or self._table is None or self._table[0] != key:
            ids = self.shortlist()
            table, counts = self.embed(ids), self.insertion_counts[ids].float()
            prior = (counts / counts.sum()).log().to(table.dtype)
            # Building it takes as long as encoding a sentence, so it is kept until training next asks for it.
            self._table = None if torch.is_grad_enabled() else (key, table, prior)
            return table, prior
        return self._table[1:]

    def _warm_token_loss(
        self, hidden: Tensor, embedded: Tensor, memory: Memory, gaps: Tensor, counts: Tensor, labels: Tensor
    ) -> Tensor:
        gaps, counts = gaps[counts > 0], counts[counts > 0]
        steps = torch.arange(int(counts.max()) if len(counts) else 1, device=labels.device)
        filled = steps < counts[:, None]
        wanted = labels.new_zeros(filled.shape).masked_scatter(filled, labels)
        context = self.heads.gap_context(hidden, embedded, gaps)
        previous = self.embed(wanted)
        previous = F.pad(previous, (0, 0, 1, -1))

        active = torch.arange(len(gaps), device=labels.device)
        carried, states, owners, targets = context.tanh(), [], [], []
        for step in range(len(steps)):
            going = counts[active] > step
            active, carried = active[going], carried[going]
            carried = self.heads.advance(context[active], carried, previous[active, step], counts[active] - step)
            states.append(carried)
            owners.append(active)
            targets.append(wanted[active, step])
        owner, labels = torch.cat(owners), torch.cat(targets)[:, None]

        rows = gaps[owner, 0]
        copyable = memory.ids[rows] == labels
        if self.training and self.shortlist_grows:
            fresh = labels[~copyable.any(1), 0]
            self.insertion_counts[fresh] = self.insertion_counts[fresh].clamp(min=1)
        carried = torch.cat(states)
        write = self.run_vocabulary(self.heads.token_query(carried, context[owner]))
        logits = torch.cat([write, self.heads.copy_logits(carried, memory, rows)], 1)
        right = torch.cat([self.shortlist() == labels, copyable], 1)
        losses = logits.logsumexp(1) - logits.masked_fill(~right, NEVER).logsumexp(1)
        # A dev set can ask for a token that the head cannot give. It costs as much as a blind guess.
        return losses.where(right.any(1), math.log(self.config.vocab_size)).sum()

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor,
        word_ids: Tensor,
        control_ids: Tensor,
        state_pieces: Tensor,
        state_origins: Tensor,
        state_sources: Tensor,
        reposition_states: Tensor,
        reposition_labels: Tensor,
        gaps: Tensor,
        placeholder_labels: Tensor,
        token_labels: Tensor,
        label_counts: Tensor | None = None,
    ) -> EditCLOutput:
        """The imitation loss of a batch from `EditCLCollator`, which describes the arguments. To edit, `generate`.

        Each head's loss is divided by its entry of `label_counts`, by default its number of labels in this batch.
        """
        memory = self.encode(input_ids, attention_mask, word_ids, control_ids).select(state_sources)
        state = State.of(state_pieces, state_origins)
        hidden, embedded = self.decode(state, memory)
        smoothing = self.config.label_smoothing

        reposition = self.heads.reposition_loss(
            hidden, embedded, state, reposition_states, reposition_labels, smoothing[0]
        )
        logits = self.heads.placeholder_logits(hidden, gaps)
        placeholder = F.cross_entropy(logits, placeholder_labels, label_smoothing=smoothing[1], reduction="sum")
        if self.warm:
            token = self._warm_token_loss(hidden, embedded, memory, gaps, placeholder_labels, token_labels)
        else:
            logits = self.run_vocabulary(hidden[state_pieces[..., 0] == PLACEHOLDER])
            token = F.cross_entropy(logits, token_labels, label_smoothing=smoothing[2], reduction="sum")

        if label_counts is None:
            label_counts = count_labels(reposition_labels, placeholder_labels, token_labels)
        losses = torch.stack([reposition, placeholder, token]) / label_counts.clamp(min=1)
        return EditCLOutput((losses * losses.new_tensor(self.config.loss_weights)).sum(), losses.detach())
