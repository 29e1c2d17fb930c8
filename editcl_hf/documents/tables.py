"""Editing one column of a table into a new one, with everything else as it was.

    column = Column("reviews.csv", "body")            # opens the file and checks the names; needs no model
    edit = lambda items: editor(list(items))          # any function from the pipeline's items to their results
    column.write(stream, edit, ".csv")                # the table, with `edited_text`; the suffix is the output's
    column.write_results(stream, edit)                # or JSON Lines: each row with its whole result
    for original, result in column.results(edit):     # or the cells alone, for a diff or a page
        ...

A `Column` can be used once, in one of these three ways. `table_columns(path)` says whether a file is a table.
"""

import codecs
import csv
import io
import json
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, count, tee
from pathlib import Path
from typing import IO

from ..data.json_records import to_json
from ..data.tables import FORMATS, HEAD, JSON_START, Row, fold_name, read_table, write_arrow, write_table
from ..data.text_files import StrPath, decode_head, open_text
from ..search.requests import MAX_CHARACTERS
from ..text.results import Item, Result

Edit = Callable[[Iterable[Item]], Iterable[Result]]

SAMPLE = 65_536  # the characters that show whether a file with no telling suffix is a table
NAME = re.compile(r"|[^\W\d][\w.#()/%-]*( [\w#()/%-]+){0,3}")


class Column:
    """The cells to edit in a file, or in standard input for "-". `draft` names a column of texts to start from."""

    def __init__(self, path: StrPath, name: str, draft: str | None = None) -> None:
        self.table = read_table(path, [name, draft] if draft else [name], keep=True)
        self.name, self.draft = self.table.find(name), draft and self.table.find(draft)

    def write(self, stream: IO[bytes], edit: Edit, suffix: str = "") -> None:
        """The table with a new column. Only a `suffix` that names another format has the rest written afresh."""
        table, suffix = self.table, suffix.lower()
        name = _free_name("edited_text", table.columns)
        rows = (self._with_cell(row, name, result["edited_text"]) for row, _, result in self._edit(edit))
        cells = (row[name] for row in rows)
        same_delimiter = table.delimiter == {".csv": ",", ".tsv": "\t"}.get(suffix, table.delimiter)
        same_format = FORMATS.get(suffix) == table.format and same_delimiter
        if not (same_format or suffix not in FORMATS or suffix == Path(table.path).suffix.lower()):
            write_table(stream, table, [*table.columns, name], rows, suffix)
        elif table.with_column:
            if suffix and table.has_bom and table.format == "csv":  # without it, Excel misreads the accents
                stream.write(codecs.BOM_UTF8)
            stream.writelines(part.encode() for part in table.with_column(name, cells))
        else:
            import pyarrow as pa
            import pyarrow.parquet as pq

            write_arrow(stream, pq.ParquetFile(table.path).read().append_column(name, pa.array(cells, pa.string())))

    def write_results(self, stream: IO[bytes], edit: Edit) -> None:
        """A line of JSON for each row and its result. A key of ours gives way to a column: `edits` to `edits_2`."""
        for row, _, result in self._edit(edit):
            taken = {*self.table.columns, *row}
            ours = {_free_name(key, taken) if key in taken else key: value for key, value in result.items()}
            stream.write(f"{to_json(row | ours)}\n".encode())

    def results(self, edit: Edit) -> Iterator[tuple[str, Result]]:
        """Each cell's result, after the text that its offsets count in."""
        return ((item.get("draft") or item["text"], result) for _, item, result in self._edit(edit))

    def _edit(self, edit: Edit) -> Iterator[tuple[Row, Item, Result]]:
        entries, ahead = tee((row, self._item(row)) for row in self.table.rows)
        for (row, item), result in zip(entries, edit(item for _, item in ahead), strict=True):
            yield row, item, result

    def _item(self, row: Row) -> Item:
        item = {"text": self.table.text(self.name, row.get(self.name))}
        if self.draft and (draft := self.table.text(self.draft, row.get(self.draft))).strip():
            item["draft"] = draft
        if max(map(len, item.values())) > MAX_CHARACTERS:
            raise self.table.error(f"one text can have at most {MAX_CHARACTERS:,} characters; split it")
        return item

    def _with_cell(self, row: Row, name: str, cell: str) -> Row:
        if name in row:  # in a pipe, only the first records are seen before the name is chosen
            raise ValueError(f"{self.table.path}: a later record has {name!r} already; read it from a file, not a pipe")
        return row | {name: cell}


def _free_name(name: str, taken: Iterable[str]) -> str:
    folded = set(map(fold_name, taken))
    return next(free for free in chain([name], (f"{name}_{n}" for n in count(2))) if fold_name(free) not in folded)


def table_columns(path: StrPath) -> list[str] | None:
    """The columns if the file is a table, and otherwise None. Nothing is taken from standard input.

    A table's suffix decides, and a broken table raises `ValueError`. Under any other name, and in standard input, a
    table is JSON records, or lines of equally many cells under short names.
    """
    if Path(path).suffix.lower() in FORMATS:
        return read_table(path).columns
    if path == "-" and not sys.stdin.isatty() and hasattr(sys.stdin.buffer, "peek"):
        sample = decode_head(sys.stdin.buffer.peek())
    elif path not in ("-", "/dev/stdin") and os.path.isfile(path):
        with open_text(path) as text:
            sample = text.read(SAMPLE)
    else:
        return None
    if JSON_START.match(sample):
        return _first_fields(sample)
    lines = io.StringIO(sample, newline="").readlines()[:HEAD]
    for delimiter in ",;\t":
        header, *rows = [cells for cells in csv.reader(lines, delimiter=delimiter) if cells] or [[]]
        even = {len(cells) for cells in rows[:-1] or rows} == {len(header)}  # the sample may cut the last one short
        if even and sum(map(bool, header)) > 1 and all(map(NAME.fullmatch, header)):
            return header
    return None


def _first_fields(sample: str) -> list[str] | None:
    """The fields of the first object that the sample holds whole."""
    for start in list(re.finditer(r'\{\s*"', sample))[:HEAD]:
        try:
            return list(json.JSONDecoder().raw_decode(sample, start.start())[0])
        except (ValueError, RecursionError):
            continue
    return None
