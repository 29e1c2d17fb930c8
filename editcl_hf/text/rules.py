"""What an edit may not do to a text, word by word.

Most rules have one form: a word can be deleted only together with its whole scope. A bracket's scope reaches to its
partner, and a negation's is its clause. Gap i comes before word i.
"""

from collections.abc import Callable, Iterable, Sequence, Set
from typing import NamedTuple

from .kinds import Kind, word_kinds
from .passage import Passage, Span
from .switches import GUARDS
from .tags import elements, tags
from .ties import (
    Tie,
    amounts,
    attributions,
    bounds,
    brackets,
    conditioned,
    conditions,
    governors,
    hedges,
    idioms,
    negations,
)
from .wholes import citations, code, maths, names, numbers, placeholders, quotations, references
from .words import Word


class Rules(NamedTuple):
    """Worked out once for a segment. The searches' tensors, the mending and the edits all read these."""

    kinds: list[Kind]
    scopes: list[Span]  # For each word, the first and the last word that must go if it goes.
    protected: set[int]  # The words that the user asked to leave exactly as they are.
    kept: set[int]  # The words that are never deleted: those, and the marks that end a sentence or a lead-in.
    sealed: set[int]  # The gaps that take no insertion.
    guards: Set[str]  # The names of the guards that hold.
    verbatim: set[int]  # The words that may be dropped, but not reworded.
    unsplit: set[int]  # The gaps where no sentence may end.
    governors: dict[int, int]  # The words that cannot stay if all after them goes, as far as this word.
    sentences: list[Span]  # Each keeps a word.


Rule = Callable[[Rules, Passage], None]


def find_rules(
    words: Sequence[Word],
    protect: Sequence[tuple[int, int]] = (),
    guards: bool | Set[str] = True,
    passage: Passage | None = None,
) -> Rules:
    """`protect` holds spans of characters, and `guards` adds built-in rules to them: all, none, or those named."""
    guards = guards if isinstance(guards, Set) else frozenset(GUARDS if guards else ())
    passage = passage or (Passage(words) if guards and words else None)
    kinds = passage.kinds if passage else word_kinds(words)
    protected, sealed = protected_words(words, protect)
    scopes = [(i, i) for i in range(len(words))]
    rules = Rules(kinds, scopes, protected, set(protected), sealed, guards, set(), set(), {}, [])
    if passage:
        for name, add_rule in RULES.items():
            if name in guards:
                add_rule(rules, passage)
    return rules


def protected_words(words: Sequence[Word], spans: Sequence[tuple[int, int]]) -> tuple[set[int], set[int]]:
    """The words that these character spans touch, and the gaps inside the spans. Gap i comes before word i."""
    if not spans or not words:
        return set(), set()
    gaps = list(zip([words[0].start, *(w.end for w in words)], [*(w.start for w in words), words[-1].end], strict=True))
    sealed = {i for i, (left, right) in enumerate(gaps) for start, end in spans if start < right and end > left}
    touched = {i for i, word in enumerate(words) for start, end in spans if start < word.end and end > word.start}
    return touched | {i for gap in sealed for i in (gap - 1, gap) if 0 <= i < len(words)}, sealed


def _tie(rules: Rules, words: Span, scope: Span) -> None:
    """Widen these words' scopes."""
    for i in range(words[0], words[1] + 1):
        rules.scopes[i] = min(scope[0], rules.scopes[i][0]), max(scope[1], rules.scopes[i][1])


def _whole(find: Callable[[Passage], Iterable[Span]]) -> Rule:
    """The rule that what `find` finds is kept whole or dropped whole."""

    def add_rule(rules: Rules, passage: Passage) -> None:
        for first, last in find(passage):
            _tie(rules, (first, last), (first, last))
            rules.verbatim.update(range(first, last + 1))
            rules.sealed.update(range(first + 1, last + 1))

    return add_rule


def _tied(find: Callable[[Passage], Iterable[Tie]]) -> Rule:
    """The rule that what `find` finds goes only with what it governs."""

    def add_rule(rules: Rules, passage: Passage) -> None:
        for tie in find(passage):
            _tie(rules, *tie)

    return add_rule


def _keep_complements(rules: Rules, passage: Passage) -> None:
    rules.governors.update(governors(passage))


def _keep_sentences(rules: Rules, passage: Passage) -> None:
    """Each sentence keeps a word and the mark that ends it."""
    for first, last in passage.sentences:
        rules.sentences.append((first, last))
        while last > first and rules.kinds[last] == Kind.CLOSE:
            last -= 1
        if passage.texts[last][-1] in ".!?":
            rules.kept.add(last)


def _keep_lead_in(rules: Rules, passage: Passage) -> None:
    """A text that ends in a colon still does, and keeps the word that points to its list."""
    last = len(passage) - 1
    if passage.texts[last].rstrip("*_").endswith(":"):
        rules.kept.add(last)
        rules.sealed.add(last + 1)
        for i, word in enumerate(passage.lower):
            if word in ("following", "follows") or (i == last - 1 and word in ("when", "where", "if")):
                _tie(rules, (i, i), (i, last))


def _limit_splits(rules: Rules, passage: Passage) -> None:
    """No sentence ends inside brackets or quotes, or between a condition and what it limits."""
    for first, last in (*passage.pairs, *conditioned(passage)):
        rules.unsplit.update(range(first + 1, last + 1))


RULES: dict[str, Rule] = {
    "quotations": _whole(quotations),
    "citations": _whole(citations),
    "references": _whole(references),
    "numbers": _whole(numbers),
    "maths": _whole(maths),
    "code": _whole(code),
    "placeholders": _whole(placeholders),
    "tags": _whole(tags),
    "names": _whole(names),
    "elements": _tied(elements),
    "brackets": _tied(brackets),
    "negations": _tied(negations),
    "idioms": _tied(idioms),
    "conditions": _tied(conditions),
    "bounds": _tied(bounds),
    "hedges": _tied(hedges),
    "attributions": _tied(attributions),
    "amounts": _tied(amounts),
    "complements": _keep_complements,
    "sentences": _keep_sentences,
    "lead_ins": _keep_lead_in,
    "splits": _limit_splits,
}
