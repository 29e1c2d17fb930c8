"""`editcl edit`: compress or simplify sentences, files, tables and documents."""

import argparse
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import chain, count, tee
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, TextIO

from ..data.output import open_output
from ..data.tables import Row, Table, read_table, write_table
from ..data.text_files import open_text
from ..search.requests import MAX_CHARACTERS, Request, read_request
from ..text.results import Item, Result
from .editing_options import Parser, add_editing_options, editing_options
from .formats import FORMATS, Edited, write_results
from .loading import load_editor
from .streaming import edit_stream


class Entry(NamedTuple):
    """A text to edit, and what surrounded it in the input."""

    item: Item
    line_end: str = "\n"
    row: Row | None = None


def main(argv: Sequence[str]) -> None:
    args = parse(argv)
    options = editing_options(args) | {"grade": args.grade, "protect": args.protect, "controls": args.controls}
    with ExitStack() as stack:  # the files are opened first, since the model takes seconds to load
        stream = stack.enter_context(open_output(args.output))
        table, total = None, None
        if args.texts:
            entries: Iterable[Entry] = [Entry({"text": text}) for text in args.texts]
        elif args.column:
            table = read_table(args.input, [name for name in (args.column, args.draft_column) if name])
            entries = read_cells(table, args.column, args.draft_column)
        elif args.document:
            text = stack.enter_context(open_text(args.input)).read(MAX_CHARACTERS + 1)
            entries = [Entry({"text": within_limit(text, args.input)}, line_end="")]
        else:
            entries = read_lines(stack.enter_context(open_text(args.input)), args.input)
            total = count_lines(args.input)
        editor = load_editor(args.model, args.device, args.backend)
        editor([], **options)  # refuses bad options, even where there is nothing to edit

        entries, ahead = tee(entries)
        items = (entry.item for entry in ahead)
        if args.document:
            results = edit_documents(editor, items, options)
        else:
            typed = args.input == "-" and sys.stdin.isatty()
            results = edit_stream(editor, items, options, total, progress=not stream.isatty(), interactive=typed)
        write(stream, zip(entries, results, strict=True), table, args)


def parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = Parser(prog="editcl edit", description="Compress or simplify text.", allow_abbrev=False)
    parser.add_argument("texts", nargs="*", metavar="TEXT", help="texts to edit; with none, --input or piped text")
    parser.add_argument("--input", metavar="FILE|-", help="a file with a text on each line, a table or a document")
    parser.add_argument("--output", metavar="FILE", help="written whole or not at all, so it may be the input")
    parser.add_argument("--format", choices=FORMATS, default="text", help="default: text")
    parser.add_argument("--column", metavar="NAME", help="edit this column of a table, into a new one, edited_text")
    parser.add_argument("--draft-column", metavar="NAME", help="start from this column's text, as in post-editing")
    parser.add_argument("--document", action="store_true", help="edit the paragraphs of hard-wrapped prose or Markdown")
    editing = add_editing_options(parser)
    editing.add_argument("--grade", type=int, metavar="G", help="the reading grade to simplify to, from 2 to 12")
    editing.add_argument("--protect", action="append", metavar="TEXT", help="keep this text whole; repeatable")
    editing.add_argument(
        "--control", action="append", default=[], metavar="NAME=VALUE", help="one of the model's own; repeatable"
    )
    args = parser.parse_intermixed_args(argv)

    if args.texts and (args.input or args.column):
        parser.error(f"give either TEXT or {'--input' if args.input else '--column'}, not both")
    if not args.texts and args.input is None:
        if sys.stdin.isatty():
            parser.error("there is nothing to edit: give TEXT or --input")
        args.input = "-"
    if args.draft_column and (args.document or not args.column):
        parser.error("--draft-column goes with --column, and not with --document")
    if any("\udc80" <= character <= "\udcff" for text in args.texts for character in text):
        parser.error("TEXT is not valid UTF-8; put it in a file, and use --input")
    controls = {}
    for control in args.control:
        name, _, value = control.partition("=")
        if not name or not value:
            parser.error(f"--control takes NAME=VALUE, not {control!r}")
        controls[name] = value
    args.controls = controls or None
    return args


def within_limit(text: str, place: str) -> str:
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"{place}: one text can have at most {MAX_CHARACTERS:,} characters; split it")
    return text


def read_lines(file: TextIO, name: str) -> Iterator[Entry]:
    for number, line in enumerate(iter(lambda: file.readline(MAX_CHARACTERS + 2), ""), 1):
        text = within_limit(line.rstrip("\r\n"), f"{name}, line {number}")
        yield Entry({"text": text}, line_end=line[len(text) :])


def count_lines(path: str) -> int | None:
    """A first pass over a file, which sizes the progress bar and finds a line that is too long before any work."""
    if path in ("-", "/dev/stdin") or not os.path.isfile(path):
        return None
    with open_text(path) as file:
        return sum(1 for _ in read_lines(file, path))


def read_cells(table: Table, column: str, draft_column: str | None) -> Iterator[Entry]:
    def cell(row: Row, name: str) -> str:
        if isinstance(value := row[name], list | dict | bytes):
            raise table.error(f"{name!r} should hold text, not a {type(value).__name__}")
        return "" if value is None or value != value else within_limit(str(value), f"{table.path}, {table.place}")

    column, draft_column = table.find(column), draft_column and table.find(draft_column)
    for row in table.rows:
        item = {"text": cell(row, column)}
        if draft_column and (draft := cell(row, draft_column)).strip():
            item["draft"] = draft
        yield Entry(item, row=row)


def edit_documents(editor: Any, documents: Iterable[Item], options: dict[str, Any]) -> Iterator[Result]:
    from ..documents.editing import edit_document

    def edit(paragraphs: list[Item]) -> Iterator[Result]:
        return edit_stream(editor, paragraphs, options | {"protect": None}, len(paragraphs))

    def request(prose: str) -> Request:
        asked = {name: value for name, value in options.items() if name not in ("protect", "batch_size")}
        return read_request(prose, asked, editor.model.config)

    wishes: dict[str, Any] = {}
    if options["ratio"] is not None or options["grade"] is not None:
        wishes = {"goal_for": lambda prose: request(prose).goal, "as_one": request("").decoding.search == "scored"}
    return (edit_document(document["text"], edit, options["protect"] or (), **wishes) for document in documents)


def write(
    stream: BinaryIO, done: Iterable[tuple[Entry, Result]], table: Table | None, args: argparse.Namespace
) -> None:
    if table is not None and args.format == "text":
        names = chain(["edited_text"], (f"edited_text_{number}" for number in count(2)))
        name = next(name for name in names if not table.has(name))
        rows = ((entry.row or {}) | {name: result["edited_text"]} for entry, result in done)
        write_table(stream, table, [*table.columns, name], rows, Path(args.output or "").suffix)
    else:
        texts = (
            Edited(item.get("draft") or item["text"], (row or {}) | result, end) for (item, end, row), result in done
        )
        write_results(stream, texts, args.format)
