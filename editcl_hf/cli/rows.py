"""The data that `editcl evaluate` and `editcl tune` score on, and what each of its rows asks of the model."""

import argparse
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from .. import data
from ..configuration_editcl import EditCLConfig
from ..data.inputs import input_of
from ..data.schema import references
from ..data.tables import FORMATS, Row, read_table
from ..data.text_files import read_lines
from ..text.readability import grade
from ..text.results import Item

COLUMN_OPTIONS = ("source_column", "target_column", "reference_columns", "draft_column", "control_columns")
DATA_OPTIONS = (*COLUMN_OPTIONS, "target_file", "draft_file", "language_pair")


def add_data_options(parser: argparse.ArgumentParser, split: str, required: bool = True) -> None:
    group = parser.add_argument_group("data")
    group.add_argument(
        "--data", required=required, metavar="SPEC", help="CORPUS:FOLDER, marked:PATH, a table, a Hub id or sentences"
    )
    group.add_argument(
        "--split", choices=("dev", "test"), default=split, help=f"default: {split}; a file is read whole"
    )
    group.add_argument("--source-column", metavar="NAME", help="default: source")
    group.add_argument("--target-column", metavar="NAME", help="default: target")
    group.add_argument("--reference-columns", nargs="+", metavar="NAME", help="further references")
    group.add_argument("--draft-column", metavar="NAME", help="texts to start from, as in post-editing")
    group.add_argument("--control-columns", nargs="+", metavar="NAME", help="values of the model's own controls")
    group.add_argument("--references", dest="target_file", nargs="+", metavar="FILE", help="line-aligned with --data")
    group.add_argument("--drafts", dest="draft_file", metavar="FILE", help="line-aligned with --data")
    group.add_argument("--language-pair", nargs="+", metavar="XX-YY", help="of mlqe_pe; default: all")


def load_rows(args: argparse.Namespace) -> list[Row]:
    if is_plain_file(args):
        if rows := [{"source": line} for line in read_lines(args.data) if line]:
            return rows
        raise ValueError(f"{args.data}: the file is empty")
    spec = {"path": args.data} | {name: getattr(args, name) for name in DATA_OPTIONS if getattr(args, name)}
    return data.load_data(spec, args.split).to_list()


def is_plain_file(args: argparse.Namespace) -> bool:
    """Whether the data is sentences alone, one a line. A table may have any suffix, and is known by its header."""
    described = any(getattr(args, name) for name in DATA_OPTIONS)
    if described or not os.path.isfile(args.data) or Path(args.data).suffix.lower() in FORMATS:
        return False
    try:
        table = read_table(args.data, [], ["source", "target"])
    except ValueError:
        return True
    return not (table.has("source") or table.has("target"))


def asked_inputs(rows: list[Row], args: argparse.Namespace, config: EditCLConfig) -> Iterator[Item]:
    """What each row asks of the model, where the command line does not say otherwise."""
    mode = args.mode or stand_in_mode(rows, args.data, config)
    for row in rows:
        row = row | {"mode": mode or row.get("mode")}
        item = input_of(row, args.control_columns or (), config.graded_modes, config.modes[0])
        if args.grade is not None:
            item["grade"] = grade(references(row)[0]) if args.grade == "reference" else args.grade
        yield item


def stand_in_mode(rows: list[Row], name: str, config: EditCLConfig) -> str | None:
    """The model's default mode, if the data has one mode and the model was not taught it."""
    modes = list(dict.fromkeys(row["mode"] for row in rows if row.get("mode")))
    if not (unknown := [mode for mode in modes if mode not in config.modes]):
        return None
    problem = f"{name} has the mode {unknown[0]!r}, and this model has only {', '.join(config.modes)}"
    if len(modes) > 1:
        raise ValueError(f"{problem}: pass --mode to use one of those for every row")
    print(f"{problem}: using {config.modes[0]} (--mode chooses)", file=sys.stderr)
    return config.modes[0]
