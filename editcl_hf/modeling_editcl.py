"""The EditCL model: how one is made, and its loss. `network` has its parts, and `search` its decoding."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import torch
from torch import Tensor
from torch.nn import functional as F
from transformers import AutoConfig, AutoModel, AutoModelForSeq2SeqLM
from transformers.utils import ModelOutput

from .configuration_editcl import EditCLConfig
from .network.heads import IGNORE
from .network.model import Preset
from .network.paper import PaperPreset
from .network.scorer import Changes, Review
from .network.state import State, gaps_between
from .network.vocabulary import Vocabulary
from .network.warm import WarmPreset, encoder_of
from .runtime.token_ids import generate_scored
from .saved.hub import find_tokenizer
from .saved.saving import EditCLPreTrainedModel
from .search.generation import EditCLGenerationMixin

HEADS = ("reposition", "placeholder", "token")
SCORER_HEADS = ("span", "swap", "verdict")
PRESETS: dict[str, Preset] = {"paper": PaperPreset(), "warm": WarmPreset()}


@dataclass
class EditCLOutput(ModelOutput):
    """`loss` is the weighted sum of `head_losses`. For pairs those are `HEADS`, each a mean over its labels, and for
    marked sentences `SCORER_HEADS`, each a mean over the sentences.

    For pairs `logits` are the reposition's, `[states, slots, slots]`, and the other two have a row for each gap and
    for each token. For marked sentences they are every span's log-probabilities of being unmarked, a trim or a cut.
    """

    loss: Tensor | None = None
    head_losses: Tensor | None = None
    logits: Tensor | None = None
    placeholder_logits: Tensor | None = None
    token_logits: Tensor | None = None


def count_labels(**batch: Any) -> Tensor:
    """What each head's loss in a batch is a mean over."""
    if "marks" in batch:
        return batch["input_ids"].new_full((len(SCORER_HEADS),), len(batch["input_ids"]))
    labels = batch["reposition_labels"]
    others = labels.new_tensor([len(batch["placeholder_labels"]), len(batch["token_labels"])])
    return torch.cat([(labels != IGNORE).sum()[None], others])


def name_losses(losses: list[float], marked: bool = False) -> dict[str, float]:
    """The heads' losses as the logs give them."""
    return {f"{head}_loss": loss for head, loss in zip(SCORER_HEADS if marked else HEADS, losses, strict=True)}


