"""Sentences with their safe edits marked: `[a trim]`, `<a cut>` and `{old words|new words}`."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

_PLAIN = r"(?:\\.|[^\\\[\]<>{}|])"
_PART = re.compile(rf"(?P<plain>{_PLAIN}+)|\{{(?P<old>{_PLAIN}*)\|(?P<new>{_PLAIN}*)\}}|(?P<sign>.)", re.DOTALL)
_SIGNS = {"trim": "[]", "cut": "<>"}
_OPENED = {signs[0]: kind for kind, signs in _SIGNS.items()}


class Mark(NamedTuple):
    kind: str  # "trim", "cut" or "swap".
    start: int
    end: int
    text: str = ""  # What a swap writes.


def _escape(text: str) -> str:
    return re.sub(r"[\\\[\]<>{}|]", r"\\\g<0>", text)


def _unescape(text: str) -> str:
    return re.sub(r"\\([\\\[\]<>{}|])", r"\1", text)


def read_marks(marked: str) -> tuple[str, list[Mark]]:
    """The sentence, and its marks in the order in which they close. A backslash makes the next sign plain text.

    >>> read_marks("It is [very] {large|big}.")
    ('It is very large.', [Mark(kind='trim', start=6, end=10, text=''), Mark(kind='swap', start=11, end=16, text='big')])
    """  # noqa: E501
    source, marks = "", []
    waiting: list[tuple[str, int]] = []
    for part in _PART.finditer(marked):
        start, sign = len(source), part["sign"]
        source += _unescape(part["plain"] or part["old"] or "")
        if part["new"] is not None:
            marks.append(Mark("swap", start, len(source), _unescape(part["new"])))
        elif sign in _OPENED:
            waiting.append((_OPENED[sign], start))
        elif waiting and sign == _SIGNS[waiting[-1][0]][1]:
            marks.append(Mark(*waiting.pop(), start))
        elif sign:
            raise ValueError(f"the {sign!r} at character {part.start() + 1} is not part of a mark: write it \\{sign}")
    if waiting:
        raise ValueError(f"a {_SIGNS[waiting[-1][0]][0]!r} is never closed")
    return source, marks


def write_marks(source: str, marks: Sequence[Mark]) -> str:
    """The reverse of `read_marks`."""
    inside: list[tuple[int, int, str]] = []  # The marked stretches that no mark has enclosed yet.

    def stretch(start: int, end: int) -> str:
        text = ""
        while inside and inside[-1][0] >= start:
            left, right, written = inside.pop()
            text, end = written + _escape(source[right:end]) + text, left
        return _escape(source[start:end]) + text

    for kind, start, end, new in marks:
        if kind == "swap":
            written = f"{{{_escape(source[start:end])}|{_escape(new)}}}"
        else:
            written = stretch(start, end).join(_SIGNS[kind])
        inside.append((start, end, written))
    return stretch(0, len(source))


def _words(text: str) -> list[str]:
    return ["a" if word == "an" else word for word in re.findall(r"\w+", text.lower())]


def allows(source: str, marks: Iterable[Mark], output: str) -> bool:
    """Whether some choice of the marks gives the words of `output`. Punctuation, case and a or an are not compared."""
    inside = {found.start() for found in re.finditer(r"(?<=\w)(?=\w)", source)}  # No edit cuts into a word.
    wanted, marks = _words(output), [mark for mark in marks if inside.isdisjoint((mark.start, mark.end))]
    places = sorted({0, len(source), *(at for mark in marks for at in (mark.start, mark.end))})
    reached: dict[int, set[int]] = {place: set() for place in places} | {0: {0}}  # How many words are matched there.
    for place, following in zip(places, [*places[1:], len(source)], strict=True):
        ways = [*((m.end, m.text) for m in marks if m.start == place), (following, source[place:following])]
        for end, text in sorted(ways):
            new = _words(text)
            reached[end] |= {at + len(new) for at in reached[place] if wanted[at : at + len(new)] == new}
    return len(wanted) in reached[len(source)]
