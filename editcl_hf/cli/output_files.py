"""Files of a system's outputs, one a line."""

import argparse
import os
import re
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

import editcl_hf

from ..data.output import same_file
from ..data.splits import SPLIT_NAMES
from ..data.tables import FORMATS, Row, read_table
from ..data.text_files import read_lines
from .rows import is_plain_file

# The names that the readers of corpora and datasets look for in a folder.
DATA_FILE = re.compile(
    rf"(\.(src|tgt|dst|orig|nograde|simp\.\d|gz|arrow|en\.\d\.txt)|{'|'.join(map(re.escape, FORMATS))})$"
    rf"|^({'|'.join(chain(*SPLIT_NAMES.values()))}|[A-Z]{{3}}-[A-Z]{{3}}|newsela.*)\.txt$"
)
MODEL_FILE = re.compile(r"\.(json|safetensors|bin|onnx|model|py)$|^(vocab|merges)\.txt$")


def check_not_used(path: str, others: Iterable[str]) -> None:
    """Refuse to save outputs over a file that the command reads or writes."""
    if any(same_file(path, os.path.expanduser(other)) for other in others):
        raise ValueError(f"--save-outputs {path} would overwrite a file that this command needs: choose another name")


def data_files(args: argparse.Namespace) -> list[str]:
    """The files that the data may come from."""
    place = Path(args.data if os.path.exists(args.data) else args.data.partition(":")[2] or args.data).expanduser()
    inside = list(place.glob("*"))
    if (saved := Path(args.save_outputs).resolve()).exists() and saved.is_relative_to(place.resolve()):
        inside.append(saved)  # It may lie deeper, and the folder may be too large to walk.
    files = [place, *(file for file in inside if DATA_FILE.search(file.name))]
    return list(map(str, filter(None, [*files, *(args.target_file or ()), args.draft_file])))


def model_files(model: str | None) -> list[str]:
    folder = Path(model or editcl_hf.DEFAULT_MODEL).expanduser()
    return [str(file) for file in folder.glob("*") if MODEL_FILE.search(file.name)]


def read_outputs(path: str, rows: list[Row], args: argparse.Namespace) -> list[str]:
    """An output for each row, from a file with a line for each row, each distinct source or each line of the data."""
    lines, sources = read_lines(path), [" ".join(row["source"].split()) for row in rows]

    def fits(texts: list[str]) -> bool:
        return len(lines) >= len(texts) and not any(lines[len(texts) :])

    if fits(sources):
        return lines[: len(sources)]
    for texts in (sources_in_file(args), list(dict.fromkeys(sources))):
        if texts and fits(texts):
            outputs: dict[str, str] = {}
            for number, (source, output) in enumerate(zip(texts, lines, strict=False), 1):
                if outputs.setdefault(source, output) != output and source:
                    raise ValueError(
                        f"{path}, line {number}: this source had another output before, but a repeated source "
                        f"is scored once; give a line for each of the {len(rows)} distinct rows"
                    )
            return [outputs[source] for source in sources]
    raise ValueError(f"{path} has {len(lines)} lines, but the data has {len(rows)} rows to score")


def sources_in_file(args: argparse.Namespace) -> list[str]:
    """The sources as a user's file has them, before repeated ones are gathered and incomplete ones skipped."""
    if not os.path.isfile(args.data):
        return []
    if args.target_file or is_plain_file(args):
        return [" ".join(line.split()) for line in read_lines(args.data)]
    table = read_table(args.data, [name := args.source_column or "source"])
    return [" ".join(str("" if (cell := row[table.find(name)]) is None else cell).split()) for row in table.rows]
