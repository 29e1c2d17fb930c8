"""The words that negate, condition, bound or hedge a statement, and whether a rewording keeps their sense."""

import enum
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .quantities import number_value
from .words import NEGATIONS, is_negation


class Sense(enum.Enum):
    NEGATION = enum.auto()
    CONDITION = enum.auto()
    EXCEPTION = enum.auto()
    UNTIL = enum.auto()
    ONLY = enum.auto()
    ABOVE = enum.auto()
    BELOW = enum.auto()
    NEAR = enum.auto()
    HEDGE = enum.auto()
    IDIOM = enum.auto()  # It holds a cue without its sense, which a part of it would have: "not only", "a few".


class Cue(NamedTuple):
    first: int
    last: int
    sense: Sense


def _forms(verbs: str, then: str = "") -> str:
    """The forms of regular verbs, as phrases."""
    stems = [(verb, verb.removesuffix("e")) for verb in verbs.split()]
    return ",".join(f"{form} {then}" for verb, stem in stems for form in (verb, verb + "s", stem + "ed", stem + "ing"))


# "#" stands for a number that must follow. The longest phrase wins, so those under None cancel a cue.
_PHRASES: dict[Sense | None, str] = {
    Sense.NEGATION: f"""scarcely, barely, seldom, rarely, unable, unlikely, impossible, few, little, deny, denies,
        denied, negligible, scant, insufficient, myth, untrue, failure to, {_forms("refuse lack")},
        {_forms("fail decline neglect", "to")}""",
    Sense.CONDITION: """if, provided that, providing that, as long as, so long as, on condition, on the condition,
        in the event, in case, assuming that, subject to, conditional on, contingent on, contingent upon""",
    Sense.EXCEPTION: "unless, except, excluding, other than, apart from, save for, with the exception of, barring",
    Sense.UNTIL: "until, till",
    Sense.ONLY: "only, solely, exclusively",
    Sense.ABOVE: """at least #, more than #, greater than #, over #, above #, in excess of #, upwards of #,
        a minimum of #, no less than #, no fewer than #, not less than #, not fewer than #, or more, or older, or over,
        or higher, or larger, longer than #, older than #, higher than #, larger than #, exceeding #""",
    Sense.BELOW: """at most, up to #, less than #, fewer than #, under #, below #, within #, a maximum of #,
        no more than #, not more than #, as many as #, as much as #, no later than #, not later than #, or less,
        or fewer, or younger, or under, or smaller, or lower, younger than #, lower than #, smaller than #,
        shorter than #, not exceeding #""",
    Sense.NEAR: """almost, nearly, virtually, approximately, roughly, about #, around #, some #, close to #, circa #,
        an estimated #, approx. #""",
    Sense.HEDGE: f"""allegedly, reportedly, supposedly, purportedly, apparently, seemingly, presumably, arguably,
        ostensibly, probably, possibly, perhaps, maybe, likely, potentially, alleged, suspected, purported, may, might,
        thought to, believed to, said to, reported to, rumoured to, rumored to, possible that, is thought that,
        is believed that, seems that, appears that, {_forms("seem appear tend", "to")}""",
    Sense.IDIOM: """not only, not just, not merely, no doubt, no matter, without doubt, without a doubt, or not, a few,
        a little, as if, even if, if not, if any, little by little, not to mention, if you will, not surprisingly""",
    None: """the few, first few, last few, next few, past few, every few, good few, the little, his little, her little,
        my little, may #, see if""",
}
# These can stand for a cue in a rewording, though they have other uses too.
_STAND_INS: dict[Sense, str] = {
    Sense.NEGATION: r"(?:un|non|dis|il|ir|mis)\w{3,}|i[nm]\w{2,}(?:ble|[ae]nt|ate|al|ive|ect|ete|ar|id|e?ly|ity|cy)"
    r"|\w+(?:less|-free)|(?:prohibit|forb[ia]d|banned|barr|prevent|avoid|refrain|omit|exclud|reject|declin|fail|absen|ceas"
    r"|stop|ignor|neglect|oppos|exempt|devoid|minim|negligib|rare|scarc|limited|short|turn|free|instead|rather"
    r"|regardless|wrong|false|small|tiny|slight|minor|hard|poor|void|zero|need|nil)\w*|ba[nr]s?",
    Sense.CONDITION: r"when(?:ever)?|where|once|should|whether|provid(?:ed|ing)|assuming|suppos\w+|extent|cases?|event"
    r"|depend\w*|under|bound|covered|follow|fac\w+|open|liable|had|were|given",
    Sense.EXCEPTION: r"but|besides|aside|save|not|without|outside|leaving",
    Sense.UNTIL: r"to|through|before|pending|by",
    Sense.ONLY: r"just|merely|simply|alone|purely|sole|but|mere|entirely|strictly|limited|restricted|nothing|wholly",
    Sense.ABOVE: r"over|above|more|least|exceed\w*|beyond|past|plus|minimum|top\w*|up",
    Sense.BELOW: r"under|below|less|fewer|most|in|by|inside|maximum|up",
    Sense.NEAR: r"about|around|some|close|near|practically|essentially|basically|effectively|largely|mostly|but"
    r"|estimated|substantially",
    Sense.HEDGE: r"can|could|(?:seem|appear|look|claim|suggest|expect|tend|possib|probab|potential|allow|permit)\w*"
    r"|said|thought|believed|supposed|accused|often|usually|apt|prone|chance|apparent|evidently|reports?|think|right"
    r"|entitled|able|free|option",
}
_STAND_IN_PATTERNS = {sense: re.compile(pattern) for sense, pattern in _STAND_INS.items()}
_NUMBER_STAND_INS = {
    "2": re.compile(r"both|couple|pair|doubl\w+|dual|twin|second|fortnight\w*|bi\w+ly"),
    "3": re.compile(r"tripl\w+|trio|thrice|third|quarter\w*"),
    "10": re.compile(r"decades?|tenth"),
    "100": re.compile(r"centur\w+"),
}
_AMOUNTS = frozenset("hundreds thousands millions billions dozens double age".split())  # noqa: SIM905
CONTEXT = 3  # A phrase reaches no further than this beyond one of its words, but for its number.


