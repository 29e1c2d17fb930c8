"""Tables as people save them: CSV, TSV, JSON, JSON Lines and Parquet, read and written a row at a time."""

import re
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import IO, Any

from .columns import HEAD, Row, Table, fold_name
from .delimited import DELIMITERS, as_text, quote, read_delimited
from .json_records import Number, read_json, to_json
from .text_files import StrPath, open_text, stream_lines

__all__ = ["DELIMITERS", "FORMATS", "HEAD", "Row", "Table", "fold_name", "read_table", "write_table"]

FORMATS = {".csv": "csv", ".tsv": "csv", ".json": "json", ".jsonl": "jsonl", ".ndjson": "jsonl", ".parquet": "parquet"}
JSON_START = re.compile(r'\s*(\{\s*"|\[\s*\{)')
MAX_JSON_LINE = 500_000_000  # characters; a .json file is often all one line


def read_table(
    path: StrPath, required_columns: Sequence[str] = (), optional_columns: Sequence[str] = (), keep: bool = False
) -> Table:
    """Open a table by its suffix. Any other suffix, and "-" for standard input, is delimited text or JSON.

    The names of the columns tell the header from any title above it. Cells of delimited text are always strings.
    With `keep`, the table can be written back by `with_column`, and a JSON record has only its own fields.
    """
    table = Table(path, FORMATS.get(Path(path).suffix.lower(), ""), keep=keep)
    expected = set(map(fold_name, [*required_columns, *optional_columns]))
    table.rows = _read_parquet(table) if table.format == "parquet" else _read_text(table, expected)
    next(table.rows)  # each reader sets the columns, and then yields an empty row before the real ones
    for name in required_columns:
        table.find(name)
    return table


def _read_text(table: Table, expected: set[str]) -> Iterator[Row]:
    with open_text(table.path) as text:
        table.has_bom = text.encoding in ("utf-8-sig", "utf-16", "utf-32")
        lines = stream_lines(text, table.path, MAX_JSON_LINE if table.format == "json" else None)
        head = list(islice(lines, HEAD))
        if not any(map(str.strip, head)):
            raise table.error("the file is empty")
        is_json = table.format.startswith("json") if table.format else JSON_START.match("".join(head))
        yield from (read_json if is_json else read_delimited)(table, head, lines, expected)


def _read_parquet(table: Table) -> Iterator[Row]:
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
    """Write rows afresh as UTF-8, in the format of `suffix`, or in that of `like` if the suffix names none."""
    suffix = (suffix or "").lower()
    format = FORMATS.get(suffix, like.format)
    # A JSON record keeps any field that came too late in a pipe to be among the columns.
    records = (
        to_json(dict.fromkeys(columns) | {k: v for k, v in row.items() if k in columns or k not in like.columns})
        for row in rows
    )
    try:
        if format == "parquet":
            _write_parquet(stream, like, columns, list(rows))
        elif format == "csv":
            same_suffix = suffix not in FORMATS or suffix == Path(like.path).suffix.lower()
            delimiter = like.delimiter if same_suffix else {".csv": ",", ".tsv": "\t"}[suffix]
            stream.writelines(line.encode() for line in _delimited_lines(like, columns, rows, delimiter))
        elif format == "jsonl":
            stream.writelines(f"{record}\n".encode() for record in records)
        else:
            stream.write(b"[")
            stream.writelines(f"{',' if i else ''}\n  {record}".encode() for i, record in enumerate(records))
            stream.write(b"\n]\n")
    except UnicodeEncodeError as error:
        near = ascii(error.object[max(0, error.start - 30) : error.end])
        raise ValueError(f"{like.path}: only JSON can hold the lone surrogate that ends {near}; remove it") from None


def _delimited_lines(like: Table, columns: Sequence[str], rows: Iterable[Row], delimiter: str) -> Iterator[str]:
    """A cell that a spreadsheet could already read is as it was. Any other text stays text."""
    saved = set(like.columns if like.format == "csv" else ())

    def write(name: str, cell: Any) -> str:
        if isinstance(cell, str):
            return quote(cell if name in saved else as_text(cell), delimiter)
        return quote(to_json(cell) if isinstance(cell, list | dict) else "" if cell is None else str(cell), delimiter)

    yield delimiter.join(write(name, name) for name in columns) + like.line_end
    for row in rows:
        yield (delimiter.join(write(name, row.get(name)) for name in columns) or '""') + like.line_end


def _write_parquet(stream: IO[bytes], like: Table, columns: Sequence[str], rows: list[Row]) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    types = {column.name: column.type for column in pq.read_schema(like.path)} if like.format == "parquet" else {}
    arrays = {}
    for name in columns:
        cells = [row.get(name) for row in rows]
        if any(isinstance(cell, Number) and Decimal(str(cell)) != Decimal(repr(cell)) for cell in cells):
            cells = [Decimal(str(cell)) if isinstance(cell, float) else cell for cell in cells]
        try:
            arrays[name] = pa.array(cells, types.get(name))
        except (pa.ArrowException, OverflowError, TypeError):
            cause = "mixes types or has too long a number, which Parquet cannot hold"
            raise ValueError(f"{like.path}: the column {name!r} {cause}") from None
    write_arrow(stream, pa.table(arrays))


def write_arrow(stream: IO[bytes], arrow: Any) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    buffer = pa.BufferOutputStream()  # Parquet's writer asks for its position, which a pipe cannot tell
    pq.write_table(arrow, buffer)
    stream.write(buffer.getvalue())
