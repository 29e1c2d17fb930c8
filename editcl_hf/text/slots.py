"""Slots: the positions that the network edits, as plain data."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

from .words import Word


class Slot(NamedTuple):
    """One position of a sequence under edit: a whole word, or one token where the model edits tokens."""

    key: Any  # Slots with equal keys are the same to the oracle.
    pieces: tuple[int, ...]
    word: int  # Its word's index in the text that it came from.
    origin: int = 0  # The source slot, counted from 1, whose encoder state stands for it. 0 for none.


class SlotVocabulary(Protocol):
    """What the text's side needs of a tokenizer."""

    whole_words: bool

    def slots(self, words: Sequence[Word]) -> list[Slot]: ...

    def decode(self, ids: Sequence[int]) -> str: ...
