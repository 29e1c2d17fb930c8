"""The arguments of `editcl edit`, and the ways in which they cannot be combined."""

import argparse
import math
import sys
from collections.abc import Sequence
from typing import Any

from .editing_options import Parser, add_editing_options, editing_options
from .formats import FORMATS

LIMITS = {"max_chars": "characters", "max_words": "words", "max_tokens": "tokens"}
STATUSES = "exit status: 0 done, 1 a mistake or a failure, 3 a text does not fit its limit, 4 --check found edits"


def parse(argv: Sequence[str]) -> argparse.Namespace:
    """Afterwards `texts` or `input` says what to edit, and `input` is a list."""
    parser = make_parser()
    args = parser.parse_intermixed_args(argv)
    takes_files = args.check or args.in_place or args.format == "patch"
    if takes_files:
        args.input, args.texts = [*args.input, *args.texts], []
    if args.texts and (args.input or args.column):
        parser.error(f"give either TEXT or {'--input' if args.input else '--column'}, not both")
    if not args.texts and not args.input:
        if sys.stdin.isatty():
            parser.error(f"there is nothing to edit: give {'a FILE' if takes_files else 'TEXT or --input'}")
        args.input = ["-"]
    # One name for it, since what was peeked at under the one would be lost to the other.
    args.input = ["-" if path == "/dev/stdin" else path for path in args.input]
    if len(args.input) > 1 and not takes_files:
        parser.error("several files go with --in-place, --check or --format patch")
    if problem := next((message for wrong, message in clashes(args) if wrong), None):
        parser.error(problem)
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


def make_parser() -> Parser:
    parser = Parser(prog="editcl edit", description="Compress or simplify text.", epilog=STATUSES, allow_abbrev=False)
    parser.add_argument(
        "texts", nargs="*", metavar="TEXT", help="texts to edit; files with --check, --in-place or --format patch"
    )
    add = parser.add_argument_group("input").add_argument
    add("--input", nargs="+", action="extend", default=[], metavar="FILE|-", help="each is read as its suffix says")
    add("--column", metavar="NAME", help="edit this column of a table, into a new one, edited_text")
    add("--draft-column", metavar="NAME", help="start from this column's text, as in post-editing")
    add("--document", action="store_true", help="read plain text as paragraphs, hard-wrapped or in Markdown")
    add("--lines", action="store_true", help="read any file as plain lines, each a text of its own")

    add = parser.add_argument_group("output").add_argument
    add("--output", metavar="FILE", help="written whole or not at all, so it may be the input")
    add("--format", choices=(*FORMATS, "patch"), default="text", help="default: text")
    add("--in-place", action="store_true", help="write each file back")
    add("--check", action="store_true", help="change nothing, and list each edit as file:line:column")
    add("--suggest", action="store_true", help="also list the likely edits that were not made")
    add("--author", metavar="NAME", help="of the tracked changes in a Word document; default: EditCL")

    add = add_editing_options(parser).add_argument
    add("--grade", type=int, metavar="G", help="the reading grade to simplify to, from 2 to 12")
    add("--control", action="append", default=[], metavar="NAME=VALUE", help="one of the model's own; repeatable")

    add = parser.add_argument_group("limits, for each argument, line, cell, document or subtitle cue").add_argument
    for name, unit in LIMITS.items():
        add(flag(name), type=count, metavar="N", help=f"the most {unit}")
    add("--count-with", metavar="FOLDER|HUB_ID", help="the tokenizer for --max-tokens")
    add("--max-cps", type=rate, metavar="N", help="the most characters a second, in subtitles")
    add("--drop-sentences", action="store_true", help="whole sentences may go too, the most redundant first")
    add("--query", metavar="TEXT", help="drop the sentences least related to this first")

    add = parser.add_argument_group("protection, each repeatable").add_argument
    add("--protect", action="append", default=[], metavar="TEXT", help="keep this text whole")
    add("--protect-pattern", action="append", default=[], metavar="REGEX", help="keep each match whole")
    add("--protect-file", action="append", default=[], metavar="FILE", help="a glossary, with a term on each line")
    return parser


def clashes(args: argparse.Namespace) -> list[tuple[Any, str]]:
    """Each rule as whether it is broken, and what to say."""
    piped = "-" in args.input
    has_length = args.ratio is not None or any(getattr(args, name) for name in LIMITS)
    return [
        (
            args.draft_column and (args.document or not args.column),
            "--draft-column goes with --column, and not with --document",
        ),
        (args.lines and (args.column or args.document), "--lines goes with neither --column nor --document"),
        (args.check and (args.in_place or args.output), "--check changes no file: leave out --in-place and --output"),
        (args.check and args.format != "text", "--check has a format of its own, so it takes no --format"),
        (args.in_place and (args.output or args.format != "text"), "--in-place takes no --output or --format"),
        (piped and (args.in_place or args.format == "patch"), "--in-place and --format patch need a file, not a pipe"),
        (piped and "-" in args.protect_file, "standard input cannot be both the text and the glossary"),
        (bool(args.max_tokens) != bool(args.count_with), "--max-tokens and --count-with, a tokenizer, go together"),
        (
            args.drop_sentences and not has_length,
            "--drop-sentences needs --max-chars, --max-words, --max-tokens or --ratio",
        ),
        (args.query is not None and not args.drop_sentences, "--query goes with --drop-sentences"),
    ]


def pipeline_options(args: argparse.Namespace) -> dict[str, Any]:
    """All but `protect` and `document`."""
    given = (name for name in (*LIMITS, "count_with", "drop_sentences", "query", "suggest") if getattr(args, name))
    own = {name: getattr(args, name) for name in ("grade", "controls", *given)}
    return editing_options(args) | own


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number of 1 or more, not {text!r}")
    return int(text)


def rate(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"expected a number above 0, not {text!r}")
    return float(text)
