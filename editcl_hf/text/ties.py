"""The words that go only with what they govern."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from .cues import Sense
from .passage import Passage, Span
from .quantities import PERIOD
from .words import is_negation

_AUXILIARIES = frozenset(["do", "does", "did", "can", "could", "will", "would", "should", "may", "might", "must"])
_LEAD_WORDS = frozenset(
    [
        "a",
        "an",
        "the",
        "that",
        "all",
        "every",
        "be",
        "been",
        "have",
        "to",
        "very",
        "also",
        "in",
        "on",
        "for",
        "of",
        "by",
    ]
)
_LINKS = frozenset(["and", "but", "or", "so", "that", "only", "then", "however"])
_CONDITIONS = (Sense.CONDITION, Sense.EXCEPTION, Sense.UNTIL)
_BOUNDS = (Sense.ABOVE, Sense.BELOW, Sense.NEAR, Sense.ONLY)
_RATE = re.compile(rf"per [\w-]+|(?:an?|each|every) {PERIOD}")
_SOURCE_WORDS = frozenset(["according", "view", "opinion", "eyes", "words", "judgement", "judgment"])
_SOURCE = re.compile(
    r"(?i)\baccording to\b|\bin the (?:view|opinion|eyes|words|judge?ment) of\b"
    r"|\bin (?:\S+ ){1,3}?(?<=['’]s )(?:view|opinion)\b"
)
_REPORTS = re.compile(
    r"sa(?:ys?|id)|told|wr(?:ote|ites?)|(?:alleg|argu|believ)e[sd]?|stated"
    r"|(?:claim|insist|assert|contend|maintain|suggest|suspect|report|warn|fear)(?:s|ed)?|thinks?"
)
_NOT_A_SOURCE = frozenset(
    "i we you let's would to the a an as is was be been has have had not that its his her their".split()  # noqa: SIM905
)


class Tie(NamedTuple):
    words: Span
    scope: Span  # What must go if any of them goes.


def _governed_end(passage: Passage, last: int) -> int:
    """The next word that is more than a determiner, an auxiliary or a preposition."""
    while passage.at(last + 1) in _LEAD_WORDS and passage.is_word(last + 2):
        last += 1
    return last + passage.is_word(last + 1)


def negations(passage: Passage) -> Iterator[Tie]:
    """A negation goes with its clause. "Without" needs only its phrase, unless it limits another negation."""
    negative = [cue for cue in passage.cues if cue.sense == Sense.NEGATION]
    for first, last, _ in negative:
        word, clause = passage.lower[first], passage.clause(first)
        if word == "without" and not any(clause[0] <= cue.first < first for cue in negative):
            clause = first, max(passage.phrase_end(last), _governed_end(passage, last))
        elif not is_negation(word):
            clause = max(clause[0], first - 1), clause[1]
        yield Tie((first - (word == "not" and passage.at(first - 1) in _AUXILIARIES), last), clause)


def idioms(passage: Passage) -> Iterator[Tie]:
    """Half of "not only" or "a few" would say the opposite."""
    return (Tie((first, last), (first, last)) for first, last, sense in passage.cues if sense == Sense.IDIOM)


def _opens_statement(passage: Passage, i: int) -> bool:
    first = passage.statement(i)[0]
    return passage.at(i - 1) in _LINKS - {"only"} or all(
        passage.lower[at] in _LINKS or not passage.is_word(at) for at in range(first, i)
    )


def conditions(passage: Passage) -> Iterator[Tie]:
    """A condition or an exception goes with the statement that it limits, which may come before it or after."""
    for first, last, sense in passage.cues:
        if sense in _CONDITIONS:
            first -= passage.at(first - 1) == "only"
            end = passage.phrase_end(last)
            if _opens_statement(passage, first):
                scope = first, passage.clause(min(end + 2, passage.statement(last)[1]))[1]
            else:
                scope = passage.clause_start(first - 1 - (not passage.is_word(first - 1))), end
            yield Tie((first, last), (max(scope[0], 0), max(scope[1], end)))


def conditioned(passage: Passage) -> Iterator[Span]:
    """What a split would cut from its condition: a statement that opens with one, and the edge of a later one."""
    for first, last, sense in passage.cues:
        if sense in _CONDITIONS and not _opens_statement(passage, first):
            yield first - 1 - (not passage.is_word(first - 1)), passage.phrase_end(last)
    firsts = [cue.first for cue in passage.cues if cue.sense in _CONDITIONS]
    firsts += [i for i, word in enumerate(passage.lower) if word in ("when", "whenever", "once", "should", "where")]
    for first in firsts:
        if _opens_statement(passage, first) and (passage.lower[first] != "should" or not passage.is_word(first - 1)):
            yield first, passage.statement(first)[1]


def governors(passage: Passage) -> Iterator[Span]:
    """Each word that would be left hanging without its phrase, and that phrase's end: "if", "according to"."""
    cues = [cue.last for cue in passage.cues if cue.sense in _CONDITIONS]
    for last in (*cues, *(last for _, last in _sources(passage))):
        if passage.is_word(last + 1):
            yield last, passage.phrase_end(last)


