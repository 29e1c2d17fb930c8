"""Text as people paste it: wrapped by another program, with curly apostrophes, and not always in English."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from ...metrics.soundness import english_words
from ...text.words import CLOSERS, FUNCTION_WORDS, STOPS

Span = tuple[int, int]

FENCE = re.compile(r"^[ \t]*(`{3,}|~{3,})[^`\n]*$.*?(?:^[ \t]*\1[`~]*[ \t]*$|\Z)", re.MULTILINE | re.DOTALL)
MARKER = re.compile(r"^[ \t]*(?:(?:[-*+•◦▪]|#{1,6}|\(?(?:\d{1,2}|[a-z])[.)])[ \t]+|>[> \t]*)", re.MULTILINE)
ALONE = re.compile(r"\s*(?:#{1,6}\s|\||[-=_*]{3,}\s*$)")  # A heading, a table's row or a rule.
QUOTED = re.compile(r"\s*(?:>\s*)*")
NARROWEST = 25  # No program wraps at fewer characters.
FULL = 0.75  # The share of the longest line that a wrapped one reaches, even if its letters differ in width.
ALIKE = ("'’‘ʼ`´′", '"“”„″', "-‐‑–—")
ADDRESS = re.compile(r"`[^`]*`|(?<!\S)\S*[/@_=\\]\S*")  # Code, URLs and paths are in no language.
WORD = re.compile(r"[^\W\d_]+(?:'[^\W\d_]+)?")


def unwrap(text: str) -> str:
    """Each paragraph and list item on one line. Fenced code, headings and lines that stand alone keep their breaks."""
    parts, at = [], 0
    for start, end in [*(fence.span() for fence in FENCE.finditer(text)), (len(text), len(text))]:
        runs = groupby(text[at:start].split("\n"), lambda line: bool(line.strip("> \t\xa0")))
        parts += ["\n".join(_unwrap(list(run)) if filled else "\n".join(run) for filled, run in runs), text[start:end]]
        at = end
    return "".join(parts)


def _unwrap(lines: list[str]) -> str:
    """Of a run of lines with no blank one."""
    width = max(len(line.rstrip()) for line in lines)
    rests = [QUOTED.sub("", line, 1) for line in lines]
    open_, sure, full = [], [], []
    for (line, rest), (following, more) in pairwise(zip(lines, rests, strict=True)):
        same_quote = line.removesuffix(rest).count(">") == following.removesuffix(more).count(">")
        open_.append(same_quote and not (ALONE.match(rest) or ALONE.match(more) or MARKER.match(more)))
        filled = len(line.rstrip()) + 1 + len(more.split(" ")[0]) > FULL * width
        full.append(filled and width >= NARROWEST)
        unfinished = more[:1].islower() or line.rstrip().endswith(",") or _last_word(line) in FUNCTION_WORDS
        # A short line runs on only into a sentence that ends, which the items of a bare list do not.
        signs = full[-1] + unfinished + _ends(lines[-1])
        sure.append(open_[-1] and not _ends(line) and signs >= 2 and (full[-1] or not _greets(line, more)))
    joined = lines[0]
    for number, (line, rest) in enumerate(zip(lines[1:], rests[1:], strict=True)):
        if sure[number] or (any(sure) and open_[number] and full[number]):
            joined = joined.rstrip() + ("" if re.search(r"\w[-—]\s*$", lines[number][-80:]) else " ") + rest
        else:
            joined += "\n" + line
    return joined


def _last_word(line: str) -> str:
    return line.rstrip().rpartition(" ")[2]


def _greets(line: str, following: str) -> bool:
    return line.rstrip().endswith(",") and not following[:1].islower()


def _ends(line: str) -> bool:
    return line.rstrip().rstrip(CLOSERS).endswith((*STOPS, ":"))


def layout(text: str) -> list[Span]:
    """What is not prose: fenced code, and the marks that open a list's item, a heading or a quotation."""
    marks = [(mark.start(), mark.start() + len(mark[0].rstrip())) for mark in MARKER.finditer(text)]
    return [*(fence.span() for fence in FENCE.finditer(text)), *marks]


def find_phrases(text: str, phrases: Sequence[str]) -> tuple[list[Span], list[str]]:
    """Where the phrases are, whatever their case, spacing, apostrophes and dashes, and which are nowhere."""
    folded = list(_fold(text))
    plain = "".join(character for character, _ in folded)
    starts = [*(at for _, at in folded), len(text)]
    spans, missing = [], []
    for phrase in phrases:
        wanted = "".join(character for character, _ in _fold(phrase)).strip()
        found = [match.start() for match in re.finditer(f"(?={re.escape(wanted)})", plain)] if wanted else []
        spans += [(starts[at], starts[at + len(wanted) - 1] + 1) for at in found]
        if not found:
            missing.append(phrase)
    return spans, missing


def _fold(text: str) -> Iterator[tuple[str, int]]:
    """The characters that are compared, each with its place in the text."""
    for match in re.finditer(r"\s+|.", text):
        first = match[0][0]
        plain = " " if first.isspace() else next((alike[0] for alike in ALIKE if first in alike), first)
        if unicodedata.category(plain) != "Cf":  # Soft hyphens and the like cannot be seen, so nobody types them.
            yield from ((character, match.start()) for character in unicodedata.normalize("NFD", plain.casefold()))


def foreign(text: str) -> bool:
    """Whether its words are neither in an English dictionary nor held together by English ones, as jargon is."""
    words = WORD.findall(ADDRESS.sub("", text).replace("’", "'"))
    common = [word for word in words if not word[0].isupper()]  # Names say nothing of the language.
    words = [word.lower() for word in (common or words)]
    unknown = [word for word in words if word not in english_words()]
    if sum(not word.isascii() for word in unknown) > len(words) / 2:
        return True
    binding = sum(word in FUNCTION_WORDS and len(word) > 1 for word in words)
    return len(unknown) > 1 and len(unknown) > len(words) / 3 and binding < len(words) / 5


def foreign_lines(text: str) -> list[str]:
    return [line for line in FENCE.sub("", text).split("\n") if foreign(line)]
