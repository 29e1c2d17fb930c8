"""Which kind of input each file is, and whether it can be read and written as asked."""

import argparse
import os
import sys
from pathlib import Path

from ..data.tables import FORMATS as TABLE_SUFFIXES
from ..data.text_files import decode_head, open_text
from ..documents.formats import READERS, format_of
from ..documents.tables import table_columns
from .input_kinds import Arguments, Cells, Document, Input, Lines
from .patches import name_in_patch

HEAD = 20_000  # the characters that show a format which the name does not


def open_inputs(args: argparse.Namespace) -> list[Input]:
    """A file that is named twice is edited once."""
    files: dict[str, str] = {}
    for path in args.input:
        files.setdefault(os.path.realpath(path), path)
    inputs = [open_file(path, args) for path in files.values()] or [Arguments(args.texts, args.document)]
    formats = {one.format for one in inputs}
    if args.max_cps and (other := next((one for one in inputs if one.format != "subtitles"), None)):
        raise ValueError(f"--max-cps is for subtitles in SRT or WebVTT, and {other.name} is not read as those")
    if args.author is not None and "word" not in formats:
        raise ValueError("--author is for the tracked changes in a Word document, and there is none here")
    return inputs


def open_file(path: str, args: argparse.Namespace) -> Input:
    if os.path.isdir(path):
        raise IsADirectoryError(f"{path}: this is a folder, not a file")
    if path != "-" and not os.path.exists(path):
        raise FileNotFoundError(f"{path}: no such file")
    if (args.in_place or args.format == "patch") and not os.path.isfile(path):
        raise ValueError(f"{path}: --in-place and --format patch need a file, not a pipe")
    if args.column:
        return Cells(path, args.column, args.draft_column, args.document)
    if args.lines:
        return Lines(path)
    is_table = Path(path).suffix.lower() in TABLE_SUFFIXES
    format = None if is_table else format_by(path) or format_by(path, head_of(path))
    if format or (args.document and not is_table):
        return Document(path, format or "markdown", args.max_cps, args.author)
    if (columns := table_columns(path)) is not None:
        raise ValueError(
            f"{path}: this is a table, with the columns {', '.join(map(repr, columns))}; name one with --column, "
            "or read it as plain lines with --lines"
        )
    return Lines(path)


def format_by(path: str, head: str = "") -> str | None:
    try:
        return format_of(path, head)
    except ValueError as error:
        raise ValueError(f"{error} (--lines reads any text file as plain lines, markup and all)") from None


def head_of(path: str) -> str:
    """The start of the text, where it can be seen without being used up."""
    if path == "-":
        head = sys.stdin.buffer.peek() if hasattr(sys.stdin.buffer, "peek") and not sys.stdin.isatty() else b""
        return decode_head(head)
    if not os.path.isfile(path):
        return ""
    with open_text(path) as text:
        return text.read(HEAD)


def check_output(one: Input, args: argparse.Namespace) -> None:
    """No file gets a suffix that belies its content."""
    suffix = Path(args.output or "").suffix.lower()
    to_word = suffix in READERS["word"].split()
    if args.format == "patch":
        name_in_patch(one.name)
        if one.format == "word" or Path(one.name).suffix.lower() == ".parquet":
            raise ValueError(f"{one.name}: a patch is for text files; see the edits with --format diff")
    if to_word and (one.format, args.format) != ("word", "text"):
        raise ValueError(f"--output {args.output}: only a Word document can be written as one, with no --format")
    if args.format != "text" or args.check or args.in_place:
        return
    if one.format == "word" and not (args.output and (to_word or not suffix)):
        raise ValueError(
            f"{one.name}: its tracked changes need a Word file, as in --output reviewed.docx, or --in-place; "
            "to see the edits here, use --format diff"
        )
    if one.format == "subtitles" and {suffix, Path(one.name).suffix.lower()} == {".srt", ".vtt"}:
        raise ValueError(f"--output {args.output}: subtitles keep their format, so give it the suffix of {one.name}")
