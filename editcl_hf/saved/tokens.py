"""A model's tokenizer, and the tables that have a row for each of its tokens."""

import logging
from collections.abc import Callable
from typing import Any, Self

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from transformers import AutoTokenizer

from ..configuration_editcl import EditCLConfig
from ..network.model import Preset
from ..network.scoring import EditCLScoringNetwork
from ..network.vocabulary import Trait, Vocabulary
from ..text.kinds import Kind
from .location import Location

logger = logging.getLogger(__name__)

_SAMPLE = 500  # As many tokens are compared with what the model knows of them.
# The traits of a row that no token uses, and of a token whose text is not known yet. Neither has characters.
_UNUSED, _UNSEEN = (Kind.SPECIAL, 0, 0, 1), (Kind.WORD, 0, 0, 1)


def _misfit(tokenizer: Any, traits: Tensor) -> str | None:
    """Why the model whose `token_traits` these are cannot read this tokenizer's ids, if it cannot."""
    special, size = set(tokenizer.all_special_ids), len(tokenizer)
    known = traits[:, Trait.CHARACTERS].nonzero()[:, 0].tolist()
    if not special.issuperset(range(len(traits), size)):
        return (
            f"it has {size:,} tokens, and the model only {len(traits):,}. "
            "If you added some, call model.resize_token_embeddings(len(tokenizer))"
        )
    if known and known[-1] >= size:
        return f"it has only {size:,} tokens of {len(traits):,}. Is tokenizer.json missing, or another model's?"
    sample = [token for token in known[:: 1 + len(known) // _SAMPLE] if token not in special]
    letters = [min(sum(map(str.isalnum, text)), 255) for text in map(Vocabulary(tokenizer).decode, zip(sample))]
    # Another version of a tokenizer may spell a few odd tokens otherwise.
    if (traits[sample, Trait.LETTERS] != traits.new_tensor(letters)).sum() > len(sample) / 100:
        return "its ids stand for other tokens than the model learned. Is it another model's?"
    return None


class EditCLTokenNetwork(EditCLScoringNetwork):
    _keep_in_fp32_modules_strict = ["insertion_counts"]  # Float16 ends at 65,504, and bfloat16 counts only to 256.

    def __init__(self, config: EditCLConfig, preset: Preset) -> None:
        super().__init__(config, preset)
        self.loaded_from = Location(config.name_or_path or "")
        self._tokenizer: Any = None
        self._outgrew_saved_tokenizer = False

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        """`half` and `to` move the counts, but do not round them."""
        counts = self._buffers.get("insertion_counts")
        super()._apply(fn, recurse)
        if counts is not None and self.get_buffer("insertion_counts").dtype != counts.dtype:
            self.insertion_counts = counts.to(self.token_traits.device)
        return self

    def use_tokenizer(self, tokenizer: Any) -> None:
        """Edit and save with this tokenizer, and learn of any tokens that were added to it. One that does not fit the
        model is refused. The pipeline and the Trainer call this with theirs."""
        if tokenizer is not None:
            traits = self.token_traits.cpu()
            if reason := _misfit(tokenizer, traits):
                origin = f" from {tokenizer.name_or_path}" if tokenizer.name_or_path else ""
                raise ValueError(f"the tokenizer{origin} does not fit this model: {reason}")
            added = set(tokenizer.get_added_vocab().values()) - set(tokenizer.all_special_ids)
            if new := [token for token in added if not traits[token, Trait.CHARACTERS]]:
                rows = Vocabulary(tokenizer).token_traits(len(traits))[new]
                self.token_traits = traits.index_put((torch.tensor(new),), rows).to(self.token_traits.device)
        self._tokenizer = tokenizer

    @property
    def own_tokenizer(self) -> Any:
        """It is saved with the model, so that a folder is whole."""
        return self._tokenizer

    @own_tokenizer.setter
    def own_tokenizer(self, tokenizer: Any) -> None:
        self.use_tokenizer(tokenizer)

    def find_tokenizer(self) -> Any:
        """The one that the model was made or last used with, or else the one beside its weights, or else None."""
        at = self.loaded_from
        if self._tokenizer is None and not self._outgrew_saved_tokenizer and at.file("tokenizer_config.json"):
            self.use_tokenizer(AutoTokenizer.from_pretrained(at.name, config=self.config, **at.hub))
        return self._tokenizer

    def resize_token_embeddings(
        self, new_num_tokens: int | None = None, pad_to_multiple_of: int | None = None, mean_resizing: bool = True
    ) -> nn.Embedding:
        """As for any Transformers model, with every table that has a row for each token. If tokens were added to a
        tokenizer that is not the model's own, pass that to the pipeline, the Trainer or `use_tokenizer`."""
        before, tokenizer = self.config.vocab_size, self.find_tokenizer()
        embeddings = super().resize_token_embeddings(new_num_tokens, pad_to_multiple_of, mean_resizing)
        if tokenizer is not None and new_num_tokens in (None, before, len(tokenizer)):
            self.use_tokenizer(tokenizer)
        elif new_num_tokens not in (None, before):
            self.token_traits = self.token_traits.clone()
            first = before if tokenizer is None else min(before, len(tokenizer))
            self.token_traits[first:new_num_tokens] = self.token_traits.new_tensor(_UNSEEN)
            self._tokenizer, self._outgrew_saved_tokenizer = None, True
            logger.warning(
                "The model has no tokenizer of %d tokens to edit and save with. Pass yours to the pipeline, the "
                "Trainer or model.use_tokenizer.",
                new_num_tokens,
            )
        return embeddings

    def set_input_embeddings(self, value: nn.Embedding) -> None:
        """As for any Transformers model. Every part that shared the old table shares this one."""
        old, size = self.get_input_embeddings(), len(value.weight)
        if value.embedding_dim != old.embedding_dim:
            raise ValueError(f"this model's embeddings are {old.embedding_dim} wide, not {value.embedding_dim}")
        weight = old.weight
        for module in list(self.modules()):
            for name, child in list(module.named_children()):
                if child is old:
                    setattr(module, name, value)
            if module is not old and module._parameters.get("weight") is weight:
                module.weight = value.weight
        self._resize_tables(size)

    def _resize_tables(self, size: int) -> None:
        """All but the embeddings."""
        more = size - len(self.token_traits)
        unused = self.token_traits.new_tensor(_UNUSED).expand(max(more, 0), -1)
        self.token_traits = torch.cat([self.token_traits[:size], unused])
        if self.config.backbone is not None:
            self.insertion_counts = F.pad(self.insertion_counts, (0, more))
            self.config.backbone = self.config.backbone | {"vocab_size": size}
        for module in self.modules():
            if hasattr(getattr(module, "config", None), "vocab_size"):
                module.config.vocab_size = size
            if isinstance(head := getattr(module, "lm_head", None), nn.Linear):
                head.out_features = len(head.weight)
                module.lm_head = self._get_resized_lm_head(head, size).requires_grad_(head.weight.requires_grad)
