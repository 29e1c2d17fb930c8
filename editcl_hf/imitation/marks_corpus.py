"""One look at a set of marked sentences before the run, and what the model must be given for it."""

import copy
import logging
from collections import Counter
from typing import Any

import numpy as np

from ..configuration_editcl import EditCLConfig
from ..data.marked import read_word_list
from ..network.scoring import EditCLScoringNetwork
from ..text.changes import find_change
from ..text.decoding import SCORED_MODES
from ..text.phrasebook import LONGEST_PHRASE, Tally, phrase_of
from ..text.readability import GRADES
from ..text.segments import LONGEST_SEGMENT
from ..text.words import count_scripts, split_words
from .corpus import Survey, common_scripts, row_weight
from .marks_collator import Example, MarksCollator

logger = logging.getLogger(__name__)


def survey_marks(
    dataset: Any, collator: MarksCollator, max_tokens: int, name: str
) -> tuple[Survey, dict[str, Example]]:
    """With each usable row under its key. All are equally hard, so the curriculum passes them all."""
    entries, examples = [], {}
    scripts: Counter[str] = Counter()
    for number, row in enumerate(dataset.to_list()):
        try:
            example = collator.read(row)
        except ValueError as error:
            raise ValueError(f"row {number} of the {name} set: {error}") from None
        weight = row_weight(row, number, name)
        words, tokens = len(example.slots), sum(len(slot.pieces) for slot in example.slots)
        if 0 < words <= LONGEST_SEGMENT and tokens <= max_tokens:
            entries.append((number, words, weight))
            examples[collator.key(row)] = example
            if len(entries) <= 2000:
                scripts += count_scripts("".join(word.text for word in example.evidence.words))
    if not entries:
        raise ValueError(f"the {name} set has no usable sentence")
    if skipped := len(dataset) - len(entries):
        cause = f"empty, or longer than {LONGEST_SEGMENT} words or {max_tokens} tokens"
        logger.warning(
            "Skipping %d of the %d sentences in the %s set: they are %s.", skipped, len(dataset), name, cause
        )
    rows, lengths, weights = map(np.array, zip(*entries, strict=True))
    found = Survey(
        rows, np.zeros(len(rows)), lengths, np.arange(len(rows)), weights, np.zeros(0), common_scripts(scripts)
    )
    return found, examples


def check_scorable(config: EditCLConfig) -> None:
    """Before any time is spent: whether the model can have a scorer."""
    if config.preset != "warm" or not config.whole_words:
        raise ValueError("marked sentences train a scorer, which needs a warm model that edits whole words")


def declare_scorer(network: EditCLScoringNetwork) -> None:
    """Marks teach the scorer, so the three modes that they describe are edited by it from now on."""
    config = network.config
    if config.scorer is None:
        network.add_scorer()
    config.add_control("mode", list(SCORED_MODES))
    config.default_mode, config.unnamed_mode = "compress", None
    for column in ("source_grade", "target_grade"):
        config.add_control(column, GRADES)
    config.graded_modes = list(dict.fromkeys([*config.graded_modes, "simplify"]))
    saved = config.decoding or {}
    config.decoding = saved | {
        mode: saved.get(mode, {}) | settings
        for mode, settings in SCORED_MODES.items()
        if mode not in config.scored_modes
    }


def listed_swaps(word_list: str | None) -> dict[tuple[str, str], Tally]:
    """A word list's entries, in the phrasebook's form. A line that is repeated counts once."""
    listed: dict[tuple[str, str], Tally] = {}
    unfit = []
    for old, new, tally in read_word_list(word_list) if word_list else ():
        words = split_words(f"x {old}")  # Not at a sentence's start, where a capital would mean nothing.
        change = find_change(words, 2, len(old) + 2, new)
        if change and change.new and change.end - change.first <= LONGEST_PHRASE:
            swap = phrase_of(words, change.first, change.end), change.new
            listed[swap] = Tally(*map(max, tally, listed.get(swap, tally)))
        else:
            unfit.append(f"{old!r} to {new!r}")
    if unfit:
        cause = f"only add or delete words, or replace more than {LONGEST_PHRASE}"
        logger.warning("Skipping %d entries of %s, such as %s: they %s.", len(unfit), word_list, unfit[0], cause)
    return listed


def learn_swaps(
    network: EditCLScoringNetwork,
    collator: MarksCollator,
    examples: dict[str, Example],
    listed: dict[tuple[str, str], Tally],
) -> None:
    """Add the sentences' swaps, and those of a word list, to the model's phrasebook."""
    collator.phrasebook, collator.counted = copy.deepcopy(network.phrasebook), examples
    collator.phrasebook.learn([example.evidence for example in examples.values()], listed)
    network.store_phrasebook(collator.phrasebook)
