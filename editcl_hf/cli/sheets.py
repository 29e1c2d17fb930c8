"""The files of blind judging: a sheet, its rubric and its key out, and the judge's answers in."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

from ..data.output import open_output
from ..data.text_files import read_lines
from ..metrics.judging import Answers, read_answers, tally, unblind
from ..metrics.sheets import Entry, dump_key, load_key, make_key, rubric, sheet_lines

COLUMNS = {
    "Sentences": "{sentences}",
    "Edited %": "{edit_rate:.0f}",
    "Length": "{length_ratio:.2f}",
    "Grades lower": "{grades_lower:.2f}",
    "New words": "{new_words:.2f}",
    "Bad English %": "{bad_english:.1f}",
    "Misleading %": "{misleading:.1f}",
    "Faulty %": "{faulty:.1f}",
    "95% interval": "{faulty_low:.1f} to {faulty_high:.1f}",
}


class Files(NamedTuple):
    sheet: str
    rubric: str
    key: str
    answers: str

    @classmethod
    def named(cls, name: str) -> "Files":
        return cls(f"{name}.txt", f"{name}.rubric.md", f"{name}.key", f"{name}.marks")


def check_new(name: str) -> None:
    """Old answers would be read against the new key, so even they must not be there."""
    for path in Files.named(name):
        if os.path.lexists(path):
            raise FileExistsError(f"{path} exists: give the sheet another name, or move that file")
    if not (folder := Path(f"{name}.txt").parent).is_dir():
        raise FileNotFoundError(f"{folder}: no such folder for the sheet")


def system_names(paths: Sequence[str]) -> list[str]:
    """Each file's name without its folder and suffix, or its path where that would be another's too."""
    if repeated := [path for path in paths if paths.count(path) > 1]:
        raise ValueError(f"two systems on the sheet would be named {repeated[0]!r}")
    stems = [Path(path).stem for path in paths]
    return [stem if stems.count(stem) == 1 else path for stem, path in zip(stems, paths, strict=True)]


def write_sheet(name: str, sources: Sequence[str], systems: Mapping[str, Sequence[str]]) -> str:
    """Returns what to do next."""
    files, key = Files.named(name), make_key(sources, systems, seed=name)
    texts = {files.sheet: "\n".join(sheet_lines(key)) + "\n", files.rubric: rubric(), files.key: dump_key(key)}
    with ExitStack() as stack:
        for path, text in texts.items():
            stack.enter_context(open_output(path)).write(text.encode())
    return (
        f"Give the judge {files.rubric} and {files.sheet}, but not {files.key}. "
        f"Save the answers as {files.answers}, and score them with --score-sheet."
    )


def read_sheet(name: str) -> tuple[list[Entry], Answers]:
    files = Files.named(name)
    text = "\n".join(read_lines(files.key))
    try:
        key = load_key(text)
    except ValueError as error:
        raise ValueError(f"{files.key}: {error}") from None
    return key, read_answers(read_lines(files.answers), key)


def score_sheets(names: Sequence[str]) -> dict[str, Any]:
    sheets = {name: read_sheet(name) for name in names}
    return {
        "systems": {system: tally(judged) for system, judged in unblind(sheets.values()).items()},
        "problems": [
            f"{Files.named(name).answers}: {problem}"
            for name, (_, answers) in sheets.items()
            for problem in answers.problems
        ],
    }


def describe_judging(report: Mapping[str, Any]) -> Iterator[str]:
    """A Markdown table, and below it the answers that it does not count."""
    yield f"| System | {' | '.join(COLUMNS)} |"
    yield "|---" * (1 + len(COLUMNS)) + "|"
    for system, figures in report["systems"].items():
        yield f"| {_as_cell(system)} | {' | '.join(COLUMNS.values()).format_map(figures)} |"
    if report["problems"]:
        yield "\nNot counted:"
        yield from report["problems"]


def _as_cell(text: str) -> str:
    printable = "".join(character if character.isprintable() else " " for character in text)
    return re.sub(r"[\\|<>&*`\[\]~$]|\b_|_\b", r"\\\g<0>", printable)
