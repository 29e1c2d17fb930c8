"""Text as words. A word is the smallest thing that an edit keeps or drops: a number, a URL, one punctuation mark."""

import functools
import re
import unicodedata
from collections import Counter
from typing import NamedTuple

OPENERS = "([{“‘«\"'"
CLOSERS = ")]}”’»\"'"
STOPS = ".!?…"
PAUSES = ",;:"
DASHES = "-–—"

FUNCTION_WORDS = frozenset(
    """a about after all also although an and any are as at be because been before both but by can could did do does
    during each even for from had has have he her here his how however if in into is it its many more most my no not
    now of on one only or other our she since so some such than that the their them then there these they this those
    though to until was we were what when where which while who whose why with would yet you your""".split()  # noqa: SIM905
)
NEGATIONS = frozenset("not no never cannot neither nor none nobody nothing nowhere without hardly".split())  # noqa: SIM905

_CHUNK = re.compile(r"(?:`[^`\n]+`|\S)+")
_ATOMIC = re.compile(r"`.+`|://|^www\.|\w@\w")
_INNER_BREAK = re.compile(r"(-{2,}(?![a-z-]*=)|—|\.{3,}|…|(?<=[^\W\d])[,;](?=[^\W\d]))")
_ABBREVIATION = re.compile(
    r"(?:[A-Za-z]\.){2,}|[A-HJ-Z]\.|Ph\.D\.|(?:Mrs?|Ms|Dr|Prof|St|Mt|Jr|Sr|Inc|Corp|Co|Ltd|Bros|Gen|Gov|Sen|Rep|Rev|Lt"
    r"|Col|Sgt|Capt|Jan|Feb|Aug|Sept?|Oct|Nov|Dec|Calif|Fla|Fig|vs?|etc|approx|cf|al)\."
)
_BRACKETS = {")": "(", "]": "[", "}": "{"}
_LONGEST_SPLIT = 2000  # A longer run without a space is one word, whatever it holds.
_PLAIN_QUOTES = str.maketrans("“”‘’", "\"\"''")


class Word(NamedTuple):
    text: str
    start: int
    end: int


def split_words(text: str, start: int = 0, end: int | None = None) -> list[Word]:
    """`'Pay $1.25 (approx.).'` gives `Pay`, `$1.25`, `(`, `approx.`, `)`, `.`, with their offsets."""
    words = []
    for match in _CHUNK.finditer(text, start, len(text) if end is None else end):
        chunk, at = match[0], match.start()
        for part in (chunk,) if chunk.isalnum() or len(chunk) > _LONGEST_SPLIT else _split_chunk(chunk):
            words.append(Word(part, at, at + len(part)))
            at += len(part)
    return words


@functools.lru_cache(maxsize=1 << 16)
def _split_chunk(chunk: str) -> tuple[str, ...]:
    if _ATOMIC.search(chunk) or (chunk.startswith("--") and chunk[2:3].islower()):
        return _peel(chunk)
    parts = _INNER_BREAK.split(chunk)
    return tuple(word for i, part in enumerate(parts) if part for word in ((part,) if i % 2 else _peel(part)))


def _peel(chunk: str) -> tuple[str, ...]:
    """Take the punctuation off both ends. A bracket that pairs with one inside the word, as in `f(x)`, stays."""
    core = chunk.lstrip(OPENERS) or chunk[-1]
    before, after = chunk[: len(chunk) - len(core)], []
    while len(core) > 1 and core[-1] in CLOSERS + STOPS + PAUSES:
        last = core[-1]
        paired = last in _BRACKETS and core.count(_BRACKETS[last]) >= core.count(last)
        if paired or core.endswith(("s'", "s’")) or (last == "." and _ABBREVIATION.fullmatch(core)):
            break
        after.append(last)
        core = core[:-1]
    return (*before, core, *reversed(after))


def is_mark(word: str) -> bool:
    return not word.strip(OPENERS + CLOSERS + STOPS + PAUSES + DASHES)


def has_letters(word: str) -> bool:
    """Or digits. An emoji or a symbol is no mark, but it cannot stand for a sentence either."""
    return any(map(str.isalnum, word))


def is_negation(word: str) -> bool:
    return word.lower() in NEGATIONS or word.lower().endswith(("n't", "n’t"))


@functools.lru_cache(maxsize=1 << 16)
def fold(word: str) -> str:
    """The form in which `The` and `the`, or curly and straight quotes, are the same word."""
    return (word[:1].lower() + word[1:]).translate(_PLAIN_QUOTES)


def count_scripts(text: str) -> Counter[str]:
    """The number of letters in each script: `{"LATIN": 8, "CJK": 2}`."""
    scripts: Counter[str] = Counter()
    for character, count in Counter(text).items():
        if character.isalpha():
            scripts[unicodedata.name(character, "UNKNOWN").split()[0]] += count
    return scripts
