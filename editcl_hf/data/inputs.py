"""Editing the rows of a dataset."""

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from typing import Any

from ..text.results import Item
from .schema import Row, references


def text_of(row: Row) -> str:
    """The text that is edited."""
    return row.get("draft") or row["source"]


def wanted_of(row: Row) -> list[str]:
    """What an output is compared with: the row's references, or its markings, or nothing."""
    return references(row) if "target" in row else row.get("marked") or []


def input_of(
    row: Mapping[str, Any],
    controls: Iterable[str],
    graded_modes: Container[str | None],
    default_mode: str | None = None,
) -> Item:
    """A row as an input of the pipeline: its draft, its mode, these controls, and its grade if the mode takes one."""
    item = {
        "text": row["source"] or "",
        "draft": row.get("draft"),
        "mode": row.get("mode"),
        "grade": row.get("target_grade") if (row.get("mode") or default_mode) in graded_modes else None,
        "controls": {name: row[name] for name in controls if row.get(name) is not None} or None,
    }
    return {name: value for name, value in item.items() if value is not None}


def edit_distinct(edit: Callable[..., Iterable[Any]], inputs: Sequence[Any], **options: Any) -> list[Any]:
    """A result for each input. `edit` gets each distinct one once: a corpus can repeat its sources."""
    distinct = {repr(item): item for item in inputs}
    results = dict(zip(distinct, edit(list(distinct.values()), **options), strict=True))
    return [results[repr(item)] for item in inputs]
