"""Marked sentences, from which the scorer learns, and the plain pairs that can be drawn from them.

A row has `source`, `marked` (each marking of the sentence, of which there may be none) and `verdicts` (edits that
were judged, each with `start`, `end`, `text` and `safe`).
"""

import json
import random
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ..text.changes import Change, find_change
from ..text.edits import apply_edits
from ..text.marks import Mark, read_marks
from ..text.offers import Offer
from ..text.phrasebook import Tally
from ..text.rendering import render
from ..text.rules import find_rules
from ..text.words import split_words
from .splits import find_split
from .tables import HEAD, fold_name, read_table
from .text_files import StrPath, open_text, stream_lines

Row = dict[str, Any]

COLUMNS = ("marked", "verdicts")
MIXED = "pairs and marked sentences cannot be mixed in one run: give each a stage of its own"
_QUOTED = re.compile(r'"(?:[^"]|"")*"')
_FACT = re.compile(r"(rating|safe|unsafe) ?= ?(\d+)")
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


def has_marked_rows(pairs: Any) -> bool:
    """Whether any row of a dataset of pairs has marks or verdicts in place of its target."""
    if not (names := [name for name in COLUMNS if name in pairs.column_names]):
        return False
    return any(not row["target"] and any(row.values()) for row in pairs.select_columns([*names, "target"]))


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
        for verdict in found:  # A data frame writes 6 as 6.0.
            floats = {end: at for end in ("start", "end") if isinstance(at := verdict[end], float)}
            verdict |= {end: int(at) for end, at in floats.items() if at % 1 == 0}
        sound = all(
            list(map(type, verdict.values())) == [int, int, str, bool]
            and 0 <= verdict["start"] <= verdict["end"] <= length
            for verdict in found
        )
    except (KeyError, TypeError, ValueError):
        sound = False
    if not sound:
        raise ValueError(
            "verdicts must be a list of edits of the sentence, each with start and end (whole numbers), text, and "
            "safe (true or false)"
        )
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
    lines = _lines_of_cells(file) if suffix in (".txt", ".tsv", "") else {}
    if lines and not any("marked" in map(fold_name, cells) for cells in list(lines.values())[:HEAD]):
        yield from _without_header(file, lines)
        return
    table = read_table(file, [], ["marked", "source"])
    if not any(map(table.has, COLUMNS)):
        table.find("marked")  # Its error lists the columns.
    for cells in table.rows:
        yield table.place, {name: cells[table.find(name)] for name in ("source", *COLUMNS) if table.has(name)}


def _lines_of_cells(file: StrPath) -> dict[int, list[str]]:
    """By line number. Sentences often have quotes of their own, so a cell loses them only if a program added them."""
    with open_text(file) as text:
        numbered = enumerate(stream_lines(text, file), 1)
        lines = {n: [cell.strip() for cell in line.split("\t")] for n, line in numbered if line.strip()}
    filled = [cell for cells in lines.values() for cell in cells if cell]
    all_quoted = len(filled) > 1 and all(map(_QUOTED.fullmatch, filled))

    def unquoted(cell: str) -> str:
        added = (all_quoted or '""' in cell) and _QUOTED.fullmatch(cell)
        return cell[1:-1].replace('""', '"').strip() if added else cell

    return {number: list(map(unquoted, cells)) for number, cells in lines.items()}


def _without_header(file: Path, lines: Mapping[int, list[str]]) -> Iterator[tuple[str, Row]]:
    """A line is a marked sentence, or an id and one, or an id, a genre and any number of markings."""
    widest = max((at for cells in lines.values() for at, cell in enumerate(cells, 1) if cell), default=1)
    numbered = all(re.match(r'"?\d+"?[,;]', cells[0]) for cells in lines.values())
    if widest == 1 and numbered and file.suffix.lower() == ".tsv":
        raise ValueError(f"{file}: its cells are not parted by tabs, so it needs a header that names a column marked")
    for number, cells in lines.items():
        if len(cells) < min(widest, 3):
            raise ValueError(f"{file}, line {number}: it has fewer tabs than other lines; delete it if it is a title")
        yield f"line {number}", {"marked": cells[min(widest, 3) - 1 :]}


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


def read_word_list(path: StrPath) -> list[tuple[str, str, Tally]]:
    """Lines of a phrase and its plainer replacements, or of one replacement and facts such as `rating=9`."""
    entries = []
    for number, (old, *cells) in _lines_of_cells(path).items():
        facts = {found[1]: int(found[2]) for cell in cells if (found := _FACT.fullmatch(cell))}
        news = [cell for cell in cells if cell and not _FACT.fullmatch(cell)]
        if not old or not news:
            raise ValueError(f"{path}, line {number}: expected a phrase, a tab and its replacement")
        if not 1 <= facts.get("rating", 1) <= 10:
            raise ValueError(f"{path}, line {number}: a rating is from 1 to 10, not {facts['rating']}")
        entries += [(old, new, Tally(**facts or {"listed": 1})) for new in news]
    if not entries:
        raise ValueError(f"{path}: the word list is empty")
    return entries
