"""CSV and TSV. `csv` splits the cells; this finds the header, and keeps each record's characters for writing back."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, tee
from pathlib import Path
from statistics import mode
from typing import Any, NamedTuple

from .columns import HEAD, Row, Table, fold_name

DELIMITERS = ",;\t|"
UNDIVIDED = "\x1f"  # a delimiter that no text holds
FORMULA = re.compile(r"(?![+-]?\d+([.,]\d+)?\s*\Z)\s*+[=+@-]")  # a signed number is only a number

csv.field_size_limit(2**31 - 1)  # a cell may hold a whole document


class Record(NamedTuple):
    cells: list[str]
    text: str
    """As it was saved, without its line end."""
    line_end: str
    literal: bool
    """Whether its quotes are only characters."""


def as_text(cell: str) -> str:
    """A spreadsheet takes a cell that starts with `=`, `+`, `-` or `@` for a formula, unless an apostrophe leads."""
    return f"'{cell}" if FORMULA.match(cell) else cell


def quote(cell: str, delimiter: str) -> str:
    """Unlike `csv`'s writer, this quotes a bare CR whatever the file's line end."""
    return '"' + cell.replace('"', '""') + '"' if any(mark in cell for mark in f'{delimiter}"\r\n') else cell


def _find_header(head: list[str], expected: set[str], tsv: bool) -> tuple[int, str]:
    """The header's index and delimiter: the first line that names the most expected columns."""
    lines = [line[:1_000_000] for line in head]

    def heads_rows(index: int, delimiter: str) -> bool:
        records = csv.reader(lines[index:], delimiter=delimiter, skipinitialspace=True)
        width, *below = (len(cells) for cells in records if any(cells))
        if f"{delimiter} " in lines[index] and index and lines[index - 1].strip():  # it looks like prose
            return False
        return bool(below) and mode(below) == width and (delimiter == "\t" or not tsv or not index)

    candidates = []
    for index, line in enumerate(lines):
        for delimiter in "\t" * tsv + DELIMITERS:
            names = next(csv.reader([line.rstrip(f"{delimiter}\r\n")], delimiter=delimiter, skipinitialspace=True))
            sentence = index and f"{delimiter} " in line and re.search(r"""[.!?]["')]?\s*$""", line[-20:])
            if "".join(names).strip() and not sentence and not re.fullmatch(r'"?sep=."?\s*', line):
                candidates.append((len(expected & set(map(fold_name, names))), len(names), index, delimiter))
    if not candidates:
        return 0, DELIMITERS[0]
    most = max(candidates)[0]
    best = sorted((c for c in candidates if c[0] == most), key=lambda c: (c[2], -c[1]))
    if most and best[0][1] > 1:
        return best[0][2:]
    # One cell is a title if a header with rows of its own follows. Otherwise it heads the only column.
    return next((c for c in best if c[1] > 1 and heads_rows(*c[2:])), best[0])[2:]


def read_delimited(table: Table, head: list[str], rest: Iterable[str], expected: set[str]) -> Iterator[Row]:
    table.format = "csv"
    suffix = Path(table.path).suffix.lower()
    start, table.delimiter = _find_header(head, expected, suffix == ".tsv")
    line = head[start]
    table.line_end = "\r\n" if line.endswith("\r\n") else "\n"
    # In a single column, a comma is only a comma.
    delimiter = table.delimiter if table.delimiter in line else UNDIVIDED if suffix == ".csv" else "\t"
    records = _split_records(table, chain(head[start:], rest), start + 1, delimiter, f"{delimiter} " in line)
    if table.keep:
        records, saved = tee(records)
        table.with_column = partial(_with_column, table, "".join(head[:start]), saved, delimiter)
    header = next(records).cells
    if repeated := [name for name, count in Counter(header).items() if count > 1 and name.strip()]:
        raise table.error(f"the header names the column {repeated[0]!r} twice; rename one")
    table.columns = [f"column {i + 1}" if name in header[:i] else name for i, name in enumerate(header)]
    yield {}
    width = len(header)
    for cells, *_ in records:
        if "".join(cells[width:]).strip():
            raise table.error(
                f"{len(cells)} cells under a header of {width}; put quotes around text that holds {delimiter!r}"
            )
        if _is_row(cells, header):
            yield dict(zip(table.columns, cells + [""] * (width - len(cells)), strict=False))


def _is_row(cells: list[str], header: list[str]) -> bool:
    return cells != header and bool("".join(cells).strip())  # a header recurs where files were joined


def _split_records(table: Table, lines: Iterator[str], number: int, delimiter: str, padded: bool) -> Iterator[Record]:
    """Many TSV files do not quote, so there a line that breaks the rules is literal."""
    tabs = delimiter in ("\t", UNDIVIDED)
    dialect: dict[str, Any] = {"delimiter": delimiter, "skipinitialspace": padded, "strict": True}
    taken: list[str] = []
    returned: list[str] = []

    def feed() -> Iterator[str]:
        quotes = 0
        while line := (returned.pop() if returned else next(lines, "")):
            quotes = line.count('"') + (quotes if taken else 0)
            taken.append(line)
            if returned and len(taken) > HEAD:  # or a stray quote on every line would read the rest again each time
                return
            closes = quotes % 2 == 0 and line.rstrip(" \r\n").endswith('"')
            yield line.rstrip() + "\n" if closes else line  # `csv` refuses spaces after the last quote

    reader, width = csv.reader(feed(), **dialect), 0
    while True:
        table.place, broken = f"line {number}", False
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            broken = True
            if not tabs:
                raise table.error('a quote is not closed, or one inside a quoted cell is not doubled ("")') from None
        # A stray opening quote may also swallow whole rows before another happens to close it.
        literal = broken or (tabs and len(taken) > 1 and width > 1 and all(t.count("\t") == width - 1 for t in taken))
        if literal:
            returned.extend(reversed(taken[1:]))
            del taken[1:]
            cells, reader = taken[0].rstrip("\r\n").split(delimiter), csv.reader(feed(), **dialect)
        saved = "".join(taken)
        text = saved.rstrip("\r\n")
        number, width = number + len(taken), width or len(cells)
        taken.clear()
        yield Record(cells, text, saved[len(text) :], literal)


def _with_column(
    table: Table, title: str, records: Iterator[Record], split_at: str, name: str, new: Iterator[str]
) -> Iterator[str]:
    yield title
    header, delimiter = next(records), table.delimiter
    width = len(header.cells)
    for cells, text, line_end, literal in chain([header], records):
        if _is_row(cells, header.cells):
            cell = as_text(next(new))
        elif cells == header.cells:
            cell = name
        elif len(cells) == width > 1:
            cell = ""
        else:
            yield text + line_end
            continue
        text = text.rsplit(split_at, max(0, len(cells) - width))[0]  # empty cells beyond the header
        if split_at != delimiter and text == cells[0]:  # the only column needed no quotes while it was alone
            text, literal = quote(text, delimiter), False
        elif (closed := text.rstrip(" ")).endswith('"' + cells[-1].replace('"', '""') + '"'):
            text = closed  # spaces after a closing quote can only end a line
        if literal and FORMULA.match(cell.lstrip('"')):  # a spreadsheet would drop the quotes
            cell = f"'{cell}"
        plain = delimiter == "\t" and not re.search("[\t\r\n]", cell) and (literal or not cell.lstrip().startswith('"'))
        yield text + delimiter * max(1, width + 1 - len(cells)) + (cell if plain else quote(cell, delimiter)) + line_end
