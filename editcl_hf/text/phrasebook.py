"""The swaps that a model knows, each with how it fared in the training data."""

import json
import math
import zlib
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from .changes import Change, starts_sentence
from .words import Word, fold, is_mark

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
        self._openings: Collection[str] = {
            " ".join(old.split()[:n]) for old in self.swaps for n in range(1, old.count(" ") + 2)
        }
        self._scored: dict[str, dict[str, list[float]]] = {}  # The features of the phrases that have been met.

    def __len__(self) -> int:
        return sum(map(len, self.swaps.values()))

    def to_bytes(self) -> bytes:
        return zlib.compress(json.dumps(self.swaps, sort_keys=True, separators=(",", ":")).encode(), 9)

    @classmethod
    def from_bytes(cls, data: bytes) -> "Phrasebook":
        swaps = json.loads(zlib.decompress(data)) if data else {}
        return cls({old: _tallies(news) for old, news in swaps.items()})

    def to_index(self) -> str:
        """For `PackedPhrasebook`. The order of each phrase's swaps is kept."""
        return json.dumps({old: json.dumps(self.swaps.get(old, {})) for old in sorted(self._openings)})

    def _swaps_of(self, old: str) -> Mapping[str, Tally]:
        return self.swaps.get(old, {})

    def _phrases(self, words: Sequence[Word]) -> Iterator[tuple[int, int, str]]:
        """Those that some phrase starts with."""
        texts, opening = [word.text.replace("’", "'") for word in words], True
        for first, text in enumerate(texts):
            old, end = fold(text) if opening else text, first + 1
            opening = opening and is_mark(words[first].text)
            while old in self._openings:
                yield first, end, old
                if end == len(texts):
                    break
                old, end = f"{old} {texts[end]}", end + 1

    def _counts(self, evidence: Evidence) -> Counter[tuple[str, str, str]]:
        """One sentence's share of the tallies, as phrase, new words (none for the phrase's own) and field."""
        words, found = evidence.words, set()
        if evidence.marked is not None:
            found |= {(old, "", "seen") for _, _, old in self._phrases(words) if old in self.swaps}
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
        return {
            Change(first, end, new): features
            for first, end, old in self._phrases(words)
            for new, features in self._worth_scoring(old, counts).items()
        }

    def _worth_scoring(self, old: str, less: Counter[tuple[str, str, str]] | None) -> dict[str, list[float]]:
        if not less and old in self._scored:
            return self._scored[old]
        tallies = ((new, _shift(own, old, new, less, -1) if less else own) for new, own in self._swaps_of(old).items())
        found = {new: tally.features(old, new) for new, tally in tallies if tally.worth_scoring}
        if not less:
            self._scored[old] = found
        return found


class PackedPhrasebook(Phrasebook):
    """For `look_up` alone. It opens at once, since it unpacks a phrase's swaps only when a sentence has the phrase."""

    def __init__(self, index: str) -> None:
        super().__init__()
        self._openings = self._packed = json.loads(index)

    def _swaps_of(self, old: str) -> Mapping[str, Tally]:
        return _tallies(json.loads(self._packed[old]))


def _tallies(news: Mapping[str, Sequence[int]]) -> dict[str, Tally]:
    return {new: Tally(*counts) for new, counts in news.items()}


def _shift(tally: Tally, old: str, new: str, counts: Counter[tuple[str, str, str]], sign: int) -> Tally:
    owners = ("" if name in ("seen", "swapped") else new for name in Tally._fields)
    keys = zip(owners, Tally._fields, strict=True)
    return Tally(*(n + sign * counts.get((old, *key), 0) for n, key in zip(tally, keys, strict=True)))
