"""`generate`: from its arguments to the start of the decoding loop."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from ..configuration_editcl import Decoding
from ..network.scoring import EditCLScoringNetwork
from ..network.state import State
from .goals import Goals
from .guards import Guards
from .loop import iterate
from .scored_search import find_offers

# What `Seq2SeqTrainer` and tokenizers pass along, and that has no meaning here.
_IGNORED = ("labels", "max_length", "synced_gpus", "token_type_ids")


# A result has at most this many times its source's tokens, or LEAST_ROOM, so a model cannot insert without end.
MOST_GROWTH, LEAST_ROOM = 2, 10

Wish = float | Sequence[float | None] | None


class EditCLGenerationMixin(EditCLScoringNetwork):
    find_offers = torch.no_grad()(find_offers)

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
        """
        settings = {name: value for name, value in settings.items() if name not in _IGNORED}
        decoding = decoding or self.config.decoding_for(mode, **settings)
        if attention_mask is None:
            attention_mask = input_ids.ne(self.config.pad_token_id or 0)
        if word_ids is None:
            word_ids = self.default_word_ids(input_ids, attention_mask)
        if (longest := int((word_ids >= 0).sum(1).max())) > self.config.max_source_tokens:
            limit = self.config.max_source_tokens
            raise ValueError(f"{longest} tokens are more than this model's {limit}: the pipeline splits long texts")
        ratios, grades = (_per_row(wish, len(input_ids)) for wish in (ratio, grade))
        if control_ids is None:
            control_ids = self._default_control_ids(mode, grades)

        memory = self.encode(input_ids, attention_mask, word_ids, control_ids)
        state = State.from_source(input_ids, word_ids) if draft is None else draft
        guards = rules or Guards.none(state, self.token_traits)
        room = (MOST_GROWTH * torch.maximum((word_ids >= 0).sum(1), state.token_counts)).clamp(min=LEAST_ROOM)
        goals = Goals(guards.characters.sum(1), _as_tensor(ratios, room.device), _as_tensor(grades, room.device), room)
        output = iterate(self, state, memory, guards, goals, decoding, num_return_sequences, return_steps)
        return output if return_dict_in_generate or return_steps else output.sequences

    def _default_control_ids(self, mode: str | None, grades: Sequence[float | None]) -> Tensor:
        controls = [{"mode": mode or self.config.modes[0], "target_grade": grade} for grade in grades]
        return torch.tensor(list(map(self.config.control_ids, controls)), dtype=torch.long, device=self.device)


def _per_row(wish: Wish, rows: int) -> Sequence[float | None]:
    return wish if isinstance(wish, Sequence) else [wish] * rows


def _as_tensor(wishes: Sequence[float | None], device: torch.device) -> Tensor:
    return torch.tensor([math.nan if wish is None else float(wish) for wish in wishes], device=device)
