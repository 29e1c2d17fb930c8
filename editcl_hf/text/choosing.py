"""From the offers for each sentence of a text to the outcomes that its result is assembled from."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from .dropping import drop_edits, standings
from .edits import Edit, apply_edits, edited_span
from .offers import Offer, Priced, Size, Taste, admissible
from .rendering import render
from .results import Outcome
from .rules import Rules
from .selection import EDIT_COST, Goal, Plan, free_plans, goal_plans, share_out, size_of
from .words import Word

ROUNDS = 8  # Of choosing and measuring. Each aims lower by at least twice as much as the last.


class Sentence(NamedTuple):
    words: Sequence[Word]
    rules: Rules
    priced: list[Priced]
    given: Sequence[Outcome] = ()  # Under the chain and argmax searches, what they made of it at several lengths.

    @property
    def span(self) -> tuple[int, int]:
        return self.words[0].start, self.words[-1].end


class Chooser(NamedTuple):
    """What was asked of one text."""

    text: str
    taste: Taste
    goal: Goal
    mend: bool | frozenset[str]
    candidates: int = 1
    with_steps: bool = False
    drop_sentences: bool = False
    query: str | None = None

    def sentence(self, words: Sequence[Word], rules: Rules, offers: Sequence[Offer]) -> Sentence:
        """A mode that gives cuts no weight makes them only to reach a length."""
        if not self.taste.cut_weight and not self.goal.lengths:
            offers = [offer for offer in offers if offer.kind != "cut"]
        priced = admissible(self.text, words, rules, offers, self.taste)
        if self.goal.words is not None or self.goal.tokens is not None:
            priced = [one._replace(saving=self._counted(words, one)) for one in priced]
        return Sentence(words, rules, priced)

    def _counted(self, words: Sequence[Word], priced: Priced) -> Size:
        """Its saving, with the words and tokens of a limit, which are counted between its neighbours."""
        first, end, new = priced.offer.change
        left, right = words[max(first - 1, 0)].start, words[min(end, len(words) - 1)].end
        before, after = self.text[left : words[first - 1].end] if first else "", self.text[words[end - 1].end : right]
        written = f"{before}{' ' * (new[:1] not in '.,;:')}{new}{after}".strip()
        old, now = self.goal.size(self.text[left:right]), self.goal.size(written)
        return priced.saving._replace(spaced=old.spaced - now.spaced, tokens=old.tokens - now.tokens)

    def alone(self, sentence: Sentence) -> list[Outcome]:
        """With no goal, a sentence need not wait for the others."""
        plans = free_plans(sentence.priced, self.taste, self.candidates > 1)
        plans = _leaving_a_word(plans, size_of(self.text[slice(*sentence.span)]))
        return [self._outcome(sentence, plan) for plan in plans[: self.candidates]]

    def together(self, sentences: Sequence[Sentence]) -> list[list[Outcome]]:
        """Each sentence's candidates, of which the first ones together meet the goal if any can."""
        size = self.goal.size(self.text)
        plans = self._plans(sentences, self.goal.pressing(size))
        chosen, best, reached = self._fit(sentences, plans, size)
        length_alone = self.goal._replace(grade=None)
        if self.goal.hard and self.goal.grade is not None and not length_alone.met(reached):
            return self._replace(goal=length_alone).together(sentences)
        return [
            [first, *(self._outcome(sentence, other) for other in self._runners_up(own, plan))]
            for sentence, own, plan, first in zip(sentences, plans, chosen, best, strict=True)
        ]

    def _plans(self, sentences: Sequence[Sentence], goal: Goal) -> list[list[Plan]]:
        texts = [self.text[slice(*sentence.span)] for sentence in sentences]
        sizes = list(map(goal.size, texts))
        plans = [
            _leaving_a_word(goal_plans(sentence.priced, size, self.taste, goal), size)
            + [self._given_plan(sentence, number, size, goal) for number in range(len(sentence.given))]
            for sentence, size in zip(sentences, sizes, strict=True)
        ]
        if self.drop_sentences:
            protected = [bool(sentence.rules.protected) for sentence in sentences]
            for number, (price, care, score) in enumerate(standings(texts, protected, self.query)):
                own = [Plan()] if care is None else [plan._replace(cost=plan.cost * care) for plan in plans[number]]
                if price is not None:
                    saving = sizes[number].plus(Size(characters=1))
                    progress = goal.shortening(saving)
                    own.append(Plan(price * progress, progress, saving, dropped=score))
                plans[number] = own
        return plans

    def _given_plan(self, sentence: Sentence, number: int, size: Size, goal: Goal) -> Plan:
        """The heads' score of an edit is a mean over its words, so its risk counts once for each."""
        edits = sentence.given[number].edits
        saving = size.plus(goal.size(edited_span(self.text, sentence.span, edits)), -1)
        cost = sum(EDIT_COST - math.log(max(edit["score"], 1e-4)) * self._extent(edit) for edit in edits)
        return Plan(cost, goal.progress(saving, size), saving, given=number)

    def _extent(self, edit: Edit) -> int:
        return max(1, len(self.text[edit["start"] : edit["end"]].split()))

    def _fit(
        self, sentences: Sequence[Sentence], plans: Sequence[Sequence[Plan]], size: Size
    ) -> tuple[list[Plan], list[Outcome], Size]:
        """Savings do not quite add up: "a" becomes "an", and tokens merge. So the text that results is measured."""
        length_alone, margin = self.goal._replace(grade=None), Size()
        for _ in range(ROUNDS):
            chosen = share_out(plans, size.plus(margin), self.goal)
            outcomes = self._outcomes(sentences, chosen)
            reached = self.goal.size(apply_edits(self.text, (edit for one in outcomes for edit in one.edits)))
            planned = size.plus(margin).plus(Size.total(plan.saving for plan in chosen), -1)
            if length_alone.met(reached) or not length_alone.met(planned):
                break
            missed = reached.plus(planned, -1)
            margin = Size(
                **{
                    unit: getattr(margin, unit) + max(getattr(margin, unit), getattr(missed, unit))
                    for unit in self.goal.lengths
                }
            )
        return chosen, outcomes, reached

    def _runners_up(self, plans: Sequence[Plan], best: Plan) -> list[Plan]:
        """Those that go at least as far, so every candidate fits if the best does."""
        others = [p for p in plans if p.cost > best.cost and p.progress >= best.progress and p.dropped is None]
        return sorted(others, key=lambda plan: plan.cost)[: self.candidates - 1]

    def _outcomes(self, sentences: Sequence[Sentence], chosen: Sequence[Plan]) -> list[Outcome]:
        pairs = list(zip(sentences, chosen, strict=True))
        drops = iter(drop_edits(self.text, {one.span: plan.dropped for one, plan in pairs if plan.dropped is not None}))
        return [
            self._outcome(sentence, plan) if plan.dropped is None else Outcome([next(drops)], 1, -plan.cost, [])
            for sentence, plan in pairs
        ]

    def _outcome(self, sentence: Sentence, plan: Plan) -> Outcome:
        if plan.given is not None:
            return sentence.given[plan.given]._replace(score=-plan.cost)
        words, rules = sentence.words, sentence.rules
        edits, steps = render(self.text, words, rules, plan.offers, self.mend), []
        if self.with_steps and edits:
            emptied = [offer._replace(change=offer.change._replace(new="")) for offer in plan.offers]
            steps = [(render(self.text, words, rules, emptied, self.mend), edits)]
        return Outcome(edits, int(bool(edits)), -plan.cost, steps)


def _leaving_a_word(plans: Sequence[Plan], size: Size) -> list[Plan]:
    """Deletions that each leave a word can together leave only an emoji or a symbol."""
    return [plan for plan in plans if not plan.offers or plan.saving.words < size.words] or [Plan()]
