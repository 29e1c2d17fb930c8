"""The stretches that are kept whole or dropped whole, and never reworded."""

import re
from collections.abc import Iterator

from .kinds import Kind
from .passage import Passage, Span
from .words import FUNCTION_WORDS

_YEAR = r"(?:1[5-9]|20)\d\d[a-z]?"
_AUTHOR = r"[A-ZÀ-Þ][\w'’-]+"
_CITATION = re.compile(
    rf"\((?:(?:see|also|e\.g\.|cf\.),? )*(?:[a-z]{{2,3}} )?{_AUTHOR}(?=[^()]*[a-z.],? {_YEAR}(?:[);:]|, ))[^()]*\)"
    rf"|\({_YEAR}(?:[,;:] ?(?:pp?\. ?)?[\d–-]+)*\)|\[\^?\d[\d,;– -]*\]"
)
_BEFORE_A_SOURCE = frozenset(["in", "by", "of", "from", "see"])
_AUTHORS = re.compile(rf"\b{_AUTHOR}(?:(?:, {_AUTHOR}){{0,5}},? (?:and|&) {_AUTHOR}(?= \({_YEAR}[),;:])| et al\b\.?)")
_LABELS = frozenset(
    label + ending
    for label in """section subsection paragraph subparagraph clause subclause part rule article chapter schedule
    regulation appendix annex title exhibit table figure equation theorem lemma page step item volume version form phase
    type stage""".split()  # noqa: SIM905
    for ending in ("", "s")
)
_SHORT_LABELS = frozenset("fig figs eq eqs sec art para ch vol no nos p pp s ss".split())  # noqa: SIM905
_REFERENCE = re.compile(
    rf"(?i:(?<![\w'’.])(?:{'|'.join(sorted(_LABELS))}|(?:{'|'.join(sorted(_SHORT_LABELS))})\.)|§§?|¶)"
    r" ?(?:\d[\w.–-]*(?<![.])|(?<=\w )(?:[IVX]+|[A-Z]\d*)\b|\((?:\d+|[a-z]|[ivx]+)\))(?: ?\(\w{1,4}\))*"
)
_MATHS = re.compile(
    r"\$\$.+?\$\$|(?<![\w$])\$(?=[^\s$])[^$]*[^\s$]\$(?![\w$])|\$\w\$|\\\(.+?\\\)|\\\[.+?\\\]"
    r"|(?<!\S)[^\s(]\S*(?: [-+*/×^] \S+)* (?:[=≠≈≤≥<>]|[=!<>]=) \S*[^\s,.;:)](?: [-+*/×^=<>≤≥] \S*[^\s,.;:)])*"
)
_CODE = re.compile(
    r"`[^`]+`|://|\bwww\.|\w@\w|\w_\w|\w\(\)|\w::\w"
    r"|(?<!\S)--[a-z][\w=-]*(?: --?[a-z][\w=-]*)*"
    r"|\b\w+<[\w\[\]?.]+(?:(?:, ?|<)[\w\[\]?.]+>*)*>"
    r"|\b[A-Z]:\\(?:[^\\\s]+(?: [^\\\s,;:]+){0,3}\\)*[^\\\s,;)]*(?<![.])"
    r"|(?<![\w/])(?:~|\.{1,2})?/\w"
)
_PLACEHOLDER = re.compile(
    r"\{\{.*?\}\}|\{%.*?%\}|\{#.*?#\}|<%.*?%>|\{[^{}\s]*\}|%(?:\(\w+\)|\d+\$)?[-+0#]?\d*(?:\.\d+)?[sdifr@]\b(?<!\d%.)"
    r"|\$[A-Z_]{2,}|</?[A-Za-z][\w:-]*(?: [\w:-]+=(?:\"[^\"]*\"|'[^']*'))* ?/?>|\[[A-Z][A-Z_ ]+\]"
)
_NAME_LINKS = frozenset("of for de del da di du der van von la le bin al upon &".split())  # noqa: SIM905
_TITLES = re.compile(r"(?:mrs?|ms|dr|prof|sen|rep|gov|gen)\.?|sir|president|senator|governor|professor|judge")
_CALENDAR = re.compile(
    r"(?:mon|tues|wednes|thurs|fri|satur|sun)day|january|february|march|april|may|june|july|august"
    r"|(?:septem|octo|novem|decem)ber"
)
_PLAIN_OPENER = re.compile(
    r"\w{3,}(?:ly|ing|ed)|today|yesterday|tomorrow|please|thus|like|unlike|under|over|through|once|later|former|several"
    r"|every|another|unless|within|without|despite|among|between|use|see|ask|\w+'(?:s|re|ve|ll)"
)


