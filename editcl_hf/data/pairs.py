"""Users' own pairs, from a table, line-aligned files, a dataset's folder or the Hub."""

import logging
import math
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import datasets
from datasets import Dataset

from ..text.readability import GRADES
from .schema import FEATURES, Row, to_dataset
from .splits import SPLIT_NAMES, MissingSplitError
from .tables import FORMATS, Table, read_table
from .text_files import StrPath, read_aligned

logger = logging.getLogger(__name__)

HUB_ID = re.compile(r"\w[\w.-]*/[\w.-]+")
NO_NUMBER = ("na", "n/a", "nan", "null", "none")  # how R, pandas and SQL save a gap among numbers


def load_pairs(
    path_or_hub_id: StrPath,
    *,
    split: str | None = None,
    target_file: StrPath | Sequence[StrPath] | None = None,
    draft_file: StrPath | None = None,
    source_column: str = "source",
    target_column: str = "target",
    reference_columns: Sequence[str] = (),
    draft_column: str | None = None,
    control_columns: Sequence[str] = (),
    config_name: str | None = None,
    row_per: str = "reference",
) -> Dataset:
    """Read pairs of texts.

    >>> load_pairs("notes.csv", source_column="before", target_column="after")[0]
    {'source': 'Kindly be seated.', 'target': 'Please sit.'}

    Args:
        path_or_hub_id: A table, a file of sources with `target_file`, a dataset's folder, or its id on the Hub.
        split: Which split of a folder or a Hub dataset, "train" by default. A file is read whole.
        target_file: One or more files of references, line-aligned with the sources. `draft_file` is alike.
        reference_columns: Further references, or all of them if there is no target column. A cell may be a list.
        control_columns: Columns to keep as strings, under these names.
        config_name: The configuration of a Hub dataset that has several.
        row_per: "reference" for training, or "source" for scoring, which gathers them in `references`.
    """
    if row_per not in ("reference", "source"):
        raise ValueError(f"row_per must be 'reference' or 'source', not {row_per!r}")
    path = os.path.expanduser(path_or_hub_id)
    reference_columns, control_columns = _as_list(reference_columns), _as_list(control_columns)
    if reserved := [name for name in control_columns if name in FEATURES]:
        raise ValueError(f"a control cannot be named {reserved[0]!r}, which is a column of its own")
    if target_file:
        if named := [*reference_columns, *control_columns, *_as_list(draft_column)]:
            raise ValueError(f"{path}: line-aligned files have no columns, so no {named[0]!r}")
        records = _read_lines(path, _as_list(target_file), draft_file)
    elif draft_file:
        raise ValueError(f"{path}: draft_file goes with target_file; in a table, name the draft_column")
    else:
        required = [source_column, *reference_columns, *control_columns, *_as_list(draft_column)]
        records = (
            record
            for table in _open_tables(path, split or "train", config_name, required, target_column)
            for record in _read_rows(
                table, source_column, target_column, reference_columns, draft_column, control_columns
            )
        )
    rows = _complete(records, path)
    _warn_of_spellings(rows, ["mode", *control_columns], path)
    return to_dataset(_row_per_source(rows) if row_per == "source" else _row_per_reference(rows))


def _as_list(value: Any) -> list[Any]:
    return [value] if isinstance(value, str | os.PathLike) else list(value or ())


def _open_tables(path: str, split: str, config_name: str | None, required: list[str], target: str) -> Iterator[Table]:
    folder, names = Path(path), SPLIT_NAMES.get(split) or next((n for n in SPLIT_NAMES.values() if split in n), ())
    names = (split, *names)
    if (folder / "dataset_dict.json").is_file() or (folder / "state.json").is_file():
        yield _dataset_table(path, datasets.load_from_disk(path), names)
    elif folder.is_dir():  # read here, since `datasets` would turn "007" into 7 and "NA" into None
        files = [
            file
            for file in sorted((folder / (config_name or "")).rglob("*"))
            if file.suffix.lower() in FORMATS
            and not any(part.startswith(".") for part in file.relative_to(folder).parts)
            and set(names) & set(re.split(r"[^a-z]+", str(file.relative_to(folder)).lower()))
        ]
        if not files:
            raise MissingSplitError(f"{path} has no {split} split: expected a table named like {split}.csv")
        if rivals := [file for file in files if (file.parent, file.suffix) != (files[0].parent, files[0].suffix)]:
            raise ValueError(f"the {split} split could be {files[0]} or {rivals[0]}; name the file, or keep only one")
        yield from (read_table(file, required, [target]) for file in files)
    elif folder.parent.is_dir() or folder.suffix.lower() in FORMATS or not HUB_ID.fullmatch(path):
        yield read_table(path, required, [target])
    else:
        try:
            splits = datasets.load_dataset(path, config_name)
        except (OSError, ValueError, RuntimeError, datasets.exceptions.DatasetsError) as error:
            cause = " ".join(str(error).split())
            raise OSError(f"{path}: no such file, and it could not be loaded from the Hub: {cause}") from error
        yield _dataset_table(path, splits, names)


