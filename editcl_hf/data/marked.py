"""Marked sentences, from which the scorer learns, and the plain pairs that can be drawn from them.

A row has `source`, `marked` (each marking of the sentence, of which there may be none) and `verdicts` (edits that
were judged, each with `start`, `end`, `text` and `safe`).
"""

import json
import random
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ..text.changes import Change, find_change
from ..text.edits import apply_edits
from ..text.marks import Mark, read_marks
from ..text.offers import Offer
from ..text.rendering import render
from ..text.rules import find_rules
from ..text.words import split_words
from .splits import find_split
from .tables import read_table
from .text_files import StrPath, read_lines

Row = dict[str, Any]

COLUMNS = ("marked", "verdicts")
DRAWS = 3
# How likely a pair of each mode is to take a mark of each kind.
MODES = {
    "compress": {"trim": 0.9, "cut": 0.2, "swap": 0.1},
    "headline": {"trim": 1.0, "cut": 0.95, "swap": 0.0},
    "simplify": {"trim": 0.6, "cut": 0.0, "swap": 0.95},
}


class Labels(NamedTuple):
    source: str
    markings: list[list[Mark]]
    verdicts: list[Row]


def is_marked(dataset: Any) -> bool:
    names = getattr(dataset, "column_names", None) or ()
    return "target" not in names and any(name in names for name in COLUMNS)


def labels_of(row: Mapping[str, Any]) -> Labels:
    """`marked` may be one marking or a list, and `source` is needed only without any."""
    marked, verdicts = row.get("marked") or [], row.get("verdicts") or []
    marked = marked if isinstance(marked, list) else [marked]
    if not all(isinstance(text, str | None) for text in (*marked, row.get("source"))):
        raise ValueError("a marked sentence and its source must be text")
    read = [read_marks(text) for text in marked if text]
    sources = {source for source, _ in read} | ({row["source"]} if row.get("source") else set())
    if len(sources) > 1:
        raise ValueError("without its marks, the sentence is not the same as its source or its other marking")
    source = next(iter(sources), "")
    return Labels(source, [marks for _, marks in read], _checked(verdicts, len(source)))


def _checked(verdicts: Any, length: int) -> list[Row]:
    try:
        listed = json.loads(verdicts) if isinstance(verdicts, str) else verdicts  # A cell of a CSV holds JSON.
        found = [{name: verdict[name] for name in ("start", "end", "text", "safe")} for verdict in listed]
        sound = all(
            list(map(type, verdict.values())) == [int, int, str, bool]
            and 0 <= verdict["start"] <= verdict["end"] <= length
            for verdict in found
        )
    except (KeyError, TypeError, ValueError):
        sound = False
    if not sound:
        raise ValueError("verdicts must be a list of edits of the sentence, each with start, end, text and safe")
    return found


def read_marked(path: Path, split: str) -> Iterator[Row]:
    """A file, or the split's file in a folder. docs/marks.md has the formats."""
    file = find_split(path, split, "{}.jsonl", "{}.tsv", "{}.csv", "{}.txt") if path.is_dir() else path
    for place, row in _records(file):
        try:
            labels = labels_of(row)
        except ValueError as error:
            raise ValueError(f"{file}, {place}: {error}") from None
        marked = row.get("marked") or []
        if labels.source.strip():
            markings = list(filter(None, marked)) if isinstance(marked, list) else [marked]
            yield {"source": labels.source, "marked": markings, "verdicts": labels.verdicts}


def _records(file: Path) -> Iterator[tuple[str, Row]]:
    suffix = file.suffix.lower()
    lines = read_lines(file) if suffix in (".txt", ".tsv", "") else []
    header = any("marked" in map(str.strip, line.lower().replace('"', "").split("\t")) for line in lines[:5])
    if lines and not header:
        for number, line in enumerate(lines, 1):
            fields = line.split("\t")
            yield f"line {number}", {"marked": fields[2:] or fields[-1:]}
        return
    table = read_table(file, [], ["marked", "source"])
    if not any(map(table.has, COLUMNS)):
        table.find("marked")  # Its error lists the columns.
    for cells in table.rows:
        yield table.place, {name: cells[table.find(name)] for name in ("source", *COLUMNS) if table.has(name)}


def draw_pairs(path: Path, split: str) -> Iterator[Row]:
    """A few pairs for each marked sentence, all in one mode, so that they share a pass of the encoder."""
    for row in read_marked(path, split):
        source, markings, _ = labels_of(row)
        words, rng = split_words(source), random.Random(source.encode(errors="replace"))
        rules, mode = find_rules(words, guards=False), rng.choice(list(MODES))
        for marks in markings:
            chances = {change: MODES[mode][mark.kind] for mark in marks if (change := find_change(words, *mark[1:]))}
            for offers in dict.fromkeys(_draw(chances, rng) for _ in range(DRAWS)):
                target = apply_edits(source, render(source, words, rules, offers, True))
                yield {"source": source, "target": target, "mode": mode}


def _draw(chances: Mapping[Change, float], rng: random.Random) -> tuple[Offer, ...]:
    taken: list[Change] = []
    for change in sorted(chances, key=lambda change: (change.first, -change.end)):
        if change.first >= (taken[-1].end if taken else 0) and rng.random() < chances[change]:
            taken.append(change)
    return tuple(Offer(change, 1, 1) for change in taken)


def read_word_list(path: StrPath) -> list[tuple[str, str]]:
    """Lines of a phrase and its plainer replacements, parted by tabs."""
    pairs = []
    for number, line in enumerate(read_lines(path), 1):
        old, *news = filter(None, map(str.strip, line.split("\t"))) if line else [""]
        if old and not news:
            raise ValueError(f"{path}, line {number}: expected a phrase, a tab and its replacement")
        pairs += [(old, new) for new in news]
    return pairs
