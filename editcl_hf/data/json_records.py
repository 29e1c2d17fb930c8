"""JSON and JSON Lines. `json` parses; this finds the records, and where a field can be added to the saved text."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, tee
from pathlib import Path
from typing import Any

from .columns import Row, Table, fold_name
from .text_files import open_text, stream_lines

STRING_OR_BRACE = re.compile(r'"(?:[^"\\]++|\\.)*+"|\}')
# What JSON may leave bare, though UTF-8 cannot hold it, or some readers take it for a line end or a command.
UNSAFE = re.compile(r"[\x7f-\x9f\u2028\u2029\ud800-\udfff]")


class Number(float):
    """A float that is written with the digits that it was saved with."""

    def __init__(self, digits: str) -> None:
        self.digits = digits

    def __str__(self) -> str:
        return self.digits


def to_json(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{to_json(str(name))}: {to_json(item)}" for name, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(to_json, value)) + "]"
    text = str(value) if isinstance(value, Number) else json.dumps(value, ensure_ascii=False, default=str)
    return UNSAFE.sub(lambda bare: f"\\u{ord(bare[0]):04x}", text)


def read_json(table: Table, head: list[str], rest: Iterable[str], expected: set[str]) -> Iterator[Row]:
    """JSON and JSON Lines are told apart by their content, as either is often saved under the other's suffix."""
    first, second, *_ = [*filter(None, (line.lstrip("\ufeff").strip() for line in head)), "", ""]
    if first.startswith("{") and first.endswith("}") and second.startswith("{"):
        records = _read_lines(table, head, chain(head, rest))
    else:
        table.format = table.format or ("jsonl" if first.startswith("{") and not second else "json")
        records = _read_document(table, "".join(chain(head, rest)), expected)
    table.place = ""
    yield {}
    for record in records:
        yield record if table.keep else dict.fromkeys(table.columns) | record


def _parse(table: Table, text: str, first_line: int, on_object: Callable[[Row], Row] | None = None) -> Any:
    try:
        return json.loads(text, parse_float=Number, object_hook=on_object)
    except json.JSONDecodeError as error:
        table.place = f"line {first_line + error.lineno - 1}"
        raise table.error(f"not valid JSON ({error.msg}, column {error.colno})") from None
    except RecursionError:
        raise table.error("the JSON is nested too deeply") from None


def _as_record(table: Table, value: Any) -> Row:
    if not isinstance(value, dict):
        raise table.error(f"expected an object with named fields, not {json.dumps(value)[:40]}")
    return value


def _fields(records: Iterable[Row]) -> list[str]:
    return list(dict.fromkeys(name for record in records for name in record))


def _add_field(text: str, name: str, value: str) -> str:
    """`text` stops just before an object's closing brace. If the brace has a line of its own, so has the field."""
    body = text.rstrip()
    space = text[len(body) :]
    last_line = body[body.rfind("\n") + 1 :]
    indent = last_line[: len(last_line) - len(last_line.lstrip())]
    gap = space[: space.index("\n") + 1] + indent if "\n" in space else " "
    return f"{body}{'' if body.endswith('{') else ',' + gap}{to_json(name)}: {value}{space}"


def _read_lines(table: Table, head: list[str], lines: Iterator[str]) -> Iterator[Row]:
    def records(lines: Iterable[str]) -> Iterator[Row]:
        for number, line in enumerate(lines, 1):
            if line := line.lstrip("\ufeff").strip():
                table.place = f"line {number}"
                yield _as_record(table, _parse(table, line, number))

    table.format = "jsonl"
    if Path(table.path).is_file():  # a field may first appear in the last record
        with open_text(table.path) as text:
            table.columns = _fields(records(stream_lines(text, table.path)))
    else:
        table.columns = _fields(records(head))
    if table.keep:
        lines, saved = tee(lines)
        table.with_column = partial(_lines_with_field, saved)
    return records(lines)


def _lines_with_field(lines: Iterable[str], name: str, cells: Iterator[str]) -> Iterator[str]:
    for line in lines:
        if line.lstrip("\ufeff").strip():
            cell, end = to_json(next(cells)), line.rindex("}")
            line = _add_field(line[:end], name, cell) + line[end:]
        yield line


def _read_document(table: Table, text: str, expected: set[str]) -> Iterator[Row]:
    """A list of records, bare or under one key; an object of columns; or a single record."""
    objects: list[Row] = []  # in the order of their closing braces

    def note(found: Row) -> Row:
        objects.append(found)
        return found

    def in_records(name: str, cells: Iterator[str]) -> Iterator[str]:
        wanted, start = set(map(id, records)), 0
        braces = (match.start() for match in STRING_OR_BRACE.finditer(text) if match[0] == "}")
        for found, end in zip(objects, braces, strict=True):
            if id(found) in wanted:
                yield _add_field(text[start:end], name, to_json(next(cells)))
                start = end
        yield text[start:]

    def as_column(name: str, cells: Iterator[str]) -> Iterator[str]:
        column = list(cells) if isinstance(values[0], list) else dict(zip(keys, cells, strict=True))
        end = text.rindex("}")
        yield _add_field(text[:end], name, to_json(column)) + text[end:]

    document = _parse(table, text, 1, note)
    records, with_column = document if isinstance(document, list) else [document], in_records
    if isinstance(document, dict) and (values := list(document.values())):
        lists = [value for value in values if isinstance(value, list) and value and isinstance(value[0], dict)]
        if lists and not expected & set(map(fold_name, document)):
            records, *others = [found for found in lists if expected & set(map(fold_name, found[0]))] or lists
            if others:
                raise table.error(f"several lists of records, under {', '.join(document)}; save each to a file")
        elif all(isinstance(value, list) for value in values):
            if len(set(map(len, values))) > 1:
                raise table.error("the columns' lists are not equally long")
            records = [dict(zip(document, cells, strict=True)) for cells in zip(*values, strict=True)]
            with_column = as_column
        elif all(isinstance(value, dict) for value in values):  # as pandas saves by default
            keys = _fields(values)
            records = [{name: cells.get(key) for name, cells in document.items()} for key in keys]
            with_column = as_column
    table.columns = _fields(_as_record(table, record) for record in table.number(records))
    table.with_column = with_column if table.keep else None
    return table.number(records)
