"""The sheet that a blind judge reads, and the key that says which system made each edit on it."""

import json
import random
from collections.abc import Iterator, Mapping, Sequence
from importlib import resources
from typing import NamedTuple


class Entry(NamedTuple):
    """One source in a key. Its number on the sheet is its place in the key, from 0."""

    source: str
    shown: list[str]  # Its distinct edits, in the sheet's order. A copy is not shown.
    edits: dict[str, str]  # Each system's output.


def rubric() -> str:
    """The judge's instructions."""
    return resources.files(__package__).joinpath("rubric.md").read_text(encoding="utf-8")


def make_key(sources: Sequence[str], systems: Mapping[str, Sequence[str]], seed: str) -> list[Entry]:
    """`systems` has each one's outputs, in the sources' order. The order of the systems leaves no trace on the sheet.

    >>> make_key(["It is very big."], {"ours": ["It is big."], "copy": ["It is very big."]}, "trial")[0].shown
    ['It is big.']
    """
    for name, outputs in systems.items():
        if len(outputs) != len(sources):
            raise ValueError(f"{name} has {len(outputs)} outputs for {len(sources)} sources")
    rng, key = random.Random(seed), []
    for texts in zip(sources, *systems.values(), strict=True):
        source, *edits = (" ".join(text.splitlines()).strip() for text in texts)
        shown = sorted(set(edits) - {source})
        rng.shuffle(shown)
        key.append(Entry(source, shown, dict(zip(systems, edits, strict=True))))
    return key


def sheet_lines(key: Sequence[Entry]) -> Iterator[str]:
    for number, (source, shown, _) in enumerate(key):
        if shown:
            yield f"{number} {source}"
            yield from (f"  {place}. {edit}" for place, edit in enumerate(shown, 1))


def dump_key(key: Sequence[Entry]) -> str:
    return json.dumps([entry._asdict() for entry in key])


def load_key(text: str) -> list[Entry]:
    try:
        key = [Entry(**entry) for entry in json.loads(text)]
        sound = bool(key) and all(map(_is_sound, key))
    except (ValueError, TypeError, AttributeError):
        sound = False
    if not sound:
        raise ValueError("this is not a sheet's key, which is a JSON list of objects with source, shown and edits")
    return key


def _is_sound(entry: Entry) -> bool:
    texts = [entry.source, *entry.shown]
    return all(isinstance(text, str) for text in texts) and set(entry.edits.values()) <= set(texts)
