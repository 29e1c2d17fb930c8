"""A text's rules as tensors over its slots, which the searches obey.

A slot can be deleted only together with its whole scope. That of a word to keep includes BOS, which is never deleted.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from ..network.state import State
from ..network.vocabulary import Trait, integers
from ..text.kinds import Kind
from ..text.rules import Rules
from ..text.slots import Slot
from ..text.words import Word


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


def guard_rows(words: Sequence[Word], slots: Sequence[Slot], rules: Rules) -> list[list[int]]:
    """One text's `Guards`, a row for each slot with BOS and EOS. Where the model edits tokens, a word has several."""
    ends = {slot.word: i for i, slot in enumerate(slots, 1)}
    rows = [[0, 0, 0 in rules.sealed, 0, Kind.SPECIAL]]
    for i, slot in enumerate(slots, 1):
        n, inner = slot.word, i < ends[slot.word]
        whole = "half_words" in rules.guards or rules.scopes[n] != (n, n) or n in rules.verbatim
        first, last = (ends.get(rules.scopes[n][0] - 1, 0) + 1, ends[rules.scopes[n][1]]) if whole else (i, i)
        length = words[n].end - (words[n - 1].end if n else words[n].start - 1)
        seal = (whole or n in rules.kept) if inner else n + 1 in rules.sealed
        rows.append([0 if n in rules.kept else first, last, seal, 0 if inner else length, rules.kinds[n]])
    return [*rows, [len(rows), len(rows), 0, 0, Kind.SPECIAL]]
