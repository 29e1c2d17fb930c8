"""The kinds of input to `editcl edit`: how each is cut into texts, and put together again."""

import io
import os
import re
import sys
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from ..data.text_files import find_encoding, open_text, stream_lines
from ..documents.formats import EditedFile, edit_file
from ..documents.tables import Column
from ..search.requests import MAX_CHARACTERS
from ..text.edits import apply_edits
from ..text.results import Item, Result
from .formats import Edited, write_results
from .run import Entry, Run

NOT_UTF_8 = re.compile("[\udc80-\udcff]")


class Input(ABC):
    """It is read once, by one of these three methods."""

    name: str
    format = "plain"

    @abstractmethod
    def results(self, run: Run) -> Iterator[Edited]: ...

    def write(self, stream: BinaryIO, run: Run, format: str, output: str | None) -> None:
        write_results(stream, self.results(run), format)

    def write_back(self, stream: BinaryIO, run: Run) -> bool:
        """Write the file as it was saved, but for its edits, and say whether that is a change."""
        raise ValueError(f"{self.name} is not a file")


class Arguments(Input):
    name = "TEXT"

    def __init__(self, texts: list[str], document: bool) -> None:
        self.texts, self.document = texts, document

    def results(self, run: Run) -> Iterator[Edited]:
        entries = (Entry({"text": text}, number) for number, text in enumerate(self.texts, 1))
        return run.edit(self.name, entries, document=self.document)


class Lines(Input):
    def __init__(self, path: str) -> None:
        self.name = path
        # A first pass sizes the progress bar, and finds a line that is too long before any work.
        self.total = sum(1 for _ in self.read()) if path != "-" and os.path.isfile(path) else None

    def read(self) -> Iterator[Entry]:
        with open_text(self.name) as file:
            for number, line in enumerate(stream_lines(file, self.name, MAX_CHARACTERS), 1):
                text = line.rstrip("\r\n")
                yield Entry({"text": text}, number, line[len(text) :])

    def results(self, run: Run) -> Iterator[Edited]:
        return run.edit(self.name, self.read(), self.total, interactive=self.name == "-" and sys.stdin.isatty())

    def write_back(self, stream: BinaryIO, run: Run) -> bool:
        """A byte that is not UTF-8 is one character, as Windows-1252 and as an escape, so the offsets suit both."""
        with open(self.name, "rb") as file:
            (mark, encoding), changed = find_encoding(file.read(4)), False
            stream.write(mark)
            file.seek(len(mark))
            saved = io.TextIOWrapper(file, encoding, "surrogateescape", newline="")
            for line, edited in zip(saved, self.results(run), strict=True):
                edits = edited.result["edits"]
                if NOT_UTF_8.search(line):
                    edits = [edit | {"text": as_windows_1252(edit["text"])} for edit in edits]
                stream.write(apply_edits(line, edits).encode(encoding, "surrogateescape"))
                changed |= bool(edits)
        return changed


def as_windows_1252(text: str) -> str:
    """Escaped, for a line that is saved so. A character that it lacks is left to be UTF-8, which is read too."""
    return "".join(one.encode("cp1252", "ignore").decode("ascii", "surrogateescape") or one for one in text)


class Cells(Input):
    format = "table"

    def __init__(self, path: str, column: str, draft_column: str | None, document: bool) -> None:
        self.name, self.document = path, document
        self.column = Column(path, column, draft_column)

    def edit(self, run: Run, items: Iterable[Item]) -> Iterator[Edited]:
        table = self.column.table  # Its place, "line 3" or "row 3", is that of the item just read.
        entries = (Entry(item, int(table.place.split()[-1])) for item in items)
        return run.edit(self.name, entries, document=self.document)

    def results(self, run: Run) -> Iterator[Edited]:
        done: deque[Edited] = deque()

        def edit(items: Iterable[Item]) -> Iterator[Result]:
            for edited in self.edit(run, items):
                done.append(edited)
                yield edited.result

        return (done.popleft() for _ in self.column.results(edit))

    def write(self, stream: BinaryIO, run: Run, format: str, output: str | None) -> None:
        def edit(items: Iterable[Item]) -> Iterator[Result]:
            return (edited.result for edited in self.edit(run, items))

        if format == "text":
            self.column.write(stream, edit, Path(output or "").suffix)
        elif format == "jsonl":
            self.column.write_results(stream, edit)
        else:
            super().write(stream, run, format, output)

    def write_back(self, stream: BinaryIO, run: Run) -> bool:
        self.write(stream, run, "text", self.name)
        return True


class Document(Input):
    """Markdown, Word or subtitles."""

    def __init__(self, path: str, format: str, max_cps: float | None, author: str | None) -> None:
        self.name, self.format = path, format
        self.options = {"max_cps": max_cps, "author": author}

    def edit(self, run: Run) -> tuple[EditedFile, Edited]:
        data = sys.stdin.buffer.read(4 * MAX_CHARACTERS + 5) if self.name == "-" else None
        file = edit_file(self.name, run.editor, data=data, **self.options, **run.options)
        edited = Edited(file.text, file.result, line_end="\n" * (file.format == "word"))
        run.note(self.name, edited, file.prose, [(cue.line, str(cue)) for cue in file.misfits])
        return file, edited

    def results(self, run: Run) -> Iterator[Edited]:
        yield self.edit(run)[1]

    def write(self, stream: BinaryIO, run: Run, format: str, output: str | None) -> None:
        """A file keeps its encoding. Standard output is UTF-8."""
        if format == "text" and (self.format == "word" or output not in (None, "-", "/dev/stdout")):
            self.write_back(stream, run)
        else:
            super().write(stream, run, format, output)

    def write_back(self, stream: BinaryIO, run: Run) -> bool:
        file, _ = self.edit(run)
        stream.write(file.data)
        return bool(file.result["edits"])
