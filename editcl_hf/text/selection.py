"""How many of the safe edits to make, given the mode, a length, a grade and a floor.

A *plan* is a set of one sentence's edits that do not touch. With no length or grade to reach, each sentence takes
every edit that is worth its risk, and one with nothing safe to change is left alone. With one, the sentences share
the work: it goes wherever in the whole text it is safest, and stops once the text fits.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from .offers import TYPICAL_SAVING, Offer, Priced, Size, Taste
from .readability import GRADES, count_letters_and_words, count_sentences

BOLDEST = 0.05  # A lower floor admits more offers, but makes a mode no keener on them.
LOSS_COST = 0.02  # In nats of risk for a typical cut, so that trims go before cuts.
EDIT_COST = 0.005  # No edit is made for nothing.
SPARE_ROOM = 0.1  # The share of a length that may go unused at little cost.
WASTE_COST = 40.0  # In nats for the whole length, beyond that share.
LEVELS = 64  # A sentence keeps its cheapest plan for each of about this many amounts of progress.
UNIT_CHARACTERS = {"characters": 1, "spaced": 6, "tokens": 4.5}  # Roughly, to weigh one limit against another.


class Plan(NamedTuple):
    cost: float = 0.0  # In nats. Negative where the mode wants these edits.
    progress: float = 0.0  # Towards the goal, in typical edits.
    saving: Size = Size()
    offers: tuple[Offer, ...] = ()
    given: int | None = None  # Instead of offers, the number of an outcome of the chain or argmax search.
    dropped: float | None = None  # Or the whole sentence goes, with this score.


class Goal(NamedTuple):
    """For a whole text."""

    characters: int | None = None
    grade: int | None = None
    words: int | None = None
    tokens: int | None = None
    count_tokens: Callable[[str], int] | None = None
    hard: bool = False  # A limit, rather than a ratio: it holds under any search, and no needless edit is made.

    @property
    def lengths(self) -> dict[str, int]:
        """The most that each field of a `Size` may be."""
        most = {"characters": self.characters, "spaced": self.words, "tokens": self.tokens}
        return {unit: length for unit, length in most.items() if length is not None}

    def size(self, text: str) -> Size:
        size = size_of(text)
        return size._replace(tokens=self.count_tokens(text)) if self.count_tokens else size

    def fits(self, text: str) -> bool:
        return self == Goal() or self.met(self.size(text))

    def met(self, size: Size) -> bool:
        if any(getattr(size, unit) > most for unit, most in self.lengths.items()):
            return False
        return self.grade is None or self.grade == GRADES[-1] or not size.words or size.ari < self.grade + 0.5

    def pressing(self, size: Size) -> "Goal":
        """Without the limits that a text of this size keeps already, if it breaks another."""
        broken = {unit: most for unit, most in self.lengths.items() if getattr(size, unit) > most} or self.lengths
        return self._replace(
            characters=broken.get("characters"), words=broken.get("spaced"), tokens=broken.get("tokens")
        )

    def shortening(self, saving: Size) -> float:
        """In typical edits."""
        saved = [getattr(saving, unit) * UNIT_CHARACTERS[unit] for unit in self.lengths]
        return sum(saved) / max(len(saved), 1) / TYPICAL_SAVING

    def progress(self, saving: Size, size: Size) -> float:
        """For a sentence of this size, which moves the text's grade by its share of the words."""
        if self.grade is None or (after := size.plus(saving, -1)).words < 1:
            return self.shortening(saving)
        return self.shortening(saving) + (size.ari - after.ari) * size.words / TYPICAL_SAVING

    def waste(self, size: Size) -> float:
        """The cost of being shorter than was asked."""
        used = [getattr(size, unit) / most for unit, most in self.lengths.items() if most]
        return WASTE_COST * max(0.0, 1 - SPARE_ROOM - max(used)) if used and self.grade is None else 0.0


def size_of(text: str) -> Size:
    return Size(len(text), *count_letters_and_words(text), count_sentences(text), len(text.split()))


