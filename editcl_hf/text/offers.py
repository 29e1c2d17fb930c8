"""The edits that the scorer offers for a sentence: which of them may be made, and what each is worth to a mode."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from .changes import Change
from .permits import permits
from .readability import ari_of_counts, count_letters_and_words
from .rules import Rules
from .words import Word

TYPICAL_SAVING = 20  # characters. A mode's weights are those of an edit that saves this much.
SLIGHTEST_SAVING = 5  # characters. A mode that only shortens does not reword for less.
CLOSE_QUARTERS = 0.93  # Two deletions that touch were each scored with the other's words in place.


class Offer(NamedTuple):
    change: Change
    score: float  # The probability that it is safe.
    slight: float  # Of a deletion, the probability that it is a trim. Of a swap, that an editor would want it.

    @property
    def kind(self) -> str:
        if self.change.new:
            return "split" if self.change.splits else "swap"
        return "trim" if self.slight >= 0.5 else "cut"

    @property
    def risk(self) -> float:
        return -math.log(max(self.score, 1e-9))


class Size(NamedTuple):
    """What a length and a reading grade are made from, or by how much edits lower them."""

    characters: int = 0
    letters: int = 0
    words: int = 0
    sentences: int = 0
    spaced: int = 0  # Words as a limit counts them: all that stands between spaces.
    tokens: int = 0

    @classmethod
    def total(cls, sizes: Iterable["Size"]) -> "Size":
        return cls(*map(sum, zip(*sizes, strict=True)))

    @property
    def ari(self) -> float:
        return ari_of_counts(self.letters, max(self.words, 1), max(self.sentences, 1))

    def plus(self, other: "Size", sign: int = 1) -> "Size":
        return Size(*(own + sign * more for own, more in zip(self, other, strict=True)))


class Taste(NamedTuple):
    """A mode's settings for choosing among offers. docs/editing.md describes them."""

    min_score: float
    trim_weight: float
    cut_weight: float
    swap_weight: float
    split_weight: float
    first_weight: float = 0.0


class Priced(NamedTuple):
    offer: Offer
    saving: Size
    shortening: float  # What its saving is worth to the mode.
    easing: float  # What its plainer words or its split are worth.
    loss: float  # The content that goes, in typical cuts.


def saving(text: str, words: Sequence[Word], change: Change) -> Size:
    """Exact, but for the one character that mending can add or take."""
    first, end, new = change
    old = text[words[first].start : words[end - 1].end]
    if change.splits or (first and not new):
        characters = words[end - 1].end - words[first - 1].end - len(new)
    else:
        characters = len(old) - len(new) + (not new)
    (letters, count), (new_letters, new_count) = count_letters_and_words(old), count_letters_and_words(new)
    return Size(characters, letters - new_letters, count - new_count, -change.splits)


def _price(text: str, words: Sequence[Word], offer: Offer, taste: Taste) -> Priced:
    saved = saving(text, words, offer.change)
    amount = max(saved.characters, 0) / TYPICAL_SAVING
    if offer.change.splits:
        return Priced(offer, saved, 0, taste.split_weight, 0)
    if offer.change.new:
        shortening = taste.trim_weight * amount * offer.slight * (saved.characters >= SLIGHTEST_SAVING)
        return Priced(offer, saved, shortening, taste.swap_weight * offer.slight**0.5, 0)
    # Even a short trim tightens a sentence, hence the root. A cut is worth only the room that it makes.
    loss = (1 - offer.slight) * amount
    return Priced(offer, saved, taste.trim_weight * offer.slight * amount**0.5 + taste.cut_weight * loss, 0, loss)


def _joined(left: Priced, right: Priced) -> Priced:
    (first, _, one), (_, end, other) = left.offer.change, right.offer.change
    change = Change(first, end, f"{one}{' ' * (other[:1] not in '.,;:')}{other}".strip())
    score = left.offer.score * right.offer.score * (1 if change.new else CLOSE_QUARTERS)
    offer = Offer(change, score, min(left.offer.slight, right.offer.slight))
    return Priced(offer, left.saving.plus(right.saving), *(a + b for a, b in zip(left[2:], right[2:], strict=True)))


def admissible(text: str, words: Sequence[Word], rules: Rules, offers: Iterable[Offer], taste: Taste) -> list[Priced]:
    """The offers that reach the floor and keep the rules, and each two that touch as one more.

    A reader sees two edits that touch as one, so together they must reach the floor and keep the rules too.
    """

    def passes(offer: Offer) -> bool:
        return offer.score >= taste.min_score and permits(rules, words, offer.change)

    singles = [_price(text, words, offer, taste) for offer in offers if passes(offer)]
    singles = [one for one in singles if not one.offer.change.new or one.shortening or one.easing]
    starting: dict[int, list[Priced]] = {}
    for one in singles:
        starting.setdefault(one.offer.change.first, []).append(one)
    known = {one.offer.change for one in singles}
    pairs = (
        _joined(left, right)
        for left in singles
        for right in starting.get(left.offer.change.end, ())
        if not right.offer.change.splits
    )
    return singles + [pair for pair in pairs if pair.offer.change not in known and passes(pair.offer)]
