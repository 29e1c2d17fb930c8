"""`generate`: from its arguments to the start of the decoding loop."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from transformers.utils import logging

from ..configuration_editcl import Decoding
from ..network.scoring import EditCLScoringNetwork
from ..network.state import State
from .goals import Goals
from .guards import Guards
from .loop import EditCLGenerateOutput, iterate
from .scored_search import find_offers

logger = logging.get_logger(__name__)

# What `Seq2SeqTrainer` and tokenizers pass along, and that has no meaning here.
_IGNORED = ("labels", "max_length", "synced_gpus", "token_type_ids")


# A result has at most this many times its source's tokens, or LEAST_ROOM, so a model cannot insert without end.
MOST_GROWTH, LEAST_ROOM = 2, 10

Wish = float | Sequence[float | None] | None


class EditCLGenerationMixin(EditCLScoringNetwork):
    find_offers = torch.no_grad()(find_offers)
    # The model supplies these two, which need the parts of the package that lie above the searches.
    find_tokenizer: Callable[..., Any]
    generate_scored: Callable[..., EditCLGenerateOutput]

    @torch.no_grad()
    def generate(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        *,
        word_ids: Tensor | None = None,
        control_ids: Tensor | None = None,
        draft: State | None = None,
        rules: Guards | None = None,
        decoding: Decoding | None = None,
        mode: str | None = None,
        ratio: Wish = None,
        grade: Wish = None,
        num_return_sequences: int = 1,
        return_steps: bool = False,
        return_dict_in_generate: bool = False,
        **settings: Any,
    ) -> Any:
        """Edit tokenised text: `tokenizer.batch_decode(model.generate(**inputs), skip_special_tokens=True)`.

        The pipeline is the better way in: it keeps the characters that a tokenizer would lose, and builds
        `word_ids`, `control_ids`, `draft`, `rules` and `decoding`. `ratio` and `grade` hold for all rows or list
        one for each. `settings` override the fields of `Decoding` that are saved for `mode`.

        The scored search works on text, so it decodes the ids with the model's own tokenizer, edits as the pipeline
        does, and encodes the result. Where it cannot, the chain search edits in its place, with a warning.
        """
        settings = {name: value for name, value in settings.items() if name not in _IGNORED}
        scorer_asked = decoding is not None or settings.get("search") is not None
        decoding = decoding or self.config.decoding_for(mode, **settings)
        if attention_mask is None:
            attention_mask = input_ids.ne(self.config.pad_token_id or 0)
        ratios, grades = (_per_row(wish, len(input_ids)) for wish in (ratio, grade))
        whole = return_dict_in_generate or return_steps
        if decoding.search == "scored":
            if not (obstacle := self._obstacle(draft=draft, rules=rules, control_ids=control_ids)):
                wishes = mode, ratios, grades, num_return_sequences, return_steps
                output = self.generate_scored(input_ids, attention_mask, decoding, *wishes)
                return output if whole else output.sequences
            if scorer_asked or settings.get("min_score"):
                raise ValueError(f"the scored search cannot run, since {obstacle}")
            logger.warning_once(f"The chain search edits in place of the scored search, since {obstacle}.")
            decoding = self.config.decoding_for(mode, **settings | {"search": "chain"})
        elif settings.get("min_score"):
            raise ValueError(f"under search={decoding.search!r} only the pipeline can apply min_score")
        if word_ids is None:
            word_ids = self.default_word_ids(input_ids, attention_mask)
        if (longest := int((word_ids >= 0).sum(1).max())) > self.config.max_source_tokens:
            limit = self.config.max_source_tokens
            raise ValueError(f"{longest} tokens are more than this model's {limit}: the pipeline splits long texts")
        if control_ids is None:
            control_ids = self._default_control_ids(mode, grades)

        memory = self.encode(input_ids, attention_mask, word_ids, control_ids)
        state = State.from_source(input_ids, word_ids) if draft is None else draft
        guards = rules or Guards.none(state, self.token_traits)
        room = (MOST_GROWTH * torch.maximum((word_ids >= 0).sum(1), state.token_counts)).clamp(min=LEAST_ROOM)
        goals = Goals(guards.characters.sum(1), _as_tensor(ratios, room.device), _as_tensor(grades, room.device), room)
        output = iterate(self, state, memory, guards, goals, decoding, num_return_sequences, return_steps)
        return output if whole else output.sequences

    def _obstacle(self, **for_the_heads: Any) -> str | None:
        """Why the scored search cannot serve a call of `generate`, if it cannot."""
        if given := [name for name, value in for_the_heads.items() if value is not None]:
            return f"only the three heads can read {' and '.join(given)}"
        if self.find_tokenizer() is None:
            return "this model's tokenizer is unknown: set model.own_tokenizer"
        return None

    def _default_control_ids(self, mode: str | None, grades: Sequence[float | None]) -> Tensor:
        controls = [{"mode": mode or self.config.modes[0], "target_grade": grade} for grade in grades]
        return torch.tensor(list(map(self.config.control_ids, controls)), dtype=torch.long, device=self.device)


def _per_row(wish: Wish, rows: int) -> Sequence[float | None]:
    return wish if isinstance(wish, Sequence) else [wish] * rows


def _as_tensor(wishes: Sequence[float | None], device: torch.device) -> Tensor:
    return torch.tensor([math.nan if wish is None else float(wish) for wish in wishes], device=device)
