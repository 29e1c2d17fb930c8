"""Subtitles as running prose, and the edits of that prose back in their cues and lines."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby, pairwise

from ..text.edits import Edit, apply_edits
from ..text.sentences import rule_ends
from .cues import Cue, Line
from .prose import Span, respanned, shifted, whole_moves
from .wrapping import find_stretches, rewrap

LONGEST_SCENE = 800  # characters; captions without punctuation would otherwise be one sentence
LONGEST_PAUSE = 5000  # milliseconds between two cues of one sentence

# Sounds, lyrics, entities, and a second speaker's dash within a line.
_NOT_SPEECH = re.compile(r"\[[^\[\]\n]*\]|\([^()\n]*\)|[♪♫][^♪♫\n]*[♪♫]?|&#?\w+;|(?<=[.!?…] )[-–—]+ ?")
_SOUND = re.compile(r"[\[(♪♫].*[\])♪♫]")


class Script:
    """The cues' words, with a line for each *passage*: what one speaker says up to a cue that ends a sentence.

    A *scene* is a run of whole cues that no passage leaves.
    """

    def __init__(self, cues: Sequence[Cue]) -> None:
        self.lines: list[Line] = []
        self.starts: list[int] = []  # Of each line, in the prose.
        self.owners: list[int] = []  # Each line's cue.
        self.spans: dict[int, Span] = {}  # Of each cue that has words.
        self.scenes: list[list[int]] = []
        self.firsts: list[int] = []  # Each passage's first line.
        self.frozen: set[int] = set()  # The cues that may not even gain a mark from a neighbour.
        parts: list[str] = []
        cuts: list[Span] = []
        at = 0
        for number, cue in enumerate(cues):
            for line in (line for line in cue.lines if line.words):
                joined = bool(self.lines) and not line.opens_turn and not _is_sound(self.lines[-1], line)
                if number not in self.spans:
                    joined = joined and not _ends_sentence(self.lines[-1].words, line.words)
                    if joined and (
                        at - self.spans[self.scenes[-1][0]][0] > LONGEST_SCENE
                        or abs(cue.start - cues[self.owners[-1]].end) > LONGEST_PAUSE
                    ):
                        joined = False
                        cuts.append((at - 2, at + 1))  # or the model would take the cut for a sentence's end
                    if not joined:
                        self.scenes.append([])
                    self.scenes[-1].append(number)
                if not joined:
                    self.firsts.append(len(self.lines))
                parts += [" " if joined else "\n", line.words]
                self.spans[number] = self.spans.get(number, (at, at))[0], at + len(line.words)
                self.lines.append(line)
                self.starts.append(at)
                self.owners.append(number)
                at += len(line.words) + 1
        self.prose = "".join(parts[1:])
        self.locked = sorted([*cuts, *(found.span() for found in _NOT_SPEECH.finditer(self.prose))])

    def locked_in(self, start: int, end: int) -> list[Span]:
        return self.locked[max(0, bisect_left(self.locked, (start,)) - 1) : bisect_left(self.locked, (end,))]

    def sift(self, edits: list[Edit]) -> list[Edit]:
        """Those that leave a word on every line, and every word in its cue."""
        taken: list[Edit] = []
        for passage, own in self._by_passage(edits):
            if self._by_line(passage, own) is None:
                wanted, own = own, []
                for edit in wanted:
                    if edit.get("move") is None and self._by_line(passage, [*own, edit]) is not None:
                        own.append(edit)
            taken += own
        return whole_moves(edits, taken)

    def place(self, edits: list[Edit]) -> list[Edit]:
        """Sifted edits in the file's offsets. One that passes a tag or a line end comes in pieces around it."""
        return [
            piece
            for passage, own in self._by_passage(edits)
            for number, on_line in zip(passage, self._by_line(passage, own) or (), strict=True)
            for edit in on_line
            for piece in _in_file(self.lines[number], edit)
        ]

    def _by_passage(self, edits: list[Edit]) -> Iterator[tuple[range, list[Edit]]]:
        def passage_of(edit: Edit) -> range:
            after = bisect_right(self.firsts, bisect_right(self.starts, edit["start"]) - 1)
            return range(self.firsts[after - 1], self.firsts[after] if after < len(self.firsts) else len(self.lines))

        return ((passage, list(own)) for passage, own in groupby(edits, passage_of))

    def _by_line(self, passage: range, edits: list[Edit]) -> list[list[Edit]] | None:
        """Words may pass between the lines of one cue, unless a tag lies between them."""
        old = [self.lines[number].words for number in passage]
        edits = [shifted(edit, -self.starts[passage[0]]) for edit in edits]
        length = len(" ".join(old))
        if edits[-1]["end"] > length or any(re.search(r"[\r\n]|-->", edit["text"]) for edit in edits):
            return None
        if (by_line := rewrap(old, edits)) is None:
            return None
        new = list(map(apply_edits, old, by_line))
        for number, before, after in zip(passage, old, new, strict=True):
            if before != after and (self.owners[number] in self.frozen or not _is_line(after, before)):
                return None
        text, kept = " ".join(old), [stretch for stretch in find_stretches(length, edits) if stretch.edit is None]
        ends = zip(accumulate(len(line) + 1 for line in old), accumulate(len(line) + 1 for line in new), strict=True)
        for (left, right), (old_end, new_end) in zip(pairwise(passage), ends, strict=False):
            if self.owners[left] != self.owners[right] or _tags_between(self.lines[left], self.lines[right]):
                for start, end, new_start, _, _ in kept:
                    low, high = sorted(min(max(at, start), end) for at in (old_end, new_end - new_start + start))
                    if re.search(r"\w", text[low:high]):
                        return None
        return by_line


def _is_line(words: str, before: str) -> bool:
    """A new dash at its start would be a new speaker."""
    return bool(re.search(r"\w", words)) and words == words.strip() and words[0] not in set("-‐–—") - {before[0]}


def _is_sound(*lines: Line) -> bool:
    return any(_SOUND.fullmatch(line.words) for line in lines)


def _ends_sentence(words: str, following: str) -> bool:
    """An ellipsis can carry a sentence on to the next cue."""
    if words.endswith(("...", "…")):
        return following[0].isupper()
    return len(words) in rule_ends(f"{words} {following}")


def _tags_between(left: Line, right: Line) -> bool:
    return right.offsets[-1] - left.offsets[0] >= len(left.words) + len(right.words) + len("\r\n")


def _in_file(line: Line, edit: Edit) -> Iterator[Edit]:
    """New text takes the place, and so the style, of the first word that it replaces."""
    start, end, text = edit["start"], edit["end"], edit["text"]
    if start == end:
        at = line.offsets[start - 1] + 1 if start else line.offsets[0]
        yield respanned(edit, at, at, text)
        return
    runs = [list(run) for _, run in groupby(range(start, end), lambda at: line.offsets[at] - at)]
    home = next((run for run in runs if any(line.words[at].isalnum() for at in run)), runs[0])
    for run in runs:
        yield respanned(edit, line.offsets[run[0]], line.offsets[run[-1]] + 1, text if run is home else "")
