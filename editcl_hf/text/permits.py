"""Whether the rules allow one change to a sentence."""

import functools
from collections.abc import Callable, Sequence

from .changes import Change
from .cues import CONTEXT, keeps_numbers, keeps_senses
from .kinds import Kind
from .passage import lowered
from .rules import Rules
from .words import CLOSERS, OPENERS, Word, has_letters, split_words

PRONOUNS = frozenset(
    "i you he she it we they me him her us them my your his its our their this that these those there".split()  # noqa: SIM905
)
_DETERMINERS = frozenset(["a", "an", "the", "many", "several", "some", "lots", "enough", "each", "all", "most"])
_TRAILING = (Kind.PAUSE, Kind.STOP, Kind.CLOSE)

Check = Callable[[Rules, Sequence[Word], Change], bool]
Checks = dict[Check, str | None]  # With each one's guard. One that has none only enforces what `RULES` marked.


def permits(rules: Rules, words: Sequence[Word], change: Change) -> bool:
    """The user's protection always holds, and a word always stays. The rest hold while their guards are on.

    >>> words = split_words("At least 40 very old homes flooded.")
    >>> [permits(find_rules(words), words, change) for change in (Change(0, 2), Change(3, 4))]
    [False, True]
    """
    checks = SWAP_CHECKS if change.new else DELETION_CHECKS
    if not spares_what_is_kept(rules, change) or not _leaves_a_word(words, change, 0, len(words) - 1):
        return False
    return not rules.guards or passes(checks, rules, words, change)


def passes(checks: Checks, rules: Rules, words: Sequence[Word], change: Change) -> bool:
    return all(check(rules, words, change) for check, guard in checks.items() if not guard or guard in rules.guards)


def spares_what_is_kept(rules: Rules, change: Change) -> bool:
    """A deletion may take a sealed gap with both its sides."""
    first, end, new = change
    gaps = range(first, end + 1) if new else (first, end)
    return rules.kept.isdisjoint(range(first, end)) and rules.sealed.isdisjoint(gaps)


@functools.lru_cache(maxsize=1 << 14)
def _written(new: str) -> tuple[str, ...]:
    return tuple(word.text for word in split_words(new))


def _lower(words: Sequence[Word], first: int, end: int) -> list[str]:
    return [lowered(word.text) for word in words[max(first, 0) : end]]


def takes_whole_scopes(rules: Rules, words: Sequence[Word], change: Change) -> bool:
    first, end, _ = change
    return all(first <= left and right < end for left, right in rules.scopes[first:end])


def _leaves_a_word(words: Sequence[Word], change: Change, first: int, last: int) -> bool:
    """Among these words, if they had one with letters."""
    inside = range(change.first, change.end)
    if has_letters(change.new) or any(has_letters(words[i].text) for i in range(first, last + 1) if i not in inside):
        return True
    return not any(has_letters(word.text) for word in words[first : last + 1])


def leaves_each_sentence(rules: Rules, words: Sequence[Word], change: Change) -> bool:
    return all(
        (Kind.WORD in rules.kinds[first : change.first] or Kind.WORD in rules.kinds[change.end : last + 1])
        and _leaves_a_word(words, change, first, last)
        for first, last in rules.sentences
        if first < change.end and change.first <= last
    )


def doubles_no_word(rules: Rules, words: Sequence[Word], change: Change) -> bool:
    first, end, _ = change
    between_words = first and end < len(words) and rules.kinds[first - 1] == rules.kinds[end] == Kind.WORD
    return not between_words or words[first - 1].text.lower() != words[end].text.lower()


def joins_cleanly(rules: Rules, words: Sequence[Word], change: Change) -> bool:
    """No two marks clash at the seam."""
    first, end, _ = change
    left, right = rules.kinds[first - 1] if first else Kind.OPEN, rules.kinds[end] if end < len(words) else Kind.STOP
    if left == Kind.STOP:
        return end == len(words) or right not in (Kind.STOP, Kind.PAUSE)
    return left not in (Kind.PAUSE, Kind.OPEN) or right not in _TRAILING


def strands_nothing(rules: Rules, words: Sequence[Word], change: Change) -> bool:
    return change.end <= rules.governors.get(change.first - 1, len(words))


def spares_verbatim_words(rules: Rules, words: Sequence[Word], change: Change) -> bool:
    return rules.verbatim.isdisjoint(range(change.first, change.end))


def leaves_pairs_alone(rules: Rules, words: Sequence[Word], change: Change) -> bool:
    """A swap writes no bracket or quote, and takes one only with its partner."""
    first, end, new = change
    marks = (rules.scopes[i] for i in range(first, end) if rules.kinds[i] in (Kind.OPEN, Kind.CLOSE))
    whole = all(first <= left and right < end for left, right in marks)
    return whole and not any(word in OPENERS + CLOSERS for word in _written(new))


def writes_no_name(rules: Rules, words: Sequence[Word], change: Change) -> bool:
    """A capital is new only at the start of a sentence."""
    first, end, new = change
    written, old = _written(new), {word.text for word in words[first:end]}
    opens = not first or rules.kinds[first - 1] in (Kind.STOP, Kind.OPEN)
    return all(
        word.islower() or not word[0].isupper() or word in old or word.replace("’", "'").partition("'")[0] == "I"
        for i, word in enumerate(written)
        if not ((written[i - 1] == "." if i else opens) and word[1:] == word[1:].lower())
    )


def keeps_its_numbers(rules: Rules, words: Sequence[Word], change: Change) -> bool:
    return keeps_numbers(_lower(words, change.first, change.end), [lowered(word) for word in _written(change.new)])


def keeps_meaning(rules: Rules, words: Sequence[Word], change: Change) -> bool:
    """No negation, condition, bound or hedge is gained or lost."""
    first, end, new = change
    old, written = _lower(words, first, end), [lowered(word) for word in _written(new)]
    before, after = _lower(words, first - CONTEXT, first), _lower(words, end, end + CONTEXT + 2)
    return keeps_senses(before, old, written, after)


def invents_pronoun(words: Sequence[Word], change: Change) -> bool:
    new = {lowered(word).partition("'")[0] for word in _written(change.new)} & PRONOUNS
    return bool(new - {word.partition("'")[0] for word in _lower(words, change.first, change.end)})


def splits_without_a_pronoun(rules: Rules, words: Sequence[Word], change: Change) -> bool:
    return "." not in _written(change.new) or not invents_pronoun(words, change)


def splits_in_the_open(rules: Rules, words: Sequence[Word], change: Change) -> bool:
    return "." not in _written(change.new) or change.first not in rules.unsplit


def suits_its_article(rules: Rules, words: Sequence[Word], change: Change) -> bool:
    """The words "a large number of" can become "many", but not while their article stays."""
    after_article = _lower(words, change.first - 1, change.first) in (["a"], ["an"])
    return not after_article or _written(change.new)[0].lower() not in _DETERMINERS


DELETION_CHECKS: Checks = {
    takes_whole_scopes: None,
    joins_cleanly: "clashes",
    doubles_no_word: "doubles",
    strands_nothing: None,
    leaves_each_sentence: None,
}
SWAP_CHECKS: Checks = {
    spares_verbatim_words: None,
    splits_without_a_pronoun: "pronouns",
    splits_in_the_open: None,
    leaves_pairs_alone: "new_brackets",
    writes_no_name: "new_names",
    keeps_its_numbers: "new_numbers",
    keeps_meaning: "senses",
    suits_its_article: "determiners",
}
