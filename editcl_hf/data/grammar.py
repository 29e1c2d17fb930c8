"""The labels that train the grammar head, and the Parquet file that holds them."""

import logging
import os

import pyarrow as pa
import pyarrow.parquet as pq
from datasets import Dataset

from .schema import column, labelled, with_column
from .text_files import StrPath

logger = logging.getLogger(__name__)

COLUMNS = ("parent_labels", "harm_labels")


def add_grammar_labels(dataset: Dataset, path: StrPath) -> Dataset:
    """Give each pair the labels that the file has for its source. The file's `terms` join the dataset's."""
    if not os.path.isfile(path):
        raise ValueError(f"there are no grammar labels at {path}: training/label_grammar.py makes them")
    try:
        table = pq.read_table(path)
    except pa.ArrowInvalid:
        raise ValueError(f"{path} is not a Parquet file of grammar labels") from None
    for name in ("source", *COLUMNS):
        if name not in table.column_names:
            raise ValueError(f"{path} has no column {name!r}: it has {', '.join(table.column_names)}")
    numbers = {source: number for number, source in enumerate(table["source"].to_pylist())}
    rows = [numbers.get(source) for source in column(dataset, "source")]
    if (missing := rows.count(None)) == len(rows):
        raise ValueError(f"{path} labels none of the sources")
    if missing:
        logger.warning("%s: no grammar labels for %d of %d pairs", path, missing, len(rows))
    for name in COLUMNS:
        dataset = with_column(dataset, name, table[name].take(rows).to_pylist())
    terms = (table.schema.metadata or {}).get(b"terms", b"").decode()
    return labelled(dataset, dataset.info.dataset_name, "\n".join(filter(None, [dataset.info.license, terms])))