def bounds(passage: Passage) -> Iterator[Tie]:
    """A bound and its number go together: "at least 40", "18 or older". "Only" and "almost" go with the next word."""
    for first, last, sense in passage.cues:
        if sense in _BOUNDS:
            trailing = passage.lower[first] == "or"
            near = (a for a in passage.quantities if (first - 3 <= a[1] < first if trailing else a[0] == last + 1))
            if amount := next(near, None):
                scope = min(first, amount[0]), max(last, amount[1])
                yield Tie((first, last) if trailing else scope, scope)
                if passage.at(scope[1] + 1) == "of":  # Without "about half of", it would be all of them.
                    yield Tie((first, last), (first, _governed_end(passage, scope[1])))
            elif not trailing:
                end = _governed_end(passage, last)
                yield Tie((first, last), (first - (end == last and passage.is_word(first - 1)), end))


def hedges(passage: Passage) -> Iterator[Tie]:
    """A hedge goes with the word that it softens, or with the whole statement if it stands apart."""
    for first, last, sense in passage.cues:
        if sense == Sense.HEDGE and not (passage.texts[first] == "May" and first):
            apart = not passage.is_word(last + 1) or passage.statement(first)[0] == first
            yield Tie((first, last), passage.statement(first) if apart else (first, _governed_end(passage, last)))


def _sources(passage: Passage) -> Iterator[Span]:
    if not _SOURCE_WORDS.isdisjoint(passage.lower):
        yield from passage.matches(_SOURCE)


def attributions(passage: Passage) -> Iterator[Tie]:
    """Who says so goes only with what is said: "according to X", "X claims that", a closing ", X said"."""
    for first, last in _sources(passage):
        start, end = passage.statement(first)
        if passage.is_word(first - 1) and passage.lower[first - 1] not in _LINKS:
            start, end = passage.clause_start(first), last
        yield Tie((first, last), (start, end))
    for i, word in enumerate(passage.lower):
        if _REPORTS.fullmatch(word) and passage.texts[i].islower() and passage.at(i - 1) not in _NOT_A_SOURCE:
            (first, last), start = passage.statement(i), passage.clause_start(i)
            tag = start > first and not passage.is_word(start - 1) and passage.lower[start] not in _LINKS
            closes = word in ("says", "said") and passage.is_word(i + 1) if i == start else not passage.is_word(i + 1)
            if tag and i - start <= 4 and closes:
                yield Tie((max(start, i - 1), i), (max(first, passage.clause_start(max(first, start - 2))), i))
            elif passage.is_word(i - 1) and (passage.at(i + 1) == "that" or word in ("say", "says", "said")):
                yield Tie((i, i), (i, min(last, _governed_end(passage, i))))


def amounts(passage: Passage) -> Iterator[Tie]:
    """The words that say what a number measures: "rose 12% *to* $4 billion", "*from* 3 *to* 5", "£70 *a week*"."""
    bound_starts = {cue.last + 1: cue.first for cue in passage.cues if cue.sense in _BOUNDS}
    origin = None  # The "from" of the amount before, and that amount's end.
    for first, last in passage.quantities:
        link = bound_starts.get(first, first) - 1
        if passage.at(link) in ("to", "by", "from", "between"):
            if origin and origin[1] == link - 1 and passage.lower[link] == "to":
                yield Tie((link, last), (origin[0], last))
            yield Tie((link, link), (link, last))
        origin = (link, last) if passage.at(link) == "from" else None
        for end in (last, last + passage.is_word(last + 1)):
            if _RATE.fullmatch(f"{passage.at(end + 1)} {passage.at(end + 2)}"):
                yield Tie((end + 1, end + 2), (first, end + 2))


def brackets(passage: Passage) -> Iterator[Tie]:
    for pair in passage.pairs:
        for i in pair:
            yield Tie((i, i), pair)
