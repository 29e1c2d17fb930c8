"""Tables as people save them: CSV, TSV, JSON, JSON Lines and Parquet, read and written a row at a time."""

import codecs
import csv
import json
import re
from collections import Counter
from collections.abc import Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from .text_files import StrPath, open_text

Row = dict[str, Any]

FORMATS = {".csv": "csv", ".tsv": "csv", ".json": "json", ".jsonl": "jsonl", ".ndjson": "jsonl", ".parquet": "parquet"}
DELIMITERS = ",;\t|"
HEAD = 50  # the lines in which to look for a header, or for the fields of JSON Lines from a pipe

csv.field_size_limit(2**31 - 1)  # a cell may hold a whole document


def fold_name(name: str) -> str:
    return re.sub(r"[\s_\ufeff-]", "", name).casefold()


@dataclass
class Table:
    """`rows` can be read once. `place` says where the latest of them starts, for messages."""

    path: StrPath
    format: str
    columns: list[str] = field(default_factory=list)
    rows: Iterator[Row] = field(default_factory=lambda: iter(()))
    delimiter: str = ","
    line_end: str = "\n"
    place: str = ""

    def has(self, name: str) -> bool:
        return fold_name(name) in map(fold_name, self.columns)

    def find(self, name: str) -> str:
        """The file's column for a name, whatever its case and spaces."""
        matches = [column for column in self.columns if column == name] or [
            column for column in self.columns if fold_name(column) == fold_name(name)
        ]
        if not matches:
            raise self.error(f"no column {name!r}; the columns are {', '.join(map(repr, self.columns))}")
        if len(matches) > 1:
            raise self.error(f"the column {name!r} could be {' or '.join(map(repr, matches))}; rename one")
        return matches[0]

    def error(self, cause: str) -> ValueError:
        return ValueError(f"{self.path}, {self.place}: {cause}" if self.place else f"{self.path}: {cause}")

    def number(self, rows: Iterable[Row]) -> Iterator[Row]:
        """Keep `place` up to date for a format without lines."""
        for number, row in enumerate(rows, 1):
            self.place = f"row {number}"
            yield row


def read_table(path: StrPath, required_columns: Sequence[str] = (), optional_columns: Sequence[str] = ()) -> Table:
    """Open a table by its suffix. Any other suffix, and "-" for standard input, is delimited text or JSON.

    The names of the columns tell the header from any title above it. Cells of delimited text are always strings.
    """
    table = Table(path, FORMATS.get(Path(path).suffix.lower(), ""))
    expected = set(map(fold_name, [*required_columns, *optional_columns]))
    reader = _read_parquet(table) if table.format == "parquet" else _read_text(table, expected)
    next(reader)  # each reader sets the columns, and then yields an empty row before the real ones
    table.rows = reader
    for name in required_columns:
        table.find(name)
    return table


def _read_text(table: Table, expected: set[str]) -> Generator[Row, None, None]:
    with open_text(table.path) as text:
        head = list(islice(text, HEAD))
        start = "".join(head).lstrip()
        if not start:
            raise table.error("the file is empty")
        if table.format.startswith("json") or (not table.format and re.match(r'\{\s*"|\[\s*\{', start)):
            yield from _read_json(table, head, text, expected)
        else:
            yield from _read_delimited(table, head, text, expected)


def _find_header(table: Table, head: list[str], expected: set[str]) -> int:
    """Set the delimiter and return the header's index: the first line that names the most expected columns."""
    delimiters = "\t" + DELIMITERS if Path(table.path).suffix.lower() == ".tsv" else DELIMITERS
    candidates = []
    for index, line in enumerate(head):
        for delimiter in delimiters:
            names = [name for name in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)) if name]
            if any(name.strip() for name in names) and not re.fullmatch(r'"?sep=."?\s*', line):
                candidates.append((len(expected & set(map(fold_name, names))), len(names), index, delimiter))
    if not candidates:
        raise table.error("the file is empty")
    # A title has one cell, so it loses to any line that has several.
    _, _, index, table.delimiter = max(candidates, key=lambda c: (c[0], c[1] > 1, -c[2], c[1]))
    return index


