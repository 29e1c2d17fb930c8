"""Finding what the user asked to leave as it is."""

import functools
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from numbers import Integral
from typing import Any, NamedTuple

Span = tuple[int, int]

PREFIX = 4  # characters. Terms are looked up by this much of their start.


class Glossary:
    """Finds every occurrence of its terms, overlapping ones too, in a time that hardly depends on their number."""

    def __init__(self, terms: frozenset[str]) -> None:
        self.terms = terms
        self.lengths: dict[int, dict[str, set[int]]] = {}  # By the prefix's width, then by the prefix.
        for term in terms - {""}:
            prefix = term[:PREFIX]
            self.lengths.setdefault(len(prefix), {}).setdefault(prefix, set()).add(len(term))

    def find(self, text: str) -> Iterator[Span]:
        for width, lengths in self.lengths.items():
            for at in range(len(text) - width + 1):
                for length in lengths.get(text[at : at + width], ()):
                    if at + length <= len(text) and text[at : at + length] in self.terms:
                        yield at, at + length


_glossary = functools.lru_cache(maxsize=4)(Glossary)


class Protection(NamedTuple):
    """The option `protect`, read once for any number of texts."""

    glossary: Glossary
    patterns: list[re.Pattern[str]]
    spans: list[Span]

    @classmethod
    def read(cls, protect: Any) -> "Protection":
        if isinstance(protect, Protection):
            return protect
        several = isinstance(protect, Collection) and not isinstance(protect, str | bytes | Mapping)
        items = [] if protect is None else protect if several and not _is_span(protect) else [protect]
        terms = frozenset(item for item in items if isinstance(item, str))
        patterns, spans = [], []
        for item in (item for item in items if not isinstance(item, str)):
            if isinstance(item, re.Pattern):
                patterns.append(item)
            elif _is_span(item):
                spans.append((item[0], item[1]))
            else:
                raise ValueError(f"protect takes strings, compiled patterns and (start, end) pairs, not {item!r:.40}")
        return cls(_glossary(terms), patterns, spans)

    def joined(self, other: "Protection") -> "Protection":
        glossary = _glossary(self.glossary.terms | other.glossary.terms) if other.glossary.terms else self.glossary
        return Protection(glossary, self.patterns + other.patterns, self.spans + other.spans)

    def find(self, text: str, where: str = "the input") -> list[Span]:
        for span in self.spans:
            if not 0 <= span[0] <= span[1] <= len(text):
                raise ValueError(f"the protected span {span} is not within the {len(text)} characters of {where}")
        matches = (match.span() for pattern in self.patterns for match in pattern.finditer(text))
        return [*self.glossary.find(text), *matches, *self.spans]


def _is_span(value: Any) -> bool:
    return isinstance(value, tuple | list) and len(value) == 2 and all(isinstance(end, Integral) for end in value)


def merge_spans(spans: Iterable[Span]) -> list[Span]:
    """Sorted, with no empty span and no two that overlap."""
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start < merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        elif start < end:
            merged.append((start, end))
    return merged
