"""What a user asked for one text, checked before any work is done."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Any

from ..configuration_editcl import Decoding, EditCLConfig
from ..text.offers import Taste
from ..text.readability import GRADES
from ..text.selection import Goal

MAX_CHARACTERS = 10_000_000
OPTIONS = ("mode", "ratio", "grade", "protect", "controls", *(f.name for f in fields(Decoding)))


@dataclass(frozen=True)
class Request:
    source: str
    draft: str | None
    protect: list[tuple[int, int]]
    ratio: float | None
    grade: int | None
    controls: dict[str, Any]  # With the mode.
    decoding: Decoding

    @property
    def text(self) -> str:
        """The text that is edited."""
        return self.source if self.draft is None else self.draft

    @property
    def goal(self) -> Goal:
        # The small term keeps 0.29 of 100 characters from being 28.
        return Goal(None if self.ratio is None else int(self.ratio * len(self.text) + 1e-9), self.grade)

    @property
    def taste(self) -> Taste:
        """As under the other searches, the biases make deleting and inserting likelier."""
        own = self.decoding
        deleting, inserting = (math.exp(min(bias, 20)) for bias in (own.deletion_bias, own.insertion_bias))
        deletions = own.trim_weight * deleting, own.cut_weight * deleting
        insertions = own.swap_weight * inserting, own.split_weight * inserting
        return Taste(own.floor(self.goal != Goal()), *deletions, *insertions)


def read_request(item: Any, options: Mapping[str, Any], config: EditCLConfig, where: str = "the input") -> Request:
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
        protect += find_protected(source if draft is None else draft, given.get("protect"), where)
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
    overrides = {name: value for name, value in settings.items() if name not in OPTIONS[:5]}
    if draft is not None and config.decoding_for(mode, **overrides).search == "scored":
        if overrides.get("search"):
            raise ValueError(f"{where} has a draft, which search='scored' cannot read beside its source")
        overrides["search"] = "chain"
    grade = None if grade is None else int(grade)
    return Request(source, draft, _merge(protect), ratio, grade, controls, config.decoding_for(mode, **overrides))


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def _is_span(value: Any) -> bool:
    return isinstance(value, tuple | list) and len(value) == 2 and all(isinstance(end, Integral) for end in value)


def find_protected(text: str, protect: Any, where: str) -> list[tuple[int, int]]:
    if protect is None:
        return []
    spans = []
    for item in protect if isinstance(protect, list | tuple | set) and not _is_span(protect) else [protect]:
        if isinstance(item, str):
            # A look-ahead finds overlapping occurrences too.
            spans += [(m.start(), m.start() + len(item)) for m in re.finditer(f"(?={re.escape(item)})", text) if item]
        elif isinstance(item, re.Pattern):
            spans += [match.span() for match in item.finditer(text)]
        elif not _is_span(item):
            raise ValueError(f"protect takes strings, compiled patterns and (start, end) pairs, not {item!r:.40}")
        elif not 0 <= item[0] <= item[1] <= len(text):
            raise ValueError(f"the protected span {tuple(item)} is not within the {len(text)} characters of {where}")
        else:
            spans.append((item[0], item[1]))
    return spans


def _merge(spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Sorted, with no empty span and no two that overlap."""
    merged: list[tuple[int, int]] = []
    for start, end in sorted(spans):
        if merged and start < merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        elif start < end:
            merged.append((start, end))
    return merged