def _read_delimited(table: Table, head: list[str], rest: Iterable[str], expected: set[str]) -> Iterator[Row]:
    table.format = "csv"
    start = _find_header(table, head, expected)
    line = head[start]
    table.line_end = "\r\n" if line.endswith("\r\n") else "\n"
    delimiter = table.delimiter if table.delimiter in line else "\t"  # in a single column, a comma is only a comma
    padded = f"{delimiter} " in line
    records = _split_records(table, chain(head[start:], rest), start + 1, delimiter, padded)
    header = next(records)
    if repeated := [name for name, count in Counter(header).items() if count > 1 and name.strip()]:
        raise table.error(f"the header names the column {repeated[0]!r} twice; rename one")
    table.columns = _name_columns(header)
    yield {}
    width = len(header)
    for cells in records:
        if cells == header or not "".join(cells).strip():  # a header recurs where files were joined
            continue
        if "".join(cells[width:]).strip():
            raise table.error(
                f"{len(cells)} cells under a header of {width}; put quotes around text that holds {delimiter!r}"
            )
        yield dict(zip(table.columns, cells + [""] * (width - len(cells)), strict=False))


def _name_columns(header: list[str]) -> list[str]:
    """The names as they are, except that blank ones after the first are numbered, to tell them apart."""
    return [f"column {i + 1}" if name in header[:i] else name for i, name in enumerate(header)]


def _split_records(
    table: Table, lines: Iterator[str], number: int, delimiter: str, padded: bool
) -> Iterator[list[str]]:
    """The cells of each record. Many TSV files do not quote, so there a line that breaks the rules is literal."""
    tabs = delimiter == "\t"
    dialect: dict[str, Any] = {"delimiter": delimiter, "skipinitialspace": padded, "strict": True}
    taken: list[str] = []
    returned: list[str] = []

    def feed() -> Iterator[str]:
        while line := (returned.pop() if returned else next(lines, "")):
            taken.append(line)
            closes = line.rstrip(" \r\n").endswith('"') and sum(text.count('"') for text in taken) % 2 == 0
            yield line.rstrip() + "\n" if closes else line  # `csv` refuses spaces after the last quote

    reader, width = csv.reader(feed(), **dialect), 0
    while True:
        table.place = f"line {number}"
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            cells = []
            if not tabs:
                raise table.error('a quote is not closed, or one inside a quoted cell is not doubled ("")') from None
        # A stray opening quote may also swallow whole rows before another happens to close it.
        if tabs and (not cells or (len(taken) > 1 and width > 1 and all(t.count("\t") == width - 1 for t in taken))):
            returned.extend(reversed(taken[1:]))
            del taken[1:]
            cells, reader = taken[0].rstrip("\r\n").split("\t"), csv.reader(feed(), **dialect)
        number, width = number + len(taken), width or len(cells)
        taken.clear()
        yield cells


def _read_json(table: Table, head: list[str], rest: Iterable[str], expected: set[str]) -> Iterator[Row]:
    """JSON and JSON Lines are told apart by their content, as either is often saved under the other's suffix."""
    lines = [line.strip() for line in head if line.strip()]
    if len(lines) > 1 and lines[0].startswith("{") and lines[1].startswith("{"):
        table.format = "jsonl"
        if Path(table.path).is_file():  # a field may first appear in the last record
            with open_text(table.path) as text:
                table.columns = _fields(_json_lines(table, text))
        else:
            table.columns = _fields(_json_lines(table, head))
        records = _json_lines(table, chain(head, rest))
    else:
        document = _json_document(table, "".join(chain(head, rest)), expected)
        table.format = table.format or ("jsonl" if len(lines) == 1 and lines[0].startswith("{") else "json")
        table.columns = _fields(_as_record(table, record) for record in table.number(document))
        records = table.number(document)
    table.place = ""
    yield {}
    for record in records:
        yield dict.fromkeys(table.columns) | record


def _fields(records: Iterable[Row]) -> list[str]:
    return list(dict.fromkeys(name for record in records for name in record))