def _plans(steps: Sequence[tuple[Priced, float, float]], step_size: float) -> list[Plan]:
    """The cheapest plan for each level of progress, and the one that goes furthest, from edits with both figures."""
    ending: dict[int, list[tuple[Priced, float, float]]] = {}
    for step in steps:
        ending.setdefault(step[0].offer.change.end, []).append(step)
    # Entry n holds the plans that leave word n and all after it alone, as cost, progress and edits.
    upto: list[dict[float, tuple[float, float, tuple[Priced, ...]]]] = [{0: (0.0, 0.0, ())}]
    for end in range(1, max(ending, default=0) + 1):
        best = dict(upto[-1]) if end in ending else upto[-1]
        for priced, cost, progress in ending.get(end, ()):
            for before, reached, edits in upto[max(priced.offer.change.first - 1, 0)].values():
                level = round((reached + progress) / step_size)
                if level not in best or before + cost < best[level][0]:
                    best[level] = before + cost, reached + progress, (*edits, priced)
                dearest, furthest, _ = best.get(math.inf, (-math.inf, 0.0, ()))
                if (reached + progress, -before - cost) > (furthest, -dearest):
                    best[math.inf] = before + cost, reached + progress, (*edits, priced)
        upto.append(best)
    return [
        Plan(cost, progress, Size.total(e.saving for e in edits), tuple(e.offer for e in edits))
        for cost, progress, edits in sorted(dict.fromkeys(upto[-1].values()), key=lambda found: found[0])
    ]


def _tolerance(taste: Taste) -> float:
    """The risk that an edit of worth 1 may carry."""
    return -math.log(max(taste.min_score, BOLDEST))


def free_plans(priced: Sequence[Priced], taste: Taste, several: bool = False) -> list[Plan]:
    """With no goal: the best plan first, and if `several` the best of other lengths after it."""
    tolerance = _tolerance(taste)
    steps = [
        (one, one.offer.risk - tolerance * (one.shortening + one.easing), one.saving.characters * several)
        for one in priced
    ]
    plans = _plans([step for step in steps if several or step[1] < 0], 1)
    if not taste.first_weight:
        return plans
    # Tightening a sentence at all is worth something too, so its best edit may be made where a second would not.
    if not several and (wanted := [step for step in steps if step[0].shortening or step[0].easing]):
        one, cost, _ = min(wanted, key=lambda step: step[1])
        plans += [Plan(cost, 0.0, one.saving, (one.offer,))] * (cost >= 0)
    bonus = tolerance * taste.first_weight
    return sorted((plan._replace(cost=plan.cost - bonus * bool(plan.offers)) for plan in plans), key=lambda p: p.cost)


def goal_plans(priced: Sequence[Priced], size: Size, taste: Taste, goal: Goal) -> list[Plan]:
    """For a sentence of this size: plans from the cheapest to the one that goes furthest towards the goal."""
    # A ratio is no reason to leave out the plain words of a mode that wants them. A grade or a limit says when to stop.
    keenness = _tolerance(taste) * (goal.grade is None and not goal.hard)
    steps = [
        (
            one,
            one.offer.risk + EDIT_COST + LOSS_COST * one.loss - keenness * one.easing,
            goal.progress(one.saving, size),
        )
        for one in priced
        if goal.lengths or one.offer.kind != "cut" or taste.cut_weight
    ]
    return _plans(steps, max(size.characters, LEVELS) / LEVELS / TYPICAL_SAVING * (1 if goal.grade is None else 3))


def share_out(plans: Sequence[Sequence[Plan]], size: Size, goal: Goal) -> list[Plan]:
    """A plan for each sentence, so that a text of this size meets the goal cheaply, or else comes nearest to it."""

    def result(chosen: Sequence[Plan]) -> Size:
        return size.plus(Size.total(plan.saving for plan in chosen), -1)

    chosen = _at_least_price(plans, lambda chosen: goal.met(result(chosen)))
    total = result(chosen)
    # One price for all usually goes too far, so each sentence in turn takes back what it can.
    for number in sorted(range(len(plans)), key=lambda number: -chosen[number].cost):
        without = total.plus(chosen[number].saving)
        sizes = [(plan, without.plus(plan.saving, -1)) for plan in plans[number]]
        if fitting := [(plan, size) for plan, size in sizes if goal.met(size)]:
            chosen[number], total = min(fitting, key=lambda found: found[0].cost + goal.waste(found[1]))
        elif not goal.lengths:  # Progress to a grade was reckoned sentence by sentence, which is not exact.
            chosen[number], total = min(sizes, key=lambda found: found[1].ari)
    return chosen


def _at_least_price(plans: Sequence[Sequence[Plan]], enough: Callable[[list[Plan]], bool]) -> list[Plan]:
    """Each sentence's best plan when progress is paid the lowest price that brings enough of it."""
    table = np.zeros((2, len(plans), max(map(len, plans), default=1)))
    table[0] = np.inf
    for number, own in enumerate(plans):
        table[:, number, : len(own)] = np.transpose([(plan.cost, plan.progress) for plan in own])

    def at(price: float) -> list[Plan]:
        return [own[best] for own, best in zip(plans, (table[0] - price * table[1]).argmin(1), strict=True)]

    if enough(free := at(0)):
        return free
    low, high = 1e-4, 1e6
    while high > 1.02 * low:
        price = math.sqrt(low * high)
        low, high = (low, price) if enough(at(price)) else (price, high)
    return at(high)
