"""The difference between a file's bytes before and after, as `git apply` and `patch -p1` take it."""

import io
import os
import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import groupby
from pathlib import Path
from typing import Any

import Levenshtein

QUOTED = re.compile(rb'[\x00-\x1f"\\\x7f]')


def name_in_patch(path: str) -> str:
    """Git takes no name that is absolute, climbs out of its folder or passes through a link."""
    real, here = Path(path).resolve(), Path.cwd().resolve()
    if not real.is_relative_to(here):
        raise ValueError(f"{path}: a patch names files within the current folder; run this from a folder above it")
    return real.relative_to(here).as_posix()


def as_patch(name: str, before: bytes, after: bytes) -> Iterator[bytes]:
    """Nothing if they are the same. As in git, only a line feed ends a line."""
    if before == after:
        return
    old, new = io.BytesIO(before).readlines(), io.BytesIO(after).readlines()
    # With no "diff --git" line, git counts the names from the current folder and not from the repository's root.
    yield b"--- %s\n+++ %s\n" % (_quote(f"a/{name}"), _quote(f"b/{name}"))
    for hunk in _Alignment(old, new).get_grouped_opcodes():
        (_, start, _, new_start, _), (_, _, end, _, new_end) = hunk[0], hunk[-1]
        yield b"@@ -%s +%s @@\n" % (_range(start, end), _range(new_start, new_end))
        for kind, start, end, new_start, new_end in hunk:
            parts = [(b"-", old[start:end]), (b"+", new[new_start:new_end])]
            for sign, lines in [(b" ", old[start:end])] if kind == "equal" else parts:
                for line in lines:
                    yield sign + line + (b"" if line.endswith(b"\n") else b"\n\\ No newline at end of file\n")


class _Alignment(SequenceMatcher):
    """difflib's own search is quadratic where most lines change, and editing nearly always keeps the lines in step."""

    def __init__(self, old: list[bytes], new: list[bytes]) -> None:
        super().__init__()
        self.old, self.new = old, new

    def get_opcodes(self) -> list[Any]:
        if len(self.old) != len(self.new):
            return Levenshtein.opcodes(self.old, self.new)
        opcodes, start = [], 0
        for same, run in groupby(map(bytes.__eq__, self.old, self.new)):
            end = start + len(list(run))
            opcodes.append(("equal" if same else "replace", start, end, start, end))
            start = end
        return opcodes


def _range(start: int, end: int) -> bytes:
    return b"%d,%d" % (start + (end > start), end - start)


def _quote(path: str) -> bytes:
    name = os.fsencode(path)
    if QUOTED.search(name):
        return b'"%s"' % QUOTED.sub(lambda found: b"\\%03o" % found[0][0], name)
    return name + b"\t" * (b" " in name)
