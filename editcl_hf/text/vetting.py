"""The rules that a search over tokens cannot see, applied to the words that it wrote.

The chain and argmax searches obey scopes as they go, but they cannot tell a name or a pronoun from another token.
"""

from collections.abc import Sequence, Set
from difflib import SequenceMatcher

from .changes import Change
from .kinds import Kind
from .mending import EditedWord
from .permits import (
    SWAP_CHECKS,
    Checks,
    invents_pronoun,
    leaves_each_sentence,
    passes,
    spares_what_is_kept,
    splits_in_the_open,
    strands_nothing,
    takes_whole_scopes,
)
from .rules import Rules
from .words import Word

# These only join what a deletion left, so they do not reword what it took.
_JOINERS = frozenset(", ; . a an the and but is are was were has have had of in on to for with".split())  # noqa: SIM905


def vet(edited: Sequence[EditedWord], words: Sequence[Word], rules: Rules, source: Set[str]) -> list[EditedWord]:
    """Put the original words back wherever an edit breaks a rule. A draft may regain the words of its `source`."""
    matcher = SequenceMatcher(None, range(len(words)), [item.word for item in edited], autojunk=False)
    stretches = {
        Change(first, end, _new_text(edited[left:right], source)): (left, right)
        for tag, first, end, left, right in matcher.get_opcodes()
        if tag != "equal"
    }
    refused = {
        change
        for change, (left, right) in stretches.items()
        if not _allowed(rules, words, change) or (left < right and _extends_word(rules, edited[left], change))
    }
    # A split and its pronoun need not be in one stretch.
    splits = {change for change in stretches if "pronouns" in rules.guards and "." in change.new.split()}
    if splits and (pronouns := {change for change in stretches if invents_pronoun(words, change)}):
        refused |= splits | pronouns
    # Nor are the halves of a move, and one alone would lose a word or write it twice.
    moved = {item.word for left, right in stretches.values() for item in edited[left:right]} - {None}
    moves = {
        change
        for change, (left, right) in stretches.items()
        if not moved.isdisjoint([*range(change.first, change.end), *(item.word for item in edited[left:right])])
    }
    if refused & moves:
        refused |= moves
    vetted = list(edited)
    for change in sorted(refused, reverse=True):
        vetted[slice(*stretches[change])] = [EditedWord(words[i].text, rules.kinds[i], i) for i in range(*change[:2])]
    return vetted


def _new_text(items: Sequence[EditedWord], source: Set[str]) -> str:
    new = (item for item in items if item.word is None and item.text not in source)
    return "".join(" " * (not item.glued or item.kind != Kind.WORD) + item.text for item in new).strip()


def _extends_word(rules: Rules, item: EditedWord, change: Change) -> bool:
    """Whether new letters continue a word that a rule holds."""
    at = change.first - 1
    held = at >= 0 and (at in rules.verbatim or at in rules.kept or rules.scopes[at] != (at, at))
    return held and item.glued and item.kind == Kind.WORD


def _parts_no_phrase(rules: Rules, words: Sequence[Word], change: Change) -> bool:
    """Nothing is inserted between two words that go only together, as in "at least 40"."""
    at = change.first
    return at != change.end or not 0 < at < len(words) or rules.scopes[at - 1][1] < at or rules.scopes[at][0] == at


def _allowed(rules: Rules, words: Sequence[Word], change: Change) -> bool:
    if not spares_what_is_kept(rules, change._replace(new="")):
        return False
    checks: Checks = dict.fromkeys([takes_whole_scopes, leaves_each_sentence, strands_nothing, splits_in_the_open])
    checks[_parts_no_phrase] = "phrases"
    if not _JOINERS.issuperset(change.new.lower().split()):
        checks |= SWAP_CHECKS
    return passes(checks, rules, words, change)
