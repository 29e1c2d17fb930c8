"""`generate`: from its arguments to the start of the decoding loop."""

import dataclasses
import math
from collections.abc import Callable, Sequence
from typing import Any, cast

import torch
from torch import Tensor
from transformers import GenerationConfig
from transformers.utils import logging

from ..network.scoring import EditCLScoringNetwork
from ..network.state import State
from ..text.decoding import FLOORS, Decoding
from ..text.readability import GRADES
from ..text.readability import grade as reading_grade
from .goals import Goals
from .guards import Guards
from .loop import EditCLGenerateOutput, iterate
from .scored_search import find_offers
from .standard_arguments import read_standard

logger = logging.get_logger(__name__)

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
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        *,
        inputs: Tensor | None = None,
        generation_config: GenerationConfig | None = None,
        word_ids: Tensor | None = None,
        control_ids: Tensor | None = None,
        draft: State | None = None,
        rules: Guards | None = None,
        decoding: Decoding | None = None,
        mode: str | None = None,
        ratio: Wish = None,
        grade: Wish = None,
        num_return_sequences: int | None = None,
        return_steps: bool | None = None,
        return_dict_in_generate: bool | None = None,
        **settings: Any,
    ) -> Any:
        """Edit tokenised text: `tokenizer.batch_decode(model.generate(**inputs), skip_special_tokens=True)`.

        The pipeline is the better way in: it keeps the characters that a tokenizer would lose, and builds
        `word_ids`, `control_ids`, `draft`, `rules` and `decoding`. `ratio` and `grade` hold for all rows or list
        one for each. `settings` override the fields of `decoding`, or else those that are saved for `mode`. They can
        also be Transformers' own arguments, of which docs/transformers.md says which are honoured.

        The scored search works on text, so it decodes the ids with the model's own tokenizer, edits as the pipeline
        does, and encodes the result. Where it cannot, the chain search edits in its place, with a warning.
        """
        settings |= {"mode": mode, "ratio": ratio, "grade": grade, "num_return_sequences": num_return_sequences}
        settings |= {"return_steps": return_steps, "return_dict_in_generate": return_dict_in_generate}
        settings = read_standard(settings, generation_config, self.generation_config, self.config)
        whole = settings.pop("return_dict_in_generate", False) or settings.get("return_steps")
        most = settings.pop("max_new_tokens", settings.pop("max_length", None))
        pad_token_id = settings.pop("pad_token_id", self.config.pad_token_id or 0)
        ids = inputs if input_ids is None else input_ids
        if not isinstance(ids, Tensor) or ids.dim() != 2 or (inputs is not None and input_ids is not None):
            raise ValueError("generate needs input_ids, or else inputs, as a tensor of [texts, tokens]")
        if attention_mask is None:
            attention_mask = ids.ne(self.config.pad_token_id or 0)

        output = self._search(ids, attention_mask, word_ids, control_ids, draft, rules, decoding, **settings)
        sequences = cast(Tensor, output.sequences)
        if pad_token_id != (self.config.pad_token_id or 0):
            sequences = cast(State, output.state).tokens(pad_token_id)
        if most is not None and sequences.shape[1] > most:
            logger.warning_once(f"A result was cut off at {most} tokens. To shorten a text by editing it, give ratio.")
        output.sequences = sequences[:, :most]
        return output if whole else output.sequences

    def _search(
        self,
        input_ids: Tensor,
        attention_mask: Tensor,
        word_ids: Tensor | None,
        control_ids: Tensor | None,
        draft: State | None,
        rules: Guards | None,
        given: Decoding | None,
        /,
        mode: str | None = None,
        ratio: Wish = None,
        grade: Wish = None,
        num_return_sequences: int = 1,
        return_steps: bool = False,
        **settings: Any,
    ) -> EditCLGenerateOutput:
        decoding = self._decoding(given, mode, settings)
        ratios, grades = _per_row("ratio", ratio, len(input_ids)), _per_row("grade", grade, len(input_ids))
        if decoding.search == "scored":
            if not (obstacle := self._obstacle(draft=draft, rules=rules, control_ids=control_ids)):
                wishes = mode, ratios, grades, num_return_sequences, return_steps
                return self.generate_scored(input_ids, attention_mask, decoding, *wishes)
            if given is not None or settings.get("search") or settings.get("min_score"):
                raise ValueError(f"the scored search cannot run, since {obstacle}")
            logger.warning_once(f"The chain search edits in place of the scored search, since {obstacle}.")
            decoding = self.config.decoding_for(mode, **settings | {"search": "chain"})
        elif settings.get("min_score"):
            raise ValueError(f"under search={decoding.search!r} only the pipeline can apply min_score")
        if settings.get("mend"):
            logger.warning_once(f"Under search={decoding.search!r} only the pipeline can apply mend.")
        if word_ids is None:
            word_ids = self.default_word_ids(input_ids, attention_mask)
        if (longest := int((word_ids >= 0).sum(1).max())) > self.config.max_source_tokens:
            limit = self.config.max_source_tokens
            raise ValueError(f"{longest} tokens are more than this model's {limit}: the pipeline splits long texts")
        if control_ids is None:
            control_ids = self._default_control_ids(input_ids, attention_mask, mode, grades, decoding)

        memory = self.encode(input_ids, attention_mask, word_ids, control_ids)
        state = State.from_source(input_ids, word_ids) if draft is None else draft
        guards = rules or Guards.none(state, self.token_traits)
        room = (MOST_GROWTH * torch.maximum((word_ids >= 0).sum(1), state.token_counts)).clamp(min=LEAST_ROOM)
        goals = Goals(guards.characters.sum(1), _as_tensor(ratios, room.device), _as_tensor(grades, room.device), room)
        return iterate(self, state, memory, guards, goals, decoding, num_return_sequences, return_steps)

    def _decoding(self, given: Decoding | None, mode: str | None, settings: dict[str, Any]) -> Decoding:
        # As remote code, the pipeline and the model each have a `Decoding` class of their own.
        if given is not None and not hasattr(given, "search"):
            raise ValueError(f"decoding must come from config.decoding_for(...), not be {given!r:.40}")
        if given is not None and not settings:
            return given
        decoding = self.config.decoding_for(mode, **settings)
        if given is None:
            return decoding
        named = [*settings, *(FLOORS if "min_score" in settings else ())]
        return dataclasses.replace(given, **{name: getattr(decoding, name) for name in named})

    def _obstacle(self, **for_the_heads: Any) -> str | None:
        """Why the scored search cannot serve a call of `generate`, if it cannot."""
        if given := [name for name, value in for_the_heads.items() if value is not None]:
            return f"only the three heads can read {' and '.join(given)}"
        if self.find_tokenizer() is None:
            return "this model's tokenizer is unknown: set model.own_tokenizer"
        return None

    def _default_control_ids(
        self, input_ids: Tensor, mask: Tensor, mode: str | None, grades: Sequence[float | None], decoding: Decoding
    ) -> Tensor:
        """As the pipeline gives them: a graded mode is told the grade that each text has, and the one to reach."""
        mode = mode or self.config.modes[0]
        controls = [{"mode": mode, "target_grade": grade} for grade in grades]
        if mode in self.config.graded_modes:
            if (tokenizer := self.find_tokenizer()) is None:
                logger.warning_once("The sources' grades are left out, since model.own_tokenizer is unknown.")
            else:
                for row, (ids, real) in enumerate(zip(input_ids, mask.bool(), strict=True)):
                    source = reading_grade(tokenizer.decode(ids[real], skip_special_tokens=True))
                    target = grades[row] or max(GRADES[0], source - decoding.grade_drop)
                    controls[row] |= {"source_grade": source, "target_grade": target}
        return torch.tensor(list(map(self.config.control_ids, controls)), dtype=torch.long, device=self.device)


def _per_row(name: str, wish: Any, rows: int) -> Sequence[float | None]:
    wish = wish.tolist() if hasattr(wish, "tolist") else wish
    wishes: list[Any] = [*wish] if isinstance(wish, Sequence) and not isinstance(wish, str) else [wish]
    if len(wishes) not in (1, rows):
        raise ValueError(f"{name} lists {len(wishes)} values, and there are {rows} texts")
    return wishes * rows if len(wishes) == 1 else wishes


def _as_tensor(wishes: Sequence[float | None], device: torch.device) -> Tensor:
    return torch.tensor([math.nan if wish is None else float(wish) for wish in wishes], device=device)