class EditCLForTextEditing(EditCLGenerationMixin, EditCLPreTrainedModel):
    """Edits a text by repositioning, deleting and inserting in parallel.

    Start a new one with `from_backbone` (the warm preset) or `from_tokenizer` (the paper's).
    """

    find_tokenizer = find_tokenizer
    generate_scored = generate_scored

    def __init__(self, config: EditCLConfig) -> None:
        super().__init__(config, PRESETS[config.preset])
        self.post_init()

    @classmethod
    def from_tokenizer(cls, tokenizer: Any, config: EditCLConfig | None = None, **settings: Any) -> Self:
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
    ) -> Self:
        """The warm preset over a pretrained encoder, or over the encoder of a pretrained encoder-decoder.

        `settings` are fields of the config. With `writer_layers`, that many layers of a T5's decoder write insertions.
        """
        backbone_config = AutoConfig.from_pretrained(backbone, **backbone_settings or {})
        name = None if os.path.isdir(backbone) else str(backbone)
        writes = settings.get("writer_layers") and backbone_config.is_encoder_decoder
        loader = AutoModelForSeq2SeqLM if writes else AutoModel
        pretrained = loader.from_pretrained(backbone, config=backbone_config, dtype=torch.float32)
        config = EditCLConfig.warm(backbone_config, backbone_name=name, **{"reads_draft": True} | settings)
        model = cls.from_tokenizer(tokenizer, config)
        model.encoder.load_state_dict(encoder_of(pretrained).state_dict())
        if config.writer_layers:
            model.writer.take_weights(pretrained)
            model.writer_heads.keep_quiet()
        with torch.no_grad():
            model.control_scale.copy_(model.get_input_embeddings()(torch.arange(model.config.vocab_size)).std())
        return model

    def forward(
        self, input_ids: Tensor, attention_mask: Tensor | None = None, *args: Any, **batch: Any
    ) -> EditCLOutput:
        """A batch's loss and logits: `imitation_loss` for pairs, `scorer_loss` for marked sentences. Given only what
        a tokenizer returns, the logits of the first reposition and of the gaps between neighbours. To edit, `generate`.
        """
        if attention_mask is None:
            attention_mask = input_ids.ne(self.config.pad_token_id or 0)
        if not args and batch.keys() <= {"token_type_ids"}:
            return self._first_logits(input_ids, attention_mask)
        loss = self.scorer_loss if "marks" in batch else self.imitation_loss
        return loss(input_ids, attention_mask, *args, **batch)

    def _first_logits(self, input_ids: Tensor, attention_mask: Tensor) -> EditCLOutput:
        word_ids = self.default_word_ids(input_ids, attention_mask)
        controls = self.config.control_ids({"mode": self.config.modes[0]})
        memory = self.encode(input_ids, attention_mask, word_ids, input_ids.new_tensor([controls] * len(input_ids)))
        state = State.from_source(input_ids, word_ids)
        decoded = self.decode(state, memory)
        counts = self.heads.placeholder_logits(decoded.hidden, gaps_between(state.mask))
        return EditCLOutput(logits=self.heads.reposition_logits(*decoded, state), placeholder_logits=counts)

    def review_marks(
        self, input_ids: Tensor, attention_mask: Tensor, word_ids: Tensor, marks: Mapping[str, Tensor]
    ) -> tuple[Tensor, Review]:
        """What the scorer says of every span of a batch of marked sentences, and of its labelled edits."""
        states = marks["states"] if "states" in marks else self.word_states(input_ids, attention_mask, word_ids)
        hidden = self.scorer.read(states.to(self.dtype), marks["lengths"])
        spans = self.scorer.propose(hidden)
        return spans, self.review(hidden, marks["lengths"], spans, Changes(*map(marks.__getitem__, Changes._fields)))

    def scorer_loss(
        self,
        input_ids: Tensor,
        attention_mask: Tensor,
        word_ids: Tensor,
        marks: Mapping[str, Tensor],
        label_counts: Tensor | None = None,
    ) -> EditCLOutput:
        """For a batch from `MarksCollator`, which describes `marks`."""
        spans, review = self.review_marks(input_ids, attention_mask, word_ids, marks)

        def yes_or_no(logits: Tensor, labels: Tensor) -> Tensor:
            known = labels != IGNORE
            return F.binary_cross_entropy_with_logits(logits[known], labels[known].float(), reduction="sum")

        span = F.nll_loss(spans.flatten(0, 2), marks["span_labels"].flatten(), ignore_index=IGNORE, reduction="sum")
        swap, verdict = yes_or_no(review.marked, marks["marked_labels"]), yes_or_no(review.safe, marks["safe_labels"])
        losses = torch.stack([span, swap, verdict]) / (len(input_ids) if label_counts is None else label_counts)
        return EditCLOutput(losses.sum(), losses.detach(), spans)

    def imitation_loss(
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
        """For a batch from `EditCLCollator`, which describes the arguments.

        Each head's loss is divided by its entry of `label_counts`, by default its number of labels in this batch.
        """
        if self.training and torch.is_grad_enabled():
            self._teach_heads(control_ids)
        memory = self.encode(input_ids, attention_mask, word_ids, control_ids).select(state_sources)
        state = State.of(state_pieces, state_origins)
        decoded = self.decode(state, memory)
        smoothing = self.config.label_smoothing

        logits = self.heads.reposition_logits(*decoded, state)
        reposition = self.heads.reposition_loss(
            logits, decoded.hidden, state, reposition_states, reposition_labels, smoothing[0]
        )
        counts = self.heads.placeholder_logits(decoded.hidden, gaps)
        placeholder = F.cross_entropy(counts, placeholder_labels, label_smoothing=smoothing[1], reduction="sum")
        token, tokens = self.preset.token_loss(self, decoded, state, memory, gaps, placeholder_labels, token_labels)

        if label_counts is None:
            label_counts = count_labels(
                reposition_labels=reposition_labels, placeholder_labels=placeholder_labels, token_labels=token_labels
            )
        losses = torch.stack([reposition, placeholder, token]) / label_counts.clamp(min=1)
        loss = (losses * losses.new_tensor(self.config.loss_weights)).sum()
        if loss.requires_grad and not self.training:  # A loop may never call `train`. Then `backward` is the sign.
            loss.register_hook(lambda _: self._teach_heads(control_ids))
        return EditCLOutput(loss, losses.detach(), logits, counts, tokens)

    def _teach_heads(self, control_ids: Tensor) -> None:
        """In a user's own loop, only the batches say which modes are being trained."""
        if self.config.scored_modes:
            taught = [self.config.control_tokens[i].partition("=") for i in control_ids.unique().tolist() if i >= 0]
            self.hand_to_heads(value for name, _, value in taught if name == "mode")
