"""Carrying the edits of an unwrapped paragraph back to its lines, every one of which stays a line."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import NamedTuple

from ..text.edits import Edit, apply_edits


class Stretch(NamedTuple):
    """A stretch of the unwrapped text, and what it became. Kept text has no edit."""

    start: int
    end: int
    new_start: int
    new_end: int
    edit: Edit | None


def rewrap(lines: list[str], edits: list[Edit], unbreakable: Iterable[str] = ()) -> list[list[Edit]] | None:
    """Turn the edits of `" ".join(lines)` into each line's own, or None if too few words are left to fill the lines.

    A line end that an edit swallowed takes the place of the nearest space, outside the `unbreakable` strings.
    """
    old = " ".join(lines)
    new, stretches = apply_edits(old, edits), find_stretches(len(old), edits)
    old_breaks = [end - 1 for end in accumulate(len(line) + 1 for line in lines[:-1])]
    new_breaks = place_breaks(old_breaks, stretches, new, unbreakable)
    if new_breaks is None:
        return None
    old_lines, new_lines = between(old_breaks, len(old)), between(new_breaks, len(new))
    return [merge(line_edits(stretches, new, *spans)) for spans in zip(old_lines, new_lines, strict=True)]


def between(breaks: list[int], length: int) -> list[tuple[int, int]]:
    return list(zip([0, *(at + 1 for at in breaks)], [*breaks, length], strict=True))


def find_stretches(length: int, edits: list[Edit]) -> list[Stretch]:
    stretches, position, shift = [], 0, 0
    for edit in edits:
        start, end = edit["start"], edit["end"]
        stretches.append(Stretch(position, start, position + shift, start + shift, None))
        stretches.append(Stretch(start, end, start + shift, start + shift + len(edit["text"]), edit))
        position, shift = end, shift + len(edit["text"]) - (end - start)
    return [*stretches, Stretch(position, length, position + shift, length + shift, None)]


def place_breaks(breaks: list[int], stretches: list[Stretch], new: str, unbreakable: Iterable[str]) -> list[int] | None:
    """The space of the new text at which each line ends."""
    wanted, kept = [], set()
    for at in breaks:
        stretch = stretches[bisect_left(stretches, at + 1, key=lambda stretch: stretch.end)]
        if stretch.edit is None:
            wanted.append(at + stretch.new_start - stretch.start)
            kept.add(wanted[-1])
        else:
            wanted.append(stretch.new_start - 1)
    phrases = [re.escape(phrase) for phrase in set(unbreakable) if " " in phrase]
    joined = {at for phrase in phrases for found in re.finditer(phrase, new) for at in range(*found.span())}
    spaces = sorted(kept | ({space.start() for space in re.finditer(r"(?<=\S) (?=\s*\S)", new)} - joined))
    if len(spaces) < len(breaks):
        return None
    chosen = [-1]
    for index, at in enumerate(wanted):  # each comes after the last, and leaves a space for every one still to come
        chosen.append(min(max(bisect_left(spaces, at), chosen[-1] + 1), len(spaces) - len(breaks) + index))
    return [spaces[index] for index in chosen[1:]]


def line_edits(stretches: list[Stretch], new: str, line: tuple[int, int], new_line: tuple[int, int]) -> Iterator[Edit]:
    """The part of each edit that falls on one line, and edits without a score for text that came to it or left it."""
    first = min(
        bisect_left(stretches, line[0], key=lambda stretch: stretch.end),
        bisect_left(stretches, new_line[0], key=lambda stretch: stretch.new_end),
    )
    for stretch in map(stretches.__getitem__, range(first, len(stretches))):
        if stretch.start > line[1] and stretch.new_start > new_line[1]:
            break
        start, end = (min(max(at, line[0]), line[1]) for at in stretch[:2])
        new_start, new_end = (min(max(at, new_line[0]), new_line[1]) for at in stretch[2:4])
        parts, shift = [(start, end, new[new_start:new_end])], stretch.new_start - stretch.start
        low, high = max(start, new_start - shift), min(end, new_end - shift)  # what was on this line and still is
        if stretch.edit is None and low < high:
            parts = [(start, low, new[new_start : low + shift]), (high, end, new[high + shift : new_end])]
        for start, end, text in parts:
            if start < end or text:
                yield (stretch.edit or {}) | {"start": start - line[0], "end": end - line[0], "text": text}


def merge(edits: Iterable[Edit]) -> list[Edit]:
    """Fold the edits that only rewrap into those that they touch, other than moves, and give each its `op`."""
    merged: list[Edit] = []
    for edit in edits:
        if merged and (last := merged[-1])["end"] == edit["start"] and can_merge(last, edit):
            edit = merged.pop() | edit | {"start": last["start"], "text": last["text"] + edit["text"]}
        merged.append(edit)
    for edit in merged:
        edit["op"] = "insert" if edit["start"] == edit["end"] else "replace" if edit["text"] else "delete"
        edit.setdefault("score", 1.0)
    return merged


def can_merge(*edits: Edit) -> bool:
    return any("score" not in edit for edit in edits) and all(edit.get("move") is None for edit in edits)
