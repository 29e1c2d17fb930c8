"""What an edit may not do to a text, word by word.

Every rule has one form: a word can be deleted only together with its whole scope. A bracket's scope reaches to its
partner, and a negation's is its clause. Gap i comes before word i.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from .kinds import Kind, word_kinds
from .words import Word, is_negation

_SUBORDINATORS = frozenset(
    "although because if since though unless until when where whereas which while who whom whose".split()  # noqa: SIM905
)
_AUXILIARIES = frozenset(["do", "does", "did", "can", "could", "will", "would", "should", "may", "might", "must"])
_CONTRASTS = frozenset(["but", "because", "although", "though", "whereas"])
_PARTNERS = {"(": ")", "[": "]", "{": "}", "“": "”", "‘": "’", "«": "»", '"': '"', "'": "'"}
_SCALE = re.compile(r"(?i)hundred|thousand|million|billion|trillion|percent|%|\d+/\d+|\d{3}")


class Rules(NamedTuple):
    """Worked out once for a segment. The searches' tensors, the mending and the edits all read these."""

    kinds: list[Kind]
    scopes: list[tuple[int, int]]  # For each word, the first and the last word that must go if it goes.
    protected: set[int]  # The words that the user asked to leave exactly as they are.
    kept: set[int]  # The words that are never deleted: those, and the mark that ends the text.
    sealed: set[int]  # The gaps that take no insertion.
    guards: bool  # Whether the built-in rules hold. If so, a word of several slots also stays whole.


def find_rules(words: Sequence[Word], protect: Sequence[tuple[int, int]] = (), guards: bool = True) -> Rules:
    """`protect` holds spans of characters, and `guards` adds the built-in rules to them."""
    kinds = word_kinds(words)
    protected, sealed = protected_words(words, protect)
    rules = Rules(kinds, [(i, i) for i in range(len(words))], protected, set(protected), sealed, guards)
    if guards and words:
        for add_rule in (_tie_pairs, _tie_negations, _tie_numbers, _keep_last_stop):
            add_rule(rules, words)
    return rules


def protected_words(words: Sequence[Word], spans: Sequence[tuple[int, int]]) -> tuple[set[int], set[int]]:
    """The words that these character spans touch, and the gaps inside the spans. Gap i comes before word i."""
    if not spans or not words:
        return set(), set()
    gaps = list(zip([words[0].start, *(w.end for w in words)], [*(w.start for w in words), words[-1].end], strict=True))
    sealed = {i for i, (left, right) in enumerate(gaps) for start, end in spans if start < right and end > left}
    touched = {i for i, word in enumerate(words) for start, end in spans if start < word.end and end > word.start}
    return touched | {i for gap in sealed for i in (gap - 1, gap) if 0 <= i < len(words)}, sealed


def _tie(rules: Rules, word: int, first: int, last: int) -> None:
    """Widen a word's scope."""
    rules.scopes[word] = min(first, rules.scopes[word][0]), max(last, rules.scopes[word][1])


def _tie_pairs(rules: Rules, words: Sequence[Word]) -> None:
    for opener, closer in _pairs(words, rules.kinds):
        _tie(rules, opener, opener, closer)
        _tie(rules, closer, opener, closer)


def _tie_negations(rules: Rules, words: Sequence[Word]) -> None:
    for i, word in enumerate(words):
        if is_negation(word.text):
            clause = _clause(words, rules.kinds, i)
            _tie(rules, i, *clause)
            if i and word.text == "not" and words[i - 1].text.lower() in _AUXILIARIES:
                _tie(rules, i - 1, *clause)


def _tie_numbers(rules: Rules, words: Sequence[Word]) -> None:
    """A number such as "2 million" or "1 1/2" goes whole, and takes nothing between its parts."""
    for i in range(1, len(words)):
        if _SCALE.fullmatch(words[i].text) and words[i - 1].text[-1].isdigit():
            _tie(rules, i, rules.scopes[i - 1][0], i)
            for part in range(rules.scopes[i][0], i):
                _tie(rules, part, rules.scopes[i][0], i)
            rules.sealed.add(i)


def _keep_last_stop(rules: Rules, words: Sequence[Word]) -> None:
    last = max((i for i, kind in enumerate(rules.kinds) if kind != Kind.CLOSE), default=0)
    if words[last].text[-1] in ".!?":
        rules.kept.add(last)


def _pairs(words: Sequence[Word], kinds: Sequence[Kind]) -> list[tuple[int, int]]:
    pairs: list[tuple[int, int]] = []
    waiting: list[int] = []
    for i, word in enumerate(words):
        if waiting and kinds[i] != Kind.OPEN and word.text[-1] == _PARTNERS.get(words[waiting[-1]].text):
            pairs.append((waiting.pop(), i))
        elif kinds[i] == Kind.OPEN:
            waiting.append(i)
    return pairs


def _clause(words: Sequence[Word], kinds: Sequence[Kind], negation: int) -> tuple[int, int]:
    """The words that must go if the negation goes. In doubt it is too many, which only makes the edit timid."""
    lower = [word.text.lower() for word in words]
    first = negation
    while first and kinds[first - 1] == Kind.WORD and lower[first] not in _SUBORDINATORS | {"but"}:
        first -= 1
    # A comma ends a side clause. In a main one it may only part a list: "No cats, dogs or birds are allowed."
    aside = lower[first] in _SUBORDINATORS
    for end in range(negation + 2, len(words)):
        stops = kinds[end] == Kind.STOP or lower[end] in (";", ")") or lower[end] in _CONTRASTS
        following = lower[end + 1] if end + 1 < len(words) else ""
        if stops or (lower[end] == "," and (aside or following in _CONTRASTS | {"so", "which"})):
            return first, end - 1
    return first, len(words) - 1
