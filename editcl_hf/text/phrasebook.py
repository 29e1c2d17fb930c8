"""The swaps that a model knows, each with how it fared in the training data."""

import json
import math
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from .changes import Change, starts_sentence
from .words import Word, fold

LONGEST_PHRASE = 6  # words
RAREST = 0.02  # A swap that is wanted in a smaller share of its phrase's sentences is not worth scoring.
FEATURES = 14


class Tally(NamedTuple):
    """Counts of sentences. `seen` and `swapped` are the phrase's, and the same for all its swaps."""

    listed: int = 0  # Not of sentences: the word lists that have it.
    marked: int = 0
    safe: int = 0  # Judged so.
    unsafe: int = 0
    seen: int = 0  # Marked sentences that have the phrase.
    swapped: int = 0  # Those that swap it for anything.
    rating: int = 0  # In how many of ten uses a word list expects it to be right, from 1 to 10. 0 if none says.

    @property
    def worth_scoring(self) -> bool:
        support = self.listed + self.marked + self.safe
        return support > 0 and support >= RAREST * (self.seen + 1)

    def features(self, old: str, new: str) -> list[float]:
        shares = [
            (self.marked + 0.3) / (self.seen - self.marked + 1),
            (self.swapped + 0.3) / (self.seen - self.swapped + 1),
            (self.safe + 1) / (self.unsafe + 0.5),
            (len(old) + 1) / (len(new) + 1),
        ]
        flags = [float(self.unsafe == 0), float(new.startswith(".")), float(self.rating == 0)]
        rated = math.log(self.rating / (11 - self.rating)) if self.rating else 0.0
        return [*map(math.log1p, self[:-1]), *map(math.log, shares), *flags, rated]


class Evidence(NamedTuple):
    """What one sentence says about swaps."""

    words: Sequence[Word]
    marked: Sequence[Change] | None  # None if nobody marked it.
    verdicts: Mapping[Change, bool]


def phrase_of(words: Sequence[Word], first: int, end: int) -> str:
    """A capital counts, except at the start of the sentence, so a name is not taken for a common word."""
    texts = [word.text.replace("’", "'") for word in words[first:end]]
    return " ".join([fold(texts[0]) if starts_sentence(words, first) else texts[0], *texts[1:]])


class Phrasebook:
    def __init__(self, swaps: dict[str, dict[str, Tally]] | None = None) -> None:
        self.swaps = swaps or {}
        self._index()

    def _index(self) -> None:
        self._openings = {" ".join(old.split()[:n]) for old in self.swaps for n in range(1, old.count(" ") + 2)}

    def __len__(self) -> int:
        return sum(map(len, self.swaps.values()))

    def to_bytes(self) -> bytes:
        return zlib.compress(json.dumps(self.swaps, sort_keys=True, separators=(",", ":")).encode(), 9)

    @classmethod
    def from_bytes(cls, data: bytes) -> "Phrasebook":
        swaps = json.loads(zlib.decompress(data)) if data else {}
        return cls({old: {new: Tally(*counts) for new, counts in news.items()} for old, news in swaps.items()})

    def _phrases(self, words: Sequence[Word]) -> Iterator[tuple[int, int, str]]:
        for first in range(len(words)):
            for end in range(first + 1, len(words) + 1):
                if (old := phrase_of(words, first, end)) not in self._openings:
                    break
                if old in self.swaps:
                    yield first, end, old

    def _counts(self, evidence: Evidence) -> Counter[tuple[str, str, str]]:
        """One sentence's share of the tallies, as phrase, new words (none for the phrase's own) and field."""
        words, found = evidence.words, set()
        if evidence.marked is not None:
            found |= {(old, "", "seen") for _, _, old in self._phrases(words)}
        for first, end, new in evidence.marked or ():
            if new:
                found |= {(old := phrase_of(words, first, end), "", "swapped"), (old, new, "marked")}
        for (first, end, new), safe in evidence.verdicts.items():
            if new:
                found.add((phrase_of(words, first, end), new, "safe" if safe else "unsafe"))
        return Counter(found)

    def learn(self, sentences: Sequence[Evidence], listed: Mapping[tuple[str, str], Tally] | None = None) -> None:
        """Add these sentences to the tallies, and what a word list says of each phrase and replacement."""
        listed = listed or {}
        counts = Counter({(*pair, name): n for pair, tally in listed.items() for name, n in tally._asdict().items()})
        fresh = {(old, new) for old, new, _ in counts}
        for words, marked, verdicts in sentences:
            fresh |= {(phrase_of(words, *c[:2]), c.new) for c in (*(marked or ()), *verdicts) if c.new}
        for old, new in sorted(fresh):
            if old.count(" ") < LONGEST_PHRASE:
                news = self.swaps.setdefault(old, {})
                news.setdefault(new, Tally(0, 0, 0, 0, *next(iter(news.values()), Tally())[4:6]))
        self._index()
        for evidence in sentences:
            counts.update(self._counts(evidence))
        for old, news in self.swaps.items():
            for new, tally in news.items():
                rerated = tally._replace(rating=0) if counts[old, new, "rating"] else tally
                news[new] = _shift(rerated, old, new, counts, 1)

    def look_up(self, words: Sequence[Word], own: Evidence | None = None) -> dict[Change, list[float]]:
        """The swaps to score in a sentence, with their features.

        A training sentence passes its `own` evidence, which is left out. It then meets the tallies as a new one would.
        """
        counts = self._counts(own) if own else None
        found = {}
        for first, end, old in self._phrases(words):
            for new, tally in self.swaps[old].items():
                tally = _shift(tally, old, new, counts, -1) if counts else tally
                if tally.worth_scoring:
                    found[Change(first, end, new)] = tally.features(old, new)
        return found


def _shift(tally: Tally, old: str, new: str, counts: Counter[tuple[str, str, str]], sign: int) -> Tally:
    owners = ("" if name in ("seen", "swapped") else new for name in Tally._fields)
    keys = zip(owners, Tally._fields, strict=True)
    return Tally(*(n + sign * counts.get((old, *key), 0) for n, key in zip(tally, keys, strict=True)))
