"""Editing a Word document with tracked changes, which docx-editor writes."""

import re
import tempfile
import zlib
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import accumulate, groupby
from pathlib import Path
from typing import Any

try:
    from docx_editor import EditOperation, compute_paragraph_hash
    from docx_editor.track_changes import RevisionManager
    from docx_editor.xml_editor import DocxXMLEditor, build_text_map
except ImportError as error:
    raise ImportError("Word documents need docx-editor: pip install 'editcl_hf[word]'") from error

from ..text.edits import Edit, apply_edits
from ..text.results import Result
from .prose import Job, Pipeline, check_protect, edit_jobs, respanned, shifted, whole_moves
from .word_package import Package
from .word_paragraphs import Paragraph, read_paragraphs

AUTHOR = "EditCL"

_CONTROL = re.compile(r"[\x00-\x1f\x7f]")


def edit_word(
    data: bytes, name: str, editor: Pipeline, options: dict[str, Any], author: str | None = None
) -> tuple[bytes, str, Result]:
    """The document with tracked changes, its paragraphs one a line, and the result that counts in those."""
    author = AUTHOR if author is None else author
    if not isinstance(author, str) or not author.strip() or _CONTROL.search(author):
        raise ValueError(f"author must be a name on one line, not {author!r}")
    check_protect(options.get("protect"))
    package = Package(data, name)
    with package.reading():
        _refuse_if_restricted(package)
        xml = _open_main(package, author)
        body = Body(read_paragraphs(xml.dom, package.beside_main("styles")))

    [result] = edit_jobs(body.text, [Job(0, len(body.text), body.locked)], body.sift, editor, options)
    if not options.get("suggest"):
        del result["suggestions"]
    result = {"edited_text": apply_edits(body.text, result["edits"])} | result
    if result["edits"]:
        _track(xml, body, result["edits"], name)
        data = package.with_main(xml.dom.toxml(encoding="UTF-8", standalone=True))
    return data, body.text, result


def _refuse_if_restricted(package: Package) -> None:
    for lock in package.beside_main("settings").getElementsByTagName("w:documentProtection"):
        enforced = lock.getAttribute("w:enforcement") in ("1", "true", "on")
        if enforced and lock.getAttribute("w:edit") in ("readOnly", "comments", "forms"):
            raise ValueError(
                f"{package.name}: editing is restricted; lift that in Word, under Review, Restrict Editing"
            )


def _open_main(package: Package, author: str) -> DocxXMLEditor:
    """The library's `Document` would rewrite every part, and keep a copy of them in the user's cache."""
    content = package.read(package.main)
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "document.xml")).write_bytes(content)
        xml = DocxXMLEditor(path, rsid=f"00{zlib.crc32(content) >> 8:06X}", author=author)
    if not xml.dom.getElementsByTagName("w:body"):
        raise LookupError(f"{package.main} has no w:body")
    return xml


class Body:
    """The paragraphs that have text, as one text, so that they share a limit."""

    def __init__(self, paragraphs: list[Paragraph]) -> None:
        self.numbered = [(number, one) for number, one in enumerate(paragraphs, 1) if one.text]
        self.text = "\n".join(one.text for _, one in self.numbered)
        self.starts = list(accumulate((len(one.text) + 1 for _, one in self.numbered), initial=0))
        self.locked = [
            (at + start, at + end)
            for at, (_, one) in zip(self.starts, self.numbered, strict=False)
            for start, end in one.locked
        ]
        self.closed = bytearray(len(self.text))
        for start, end in [*self.locked, *(found.span() for found in _CONTROL.finditer(self.text))]:
            self.closed[start:end] = b"\1" * (end - start)

    def sift(self, edits: list[Edit]) -> list[Edit]:
        """Those that touch only prose. An insertion needs some beside it, to take its formatting."""

        def in_prose(start: int, end: int) -> bool:
            return 1 not in self.closed[start:end] if start < end else 0 in self.closed[max(start - 1, 0) : end + 1]

        taken = [edit for edit in edits if in_prose(edit["start"], edit["end"]) and not _CONTROL.search(edit["text"])]
        return whole_moves(edits, taken)

    def by_paragraph(self, edits: list[Edit]) -> Iterator[tuple[int, Paragraph, list[Edit]]]:
        """Each edited paragraph with its number, and its edits in the offsets of its runs' text."""
        for index, own in groupby(_joined(edits), lambda edit: bisect_right(self.starts, edit["start"]) - 1):
            (number, paragraph), at = self.numbered[index], self.starts[index]
            placed = []
            for edit in own:
                follows_prose = edit["start"] > at and not self.closed[edit["start"] - 1]
                unseen = bisect_left(paragraph.stand_ins, edit["start"] - at)
                placed.append(shifted(edit, -at - unseen) | {"follows_prose": follows_prose})
            yield number, paragraph, placed


def _joined(edits: list[Edit]) -> list[Edit]:
    """Edits that touch become one, so that none is anchored to text that another has deleted."""
    joined: list[Edit] = []
    for edit in edits:
        if joined and joined[-1]["end"] == edit["start"]:
            last = joined.pop()
            edit = respanned(last, last["start"], edit["end"], last["text"] + edit["text"])
        joined.append(edit)
    return joined


def _track(xml: DocxXMLEditor, body: Body, edits: list[Edit], name: str) -> None:
    operations, expected = [], []
    for number, paragraph, own in body.by_paragraph(edits):
        text, reference = (
            build_text_map(paragraph.element).text,
            f"P{number}#{compute_paragraph_hash(paragraph.element)}",
        )
        operations += [_operation(text, edit, reference) for edit in reversed(own)]
        rejected = build_text_map(paragraph.element, "original").text
        expected.append((number, paragraph.element, apply_edits(text, own), rejected))
    RevisionManager(xml).batch_edit(operations)
    for number, element, accepted, rejected in expected:
        if (build_text_map(element).text, build_text_map(element, "original").text) != (accepted, rejected):
            raise ValueError(f"{name}: paragraph {number} has a structure that its changes cannot be tracked in")
    # The library dates its changes a second time, in a namespace that older versions of Word were not told to ignore.
    if "w16du" not in xml.dom.documentElement.getAttribute("mc:Ignorable").split():
        for change in (*xml.dom.getElementsByTagName("w:ins"), *xml.dom.getElementsByTagName("w:del")):
            if change.getAttribute("w:author") == xml.author and change.hasAttribute("w16du:dateUtc"):
                change.removeAttribute("w16du:dateUtc")


def _operation(text: str, edit: Edit, reference: str) -> EditOperation:
    """The library finds its place by a string and a count, which holds while edits are made from last to first."""
    start, end = edit["start"], edit["end"]
    if inserts := start == end:
        start, end = (start - 1, end) if edit["follows_prose"] else (start, end + 1)
    old = text[start:end]
    place = {"paragraph": reference, "occurrence": len(re.findall(f"(?={re.escape(old)})", text[: end - 1]))}
    if inserts:
        insert = EditOperation.insert_after if edit["follows_prose"] else EditOperation.insert_before
        return insert(old, edit["text"], **place)
    return EditOperation.replace(old, edit["text"], **place) if edit["text"] else EditOperation.delete(old, **place)
