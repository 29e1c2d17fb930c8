"""What an edit may not do to a text, as tensors that the searches obey.

Every rule has one form: a slot can be deleted only together with its whole scope. A bracket's scope reaches to its
partner, a negation's is its clause, and a protected word's includes BOS, which is never deleted.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from .state_editcl import State
from .vocabulary_editcl import Kind, Slot, Trait, integers, mark_kind
from .words_editcl import Word, is_mark, is_negation

_SUBORDINATORS = frozenset(
    "although because if since though unless until when where whereas which while who whom whose".split()  # noqa: SIM905
)
_AUXILIARIES = frozenset(["do", "does", "did", "can", "could", "will", "would", "should", "may", "might", "must"])
_CONTRASTS = frozenset(["but", "because", "although", "though", "whereas"])
_PARTNERS = {"(": ")", "[": "]", "{": "}", "“": "”", "‘": "’", "«": "»", '"': '"', "'": "'"}
_SCALE = re.compile(r"(?i)hundred|thousand|million|billion|trillion|percent|%|\d+/\d+|\d{3}")


class Guards(NamedTuple):
    """Each is `[batch, slots]`."""

    first: Tensor  # The first and the last slot of each slot's scope.
    last: Tensor
    sealed: Tensor  # 1 where nothing can be inserted after the slot.
    characters: Tensor  # The slot's length in the text, with the space before it.
    kinds: Tensor  # Its `Kind`: WORD or one of the marks, and SPECIAL for BOS and EOS.

    @classmethod
    def none(cls, state: State, token_traits: Tensor) -> "Guards":
        """No rules, and what the vocabulary alone can tell of lengths and kinds."""
        real = state.pieces >= 0
        traits = token_traits[state.pieces.clamp(min=0)].long() * real[..., None]
        kinds = traits[..., Trait.KIND].amax(2)
        wordy = (traits[..., Trait.LETTERS].sum(2) > 0) | (kinds == Kind.SPECIAL)
        kinds = kinds.clamp(min=Kind.PIECE).masked_fill(wordy, Kind.WORD)
        at = torch.arange(kinds.shape[1], device=kinds.device).expand_as(kinds)
        return cls(at, at, torch.zeros_like(at), traits[..., Trait.CHARACTERS].sum(2), kinds * state.editable)

    @classmethod
    def stack(cls, rows: Sequence[list[list[int]]], device: torch.device) -> "Guards":
        width = max(map(len, rows))
        padded = [row + [[i, i, 0, 0, Kind.SPECIAL] for i in range(len(row), width)] for row in rows]
        return cls(*integers(padded).to(device).unbind(2))

    def select(self, rows: Tensor) -> "Guards":
        return Guards(*(field[rows] for field in self))

    def follow(self, state: State, token_traits: Tensor) -> "Guards":
        """These guards, which were made for the starting text, at the slots of an edited state."""
        plain, known = Guards.none(state, token_traits), state.anchors >= 0
        first, last, sealed, characters, kinds = (field.gather(1, state.anchors.clamp(min=0)) for field in self)
        anchors = state.anchors[:, None, :]
        inside = (anchors >= first[..., None]) & (anchors <= last[..., None])
        at, scoped = plain.first[:, None, :], known & (first < last)
        first, last = at.masked_fill(~inside, at.shape[2]).amin(2), (at * inside).amax(2)
        return Guards(
            first.where(scoped, plain.first),
            last.where(scoped, plain.last),
            sealed * known,
            characters.where(known, plain.characters),
            kinds.where(known, plain.kinds),
        )

    def deletable_spans(self) -> Tensor:
        """`[batch, slots, slots]`: whether all that lies strictly between slots i and j can go."""
        at = torch.arange(self.first.shape[1], device=self.first.device)
        after = at > at[:, None]
        # The reach of the scopes of slots i+1..j, which the edge that ends at j+1 deletes.
        first = self.first[:, None, :].masked_fill(~after, len(at)).cummin(2).values.roll(1, 2)
        last = self.last[:, None, :].masked_fill(~after, 0).cummax(2).values.roll(1, 2)
        return after & (first > at[:, None]) & (last < at)

    def fixed(self) -> Tensor:
        """The slots that take no part in a move: those that have a scope, and those inside a clause or a pair."""
        at = torch.arange(self.first.shape[1], device=self.first.device)
        scoped = self.first < self.last
        covers = (at >= self.first[..., None]) & (at <= self.last[..., None]) & (scoped & (self.first > 0))[..., None]
        return scoped | covers.any(1)


def word_kinds(words: Sequence[Word]) -> list[Kind]:
    kinds: list[Kind] = []
    for i, word in enumerate(words):
        spaced = i == 0 or words[i - 1].end < word.start or kinds[-1] == Kind.OPEN or words[i - 1].text in ("--", "—")
        touches_next = i + 1 < len(words) and words[i + 1].start == word.end
        kinds.append(mark_kind(word.text, spaced and (touches_next or i == 0)) if is_mark(word.text) else Kind.WORD)
    return kinds


def protected_words(words: Sequence[Word], spans: Sequence[tuple[int, int]]) -> tuple[set[int], set[int]]:
    """The words that these character spans touch, and the gaps inside the spans. Gap i comes before word i."""
    if not spans or not words:
        return set(), set()
    gaps = list(zip([words[0].start, *(w.end for w in words)], [*(w.start for w in words), words[-1].end], strict=True))
    sealed = {i for i, (left, right) in enumerate(gaps) for start, end in spans if start < right and end > left}
    touched = {i for i, word in enumerate(words) for start, end in spans if start < word.end and end > word.start}
    return touched | {i for gap in sealed for i in (gap - 1, gap) if 0 <= i < len(words)}, sealed


def guard_rows(
    words: Sequence[Word], slots: Sequence[Slot], protect: Sequence[tuple[int, int]], sound: bool
) -> list[list[int]]:
    """One text's `Guards`, a row for each slot with BOS and EOS. `sound` adds the built-in rules to `protect`."""
    kinds = word_kinds(words)
    protected, sealed = protected_words(words, protect)
    scopes = [[i, i] for i in range(len(words))]

    def tie(word: int, first: int, last: int) -> None:
        scopes[word] = [min(first, scopes[word][0]), max(last, scopes[word][1])]

    if sound:
        for opener, closer in _pairs(words, kinds):
            tie(opener, opener, closer)
            tie(closer, opener, closer)
        for i, word in enumerate(words):
            if is_negation(word.text):
                clause = _clause(words, kinds, i)
                tie(i, *clause)
                if i and word.text == "not" and words[i - 1].text.lower() in _AUXILIARIES:
                    tie(i - 1, *clause)
            if i and _SCALE.fullmatch(word.text) and words[i - 1].text[-1].isdigit():
                tie(i, scopes[i - 1][0], i)
                for part in range(scopes[i][0], i):
                    tie(part, scopes[i][0], i)
                sealed.add(i)
        last = max((i for i, kind in enumerate(kinds) if kind != Kind.CLOSE), default=0)
        if words[last].text[-1] in ".!?":
            protected.add(last)

    # From words to slots, of which a word has several where the model edits tokens.
    ends = {slot.word: i for i, slot in enumerate(slots, 1)}
    rows = [[0, 0, 0 in sealed, 0, Kind.SPECIAL]]
    for i, slot in enumerate(slots, 1):
        n, inner = slot.word, i < ends[slot.word]
        first, last = (ends.get(scopes[n][0] - 1, 0) + 1, ends[scopes[n][1]]) if sound else (i, i)
        length = words[n].end - (words[n - 1].end if n else words[n].start - 1)
        seal = (sound or n in protected) if inner else n + 1 in sealed
        rows.append([0 if n in protected else first, last, seal, 0 if inner else length, kinds[n]])
    return [*rows, [len(rows), len(rows), 0, 0, Kind.SPECIAL]]


