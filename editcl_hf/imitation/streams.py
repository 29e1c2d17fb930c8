"""Training on an `IterableDataset`, which can be neither ranked by difficulty nor read ahead of time."""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import datasets
import torch

from .collator import EditCLCollator
from .corpus import survey
from .curriculum import Draw, SqrtCompetence

BLOCK = 5000  # Rows are checked this many at a time, and the first block stands for the stream.


def is_stream(dataset: Any) -> bool:
    return isinstance(dataset, datasets.IterableDataset | torch.utils.data.IterableDataset)


def as_table(rows: Iterable[Mapping[str, Any]], stream: Any = None) -> datasets.Dataset:
    """With the name and the terms of the stream that the rows came from."""
    rows = list(rows)
    if not rows or not all(isinstance(row, Mapping) for row in rows):
        raise ValueError("an IterableDataset must yield dicts of raw text, and at least one each time that it is read")
    table = datasets.Dataset.from_dict({name: [row.get(name) for row in rows] for name in _names(rows)})
    if isinstance(stream, datasets.IterableDataset):
        table.info.dataset_name, table.info.license = stream.info.dataset_name, stream.info.license
    return table


def _names(rows: Iterable[Mapping[str, Any]]) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in row))


def _read(stream: Any, epoch: int) -> Iterator[Mapping[str, Any]]:
    if hasattr(stream, "set_epoch"):
        stream.set_epoch(epoch)
    return iter(stream)


def known_rows(dataset: Any) -> Any:
    """What can be known of a training set before the run: all of a table, or the start of a stream."""
    return as_table(itertools.islice(_read(dataset, 0), BLOCK), dataset) if is_stream(dataset) else dataset


class StreamSampler:
    """Stands in for the curriculum: batches in the stream's own order, from its start again whenever it ends.

    Each process reads the whole stream and takes its share of the batches. A draw holds its row, not a number.
    """

    def __init__(self, stream: Any, reader: EditCLCollator, budget: int, budget_in_tokens: bool, seed: int) -> None:
        self.source, self.reader, self.seed = stream, reader, seed
        self.budget, self.budget_in_tokens = budget, budget_in_tokens
        self.competence = SqrtCompetence(0)
        self.length = 0  # The Trainer sets it to the batches of the whole run, which is one epoch.

    def __len__(self) -> int:
        return self.length

    def __iter__(self) -> Iterator[list[Draw]]:
        for number, rows in zip(range(self.length), self._batches(), strict=False):
            yield [Draw(row, self.seed * 2**32 + number) for row in rows]

    def _rows(self) -> Iterator[Mapping[str, Any]]:
        for epoch in itertools.count():
            rows = _read(self.source, epoch)
            if (first := next(rows, None)) is None:
                raise ValueError("the training set is a stream that can be read only once: it must start afresh")
            yield from itertools.chain([first], rows)

    def _batches(self) -> Iterator[list[Mapping[str, Any]]]:
        rows, room, owed = self._rows(), self.budget, 0.0
        batch: list[Mapping[str, Any]] = []
        for start in itertools.count(0, BLOCK):
            block = list(itertools.islice(rows, BLOCK))
            try:
                found = survey(as_table(block), self.reader, lambda pair, row: 0, "streamed", False)
            except ValueError as error:
                hint = f"Modes and controls must be in the first {BLOCK:,} rows, or be added by config.add_control"
                raise ValueError(f"in the {BLOCK:,} rows from row {start:,}: {error}. {hint}") from None
            for number, length, weight in zip(found.rows, found.lengths, found.weights, strict=True):
                cost = length if self.budget_in_tokens else 1
                repeats, owed = divmod(owed + weight, 1)
                for _ in range(int(repeats)):
                    if cost > room and batch:
                        yield batch
                        batch, room = [], self.budget
                    batch.append(block[number])
                    room -= cost
