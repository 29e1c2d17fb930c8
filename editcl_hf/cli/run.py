"""One run of `editcl edit`: every text passes through it, and it tells the user how they fared."""

import argparse
import re
import sys
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import tee
from typing import Any, NamedTuple

from ..text.edits import Edit
from ..text.readability import GRADES, ari_of_counts, count_letters_and_words, count_sentences
from ..text.results import Item
from .edit_arguments import LIMITS, pipeline_options
from .formats import Edited, as_json, visible
from .protecting import Protection
from .streaming import edit_stream

DOES_NOT_FIT = 3
FOUND_EDITS = 4

Cause = tuple[int | None, str]
"""The line of a text that is too long, and by how much."""


class Entry(NamedTuple):
    """A text to edit, and where it stands in its input."""

    item: Item
    line: int
    line_end: str = "\n"


class Run:
    def __init__(self, args: argparse.Namespace) -> None:
        self.args = args
        self.protection = Protection(args.protect, args.protect_pattern, args.protect_file)
        self.options: dict[str, Any] = pipeline_options(args) | {"protect": self.protection.terms or None}
        self.limited = bool(args.max_cps) or any(name in self.options for name in LIMITS)
        self.edits = self.suggestions = self.misfits = 0
        self.before: Counter[str] = Counter()
        self.after: Counter[str] = Counter()

    def start(self, editor: Any, progress: bool) -> None:
        self.editor, self.progress = editor, progress
        editor([], **self.options)  # refuses bad options, even where there is nothing to edit

    def edit(
        self,
        name: str,
        entries: Iterable[Entry],
        total: int | None = None,
        document: bool = False,
        interactive: bool = False,
    ) -> Iterator[Edited]:
        entries, ahead = tee(entries)
        options = self.options | ({"document": True} if document else {})
        results = edit_stream(self.editor, (entry.item for entry in ahead), options, total, self.progress, interactive)
        for (item, line, line_end), result in zip(entries, results, strict=True):
            edited = Edited(item.get("draft") or item["text"], result, line_end, line)
            texts = [edited.original, result["edited_text"]]
            if document:
                from ..documents.markdown import prose_of

                texts = list(map(prose_of, texts))
            self.note(name, edited, texts)
            yield edited

    def note(self, name: str, edited: Edited, prose: Sequence[str], cues: Sequence[Cause] = ()) -> None:
        """`prose` is the words alone, before and after. In subtitles, it is `cues` that do not fit."""
        self.protection.see(edited.original)
        self.protection.see(prose[0])
        self.before.update(measure(prose[0]))
        self.after.update(measure(prose[1]))
        self.edits += len(worded(edited, "edits"))
        self.suggestions += len(worded(edited, "suggestions"))
        if not self.args.check and self.args.format != "jsonl":
            for line in findings(name, edited, ["suggestions"]):
                say(line)
        if self.limited and not edited.result["fits"]:
            for number, cause in cues or [(edited.line, self.excess(prose[1]))]:
                say(f"{visible(name)}{f':{number}' if number else ''}: does not fit: {visible(cause)}")
            self.misfits += len({number for number, _ in cues}) or 1

    def excess(self, text: str) -> str:
        sizes = {"max_chars": len(text), "max_words": len(text.split())}
        for name, size in sizes.items():
            if size > self.options.get(name, size):
                return f"{size:,} {LIMITS[name]}, and room for {self.options[name]:,}"
        asked = [f"{self.options[name]:,} {unit}" for name, unit in LIMITS.items() if name in self.options]
        asked += [f"{name} {self.options[name]}" for name in ("ratio", "grade") if self.options[name] is not None]
        return f"no safe edits reach {' and '.join(asked)}"

    def finish(self) -> int:
        """Say the last words, and return the exit status."""
        for warning in self.protection.warnings():
            say(f"editcl edit: warning: {warning}")
        parts = [
            counted(self.edits, "edit") + " to make" * (self.args.check or self.args.format == "patch"),
            *[counted(self.suggestions, "suggestion")] * self.args.suggest,
            f"words {self.before['spaced']:,} -> {self.after['spaced']:,}",
            *[f"grade {grade_of(self.before)} -> {grade_of(self.after)}"] * bool(self.before["words"]),
            *[f"{counted(self.misfits, 'text')} over the limit"] * bool(self.misfits),
        ]
        say("; ".join(parts))
        if self.misfits:
            return DOES_NOT_FIT
        return FOUND_EDITS if self.args.check and self.edits + self.suggestions else 0


def findings(name: str, edited: Edited, keys: Sequence[str] = ("edits", "suggestions")) -> Iterator[str]:
    """`file:line:column: what to do`, in reading order. A text that has a line is on that line alone, as a cell is."""
    found = sorted(((edit, key) for key in keys for edit in worded(edited, key)), key=lambda pair: pair[0]["start"])
    breaks = re.finditer(r"\r\n?|\n", edited.original) if found and not edited.line else ()
    starts = [0, *(one.end() for one in breaks)]
    for edit, key in found:
        line = bisect_right(starts, edit["start"])
        place = f"{name}:{edited.line or line}:{edit['start'] - starts[line - 1] + 1}"
        old, new = edited.original[edit["start"] : edit["end"]], edit["text"]
        change = f"{as_json(old)} -> {as_json(new)}" if new else as_json(old)
        action = "maybe " * (key == "suggestions") + (edit.get("kind") or edit["op"])
        yield visible(f"{place}: {action} {change} ({edit['score']:.2f})").replace("\n", "\\n")


def worded(edited: Edited, key: str) -> list[Edit]:
    """The result's edits or suggestions, without those that only move the end of a line."""
    text = edited.original
    return [edit for edit in edited.result.get(key, ()) if (text[edit["start"] : edit["end"]] + edit["text"]).strip()]


def measure(text: str) -> dict[str, int]:
    """The words between spaces, which a limit counts, and what a grade is worked out from."""
    letters, words = count_letters_and_words(text)
    return {"spaced": len(text.split()), "letters": letters, "words": words, "ends": words and count_sentences(text)}


def grade_of(size: Counter[str]) -> str:
    grade = round(ari_of_counts(size["letters"], size["words"], size["ends"])) if size["words"] else 0
    return f"{GRADES[-1]}+" if grade > GRADES[-1] else str(max(grade, GRADES[0]))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def say(line: str) -> None:
    print("\r\x1b[K" * sys.stderr.isatty() + line, file=sys.stderr)  # in place of any progress bar
