"""Gathering what the batches say about one input's segments, which arrive in any order."""

from collections.abc import Sequence

from ..search.requests import Request
from ..text.choosing import Chooser, Sentence
from ..text.offers import Offer
from ..text.results import Outcome, Result, assemble
from ..text.selection import Goal
from .batching import Segment


class Collector:
    def __init__(self, request: Request, count: int | None, with_steps: bool) -> None:
        self.request, self.count = request, count
        self.chooser = Chooser(request.text, request.taste, request.goal, request.decoding.mend, count or 1, with_steps)
        # Both by where the segment starts.
        self.decided: dict[int, list[Outcome]] = {}
        self.waiting: dict[int, Sentence] = {}

    def add_outcomes(self, segment: Segment, candidates: list[Outcome]) -> None:
        self.decided[segment.start] = candidates

    def add_offers(self, segment: Segment, offers: Sequence[Offer]) -> None:
        """A length or a grade is the whole text's, so with one the choice waits for the last sentence."""
        sentence = self.chooser.sentence(segment.words, segment.rules, offers)
        if self.chooser.goal == Goal():
            self.decided[segment.start] = self.chooser.alone(sentence)
        elif sentence.priced:
            self.waiting[segment.start] = sentence

    def result(self) -> Result:
        if starts := sorted(self.waiting):
            self.decided |= zip(starts, self.chooser.together([self.waiting[start] for start in starts]), strict=True)
        parts = [self.decided[start] for start in sorted(self.decided)]
        return assemble(self.request.text, parts, self.chooser.goal, self.count, self.chooser.with_steps)
