"""Mending the text at the edges of its edits: the spaces, the capitals, and "a" or "an"."""

import itertools
import re
from collections.abc import Container, Sequence, Set
from typing import NamedTuple

from .kinds import Kind
from .switches import MENDING
from .words import DASHES, FUNCTION_WORDS, OPENERS, Word

# A Greek letter that starts no Greek word is a symbol, as in "μm" and "β-blocker".
_PLAIN_WORD = re.compile(r"(?![α-ωµ](?![ά-ώ]))[^\W\d_](?:[^\W\d_]|['’-])*")
_VOWEL_SOUND = re.compile(
    r"(?i:(?!eu|ewe|onc?e\b|uni(?![mn])|unanim|u[bcfkrstv][aeiou]|ukr|u\.)[aeiou]|hour|hono|honest|heir)"
    r"|8|1[18](?:\d{2})?(?!\d)|x-|[FHLMNRSX](?:[A-Z]{0,2}\b|[B-DF-HJ-NP-TV-Z]{2})"
)
_SPELLED_CONSONANT = re.compile(r"U[A-Z]{0,3}\b")
_SILENT = "*_~`$€£¥₹"  # Emphasis has no sound, and a currency sign is spoken after its number.


class EditedWord(NamedTuple):
    """One word of an edited text."""

    text: str
    kind: Kind
    word: int | None  # The word of the original that it is, or None if it is new.
    score: float = 1.0
    glued: bool = False  # New text that continues the word before it, from a model that edits tokens.
    spaced: bool = False  # A space goes before it, though it be a mark or follow a bracket.


def _adjacent(left: EditedWord, right: EditedWord) -> bool:
    return left.word is not None and right.word == left.word + 1


def separator(text: str, words: Sequence[Word], left: EditedWord, right: EditedWord) -> str:
    """What goes between two words: the original's own spacing wherever it says anything."""

    def before(word: int) -> str:
        return text[words[word - 1].end : words[word].start] if 0 < word < len(words) else " "

    if _adjacent(left, right):
        return before(right.word or 0)
    if right.spaced:
        return " "
    closes = right.kind in (Kind.PAUSE, Kind.STOP, Kind.CLOSE) and right.text[0] not in DASHES
    closes &= not (right.word and before(right.word))  # A text that spaces its marks goes on doing so.
    tight_left = left.text[-1] in DASHES and left.word is not None and not before(left.word + 1)
    tight_right = right.text[0] in DASHES and right.word is not None and not before(right.word)
    two_numbers = left.text[-1].isdigit() and right.text[0].isdigit()
    if (right.glued and not two_numbers) or closes or left.kind == Kind.OPEN or tight_left or tight_right:
        return ""
    return (before(right.word) if right.word else "")[:1] or " "


def with_own_spaces(edited: Sequence[EditedWord], words: Sequence[Word]) -> list[EditedWord]:
    """For a text that spaces its marks: each word of the original keeps the space that it had before it."""
    return [
        item if (i := item.word) is None else item._replace(spaced=not i or words[i - 1].end < words[i].start)
        for item in edited
    ]


def _sentence_starts(texts: Sequence[str], kinds: Sequence[Kind]) -> list[bool]:
    starts, expected = [], True
    for word, kind in zip(texts, kinds, strict=True):
        starts.append(expected and kind == Kind.WORD)
        if kind not in (Kind.OPEN, Kind.CLOSE):
            expected = kind == Kind.STOP and word in ".!?"
    return starts


def _article(edited: Sequence[EditedWord], at: int) -> str:
    """The "a" or "an" that suits the next spoken word, if an edit came between them. A placeholder has no sound."""
    article, touched = edited[at].text, False
    for before, item in itertools.pairwise(edited[at:]):
        touched |= not _adjacent(before, item)
        if item.text == "{" or item.kind not in (Kind.OPEN, Kind.WORD):
            break
        if item.kind == Kind.WORD and (spoken := item.text.lstrip(_SILENT + OPENERS)):
            if not touched or spoken[0] in "%<":
                break
            return article[0] + "n" * bool(_VOWEL_SOUND.match(spoken) and not _SPELLED_CONSONANT.match(spoken))
    return article


def _capitalised(text: str) -> str:
    """Only a plain word is changed, in emphasis or not: "iPhone" and "max_size" are not."""
    word = text.strip("*") if text.startswith("*") else text
    return text.replace(word, word[0].upper() + word[1:]) if word.islower() and _PLAIN_WORD.fullmatch(word) else text


def mend(
    edited: Sequence[EditedWord],
    words: Sequence[Word],
    kinds: Sequence[Kind],
    protected: Set[int],
    rules: Container[str] = MENDING,
) -> list[EditedWord]:
    """Fix what an edit has made wrong at its edges, by the `rules` named. A fault that the original had stays."""
    texts = [word.text for word in words]
    was_first = _sentence_starts(texts, kinds)
    uses_capitals = next((not text[0].islower() for text, first in zip(texts, was_first, strict=True) if first), True)
    is_first = _sentence_starts([item.text for item in edited], [item.kind for item in edited])
    mended: list[EditedWord] = []
    for i, item in enumerate(edited):
        text, word = item.text, item.word
        edit_before = not _adjacent(edited[i - 1], item) if i else word != 0
        if word in protected:
            mended.append(item)
            continue
        if "articles" in rules and text.lower() in ("a", "an") and (text != "A" or is_first[i]):
            text = _article(edited, i)
        started = word is not None and was_first[word]
        if is_first[i] and not started and (uses_capitals or i) and not (i and edited[i - 1].text == "{"):
            if edit_before or (i > 1 and not _adjacent(edited[i - 2], edited[i - 1])) or (i == 1 and edited[0].word):
                text = _capitalised(text) if "capitals" in rules else text
        elif "lower_case" in rules and not is_first[i] and edit_before and (started or word is None) and text.istitle():
            after_abbreviation = i and edited[i - 1].text.endswith(".")
            if not after_abbreviation and (text.lower() in FUNCTION_WORDS or (started and text.lower() in texts)):
                text = text.lower()
        mended.append(item._replace(text=text))
    # An abbreviation's own full stop also ends a sentence.
    return [
        item
        for before, item in zip([None, *mended], mended, strict=False)
        if not (before and item.text == before.text[-1] == "." and not _adjacent(before, item))
        or item.word in protected
        or "full_stops" not in rules
    ]
