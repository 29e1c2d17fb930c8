"""Results as text, JSON Lines, a word diff or a web page."""

import html
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, BinaryIO, NamedTuple

from ..text.results import Result

FORMATS = ("text", "jsonl", "diff", "html")

# What a terminal would obey rather than show: control characters but tabs and line ends, and bidirectional overrides.
CONTROL = re.compile(r"\r(?!\n)|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
# What JSON may leave bare, though some readers take it for a line end and some terminals for a command.
BARE_IN_JSON = re.compile(r"[\x7f-\x9f\u2028\u2029\ud800-\udfff]")

EDIT_STYLE = """\
del { background: #fdd; color: #900; }
ins { background: #dfd; color: #060; }
[data-move] { background: #def; color: #036; }
[data-move]::before { content: attr(data-move); font-size: 0.7em; vertical-align: super; }
"""
PAGE_START = f"""<!DOCTYPE html>
<html>
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Edits</title>
<style>
body {{ max-width: 50em; margin: 2em auto; padding: 0 1em; font: 1rem/1.6 system-ui, sans-serif; }}
p {{ white-space: pre-wrap; overflow-wrap: anywhere; }}
{EDIT_STYLE}</style>
</head>
<body>
"""
PAGE_END = "</body>\n</html>\n"


class Edited(NamedTuple):
    original: str
    """The text that the offsets count in."""
    result: Result
    line_end: str = "\n"
    line: int | None = None
    """Its place in the input, unless it is the whole of it."""


def write_results(stream: BinaryIO, texts: Iterable[Edited], format: str) -> None:
    """Write each result as it comes, in UTF-8."""
    colour = stream.isatty() and not os.environ.get("NO_COLOR")
    renderers: dict[str, Callable[[Edited], str]] = {
        "text": lambda edited: edited.result["edited_text"] + edited.line_end,
        "jsonl": lambda edited: as_json(edited.result) + "\n",
        "diff": lambda edited: as_diff(edited.original, edited.result, colour) + edited.line_end,
        "html": lambda edited: as_html(edited.original, edited.result) + "\n",
    }
    if format == "html":
        stream.write(PAGE_START.encode())
    for edited in texts:
        stream.write(renderers[format](edited).encode(errors="replace"))  # as for a byte that Windows-1252 lacks
        stream.flush()
    if format == "html":
        stream.write(PAGE_END.encode())


def pieces(original: str, result: Result) -> Iterator[tuple[str, str, int | None]]:
    """The ("keep" | "del" | "ins", text, move number) pieces that show a result, in reading order."""
    position = 0
    for edit in result["edits"]:
        yield "keep", original[position : edit["start"]], None
        for kind, text in (("del", original[edit["start"] : edit["end"]]), ("ins", edit["text"])):
            if text:
                yield kind, text, edit.get("move")
        position = edit["end"]
    yield "keep", original[position:], None


def visible(text: str) -> str:
    return CONTROL.sub(lambda control: control[0].encode("unicode_escape").decode(), text)


def as_json(record: dict[str, Any] | str) -> str:
    return BARE_IN_JSON.sub(lambda bare: f"\\u{ord(bare[0]):04x}", json.dumps(record, ensure_ascii=False, default=str))


def as_diff(original: str, result: Result, colour: bool = False) -> str:
    """`[-deleted-]` and `{+inserted+}`, as in `git diff --word-diff`. Move 1 goes from `[1>here>]` to `{1>here>}`."""
    shown = []
    for kind, text, move in pieces(original, result):
        text = visible(text)
        if kind != "keep":
            if move is None:
                text, code = (f"[-{text}-]", 31) if kind == "del" else (f"{{+{text}+}}", 32)
            else:
                text, code = (f"[{move}>{text}>]", 35) if kind == "del" else (f"{{{move}>{text}>}}", 36)
            text = f"\x1b[{code}m{text}\x1b[0m" if colour else text
        shown.append(text)
    return "".join(shown)


def as_html(original: str, result: Result) -> str:
    shown = []
    for kind, text, move in pieces(original, result):
        attributes = "" if move is None else f' data-move="{move}" title="move {move}"'
        shown.append(html.escape(text) if kind == "keep" else f"<{kind}{attributes}>{html.escape(text)}</{kind}>")
    return f'<p dir="auto">{"".join(shown)}</p>'
