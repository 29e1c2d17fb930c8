"""Files of a system's outputs, one a line."""

import argparse
import os
from collections.abc import Iterable
from pathlib import Path

from ..data.tables import FORMATS, Row, read_table
from ..data.text_files import read_lines
from .rows import is_plain_file

SPLIT_SUFFIXES = (".src", ".tgt", ".txt", *FORMATS)


def check_not_used(path: str, others: Iterable[str]) -> None:
    """Refuse to save outputs over a file that the command reads or writes."""
    if os.path.realpath(path) in {os.path.realpath(os.path.expanduser(other)) for other in others}:
        raise ValueError(f"--save-outputs {path} would overwrite a file that this command needs: choose another name")


def data_files(args: argparse.Namespace) -> list[str]:
    """The files that the data may come from. In a folder, those are the ones named for the split."""
    place = Path(args.data if os.path.exists(args.data) else args.data.partition(":")[2] or args.data).expanduser()
    inside = [file for suffix in SPLIT_SUFFIXES for file in place.glob(f"{args.split}{suffix}")]
    return list(map(str, filter(None, [place, *inside, *(args.target_file or ()), args.draft_file])))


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