def _parse_json(table: Table, text: str, first_line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        table.place = f"line {first_line + error.lineno - 1}"
        raise table.error(f"not valid JSON ({error.msg}, column {error.colno})") from None


def _as_record(table: Table, value: Any) -> Row:
    if not isinstance(value, dict):
        raise table.error(f"expected an object with named fields, not {json.dumps(value)[:40]}")
    return value


def _json_lines(table: Table, lines: Iterable[str]) -> Iterator[Row]:
    for number, line in enumerate(lines, 1):
        if line := line.lstrip("\ufeff").strip():
            table.place = f"line {number}"
            yield _as_record(table, _parse_json(table, line, number))


def _json_document(table: Table, text: str, expected: set[str]) -> list[Any]:
    """A list of records, bare or under one key; an object of columns; or a single record."""
    document = _parse_json(table, text, 1)
    if isinstance(document, dict):
        values = list(document.values())
        lists = [value for value in values if isinstance(value, list) and value and isinstance(value[0], dict)]
        if lists and not expected & set(map(fold_name, document)):
            if len(lists) > 1:
                raise table.error(f"several lists of records, under {', '.join(document)}; save each to a file")
            document = lists[0]
        elif values and all(isinstance(value, list) for value in values):
            if len(set(map(len, values))) > 1:
                raise table.error("the columns' lists are not equally long")
            document = [dict(zip(document, cells, strict=True)) for cells in zip(*values, strict=True)]
        elif values and all(isinstance(value, dict) for value in values):  # as pandas saves by default
            document = [{name: cells.get(key) for name, cells in document.items()} for key in values[0]]
    return document if isinstance(document, list) else [document]


def _read_parquet(table: Table) -> Generator[Row, None, None]:
    import pyarrow.parquet as pq

    if not Path(table.path).is_file():
        raise FileNotFoundError(f"{table.path}: no such file")
    try:
        file = pq.ParquetFile(table.path)
    except ValueError:
        raise table.error("this is not a Parquet file") from None
    with file:
        table.columns = file.schema_arrow.names
        yield {}
        yield from table.number(row for batch in file.iter_batches(1024) for row in batch.to_pylist())


def write_table(
    stream: IO[bytes], like: Table, columns: Sequence[str], rows: Iterable[Row], suffix: str | None = None
) -> None:
    """Write rows as UTF-8 in the format of `suffix`, or in that of `like` if the suffix names none."""
    suffix = (suffix or "").lower()
    format = FORMATS.get(suffix, like.format)
    text = codecs.getwriter("utf-8")(stream)
    if format == "parquet":
        _write_parquet(stream, like, columns, list(rows))
    elif format == "csv":
        same_suffix = suffix not in FORMATS or suffix == Path(like.path).suffix.lower()
        delimiter = like.delimiter if same_suffix else {".csv": ",", ".tsv": "\t"}[suffix]
        writer = csv.writer(text, delimiter=delimiter, lineterminator=like.line_end)
        writer.writerow(columns)
        for row in rows:
            writer.writerow(_dump(cell) if isinstance(cell, list | dict) else cell for cell in map(row.get, columns))
    else:
        # A JSON record keeps any field that came too late in a pipe to be among the columns.
        records = (
            _dump(dict.fromkeys(columns) | {k: v for k, v in row.items() if k in columns or k not in like.columns})
            for row in rows
        )
        if format == "jsonl":
            for record in records:
                text.write(record + "\n")
        else:
            text.write("[")
            for i, record in enumerate(records):
                text.write(f"{',' if i else ''}\n  {record}")
            text.write("\n]\n")


def _dump(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def _write_parquet(stream: IO[bytes], like: Table, columns: Sequence[str], rows: list[Row]) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    types = {column.name: column.type for column in pq.read_schema(like.path)} if like.format == "parquet" else {}
    arrays = {}
    for name in columns:
        try:
            arrays[name] = pa.array([row.get(name) for row in rows], types.get(name))
        except pa.ArrowException:
            raise ValueError(f"{like.path}: the column {name!r} mixes types, which Parquet cannot hold") from None
    buffer = pa.BufferOutputStream()  # Parquet's writer asks for its position, which a pipe cannot tell
    pq.write_table(pa.table(arrays), buffer)
    stream.write(buffer.getvalue())
