"""Which words of a Word document are prose, and which belong to a heading, a table, a link, a field or a review."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from xml.dom.minidom import Document, Element, Node

from docx_editor.xml_editor import body_paragraphs, get_text_node_data

from .prose import Span

# Word keeps the English names of its own styles in the file, whatever language it shows them in.
_NOT_PROSE = re.compile(
    r"(?i)\b(?:heading|(?:sub)?title|caption|toc|index|bibliography|table of \w+|quote|quotation|block text|author|date"
    r"|code|verbatim|preformatted|macro|html (?:keyboard|sample|typewriter|variable))(?:\b|\d)"
)
# A content control with one of these is filled in by Word, or may not be changed.
_MANAGED = {"w:docPartObj", "w:dataBinding", "w:lock", "w:showingPlcHdr", "w:bibliography", "w:citation"}
_SILENT = {"w:pPr", "w:rPr", "w:sdtPr", "w:sdtEndPr", "w:proofErr", "w:lastRenderedPageBreak", "w:softHyphen"}
_GONE = {"w:del", "w:moveFrom", "w:txbxContent"}
# What shows in the text though it is no character of a run's. A vertical tab is Word's own sign for a line break.
_STAND_INS = {"w:br": "\v", "w:cr": "\v", "w:noBreakHyphen": "\u2011", "w:sym": "\ufffc", "m:oMath": "\ufffc"}


class Paragraph(NamedTuple):
    element: Element
    text: str  # As it reads with the earlier changes accepted.
    locked: list[Span]
    stand_ins: list[int]  # The offsets of the characters that are not in the runs' text.


def read_paragraphs(document: Document, styles: Document) -> list[Paragraph]:
    """Every paragraph of the body in order, those of tables too. One that is not prose is locked whole."""
    reader = _Reader(_styles_to_leave(styles))
    return [reader.read(element) for element in body_paragraphs(document)]


def _children(node: Node) -> Iterator[Element]:
    return (child for child in node.childNodes if isinstance(child, Element))


def _properties(element: Element, holder: str) -> dict[str, str]:
    """The name and value of each child of, say, a paragraph's `w:pPr`."""
    holders = (child for child in _children(element) if child.tagName == holder)
    return {item.tagName: item.getAttribute("w:val") for found in holders for item in _children(found)}


def _is_heading(element: Element) -> bool:
    return _properties(element, "w:pPr").get("w:outlineLvl", "9") != "9"


def _styles_to_leave(styles: Document) -> set[str]:
    """The identifiers of the styles that are not for prose, and of those that are based on them."""
    left, bases = set(), {}
    for style in styles.getElementsByTagName("w:style"):
        own = {child.tagName: child.getAttribute("w:val") for child in _children(style)}
        bases[style.getAttribute("w:styleId")] = own.get("w:basedOn")
        if _NOT_PROSE.search(own.get("w:name", "")) or _is_heading(style):
            left.add(style.getAttribute("w:styleId"))
    while derived := {name for name, base in bases.items() if base in left} - left:
        left |= derived
    return left


class _Reader:
    def __init__(self, styles: set[str]) -> None:
        self.styles = styles
        self.open_fields = 0  # A field can run on through many paragraphs, as a table of contents does.
        self.caret: set[str] = set()  # The bookmark where Word last had the caret, which marks nothing.

    def read(self, element: Element) -> Paragraph:
        parts: list[str] = []
        locked: list[Span] = []
        stand_ins: list[int] = []
        at = 0
        for text, is_locked, stands_in in self._pieces(element, False):
            if is_locked:  # What has no width locks the words on both sides, so that no edit passes over it.
                locked.append((at, at + len(text)) if text else (at - 1, at + 1))
            if stands_in:
                stand_ins.append(at)
            parts.append(text)
            at += len(text)
        if not self._is_prose(element):
            locked = [(0, at)]
        text = re.sub(r"[\r\n]", " ", "".join(parts))
        return Paragraph(element, text, [(max(start, 0), min(end, at)) for start, end in locked if at], stand_ins)

    def _is_prose(self, paragraph: Element) -> bool:
        style = _properties(paragraph, "w:pPr").get("w:pStyle", "")
        if style in self.styles or _NOT_PROSE.match(style) or _is_heading(paragraph):
            return False
        parent = paragraph.parentNode
        while isinstance(parent, Element) and parent.tagName != "w:body":
            if parent.tagName not in ("w:sdt", "w:sdtContent") or _MANAGED & set(_properties(parent, "w:sdtPr")):
                return False
            parent = parent.parentNode
        return True

    def _pieces(self, parent: Element, locked: bool) -> Iterator[tuple[str, bool, bool]]:
        """Each piece's text, whether it is locked, and whether it only stands in for something."""
        for child in _children(parent):
            tag = child.tagName
            if tag == "w:fldChar":
                step = {"begin": 1, "end": -1}.get(child.getAttribute("w:fldCharType"), 0)
                self.open_fields = max(0, self.open_fields + step)
            if tag == "w:bookmarkStart" and child.getAttribute("w:name") == "_GoBack":
                self.caret.add(child.getAttribute("w:id"))
            if tag in _SILENT or (tag.startswith("w:bookmark") and child.getAttribute("w:id") in self.caret):
                continue
            if tag == "w:t":
                if text := get_text_node_data(child):
                    yield text, locked or self.open_fields > 0, False
            elif tag == "w:tab":
                yield "\t", True, False
            elif tag == "w:r":
                own = _properties(child, "w:rPr")
                hidden = own.get("w:vanish", "0") not in ("0", "false")
                special = hidden or "w:rPrChange" in own or own.get("w:rStyle") in self.styles
                yield from self._pieces(child, locked or special)
            elif tag in _GONE:
                yield "", True, False
            else:  # a link, a field, an earlier insertion, a picture, a reference to a note, and all that is unknown
                inside = list(self._pieces(child, True))
                if tag in _STAND_INS:
                    yield _STAND_INS[tag], True, True
                yield from inside if any(text for text, _, _ in inside) else [("", True, False)]
