"""`generate` under the scored search: token ids become text, the text is edited, and its edits become ids again."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from ..network.state import State
from ..network.vocabulary import Vocabulary, pad
from ..search.generation import EditCLGenerationMixin
from ..search.loop import EditCLGenerateOutput, Iteration
from ..search.requests import Request, read_request
from ..text.alignment import align
from ..text.decoding import Decoding
from ..text.results import Result
from ..text.words import fold
from .batching import Segment
from .editing import Editor, Wishes


@dataclasses.dataclass
class EditCLScoredOutput(EditCLGenerateOutput):
    """A deleted or an inserted slot has the score of its edit."""

    fits: Tensor | None = None  # Whether the asked length and grade were reached.


class _Text(NamedTuple):
    text: str
    ids: list[int]  # Without special tokens, but for the unknown one.


def generate_scored(
    model: EditCLGenerationMixin,
    input_ids: Tensor,
    attention_mask: Tensor,
    decoding: Decoding,
    mode: str | None,
    ratios: Sequence[float | None],
    grades: Sequence[float | None],
    count: int,
    with_steps: bool,
) -> EditCLScoredOutput:
    config, tokenizer = model.config, model.find_tokenizer()
    special = set(tokenizer.all_special_ids) - {tokenizer.unk_token_id}
    rows = ([i for i in row if i >= 0 and i not in special] for row in input_ids.where(attention_mask > 0, -1).tolist())
    sources = [_Text(tokenizer.decode(ids, clean_up_tokenization_spaces=False).strip(), ids) for ids in rows]
    requests = [
        dataclasses.replace(
            read_request({"text": source.text, "ratio": ratio, "grade": grade}, {"mode": mode}, config),
            decoding=decoding,
        )
        for source, ratio, grade in zip(sources, ratios, grades, strict=True)
    ]
    results = _edit(model, Vocabulary(tokenizer, config.whole_words, config.ignore_case), requests, count, with_steps)
    # As under the other searches, the best candidate fills the rows for which there are too few.
    candidates = [
        candidate
        for result in results
        for candidate in [*result["candidates"], *[result | {"score": -math.inf}] * count][:count]
    ]
    return _Encoder(model, tokenizer).output([source for source in sources for _ in range(count)], candidates)


def _edit(
    model: EditCLGenerationMixin, vocabulary: Vocabulary, requests: Sequence[Request], count: int, with_steps: bool
) -> list[Result]:
    def ask(batch: Sequence[Segment], wishes: Wishes) -> Sequence[Any]:
        inputs = vocabulary.encoder_inputs([segment.source for segment in batch])
        inputs = {name: tensor.to(model.device) for name, tensor in inputs.items()}
        return model.find_offers(vocabulary, [segment.words for segment in batch], **inputs)

    editor = Editor(model.config, vocabulary, ask, model.device.type == "cpu")
    wishes = Wishes(num_return_sequences=count, return_steps=with_steps, progress=False)
    results = list(editor.fulfil(dict(enumerate(requests)), wishes).values())
    for result in results:  # A text's steps are those of its best candidate.
        result["candidates"][0]["steps"] = result.pop("steps", [])
    return results


class _Encoder(NamedTuple):
    """Turns the pipeline's results into `generate`'s tensors."""

    model: EditCLGenerationMixin
    tokenizer: Any

    def output(self, sources: Sequence[_Text], results: Sequence[Result]) -> EditCLScoredOutput:
        start, start_words = self._state(sources)
        texts = [result["edited_text"] for result in results]
        state, words = self._edited_state(sources, texts)
        deletion_scores = torch.zeros_like(start.scores)
        for row, (source, result) in enumerate(zip(sources, results, strict=True)):
            old, new = _edit_spans(result)
            survivors = set(state.anchors[row].tolist())
            for slot, score in enumerate(_scores(source.text, start_words[row], old), 1):
                deletion_scores[row, slot] = 0 if slot in survivors else score
            for slot, score in enumerate(_scores(texts[row], words[row], new), 1):
                if state.anchors[row, slot] < 0:
                    state.scores[row, slot] = score

        steps = []
        if rows := [row for row, result in enumerate(results) if result.get("steps")]:
            emptied = [results[row]["steps"][0]["repositioned"] for row in rows]
            repositioned, at = self._edited_state([sources[row] for row in rows], emptied)[0], torch.tensor(rows)
            steps.append(
                Iteration(
                    at.to(self.model.device), *(s.to(self.model.device) for s in (repositioned, state.select(at)))
                )
            )

        def column(name: str) -> Tensor:
            return torch.tensor([result[name] for result in results], device=self.model.device)

        state = state.to(self.model.device)
        return EditCLScoredOutput(
            sequences=state.tokens(self.model.config.pad_token_id or 0),
            state=state,
            iterations=column("iterations"),
            scores=column("score").float(),
            deletion_scores=deletion_scores.to(self.model.device),
            steps=tuple(steps),
            fits=column("fits"),
        )

    def _state(self, texts: Sequence[_Text]) -> tuple[State, list[list[str]]]:
        """On the CPU, with the text of each slot between BOS and EOS."""
        ids = pad([text.ids for text in texts], -1, max(1, *(len(text.ids) for text in texts)))
        on_device = ids.to(self.model.device)
        word_ids = self.model.default_word_ids(on_device.clamp(min=0), on_device >= 0).cpu()
        # The unknown token counts as special there, and would be lost. Each becomes a slot of its own.
        unknown = (ids >= 0) & (word_ids < 0)
        starts = unknown | (word_ids >= 0) & (word_ids != word_ids.roll(1, 1))
        starts[:, 0] = True
        state = State.from_source(ids, (starts.cumsum(1) - 1).masked_fill(ids < 0, -1))
        slots = [[[i for i in slot if i >= 0] for slot in row if slot[0] >= 0] for row in state.pieces.tolist()]
        return state, [[self.tokenizer.decode(slot).strip() for slot in row] for row in slots]

    def _edited_state(self, sources: Sequence[_Text], texts: Sequence[str]) -> tuple[State, list[list[str]]]:
        """A text with no edit keeps its own ids."""
        edited = [
            source if text == source.text else _Text(text, self.tokenizer.encode(text, add_special_tokens=False))
            for source, text in zip(sources, texts, strict=True)
        ]
        state, words = self._state(edited)
        for row, (old, new) in enumerate(zip(self._state(sources)[1], words, strict=True)):
            origins = torch.tensor(align(list(map(fold, old)), list(map(fold, new))), dtype=torch.long)
            state.origins[row, 1 : len(new) + 1] = origins
            state.anchors[row, 1 : len(new) + 1] = origins.masked_fill(origins == 0, -1)
            state.anchors[row, len(new) + 1] = len(old) + 1
        return state, words


Spans = list[tuple[int, int, float]]  # The start, the end and the score of each edit.


def _edit_spans(result: Result) -> tuple[Spans, Spans]:
    """In the source, and in the edited text."""
    old, new, shift = [], [], 0
    for edit in result["edits"]:
        old.append((edit["start"], edit["end"], edit["score"]))
        new.append((edit["start"] + shift, edit["start"] + shift + len(edit["text"]), edit["score"]))
        shift += len(edit["text"]) - (edit["end"] - edit["start"])
    return old, new


def _scores(text: str, words: Sequence[str], spans: Spans) -> list[float]:
    """For each word, the score of the nearest edit."""
    scores, at = [], 0
    for word in words:
        if (found := text.find(word, at)) >= 0:
            at = found + len(word)
        start = at - len(word)
        distances = ((max(0, left - at + 1, start - right + 1), score) for left, right, score in spans)
        scores.append(min(distances, default=(0, 0.0))[1])
    return scores
