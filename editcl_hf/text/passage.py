"""A segment as the rules read it: its cues and quantities, its pairs of brackets, its sentences and its clauses."""

import bisect
import itertools
import re
from collections.abc import Iterator, Sequence

from .cues import find_cues
from .kinds import Kind, word_kinds
from .quantities import find_quantities
from .sentences import rule_ends
from .words import DASHES, FUNCTION_WORDS, Word

Span = tuple[int, int]  # The first and the last word.

_PARTNERS = {"(": ")", "[": "]", "{": "}", "“": "”", "‘": "’", "«": "»", '"': '"', "'": "'"}
_SUBORDINATORS = frozenset(
    "although because if since though unless until when where whereas which while who whom whose".split()  # noqa: SIM905
)
_CONTRASTS = frozenset(["but", "because", "although", "though", "whereas"])
_CLAUSE_OPENERS = _SUBORDINATORS | {"but", "that"}
_WEAK_OPENERS = frozenset(["and", "or", "with", "as"])
_AFTER_A_CLAUSE = _CONTRASTS | {"so", "which"}


def lowered(text: str) -> str:
    return text.lower().replace("’", "'")


def _clipped(text: str) -> str:
    """Only the ends of a very long word, so that no pattern is slow on it."""
    return text if len(text) <= 64 else text[:32] + text[-32:]


class Passage:
    def __init__(self, words: Sequence[Word]) -> None:
        """There must be a word."""
        self.texts = [_clipped(word.text) for word in words]
        self.lower = [lowered(text) for text in self.texts]
        self.kinds = word_kinds(words)
        spaced = [text + " " * (words[i].end < words[i + 1].start) for i, text in enumerate(self.texts[:-1])]
        self.text = "".join([*spaced, self.texts[-1]])  # One plain space stands for whatever parts two words.
        self._starts = [0, *itertools.accumulate(map(len, spaced))]
        self.cues = list(find_cues(self.lower))
        self.quantities = find_quantities(self.lower)
        self.pairs = self._pair_up()
        firsts = [0, *(bisect.bisect_left(self._starts, end) for end in rule_ends(self.text))]
        firsts = [i for i in firsts if not any(opener < i <= closer for opener, closer in self.pairs)]
        self.sentences = [(first, end - 1) for first, end in zip(firsts, [*firsts[1:], len(words)], strict=True)]

    def __len__(self) -> int:
        return len(self.texts)

    def _pair_up(self) -> list[Span]:
        """Inner pairs come before those that enclose them. An opener that nothing closes is passed over."""
        pairs: list[Span] = []
        waiting: list[int] = []
        for i, text in enumerate(self.texts):
            if self.kinds[i] == Kind.OPEN:
                waiting.append(i)
            elif waiting:
                for depth in reversed(range(0 if self.kinds[i] == Kind.CLOSE else len(waiting) - 1, len(waiting))):
                    if text[-1] == _PARTNERS.get(self.texts[waiting[depth]]):
                        pairs.append((waiting[depth], i))
                        del waiting[depth:]
                        break
            if text == '"' and self.kinds[i] == Kind.CLOSE and (not pairs or pairs[-1][1] != i):
                waiting.append(i)  # It may be an opener with a space after it.
        return pairs

    def at(self, i: int) -> str:
        """Word i in lower case, or nothing beyond either end."""
        return self.lower[i] if 0 <= i < len(self.lower) else ""

    def is_word(self, i: int) -> bool:
        return 0 <= i < len(self.kinds) and self.kinds[i] == Kind.WORD

    def matches(self, pattern: re.Pattern[str]) -> Iterator[Span]:
        """The words that each match touches."""
        for match in pattern.finditer(self.text):
            yield bisect.bisect(self._starts, match.start()) - 1, bisect.bisect_left(self._starts, match.end()) - 1

    def statement(self, i: int) -> Span:
        """The inside of the brackets or quotes around word i, or else its sentence as far as a semicolon or colon."""
        inner = ((opener + 1, closer - 1) for opener, closer in self.pairs if opener < i < closer)
        first, last = next(inner, None) or next(span for span in self.sentences if i <= span[1])
        breaks = [at for at in range(first, last + 1) if self.texts[at] in (";", ":")]
        first = max((at + 1 for at in breaks if at < i), default=first)
        last = min((at - 1 for at in breaks if at > i), default=last)
        while last > i and self.kinds[last] == Kind.STOP:
            last -= 1
        return first, last

    def phrase_end(self, i: int) -> int:
        """The last word before the next punctuation."""
        while self.is_word(i + 1):
            i += 1
        return i

    def clause_start(self, i: int) -> int:
        """An "and" starts a clause only if no noun follows it: "and did not stay", but "cats and dogs do not"."""
        bare = True
        while (
            self.is_word(i - 1)
            and self.lower[i] not in _CLAUSE_OPENERS
            and not (bare and self.lower[i] in _WEAK_OPENERS)
        ):
            i -= 1
            bare &= self.lower[i] in FUNCTION_WORDS
        return i

    def clause(self, i: int) -> Span:
        """The clause of word i. In doubt it is too long, which only makes an edit timid."""
        first, last = self.clause_start(i), self.statement(i)[1]
        # A comma ends a side clause. In a main one it may only part a list: "No cats, dogs or birds are allowed."
        aside = self.lower[first] in _SUBORDINATORS or (first > 0 and self.kinds[first - 1] == Kind.PAUSE)
        for end in range(i + 2, last + 1):
            pause = self.lower[end] == "," or (aside and not self.lower[end].strip(DASHES))
            if self.lower[end] in _CONTRASTS or (pause and (aside or self.at(end + 1) in _AFTER_A_CLAUSE)):
                return first, end - 1 - (self.lower[end - 1] == ",")
        return first, last
