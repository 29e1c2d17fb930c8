"""The EditCL model: how one is made, and its loss. `network` has its parts, and `search` its decoding."""

import os
from dataclasses import dataclass
from typing import Any, Self

import torch
from torch import Tensor
from torch.nn import functional as F
from transformers import AutoConfig, AutoModel
from transformers.utils import ModelOutput

from .configuration_editcl import EditCLConfig
from .network.heads import IGNORE
from .network.model import Preset
from .network.paper import PaperPreset
from .network.state import State
from .network.vocabulary import Vocabulary
from .network.warm import WarmPreset, encoder_of
from .saved.saving import EditCLPreTrainedModel
from .search.generation import EditCLGenerationMixin

HEADS = ("reposition", "placeholder", "token")
PRESETS: dict[str, Preset] = {"paper": PaperPreset(), "warm": WarmPreset()}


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


class EditCLForTextEditing(EditCLGenerationMixin, EditCLPreTrainedModel):
    """Edits a text by repositioning, deleting and inserting in parallel.

    Start a new one with `from_backbone` (the warm preset) or `from_tokenizer` (the paper's).
    """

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
        """The warm preset over a pretrained encoder, or over the encoder of a pretrained encoder-decoder."""
        backbone_config = AutoConfig.from_pretrained(backbone, **backbone_settings or {})
        pretrained = encoder_of(AutoModel.from_pretrained(backbone, config=backbone_config, dtype=torch.float32))
        name = None if os.path.isdir(backbone) else str(backbone)
        model = cls.from_tokenizer(tokenizer, EditCLConfig.warm(backbone_config, backbone_name=name, **settings))
        model.encoder.load_state_dict(pretrained.state_dict())
        with torch.no_grad():
            model.control_scale.copy_(model.get_input_embeddings()(torch.arange(model.config.vocab_size)).std())
        return model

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
        decoded = self.decode(state, memory)
        smoothing = self.config.label_smoothing

        reposition = self.heads.reposition_loss(*decoded, state, reposition_states, reposition_labels, smoothing[0])
        logits = self.heads.placeholder_logits(decoded.hidden, gaps)
        placeholder = F.cross_entropy(logits, placeholder_labels, label_smoothing=smoothing[1], reduction="sum")
        token = self.preset.token_loss(self, decoded, state, memory, gaps, placeholder_labels, token_labels)

        if label_counts is None:
            label_counts = count_labels(reposition_labels, placeholder_labels, token_labels)
        losses = torch.stack([reposition, placeholder, token]) / label_counts.clamp(min=1)
        return EditCLOutput((losses * losses.new_tensor(self.config.loss_weights)).sum(), losses.detach())
