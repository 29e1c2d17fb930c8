"""Labels without their sentences, which are other people's: a line is a sentence's hash, then its labels.

A label is a sign, the offsets of its characters and any new words, as in `s 11 16 big`. Tabs part them.
"""

import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from editcl_hf.data.text_files import read_lines
from editcl_hf.text.marks import Mark, read_marks

KINDS = {"t": "trim", "c": "cut", "s": "swap", "+": "safe", "-": "unsafe"}
SIGNS = {kind: sign for sign, kind in KINDS.items()}


def digest(sentence: str) -> str:
    return hashlib.sha256(sentence.encode()).hexdigest()[:16]


def line_of(sentence: str, labels: Iterable[Mark]) -> str:
    fields = (f"{SIGNS[kind]} {start} {end}" + f" {text}" * bool(text) for kind, start, end, text in labels)
    return "\t".join([digest(sentence), *fields]) + "\n"


def read_labels(file: Path) -> Iterator[tuple[str, list[Mark]]]:
    for line in file.read_text(encoding="utf-8").splitlines():
        key, *fields = line.split("\t")
        parts = (field.split(" ", 3) for field in fields)
        yield key, [Mark(KINDS[sign], int(start), int(end), "".join(text)) for sign, start, end, *text in parts]


def find_sentences(folders: Iterable[Path]) -> dict[str, str]:
    """By hash: each line of the folders' .txt files, and each sentence of their marked .tsv files."""
    sentences: list[str] = []
    for folder in folders:
        if not folder.is_dir():
            raise FileNotFoundError(f"{folder}: no such folder")
        sentences += [line for file in folder.glob("*.txt") for line in read_lines(file)]
        sentences += [read_marks(line.split("\t")[-1])[0] for file in folder.glob("*.tsv") for line in read_lines(file)]
    return {digest(sentence): sentence for sentence in sentences}
