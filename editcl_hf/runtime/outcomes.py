"""From the states that `generate` returns to each segment's edits."""

import functools
import math
from collections.abc import Sequence

from ..network.state import State
from ..search.loop import EditCLGenerateOutput
from ..text.edits import Edit, edited_span, find_edits, guess_kind, read_words
from ..text.mending import mend
from ..text.results import Outcome
from ..text.slots import SlotVocabulary
from ..text.vetting import vet
from ..text.words import has_letters, split_words
from .batching import Segment

Slots = list[tuple[list[int], int, float]]  # One row of a state: each slot's tokens, anchor and score.


def read_outcomes(
    output: EditCLGenerateOutput, batch: Sequence[Segment], vocabulary: SlotVocabulary
) -> list[list[Outcome]]:
    """Each segment's distinct candidates, best first."""
    final, deletions = _rows(output["state"]), output["deletion_scores"].tolist()
    iterations, scores = output["iterations"].tolist(), output["scores"].tolist()
    history: list[list[tuple[Slots, Slots]]] = [[] for _ in final]
    for step in output["steps"]:
        for row, *states in zip(step.rows.tolist(), _rows(step.repositioned), _rows(step.filled), strict=True):
            history[row].append((states[0], states[1]))
    count, results = len(final) // len(batch), []
    for i, segment in enumerate(batch):
        distinct: dict[str, Outcome] = {}
        for row in range(i * count, (i + 1) * count):
            if scores[row] == -math.inf and distinct:
                continue
            edits_of = functools.partial(_edits, vocabulary, segment, deletions[row])
            edits = edits_of(final[row]) if iterations[row] else []
            steps = [(edits_of(repositioned), edits_of(filled)) for repositioned, filled in history[row]]
            rounds = iterations[row] if edits else 0
            outcome = Outcome(edits, rounds, scores[row], steps)
            distinct.setdefault(_edited_text(segment, edits), outcome)
        results.append(sorted(distinct.values(), key=lambda outcome: -outcome.score))
    return results


def _rows(state: State) -> list[Slots]:
    fields = zip(state.pieces.tolist(), state.anchors.tolist(), state.scores.tolist(), strict=True)
    return [list(zip(*row, strict=True)) for row in fields]


def _edits(vocabulary: SlotVocabulary, segment: Segment, deletions: Sequence[float], row: Slots) -> list[Edit]:
    words, rules, decoding = segment.words, segment.rules, segment.request.decoding
    edited = read_words(vocabulary, words, rules.kinds, segment.slots, row, decoding.spaced_marks)
    if rules.guards:
        source = split_words(segment.request.source) if segment.request.draft is not None else []
        edited = vet(edited, words, rules, {word.text for word in source})
    edited = mend(edited, words, rules.kinds, rules.protected, decoding.mending_on)
    by_word = {slot.word: score for slot, score in zip(segment.slots, deletions[1:], strict=False)}
    edits = find_edits(segment.request.text, words, edited, list(by_word.values()), rules.protected)
    edits = _sure_enough(edits, segment.request.taste.min_score)
    if not has_letters(_edited_text(segment, edits)):  # The searches take an emoji for a word.
        return []
    return [edit | {"kind": guess_kind(segment.request.text, edit)} for edit in edits]


def _sure_enough(edits: Sequence[Edit], floor: float) -> list[Edit]:
    """A move's two halves stay or go together."""
    unsure = {edit["move"] for edit in edits if "move" in edit and edit["score"] < floor}
    return [edit for edit in edits if edit["score"] >= floor and edit.get("move") not in unsure]


def _edited_text(segment: Segment, edits: Sequence[Edit]) -> str:
    return edited_span(segment.request.text, (segment.start, segment.end), edits)
