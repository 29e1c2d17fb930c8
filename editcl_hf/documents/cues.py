"""The cues of an SRT or WebVTT file, with the offset of every character that a viewer reads."""

import html
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_LINE = re.compile(r"([^\r\n]*)(?:\r+\n|\r|\n|\Z)")
_TIME = r"((?:\d{1,4}:){1,2}\d{1,2}(?:[.,:]\d{1,6})?)"
_TIMING = re.compile(rf"\s*{_TIME}\s*-->\s*{_TIME}(?!\S)")
# HTML's tags, WebVTT's with their timestamps, the overrides that SRT borrows from SubStation, and direction marks.
_TAG = re.compile(r"</?[A-Za-z\d][^<>]*>|\{\\[^{}]*\}|\{[A-Za-z]:[^{}]*\}|\{/?[biu]\}|&lrm;|&rlm;|[\u200e\u200f\ufeff]")
_VOICE = re.compile(r"<v[ .\t]")
# What opens a speaker's turn: a dash, chevrons, or a name in capitals.
_TURN = re.compile(r"(?:(?:[-‐–—]+|>>+|(?:&gt;){2,})\s*)?(?:[A-Z][A-Z\d .'’#-]{1,24}:\s+)?")


class Line(NamedTuple):
    """One line of a cue, without its tags and the space around it."""

    lead: str  # The dash or the name that opens a turn.
    words: str
    offsets: Sequence[int]  # In the file, of each character of `words`.
    opens_turn: bool


class Cue(NamedTuple):
    name: str  # Its number or identifier, or else its position.
    line: int  # Of its timing in the file, from 1.
    start: int  # In milliseconds.
    end: int
    lines: list[Line]

    @property
    def shown(self) -> str:
        return "\n".join(html.unescape(line.lead + line.words) for line in self.lines)

    @property
    def characters(self) -> int:
        """Spaces and dashes count. Tags and line ends do not."""
        return sum(len(html.unescape(line.lead + line.words)) for line in self.lines)


def is_subtitles(text: str) -> bool:
    return bool(re.match(r"WEBVTT\b", text) or re.match(rf"(?:\d+[ \t]*[\r\n])?{_TIMING.pattern}", text.lstrip()))


def read_cues(text: str, name: str) -> list[Cue]:
    """A cue's text runs from its timing to a blank line, or to the next cue where that line was left out."""
    rows = [row.span(1) for row in _LINE.finditer(text)]
    lines = [text[start:end].strip().strip("\ufeff\x1a") for start, end in rows]
    cues: list[Cue] = []
    reading = in_note = False
    for number, (line, following) in enumerate(zip(lines, [*lines[1:], ""], strict=True)):
        before = lines[number - 1] if number else ""
        if timing := _TIMING.match(line):
            label = before if before.isdigit() or (before and not reading and before != "WEBVTT") else len(cues) + 1
            cues.append(Cue(str(label), number + 1, _milliseconds(timing[1]), _milliseconds(timing[2]), []))
            reading, in_note = True, False
        elif not line:
            # Automatic captions open a cue with a line of one space.
            reading = reading and rows[number][0] < rows[number][1] and not cues[-1].lines
            in_note = False
        elif not reading and re.match(r"(?:NOTE|STYLE|REGION)\b", line):
            in_note = True
        elif not in_note and re.match(r"[\d:.,\s-]*\d:\d[\d:.,\s]*-+ ?>", line[:80]):
            raise ValueError(f"{name}, line {number + 1}: {line!r:.60} is not like 00:00:01,000 --> 00:00:02,500")
        elif reading and not (line.isdigit() and _TIMING.match(following)):
            cues[-1].lines.extend(_read_line(text, *rows[number]))
    if not cues and text.strip() and not text.startswith("WEBVTT"):
        raise ValueError(f"{name}: found no cue, which starts with a line like 00:00:01,000 --> 00:00:02,500")
    return cues


def _milliseconds(time: str) -> int:
    clock, _, fraction = re.sub(r"^(\d+:\d+:\d+):", r"\1.", time).replace(",", ".").partition(".")
    seconds = sum(int(part) * 60**power for power, part in enumerate(reversed(clock.split(":"))))
    return 1000 * seconds + int(fraction.ljust(3, "0")[:3])


def _read_line(text: str, start: int, end: int) -> Iterator[Line]:
    hidden = {at for tag in _TAG.finditer(text, start, end) for at in range(*tag.span())}
    offsets = [at for at in range(start, end) if at not in hidden]
    visible = "".join(text[at] for at in offsets)
    shown = visible.strip()
    if shown:
        lead = turn[0] if (turn := _TURN.match(shown)) else ""
        first = len(visible) - len(visible.lstrip())
        opens = bool(lead or _VOICE.search(text, start, end))
        yield Line(lead, shown[len(lead) :], offsets[first + len(lead) : first + len(shown)], opens)
