"""The fine-tuning tasks of the manual: each one's recipe, its test sets and what is measured on them."""

import os
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from editcl_hf.data import load_data
from editcl_hf.data.schema import Row

CLEAN_ROWS = 500


def needs_a_new_word(row: Row) -> bool:
    """Its punctuation counts as part of a word, so this holds for most rows whose last word moves too."""
    return not set(row["target"].lower().split()) <= set(row["source"].lower().split())


def needs_an_unseen_word(row: Row) -> bool:
    source, target = (set(re.findall(r"\w+", row[side].lower())) for side in ("source", "target"))
    return not target <= source


class Figure(NamedTuple):
    label: str
    metric: str
    test_set: str = "test"
    rows: Callable[[Row], bool] | None = None  # Which of them count, if not all.


class Task(NamedTuple):
    title: str
    recipe: str
    specs: dict[str, dict[str, Any]]  # Of each test set.
    figures: list[Figure]
    bare: bool = False  # Whether the recipe gives only the data.

    def test_sets(self, data_dir: str) -> dict[str, list[Row]]:
        """The set called "clean" has the first targets of "test" as its inputs."""
        specs = {name: spec | {"path": os.path.join(data_dir, spec["path"])} for name, spec in self.specs.items()}
        sets = {name: list(load_data(spec, "test")) for name, spec in specs.items()}
        if any(figure.test_set == "clean" for figure in self.figures):
            sets["clean"] = [{"source": row["target"], "target": row["target"]} for row in sets["test"][:CLEAN_ROWS]]
        return sets


def _corpus(name: str, **options: str) -> dict[str, Any]:
    return {"corpus": name, "path": name, **options}


_EXACT, _UNCHANGED = Figure("Exact match", "exact_match"), Figure("Targets left unchanged", "exact_match", "clean")
_DISFLUENCY = [
    _EXACT,
    Figure("Exact match where a new word is needed", "exact_match", rows=needs_a_new_word),
    Figure("The same, punctuation aside", "exact_match", rows=needs_an_unseen_word),
    _UNCHANGED,
]
_PAIRS = ("et-en", "ro-en")

TASKS = {
    "disfluency": Task("Disfl-QA", "disfluency.yaml", {"test": _corpus("disfl_qa")}, _DISFLUENCY),
    "bare": Task("Disfl-QA, bare Trainer", "disfluency.yaml", {"test": _corpus("disfl_qa")}, _DISFLUENCY, bare=True),
    "splitting": Task(
        "WikiSplit", "splitting.yaml", {"test": _corpus("wikisplit")}, [Figure("SARI", "sari_easse"), _EXACT]
    ),
    "correction": Task("JFLEG", "correction.yaml", {"test": _corpus("jfleg")}, [Figure("GLEU", "gleu"), _UNCHANGED]),
    "post_editing": Task(
        "MLQE-PE",
        "post_editing.yaml",
        {pair: _corpus("mlqe_pe", language_pair=pair) for pair in _PAIRS},
        [Figure(f"TER, {pair}", "ter", pair) for pair in _PAIRS],
    ),
    "romanian": Task(
        "Spoken Romanian",
        "romanian.yaml",
        {"test": {"path": "made/romanian/test.jsonl"}},
        [Figure("TER", "ter"), _EXACT],
    ),
}
