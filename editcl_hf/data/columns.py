"""An open table, whatever its format: its columns by name, its rows, and errors that say where."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from .text_files import StrPath

Row = dict[str, Any]

HEAD = 50  # the lines in which to look for a header, or for the fields of JSON Lines from a pipe
SURROGATE = re.compile("[\ud800-\udfff]")


def fold_name(name: str) -> str:
    return re.sub(r"[\s_\ufeff-]", "", name).casefold()


@dataclass
class Table:
    """`rows` can be read once. `place` says where the latest of them starts, for messages.

    A text file that is read with `keep` gets `with_column(name, cells)`, which yields the file's own characters with
    one more column. The cells may be worked out from `rows` as it goes.
    """

    path: StrPath
    format: str
    columns: list[str] = field(default_factory=list)
    rows: Iterator[Row] = field(default_factory=lambda: iter(()))
    delimiter: str = ","
    line_end: str = "\n"
    place: str = ""
    keep: bool = False
    has_bom: bool = False
    with_column: Callable[[str, Iterator[str]], Iterator[str]] | None = None

    def has(self, name: str) -> bool:
        return fold_name(name) in map(fold_name, self.columns)

    def find(self, name: str) -> str:
        """The file's column for a name, whatever its case and spaces."""
        matches = [column for column in self.columns if column == name] or [
            column for column in self.columns if fold_name(column) == fold_name(name)
        ]
        if not matches:
            raise self.error(f"no column {name!r}; the columns are {', '.join(map(repr, self.columns))}")
        if len(matches) > 1:
            raise self.error(f"the column {name!r} could be {' or '.join(map(repr, matches))}; rename one")
        return matches[0]

    def text(self, column: str, cell: Any) -> str:
        """A cell of the latest row as text."""
        if isinstance(cell, list | dict | bytes):
            raise self.error(f"{column!r} should hold text, not a {type(cell).__name__}")
        text = "" if cell is None or cell != cell else str(cell)  # NaN is how pandas saves a gap
        if half := SURROGATE.search(text):
            raise self.error(f"{column!r} holds half of a character, the lone surrogate {ascii(half[0])}; remove it")
        return text

    def error(self, cause: str) -> ValueError:
        return ValueError(f"{self.path}, {self.place}: {cause}" if self.place else f"{self.path}: {cause}")

    def number(self, rows: Iterable[Row]) -> Iterator[Row]:
        """Keep `place` up to date for a format without lines."""
        for number, row in enumerate(rows, 1):
            self.place = f"row {number}"
            yield row
