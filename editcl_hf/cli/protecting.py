"""What the command line asks to keep whole, and which of it was never met."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..data.tables import FORMATS, read_table
from ..data.text_files import read_lines


class Protection:
    """`terms` is the pipeline's `protect`. A glossary serves many texts, so its terms may well be absent from these."""

    def __init__(self, phrases: Sequence[str], patterns: Sequence[str], glossaries: Sequence[str]) -> None:
        self.unseen: list[str | re.Pattern[str]] = [*dict.fromkeys(phrases), *map(compile_pattern, patterns)]
        self.terms = [*self.unseen, *dict.fromkeys(term for path in glossaries for term in read_glossary(path))]

    def see(self, text: str) -> None:
        self.unseen = [term for term in self.unseen if not occurs(term, text)]

    def warnings(self) -> Iterator[str]:
        for term in self.unseen:
            if isinstance(term, str):
                yield f"--protect {term!r} occurs nowhere in the text; it must match exactly, in case too"
            else:
                yield f"--protect-pattern {term.pattern!r} matches nothing in the text"


def occurs(term: str | re.Pattern[str], text: str) -> bool:
    return term in text if isinstance(term, str) else any(found[0] for found in term.finditer(text))


def compile_pattern(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except (re.error, OverflowError) as error:
        raise ValueError(f"--protect-pattern {pattern!r} is not a regular expression: {error}") from None


def read_glossary(path: str) -> list[str]:
    """A term on each line, or in each cell of a lone column. Files that were joined have a byte-order mark inside."""
    if Path(path).suffix.lower() in FORMATS:
        table = read_table(path)
        if len(table.columns) != 1:
            raise ValueError(f"{path}: a glossary has a term on each line, and this has {len(table.columns)} columns")
        [name] = table.columns  # There may be no header, so this is a term too.
        lines = [name, *(table.text(name, row[name]) for row in table.rows)]
    else:
        lines = read_lines(path)
    return [form for line in lines if (term := line.lstrip("\ufeff").strip()) for form in forms_of(term)]


def forms_of(term: str) -> Iterator[str]:
    """A glossary was seldom typed where the text was, and no warning tells of a term that just misses."""
    plain = " ".join(unicodedata.normalize("NFC", term).split())
    for form in (term, plain.replace("’", "'"), plain.replace("'", "’")):
        yield from (form, form[0].upper() + form[1:])
