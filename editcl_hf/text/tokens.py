"""From words to a tokenizer's ids, whichever library it comes from."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from .slots import Slot
from .words import PAUSES, STOPS, Word, fold, is_mark, split_words

MAX_PIECES = 24  # The model sees no more of one word than this. Its characters are copied from the text anyway.
LONGEST_SWAP = 8  # The scorer sees no more of a swap's tokens than this.


class SpecialTokens(NamedTuple):
    framed: list[int]  # The text "a", with the tokens that go around every text.
    ids: list[int]
    unknown: int | None


class WordTokenizer(ABC):
    """Tokenises word by word, so that no token straddles two words and a repeated word costs a dictionary look-up."""

    def __init__(self, special: SpecialTokens, whole_words: bool, ignore_case: bool) -> None:
        self.special_tokens, self.whole_words, self.ignore_case = special, whole_words, ignore_case
        self._anchor, framed = self._encode("a"), special.framed
        at = next(i for i in range(len(framed)) if framed[i : i + len(self._anchor)] == self._anchor)
        self.prefix, self.suffix = framed[:at], framed[at + len(self._anchor) :]
        self._anchor_length = len(self._decode(self._anchor))
        self._special = set(special.ids)
        self._unknown = special.unknown if special.unknown is not None else self._anchor[-1]
        self._pieces = functools.lru_cache(maxsize=1 << 16)(self._tokenize)
        self.swap_tokens = functools.lru_cache(maxsize=1 << 15)(self._swap_tokens)

    @abstractmethod
    def _encode(self, text: str) -> list[int]:
        """Without special tokens."""

    @abstractmethod
    def _decode(self, ids: list[int]) -> str: ...

    def _tokenize(self, word: str, spaced: bool) -> tuple[int, ...]:
        # Tokenised after other text, since SentencePiece would put a space before a mark that stood alone.
        word = word.encode(errors="replace").decode()
        ids = self._encode(("a " if spaced else "a") + word)
        if ids[: len(self._anchor)] != self._anchor:
            return self._tokenize(word, True) if not spaced else (self._unknown,)
        ids = ids[len(self._anchor) :]
        # A "</s>" in a user's text is text.
        return tuple(self._unknown if i in self._special else i for i in ids[:MAX_PIECES]) or (self._unknown,)

    def slots(self, words: Sequence[Word]) -> list[Slot]:
        """The slots of a text, each with itself as its origin."""
        slots: list[Slot] = []
        previous_end = -1
        for index, (text, start, end) in enumerate(words):
            pieces = self._pieces(text[: 8 * MAX_PIECES], start != previous_end or not is_mark(text))
            previous_end = end
            if self.whole_words:
                slots.append(Slot(fold(text) if self.ignore_case else text, pieces, index, len(slots) + 1))
            else:
                slots += [Slot(piece, (piece,), index, len(slots) + i) for i, piece in enumerate(pieces, 1)]
        return slots

    def framed(self, slots: Sequence[Slot]) -> tuple[list[int], list[int]]:
        """A text's ids as the tokenizer would frame them, and each one's slot, or -1."""
        ids = self.prefix + [piece for slot in slots for piece in slot.pieces] + self.suffix
        owners = [i for i, slot in enumerate(slots) for _ in slot.pieces]
        return ids, [-1] * len(self.prefix) + owners + [-1] * len(self.suffix)

    def _swap_tokens(self, new: str) -> tuple[int, ...]:
        """The tokens that a swap writes, as they are after another word, padded with -1."""
        words = split_words(f"a{' ' * (new[0] not in STOPS + PAUSES)}{new}") if new else []
        pieces = [piece for slot in self.slots(words)[1:] for piece in slot.pieces]
        return (*pieces, *[-1] * LONGEST_SWAP)[:LONGEST_SWAP]

    def decode(self, ids: Sequence[int]) -> str:
        """The text of tokens that follow other text: it starts with a space unless it continues a word."""
        return self._decode([*self._anchor, *ids])[self._anchor_length :]
