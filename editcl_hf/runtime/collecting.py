"""Gathering what the batches say about one input's segments, which arrive in any order."""

from collections.abc import Sequence

from ..search.requests import Request
from ..text.choosing import Chooser, Sentence
from ..text.edits import Edit
from ..text.offers import Offer
from ..text.results import Outcome, Result, assemble
from ..text.selection import Goal
from ..text.suggesting import not_made, offered_edits
from .batching import Segment

LIKELY_TO_THE_HEADS = 0.3  # The score that a suggestion needs under the chain and argmax searches.


class Collector:
    def __init__(self, request: Request, count: int | None, with_steps: bool) -> None:
        self.request, self.count = request, count
        wishes = request.decoding.mending_on, count or 1, with_steps, request.drop_sentences, request.query
        self.chooser = Chooser(request.text, request.taste, request.goal, *wishes)
        # Both by where the segment starts.
        self.decided: dict[int, list[Outcome]] = {}
        self.waiting: dict[int, Sentence] = {}
        self.likely: list[Edit] = []

    def add_outcomes(self, segment: Segment, candidates: list[Outcome]) -> None:
        """Under a limit a segment comes once for each length that was tried, and the choice among them waits."""
        if self.request.suggest:
            edits = candidates[0].edits
            self.likely += [edit for edit in edits if "move" not in edit and edit["score"] >= LIKELY_TO_THE_HEADS]
        if self.chooser.goal.hard:
            known = self.waiting.get(segment.start) or Sentence(segment.words, segment.rules, [])
            seen = [[], *(_changes(outcome) for outcome in known.given)]
            new = [outcome for outcome in candidates[:1] if _changes(outcome) not in seen]
            self.waiting[segment.start] = known._replace(given=[*known.given, *new])
        elif segment.trial is None:
            self.decided[segment.start] = candidates

    def add_offers(self, segment: Segment, offers: Sequence[Offer]) -> None:
        """A length or a grade is the whole text's, so with one the choice waits for the last sentence."""
        chooser = self.chooser
        if self.request.suggest:
            self.likely += offered_edits(
                chooser.text, segment.words, segment.rules, offers, chooser.taste, chooser.mend
            )
        sentence = chooser.sentence(segment.words, segment.rules, offers)
        if chooser.goal == Goal():
            self.decided[segment.start] = chooser.alone(sentence)
        elif sentence.priced or chooser.drop_sentences:
            self.waiting[segment.start] = sentence

    def result(self) -> Result:
        if (starts := sorted(self.waiting)) and not self.request.within_limits:
            self.decided |= zip(starts, self.chooser.together([self.waiting[start] for start in starts]), strict=True)
        parts = [self.decided[start] for start in sorted(self.decided)]
        result = assemble(self.request.text, parts, self.chooser.goal, self.count, self.chooser.with_steps)
        if self.request.suggest:
            result["suggestions"] = not_made(self.request.text, self.likely, result["edits"])
        return result


def _changes(outcome: Outcome) -> list[tuple[int, int, str]]:
    return [(edit["start"], edit["end"], edit["text"]) for edit in outcome.edits]
