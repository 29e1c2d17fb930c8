"""One look at a training set before the run: what to skip, how hard each pair is, and what the model must know."""

import itertools
import logging
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from tqdm.auto import tqdm

from ..configuration_editcl import EditCLConfig
from ..text.readability import GRADES
from ..text.words import count_scripts
from .collator import EditCLCollator
from .curriculum import Difficulty

logger = logging.getLogger(__name__)

LENGTH_SETTINGS = ("usual_ratio", "ratio_weight", "deletion_bias", "insertion_bias", "consensus")


class Survey(NamedTuple):
    """`rows` are the usable rows of the dataset, and the next four arrays have an entry for each of them."""

    rows: np.ndarray
    difficulties: np.ndarray
    lengths: np.ndarray
    groups: np.ndarray  # Pairs of one group give the encoder the same input.
    weights: np.ndarray
    insertion_counts: np.ndarray
    scripts: list[str]


def check_columns(dataset: Any, name: str, extra: Iterable[str] = ()) -> None:
    if not hasattr(dataset, "column_names") or not hasattr(dataset, "unique") or isinstance(dataset, dict):
        raise ValueError(f"the {name} set must be a datasets.Dataset, not {type(dataset).__name__}")
    for column in ("source", "target", *extra):
        if column not in dataset.column_names:
            raise ValueError(f"the {name} set has no column {column!r}: it has {', '.join(dataset.column_names)}")


def declare_modes(config: EditCLConfig, dataset: Any) -> list[str]:
    """Give the model the modes that these pairs train, and make one its default: that of pairs with no mode, if any."""
    named = dataset.unique("mode") if "mode" in dataset.column_names else [None]
    earlier, unnamed = config.modes, "" if all(named) else config.add_unnamed_mode()
    modes = list(dict.fromkeys(mode or unnamed for mode in named))
    config.add_control("mode", modes)
    config.default_mode = unnamed or next((mode for mode in config.modes if mode in modes), None)
    if unnamed and unnamed not in earlier:
        logger.warning(
            "Pairs with no mode teach a new one, %r, which is now the default. To train %s instead, name it as their "
            "mode.",
            unnamed,
            " or ".join(earlier),
        )
    return modes


def _forget_length(config: EditCLConfig, mode: str) -> None:
    """What suited a mode's earlier data would overrule what these pairs teach."""
    saved = config.decoding or {}
    if names := [name for name in LENGTH_SETTINGS if name in saved.get(mode, {})]:
        logger.warning("The mode %r forgets its %s, which suited its earlier data.", mode, ", ".join(names))
        config.decoding = saved | {mode: {name: value for name, value in saved[mode].items() if name not in names}}


def row_weight(row: Mapping[str, Any], number: int, name: str) -> float:
    weight = 1.0 if row.get("weight") is None else row["weight"]
    if not isinstance(weight, int | float) or not 0 < weight < float("inf"):
        raise ValueError(f"row {number} of the {name} set has a weight of {weight!r}, which must be above 0")
    return weight


def declare_controls(config: EditCLConfig, dataset: Any, control_columns: Sequence[str]) -> None:
    """Give the model a token for each mode, grade and control value in the data, and drop what would overrule it."""

    def values(column: str) -> list[Any]:
        return dataset.unique(column) if column in dataset.column_names else [None]

    learned = config.controls.get("mode", [])
    for mode in declare_modes(config, dataset):
        if mode in learned:
            _forget_length(config, mode)
    default = config.modes[0]
    if values("target_grade") != [None]:
        for column in ("source_grade", "target_grade"):
            config.add_control(column, GRADES)
        table = dataset.select_columns([c for c in ("mode", "target_grade") if c in dataset.column_names]).to_dict()
        modes = table.get("mode", [None] * len(dataset))
        graded = [mode or default for mode, grade in zip(modes, table["target_grade"], strict=True) if grade]
        config.graded_modes = list(dict.fromkeys([*config.graded_modes, *graded]))
    for column in control_columns:
        config.add_control(column, [value for value in values(column) if value is not None])


def survey(dataset: Any, collator: EditCLCollator, difficulty: Difficulty, name: str, progress: bool) -> Survey:
    config = collator.config
    entries, skipped = [], Counter[str]()
    groups: dict[int, int] = {}
    inserted: Counter[int] = Counter()
    scripts: Counter[str] = Counter()
    unchanged = 0
    limit, total = config.max_source_tokens, len(dataset)
    # Arrow turns a block into Python objects many times as fast as it does single rows.
    blocks = (block.to_pylist() for block in dataset.with_format("arrow").iter(1000))
    texts = tqdm(itertools.chain.from_iterable(blocks), f"Reading the {name} set", total, delay=2, disable=not progress)
    for number, row in enumerate(texts):
        for column in ("source", "target"):
            if not isinstance(row[column], str | None):
                raise ValueError(f"row {number} of the {name} set has {row[column]!r:.40} as its {column}, not text")
        if not (row["source"] or "").strip() or not (row["target"] or "").strip():
            skipped["are empty on one side"] += 1
            continue
        pair = collator.read(row)
        length = max(sum(len(slot.pieces) for slot in side) for side in pair[:3])
        if length > limit:
            skipped[f"are longer than {limit} tokens"] += 1
            continue
        group = groups.setdefault(hash((row["source"], pair.control_ids)), len(groups))
        entries.append((number, difficulty(pair, row), length, group, row_weight(row, number, name)))
        # Noise can drop any word, so what cannot be copied back from the source counts too.
        present, copyable = {slot.key for slot in pair.start}, {piece for slot in pair.source for piece in slot.pieces}
        inserted.update(p for slot in pair.target for p in slot.pieces if slot.key not in present or p not in copyable)
        unchanged += row["target"] == (row.get("draft") or row["source"])
        if number % (total // 2000 + 1) == 0:
            scripts += count_scripts((row.get("draft") or row["source"]) + row["target"])

    for cause, count in skipped.items():
        logger.warning("Skipping %d of the %d pairs in the %s set: they %s.", count, total, name, cause)
    if not entries:
        raise ValueError(f"the {name} set has no usable pair")
    if unchanged:
        logger.info("%d pairs of the %s set need no edit. They teach the model to leave text alone.", unchanged, name)
    rows, difficulties, lengths, group_numbers, weights = map(np.array, zip(*entries, strict=True))
    counts = np.zeros(config.vocab_size, dtype=np.float32)
    counts[list(inserted)] = list(inserted.values())
    return Survey(rows, difficulties, lengths, group_numbers, weights, counts, common_scripts(scripts))


def common_scripts(letters: Counter[str]) -> list[str]:
    return [script for script, count in letters.items() if count > 0.02 * letters.total()]


def modes_of(config: EditCLConfig, dataset: Any) -> list[str]:
    """Those that these pairs train."""
    named = dataset.unique("mode") if "mode" in dataset.column_names else [None]
    return [mode or config.modes[0] for mode in named]
