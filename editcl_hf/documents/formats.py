"""Editing a file by its format: Markdown, Word or subtitles. Other formats with markup are refused by name."""

import os
import re
from pathlib import Path
from typing import Any, NamedTuple

from ..data.text_files import find_encoding
from ..search.requests import MAX_CHARACTERS
from ..text.results import Result
from .cues import is_subtitles
from .prose import Pipeline
from .subtitles import Misfit, edit_subtitles

StrPath = str | os.PathLike[str]

READERS = {
    "markdown": ".md .markdown .mdx .mdown .mkd .qmd .rmd",
    "word": ".docx .docm .dotx",
    "subtitles": ".srt .vtt",
}
REFUSED = {
    "reStructuredText": ".rst .rest",
    "LaTeX": ".tex .latex .ltx .sty .cls .rnw",
    "BibTeX": ".bib",
    "Typst": ".typ",
    "AsciiDoc": ".adoc .asciidoc",
    "Org": ".org",
    "Textile": ".textile",
    "MediaWiki markup": ".wiki .mediawiki",
    "Texinfo": ".texi .texinfo",
    "HTML": ".html .htm .xhtml",
    "XML": ".xml .dita .svg .xlf .xliff",
    "YAML": ".yaml .yml",
    "TOML": ".toml",
    "a gettext catalogue": ".po .pot",
    "a Jupyter notebook": ".ipynb",
    "source code": ".py .js .jsx .ts .tsx .java .c .h .cpp .cs .go .rs .rb .php .sh .sql .css",
    "PDF": ".pdf",
    "EPUB": ".epub",
    "RTF": ".rtf",
    "Word 97-2003": ".doc .dot",
    "OpenDocument": ".odt .fodt .odp",
    "Apple Pages": ".pages",
    "PowerPoint": ".pptx .ppt",
    "SubStation Alpha": ".ass .ssa",
    "TTML": ".ttml .dfxp .itt",
    "SubViewer or MicroDVD": ".sbv .sub",
    "Scenarist captions": ".scc",
}
_ADVICE = {
    **dict.fromkeys(["RTF", "Word 97-2003", "OpenDocument", "Apple Pages"], "save it as .docx"),
    **dict.fromkeys(["SubStation Alpha", "TTML", "SubViewer or MicroDVD", "Scenarist captions"], "convert it to .srt"),
}
# For a file whose name does not tell. Each is a line that prose would not have.
_SIGNS = {
    "PDF": r"\A%PDF-\d",
    "RTF": r"\A\{\\rtf\d",
    "HTML": r"(?i)\A\s*<(?:!doctype html|html)\b",
    "XML": r"\A\s*<\?xml\b",
    "SubStation Alpha": r"\A\[Script Info\]",
    "LaTeX": r"^\\(?:documentclass|usepackage|begin\{(?:document|abstract|itemize)\}|(?:chapter|(?:sub)*section)\*?\{)",
    "reStructuredText": r"^\.\. (?:[\w:-]+::(?:\s|$)|_[^:\n]+:(?:\s|$)|\|[^|\n]+\| \w+::)",
    "AsciiDoc": r"\A= \S.*\n(?:.+\n){0,2}:[\w-]+:|^\[source[,\]].*\n----",
    "Org": r"(?i)^#\+(?:title:|begin_(?:src|example|quote)\b)",
}
_FENCED = re.compile(r"^(```|~~~).*?(?:^\1|\Z)", re.DOTALL | re.MULTILINE)
_HEAD = 20_000  # characters


class EditedFile(NamedTuple):
    format: str
    """One of `READERS`."""
    data: bytes
    """The edited file, in the format and the encoding that it came in."""
    text: str
    """What the result's offsets count in: the file's own text, or for Word its paragraphs, one a line."""
    result: Result
    """As from the pipeline: `edited_text`, `iterations`, `edits`, `fits` and, if asked for, `suggestions`."""
    prose: tuple[str, str]
    """The words alone, before and after, for counting and grading."""
    misfits: tuple[Misfit, ...] = ()
    """The cues that are still over their limit."""


def format_of(path: StrPath, text: str = "") -> str | None:
    """The reader for this file, by its suffix or else by the start of its `text`, or None if it is plain.

    Raises ValueError for a format that editing would corrupt.

    >>> format_of("talk.SRT"), format_of("notes.txt")
    ('subtitles', None)
    """
    suffix, head = Path(path).suffix.lower(), text[:_HEAD].lstrip("\ufeff")
    for name, suffixes in READERS.items():
        if suffix in suffixes.split():
            return name
    refused = next((name for name, suffixes in REFUSED.items() if suffix in suffixes.split()), None)
    if refused is None and is_subtitles(head):
        return "subtitles"
    head = _FENCED.sub("", head)
    refused = refused or next((name for name, sign in _SIGNS.items() if re.search(sign, head, re.MULTILINE)), None)
    if refused:
        advice = _ADVICE.get(refused, "give its prose as plain text, Markdown or .docx")
        raise ValueError(f"{path}: this is {refused}, which editcl does not read; {advice}")
    return None


def edit_file(path: StrPath, editor: Pipeline, *, data: bytes | None = None, **options: Any) -> EditedFile:
    """Edit a document. The file itself is only read, and with `data` its name serves only for its suffix and errors.

    ```python
    edited = edit_file("report.docx", pipeline("text-editing"), max_words=3000)
    Path("reviewed.docx").write_bytes(edited.data)
    ```

    `options` are the pipeline's, with `max_cps` for subtitles and `author` for Word. Plain text is read as Markdown.
    """
    format = format_of(path)
    max_cps, author = options.pop("max_cps", None), options.pop("author", None)
    options.pop("document", None)
    if data is None:
        limit = None if format == "word" else 4 * MAX_CHARACTERS + 5
        with open(path, "rb") as file:
            data = file.read(limit)
    if format != "word":
        mark, encoding, text = _decode(data, path)
        format = format_of(path, text) or "markdown"
    if max_cps is not None and format != "subtitles":
        raise ValueError(f"{path}: a limit on characters a second is for subtitles, in SRT or WebVTT")

    if format == "word":
        from .word import edit_word

        data, text, result = edit_word(data, str(path), editor, options, author)
        return EditedFile(format, data, text, result, (text, result["edited_text"]))
    misfits: tuple[Misfit, ...] = ()
    if format == "subtitles":
        result, prose, misfits = edit_subtitles(text, str(path), editor, options, max_cps)
    else:
        [result] = editor([{"text": text}], **options, document=True)
        from .markdown import prose_of

        prose = prose_of(text), prose_of(result["edited_text"])
    data = mark + result["edited_text"].encode(encoding, "surrogateescape")
    return EditedFile(format, data, text, result, prose, misfits)


def _decode(data: bytes, path: StrPath) -> tuple[bytes, str, str]:
    """The byte-order mark, the encoding and the text, which together give the same bytes again."""
    mark, encoding = find_encoding(data)
    body = data[len(mark) :]
    try:
        text = body.decode(encoding)
    except UnicodeDecodeError:
        encoding = "cp1252"
        text = body.decode(encoding, "surrogateescape")
    if "\0" in text:
        raise ValueError(f"{path}: this is not a text file (it holds NUL bytes)")
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"{path}: one text can have at most {MAX_CHARACTERS:,} characters; split it")
    return mark, encoding, text
