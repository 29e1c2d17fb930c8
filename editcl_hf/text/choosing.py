"""From the offers for each sentence of a text to the outcomes that its result is assembled from."""

from collections.abc import Sequence
from typing import NamedTuple

from .offers import Offer, Priced, Taste, admissible
from .rendering import render
from .results import Outcome
from .rules import Rules
from .selection import Goal, Plan, free_plans, goal_plans, share_out, size_of
from .words import Word


class Sentence(NamedTuple):
    words: Sequence[Word]
    rules: Rules
    priced: list[Priced]


class Chooser(NamedTuple):
    """What was asked of one text."""

    text: str
    taste: Taste
    goal: Goal
    mend: bool
    candidates: int = 1
    with_steps: bool = False

    def sentence(self, words: Sequence[Word], rules: Rules, offers: Sequence[Offer]) -> Sentence:
        return Sentence(words, rules, admissible(self.text, words, rules, offers, self.taste))

    def alone(self, sentence: Sentence) -> list[Outcome]:
        """With no goal, a sentence need not wait for the others."""
        plans = free_plans(sentence.priced, self.taste, self.candidates > 1)
        return [self._outcome(sentence, plan) for plan in plans[: self.candidates]]

    def together(self, sentences: Sequence[Sentence]) -> list[list[Outcome]]:
        """Each sentence's candidates, of which the first ones together meet the goal if any can."""
        plans = [
            goal_plans(priced, size_of(self.text[words[0].start : words[-1].end]), self.taste, self.goal)
            for words, _, priced in sentences
        ]
        size = size_of(self.text)
        chosen = share_out(plans, size, self.goal)
        best = list(map(self._outcome, sentences, chosen))
        # Mending can add a character, as from "a" to "an". If that is what fails, allow for one at every edit.
        saved = sum(edit["end"] - edit["start"] - len(edit["text"]) for outcome in best for edit in outcome.edits)
        planned = size.characters - sum(plan.saving.characters for plan in chosen)
        if self.goal.characters is not None and planned <= self.goal.characters < size.characters - saved:
            spare = sum(len(plan.offers) for plan in chosen)
            chosen = share_out(plans, size._replace(characters=size.characters + spare), self.goal)
            best = list(map(self._outcome, sentences, chosen))
        return [
            [first, *(self._outcome(sentence, other) for other in self._runners_up(own, plan))]
            for sentence, own, plan, first in zip(sentences, plans, chosen, best, strict=True)
        ]

    def _runners_up(self, plans: Sequence[Plan], best: Plan) -> list[Plan]:
        """Those that go at least as far, so every candidate fits if the best does."""
        others = [plan for plan in plans if plan.cost > best.cost and plan.progress >= best.progress]
        return others[: self.candidates - 1]

    def _outcome(self, sentence: Sentence, plan: Plan) -> Outcome:
        words, rules, _ = sentence
        edits, steps = render(self.text, words, rules, plan.offers, self.mend), []
        if self.with_steps and edits:
            emptied = [offer._replace(change=offer.change._replace(new="")) for offer in plan.offers]
            steps = [(render(self.text, words, rules, emptied, self.mend), edits)]
        return Outcome(edits, int(bool(edits)), -plan.cost, steps)
