"""What a user asked for one text, checked before any work is done."""

import functools
import math
import os
from collections.abc import Mapping
from dataclasses import dataclass, fields
from numbers import Real
from typing import Any

from ..text.counting import token_counter
from ..text.decoding import Decoding
from ..text.offers import Taste
from ..text.protection import Protection, merge_spans
from ..text.readability import GRADES
from ..text.selection import Goal
from ..text.settings import Settings

MAX_CHARACTERS = 10_000_000
LIMITS = ("max_chars", "max_words", "max_tokens")
SWITCHES = ("drop_sentences", "suggest", "document")
DECODING = tuple(field.name for field in fields(Decoding))
OPTIONS = ("mode", "ratio", "grade", "protect", "controls", *LIMITS, "count_with", "query", *SWITCHES, *DECODING)


@dataclass(frozen=True)
class Request:
    source: str
    draft: str | None
    protect: list[tuple[int, int]]
    ratio: float | None
    grade: int | None
    controls: dict[str, Any]  # With the mode.
    decoding: Decoding
    limits: Goal = Goal()
    query: str | None = None
    drop_sentences: bool = False
    suggest: bool = False
    document: bool = False

    @property
    def text(self) -> str:
        """The text that is edited."""
        return self.source if self.draft is None else self.draft

    @property
    def goal(self) -> Goal:
        characters = self.limits.characters
        if self.ratio is not None:
            # The small term keeps 0.29 of 100 characters from being 28.
            characters = min(int(self.ratio * len(self.text) + 1e-9), characters or len(self.text))
        return self.limits._replace(
            characters=characters, grade=self.grade, hard=self.limits.hard or self.drop_sentences
        )

    @functools.cached_property
    def within_limits(self) -> bool:
        """Whether there is a limit, and the text as it stands is all that was asked."""
        return self.goal.hard and self.goal.fits(self.text)

    @property
    def taste(self) -> Taste:
        """As under the other searches, the biases make deleting and inserting likelier."""
        own = self.decoding
        deleting, inserting = (math.exp(min(bias, 20)) for bias in (own.deletion_bias, own.insertion_bias))
        deletions = own.trim_weight * deleting, own.cut_weight * deleting
        insertions = own.swap_weight * inserting, own.split_weight * inserting
        return Taste(own.floor(self.goal != Goal()), *deletions, *insertions, own.first_weight * deleting)


def read_request(item: Any, options: Mapping[str, Any], config: Settings, where: str = "the input") -> Request:
    """`item` is a string, or a dict whose settings add to (`protect`, `controls`) or replace those in `options`."""
    if isinstance(item, str):
        item = {"text": item}
    if not isinstance(item, Mapping) or not isinstance(item.get("text"), str):
        found = item.get("text") if isinstance(item, Mapping) else item
        raise ValueError(f"{where} must be a string or a dict with a string as 'text', but it holds {found!r:.40}")
    own = {name: value for name, value in item.items() if name not in ("text", "draft")}
    for name in (*options, *own):
        if name not in OPTIONS:
            raise ValueError(f"unknown option {name!r}: the options are {', '.join(OPTIONS)}")
    settings = {name: value for given in (options, own) for name, value in given.items() if value is not None}
    source, draft = item["text"], item.get("draft")
    if not isinstance(draft, str | None):
        raise ValueError(f"the draft of {where} must be a string, not {draft!r:.40}")
    if (length := max(len(source), len(draft or ""))) > MAX_CHARACTERS:
        raise ValueError(f"{where} has {length:,} characters, and the limit for one text is {MAX_CHARACTERS:,}")

    controls: dict[str, Any] = {}
    protect: list[tuple[int, int]] = []
    for given in (options, own):
        if not isinstance(given.get("controls") or {}, Mapping):
            raise ValueError(f"controls must be a dict such as {{'tone': 'plain'}}, not {given['controls']!r:.40}")
        controls |= given.get("controls") or {}
        protect += Protection.read(given.get("protect")).find(source if draft is None else draft, where)
    mode = controls["mode"] = settings.get("mode") or controls.get("mode") or config.modes[0]
    config.control_ids(controls)

    ratio, grade = settings.get("ratio"), settings.get("grade")
    if ratio is not None and not (_is_number(ratio) and 0 < ratio <= 1):
        raise ValueError(f"ratio is the share of the characters to keep, above 0 and at most 1, not {ratio!r}")
    if grade is not None:
        if not (_is_number(grade) and grade in GRADES):
            raise ValueError(f"grade must be a whole number from {GRADES[0]} to {GRADES[-1]}, not {grade!r}")
        if mode not in config.graded_modes:
            graded = f"use mode {' or '.join(config.graded_modes)}" if config.graded_modes else "none of its modes was"
            raise ValueError(f"this model's mode {mode!r} was not trained with grades: {graded}")
    overrides = {name: value for name, value in settings.items() if name in DECODING}
    if draft is not None and config.decoding_for(mode, **overrides).search == "scored":
        if overrides.get("search"):
            raise ValueError(f"{where} has a draft, which search='scored' cannot read beside its source")
        overrides["search"] = "chain"
    grade = None if grade is None else int(grade)
    decoding, limits = config.decoding_for(mode, **overrides), _read_limits(settings)
    switches = _read_switches(settings, limits.hard or ratio is not None)
    if draft is not None and switches["document"]:
        raise ValueError(f"{where} has a draft, which document=True cannot match with its source's paragraphs")
    query = settings.get("query")
    return Request(source, draft, merge_spans(protect), ratio, grade, controls, decoding, limits, query, **switches)


def _read_limits(settings: Mapping[str, Any]) -> Goal:
    for name in LIMITS:
        if name in settings and not (_is_number(most := settings[name]) and most == int(most) and most >= 1):
            raise ValueError(f"{name} must be a whole number of 1 or more, not {settings[name]!r:.40}")
    characters, words, tokens = (int(settings[name]) if name in settings else None for name in LIMITS)
    count_tokens = None
    if tokens is not None:
        if (count_with := settings.get("count_with")) is None:
            raise ValueError("max_tokens needs count_with: the tokenizer of the model that will read the text")
        named = isinstance(count_with, str | os.PathLike)
        count_tokens = token_counter(_load_tokenizer(os.fspath(count_with)) if named else count_with)
    return Goal(characters, None, words, tokens, count_tokens, hard=any((characters, words, tokens)))


@functools.lru_cache(maxsize=4)
def _load_tokenizer(name: str) -> Any:
    from transformers import AutoTokenizer

    try:
        return AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    except (OSError, ValueError) as error:
        raise ValueError(f"count_with names {name!r}, which could not be loaded as a tokenizer: {error}") from error


def _read_switches(settings: Mapping[str, Any], with_length: bool) -> dict[str, bool]:
    switches = {name: settings.get(name, False) for name in SWITCHES}
    for name, value in switches.items():
        if value not in (True, False):
            raise ValueError(f"{name} must be true or false, not {value!r:.40}")
    if switches["drop_sentences"] and not with_length:
        raise ValueError(f"drop_sentences needs a length to reach: give {', '.join(LIMITS)} or ratio")
    if not isinstance(query := settings.get("query", ""), str):
        raise ValueError(f"query must be a string, not {query!r:.40}")
    if query and not switches["drop_sentences"]:
        raise ValueError("query says which sentences to keep, so it needs drop_sentences")
    return {name: bool(value) for name, value in switches.items()}


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
