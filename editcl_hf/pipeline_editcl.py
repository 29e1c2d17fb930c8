"""The `text-editing` pipeline: text in, the edited text and its edits out."""

import bisect
import heapq
import itertools
import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import torch
from tqdm.auto import tqdm
from transformers import Pipeline, PreTrainedModel

from .network.state import State
from .network.vocabulary import Vocabulary, pad
from .runtime.backends import load_backend
from .runtime.threads import side_by_side
from .search.guards import Guards, guard_rows
from .search.requests import Request, read_request
from .text.alignment import with_origins
from .text.edits import Edit, apply_edits, find_edits, read_pieces
from .text.mending import mend
from .text.readability import GRADES
from .text.readability import grade as reading_grade
from .text.rules import Rules, find_rules
from .text.segments import segments
from .text.slots import Slot
from .text.words import Word, split_words

WINDOW = 16  # This many batches' worth of segments are sorted by length together.
CPU_SLOTS = 320  # A larger batch is no faster on a CPU, and outgrows its caches.


class Segment(NamedTuple):
    """A stretch of one input that the model edits in one go."""

    number: int  # Which input.
    request: Request
    words: list[Word]
    slots: list[Slot]
    source: list[Slot]  # What the encoder reads: `slots`, unless they are a draft's.
    rules: Rules


class Outcome(NamedTuple):
    """One candidate for one segment."""

    edits: list[Edit]
    iterations: int
    score: float
    steps: list[tuple[list[Edit], list[Edit]]]