def quotations(passage: Passage) -> Iterator[Span]:
    """A double quote without a partner opens or closes a quotation that runs on beyond this segment."""
    yield from (pair for pair in passage.pairs if passage.texts[pair[0]] in "\"'“‘«")
    paired = {i for pair in passage.pairs for i in pair}
    for i, text in enumerate(passage.texts):
        if text in '"“”«»' and i not in paired:
            if passage.kinds[i] == Kind.OPEN:
                yield i, len(passage) - 1
            elif not passage.at(i - 1)[-1:].isdigit():  # That is a sign for inches.
                yield 0, i


def citations(passage: Passage) -> Iterator[Span]:
    """Such as "(Pell & Obi, 2021)", "[12]" or "in [12]", and each half of "Pell and Obi (2021)"."""
    if "(" in passage.text or "[" in passage.text or " et al" in passage.text:
        for first, last in passage.matches(_CITATION):
            yield first - (passage.texts[first] == "[" and passage.at(first - 1) in _BEFORE_A_SOURCE), last
        yield from passage.matches(_AUTHORS)


def references(passage: Passage) -> Iterator[Span]:
    """A label with its number, as in "rule 4 (a) (ii)", "Table 2" or "§ 12"."""
    if any(word in _LABELS or word[0] in "§¶" or word.partition(".")[0] in _SHORT_LABELS for word in passage.lower):
        yield from passage.matches(_REFERENCE)


def numbers(passage: Passage) -> list[Span]:
    """A number with its sign, scale and unit, or a range of them."""
    return passage.quantities


def maths(passage: Passage) -> Iterator[Span]:
    """TeX between its delimiters, and a plain equation such as "p < 0.05"."""
    if any(sign in passage.text for sign in "$\\=≠≈≤≥<>"):
        yield from passage.matches(_MATHS)


def code(passage: Passage) -> Iterator[Span]:
    """Inline code, addresses, identifiers, a run of flags, generic types and paths."""
    if any(sign in passage.text for sign in ("`", "/", "\\", "@", "_", "<", "()", "::", "--", "www.")):
        yield from passage.matches(_CODE)


def placeholders(passage: Passage) -> Iterator[Span]:
    """`{0}`, `%s`, `{{ name }}`, a template's tags, and those in angle brackets, such as `<unk>`."""
    if any(sign in passage.text for sign in "{%$<["):
        yield from passage.matches(_PLACEHOLDER)


def names(passage: Passage) -> Iterator[Span]:
    """Runs of capitalised words, with the small words that link them. A title before a name is not part of it."""
    capitals = _name_words(passage)
    last = -1
    for first in sorted(capitals):
        if first <= last:
            continue
        last, linked = first, False
        if _TITLES.fullmatch(passage.lower[first]) and first + 1 in capitals:
            continue
        while not passage.lower[last].endswith("'s"):
            link = passage.at(last + 1)
            if last + 1 in capitals:
                last += 1
            elif last + 2 in capitals and (link in _NAME_LINKS or (linked and link == "and")):
                last, linked = last + 2, True
            else:
                break
        if last > first or not _opens_sentence(passage, first) or not passage.texts[first].istitle():
            yield first, last


def _opens_sentence(passage: Passage, i: int) -> bool:
    while i and passage.kinds[i - 1] in (Kind.OPEN, Kind.CLOSE):
        i -= 1
    return not i or passage.kinds[i - 1] == Kind.STOP or passage.texts[i - 1] in (":", "-", "*", "•")


def _name_words(passage: Passage) -> set[int]:
    """The words whose capital says that they name something. In a text that capitalises everything, none does."""
    capitals = [i for i, text in enumerate(passage.texts) if text.lstrip("*_")[:1].isupper()]
    if len(capitals) > 5 and not any(len(text) > 4 and text.islower() for text in passage.texts):
        plain = sum(text.islower() and text not in ("a", "an", "the", "of", "to", "in") for text in passage.texts)
        if 4 * plain < len(capitals):
            return set()

    def is_plain(i: int) -> bool:
        word = passage.lower[i]
        if word.partition("'")[0] == "i":
            return word != "i" or i - 1 not in capitals or _opens_sentence(passage, i - 1)
        if _opens_sentence(passage, i):
            return word in FUNCTION_WORDS or bool(_PLAIN_OPENER.fullmatch(word) and word != "united")
        return False

    named = {i for i in capitals if not is_plain(i)}
    return named - {i for i in named if _CALENDAR.fullmatch(passage.lower[i]) and i - 1 in named and i + 1 not in named}