def _index() -> dict[str, list[tuple[list[str], bool, Sense | None]]]:
    """By first word and longest first: each phrase's words, whether it needs a number, and its sense."""
    index: dict[str, list[tuple[list[str], bool, Sense | None]]] = {}
    for sense, phrases in _PHRASES.items():
        for phrase in phrases.split(","):
            words = phrase.replace("#", "").split()
            index.setdefault(words[0], []).append((words, "#" in phrase, sense))
    return {word: sorted(entries, key=lambda entry: (-len(entry[0]), not entry[1])) for word, entries in index.items()}


_INDEX = _index()
_CUE_WORDS = NEGATIONS | {word for entries in _INDEX.values() for phrase, _, _ in entries for word in phrase}


def _starts_amount(words: Sequence[str]) -> bool:
    """Such as "40", "a third", "an hour", "$ 5"."""
    first, second = [*words, "", ""][:2]
    if first in ("a", "an", "$", "£", "€", "minus"):
        return bool(number_value(second)) or second in ("third", "quarter", "hour", "week", "month", "year", "decade")
    return bool(number_value(first)) or first in _AMOUNTS


def find_cues(lower: list[str]) -> Iterator[Cue]:
    """The cues among words in lower case."""
    end = 0
    for i, word in enumerate(lower):
        if i < end or not (word in _INDEX or word in NEGATIONS or word.endswith("n't")):
            continue
        for phrase, numbered, sense in _INDEX.get(word, ()):
            after = i + len(phrase)
            if lower[i:after] == phrase and (not numbered or _starts_amount(lower[after : after + 2])):
                end = after
                if sense:
                    yield Cue(i, after - 1, sense)
                break
        else:
            if is_negation(word):
                yield Cue(i, i, Sense.NEGATION)


def keeps_senses(before: list[str], old: list[str], new: list[str], after: list[str]) -> bool:
    """Whether `old` and `new` negate, condition, bound and hedge alike between these neighbours."""
    if not any(word in _CUE_WORDS or word.endswith("n't") for word in (*old, *new)):
        return True
    was, now = ([cue.sense for cue in find_cues([*before, *words, *after])] for words in (old, new))
    for sense in {*was, *now} - {Sense.IDIOM}:
        gained = now.count(sense) - was.count(sense)
        if gained and not any(map(_STAND_IN_PATTERNS[sense].fullmatch, old if gained > 0 else new)):
            return False
    return True


def keeps_numbers(old: list[str], new: list[str]) -> bool:
    """The word "one" is left out: it is also a pronoun, and stands for "a" or "single"."""
    was, now = ({number_value(word) for word in words if word != "one"} - {None} for words in (old, new))
    return was == now or all(
        value in _NUMBER_STAND_INS and any(map(_NUMBER_STAND_INS[value].fullmatch, new if value in was else old))
        for value in was ^ now
    )