class TextEditingPipeline(Pipeline):
    """Edits a text, or a list of them.

    ```python
    editor = pipeline("text-editing", model=editcl_hf.DEFAULT_MODEL)
    editor("The ferry, which was late, was postponed.", ratio=0.6)
    # {"edited_text": "The ferry was postponed.", "iterations": 1,
    #  "edits": [{"op": "delete", "start": 9, "end": 26, "text": "", "score": 0.8383}]}
    ```

    docs/editing.md describes the options. One text can need many rows of the model and many texts share a batch,
    so `__call__` does the batching, and `preprocess`, `_forward` and `postprocess` each take a batch of segments.
    """

    _load_tokenizer = True
    _load_processor = _load_image_processor = _load_feature_extractor = _load_video_processor = False

    def __init__(self, *args: Any, backend: str = "torch", **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        config = self.model.config
        if config.model_type != "editcl":
            raise ValueError(f"the text-editing pipeline needs an EditCL model, and this one is {config.model_type}")
        self.vocabulary = Vocabulary(self.tokenizer, config.whole_words, config.ignore_case)
        self.onnx = load_backend(self.model, backend)

    def save_pretrained(self, save_directory: str | os.PathLike[str], **options: Any) -> None:
        """Save the model with its tokenizer and its code. Transformers' own copying of code cannot follow folders."""
        self.model.own_tokenizer = self.tokenizer
        self.model.save_pretrained(save_directory, **options)
        if not isinstance(self.model, PreTrainedModel):  # A PEFT wrapper saves its adapter alone.
            self.tokenizer.save_pretrained(save_directory)

    def push_to_hub(self, repo_id: str, **options: Any) -> Any:
        """Upload the model with its tokenizer, its code and a card."""
        return self.model.push_to_hub(repo_id, tokenizer=self.tokenizer, **options)

    def _sanitize_parameters(self, **options: Any) -> tuple[dict, dict, dict]:
        return options, {}, {}

    def __call__(self, inputs: Any, *, batch_size: int | None = None, **options: Any) -> Any:
        options = self._preprocess_params | options
        count = options.pop("num_return_sequences", None)
        with_steps, progress = options.pop("return_steps", False), options.pop("progress", None)
        batch_size = (self._batch_size or 16) if batch_size is None else batch_size
        for name, value in (("batch_size", batch_size), ("num_return_sequences", 1 if count is None else count)):
            if not isinstance(value, int) or value < 1:
                raise ValueError(f"{name} must be a whole number of 1 or more, not {value!r}")
        config = self.model.config
        single = isinstance(inputs, str | bytes | Mapping) or not isinstance(inputs, Iterable)
        if single:
            requests = [read_request(inputs, options, config)]
        else:
            requests = [read_request(item, options, config, f"input {i}") for i, item in enumerate(inputs)]
            if not requests:
                read_request("", options | {"protect": None}, config)

        outcomes: list[list[tuple[int, list[Outcome]]]] = [[] for _ in requests]
        total = sum(len(request.text) for request in requests)
        wishes = {"num_return_sequences": count or 1, "return_steps": with_steps}
        jobs = ((batch, self.preprocess(batch) | wishes) for batch in self._batches(requests, batch_size))
        threads = torch.get_num_threads() if self.device.type == "cpu" else 1
        # With `progress` unset, the bar shows on a terminal once the work has taken two seconds.
        hidden = not progress if progress is not None else None if total > 5000 else True
        with tqdm(total=total, desc="Editing", unit="char", unit_scale=True, delay=2, disable=hidden) as bar:
            for (batch, _), output in side_by_side(lambda job: self.forward(job[1]), jobs, threads):
                for segment, candidates in zip(batch, self.postprocess(output, batch), strict=True):
                    outcomes[segment.number].append((segment.words[0].start, candidates))
                bar.update(sum(segment.words[-1].end - segment.words[0].start for segment in batch))
            bar.update(total - bar.n)
        results = [
            _assemble(
                request.text, [candidates for _, candidates in sorted(parts, key=lambda p: p[0])], count, with_steps
            )
            for request, parts in zip(requests, outcomes, strict=True)
        ]
        return results[0] if single else results

    def _segments(self, number: int, request: Request) -> Iterator[Segment]:
        config, source = self.model.config, None
        if request.draft is not None:
            source = self.vocabulary.slots(split_words(request.source))
            if (tokens := sum(len(slot.pieces) for slot in source)) > config.max_source_tokens:
                raise ValueError(
                    f"input {number} has a draft, so its source cannot be split, and its {tokens} tokens are more "
                    f"than this model's {config.max_source_tokens}: pass it sentence by sentence"
                )
        ends = [end for _, end in request.protect]
        for words, cuts in segments(request.text, self.vocabulary, config.max_source_tokens, config.scripts):
            first, last = (bisect.bisect_left(ends, at) for at in (words[0].start, words[-1].end))
            protect, slots = request.protect[first : last + 1] + cuts, self.vocabulary.slots(words)
            rules = find_rules(words, protect, request.decoding.guards)
            if source is None:
                yield Segment(number, request, words, slots, slots, rules)
            else:
                yield Segment(number, request, words, with_origins(slots, source), source, rules)

    def _batches(self, requests: Sequence[Request], size: int) -> Iterator[list[Segment]]:
        """Segments that are decoded alike and are about as long as each other."""
        stream = itertools.chain.from_iterable(itertools.starmap(self._segments, enumerate(requests)))
        while window := list(itertools.islice(stream, WINDOW * size)):
            groups: dict[Any, list[Segment]] = {}
            for segment in sorted(window, key=lambda s: sum(len(slot.pieces) for slot in s.source)):
                groups.setdefault(segment.request.decoding, []).append(segment)
            for group in groups.values():
                while group:
                    # The search's memory grows with the square of the length, so long segments go fewer at a time.
                    longest = max(len(segment.slots) for segment in group[:size])
                    count = min(size, 1 + size * 64**2 // longest**2)
                    if self.device.type == "cpu":
                        count = min(count, 1 + CPU_SLOTS // longest)
                    yield group[:count]
                    group = group[count:]

    def _grades(self, segment: Segment) -> dict[str, int]:
        request = segment.request
        if request.controls["mode"] not in self.model.config.graded_modes:
            return {}
        own = request.text[segment.words[0].start : segment.words[-1].end]
        source = reading_grade(own if request.draft is None else request.source)
        target = request.grade or max(GRADES[0], source - request.decoding.grade_drop)
        return {"source_grade": source, "target_grade": target}

    def preprocess(self, batch: Sequence[Segment]) -> dict[str, Any]:
        """The arguments of `generate`."""
        decoding, device = batch[0].request.decoding, self.model.device
        controls = [self._grades(segment) | segment.request.controls for segment in batch]
        guards = [guard_rows(segment.words, segment.slots, segment.rules) for segment in batch]
        return self.vocabulary.encoder_inputs([segment.source for segment in batch]) | {
            "control_ids": pad([self.model.config.control_ids(values) for values in controls], -1),
            "draft": State.from_slots([segment.slots for segment in batch]).to(device),
            "rules": Guards.stack(guards, device),
            "ratio": [segment.request.ratio for segment in batch],
            "grade": [segment.request.grade for segment in batch],
            "decoding": decoding,
        }

    def _ensure_tensor_on_device(self, inputs: Any, device: Any) -> Any:
        if self.device.type == "cpu":
            return inputs
        if isinstance(inputs, tuple) and hasattr(inputs, "_fields"):
            return type(inputs)(*(self._ensure_tensor_on_device(field, device) for field in inputs))
        return super()._ensure_tensor_on_device(inputs, device)

    def get_inference_context(self) -> Any:
        return torch.inference_mode

    def _forward(self, inputs: dict[str, Any]) -> Any:
        return (self.onnx or self.model).generate(**inputs, return_dict_in_generate=True)

    def postprocess(self, output: Any, batch: Sequence[Segment]) -> list[list[Outcome]]:
        """Each segment's distinct candidates, best first."""
        final, deletions = _rows(output["state"]), output["deletion_scores"].tolist()
        iterations, scores = output["iterations"].tolist(), output["scores"].tolist()
        history: list[list[tuple[Any, Any]]] = [[] for _ in final]
        for step in output["steps"]:
            for row, *states in zip(step.rows.tolist(), _rows(step.repositioned), _rows(step.filled), strict=True):
                history[row].append((states[0], states[1]))
        count, results = len(final) // len(batch), []
        for i, segment in enumerate(batch):
            distinct: dict[str, Outcome] = {}
            for row in range(i * count, (i + 1) * count):
                if scores[row] == -math.inf and distinct:
                    continue
                edits = self._edits(segment, final[row], deletions[row]) if iterations[row] else []
                steps = [
                    (self._edits(segment, a, deletions[row]), self._edits(segment, b, deletions[row]))
                    for a, b in history[row]
                ]
                start, end = segment.words[0].start, segment.words[-1].end
                shifted = [edit | {"start": edit["start"] - start, "end": edit["end"] - start} for edit in edits]
                text = apply_edits(segment.request.text[start:end], shifted)
                distinct.setdefault(text, Outcome(edits, iterations[row], scores[row], steps))
            results.append(sorted(distinct.values(), key=lambda outcome: -outcome.score))
        return results

    def _edits(self, segment: Segment, row: Any, deletions: Sequence[float]) -> list[Edit]:
        words, kinds, protected = segment.words, segment.rules.kinds, segment.rules.protected
        pieces = read_pieces(self.vocabulary, words, kinds, segment.slots, row)
        if segment.request.decoding.mend:
            pieces = mend(pieces, words, kinds, protected)
        by_word = {slot.word: score for slot, score in zip(segment.slots, deletions[1:], strict=False)}
        return find_edits(segment.request.text, words, pieces, list(by_word.values()), protected)


def _rows(state: State) -> list[list[tuple[list[int], int, float]]]:
    fields = zip(state.pieces.tolist(), state.anchors.tolist(), state.scores.tolist(), strict=True)
    return [list(zip(*row, strict=True)) for row in fields]


def _assemble(text: str, parts: Sequence[list[Outcome]], count: int | None, with_steps: bool) -> dict[str, Any]:
    """One input's result from its segments' candidates."""

    def result(outcomes: Sequence[Outcome]) -> dict[str, Any]:
        edits: list[Edit] = []
        moves = 0
        for outcome in outcomes:
            edits += [edit | {"move": moves + edit["move"] + 1} if "move" in edit else edit for edit in outcome.edits]
            moves += len({edit["move"] for edit in outcome.edits if "move" in edit})
        iterations = max((outcome.iterations for outcome in outcomes), default=0)
        return {"edited_text": apply_edits(text, edits), "iterations": iterations, "edits": edits}

    best = [candidates[0] for candidates in parts]
    answer = result(best)
    if count is not None:
        # The best combinations, each as its loss against the best and the segments where it differs.
        choices: list[tuple[float, tuple[tuple[int, int], ...]]] = [(0.0, ())]
        for i, candidates in enumerate(parts):
            others = [(best[i].score - other.score, ((i, k),)) for k, other in enumerate(candidates) if k]
            choices = heapq.nsmallest(count, choices + [(a + b, x + y) for a, x in choices for b, y in others])
        top = sum(outcome.score for outcome in best)
        answer["candidates"] = [
            result([candidates[dict(swaps).get(i, 0)] for i, candidates in enumerate(parts)]) | {"score": top - loss}
            for loss, swaps in choices
        ]
    if with_steps:

        def after(number: int, stage: int) -> str:
            return apply_edits(
                text, (e for o in best for e in (o.steps[number][stage] if number < len(o.steps) else o.edits))
            )

        answer["steps"] = [{"repositioned": after(n, 0), "filled": after(n, 1)} for n in range(answer["iterations"])]
    return answer
