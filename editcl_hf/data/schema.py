"""The one form that all data takes: a `datasets.Dataset` with a row for each pair.

`source` and `target` are always there. `references` (every reference of the source, `target` first), `draft`,
`mode`, `source_grade`, `target_grade`, `weight` and users' control columns are optional, and may hold None.
Marked sentences are the exception: they have no `target`, and `marked.py` describes them.
"""

import logging
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

from datasets import Dataset, Features, List, Value

logger = logging.getLogger(__name__)

Row = dict[str, Any]

FEATURES = {
    "source": Value("string"),
    "target": Value("string"),
    "references": List(Value("string")),
    "draft": Value("string"),
    "mode": Value("string"),
    "source_grade": Value("int64"),
    "target_grade": Value("int64"),
    "weight": Value("float64"),
    "marked": List(Value("string")),
    "verdicts": List({"start": Value("int64"), "end": Value("int64"), "text": Value("string"), "safe": Value("bool")}),
}


def to_dataset(rows: Sequence[Row]) -> Dataset:
    """The rows in memory, where no cache can outlive the files they came from. Control columns are strings."""
    names = dict.fromkeys(name for row in rows for name in row)
    features = Features({name: FEATURES.get(name, Value("string")) for name in names})
    return Dataset.from_dict({name: [row.get(name) for row in rows] for name in names}, features=features)


def labelled(dataset: Dataset, name: str | None, terms: str) -> Dataset:
    """The dataset, with the name and the terms that a model's card will give it."""
    dataset.info.dataset_name, dataset.info.license = name, terms
    return dataset


def with_column(dataset: Dataset, name: str, values: list[Any]) -> Dataset:
    """The dataset with one of the schema's columns added or replaced."""
    if name in dataset.column_names:
        dataset = dataset.remove_columns(name)
    return dataset.add_column(name, values, feature=FEATURES.get(name, FEATURES["mode"]))


def take(dataset: Dataset, indices: list[int]) -> Dataset:
    """A copy of these rows. `Dataset.select` would leave a mapping that slows every later step."""
    return Dataset(dataset.with_format("arrow")[:].take(indices), dataset.info)


def column(dataset: Dataset, name: str) -> list[Any]:
    """A column as a list, all None where the dataset lacks it."""
    return dataset.select_columns(name).to_dict()[name] if name in dataset.column_names else [None] * len(dataset)


def references(row: Row) -> list[str]:
    return row.get("references") or [row["target"]]


def complete_pairs(rows: Iterable[Row], origin: object) -> list[Row]:
    """The rows that have both a source and a target. The others are counted in a warning."""
    rows = list(rows)
    complete = [row for row in rows if row["source"] and row.get("target", True)]
    if skipped := len(rows) - len(complete):
        logger.warning("%s: skipped %d of %d pairs with an empty source or target", origin, skipped, len(rows))
    return complete


def leak_key(text: str) -> str:
    """What is left of a text without its case, accents, spacing and punctuation: the key that finds leaks."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold())) or text