def _dataset_table(path: str, data: Any, split_names: Sequence[str]) -> Table:
    if not isinstance(data, Dataset):
        found = [name for name in split_names if name in data]
        if not found:
            raise MissingSplitError(f"{path} has no {split_names[0]} split, only {', '.join(data)}")
        data = data[found[0]]
    table = Table(path, "dataset", data.column_names)
    table.rows = table.number(row for batch in data.with_format("arrow").iter(1024) for row in batch.to_pylist())
    return table


def _read_lines(path: str, target_files: list[StrPath], draft_file: StrPath | None) -> Iterator[tuple[str, Row]]:
    files = [os.path.expanduser(file) for file in [path, *target_files, *_as_list(draft_file)]]
    for number, texts in enumerate(read_aligned(files), 1):
        if any(texts):
            row = {"source": texts[0], "references": [text for text in texts[1 : 1 + len(target_files)] if text]}
            yield f"line {number}", row | ({"draft": texts[-1] or None} if draft_file else {})


def _read_rows(
    table: Table, source: str, target: str, references: list[str], draft: str | None, controls: list[str]
) -> Iterator[tuple[str, Row]]:
    """Each row's place in the file, and its source, references and settings under the schema's names."""
    references = references or ["references"] * table.has("references")
    if table.has(target) or target != "target" or not references:
        references = [target, *references]
    source, references = table.find(source), list(dict.fromkeys(map(table.find, references)))
    settings = {name: table.find(name) for name in controls} | ({"draft": table.find(draft)} if draft else {})
    for name in ("draft", "mode", "source_grade", "target_grade", "weight"):
        if name not in settings and table.has(name) and table.find(name) not in [source, *references]:
            settings[name] = table.find(name)
    for cells in table.rows:
        texts: list[str] = []
        for name in references:
            if isinstance(cells[name], list):  # it may already hold the target
                listed = [_text(table, name, cell) for cell in cells[name]]
                texts = [text for text in texts if text not in listed] + listed
            else:
                texts.append(_text(table, name, cells[name]))
        row = {"source": _text(table, source, cells[source]), "references": [text for text in texts if text]}
        yield table.place, row | {name: _setting(table, name, cells[column]) for name, column in settings.items()}


def _text(table: Table, column: str, cell: Any) -> str:
    return table.text(column, cell).strip().replace("\r\n", "\n").replace("\r", "\n")


def _setting(table: Table, name: str, cell: Any) -> str | float | None:
    text = _text(table, name, cell)
    if not text or name not in ("source_grade", "target_grade", "weight"):
        return text or None
    if text.lower() in NO_NUMBER:
        return None
    try:
        number = float(text.replace(",", ".") if re.fullmatch(r"\d+,\d\d?", text) else text)
    except ValueError:
        number = math.nan
    if name == "weight":
        if not 0 < number < math.inf:
            raise table.error(f"weight must be a positive number, not {text!r}")
        return number
    if number not in GRADES:
        raise table.error(f"{name} must be a whole number from {GRADES[0]} to {GRADES[-1]}, not {text!r}")
    return int(number)


def _complete(records: Iterable[tuple[str, Row]], path: str) -> list[Row]:
    rows, skipped = [], []
    for place, row in records:
        if row["source"] and row["references"]:
            rows.append(row)
        else:
            skipped.append(place)
    if not rows:
        raise ValueError(f"{path}: no row has both a source and a target")
    if skipped:
        places = ", ".join(skipped[:5]) + ", ..." * (len(skipped) > 5)
        total = len(rows) + len(skipped)
        logger.warning(
            "%s: skipped %d of %d pairs with an empty source or target (%s)", path, len(skipped), total, places
        )
    return rows


def _warn_of_spellings(rows: list[Row], names: list[str], path: str) -> None:
    """A model would learn `Plain` and `plain` as two settings."""
    for name in names:
        spellings: dict[str, str] = {}
        for value in dict.fromkeys(filter(None, (row.get(name) for row in rows))):
            first = spellings.setdefault(unicodedata.normalize("NFKC", value).casefold().rstrip("."), value)
            if first != value:
                logger.warning("%s: %s has both %r and %r, which count as different values", path, name, first, value)


def _row_per_reference(rows: list[Row]) -> list[Row]:
    return [{"source": row["source"], "target": target} | row for row in rows for target in row.pop("references")]


def _row_per_source(rows: list[Row]) -> list[Row]:
    """Rows that ask for the same edit of the same source become one."""
    merged: dict[tuple[Any, ...], Row] = {}
    for row in rows:
        references = row.pop("references")
        first = {"source": row["source"], "target": references[0], "references": []} | row
        merged.setdefault(tuple(item for item in row.items() if item[0] != "weight"), first)["references"] += references
    return list(merged.values())
