"""Decoding: edit every row again and again, until it is settled or an iteration changes nothing."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import torch
from torch import Tensor
from transformers.utils import ModelOutput

from ..configuration_editcl import Decoding
from ..network.chain import NEVER
from ..network.state import State, concatenate, fingerprints
from ..text.kinds import Kind
from .argmax_search import Goals, argmax_step
from .chain_search import chain_step
from .guards import Guards

# What `Seq2SeqTrainer` and tokenizers pass along, and that has no meaning here.
_IGNORED = ("labels", "max_length", "synced_gpus", "token_type_ids")
# After the first iteration the chain search only repairs, so a further deletion must be plainly needed.
_REPAIR: dict[str, Any] = {"deletion_bias": -0.5, "insertion_bias": 0.0, "consensus": 0.0, "usual_ratio": None}


class Iteration(NamedTuple):
    """The rows that one iteration changed, after its reposition and after its insertions."""

    rows: Tensor
    repositioned: State
    filled: State


@dataclass
class EditCLGenerateOutput(ModelOutput):
    """Each has a row for each candidate of each input."""

    sequences: Tensor | None = None  # Token ids, without special tokens but for padding.
    state: State | None = None  # The same, with each slot's place in the starting text.
    iterations: Tensor | None = None  # How many iterations changed the text.
    scores: Tensor | None = None  # The search's score. Minus infinity where there were too few candidates.
    deletion_scores: Tensor | None = None  # For each slot of the starting text, how sure its deletion was.
    steps: tuple[Iteration, ...] | None = None


class EditCLGenerationMixin:
    @torch.no_grad()
    def generate(
        self: Any,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        *,
        word_ids: Tensor | None = None,
        control_ids: Tensor | None = None,
        draft: State | None = None,
        rules: Guards | None = None,
        decoding: Decoding | None = None,
        mode: str | None = None,
        ratio: float | Sequence[float | None] | None = None,
        grade: float | Sequence[float | None] | None = None,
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
        batch, device = len(input_ids), input_ids.device
        if attention_mask is None:
            attention_mask = input_ids != self.config.pad_token_id
        if word_ids is None:
            word_ids = self.default_word_ids(input_ids, attention_mask)
        if (longest := int((word_ids >= 0).sum(1).max())) > self.config.max_source_tokens:
            limit = self.config.max_source_tokens
            raise ValueError(f"{longest} tokens are more than this model's {limit}: the pipeline splits long texts")

        def per_row(values: Any) -> list[Any]:
            return list(values) if isinstance(values, Sequence) else [values] * batch

        def as_tensor(values: Any) -> Tensor:
            return torch.tensor([math.nan if v is None else float(v) for v in per_row(values)], device=device)

        if control_ids is None:
            controls = [{"mode": mode or self.config.modes[0], "target_grade": g} for g in per_row(grade)]
            control_ids = torch.tensor(list(map(self.config.control_ids, controls)), dtype=torch.long, device=device)
        memory = self.encode(input_ids, attention_mask, word_ids, control_ids)
        state = State.from_source(input_ids, word_ids) if draft is None else draft
        first = rules or Guards.none(state, self.token_traits)
        room = (2 * torch.maximum((word_ids >= 0).sum(1), state.token_counts)).clamp(min=10)
        goals = Goals(first.characters.sum(1), as_tensor(ratio), as_tensor(grade), room)
        search = chain_step if decoding.search == "chain" else argmax_step

        rows = torch.arange(batch * num_return_sequences, device=device)
        iterations, deletion_scores = torch.zeros_like(rows), torch.zeros_like(state.scores[rows % batch])
        current, candidates = first, num_return_sequences
        finished, steps = [], []
        for number in range(decoding.max_iterations):
            step = search(self, state, memory, current, goals, decoding, candidates)
            if number == 0:
                scores = step.scores.masked_fill(step.scores < NEVER / 2, -math.inf)
                if candidates > 1:
                    owners = rows // candidates
                    state, memory, goals = state.select(owners), memory.select(owners), goals.select(owners)
                    first = current = first.select(owners)
                seen = fingerprints(state.pieces.flatten(1))[:, None]
                if decoding.search == "chain":
                    decoding = replace(decoding, **_REPAIR)
                candidates = 1

            # A text that was seen before is a fixed point or a cycle. A text with words never loses them all.
            latest = fingerprints(step.result.pieces.flatten(1))[:, None]
            changed = ~(latest == seen).any(1)
            if step.settled is None:
                worded = (first.follow(step.result, self.token_traits).kinds == Kind.WORD).any(1)
                changed &= worded | ~(current.kinds == Kind.WORD).any(1)
            iterations[rows] += changed
            gone = step.deletion_probabilities * (~step.keep & (state.anchors >= 0) & changed[:, None])
            deletion_scores.index_put_((rows[:, None], state.anchors.clamp(min=0)), gone, accumulate=True)
            if return_steps and changed.any():
                repositioned = step.placed.keep(step.keep).select(changed)
                steps.append(Iteration(rows[changed], repositioned, step.result.select(changed)))

            going = changed if step.settled is None else changed & ~step.settled
            going = going & (number + 1 < decoding.max_iterations)
            for done, outcome in ((~changed, state), (changed & ~going, step.result)):
                if done.any():
                    finished.append((rows[done], outcome.select(done)))
            going = going.nonzero()[:, 0]
            if not len(going):
                break
            rows, state, seen = rows[going], step.result.select(going).trim(), torch.cat([seen, latest], 1)[going]
            memory, first, goals = memory.select(going), first.select(going), goals.select(going)
            current = first.follow(state, self.token_traits)

        state = finished[0][1]
        if len(finished) > 1:
            state = concatenate([state for _, state in finished]).select(torch.cat([r for r, _ in finished]).argsort())
        sequences = state.tokens(self.config.pad_token_id)
        if not (return_dict_in_generate or return_steps):
            return sequences
        return EditCLGenerateOutput(sequences, state, iterations, scores, deletion_scores, tuple(steps))
