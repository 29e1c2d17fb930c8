"""From marked sentences to the tensors of the scorer's loss."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch

from ..data.marked import labels_of
from ..network.heads import IGNORE
from ..network.scorer import CUT, TRIM, UNMARKED
from ..network.swaps import NO_TALLIES, stack_changes
from ..network.vocabulary import Vocabulary
from ..text.changes import Change, find_change
from ..text.phrasebook import Evidence, Phrasebook
from ..text.slots import Slot
from ..text.words import split_words
from .state_cache import StateCache


class Example(NamedTuple):
    """A row in terms of words."""

    slots: list[Slot]
    evidence: Evidence
    kinds: dict[Change, str]  # Of the marked changes.


class MarksCollator:
    """Makes the labels for a list of rows, each with a `marked` sentence, or a `source` and `verdicts`, or all three.

    For "It [now] is {large|big}." with a verdict that deleting "is" is unsafe, the `marks` of the batch are:

        lengths         [5]                         words and punctuation marks
        span_labels     [1, 5, 5]                   TRIM at [0, 1, 1], UNMARKED at every other span
        places          [[0, 3, 4], [0, 2, 3]]      the phrasebook's swaps, then the judged deletions
        tokens          [[big], []]
        features        [[...], [0, ...]]
        marked_labels   [1, -100]
        safe_labels     [-100, 0]
    """

    def __init__(self, vocabulary: Vocabulary, phrasebook: Phrasebook | None = None) -> None:
        self.vocabulary, self.phrasebook = vocabulary, phrasebook or Phrasebook()
        self.cache: StateCache | None = None
        self.counted: dict[str, Example] = {}  # The rows that the phrasebook has counted, by `key`.
        self._reviews: dict[str, dict[str, np.ndarray]] = {}

    @staticmethod
    def key(row: Mapping[str, Any]) -> str:
        return repr([row.get(name) for name in ("source", "marked", "verdicts")])

    def read(self, row: Mapping[str, Any]) -> Example:
        """What any marking has is marked. A mark that cuts into a word is passed over."""
        source, markings, verdicts = labels_of(row)
        words = split_words(source)
        kinds = {change: m.kind for marks in markings for m in marks if (change := find_change(words, *m[1:]))}
        judged = {
            change: v["safe"] for v in verdicts if (change := find_change(words, v["start"], v["end"], v["text"]))
        }
        return Example(self.vocabulary.slots(words), Evidence(words, list(kinds) if markings else None, judged), kinds)

    def _labelled(self, row: Mapping[str, Any]) -> tuple[Example, dict[str, np.ndarray]]:
        """With the edits to review and their labels. A training row's are kept, since they take a fifth of a step."""
        key = self.key(row)
        if (counted := self.counted.get(key)) is None:
            return (example := self.read(row)), self._review(example.evidence, None)
        if key not in self._reviews:
            self._reviews[key] = self._review(counted.evidence, counted.evidence)
        return counted, self._reviews[key]

    def _review(self, evidence: Evidence, left_out: Evidence | None) -> dict[str, np.ndarray]:
        words, marks, verdicts = evidence
        swaps = self.phrasebook.look_up(words, left_out)
        changes = {change: found for change, found in swaps.items() if marks is not None or change in verdicts}
        changes |= {change: NO_TALLIES for change in verdicts if not change.new}
        stacked = stack_changes(self.vocabulary, [changes])._asdict()
        marked = [change in marks if change.new and marks is not None else IGNORE for change in changes]
        return {name: tensor.numpy() for name, tensor in stacked.items()} | {
            "marked_labels": np.array(marked, dtype=np.int64),
            "safe_labels": np.array([verdicts.get(change, IGNORE) for change in changes], dtype=np.int64),
        }

    def __call__(self, rows: Sequence[Mapping[str, Any]], seed: int | None = None) -> dict[str, Any]:
        """`seed` is for the sake of the pairs' collator. Nothing here is random."""
        examples, reviews = zip(*map(self._labelled, rows), strict=True)
        sources = [example.slots for example in examples]
        labels = {name: torch.from_numpy(np.concatenate([own[name] for own in reviews])) for name in reviews[0]}
        labels["places"][:, 0] = torch.arange(len(rows)).repeat_interleave(
            torch.tensor([len(own["places"]) for own in reviews])
        )
        labels |= {"lengths": torch.tensor(list(map(len, sources))), "span_labels": _span_labels(examples)}
        if self.cache is not None and (states := self.cache.get(sources)) is not None:
            labels["states"] = states
        return self.vocabulary.encoder_inputs(sources) | {"marks": labels}


def _span_labels(examples: Sequence[Example]) -> torch.Tensor:
    width = max(len(example.slots) for example in examples)
    labels = np.full((len(examples), width, width), IGNORE, dtype=np.int64)
    for table, (slots, evidence, kinds) in zip(labels, examples, strict=True):
        if evidence.marked is not None:
            table[np.triu_indices(len(slots))] = UNMARKED
        for (first, end, new), kind in kinds.items():
            if not new:
                table[first, end - 1] = CUT if kind == "cut" else TRIM
    return torch.from_numpy(labels)