def _pairs(words: Sequence[Word], kinds: Sequence[Kind]) -> list[tuple[int, int]]:
    pairs: list[tuple[int, int]] = []
    waiting: list[int] = []
    for i, word in enumerate(words):
        if waiting and kinds[i] != Kind.OPEN and word.text[-1] == _PARTNERS.get(words[waiting[-1]].text):
            pairs.append((waiting.pop(), i))
        elif kinds[i] == Kind.OPEN:
            waiting.append(i)
    return pairs


def _clause(words: Sequence[Word], kinds: Sequence[Kind], negation: int) -> tuple[int, int]:
    """The words that must go if the negation goes. In doubt it is too many, which only makes the edit timid."""
    lower = [word.text.lower() for word in words]
    first = negation
    while first and kinds[first - 1] == Kind.WORD and lower[first] not in _SUBORDINATORS | {"but"}:
        first -= 1
    # A comma ends a side clause. In a main one it may only part a list: "No cats, dogs or birds are allowed."
    aside = lower[first] in _SUBORDINATORS
    for end in range(negation + 2, len(words)):
        stops = kinds[end] == Kind.STOP or lower[end] in (";", ")") or lower[end] in _CONTRASTS
        following = lower[end + 1] if end + 1 < len(words) else ""
        if stops or (lower[end] == "," and (aside or following in _CONTRASTS | {"so", "which"})):
            return first, end - 1
    return first, len(words) - 1
